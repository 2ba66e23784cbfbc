//! The A-buffer on the device, and the recording of each strip: capture, spill and resolve.
//! `shaders/passes/oit_records.wgsl` explains its layout.

use super::tiles::{self, Capacity, MAX_LAYERS, Rect, TILE, TileRoom};
use crate::render::{
    device::{
        bindings::{self, DYNAMIC_UNIFORM, READ_WRITE_STORAGE},
        gpu::{Gpu, Variant, texture_2d},
        states,
        target::{AttachmentFormat, MAX_PATTERN_SAMPLES, RenderTarget},
    },
    draw::{
        call::DrawCall,
        encoder::{Attachments, DrawCount, PassBindings, PassEncoder},
        plan::Encode,
        targets::TargetId,
    },
    shader::{
        internal,
        oit_capture::{self, RECORD_FORMAT, TILE_FORMAT, TILE_TABLE},
    },
};
use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use std::sync::{Arc, Mutex, PoisonError};
use wgpu::{BindingResource, BlendFactor, BufferUsages, DownlevelFlags, ShaderStages, TextureUsages, TextureView};

/// The size of a record in bytes.
const RECORD_SIZE: u64 = 16;
/// The records in a row of their texture. `oit_records.wgsl` has the same number.
const RECORDS_PER_ROW: u32 = 4096;
/// The records of one slot of one tile.
const PAGE: u32 = TILE * TILE;
/// The most pages, besides that of the overflow record. They take 128 MiB.
const MAX_PAGES: u32 = (1 << 15) - 1;
const MAX_STRIP_PIXELS: u32 = 1 << 21;
/// Where the overflow record holds the number of draws to make, in bytes. Before it are the workgroups to dispatch.
const OVERFLOW_DRAW_COUNT: u64 = 12;

/// Returns what a target's A-buffer holds. With MSAA, a layer can have a fragment for each sample.
pub fn capacity(target: &RenderTarget) -> Capacity {
    let tiles = tiles::grid(target.size.into()).element_product();
    Capacity {
        layers: (tiles * MAX_LAYERS).min(MAX_PAGES / target.format.samples),
        pixels: tiles.min(MAX_STRIP_PIXELS / PAGE) * PAGE,
    }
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
        limits.max_texture_dimension_2d >= RECORDS_PER_ROW && limits.max_storage_textures_per_shader_stage >= 2;
    gpu.supports(needed)
        && has_room
        && format.has_depth
        && format.color_count == 1
        && format.samples as usize <= MAX_PATTERN_SAMPLES
}

/// The device's copy of each tile's [`TileRoom`].
#[derive(Clone)]
pub struct TileTable(TextureView);

impl TileTable {
    pub fn new(gpu: &Gpu, target: &RenderTarget) -> Self {
        let size = tiles::grid(target.size.into()).into();
        let usage = TextureUsages::STORAGE_BINDING | TextureUsages::COPY_DST;
        let descriptor = texture_2d("A-buffer tiles", size, TILE_FORMAT, usage);
        Self(gpu.device.create_texture(&descriptor).create_view(&Default::default()))
    }

    pub fn write(&self, gpu: &Gpu, rooms: &[TileRoom]) {
        let texture = self.0.texture();
        let bytes_per_row = Some(texture.width() * size_of::<TileRoom>() as u32);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        gpu.queue.write_texture(texture.as_image_copy(), bytemuck::cast_slice(rooms), layout, texture.size());
    }
}

/// The `VzxStrip` of `oit_records.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StripParameters {
    pub corner: [u32; 2],
    pub width: u32,
    pub pixels: u32,
    pub bias: u32,
    pub depth_tolerance: f32,
}

impl StripParameters {
    pub fn new(pixels: Rect, is_orthographic: bool, bias: u32) -> Self {
        // A step of depth is a ten-millionth of the distance, or in an orthographic view of the whole range. There, one
        // step can be half a millimetre, and none can be spared.
        Self {
            corner: pixels.start.into(),
            width: pixels.size().x,
            pixels: pixels.area(),
            bias: if is_orthographic { 0 } else { bias },
            depth_tolerance: if is_orthographic { 2.4e-7 } else { 2e-6 },
        }
    }
}

/// The memory of the A-buffer, which all targets use by turns. It is made only if something translucent is drawn, and grows
/// to what the largest of them needs.
#[derive(Clone, Default)]
pub struct SharedABuffer(Arc<Mutex<Option<Storage>>>);

