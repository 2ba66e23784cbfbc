//! The order in which batches are drawn, which decides between surfaces of equal depth.
//!
//! Batches are sorted by material, then by mesh, then by submesh, which changes the device's state least. Each of these
//! ranks by the first node that uses it, except that a material's pooled meshes follow its others, pool by pool.
//! That follows from the scene's state alone: a follower that has loaded the same
//! nodes in another order, and so has other ids, draws them in the same order.

use super::instance_set::BatchUse;
use crate::render::resources::{
    Resources,
    batches::BatchId,
    materials::MaterialId,
    meshes::{MeshId, PoolId},
    submeshes::SubmeshId,
};
use std::collections::{BTreeMap, btree_map::Entry};

/// A multiset of node numbers. Most have one member, which then needs no allocation.
#[derive(Clone, Default)]
struct NodeNumbers {
    least: Option<u32>,
    /// The others, each with its multiplicity.
    others: BTreeMap<u32, u32>,
}

impl NodeNumbers {
    fn insert(&mut self, number: u32) {
        match &mut self.least {
            None => self.least = Some(number),
            Some(least) => {
                let other = number.max(*least);
                *least = number.min(*least);
                *self.others.entry(other).or_default() += 1;
            }
        }
    }

    fn remove(&mut self, number: u32) {
        let from_others = if self.least == Some(number) {
            self.least = self.others.keys().next().copied();
            self.least
        } else {
            Some(number)
        };
        if let Some(Entry::Occupied(mut entry)) = from_others.map(|number| self.others.entry(number)) {
            *entry.get_mut() -= 1;
            if *entry.get() == 0 {
                entry.remove();
            }
        }
    }
}

/// The nodes that use each resource of one kind, by the resource's id.
#[derive(Default)]
struct Users(Vec<NodeNumbers>);

/// A change of a resource's first user. `None` stands for no user.
#[derive(Clone, Copy)]
struct Change {
    old: Option<u32>,
    new: Option<u32>,
}

impl Users {
    fn first(&self, id: usize) -> Option<u32> {
        self.0.get(id)?.least
    }

    /// Replaces one of a resource's users. Returns the change of its first user, if there is one.
    fn replace(&mut self, id: usize, Change { old, new }: Change) -> Option<Change> {
        if id >= self.0.len() {
            self.0.resize_with(id + 1, NodeNumbers::default);
        }
        let users = &mut self.0[id];
        let first_before = users.least;
        if let Some(number) = new {
            users.insert(number);
        }
        if let Some(number) = old {
            users.remove(number);
        }
        (users.least != first_before).then_some(Change { old: first_before, new: users.least })
    }
}

/// Batches are drawn in the order of their keys.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BatchKey {
    call: CallKey,
    submesh: Option<u32>,
    ordinal: u32,
}

/// The part of a key that the batches of one draw call share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallKey {
    material: MaterialKey,
    pool: Option<PoolId>,
    mesh: Option<u32>,
}

impl CallKey {
    /// Returns the key of a call that draws all the meshes of the pool, which comes before that of any one.
    pub fn of_whole_pool(self) -> Self {
        Self { mesh: self.mesh.filter(|_| self.pool.is_none()), ..self }
    }
}

/// What has got another place in the order.
pub struct Reordered {
    pub mesh: MeshId,
    /// `None` for the mesh as a whole.
    pub submesh: Option<SubmeshId>,
}

/// A material's variants rank with their original, so that a highlight does not change which of two surfaces shows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MaterialKey {
    original_rank: u32,
    is_variant: bool,
    first_user: Option<u32>,
}

#[derive(Default)]
pub struct DrawOrder {
    /// A batch counts each of its instances. The others count only the first user of each of their batches.
    batches: Users,
    submeshes: Users,
    meshes: Users,
    materials: Users,
    /// The users of materials together with their copies and variants.
    originals: Users,
    /// By material id.
    original_ranks: Vec<u32>,
    are_ranks_stale: bool,
    /// Changes whenever a key may have.
    revision: u64,
}

impl DrawOrder {
    /// Records a change of a batch's users. A batch that has any is held in `resources`.
    pub(super) fn record(&mut self, batch_use: &BatchUse, resources: &mut Resources) -> Option<Reordered> {
        let &BatchUse { batch: id, node_number, has_started, .. } = batch_use;
        let user = Change { old: (!has_started).then_some(node_number), new: has_started.then_some(node_number) };
        let change = self.batches.replace(id.0 as usize, user)?;
        if change.old.is_none() {
            resources.batches.users.hold(id);
        } else if change.new.is_none() {
            resources.batches.users.release(&id);
        }
        let batch = resources.batches[id];
        self.materials.replace(batch.material.0, change);
        let original = resources.materials.original(batch.material);
        self.are_ranks_stale |= self.originals.replace(original.0, change).is_some();
        self.revision += 1;
        let mesh = resources.submeshes[batch.submesh].mesh;
        let of_mesh = self.meshes.replace(mesh.0, change).map(|_| Reordered { mesh, submesh: None });
        let of_submesh = self.submeshes.replace(batch.submesh.0, change);
        of_mesh.or(of_submesh.map(|_| Reordered { mesh, submesh: Some(batch.submesh) }))
    }

