//! The buffers that hold a view's [`FrameData`] on the device, and bind group 0 over them.

use super::frame_data::{FrameData, PASS_PARAMETERS_SIZE};
use crate::render::{
    device::{
        bindings,
        gpu::{Gpu, texture_2d},
        target::{AttachmentFormat, DEPTH_FORMAT, RenderTarget},
    },
    gpu_scene::{baked_light::BakeAtlases, sky::SkyTextures},
    shader::interface::{FrameBindings, FrameBlock, FrameLayout},
};
use bytemuck::Pod;
use wgpu::{BindingResource, BufferUsages, TextureView, TextureViewDimension};

const MIN_BUFFER_SIZE: u64 = 1 << 18;

/// A buffer that is replaced by a larger one when it must hold more. A warm-up sizes it for everything being in view.
pub struct GrowingBuffer {
    pub buffer: wgpu::Buffer,
    label: &'static str,
}

impl GrowingBuffer {
    fn new(gpu: &Gpu, label: &'static str, usage: BufferUsages) -> Self {
        Self { buffer: gpu.empty_buffer(label, MIN_BUFFER_SIZE, usage), label }
    }

    /// Returns whether the buffer was replaced.
    fn write(&mut self, gpu: &Gpu, contents: &[impl Pod]) -> bool {
        let needed = size_of_val(contents) as u64;
        let must_grow = needed > self.buffer.size();
        if must_grow {
            // A size that cannot be bound is the device's to refuse.
            let size = gpu.grown_size(self.buffer.size(), needed).unwrap_or(needed);
            self.buffer = gpu.empty_buffer(self.label, size, self.buffer.usage());
        }
        if needed > 0 {
            gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(contents));
        }
        must_grow
    }

    pub fn binding(&self) -> BindingResource<'_> {
        self.buffer.as_entire_binding()
    }
}

/// One buffer for each field of [`FrameData`].
pub struct DataBuffers {
    blocks: GrowingBuffer,
    pub instances: GrowingBuffer,
    pub rows: GrowingBuffer,
    lights: GrowingBuffer,
    light_tiles: GrowingBuffer,
    shadow_layers: GrowingBuffer,
    pub draws: GrowingBuffer,
    pub cull_data: GrowingBuffer,
    pass_parameters: GrowingBuffer,
}

impl DataBuffers {
    fn new(gpu: &Gpu) -> Self {
        let indirect = if gpu.draws_indirectly() { BufferUsages::INDIRECT } else { BufferUsages::empty() };
        Self {
            blocks: GrowingBuffer::new(gpu, "frame blocks", BufferUsages::UNIFORM),
            instances: GrowingBuffer::new(gpu, "instances", BufferUsages::STORAGE | BufferUsages::VERTEX),
            rows: GrowingBuffer::new(gpu, "rows", BufferUsages::STORAGE),
            lights: GrowingBuffer::new(gpu, "lights", BufferUsages::STORAGE),
            light_tiles: GrowingBuffer::new(gpu, "light tiles", BufferUsages::STORAGE),
            shadow_layers: GrowingBuffer::new(gpu, "shadow layers", BufferUsages::STORAGE),
            draws: GrowingBuffer::new(gpu, "draws", BufferUsages::STORAGE | indirect),
            cull_data: GrowingBuffer::new(gpu, "cull data", BufferUsages::STORAGE),
            pass_parameters: GrowingBuffer::new(gpu, "pass parameters", BufferUsages::UNIFORM),
        }
    }

    /// Returns whether a buffer was replaced.
    fn write(&mut self, gpu: &Gpu, data: &FrameData) -> bool {
        self.blocks.write(gpu, &data.blocks)
            | self.instances.write(gpu, &data.instances)
            | self.rows.write(gpu, &data.rows)
            | self.lights.write(gpu, &data.lights)
            | self.light_tiles.write(gpu, &data.light_tiles)
            | self.shadow_layers.write(gpu, &data.shadow_layers)
            | self.draws.write(gpu, &data.draws)
            | self.cull_data.write(gpu, &data.cull_data)
            | self.pass_parameters.write(gpu, &data.pass_parameters)
    }

    /// To be bound with an offset from [`FrameData::add_pass_parameters`].
    pub fn pass_parameters(&self) -> BindingResource<'_> {
        bindings::dynamic_element(&self.pass_parameters.buffer, PASS_PARAMETERS_SIZE)
    }
}

/// The shadow maps that shaders can sample.
#[derive(Clone)]
pub struct ShadowMapViews {
    /// What `DrawShadows` draws.
    pub layers: TextureView,
    /// What `DrawShadowTints` draws.
    pub tints: TextureView,
    /// What a light loop draws.
    pub light_loop: TextureView,
    /// The shadow that roofs cast in rain and snow.
    pub shelter: TextureView,
}

impl ShadowMapViews {
    /// Textures of one texel, which nothing reads.
    pub fn placeholders(gpu: &Gpu) -> Self {
        let placeholder = |layers, format, dimension| {
            let mut descriptor = texture_2d("no shadow map", [1, 1], format, wgpu::TextureUsages::TEXTURE_BINDING);
            descriptor.size.depth_or_array_layers = layers;
            let view = wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() };
            gpu.device.create_texture(&descriptor).create_view(&view)
        };
        Self {
            layers: placeholder(2, DEPTH_FORMAT, TextureViewDimension::D2Array),
            tints: placeholder(2, AttachmentFormat::SHADOW_TINT.color, TextureViewDimension::D2Array),
            light_loop: placeholder(1, DEPTH_FORMAT, TextureViewDimension::D2),
            shelter: placeholder(2, DEPTH_FORMAT, TextureViewDimension::D2Array),
        }
    }
}

