//! Every indirect draw that the resident instances could need, in the order in which they are made.
//!
//! A *bucket* is the instances of one batch that are mirrored, or those that are not. It has a draw for each LOD. A
//! *multi-draw* is the buckets that share a material and their buffers, and so one call.

use super::{
    records::{BucketRecord, LodRecord},
    slots::{Slot, Slots},
};
use crate::{
    model::bounds::Aabb,
    render::{
        device::{
            gpu::Gpu,
            table::{DeviceTable, Scatter},
        },
        gpu_scene::{
            draw_order::{DrawOrder, Reordered},
            instance::RenderInstance,
        },
        resources::{
            Resources,
            batches::BatchId,
            materials::MaterialId,
            meshes::{MeshId, PoolId},
            submeshes::Submesh,
        },
    },
};
use range_alloc::RangeAllocator;
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};
use vizir_formats::scene::Topology;

/// The most draws, and the most visibility bits. Both together are counted in a `u32`.
const MAX_RANGE: Range<u32> = 0..1 << 30;

/// The mesh and the submesh come first, so that their buckets can be found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BucketKey {
    mesh: usize,
    submesh: usize,
    batch: u32,
    is_mirrored: bool,
}

pub struct Bucket {
    key: BucketKey,
    multi_draw: usize,
    slots: Slots,
    /// The slots that each of its draws has bits for.
    capacity: u32,
    /// The triangles of each LOD.
    triangles: Box<[u32]>,
    /// How many of its instances its multi-draw's `triangles` counts.
    counted: usize,
}

impl Bucket {
    /// Returns whether an instance still belongs here.
    #[inline]
    pub fn fits(&self, instance: &RenderInstance) -> bool {
        self.key.batch == instance.batch().0 && self.key.is_mirrored == instance.is_mirrored()
    }

    /// Returns the coarsest LOD that one of its instances may have.
    #[inline]
    pub fn max_lod(&self, instance: &RenderInstance) -> usize {
        usize::from(instance.max_lod).min(self.triangles.len() - 1)
    }

    #[inline]
    pub fn least_triangles(&self, instance: &RenderInstance) -> u32 {
        self.triangles[self.max_lod(instance)]
    }
}

