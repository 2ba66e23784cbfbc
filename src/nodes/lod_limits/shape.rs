//! What the LOD limits know of a mesh, which its instances share.

use super::support::SupportTable;
use crate::{
    model::mesh::Mesh,
    raycast::{BuildQuality, MeshBlas},
    render::resources::submeshes::MAX_LODS,
};
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};
use vizir_formats::{
    geometry::Geometry,
    scene::{Mesh as MeshDesc, Topology},
};

pub struct LodShape {
    /// A number that no other shape ever has.
    pub id: u64,
    key: ShapeKey,
    pub triangles: MeshBlas,
    /// Whether the shape is rigid triangles. Of any other, only an instance's box is known.
    pub has_rigid_triangles: bool,
    /// For the full detail and then each LOD, the gap that it and all finer ones need. That is twice the distance by
    /// which they move the surface, since the other layer may move too.
    needed_gaps: Vec<f32>,
    support: OnceLock<SupportTable>,
}

impl LodShape {
    /// The full detail is LOD 0.
    #[inline]
    pub fn coarsest_lod(&self) -> u8 {
        (self.needed_gaps.len() - 1) as u8
    }

    /// In the mesh's units.
    #[inline]
    pub fn needed_gap(&self, lod: u8) -> f32 {
        self.needed_gaps[usize::from(lod)]
    }

    /// Returns the coarsest LOD that fits a gap.
    pub fn lod_for_gap(&self, gap: f32) -> u8 {
        self.needed_gaps[1..].partition_point(|&needed| needed <= gap) as u8
    }

    /// Returns the coarsest LOD that cannot sink into ground that the shape lies on, as a road on terrain would.
    pub fn coarsest_lod_on_ground(&self) -> u8 {
        if self.coarsest_lod() == 0 { 0 } else { self.lod_for_gap(self.support().least_thickness) }
    }

    /// Returns the support table, which is made at the first call.
    #[inline]
    pub fn support(&self) -> &SupportTable {
        self.support.get_or_init(|| SupportTable::new(&self.triangles))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ShapeKey {
    /// The geometry's address, which cannot be reused while a shape holds the geometry.
    geometry_address: usize,
    batch: [u32; 2],
    topology: Topology,
}

#[derive(Default)]
pub struct LodShapeCache {
    shapes: FxHashMap<ShapeKey, Arc<LodShape>>,
    next_id: u64,
}

impl LodShapeCache {
    pub fn acquire(&mut self, desc: &MeshDesc, geometry: &Arc<Geometry>) -> Arc<LodShape> {
        let batch = [desc.batch_start, desc.batch_count];
        let key = ShapeKey { geometry_address: Arc::as_ptr(geometry).addr(), batch, topology: desc.topology };
        let make = || {
            let first = desc.batch_start as usize;
            let mesh = Mesh { geometry: geometry.clone(), range: first..first + desc.batch_count as usize };
            let has_rigid_triangles =
                desc.topology == Topology::TriangleList && desc.batch_count >= 3 && !mesh.is_deformable();
            let mut needed_gaps = vec![0.0f32];
            for level in geometry.lods_of(batch).iter().take(if has_rigid_triangles { MAX_LODS } else { 0 }) {
                needed_gaps.push(needed_gaps[needed_gaps.len() - 1].max(2.0 * level.distance));
            }
            self.next_id += 1;
            let triangles = MeshBlas::new(mesh, BuildQuality::FastBuild);
            let support = OnceLock::new();
            Arc::new(LodShape { id: self.next_id, key, triangles, has_rigid_triangles, needed_gaps, support })
        };
        self.shapes.entry(key).or_insert_with(make).clone()
    }

    /// Drops a shape if no other instance has it.
    pub fn release(&mut self, shape: Arc<LodShape>) {
        if Arc::strong_count(&shape) == 2 {
            self.shapes.remove(&shape.key);
        }
    }
}
