//! All the viewports of one renderer, and the order in which a frame draws them.

use super::{
    lights, pipeline_file,
    probe_capture::ProbeCapturer,
    reflections::Reflections,
    render_to_texture::TextureCamera,
    viewport::{FrameContext, PictureDesc, Viewport, ViewportSetup},
};
use crate::{
    animation::clips::SceneClips,
    render::{
        device::timing::TimedEncoder,
        draw::{encoder::RecordedWork, targets},
        gpu_scene::GpuScene,
        passes::{blit::Blitter, post::guard_band::GuardBand, shadow_maps::layout::Viewpoint},
        resources::{Resources, materials::MaterialId},
        settings::Settings,
    },
    scene::{
        outputs::{self, DependencyOrder, OutputCamera, Step},
        view::View,
        world::World,
    },
};
use vizir_formats::{
    Result,
    pipeline::{Lighting, Pipeline},
};

/// What a set of views is made from.
#[derive(Clone)]
pub struct ViewSetDesc {
    pub settings: Settings,
    /// The pipeline of the main picture.
    pub pipeline: Pipeline,
    /// The most texels along the side of a shadow map, whatever a pipeline asks for.
    pub max_shadow_side: u32,
    /// For how many picture sizes and guard bands viewports are kept, so that screens can be drawn by turns.
    pub kept_sizes: usize,
}

impl ViewSetDesc {
    /// Returns whether its pipeline lights by reflection probes.
    pub fn can_capture_probes(&self) -> bool {
        self.pipeline.lighting == Lighting::Physical && self.pipeline.has_tone_map()
    }
}

pub struct ViewSet {
    /// The size in its settings is that of `main`.
    pub desc: ViewSetDesc,
    setup: ViewportSetup,
    pub main: Viewport,
    /// Whether `main` has drawn no picture yet.
    is_main_unused: bool,
    /// The picture's viewports of other sizes or guard bands, from the least recently used.
    other_sizes: Vec<Viewport>,
    /// Those of the picture, at any size.
    reflections: Reflections,
    texture_cameras: Vec<TextureCamera>,
    probe_capturer: Option<ProbeCapturer>,
    /// The materials' revision of selections at which the viewports were last found to have the tints that they need.
    tints_checked_at: Option<u64>,
}

impl ViewSet {
    /// The scene must be synced with the world.
    pub fn new(desc: ViewSetDesc, world: &World, scene: &GpuScene, resources: &mut Resources) -> Result<Self> {
        let features = lights::features(world, scene, desc.settings.shadows);
        let mut setup = ViewportSetup {
            settings: desc.settings.clone(),
            features,
            has_probes: features.lighting.has_reflection_probes && desc.can_capture_probes(),
            bake_atlases: scene.baked_light.atlases.clone(),
            environment_cubes: scene.environment_light.cubes.clone(),
            sky: scene.environment_light.sky.clone(),
            max_shadow_side: desc.max_shadow_side,
            shadow_atlases: Vec::new(),
            shelter_map: None,
            a_buffer: Default::default(),
        };
        let mut texture_cameras = Vec::new();
        for camera in outputs::cameras(&world.graph) {
            texture_cameras.push(TextureCamera::new(camera, &desc.pipeline, &mut setup, resources)?);
            // Each camera has its own around it.
            setup.shelter_map = None;
        }
        let main = Viewport::new(&desc.pipeline, PictureDesc::new(desc.settings.size), &mut setup, resources)?;
        let probe_capturer =
            setup.has_probes.then(|| ProbeCapturer::new(&desc.pipeline, &setup, resources)).transpose()?;
        resources.camera_textures.textures = texture_cameras.iter().map(|camera| camera.texture.clone()).collect();
        resources.shaders.retain_up_to(&setup.features.defines(Default::default()));
        resources.load_textures(desc.pipeline.conventions);
        let views = Self {
            reflections: Reflections::new(&desc.pipeline, &setup),
            desc,
            setup,
            main,
            is_main_unused: true,
            other_sizes: Vec::new(),
            texture_cameras,
            probe_capturer,
            tints_checked_at: None,
        };
        views.hold_pipeline_materials(world, resources);
        Ok(views)
    }

