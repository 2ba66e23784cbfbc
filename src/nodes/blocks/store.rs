//! A folder of regions. It always gives the newest state of each, whether or not that is on the disk yet.

use super::{
    later::Later,
    saver::{Fingerprints, Problems, Regions, Saver, fingerprint},
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};
use vizir_formats::{
    Error, Result, SourceLocation,
    region::{self, Key, LAYERS, Region, Summary},
    safe_write,
};

/// The regions along each side of a district, which a ray crosses in one step if it is empty.
pub const DISTRICT: i32 = 1024;

/// Where there are blocks, without any region being loaded.
#[derive(Clone, Default)]
pub struct Atlas {
    /// For each region, the layer above its highest block.
    pub tops: FxHashMap<Key, i32>,
    /// The rest never shrinks. Chisels reach into the regions before their own, so those count too.
    pub districts: FxHashSet<Key>,
    pub bounds: Option<[Key; 2]>,
    pub top: i32,
}

impl Atlas {
    fn note(&mut self, key: Key, top: i32) {
        self.tops.insert(key, top);
        self.districts.extend([key, key - Key::X, key - Key::Y].map(|key| key >> DISTRICT.ilog2()));
        self.bounds = Some(self.bounds.map_or([key - 1, key], |[low, high]| [low.min(key - 1), high.max(key)]));
        self.top = self.top.max(top);
    }
}

/// Each file's time and size.
type Listing = FxHashMap<Key, Option<(SystemTime, u64)>>;

enum Role {
    /// Nothing has been changed yet, so others may write. This is what the folder held when it was opened.
    Reader(Listing, Fingerprints),
    Writer(Saver),
    /// Changes stay in memory.
    Detached(Regions),
}

pub struct Store {
    folder: PathBuf,
    materials: Arc<[String]>,
    role: Role,
    pub atlas: Arc<Atlas>,
    /// The regions in which blocks may be about to fall.
    pub restless: FxHashSet<Key>,
    pub problems: Problems,
}

fn list(folder: &Path) -> Result<Listing> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries =
        entries.map_err(|error| SourceLocation::path(folder).error(format!("cannot read the store: {error}")))?;
    let stamp = |entry: &fs::DirEntry| entry.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok();
    Ok(entries.iter().filter_map(|it| Some((region::key_of(it.file_name().to_str()?)?, stamp(it)))).collect())
}

/// `None` if there is no such file.
fn read<T>(path: &Path, parse: impl FnOnce(&SourceLocation, &[u8]) -> Result<T>) -> Result<Option<T>> {
    let parsed = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(Error::new(format!("cannot read it: {error}"))),
        Ok(bytes) => parse(&SourceLocation::default(), &bytes),
    };
    let advice = "it is left as it is, and its region cannot be used";
    parsed.map(Some).map_err(|error| SourceLocation::path(path).error(format!("{error}; {advice}")))
}

impl Store {
    /// Checks every file, and gives the faults too.
    pub fn open(folder: &Path, materials: Arc<[String]>) -> Result<(Self, Vec<Error>)> {
        let listing = list(folder)?;
        let summarise =
            |file: &SourceLocation, bytes: &[u8]| Ok((Summary::read(file, bytes, &materials)?, fingerprint(bytes)));
        let check = |key| read(&folder.join(region::file_name(key)), summarise);
        let mut summaries: Vec<_> = listing.par_iter().map(|(&key, _)| (key, check(key))).collect();
        summaries.sort_by_key(|(key, _)| key.to_array());
        let (mut atlas, mut restless, mut damage) = (Atlas::default(), FxHashSet::default(), Vec::new());
        let mut fingerprints = Fingerprints::default();
        for (key, summary) in summaries {
            match summary {
                Ok(summary) => summary.into_iter().for_each(|(it, print)| {
                    fingerprints.insert(key, print);
                    atlas.note(key, it.top);
                    restless.extend(it.is_restless.then_some(key));
                }),
                Err(error) => {
                    atlas.note(key, LAYERS);
                    damage.push(error);
                }
            }
        }
        let role = Role::Reader(listing, fingerprints);
        Ok((
            Self {
                folder: folder.into(),
                materials,
                role,
                atlas: atlas.into(),
                restless,
                problems: Problems::default(),
            },
            damage,
        ))
    }

