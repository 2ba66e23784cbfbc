//! The A-buffer on the device, and the recording of each strip: capture, spill, sort and composite.
//! `shaders/passes/oit_records.wgsl` explains its layout.

use crate::render::{
    device::{
        bindings::{self, DYNAMIC_UNIFORM, READ_WRITE_STORAGE},
        gpu::{Gpu, texture_2d},
        target::{AttachmentFormat, RenderTarget},
        timing::TimedEncoder,
    },
    draw::{
        call::DrawCall,
        encoder::{Attachments, DrawCount, PassBindings, PassEncoder},
        plan::Encode,
        targets::TargetId,
    },
    shader::{
        internal,
        oit_capture::{self, RECORD_FORMAT, WRITABLE_RECORDS},
    },
};
use bytemuck::{Pod, Zeroable};
use std::sync::{Arc, OnceLock};
use wgpu::{BindingResource, BlendFactor, BufferUsages, DownlevelFlags, ShaderStages, TextureUsages, TextureView};

/// The layers that are exact at any pixel. `oit_records.wgsl` has the same number.
const EXACT_LAYERS: u32 = 32;
/// The size of a record in bytes.
const RECORD_SIZE: u64 = 16;
/// The records in a row of their texture. `oit_records.wgsl` has the same number.
const RECORDS_PER_ROW: u32 = 4096;
/// The most records of fragments.
const MAX_FRAGMENTS: u32 = (1 << 23) - 1;
/// The most records of blended samples.
const MAX_RESULTS: u32 = (1 << 21) - 1;
const MAX_STRIP_PIXELS: u32 = 1 << 20;
/// Where the overflow record holds the number of draws to make, in bytes. Before it are the workgroups to dispatch.
const OVERFLOW_DRAW_COUNT: u64 = 12;

/// Returns the most fragments that a pixel keeps. With MSAA, a layer can have a fragment for each sample.
pub const fn max_slots(samples: u32) -> u32 {
    EXACT_LAYERS * samples + 1
}

/// Returns the fragments that a target's A-buffer holds. One row of pixels always fits.
fn capacity(target: &RenderTarget) -> u32 {
    let [width, height] = target.size.map(u64::from);
    (width * height * u64::from(max_slots(target.format.samples))).min(MAX_FRAGMENTS.into()) as u32
}

/// Returns whether a target's A-buffer can hold a strip.
pub fn fits(pixels: u32, max_fragments: u32, target: &RenderTarget) -> bool {
    let samples = target.format.samples;
    pixels <= MAX_STRIP_PIXELS.min(MAX_RESULTS / samples)
        && pixels * max_fragments.min(max_slots(samples)) <= capacity(target)
}

/// Returns whether a target can have an A-buffer on a device.
pub fn is_supported(gpu: &Gpu, format: &AttachmentFormat) -> bool {
    let needed = DownlevelFlags::FRAGMENT_WRITABLE_STORAGE
        | DownlevelFlags::COMPUTE_SHADERS
        | DownlevelFlags::INDIRECT_EXECUTION
        | DownlevelFlags::READ_ONLY_DEPTH_STENCIL
        | DownlevelFlags::MULTISAMPLED_SHADING;
    let limits = gpu.device.limits();
    let has_room =
        limits.max_texture_dimension_2d >= RECORDS_PER_ROW && limits.max_storage_textures_per_shader_stage > 0;
    gpu.supports(needed) && has_room && format.has_depth && format.color_count == 1 && format.samples <= 8
}

#[derive(Clone, Copy)]
pub struct PixelRect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl PixelRect {
    pub fn pixels(&self) -> u32 {
        self.width * self.height
    }
}

/// The `VzxStrip` of `oit_records.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StripParameters {
    pub corner: [u32; 2],
    pub width: u32,
    pub pixels: u32,
    pub slots: u32,
    pub bias: u32,
    pub depth_tolerance: f32,
}

