//! The regions that are in memory, and changes to them.

use super::{
    later::Later,
    sight::Sight,
    store::{RegionRecords, Store},
};
use rustc_hash::FxHashMap;
use std::{collections::hash_map::Entry, sync::Arc};
use vizir_formats::{
    Result,
    blob::Blob,
    region::{self, Block, Key, Region, lattice::Cell},
};

/// How many regions around the hexagon are loaded, for the faces at its rim, and how many stay.
pub const WANTED: i32 = 1;
const KEPT: i32 = 2;

/// The most regions far from the camera that rays and edits leave in memory.
const MAX_STRAYS: usize = 256;

pub struct Grid {
    pub store: Store,
    loaded: FxHashMap<Key, Later<Result<Arc<Region>>>>,
    /// What the last picture showed.
    pub sight: Sight,
    strays: usize,
    empty: Arc<Region>,
}

impl Grid {
    pub fn new(store: Store) -> Self {
        Self { store, loaded: FxHashMap::default(), sight: Sight::default(), strays: 0, empty: Arc::default() }
    }

    pub fn fork(&self) -> Self {
        Self {
            store: self.store.fork(),
            loaded: self.loaded.clone(),
            sight: self.sight.clone(),
            strays: self.strays,
            empty: self.empty.clone(),
        }
    }

    /// Takes the regions of a snapshot. Those that it has as they are stay loaded.
    pub fn restore(&mut self, records: &RegionRecords, blobs: &[Blob]) {
        let is_unchanged = self.store.restore(records, blobs);
        self.loaded.retain(|&key, slot| is_unchanged(key) && slot.now().is_some_and(Result::is_ok));
        self.prefetch();
    }

    /// Starts to load what is around the hexagons, and lets go of what is far from them.
    pub fn look_at(&mut self, sight: Sight) {
        if self.sight != sight {
            self.sight = sight;
            self.trim();
            self.prefetch();
        }
    }

    fn prefetch(&mut self) {
        let wanted = self.sight.hexagons().iter().flat_map(|hexagon| hexagon.regions(WANTED));
        for key in wanted.filter(|key| self.store.atlas.tops.contains_key(key)) {
            self.loaded.entry(key).or_insert_with(|| self.store.prefetch(key).started());
        }
    }

    fn trim(&mut self) {
        self.loaded.retain(|&key, _| self.sight.is_near(key, KEPT));
        self.strays = 0;
    }

    /// Ends all loading.
    pub fn wait(&self) {
        self.loaded.values().for_each(|slot| _ = slot.wait());
    }

    /// A region that is in memory. One that cannot be read is empty.
    #[inline]
    pub fn peek(&self, key: Key) -> Option<&Arc<Region>> {
        match self.loaded.get(&key) {
            Some(slot) => slot.now().map(|region| region.as_ref().unwrap_or(&self.empty)),
            None => (!self.store.atlas.tops.contains_key(&key)).then_some(&self.empty),
        }
    }

    /// Loads it if need be.
    pub fn region(&mut self, key: Key) -> Result<Arc<Region>> {
        if let Some(slot) = self.loaded.get(&key) {
            return slot.wait().clone();
        } else if !self.store.atlas.tops.contains_key(&key) {
            return Ok(self.empty.clone());
        }
        let slot = self.store.prefetch(key);
        let region = slot.wait().clone();
        self.keep(key, slot);
        region
    }

    fn keep(&mut self, key: Key, slot: Later<Result<Arc<Region>>>) {
        if self.strays >= MAX_STRAYS {
            self.trim();
        }
        self.strays += usize::from(self.loaded.insert(key, slot).is_none());
    }

    /// Those in memory.
    pub fn regions(&self) -> impl Iterator<Item = &Arc<Region>> {
        self.loaded.values().filter_map(|slot| slot.now()?.as_ref().ok())
    }

    /// Starts a change. It fails if the store cannot be written.
    pub fn draft(&mut self) -> Result<Draft<'_>> {
        if self.store.claim()? {
            self.loaded.clear();
            self.prefetch();
        }
        Ok(Draft { grid: self, open: FxHashMap::default() })
    }
}

/// Changes that take effect all together, or not at all.
pub struct Draft<'a> {
    grid: &'a mut Grid,
    /// With whether each has been changed.
    open: FxHashMap<Key, (Arc<Region>, bool)>,
}

impl Draft<'_> {
    #[inline]
    fn open(&mut self, key: Key) -> Result<&mut (Arc<Region>, bool)> {
        Ok(match self.open.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert((self.grid.region(key)?, false)),
        })
    }

    fn edit(&mut self, key: Key) -> Result<&mut Region> {
        let (region, is_changed) = self.open(key)?;
        *is_changed = true;
        Ok(Arc::make_mut(region))
    }

    #[inline]
    pub fn get(&mut self, cell: Cell) -> Result<Block> {
        self.open(region::key(cell.knot)).map(|(region, _)| *region.get(cell))
    }

    /// Whether whole blocks of a cell's kind fill all from the floor up to it.
    pub fn has_pillar(&mut self, cell: Cell) -> bool {
        let mut below = (0..cell.knot.z).rev().map(|h| Cell { knot: cell.knot.with_z(h), ..cell });
        self.open(region::key(cell.knot)).is_ok_and(|(region, _)| below.all(|it| region.get(it).is_whole()))
    }

    pub fn set(&mut self, cell: Cell, block: &Block) -> Result<()> {
        self.edit(region::key(cell.knot)).map(|region| region.set(cell, block))
    }

    pub fn change(&mut self, cell: Cell, change: impl FnOnce(&mut Block)) -> Result<()> {
        let mut block = self.get(cell)?;
        change(&mut block);
        self.set(cell, &block)
    }

    /// Has the next step of falling look at a cell and at those that it touches.
    pub fn unsettle(&mut self, cell: Cell) -> Result<()> {
        self.edit(region::key(cell.knot)).map(|region| region.unsettle(cell))
    }

    /// Takes all cells that are to be looked at, but for those of regions that cannot be read.
    pub fn take_unsettled(&mut self) -> Vec<Cell> {
        let mut keys = Vec::from_iter(std::mem::take(&mut self.grid.store.restless));
        // A set's order depends on its history, which a restored store does not share.
        keys.sort_unstable_by_key(Key::to_array);
        keys.into_iter().filter_map(|key| Some(self.edit(key).ok()?.take_unsettled(key))).flatten().collect()
    }

    pub fn commit(self) {
        for (key, (mut region, _)) in self.open.into_iter().filter(|(_, (_, is_changed))| *is_changed) {
            Arc::make_mut(&mut region).tidy();
            self.grid.store.put(key, region.clone());
            self.grid.keep(key, Later::ready(Ok(region)));
        }
    }
}
