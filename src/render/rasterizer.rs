//! The rasteriser of one scene: its resources, its GPU scene and its views, and the frame that runs through them.

use super::{
    cull::compute::ComputeCuller,
    device::{
        counters::{CounterValues, Counters},
        gpu::{Gpu, texture_2d},
        readback::{self, Flip},
        timing::{PassTime, PassTimer},
    },
    gpu_scene::{GpuScene, baked_light::BakedLight, environment_light::EnvironmentLight, provider::DrawProvider},
    horde3d,
    passes::{
        blit::{Blit, Blitter},
        warp::Warper,
    },
    resources::{Resources, loader::Loader},
    settings::Settings,
    statistics::Statistics,
    views::{
        pipeline_file,
        view_set::{ViewSet, ViewSetDesc},
        viewport::FrameContext,
    },
};
use crate::{
    animation::clips::SceneClips,
    model::{light::Look, tone_mapping::ToneMapping},
    scene::{view::View, world::World},
};
use rustc_hash::FxHashSet;
use std::{collections::BTreeSet, time::Instant};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation, WarningKind, listing, material::MODEL_SHADER, shader::Effect,
};

/// One picture to draw.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// The world, posed for the view's time.
    pub world: &'a World,
    pub clips: &'a SceneClips,
    pub view: &'a View,
    /// The texture that the picture is blitted over, if any.
    pub target: Option<&'a wgpu::Texture>,
}

pub struct Rasterizer {
    pub resources: Resources,
    pub(super) scene: GpuScene,
    pub views: ViewSet,
    blitter: Blitter,
    warper: Warper,
    /// `None` if the CPU culls all instances.
    culler: Option<ComputeCuller>,
    counters: Counters,
    timer: PassTimer,
    /// The last frame's statistics, without the device's counters and times.
    statistics: Statistics,
}

/// Loading.
impl Rasterizer {
    /// Loads all that a world can show, and warms up with a frame. `providers` has one for each node type, and
    /// `camera_pipeline` is the pipeline that the scene's camera names.
    ///
    /// What is at fault is left out, and listed in the loader's errors. If nothing can be drawn, the loader is the
    /// error, and the cause is the last of its errors.
    pub fn new(
        gpu: &Gpu,
        providers: Vec<Box<dyn DrawProvider>>,
        settings: &Settings,
        camera_pipeline: Option<&str>,
        warmup: Frame,
    ) -> Result<Self, Box<Loader>> {
        let _span = tracing::info_span!("load_renderer").entered();
        let world = warmup.world;
        let mut resources = Resources::new(gpu, world, settings.shading.clone(), horde3d::glsl::translate);
        let mut scene = GpuScene::new(providers, BakedLight::new(gpu), EnvironmentLight::new(gpu), settings.portals);
        scene.sync(world, &mut resources);

        let name = settings.pipeline.as_deref().or(camera_pipeline);
        let name = name.or_else(|| horde3d::default_pipeline(&resources)).unwrap_or(match world.look {
            Look::Forward => "forward",
            Look::Physical => "physical",
        });
        let views = pipeline_file::read(&mut resources.loader, name).and_then(|pipeline| {
            settings.validate()?;
            check_shading_mode(&mut resources)?;
            if !pipeline.has_tone_map() {
                warn_of_idle_tone_mapping(settings, name, &mut resources.loader);
            }
            let settings = Settings { pipeline: Some(name.into()), ..settings.clone() };
            let desc = ViewSetDesc { settings, pipeline, max_shadow_side: u32::MAX, kept_sizes: 1 };
            ViewSet::new(desc, world, &scene, &mut resources)
        });
        let views = match views {
            Ok(views) => views,
            Err(error) => {
                resources.loader.errors.push(error);
                return Err(resources.loader.into());
            }
        };
        if views.main.samples() < settings.msaa {
            let cause =
                format!("the adapter has no {} samples a pixel; {} are used", settings.msaa, views.main.samples());
            resources.loader.warnings.add(WarningKind::Reduced, &SourceLocation::default(), cause);
        }
        let mut rasterizer = Self::assemble(resources, scene, views);
        rasterizer.warm_up(warmup);
        rasterizer.warn_of_undrawn_materials(name);
        Ok(rasterizer)
    }

