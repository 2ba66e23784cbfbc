//! Convex polygons within a triangle. Each of their corners is the weights of the triangle's corners.

use super::surface::Triangle;
use glam::{Mat3A, Vec3A};

pub fn middle(polygon: &[Vec3A]) -> Vec3A {
    polygon.iter().sum::<Vec3A>() / polygon.len() as f32
}

/// The least and the greatest depth of a polygon inside each wall.
#[inline]
pub fn extent(polygon: &[Vec3A], [a, b, c]: [Vec3A; 3]) -> [Vec3A; 2] {
    let matrix = Mat3A::from_cols(a, b, c).transpose();
    let depths = polygon.iter().map(|&corner| matrix * corner);
    depths.fold([Vec3A::INFINITY, Vec3A::NEG_INFINITY], |[least, most], it| [least.min(it), most.max(it)])
}

/// Adds the corners of a convex polygon's two parts: where its dot product with `depths` is positive, and negative.
#[inline]
pub fn split(polygon: &[Vec3A], depths: Vec3A, inner: &mut Vec<Vec3A>, outer: &mut Vec<Vec3A>) {
    let mut from = polygon[polygon.len() - 1];
    let mut from_depth = from.dot(depths);
    for &to in polygon {
        let depth = to.dot(depths);
        if (depth < 0.0) != (from_depth < 0.0) {
            let crossing = from.lerp(to, from_depth / (from_depth - depth));
            inner.push(crossing);
            outer.push(crossing);
        }
        if depth < 0.0 {
            outer.push(to)
        } else {
            inner.push(to)
        }
        from = to;
        from_depth = depth;
    }
}

/// The matrix that takes a corner's weights to its offset from a point.
#[inline]
pub fn offsets([(a, _), (b, _), (c, _)]: Triangle, from: Vec3A) -> Mat3A {
    Mat3A::from_cols(a - from, b - from, c - from)
}
