//! What the engine gives every shader: bind group 0. `shaders/include/engine.wgsl` and `engine.glsl` mirror it.

use super::{
    gpu::{Gpu, flat_texture},
    kernels::{self, PARAMETERS_SIZE},
    targets::DEPTH_FORMAT,
};
use crate::model::camera::{self, Camera};
use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{DAffine3, DMat4, DVec3};
use wgpu::{BindingResource, BindingType, BufferUsages, TextureViewDimension};

pub type Matrix = [f32; 16];

pub fn matrix(matrix: DMat4) -> Matrix {
    matrix.as_mat4().to_cols_array()
}

pub fn vector(xyz: DVec3, w: f64) -> [f32; 4] {
    xyz.extend(w).as_vec4().into()
}

/// The top three rows of a transform.
pub fn rows(affine: &DAffine3) -> [[f32; 4]; 3] {
    [0, 1, 2].map(|row| vector(affine.matrix3.row(row), affine.translation[row]))
}

/// The values that hold for a run of draws. The fields are explained in `engine.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Uniforms {
    pub view_from_world: Matrix,
    pub world_from_view: Matrix,
    pub gl_clip_from_view: Matrix,
    pub gl_clip_from_world: Matrix,
    pub world_from_gl_clip: Matrix,
    pub shadow_from_world: [Matrix; 4],
    pub shadow_splits: [f32; 4],
    pub light_position: [f32; 4],
    pub light_direction: [f32; 4],
    pub light_color: [f32; 3],
    pub shadow_map_size: f32,
    pub eye: [f32; 3],
    pub shadow_bias: f32,
    pub size: [f32; 2],
    pub depth_sign: f32,
    pub time: f32,
    pub clip_from_world: Matrix,
    pub world_from_clip: Matrix,
    pub forward: [f32; 3],
    pub orthographic: f32,
    pub ambient_up: [f32; 4],
    pub ambient_down: [f32; 4],
    pub fog_color: [f32; 3],
    pub fog_density: f32,
    pub fog_start: f32,
    pub fog_slope: f32,
    pub light_count: u32,
    gap: f32,
    pub sun: Light,
    pub probe_rows: [u32; 2],
    pub light_map_runs: [u32; 2],
    pub opened_grid: u32,
    /// Up to a size that every adapter accepts as a dynamic offset.
    padding: [f32; 11],
}

const _: () = assert!(size_of::<Uniforms>() == 1024);

impl Uniforms {
    /// Sets the matrices of an eye whose projection may have been changed.
    pub fn look(&mut self, eye: &Camera, gl_clip_from_view: DMat4, origin: DVec3, reversed: bool) {
        let view = eye.view_from_world(origin);
        let (gl_clip, clip) = (gl_clip_from_view * view, camera::clip_from_gl(reversed) * gl_clip_from_view * view);
        (self.view_from_world, self.world_from_view) = (matrix(view), matrix(view.inverse()));
        (self.gl_clip_from_world, self.world_from_gl_clip) = (matrix(gl_clip), matrix(gl_clip.inverse()));
        (self.clip_from_world, self.world_from_clip) = (matrix(clip), matrix(clip.inverse()));
        (self.eye, self.forward) = ((eye.position - origin).as_vec3().into(), eye.forward().as_vec3().into());
        (self.orthographic, self.depth_sign) = (f32::from(eye.orthographic), if reversed { -1.0 } else { 1.0 });
        self.gl_clip_from_view = matrix(gl_clip_from_view);
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    pub world: [[f32; 4]; 3],
    pub rows: u32,
    pub node: u32,
    pub form: u32,
    /// 1 if occlusion culling may leave it out.
    pub is_tested: u32,
}

/// Instances of a range of indices, as an indirect call reads it. For a mesh without indices, they are vertices.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Draw {
    pub indices: u32,
    pub instances: u32,
    pub first_index: u32,
    pub base_vertex: i32,
    pub first_instance: u32,
}

impl Draw {
    /// Its indices, every instance counted.
    pub fn corners(&self) -> u64 {
        u64::from(self.indices) * u64::from(self.instances)
    }
}

