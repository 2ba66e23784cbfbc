//! Notices when a file that is in use is saved.

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};
use vizir::{Error, Result};

/// An editor saves in several steps. A file counts as saved once it has been quiet for this long.
pub const QUIET: Duration = Duration::from_millis(80);

pub struct Watch {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    files: BTreeSet<PathBuf>,
    changed: Option<Instant>,
}

fn failed(error: notify::Error) -> Error {
    Error::new(format!("saved files will not be shown, since they cannot be watched: {error}"))
}

impl Watch {
    pub fn new() -> Result<Self> {
        let (sender, events) = mpsc::channel();
        Ok(Self {
            watcher: notify::recommended_watcher(sender).map_err(failed)?,
            events,
            files: BTreeSet::new(),
            changed: None,
        })
    }

    /// Watches the files' folders, since many editors save by putting a new file in the old one's place.
    pub fn add(&mut self, files: Vec<PathBuf>) -> Result<()> {
        self.files.extend(files.iter().filter_map(|file| file.canonicalize().ok()));
        let folders: BTreeSet<_> =
            self.files.iter().filter_map(|file| file.parent()).filter(|it| it.exists()).collect();
        folders
            .into_iter()
            .try_for_each(|folder| self.watcher.watch(folder, RecursiveMode::NonRecursive))
            .map_err(failed)
    }

    /// Whether a file has been saved since this was last true. `any` counts every file in those folders, for when a
    /// missing one is awaited.
    pub fn poll(&mut self, any: bool) -> bool {
        let is_write = |event: &notify::Event| matches!(event.kind, EventKind::Create(_) | EventKind::Modify(_));
        let paths = self.events.try_iter().flatten().filter(is_write).flat_map(|event| event.paths);
        if paths.filter(|path| any || self.files.contains(path)).count() > 0 {
            self.changed = Some(Instant::now());
        }
        self.changed.take_if(|changed| changed.elapsed() >= QUIET).is_some()
    }
}
