//! Exact translucency on the device: a store of fragments, and the passes that sort and blend them.
//! `shaders/include/records.wgsl` explains the method.

use super::{
    frame::{FrameBuffers, Uniforms},
    gpu::Gpu,
    kernels,
    targets::{Format, Target},
};
use bytemuck::{Pod, Zeroable};
use wgpu::{BindingResource, BlendFactor, BufferUsages, DownlevelFlags, ShaderStages};

/// The layers that are exact at any pixel. `records.wgsl` has the same number.
const LAYERS: u32 = 32;
/// The size of a record, and of the gate before them.
const RECORD: u64 = 16;
/// The most records: with the gate, what every adapter can bind.
const MAX_RECORDS: u32 = (1 << 23) - 1;
/// The most pixels of a band.
const MAX_PIXELS: u32 = 1 << 20;
/// Where the gate holds the number of draws to make, in bytes.
pub const GATE_DRAWS: u64 = 12;

/// The most fragments that a pixel keeps. With several samples, a layer can have a fragment for each.
pub const fn max_slots(samples: u32) -> u32 {
    LAYERS * samples + 1
}

/// Whether a store of `capacity` records can hold a band. Each pixel also needs a record for each sample's result.
pub fn fits(pixels: u32, fragments: u32, samples: u32, capacity: u32) -> bool {
    pixels <= MAX_PIXELS && pixels * (fragments.min(max_slots(samples)) + samples) <= capacity
}

/// Whether the device can do it for a target.
pub fn is_possible(gpu: &Gpu, format: &Format) -> bool {
    let needed = DownlevelFlags::FRAGMENT_WRITABLE_STORAGE
        | DownlevelFlags::COMPUTE_SHADERS
        | DownlevelFlags::INDIRECT_EXECUTION;
    let needed = needed | DownlevelFlags::READ_ONLY_DEPTH_STENCIL | DownlevelFlags::MULTISAMPLED_SHADING;
    gpu.can(needed) && format.depth && format.colors == 1 && format.samples <= 8
}

/// The records of the store for a target. One row of pixels always fits.
pub fn capacity(target: &Target) -> u32 {
    let (samples, [width, height]) = (target.format.samples, target.size.map(u64::from));
    (width * height * u64::from(max_slots(samples) + samples)).min(MAX_RECORDS.into()) as u32
}

/// That of bind group 2 while fragments are captured.
pub fn capture_layout(gpu: &Gpu, samples: u32) -> wgpu::BindGroupLayout {
    let kinds = [kernels::PARAMETERS, kernels::storage(false), kernels::storage(false), kernels::depth(samples)];
    kernels::layout(gpu, "layers", ShaderStages::FRAGMENT, &kinds)
}

/// The fields are explained in `records.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Parameters {
    corner: [u32; 2],
    width: u32,
    pixels: u32,
    slots: u32,
    bias: u32,
    depth_sign: f32,
    slack: f32,
}

impl Parameters {
    /// `material` is the index of the one that is drawn.
    pub fn new([x, y, width, height]: [u32; 4], slots: u32, uniforms: &Uniforms, material: u32) -> Self {
        // A step of depth is a ten-millionth of the distance, or in a parallel view of the whole range. There, one step
        // can be half a millimetre, and none can be spared.
        let (bias, slack) = if uniforms.orthographic > 0.0 { (0, 2.4e-7) } else { (8 * (material % 16), 2e-6) };
        Self { corner: [x, y], width, pixels: width * height, slots, bias, depth_sign: uniforms.depth_sign, slack }
    }
}

/// For one target.
pub struct Layers {
    words: wgpu::Buffer,
    records: wgpu::Buffer,
    counters: wgpu::Buffer,
    /// A copy of the start of `records`, which indirect calls can read: groups to dispatch, and then draws to make.
    pub gate: wgpu::Buffer,
    depth: wgpu::TextureView,
    /// For capturing, and for the passes here.
    layouts: [wgpu::BindGroupLayout; 2],
    groups: Option<(u32, [wgpu::BindGroup; 2])>,
    cut: wgpu::ComputePipeline,
    blend: wgpu::ComputePipeline,
    /// All in one draw; or, where a layer filters colours, what gets through and then what is added.
    apply: [wgpu::RenderPipeline; 3],
}

