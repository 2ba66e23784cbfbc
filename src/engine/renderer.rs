//! Draws a scene.

use super::{
    picture::Picture,
    scene::Scene,
    settings::{Settings, read_pipeline},
    stock::Stock,
    studio::Studio,
    trial::Trial,
};
use crate::{
    render::{
        assets::Assets,
        gpu::Gpu,
        output::{self, Flips},
        viewport::{Purpose, Quality},
    },
    scene::{content::BUILTIN, view::View},
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use vizir_formats::{Error, Place, Result, Warning, WarningKind};

/// Horde3D's usual name for its default pipeline.
const HORDE3D_FORWARD: &str = "pipelines/forward.pipeline.xml";

/// The work that the last picture took, with its shadow maps and monitors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Calls to the device, each of which may draw many instances of many meshes.
    pub draw_calls: usize,
    /// Those sent to the device, every instance counted.
    pub triangles: u64,
    /// Those of them that the device then left out as hidden. The device counts this, so until
    /// [`Renderer::finish`] it is of an earlier picture.
    pub hidden_triangles: u64,
    /// The pixels that had more see-through layers than are sorted. The device counts this too.
    pub overflowed_pixels: u64,
    /// From the call to the moment when its commands were ready to submit.
    pub cpu_time: Duration,
    /// The render pipelines made so far. Drawing makes no more, unless a node becomes mirrored.
    pub render_pipelines: usize,
}

/// A scene's meshes, textures and shaders on a device. Everything is loaded and compiled when it is made.
///
/// A picture depends on the scene's state and the view alone, never on the pictures before it.
pub struct Renderer {
    stock: Stock,
    studio: Studio,
    settings: Settings,
    /// That of its scene.
    identity: Arc<()>,
    statistics: Statistics,
}

impl Renderer {
    /// Loads all that `scene` can show. The error names the file and line of the first thing that is wrong.
    pub fn new(gpu: &Gpu, scene: &Scene, settings: &Settings) -> Result<Self> {
        let mut stock = Stock::new(settings.assets(gpu, &scene.world.content));
        stock.follow(&scene.world);
        let mut renderer = Self::load(stock, scene, settings).map_err(|(_, error)| error)?;
        renderer.first_problem().map(|()| renderer)
    }

    /// Like [`Renderer::new`] on the best adapter, which is opened only if the pipeline needs one.
    pub fn open(scene: &Scene, settings: &Settings) -> Result<Self> {
        Self::new(&Gpu::new()?, scene, settings)
    }

    /// Notes faults in its assets and goes on where it can. Where it cannot, it gives the assets back.
    pub(super) fn load(mut stock: Stock, scene: &Scene, settings: &Settings) -> Result<Self, (Box<Assets>, Error)> {
        let anisotropy = settings.anisotropy.unwrap_or(if stock.assets.gpu.is_software() { 1 } else { 8 }).clamp(1, 16);
        let Settings { size, msaa: samples, shadows, exact_translucency, levels_of_detail, occlusion_culling, .. } =
            *settings;
        let shadow_side = u32::MAX;
        let quality = Quality {
            size,
            samples,
            anisotropy,
            shadows,
            shadow_side,
            exact_translucency,
            levels_of_detail,
            occlusion_culling,
            portals: settings.portals,
        };
        let name = settings.pipeline.as_deref().unwrap_or_else(|| default_pipeline(scene, &stock.assets));
        let pipeline = read_pipeline(&scene.world.content, name, &mut stock.assets.warnings);
        let studio = match pipeline.and_then(|pipeline| Studio::new(&mut stock, &scene.world, pipeline, quality)) {
            Ok(studio) => studio,
            Err(error) => return Err((stock.assets.into(), error)),
        };
        if studio.main.samples() < samples {
            let cause = format!("the adapter has no {samples} samples a pixel; {} are used", studio.main.samples());
            stock.assets.warnings.add(WarningKind::Reduced, &Place::default(), cause);
        }
        let settings = Settings { pipeline: Some(name.into()), ..settings.clone() };
        let mut renderer =
            Self { stock, studio, settings, identity: scene.identity.clone(), statistics: Statistics::default() };
        renderer.rehearse(scene, None);
        renderer.report_undrawn(name);
        Ok(renderer)
    }