/// The fields are explained in `engine.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Light {
    pub position_radius: [f32; 4],
    pub direction_kind: [f32; 4],
    pub color_exponent: [f32; 4],
    pub attenuation: [f32; 4],
    pub cone: [f32; 2],
    pub first_shadow: u32,
    pub shadows: u32,
}

/// The contents of one picture's buffers.
#[derive(Default)]
pub struct FrameData {
    pub uniforms: Vec<Uniforms>,
    pub instances: Vec<Instance>,
    pub rows: Vec<[f32; 4]>,
    pub lights: Vec<Light>,
    /// For each tile, where its list starts and ends; then the lists of the lights that reach it.
    pub tiles: Vec<u32>,
    /// For each layer of the shadow maps, its matrix and then the size of a texel.
    pub shadows: Vec<[f32; 20]>,
    pub draws: Vec<Draw>,
    /// The values of the engine's own passes.
    parameters: Vec<u8>,
    /// For each material, whether anything is drawn with it. This stays on the CPU.
    pub drawn: Vec<bool>,
}

impl FrameData {
    pub fn clear(&mut self) {
        self.uniforms.clear();
        self.instances.clear();
        self.lights.clear();
        self.tiles.clear();
        self.shadows.clear();
        self.draws.clear();
        self.parameters.clear();
        self.drawn.clear();
        self.rows.clear();
        self.rows.extend(rows(&DAffine3::IDENTITY));
    }

    /// Adds values for a run of draws, and gives their offset.
    pub fn push(&mut self, uniforms: Uniforms) -> u32 {
        self.uniforms.push(uniforms);
        ((self.uniforms.len() - 1) * size_of::<Uniforms>()) as u32
    }

    /// Adds values for one of the engine's own passes, and gives their offset.
    pub fn add_parameters(&mut self, values: impl Pod) -> u32 {
        let offset = self.parameters.len();
        self.parameters.extend(bytemuck::bytes_of(&values));
        self.parameters.resize(offset + PARAMETERS_SIZE, 0);
        offset as u32
    }

    fn bytes(&self) -> [&[u8]; 8] {
        let Self { uniforms, instances, rows, lights, tiles, shadows, draws, parameters, .. } = self;
        [
            cast_slice(uniforms),
            cast_slice(instances),
            cast_slice(rows),
            cast_slice(lights),
            cast_slice(tiles),
            cast_slice(shadows),
            cast_slice(draws),
            parameters,
        ]
    }
}

pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    let depth = |view_dimension| BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Depth,
        view_dimension,
        multisampled: false,
    };
    let light = |view_dimension| BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: true },
        view_dimension,
        multisampled: false,
    };
    let (all, pixels) =
        (wgpu::ShaderStages::VERTEX_FRAGMENT | wgpu::ShaderStages::COMPUTE, wgpu::ShaderStages::FRAGMENT);
    let storage = kernels::storage(true);
    let kinds = [
        (kernels::PARAMETERS, all),
        (storage, all),
        (storage, all),
        (storage, wgpu::ShaderStages::VERTEX_FRAGMENT),
        (storage, pixels),
        (storage, pixels),
        (depth(TextureViewDimension::D2Array), pixels),
        (depth(TextureViewDimension::D2), pixels),
        (BindingType::Sampler(wgpu::SamplerBindingType::Comparison), pixels),
        (light(TextureViewDimension::D2), wgpu::ShaderStages::VERTEX_FRAGMENT),
        (light(TextureViewDimension::D3), pixels),
        (BindingType::Sampler(wgpu::SamplerBindingType::Filtering), pixels),
    ];
    let entry = |(binding, (ty, visibility))| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(kinds).map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("engine"), entries: &entries })
}

/// The buffers and bind groups behind [`FrameData`].
pub struct FrameBuffers {
    /// In the order of [`FrameData::bytes`].
    buffers: [wgpu::Buffer; 8],
    /// Raised when a buffer is replaced by a larger one.
    pub generation: u32,
    /// The layered shadow maps and a light loop's one, each real and then as a stand-in.
    maps: [[wgpu::TextureView; 2]; 2],
    /// The light map and the probes.
    baked: [wgpu::TextureView; 2],
    layout: wgpu::BindGroupLayout,
    /// For passes that may read the shadow maps, and for those that draw them.
    pub groups: [wgpu::BindGroup; 2],
}

