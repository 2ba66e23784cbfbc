//! A viewport: one pipeline at one size, which draws a view into a picture of its own.

use super::{
    atmosphere::ViewAtmosphere,
    lights,
    passes::{self, PassInputs, PipelinePass, ShadowTargets, WallRelation},
    pipeline_file,
};
use crate::{
    animation::clips::SceneClips,
    model::{bounds::Aabb, camera::Camera, weather::shelter::ShelterLayer},
    render::{
        cull::{compute::ComputeCuller, culler::Culler, lod::LodSelector, rooms::OccluderTable},
        device::{counters::Counters, gpu::Gpu, target::RenderTarget, timing::TimedEncoder},
        draw::{
            clusters::ClusterBuilder,
            context::{PlanContext, ViewInputs},
            conventions::DrawConventions,
            encoder::{PassEncoder, RecordedWork},
            frame_buffers::{FrameBuffers, FrameTextures, ShadowMapViews},
            lighting::{LightPacker, SceneFeatures},
            plan::FramePlan,
            reflection::{self, Reflection, ReflectorKind},
            targets::Targets,
        },
        gpu_scene::{
            GpuScene, baked_light::BakeAtlases, draw_order::BatchRanks, environment_light, instance::RenderInstance,
            instance_set::InstanceSet, provider::ViewContext, reflection_probes::Capture, sky::SkyTextures,
        },
        horde3d::light_loops,
        passes::oit::a_buffer::SharedABuffer,
        passes::post::{guard_band::GuardBand, reflection_map::ReflectionMapPass},
        passes::shadow_maps::{
            atlas::{AtlasTargets, SharedAtlas},
            layout::Viewpoint,
        },
        passes::shelter::ShelterMap,
        resources::{Resources, materials::MaterialId},
        settings::Settings,
        shader::interface::FrameUniforms,
    },
    scene::{view::View, world::World},
};
use bytemuck::Zeroable;
use glam::DVec3;
use vizir_formats::{
    Result, SourceLocation,
    pipeline::{DrawKind, Lighting, Pipeline},
};

/// What all the viewports of a scene are made for, and what they share. When the scene's features or bakes change, all
/// are made anew.
#[derive(Clone)]
pub struct ViewportSetup {
    pub settings: Settings,
    pub features: SceneFeatures,
    pub bake_atlases: BakeAtlases,
    pub environment_cubes: wgpu::TextureView,
    pub sky: SkyTextures,
    /// Whether reflection probes are captured.
    pub has_probes: bool,
    /// The most texels along the side of a shadow map, whatever the pipeline asks for.
    pub max_shadow_side: u32,
    /// One for each size of page.
    pub shadow_atlases: Vec<SharedAtlas>,
    /// Under a sky, the first viewport makes it.
    pub shelter_map: Option<ShelterMap>,
    pub a_buffer: SharedABuffer,
}

impl ViewportSetup {
    fn shadow_atlas(&mut self, gpu: &Gpu, wanted_side: u32, place: &SourceLocation) -> Result<SharedAtlas> {
        let side = wanted_side.min(self.max_shadow_side);
        if let Some(atlas) = self.shadow_atlases.iter().find(|atlas| atlas.lock().side() == side) {
            return Ok(atlas.clone());
        }
        let atlas = SharedAtlas::new(gpu, self.features.shadow_pages, side, place)?;
        atlas.lock().warns = side == wanted_side;
        self.shadow_atlases.push(atlas.clone());
        Ok(atlas)
    }
}

