//! Turns a pipeline's commands into passes, each with the target, links and bound buffers that it has by then.

use super::pipeline_file;
use crate::{
    model::material::{Material, UniformsByMaterial},
    model::weather::shelter::ShelterLayer,
    render::{
        draw::{
            conventions::DrawConventions,
            material_binding::PassState,
            targets::{TargetId, Targets},
        },
        horde3d::light_loops::{LightLoopKind, LightLoopPass},
        passes::{
            DrawCommand, Pass,
            clear::ClearPass,
            compute::ComputePass,
            depth_reading::DepthReadingPass,
            geometry::GeometryPass,
            hi_z::HiZPass,
            oit::{
                OitPass,
                a_buffer::{self, SharedABuffer},
            },
            overlays::OverlayPass,
            post::{
                ToneMapDesc, ToneMapPass,
                backdrop::{self, Backdrop, BackdropPass},
            },
            quad::QuadPass,
            shadow_maps::{ShadowCommands, ShadowPass, atlas::AtlasTargets},
            shelter::{ShelterMap, ShelterPass},
        },
        resources::Resources,
        settings::Settings,
        shader::{blend_wrapper::Capture, program::SceneDefines},
    },
};
use std::sync::Arc;
use vizir_formats::{
    ErrorKind, SourceLocation, WarningKind,
    pipeline::{Draw, DrawKind, Order, Pipeline, PipelineCommand, ToneMap},
};

/// What portal culling must know of a pass.
#[derive(Clone, Copy, PartialEq)]
pub enum WallRelation {
    /// The pass does not draw the scene's geometry for the camera.
    Unrelated,
    /// Its depth buffer is that of the first geometry drawn, so walls can hide what it draws.
    SharesDepth,
    IgnoresDepth,
}

pub struct PipelinePass {
    pub pass: Box<dyn Pass>,
    pub walls: WallRelation,
}

/// The targets that hold shadow maps.
#[derive(Default)]
pub struct ShadowTargets {
    /// What `DrawShadows` draws.
    pub atlas: Option<AtlasTargets>,
    pub light_loop: Option<TargetId>,
    /// Present under a sky, with a target for each layer.
    pub shelter: Option<(ShelterMap, [TargetId; 2])>,
}

/// What a viewport's passes are made for.
#[derive(Clone, Copy)]
pub struct PassInputs<'a> {
    pub settings: &'a Settings,
    pub conventions: DrawConventions,
    pub defines: &'a SceneDefines,
    pub targets: &'a Targets,
    pub shadow_targets: &'a ShadowTargets,
    pub a_buffer: &'a SharedABuffer,
    /// `ToneMap` leaves the light linear.
    pub is_linear: bool,
}

pub fn build(pipeline: &Pipeline, inputs: PassInputs, resources: &mut Resources) -> Vec<PipelinePass> {
    let mut builder = PassBuilder {
        pipeline,
        inputs,
        uniform_overrides: initial_uniform_overrides(pipeline, resources),
        resources,
        target: TargetId::PICTURE,
        label: "".into(),
        link: None,
        bound_buffers: Vec::new(),
        wall_depth_targets: None,
        shadow_commands: ShadowCommands::default(),
        shadow_pass_index: None,
        awaiting_layers: Vec::new(),
        passes: Vec::new(),
    };
    if let Some((map, targets)) = &inputs.shadow_targets.shelter {
        let state = builder.pass_state(&SourceLocation::default(), "", "");
        for layer in ShelterLayer::ALL {
            let pass = Box::new(ShelterPass::new(map.clone(), layer, targets[layer as usize], &state));
            builder.passes.push(PipelinePass { pass, walls: WallRelation::Unrelated });
        }
    }
    for stage in pipeline_file::enabled_stages(pipeline) {
        let link = stage.link.as_ref().and_then(|name| builder.resources.material(name, &stage.place));
        builder.link = link.map(|id| builder.resources.materials[id].source.clone());
        builder.label = stage.id.as_str().into();
        for (place, command) in &stage.commands {
            builder.run(place, command);
        }
    }
    builder.finish()
}

