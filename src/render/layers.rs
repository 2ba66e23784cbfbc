//! Exact translucency on the device: a store of fragments, and the passes that sort and blend them.
//! `shaders/include/records.wgsl` explains the method.

use super::{
    frame::{FrameBuffers, Uniforms},
    gpu::{Gpu, flat_texture},
    kernels,
    targets::{Format, Target},
};
use bytemuck::{Pod, Zeroable};
use wgpu::{BindingResource, BlendFactor, BufferUsages, DownlevelFlags, ShaderStages, TextureUsages};

/// The layers that are exact at any pixel. `records.wgsl` has the same number.
const LAYERS: u32 = 32;
/// The size of a record, and of the gate before them.
const RECORD: u64 = 16;
/// Records are texels of this format, in rows of this length. `records.wgsl` has the same number.
const TEXEL: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
const ROW: u32 = 4096;
/// The most records of fragments, and of samples' results.
const MAX_RECORDS: u32 = (1 << 23) - 1;
const MAX_RESULTS: u32 = (1 << 21) - 1;
/// The most pixels of a band.
const MAX_PIXELS: u32 = 1 << 20;
/// Where the gate holds the number of draws to make, in bytes.
pub const GATE_DRAWS: u64 = 12;

const WRITTEN: wgpu::BindingType = wgpu::BindingType::StorageTexture {
    access: wgpu::StorageTextureAccess::WriteOnly,
    format: TEXEL,
    view_dimension: wgpu::TextureViewDimension::D2,
};
const READ: wgpu::BindingType = wgpu::BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Uint,
    view_dimension: wgpu::TextureViewDimension::D2,
    multisampled: false,
};

/// The most fragments that a pixel keeps. With several samples, a layer can have a fragment for each.
pub const fn max_slots(samples: u32) -> u32 {
    LAYERS * samples + 1
}

/// Whether a store of `capacity` records can hold a band.
pub fn fits(pixels: u32, fragments: u32, samples: u32, capacity: u32) -> bool {
    pixels <= MAX_PIXELS.min(MAX_RESULTS / samples) && pixels * fragments.min(max_slots(samples)) <= capacity
}

/// Whether the device can do it for a target.
pub fn is_possible(gpu: &Gpu, format: &Format) -> bool {
    let needed = DownlevelFlags::FRAGMENT_WRITABLE_STORAGE
        | DownlevelFlags::COMPUTE_SHADERS
        | DownlevelFlags::INDIRECT_EXECUTION;
    let needed = needed | DownlevelFlags::READ_ONLY_DEPTH_STENCIL | DownlevelFlags::MULTISAMPLED_SHADING;
    let limits = gpu.device.limits();
    let check_limits = limits.max_texture_dimension_2d >= ROW && limits.max_storage_textures_per_shader_stage > 0;
    gpu.can(needed) && check_limits && format.depth && format.colors == 1 && format.samples <= 8
}

/// The records of the store for a target. One row of pixels always fits.
pub fn capacity(target: &Target) -> u32 {
    let (samples, [width, height]) = (target.format.samples, target.size.map(u64::from));
    (width * height * u64::from(max_slots(samples))).min(MAX_RECORDS.into()) as u32
}

/// That of bind group 2 while fragments are captured.
pub fn capture_layout(gpu: &Gpu, samples: u32) -> wgpu::BindGroupLayout {
    let kinds = [kernels::PARAMETERS, kernels::storage(false), WRITTEN, kernels::depth(samples)];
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
    slack: f32,
    padding: u32,
}

impl Parameters {
    /// `material` is the index of the one that is drawn.
    pub fn new([x, y, width, height]: [u32; 4], slots: u32, uniforms: &Uniforms, material: u32) -> Self {
        // A step of depth is a ten-millionth of the distance, or in a parallel view of the whole range. There, one step
        // can be half a millimetre, and none can be spared.
        let (bias, slack) = if uniforms.orthographic > 0.0 { (0, 2.4e-7) } else { (8 * (material % 16), 2e-6) };
        Self { corner: [x, y], width, pixels: width * height, slots, bias, slack, padding: 0 }
    }
}

