//! `DrawGeometry` with `backdrop`: a copy of the target with blurred mip levels, for rough and refracting glass to read. It
//! is made only for a picture in which a material reads it.
//!
//! - Reads: the target's first colour buffer and its depth, sample by sample.
//! - Writes: the backdrop.

use super::{
    PostWork, drawn_color,
    parameters::PostParameters,
    step::{Input, Shader, Step},
};
use crate::render::{
    device::gpu::{Gpu, mip_level, texture_2d},
    draw::{
        context::PlanContext,
        targets::{TargetId, Targets},
        technique::Technique,
    },
    passes::Pass,
    resources::{Resources, materials::MaterialId},
    shader::reflect::MaterialSlot,
};
use wgpu::{TextureFormat, TextureUsages, TextureView};

pub const SOURCES: &[&str] = &["passes/post", "passes/backdrop"];

/// The sampler through which shaders read it.
pub const SAMPLER: &str = "backdropMap";

pub struct Backdrop {
    /// All its levels.
    pub view: TextureView,
    target: TargetId,
    steps: Vec<Step>,
}

impl Backdrop {
    /// Returns `None` unless the target has a colour buffer and depth.
    pub fn new(gpu: &Gpu, targets: &Targets, target: TargetId) -> Option<Self> {
        let source = &targets[target];
        let samples = [drawn_color(source)?, source.depth.as_ref()?].map(Input::Loaded);
        Some(Self::of(gpu, target, "resolve", samples, true))
    }

    /// The entry point makes the first level from a colour buffer and the target's depth.
    pub(super) fn of(
        gpu: &Gpu,
        target: TargetId,
        entry_point: &'static str,
        inputs: [Input; 2],
        has_levels: bool,
    ) -> Self {
        let size = inputs[0].view().texture().size();
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let mut descriptor = texture_2d("backdrop", [size.width, size.height], TextureFormat::Rgba16Float, usage);
        descriptor.mip_level_count = if has_levels { size.max_mips(wgpu::TextureDimension::D2) } else { 1 };
        let texture = gpu.device.create_texture(&descriptor);

        let shader = |entry_point| Shader { label: "backdrop", sources: SOURCES, entry_point, overrides: Vec::new() };
        let mut steps = vec![Step::new(gpu, shader(entry_point), &inputs, mip_level(&texture, 0))];
        for level in 1..descriptor.mip_level_count {
            let finer = mip_level(&texture, level - 1);
            steps.push(Step::new(gpu, shader("downsample"), &[Input::Filtered(&finer)], mip_level(&texture, level)));
        }
        Self { view: texture.create_view(&Default::default()), target, steps }
    }

    /// `unresolved` is the target that is still being drawn into, if any.
    pub(super) fn plan(&self, PlanContext { view, plan, .. }: &mut PlanContext, unresolved: Option<TargetId>) {
        let parameters = PostParameters::new(&view.camera, view.targets[self.target].size);
        let parameters = plan.data.add_pass_parameters(parameters);
        let steps = self.steps.iter().map(|step| (step.clone(), parameters)).collect();
        plan.add(PostWork { target: unresolved, steps });
    }
}

/// A pass that draws geometry, after the backdrop if it needs that.
pub struct BackdropPass {
    pub backdrop: Backdrop,
    pub geometry: Box<dyn Pass>,
}

fn reads_backdrop(technique: &mut Technique, id: MaterialId, resources: &mut Resources) -> bool {
    let Some(bound) = technique.bind(id, resources) else { return false };
    let samplers = resources.materials[id].source.effect().map_or(&[][..], |effect| &effect.samplers);
    let is_backdrop = |slot| matches!(slot, MaterialSlot::Texture(index) if samplers[index].name == SAMPLER);
    bound.program.bindings.iter().any(|&(slot, _)| is_backdrop(slot))
}

impl Pass for BackdropPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let PlanContext { view, resources, .. } = context;
        let is_read = self.geometry.techniques().iter_mut().any(|technique| {
            technique.has_materials(resources)
                && view.visibility.queued.iter().any(|instance| {
                    let material = resources.batches[instance.batch()].material;
                    reads_backdrop(technique, material, resources)
                })
        });
        if is_read {
            self.backdrop.plan(context, Some(self.backdrop.target));
        }
        self.geometry.plan(context);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        self.geometry.techniques()
    }

    fn evict(&mut self, freed: &[MaterialId], resources: &Resources) {
        self.geometry.evict(freed, resources);
    }
}
