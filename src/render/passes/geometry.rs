//! `DrawGeometry`, with whole objects in the command's order.
//!
//! - Reads: the visible instances, lights and shadow maps.
//! - Writes: the target.

use super::{DrawCommand, Pass};
use crate::render::draw::{
    batching::{self, SortedDraw},
    context::PlanContext,
    technique::Technique,
};

pub struct GeometryPass {
    command: DrawCommand,
    technique: Technique,
}

impl GeometryPass {
    pub fn new(command: DrawCommand) -> Self {
        Self { technique: command.technique(), command }
    }
}

impl Pass for GeometryPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let DrawCommand { label, target, order, .. } = &self.command;
        let view = context.view;
        let draw = SortedDraw::new(context.plan.resume_render_pass(label, *target), view.block_for(*target), *order);
        batching::draw_sorted(context, &mut self.technique, view.visible, draw);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}
