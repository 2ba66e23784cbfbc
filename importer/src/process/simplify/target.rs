//! A surface made ready for another to be measured against it.

use super::{
    half_edges::HalfEdges,
    nearby::{Aabb, Nearby},
    surface::{Surface, Triangle, facing},
};
use glam::Vec3A;
use std::cell::OnceCell;

pub struct Target {
    pub surface: Surface,
    /// Each face's unit normal, or zero.
    pub normals: Vec<Vec3A>,
    pub edges: HalfEdges,
    /// Many levels are never searched.
    nearby: OnceCell<Nearby>,
}

impl Target {
    pub fn new(surface: Surface) -> Self {
        let normals: Vec<Vec3A> = surface.triangles().iter().map(|&face| facing(surface.triangle(face))).collect();
        Self { edges: HalfEdges::new(&surface, &normals), normals, surface, nearby: OnceCell::new() }
    }

    pub fn nearby(&self) -> &Nearby {
        let around = |&face: &[u32; 3]| Aabb::around(self.surface.corners(face));
        self.nearby.get_or_init(|| Nearby::new(&self.surface.triangles().iter().map(around).collect::<Vec<_>>()))
    }

    #[inline]
    pub fn triangle(&self, face: u32) -> Triangle<'_> {
        self.surface.triangle(self.surface.triangles()[face as usize])
    }
}