    pub(super) fn assemble(resources: Resources, scene: GpuScene, views: ViewSet) -> Self {
        let counters = Counters::new(resources.gpu());
        let timer = PassTimer::new(resources.gpu());
        let culler = ComputeCuller::new(resources.gpu());
        Self {
            resources,
            scene,
            views,
            blitter: Blitter::default(),
            warper: Warper::default(),
            counters,
            timer,
            culler,
            statistics: Statistics::default(),
        }
    }

    /// Horde3D leaves out, in silence, a mesh whose shader lacks the pipeline's contexts.
    fn warn_of_undrawn_materials(&mut self, pipeline: &str) {
        let Resources { materials, loader, .. } = &mut self.resources;
        let drawn: FxHashSet<_> = self.views.main.drawn_materials().iter().collect();
        for id in self.scene.draw_order.materials().filter(|id| loader.errors.is_empty() && !drawn.contains(id)) {
            let cause = format!(
                "no stage of the pipeline \"{pipeline}\" draws this material: check its class and its shader's contexts"
            );
            loader.warnings.add(WarningKind::Material, &materials[id].source.desc.place, cause);
        }
    }

    /// Loads what the world's new nodes need, and frees what its removed ones did.
    pub fn sync(&mut self, world: &World) -> Result<()> {
        let _span = tracing::trace_span!("sync_scene").entered();
        self.scene.sync(world, &mut self.resources);
        self.views.sync(world, &self.scene, &mut self.resources)
    }

    /// As [`Rasterizer::sync`], where no frame need follow, as while a window is hidden. Until the next submit, wgpu holds
    /// a copy of each upload, and the buffer or texture that it is for.
    pub fn sync_without_frame(&mut self, world: &World) -> Result<()> {
        let synced = self.sync(world);
        self.resources.gpu().queue.submit([]);
        synced
    }

    /// Compiles and allocates all that a frame like this one could need. Errors go to the loader.
    fn warm_up(&mut self, frame: Frame) {
        self.capture_and_submit(frame, true, Instant::now());
        let finished = self.finish();
        self.resources.loader.report(finished);
    }

    /// Warms up for a frame's target.
    pub fn prepare(&mut self, warmup: Frame) -> Result<()> {
        self.sync(warmup.world)?;
        self.warm_up(warmup);
        self.resources.loader.take_first_error()
    }

    /// Changes the picture's size. That needs no warm-up, since nothing is compiled for a size.
    pub fn resize(&mut self, size: [u32; 2], world: &World) -> Result<()> {
        if size == self.views.main.size() {
            return Ok(());
        }
        self.sync(world)?;
        self.views.resize(size, &mut self.resources)?;
        self.resources.loader.take_first_error()
    }
}

/// Drawing.
impl Rasterizer {
    /// Submits a frame. `start` is when the work on it began, for the statistics.
    pub fn draw(&mut self, frame: Frame, start: Instant) -> Result<()> {
        let _span = tracing::debug_span!("frame", time = frame.view.time).entered();
        self.sync(frame.world)?;
        self.views.fit_guard_band(frame.view, &mut self.resources)?;
        self.capture_and_submit(frame, false, start);
        self.resources.loader.take_first_error()
    }

