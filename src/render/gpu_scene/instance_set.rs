//! The instances of one node type, under a hierarchy of bounding boxes.
//!
//! Instances are grouped into clusters of neighbours, and clusters into ever larger groups. A change refits the boxes
//! above one cluster, and a frustum query skips whole groups. An instance stays in the cluster that it first gets.

use super::{
    changes::{ChangeKind, InstanceChange},
    instance::RenderInstance,
    mobility::{Mobility, MovingSet},
};
use crate::{
    model::bounds::{Aabb, Frustum},
    render::resources::{Resources, batches::BatchId},
    scene::prefetch::prefetch,
};
use glam::DVec3;
use std::{
    collections::BTreeSet,
    ops::{ControlFlow, Index},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// The instances of a cluster. A `u32` has a bit for each.
pub const CLUSTER_SIZE: usize = 32;
/// The children of each box above the clusters.
pub(super) const FAN_OUT: usize = 32;

/// Returns the positions of the bits that are set, from the lowest.
#[inline]
pub(super) fn set_bits(bits: u32) -> impl Iterator<Item = usize> + Clone {
    let without_lowest = |rest: &u32| Some(rest & (rest - 1)).filter(|&rest| rest != 0);
    std::iter::successors((bits != 0).then_some(bits), without_lowest).map(|rest| rest.trailing_zeros() as usize)
}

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
    pub instance: usize,
    pub batch: BatchId,
    pub node_number: u32,
    pub has_started: bool,
}

/// A box in which a node's surface has another shape, though the graph reports no change.
pub(super) struct Reshaped {
    pub node_number: u32,
    pub bounds: Aabb,
}

/// What a visible instance draws, and where.
#[derive(Clone, Copy)]
struct Footprint {
    bounds: Aabb,
    batch: BatchId,
}

impl Footprint {
    fn of(instance: &RenderInstance) -> Option<Self> {
        instance.is_visible().then_some(Self { bounds: instance.bounds, batch: instance.batch })
    }

    fn change(self, kind: ChangeKind, resources: &Resources) -> InstanceChange {
        InstanceChange { bounds: self.bounds, material: resources.batches[self.batch].material, kind }
    }
}

/// The instances that have been edited since [`InstanceSet::take_edits`].
#[derive(Default)]
struct Edits {
    /// By index.
    is_listed: Vec<bool>,
    /// Each index, with the footprint before the first edit.
    list: Vec<(usize, Option<Footprint>)>,
}

impl Edits {
    #[inline]
    fn note(&mut self, index: usize, before: Option<Footprint>) {
        if index >= self.is_listed.len() {
            self.is_listed.resize(index + 1, false);
        }
        if !std::mem::replace(&mut self.is_listed[index], true) {
            self.list.push((index, before));
        }
    }
}

/// Counts the instances and boxes that are updated or scanned, so that tests can tell if work follows change.
#[derive(Default)]
pub(super) struct WorkCounter(AtomicUsize);

impl WorkCounter {
    pub fn add(&self, count: usize) {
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
    /// The indices that have been used again since the last refit.
    reused: Vec<u32>,
    /// The indices of the instances, cluster by cluster.
    members: Vec<u32>,
    /// Where each instance is in `members`.
    positions: Vec<u32>,
    /// The first level has a box for each cluster, and the last one box for all.
    levels: Vec<Vec<Extent>>,
    /// The clusters whose instances have changed, as flags and as a list.
    is_stale: Vec<bool>,
    stale: Vec<usize>,
    /// For each cluster, a bit for each member that has changed since [`InstanceSet::clear_changes`]; and the clusters
    /// that have any.
    changed_members: Vec<u32>,
    changed: Vec<usize>,
    /// The changes of batch since the GPU scene last took them.
    pub(super) batch_uses: Vec<BatchUse>,
    /// Likewise.
    pub(super) reshaped: Vec<Reshaped>,
    /// `None` until [`InstanceSet::note_edits`].
    edits: Option<Edits>,
    /// Empty while there are no `edits`.
    moving: MovingSet,
    pub(super) touched: WorkCounter,
    /// Counts the instances and boxes that queries test.
    pub(super) visited: WorkCounter,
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
            self.reused.push(index as u32);
            index
        } else {
            if let Some(edits) = &mut self.edits {
                edits.note(self.instances.len(), None);
            }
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
        let old = self.instances[index].batch;
        if old != batch {
            self.note_edit(index);
            self.instances[index].batch = batch;
            self.log_change(index);
            // In this order, what the two batches share never loses the node.
            self.log_batch_use(index, batch, true);
            self.log_batch_use(index, old, false);
        }
    }

