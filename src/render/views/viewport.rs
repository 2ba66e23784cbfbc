//! A viewport: one pipeline at one size, which draws a view into a picture of its own.

use super::{
    lights,
    passes::{self, PassInputs, PipelinePass, ShadowTargets, WallRelation},
    pipeline_file,
};
use crate::{
    animation::clips::SceneClips,
    model::{bounds::Aabb, camera::Camera, exposure::LightUnit},
    render::{
        cull::{compute::ComputeCuller, culler::Culler, lod::LodSelector, rooms::OccluderTable},
        device::{
            counters::Counters,
            gpu::{Gpu, texture_2d},
            target::{DEPTH_FORMAT, RenderTarget},
            timing::TimedEncoder,
        },
        draw::{
            context::{PlanContext, ViewInputs},
            conventions::DrawConventions,
            encoder::{PassEncoder, RecordedWork},
            frame_buffers::{FrameBuffers, FrameTextures, ShadowMapViews},
            lighting::{self, LightPacker, SceneFeatures, ViewLight},
            plan::FramePlan,
            targets::Targets,
        },
        gpu_scene::{
            GpuScene, baked_light::BakeAtlases, draw_order::BatchRanks, environment_light, instance_set::InstanceSet,
            provider::ViewContext,
        },
        horde3d::light_loops,
        passes::{
            post::guard_band::GuardBand,
            shadow_maps::{cascades::Cascades, layers},
        },
        resources::{Resources, materials::MaterialId},
        settings::Settings,
        shader::interface::FrameUniforms,
    },
    scene::{bakes::InnerScenes, view::View, world::World},
};
use bytemuck::Zeroable;
use glam::DVec3;
use vizir_formats::{
    ErrorKind, Result, SourceLocation, WarningKind,
    pipeline::{DrawKind, Lighting, Pipeline},
    scene::LightKind,
};

/// What all the viewports of a scene are made for, and what they share. When the scene's features or bakes change, all
/// are made anew.
pub struct ViewportSetup {
    pub settings: Settings,
    pub features: SceneFeatures,
    pub bake_atlases: BakeAtlases,
    pub environment_cubes: wgpu::TextureView,
    /// The most texels along the side of a shadow map, whatever the pipeline asks for.
    pub max_shadow_side: u32,
    /// Each viewport draws its shadow maps just before it reads them, so all of one size share a texture.
    pub shadow_maps: Vec<wgpu::Texture>,
}

impl ViewportSetup {
    fn shadow_maps(&mut self, gpu: &Gpu, side: u32, place: &SourceLocation) -> Result<wgpu::Texture> {
        let side = side.min(self.max_shadow_side);
        if let Some(texture) = self.shadow_maps.iter().find(|texture| texture.width() == side) {
            return Ok(texture.clone());
        }
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let mut descriptor = texture_2d("shadow maps", [side; 2], DEPTH_FORMAT, usage);
        descriptor.size.depth_or_array_layers = self.features.shadow_layers;
        let texture = gpu.checked(|| gpu.device.create_texture(&descriptor)).map_err(|cause| {
            place.error(format!("cannot make the shadow maps: {cause}")).with_kind(ErrorKind::Unsupported)
        })?;
        self.shadow_maps.push(texture.clone());
        Ok(texture)
    }
}

/// What every view of one frame is drawn from.
pub struct FrameContext<'a> {
    pub world: &'a World,
    pub clips: &'a SceneClips,
    pub scene: &'a mut GpuScene,
    pub resources: &'a mut Resources,
    pub counters: &'a Counters,
    /// `None` if the device cannot cull, or the scene is too large for that.
    pub culler: &'a mut Option<ComputeCuller>,
    /// The resident scene is uploaded for the first view that needs it, and serves the others as it is.
    pub is_resident_current: bool,
    /// All that could ever be drawn is compiled, checked and allocated, and next to no pixel is drawn.
    pub is_warmup: bool,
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
}

impl PictureDesc {
    /// Returns one for a screen, with no guard band.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, guard: GuardBand::default(), is_linear: false }
    }
}

