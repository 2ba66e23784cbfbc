//! The instances of one node type, under a hierarchy of bounding boxes.
//!
//! Instances are grouped into clusters of neighbours, and clusters into ever larger groups. A change refits the boxes
//! above one cluster, and a frustum query skips whole groups. An instance stays in the cluster in which it started.

use super::instance::RenderInstance;
use crate::{
    model::bounds::{Aabb, Frustum},
    render::resources::batches::BatchId,
    scene::prefetch::prefetch,
};
use glam::DVec3;
use std::{
    collections::BTreeSet,
    ops::Index,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// The instances of a cluster, and the children of each box above the clusters.
const FAN_OUT: usize = 32;

/// The box around some visible instances.
#[derive(Clone, Copy)]
struct Extent {
    /// The box around the instances that [are bounded](RenderInstance::is_bounded).
    bounded: Aabb,
    has_unbounded: bool,
}

impl Extent {
    const EMPTY: Self = Self { bounded: Aabb::EMPTY, has_unbounded: false };

    fn of(instance: &RenderInstance) -> Self {
        if instance.is_bounded() {
            Self { bounded: instance.bounds, has_unbounded: false }
        } else {
            Self { bounded: Aabb::EMPTY, has_unbounded: true }
        }
    }

    fn union(self, other: Self) -> Self {
        Self { bounded: self.bounded.union(other.bounded), has_unbounded: self.has_unbounded || other.has_unbounded }
    }

    fn bounds(&self) -> Aabb {
        if self.has_unbounded { Aabb::EVERYWHERE } else { self.bounded }
    }
}

/// A node has started or stopped drawing a batch.
pub(super) struct BatchUse {
    pub batch: BatchId,
    pub node_number: u32,
    pub has_started: bool,
}

/// Counts the instances and boxes that are updated or scanned, so that tests can tell if work follows change.
#[derive(Default)]
pub(super) struct WorkCounter(AtomicUsize);

impl WorkCounter {
    fn add(&self, count: usize) {
        self.0.fetch_add(count, Relaxed);
    }

    pub fn take(&self) -> usize {
        self.0.swap(0, Relaxed)
    }
}

#[derive(Default)]
pub struct InstanceSet {
    instances: Vec<RenderInstance>,
    /// The indices of removed instances, which stay hidden until they are used again.
    free: BTreeSet<usize>,
    /// The indices of the instances, cluster by cluster.
    members: Vec<u32>,
    cluster_of: Vec<u32>,
    /// The first level has a box for each cluster, and the last one box for all.
    levels: Vec<Vec<Extent>>,
    /// The clusters whose instances have changed, as flags and as a list.
    is_stale: Vec<bool>,
    stale: Vec<usize>,
    /// The changes of batch since the GPU scene last took them.
    pub(super) batch_uses: Vec<BatchUse>,
    pub(super) touched: WorkCounter,
}

impl Index<usize> for InstanceSet {
    type Output = RenderInstance;

    #[inline]
    fn index(&self, index: usize) -> &RenderInstance {
        &self.instances[index]
    }
}

/// Changes.
impl InstanceSet {
    /// Returns the instance's index, which stays its own until it is removed.
    pub fn add(&mut self, instance: RenderInstance) -> usize {
        let index = if let Some(index) = self.free.pop_first() {
            *self.edit(index) = instance;
            index
        } else {
            self.instances.push(instance);
            self.instances.len() - 1
        };
        self.log_batch_use(index, self.instances[index].batch, true);
        index
    }

    pub fn remove(&mut self, index: usize) {
        self.log_batch_use(index, self.instances[index].batch, false);
        self.edit(index).set_visible(false);
        self.free.insert(index);
    }

    pub fn set_batch(&mut self, index: usize, batch: BatchId) {
        let old = std::mem::replace(&mut self.instances[index].batch, batch);
        if old != batch {
            // In this order, what the two batches share never loses the node.
            self.log_batch_use(index, batch, true);
            self.log_batch_use(index, old, false);
        }
    }

    fn log_batch_use(&mut self, index: usize, batch: BatchId, has_started: bool) {
        *self.touched.0.get_mut() += 1;
        self.batch_uses.push(BatchUse { batch, node_number: self.instances[index].node_number(), has_started });
    }

    #[inline]
    pub fn edit(&mut self, index: usize) -> &mut RenderInstance {
        *self.touched.0.get_mut() += 1;
        if let Some(&cluster) = self.cluster_of.get(index) {
            self.mark_stale(cluster as usize);
        }
        &mut self.instances[index]
    }

    #[inline]
    fn mark_stale(&mut self, cluster: usize) {
        if !std::mem::replace(&mut self.is_stale[cluster], true) {
            self.stale.push(cluster);
        }
    }

    /// Brings the boxes up to date.
    pub(super) fn refit(&mut self) {
        if self.members.len() != self.instances.len() {
            self.cluster_new_instances();
        }
        let mut stale = std::mem::take(&mut self.stale);
        stale.sort_unstable();
        for &cluster in &stale {
            self.levels[0][cluster] = self.visible_members(cluster).map(Extent::of).fold(Extent::EMPTY, Extent::union);
            self.is_stale[cluster] = false;
        }
        self.touched.add(stale.len());
        for level in 1..self.levels.len() {
            for index in &mut stale {
                *index /= FAN_OUT;
            }
            stale.dedup();
            for &parent in &stale {
                let children = self.levels[level - 1][parent * FAN_OUT..].iter().take(FAN_OUT);
                self.levels[level][parent] = children.copied().fold(Extent::EMPTY, Extent::union);
            }
            self.touched.add(stale.len());
        }
    }

    /// Puts the new instances into clusters, together with those of the last cluster if that is not full.
    fn cluster_new_instances(&mut self) {
        let full_clusters = self.members.len() / FAN_OUT;
        let new = self.members.len() as u32..self.instances.len() as u32;
        let loose = self.members.drain(full_clusters * FAN_OUT..).chain(new);
        let mut centres: Vec<_> = loose.map(|index| (self.instances[index as usize].bounds.centre(), index)).collect();
        sort_spatially(&mut centres);
        self.cluster_of.resize(self.instances.len(), 0);
        for (_, index) in centres {
            self.cluster_of[index as usize] = (self.members.len() / FAN_OUT) as u32;
            self.members.push(index);
        }

        let clusters = self.instances.len().div_ceil(FAN_OUT);
        let level_sizes = std::iter::successors(Some(clusters), |&size| (size > 1).then(|| size.div_ceil(FAN_OUT)));
        for (level, size) in level_sizes.enumerate() {
            if level == self.levels.len() {
                self.levels.push(Vec::new());
            }
            self.levels[level].resize(size, Extent::EMPTY);
        }
        self.is_stale.resize(clusters, false);
        for cluster in full_clusters..clusters {
            self.mark_stale(cluster);
        }
    }
}

/// Queries.
impl InstanceSet {
    /// Returns whether the instance of an index has not been removed.
    pub fn has(&self, index: usize) -> bool {
        !self.free.contains(&index)
    }

    /// Returns every instance, visible or not.
    pub fn iter(&self) -> impl Iterator<Item = &RenderInstance> {
        self.touched.add(self.instances.len());
        self.instances.iter().enumerate().filter(|(index, _)| self.has(*index)).map(|(_, instance)| instance)
    }

    /// Returns the box around the visible instances that are bounded.
    pub fn bounds(&self) -> Aabb {
        self.levels.last().map_or(Aabb::EMPTY, |top| top[0].bounded)
    }

    #[inline]
    fn members(&self, cluster: usize) -> impl Iterator<Item = &RenderInstance> + Clone {
        self.members[cluster * FAN_OUT..].iter().take(FAN_OUT).map(|&index| &self.instances[index as usize])
    }

    #[inline]
    fn visible_members(&self, cluster: usize) -> impl Iterator<Item = &RenderInstance> {
        self.members(cluster).filter(|instance| instance.is_visible())
    }

    /// Returns the clusters that may have visible instances in a frustum.
    pub fn clusters_in(&self, frustum: &Frustum) -> Vec<Cluster<'_>> {
        let mut clusters = Vec::new();
        if let Some(top) = self.levels.len().checked_sub(1) {
            self.descend(top, 0, frustum, &mut clusters);
        }
        clusters
    }

    fn descend<'a>(&'a self, level: usize, index: usize, frustum: &Frustum, clusters: &mut Vec<Cluster<'a>>) {
        let bounds = self.levels[level][index].bounds();
        let Some(cutting_planes) = frustum.cuts(&bounds).filter(|_| !bounds.is_empty()) else { return };
        let Some(below) = level.checked_sub(1) else {
            return clusters.push(Cluster { set: self, index, bounds, cutting_planes });
        };
        for child in (index * FAN_OUT..self.levels[below].len()).take(FAN_OUT) {
            self.descend(below, child, frustum, clusters);
        }
    }
}

