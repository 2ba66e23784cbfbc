//! `DrawOverlays`. The picture runs from 0, 0 at its top left to its aspect ratio, 1.
//!
//! - Reads: the overlays' instances.
//! - Writes: the target.

use super::{DrawCommand, Pass, screen_projection};
use crate::render::draw::{
    batching::{self, SortedDraw},
    context::PlanContext,
    targets::TargetId,
    technique::Technique,
};
use glam::DVec2;

pub struct OverlayPass {
    command: DrawCommand,
    technique: Technique,
}

impl OverlayPass {
    pub fn new(command: DrawCommand) -> Self {
        Self { technique: command.technique(), command }
    }
}

impl Pass for OverlayPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let DrawCommand { label, target, order, .. } = &self.command;
        let view = context.view;
        let [width, height] = view.targets[TargetId::PICTURE].size.map(f64::from);
        let mut block = view.block_for(*target);
        block.uniforms.gl_clip_from_view = screen_projection(DVec2::new(width / height, 1.0), DVec2::new(-1.0, 1.0));
        let draw = SortedDraw::new(context.plan.resume_render_pass(label, *target), block, *order);
        batching::draw_sorted(context, &mut self.technique, view.overlays, draw);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}
