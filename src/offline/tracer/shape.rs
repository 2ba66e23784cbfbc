//! The triangles of a mesh, in its own space.

use super::triangles::Triangles;
use glam::Vec3A;
use std::{ops::Range, sync::Arc};
use vizir_formats::geometry::Geometry;

/// Its instances share it.
pub struct Shape {
    pub geometry: Arc<Geometry>,
    /// Of the geometry's indices.
    pub range: Range<usize>,
    pub triangles: Triangles,
}

impl Shape {
    pub fn new(geometry: Arc<Geometry>, range: Range<usize>) -> Self {
        let triangles = Triangles::new(starts(&range), |start| corners(&geometry, start));
        Self { geometry, range, triangles }
    }
}

/// Where each whole triangle starts in a range of indices.
pub fn starts(range: &Range<usize>) -> impl Iterator<Item = u32> + use<> {
    (range.start as u32..).step_by(3).take(range.len() / 3)
}

pub fn corners(geometry: &Geometry, start: u32) -> [Vec3A; 3] {
    [0, 1, 2].map(|corner| geometry.positions[geometry.indices[start as usize + corner] as usize].into())
}