    /// One that draws the same on another device.
    pub(crate) fn moved_to(&self, gpu: &Gpu, scene: &Scene) -> Result<Self> {
        let mut renderer = Self::new(gpu, scene, &Settings { size: self.size(), ..self.settings.clone() })?;
        renderer.studio.sizes = self.studio.sizes;
        Ok(renderer)
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.stock.assets.gpu
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        self.studio.quality.size
    }

    /// Has it keep what it needs for so many sizes, to draw them by turns.
    pub(crate) fn keep_sizes(&mut self, count: usize) {
        self.studio.sizes = self.studio.sizes.max(count);
    }

    /// What another thread needs to get new nodes ready for it.
    pub(crate) fn trial(&self, scene: &Scene) -> Trial {
        Trial::new(&self.stock, &self.studio, &scene.world)
    }

    /// Takes over the result of a trial, unless that was on an earlier device.
    pub(crate) fn absorb(&mut self, lent: Assets) {
        if lent.gpu.is(self.gpu()) {
            self.stock.assets.absorb(lent);
        }
    }

    /// Loads what the scene's new nodes need, and frees what its removed ones did.
    pub(crate) fn follow(&mut self, scene: &Scene) -> Result<()> {
        if !Arc::ptr_eq(&self.identity, &scene.identity) {
            return Err(Error::new("the renderer was made for another scene"));
        }
        self.studio.follow(&mut self.stock, &scene.world)
    }

    /// Has everything compiled and allocated that a picture could need.
    fn rehearse(&mut self, scene: &Scene, target: Option<&wgpu::Texture>) {
        self.submit(scene, &scene.default_camera.view(0.0), (Purpose::Loading, Instant::now()), target);
        let finished = self.finish();
        self.stock.assets.note(finished);
    }

    /// Compiles and allocates what [`Renderer::draw`] needs for a texture like this one, so that the first picture is
    /// no slower than the others. The texture's contents are lost.
    pub fn prepare(&mut self, scene: &Scene, target: &wgpu::Texture) -> Result<()> {
        self.follow(scene)?;
        self.rehearse(scene, Some(target));
        self.first_problem()
    }

    /// Horde3D leaves out, in silence, a mesh whose shader lacks the pipeline's contexts.
    fn report_undrawn(&mut self, pipeline: &str) {
        let (Stock { assets, sources, .. }, main) = (&mut self.stock, &self.studio.main);
        let mut known: rustc_hash::FxHashSet<_> = main.drawn().collect();
        for item in sources.iter().flat_map(|source| source.items().all()).filter(|_| assets.problems.is_empty()) {
            let material = assets.parts[item.part].material;
            if known.insert(material) {
                let cause = format!(
                    "no stage of the pipeline \"{pipeline}\" draws this material: check its class and its shader's contexts"
                );
                assets.warnings.add(WarningKind::Material, &assets.materials[material].material.place, cause);
            }
        }
    }

    fn first_problem(&mut self) -> Result<()> {
        self.stock.assets.problems.drain(..).next().map_or(Ok(()), Err)
    }

    pub(super) fn into_assets(self) -> Assets {
        self.stock.assets
    }

    /// What was left out, reduced or probably misspelt in the materials, shaders and pipeline.
    pub fn warnings(&self) -> &[Warning] {
        self.stock.assets.warnings.as_slice()
    }

    /// The work that the last picture took.
    pub fn statistics(&self) -> Statistics {
        let [hidden_triangles, overflowed_pixels] = self.stock.assets.counters.values.map(u64::from);
        Statistics { hidden_triangles, overflowed_pixels, ..self.statistics }
    }