/// For one target.
pub struct Layers {
    words: wgpu::Buffer,
    records: wgpu::TextureView,
    results: wgpu::TextureView,
    counters: wgpu::Buffer,
    /// A copy of the first record, which indirect calls can read: groups to dispatch, and then draws to make.
    pub gate: wgpu::Buffer,
    depth: wgpu::TextureView,
    /// For capturing, for cutting and blending, and for applying.
    layouts: [wgpu::BindGroupLayout; 3],
    groups: Option<(u32, [wgpu::BindGroup; 3])>,
    cut: wgpu::ComputePipeline,
    blend: wgpu::ComputePipeline,
    /// All in one draw; or, where a layer filters colours, what gets through and then what is added.
    apply: [wgpu::RenderPipeline; 3],
}

impl Layers {
    pub fn new(gpu: &Gpu, (target, depth): (&Target, &wgpu::TextureView), counters: &wgpu::Buffer) -> Self {
        let (Format { samples, color, .. }, capacity) = (target.format, capacity(target));
        let kinds = [kernels::PARAMETERS, kernels::storage(false), READ, kernels::storage(false), WRITTEN];
        let computing = kernels::layout(gpu, "layers", ShaderStages::COMPUTE, &kinds);
        let applying = kernels::layout(gpu, "layers", ShaderStages::FRAGMENT, &kinds[..3]);
        let code = kernels::code(&["records", "layers"], samples).replace("LAYER_GROUP", "0");
        let module = &kernels::module(gpu, "layers", code);
        let [whole, part] = &[&computing, &applying].map(|layout| kernels::pipeline_layout(gpu, &[layout]));
        let apply = |(entry_point, src_factor, dst_factor)| {
            let component = wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
            let blend = Some(wgpu::BlendState { color: component, alpha: component });
            let targets = &[Some(wgpu::ColorTargetState { format: color, blend, write_mask: wgpu::ColorWrites::ALL })];
            gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(entry_point),
                layout: Some(part),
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
        let words = 4 * u64::from(2 * pixels + chains);
        Self {
            words: gpu.empty_buffer("layer counts", words, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            records: store(gpu, "layers", capacity),
            results: store(gpu, "blended layers", (pixels * samples).min(MAX_RESULTS)),
            counters: counters.clone(),
            gate: gpu.empty_buffer("layer gate", RECORD, BufferUsages::INDIRECT),
            depth: depth.clone(),
            layouts: [capture_layout(gpu, samples), computing, applying],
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

    /// Empties the store for a band of so many pixels. Gives the bind groups, in the order of the layouts.
    pub fn start(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        frame: &FrameBuffers,
        pixels: u32,
    ) -> [wgpu::BindGroup; 3] {
        encoder.clear_buffer(&self.words, 0, Some(RECORD.max(8 * u64::from(pixels))));
        encoder.copy_buffer_to_texture(
            start_of(&self.words),
            self.records.texture().as_image_copy(),
            Default::default(),
        );
        self.groups.take_if(|(generation, _)| *generation != frame.generation);
        let (_, groups) = self.groups.get_or_insert_with(|| {
            let [records, results, depth] =
                [&self.records, &self.results, &self.depth].map(BindingResource::TextureView);
            let group = |index: usize, own: &[BindingResource]| {
                let shared = [frame.parameters(), self.words.as_entire_binding()];
                kernels::group(gpu, &self.layouts[index], shared.iter().chain(own).cloned())
            };
            let computing = group(1, &[records.clone(), self.counters.as_entire_binding(), results.clone()]);
            (frame.generation, [group(0, &[records, depth]), computing, group(2, &[results])])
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
        encoder.copy_texture_to_buffer(
            self.records.texture().as_image_copy(),
            start_of(&self.gate),
            Default::default(),
        );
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

/// Room for the gate and so many records.
fn store(gpu: &Gpu, label: &str, records: u32) -> wgpu::TextureView {
    let usage = TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING;
    let usage = usage | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
    let descriptor = flat_texture(label, [ROW, records / ROW + 1], TEXEL, usage);
    gpu.device.create_texture(&descriptor).create_view(&Default::default())
}

fn start_of(buffer: &wgpu::Buffer) -> wgpu::TexelCopyBufferInfo<'_> {
    wgpu::TexelCopyBufferInfo { buffer, layout: Default::default() }
}
