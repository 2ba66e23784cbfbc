//! Loads the scene or its renderer again when their files are saved. If that fails, the last good ones go on.

use super::{
    file_watcher::{FileWatcher, Reload},
    transport::Transport,
};
use crate::cli::{
    console::{self, Console},
    timeline::Timeline,
};
use std::path::{Path, PathBuf};
use vizir::{Error, Gpu, Renderer, Result, Scene, Settings};

/// The extensions of the files that a model can do without, with a warning: images, XRefs and material libraries.
const OPTIONAL_EXTENSIONS: [&str; 15] =
    ["bmp", "dae", "dds", "gif", "hdr", "jpeg", "jpg", "ktx", "ktx2", "mtl", "png", "psd", "tga", "tif", "tiff"];

/// Reads the scene from its files, with its recording if one is played.
pub type OpenTimeline<'a> = &'a dyn Fn() -> Result<Timeline>;

pub struct Reloader<'a> {
    open_timeline: OpenTimeline<'a>,
    watcher: Option<FileWatcher>,
    console: Console,
    /// What failed to load, and why.
    failure: Option<(Reload, Error)>,
    /// What was loading when the device was lost. That is no fault of the files, so it is tried on the next device.
    interrupted: Option<Reload>,
    /// Those of the scene and the renderer that are in use.
    warnings: Vec<String>,
}

impl<'a> Reloader<'a> {
    /// `scene` is what `open_timeline` gave last. It has no renderer yet, so the files that it has read are its own.
    pub fn new(open_timeline: OpenTimeline<'a>, scene: &Scene, console: Console) -> Self {
        let watcher = FileWatcher::new().inspect_err(|error| console::warning(error)).ok();
        let mut reloader =
            Self { open_timeline, watcher, console, failure: None, interrupted: None, warnings: Vec::new() };
        reloader.watch(scene.files(), Reload::Scene);
        reloader
    }

    /// Why the last edit to a file is not showing.
    pub fn problem(&self) -> Option<&Error> {
        self.failure.as_ref().map(|(_, error)| error)
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn watch(&mut self, files: Vec<PathBuf>, reload: Reload) {
        if let Some(Err(error)) = self.watcher.as_mut().map(|watcher| watcher.add(files, reload)) {
            console::warning(error);
        }
    }

    /// Gives the timeline its new renderer. The files that were read are watched even if making the renderer failed.
    pub fn install(&mut self, timeline: &mut Timeline, renderer: Result<Renderer>) -> Result<()> {
        // A recording reads more scenes as it plays, and their files cannot be told from the renderer's.
        let reload = if matches!(timeline, Timeline::Replay { .. }) { Reload::Scene } else { Reload::Renderer };
        self.watch(timeline.engine().scene().files(), reload);
        let renderer = renderer?;
        self.console.warn(renderer.warnings());
        let warnings = timeline.engine().scene().warnings().iter().chain(renderer.warnings());
        self.warnings = warnings.map(ToString::to_string).collect();
        timeline.engine().set_renderer(renderer);
        Ok(())
    }

    fn load_renderer(&mut self, timeline: &mut Timeline, gpu: &Gpu, settings: &Settings) -> Result<()> {
        let renderer = Renderer::new(gpu, timeline.engine().scene(), settings);
        self.install(timeline, renderer)
    }

    fn load_scene(&mut self, transport: &mut Transport, gpu: &Gpu, settings: &Settings) -> Result<()> {
        let mut timeline = (self.open_timeline)()?;
        self.watch(timeline.engine().scene().files(), Reload::Scene);
        self.load_renderer(&mut timeline, gpu, settings)?;
        transport.replace_timeline(timeline)
    }

    /// Draws with other settings from now on, and returns whether they could be loaded.
    pub fn apply_settings(&mut self, transport: &mut Transport, gpu: &Gpu, settings: &Settings) -> bool {
        let outcome = self.load_renderer(&mut transport.timeline, gpu, settings);
        let has_loaded = outcome.is_ok();
        // A scene that is broken on disk stays so.
        if !gpu.is_lost() && !matches!(self.failure, Some((Reload::Scene, _))) {
            self.report(Reload::Renderer, outcome);
        }
        has_loaded
    }

    /// Loads what has been saved, and returns whether there was any.
    pub fn poll(&mut self, transport: &mut Transport, gpu: &Gpu, settings: &Settings) -> bool {
        let failed = self.failure.as_ref().map(|(reload, _)| *reload);
        let has_warnings = !transport.timeline.engine().scene().warnings().is_empty();
        let awaited = |path: &Path| failed.max((has_warnings && is_optional(path)).then_some(Reload::Scene));
        let saved = self.watcher.as_mut().and_then(|watcher| watcher.poll(awaited));
        let Some(reload) = saved.max(self.interrupted.take()) else { return false };
        let outcome = match reload {
            Reload::Renderer => self.load_renderer(&mut transport.timeline, gpu, settings),
            Reload::Scene => self.load_scene(transport, gpu, settings),
        };
        if gpu.is_lost() {
            self.interrupted = Some(reload);
        } else {
            self.report(reload, outcome);
        }
        true
    }

    fn report(&mut self, reload: Reload, outcome: Result<()>) {
        match &outcome {
            Ok(()) => console::note("reloaded"),
            // Printing it again could change a log file beside the scene, and so trigger reloads without end.
            Err(error) if self.problem() == Some(error) => {}
            Err(error) => {
                console::error(error);
                // The file at fault may be new to the scene, and in a folder that is not watched yet.
                self.watch(error.file().map(PathBuf::from).into_iter().collect(), reload);
            }
        }
        self.failure = outcome.err().map(|error| (reload, error));
    }
}

fn is_optional(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| OPTIONAL_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}
