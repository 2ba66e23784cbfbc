//! One pipeline at one size: what draws a camera's view into its own picture.

use super::{
    assets::{Assets, materials::MaterialId},
    encode::encode,
    eye::Eye,
    frame::{FrameBuffers, FrameData, Uniforms},
    item::{Item, Source, Update},
    plan::{
        self, Planner,
        lighting::{self, Lamp, Lighting},
        pass::Pass,
        shapes::Shapes,
    },
    steps::{self, Step},
    targets::Targets,
};
use crate::{
    animation::clips::SceneClips,
    scene::{graph::NodeId, load::World, view::View},
};
use bytemuck::Zeroable;
use glam::DVec3;
use vizir_formats::{
    Result, WarningKind,
    pipeline::{Command, Conventions, Pipeline, Subject},
    scene::{Kind, LightKind},
};

pub use super::{plan::shapes::Shape, targets::picture_format};

/// What the user chooses about a viewport.
#[derive(Clone, Copy)]
pub struct Quality {
    pub size: [u32; 2],
    pub samples: u32,
    pub anisotropy: u16,
    pub shadows: bool,
}

/// What is drawn.
pub struct Subjects<'a> {
    pub world: &'a World,
    pub clips: &'a SceneClips,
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
    shapes: Shapes,
    data: FrameData,
    buffers: FrameBuffers,
    /// The scene's lights and fog.
    atmosphere: Vec<NodeId>,
    passes: Vec<Pass>,
}

impl Viewport {
    pub fn new(assets: &mut Assets, world: &World, pipeline: &Pipeline, quality: Quality) -> Result<Self> {
        let atmosphere = world.graph.iter().filter(|(_, node)| matches!(node.kind, Kind::Light(_) | Kind::Fog(_)));
        let atmosphere: Vec<NodeId> = atmosphere.map(|(id, _)| id).collect();
        let lamps: Vec<Lamp> = Lamp::all(atmosphere.iter().map(|&id| &world.graph[id])).map(|(_, lamp)| lamp).collect();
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
                    targets.add_layers(&assets.gpu, place, side, lamps.last().map_or(0, |lamp| lamp.layers.end))?;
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
            steps: steps::compile(pipeline, &targets, assets, quality.anisotropy),
            shapes: Shapes::new(assets),
            data: FrameData::default(),
            buffers: FrameBuffers::new(&assets.gpu, &assets.engine_layout, maps),
            targets,
            atmosphere,
            passes: Vec::new(),
        })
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
        let (eye, origin) = (Eye::new(view, size), if is_relative { view.position } else { DVec3::ZERO });
        self.data.clear();
        let (clips, rows, time) = (subjects.clips, &mut self.data.rows, view.time);
        let mut update = Update {
            world,
            clips,
            assets,
            rows,
            time,
            eye: eye.position,
            origin,
            size,
            has_overlays: purpose != Purpose::Texture,
        };
        subjects.sources.iter_mut().for_each(|source| source.update(&mut update));

        let (culls, frustum) = (purpose != Purpose::Loading, eye.frustum());
        let is_due = |item: &Item| {
            item.detail
                .is_none_or(|(centre, [near, far])| (near..far).contains(&(centre.distance(eye.position) as f32)))
        };
        let shown =
            subjects.sources.iter().flat_map(|source| source.items()).filter(|it| !culls || it.shown && is_due(it));
        let (mut overlays, items): (Vec<&Item>, Vec<&Item>) = shown.partition(|item| item.is_overlay);
        overlays.retain(|_| purpose != Purpose::Texture);
        let in_view: Vec<&Item> =
            items.iter().copied().filter(|item| !culls || frustum.touches(&item.bounds)).collect();

        let mut uniforms = Uniforms::zeroed();
        uniforms.look(&eye, eye.clip_from_view(), origin, is_relative);
        uniforms.time = time as f32;
        let nodes = || self.atmosphere.iter().map(|&id| &world.graph[id]);
        for node in nodes().filter(|node| node.is_shown()) {
            if let Kind::Fog(fog) = &node.kind {
                uniforms.fog_color = fog.color.map(|channel| channel as f32);
                (uniforms.fog_density, uniforms.fog_start) = (fog.density as f32, fog.start as f32);
            }
        }
        let is_unlit = Lamp::all(nodes()).all(|(_, lamp)| lamp.light.kind == LightKind::Ambient);
        let lamps: Vec<Lamp> = Lamp::all(nodes()).filter(|(shown, _)| *shown || !culls).map(|(_, lamp)| lamp).collect();
        let lighting = Lighting { lamps: &lamps, is_unlit, has_shadows: self.targets.layered.is_some() };
        lighting.gather(&eye, origin, &mut self.data, &mut uniforms);

        let Self { data, targets, shapes, conventions, .. } = self;
        let (items, in_view, overlays, lamps, passes) =
            (&items[..], &in_view[..], &overlays[..], &lamps[..], Vec::new());
        let planner = Planner {
            assets,
            data,
            targets,
            shapes,
            conventions: *conventions,
            eye,
            origin,
            uniforms,
            items,
            in_view,
            overlays,
            lamps,
            culls,
            passes,
        };
        self.passes = plan::run(planner, &mut self.steps);
        self.buffers.upload(&assets.gpu, &self.data);
    }

    /// Records what was last planned.
    pub fn encode(&self, assets: &Assets, encoder: &mut wgpu::CommandEncoder) {
        encode(encoder, &self.passes, &self.targets, (&self.buffers, &assets.meshes));
    }

    /// The draw calls of what was last planned, and their indices or vertices, every instance counted.
    pub fn work(&self) -> (usize, u64) {
        let passes =
            self.passes.iter().filter_map(|pass| if let Pass::Render(pass) = pass { Some(&pass.draws) } else { None });
        passes.flatten().fold((0, 0), |(calls, corners), it| {
            (calls + 1, corners + it.range.len() as u64 * it.instances.len() as u64)
        })
    }

    /// The materials that the last plan drew with.
    pub fn drawn(&self) -> impl Iterator<Item = MaterialId> {
        (0..).zip(&self.data.drawn).filter(|(_, is_drawn)| **is_drawn).map(|(index, _)| MaterialId(index))
    }
}
