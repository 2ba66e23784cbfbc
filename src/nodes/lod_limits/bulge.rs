//! How far a LOD bulges out of its mesh's convex hull. That is all it can do to a neighbour beyond a separating plane.

use glam::{IVec3, Vec3A};
use vizir_formats::geometry::Geometry;

/// The directions are the points of a grid that lie on a cube of this half side. There are 98.
const REACH: i32 = 2;

/// A convex hull, as its extent in each direction.
pub struct Hull(Vec<f32>);

impl Hull {
    pub fn of(geometry: &Geometry, indices: &[u32]) -> Self {
        let mut vertices = indices.to_vec();
        vertices.sort_unstable();
        vertices.dedup();
        let points: Vec<Vec3A> = vertices.iter().map(|&vertex| geometry.positions[vertex as usize].into()).collect();
        let extent = |direction: Vec3A| points.iter().map(|point| point.dot(direction)).fold(f32::MIN, f32::max);
        let side = 2 * REACH + 1;
        let grid = (0..side.pow(3)).map(|index| IVec3::new(index, index / side, index / side / side) % side - REACH);
        let on_cube = grid.filter(|point| point.abs().max_element() == REACH);
        Self(on_cube.map(|point| extent(point.as_vec3a().normalize())).collect())
    }

    /// Returns how far another hull reaches beyond this one.
    pub fn bulge_of(&self, other: &Self) -> f32 {
        self.0.iter().zip(&other.0).map(|(own, other)| other - own).fold(0.0, f32::max)
    }
}
