//! Draws a scene on a device, by a pipeline file.

use super::{
    picture::Picture,
    scene::Scene,
    settings::{Settings, read_pipeline},
    statistics::Statistics,
    stock::Stock,
    studio::Studio,
    trial::Rehearsal,
};
use crate::{
    model::content::BUILTIN,
    render::{
        assets::Assets,
        gpu::Gpu,
        output::{self, Flips},
        viewport::{Purpose, Quality},
    },
    scene::view::View,
};
use std::time::Instant;
use vizir_formats::{Error, Result, SourceLocation, Warning, WarningKind};

/// Horde3D's usual name for its default pipeline.
const HORDE3D_FORWARD: &str = "pipelines/forward.pipeline.xml";

/// A scene's meshes, textures and shaders on a device. Everything is loaded and compiled when it is made.
pub struct Raster {
    stock: Stock,
    studio: Studio,
    settings: Settings,
    statistics: Statistics,
}

impl Raster {
    pub fn new(gpu: &Gpu, scene: &Scene, settings: &Settings) -> Result<Self> {
        let (raster, problems) = Self::with_problems(gpu, scene, settings)?;
        problems.into_iter().next().map_or(Ok(raster), Err)
    }

    /// Leaves out what is at fault, and gives the faults.
    pub fn with_problems(gpu: &Gpu, scene: &Scene, settings: &Settings) -> Result<(Self, Vec<Error>)> {
        let mut stock = Stock::new(settings.assets(gpu, &scene.world.content));
        stock.follow(&scene.world);
        let mut raster = Self::load(stock, scene, settings).map_err(|(_, error)| error)?;
        let problems = std::mem::take(&mut raster.stock.assets.problems);
        Ok((raster, problems))
    }

    /// Notes faults in its assets and goes on where it can. Where it cannot, it gives the assets back.
    pub fn load(mut stock: Stock, scene: &Scene, settings: &Settings) -> Result<Self, (Box<Assets>, Error)> {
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
            stock.assets.warnings.add(WarningKind::Reduced, &SourceLocation::default(), cause);
        }
        let settings = Settings { pipeline: Some(name.into()), ..settings.clone() };
        let mut raster = Self { stock, studio, settings, statistics: Statistics::default() };
        raster.rehearse(scene, None);
        raster.report_undrawn(name);
        Ok(raster)
    }

    /// Those that it was made with, at its present size.
    pub fn settings(&self) -> Settings {
        Settings { size: self.size(), ..self.settings.clone() }
    }

    pub fn kept_sizes(&self) -> usize {
        self.studio.sizes
    }

    pub fn gpu(&self) -> &Gpu {
        &self.stock.assets.gpu
    }

    pub fn size(&self) -> [u32; 2] {
        self.studio.quality.size
    }

    pub fn keep_sizes(&mut self, count: usize) {
        self.studio.sizes = self.studio.sizes.max(count);
    }

    pub fn trial(&self, scene: &Scene) -> Rehearsal {
        Rehearsal::new(&self.stock, &self.studio, &scene.world)
    }

    /// Takes over the result of a trial, unless that was on an earlier device.
    pub fn absorb(&mut self, lent: Assets) {
        if lent.gpu.is(self.gpu()) {
            self.stock.assets.absorb(lent);
        }
    }

    pub fn follow(&mut self, scene: &Scene) -> Result<()> {
        self.studio.follow(&mut self.stock, &scene.world)
    }

    /// Has everything compiled and allocated that a picture could need.
    fn rehearse(&mut self, scene: &Scene, target: Option<&wgpu::Texture>) {
        self.submit(scene, &scene.default_camera.view(0.0), (Purpose::Loading, Instant::now()), target);
        let finished = self.finish();
        self.stock.assets.note(finished);
    }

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

    pub fn into_assets(self) -> Assets {
        self.stock.assets
    }

    pub fn warnings(&self) -> &[Warning] {
        self.stock.assets.warnings.as_slice()
    }

    pub fn resource_counts(&self) -> Vec<(&'static str, usize)> {
        self.stock.assets.counts()
    }

    pub fn statistics(&self) -> Statistics {
        let [hidden_triangles, overflowed_pixels] = self.stock.assets.counters.values.map(u64::from);
        Statistics { hidden_triangles, overflowed_pixels, ..self.statistics }
    }

    pub fn finish(&mut self) -> Result<()> {
        self.stock.assets.gpu.finish().map(|()| self.stock.assets.counters.receive())
    }

    pub fn resize(&mut self, scene: &Scene, size: [u32; 2]) -> Result<()> {
        self.follow(scene)?;
        if self.studio.resize(&mut self.stock, &scene.world, size)? {
            self.rehearse(scene, None);
        }
        self.first_problem()
    }

    pub fn picture(&mut self, scene: &mut Scene, view: &View) -> Result<Picture> {
        if self.stock.assets.counters.is_awaited() {
            self.finish()?;
        }
        self.frame(scene, view, None)?;
        let rgb = output::read(&self.stock.assets.gpu, self.studio.main.picture().texture(), flips(view))?;
        self.stock.assets.counters.receive();
        Ok(Picture { size: self.size(), rgb })
    }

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
            *statistics = Statistics {
                draw_calls: work.calls,
                triangles: work.corners / 3,
                prepass_triangles: work.prepass_corners / 3,
                render_pipelines,
                cpu_time: start.elapsed(),
                ..Statistics::default()
            };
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
