//! The way out for a finished picture: into another texture, or into memory.

use super::gpu::Gpu;
use crate::scene::content::builtin;
use rustc_hash::FxHashMap;
use vizir_formats::{Error, Result};
use wgpu::{TextureFormat, TextureView};

/// How a copy changes the picture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flips {
    /// Puts the top row first.
    pub rows: bool,
    /// Swaps left and right.
    pub columns: bool,
}

/// Copies pictures, at any size and in any colour format, so that they look the same.
#[derive(Default)]
pub struct Copier(FxHashMap<(bool, TextureFormat, Flips), (wgpu::RenderPipeline, wgpu::Sampler)>);

impl Copier {
    /// `format` is that of the view `to`.
    pub fn copy(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        from: &TextureView,
        (to, format): (&TextureView, TextureFormat),
        flips: Flips,
    ) {
        let is_linear = from.texture().format().is_srgb();
        let (pipeline, sampler) =
            self.0.entry((is_linear, format, flips)).or_insert_with(|| make(gpu, is_linear, format, flips));
        let resources = [wgpu::BindingResource::TextureView(from), wgpu::BindingResource::Sampler(sampler)];
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let layout = &pipeline.get_bind_group_layout(0);
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
        let mut pass = begin_clearing(encoder, to);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }
}

/// Starts a pass that first makes a texture black.
pub fn begin_clearing<'a>(encoder: &'a mut wgpu::CommandEncoder, view: &TextureView) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() })
}

fn make(gpu: &Gpu, is_linear: bool, format: TextureFormat, flips: Flips) -> (wgpu::RenderPipeline, wgpu::Sampler) {
    let code = ["shaders/include/color.wgsl", "shaders/include/copy.wgsl"]
        .map(|name| builtin(name).unwrap_or_default())
        .concat();
    let source = wgpu::ShaderSource::Wgsl(String::from_utf8_lossy(&code));
    let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("copy"), source });
    let wants_linear = format.is_srgb() || matches!(format, TextureFormat::Rgba16Float | TextureFormat::Rgba32Float);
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
    let linear = wgpu::FilterMode::Linear;
    (
        pipeline,
        gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        }),
    )
}

/// Waits for a picture, and gives it as RGB bytes with the top row first.
pub fn read(gpu: &Gpu, picture: &wgpu::Texture) -> Result<Vec<u8>> {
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
    for (out, row) in pixels.chunks_exact_mut(width).zip(bytes.chunks_exact(stride).rev()) {
        out.iter_mut().zip(row.as_chunks().0).for_each(|(out, &[red, green, blue, _])| *out = [red, green, blue]);
    }
    Ok(pixels.into_flattened())
}
