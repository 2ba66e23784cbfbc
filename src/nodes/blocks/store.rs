//! A folder of regions. It always returns the newest state of each, whether or not that is on the disk yet.

use super::{
    background_task::BackgroundTask,
    region_index::RegionIndex,
    saver::{FileHashes, Problems, Regions, Saver},
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};
use vizir_formats::{
    Error, Result, SourceLocation,
    blob::{Blob, ContentHash},
    region::{self, Key, LAYERS, Region, RegionHeader},
};

const DAMAGE_ADVICE: &str = "it is left as it is, and its region cannot be used";

pub type RegionLoad = BackgroundTask<Result<Arc<Region>>>;

/// Each file's time and size.
type Listing = FxHashMap<Key, Option<(SystemTime, u64)>>;

enum Access {
    /// Nothing has been changed yet, so others may write. This is what the folder held when it was opened.
    Reader(Listing, FileHashes),
    Writer(Saver),
    /// The store writes no file. Regions come from `base`, unless they have changed since.
    Detached {
        base: FxHashMap<Key, Blob>,
        changed: Regions,
    },
}

/// A region as a snapshot has it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RegionRecord {
    /// The hash of its file. A damaged region has none.
    pub hash: Option<ContentHash>,
    top: i32,
    is_restless: bool,
    is_edited: bool,
}

/// Every region that holds anything, by its key.
pub type RegionRecords = BTreeMap<[i32; 2], RegionRecord>;

pub struct Store {
    folder: PathBuf,
    materials: Arc<[String]>,
    access: Access,
    pub index: Arc<RegionIndex>,
    /// The regions in which blocks may be about to fall.
    pub unsettled: FxHashSet<Key>,
    /// The regions that have changed since it was opened. Their files may hold falls that are under way.
    edited: FxHashSet<Key>,
    /// The unsaved regions of the last snapshot, so that only those that have changed since are encoded for the next.
    encoded: FxHashMap<Key, (Arc<Region>, Blob)>,
    /// Why it cannot be locked, once it is [frozen](Store::freeze).
    refusal: Option<Error>,
    pub problems: Problems,
}

fn list(folder: &Path) -> Result<Listing> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.map_err(|error| SourceLocation::path(folder).io_error("read the store", &error))?;
    let stamp =
        |entry: &fs::DirEntry| entry.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok();
    Ok(entries.iter().filter_map(|entry| Some((region::key_of(entry.file_name().to_str()?)?, stamp(entry)))).collect())
}

/// Returns `None` if there is no such file.
fn read<T>(path: &Path, parse: impl FnOnce(&SourceLocation, &[u8]) -> Result<T>) -> Result<Option<T>> {
    let parsed = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(SourceLocation::default().io_error("read it", &error)),
        Ok(bytes) => parse(&SourceLocation::default(), &bytes),
    };
    parsed
        .map(Some)
        .map_err(|error| SourceLocation::path(path).error(format!("{error}; {DAMAGE_ADVICE}")).with_kind(error.kind()))
}

impl Store {
    /// Checks every file, and returns the faults of the damaged ones too.
    pub fn open(folder: &Path, materials: Arc<[String]>) -> Result<(Self, Vec<Error>)> {
        let listing = list(folder)?;
        let read_header = |file: &SourceLocation, bytes: &[u8]| {
            Ok((RegionHeader::read(file, bytes, &materials)?, ContentHash::of(bytes)))
        };
        let check = |key| read(&folder.join(region::file_name(key)), read_header);
        let mut headers: Vec<_> = listing.par_iter().map(|(&key, _)| (key, check(key))).collect();
        headers.sort_by_key(|(key, _)| key.to_array());
        let mut index = RegionIndex::default();
        let mut unsettled = FxHashSet::default();
        let mut damage = Vec::new();
        let mut hashes = FileHashes::default();
        for (key, header) in headers {
            match header {
                Ok(None) => {}
                Ok(Some((header, hash))) => {
                    hashes.insert(key, hash);
                    index.insert(key, header.top);
                    unsettled.extend(header.has_unsettled.then_some(key));
                }
                Err(error) => {
                    index.insert(key, LAYERS);
                    damage.push(error);
                }
            }
        }
        let access = Access::Reader(listing, hashes);
        Ok((
            Self {
                folder: folder.into(),
                materials,
                access,
                index: index.into(),
                unsettled,
                edited: FxHashSet::default(),
                encoded: FxHashMap::default(),
                refusal: None,
                problems: Problems::default(),
            },
            damage,
        ))
    }

