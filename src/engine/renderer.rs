//! Draws a scene.

use super::{
    monitors::Monitor,
    picture::Picture,
    scene::Scene,
    settings::{Settings, read_pipeline},
};
use crate::{
    animation::cameras::Camera,
    nodes,
    render::{
        assets::Assets,
        gpu::Gpu,
        output::{self, Copier, Flips},
        source::Source,
        viewport::{Purpose, Quality, Subjects, Viewport, Work},
    },
    scene::{content::BUILTIN, view::View},
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use vizir_formats::{Error, Place, Result, Warning, WarningKind, pipeline::Pipeline};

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
    assets: Assets,
    sources: Vec<Box<dyn Source>>,
    pipeline: Pipeline,
    quality: Quality,
    main: Viewport,
    monitors: Vec<Monitor>,
    copier: Copier,
    /// Those of its scene, by which that is known.
    cameras: Arc<[Camera]>,
    statistics: Statistics,
}

impl Renderer {
    /// Loads all that `scene` can show. The error names the file and line of the first thing that is wrong.
    pub fn new(gpu: &Gpu, scene: &Scene, settings: &Settings) -> Result<Self> {
        let mut assets = Assets::new(gpu, &scene.world.content);
        let sources = nodes::sources(&scene.world, &mut assets);
        let mut renderer = Self::load(assets, sources, scene, settings).map_err(|(_, error)| error)?;
        renderer.first_problem().map(|()| renderer)
    }

    /// Notes faults in its assets and goes on where it can. Where it cannot, it gives the assets back.
    pub(super) fn load(
        mut assets: Assets,
        sources: Vec<Box<dyn Source>>,
        scene: &Scene,
        settings: &Settings,
    ) -> Result<Self, (Box<Assets>, Error)> {
        let anisotropy = settings.anisotropy.unwrap_or(if assets.gpu.is_software() { 1 } else { 8 }).clamp(1, 16);
        let Settings { size, msaa: samples, shadows, exact_translucency, levels_of_detail, occlusion_culling, .. } =
            *settings;
        let quality =
            Quality { size, samples, anisotropy, shadows, exact_translucency, levels_of_detail, occlusion_culling };
        let name = settings.pipeline.as_deref().unwrap_or_else(|| default_pipeline(scene, &assets));
        let parts = read_pipeline(&scene.world.content, name, &mut assets.warnings).and_then(|pipeline| {
            let monitors = Monitor::all(&scene.world, &mut assets, &pipeline, quality)?;
            Ok((Viewport::new(&mut assets, &scene.world, &pipeline, quality)?, monitors, pipeline))
        });
        let (main, monitors, pipeline) = match parts {
            Ok(parts) => parts,
            Err(error) => return Err((assets.into(), error)),
        };
        if main.samples() < settings.msaa {
            let cause = format!("the adapter has no {} samples a pixel; {} are used", settings.msaa, main.samples());
            assets.warnings.add(WarningKind::Reduced, &Place::default(), cause);
        }
        assets.load_textures(pipeline.conventions);
        let (copier, cameras, statistics) = (Copier::default(), scene.cameras.clone(), Statistics::default());
        let mut renderer = Self { assets, sources, pipeline, quality, main, monitors, copier, cameras, statistics };
        renderer.rehearse(scene, None);
        renderer.report_undrawn(name);
        Ok(renderer)
    }

    /// Has everything compiled and allocated that a picture could need.
    fn rehearse(&mut self, scene: &Scene, target: Option<&wgpu::Texture>) {
        self.submit(scene, &scene.default_camera.view(0.0), (Purpose::Loading, Instant::now()), target);
        let finished = self.finish();
        self.assets.note(finished);
    }

    /// Compiles and allocates what [`Renderer::draw`] needs for a texture like this one, so that the first picture is
    /// no slower than the others. The texture's contents are lost.
    pub fn prepare(&mut self, scene: &Scene, target: &wgpu::Texture) -> Result<()> {
        self.expect(scene)?;
        self.rehearse(scene, Some(target));
        self.first_problem()
    }

    /// Horde3D leaves out, in silence, a mesh whose shader lacks the pipeline's contexts.
    fn report_undrawn(&mut self, pipeline: &str) {
        let Self { assets, main, sources, .. } = self;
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
        self.assets.problems.drain(..).next().map_or(Ok(()), Err)
    }

    pub(super) fn into_assets(self) -> Assets {
        self.assets
    }

    /// What was left out, reduced or probably misspelt in the materials, shaders and pipeline.
    pub fn warnings(&self) -> &[Warning] {
        self.assets.warnings.as_slice()
    }

