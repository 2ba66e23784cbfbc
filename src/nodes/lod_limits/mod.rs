//! LOD limits keep a simplified mesh from changing places with a *layer*: a surface that lies just in front of it or
//! just behind, and faces the same way.
//!
//! A sign a millimetre off a drum is buried by a LOD that bulges, and a lining shows through one that sinks, however
//! far below a pixel that is. No LOD can be made safe against both, since any mesh can be put anywhere. So each
//! instance gets a coarsest LOD, which moves its surface by under half the gap to the nearest layer. That is the least
//! of what each neighbour allows, so it follows from where the instances stand: not from the view, their indices or the
//! order of their changes. It is worked out again only around the instances that change, and not even there for one
//! that stays within its [clearance].

mod bulge;
mod clearance;
mod gap;
mod search;
mod shape;
mod slabs;
mod support;
#[cfg(test)]
mod tests;
mod tracked;

use crate::{
    model::bounds::Aabb,
    render::gpu_scene::instance_set::InstanceSet,
    scene::prefetch::{BATCH, prefetch},
};
use clearance::Clearance;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use search::{Findings, Limit};
use std::{collections::BTreeSet, sync::Arc};
use tracked::{Neighbourhood, Status, Tracked};
use vizir_formats::{geometry::Geometry, scene::Mesh};

/// The fewest instances that are worth another thread.
const MIN_PER_THREAD: usize = 256;

/// Past so many clearances, at about 300 bytes each, other meshes search whenever they move.
const MAX_CLEARANCES: usize = 1 << 17;

/// After so many updates at rest, a mesh gives up its clearance. Each update looks at one in so many.
const CLEARANCE_LIFETIME: usize = 1024;

/// The LOD limits of instances, which are known by their indices in one [`InstanceSet`].
#[derive(Default)]
pub struct LodLimits {
    scene: Neighbourhood,
    /// The instances that are not settled.
    unsettled: Vec<u32>,
    /// Each limiter, with an instance that it limits.
    limited: BTreeSet<(u32, u32)>,
    /// The instances that a staged one will limit once it is shown.
    awaiting_staged: FxHashSet<u32>,
    /// Counts the updates in which any instance has changed.
    update_count: u32,
    /// How many instances have had their limits worked out.
    #[cfg(test)]
    visit_count: usize,
}

impl LodLimits {
    pub fn add(&mut self, instance: usize, mesh: &Mesh, geometry: &Arc<Geometry>, is_two_sided: bool) {
        if instance >= self.scene.tracked.len() {
            self.scene.tracked.resize(instance + 1, Tracked::VACANT);
        }
        let tracked = &mut self.scene.tracked[instance];
        tracked.shape = self.scene.shapes.acquire(mesh, geometry).into();
        tracked.is_two_sided = is_two_sided;
        self.unsettle(instance as u32, Status::Placed);
    }

    pub fn remove(&mut self, instance: usize) {
        let Some(shape) = self.scene.tracked.get_mut(instance).and_then(|tracked| tracked.shape.take()) else { return };
        self.scene.shapes.release(shape);
        self.scene.tracked[instance].is_staged = false;
        self.set_limiter(instance as u32, None);
        self.unsettle(instance as u32, Status::Placed);
    }

    /// Says whether a hidden instance is about to be shown. Its limit is then kept up as if it were, so that showing it
    /// takes no search, but it limits only other staged instances. Returns whether it was staged.
    pub fn set_staged(&mut self, instance: usize, is_staged: bool) -> bool {
        let was_staged = std::mem::replace(&mut self.scene.tracked[instance].is_staged, is_staged);
        if was_staged && !is_staged && !self.awaiting_staged.is_empty() {
            for awaiting in std::mem::take(&mut self.awaiting_staged) {
                self.unsettle(awaiting, Status::Released);
            }
        }
        was_staged
    }

    /// Sets the instances' `max_lod` wherever it may have changed. `moved` are those that were placed, deformed, shown
    /// or hidden, and `has_ground` is whether the scene has surfaces that are not meshes, such as terrain.
    pub fn update(&mut self, instances: &mut InstanceSet, moved: &[usize], has_ground: bool) {
        if std::mem::replace(&mut self.scene.has_ground, has_ground) != has_ground {
            (0..self.scene.tracked.len() as u32).for_each(|instance| self.unsettle(instance, Status::Released));
        }
        if moved.is_empty() && self.unsettled.is_empty() {
            return;
        }
        self.update_count = self.update_count.wrapping_add(1);
        self.check_clearances(instances, moved);
        self.expire_clearances();
        self.update_bvh(instances);
        self.release_limited();

        #[cfg(test)]
        {
            self.visit_count += self.unsettled.len();
        }
        let has_settled = self.unsettled.len() < self.scene.tracked.len();
        let unsettled = self.unsettled.par_iter().with_min_len(MIN_PER_THREAD);
        let batches: Vec<Findings> = unsettled
            .fold(Findings::default, |mut findings, &instance| {
                self.scene.search(instances, instance, has_settled, &mut findings);
                findings
            })
            .collect();
        self.apply(instances, batches);
        for instance in std::mem::take(&mut self.unsettled) {
            self.scene.tracked[instance as usize].status = Status::Settled;
        }
    }

    #[inline]
    fn unsettle(&mut self, instance: u32, status: Status) {
        let Some(tracked) = self.scene.tracked.get_mut(instance as usize) else { return };
        if tracked.status < status && std::mem::replace(&mut tracked.status, status) == Status::Settled {
            self.unsettled.push(instance);
        }
    }

