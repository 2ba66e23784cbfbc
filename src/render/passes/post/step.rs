//! One step of post-processing: a triangle over its output, drawn by one of the engine's own shaders.

use crate::render::{
    device::{
        bindings,
        gpu::{Gpu, Variant, texture_2d},
    },
    draw::encoder::PassEncoder,
    passes::blit,
    shader::internal,
};
use rustc_hash::FxHashMap;
use std::sync::{Mutex, PoisonError};
use wgpu::{BindingResource, BindingType, TextureFormat, TextureUsages, TextureView};

/// A pixel shader, with the values of its overrides.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shader {
    /// Names its render pass in debuggers and profilers.
    pub label: &'static str,
    pub sources: &'static [&'static str],
    pub entry_point: &'static str,
    pub overrides: Vec<(&'static str, u32)>,
}

/// A texture that a step reads.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Filtered(&'a TextureView),
    /// Read with `textureLoad`. It may be multisampled.
    Loaded(&'a TextureView),
}

impl<'a> Input<'a> {
    pub fn view(self) -> &'a TextureView {
        let (Self::Filtered(view) | Self::Loaded(view)) = self;
        view
    }

    fn binding_type(self) -> BindingType {
        match self {
            Self::Filtered(_) => {
                bindings::texture(wgpu::TextureSampleType::Float { filterable: true }, wgpu::TextureViewDimension::D2)
            }
            Self::Loaded(view) => bindings::depth_buffer(view.texture().sample_count()),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct PipelineKey {
    shader: Shader,
    inputs: Vec<BindingType>,
    input_samples: u32,
    format: TextureFormat,
    samples: u32,
}

#[derive(Clone)]
struct Pipeline {
    pipeline: wgpu::RenderPipeline,
    layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
}

/// The device's pipelines of steps, which all viewports share.
#[derive(Default)]
struct Pipelines(Mutex<FxHashMap<PipelineKey, Pipeline>>);

impl Pipeline {
    fn new(gpu: &Gpu, PipelineKey { shader, inputs, input_samples, format, samples }: &PipelineKey) -> Self {
        let shared = [bindings::DYNAMIC_UNIFORM, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)];
        let layout =
            bindings::layout(gpu, shader.label, wgpu::ShaderStages::FRAGMENT, &[&shared, &inputs[..]].concat());
        let module = &internal::compile(gpu, shader.label, &internal::source(shader.sources, *input_samples));
        let constants = &Vec::from_iter(shader.overrides.iter().map(|&(name, value)| (name, f64::from(value))));
        let options = || wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(shader.label),
            layout: Some(&bindings::pipeline_layout(gpu, &[&layout])),
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: options(), buffers: &[] },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(shader.entry_point),
                compilation_options: options(),
                targets: &[Some((*format).into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: wgpu::MultisampleState { count: *samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        });
        let filter = wgpu::FilterMode::Linear;
        let sampler = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..Default::default() };
        Self { pipeline, layout, sampler: gpu.device.create_sampler(&sampler) }
    }
}

#[derive(Clone)]
pub struct Step {
    label: &'static str,
    pipeline: Pipeline,
    inputs: Vec<TextureView>,
    pub output: TextureView,
}

impl Step {
    pub fn new(gpu: &Gpu, shader: Shader, inputs: &[Input], output: TextureView) -> Self {
        let label = shader.label;
        let key = PipelineKey {
            shader,
            inputs: inputs.iter().map(|input| input.binding_type()).collect(),
            input_samples: inputs.iter().map(|input| input.view().texture().sample_count()).max().unwrap_or(1),
            format: output.texture().format(),
            samples: output.texture().sample_count(),
        };
        let pipelines = gpu.cached(Variant::default(), Pipelines::default);
        let mut pipelines = pipelines.0.lock().unwrap_or_else(PoisonError::into_inner);
        let pipeline = pipelines.entry(key).or_insert_with_key(|key| Pipeline::new(gpu, key)).clone();
        Self { label, pipeline, inputs: inputs.iter().map(|input| input.view().clone()).collect(), output }
    }

    /// `parameters` is the dynamic offset of its uniforms.
    pub fn encode(&self, encoder: &mut PassEncoder, parameters: u32) {
        let Pipeline { pipeline, layout, sampler } = &self.pipeline;
        let shared = [encoder.frame.buffers.pass_parameters(), BindingResource::Sampler(sampler)];
        let resources = shared.into_iter().chain(self.inputs.iter().map(BindingResource::TextureView));
        let group = bindings::group(encoder.gpu, self.label, layout, resources);
        let load = encoder.gpu.software_tuning().overwriting_load();
        let mut pass = blit::begin_render_pass(encoder.commands, self.label, &self.output, load);
        if encoder.is_warmup {
            pass.set_scissor_rect(0, 0, 1, 1);
        }
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[parameters]);
        pass.draw(0..3, 0..1);
        encoder.work.draw_calls += 1;
    }
}

/// Returns a texture that one step writes and another reads.
pub fn scratch_texture(gpu: &Gpu, label: &str, size: [u32; 2], format: TextureFormat) -> TextureView {
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
    gpu.device.create_texture(&texture_2d(label, size, format, usage)).create_view(&Default::default())
}

/// Returns half of a texture's size, rounded up.
pub fn half_size(view: &TextureView) -> [u32; 2] {
    [view.texture().width(), view.texture().height()].map(|side| side.div_ceil(2))
}