    /// Draws a frame, and waits for its RGB bytes.
    pub fn draw_and_read(&mut self, frame: Frame, start: Instant) -> Result<Vec<u8>> {
        // Only one readback of the counters is under way at a time, and it is to be this frame's.
        if self.counters.is_reading() {
            self.finish()?;
        }
        let warped = frame.view.warp.as_ref().map(|_| {
            let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
            let desc = texture_2d("warped picture", self.views.main.size(), wgpu::TextureFormat::Rgba8Unorm, usage);
            self.resources.gpu().device.create_texture(&desc)
        });
        self.draw(Frame { target: warped.as_ref().or(frame.target), ..frame }, start)?;
        let rgb = match &warped {
            Some(texture) => readback::read_rgb(self.resources.gpu(), texture, Flip::default())?,
            None => readback::read_rgb(self.resources.gpu(), self.views.main.picture().texture(), flip(frame.view))?,
        };
        self.take_readbacks();
        Ok(rgb)
    }

    /// Brings the reflection probes up to date, and submits a frame.
    fn capture_and_submit(&mut self, frame: Frame, is_warmup: bool, start: Instant) {
        let count = if frame.world.graph.is_observing() { Some(0) } else { self.capture_probes(frame) };
        if let Some(count) = count {
            self.submit(frame, is_warmup, start);
            self.statistics.reflection_probes_captured = count;
        }
    }

    /// Returns how many were out of date, or `None` if the device has refused.
    fn capture_probes(&mut self, frame: Frame) -> Option<usize> {
        let gpu = &self.resources.gpu().clone();
        let Self { resources, scene, views, .. } = self;
        let captured = gpu.checked(|| views.capture_probes(frame.world, frame.clips, scene, resources));
        captured.inspect_err(|cause| self.report_refusal(cause)).ok()
    }

    /// Brings the reflection probes up to date before the graph is switched to the observer's. That frame captures none, since
    /// the trainee's would then reflect what is not for them.
    pub fn update_probes(&mut self, frame: Frame) -> Result<()> {
        if frame.world.graph.count_of_type("ReflectionProbe") > 0 {
            self.sync(frame.world)?;
            self.capture_probes(frame);
        }
        Ok(())
    }

    /// Reports that the device has refused some work, and forgets what that should have left for later frames.
    fn report_refusal(&mut self, cause: &str) {
        self.views.forget_shadows();
        self.scene.reflection_probes.invalidate();
        let error = Error::new(format!("the graphics device refused the picture: {cause}"));
        self.resources.loader.report::<()>(Err(error.with_kind(ErrorKind::Unsupported)));
    }

    pub(super) fn submit(&mut self, Frame { world, clips, view, target }: Frame, is_warmup: bool, start: Instant) {
        let gpu = &self.resources.gpu().clone();
        let Self { resources, scene, views, blitter, warper, culler, counters, timer, statistics } = self;
        let submitted = gpu.checked(|| {
            let mut commands = timer.begin(gpu, "frame");
            counters.poll();
            let mut frame = FrameContext {
                viewpoints: views.viewpoints(world, view),
                world,
                clips,
                scene,
                resources,
                counters,
                culler,
                is_resident_current: false,
                is_warmup,
                capture: None,
            };
            let work = views.record(&mut frame, view, blitter, &mut commands);
            if work.uses_counters {
                counters.start_readback(&mut commands);
            } else {
                counters.values = CounterValues::default();
            }
            if let Some(target) = target {
                let source = views.main.picture();
                let destination = &target.create_view(&Default::default());
                let is_scaled = target.size() != source.texture().size();
                let blit = Blit { source, destination, is_scaled, flip: flip(view) };
                match &view.warp {
                    Some(warp) => warper.warp(gpu, &mut commands, warp, blit),
                    None => blitter.blit(gpu, &mut commands, blit),
                }
            }
            let commands = commands.finish();
            scene.finish_picture(resources);
            let scene_work = scene.take_work();
            *statistics = Statistics {
                draw_calls: work.draw_calls,
                triangles: work.indices / 3,
                prepass_triangles: work.prepass_indices / 3,
                render_pipelines: resources.shaders.pipeline_count()
                    + blitter.pipeline_count()
                    + warper.pipeline_count(),
                scene_updates: scene_work.updates,
                cpu_cull_tests: scene_work.cull_tests,
                cpu_light_tests: scene_work.light_tests,
                most_lights_at_a_pixel: work.most_cluster_lights,
                shadow_maps_drawn: work.shadow_maps,
                shadow_maps_restored: work.restored_shadow_maps,
                uploaded_bytes: scene_work.uploaded_bytes + std::mem::take(&mut resources.materials.uploaded_bytes),
                cpu_time: start.elapsed(),
                ..Statistics::default()
            };
            timer.submit(gpu, commands);
        });
        if let Err(cause) = submitted {
            self.report_refusal(&cause);
        }
    }

