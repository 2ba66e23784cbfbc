//! Where instances have come, gone or changed, so that what was drawn of a place can be kept while nothing happens there.

use crate::{model::bounds::Aabb, render::resources::materials::MaterialId, scene::change_log::ChangeLog};

/// The changes that share a box.
const GROUP_SIZE: usize = 32;
/// The log keeps at least so many groups.
const KEPT_GROUPS: usize = 2048;

/// A visible instance, as it was before a change or as it is after one.
#[derive(Clone, Copy)]
pub struct InstanceChange {
    pub bounds: Aabb,
    /// It may have been freed since.
    pub material: MaterialId,
}

struct ChangeGroup {
    bounds: Aabb,
    changes: Vec<InstanceChange>,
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
        for changes in changes.chunks(GROUP_SIZE) {
            let bounds = changes.iter().map(|change| change.bounds).fold(Aabb::EMPTY, Aabb::union);
            self.groups.push(ChangeGroup { bounds, changes: changes.to_vec() });
            self.groups.trim(KEPT_GROUPS);
        }
    }

    pub fn now(&self) -> ChangePosition {
        let mut position = 0;
        self.groups.read(&mut position);
        ChangePosition(position)
    }

    /// Returns whether there has been a change whose box is `within` and whose material `matters`, or whether the log
    /// has forgotten. A box must be within if one inside it is.
    pub fn any_since(
        &self,
        ChangePosition(mut position): ChangePosition,
        within: impl Fn(&Aabb) -> bool,
        mut matters: impl FnMut(MaterialId) -> bool,
    ) -> bool {
        self.groups.read(&mut position).is_none_or(|groups| {
            let mut near = groups.iter().filter(|group| within(&group.bounds)).flat_map(|group| &group.changes);
            near.any(|change| within(&change.bounds) && matters(change.material))
        })
    }
}
