//! Clipping of convex polygons (Sutherland and Hodgman 1974), for the importer and the engine alike.

use std::ops::{Add, Div, Mul, Sub};

/// Splits a convex polygon by a plane, in any number of dimensions. `distance` gives a vertex's signed distance from
/// the plane, in any unit. `inside` gets the vertices of the part where that is not negative, and `outside` the rest.
#[inline]
pub fn split<Point, Scalar>(
    polygon: &[Point],
    distance: impl Fn(Point) -> Scalar,
    mut inside: impl FnMut(Point),
    mut outside: impl FnMut(Point),
) where
    Point: Copy + Add<Output = Point> + Mul<Scalar, Output = Point>,
    Scalar: Copy + PartialOrd + From<f32> + Sub<Output = Scalar> + Div<Output = Scalar>,
{
    let Some(&(mut from)) = polygon.last() else { return };
    let mut from_distance = distance(from);
    let is_outside = |distance: Scalar| distance < Scalar::from(0.0);
    for &to in polygon {
        let to_distance = distance(to);
        if is_outside(to_distance) != is_outside(from_distance) {
            let t = from_distance / (from_distance - to_distance);
            let crossing = from * (Scalar::from(1.0) - t) + to * t;
            inside(crossing);
            outside(crossing);
        }
        if is_outside(to_distance) {
            outside(to)
        } else {
            inside(to)
        }
        from = to;
        from_distance = to_distance;
    }
}