impl StripParameters {
    pub fn new(rect: PixelRect, slots: u32, is_orthographic: bool, bias: u32) -> Self {
        // A step of depth is a ten-millionth of the distance, or in an orthographic view of the whole range. There, one
        // step can be half a millimetre, and none can be spared.
        Self {
            corner: [rect.x, rect.y],
            width: rect.width,
            pixels: rect.pixels(),
            slots,
            bias: if is_orthographic { 0 } else { bias },
            depth_tolerance: if is_orthographic { 2.4e-7 } else { 2e-6 },
        }
    }
}

/// A target's A-buffer, which is made only if something translucent is drawn.
#[derive(Clone, Default)]
pub struct SharedABuffer(Arc<OnceLock<ABuffer>>);

/// A value for each step that binds the A-buffer.
struct PerStep<T> {
    capture: T,
    sort: T,
    composite: T,
}

struct ABuffer {
    /// Each pixel's count of fragments and its cut-off key, and the chains of nearest keys.
    words: wgpu::Buffer,
    records: TextureView,
    results: TextureView,
    /// A copy of the overflow record, which indirect calls can read.
    overflow: wgpu::Buffer,
    layouts: PerStep<wgpu::BindGroupLayout>,
    find_cutoff: wgpu::ComputePipeline,
    sort_and_blend: wgpu::ComputePipeline,
    /// Composites in one draw, where all colours have the same transmittance.
    composite: wgpu::RenderPipeline,
    /// Composites coloured transmittance in two draws: one multiplies the target, and one adds the radiance.
    composite_colored: [wgpu::RenderPipeline; 2],
}

impl ABuffer {
    fn new(gpu: &Gpu, target: &RenderTarget) -> Self {
        let samples = target.format.samples;
        let records = bindings::texture(wgpu::TextureSampleType::Uint, wgpu::TextureViewDimension::D2);
        let types = [DYNAMIC_UNIFORM, READ_WRITE_STORAGE, records, READ_WRITE_STORAGE, WRITABLE_RECORDS];
        let layouts = PerStep {
            capture: oit_capture::layout(gpu, samples),
            sort: bindings::layout(gpu, "OIT sort", ShaderStages::COMPUTE, &types),
            composite: bindings::layout(gpu, "OIT composite", ShaderStages::FRAGMENT, &types[..3]),
        };
        let source = internal::source(&["passes/counters", "passes/oit_records", "passes/oit_resolve"], samples);
        let module = &internal::compile(gpu, "OIT", &source.replace("OIT_GROUP", "0"));
        let sort_layout = bindings::pipeline_layout(gpu, &[&layouts.sort]);
        let compute =
            |entry_point| bindings::compute_pipeline(gpu, "OIT sort", module, &sort_layout, Some(entry_point));
        let composite_layout = bindings::pipeline_layout(gpu, &[&layouts.composite]);
        let composite = |entry_point, src_factor, dst_factor| {
            let component = wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
            let blend = Some(wgpu::BlendState { color: component, alpha: component });
            let color =
                wgpu::ColorTargetState { format: target.format.color, blend, write_mask: wgpu::ColorWrites::ALL };
            gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("OIT composite"),
                layout: Some(&composite_layout),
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
                    targets: &[Some(color)],
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
                multiview_mask: None,
                cache: None,
            })
        };
        let pixels = (target.size[0] * target.size[1]).min(MAX_STRIP_PIXELS);
        let chain_words = capacity(target) / max_slots(samples) * (EXACT_LAYERS + 1);
        let words_size = 4 * u64::from(2 * pixels + chain_words);
        Self {
            words: gpu.empty_buffer("A-buffer counts", words_size, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            records: record_texture(gpu, "A-buffer", capacity(target)),
            results: record_texture(gpu, "A-buffer results", (pixels * samples).min(MAX_RESULTS)),
            overflow: gpu.empty_buffer("A-buffer overflow", RECORD_SIZE, BufferUsages::INDIRECT),
            find_cutoff: compute("find_cutoff"),
            sort_and_blend: compute("sort_and_blend"),
            composite: composite("radiance_and_opacity", BlendFactor::One, BlendFactor::OneMinusSrcAlpha),
            composite_colored: [
                composite("colored_transmittance", BlendFactor::Zero, BlendFactor::Src),
                composite("radiance_and_opacity", BlendFactor::One, BlendFactor::One),
            ],
            layouts,
        }
    }

    fn bind(&self, encoder: &PassEncoder, depth: &TextureView) -> PerStep<wgpu::BindGroup> {
        let [records, results, depth] = [&self.records, &self.results, depth].map(BindingResource::TextureView);
        let group = |layout, own: &[BindingResource]| {
            let shared = [encoder.frame.buffers.pass_parameters(), self.words.as_entire_binding()];
            bindings::group(encoder.gpu, "A-buffer", layout, shared.iter().chain(own).cloned())
        };
        PerStep {
            sort: group(&self.layouts.sort, &[records.clone(), encoder.counters.as_entire_binding(), results.clone()]),
            capture: group(&self.layouts.capture, &[records, depth]),
            composite: group(&self.layouts.composite, &[results]),
        }
    }

    /// Zeroes the counts and cut-offs of so many pixels, and the overflow record.
    fn clear(&self, commands: &mut wgpu::CommandEncoder, pixels: u32) {
        commands.clear_buffer(&self.words, 0, Some(RECORD_SIZE.max(8 * u64::from(pixels))));
        commands.copy_buffer_to_texture(start_of(&self.words), self.overflow_record(), Default::default());
    }

    fn overflow_record(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        self.records.texture().as_image_copy()
    }
}

