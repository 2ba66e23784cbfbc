//! What the engine's own passes share: their shaders, layouts and bind groups.

use super::gpu::Gpu;
use crate::model::content::builtin;
use wgpu::{BindingResource, BindingType, BufferBindingType};

/// The size of an entry of the frame's parameters, which every adapter accepts as a dynamic offset.
pub const PARAMETERS_SIZE: usize = 256;

pub const PARAMETERS: BindingType =
    BindingType::Buffer { ty: BufferBindingType::Uniform, has_dynamic_offset: true, min_binding_size: None };

pub const fn storage(read_only: bool) -> BindingType {
    BindingType::Buffer {
        ty: BufferBindingType::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

pub const fn depth(samples: u32) -> BindingType {
    let (sample_type, view_dimension) =
        (wgpu::TextureSampleType::Float { filterable: false }, wgpu::TextureViewDimension::D2);
    BindingType::Texture { sample_type, view_dimension, multisampled: samples > 1 }
}

/// Files of `shaders/include`, joined. `DEPTH_TEXTURE` and `SAMPLE_COUNT` are put in for a target of so many samples.
pub fn code(names: &[&str], samples: u32) -> String {
    let read = |name| String::from_utf8_lossy(builtin(&format!("shaders/include/{name}.wgsl")).unwrap_or_default());
    let texture = if samples > 1 { "texture_multisampled_2d<f32>" } else { "texture_2d<f32>" };
    names
        .iter()
        .map(read)
        .collect::<String>()
        .replace("DEPTH_TEXTURE", texture)
        .replace("SAMPLE_COUNT", &format!("{samples}u"))
}

pub fn module(gpu: &Gpu, label: &str, code: String) -> wgpu::ShaderModule {
    // Given the text, wgpu adds debugging information at which older validation layers stop reading the shader.
    let module = naga::front::wgsl::parse_str(&code).expect("the engine's own shaders are valid");
    let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module));
    gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
}

/// A layout whose bindings are numbered from 0.
pub fn layout(gpu: &Gpu, label: &str, visibility: wgpu::ShaderStages, kinds: &[BindingType]) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(kinds).map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
}

pub fn pipeline_layout(gpu: &Gpu, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
    let bind_group_layouts: Vec<_> = groups.iter().copied().map(Some).collect();
    gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &bind_group_layouts,
        ..Default::default()
    })
}

/// A group whose bindings are numbered from 0.
pub fn group<'a>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

/// One entry of a buffer that is bound with a dynamic offset.
pub fn window(buffer: &wgpu::Buffer, size: usize) -> BindingResource<'_> {
    BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size: wgpu::BufferSize::new(size as u64) })
}

pub fn compute(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    layout: &wgpu::PipelineLayout,
    entry_point: Option<&str>,
) -> wgpu::ComputePipeline {
    gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: entry_point,
        layout: Some(layout),
        module,
        entry_point,
        compilation_options: Default::default(),
        cache: None,
    })
}
