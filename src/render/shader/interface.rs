//! What the engine gives every shader in bind group 0. `shaders/include/engine.wgsl` declares the same types and
//! explains their fields, and `layout_tests.rs` holds the two together.

use super::program::{HAS_ENVIRONMENT, HAS_SKY, PHYSICAL, SceneDefines};
use crate::{
    model::camera::{self, Camera},
    render::device::{bindings, gpu::Gpu},
};
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat4, DVec3};
use wgpu::{BindingResource, BindingType, SamplerBindingType, ShaderStages, TextureSampleType, TextureViewDimension};

/// A `mat4x4f`, column by column.
pub type GpuMatrix = [f32; 16];

/// An element of `rows`, the buffer of per-node data such as skin matrices and particles.
pub type Row = [f32; 4];

pub fn matrix(matrix: DMat4) -> GpuMatrix {
    matrix.as_mat4().to_cols_array()
}

pub fn row(xyz: DVec3, w: f64) -> Row {
    xyz.extend(w).as_vec4().into()
}

/// Returns the top three rows of a transform.
pub fn affine_rows(affine: &DAffine3) -> [Row; 3] {
    [0, 1, 2].map(|index| row(affine.matrix3.row(index), affine.translation[index]))
}

/// The start of the frame block, which only a [light loop](crate::render::horde3d::frame_block) fills.
pub type LightLoopRows = [Row; 21];

/// The WGSL `Frame`: the uniforms of a run of draws. Its size is a valid dynamic offset on every adapter.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FrameBlock {
    pub light_loop: LightLoopRows,
    pub uniforms: FrameUniforms,
}

const _: () = assert!(size_of::<FrameBlock>() == 1536);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FrameUniforms {
    pub view_from_world: GpuMatrix,
    pub world_from_view: GpuMatrix,
    pub gl_clip_from_view: GpuMatrix,
    pub gl_clip_from_world: GpuMatrix,
    pub world_from_gl_clip: GpuMatrix,
    pub eye: [f32; 3],
    pub time: f32,
    pub size: [f32; 2],
    pub depth_sign: f32,
    pub orthographic: f32,
    pub clip_from_world: GpuMatrix,
    pub world_from_clip: GpuMatrix,
    pub forward: [f32; 3],
    pub light_count: u32,
    pub ambient_up: [f32; 4],
    pub ambient_down: [f32; 4],
    pub fog_color: [f32; 3],
    pub fog_density: f32,
    pub fog_start: f32,
    pub fog_slope: f32,
    pub probe_rows: [u32; 2],
    pub sun: GpuLight,
    pub light_map_runs: [u32; 2],
    pub opened_grid: u32,
    pub environment_intensity: f32,
    pub environment_from_world: [f32; 4],
    pub environment_cube: u32,
    pub is_probe: u32,
    pub reflection_probe_rows: [u32; 2],
    pub sky: GpuSky,
    pub reflection_rows: [u32; 2],
    pub water_above_eye: f32,
    pub pre_exposure: f32,
    pub weather: GpuWeather,
    pub relighting: GpuRelighting,
    pub interior_rows: [u32; 2],
    unused: [[u32; 2]; 9],
}

/// The WGSL `FrameWeather`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuWeather {
    pub right: [f32; 3],
    pub origin_depth: f32,
    pub up: [f32; 3],
    pub ripple_cycles: f32,
    pub fall: [f32; 3],
    pub padding: f32,
    pub near_origins: [[f32; 2]; 2],
    pub far_origins: [[f32; 2]; 2],
    pub pattern_origin: [f32; 2],
    pub lod_error: [f32; 2],
    pub centre: [f32; 3],
    pub last_padding: f32,
}

/// The WGSL `FrameRelighting`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuRelighting {
    pub bounce_gain: [f32; 3],
    pub photometric_gain: f32,
    pub even_sky_seen: f32,
    pub even_sky_light: f32,
    pub baked_layers: u32,
    padding: u32,
}