/// What every view of one frame is drawn from.
pub struct FrameContext<'a> {
    pub world: &'a World,
    pub clips: &'a SceneClips,
    /// The shadow atlas is shared out for all of them together.
    pub viewpoints: Vec<Viewpoint>,
    pub scene: &'a mut GpuScene,
    pub resources: &'a mut Resources,
    pub counters: &'a Counters,
    /// `None` if the device cannot cull, or the scene is too large for that.
    pub culler: &'a mut Option<ComputeCuller>,
    /// The resident scene is uploaded for the first view that needs it, and serves the others as it is.
    pub is_resident_current: bool,
    /// All that could ever be drawn is compiled, checked and allocated, and next to no pixel is drawn.
    pub is_warmup: bool,
    /// Present while a reflection probe is drawn.
    pub capture: Option<Capture<'a>>,
}

impl FrameContext<'_> {
    /// Returns whether the device can cull the resident instances. The scene must be prepared for a view.
    fn upload_resident(&mut self) -> bool {
        if let Some(culler) = self.culler.as_mut().filter(|_| !self.is_resident_current) {
            self.is_resident_current = true;
            let resident = self.scene.upload_resident(self.resources);
            if resident.and_then(|resident| culler.prepare(self.resources.gpu(), resident)).is_none() {
                self.scene.drop_resident();
                *self.culler = None;
            }
        }
        self.culler.is_some()
    }
}

/// The picture that a viewport makes.
#[derive(Clone, Copy, PartialEq)]
pub struct PictureDesc {
    pub size: [u32; 2],
    pub guard: GuardBand,
    /// Its pipeline's `ToneMap` leaves linear light with no exposure, bloom or curve, since another picture will give it those.
    pub is_linear: bool,
    /// Present if a mirror or water shows it.
    pub reflection: Option<ReflectorKind>,
}

/// What a viewport is to draw of a view.
#[derive(Clone, Copy)]
pub struct ViewRequest<'a> {
    /// It sees the guard band too.
    pub camera: Camera,
    pub has_overlays: bool,
    /// What mirrors and water show.
    pub reflections: &'a [Reflection],
    /// For a reflection, the number of its reflector, which is left out.
    pub reflector: Option<u32>,
    /// False if a view that is recorded earlier brings the shelter map up to date.
    pub draws_shelter: bool,
}

impl ViewRequest<'_> {
    pub fn of_reflection(&Reflection { node, camera, .. }: &Reflection, is_first: bool) -> Self {
        Self { camera, has_overlays: false, reflections: &[], reflector: Some(node), draws_shelter: is_first }
    }
}

impl PictureDesc {
    /// Returns one for a screen, with no guard band.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, guard: GuardBand::default(), is_linear: false, reflection: None }
    }
}

pub struct Viewport {
    pub desc: PictureDesc,
    /// A reflection's picture, unless its pipeline's targets cannot give one.
    pub reflection_map: Option<wgpu::TextureView>,
    /// The numbers of the reflectors whose pictures the last plan shows.
    shown_reflectors: Vec<u32>,
    lighting: Lighting,
    has_tone_map: bool,
    stated_exposure: Option<f64>,
    conventions: DrawConventions,
    features: SceneFeatures,
    uses_lods: bool,
    reads_probes: bool,
    can_be_gpu_driven: bool,
    has_light_loop: bool,
    /// Present if its pipeline has `DrawShadows`, and some light casts shadows.
    shadow_atlas: Option<AtlasTargets>,
    /// Present under a sky.
    shelter_map: Option<ShelterMap>,
    clusters: ClusterBuilder,
    targets: Targets,
    passes: Vec<PipelinePass>,
    plan: FramePlan,
    batch_ranks: BatchRanks,
    buffers: FrameBuffers,
}