    /// Waits until the device has finished all that was drawn.
    pub fn finish(&mut self) -> Result<()> {
        self.stock.assets.gpu.finish().map(|()| self.stock.assets.counters.receive())
    }

    /// Changes the picture's width and height. After an error it has its old size.
    pub fn resize(&mut self, scene: &Scene, size: [u32; 2]) -> Result<()> {
        self.follow(scene)?;
        if self.studio.resize(&mut self.stock, &scene.world, size)? {
            self.rehearse(scene, None);
        }
        self.first_problem()
    }

    /// Draws a view, and waits for its pixels.
    pub fn picture(&mut self, scene: &mut Scene, view: &View) -> Result<Picture> {
        if self.stock.assets.counters.is_awaited() {
            self.finish()?;
        }
        self.frame(scene, view, None)?;
        let rgb = output::read(&self.stock.assets.gpu, self.studio.main.picture().texture(), flips(view))?;
        self.stock.assets.counters.receive();
        Ok(Picture { size: self.size(), rgb })
    }

    /// Draws a view over the whole of `target`, and returns once the work is submitted to the queue.
    ///
    /// The texture must be of the renderer's device, with `RENDER_ATTACHMENT` usage. An 8-bit one gets sRGB values,
    /// whether or not its format says sRGB, and a floating-point one gets linear light.
    pub fn draw(&mut self, scene: &mut Scene, view: &View, target: &wgpu::Texture) -> Result<()> {
        self.frame(scene, view, Some(target))
    }

    fn frame(&mut self, scene: &mut Scene, view: &View, target: Option<&wgpu::Texture>) -> Result<()> {
        let start = Instant::now();
        self.follow(scene)?;
        let view = scene.pose(view);
        scene.look_from(view.eye().0, target.is_some());
        self.submit(scene, &view, (Purpose::Picture, start), target);
        self.first_problem()
    }

    fn submit(
        &mut self,
        scene: &Scene,
        view: &View,
        (purpose, start): (Purpose, Instant),
        target: Option<&wgpu::Texture>,
    ) {
        let (gpu, Self { stock, studio, statistics, .. }) = (self.gpu().clone(), self);
        let submitted = gpu.checked(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            let work = studio.record(stock, (&scene.world, &scene.clips), (view, purpose), &mut encoder);
            let Studio { main, copier, .. } = studio;
            if let Some(target) = target {
                let (to, is_resized) =
                    (&target.create_view(&Default::default()), target.size() != main.picture().texture().size());
                copier.copy(&gpu, &mut encoder, [main.picture(), to], is_resized, flips(view));
            }
            let (commands, render_pipelines) = (encoder.finish(), stock.assets.pipelines.count() + copier.count());
            let (draw_calls, triangles, cpu_time) = (work.calls, work.corners / 3, start.elapsed());
            *statistics = Statistics { draw_calls, triangles, render_pipelines, cpu_time, ..Statistics::default() };
            gpu.queue.submit([commands]);
        });
        stock
            .assets
            .note(submitted.map_err(|cause| Error::new(format!("the graphics device refused the picture: {cause}"))));
    }
}

/// Turns the picture the right way up, or as a mirror shows it.
fn flips(view: &View) -> Flips {
    Flips { rows: !view.mirror[1], columns: view.mirror[0] }
}

/// Horde3D's content has no contexts for our pipelines, so without a camera to name one it gets its own.
fn default_pipeline<'a>(scene: &'a Scene, assets: &Assets) -> &'a str {
    let mut shaders = assets.materials.loaded().filter_map(|(_, entry)| entry.material.shader.as_ref());
    let is_horde3d = scene.world.content.has(HORDE3D_FORWARD) && !shaders.any(|(name, _)| name.starts_with(BUILTIN));
    scene.default_camera.pipeline.as_deref().unwrap_or(if is_horde3d { HORDE3D_FORWARD } else { "forward" })
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("size", &self.size()).finish_non_exhaustive()
    }
}
