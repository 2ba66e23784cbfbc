//! The blit that ends every picture: it flips, scales and converts the picture so that it looks the same in any
//! texture.
//!
//! - Reads: a viewport's picture, or a mip level.
//! - Writes: the caller's texture, or a mip level of a camera's texture.

use crate::render::{
    device::{bindings, gpu::Gpu, readback::Flip, timing::TimedEncoder},
    shader::internal,
};
use rustc_hash::FxHashMap;
use wgpu::{BindingResource, LoadOp, TextureFormat, TextureView};

#[derive(Clone, Copy)]
pub struct Blit<'a> {
    /// Unless it is scaled, an sRGB source must allow a view without the sRGB curve, as a viewport's picture does.
    pub source: &'a TextureView,
    pub destination: &'a TextureView,
    /// The two differ in size.
    pub is_scaled: bool,
    pub flip: Flip,
}

/// All that tells the pipelines of blits apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BlitKey {
    /// Sampling the source gives linear light.
    is_source_linear: bool,
    is_scaled: bool,
    format: TextureFormat,
    flip: Flip,
}

struct BlitPipeline {
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
}

#[derive(Default)]
pub struct Blitter {
    pipelines: FxHashMap<BlitKey, BlitPipeline>,
}

impl Blitter {
    pub fn blit(&mut self, gpu: &Gpu, commands: &mut TimedEncoder, blit: Blit) {
        let Blit { source, destination, is_scaled, flip } = blit;
        let source_format = source.texture().format();
        let format = destination.texture().format();
        // Bytes that are wanted as they are need not be decoded and encoded again.
        let is_raw = source_format.is_srgb()
            && !takes_linear_light(format)
            && !is_scaled
            && gpu.supports(wgpu::DownlevelFlags::VIEW_FORMATS);
        let raw =
            wgpu::TextureViewDescriptor { format: Some(source_format.remove_srgb_suffix()), ..Default::default() };
        let source = if is_raw { source.texture().create_view(&raw) } else { source.clone() };

        let key = BlitKey { is_source_linear: takes_linear_light(source_format) && !is_raw, is_scaled, format, flip };
        let BlitPipeline { pipeline, sampler } =
            self.pipelines.entry(key).or_insert_with(|| BlitPipeline::new(gpu, key));
        let resources = [BindingResource::TextureView(&source), BindingResource::Sampler(sampler)];
        let group = bindings::group(gpu, "blit", &pipeline.get_bind_group_layout(0), resources);
        let mut pass = begin_render_pass(commands, "blit", destination, gpu.software_tuning().overwriting_load());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }

    pub fn pipeline_count(&self) -> usize {
        self.pipelines.len()
    }
}

pub fn clear_to_black(commands: &mut TimedEncoder, view: &TextureView) {
    begin_render_pass(commands, "clear", view, LoadOp::Clear(wgpu::Color::BLACK));
}

pub(super) fn takes_linear_light(format: TextureFormat) -> bool {
    format.is_srgb() || matches!(format, TextureFormat::Rgba16Float | TextureFormat::Rgba32Float)
}

pub(super) fn begin_render_pass(
    commands: &mut TimedEncoder,
    label: &str,
    view: &TextureView,
    load: LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'static> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    commands.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops,
        })],
        ..Default::default()
    })
}

impl BlitPipeline {
    fn new(gpu: &Gpu, BlitKey { is_source_linear, is_scaled, format, flip }: BlitKey) -> Self {
        let module = &internal::compile(gpu, "blit", &internal::source(&["include/color", "passes/blit"], 1));
        let wants_linear = takes_linear_light(format);
        let switches = [
            ("encode_srgb", is_source_linear && !wants_linear),
            ("decode_srgb", wants_linear && !is_source_linear),
            ("flip_vertical", flip.vertical),
            ("flip_horizontal", flip.horizontal),
        ];
        let pipeline = full_screen_pipeline(gpu, "blit", module, None, format, &switches);
        let filter = if is_scaled { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
        let sampler = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..Default::default() };
        Self { pipeline, sampler: gpu.device.create_sampler(&sampler) }
    }
}

/// Returns a pipeline that draws one triangle over a texture. `switches` are the module's overridable constants.
pub(super) fn full_screen_pipeline(
    gpu: &Gpu,
    label: &str,
    module: &wgpu::ShaderModule,
    layout: Option<&wgpu::PipelineLayout>,
    format: TextureFormat,
    switches: &[(&str, bool)],
) -> wgpu::RenderPipeline {
    let constants = &Vec::from_iter(switches.iter().map(|&(name, is_on)| (name, f64::from(is_on))));
    let options = || wgpu::PipelineCompilationOptions { constants, ..Default::default() };
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(label),
        layout,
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
    })
}