/// The WGSL `FrameSky`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuSky {
    pub stars_from_world: [f32; 4],
    pub key_direction: [f32; 3],
    pub is_shown: f32,
    pub ambient: [f32; 3],
    pub time: f32,
    pub wind: [f32; 3],
    pub extinction: f32,
    pub clear_extinction: [f32; 3],
    pub haze_extinction: f32,
    pub haze_ambient: [f32; 3],
    pub haze_depth: f32,
    pub haze_glow: [f32; 3],
    pub fog_extinction: f32,
    pub cloud_shade: [f32; 3],
    pub cloud_threshold: f32,
    pub cloud_lit: [f32; 3],
    pub cloud_base: f32,
    pub ground: [f32; 3],
    pub fog_top: f32,
    pub sun_direction: [f32; 3],
    pub rain: f32,
    pub sun_disc: [f32; 3],
    pub snow: f32,
    pub moon_direction: [f32; 3],
    pub wetness: f32,
    pub moon_disc: [f32; 3],
    pub snow_cover: f32,
    pub sun_bearing: [f32; 2],
    pub cloud_offset: [f32; 2],
    pub star: f32,
    pub origin_height: f32,
    pub has_clouds: u32,
    pub is_dark: u32,
}

impl FrameUniforms {
    /// Sets the camera. `gl_clip_from_view` takes the place of its own projection, and shaders see `origin` as 0, 0, 0.
    pub fn set_camera(&mut self, camera: &Camera, gl_clip_from_view: DMat4, origin: DVec3, reversed_depth: bool) {
        let view_from_world = camera.view_from_world(origin);
        let gl_clip_from_world = gl_clip_from_view * view_from_world;
        let clip_from_world = camera::clip_from_gl(reversed_depth) * gl_clip_from_view * view_from_world;
        self.view_from_world = matrix(view_from_world);
        self.world_from_view = matrix(view_from_world.inverse());
        self.gl_clip_from_view = matrix(gl_clip_from_view);
        self.gl_clip_from_world = matrix(gl_clip_from_world);
        self.world_from_gl_clip = matrix(gl_clip_from_world.inverse());
        self.clip_from_world = matrix(clip_from_world);
        self.world_from_clip = matrix(clip_from_world.inverse());
        self.eye = (camera.position - origin).as_vec3().into();
        self.forward = camera.forward().as_vec3().into();
        self.orthographic = f32::from(camera.orthographic);
        self.depth_sign = if reversed_depth { -1.0 } else { 1.0 };
    }
}

/// The WGSL `Instance`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuInstance {
    pub world: [Row; 3],
    pub first_row: u32,
    pub node: u32,
    pub padding: [u32; 2],
}

/// The WGSL `Light`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuLight {
    pub position: [f32; 3],
    pub radius: f32,
    pub direction: [f32; 3],
    pub kind: f32,
    pub color: [f32; 3],
    pub exponent: f32,
    pub attenuation: [f32; 4],
    pub cone: [f32; 2],
    pub first_shadow: u32,
    pub shadows: u32,
    pub fade_start: f32,
    pub reach: f32,
    pub beam: f32,
    pub padding: f32,
}

/// The WGSL `ShadowLayer`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuShadowLayer {
    pub texture_from_world: GpuMatrix,
    pub texel_metres: f32,
    pub texel_uv: f32,
    pub blur: f32,
    pub has_tint: u32,
    pub corner: [f32; 2],
    pub side: f32,
    pub page: u32,
    pub lod_error: [f32; 2],
    pub padding: [f32; 2],
}

/// The contents of bind group 0, by the names that they have in WGSL.
pub struct FrameBindings<T> {
    pub frame: T,
    pub instances: T,
    pub rows: T,
    pub lights: T,
    pub tiles: T,
    pub shadow_layers: T,
    pub shadow_maps: T,
    pub loop_shadow_map: T,
    pub shadow_sampler: T,
    pub baked_light_map: T,
    pub baked_probes: T,
    pub baked_sampler: T,
    pub environment_cubes: T,
    pub dfg_table: T,
    pub ibl_sampler: T,
    pub shadow_tints: T,
    pub sky_tables: T,
    pub cloud_map: T,
    pub sky_table_sampler: T,
    pub shelter_map: T,
}

impl<T> FrameBindings<T> {
    /// In the order of their binding numbers.
    pub fn into_array(self) -> [T; 20] {
        [
            self.frame,
            self.instances,
            self.rows,
            self.lights,
            self.tiles,
            self.shadow_layers,
            self.shadow_maps,
            self.loop_shadow_map,
            self.shadow_sampler,
            self.baked_light_map,
            self.baked_probes,
            self.baked_sampler,
            self.environment_cubes,
            self.dfg_table,
            self.ibl_sampler,
            self.shadow_tints,
            self.sky_tables,
            self.cloud_map,
            self.sky_table_sampler,
            self.shelter_map,
        ]
    }
}