/// `SetUniform` lasts, so a frame starts with what the one before it has left.
fn initial_uniform_overrides(pipeline: &Pipeline, resources: &mut Resources) -> UniformsByMaterial {
    let mut overrides = UniformsByMaterial::new();
    for (place, command) in pipeline_file::commands(pipeline) {
        let PipelineCommand::SetUniform { material, uniform, value } = command else { continue };
        let Some(id) = resources.material(material, place) else { continue };
        if resources.materials[id].source.desc.uniforms.iter().all(|listed| listed.name != *uniform) {
            let cause = format!("\"{material}\" lists no uniform \"{uniform}\" to set");
            resources.loader.warnings.add(WarningKind::Unknown, place, cause);
        }
        overrides.entry(material.clone()).or_default().insert(uniform.clone(), *value);
    }
    overrides
}

/// A `DrawGeometry` with `among`, until the command that draws its translucent layers has come.
struct AmongCommand {
    command: DrawCommand,
    layers_context: String,
    /// Its place among the passes, which a pass that draws all of it holds meanwhile.
    index: usize,
}

/// The state that a pipeline's commands change as they run.
struct PassBuilder<'a> {
    pipeline: &'a Pipeline,
    inputs: PassInputs<'a>,
    resources: &'a mut Resources,
    target: TargetId,
    /// The current stage's id, and its link.
    label: Arc<str>,
    link: Option<Arc<Material>>,
    bound_buffers: Vec<(String, wgpu::TextureView)>,
    uniform_overrides: UniformsByMaterial,
    /// The targets that hold the depth of the first geometry drawn, once there is any.
    wall_depth_targets: Option<Vec<TargetId>>,
    /// They become one pass, in the place of the first `DrawShadows`.
    shadow_commands: ShadowCommands,
    shadow_pass_index: Option<usize>,
    awaiting_layers: Vec<AmongCommand>,
    passes: Vec<PipelinePass>,
}