impl Layers {
    pub fn new(gpu: &Gpu, (target, depth): (&Target, &wgpu::TextureView), counters: &wgpu::Buffer) -> Self {
        let (Format { samples, color, .. }, capacity) = (target.format, capacity(target));
        let written = kernels::storage(false);
        let kinds = [kernels::PARAMETERS, written, written, written];
        let layout = kernels::layout(gpu, "layers", ShaderStages::COMPUTE | ShaderStages::FRAGMENT, &kinds);
        let code = kernels::code(&["records", "layers"], samples).replace("LAYER_GROUP", "0");
        let (module, whole) = (&kernels::module(gpu, "layers", code), &kernels::pipeline_layout(gpu, &[&layout]));
        let apply = |(entry_point, src_factor, dst_factor)| {
            let component = wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
            let blend = Some(wgpu::BlendState { color: component, alpha: component });
            let targets = &[Some(wgpu::ColorTargetState { format: color, blend, write_mask: wgpu::ColorWrites::ALL })];
            gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(entry_point),
                layout: Some(whole),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: None,
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(entry_point),
                    compilation_options: Default::default(),
                    targets,
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
                multiview_mask: None,
                cache: None,
            })
        };
        let chains = capacity / max_slots(samples) * (LAYERS + 1);
        let pixels = (target.size[0] * target.size[1]).min(MAX_PIXELS);
        let storage = |label, bytes| gpu.empty_buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        Self {
            words: storage("layer counts", 4 * u64::from(2 * pixels + chains)),
            records: storage("layers", RECORD * u64::from(capacity + 1)),
            counters: counters.clone(),
            gate: gpu.empty_buffer("layer gate", RECORD, BufferUsages::INDIRECT),
            depth: depth.clone(),
            layouts: [capture_layout(gpu, samples), layout],
            groups: None,
            cut: kernels::compute(gpu, module, whole, Some("cut")),
            blend: kernels::compute(gpu, module, whole, Some("blend")),
            apply: [
                ("cover", BlendFactor::One, BlendFactor::OneMinusSrcAlpha),
                ("tint", BlendFactor::Zero, BlendFactor::Src),
                ("cover", BlendFactor::One, BlendFactor::One),
            ]
            .map(apply),
        }
    }

    /// Empties the store for a band of so many pixels. Gives the bind groups for capturing and for the passes here.
    pub fn start(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &FrameBuffers,
        pixels: u32,
    ) -> [wgpu::BindGroup; 2] {
        encoder.clear_buffer(&self.words, 0, Some(8 * u64::from(pixels)));
        encoder.clear_buffer(&self.records, 0, Some(RECORD));
        self.groups.take_if(|(generation, _)| *generation != frame.generation);
        let (_, groups) = self.groups.get_or_insert_with(|| {
            let shared =
                || [frame.parameters(), self.words.as_entire_binding(), self.records.as_entire_binding()].into_iter();
            let own = [BindingResource::TextureView(&self.depth), self.counters.as_entire_binding()];
            (
                frame.generation,
                [0, 1].map(|at| kernels::group(gpu, &self.layouts[at], shared().chain([own[at].clone()]))),
            )
        });
        groups.clone()
    }

    /// Finds, at each pixel that overflowed, the depth beyond which fragments are not kept. It costs nothing if none did.
    pub fn cut(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        (group, parameters): (&wgpu::BindGroup, u32),
        is_rehearsal: bool,
    ) {
        encoder.copy_buffer_to_buffer(&self.records, 0, &self.gate, 0, RECORD);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.cut);
        pass.set_bind_group(0, group, &[parameters]);
        if is_rehearsal { pass.dispatch_workgroups(1, 1, 1) } else { pass.dispatch_workgroups_indirect(&self.gate, 0) }
    }

    /// Sorts each pixel's fragments, and blends them into one for each sample.
    pub fn blend(&self, encoder: &mut wgpu::CommandEncoder, (group, parameters): (&wgpu::BindGroup, u32), pixels: u32) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.blend);
        pass.set_bind_group(0, group, &[parameters]);
        pass.dispatch_workgroups(pixels.div_ceil(256), 1, 1);
    }

    /// Puts the result over the target: the plain way, or that for layers that filter, or in a rehearsal both. Gives the
    /// number of draw calls.
    pub fn apply(
        &self,
        pass: &mut wgpu::RenderPass,
        (group, parameters): (&wgpu::BindGroup, u32),
        [plain, filtered]: [bool; 2],
    ) -> usize {
        let pipelines = &self.apply[usize::from(!plain)..if filtered { 3 } else { 1 }];
        pass.set_bind_group(0, group, &[parameters]);
        for pipeline in pipelines {
            pass.set_pipeline(pipeline);
            pass.draw(0..3, 0..1);
        }
        pipelines.len()
    }
}