    /// Returns a copy that writes no file.
    pub fn fork(&self) -> Self {
        Self {
            folder: self.folder.clone(),
            materials: self.materials.clone(),
            access: Access::Detached { changed: self.unsaved_regions(), base: self.saved_regions() },
            index: self.index.clone(),
            unsettled: self.unsettled.clone(),
            edited: self.edited.clone(),
            encoded: FxHashMap::default(),
            refusal: None,
            problems: self.problems.clone(),
        }
    }

    /// Returns a store that starts from another folder, and writes no file.
    pub fn fork_from(&self, folder: &Path) -> Result<Self> {
        Self::open(folder, self.materials.clone()).map(|(store, _)| store.fork())
    }

    fn unsaved_regions(&self) -> Regions {
        match &self.access {
            Access::Reader(..) => Regions::default(),
            Access::Writer(saver) => saver.unsaved().clone(),
            Access::Detached { changed, .. } => changed.clone(),
        }
    }

    /// Ask for these after the unsaved ones, so that a region that is saved meanwhile is in either.
    fn saved_regions(&self) -> FxHashMap<Key, Blob> {
        let in_file = |(&key, &hash): (&Key, _)| (key, Blob::in_file(hash, self.folder.join(region::file_name(key))));
        match &self.access {
            Access::Reader(_, hashes) => hashes.iter().map(in_file).collect(),
            Access::Writer(saver) => saver.file_hashes().iter().map(in_file).collect(),
            Access::Detached { base, .. } => base.clone(),
        }
    }

    /// Returns all its regions and their files, which must be read before the next change.
    pub fn snapshot(&mut self) -> (RegionRecords, Vec<Blob>) {
        let unsaved = self.unsaved_regions();
        let mut files = self.saved_regions();
        self.encoded.retain(|key, (region, _)| unsaved.get(key).is_some_and(|newest| Arc::ptr_eq(newest, region)));
        for (key, region) in unsaved {
            let encode = || (region.clone(), Blob::new(region.write(&self.materials)));
            files.insert(key, self.encoded.entry(key).or_insert_with(encode).1.clone());
        }
        let record = |(key, &top): (&Key, &i32)| {
            let is_restless = self.unsettled.contains(key);
            let hash = files.get(key).map(Blob::hash);
            let record = RegionRecord { hash, top, is_restless, is_edited: self.edited.contains(key) };
            (top > 0 || is_restless).then_some((key.to_array(), record))
        };
        let records: RegionRecords = self.index.tops.iter().filter_map(record).collect();
        let blobs = records.keys().filter_map(|&key| files.remove(&Key::from(key))).collect();
        (records, blobs)
    }