impl FrameBindings<BindingResource<'_>> {
    pub fn bind(self, gpu: &Gpu, layout: &FrameLayout) -> wgpu::BindGroup {
        bindings::group(gpu, "frame", &layout.group, self.into_array().into_iter().take(layout.binding_count))
    }
}

/// A layout of bind group 0.
#[derive(Clone)]
pub struct FrameLayout {
    pub group: wgpu::BindGroupLayout,
    binding_count: usize,
}

/// The bindings from `environment_cubes` on, or from `sky_tables` on, are left out where no shader reads them, since a device may have only 16 textures
/// for the frame and the material together.
#[derive(Clone)]
pub struct FrameLayouts {
    basic: FrameLayout,
    without_sky: FrameLayout,
    whole: FrameLayout,
}

impl FrameLayouts {
    pub fn new(gpu: &Gpu) -> Self {
        const BASIC_BINDINGS: usize = 12;
        const BINDINGS_WITHOUT_SKY: usize = 16;
        Self {
            basic: frame_layout(gpu, BASIC_BINDINGS),
            without_sky: frame_layout(gpu, BINDINGS_WITHOUT_SKY),
            whole: frame_layout(gpu, usize::MAX),
        }
    }

    pub fn for_defines(&self, defines: &SceneDefines) -> &FrameLayout {
        if defines.contains(&HAS_SKY) {
            &self.whole
        } else if defines.contains(&PHYSICAL) || defines.contains(&HAS_ENVIRONMENT) {
            &self.without_sky
        } else {
            &self.basic
        }
    }
}

fn frame_layout(gpu: &Gpu, most_bindings: usize) -> FrameLayout {
    const ALL_STAGES: ShaderStages = ShaderStages::VERTEX_FRAGMENT.union(ShaderStages::COMPUTE);
    let depth = |dimension| bindings::texture(TextureSampleType::Depth, dimension);
    let color = |dimension| bindings::texture(TextureSampleType::Float { filterable: true }, dimension);
    let types = FrameBindings {
        frame: (bindings::DYNAMIC_UNIFORM, ALL_STAGES),
        instances: (bindings::READ_ONLY_STORAGE, ALL_STAGES),
        rows: (bindings::READ_ONLY_STORAGE, ALL_STAGES),
        lights: (bindings::READ_ONLY_STORAGE, ShaderStages::VERTEX_FRAGMENT),
        tiles: (bindings::READ_ONLY_STORAGE, ShaderStages::VERTEX_FRAGMENT),
        shadow_layers: (bindings::READ_ONLY_STORAGE, ShaderStages::VERTEX_FRAGMENT),
        shadow_maps: (depth(TextureViewDimension::D2Array), ShaderStages::VERTEX_FRAGMENT),
        loop_shadow_map: (depth(TextureViewDimension::D2), ShaderStages::FRAGMENT),
        shadow_sampler: (BindingType::Sampler(SamplerBindingType::Comparison), ShaderStages::VERTEX_FRAGMENT),
        baked_light_map: (color(TextureViewDimension::D2), ShaderStages::VERTEX_FRAGMENT),
        baked_probes: (color(TextureViewDimension::D3), ShaderStages::FRAGMENT),
        baked_sampler: (BindingType::Sampler(SamplerBindingType::Filtering), ShaderStages::FRAGMENT),
        environment_cubes: (color(TextureViewDimension::CubeArray), ShaderStages::FRAGMENT),
        dfg_table: (color(TextureViewDimension::D2), ShaderStages::FRAGMENT),
        ibl_sampler: (BindingType::Sampler(SamplerBindingType::Filtering), ShaderStages::FRAGMENT),
        shadow_tints: (color(TextureViewDimension::D2Array), ShaderStages::FRAGMENT),
        sky_tables: (color(TextureViewDimension::D2Array), ShaderStages::VERTEX_FRAGMENT),
        cloud_map: (color(TextureViewDimension::D2), ShaderStages::VERTEX_FRAGMENT),
        sky_table_sampler: (BindingType::Sampler(SamplerBindingType::Filtering), ShaderStages::VERTEX_FRAGMENT),
        shelter_map: (depth(TextureViewDimension::D2Array), ShaderStages::VERTEX_FRAGMENT),
    };
    let entries: Vec<_> = (0..)
        .zip(types.into_array())
        .take(most_bindings)
        .map(|(binding, (ty, visibility))| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    let descriptor = wgpu::BindGroupLayoutDescriptor { label: Some("frame"), entries: &entries };
    FrameLayout { group: gpu.device.create_bind_group_layout(&descriptor), binding_count: entries.len() }
}