/// Creation.
impl Viewport {
    pub fn new(
        pipeline: &Pipeline,
        desc: PictureDesc,
        setup: &mut ViewportSetup,
        resources: &mut Resources,
    ) -> Result<Self> {
        let gpu = &resources.gpu().clone();
        let PictureDesc { size, guard, is_linear, reflection } = desc;
        let mut conventions = pipeline_file::conventions(pipeline);
        if is_linear {
            conventions.picture_format = wgpu::TextureFormat::Rgba16Float;
        }
        let mut targets = Targets::new(gpu, pipeline, &conventions, size, guard.around(size), setup.settings.msaa)?;
        let placeholders = ShadowMapViews::placeholders(gpu);
        let mut shadow_maps = placeholders.clone();
        let mut shadow_targets = ShadowTargets::default();
        let page_count = setup.features.shadow_pages.count();
        for (place, subject) in pipeline_file::subjects(pipeline).filter(|_| page_count > 0) {
            match *subject {
                DrawKind::ForwardLights(true) | DrawKind::DeferredLights(true)
                    if shadow_targets.light_loop.is_none() =>
                {
                    let target = light_loops::create_shadow_map(gpu, place)?;
                    shadow_maps.light_loop = target.depth.clone().unwrap_or(shadow_maps.light_loop);
                    shadow_targets.light_loop = Some(targets.add(target));
                }
                DrawKind::Shadows(side) if shadow_targets.atlas.is_none() => {
                    let atlas = setup.shadow_atlas(gpu, side, place)?;
                    let mut add_pages = |texture: &wgpu::Texture, view: &mut wgpu::TextureView| -> Vec<_> {
                        let dimension = Some(wgpu::TextureViewDimension::D2Array);
                        *view = texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
                        (0..page_count).map(|page| targets.add(RenderTarget::shadow_page(texture, page))).collect()
                    };
                    let depths = add_pages(&atlas.lock().depths, &mut shadow_maps.layers);
                    let mut tints = Vec::new();
                    if pipeline_file::has_shadow_tints(pipeline, &resources.materials) {
                        tints = add_pages(&atlas.lock().tints(gpu, place)?, &mut shadow_maps.tints);
                    }
                    shadow_targets.atlas = Some(AtlasTargets { atlas, depths, tints });
                }
                _ => {}
            }
        }
        if setup.features.lighting.has_sky {
            let map = setup.shelter_map.clone().map_or_else(|| ShelterMap::new(gpu, setup.max_shadow_side), Ok)?;
            shadow_maps.shelter = setup.shelter_map.insert(map.clone()).texture.create_view(&Default::default());
            let layers =
                ShelterLayer::ALL.map(|layer| targets.add(RenderTarget::shadow_page(&map.texture, layer as u32)));
            shadow_targets.shelter = Some((map, layers));
        }
        let inputs = PassInputs {
            settings: &setup.settings,
            conventions,
            defines: &setup.features.defines(pipeline.lighting),
            targets: &targets,
            shadow_targets: &shadow_targets,
            a_buffer: &setup.a_buffer,
            is_linear,
        };
        let mut passes = passes::build(pipeline, inputs, resources);
        let last_pass = reflection.and_then(|kind| {
            ReflectionMapPass::new(
                gpu,
                &targets,
                pipeline_file::scene_commands(pipeline)?.1,
                kind != ReflectorKind::FlatMirror,
            )
        });
        let reflection_map = last_pass.as_ref().map(|pass| pass.copy.view.clone());
        passes.extend(last_pass.map(|pass| PipelinePass { pass: Box::new(pass), walls: WallRelation::Unrelated }));
        let textures = FrameTextures {
            shadow_maps,
            placeholders,
            bakes: setup.bake_atlases.clone(),
            environment_cubes: setup.environment_cubes.clone(),
            sky: setup.sky.clone(),
            dfg_table: environment_light::dfg_table(gpu, pipeline.lighting == Lighting::Physical),
        };
        Ok(Self {
            desc,
            reflection_map,
            shown_reflectors: Vec::new(),
            lighting: pipeline.lighting,
            has_tone_map: pipeline.has_tone_map(),
            stated_exposure: setup.settings.exposure,
            conventions,
            features: setup.features,
            reads_probes: setup.has_probes,
            uses_lods: setup.settings.levels_of_detail,
            can_be_gpu_driven: pipeline_file::can_be_gpu_driven(pipeline),
            has_light_loop: pipeline_file::has_light_loop(pipeline),
            shadow_atlas: shadow_targets.atlas,
            shelter_map: shadow_targets.shelter.map(|(map, _)| map),
            clusters: ClusterBuilder::default(),
            targets,
            passes,
            plan: FramePlan::default(),
            batch_ranks: BatchRanks::default(),
            buffers: FrameBuffers::new(
                gpu,
                resources.shaders.frame_layouts.for_defines(&setup.features.defines(pipeline.lighting)),
                textures,
            ),
        })
    }