    /// Takes the regions of a snapshot, and is detached from then on. The result says whether a region is unchanged.
    pub fn restore<'a>(&mut self, records: &'a RegionRecords, blobs: &[Blob]) -> impl Fn(Key) -> bool + use<'a> {
        let (before, _) = self.snapshot();
        let by_hash: FxHashMap<ContentHash, &Blob> = blobs.iter().map(|blob| (blob.hash(), blob)).collect();
        let mut index = RegionIndex::default();
        let mut base = FxHashMap::default();
        for (&key, record) in records {
            let key = Key::from(key);
            index.insert(key, record.top);
            base.extend(record.hash.and_then(|hash| by_hash.get(&hash)).map(|&blob| (key, blob.clone())));
        }
        self.take_flags(records);
        self.index = index.into();
        self.access = Access::Detached { base, changed: Regions::default() };
        move |key| before.get(&key.to_array()) == records.get(&key.to_array())
    }

    /// Takes from a snapshot which regions are unsettled and edited.
    pub fn take_flags(&mut self, records: &RegionRecords) {
        let keys = |has_flag: fn(&RegionRecord) -> bool| {
            records.iter().filter(|(_, record)| has_flag(record)).map(|(&key, _)| Key::from(key)).collect()
        };
        self.unsettled = keys(|record| record.is_restless);
        self.edited = keys(|record| record.is_edited);
    }

    /// Returns the regions that differ from a snapshot's, as that has them. Those that are damaged in either are left out.
    pub fn differences(&mut self, records: &RegionRecords, blobs: &[Blob]) -> Result<Vec<(Key, Region)>> {
        let (own, _) = self.snapshot();
        let by_hash: FxHashMap<ContentHash, &Blob> = blobs.iter().map(|blob| (blob.hash(), blob)).collect();
        let surplus = own.iter().filter(|(key, record)| record.hash.is_some() && !records.contains_key(*key));
        let mut regions: Vec<_> = surplus.map(|(&key, _)| (Key::from(key), Region::default())).collect();
        for (key, record) in records {
            if own.get(key).is_none_or(|own| own != record && own.hash.is_some())
                && let Some(blob) = record.hash.and_then(|hash| by_hash.get(&hash))
            {
                let decode = if record.is_edited { Region::resume } else { Region::read };
                regions.push((Key::from(*key), decode(&blob.location(), &blob.bytes()?, &self.materials)?));
            }
        }
        Ok(regions)
    }

    /// Whether it writes no file.
    pub fn is_detached(&self) -> bool {
        matches!(self.access, Access::Detached { .. })
    }

    /// Reads the regions into memory, where another writer's changes cannot reach them, and refuses every lock from now on.
    pub fn freeze(&mut self, refusal: Error) {
        if self.refusal.is_some() {
            return;
        }
        let in_memory = |(key, blob): (Key, Blob)| (key, blob.bytes().map_or(blob, Blob::new));
        let base = self.saved_regions().into_iter().map(in_memory).collect();
        self.access = Access::Detached { base, changed: Regions::default() };
        self.refusal = Some(refusal);
    }

    /// Makes it the folder's one writer, which must come before regions are read to be changed. Returns whether another
    /// writer has changed any since it was opened.
    pub fn lock(&mut self) -> Result<bool> {
        let Access::Reader(listing, hashes) = &self.access else { return self.refusal.clone().map_or(Ok(false), Err) };
        let saver = Saver::start(&self.folder, self.materials.clone(), hashes.clone(), self.problems.clone())?;
        let has_changed = list(&self.folder)? != *listing;
        if has_changed {
            let (now, _) = Self::open(&self.folder, self.materials.clone())?;
            self.index = now.index;
            self.unsettled = now.unsettled;
            if let Access::Reader(_, hashes) = now.access {
                *saver.file_hashes() = hashes;
            }
        }
        self.access = Access::Writer(saver);
        Ok(has_changed)
    }

    /// Returns the task that reads a region as it is now. It must be waited for before that region is changed.
    pub fn load(&self, key: Key) -> RegionLoad {
        let changed = match &self.access {
            Access::Reader(..) => None,
            Access::Writer(saver) => saver.unsaved().get(&key).cloned(),
            Access::Detached { changed, .. } => changed.get(&key).cloned(),
        };
        if let Some(region) = changed {
            return BackgroundTask::finished(Ok(region));
        }
        let path = self.folder.join(region::file_name(key));
        let materials = self.materials.clone();
        let problems = self.problems.clone();
        let decode = if self.edited.contains(&key) { Region::resume } else { Region::read };
        if let Access::Detached { base, .. } = &self.access {
            let blob = base.get(&key).cloned();
            return BackgroundTask::new(move || {
                let damaged = || SourceLocation::path(&path).error(format!("it is damaged; {DAMAGE_ADVICE}"));
                let region =
                    blob.ok_or_else(damaged).and_then(|blob| decode(&blob.location(), &blob.bytes()?, &materials));
                region.map(Arc::new).inspect_err(|error| problems.add(error))
            });
        }
        // Another writer may empty a region, which removes its file, until this store is the writer itself.
        let must_exist = matches!(&self.access, Access::Writer(saver) if saver.file_hashes().contains_key(&key));
        BackgroundTask::new(move || {
            let region = read(&path, |file, bytes| decode(file, bytes, &materials)).and_then(|region| match region {
                None if must_exist => {
                    Err(SourceLocation::path(&path).error("it was removed while in use, and its region cannot be used"))
                }
                region => Ok(region.unwrap_or_default().into()),
            });
            region.inspect_err(|error| problems.add(error))
        })
    }

    /// Takes a region's new state. The store must be locked.
    pub fn put(&mut self, key: Key, region: Arc<Region>) {
        let top = region.top();
        if self.index.tops.get(&key) != Some(&top) {
            Arc::make_mut(&mut self.index).insert(key, top);
        }
        if region.has_unsettled() {
            self.unsettled.insert(key);
        } else {
            self.unsettled.remove(&key);
        }
        match &mut self.access {
            Access::Reader(..) => unreachable!("a transaction locks its store"),
            Access::Writer(saver) => saver.unsaved().insert(key, region),
            Access::Detached { changed, .. } => changed.insert(key, region),
        };
        self.edited.insert(key);
    }

    /// Returns how many regions wait to be written.
    pub fn unsaved(&self) -> usize {
        if let Access::Writer(saver) = &self.access { saver.unsaved().len() } else { 0 }
    }

    pub fn save(&self) -> Result<()> {
        if let Access::Writer(saver) = &self.access { saver.flush() } else { Ok(()) }
    }
}