    /// Waits until the device has finished all that was drawn.
    pub fn finish(&mut self) -> Result<()> {
        self.resources.gpu().finish()?;
        self.take_readbacks();
        Ok(())
    }

    fn take_readbacks(&mut self) {
        self.counters.poll();
        // Reading timestamps panics if the device has just been lost. The next use of the device reports that.
        let gpu = self.resources.gpu();
        _ = gpu.checked(|| self.timer.poll(gpu));
    }

    pub fn pass_times(&self) -> &[PassTime] {
        self.timer.times()
    }

    pub fn statistics(&self) -> Statistics {
        let CounterValues {
            triangles, hidden_triangles, subpixel_triangles, prepass_triangles, overflowed_pixels, ..
        } = self.counters.values;
        Statistics {
            triangles: self.statistics.triangles + u64::from(triangles) + u64::from(subpixel_triangles),
            subpixel_triangles: subpixel_triangles.into(),
            prepass_triangles: self.statistics.prepass_triangles + u64::from(prepass_triangles),
            hidden_triangles: hidden_triangles.into(),
            overflowed_pixels: overflowed_pixels.into(),
            device_time: self.timer.total(),
            ..self.statistics
        }
    }
}

/// Turns the picture the right way up, or as a mirror shows it.
fn flip(view: &View) -> Flip {
    let [mirrors_x, mirrors_y] = view.mirror;
    Flip { vertical: !mirrors_y, horizontal: mirrors_x }
}

/// Warns of a curve or an exposure that was chosen for a pipeline which has no use for them.
fn warn_of_idle_tone_mapping(settings: &Settings, pipeline: &str, loader: &mut Loader) {
    if settings.exposure.is_some() || ![ToneMapping::default(), ToneMapping::None].contains(&settings.tonemap) {
        let cause = format!(
            "the pipeline \"{pipeline}\" has no <ToneMap>, so tone mapping and exposure change nothing; \"physical\" has one"
        );
        loader.warnings.add(WarningKind::Unsupported, &SourceLocation::default(), cause);
    }
}

/// Refuses a shading mode that no shader has, and warns of one that none of the scene's has.
fn check_shading_mode(Resources { materials, loader, .. }: &mut Resources) -> Result<()> {
    fn modes(effect: &Effect) -> impl Iterator<Item = &str> {
        effect.shadings.iter().map(|mode| mode.name.as_str())
    }
    let Some(wanted) = materials.shading_mode() else { return Ok(()) };
    let effects = materials.iter().filter_map(|(_, material)| material.source.effect());
    let mut known: BTreeSet<_> = effects.flat_map(modes).collect();
    if known.contains(wanted) {
        return Ok(());
    }
    let model_shader = loader.material_cache.shader(&loader.content, MODEL_SHADER, &SourceLocation::default())?;
    known.extend(modes(&model_shader.effect));
    if !known.contains(wanted) {
        let cause = format!("the shading \"{wanted}\" is not one of {}", listing(known));
        return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
    }
    let cause = format!("no shader of the scene has the shading \"{wanted}\", so it changes nothing");
    loader.warnings.add(WarningKind::Material, &SourceLocation::default(), cause);
    Ok(())
}