    /// Makes all viewports anew if the scene has other kinds of light, or other bakes, environments or cameras, than they
    /// were made for. Then frees the resources that nothing uses any more.
    pub fn sync(&mut self, world: &World, scene: &GpuScene, resources: &mut Resources) -> Result<()> {
        let is_current = self.setup.features == lights::features(world, scene, self.desc.settings.shadows)
            && self.has_needed_tints(resources)
            && self.setup.bake_atlases == scene.baked_light.atlases
            && self.setup.environment_cubes == scene.environment_light.cubes
            && self.texture_cameras.iter().map(|camera| &camera.id).eq(&scene.texture_cameras);
        if !is_current {
            *self = Self::new(self.desc.clone(), world, scene, resources)?;
        } else if self.pipelines().any(pipeline_file::has_light_loop) {
            self.hold_pipeline_materials(world, resources);
        }
        // What has been preloaded for a subscene has no users until its slice is staged.
        let freed = if world.graph.staged_nodes().is_empty() { resources.collect() } else { Vec::new() };
        if !freed.is_empty() {
            let of_cameras = self.texture_cameras.iter_mut().map(|camera| &mut camera.viewport);
            let of_probes = self.probe_capturer.iter_mut().map(|capturer| &mut capturer.viewport);
            for viewport in of_cameras.chain(of_probes).chain(&mut self.other_sizes).chain([&mut self.main]) {
                viewport.evict(&freed, resources);
            }
            let of_cameras = self.texture_cameras.iter_mut().map(|camera| &mut camera.reflections);
            for reflections in of_cameras.chain([&mut self.reflections]) {
                reflections.evict(&freed, resources);
            }
        }
        Ok(())
    }

    /// Returns whether just those viewports have pages of tints whose pipelines have glass to draw into them.
    fn has_needed_tints(&mut self, Resources { materials, .. }: &Resources) -> bool {
        let revision = materials.selections_revision();
        if self.tints_checked_at.replace(revision) == Some(revision) {
            return true;
        }
        let main_pipeline = &self.desc.pipeline;
        let suits = |viewport: &Viewport, pipeline| {
            viewport.has_shadow_tints().is_none_or(|has| has == pipeline_file::has_shadow_tints(pipeline, materials))
        };
        let mut cameras = self.texture_cameras.iter();
        suits(&self.main, main_pipeline)
            && cameras.all(|camera| suits(&camera.viewport, camera.own_pipeline.as_ref().unwrap_or(main_pipeline)))
    }

    /// Returns where the view is taken from, and the cameras that may render to textures for it.
    pub fn viewpoints(&self, world: &World, view: &View) -> Vec<Viewpoint> {
        let cameras = self.texture_cameras.iter().filter_map(|camera| OutputCamera::of(&world.graph, camera.id));
        let of_cameras = cameras
            .filter(|camera| camera.node.is_shown())
            .map(|camera| Viewpoint::of(&camera.view(&world.graph), camera.output.size));
        of_cameras.chain([Viewpoint::of(view, self.main.size())]).collect()
    }

    /// Captures the reflection probes that are out of date, and returns their number.
    pub fn capture_probes(
        &mut self,
        world: &World,
        clips: &SceneClips,
        scene: &mut GpuScene,
        resources: &mut Resources,
    ) -> usize {
        self.probe_capturer.as_mut().map_or(0, |capturer| capturer.update(world, clips, scene, resources))
    }

    /// Empties the caches of shadow and shelter maps, after a frame that the device may not have drawn.
    pub fn forget_shadows(&self) {
        for atlas in &self.setup.shadow_atlases {
            atlas.lock().forget();
        }
        let of_cameras = self.texture_cameras.iter().map(|camera| &camera.viewport);
        of_cameras.chain([&self.main]).for_each(Viewport::forget_shelter);
    }

    fn pipelines(&self) -> impl Iterator<Item = &Pipeline> {
        self.texture_cameras.iter().filter_map(|camera| camera.own_pipeline.as_ref()).chain([&self.desc.pipeline])
    }

