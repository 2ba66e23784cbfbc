//! Says where a store has blocks, with no region loaded, so that rays and streaming skip empty space.

use rustc_hash::{FxHashMap, FxHashSet};
use vizir_formats::region::Key;

/// The regions along each side of a macrocell, which a ray crosses in one step if it is empty.
pub const MACROCELL_SIDE: i32 = 1024;

/// All but `tops` only ever grows. Chisels reach into the regions before their own, so those count too.
#[derive(Clone, Default)]
pub struct RegionIndex {
    /// For each region, the layer above its highest block.
    pub tops: FxHashMap<Key, i32>,
    /// The macrocells that are not empty.
    pub macrocells: FxHashSet<Key>,
    /// The lowest and the highest key.
    pub bounds: Option<[Key; 2]>,
    /// The layer above the highest block of all.
    pub top: i32,
}

pub fn macrocell_of(key: Key) -> Key {
    key >> MACROCELL_SIDE.ilog2()
}

impl RegionIndex {
    pub fn insert(&mut self, key: Key, top: i32) {
        self.tops.insert(key, top);
        self.macrocells.extend([key, key - Key::X, key - Key::Y].map(macrocell_of));
        self.bounds = Some(self.bounds.map_or([key - 1, key], |[low, high]| [low.min(key - 1), high.max(key)]));
        self.top = self.top.max(top);
    }
}
