//! Shorthands for the layouts, bind groups and pipelines of the engine's own passes.

use super::gpu::Gpu;
use wgpu::{BindingResource, BindingType, BufferBindingType, TextureSampleType, TextureViewDimension};

/// Its multiples are valid offsets into a uniform or a storage buffer on every adapter.
pub const OFFSET_ALIGNMENT: usize = 256;

/// A uniform buffer that is bound with a dynamic offset.
pub const DYNAMIC_UNIFORM: BindingType =
    BindingType::Buffer { ty: BufferBindingType::Uniform, has_dynamic_offset: true, min_binding_size: None };
pub const READ_ONLY_STORAGE: BindingType = storage(true);
pub const READ_WRITE_STORAGE: BindingType = storage(false);

const fn storage(read_only: bool) -> BindingType {
    let ty = BufferBindingType::Storage { read_only };
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

/// Returns a texture of one sample a texel.
pub const fn texture(sample_type: TextureSampleType, view_dimension: TextureViewDimension) -> BindingType {
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

pub const fn storage_texture(format: wgpu::TextureFormat, access: wgpu::StorageTextureAccess) -> BindingType {
    BindingType::StorageTexture { access, format, view_dimension: TextureViewDimension::D2 }
}

/// Returns a depth buffer that is read with `textureLoad`.
pub const fn depth_buffer(samples: u32) -> BindingType {
    BindingType::Texture {
        sample_type: TextureSampleType::Float { filterable: false },
        view_dimension: TextureViewDimension::D2,
        multisampled: samples > 1,
    }
}

/// Describes a sampler that filters within and between mip levels, and clamps.
pub fn trilinear_sampler() -> wgpu::SamplerDescriptor<'static> {
    wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    }
}

/// Returns a layout whose bindings are numbered from 0.
pub fn layout(gpu: &Gpu, label: &str, visibility: wgpu::ShaderStages, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let entries: Vec<_> = (0..)
        .zip(types)
        .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
}

pub fn pipeline_layout(gpu: &Gpu, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
    let bind_group_layouts: Vec<_> = groups.iter().copied().map(Some).collect();
    gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &bind_group_layouts,
        ..Default::default()
    })
}

/// Returns a bind group whose bindings are numbered from 0.
pub fn group<'a>(
    gpu: &Gpu,
    label: &str,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(label), layout, entries: &entries })
}

/// One element of a buffer that is bound with a dynamic offset.
pub fn dynamic_element(buffer: &wgpu::Buffer, size: usize) -> BindingResource<'_> {
    BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size: wgpu::BufferSize::new(size as u64) })
}

/// `entry_point` may be `None` if the module has only one.
pub fn compute_pipeline(
    gpu: &Gpu,
    label: &str,
    module: &wgpu::ShaderModule,
    layout: &wgpu::PipelineLayout,
    entry_point: Option<&str>,
) -> wgpu::ComputePipeline {
    gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(label),
        layout: Some(layout),
        module,
        entry_point,
        compilation_options: Default::default(),
        cache: None,
    })
}

/// Takes naga's form. Given WGSL text, wgpu adds debugging information at which older validation layers stop reading.
pub fn shader_module(gpu: &Gpu, label: &str, module: naga::Module) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module));
    gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
}
