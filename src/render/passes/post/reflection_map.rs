//! The last pass of a reflection's viewport: a copy of its light, laid out as a [backdrop](super::backdrop) is.
//!
//! - Reads: one target's resolved colour, and the depth of that or of another.
//! - Writes: the picture that a mirror or water shows.

use super::{backdrop::Backdrop, step::Input};
use crate::render::{
    device::gpu::Gpu,
    draw::{
        context::PlanContext,
        targets::{TargetId, Targets},
        technique::Technique,
    },
    passes::Pass,
};

/// The targets in which a pipeline leaves the scene.
#[derive(Clone, Copy)]
pub struct SceneTargets {
    pub color: TargetId,
    pub depth: TargetId,
}

pub struct ReflectionMapPass {
    color: TargetId,
    pub copy: Backdrop,
}

impl ReflectionMapPass {
    /// Returns `None` if a target lacks its buffer.
    pub fn new(gpu: &Gpu, targets: &Targets, scene: SceneTargets, is_mipmapped: bool) -> Option<Self> {
        let inputs = [targets[scene.color].colors.first()?, targets[scene.depth].depth.as_ref()?].map(Input::Loaded);
        Some(Self { color: scene.color, copy: Backdrop::of(gpu, scene.depth, "copy", inputs, is_mipmapped) })
    }
}

impl Pass for ReflectionMapPass {
    fn plan(&mut self, context: &mut PlanContext) {
        if context.view.targets[self.color].format.samples > 1 {
            // Samples are resolved at the end of a render pass of the plan's own.
            context.plan.resume_render_pass(&"reflection".into(), self.color);
        }
        self.copy.plan(context, None);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        &mut []
    }
}
