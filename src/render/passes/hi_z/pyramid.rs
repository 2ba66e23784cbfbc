//! Builds the Hi-Z pyramid of a target's depth, and tests the queued instances against it.

use crate::render::{
    device::{
        bindings::{self, READ_ONLY_STORAGE, READ_WRITE_STORAGE},
        gpu::{Gpu, Variant},
        target::RenderTarget,
    },
    draw::{encoder::PassEncoder, plan::Encode, targets::TargetId},
    shader::{interface::GpuMatrix, internal},
};
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;
use wgpu::BindingResource;

/// The kernels' source files.
pub const SOURCES: &[&str] = &["passes/counters", "passes/hi_z", "cull/hi_z_test"];

/// The side of a cell at each level of the pyramid, in pixels. `hi_z_test.wgsl` has the same numbers.
const CELL_SIDES: [u32; 3] = [4, 16, 64];

/// The `Parameters` of `hi_z.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct HiZParameters {
    pub clip_from_world: GpuMatrix,
    pub size: [u32; 2],
    pub first_draw: u32,
    pub draw_count: u32,
    pub first_instance: u32,
    pub first_box: u32,
    pub depth_sign: f32,
    pub padding: u32,
}

struct Kernels {
    layout: wgpu::BindGroupLayout,
    build_levels: [wgpu::ComputePipeline; 3],
    test: wgpu::ComputePipeline,
}

impl Kernels {
    fn new(gpu: &Gpu, samples: u32) -> Self {
        let types = [
            bindings::DYNAMIC_UNIFORM,
            bindings::depth_buffer(samples),
            READ_WRITE_STORAGE,
            READ_WRITE_STORAGE,
            READ_WRITE_STORAGE,
            READ_ONLY_STORAGE,
            READ_WRITE_STORAGE,
        ];
        let layout = bindings::layout(gpu, "Hi-Z", wgpu::ShaderStages::COMPUTE, &types);
        let pipeline_layout = bindings::pipeline_layout(gpu, &[&layout]);
        let module = internal::compile(gpu, "Hi-Z", &internal::source(SOURCES, samples));
        let pipeline =
            |entry_point| bindings::compute_pipeline(gpu, "Hi-Z", &module, &pipeline_layout, Some(entry_point));
        Self {
            build_levels: ["build_level_0", "build_level_1", "build_level_2"].map(pipeline),
            test: pipeline("cull_queued_instances"),
            layout,
        }
    }
}

/// The Hi-Z pyramid of one target.
#[derive(Clone)]
pub struct Pyramid {
    pub cells: wgpu::Buffer,
    kernels: Arc<Kernels>,
}

impl Pyramid {
    pub fn new(gpu: &Gpu, target: &RenderTarget) -> Self {
        let samples = target.format.samples;
        let [width, height] = target.size;
        let cell_count: u32 = CELL_SIDES.iter().map(|&side| width.div_ceil(side) * height.div_ceil(side)).sum();
        Self {
            cells: gpu.empty_buffer("Hi-Z pyramid", 4 * u64::from(cell_count), wgpu::BufferUsages::STORAGE),
            kernels: gpu.cached(Variant { samples, ..Variant::default() }, || Kernels::new(gpu, samples)),
        }
    }
}

pub struct HiZTest {
    pub target: TargetId,
    /// The dynamic offset of its [`HiZParameters`].
    pub parameters: u32,
    /// The queued draws that it tests.
    pub draw_count: u32,
    pub pyramid: Pyramid,
}

impl Encode for HiZTest {
    fn target(&self) -> Option<TargetId> {
        Some(self.target)
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let target = &encoder.targets[self.target];
        let Some(depth) = &target.depth else { return };
        let Pyramid { cells, kernels } = &self.pyramid;
        let buffers = &encoder.frame.buffers;
        let resources = [
            buffers.pass_parameters(),
            BindingResource::TextureView(depth),
            buffers.instances.binding(),
            buffers.draws.binding(),
            cells.as_entire_binding(),
            buffers.rows.binding(),
            encoder.counters.as_entire_binding(),
        ];
        let group = bindings::group(encoder.gpu, "Hi-Z", &kernels.layout, resources);
        let mut pass = encoder.commands.begin_compute_pass("Hi-Z pyramid");
        pass.set_bind_group(0, &group, &[self.parameters]);
        for (pipeline, cell_side) in kernels.build_levels.iter().zip(CELL_SIDES) {
            let [x, y] = target.size.map(|side| if encoder.is_warmup { 1 } else { side.div_ceil(8 * cell_side) });
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(x, y, 1);
        }
        if self.draw_count > 0 || encoder.is_warmup {
            pass.set_pipeline(&kernels.test);
            pass.dispatch_workgroups(if encoder.is_warmup { 1 } else { self.draw_count.div_ceil(64) }, 1, 1);
        }
        encoder.work.uses_counters = true;
    }
}
