//! The public renderer, which draws a scene with the rasteriser or with the ray tracer.

use super::{
    picture::Picture,
    scene::{Scene, SceneId},
    traced::{self, Traced},
};
use crate::{
    nodes,
    offline::tracer::Tracer,
    render::{
        device::{gpu::Gpu, timing::PassTime},
        gpu_scene::provider::DrawProvider,
        preload::{Preloaded, RasterPreload},
        rasterizer::{Frame, Rasterizer},
        resources::{Resources, loader::Loader},
        settings::Settings,
        statistics::Statistics,
    },
    scene::{view::View, world::World},
};
use std::time::Instant;
use vizir_formats::{Error, Result, Warning};

/// How many devices in a row may be lost over one piece of work. Work that hangs the GPU would lose each.
pub const MAX_LOSSES: usize = 5;

/// A scene's meshes, textures and shaders, ready to draw. Everything is loaded and compiled when it is made.
///
/// A picture depends on the scene's state and the view alone, never on the pictures before it.
pub struct Renderer {
    backend: Backend,
    scene: SceneId,
}

enum Backend {
    Raster(Box<Rasterizer>),
    Traced(Box<Traced>),
}

/// What it takes to make a renderer that draws the same on another device.
pub enum Blueprint {
    Raster { settings: Settings, kept_sizes: usize },
    Traced { blank: Box<Tracer>, size: [u32; 2] },
}

/// What another thread needs to get new nodes ready for a renderer.
pub enum Preload {
    Raster(Box<RasterPreload>, Vec<Box<dyn DrawProvider>>),
    Traced(Box<Tracer>),
}

impl Preload {
    /// Returns what it has loaded on a device for `subscene`, if anything, or the first error.
    pub fn run(self, subscene: &World) -> Result<Option<Preloaded>> {
        match self {
            Self::Raster(preload, providers) => preload.run(subscene, providers),
            Self::Traced(mut tracer) => tracer.sync(subscene).map(|()| None),
        }
    }
}

fn frame<'a>(scene: &'a Scene, view: &'a View, target: Option<&'a wgpu::Texture>) -> Frame<'a> {
    Frame { world: &scene.world, clips: &scene.clips, view, target }
}

/// Returns the view from which the rasteriser warms up.
fn warmup_view(scene: &Scene) -> View {
    scene.default_camera.view(0.0)
}

/// Moves the scene to a view's time, and returns the view from where its camera then is. A live picture does not wait
/// for what streams in around the eye.
fn pose(scene: &mut Scene, view: &View, is_live: bool) -> View {
    let view = scene.pose(view);
    scene.look_from(&view, is_live);
    view
}

/// Poses the scene as the view is to show it, and has `draw` draw that. It also gets the time at which the work began.
fn rasterize<T>(
    rasterizer: &mut Rasterizer,
    scene: &mut Scene,
    view: &View,
    target: Option<&wgpu::Texture>,
    draw: fn(&mut Rasterizer, Frame, Instant) -> Result<T>,
) -> Result<T> {
    let start = Instant::now();
    let view = pose(scene, view, target.is_some());
    scene.adapt_to_daylight(view.position, rasterizer.views.desc.can_capture_probes())?;
    if view.is_observer {
        rasterizer.update_probes(frame(scene, &view, None))?;
    }
    scene.as_seen_by(&view, |scene| draw(rasterizer, frame(scene, &view, target), start))
}

/// See [`Rasterizer::new`].
pub(super) fn load_rasterizer(gpu: &Gpu, scene: &Scene, settings: &Settings) -> Result<Rasterizer, Box<Loader>> {
    let camera_pipeline = scene.default_camera.pipeline.as_deref();
    let providers = nodes::draw_providers(settings);
    Rasterizer::new(gpu, providers, settings, camera_pipeline, frame(scene, &warmup_view(scene), None))
}

/// Returns the error that has kept a rasteriser from loading.
fn fatal_error(mut loader: Loader) -> Error {
    loader.errors.pop().expect("a rasteriser that fails to load lists the cause")
}

/// Making one.
impl Renderer {
    /// Loads all that `scene` can show. The error names the file and line of the first thing that is wrong.
    pub fn new(gpu: &Gpu, scene: &Scene, settings: &Settings) -> Result<Self> {
        let load = || {
            if traced::is_wanted(scene, settings) {
                return Ok(Backend::Traced(Traced::new(Some(gpu), scene, settings)?.into()));
            }
            let mut rasterizer = load_rasterizer(gpu, scene, settings).map_err(|loader| fatal_error(*loader))?;
            rasterizer.resources.loader.take_first_error()?;
            Ok(Backend::Raster(rasterizer.into()))
        };
        let backend = scene.world.materials.reload(|| gpu.guarded(load))?;
        Ok(Self { backend, scene: scene.identity })
    }

