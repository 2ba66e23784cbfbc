//! Which instances of a set are *moving*: those that have changed lately. The others are *static*.
//!
//! That follows from history, so it may only choose between ways of drawing that give the same picture.

use std::collections::VecDeque;

/// A moving instance is static again after so many pictures with no change.
const REST: u16 = 256;
/// The most moving instances that are examined after one picture, since each that settles is uploaded again.
const MAX_EXAMINED: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Mobility {
    Static,
    Moving,
}

#[derive(Default)]
pub(super) struct MovingSet {
    /// By instance: the picture in which it last changed, or `None` if it is static.
    changed_in: Vec<Option<u16>>,
    /// From the one that was examined longest ago.
    indices: VecDeque<u32>,
    /// Counts the pictures, and wraps around.
    picture: u16,
}

impl MovingSet {
    #[inline]
    pub fn mobility(&self, index: usize) -> Mobility {
        if matches!(self.changed_in.get(index), Some(Some(_))) { Mobility::Moving } else { Mobility::Static }
    }

    pub fn indices(&self) -> impl ExactSizeIterator<Item = usize> {
        self.indices.iter().map(|&index| index as usize)
    }

    /// Notes that an instance has changed.
    #[inline]
    pub fn insert(&mut self, index: usize) {
        if index >= self.changed_in.len() {
            self.changed_in.resize(index + 1, None);
        }
        if self.changed_in[index].replace(self.picture).is_none() {
            self.indices.push_back(index as u32);
        }
    }

    /// Counts a picture, and returns the instances that are static from now on.
    pub fn settle(&mut self) -> Vec<usize> {
        self.picture = self.picture.wrapping_add(1);
        let mut settled = Vec::new();
        for _ in 0..self.indices.len().min(MAX_EXAMINED) {
            let Some(index) = self.indices.pop_front() else { break };
            match self.changed_in[index as usize].take_if(|picture| self.picture.wrapping_sub(*picture) > REST) {
                Some(_) => settled.push(index as usize),
                None => self.indices.push_back(index),
            }
        }
        settled
    }
}
