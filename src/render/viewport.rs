//! One pipeline at one size: what draws a camera's view into its own picture.

use super::{
    assets::{Assets, materials::MaterialId},
    encode::{Encoder, Helpers},
    frame::{Draw, FrameBuffers, FrameData, Uniforms},
    item::Item,
    occlusion::{self, Thrift},
    plan::{
        self, Planner,
        detail::Detail,
        features::Features,
        lighting::{self, Lamp, Lighting},
        pass::Pass,
        rooms::OcclusionTable,
        scratch::Scratch,
    },
    source::{Source, Update},
    steps::{self, Action, Step},
    targets::Targets,
};
use crate::{
    animation::clips::SceneClips,
    model::bounds::Aabb,
    scene::{
        graph::{Node, NodeId},
        view::View,
        world::World,
    },
};
use bytemuck::Zeroable;
use glam::DVec3;
use vizir_formats::{
    Result, WarningKind,
    pipeline::{Command, Conventions, Pipeline, Subject},
    scene::Kind,
};

pub use super::{steps::Quality, targets::picture_format};

/// The work of a picture.
#[derive(Clone, Copy, Default)]
pub struct Work {
    pub calls: usize,
    /// Indices or vertices, every instance counted.
    pub corners: u64,
    /// Those of depth prepasses, which come on top.
    pub prepass_corners: u64,
    /// Whether the device counts something in it.
    pub is_counted: bool,
}

/// What is drawn.
pub struct Subjects<'a> {
    pub world: &'a World,
    pub clips: &'a SceneClips,
    /// The scene's lights and fog.
    pub atmosphere: &'a [NodeId],
    pub sources: &'a mut [Box<dyn Source>],
}

/// Why a frame is planned.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To compile and check all that could ever be drawn.
    Loading,
    /// The user's picture, with overlays.
    Picture,
    /// A monitor's or a mirror's texture.
    Texture,
}

pub struct Viewport {
    conventions: Conventions,
    targets: Targets,
    steps: Vec<Step>,
    data: FrameData,
    buffers: FrameBuffers,
    /// What its shaders and shadow maps were made for.
    features: Features,
    has_levels: bool,
    helpers: Helpers,
    thrift: Thrift,
    scratch: Scratch,
    passes: Vec<Pass>,
}

impl Viewport {
    pub fn new(assets: &mut Assets, atmosphere: &[&Node], pipeline: &Pipeline, quality: Quality) -> Result<Self> {
        assets.check_shading()?;
        let lamps: Vec<Lamp> = Lamp::all(atmosphere.iter().copied()).map(|(_, lamp)| lamp).collect();
        let features = Features::of(atmosphere.iter().copied());
        assets.programs.defined = features.names(quality.shadows);
        assets.programs.defined.extend(assets.baked.has_inner.then_some("HAS_INNER_BAKE"));
        if assets.baked.has_opened {
            // Baked light leaves no need for the default one.
            assets.programs.defined.retain(|&name| name != "HAS_SUN" || !features.is_unlit);
            assets.programs.defined.push("HAS_BAKE");
        }
        assets.programs.defined.extend(assets.gpu.is_software().then_some("SOFTWARE"));
        let mut targets = Targets::new(&assets.gpu, pipeline, quality.size, quality.samples)?;
        let casters = || lamps.iter().filter(|lamp| lighting::wanted_layers(lamp.light) > 0);
        let stages =
            pipeline.stages.iter().filter(|stage| stage.enabled && quality.shadows && casters().next().is_some());
        for (place, command) in stages.flat_map(|stage| &stage.commands) {
            let Command::Draw(draw) = command else { continue };
            match draw.subject {
                Subject::ForwardLights(true) | Subject::DeferredLights(true) => {
                    targets.add_loop_shadow(&assets.gpu, place)?
                }
                Subject::Shadows(side) => {
                    let side = side.min(quality.shadow_side);
                    targets.add_layers(&assets.gpu, place, side, features.layers, &mut assets.shadow_maps)?;
                    for lamp in casters().filter(|lamp| lamp.layers.is_empty()) {
                        let cause =
                            format!("all {} shadow maps are taken; this light casts none", lighting::MAX_SHADOW_LAYERS);
                        assets.warnings.add(WarningKind::Reduced, lamp.place, cause);
                    }
                }
                _ => {}
            }
        }
        let maps = [targets.layered.clone(), targets.loop_shadow.and_then(|index| targets.list[index].depth.clone())];
        Ok(Self {
            conventions: pipeline.conventions,
            steps: steps::compile(pipeline, &targets, assets, quality),
            data: FrameData::default(),
            buffers: FrameBuffers::new(&assets.gpu, &assets.engine_layout, maps, assets.baked.textures.clone()),
            targets,
            features,
            has_levels: quality.levels_of_detail,
            helpers: Helpers::default(),
            thrift: Thrift::default(),
            scratch: Scratch::new(quality.portals),
            passes: Vec::new(),
        })
    }