/// Returns a texture for the overflow record and so many more.
fn record_texture(gpu: &Gpu, label: &str, records: u32) -> TextureView {
    let usage = TextureUsages::STORAGE_BINDING
        | TextureUsages::TEXTURE_BINDING
        | TextureUsages::COPY_SRC
        | TextureUsages::COPY_DST;
    let descriptor = texture_2d(label, [RECORDS_PER_ROW, records / RECORDS_PER_ROW + 1], RECORD_FORMAT, usage);
    gpu.device.create_texture(&descriptor).create_view(&Default::default())
}

fn start_of(buffer: &wgpu::Buffer) -> wgpu::TexelCopyBufferInfo<'_> {
    wgpu::TexelCopyBufferInfo { buffer, layout: Default::default() }
}

pub struct StripWork {
    pub rect: PixelRect,
    /// The dynamic offset of its [`StripParameters`].
    pub parameters: u32,
    pub captures: Vec<DrawCall>,
    /// The same draws again, for pixels that overflow; none if no pixel can.
    pub spills: Vec<DrawCall>,
    pub has_colored_transmittance: bool,
}

pub struct OitWork {
    pub target: TargetId,
    pub a_buffer: SharedABuffer,
    pub strips: Vec<StripWork>,
}

impl Encode for OitWork {
    fn target(&self) -> Option<TargetId> {
        Some(self.target)
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let target = &encoder.targets[self.target];
        let Some(depth) = &target.depth else { return };
        let a_buffer = self.a_buffer.0.get_or_init(|| ABuffer::new(encoder.gpu, target));
        let groups = &a_buffer.bind(encoder, depth);
        for strip in &self.strips {
            let steps = StripSteps { target: self.target, a_buffer, groups, strip };
            steps.capture(encoder);
            if !strip.spills.is_empty() {
                steps.spill(encoder);
            }
            steps.sort(encoder);
            steps.composite(encoder);
        }
        encoder.work.uses_counters = true;
    }
}

/// The steps of one strip, in their order.
struct StripSteps<'a> {
    target: TargetId,
    a_buffer: &'a ABuffer,
    groups: &'a PerStep<wgpu::BindGroup>,
    strip: &'a StripWork,
}