    pub(super) fn revision(&self) -> u64 {
        self.revision
    }

    /// Must follow a run of [`DrawOrder::record`].
    pub(super) fn rank_materials(&mut self, resources: &Resources) {
        if !std::mem::take(&mut self.are_ranks_stale) {
            return;
        }
        let mut originals: Vec<_> = (0..self.originals.0.len())
            .filter_map(|id| {
                Some((self.originals.first(id)?, &resources.materials[MaterialId(id)].source.resource, id))
            })
            .collect();
        originals.sort_unstable();
        self.original_ranks.resize(self.originals.0.len(), 0);
        for (rank, (_, _, id)) in (0..).zip(originals) {
            self.original_ranks[id] = rank;
        }
    }

    /// Returns the position of a material's original among those that nodes use.
    pub fn material_rank(&self, id: MaterialId, resources: &Resources) -> u32 {
        self.original_ranks.get(resources.materials.original(id).0).copied().unwrap_or_default()
    }

    pub fn material_key(&self, id: MaterialId, resources: &Resources) -> MaterialKey {
        MaterialKey {
            original_rank: self.material_rank(id, resources),
            is_variant: resources.materials[id].is_variant(),
            first_user: self.materials.first(id.0),
        }
    }

    pub fn call_key(&self, material: MaterialId, mesh: MeshId, resources: &Resources) -> CallKey {
        CallKey {
            material: self.material_key(material, resources),
            pool: resources.pool_of(material, mesh),
            mesh: self.meshes.first(mesh.0),
        }
    }

    pub(super) fn batch_key(&self, id: BatchId, resources: &Resources) -> BatchKey {
        let batch = resources.batches[id];
        let submesh = &resources.submeshes[batch.submesh];
        BatchKey {
            call: self.call_key(batch.material, submesh.mesh, resources),
            submesh: self.submeshes.first(batch.submesh.0),
            ordinal: submesh.ordinal,
        }
    }

    /// Returns the materials that nodes are drawn with.
    pub fn materials(&self) -> impl Iterator<Item = MaterialId> {
        (0..self.materials.0.len()).filter(|&id| self.materials.first(id).is_some()).map(MaterialId)
    }

    /// Returns the batches that nodes are drawn with.
    pub fn batches(&self) -> impl Iterator<Item = BatchId> {
        (0..self.batches.0.len()).filter(|&id| self.batches.first(id).is_some()).map(|id| BatchId(id as u32))
    }
}

/// Small numbers that sort as the batches' keys do.
///
/// Only the batches that have been drawn since the order last changed are ranked. So a change costs work for the
/// batches in view, and a scene at rest costs none.
#[derive(Default)]
pub struct BatchRanks {
    /// The revision of the [`DrawOrder`] for which the ranks hold.
    revision: u64,
    sorted: Vec<(BatchKey, BatchId)>,
    /// By batch id.
    ranks: Vec<Option<u32>>,
    unranked: Vec<BatchId>,
}

impl BatchRanks {
    /// Starts a view.
    pub fn validate(&mut self, order: &DrawOrder) {
        if std::mem::replace(&mut self.revision, order.revision) != order.revision {
            for (_, batch) in self.sorted.drain(..) {
                self.ranks[batch.0 as usize] = None;
            }
        }
    }

    /// Returns a batch's rank, unless [`BatchRanks::rank_requested`] then changes the ranks.
    #[inline]
    pub fn request(&mut self, batch: BatchId) -> u32 {
        let index = batch.0 as usize;
        if index >= self.ranks.len() {
            self.ranks.resize(index + 1, None);
        }
        *self.ranks[index].get_or_insert_with(|| {
            self.unranked.push(batch);
            0
        })
    }

    /// Ranks the batches that were requested for the first time. Returns whether there were any, which changes all
    /// ranks.
    pub fn rank_requested(&mut self, order: &DrawOrder, resources: &Resources) -> bool {
        if self.unranked.is_empty() {
            return false;
        }
        self.sorted.extend(self.unranked.drain(..).map(|batch| (order.batch_key(batch, resources), batch)));
        self.sorted.sort_by_key(|&(key, _)| key);
        for (rank, (_, batch)) in (0..).zip(&self.sorted) {
            self.ranks[batch.0 as usize] = Some(rank);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn the_least_number_is_that_of_a_plain_list(steps in prop::collection::vec((any::<bool>(), 0..6u32), 0..60)) {
            let mut numbers = NodeNumbers::default();
            let mut list = Vec::new();
            for (is_removal, number) in steps {
                if let Some(index) = list.iter().position(|&known| is_removal && known == number) {
                    numbers.remove(list.swap_remove(index));
                } else {
                    numbers.insert(number);
                    list.push(number);
                }
                prop_assert_eq!(numbers.least, list.iter().copied().min());
            }
        }
    }
}