    /// Whether it can draw a scene of these lights and this fog.
    pub fn suits(&self, atmosphere: &[&Node]) -> bool {
        self.features == Features::of(atmosphere.iter().copied())
    }

    /// Lets go of materials that are retired.
    pub fn undress(&mut self, retired: &[MaterialId]) {
        for Step { action, .. } in &mut self.steps {
            if let Action::Draw(step) = action {
                step.techniques().for_each(|technique| technique.undress(retired));
            }
        }
        self.passes.clear();
    }

    pub fn size(&self) -> [u32; 2] {
        self.targets.list[0].size
    }

    /// The finished picture, with its bottom row first.
    pub fn picture(&self) -> &wgpu::TextureView {
        self.targets.picture()
    }

    pub fn samples(&self) -> u32 {
        self.targets.list[0].format.samples
    }

    /// Works out the passes of a view, and copies their values to the device.
    pub fn plan(&mut self, assets: &mut Assets, subjects: &mut Subjects, view: &View, purpose: Purpose) {
        let (world, size, is_relative) =
            (subjects.world, self.targets.list[0].size, self.conventions == Conventions::Vizir);
        let (eye, has_overlays) = (view.camera(size), purpose != Purpose::Texture && view.has_overlays);
        let origin = if is_relative { eye.position } else { DVec3::ZERO };
        self.data.clear();
        let (clips, rows, time) = (subjects.clips, &mut self.data.rows, view.time);
        let mut update = Update {
            world,
            clips,
            assets,
            rows,
            time,
            eye: eye.position,
            forward: eye.forward(),
            origin,
            size,
            has_overlays,
        };
        subjects.sources.iter_mut().for_each(|source| source.update(&mut update));

        let culls = purpose != Purpose::Loading;
        let of = |overlays| subjects.sources.iter().filter(move |it| it.is_overlay() == overlays).map(|it| it.items());
        let is_due = |item: &&Item| has_overlays && (!culls || item.limit > 0);
        let overlays: Vec<&Item> = of(true).flat_map(|items| items.all()).filter(is_due).collect();
        let crowds: Vec<_> = of(false).collect();
        let scene = crowds.iter().map(|crowd| crowd.bounds()).fold(Aabb::EMPTY, Aabb::union);
        let eye = eye.fitted_to(&scene);
        self.scratch.follow(&world.graph);
        let seen = if culls {
            let occlusion = self.occlusion(assets);
            self.scratch.in_view(&crowds, &assets.parts, &occlusion, &eye, size)
        } else {
            self.scratch.gather(&crowds, None)
        };

        let mut uniforms = Uniforms::zeroed();
        uniforms.look(&eye, eye.clip_from_view(), origin, is_relative);
        let inner = assets.baked.locate(world, subjects.atmosphere, origin, &mut uniforms, &mut self.data.rows);
        uniforms.time = time as f32;
        let nodes = || subjects.atmosphere.iter().map(|&id| &world.graph[id]);
        for node in nodes().filter(|node| node.is_shown()) {
            if let Kind::Fog(fog) = &node.kind {
                uniforms.fog_color = fog.color.map(|channel| channel as f32);
                (uniforms.fog_density, uniforms.fog_start) = (fog.density as f32, fog.start as f32);
                uniforms.fog_slope = fog.end.map_or(0.0, |end| (end - fog.start).recip() as f32);
            }
        }
        let (is_unlit, has_lamps) = (self.features.is_unlit && !assets.baked.has_opened, self.features.has_lamps);
        let mut lamps = Lamp::of_world(world, subjects.atmosphere, !culls, |scene| inner.number(scene));
        if culls && self.targets.layered.is_some() {
            let receivers = seen.iter().map(|item| item.bounds).filter(|bounds| *bounds != Aabb::EVERYWHERE);
            lamps.iter_mut().for_each(|lamp| lamp.drop_unused_cascades(&eye, &scene, receivers.clone()));
        }
        let lighting = Lighting {
            lamps: &lamps,
            head: view.rotation,
            is_unlit,
            has_lamps,
            has_shadows: self.targets.layered.is_some(),
        };
        lighting.gather(&eye, origin, &mut self.data, &mut uniforms);
        uniforms.light_count = self.data.lights.len() as u32;

        let hidden = (!assets.counters.is_awaited()).then_some(assets.counters.values[0]);
        let Self { data, targets, conventions, .. } = self;
        let (crowds, in_view, overlays, lamps, passes) =
            (&crowds[..], &seen[..], &overlays[..], &lamps[..], Vec::new());
        let planner = Planner {
            assets,
            data,
            scratch: &mut self.scratch,
            targets,
            conventions: *conventions,
            eye,
            origin,
            uniforms,
            detail: Detail::new(&eye, size[1], self.has_levels && culls),
            crowds,
            scene,
            in_view,
            overlays,
            lamps,
            culls,
            tests_occlusion: self.thrift.allows(hidden),
            passes,
        };
        self.passes = plan::run(planner, &mut self.steps);
        self.scratch.give_back(seen);
        self.buffers.upload(&assets.gpu, &self.data);
    }

