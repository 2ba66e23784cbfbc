//! Where instances have come, gone or changed, so that what was drawn of a place can be kept while nothing happens there.

use super::mobility::Mobility;
use crate::{
    model::bounds::{Aabb, Frustum},
    render::resources::materials::MaterialId,
    scene::change_log::ChangeLog,
};

/// The changes that share a box.
const GROUP_SIZE: usize = 32;
/// The log keeps at least so many groups.
const KEPT_GROUPS: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
pub enum ChangeKind {
    /// An edit of an instance that had this mobility.
    Edit(Mobility),
    /// A moving instance has become static, and looks as it did.
    Settled,
}

/// A visible instance, as it was before a change or as it is after one.
#[derive(Clone, Copy)]
pub struct InstanceChange {
    pub bounds: Aabb,
    /// It may have been freed since.
    pub material: MaterialId,
    pub kind: ChangeKind,
}

struct ChangeGroup {
    bounds: Aabb,
    changes: Vec<InstanceChange>,
}

fn grouped(changes: &[InstanceChange]) -> impl Iterator<Item = ChangeGroup> {
    changes.chunks(GROUP_SIZE).map(|changes| ChangeGroup {
        bounds: changes.iter().map(|change| change.bounds).fold(Aabb::EMPTY, Aabb::union),
        changes: changes.to_vec(),
    })
}

/// Returns the changes of the groups that touch a frustum.
fn near<'a>(groups: &'a [ChangeGroup], frustum: &Frustum) -> impl Iterator<Item = &'a InstanceChange> {
    groups.iter().filter(|group| frustum.touches(&group.bounds)).flat_map(|group| &group.changes)
}

/// A moment in the log.
#[derive(Clone, Copy)]
pub struct ChangePosition(u64);

#[derive(Default)]
pub struct InstanceChanges {
    groups: ChangeLog<ChangeGroup>,
}

impl InstanceChanges {
    pub(super) fn extend(&mut self, changes: &[InstanceChange]) {
        for group in grouped(changes) {
            self.groups.push(group);
            self.groups.trim(KEPT_GROUPS);
        }
    }

    pub fn now(&self) -> ChangePosition {
        let mut position = 0;
        self.groups.read(&mut position);
        ChangePosition(position)
    }

    /// Returns the changes in a frustum, or `None` if the log has forgotten.
    pub fn since(
        &self,
        ChangePosition(mut position): ChangePosition,
        frustum: &Frustum,
    ) -> Option<impl Iterator<Item = &InstanceChange>> {
        Some(near(self.groups.read(&mut position)?, frustum).filter(|change| frustum.touches(&change.bounds)))
    }

    /// Returns whether there has been a change in a frustum, of any kind but `ignored` and of a material that `matters`,
    /// or whether the log has forgotten.
    pub fn any_since(
        &self,
        position: ChangePosition,
        frustum: &Frustum,
        ignored: ChangeKind,
        mut matters: impl FnMut(MaterialId) -> bool,
    ) -> bool {
        self.since(position, frustum)
            .is_none_or(|mut changes| changes.any(|change| change.kind != ignored && matters(change.material)))
    }
}

/// Where the [moving](Mobility::Moving) instances are now.
pub struct MovingInstances(Vec<ChangeGroup>);

impl MovingInstances {
    pub(super) fn new(instances: &[InstanceChange]) -> Self {
        Self(grouped(instances).collect())
    }

    /// Returns the materials of those in a frustum, sorted.
    pub fn materials_in(&self, frustum: &Frustum) -> Vec<MaterialId> {
        let within = near(&self.0, frustum).filter(|instance| frustum.touches(&instance.bounds));
        let mut materials: Vec<_> = within.map(|instance| instance.material).collect();
        materials.sort_unstable();
        materials.dedup();
        materials
    }
}
