//! The resident scene: the opaque rigid instances of one [`InstanceSet`], kept in tables on the device for GPU-driven
//! rendering (Haar and Aaltonen, "GPU-Driven Rendering Pipelines", 2015).
//!
//! [Compute shaders](crate::render::cull::compute) cull them, so a view does no work for them on the CPU. The set's
//! other instances are *queued*: each view culls and sorts them on the CPU.

pub mod draw_table;
pub mod records;
mod slots;

use super::{
    draw_order::DrawOrder,
    instance_set::{CLUSTER_SIZE, Cluster, InstanceSet, set_bits},
    mobility::Mobility,
    split_position::SplitPosition,
};
use crate::{
    model::bounds::Frustum,
    render::{
        device::{
            gpu::{Gpu, Variant},
            table::{DeviceTable, Scatter},
        },
        resources::Resources,
        shader::internal,
    },
};
use bytemuck::Zeroable;
use draw_table::DrawTable;
use glam::DVec3;
use records::{ClusterRecord, IS_MOVING, InstanceRecord};
use std::collections::BTreeMap;

/// Half the side of a box that is larger than any view, and whose square is a finite `f32`.
const MAX_HALF_SIDE: f64 = 1e18;

/// The first upload waits for the device after so many clusters, or staging buffers would hold a second copy of them all.
const CLUSTERS_PER_WAIT: usize = 1024;

/// Where a resident instance is in the draw table.
#[derive(Clone, Copy)]
struct Membership {
    bucket: u32,
    slot: u32,
}

pub struct ResidentScene {
    pub draw_table: DrawTable,
    /// By instance index.
    memberships: Vec<Option<Membership>>,
    /// For each cluster that has queued instances, a bit for each of them.
    queued: BTreeMap<usize, u32>,
    /// In the order of the clusters' members.
    pub instance_table: DeviceTable<InstanceRecord>,
    pub cluster_table: DeviceTable<ClusterRecord>,
    pub cluster_count: u32,
}

impl ResidentScene {
    pub fn new(gpu: &Gpu) -> Self {
        let compile = || internal::compile(gpu, "scatter", &internal::source(&["passes/scatter"], 1));
        let scatter = gpu.cached(Variant::default(), || Scatter::new(gpu, &compile()));
        Self {
            draw_table: DrawTable::new(gpu, &scatter),
            memberships: Vec::new(),
            queued: BTreeMap::new(),
            instance_table: DeviceTable::new(gpu, "resident instances", &scatter),
            cluster_table: DeviceTable::new(gpu, "clusters", &scatter),
            cluster_count: 0,
        }
    }

    /// Takes an instance out of its bucket. This must come before its batch is freed.
    pub(super) fn evict(&mut self, index: usize) {
        if let Some(Membership { bucket, slot }) = self.memberships.get_mut(index).and_then(Option::take) {
            self.draw_table.leave(bucket as usize, slot);
        }
    }

    /// Uploads what has changed in a set that has been refitted. Returns `None` if the tables are too large for the
    /// device, and they are then of no more use.
    pub(super) fn upload(&mut self, set: &mut InstanceSet, order: &DrawOrder, resources: &Resources) -> Option<()> {
        let gpu = resources.gpu();
        let clusters = set.cluster_count();
        let is_first = std::mem::replace(&mut self.cluster_count, clusters as u32) == 0;
        self.memberships.resize(clusters * CLUSTER_SIZE, None);
        if !self.instance_table.reserve(gpu, clusters * CLUSTER_SIZE) || !self.cluster_table.reserve(gpu, clusters) {
            return None;
        }
        self.assign_buckets(set, resources);
        self.draw_table.settle(|index, slot| {
            if let Some(membership) = &mut self.memberships[index as usize] {
                membership.slot = slot;
            }
            set.log_change(index as usize);
        });
        self.draw_table.upload(order, resources)?;
        for (cluster, changed) in set.changes() {
            self.write_cluster(gpu, set, cluster, changed);
            if is_first && (cluster + 1) % CLUSTERS_PER_WAIT == 0 {
                gpu.queue.submit([]);
                // The loss of the device is the next call's to report.
                _ = gpu.finish();
            }
        }
        set.clear_changes();
        self.instance_table.upload(gpu);
        self.cluster_table.upload(gpu);
        Some(())
    }

    /// Returns whether a resident instance has changed since the last upload.
    pub(super) fn is_behind(&self, set: &InstanceSet) -> bool {
        set.changes().any(|(cluster, changed)| changed & !self.queued.get(&cluster).unwrap_or(&0) != 0)
    }

