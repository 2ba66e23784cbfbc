//! `DrawQuad`: one triangle over the whole target, as for post-processing and deferred lighting.
//!
//! - Reads: the buffers that `BindBuffer` has bound.
//! - Writes: the target.

use super::{DrawCommand, Pass, screen_projection};
use crate::render::{
    draw::{
        batching::{self, SortedDraw},
        context::PlanContext,
        technique::Technique,
    },
    gpu_scene::instance::RenderInstance,
    resources::{Resources, batches::Batch, materials::MaterialId},
};
use glam::DVec2;

pub struct QuadPass {
    command: DrawCommand,
    material: MaterialId,
    technique: Technique,
}

impl QuadPass {
    /// Returns `None` if the material cannot be loaded.
    pub fn new(command: DrawCommand, material: &str, resources: &mut Resources) -> Option<Self> {
        Some(Self { material: command.own_material(material, resources)?, technique: command.technique(), command })
    }
}

impl Pass for QuadPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let DrawCommand { label, target, order, .. } = &self.command;
        let batch = Batch { material: self.material, submesh: context.resources.shapes.full_screen };
        let triangle = RenderInstance::without_node(context.resources.batch(batch));
        let mut block = context.view.block_for(*target);
        block.uniforms.gl_clip_from_view = screen_projection(DVec2::ONE, DVec2::NEG_ONE);
        let draw = SortedDraw::new(context.plan.resume_render_pass(label, *target), block, *order);
        batching::draw_sorted(context, &mut self.technique, &[&triangle], draw);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}