    fn log_batch_use(&mut self, index: usize, batch: BatchId, has_started: bool) {
        *self.touched.0.get_mut() += 1;
        let node_number = self.instances[index].node_number();
        self.batch_uses.push(BatchUse { instance: index, batch, node_number, has_started });
    }

    #[inline]
    pub fn edit(&mut self, index: usize) -> &mut RenderInstance {
        *self.touched.0.get_mut() += 1;
        self.note_edit(index);
        if let Some(&position) = self.positions.get(index) {
            self.mark_stale(position as usize / CLUSTER_SIZE);
            self.log_change(index);
        }
        &mut self.instances[index]
    }

    /// Has the reflection probes that show an instance's node within a box captured again. It is for a provider's `sync`.
    pub fn note_reshaped(&mut self, index: usize, bounds: Aabb) {
        self.reshaped.push(Reshaped { node_number: self.instances[index].node_number(), bounds });
    }

    /// Says where a view has put an instance's rows. That does not count as an edit.
    pub fn set_first_row(&mut self, index: usize, first_row: u32) {
        if std::mem::replace(&mut self.instances[index].first_row, first_row) != first_row {
            self.log_change(index);
        }
    }

    #[inline]
    fn note_edit(&mut self, index: usize) {
        if let Some(edits) = &mut self.edits {
            edits.note(index, Footprint::of(&self.instances[index]));
        }
    }

    /// From now on it keeps what [`InstanceSet::take_edits`] returns.
    pub(super) fn note_edits(&mut self) {
        self.edits.get_or_insert_default();
    }

    /// Returns each instance that has been edited as it was and as it is, if visible. No batch may have been freed since.
    /// One that was visible is now moving, and one that has only appeared keeps its mobility.
    pub(super) fn take_edits(&mut self, resources: &Resources) -> Vec<InstanceChange> {
        let Some(Edits { is_listed, list }) = &mut self.edits else { return Vec::new() };
        let mut changes = Vec::with_capacity(2 * list.len());
        for (index, before) in list.drain(..) {
            is_listed[index] = false;
            if let Some(before) = before {
                changes.push(before.change(ChangeKind::Edit(self.moving.mobility(index)), resources));
                self.moving.insert(index);
            }
            let kind = ChangeKind::Edit(self.moving.mobility(index));
            changes.extend(Footprint::of(&self.instances[index]).map(|after| after.change(kind, resources)));
        }
        changes
    }

    /// Counts a picture, and returns the visible instances that have rested for long enough to be static again.
    pub(super) fn settle(&mut self, resources: &Resources) -> Vec<InstanceChange> {
        let mut changes = Vec::new();
        for index in self.moving.settle() {
            let Some(footprint) = Footprint::of(&self.instances[index]) else { continue };
            self.log_change(index);
            changes.push(footprint.change(ChangeKind::Settled, resources));
        }
        changes
    }

    /// Adds an instance to the [changes](InstanceSet::changes). A new one joins them when it gets its cluster.
    #[inline]
    pub(super) fn log_change(&mut self, index: usize) {
        let Some(position) = self.positions.get(index).map(|&position| position as usize) else { return };
        let members = &mut self.changed_members[position / CLUSTER_SIZE];
        if *members == 0 {
            self.changed.push(position / CLUSTER_SIZE);
        }
        *members |= 1 << (position % CLUSTER_SIZE);
    }

    /// Returns the clusters that have changed, each with a bit for each member that has.
    pub(super) fn changes(&self) -> impl Iterator<Item = (usize, u32)> {
        self.changed.iter().map(|&cluster| (cluster, self.changed_members[cluster]))
    }

    /// Puts the changes into the order of the clusters.
    pub(super) fn sort_changes(&mut self) {
        self.changed.sort_unstable();
    }

