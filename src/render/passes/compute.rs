//! `DoCompute`: a material's compute shader.
//!
//! - Reads and writes: the material's buffers and images.

use super::{DrawCommand, Pass};
use crate::render::{
    device::{bindings, gpu::Gpu},
    draw::{
        context::PlanContext, encoder::PassEncoder, material_binding::BoundMaterial, material_table::MaterialGroup,
        plan::Encode, targets::TargetId, technique::Technique,
    },
    resources::{Resources, materials::MaterialId},
};
use std::sync::Arc;
use vizir_formats::{ErrorKind, Result};

pub struct ComputePass {
    command: DrawCommand,
    material: MaterialId,
    workgroups: [u32; 3],
    technique: Technique,
    /// Made when the pass is first planned.
    pipeline: Option<wgpu::ComputePipeline>,
}

impl ComputePass {
    /// Returns `None` after reporting an error.
    pub fn new(command: DrawCommand, material: &str, workgroups: [u32; 3], resources: &mut Resources) -> Option<Self> {
        let limit = resources.gpu().device.limits().max_compute_workgroups_per_dimension;
        if workgroups.iter().any(|&count| count > limit) {
            let error = command.state.place.error(format!("the adapter runs at most {limit} groups along an axis"));
            return resources.loader.report(Err(error.with_kind(ErrorKind::LimitExceeded)));
        }
        let material = command.own_material(material, resources)?;
        Some(Self { material, workgroups, technique: command.technique(), pipeline: None, command })
    }
}

impl Pass for ComputePass {
    fn plan(&mut self, context: &mut PlanContext) {
        let PlanContext { view, plan, resources, .. } = context;
        let Some(bound) = self.technique.bind(self.material, resources) else { return };
        if self.pipeline.is_none() {
            let pipeline = create_pipeline(resources.gpu(), bound);
            self.pipeline = resources.loader.report(pipeline);
        }
        let Some((pipeline, material_group)) = self.pipeline.clone().zip(self.technique.group(self.material)) else {
            return;
        };
        let frame_block = plan.data.add_block(view.block_for(self.command.target));
        plan.add(Dispatch {
            label: self.command.label.clone(),
            pipeline,
            material_group,
            frame_block,
            workgroups: self.workgroups,
        });
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}

fn create_pipeline(gpu: &Gpu, BoundMaterial { program, layout, .. }: &BoundMaterial) -> Result<wgpu::ComputePipeline> {
    let [module] = &program.modules[..] else { return Err(program.error("DoCompute needs a ComputeShader")) };
    gpu.checked(|| bindings::compute_pipeline(gpu, &program.label, module, layout, None))
        .map_err(|cause| program.error(cause))
}

struct Dispatch {
    label: Arc<str>,
    pipeline: wgpu::ComputePipeline,
    material_group: MaterialGroup,
    frame_block: u32,
    workgroups: [u32; 3],
}

impl Encode for Dispatch {
    fn target(&self) -> Option<TargetId> {
        None
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        // The shader changes its buffers, so it runs for pictures only.
        let [x, y, z] = if encoder.is_warmup { [0; 3] } else { self.workgroups };
        let mut pass = encoder.commands.begin_compute_pass(&self.label);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &encoder.frame.groups.default, &[self.frame_block]);
        pass.set_bind_group(1, &self.material_group.group, &self.material_group.offsets);
        pass.dispatch_workgroups(x, y, z);
    }
}