pub struct Viewport {
    pub desc: PictureDesc,
    lighting: Lighting,
    conventions: DrawConventions,
    features: SceneFeatures,
    uses_lods: bool,
    can_be_gpu_driven: bool,
    /// Its pipeline draws the layered shadow maps, and some light has layers.
    has_shadow_layers: bool,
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
        world: &World,
        resources: &mut Resources,
    ) -> Result<Self> {
        let gpu = &resources.gpu().clone();
        let PictureDesc { size, guard, is_linear } = desc;
        let mut conventions = pipeline_file::conventions(pipeline);
        if is_linear {
            conventions.picture_format = wgpu::TextureFormat::Rgba16Float;
        }
        let mut targets = Targets::new(gpu, pipeline, &conventions, size, guard.around(size), setup.settings.msaa)?;
        let placeholders = ShadowMapViews::placeholders(gpu);
        let mut shadow_maps = placeholders.clone();
        let mut shadow_targets = ShadowTargets::default();
        let layer_count = setup.features.shadow_layers;
        for (place, subject) in pipeline_file::subjects(pipeline).filter(|_| layer_count > 0) {
            match *subject {
                DrawKind::ForwardLights(true) | DrawKind::DeferredLights(true)
                    if shadow_targets.light_loop.is_none() =>
                {
                    let target = light_loops::create_shadow_map(gpu, place)?;
                    shadow_maps.light_loop = target.depth.clone().unwrap_or(shadow_maps.light_loop);
                    shadow_targets.light_loop = Some(targets.add(target));
                }
                DrawKind::Shadows(side) if shadow_targets.layers.is_empty() => {
                    let texture = setup.shadow_maps(gpu, side, place)?;
                    let layers = (0..layer_count).map(|layer| RenderTarget::shadow_layer(&texture, layer));
                    shadow_targets.layers = layers.map(|target| targets.add(target)).collect();
                    let dimension = Some(wgpu::TextureViewDimension::D2Array);
                    shadow_maps.layers =
                        texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
                    warn_of_lights_without_layers(world, resources);
                }
                _ => {}
            }
        }
        let inputs = PassInputs {
            settings: &setup.settings,
            conventions,
            defines: &setup.features.defines(pipeline.lighting),
            targets: &targets,
            shadow_targets: &shadow_targets,
            is_linear,
        };
        let passes = passes::build(pipeline, inputs, resources);
        let textures = FrameTextures {
            shadow_maps,
            placeholders,
            bakes: setup.bake_atlases.clone(),
            environment_cubes: setup.environment_cubes.clone(),
            dfg_table: environment_light::dfg_table(gpu, pipeline.lighting == Lighting::Physical),
        };
        Ok(Self {
            desc,
            lighting: pipeline.lighting,
            conventions,
            features: setup.features,
            uses_lods: setup.settings.levels_of_detail,
            can_be_gpu_driven: pipeline_file::can_be_gpu_driven(pipeline),
            has_shadow_layers: !shadow_targets.layers.is_empty(),
            targets,
            passes,
            plan: FramePlan::default(),
            batch_ranks: BatchRanks::default(),
            buffers: FrameBuffers::new(gpu, resources.shaders.frame_layouts.for_defines(&setup.features.defines(pipeline.lighting)), textures),
        })
    }

    /// Drops all that it holds of materials that have been freed.
    pub fn evict(&mut self, freed: &[MaterialId], resources: &Resources) {
        for PipelinePass { pass, .. } in &mut self.passes {
            pass.evict(freed, resources);
        }
        self.plan.clear();
    }

    pub fn size(&self) -> [u32; 2] {
        self.desc.size
    }

    pub fn samples(&self) -> u32 {
        self.targets.max_samples()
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
    /// Culls a view, has each pass plan its work, and uploads the frame's data.
    pub fn plan(&mut self, frame: &mut FrameContext, view: &View, has_overlays: bool) {
        let _span = tracing::trace_span!("plan_view").entered();
        let FrameContext { world, clips, is_warmup, .. } = *frame;
        let PictureDesc { size: picture_size, guard, .. } = self.desc;
        let size = guard.around(picture_size);
        let camera = guard.widen(view.camera(picture_size), picture_size);
        let origin = if self.conventions.is_eye_relative { camera.position } else { DVec3::ZERO };
        self.plan.clear();
        let mut view_context = ViewContext {
            clips,
            rows: &mut self.plan.data.rows,
            time: view.time,
            eye: camera.position,
            forward: camera.forward(),
            origin,
            size: picture_size,
            has_overlays,
        };
        frame.scene.prepare_view(world, &mut view_context, frame.resources);
        let is_gpu_driven = self.can_be_gpu_driven && frame.upload_resident();
        let compute_culler = frame.culler.as_ref().filter(|_| is_gpu_driven);

        let scene = &*frame.scene;
        let culler = Culler { scene, is_on: !is_warmup, is_gpu_driven };
        let scene_bounds = culler.scene_bounds();
        let camera = camera.fitted_to(&scene_bounds);
        let occluders = self.occluders(culler, frame.resources);
        let visibility = culler.visible(&camera, size, &occluders, frame.resources);
        let overlays = scene.overlay_sets().filter(|_| has_overlays).flat_map(InstanceSet::iter);
        let overlays: Vec<_> = overlays.filter(|overlay| is_warmup || overlay.is_visible()).collect();

        let mut uniforms = FrameUniforms::zeroed();
        uniforms.set_camera(&camera, camera.clip_from_view(), origin, self.conventions.reversed_depth);
        uniforms.time = view.time as f32;
        let live_lights: Vec<_> = world.live_lights().map(|light| light.id).collect();
        let inner = scene.baked_light.write_grids(world, &live_lights, origin, &mut uniforms, &mut self.plan.data.rows);
        let mut lights = lights::view_lights(world, &inner);
        lights.retain(|light| is_warmup || light.node.is_shown());
        let light_unit = match self.lighting {
            Lighting::Physical => world.physical_light_unit(),
            Lighting::BlinnPhong => LightUnit::default(),
        };
        for light in &mut lights {
            light.light = light.light.in_unit(light_unit);
            if !self.has_shadow_layers {
                light.shadow_layers = 0..0;
            } else if !is_warmup {
                drop_unused_cascades(light, &camera, &scene_bounds, culler);
            }
        }
        let packer = LightPacker { features: self.features, camera: &camera, head_rotation: view.rotation, origin };
        packer.pack(&lights, &mut uniforms, &mut self.plan.data);
        scene.environment_light.write_uniforms(world, &mut uniforms);
        lighting::pack_fog(&world.fog(), &mut uniforms);

        let inputs = ViewInputs {
            scene,
            scene_bounds,
            targets: &self.targets,
            conventions: self.conventions,
            camera,
            origin,
            uniforms,
            lod: LodSelector::new(&camera, size[1], self.uses_lods && !is_warmup),
            visibility: &visibility,
            overlays: &overlays,
            lights: &lights,
            light_unit,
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
        for PipelinePass { pass, .. } in &mut self.passes {
            pass.plan(&mut context);
        }
        self.buffers.upload(frame.resources.gpu(), &self.plan.data, compute_culler.map(|culler| &culler.instances));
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

    /// Records what was last planned, and adds that to `work`.
    pub fn encode(&self, frame: &FrameContext, commands: &mut TimedEncoder, work: &mut RecordedWork) {
        let _span = tracing::trace_span!("encode_view").entered();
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

/// Drops a light's far cascades in which the camera sees nothing, so that they are neither drawn nor read.
fn drop_unused_cascades(light: &mut ViewLight, camera: &Camera, scene_bounds: &Aabb, culler: Culler) {
    let ViewLight { light, shadow_layers, .. } = light;
    if light.desc.kind == LightKind::Directional && shadow_layers.start < shadow_layers.end {
        let cascades = Cascades::new(light.desc, camera, scene_bounds);
        shadow_layers.end = shadow_layers.start + cascades.needed(|depth| culler.sees_beyond(camera, depth));
    }
}

fn warn_of_lights_without_layers(world: &World, resources: &mut Resources) {
    for ViewLight { light, node, shadow_layers, .. } in lights::view_lights(world, &InnerScenes::default()) {
        if layers::wanted(light.desc) > 0 && shadow_layers.is_empty() {
            let cause = format!("all {} shadow maps are taken; this light casts none", layers::MAX_LAYERS);
            resources.loader.warnings.add(WarningKind::Reduced, &node.place, cause);
        }
    }
}
