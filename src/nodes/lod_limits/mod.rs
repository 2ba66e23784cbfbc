//! LOD limits keep a simplified mesh from changing places with a *layer*: a surface that lies just in front of it or
//! just behind, and faces the same way.
//!
//! A sign a millimetre off a drum is buried by a LOD that bulges, and a lining shows through one that sinks, however
//! far below a pixel that is. No LOD can be made safe against both, since any mesh can be put anywhere. So each
//! instance gets a coarsest LOD, which moves its surface by under half the gap to the nearest layer. That is the least
//! of what each neighbour allows, so it follows from where the instances stand: not from the view, their indices or the
//! order of their changes. It is worked out again only around the instances that change.

mod gap;
mod shape;
mod support;

use crate::{model::bounds::Aabb, raycast::DynamicBvh, render::gpu_scene::instance_set::InstanceSet};
use gap::{GapCache, PlacedShape};
use rayon::prelude::*;
use shape::{LodShape, LodShapeCache};
use std::{collections::BTreeSet, sync::Arc};
use vizir_formats::{geometry::Geometry, scene::Mesh};

/// The fewest instances that are worth another thread.
const MIN_PER_THREAD: usize = 256;

/// What is kept for each instance.
struct Tracked {
    shape: Arc<LodShape>,
    is_two_sided: bool,
    /// The instance that keeps it from a coarser LOD.
    limiter: Option<usize>,
}

/// What an update has to do for an instance.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Status {
    /// Its limit holds, unless a changed neighbour lowers it.
    Settled,
    /// Its limiter has changed, so its limit is found afresh.
    Released,
    /// The instance itself has changed, so it may limit its neighbours too.
    Changed,
}

/// An instance's coarsest LOD, and the neighbour that sets it.
#[derive(Clone, Copy)]
struct Limit {
    instance: usize,
    max_lod: u8,
    limiter: Option<usize>,
}

/// The LOD limits of instances, which are known by their indices in one [`InstanceSet`].
#[derive(Default)]
pub struct LodLimits {
    tracked: Vec<Option<Tracked>>,
    statuses: Vec<Status>,
    /// The instances that are not settled.
    unsettled: Vec<usize>,
    shapes: LodShapeCache,
    /// A BVH of the [search bounds](PlacedShape::search_bounds) of the instances that are shown.
    bvh: DynamicBvh,
    gaps: GapCache,
    /// Each limiter, with an instance that it limits.
    limited: BTreeSet<(usize, usize)>,
    has_ground: bool,
}

impl LodLimits {
    pub fn add(&mut self, instance: usize, mesh: &Mesh, geometry: &Arc<Geometry>, is_two_sided: bool) {
        if instance >= self.tracked.len() {
            self.tracked.resize_with(instance + 1, || None);
            self.statuses.resize(instance + 1, Status::Settled);
        }
        let shape = self.shapes.acquire(mesh, geometry);
        self.tracked[instance] = Some(Tracked { shape, is_two_sided, limiter: None });
        self.unsettle(instance, Status::Changed);
    }

    pub fn remove(&mut self, instance: usize) {
        let Some(Tracked { shape, limiter, .. }) = self.tracked.get_mut(instance).and_then(Option::take) else {
            return;
        };
        if let Some(limiter) = limiter {
            self.limited.remove(&(limiter, instance));
        }
        self.shapes.release(shape);
        self.unsettle(instance, Status::Changed);
    }

