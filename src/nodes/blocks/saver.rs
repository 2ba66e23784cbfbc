//! Writes changed regions in the background, each whole or not at all.

use rustc_hash::FxHashMap;
use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, RecvTimeoutError},
    },
    thread::JoinHandle,
    time::Duration,
};
use vizir_formats::{
    Error, Result, SourceLocation,
    blob::ContentHash,
    region::{self, Key, Region},
    safe_write,
};

/// How long an edit may wait to be written.
const PAUSE: Duration = Duration::from_millis(250);

pub type Regions = FxHashMap<Key, Arc<Region>>;

/// The hash of each region's file. Its time and size would miss damage on the disk.
pub type FileHashes = FxHashMap<Key, ContentHash>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What has gone wrong on any thread, each thing once until it is taken.
#[derive(Clone, Default)]
pub struct Problems(Arc<Mutex<Vec<Error>>>);

impl Problems {
    pub fn add(&self, error: &Error) {
        let mut all = lock(&self.0);
        if !all.contains(error) {
            all.push(error.clone());
        }
    }

    pub fn take(&self) -> Vec<Error> {
        std::mem::take(&mut lock(&self.0))
    }
}

struct Desk {
    folder: PathBuf,
    materials: Arc<[String]>,
    /// Each stays here until it is on the disk.
    unsaved: Mutex<Regions>,
    /// The files as they were found or last written. Only those may be replaced without a copy being kept.
    known: Mutex<FileHashes>,
    problems: Problems,
    /// The locked file that keeps other writers out of the store. Whoever writes holds the mutex.
    claim: Mutex<File>,
}

pub struct Saver {
    desk: Arc<Desk>,
    /// The thread ends when the sender is dropped.
    thread: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Saver {
    /// Fails if the store has another. `known` are the files that the regions in memory come from.
    pub fn start(folder: &Path, materials: Arc<[String]>, known: FileHashes, problems: Problems) -> Result<Self> {
        let failed = |error| SourceLocation::path(folder).io_error("write to the store", &error);
        let claim = safe_write::open_lock(&folder.join("vizir.lock")).map_err(failed)?;
        claim.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                SourceLocation::path(folder).error("another process or node is changing this store")
            }
            TryLockError::Error(error) => failed(error),
        })?;
        safe_write::remove_abandoned(folder, |name| region::key_of(name).is_some());
        let desk = Arc::new(Desk {
            folder: folder.into(),
            materials,
            unsaved: Mutex::default(),
            known: known.into(),
            problems,
            claim: claim.into(),
        });
        let ((running, stop), own) = (mpsc::channel(), desk.clone());
        let thread = std::thread::spawn(move || {
            let mut last = Ok(());
            while stop.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                let outcome = own.flush();
                outcome.as_ref().err().filter(|_| last.is_ok()).into_iter().for_each(|error| own.problems.add(error));
                last = outcome;
            }
        });
        Ok(Self { desk, thread: Some((running, thread)) })
    }

    pub fn unsaved(&self) -> MutexGuard<'_, Regions> {
        lock(&self.desk.unsaved)
    }

    pub fn known(&self) -> MutexGuard<'_, FileHashes> {
        lock(&self.desk.known)
    }

    /// Waits until all is on the disk.
    pub fn flush(&self) -> Result<()> {
        self.desk.flush()
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        _ = self.thread.take().map(|(running, thread)| (drop(running), thread.join()));
        _ = self.flush();
        // A process that is being started holds the file too, for a moment.
        _ = lock(&self.desk.claim).unlock();
    }
}

impl Desk {
    /// What cannot be written is tried again the next time.
    fn flush(&self) -> Result<()> {
        let _turn = lock(&self.claim);
        let (due, mut outcome) = (lock(&self.unsaved).clone(), Ok(()));
        for (key, region) in &due {
            let path = self.folder.join(region::file_name(*key));
            match self.write(*key, &path, region) {
                Ok(()) => {
                    let mut unsaved = lock(&self.unsaved);
                    if unsaved.get(key).is_some_and(|newest| Arc::ptr_eq(newest, region)) {
                        unsaved.remove(key);
                    }
                }
                Err(error) => outcome = Err(SourceLocation::path(&path).io_error("write it", &error)),
            }
        }
        outcome
    }

    fn write(&self, key: Key, path: &Path, region: &Region) -> io::Result<()> {
        self.back_up_if_changed(key, path)?;
        if region.top() == 0 && !region.is_restless() {
            safe_write::remove(path)?;
            lock(&self.known).remove(&key);
            return safe_write::sync_folder(&self.folder);
        }
        let bytes = region.write(&self.materials);
        safe_write::write(path, &bytes)?;
        lock(&self.known).insert(key, ContentHash::of(&bytes));
        Ok(())
    }

    /// Keeps a copy of a file that was damaged or replaced behind the store's back. The region in memory is whole, so
    /// it is still saved, and neither state is lost.
    fn back_up_if_changed(&self, key: Key, path: &Path) -> io::Result<()> {
        let found = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            read => read?,
        };
        let hash = ContentHash::of(&found);
        if lock(&self.known).get(&key) == Some(&hash) {
            return Ok(());
        }
        let backup = safe_write::backup_path(path);
        safe_write::write(&backup, &found)?;
        lock(&self.known).insert(key, hash);
        self.problems.add(&SourceLocation::path(path).error(format!(
            "it was damaged or replaced while in use; what was found is kept as {}, and the region is saved as it is shown",
            backup.display()
        )));
        Ok(())
    }
}
