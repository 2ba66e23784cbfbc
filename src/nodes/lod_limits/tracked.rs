//! What the LOD limits keep of each instance, and the BVH by which its neighbours are found.

use super::{
    clearance::{Clearance, Envelope},
    gap::{GapCache, PlacedShape},
    shape::LodShapeCache,
};
use crate::{model::bounds::Aabb, raycast::DynamicBvh, render::gpu_scene::instance_set::InstanceSet};
use slab::Slab;

/// An `Option<u32>` in four bytes.
#[derive(Clone, Copy)]
pub struct OptionalIndex(u32);

impl OptionalIndex {
    pub const NONE: Self = Self(u32::MAX);

    #[inline]
    pub fn get(self) -> Option<u32> {
        (self.0 != u32::MAX).then_some(self.0)
    }

    pub fn take(&mut self) -> Option<u32> {
        std::mem::replace(self, Self::NONE).get()
    }
}

impl From<usize> for OptionalIndex {
    fn from(index: usize) -> Self {
        Self(index as u32)
    }
}

impl From<Option<u32>> for OptionalIndex {
    fn from(index: Option<u32>) -> Self {
        index.map_or(Self::NONE, Self)
    }
}

/// What an update has to do for an instance. Each status includes the work of those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Status {
    /// Its limit holds, unless a changed neighbour lowers it.
    Settled,
    /// Its limiter has changed, so its limit is found afresh.
    Released,
    /// It has moved within its clearance, so it may limit those that it watches.
    Shifted,
    /// It has moved otherwise, or been shown or hidden, so its neighbours are searched for.
    Moved,
    /// It has been added or removed, or has come to rest. It gets no clearance.
    Placed,
}

#[derive(Clone, Copy)]
pub struct Tracked {
    /// Its key in the cache of shapes, unless the index is not in use.
    pub shape: OptionalIndex,
    /// The instance that keeps it from a coarser LOD.
    pub limiter: OptionalIndex,
    pub clearance: OptionalIndex,
    pub status: Status,
    pub is_two_sided: bool,
    /// See [`LodLimits::set_staged`](super::LodLimits::set_staged).
    pub is_staged: bool,
    /// Whether it has ever been a limiter.
    pub has_limited: bool,
}

impl Tracked {
    pub const VACANT: Self = Self {
        shape: OptionalIndex::NONE,
        limiter: OptionalIndex::NONE,
        clearance: OptionalIndex::NONE,
        status: Status::Settled,
        is_two_sided: false,
        is_staged: false,
        has_limited: false,
    };
}

/// All that a search for an instance's limit reads.
#[derive(Default)]
pub struct Neighbourhood {
    /// By instance.
    pub tracked: Vec<Tracked>,
    pub shapes: LodShapeCache,
    pub clearances: Slab<Clearance>,
    /// A BVH of the [reaches](Neighbourhood::reach) of the instances that are shown or have been.
    pub bvh: DynamicBvh,
    pub gaps: GapCache,
    pub has_ground: bool,
}

impl Neighbourhood {
    /// Returns an instance that is shown or staged.
    #[inline]
    pub fn placed<'a>(&'a self, instances: &'a InstanceSet, index: u32) -> Option<PlacedShape<'a>> {
        let tracked = self.tracked.get(index as usize)?;
        let shape = &self.shapes[tracked.shape.get()?];
        let instance = &instances[index as usize];
        (instance.is_visible() || tracked.is_staged).then(|| PlacedShape::new(instance, shape, tracked.is_two_sided))
    }

    /// Returns the box within which an instance may have layers, wherever it is in its clearance.
    pub fn reach(&self, index: u32, placed: &PlacedShape) -> Aabb {
        self.clearance(index).map_or_else(|| placed.search_bounds(), |clearance| clearance.reach)
    }

    /// Returns the bounds on the poses that an instance can take without a search.
    pub fn envelope(&self, index: u32, placed: &PlacedShape) -> Envelope {
        self.clearance(index).map_or_else(|| Envelope::of(placed), |clearance| clearance.envelope)
    }

    #[inline]
    pub fn clearance(&self, index: u32) -> Option<&Clearance> {
        self.clearances.get(self.tracked.get(index as usize)?.clearance.get()? as usize)
    }

    #[inline]
    pub fn clearance_mut(&mut self, index: u32) -> Option<&mut Clearance> {
        self.clearances.get_mut(self.tracked[index as usize].clearance.get()? as usize)
    }

    pub fn take_clearance(&mut self, index: u32) -> Option<Clearance> {
        Some(self.clearances.remove(self.tracked[index as usize].clearance.take()? as usize))
    }

    /// Drops those of an instance's watched neighbours that are listed twice, or are no longer near.
    pub fn prune_watched(&mut self, index: u32) {
        let Some(key) = self.tracked[index as usize].clearance.get() else { return };
        let Clearance { watched, reach, .. } = &mut self.clearances[key as usize];
        watched.sort_unstable();
        watched.dedup();
        watched.retain(|&other| self.bvh.bounds(other as usize).is_some_and(|bounds| bounds.touches(reach)));
    }
}