impl PassBuilder<'_> {
    fn run(&mut self, place: &SourceLocation, command: &PipelineCommand) {
        match command {
            PipelineCommand::SwitchTarget(index) => {
                self.target = index.map_or(TargetId::PICTURE, TargetId::declared);
                self.bound_buffers.clear();
            }
            PipelineCommand::UnbindBuffers => self.bound_buffers.clear(),
            PipelineCommand::BindBuffer { sampler, target, buffer } => {
                let view = self.inputs.targets[TargetId::declared(*target)].buffer(*buffer);
                self.bound_buffers.extend(view.map(|view| (sampler.clone(), view.clone())));
            }
            PipelineCommand::SetUniform { material, uniform, value } => {
                self.uniform_overrides.entry(material.clone()).or_default().insert(uniform.clone(), *value);
            }
            &PipelineCommand::ClearTarget(clear) => {
                if let Some(targets) = self.wall_depth_targets.as_mut().filter(|_| clear.depth) {
                    targets.retain(|&target| target != self.target);
                }
                let pass = Box::new(ClearPass { label: self.label.clone(), target: self.target, clear });
                self.passes.push(PipelinePass { pass, walls: WallRelation::Unrelated });
            }
            &PipelineCommand::ToneMap(command) => {
                let pass = self.tone_map_pass(place, command);
                self.passes.extend(pass.map(|pass| PipelinePass { pass, walls: WallRelation::Unrelated }));
            }
            PipelineCommand::Draw(draw) => {
                let walls = self.track_wall_depth(&draw.kind);
                let command = self.draw_command(place, draw);
                let Some(pass) = self.draw_pass(draw, command.clone()) else { return };
                self.passes.push(PipelinePass { pass, walls });
                if let Some(layers_context) = draw.among.clone() {
                    self.awaiting_layers.push(AmongCommand { command, layers_context, index: self.passes.len() - 1 });
                } else if draw.kind == DrawKind::Geometry {
                    self.split_around(&command);
                }
            }
        }
    }

    /// Makes two passes of each command whose translucent layers have just been drawn: one in its own place, and one here.
    fn split_around(&mut self, layers: &DrawCommand) {
        let is_due =
            |it: &mut AmongCommand| it.layers_context == layers.state.context && it.command.target == layers.target;
        for AmongCommand { command, index, .. } in self.awaiting_layers.extract_if(.., is_due) {
            let [behind, among] = DepthReadingPass::around(command, layers.clone()).map(Box::new);
            self.passes[index].pass = behind;
            self.passes.push(PipelinePass { pass: among, walls: self.passes[index].walls });
        }
    }

    fn finish(mut self) -> Vec<PipelinePass> {
        for AmongCommand { command, layers_context, .. } in &self.awaiting_layers {
            let cause =
                format!("among is {layers_context}, and no later <DrawGeometry> draws that context into this target");
            self.resources.loader.warnings.add(WarningKind::Unknown, &command.state.place, cause);
        }
        if let Some((index, targets)) = self.shadow_pass_index.zip(self.inputs.shadow_targets.atlas.clone()) {
            let label = self.shadow_commands.depths[0].label.clone();
            let pass = Box::new(ShadowPass::new(label, self.shadow_commands, targets));
            self.passes.insert(index, PipelinePass { pass, walls: WallRelation::Unrelated });
        }
        self.passes
    }

    /// Returns `None` for a command that has no pass of its own, and after reporting an error.
    fn draw_pass(&mut self, draw: &Draw, command: DrawCommand) -> Option<Box<dyn Pass>> {
        let shadow_targets = self.inputs.shadow_targets;
        let light_loop = |command, kind, has_shadows: bool| {
            Box::new(LightLoopPass::new(command, kind, shadow_targets.light_loop.filter(|_| has_shadows)))
        };
        Some(match &draw.kind {
            DrawKind::Geometry if draw.reads_depth => self.depth_reading_pass(command)?,
            DrawKind::Geometry if draw.backdrop => self.backdrop_pass(draw, command)?,
            DrawKind::Geometry => self.geometry_pass(draw, command),
            DrawKind::Shadows(_) => {
                self.shadow_pass_index.get_or_insert(self.passes.len());
                self.shadow_commands.depths.push(command);
                return None;
            }
            DrawKind::ShadowTints => {
                self.shadow_commands.tints.push(command);
                return None;
            }
            DrawKind::Overlays => Box::new(OverlayPass::new(command)),
            DrawKind::Quad(material) => Box::new(QuadPass::new(command, material, self.resources)?),
            DrawKind::Compute(material, groups) => {
                Box::new(ComputePass::new(command, material, *groups, self.resources)?)
            }
            &DrawKind::ForwardLights(has_shadows) => light_loop(command, LightLoopKind::Forward, has_shadows),
            &DrawKind::DeferredLights(has_shadows) => light_loop(command, LightLoopKind::Deferred, has_shadows),
        })
    }

    /// Returns `None` after reporting an error.
    fn tone_map_pass(&mut self, place: &SourceLocation, command: ToneMap) -> Option<Box<dyn Pass>> {
        let PassInputs { settings, targets, is_linear, .. } = self.inputs;
        let resolves_source = pipeline_file::commands(self.pipeline)
            .any(|(_, other)| matches!(*other, PipelineCommand::BindBuffer { target, .. } if target == command.source));
        let desc = ToneMapDesc { command, target: self.target, is_linear, resolves_source };
        let gpu = self.resources.gpu();
        let pass = gpu.checked(|| ToneMapPass::new(gpu, desc, targets, settings)).map_err(|cause| {
            place.error(format!("cannot set up tone mapping: {cause}")).with_kind(ErrorKind::Unsupported)
        });
        Some(Box::new(self.resources.loader.report(pass)??))
    }

    /// Returns `None` after reporting an error.
    fn backdrop_pass(&mut self, draw: &Draw, mut command: DrawCommand) -> Option<Box<dyn Pass>> {
        let place = &command.state.place;
        let gpu = self.resources.gpu();
        let create = || Backdrop::new(gpu, self.inputs.targets, self.target);
        let backdrop = match command.state.format.is_tone_mapped {
            true => gpu.checked(create).map_err(|cause| {
                place.error(format!("cannot make the backdrop: {cause}")).with_kind(ErrorKind::Unsupported)
            }),
            false => Err(place.error("a backdrop needs a target that is the source of a <ToneMap>")),
        };
        let backdrop = self.resources.loader.report(backdrop)??;
        command.state.bound_buffers.push((backdrop::SAMPLER.into(), backdrop.view.clone()));
        Some(Box::new(BackdropPass { backdrop, geometry: self.geometry_pass(draw, command) }))
    }

    /// Returns `None` after reporting an error.
    fn depth_reading_pass(&mut self, command: DrawCommand) -> Option<Box<dyn Pass>> {
        let PassState { format, place, .. } = &command.state;
        let has_buffers = format.has_depth && format.color_count > 0;
        let error = || place.error("readsDepth needs a target with depth and a colour buffer");
        self.resources.loader.report(has_buffers.then_some(()).ok_or_else(error))?;
        Some(Box::new(DepthReadingPass::new(command)))
    }

    fn geometry_pass(&mut self, draw: &Draw, mut command: DrawCommand) -> Box<dyn Pass> {
        let settings = self.inputs.settings;
        let loader = &mut self.resources.loader;
        let format = command.state.format;
        if draw.order == Order::PerPixel && settings.exact_translucency {
            if a_buffer::is_supported(&loader.gpu, &format) {
                command.state.capture = Some(Capture::ABuffer);
                return Box::new(OitPass::new(command, self.inputs.a_buffer.clone()));
            }
            let cause = "objects are sorted whole: PER_PIXEL needs an adapter whose pixel shaders can store, \
                and a target with depth, one colour buffer and up to 8 samples";
            loader.warnings.add(WarningKind::Reduced, &command.state.place, cause);
        }
        if draw.occlusion_culling && settings.occlusion_culling && format.has_depth && loader.gpu.draws_indirectly() {
            Box::new(HiZPass::new(command))
        } else {
            Box::new(GeometryPass::new(command))
        }
    }

    fn draw_command(&self, place: &SourceLocation, draw: &Draw) -> DrawCommand {
        let state = self.pass_state(place, &draw.context, &draw.class);
        DrawCommand { label: self.label.clone(), target: self.target, order: draw.order, state }
    }

    fn pass_state(&self, place: &SourceLocation, context: &str, class_filter: &str) -> PassState {
        let PassInputs { settings, conventions, defines, targets, .. } = self.inputs;
        let target = &targets[self.target];
        let default_anisotropy = self.resources.gpu().software_tuning().default_anisotropy();
        let anisotropy = settings.anisotropy.unwrap_or(default_anisotropy).clamp(1, 16);
        PassState {
            place: place.clone(),
            context: context.into(),
            class_filter: class_filter.into(),
            conventions,
            defines: defines.clone(),
            filtering: settings.filtering,
            max_anisotropy: if conventions.has_anisotropic_filtering { anisotropy } else { 1 },
            format: target.format,
            attachments: target.colors.iter().chain(&target.depth).cloned().collect(),
            outer_materials: self.link.iter().cloned().collect(),
            bound_buffers: self.bound_buffers.clone(),
            uniform_overrides: self.uniform_overrides.clone(),
            draws_light_volumes: false,
            capture: None,
            reads_depth: false,
            draws_casters: false,
            shelter: None,
            is_weathered: false,
        }
    }

    fn track_wall_depth(&mut self, kind: &DrawKind) -> WallRelation {
        match (kind, &mut self.wall_depth_targets) {
            (DrawKind::Geometry, targets) => {
                let has_wall_depth = targets.get_or_insert_with(|| vec![self.target]).contains(&self.target);
                let has_depth = self.inputs.targets[self.target].format.has_depth;
                return if has_depth && has_wall_depth {
                    WallRelation::SharesDepth
                } else {
                    WallRelation::IgnoresDepth
                };
            }
            // A deferred pipeline's quad copies the depth of its G-buffer.
            (DrawKind::Quad(_), Some(targets)) if !self.bound_buffers.is_empty() => targets.push(self.target),
            _ => {}
        }
        WallRelation::Unrelated
    }
}
