//! `DrawGeometry`, with whole objects in the command's order.
//!
//! - Reads: the visible instances, lights and shadow maps.
//! - Writes: the target.

use super::{DrawCommand, Pass};
use crate::render::draw::{
    context::PlanContext,
    indirect::{self, DrawView},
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
        let block = &view.block_for(*target);
        let samples = view.targets[*target].format.samples;
        let draw_view = DrawView { visibility: view.visibility, block, samples, shadow_lod: None };
        let render_pass = context.plan.resume_render_pass(label, *target);
        indirect::draw_view(context, &mut self.technique, draw_view, *order, render_pass);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}