/// A cluster that a frustum query has found.
pub struct Cluster<'a> {
    set: &'a InstanceSet,
    index: usize,
    /// The box around its visible instances.
    pub bounds: Aabb,
    /// A bit for each plane of the frustum that cuts `bounds`.
    cutting_planes: u32,
}

impl<'a> Cluster<'a> {
    /// Its visible instances that touch the frustum of the query.
    #[inline]
    pub fn instances_in(&self, frustum: &Frustum) -> impl Iterator<Item = &'a RenderInstance> {
        prefetch(self.set.members(self.index).map(RenderInstance::sample));
        let planes = self.cutting_planes;
        let visible = self.set.visible_members(self.index);
        visible.filter(move |instance| planes == 0 || frustum.touches_by(planes, &instance.bounds))
    }
}

/// Orders points so that each run of [`FAN_OUT`] lies close together, by median splits along the longest axis.
fn sort_spatially(points: &mut [(DVec3, u32)]) {
    if points.len() <= FAN_OUT {
        return points.sort_unstable_by_key(|&(_, index)| index);
    }
    let Aabb { min, max } = points.iter().map(|&(point, _)| point).collect();
    let axis = (max - min).max_position();
    let middle = (points.len() / 2).next_multiple_of(FAN_OUT);
    points.select_nth_unstable_by(middle, |(a, _), (b, _)| a[axis].total_cmp(&b[axis]));
    let (low, high) = points.split_at_mut(middle);
    sort_spatially(low);
    sort_spatially(high);
}