impl SharedABuffer {
    fn for_target(&self, gpu: &Gpu, target: &RenderTarget) -> ABuffer {
        let AttachmentFormat { samples, color, is_tone_mapped, .. } = target.format;
        let Capacity { layers, pixels } = capacity(target);
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let needed = StorageSize { layers, pixels, pages: layers * samples };
        let size = held.as_ref().map_or(needed, |storage| storage.size.max(needed));
        held.take_if(|storage| storage.size != size);
        let variant = Variant { samples, color: Some(color), is_tone_mapped };
        ABuffer {
            storage: held.get_or_insert_with(|| Storage::new(gpu, size)).clone(),
            pipelines: gpu.cached(variant, || Pipelines::new(gpu, target.format)),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct StorageSize {
    layers: u32,
    pixels: u32,
    pages: u32,
}

impl StorageSize {
    /// Each part grows by itself, so that no target's counts overlap another's chains, which must stay zero.
    fn max(self, other: Self) -> Self {
        Self {
            layers: self.layers.max(other.layers),
            pixels: self.pixels.max(other.pixels),
            pages: self.pages.max(other.pages),
        }
    }
}

#[derive(Clone)]
struct Storage {
    size: StorageSize,
    /// Each pixel's count of fragments and its cut-off key, and the chains of nearest keys.
    words: wgpu::Buffer,
    records: TextureView,
    /// A copy of the overflow record, which indirect calls can read.
    overflow: wgpu::Buffer,
}

impl Storage {
    fn new(gpu: &Gpu, size: StorageSize) -> Self {
        let words_size = 4 * u64::from(2 * size.pixels + 1 + size.layers * PAGE);
        Self {
            size,
            words: gpu.empty_buffer("A-buffer counts", words_size, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            records: record_texture(gpu, 1 + size.pages),
            overflow: gpu.empty_buffer("A-buffer overflow", RECORD_SIZE, BufferUsages::INDIRECT),
        }
    }
}

/// A value for each step that binds the A-buffer.
struct PerStep<T> {
    capture: T,
    cutoff: T,
    resolve: T,
}

/// The A-buffer, as one target uses it.
struct ABuffer {
    storage: Storage,
    pipelines: Arc<Pipelines>,
}

struct Pipelines {
    layouts: PerStep<wgpu::BindGroupLayout>,
    find_cutoff: wgpu::ComputePipeline,
    /// Resolves in one draw, where all colours have the same transmittance.
    resolve: wgpu::RenderPipeline,
    /// Resolves coloured transmittance in two draws: one multiplies the target, and one adds the radiance.
    resolve_colored: [wgpu::RenderPipeline; 2],
}

impl Pipelines {
    fn new(gpu: &Gpu, target: AttachmentFormat) -> Self {
        let AttachmentFormat { samples, color: format, .. } = target;
        let records = bindings::storage_texture(RECORD_FORMAT, wgpu::StorageTextureAccess::ReadOnly);
        let types = [DYNAMIC_UNIFORM, READ_WRITE_STORAGE, TILE_TABLE, records, READ_WRITE_STORAGE];
        let layouts = PerStep {
            capture: oit_capture::layout(gpu, samples),
            cutoff: bindings::layout(gpu, "OIT cut-off", ShaderStages::COMPUTE, &types),
            resolve: bindings::layout(gpu, "OIT resolve", ShaderStages::FRAGMENT, &types[..4]),
        };
        let source = internal::source(
            &["include/luminance", "passes/counters", "passes/oit_records", "passes/oit_resolve"],
            samples,
        );
        let module = &internal::compile(gpu, "OIT", &source.replace("OIT_GROUP", "0"));
        let cutoff_layout = bindings::pipeline_layout(gpu, &[&layouts.cutoff]);
        let resolve_layout = bindings::pipeline_layout(gpu, &[&layouts.resolve]);
        let resolve = |entry_point, src_factor, dst_factor| {
            let blend = Some(states::blend_state(src_factor, dst_factor, &target));
            let color = wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL };
            gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("OIT resolve"),
                layout: Some(&resolve_layout),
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
        Self {
            find_cutoff: bindings::compute_pipeline(gpu, "OIT cut-off", module, &cutoff_layout, Some("find_cutoff")),
            resolve: resolve("radiance_and_opacity", BlendFactor::One, BlendFactor::OneMinusSrcAlpha),
            resolve_colored: [
                resolve("colored_transmittance", BlendFactor::Zero, BlendFactor::Src),
                resolve("radiance_and_opacity", BlendFactor::One, BlendFactor::One),
            ],
            layouts,
        }
    }
}

impl ABuffer {
    fn bind(&self, encoder: &PassEncoder, tiles: &TileTable, depth: &TextureView) -> PerStep<wgpu::BindGroup> {
        let [tiles, records, depth] = [&tiles.0, &self.storage.records, depth].map(BindingResource::TextureView);
        let shared = [encoder.frame.buffers.pass_parameters(), self.storage.words.as_entire_binding(), tiles, records];
        let group = |layout, own: Option<BindingResource>| {
            bindings::group(encoder.gpu, "A-buffer", layout, shared.iter().cloned().chain(own))
        };
        PerStep {
            capture: group(&self.pipelines.layouts.capture, Some(depth)),
            cutoff: group(&self.pipelines.layouts.cutoff, Some(encoder.counters.as_entire_binding())),
            resolve: group(&self.pipelines.layouts.resolve, None),
        }
    }

    /// Zeroes a strip's counts, its cut-offs and the overflow record.
    fn clear(&self, commands: &mut wgpu::CommandEncoder, strip: &StripWork) {
        let size = 4 * u64::from(2 * strip.pixels.area() + 1);
        commands.clear_buffer(&self.storage.words, 0, Some(RECORD_SIZE.max(size)));
        commands.copy_buffer_to_texture(start_of(&self.storage.words), self.overflow_record(), Default::default());
    }

    fn overflow_record(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        self.storage.records.texture().as_image_copy()
    }
}

fn record_texture(gpu: &Gpu, pages: u32) -> TextureView {
    let usage = TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
    let descriptor =
        texture_2d("A-buffer", [RECORDS_PER_ROW, (pages * PAGE).div_ceil(RECORDS_PER_ROW)], RECORD_FORMAT, usage);
    gpu.device.create_texture(&descriptor).create_view(&Default::default())
}

fn start_of(buffer: &wgpu::Buffer) -> wgpu::TexelCopyBufferInfo<'_> {
    wgpu::TexelCopyBufferInfo { buffer, layout: Default::default() }
}

pub struct StripWork {
    pub pixels: Rect,
    /// The dynamic offset of its [`StripParameters`].
    pub parameters: u32,
    pub captures: Vec<DrawCall>,
    /// The second drawing, for pixels that overflow.
    pub spills: Vec<DrawCall>,
    pub has_colored_transmittance: bool,
}

pub struct OitWork {
    pub target: TargetId,
    pub a_buffer: SharedABuffer,
    pub tiles: TileTable,
    pub strips: Vec<StripWork>,
}

impl Encode for OitWork {
    fn target(&self) -> Option<TargetId> {
        Some(self.target)
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let target = &encoder.targets[self.target];
        let Some(depth) = &target.depth else { return };
        let a_buffer = &self.a_buffer.for_target(encoder.gpu, target);
        let groups = &a_buffer.bind(encoder, &self.tiles, depth);
        for strip in &self.strips {
            let steps = StripSteps { target: self.target, a_buffer, groups, strip };
            steps.capture(encoder);
            steps.spill(encoder);
            steps.resolve(encoder);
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
        let StripWork { pixels, captures, .. } = self.strip;
        self.a_buffer.clear(encoder.commands, self.strip);
        let mut pass = self.begin_render_pass(encoder, "OIT capture", Attachments::ReadOnlyDepth, *pixels);
        self.draw(encoder, &mut pass, captures, None);
        encoder.work.indices += encoder.index_count(captures);
    }

    /// At each pixel that overflowed, finds the depth of the nearest layers and draws again. The device skips all this
    /// if no pixel did.
    fn spill(&self, encoder: &mut PassEncoder) {
        let ABuffer { storage: Storage { overflow, .. }, pipelines } = self.a_buffer;
        let record = self.a_buffer.overflow_record();
        encoder.commands.copy_texture_to_buffer(record, start_of(overflow), Default::default());
        let mut pass = encoder.commands.begin_compute_pass("OIT cut-off");
        pass.set_pipeline(&pipelines.find_cutoff);
        pass.set_bind_group(0, &self.groups.cutoff, &[self.strip.parameters]);
        if encoder.is_warmup {
            pass.dispatch_workgroups(1, 1, 1);
        } else {
            pass.dispatch_workgroups_indirect(overflow, 0);
        }
        drop(pass);
        let mut pass =
            self.begin_render_pass(encoder, "OIT spill", Attachments::ColorAndReadOnlyDepth, self.strip.pixels);
        let count = DrawCount { buffer: overflow, offset: OVERFLOW_DRAW_COUNT };
        self.draw(encoder, &mut pass, &self.strip.spills, Some(count));
    }

    /// Sorts each sample's fragments, and blends them over the target. A warm-up does so in both ways.
    fn resolve(&self, encoder: &mut PassEncoder) {
        let is_colored = self.strip.has_colored_transmittance;
        let grey = (!is_colored || encoder.is_warmup).then_some(&self.a_buffer.pipelines.resolve);
        let colored = self.a_buffer.pipelines.resolve_colored.iter().filter(|_| is_colored);
        let mut pass = self.begin_render_pass(encoder, "OIT resolve", Attachments::ColorOnly, self.strip.pixels);
        pass.set_bind_group(0, &self.groups.resolve, &[self.strip.parameters]);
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
        pixels: Rect,
    ) -> wgpu::RenderPass<'static> {
        // The shaders keep to the strip. The margin is for drivers whose scissor is off by part of a pixel.
        let start = pixels.start.saturating_sub(UVec2::ONE);
        let size = (pixels.end + 1).min(encoder.targets[self.target].size.into()) - start;
        let mut pass = encoder.begin_render_pass(label, self.target, attachments);
        pass.set_scissor_rect(start.x, start.y, size.x, size.y);
        pass
    }
}
