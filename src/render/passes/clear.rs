//! `ClearTarget`.
//!
//! - Writes: the chosen buffers of the target, as the load operation of a new render pass.

use super::Pass;
use crate::render::draw::{context::PlanContext, targets::TargetId, technique::Technique};
use std::sync::Arc;
use vizir_formats::pipeline::Clear;

pub struct ClearPass {
    /// Names the render pass, which the draws that follow share.
    pub label: Arc<str>,
    pub target: TargetId,
    pub clear: Clear,
}

impl Pass for ClearPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let mut clear = self.clear;
        if context.view.targets[self.target].format.is_tone_mapped {
            clear.color[..3].iter_mut().for_each(|light| *light *= f64::from(context.view.uniforms.pre_exposure));
        }
        context.plan.begin_render_pass(&self.label, self.target, clear);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        &mut []
    }
}