    /// Like [`Renderer::new`] on the best adapter. For the pipeline `raytrace` it opens none, and can then give a
    /// [picture](Renderer::picture) but not [draw](Renderer::draw) into a texture.
    pub fn open(scene: &Scene, settings: &Settings) -> Result<Self> {
        if !traced::is_wanted(scene, settings) {
            return Self::open_on(Gpu::new, scene, settings);
        }
        let traced = scene.world.materials.reload(|| Traced::new(None, scene, settings))?;
        Ok(Self { backend: Backend::Traced(traced.into()), scene: scene.identity })
    }

    /// Like [`Renderer::new`] on the device that `open` gives, and on another if that is lost meanwhile.
    pub fn open_on(mut open: impl FnMut() -> Result<Gpu>, scene: &Scene, settings: &Settings) -> Result<Self> {
        for _ in 0..MAX_LOSSES {
            let gpu = open()?;
            match Self::new(&gpu, scene, settings) {
                Err(_) if gpu.is_lost() => {}
                outcome => return outcome,
            }
        }
        Self::new(&open()?, scene, settings)
    }

    pub(crate) fn blueprint(&self) -> Blueprint {
        match &self.backend {
            Backend::Raster(rasterizer) => {
                let desc = &rasterizer.views.desc;
                Blueprint::Raster { settings: desc.settings.clone(), kept_sizes: desc.kept_sizes }
            }
            Backend::Traced(traced) => Blueprint::Traced { blank: traced.tracer.blank().into(), size: traced.size },
        }
    }

    /// Reads the scene's resources again. Returns the errors of those that it has to leave out.
    pub(crate) fn rebuild(blueprint: &Blueprint, gpu: &Gpu, scene: &Scene) -> Result<(Self, Vec<Error>)> {
        let mut errors = Vec::new();
        let load = || match blueprint {
            Blueprint::Raster { settings, kept_sizes } => {
                let mut rasterizer = load_rasterizer(gpu, scene, settings).map_err(|loader| fatal_error(*loader))?;
                rasterizer.views.desc.kept_sizes = *kept_sizes;
                errors.append(&mut rasterizer.resources.loader.errors);
                Ok(Backend::Raster(rasterizer.into()))
            }
            Blueprint::Traced { blank, size } => {
                Ok(Backend::Traced(Traced::load(blank.blank(), Some(gpu), scene, *size)?.into()))
            }
        };
        let backend = scene.world.materials.reload(|| gpu.guarded(load))?;
        Ok((Self { backend, scene: scene.identity }, errors))
    }
}

/// Following the scene's changes.
impl Renderer {
    pub(crate) fn preload(&self, scene: &Scene) -> Preload {
        match &self.backend {
            Backend::Raster(rasterizer) => {
                let providers = nodes::draw_providers(&rasterizer.views.desc.settings);
                Preload::Raster(RasterPreload::new(rasterizer, &scene.world).into(), providers)
            }
            Backend::Traced(traced) => Preload::Traced(traced.tracer.for_nodes_of(&scene.world).into()),
        }
    }

    /// Takes over the result of a [`Preload`], unless that ran on an earlier device.
    pub(crate) fn merge(&mut self, preloaded: Resources) {
        if let Backend::Raster(rasterizer) = &mut self.backend
            && preloaded.gpu().is_same_device(rasterizer.resources.gpu())
        {
            rasterizer.resources.merge(preloaded);
        }
    }

    /// Loads what the scene's new nodes need, and frees what its removed ones did. The loss of the device is no error
    /// here: the renderer that takes over loads them.
    pub(crate) fn sync(&mut self, scene: &Scene) -> Result<()> {
        let synced = self.with_backend(scene.identity, |backend| match backend {
            Backend::Raster(rasterizer) => rasterizer.sync_without_frame(&scene.world),
            Backend::Traced(traced) => traced.tracer.sync(&scene.world),
        });
        synced.or_else(|error| if self.gpu().is_some_and(Gpu::is_lost) { Ok(()) } else { Err(error) })
    }
}

/// Drawing.
impl Renderer {
    /// Runs `work` if `scene` is the renderer's own, and returns the loss of the device as an error.
    fn with_backend<T>(&mut self, scene: SceneId, work: impl FnOnce(&mut Backend) -> Result<T>) -> Result<T> {
        if scene != self.scene {
            return Err(Error::new("the renderer was made for another scene"));
        }
        match self.gpu().cloned() {
            Some(gpu) => gpu.guarded(|| work(&mut self.backend)),
            None => work(&mut self.backend),
        }
    }

