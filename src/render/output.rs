//! The way out for a finished picture: into another texture, or into memory.

use super::{gpu::Gpu, kernels};
use rustc_hash::FxHashMap;
use vizir_formats::{Error, Result};
use wgpu::{LoadOp, TextureFormat, TextureView};

/// How a copy changes the picture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flips {
    /// Puts the top row first.
    pub rows: bool,
    /// Swaps left and right.
    pub columns: bool,
}

/// All that tells the pipelines of copies apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    /// Whether what is read is linear light.
    is_linear: bool,
    is_resized: bool,
    format: TextureFormat,
    flips: Flips,
}

/// Copies pictures, at any size and in any colour format, so that they look the same.
#[derive(Default)]
pub struct Copier(FxHashMap<Key, (wgpu::RenderPipeline, wgpu::Sampler)>);

fn holds_linear(format: TextureFormat) -> bool {
    format.is_srgb() || matches!(format, TextureFormat::Rgba16Float | TextureFormat::Rgba32Float)
}

impl Copier {
    /// `is_resized` says that the two views differ in size. If they do not, `from` must be a viewport's picture.
    pub fn copy(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        [from, to]: [&TextureView; 2],
        is_resized: bool,
        flips: Flips,
    ) {
        let (source, format) = (from.texture(), to.texture().format());
        let is_raw = source.format().is_srgb()
            && !holds_linear(format)
            && !is_resized
            && gpu.can(wgpu::DownlevelFlags::VIEW_FORMATS);
        let raw =
            wgpu::TextureViewDescriptor { format: Some(source.format().remove_srgb_suffix()), ..Default::default() };
        let from = &if is_raw { source.create_view(&raw) } else { from.clone() };
        let key = Key { is_linear: source.format().is_srgb() && !is_raw, is_resized, format, flips };
        let (pipeline, sampler) = self.0.entry(key).or_insert_with(|| make(gpu, key));
        let resources = [wgpu::BindingResource::TextureView(from), wgpu::BindingResource::Sampler(sampler)];
        let group = kernels::group(gpu, &pipeline.get_bind_group_layout(0), resources);
        // Clearing spares a tiled GPU the reading of what is there. To a software adapter it is only more work.
        let mut pass = if gpu.is_software() { begin(encoder, to, LoadOp::Load) } else { begin_clearing(encoder, to) };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// Starts a pass that first makes a texture black.
pub fn begin_clearing<'a>(encoder: &'a mut wgpu::CommandEncoder, view: &TextureView) -> wgpu::RenderPass<'a> {
    begin(encoder, view, LoadOp::Clear(wgpu::Color::BLACK))
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &TextureView,
    load: LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() })
}

fn make(gpu: &Gpu, Key { is_linear, is_resized, format, flips }: Key) -> (wgpu::RenderPipeline, wgpu::Sampler) {
    let module = &kernels::module(gpu, "copy", kernels::code(&["color", "copy"], 1));
    let wants_linear = holds_linear(format);
    let switches = [
        ("encode", is_linear && !wants_linear),
        ("decode", wants_linear && !is_linear),
        ("flip_rows", flips.rows),
        ("flip_columns", flips.columns),
    ];
    let constants = &switches.map(|(name, is_on)| (name, f64::from(is_on)));
    let options = || wgpu::PipelineCompilationOptions { constants, ..Default::default() };
    let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("copy"),
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: options(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options(),
            targets: &[Some(format.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let filter = if is_resized { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
    (
        pipeline,
        gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        }),
    )
}

/// Waits for a picture, and gives it as RGB bytes.
pub fn read(gpu: &Gpu, picture: &wgpu::Texture, flips: Flips) -> Result<Vec<u8>> {
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
    let failed = |cause: String| Error::new(format!("cannot read the picture back: {cause}"));
    let buffer = gpu.checked(|| {
        let buffer = gpu.empty_buffer("picture", (stride * height) as u64, wgpu::BufferUsages::MAP_READ);
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride as u32), rows_per_image: None };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            picture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            picture.size(),
        );
        gpu.queue.submit([encoder.finish()]);
        // A failure shows when the bytes are asked for.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        buffer
    });
    let buffer = buffer.map_err(failed)?;
    gpu.finish()?;
    let bytes = buffer.get_mapped_range(..).map_err(|error| failed(error.to_string()))?;
    let mut pixels = vec![[0; 3]; width * height];
    for (index, out) in pixels.chunks_exact_mut(width).enumerate() {
        let row = &bytes[stride * if flips.rows { height - 1 - index } else { index }..];
        out.iter_mut().zip(row.as_chunks().0).for_each(|(out, &[red, green, blue, _])| *out = [red, green, blue]);
        if flips.columns {
            out.reverse();
        }
    }
    Ok(pixels.into_flattened())
}