    /// Drops all that it holds of materials that have been freed.
    pub fn evict(&mut self, freed: &[MaterialId], resources: &Resources) {
        for PipelinePass { pass, .. } in &mut self.passes {
            pass.evict(freed, resources);
        }
        self.plan.clear();
    }

    /// Has its shelter map drawn anew.
    pub fn forget_shelter(&self) {
        self.shelter_map.iter().for_each(ShelterMap::forget);
    }

    pub fn size(&self) -> [u32; 2] {
        self.desc.size
    }

    /// Returns the size with the guard band.
    pub fn scene_size(&self) -> [u32; 2] {
        self.desc.guard.around(self.desc.size)
    }

    /// Returns whether the last plan shows a reflection. Walls may hide one that is in the frustum.
    pub fn shows_reflection(&self, reflection: &Reflection) -> bool {
        self.shown_reflectors.contains(&reflection.node)
    }

    pub fn samples(&self) -> u32 {
        self.targets.max_samples()
    }

    /// Returns whether it draws the shadows of glass, or `None` if it has no shadow atlas.
    pub fn has_shadow_tints(&self) -> Option<bool> {
        self.shadow_atlas.as_ref().map(|targets| !targets.tints.is_empty())
    }

    /// Returns the finished picture, with its bottom row first.
    pub fn picture(&self) -> &wgpu::TextureView {
        self.targets.picture()
    }

    /// Returns the materials that the last plan draws with. Some come several times.
    pub fn drawn_materials(&self) -> &[MaterialId] {
        &self.plan.drawn_materials
    }
}