    pub(super) fn clear_changes(&mut self) {
        for cluster in self.changed.drain(..) {
            self.changed_members[cluster] = 0;
        }
    }

    #[inline]
    fn mark_stale(&mut self, cluster: usize) {
        if !std::mem::replace(&mut self.is_stale[cluster], true) {
            self.stale.push(cluster);
        }
    }

    /// Brings the boxes up to date.
    pub(super) fn refit(&mut self) {
        self.cluster_reused_instances();
        if self.members.len() != self.instances.len() {
            self.cluster_new_instances();
        }
        let mut stale = std::mem::take(&mut self.stale);
        stale.sort_unstable();
        for &cluster in &stale {
            let members = self.member_indices(cluster).iter().map(|&index| &self.instances[index as usize]);
            let visible = members.filter(|instance| instance.is_visible());
            self.levels[0][cluster] = visible.map(Extent::of).fold(Extent::EMPTY, Extent::union);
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

    /// Has the instances that took the indices of removed ones change places, so that neighbours share clusters again
    /// when one large scene replaces another.
    fn cluster_reused_instances(&mut self) {
        let reused = std::mem::take(&mut self.reused);
        let mut positions: Vec<u32> =
            reused.iter().filter_map(|&index| self.positions.get(index as usize)).copied().collect();
        positions.sort_unstable();
        positions.dedup();
        let sorted = self.sorted_spatially(positions.iter().map(|&position| self.members[position as usize]));
        for (position, index) in positions.into_iter().zip(sorted) {
            self.members[position as usize] = index;
            self.positions[index as usize] = position;
            self.mark_stale(position as usize / CLUSTER_SIZE);
            self.log_change(index as usize);
        }
    }

    fn sorted_spatially(&self, indices: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut centres: Vec<_> =
            indices.map(|index| (self.instances[index as usize].bounds.centre(), index)).collect();
        sort_spatially(&mut centres);
        centres.iter().map(|&(_, index)| index).collect()
    }

    /// Puts the new instances into clusters, together with those of the last cluster if that is not full.
    fn cluster_new_instances(&mut self) {
        let full_clusters = self.members.len() / CLUSTER_SIZE;
        let new = self.members.len() as u32..self.instances.len() as u32;
        let loose = self.members.split_off(full_clusters * CLUSTER_SIZE);
        let sorted = self.sorted_spatially(loose.into_iter().chain(new));
        let clusters = self.instances.len().div_ceil(CLUSTER_SIZE);
        self.positions.resize(self.instances.len(), 0);
        self.changed_members.resize(clusters, 0);
        for index in sorted {
            self.positions[index as usize] = self.members.len() as u32;
            self.members.push(index);
            self.log_change(index as usize);
        }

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

    #[inline]
    pub(super) fn mobility(&self, index: usize) -> Mobility {
        self.moving.mobility(index)
    }

    pub(super) fn moving_count(&self) -> usize {
        self.moving.indices().len()
    }

    /// Returns the visible instances that are moving.
    pub(super) fn moving(&self, resources: &Resources) -> impl Iterator<Item = InstanceChange> {
        self.visited.add(self.moving_count());
        let footprints = self.moving.indices().filter_map(|index| Footprint::of(&self.instances[index]));
        footprints.map(|footprint| footprint.change(ChangeKind::Edit(Mobility::Moving), resources))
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

    pub(super) fn cluster_count(&self) -> usize {
        self.members.len().div_ceil(CLUSTER_SIZE)
    }

    #[inline]
    pub(super) fn member_indices(&self, cluster: usize) -> &[u32] {
        &self.members[cluster * CLUSTER_SIZE..self.members.len().min((cluster + 1) * CLUSTER_SIZE)]
    }

    /// Returns the box around a cluster's visible instances that are bounded.
    pub(super) fn cluster_bounds(&self, cluster: usize) -> Aabb {
        self.levels[0][cluster].bounded
    }

    /// Returns a cluster with only some of its members, if it may have visible instances in a frustum.
    pub(super) fn cluster_in(&self, index: usize, members: u32, frustum: &Frustum) -> Option<Cluster<'_>> {
        let bounds = self.levels[0][index].bounds();
        let cutting_planes = frustum.cuts(&bounds).filter(|_| !bounds.is_empty())?;
        Some(Cluster { set: self, index, members, bounds, cutting_planes })
    }

    /// Returns the clusters that may have visible instances in a frustum, and whose boxes are wanted. A box must be
    /// wanted if one within it is.
    pub fn clusters_in(&self, frustum: &Frustum, is_wanted: &dyn Fn(&Aabb) -> bool) -> Vec<Cluster<'_>> {
        let mut clusters = Vec::new();
        _ = self.visit_clusters(frustum, is_wanted, &mut |cluster| {
            clusters.push(cluster);
            ControlFlow::Continue(())
        });
        clusters
    }

    /// Like [`InstanceSet::clusters_in`], until `visit` breaks.
    pub fn visit_clusters<'a>(
        &'a self,
        frustum: &Frustum,
        is_wanted: &dyn Fn(&Aabb) -> bool,
        visit: &mut dyn FnMut(Cluster<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut pending: Vec<_> = self.levels.len().checked_sub(1).map(|top| (top, 0)).into_iter().collect();
        while let Some((level, index)) = pending.pop() {
            let bounds = self.levels[level][index].bounds();
            self.visited.add(1);
            if bounds.is_empty() || !is_wanted(&bounds) {
                continue;
            }
            if let Some(below) = level.checked_sub(1) {
                if frustum.touches(&bounds) {
                    let children = (index * FAN_OUT..self.levels[below].len()).take(FAN_OUT);
                    pending.extend(children.rev().map(|child| (below, child)));
                }
            } else {
                let all = u32::MAX >> (CLUSTER_SIZE - self.member_indices(index).len());
                self.cluster_in(index, all, frustum).into_iter().try_for_each(&mut *visit)?;
            }
        }
        ControlFlow::Continue(())
    }
}

/// A cluster that a frustum query has found.
pub struct Cluster<'a> {
    set: &'a InstanceSet,
    index: usize,
    /// A bit for each of its instances that the query is about.
    members: u32,
    /// The box around its visible instances.
    pub bounds: Aabb,
    /// A bit for each plane of the frustum that cuts `bounds`.
    cutting_planes: u32,
}

impl<'a> Cluster<'a> {
    /// Returns it with only the members of one mobility.
    pub fn only(self, mobility: Mobility) -> Self {
        let indices = self.set.member_indices(self.index);
        let kept = set_bits(self.members).filter(|&member| self.set.mobility(indices[member] as usize) == mobility);
        Self { members: kept.map(|member| 1 << member).sum(), ..self }
    }