    /// The work that the last picture took.
    pub fn statistics(&self) -> Statistics {
        let [hidden_triangles, overflowed_pixels] = self.assets.counters.values.map(u64::from);
        Statistics { hidden_triangles, overflowed_pixels, ..self.statistics }
    }

    /// Waits until the device has finished all that was drawn.
    pub fn finish(&mut self) -> Result<()> {
        self.assets.gpu.finish().map(|()| self.assets.counters.receive())
    }

    /// Changes the picture's width and height. After an error it has its old size.
    pub fn resize(&mut self, scene: &Scene, size: [u32; 2]) -> Result<()> {
        self.expect(scene)?;
        if size != self.quality.size {
            self.main =
                Viewport::new(&mut self.assets, &scene.world, &self.pipeline, Quality { size, ..self.quality })?;
            self.quality.size = size;
            self.rehearse(scene, None);
        }
        self.first_problem()
    }

    /// Draws a view, and waits for its pixels.
    pub fn picture(&mut self, scene: &mut Scene, view: &View) -> Result<Picture> {
        if self.assets.counters.is_awaited() {
            self.finish()?;
        }
        self.frame(scene, view, None)?;
        let rgb = output::read(&self.assets.gpu, self.main.picture().texture())?;
        self.assets.counters.receive();
        Ok(Picture { size: self.quality.size, rgb })
    }

    /// Draws a view over the whole of `target`, and returns once the work is submitted to the queue.
    ///
    /// The texture must be of the renderer's device, with `RENDER_ATTACHMENT` usage. An 8-bit one gets sRGB values,
    /// whether or not its format says sRGB, and a floating-point one gets linear light.
    pub fn draw(&mut self, scene: &mut Scene, view: &View, target: &wgpu::Texture) -> Result<()> {
        self.frame(scene, view, Some(target))
    }

    fn expect(&self, scene: &Scene) -> Result<()> {
        if Arc::ptr_eq(&self.cameras, &scene.cameras) {
            Ok(())
        } else {
            Err(Error::new("the renderer was made for another scene"))
        }
    }

    fn frame(&mut self, scene: &mut Scene, view: &View, target: Option<&wgpu::Texture>) -> Result<()> {
        self.expect(scene)?;
        let start = Instant::now();
        let view = scene.pose(view);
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
        let Self { assets, sources, main, monitors, copier, statistics, .. } = self;
        let (gpu, is_loading) = (assets.gpu.clone(), purpose == Purpose::Loading);
        let submitted = gpu.checked(|| {
            let mut subjects = Subjects { world: &scene.world, clips: &scene.clips, sources };
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            assets.counters.receive();
            main.plan(assets, &mut subjects, view, purpose);
            let mut work = Work::default();
            if is_loading || monitors.iter().any(|monitor| monitor.is_seen_by(main, assets)) {
                monitors.iter().for_each(|monitor| monitor.clear(&mut encoder));
                for monitor in monitors {
                    let purpose = if is_loading { purpose } else { Purpose::Texture };
                    monitor.draw((assets, copier), &mut subjects, (view.time, purpose), (&mut encoder, &mut work));
                }
            }
            main.encode(assets, &mut encoder, purpose, &mut work);
            if work.is_counted {
                assets.counters.send(&mut encoder)
            } else {
                assets.counters.values = [0; 2]
            }
            if let Some(target) = target {
                let (to, is_resized) =
                    (&target.create_view(&Default::default()), target.size() != main.picture().texture().size());
                copier.copy(&gpu, &mut encoder, [main.picture(), to], is_resized, Flips { rows: true, columns: false });
            }
            let (commands, render_pipelines) = (encoder.finish(), assets.pipelines.count() + copier.count());
            let (draw_calls, triangles, cpu_time) = (work.calls, work.corners / 3, start.elapsed());
            *statistics = Statistics { draw_calls, triangles, render_pipelines, cpu_time, ..Statistics::default() };
            gpu.queue.submit([commands]);
        });
        assets.note(submitted.map_err(|cause| Error::new(format!("the graphics device refused the picture: {cause}"))));
    }
}

/// Horde3D's content has no contexts for our pipelines, so without a camera to name one it gets its own.
fn default_pipeline<'a>(scene: &'a Scene, assets: &Assets) -> &'a str {
    let mut shaders = assets.materials.list.iter().filter_map(|entry| entry.material.shader.as_ref());
    let is_horde3d = scene.world.content.has(HORDE3D_FORWARD) && !shaders.any(|(name, _)| name.starts_with(BUILTIN));
    scene.default_camera.pipeline.as_deref().unwrap_or(if is_horde3d { HORDE3D_FORWARD } else { "forward" })
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("size", &self.quality.size).finish_non_exhaustive()
    }
}
