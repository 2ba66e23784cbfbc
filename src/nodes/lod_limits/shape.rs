//! What the instances of a mesh share.

use super::support::Support;
use crate::{render::assets::parts::MAX_LEVELS, scene::triangles::Triangles};
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};
use vizir_formats::{
    geometry::Geometry,
    scene::{Mesh, Topology},
};

pub struct Shape {
    /// No other shape ever has it.
    pub id: u64,
    pub triangles: Triangles,
    /// Whether it is rigid triangles. Of any other shape, only an item's box is known.
    pub is_known: bool,
    /// For the full detail and then each level, the gap that it and all finer ones need. That is twice the way that they
    /// move the surface, since the other layer may move too.
    gaps: Vec<f32>,
    support: OnceLock<Support>,
}

impl Shape {
    /// The number of its coarsest level.
    pub fn levels(&self) -> u8 {
        (self.gaps.len() - 1) as u8
    }

    /// The gap that a level needs, in the mesh's units.
    pub fn gap_for(&self, level: u8) -> f32 {
        self.gaps[usize::from(level)]
    }

    /// The coarsest level that fits a gap.
    pub fn level_for(&self, gap: f32) -> u8 {
        self.gaps[1..].partition_point(|&needed| needed <= gap) as u8
    }

    /// The coarsest level that cannot sink into ground that the shape lies on, as a road on terrain would.
    pub fn level_on_ground(&self) -> u8 {
        if self.levels() == 0 { 0 } else { self.level_for(self.support().least_depth()) }
    }

    /// Made at the first call.
    pub fn support(&self) -> &Support {
        self.support.get_or_init(|| Support::new(&self.triangles))
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    /// The geometry's address, which stays its own while a shape holds it.
    geometry: usize,
    batch: [u32; 2],
    topology: Topology,
}

#[derive(Default)]
pub struct Shapes {
    known: FxHashMap<Key, Arc<Shape>>,
    made: u64,
}

impl Shapes {
    pub fn get(&mut self, mesh: &Mesh, geometry: &Arc<Geometry>) -> Arc<Shape> {
        let batch = [mesh.batch_start, mesh.batch_count];
        let make = || {
            let start = mesh.batch_start as usize;
            let triangles = Triangles::new(geometry.clone(), start..start + mesh.batch_count as usize);
            let is_known =
                mesh.topology == Topology::TriangleList && mesh.batch_count >= 3 && !triangles.is_deformable();
            let mut gaps = vec![0.0f32];
            for level in geometry.levels_of(batch).iter().take(if is_known { MAX_LEVELS } else { 0 }) {
                gaps.push(gaps[gaps.len() - 1].max(2.0 * level.distance));
            }
            self.made += 1;
            Arc::new(Shape { id: self.made, triangles, is_known, gaps, support: OnceLock::new() })
        };
        let key = Key { geometry: Arc::as_ptr(geometry).addr(), batch, topology: mesh.topology };
        self.known.entry(key).or_insert_with(make).clone()
    }

    /// Drops those that no item has.
    pub fn sweep(&mut self) {
        self.known.retain(|_, shape| Arc::strong_count(shape) > 1);
    }
}