/// What bind group 0 holds besides buffers.
pub struct FrameTextures {
    pub shadow_maps: ShadowMapViews,
    /// Stand in for the shadow maps while those are drawn.
    pub placeholders: ShadowMapViews,
    pub bakes: BakeAtlases,
    pub environment_cubes: TextureView,
    pub dfg_table: TextureView,
    pub sky: SkyTextures,
}

pub struct FrameBindGroups {
    pub default: wgpu::BindGroup,
    /// For passes that draw a shadow map, and so cannot sample one.
    pub without_shadow_maps: wgpu::BindGroup,
    pub without_shadow_tints: wgpu::BindGroup,
}

impl FrameBindGroups {
    pub fn for_target(&self, target: &RenderTarget) -> &wgpu::BindGroup {
        match target.format {
            AttachmentFormat::SHADOW_MAP => &self.without_shadow_maps,
            _ if target.is_shadow_tint => &self.without_shadow_tints,
            _ => &self.default,
        }
    }
}

pub struct FrameBuffers {
    pub buffers: DataBuffers,
    pub groups: FrameBindGroups,
    /// The same with the instances that compute culling writes, and the buffer of those.
    pub culled_groups: Option<(FrameBindGroups, wgpu::Buffer)>,
    textures: FrameTextures,
    layout: FrameLayout,
}

impl FrameBuffers {
    pub fn new(gpu: &Gpu, layout: &FrameLayout, textures: FrameTextures) -> Self {
        let buffers = DataBuffers::new(gpu);
        let groups = bind(gpu, layout, &buffers, &buffers.instances.buffer, &textures);
        Self { groups, culled_groups: None, buffers, textures, layout: layout.clone() }
    }

    /// `culled_instances` is given for a GPU-driven view.
    pub fn upload(&mut self, gpu: &Gpu, data: &FrameData, culled_instances: Option<&wgpu::Buffer>) {
        let has_grown = self.buffers.write(gpu, data);
        let bind = |instances| bind(gpu, &self.layout, &self.buffers, instances, &self.textures);
        if has_grown {
            self.groups = bind(&self.buffers.instances.buffer);
        }
        if has_grown || self.culled_groups.as_ref().map(|(_, bound)| bound) != culled_instances {
            self.culled_groups = culled_instances.map(|instances| (bind(instances), instances.clone()));
        }
    }
}

fn bind(
    gpu: &Gpu,
    layout: &FrameLayout,
    buffers: &DataBuffers,
    instances: &wgpu::Buffer,
    textures: &FrameTextures,
) -> FrameBindGroups {
    let bilinear = |compare| {
        gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare,
            ..Default::default()
        })
    };
    let shadow_sampler = bilinear(Some(wgpu::CompareFunction::LessEqual));
    let baked_sampler = bilinear(None);
    let ibl_sampler = gpu.device.create_sampler(&bindings::trilinear_sampler());
    let sky_table_sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: wgpu::AddressMode::Repeat,
        address_mode_v: wgpu::AddressMode::Repeat,
        ..bindings::trilinear_sampler()
    });
    let group = |shadow_maps: &ShadowMapViews| {
        let bindings = FrameBindings {
            frame: bindings::dynamic_element(&buffers.blocks.buffer, size_of::<FrameBlock>()),
            instances: instances.as_entire_binding(),
            rows: buffers.rows.binding(),
            lights: buffers.lights.binding(),
            tiles: buffers.light_tiles.binding(),
            shadow_layers: buffers.shadow_layers.binding(),
            shadow_maps: BindingResource::TextureView(&shadow_maps.layers),
            loop_shadow_map: BindingResource::TextureView(&shadow_maps.light_loop),
            shadow_sampler: BindingResource::Sampler(&shadow_sampler),
            baked_light_map: BindingResource::TextureView(&textures.bakes.light_maps),
            baked_probes: BindingResource::TextureView(&textures.bakes.probes),
            baked_sampler: BindingResource::Sampler(&baked_sampler),
            environment_cubes: BindingResource::TextureView(&textures.environment_cubes),
            dfg_table: BindingResource::TextureView(&textures.dfg_table),
            ibl_sampler: BindingResource::Sampler(&ibl_sampler),
            shadow_tints: BindingResource::TextureView(&shadow_maps.tints),
            sky_tables: BindingResource::TextureView(&textures.sky.tables),
            cloud_map: BindingResource::TextureView(&textures.sky.cloud_map),
            sky_table_sampler: BindingResource::Sampler(&sky_table_sampler),
            shelter_map: BindingResource::TextureView(&shadow_maps.shelter),
        };
        bindings.bind(gpu, layout)
    };
    let FrameTextures { shadow_maps, placeholders, .. } = textures;
    FrameBindGroups {
        default: group(shadow_maps),
        without_shadow_maps: group(placeholders),
        without_shadow_tints: group(&ShadowMapViews { tints: placeholders.tints.clone(), ..shadow_maps.clone() }),
    }
}