/// Drawing.
impl Viewport {
    /// Returns the request for a view as it is, with no reflections.
    pub fn request(&self, view: &View, has_overlays: bool) -> ViewRequest<'static> {
        let PictureDesc { size, guard, .. } = self.desc;
        ViewRequest {
            camera: guard.widen(view.camera(size), size),
            has_overlays,
            reflections: &[],
            reflector: None,
            draws_shelter: true,
        }
    }

    /// Culls a view, has each pass plan its work, and uploads the frame's data.
    pub fn plan(&mut self, frame: &mut FrameContext, view: &View, request: ViewRequest) {
        let _span = tracing::trace_span!("plan_view").entered();
        let FrameContext { world, clips, is_warmup, capture, .. } = *frame;
        let subset = capture.map(|capture| capture.contents);
        let ViewRequest { camera, has_overlays, reflections, reflector, draws_shelter } = request;
        let picture_size = self.size();
        let size = self.scene_size();
        let origin = if self.conventions.is_eye_relative { camera.position } else { DVec3::ZERO };
        let is_in_water = self.desc.reflection == Some(ReflectorKind::Water);
        self.plan.clear();
        let mut view_context = ViewContext {
            clips,
            rows: &mut self.plan.data.rows,
            time: view.time,
            camera: &camera,
            eye: camera.position,
            real_eye: view.eye().position,
            forward: camera.forward(),
            origin,
            size: picture_size,
            camera_size: size,
            is_warmup,
            is_in_water,
            has_overlays,
            is_probe: capture.is_some(),
            reach: subset.map_or(Aabb::EVERYWHERE, |subset| subset.reach),
        };
        frame.scene.prepare_view(world, &mut view_context, frame.resources);
        if self.shadow_atlas.is_some() || self.shelter_map.is_some() {
            frame.scene.log_changes();
        }
        let is_gpu_driven = self.can_be_gpu_driven && frame.upload_resident();
        let compute_culler = frame.culler.as_ref().filter(|_| is_gpu_driven);

        let scene = &*frame.scene;
        let culler = Culler { scene, is_on: !is_warmup, is_gpu_driven, subset };
        let scene_bounds = culler.scene_bounds();
        let camera = camera.fitted_to(&scene_bounds);
        let occluders = self.occluders(culler, frame.resources);
        let mut visibility = culler.visible(&camera, size, &occluders, frame.resources);
        if let Some(reflector) = reflector {
            visibility.queued.retain(|instance| instance.node_number() != reflector);
        }
        self.bind_reflections(reflections, &visibility.queued, frame.resources);
        let overlays = scene.overlay_sets().filter(|_| has_overlays).flat_map(InstanceSet::iter);
        let overlays: Vec<_> = overlays.filter(|overlay| is_warmup || overlay.is_visible()).collect();

        let mut uniforms = FrameUniforms::zeroed();
        uniforms.set_camera(&camera, camera.clip_from_view(), origin, self.conventions.reversed_depth);
        uniforms.time = view.time as f32;
        let rows = &mut self.plan.data.rows;
        let inner = scene.baked_light.write_grids(world, &scene.lights.unbounded, origin, &mut uniforms, rows);
        // A light loop's lights reach to their radius, however dim they are there.
        let frustum = (!is_warmup && !self.has_light_loop).then_some(&visibility.frustum);
        let mut lights = lights::view_lights(world, scene, frustum, &inner);
        lights.retain(|light| is_warmup || lights::is_on(light, world, capture));
        let light_unit = lights::unit(world, self.lighting, capture);
        let is_pre_exposed = self.lighting == Lighting::Physical && self.has_tone_map;
        uniforms.pre_exposure = if is_pre_exposed { light_unit.pre_exposure(self.stated_exposure) } else { 1.0 };
        for light in &mut lights {
            light.light = light.light.in_unit(light_unit);
        }
        if let Some(AtlasTargets { atlas, .. }) = &self.shadow_atlas {
            let is_in_subset = |id| subset.is_none_or(|subset| subset.has_light(id));
            let mut atlas = atlas.lock();
            atlas.lay_out(world, &scene.lights, is_in_subset, &frame.viewpoints, &mut frame.resources.loader.warnings);
            lights::assign_shadow_layers(&mut lights, &atlas.layout, &camera, &scene_bounds, culler);
        }
        let packer = LightPacker {
            features: self.features,
            camera: &camera,
            head_rotation: view.rotation,
            origin,
            air: world.beam_air(),
        };
        packer.pack(&lights, &mut self.clusters, &mut uniforms, &mut self.plan.data);
        let lod = LodSelector::new(&camera, size[1], self.uses_lods && !is_warmup);
        let mirrored_eye = self.desc.reflection.map(|_| camera.position);
        let atmosphere = ViewAtmosphere { world, eye: view.eye().position, origin, mirrored_eye, is_in_water, capture };
        atmosphere.write_uniforms(scene, &lod, &mut uniforms);
        atmosphere.write_interiors(&visibility.frustum, &mut uniforms, &mut self.plan.data.rows);
        if self.reads_probes {
            scene.reflection_probes.write_rows(
                &visibility.frustum,
                origin,
                capture,
                &mut uniforms,
                &mut self.plan.data.rows,
            );
        }
        reflection::write_rows(reflections, origin, &mut uniforms, &mut self.plan.data.rows);

        let inputs = ViewInputs {
            scene,
            scene_bounds,
            targets: &self.targets,
            conventions: self.conventions,
            camera,
            origin,
            uniforms,
            lod: if capture.is_some() { lod.without_limits() } else { lod },
            subset,
            visibility: &visibility,
            overlays: &overlays,
            lights: &lights,
            light_unit,
            camera_texture_gain: (capture.is_none() && self.desc.reflection.is_none())
                .then(|| world.camera_texture_gain(camera.position)),
            shelter: atmosphere.shelter().filter(|_| draws_shelter),
            is_warmup,
            cull_layout: compute_culler.map(|culler| culler.layout),
            counted: frame.counters.values,
            is_count_new: !frame.counters.is_reading(),
        };
        self.batch_ranks.validate(&scene.draw_order);
        let mut context = PlanContext {
            view: &inputs,
            plan: &mut self.plan,
            resources: frame.resources,
            batch_ranks: &mut self.batch_ranks,
        };
        for pass in &mut self.passes {
            plan_pass(pass, &mut context, atmosphere.is_weathered(), self.shelter_map.is_some());
        }
        self.buffers.upload(frame.resources.gpu(), &self.plan.data, compute_culler.map(|culler| &culler.instances));
    }

    /// Gives the materials of the reflectors among some instances their pictures.
    fn bind_reflections(&mut self, reflections: &[Reflection], instances: &[&RenderInstance], resources: &Resources) {
        self.shown_reflectors.clear();
        let mut maps = Vec::new();
        for Reflection { node, map, .. } in reflections {
            if let Some(instance) = instances.iter().find(|instance| instance.node_number() == *node) {
                self.shown_reflectors.push(*node);
                maps.push((resources.batches[instance.batch()].material, map.clone()));
            }
        }
        for technique in self.passes.iter_mut().flat_map(|pass| pass.pass.techniques()) {
            technique.set_reflections(&maps);
        }
    }

    /// Returns which materials hide a room from the camera, and which show through walls.
    fn occluders(&mut self, culler: Culler, resources: &mut Resources) -> OccluderTable {
        let mut table = OccluderTable::new(self.conventions.corrects_mirrored_winding);
        for PipelinePass { pass, walls } in &mut self.passes {
            for technique in
                pass.techniques().iter_mut().filter(|_| culler.uses_rooms() && *walls != WallRelation::Unrelated)
            {
                let has_wall_depth = *walls == WallRelation::SharesDepth;
                technique.describe_occlusion(&mut table, has_wall_depth, &culler.scene.draw_order, resources);
            }
        }
        table
    }

    /// Returns false if it must be planned again, as a view that was recorded meanwhile has drawn over its shadow maps.
    pub fn is_plan_current(&self) -> bool {
        self.passes.iter().all(|pass| pass.pass.is_plan_current())
    }

    /// Records what was last planned, and adds that to `work`.
    pub fn encode(&self, frame: &FrameContext, commands: &mut TimedEncoder, work: &mut RecordedWork) {
        let _span = tracing::trace_span!("encode_view").entered();
        work.most_cluster_lights = work.most_cluster_lights.max(self.plan.data.most_cluster_lights);
        self.plan.encode(&mut PassEncoder {
            gpu: frame.resources.gpu(),
            commands,
            meshes: &frame.resources.meshes,
            targets: &self.targets,
            frame: &self.buffers,
            draws: &self.plan.data.draws,
            culler: frame.culler.as_ref(),
            counters: &frame.counters.buffer,
            is_warmup: frame.is_warmup,
            work,
        });
    }
}

/// Plans a pass for dry surfaces, or wet and white ones. Under a sky, a warm-up draws the scene both ways, so that a change of
/// weather compiles nothing.
fn plan_pass(
    PipelinePass { pass, walls }: &mut PipelinePass,
    context: &mut PlanContext,
    is_weathered: bool,
    has_sky: bool,
) {
    if *walls == WallRelation::Unrelated {
        return pass.plan(context);
    }
    let other = (context.view.is_warmup && has_sky).then_some(!is_weathered);
    for is_weathered in other.into_iter().chain([is_weathered]) {
        pass.techniques().iter_mut().for_each(|technique| technique.state.is_weathered = is_weathered);
        pass.plan(context);
    }
}
