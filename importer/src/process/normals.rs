//! Generates angle-weighted normals (Thürmer and Wüthrich, 1998), with creases, for triangles that have none.

use crate::source::pack_normal;
use glam::DVec3;

/// Faces that meet at under 35 degrees are shaded as one surface. That rounds a twelve-sided pipe and keeps a chamfer.
const CREASE_COSINE: f64 = 0.819;

/// A corner shared by more faces than this is a pole or a fan. It stays flat, which bounds the work.
const MAX_FACES: usize = 64;

/// Returns a normal for each corner. `corners` are indices into `positions`, three for each triangle.
pub fn generate(corners: &[u32], positions: &[DVec3]) -> Vec<[i16; 3]> {
    let face = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| positions[index as usize]);
        (b - a).cross(c - a).normalize_or_zero()
    };
    let faces: Vec<DVec3> = corners.as_chunks().0.iter().map(face).collect();
    // Weighting by angle makes the result the same however a polygon was cut into triangles.
    let weighted = |corner: usize| {
        let point = |step: usize| positions[corners[corner - corner % 3 + (corner + step) % 3] as usize];
        let angle = (point(1) - point(0)).angle_between(point(2) - point(0));
        if angle.is_finite() { faces[corner / 3] * angle } else { DVec3::ZERO }
    };
    let mut by_position: Vec<usize> = (0..corners.len()).collect();
    by_position.sort_by_key(|&corner| corners[corner]);
    let mut normals = vec![[0; 3]; corners.len()];
    for group in by_position.chunk_by(|&a, &b| corners[a] == corners[b]) {
        let shares: Vec<_> = group.iter().map(|&corner| (faces[corner / 3], weighted(corner))).collect();
        for &corner in group {
            let own = faces[corner / 3];
            let smooth = shares.iter().filter(|(face, _)| face.dot(own) >= CREASE_COSINE).map(|(_, share)| share);
            let normal = if group.len() > MAX_FACES { own } else { smooth.sum::<DVec3>().normalize_or(own) };
            normals[corner] = pack_normal(normal);
        }
    }
    normals
}