/// The vertices and indices that a call binds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Geometry {
    Mesh(MeshId),
    Pool(PoolId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MultiDrawKey {
    pub material: MaterialId,
    pub geometry: Geometry,
    pub topology: Topology,
    pub is_mirrored: bool,
}

pub struct MultiDraw {
    pub id: usize,
    pub key: MultiDrawKey,
    /// One of its batches, which all take the same render pipelines.
    pub batch: BatchId,
    /// Its range of the LOD table, and of the indirect draws that culling writes.
    pub draws: Range<u32>,
    /// A box around every place where its instances have been. A view that misses it skips the call.
    pub bounds: Aabb,
    /// The triangles of all its instances at full detail.
    pub triangles: u64,
    bits: Range<u32>,
    buckets: FxHashSet<usize>,
    /// How many buckets it had when its records were written.
    written_buckets: usize,
}

/// How much of the tables and of the visibility bits is in use.
#[derive(Clone, Copy, Default)]
pub struct DrawTableSize {
    pub multi_draws: u32,
    pub draws: u32,
    pub bits: u32,
}

pub struct DrawTable {
    pub buckets: Slab<Bucket>,
    bucket_ids: BTreeMap<BucketKey, usize>,
    multi_draws: Slab<MultiDraw>,
    multi_draw_ids: FxHashMap<MultiDrawKey, usize>,
    /// The buckets that instances have joined or left.
    unsettled: BTreeSet<usize>,
    /// The multi-draws whose records are out of date.
    stale: BTreeSet<usize>,
    /// The multi-draws in draw order, as of a revision of that.
    sorted: Vec<usize>,
    sorted_revision: u64,
    draw_ranges: RangeAllocator<u32>,
    bit_ranges: RangeAllocator<u32>,
    pub size: DrawTableSize,
    pub bucket_table: DeviceTable<BucketRecord>,
    pub lod_table: DeviceTable<LodRecord>,
}

/// Changes.
impl DrawTable {
    pub fn new(gpu: &Gpu, scatter: &Scatter) -> Self {
        Self {
            buckets: Slab::new(),
            bucket_ids: BTreeMap::new(),
            multi_draws: Slab::new(),
            multi_draw_ids: FxHashMap::default(),
            unsettled: BTreeSet::new(),
            stale: BTreeSet::new(),
            sorted: Vec::new(),
            sorted_revision: 0,
            draw_ranges: RangeAllocator::new(MAX_RANGE),
            bit_ranges: RangeAllocator::new(MAX_RANGE),
            size: DrawTableSize::default(),
            bucket_table: DeviceTable::new(gpu, "buckets", scatter),
            lod_table: DeviceTable::new(gpu, "LOD table", scatter),
        }
    }

    /// Adds an instance to its bucket, and returns that, unless its batch cannot be resident. It gets its slot from
    /// [`DrawTable::settle`].
    pub fn join(&mut self, index: u32, instance: &RenderInstance, resources: &Resources) -> Option<usize> {
        let batch = instance.batch();
        let submesh = resources.batches[batch].submesh.0;
        let mesh = resources.submesh_of(batch).mesh.0;
        let key = BucketKey { mesh, submesh, batch: batch.0, is_mirrored: instance.is_mirrored() };
        let known = self.bucket_ids.get(&key).copied();
        let id = known.or_else(|| can_be_resident(batch, resources).then(|| self.add_bucket(key, resources)))?;
        self.buckets[id].slots.join(Slot { node_number: instance.node_number(), instance: index });
        self.unsettled.insert(id);
        Some(id)
    }

    fn add_bucket(&mut self, key: BucketKey, resources: &Resources) -> usize {
        let batch = BatchId(key.batch);
        let submesh = resources.submesh_of(batch);
        let material = resources.batches[batch].material;
        let multi_draw_key = MultiDrawKey {
            material,
            geometry: resources.pool_of(material, submesh.mesh).map_or(Geometry::Mesh(submesh.mesh), Geometry::Pool),
            topology: submesh.topology,
            is_mirrored: key.is_mirrored,
        };
        let multi_draw = *self.multi_draw_ids.entry(multi_draw_key).or_insert_with(|| {
            self.multi_draws.insert(MultiDraw {
                id: self.multi_draws.vacant_key(),
                key: multi_draw_key,
                batch,
                draws: 0..0,
                bounds: Aabb::EMPTY,
                triangles: 0,
                bits: 0..0,
                buckets: FxHashSet::default(),
                written_buckets: 0,
            })
        });
        let triangles = (0..=submesh.lods.len()).map(|lod| submesh.lod_range(lod).len() as u32 / 3).collect();
        let id = self.buckets.insert(Bucket {
            key,
            multi_draw,
            slots: Slots::default(),
            capacity: 0,
            triangles,
            counted: 0,
        });
        self.bucket_ids.insert(key, id);
        self.multi_draws[multi_draw].buckets.insert(id);
        id
    }

    /// A bucket goes with its last instance, since its batch's id may then be given to another.
    pub fn leave(&mut self, id: usize, slot: u32) {
        self.buckets[id].slots.leave(slot);
        if self.buckets[id].slots.count() > 0 {
            self.unsettled.insert(id);
            return;
        }
        let bucket = self.buckets.remove(id);
        self.bucket_ids.remove(&bucket.key);
        self.unsettled.remove(&id);
        let multi_draw = &mut self.multi_draws[bucket.multi_draw];
        multi_draw.buckets.remove(&id);
        multi_draw.triangles -= bucket.counted as u64 * u64::from(bucket.triangles[0]);
        // The bucket's draws stay in the table, where nothing selects them, until half of the multi-draw has gone.
        if multi_draw.batch.0 == bucket.key.batch || 2 * multi_draw.buckets.len() <= multi_draw.written_buckets {
            self.stale.insert(bucket.multi_draw);
        }
    }

    pub fn reorder(&mut self, Reordered { mesh, submesh }: Reordered) {
        let first_of = |submesh| BucketKey { mesh: mesh.0, submesh, batch: 0, is_mirrored: false };
        let submeshes = submesh.map_or(0..usize::MAX, |submesh| submesh.0..submesh.0 + 1);
        let buckets = self.bucket_ids.range(first_of(submeshes.start)..first_of(submeshes.end));
        self.stale.extend(buckets.map(|(_, &id)| self.buckets[id].multi_draw));
    }

    /// Notes that an instance of a bucket lies within `bounds`.
    #[inline]
    pub fn include(&mut self, bucket: usize, bounds: Aabb) {
        let multi_draw = &mut self.multi_draws[self.buckets[bucket].multi_draw];
        multi_draw.bounds = multi_draw.bounds.union(bounds);
    }

    /// Calls `assign` with each instance that gets a new slot, and that slot.
    pub fn settle(&mut self, mut assign: impl FnMut(u32, u32)) {
        for id in std::mem::take(&mut self.unsettled) {
            let bucket = &mut self.buckets[id];
            bucket.slots.settle(&mut assign);
            let triangles = &mut self.multi_draws[bucket.multi_draw].triangles;
            *triangles -= bucket.counted as u64 * u64::from(bucket.triangles[0]);
            bucket.counted = bucket.slots.count();
            *triangles += bucket.counted as u64 * u64::from(bucket.triangles[0]);
            if std::mem::replace(&mut bucket.capacity, bucket.slots.capacity()) != bucket.capacity {
                self.stale.insert(bucket.multi_draw);
            }
        }
    }
}

/// Uploading.
impl DrawTable {
    /// Must follow [`DrawTable::settle`]. Returns `None` if the tables are too large for the device.
    pub fn upload(&mut self, order: &DrawOrder, resources: &Resources) -> Option<()> {
        let gpu = resources.gpu();
        let stale = std::mem::take(&mut self.stale);
        if stale.is_empty() && self.sorted_revision == order.revision() {
            return Some(());
        }
        for &id in &stale {
            self.reallocate(id)?;
        }
        let multi_draws = self.multi_draws.iter().map(|(_, multi_draw)| multi_draw);
        self.size = multi_draws.fold(DrawTableSize::default(), |size, multi_draw| DrawTableSize {
            multi_draws: multi_draw.id as u32 + 1,
            draws: size.draws.max(multi_draw.draws.end),
            bits: size.bits.max(multi_draw.bits.end),
        });
        let fits = self.bucket_table.reserve(gpu, self.buckets.capacity())
            && self.lod_table.reserve(gpu, self.size.draws as usize);
        if !fits {
            return None;
        }
        for id in stale {
            self.write_records(id, order, resources);
        }
        self.bucket_table.upload(gpu);
        self.lod_table.upload(gpu);

        self.sorted_revision = order.revision();
        self.sorted = self.multi_draws.iter().map(|(id, _)| id).collect();
        self.sorted.sort_by_cached_key(|&id| {
            let MultiDraw { key, batch, .. } = &self.multi_draws[id];
            let call_key = order.call_key(key.material, resources.submesh_of(*batch).mesh, resources);
            (key.is_mirrored, call_key.of_whole_pool(), key.topology as u8)
        });
        Some(())
    }

    /// Gives a multi-draw ranges of the size that it needs, or drops it if it is empty.
    fn reallocate(&mut self, id: usize) -> Option<()> {
        let multi_draw = &mut self.multi_draws[id];
        if !multi_draw.draws.is_empty() {
            self.draw_ranges.free_range(multi_draw.draws.clone());
            self.bit_ranges.free_range(multi_draw.bits.clone());
        }
        if multi_draw.buckets.is_empty() {
            self.multi_draw_ids.remove(&self.multi_draws.remove(id).key);
            return Some(());
        }
        let buckets = multi_draw.buckets.iter().map(|&id| &self.buckets[id]);
        let draws: usize = buckets.clone().map(|bucket| bucket.triangles.len()).sum();
        let bits: usize = buckets.map(|bucket| bucket.triangles.len() * bucket.capacity as usize).sum();
        multi_draw.draws = self.draw_ranges.allocate_range(draws.try_into().ok()?).ok()?;
        multi_draw.bits = self.bit_ranges.allocate_range(bits.try_into().ok()?).ok()?;
        Some(())
    }

    fn write_records(&mut self, id: usize, order: &DrawOrder, resources: &Resources) {
        let gpu = resources.gpu();
        let Some(multi_draw) = self.multi_draws.get_mut(id) else { return };
        let mut buckets: Vec<_> = multi_draw.buckets.iter().map(|&id| (id, &self.buckets[id])).collect();
        buckets.sort_by_cached_key(|(_, bucket)| order.batch_key(BatchId(bucket.key.batch), resources));
        multi_draw.written_buckets = buckets.len();
        let mut draw = multi_draw.draws.start;
        let mut first_bit = multi_draw.bits.start;
        for (bucket_id, bucket) in buckets {
            multi_draw.batch = BatchId(bucket.key.batch);
            let submesh = resources.submesh_of(multi_draw.batch);
            let bounds = submesh.bounds.unwrap_or(Aabb::EVERYWHERE);
            let record = BucketRecord {
                centre: bounds.centre().as_vec3().into(),
                first_lod: draw,
                half: ((bounds.max - bounds.min) / 2.0).as_vec3().into(),
                multi_draw: id as u32,
            };
            self.bucket_table.set(gpu, bucket_id as u32, record);
            let mesh = &resources.meshes[submesh.mesh];
            let base_vertex = if matches!(multi_draw.key.geometry, Geometry::Pool(_)) { mesh.base_vertex() } else { 0 };
            for lod in 0..bucket.triangles.len() {
                let simplified = lod.checked_sub(1).map(|index| &submesh.lods[index]);
                let record = LodRecord {
                    base_vertex,
                    first_index: mesh.first_index() + submesh.lod_range(lod).start,
                    index_count: submesh.lod_range(lod).len() as u32,
                    error: simplified.map_or(0.0, |lod| lod.error),
                    textured_error: simplified.map_or(0.0, |lod| lod.textured_error),
                    first_bit,
                    bit_count: bucket.capacity,
                    multi_draw: id as u32,
                    first_draw: multi_draw.draws.start,
                };
                self.lod_table.set(gpu, draw, record);
                draw += 1;
                first_bit += bucket.capacity;
            }
        }
    }

    /// Returns the multi-draws in draw order.
    pub fn multi_draws(&self) -> impl Iterator<Item = &MultiDraw> {
        self.sorted.iter().map(|&id| &self.multi_draws[id])
    }
}

/// The CPU must know which translucent instances are in view, to sort them, and which monitors, to draw their cameras.
fn can_be_resident(batch: BatchId, resources: &Resources) -> bool {
    let Submesh { mesh, bounds, .. } = resources.submesh_of(batch);
    let material = resources.batches[batch].material;
    bounds.is_some()
        && resources.meshes[*mesh].is_indexed()
        && !resources.materials[material].state.is_translucent()
        && !resources.shows_camera(material)
}
