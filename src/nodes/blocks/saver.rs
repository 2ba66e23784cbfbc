//! A store's write-behind thread, which writes each changed region atomically.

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
    blob::{self, ContentHash},
    region::{self, Key, Region},
    safe_write,
};

/// How long an edit may wait to be written.
const FLUSH_INTERVAL: Duration = Duration::from_millis(250);

pub type Regions = FxHashMap<Key, Arc<Region>>;

/// The hash of each region's file. Its time and size would miss damage on the disk.
pub type FileHashes = FxHashMap<Key, ContentHash>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The errors of any thread, each kept once until it is taken.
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

/// The state that the saver shares with its thread.
struct Shared {
    folder: PathBuf,
    materials: Arc<[String]>,
    /// Each region stays here until it is on the disk.
    unsaved: Mutex<Regions>,
    /// The files as they were found or last written. Only those may be replaced without a copy being kept.
    file_hashes: Mutex<FileHashes>,
    problems: Problems,
    /// The locked file that keeps other writers out of the store. Whoever writes holds the mutex.
    lock_file: Mutex<File>,
}

pub struct Saver {
    shared: Arc<Shared>,
    /// The thread ends when the sender is dropped.
    thread: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Saver {
    /// Fails if the store has another writer. `file_hashes` are the files that the regions in memory come from.
    pub fn start(folder: &Path, materials: Arc<[String]>, file_hashes: FileHashes, problems: Problems) -> Result<Self> {
        let failed = |error| SourceLocation::path(folder).io_error("write to the store", &error);
        let lock_file = safe_write::open_lock(&folder.join("vizir.lock")).map_err(failed)?;
        lock_file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                SourceLocation::path(folder).error("another process or node is changing this store")
            }
            TryLockError::Error(error) => failed(error),
        })?;
        safe_write::remove_abandoned(folder, |name| region::key_of(name).is_some());
        let shared = Arc::new(Shared {
            folder: folder.into(),
            materials,
            unsaved: Mutex::default(),
            file_hashes: file_hashes.into(),
            problems,
            lock_file: lock_file.into(),
        });
        let (running, stop) = mpsc::channel();
        let own = shared.clone();
        let thread = std::thread::spawn(move || {
            let mut last = Ok(());
            while stop.recv_timeout(FLUSH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let outcome = own.flush();
                // A failure that lasts is reported once.
                if let Err(error) = &outcome
                    && last.is_ok()
                {
                    own.problems.add(error);
                }
                last = outcome;
            }
        });
        Ok(Self { shared, thread: Some((running, thread)) })
    }

    pub fn unsaved(&self) -> MutexGuard<'_, Regions> {
        lock(&self.shared.unsaved)
    }

    pub fn file_hashes(&self) -> MutexGuard<'_, FileHashes> {
        lock(&self.shared.file_hashes)
    }

    /// Waits until all is on the disk.
    pub fn flush(&self) -> Result<()> {
        self.shared.flush()
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        if let Some((running, thread)) = self.thread.take() {
            drop(running);
            _ = thread.join();
        }
        _ = self.flush();
        // Closing would not do: a child process that is being started holds the file too, for a moment.
        _ = lock(&self.shared.lock_file).unlock();
    }
}

impl Shared {
    /// What cannot be written is tried again the next time.
    fn flush(&self) -> Result<()> {
        let _writing = lock(&self.lock_file);
        let due = lock(&self.unsaved).clone();
        let mut outcome = Ok(());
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
        if region.top() == 0 && !region.has_unsettled() {
            safe_write::remove(path)?;
            lock(&self.file_hashes).remove(&key);
            return safe_write::sync_folder(&self.folder);
        }
        let bytes = region.write(&self.materials);
        safe_write::write(path, &bytes)?;
        lock(&self.file_hashes).insert(key, ContentHash::of(&bytes));
        Ok(())
    }

    /// Keeps a copy of a file that was damaged or replaced behind the store's back. The region in memory is whole, so
    /// it is still saved, and neither state is lost. A file that a mark needs is kept in memory.
    fn back_up_if_changed(&self, key: Key, path: &Path) -> io::Result<()> {
        let found = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            read => read?,
        };
        let hash = ContentHash::of(&found);
        blob::keep_if_pinned(hash, &found);
        if lock(&self.file_hashes).get(&key) == Some(&hash) {
            return Ok(());
        }
        let backup = safe_write::backup_path(path);
        safe_write::write(&backup, &found)?;
        lock(&self.file_hashes).insert(key, hash);
        self.problems.add(&SourceLocation::path(path).error(format!(
            "it was damaged or replaced while in use; what was found is kept as {}, and the region is saved as it is shown",
            backup.display()
        )));
        Ok(())
    }
}
