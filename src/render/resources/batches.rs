//! Batches: a submesh with a material. The instances of one batch can share a draw.

use super::{materials::MaterialId, submeshes::SubmeshId, use_counts::UseCounts};
use rustc_hash::FxHashMap;
use slab::Slab;
use std::ops::Index;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BatchId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Batch {
    pub material: MaterialId,
    pub submesh: SubmeshId,
}

#[derive(Clone, Default)]
pub struct Batches {
    batches: Slab<Batch>,
    ids: FxHashMap<Batch, BatchId>,
    /// Their users are the GPU scene, and pipelines that draw shapes of their own.
    pub users: UseCounts<BatchId>,
}

impl Index<BatchId> for Batches {
    type Output = Batch;

    #[inline]
    fn index(&self, id: BatchId) -> &Batch {
        &self.batches[id.0 as usize]
    }
}

impl Batches {
    pub(super) fn find(&self, batch: Batch) -> Option<BatchId> {
        self.ids.get(&batch).copied()
    }

    pub(super) fn insert(&mut self, batch: Batch) -> BatchId {
        let id = BatchId(self.batches.insert(batch) as u32);
        self.ids.insert(batch, id);
        self.users.track(id);
        id
    }

    /// Frees the batches that have no users, and returns them.
    pub(super) fn collect(&mut self) -> Vec<Batch> {
        let freed: Vec<_> = self.users.take_unused().iter().map(|id| self.batches.remove(id.0 as usize)).collect();
        for batch in &freed {
            self.ids.remove(batch);
        }
        freed
    }
}