    /// Its visible instances that touch the frustum of the query.
    #[inline]
    pub fn instances_in(&self, frustum: &Frustum) -> impl Iterator<Item = &'a RenderInstance> {
        let set = self.set;
        let indices = set.member_indices(self.index);
        let members = set_bits(self.members).map(move |member| &set.instances[indices[member] as usize]);
        set.visited.add(self.members.count_ones() as usize);
        prefetch(members.clone().map(RenderInstance::sample));
        let planes = self.cutting_planes;
        let visible = members.filter(|instance| instance.is_visible());
        visible.filter(move |instance| planes == 0 || frustum.touches_by(planes, &instance.bounds))
    }
}

/// Orders points so that each run of [`CLUSTER_SIZE`] lies close together, by median splits along the longest axis.
pub(super) fn sort_spatially(points: &mut [(DVec3, u32)]) {
    if points.len() <= CLUSTER_SIZE {
        return points.sort_unstable_by_key(|&(_, index)| index);
    }
    let Aabb { min, max } = points.iter().map(|&(point, _)| point).collect();
    let axis = (max - min).max_position();
    // The split falls between two boxes of the highest level that has several, so that each box is compact.
    let box_size = CLUSTER_SIZE * FAN_OUT.pow(((points.len() - 1) / CLUSTER_SIZE).ilog(FAN_OUT));
    let middle = (points.len() / 2).next_multiple_of(box_size).min((points.len() - 1) / box_size * box_size);
    points.select_nth_unstable_by(middle, |(a, _), (b, _)| a[axis].total_cmp(&b[axis]));
    let (low, high) = points.split_at_mut(middle);
    sort_spatially(low);
    sort_spatially(high);
}
