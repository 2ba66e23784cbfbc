//! Convex polygons within a triangle, with their corners as weights of the triangle's.
//!
//! A plane is given by the signed distances of the triangle's corners from it, so its dot product with a polygon's
//! corner is that corner's signed distance.

use glam::{Mat3A, Vec3A};

/// Returns the mean of the corners.
pub fn centre(polygon: &[Vec3A]) -> Vec3A {
    polygon.iter().sum::<Vec3A>() / polygon.len() as f32
}

/// Returns the least and the greatest signed distance of a polygon from each of three planes.
#[inline]
pub fn distance_range(polygon: &[Vec3A], planes: [Vec3A; 3]) -> [Vec3A; 2] {
    let matrix = Mat3A::from_cols(planes[0], planes[1], planes[2]).transpose();
    let distances = polygon.iter().map(|&corner| matrix * corner);
    distances.fold([Vec3A::INFINITY, Vec3A::NEG_INFINITY], |[least, most], each| [least.min(each), most.max(each)])
}

/// Appends the corners of a polygon's part on the positive side of a plane to `inside`, and of the rest to `outside`.
#[inline]
pub fn split(polygon: &[Vec3A], plane: Vec3A, inside: &mut Vec<Vec3A>, outside: &mut Vec<Vec3A>) {
    vizir_formats::polygon::split(
        polygon,
        |corner| corner.dot(plane),
        |corner| inside.push(corner),
        |corner| outside.push(corner),
    );
}