    /// Unsettles the instances that have moved, but for those that are within their clearances and watch none.
    fn check_clearances(&mut self, instances: &InstanceSet, moved: &[usize]) {
        for batch in moved.chunks(BATCH) {
            let held = |&index: &usize| Some((self.scene.clearance(index as u32)?.sample(), instances[index].sample()));
            prefetch(batch.iter().filter_map(held));
            for &index in batch {
                let instance = index as u32;
                let holds = |clearance| {
                    self.scene.placed(instances, instance).is_some_and(|it| Clearance::holds(clearance, &it))
                };
                if self.scene.clearance(instance).is_some_and(holds)
                    && let Some(clearance) = self.scene.clearance_mut(instance)
                {
                    clearance.last_move = self.update_count;
                    if !clearance.watched.is_empty() {
                        self.unsettle(instance, Status::Shifted);
                    }
                } else {
                    self.unsettle(instance, Status::Moved);
                }
            }
        }
    }

    fn expire_clearances(&mut self) {
        let first = self.update_count as usize % CLEARANCE_LIFETIME;
        for key in (first..self.scene.clearances.capacity()).step_by(CLEARANCE_LIFETIME) {
            if let Some(&Clearance { instance, last_move, .. }) = self.scene.clearances.get(key)
                && self.update_count.wrapping_sub(last_move) as usize >= CLEARANCE_LIFETIME
            {
                self.unsettle(instance, Status::Placed);
            }
        }
    }

    /// Gives the instances that have changed their boxes in the BVH, and new clearances to those that move slowly.
    fn update_bvh(&mut self, instances: &InstanceSet) {
        let scene = &mut self.scene;
        for &instance in &self.unsettled {
            let status = scene.tracked[instance as usize].status;
            if status < Status::Moved {
                continue;
            }
            let earlier = scene.take_clearance(instance);
            if status == Status::Moved
                && scene.clearances.len() < MAX_CLEARANCES
                && let Some(placed) =
                    scene.placed(instances, instance).filter(|placed| placed.shape.has_rigid_triangles)
                && scene.bvh.bounds(instance as usize).is_some_and(|before| clearance::is_slow(&placed, &before))
            {
                let clearance = Clearance::new(instance, &placed, earlier.as_ref(), self.update_count);
                scene.tracked[instance as usize].clearance = scene.clearances.insert(clearance).into();
            }
        }
        let mut bvh = std::mem::take(&mut scene.bvh);
        let changed = self.unsettled.iter().filter(|&&it| scene.tracked[it as usize].status >= Status::Moved);
        bvh.update(changed.filter_map(|&instance| {
            // A hidden instance keeps its leaf, so that hiding many is quick.
            let is_removed = scene.tracked[instance as usize].shape.get().is_none();
            let bounds = scene.placed(instances, instance).map(|placed| scene.reach(instance, &placed));
            Some((instance as usize, bounds.or(is_removed.then_some(Aabb::EMPTY))?))
        }));
        scene.bvh = bvh;
    }

    /// Unsettles the instances whose limiters have changed.
    fn release_limited(&mut self) {
        let is_changed_limiter = |&&instance: &&u32| {
            let tracked = &self.scene.tracked[instance as usize];
            tracked.has_limited && tracked.status > Status::Released
        };
        let limited_by = |&limiter: &u32| self.limited.range((limiter, 0)..(limiter + 1, 0));
        let pairs = self.unsettled.iter().filter(is_changed_limiter).flat_map(limited_by);
        for instance in pairs.map(|&(_, instance)| instance).collect::<Vec<_>>() {
            self.unsettle(instance, Status::Released);
        }
    }

    fn apply(&mut self, instances: &mut InstanceSet, batches: Vec<Findings>) {
        for &limit in batches.iter().flat_map(|findings| &findings.limits) {
            self.set_limit(instances, limit);
        }
        let mut watchers = Vec::new();
        for Findings { imposed, growths, watches, awaiting_staged, .. } in batches {
            for limit in imposed {
                if limit.max_lod < instances[limit.instance as usize].max_lod {
                    self.set_limit(instances, limit);
                }
            }
            for (instance, growth) in growths {
                self.scene.clearance_mut(instance).into_iter().for_each(|clearance| clearance.grow(&growth));
            }
            for (watcher, watched) in watches {
                self.scene.clearance_mut(watcher).into_iter().for_each(|clearance| clearance.watched.push(watched));
                watchers.push(watcher);
            }
            self.awaiting_staged.extend(awaiting_staged);
        }
        watchers.sort_unstable();
        watchers.dedup();
        watchers.into_iter().for_each(|watcher| self.scene.prune_watched(watcher));
    }

    fn set_limit(&mut self, instances: &mut InstanceSet, Limit { instance, max_lod, limiter }: Limit) {
        self.set_limiter(instance, limiter.get());
        if instances[instance as usize].max_lod != max_lod {
            instances.edit(instance as usize).max_lod = max_lod;
        }
    }

    fn set_limiter(&mut self, instance: u32, limiter: Option<u32>) {
        let old = std::mem::replace(&mut self.scene.tracked[instance as usize].limiter, limiter.into()).get();
        if old == limiter {
            return;
        }
        if let Some(old) = old {
            self.limited.remove(&(old, instance));
        }
        if let Some(limiter) = limiter {
            self.limited.insert((limiter, instance));
            self.scene.tracked[limiter as usize].has_limited = true;
        }
    }
}