impl FrameBuffers {
    pub fn new(
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        maps: [Option<wgpu::TextureView>; 2],
        baked: [wgpu::TextureView; 2],
    ) -> Self {
        let stand_ins =
            [(2, TextureViewDimension::D2Array), (1, TextureViewDimension::D2)].map(|(layers, dimension)| {
                let mut descriptor =
                    flat_texture("no shadows", [1, 1], DEPTH_FORMAT, wgpu::TextureUsages::TEXTURE_BINDING);
                descriptor.size.depth_or_array_layers = layers;
                let view = wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() };
                gpu.device.create_texture(&descriptor).create_view(&view)
            });
        let maps = [[0, 1].map(|index| maps[index].as_ref().unwrap_or(&stand_ins[index]).clone()), stand_ins];
        let buffers = std::array::from_fn(|index| allocate(gpu, index, 0));
        Self {
            groups: bind(gpu, layout, &buffers, &maps, &baked),
            buffers,
            generation: 0,
            maps,
            baked,
            layout: layout.clone(),
        }
    }

    pub fn instances(&self) -> &wgpu::Buffer {
        &self.buffers[1]
    }

    pub fn draws(&self) -> &wgpu::Buffer {
        &self.buffers[6]
    }

    pub fn parameters(&self) -> BindingResource<'_> {
        kernels::window(&self.buffers[7], PARAMETERS_SIZE)
    }

    /// Copies the data to the device. Buffers only grow, and loading has sized them for everything being in view.
    pub fn upload(&mut self, gpu: &Gpu, data: &FrameData) {
        let before = self.generation;
        for (index, (buffer, bytes)) in self.buffers.iter_mut().zip(data.bytes()).enumerate() {
            if buffer.size() < bytes.len() as u64 {
                (*buffer, self.generation) = (allocate(gpu, index, bytes.len() as u64), before + 1);
            }
            if !bytes.is_empty() {
                gpu.queue.write_buffer(buffer, 0, bytes);
            }
        }
        if self.generation != before {
            self.groups = bind(gpu, &self.layout, &self.buffers, &self.maps, &self.baked);
        }
    }
}

fn allocate(gpu: &Gpu, index: usize, needed: u64) -> wgpu::Buffer {
    let roomy = (needed + needed / 2).min(gpu.device.limits().max_storage_buffer_binding_size).max(needed);
    let usage = match index {
        0 | 7 => BufferUsages::UNIFORM,
        1 => BufferUsages::STORAGE | BufferUsages::VERTEX,
        6 if gpu.draws_indirectly() => BufferUsages::STORAGE | BufferUsages::INDIRECT,
        _ => BufferUsages::STORAGE,
    };
    gpu.empty_buffer("frame", roomy.max(1 << 18).next_multiple_of(1024), usage)
}

fn bind(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    [uniforms, storage @ .., _, _]: &[wgpu::Buffer; 8],
    maps: &[[wgpu::TextureView; 2]; 2],
    baked: &[wgpu::TextureView; 2],
) -> [wgpu::BindGroup; 2] {
    let samplers = [Some(wgpu::CompareFunction::LessEqual), None].map(|compare| {
        let (mag_filter, min_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
        gpu.device.create_sampler(&wgpu::SamplerDescriptor { mag_filter, min_filter, compare, ..Default::default() })
    });
    maps.each_ref().map(|maps| {
        let buffers = [kernels::window(uniforms, size_of::<Uniforms>())]
            .into_iter()
            .chain(storage.iter().map(wgpu::Buffer::as_entire_binding));
        let textures = [maps, baked].into_iter().zip(&samplers).flat_map(|(views, sampler)| {
            views.iter().map(BindingResource::TextureView).chain([BindingResource::Sampler(sampler)])
        });
        kernels::group(gpu, layout, buffers.chain(textures))
    })
}
