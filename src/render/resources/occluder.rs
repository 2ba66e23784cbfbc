//! A mesh's large triangles, for the software Hi-Z buffer, and their depth complexity, for OIT.

use super::depth_complexity;
use glam::Vec3;
use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};
use vizir_formats::geometry::Geometry;

/// The most triangles of one mesh. Leaving one out can only hide less.
const MAX_TRIANGLES: usize = 8192;

/// A range of a rigid geometry's indices. Its triangles are sorted when they are first asked for, which a scene with no
/// rooms never does.
pub struct Occluder {
    geometry: Arc<Geometry>,
    indices: Range<u32>,
    triangles: OnceLock<Vec<Triangle>>,
    depth_complexity: OnceLock<u32>,
}

pub struct Triangle {
    pub vertices: [Vec3; 3],
    pub area: f32,
}

impl Occluder {
    pub fn new(geometry: &Arc<Geometry>, indices: Range<u32>) -> Self {
        Self { geometry: geometry.clone(), indices, triangles: OnceLock::new(), depth_complexity: OnceLock::new() }
    }

    /// Returns a bound on the front faces, or on the back faces, that a ray crosses.
    pub fn depth_complexity(&self) -> u32 {
        match self.indices.len() / 3 {
            count if count > depth_complexity::MAX_TRIANGLES => count as u32,
            _ => *self
                .depth_complexity
                .get_or_init(|| depth_complexity::bound(self.triangles().iter().map(|it| it.vertices))),
        }
    }

    /// Returns the triangles, the largest first.
    pub fn triangles(&self) -> &[Triangle] {
        self.triangles.get_or_init(|| {
            let triangle = |indices: &[u32; 3]| {
                let vertices @ [a, b, c] = indices.map(|index| Vec3::from(self.geometry.positions[index as usize]));
                Triangle { vertices, area: (b - a).cross(c - a).length() / 2.0 }
            };
            let indices = &self.geometry.indices[self.indices.start as usize..self.indices.end as usize];
            let mut triangles: Vec<_> = indices.as_chunks().0.iter().map(triangle).collect();
            triangles.sort_by(|a, b| b.area.total_cmp(&a.area));
            triangles.truncate(MAX_TRIANGLES);
            triangles.shrink_to_fit();
            triangles
        })
    }
}
