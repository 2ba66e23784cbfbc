//! Writes changed regions in the background, each whole or not at all.

use rustc_hash::FxHashMap;
use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, RecvTimeoutError},
    },
    thread::JoinHandle,
    time::Duration,
};
use vizir_formats::{
    Error, Place, Result,
    region::{self, Key, Region},
};

/// How long an edit may wait to be written.
const PAUSE: Duration = Duration::from_millis(250);

pub type Regions = FxHashMap<Key, Arc<Region>>;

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
    /// The locked file that keeps other writers out of the store. Whoever writes holds the mutex.
    claim: Mutex<File>,
}

pub struct Saver {
    desk: Arc<Desk>,
    /// The thread ends when the sender is dropped.
    thread: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Saver {
    /// Fails if the store has another.
    pub fn start(folder: &Path, materials: Arc<[String]>, problems: Problems) -> Result<Self> {
        let failed = |error| Place::path(folder).error(format!("cannot write to the store: {error}"));
        let claim = File::options().create(true).append(true).open(folder.join("vizir.lock")).map_err(failed)?;
        claim.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Place::path(folder).error("another process or node is changing this store"),
            TryLockError::Error(error) => failed(error),
        })?;
        let desk = Arc::new(Desk { folder: folder.into(), materials, unsaved: Mutex::default(), claim: claim.into() });
        let ((running, stop), own) = (mpsc::channel(), desk.clone());
        let thread = std::thread::spawn(move || {
            let mut last = Ok(());
            while stop.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                let outcome = own.flush();
                outcome.as_ref().err().filter(|_| last.is_ok()).into_iter().for_each(|error| problems.add(error));
                last = outcome;
            }
        });
        Ok(Self { desk, thread: Some((running, thread)) })
    }

    pub fn unsaved(&self) -> MutexGuard<'_, Regions> {
        lock(&self.desk.unsaved)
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
            match self.write(&path, region) {
                Ok(()) => {
                    let mut unsaved = lock(&self.unsaved);
                    if unsaved.get(key).is_some_and(|newest| Arc::ptr_eq(newest, region)) {
                        unsaved.remove(key);
                    }
                }
                Err(error) => outcome = Err(Place::path(&path).error(format!("cannot write it: {error}"))),
            }
        }
        // This keeps the new names through a power cut, on the systems that allow it.
        _ = (!due.is_empty()).then(|| File::open(&self.folder).and_then(|folder| folder.sync_all()));
        outcome
    }

    fn write(&self, path: &Path, region: &Region) -> io::Result<()> {
        if region.top() == 0 && !region.is_restless() {
            return if path.exists() { fs::remove_file(path) } else { Ok(()) };
        }
        let draft = self.folder.join("vizir.draft");
        let mut file = File::create(&draft)?;
        file.write_all(&region.write(&self.materials))?;
        file.sync_all().and_then(|()| fs::rename(draft, path))
    }
}
