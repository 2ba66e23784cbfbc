//! The table of the engines that C has handles for.

use crate::boundary::Failure;
use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};
use vizir::{Canvas, Engine, EngineOptions, Error, ErrorKind, Gpu, Handle, Placement, Renderer, Result};

type Table = BTreeMap<u64, Arc<Mutex<Option<Instance>>>>;

/// C gets integer handles and not pointers, since only a table can tell that a handle is stale.
static ENGINES: Mutex<Table> = Mutex::new(BTreeMap::new());
static LAST_HANDLE: AtomicU64 = AtomicU64::new(0);

pub struct Instance {
    canvas: Option<Canvas>,
    pub engine: Engine,
    /// The warnings from opening the scene and its renderer.
    pub warnings: Vec<String>,
    /// The node of each of C's handles, and the reverse.
    nodes: HashMap<u64, Handle>,
    c_handles: HashMap<Handle, u64>,
}

fn new_handle() -> u64 {
    LAST_HANDLE.fetch_add(1, Ordering::Relaxed) + 1
}

fn table() -> MutexGuard<'static, Table> {
    ENGINES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn add(instance: Instance) -> u64 {
    let handle = new_handle();
    table().insert(handle, Arc::new(Some(instance).into()));
    handle
}

/// Calls on one engine take turns, and those on different ones do not wait for each other.
pub fn with<T, E: Into<Failure>>(handle: u64, work: impl FnOnce(&mut Instance) -> Result<T, E>) -> Result<T, Failure> {
    let shared = table().get(&handle).cloned().ok_or_else(|| Failure::stale("an engine", handle))?;
    let broken = |_| Failure::panic("the engine has had a fault, and can only be closed".into());
    let mut instance = shared.lock().map_err(broken)?;
    work(instance.as_mut().ok_or_else(|| Failure::stale("an engine", handle))?).map_err(Into::into)
}

pub fn close(handle: u64) -> Result<(), Failure> {
    let shared = table().remove(&handle).ok_or_else(|| Failure::stale("an engine", handle))?;
    let instance = shared.lock().unwrap_or_else(PoisonError::into_inner).take();
    Ok(instance.map_or(Ok(()), |mut instance| instance.engine.close())?)
}

impl Instance {
    pub fn open(scene: &str, options: &str, mut canvas: Option<Canvas>) -> Result<Self> {
        let options: EngineOptions = options.parse()?;
        let path = (!scene.is_empty()).then_some(Path::new(scene));
        let (engine, warnings) = options.open(path, |scene, settings| match &mut canvas {
            Some(canvas) => Renderer::open_on(|| canvas.gpu(), scene, settings),
            None => Renderer::open(scene, settings),
        })?;
        let warnings = warnings.iter().map(ToString::to_string).collect();
        Ok(Self { canvas, engine, warnings, nodes: HashMap::new(), c_handles: HashMap::new() })
    }

    pub fn find(&mut self, name: &str) -> Result<u64> {
        let scene = self.engine.scene();
        let node = scene.node(name)?;
        // Before the tables grow, they drop the nodes that have been removed.
        if self.nodes.len() == self.nodes.capacity() && !self.c_handles.contains_key(&node) {
            self.nodes.retain(|_, &mut node| scene.placement(node).is_ok());
            self.c_handles.retain(|_, c_handle| self.nodes.contains_key(c_handle));
        }
        let c_handle = *self.c_handles.entry(node).or_insert_with(new_handle);
        self.nodes.insert(c_handle, node);
        Ok(c_handle)
    }

    /// Returns the node of one of C's handles, with its present pose.
    pub fn placement(&self, c_handle: u64) -> Result<Placement, Failure> {
        let stale = || Failure::stale("a node of this engine", c_handle);
        let node = *self.nodes.get(&c_handle).ok_or_else(stale)?;
        let (position, rotation) = self.engine.scene().placement(node).map_err(|_| stale())?;
        Ok(Placement { node, position, rotation })
    }

    /// Runs `work`, and again on another device if the engine's was lost.
    pub fn with_recovery<T>(&mut self, work: impl FnMut(&mut Engine) -> Result<T>) -> Result<T> {
        self.engine.with_recovery(|| self.canvas.as_mut().map_or_else(Gpu::new, Canvas::gpu), work)
    }

    /// The loss of the device costs a picture or more, and is no error. The engine reports it as an event.
    pub fn present(&mut self, size: [u32; 2]) -> Result<()> {
        let no_window = || Error::new("the engine was not opened to draw into a window");
        let canvas = self.canvas.as_mut().ok_or_else(no_window)?;
        if !self.engine.recover(|| canvas.gpu()) {
            return Ok(());
        }
        let gpu = self.engine.gpu().cloned().ok_or_else(no_window)?;
        let Some(frame) = canvas.acquire(&gpu, size) else { return Ok(()) };
        match self.engine.draw(&self.engine.view(), &frame.texture) {
            Ok(()) => Canvas::present(&gpu, frame),
            Err(error) if error.kind() == ErrorKind::DeviceLost => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
