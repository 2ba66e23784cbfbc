//! Notices when a file that is in use is saved.

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};
use vizir::{Error, ErrorKind, Result};

/// An editor saves in several steps. A file counts as saved once it has been quiet for this long.
const DEBOUNCE: Duration = Duration::from_millis(80);

/// The suffixes of the sidecar files that a scene reads if they are there, though it does not name them.
const SIDECARS: [&str; 2] = [".camera.xml", ".bake"];

/// What must be loaded again to show a change. The scene's renderer is loaded with the scene.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reload {
    Renderer,
    Scene,
}

pub struct FileWatcher {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    files: BTreeMap<PathBuf, Reload>,
    /// The reload that the changes so far need, and the time of the last change.
    changed: Option<(Reload, Instant)>,
}

fn failed(error: notify::Error) -> Error {
    Error::new(format!("saved files will not be shown, since they cannot be watched: {error}")).with_kind(ErrorKind::Io)
}

impl FileWatcher {
    pub fn new() -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(sender).map_err(failed)?;
        Ok(Self { watcher, events, files: BTreeMap::new(), changed: None })
    }

    /// Watches the files' folders, since many editors save by putting a new file in the old one's place.
    pub fn add(&mut self, files: Vec<PathBuf>, reload: Reload) -> Result<()> {
        for file in files.iter().filter_map(|file| file.canonicalize().ok()) {
            let known = self.files.entry(file).or_insert(reload);
            *known = reload.max(*known);
        }
        let folders: BTreeSet<_> =
            self.files.keys().filter_map(|file| file.parent()).filter(|folder| folder.exists()).collect();
        for folder in folders {
            if cfg!(windows) {
                // There, notify would keep the earlier watch of the folder beside the new one.
                _ = self.watcher.unwatch(folder);
            }
            self.watcher.watch(folder, RecursiveMode::NonRecursive).map_err(failed)?;
        }
        Ok(())
    }

    /// Returns the reload that the files saved or deleted since the last one need. `awaited` decides that for any other
    /// file in those folders, which may be one that was missing.
    pub fn poll(&mut self, awaited: impl Fn(&Path) -> Option<Reload>) -> Option<Reload> {
        let is_change = |event: &notify::Event| {
            matches!(event.kind, EventKind::Create(_) | EventKind::Modify(_) | EventKind::Remove(_))
        };
        let need = |path: PathBuf| {
            let is_sidecar = SIDECARS.iter().any(|suffix| path.to_string_lossy().ends_with(suffix));
            if is_sidecar { Some(Reload::Scene) } else { self.files.get(&path).copied().max(awaited(&path)) }
        };
        let paths = self.events.try_iter().flatten().filter(is_change).flat_map(|event| event.paths);
        if let Some(reload) = paths.filter_map(need).max() {
            let earlier = self.changed.map_or(reload, |(earlier, _)| earlier);
            self.changed = Some((reload.max(earlier), Instant::now()));
        }
        self.changed.take_if(|(_, last)| last.elapsed() >= DEBOUNCE).map(|(reload, _)| reload)
    }
}
