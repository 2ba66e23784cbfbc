//! The regions that are in memory: those streamed in around the eyes, and those that rays and edits have needed.

use super::{
    background_task::BackgroundTask,
    store::{RegionLoad, RegionRecords, Store},
    visible_cuts::VisibleCuts,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    Result,
    blob::Blob,
    region::{Key, Region},
};

/// How many regions around a hexagon are loaded, since the faces at its rim depend on them.
pub const LOAD_MARGIN: i32 = 1;
/// How many regions around a hexagon stay in memory. The hysteresis spares an eye that goes to and fro.
const EVICT_MARGIN: i32 = 2;

/// The most regions that rays and edits add before the distant ones are evicted.
const MAX_ON_DEMAND: usize = 256;

pub struct RegionCache {
    pub store: Store,
    loads: FxHashMap<Key, RegionLoad>,
    /// The cuts that the last picture showed.
    pub visible: VisibleCuts,
    /// How many regions rays and edits have added since the last eviction.
    on_demand_count: usize,
    empty: Arc<Region>,
}

impl RegionCache {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            loads: FxHashMap::default(),
            visible: VisibleCuts::default(),
            on_demand_count: 0,
            empty: Arc::default(),
        }
    }

    pub fn fork(&self) -> Self {
        Self {
            store: self.store.fork(),
            loads: self.loads.clone(),
            visible: self.visible.clone(),
            on_demand_count: self.on_demand_count,
            empty: self.empty.clone(),
        }
    }

    /// Takes the regions of a snapshot. Those that are unchanged stay loaded.
    pub fn restore(&mut self, records: &RegionRecords, blobs: &[Blob]) {
        let is_unchanged = self.store.restore(records, blobs);
        self.loads.retain(|&key, load| is_unchanged(key) && load.try_get().is_some_and(Result::is_ok));
        self.prefetch();
    }

    /// Like [`RegionCache::restore`], but as an edit, which a store that writes its files saves.
    pub fn rewind(&mut self, records: &RegionRecords, blobs: &[Blob]) -> Result<()> {
        if self.store.is_detached() {
            self.restore(records, blobs);
            return Ok(());
        }
        if self.store.snapshot().0 == *records {
            return Ok(());
        }
        self.lock_store()?;
        for (key, region) in self.store.differences(records, blobs)? {
            // A load that is under way must end before its file changes.
            _ = self.loads.get(&key).map(RegionLoad::wait);
            self.put(key, region.into());
        }
        self.store.take_flags(records);
        Ok(())
    }

    /// Starts to load the regions around the hexagons, and evicts those that are far from them.
    pub fn set_visible(&mut self, visible: VisibleCuts) {
        if self.visible != visible {
            self.visible = visible;
            self.evict_distant();
            self.prefetch();
        }
    }

    fn prefetch(&mut self) {
        let wanted = self.visible.hexagons().iter().flat_map(|hexagon| hexagon.regions(LOAD_MARGIN));
        for key in wanted.filter(|key| self.store.index.tops.contains_key(key)) {
            self.loads.entry(key).or_insert_with(|| self.store.load(key).spawn());
        }
    }

    fn evict_distant(&mut self) {
        self.loads.retain(|&key, _| self.visible.is_near(key, EVICT_MARGIN));
        self.on_demand_count = 0;
    }

    pub fn finish_loading(&self) {
        for load in self.loads.values() {
            load.wait();
        }
    }

    /// Returns a region if it is in memory. One that cannot be read counts as empty.
    #[inline]
    pub fn peek(&self, key: Key) -> Option<&Arc<Region>> {
        match self.loads.get(&key) {
            Some(load) => load.try_get().map(|region| region.as_ref().unwrap_or(&self.empty)),
            None => (!self.store.index.tops.contains_key(&key)).then_some(&self.empty),
        }
    }

    /// Returns a region, and loads it if need be.
    pub fn region(&mut self, key: Key) -> Result<Arc<Region>> {
        if let Some(load) = self.loads.get(&key) {
            return load.wait().clone();
        } else if !self.store.index.tops.contains_key(&key) {
            return Ok(self.empty.clone());
        }
        let load = self.store.load(key);
        let region = load.wait().clone();
        self.insert(key, load);
        region
    }

    fn insert(&mut self, key: Key, load: RegionLoad) {
        if self.on_demand_count >= MAX_ON_DEMAND {
            self.evict_distant();
        }
        self.on_demand_count += usize::from(self.loads.insert(key, load).is_none());
    }

    /// Returns the regions that are in memory.
    pub fn regions(&self) -> impl Iterator<Item = &Arc<Region>> {
        self.loads.values().filter_map(|load| load.try_get()?.as_ref().ok())
    }

    /// Becomes the store's one writer, and reloads if another has changed it meanwhile.
    pub fn lock_store(&mut self) -> Result<()> {
        if self.store.lock()? {
            self.loads.clear();
            self.prefetch();
        }
        Ok(())
    }

    /// Replaces a region, here and in the store, which must be locked.
    pub fn put(&mut self, key: Key, region: Arc<Region>) {
        self.store.put(key, region.clone());
        self.insert(key, BackgroundTask::finished(Ok(region)));
    }
}