impl StripSteps<'_> {
    fn capture(&self, encoder: &mut PassEncoder) {
        self.a_buffer.clear(encoder.commands, self.strip.rect.pixels());
        let mut pass = self.begin_render_pass(encoder, "OIT capture", Attachments::ReadOnlyDepth);
        self.draw(encoder, &mut pass, &self.strip.captures, None);
        encoder.work.indices += encoder.index_count(&self.strip.captures);
    }

    /// At each pixel that overflowed, finds the depth of the nearest layers and draws again. The device skips all this
    /// if no pixel did.
    fn spill(&self, encoder: &mut PassEncoder) {
        let overflow = &self.a_buffer.overflow;
        encoder.commands.copy_texture_to_buffer(
            self.a_buffer.overflow_record(),
            start_of(overflow),
            Default::default(),
        );
        let mut pass = self.begin_compute_pass(encoder.commands, "OIT cut-off", &self.a_buffer.find_cutoff);
        if encoder.is_warmup {
            pass.dispatch_workgroups(1, 1, 1);
        } else {
            pass.dispatch_workgroups_indirect(overflow, 0);
        }
        drop(pass);
        let mut pass = self.begin_render_pass(encoder, "OIT spill", Attachments::ColorAndReadOnlyDepth);
        let count = DrawCount { buffer: overflow, offset: OVERFLOW_DRAW_COUNT };
        self.draw(encoder, &mut pass, &self.strip.spills, Some(count));
    }

    /// Sorts each pixel's fragments, and blends them into one result for each sample.
    fn sort(&self, encoder: &mut PassEncoder) {
        let mut pass = self.begin_compute_pass(encoder.commands, "OIT sort", &self.a_buffer.sort_and_blend);
        pass.dispatch_workgroups(self.strip.rect.pixels().div_ceil(256), 1, 1);
    }

    /// Puts the results over the target. A warm-up does so in both ways.
    fn composite(&self, encoder: &mut PassEncoder) {
        let is_colored = self.strip.has_colored_transmittance;
        let grey = (!is_colored || encoder.is_warmup).then_some(&self.a_buffer.composite);
        let colored = self.a_buffer.composite_colored.iter().filter(|_| is_colored);
        let mut pass = self.begin_render_pass(encoder, "OIT composite", Attachments::ColorOnly);
        pass.set_bind_group(0, &self.groups.composite, &[self.strip.parameters]);
        for pipeline in grey.into_iter().chain(colored) {
            pass.set_pipeline(pipeline);
            pass.draw(0..3, 0..1);
            encoder.work.draw_calls += 1;
        }
    }

    fn draw(
        &self,
        encoder: &mut PassEncoder,
        pass: &mut wgpu::RenderPass,
        calls: &[DrawCall],
        count: Option<DrawCount>,
    ) {
        let bindings = PassBindings { frame: &encoder.frame.groups.default, pass: Some(&self.groups.capture) };
        encoder.draw(pass, calls, bindings, count);
    }

    fn begin_render_pass(
        &self,
        encoder: &mut PassEncoder,
        label: &str,
        attachments: Attachments,
    ) -> wgpu::RenderPass<'static> {
        let PixelRect { x, y, width, height } = self.strip.rect;
        let [target_width, target_height] = encoder.targets[self.target].size;
        // The shaders keep to the strip. The margin is for drivers whose scissor is off by part of a pixel.
        let [left, bottom] = [x, y].map(|start| start.saturating_sub(1));
        let right = (x + width + 1).min(target_width);
        let top = (y + height + 1).min(target_height);
        let mut pass = encoder.begin_render_pass(label, self.target, attachments);
        pass.set_scissor_rect(left, bottom, right - left, top - bottom);
        pass
    }

    fn begin_compute_pass<'c>(
        &self,
        commands: &'c mut TimedEncoder,
        label: &str,
        pipeline: &wgpu::ComputePipeline,
    ) -> wgpu::ComputePass<'c> {
        let mut pass = commands.begin_compute_pass(label);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.groups.sort, &[self.strip.parameters]);
        pass
    }
}