    /// Keeps the materials loaded that passes use without any instance. The passes report those that cannot be.
    fn hold_pipeline_materials(&self, world: &World, resources: &mut Resources) {
        let has_light_loop = self.pipelines().any(pipeline_file::has_light_loop);
        let lights = world.live_lights().filter(|_| has_light_loop);
        let of_lights = lights.filter_map(|light| Some((&light.node.place, light.light.desc.material.as_ref()?)));
        let names = self.pipelines().flat_map(pipeline_file::materials).chain(of_lights);
        let Resources { materials, loader, .. } = resources;
        let held: Vec<MaterialId> =
            names.filter_map(|(place, name)| materials.load(loader, name, place).ok()).collect();
        resources.set_pipeline_materials(held);
    }

    /// Changes the picture's size.
    pub fn resize(&mut self, size: [u32; 2], resources: &mut Resources) -> Result<()> {
        if size == self.main.size() {
            return Ok(());
        }
        let kept = self.other_sizes.iter().find(|viewport| viewport.size() == size);
        self.switch_to(kept.map_or(PictureDesc::new(size), |viewport| viewport.desc), resources)?;
        self.desc.settings.size = size;
        Ok(())
    }

    /// Gives the picture the guard band that a view needs. An off-axis one may be one of several that meet.
    pub fn fit_guard_band(&mut self, view: &View, resources: &mut Resources) -> Result<()> {
        let ViewSetDesc { settings, pipeline, .. } = &self.desc;
        let mut desc = PictureDesc::new(settings.size);
        let has_effects = settings.bloom || settings.ambient_occlusion;
        if view.is_off_axis() && has_effects && targets::is_only_tone_mapped(pipeline) {
            let max_side = resources.gpu().device.limits().max_texture_dimension_2d;
            desc.guard = GuardBand::new(&view.camera(desc.size), desc.size, max_side);
        }
        if desc != self.main.desc {
            self.switch_to(desc, resources)?;
        }
        self.is_main_unused = false;
        Ok(())
    }

    fn switch_to(&mut self, desc: PictureDesc, resources: &mut Resources) -> Result<()> {
        let kept = self.other_sizes.iter().position(|viewport| viewport.desc == desc);
        let viewport = match kept {
            Some(index) => self.other_sizes.remove(index),
            None => Viewport::new(&self.desc.pipeline, desc, &mut self.setup, resources)?,
        };
        let previous = std::mem::replace(&mut self.main, viewport);
        // One that only lacked the guard band must not take the place of another screen's.
        if !(self.is_main_unused && previous.size() == desc.size) {
            self.other_sizes.push(previous);
        }
        self.is_main_unused = kept.is_none();
        self.other_sizes.drain(..(self.other_sizes.len() + 1).saturating_sub(self.desc.kept_sizes));
        Ok(())
    }

    /// Records a view into the main viewport's picture, after the camera textures and reflections that it shows.
    pub fn record(
        &mut self,
        frame: &mut FrameContext,
        view: &View,
        blitter: &mut Blitter,
        commands: &mut TimedEncoder,
    ) -> RecordedWork {
        let mut work = RecordedWork::default();
        let shown = self.reflections.plan(&mut self.main, frame, view);
        let shown = if frame.is_warmup { frame.scene.texture_cameras.clone() } else { shown };
        let mut order = DependencyOrder::new(shown);
        while let Some(step @ (Step::Plan(id) | Step::Draw(id))) = order.next() {
            let Some(camera) = self.texture_cameras.iter_mut().find(|camera| camera.id == id) else { continue };
            match step {
                Step::Plan(_) => {
                    camera.clear(commands);
                    if let Some(shown) = camera.plan(frame, view.time) {
                        order.draw_after(id, shown);
                    }
                }
                Step::Draw(_) => camera.encode(frame, view.time, blitter, commands, &mut work),
            }
        }
        self.reflections.encode(&mut self.main, frame, view, commands, &mut work);
        work
    }
}
