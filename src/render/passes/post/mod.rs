//! `ToneMap`: from the samples of a target of linear light to a picture, with [ambient occlusion](ambient_occlusion),
//! [bloom], exposure and a tone mapping curve.
//!
//! Ambient occlusion needs no depth prepass. It is found from the finished depth, and takes away a share of the indirect
//! light that shading has noted in the alpha channel (`shaders/include/output_alpha.wgsl`).
//!
//! - Reads: the source's first colour buffer and its depth, sample by sample, with their [guard band](guard_band).
//! - Writes: the target's colour.

pub mod ambient_occlusion;
pub mod backdrop;
pub mod bloom;
pub mod guard_band;
pub mod parameters;
pub mod reflection_map;
pub(super) mod step;

use super::Pass;
use crate::{
    model::tone_mapping::ToneMapping,
    render::{
        device::{gpu::Gpu, target::RenderTarget},
        draw::{
            context::PlanContext,
            encoder::PassEncoder,
            plan::Encode,
            targets::{TargetId, Targets},
            technique::Technique,
        },
        settings::Settings,
    },
};
use ambient_occlusion::AmbientOcclusion;
use bloom::Bloom;
use parameters::PostParameters;
use step::{Input, Shader, Step, scratch_texture};
use vizir_formats::pipeline::ToneMap;
use wgpu::{TextureFormat, TextureView};

pub const SOURCES: &[&str] =
    &["passes/post", "include/gradient_noise", "include/luminance", "include/tone_mapping", "passes/tone_map"];

/// What is left of the occlusion's radius in a baked scene. The bake has the wide occlusion, which must not count twice.
const BAKED_RADIUS_SHARE: f32 = 0.25;

/// A `ToneMap` command in its viewport.
#[derive(Clone, Copy)]
pub struct ToneMapDesc {
    pub command: ToneMap,
    pub target: TargetId,
    /// The result is left in linear light, with no bloom.
    pub is_linear: bool,
    /// Other commands read the source too, and so need its samples resolved.
    pub resolves_source: bool,
}

pub struct ToneMapPass {
    desc: ToneMapDesc,
    stated_exposure: Option<f64>,
    ambient_occlusion: Option<AmbientOcclusion>,
    bloom: Option<Bloom>,
    tone_map: Step,
}

impl ToneMapPass {
    /// The source must have a colour buffer and depth, and the target one colour buffer.
    pub fn new(gpu: &Gpu, desc: ToneMapDesc, targets: &Targets, settings: &Settings) -> Option<Self> {
        let ToneMapDesc { command, target, is_linear, .. } = desc;
        let source = &targets[TargetId::declared(command.source)];
        let light = drawn_color(source)?;
        let depth = source.depth.as_ref()?;
        let has_occlusion = settings.ambient_occlusion && command.occlusion_radius > 0.0;
        let ambient_occlusion = has_occlusion.then(|| AmbientOcclusion::new(gpu, depth));
        let bloom = (settings.bloom && command.bloom > 0.0 && !is_linear).then(|| Bloom::new(gpu, light));

        // As in `tone_map.wgsl`.
        let curve = match settings.tonemap {
            _ if is_linear => 4,
            ToneMapping::Neutral => 0,
            ToneMapping::Aces => 1,
            ToneMapping::Agx => 2,
            ToneMapping::None => 3,
        };
        let overrides =
            vec![("curve", curve), ("has_bloom", bloom.is_some().into()), ("has_occlusion", has_occlusion.into())];
        let shader = Shader { label: "tone mapping", sources: SOURCES, entry_point: "tone_map", overrides };
        let unused = scratch_texture(gpu, "no effect", [1, 1], TextureFormat::Rgba16Float);
        let inputs = [
            Input::Loaded(light),
            Input::Loaded(depth),
            Input::Loaded(ambient_occlusion.as_ref().map_or(&unused, AmbientOcclusion::output)),
            Input::Filtered(bloom.as_ref().map_or(&unused, Bloom::output)),
        ];
        let tone_map = Step::new(gpu, shader, &inputs, drawn_color(&targets[target])?.clone());
        Some(Self { desc, stated_exposure: settings.exposure, ambient_occlusion, bloom, tone_map })
    }
}

/// Returns the first colour buffer as it is drawn into, with all its samples.
fn drawn_color(target: &RenderTarget) -> Option<&TextureView> {
    target.multisampled_colors.first().or(target.colors.first())
}

impl Pass for ToneMapPass {
    fn plan(&mut self, PlanContext { view, plan, .. }: &mut PlanContext) {
        let ToneMapDesc { command, target, resolves_source, .. } = self.desc;
        let source = TargetId::declared(command.source);
        let [source_size, size] = [source, target].map(|id| view.targets[id].size);
        let pre_exposure = view.uniforms.pre_exposure;
        let radius_share = if view.scene.baked_light.kinds.opened_scene { BAKED_RADIUS_SHARE } else { 1.0 };
        let parameters = PostParameters {
            guard: [0, 1].map(|axis| (source_size[axis] - size[axis]) / 2),
            exposure: view.light_unit.exposure(self.stated_exposure) / pre_exposure,
            linear_gain: view.camera_texture_gain.map_or(1.0, |gain| gain / pre_exposure),
            bloom_strength: command.bloom,
            occlusion_radius: radius_share * command.occlusion_radius,
            occlusion_reach: guard_band::REACH.sin() as f32,
            ..PostParameters::new(&view.camera, source_size)
        };
        let occlusion = self.ambient_occlusion.iter().flat_map(|occlusion| &occlusion.steps);
        let bloom = self.bloom.iter().flat_map(|bloom| bloom.steps(&view.camera, parameters));
        let steps = occlusion.map(|step| (step, parameters)).chain(bloom).chain([(&self.tone_map, parameters)]);
        let steps = steps.map(|(step, parameters)| (step.clone(), plan.data.add_pass_parameters(parameters))).collect();
        plan.add(PostWork { target: Some(if resolves_source { target } else { source }), steps });
        if view.targets[target].format.samples > 1 {
            // Samples are resolved at the end of a render pass of the plan's own.
            plan.resume_render_pass(&"tone mapping".into(), target);
        }
    }

    fn techniques(&mut self) -> &mut [Technique] {
        &mut []
    }
}

struct PostWork {
    /// A target is not resolved before work that names it.
    target: Option<TargetId>,
    /// Each with the dynamic offset of its parameters.
    steps: Vec<(Step, u32)>,
}

impl Encode for PostWork {
    fn target(&self) -> Option<TargetId> {
        self.target
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        for (step, parameters) in &self.steps {
            step.encode(encoder, *parameters);
        }
    }
}