    /// Puts each changed instance into the bucket that it belongs to, if any.
    fn assign_buckets(&mut self, set: &mut InstanceSet, resources: &Resources) {
        set.sort_changes();
        for (cluster, changed) in set.changes() {
            let members = set.member_indices(cluster);
            let was_queued = self.queued.get(&cluster).copied().unwrap_or(0);
            let mut queued = was_queued & !changed;
            for member in set_bits(changed) {
                let index = members[member] as usize;
                let instance = &set[index];
                let bucket = self.memberships[index].map(|own| &self.draw_table.buckets[own.bucket as usize]);
                if bucket.is_some_and(|bucket| bucket.fits(instance)) {
                    continue;
                }
                self.evict(index);
                if !set.has(index) {
                    continue;
                }
                let join = || self.draw_table.join(index as u32, instance, resources);
                match (!instance.depends_on_view).then(join).flatten() {
                    Some(bucket) => self.memberships[index] = Some(Membership { bucket: bucket as u32, slot: 0 }),
                    None => queued |= 1 << member,
                }
            }
            if queued == 0 {
                self.queued.remove(&cluster);
            } else if queued != was_queued {
                self.queued.insert(cluster, queued);
            }
        }
    }

    /// Writes a cluster's record, and those of its members whose bits are set in `changed`.
    fn write_cluster(&mut self, gpu: &Gpu, set: &InstanceSet, cluster: usize, changed: u32) {
        let bounds = set.cluster_bounds(cluster);
        let centre = SplitPosition::from(bounds.centre());
        let half = ((bounds.max - bounds.min) / 2.0).clamp(DVec3::ZERO, DVec3::splat(MAX_HALF_SIDE));
        let mut record = ClusterRecord {
            metres: centre.metres.into(),
            fraction: centre.fraction.into(),
            half: half.as_vec3().into(),
            least_triangles: u32::MAX,
            ..ClusterRecord::zeroed()
        };
        for (member, &index) in set.member_indices(cluster).iter().enumerate() {
            let instance = &set[index as usize];
            let Some(Membership { bucket: id, slot }) = self.memberships[index as usize] else { continue };
            if !instance.is_visible() {
                continue;
            }
            let bucket = &self.draw_table.buckets[id as usize];
            record.members |= 1 << member;
            record.triangles = record.triangles.saturating_add(bucket.least_triangles(instance));
            record.least_triangles = record.least_triangles.min(bucket.least_triangles(instance));
            if changed & 1 << member != 0 {
                let translation = instance.translation();
                let moving_bit = if set.mobility(index as usize) == Mobility::Moving { IS_MOVING } else { 0 };
                let instance_record = InstanceRecord {
                    world: instance.rows_with(translation.fraction),
                    metres: translation.metres.into(),
                    node: instance.node_number(),
                    first_row: instance.first_row,
                    bucket: id,
                    slot,
                    // The scale is a bf16, so the low half of its bits is free.
                    scale_and_max_lod: instance.max_scale().to_bits() | moving_bit | bucket.max_lod(instance) as u32,
                };
                self.instance_table.set(gpu, (cluster * CLUSTER_SIZE + member) as u32, instance_record);
                self.draw_table.include(id as usize, instance.bounds);
            }
        }
        self.cluster_table.set(gpu, cluster as u32, record);
    }

    /// Returns the clusters of the set that may have queued instances in a frustum, with only those as members.
    pub(super) fn queued_clusters_in<'a>(&self, set: &'a InstanceSet, frustum: &Frustum) -> Vec<Cluster<'a>> {
        set.visited.add(self.queued.len());
        self.queued.iter().filter_map(|(&cluster, &members)| set.cluster_in(cluster, members, frustum)).collect()
    }

    /// Returns the indices of the queued instances, visible or not.
    pub(super) fn queued_indices(&self, set: &InstanceSet) -> impl Iterator<Item = usize> {
        self.queued.iter().flat_map(move |(&cluster, &members)| {
            set_bits(members).map(move |member| set.member_indices(cluster)[member] as usize)
        })
    }

    /// Returns the size of the records that have been uploaded since the last call.
    pub(super) fn take_uploaded_bytes(&mut self) -> usize {
        self.instance_table.take_uploaded_bytes()
            + self.cluster_table.take_uploaded_bytes()
            + self.draw_table.bucket_table.take_uploaded_bytes()
            + self.draw_table.lod_table.take_uploaded_bytes()
    }
}