    /// Sets the instances' `max_lod` wherever it may have changed. `moved` are those that were placed, deformed, shown
    /// or hidden, and `has_ground` is whether the scene has surfaces that are not meshes, such as terrain.
    pub fn update(&mut self, instances: &mut InstanceSet, moved: impl IntoIterator<Item = usize>, has_ground: bool) {
        let ground_changed = std::mem::replace(&mut self.has_ground, has_ground) != has_ground;
        let all = 0..if ground_changed { self.tracked.len() } else { 0 };
        for instance in moved.into_iter().chain(all) {
            self.unsettle(instance, Status::Changed);
        }
        if self.unsettled.is_empty() {
            return;
        }
        let mut bvh = std::mem::take(&mut self.bvh);
        bvh.update(self.unsettled.iter().map(|&instance| {
            (instance, self.shown(instances, instance).map_or(Aabb::EMPTY, |placed| placed.search_bounds()))
        }));
        self.bvh = bvh;

        let limited_by = |&limiter: &usize| self.limited.range((limiter, 0)..(limiter + 1, 0));
        let released: Vec<usize> = self.unsettled.iter().flat_map(limited_by).map(|&(_, instance)| instance).collect();
        for instance in released {
            self.unsettle(instance, Status::Released);
        }

        let unsettled = self.unsettled.par_iter().with_min_len(MIN_PER_THREAD);
        let batches: Vec<Vec<Limit>> = unsettled
            .fold(Vec::new, |mut limits, &instance| {
                self.find_limits(instances, instance, &mut limits);
                limits
            })
            .collect();
        for limit in batches.into_iter().flatten() {
            if self.statuses[limit.instance] != Status::Settled || limit.max_lod < instances[limit.instance].max_lod {
                self.apply(instances, limit);
            }
        }
        for instance in self.unsettled.drain(..) {
            self.statuses[instance] = Status::Settled;
        }
    }

    fn unsettle(&mut self, instance: usize, status: Status) {
        let Some(current) = self.statuses.get_mut(instance).filter(|current| **current < status) else { return };
        if std::mem::replace(current, status) == Status::Settled {
            self.unsettled.push(instance);
        }
    }

    #[inline]
    fn shown<'a>(&'a self, instances: &'a InstanceSet, index: usize) -> Option<PlacedShape<'a>> {
        let Tracked { shape, is_two_sided, .. } = self.tracked[index].as_ref()?;
        let instance = &instances[index];
        instance.is_visible().then_some(PlacedShape { instance, shape, is_two_sided: *is_two_sided })
    }

    /// Adds an unsettled instance's own limit to `limits` and, if it has changed, those that it puts on settled ones.
    fn find_limits(&self, instances: &InstanceSet, instance: usize, limits: &mut Vec<Limit>) {
        let Some(own) = self.shown(instances, instance) else { return };
        let max_lod = if self.has_ground { own.shape.coarsest_lod_on_ground() } else { own.shape.coarsest_lod() };
        let mut own_limit = Limit { instance, max_lod, limiter: None };
        let limits_others = self.statuses[instance] == Status::Changed && self.unsettled.len() < self.tracked.len();
        if max_lod > 0 || limits_others {
            self.bvh.visit_touching(&own.search_bounds(), |neighbour| {
                let Some(other) = self.shown(instances, neighbour).filter(|_| neighbour != instance) else {
                    return true;
                };
                let max_lod = self.gaps.max_lod(own, other, own_limit.max_lod);
                if max_lod < own_limit.max_lod {
                    own_limit = Limit { instance, max_lod, limiter: Some(neighbour) };
                }
                if limits_others && self.statuses[neighbour] == Status::Settled {
                    let max_lod = self.gaps.max_lod(other, own, other.instance.max_lod);
                    if max_lod < other.instance.max_lod {
                        limits.push(Limit { instance: neighbour, max_lod, limiter: Some(instance) });
                    }
                }
                own_limit.max_lod > 0 || limits_others
            });
        }
        limits.push(own_limit);
    }

    fn apply(&mut self, instances: &mut InstanceSet, Limit { instance, max_lod, limiter }: Limit) {
        let Some(tracked) = &mut self.tracked[instance] else { return };
        let old_limiter = std::mem::replace(&mut tracked.limiter, limiter);
        if old_limiter != limiter {
            if let Some(old_limiter) = old_limiter {
                self.limited.remove(&(old_limiter, instance));
            }
            self.limited.extend(limiter.map(|limiter| (limiter, instance)));
        }
        if instances[instance].max_lod != max_lod {
            instances.edit(instance).max_lod = max_lod;
        }
    }
}
