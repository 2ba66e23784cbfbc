//! What the LOD limits know of a mesh, which its instances share.

use super::{bulge::Hull, support::SupportTable};
use crate::{
    model::mesh::Mesh,
    raycast::{BuildQuality, MeshBlas},
    render::resources::submeshes::MAX_LODS,
};
use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use slab::Slab;
use std::{
    cell::LazyCell,
    ops::Index,
    sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, Weak},
};
use vizir_formats::{
    geometry::Geometry,
    scene::{Mesh as MeshDesc, Topology},
};

/// Triangles are compared across gaps of up to this share of a mesh's longest side. Across wider ones, far too many
/// pairs of them are near each other.
const MAX_COMPARED_GAP: f32 = 0.11;

pub struct LodShape {
    /// A number that no other shape ever has.
    pub id: u64,
    pub triangles: MeshBlas,
    /// Whether the shape is rigid triangles. Of any other, only an instance's box is known.
    pub has_rigid_triangles: bool,
    /// For the full detail and then each LOD, the gap that it and all finer ones need. That is twice the distance by
    /// which they move the surface, since the other layer may move too. Past `coarsest_compared` it is the
    /// [bulge](super::bulge). A skin needs none, since the importer keeps its layers apart.
    needed_gaps: ArrayVec<f32, { MAX_LODS + 1 }>,
    /// The coarsest LOD that is allowed beside a neighbour that no plane separates from the mesh.
    pub coarsest_compared: u8,
    support: OnceLock<Box<SupportTable>>,
}

impl LodShape {
    fn new(id: u64, desc: &MeshDesc, geometry: &Arc<Geometry>) -> Self {
        let first = desc.batch_start as usize;
        let mesh = Mesh { geometry: geometry.clone(), range: first..first + desc.batch_count as usize };
        let has_rigid_triangles =
            desc.topology == Topology::TriangleList && desc.batch_count >= 3 && !mesh.is_deformable();
        let indices = &geometry.indices[mesh.range.clone()];
        let triangles = MeshBlas::new(mesh, BuildQuality::FastBuild);
        let length = || (triangles.bounds().max - triangles.bounds().min).max_element() as f32;
        let hull = LazyCell::new(|| Hull::of(geometry, indices));
        let mut needed_gaps = ArrayVec::from_iter([0.0f32]);
        let mut coarsest_compared = 0;
        for (finer, level) in (0..).zip(geometry.lods_of([desc.batch_start, desc.batch_count])).take(MAX_LODS) {
            let gap = if !has_rigid_triangles {
                0.0
            } else if coarsest_compared == finer && 2.0 * level.distance <= MAX_COMPARED_GAP * length() {
                coarsest_compared += 1;
                2.0 * level.distance
            } else {
                let own = Hull::of(geometry, &geometry.lod_indices[level.start as usize..][..level.count as usize]);
                // One that only sinks needs some gap too, or it would be allowed on the ground.
                hull.bulge_of(&own).max(level.distance / 4.0)
            };
            needed_gaps.push(needed_gaps[usize::from(finer)].max(gap));
        }
        Self { id, triangles, has_rigid_triangles, needed_gaps, coarsest_compared, support: OnceLock::new() }
    }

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
        self.support.get_or_init(|| SupportTable::new(&self.triangles).into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ShapeKey {
    /// The geometry's address, which cannot be reused while a shape holds the geometry.
    geometry_address: usize,
    batch: [u32; 2],
    topology: Topology,
}

/// The shapes that any renderer of the process holds. A load's warm-up makes their tables and BLASes on its own thread,
/// and the running renderer finds them here.
#[derive(Default)]
struct SharedShapes {
    shapes: FxHashMap<ShapeKey, Weak<LodShape>>,
    next_id: u64,
}

static SHARED_SHAPES: LazyLock<Mutex<SharedShapes>> = LazyLock::new(Mutex::default);

impl SharedShapes {
    fn get(&mut self, key: ShapeKey, desc: &MeshDesc, geometry: &Arc<Geometry>) -> Arc<LodShape> {
        if let Some(shape) = self.shapes.get(&key).and_then(Weak::upgrade) {
            return shape;
        }
        // Sweeping only before the table grows costs each shape a constant time.
        if self.shapes.len() == self.shapes.capacity() {
            self.shapes.retain(|_, shape| shape.strong_count() > 0);
            self.shapes.reserve(self.shapes.len());
        }
        self.next_id += 1;
        let shape = Arc::new(LodShape::new(self.next_id, desc, geometry));
        self.shapes.insert(key, Arc::downgrade(&shape));
        shape
    }
}

struct HeldShape {
    shape: Arc<LodShape>,
    key: ShapeKey,
    users: usize,
}

/// The shapes of one renderer's instances, which know them by small numbers.
#[derive(Default)]
pub struct LodShapeCache {
    held: Slab<HeldShape>,
    numbers: FxHashMap<ShapeKey, usize>,
}

impl Index<u32> for LodShapeCache {
    type Output = LodShape;

    #[inline]
    fn index(&self, number: u32) -> &LodShape {
        &self.held[number as usize].shape
    }
}

impl LodShapeCache {
    pub fn acquire(&mut self, desc: &MeshDesc, geometry: &Arc<Geometry>) -> usize {
        let batch = [desc.batch_start, desc.batch_count];
        let key = ShapeKey { geometry_address: Arc::as_ptr(geometry).addr(), batch, topology: desc.topology };
        let number = *self.numbers.entry(key).or_insert_with(|| {
            let shape = SHARED_SHAPES.lock().unwrap_or_else(PoisonError::into_inner).get(key, desc, geometry);
            self.held.insert(HeldShape { shape, key, users: 0 })
        });
        self.held[number].users += 1;
        number
    }

    /// Drops a shape if no other instance has it.
    pub fn release(&mut self, number: u32) {
        let held = &mut self.held[number as usize];
        held.users -= 1;
        if held.users == 0 {
            self.numbers.remove(&self.held.remove(number as usize).key);
        }
    }
}
