//! `DrawGeometry` with `readsDepth`: no depth test, but shaders read the target's depth through `scene_depth.wgsl`. A light
//! point finds there whether it is hidden, and a beam where it ends. With nothing to draw it records nothing.
//!
//! - Reads: the visible instances that the CPU culls, lights, shadow maps, and the target's depth, sample by sample.
//! - Writes: the target's colour.

use super::{DrawCommand, Pass};
use crate::render::{
    device::{bindings, target::sample_pattern},
    draw::{
        batching::{self, DrawParams},
        call::DrawCall,
        context::PlanContext,
        encoder::{Attachments, PassBindings, PassEncoder},
        material_binding::scene_depth_layout,
        plan::Encode,
        queue,
        targets::TargetId,
        technique::Technique,
    },
};
use std::sync::Arc;

/// Defined for WGSL code if the depth buffer has several samples.
const HAS_DEPTH_SAMPLES: &str = "HAS_DEPTH_SAMPLES";

pub struct DepthReadingPass {
    command: DrawCommand,
    technique: Technique,
}

impl DepthReadingPass {
    /// The command's target must have depth.
    pub fn new(mut command: DrawCommand) -> Self {
        let state = &mut command.state;
        let own_define = (state.format.samples > 1).then_some(HAS_DEPTH_SAMPLES);
        state.defines = state.defines.iter().copied().chain(own_define).collect();
        state.format.has_depth = false;
        state.reads_depth = true;
        Self { technique: command.technique(), command }
    }
}

impl Pass for DepthReadingPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let DrawCommand { label, target, order, state } = &self.command;
        let view = context.view;
        let mut queue = queue::build(context, &mut self.technique, &view.visibility.queued, None);
        if queue.is_empty() {
            return;
        }
        queue::sort(&mut queue, *order, view.camera.position);
        let params = DrawParams::new(context.plan.data.add_block(view.block_for(*target)));
        let mut calls = batching::batch(context, &mut self.technique, &queue, params);
        let first_sample = sample_pattern(state.format.samples).next().unwrap_or_default();
        let parameters = context.plan.data.add_pass_parameters(first_sample.to_array());
        for call in &mut calls {
            call.pass_parameters = parameters;
        }
        context.plan.add(DepthReadingWork { label: label.clone(), target: *target, calls });
        if state.format.samples > 1 {
            // Samples are resolved at the end of a render pass of the plan's own.
            context.plan.resume_render_pass(label, *target);
        }
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}

struct DepthReadingWork {
    label: Arc<str>,
    target: TargetId,
    calls: Vec<DrawCall>,
}

impl Encode for DepthReadingWork {
    fn target(&self) -> Option<TargetId> {
        Some(self.target)
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let PassEncoder { gpu, targets, frame, .. } = *encoder;
        let target = &targets[self.target];
        let Some(depth) = &target.depth else { return };
        let resources = [frame.buffers.pass_parameters(), wgpu::BindingResource::TextureView(depth)];
        let group = bindings::group(gpu, "scene depth", &scene_depth_layout(gpu, target.format.samples), resources);
        let mut pass = encoder.begin_render_pass(&self.label, self.target, Attachments::ColorOnly);
        encoder.draw(&mut pass, &self.calls, PassBindings { frame: &frame.groups.default, pass: Some(&group) }, None);
        encoder.work.indices += encoder.index_count(&self.calls);
    }
}
