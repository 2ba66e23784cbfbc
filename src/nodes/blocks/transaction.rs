//! Changes to blocks that take effect all together, or not at all.

use super::region_cache::RegionCache;
use rustc_hash::FxHashMap;
use std::{collections::hash_map::Entry, sync::Arc};
use vizir_formats::{
    Result,
    region::{self, Block, Key, Region, lattice::Cell},
};

/// Dropping it without a commit changes no block.
pub struct Transaction<'a> {
    cache: &'a mut RegionCache,
    regions: FxHashMap<Key, WorkingCopy>,
}

struct WorkingCopy {
    region: Arc<Region>,
    is_dirty: bool,
}

impl<'a> Transaction<'a> {
    /// Fails if the store cannot be written.
    pub fn begin(cache: &'a mut RegionCache) -> Result<Self> {
        cache.lock_store()?;
        Ok(Self { cache, regions: FxHashMap::default() })
    }

    #[inline]
    fn working_copy(&mut self, key: Key) -> Result<&mut WorkingCopy> {
        Ok(match self.regions.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(WorkingCopy { region: self.cache.region(key)?, is_dirty: false }),
        })
    }

    fn region_mut(&mut self, key: Key) -> Result<&mut Region> {
        let copy = self.working_copy(key)?;
        copy.is_dirty = true;
        Ok(Arc::make_mut(&mut copy.region))
    }

    #[inline]
    pub fn get(&mut self, cell: Cell) -> Result<Block> {
        self.working_copy(region::key(cell.knot)).map(|copy| *copy.region.get(cell))
    }

    /// Returns whether whole blocks of a cell's kind fill every layer below it.
    pub fn has_pillar(&mut self, cell: Cell) -> bool {
        let mut below = (0..cell.knot.z).rev().map(|h| Cell { knot: cell.knot.with_z(h), ..cell });
        self.working_copy(region::key(cell.knot)).is_ok_and(|copy| below.all(|cell| copy.region.get(cell).is_whole()))
    }

    pub fn set(&mut self, cell: Cell, block: &Block) -> Result<()> {
        self.region_mut(region::key(cell.knot)).map(|region| region.set(cell, block))
    }

    pub fn update(&mut self, cell: Cell, change: impl FnOnce(&mut Block)) -> Result<()> {
        let mut block = self.get(cell)?;
        change(&mut block);
        self.set(cell, &block)
    }

    /// Has the next step of falling check a cell and those that it touches.
    pub fn unsettle(&mut self, cell: Cell) -> Result<()> {
        self.region_mut(region::key(cell.knot)).map(|region| region.unsettle(cell))
    }

    /// Takes the cells that are to be checked, except those of regions that cannot be read.
    pub fn take_unsettled(&mut self) -> Vec<Cell> {
        let mut keys = Vec::from_iter(std::mem::take(&mut self.cache.store.unsettled));
        // A set's order depends on its history, which a restored store does not share.
        keys.sort_unstable_by_key(Key::to_array);
        keys.into_iter().filter_map(|key| Some(self.region_mut(key).ok()?.take_unsettled(key))).flatten().collect()
    }

    pub fn commit(self) {
        for (key, WorkingCopy { mut region, is_dirty }) in self.regions {
            if is_dirty {
                Arc::make_mut(&mut region).compact();
                self.cache.put(key, region);
            }
        }
    }
}
