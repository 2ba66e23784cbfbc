//! The world transforms of a graph's nodes. A node that has no transform of its own shares its parent's, as most meshes do.

use glam::DAffine3;
use std::ops::Index;

/// A place in [`WorldTransforms`].
#[derive(Clone, Copy)]
pub struct TransformSlot {
    index: u32,
    /// Whether the node that holds this writes and frees the place. Otherwise an ancestor does.
    is_owned: bool,
}

impl TransformSlot {
    /// Holds the identity, and belongs to no node.
    pub const IDENTITY: Self = Self { index: 0, is_owned: false };
}

#[derive(Clone)]
pub struct WorldTransforms {
    transforms: Vec<DAffine3>,
    free: Vec<u32>,
}

impl Default for WorldTransforms {
    fn default() -> Self {
        Self { transforms: vec![DAffine3::IDENTITY], free: Vec::new() }
    }
}

impl Index<TransformSlot> for WorldTransforms {
    type Output = DAffine3;

    #[inline]
    fn index(&self, slot: TransformSlot) -> &DAffine3 {
        &self.transforms[slot.index as usize]
    }
}

impl WorldTransforms {
    /// Gives a node a transform of its own.
    #[inline]
    pub fn set(&mut self, slot: &mut TransformSlot, transform: DAffine3) {
        if !slot.is_owned {
            let index = self.free.pop().unwrap_or_else(|| {
                self.transforms.push(transform);
                self.transforms.len() as u32 - 1
            });
            *slot = TransformSlot { index, is_owned: true };
        }
        self.transforms[slot.index as usize] = transform;
    }

    /// Has a node use its parent's transform.
    #[inline]
    pub fn share(&mut self, slot: &mut TransformSlot, parent: TransformSlot) {
        self.release(std::mem::replace(slot, TransformSlot { is_owned: false, ..parent }));
    }

    /// Frees the place of a node that goes.
    #[inline]
    pub fn release(&mut self, slot: TransformSlot) {
        self.free.extend(slot.is_owned.then_some(slot.index));
    }

    /// The number of places that nodes own.
    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.transforms.len() - 1 - self.free.len()
    }
}