    /// Compiles and allocates what [`Renderer::draw`] needs for a texture like this one, so that the first picture is
    /// no slower than the others. The texture's contents are lost.
    pub fn prepare(&mut self, scene: &Scene, target: &wgpu::Texture) -> Result<()> {
        self.with_backend(scene.identity, |backend| match backend {
            Backend::Raster(rasterizer) => rasterizer.prepare(frame(scene, &warmup_view(scene), Some(target))),
            Backend::Traced(traced) => traced.show(&Picture { size: [1; 2], rgb: vec![0; 3] }, target),
        })
    }

    /// Changes the picture's width and height. After an error it has its old size.
    pub fn resize(&mut self, scene: &Scene, size: [u32; 2]) -> Result<()> {
        self.with_backend(scene.identity, |backend| match backend {
            Backend::Raster(rasterizer) => rasterizer.resize(size, &scene.world),
            Backend::Traced(traced) => Tracer::check_size(size).map(|()| traced.size = size),
        })
    }

    /// Keeps the viewports of so many picture sizes, so that screens can be drawn by turns.
    pub(crate) fn keep_sizes(&mut self, count: usize) {
        if let Backend::Raster(rasterizer) = &mut self.backend {
            let kept_sizes = &mut rasterizer.views.desc.kept_sizes;
            *kept_sizes = count.max(*kept_sizes);
        }
    }

    /// Draws a view, and waits for its pixels.
    pub fn picture(&mut self, scene: &mut Scene, view: &View) -> Result<Picture> {
        self.with_backend(scene.identity, |backend| match backend {
            Backend::Raster(rasterizer) => {
                let rgb = rasterize(rasterizer, scene, view, None, Rasterizer::draw_and_read)?;
                Ok(Picture { size: rasterizer.views.main.size(), rgb })
            }
            Backend::Traced(traced) => traced.picture(scene, view),
        })
    }

    /// Draws a view over the whole of `target`, and returns once the work is submitted to the queue.
    ///
    /// The texture must be of the renderer's device, with `RENDER_ATTACHMENT` usage. An 8-bit one gets sRGB values,
    /// whether or not its format says sRGB, and a floating-point one gets linear light.
    pub fn draw(&mut self, scene: &mut Scene, view: &View, target: &wgpu::Texture) -> Result<()> {
        self.with_backend(scene.identity, |backend| match backend {
            Backend::Raster(rasterizer) => rasterize(rasterizer, scene, view, Some(target), Rasterizer::draw),
            Backend::Traced(traced) => traced.picture(scene, view).and_then(|picture| traced.show(&picture, target)),
        })
    }

    /// Waits until the device has finished all that was drawn.
    pub fn finish(&mut self) -> Result<()> {
        match &mut self.backend {
            Backend::Raster(rasterizer) => rasterizer.finish(),
            Backend::Traced(traced) => traced.gpu.as_ref().map_or(Ok(()), Gpu::finish),
        }
    }
}

/// Queries.
impl Renderer {
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Raster(rasterizer) => Some(rasterizer.resources.gpu()),
            Backend::Traced(traced) => traced.gpu.as_ref(),
        }
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        match &self.backend {
            Backend::Raster(rasterizer) => rasterizer.views.main.size(),
            Backend::Traced(traced) => traced.size,
        }
    }

    /// Returns what was left out, reduced or probably misspelt in the materials, shaders and pipeline.
    pub fn warnings(&self) -> &[Warning] {
        match &self.backend {
            Backend::Raster(rasterizer) => rasterizer.resources.loader.warnings.as_slice(),
            Backend::Traced(traced) => traced.tracer.warnings(),
        }
    }

    /// Returns the work that the last picture took.
    pub fn statistics(&self) -> Statistics {
        match &self.backend {
            Backend::Raster(rasterizer) => rasterizer.statistics(),
            Backend::Traced(traced) => {
                Statistics { triangles: traced.tracer.triangles, cpu_time: traced.time, ..Statistics::default() }
            }
        }
    }

    /// Returns the device's time for the passes of each name, in the order in which they first ran. It never waits for
    /// the device, so until [`Renderer::finish`] they are of an earlier picture. A device without `TIMESTAMP_QUERY` has
    /// none, nor has the ray tracer.
    pub fn pass_times(&self) -> &[PassTime] {
        match &self.backend {
            Backend::Raster(rasterizer) => rasterizer.pass_times(),
            Backend::Traced(_) => &[],
        }
    }

    /// Returns the number of loaded resources of each kind.
    pub(crate) fn resource_counts(&self) -> Vec<(&'static str, usize)> {
        match &self.backend {
            Backend::Raster(rasterizer) => rasterizer.resources.counts(),
            Backend::Traced(traced) => traced.tracer.resource_counts(),
        }
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("size", &self.size()).finish_non_exhaustive()
    }
}