    /// A copy that writes no file.
    pub fn fork(&self) -> Self {
        let changed = match &self.role {
            Role::Reader(..) => Regions::default(),
            Role::Writer(saver) => saver.unsaved().clone(),
            Role::Detached(changed) => changed.clone(),
        };
        Self {
            folder: self.folder.clone(),
            materials: self.materials.clone(),
            role: Role::Detached(changed),
            atlas: self.atlas.clone(),
            restless: self.restless.clone(),
            problems: self.problems.clone(),
        }
    }

    /// One that starts from another folder, and writes no file.
    pub fn fork_from(&self, folder: &Path) -> Result<Self> {
        Self::open(folder, self.materials.clone()).map(|(store, _)| store.fork())
    }

    /// Must come before regions are read to be changed. Gives whether somebody else has changed any meanwhile.
    pub fn claim(&mut self) -> Result<bool> {
        let Role::Reader(listing, fingerprints) = &self.role else { return Ok(false) };
        let saver = Saver::start(&self.folder, self.materials.clone(), fingerprints.clone(), self.problems.clone())?;
        let has_changed = list(&self.folder)? != *listing;
        if has_changed {
            let (now, _) = Self::open(&self.folder, self.materials.clone())?;
            self.atlas = now.atlas;
            self.restless = now.restless;
            if let Role::Reader(_, fingerprints) = now.role {
                *saver.known() = fingerprints;
            }
        }
        self.role = Role::Writer(saver);
        Ok(has_changed)
    }

    /// A region as it is now. It must be waited for before that region is changed.
    pub fn prefetch(&self, key: Key) -> Later<Result<Arc<Region>>> {
        let changed = match &self.role {
            Role::Reader(..) => None,
            Role::Writer(saver) => saver.unsaved().get(&key).cloned(),
            Role::Detached(changed) => changed.get(&key).cloned(),
        };
        let (path, materials, problems) =
            (self.folder.join(region::file_name(key)), self.materials.clone(), self.problems.clone());
        // Another writer may empty a region, which removes its file, until this store is the writer itself.
        let must_exist = matches!(&self.role, Role::Writer(saver) if saver.known().contains_key(&key));
        Later::new(move || {
            let load = || match read(&path, |file, bytes| Region::read(file, bytes, &materials))? {
                None if must_exist => {
                    Err(SourceLocation::path(&path).error("it was removed while in use, and its region cannot be used"))
                }
                region => Ok(region.unwrap_or_default().into()),
            };
            changed.map_or_else(load, Ok).inspect_err(|it| problems.add(it))
        })
    }

    /// Takes a region's new state. It must have been claimed.
    pub fn put(&mut self, key: Key, region: Arc<Region>) {
        let top = region.top();
        if self.atlas.tops.get(&key) != Some(&top) {
            Arc::make_mut(&mut self.atlas).note(key, top);
        }
        _ = if region.is_restless() { self.restless.insert(key) } else { self.restless.remove(&key) };
        match &mut self.role {
            Role::Reader(..) => unreachable!("a draft claims its store"),
            Role::Writer(saver) => saver.unsaved().insert(key, region),
            Role::Detached(changed) => changed.insert(key, region),
        };
    }

    /// How many regions wait to be written.
    pub fn unsaved(&self) -> usize {
        if let Role::Writer(saver) = &self.role { saver.unsaved().len() } else { 0 }
    }

    pub fn save(&self) -> Result<()> {
        if let Role::Writer(saver) = &self.role { saver.flush() } else { Ok(()) }
    }

    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        self.save()?;
        let copy = |name: String| safe_write::write(&folder.join(&name), &fs::read(self.folder.join(&name))?);
        let names: Vec<String> = list(&self.folder)?.into_keys().map(region::file_name).collect();
        let copied = safe_write::create_folder(folder).and_then(|()| names.into_par_iter().try_for_each(copy));
        copied.map_err(|error| {
            SourceLocation::path(folder).error(format!("cannot copy {} here: {error}", self.folder.display()))
        })
    }
}