    /// Which materials hide a room from the camera, and which show through walls.
    fn occlusion(&mut self, assets: &mut Assets) -> OcclusionTable {
        let mut occlusion = OcclusionTable::new(self.conventions);
        for Step { action, .. } in self.steps.iter_mut().filter(|_| self.scratch.has_rooms()) {
            if let Action::Draw(step) = action
                && step.draw.subject == Subject::Geometry
            {
                let has_scene_depth = step.has_scene_depth;
                occlusion.add(step.own(), has_scene_depth, assets);
            }
        }
        occlusion
    }

    /// Records what was last planned, and adds its work to `work`.
    pub fn encode(&mut self, assets: &Assets, commands: &mut wgpu::CommandEncoder, purpose: Purpose, work: &mut Work) {
        let Self { targets, buffers, data, helpers, .. } = self;
        let is_rehearsal = purpose == Purpose::Loading;
        let encoder = Encoder { assets, targets, buffers, draws: &data.draws, is_rehearsal };
        work.calls += encoder.encode(commands, &self.passes, helpers);
        for pass in &self.passes {
            let draws = pass.calls().iter().flat_map(|it| &data.draws[it.draws.start as usize..it.draws.end as usize]);
            let is_prepass = matches!(pass, Pass::Render(pass) if pass.is_depth_only);
            let count = if is_prepass { &mut work.prepass_corners } else { &mut work.corners };
            *count += draws.map(Draw::corners).sum::<u64>();
        }
        let tests = self.passes.iter().filter(|pass| matches!(pass, Pass::Occlusion { .. }) && !is_rehearsal);
        tests.filter_map(Pass::target).for_each(|target| self.thrift.owe(occlusion::cost(&self.targets.list[target])));
        work.is_counted |= self.passes.iter().any(|pass| matches!(pass, Pass::Occlusion { .. } | Pass::Band(_)));
    }

    /// The materials that the last plan drew with.
    pub fn drawn(&self) -> impl Iterator<Item = MaterialId> {
        (0..).zip(&self.data.drawn).filter(|(_, is_drawn)| **is_drawn).map(|(index, _)| MaterialId(index))
    }
}
