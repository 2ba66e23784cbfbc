//! A few layers of a region, palette-compressed: each distinct block is stored once, and each place is an index of as
//! few bits as possible.

use super::{Block, SIDE, SLAB_LAYERS, lattice::KINDS};
use std::collections::HashMap;

/// The number of places in a slab. They run by kind, then a, then b, then h.
pub const PLACES: usize = (SIDE * SIDE * SLAB_LAYERS) as usize * KINDS as usize;

/// [`SLAB_LAYERS`] layers of a region.
#[derive(Clone, Debug)]
pub struct Slab {
    pub(super) palette: Vec<Block>,
    /// The bits of each place's index: 0, 1, 2, 4, 8 or 16.
    pub(super) bits: usize,
    /// Indices into the palette, from each word's lowest bit.
    pub(super) words: Vec<u64>,
}

impl Default for Slab {
    fn default() -> Self {
        Self { palette: vec![Block::EMPTY], bits: 0, words: Vec::new() }
    }
}

impl Slab {
    /// The slab's distinct blocks, which may include some that are no longer in use.
    pub fn palette(&self) -> &[Block] {
        &self.palette
    }

    /// Returns the palette index of a place's block.
    #[inline]
    pub fn index(&self, place: usize) -> usize {
        let bit = place * self.bits;
        self.words.get(bit / 64).map_or(0, |word| (word >> (bit % 64)) as usize & ((1 << self.bits) - 1))
    }

    #[inline]
    fn put(&mut self, place: usize, index: usize) {
        let bit = place * self.bits;
        let mask = (1u64 << self.bits) - 1;
        if let Some(word) = self.words.get_mut(bit / 64) {
            *word = *word & !(mask << (bit % 64)) | (index as u64) << (bit % 64);
        }
    }

    pub(super) fn set(&mut self, place: usize, block: &Block) {
        let index = self.palette.iter().rposition(|known| known == block).unwrap_or_else(|| {
            if self.palette.len() == 1 << self.bits {
                *self = self.compacted(true);
            }
            self.palette.push(*block);
            self.palette.len() - 1
        });
        self.put(place, index);
    }

    /// Returns a copy without unused palette entries; with `reserve`, its indices have room for a quarter more entries.
    /// The palette is in order of first use, so that equal regions have equal files whatever edits led to them.
    pub(super) fn compacted(&self, reserve: bool) -> Self {
        let mut palette = Vec::new();
        let mut renumbered = vec![usize::MAX; self.palette.len()];
        for old in (0..PLACES).map(|place| self.index(place)) {
            if renumbered[old] == usize::MAX {
                renumbered[old] = palette.len();
                palette.push(self.palette[old]);
            }
        }
        let capacity = palette.len() + if reserve { palette.len() / 4 + 1 } else { 0 };
        let bits = [0, 1, 2, 4, 8].into_iter().find(|bits| capacity <= 1 << bits).unwrap_or(16);
        let mut packed = Self { palette, bits, words: vec![0; PLACES * bits / 64] };
        (0..PLACES).for_each(|place| packed.put(place, renumbered[self.index(place)]));
        packed
    }

    /// Returns the places that differ from an older version of the slab.
    pub(super) fn differences(&self, old: &Self) -> Vec<usize> {
        if self.bits == old.bits && self.palette.starts_with(&old.palette) {
            let changed = self.words.iter().zip(&old.words).enumerate();
            let per_word = 64 / self.bits.max(1);
            let places =
                changed.filter(|(_, (new, old))| new != old).flat_map(|(at, _)| at * per_word..(at + 1) * per_word);
            return places.filter(|&place| self.index(place) != old.index(place)).collect();
        }
        let index_of_block: HashMap<&Block, usize> = self.palette.iter().zip(0..).collect();
        let renumbered: Vec<_> = old.palette.iter().map(|block| index_of_block.get(block).copied()).collect();
        (0..PLACES).filter(|&place| renumbered[old.index(place)] != Some(self.index(place))).collect()
    }

    /// The memory that the slab uses, in bytes.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.palette.capacity() * size_of::<Block>() + size_of_val(&self.words[..])
    }
}
