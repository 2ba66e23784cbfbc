//! A projector's warp and edge blend, which take the place of the [blit](super::blit) that ends a picture.
//!
//! - Reads: a viewport's picture, and the projector's maps.
//! - Writes: the caller's texture.

use super::blit::{self, Blit};
use crate::{
    model::warp::Warp,
    render::{
        device::{
            bindings,
            gpu::{Gpu, texture_2d},
            timing::TimedEncoder,
        },
        shader::internal,
    },
};
use glam::{DMat4, DVec2};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Weak};
use vizir_formats::mpcdi::{Grid, Maps};
use wgpu::{BindingResource, BindingType, TextureFormat, TextureView, util::DeviceExt};

/// `Warp` of `warp.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Uniforms {
    source_from_point: [f32; 16],
    grid_scale: [f32; 2],
    grid_offset: [f32; 2],
    target_size: [f32; 2],
    gamma: f32,
    padding: f32,
}

/// One projector's maps on the device.
struct Projector {
    maps: Weak<Maps>,
    /// The points, the alpha map and the beta map.
    textures: [TextureView; 3],
    uniforms: wgpu::Buffer,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WarpKey {
    /// Sampling the source gives linear light.
    is_source_linear: bool,
    format: TextureFormat,
}

struct WarpPipeline {
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
}

#[derive(Default)]
pub struct Warper {
    pipelines: FxHashMap<WarpKey, WarpPipeline>,
    projectors: Vec<Projector>,
}

impl Warper {
    /// The flip comes before the warp. A submission may warp for each projector once.
    pub fn warp(&mut self, gpu: &Gpu, commands: &mut TimedEncoder, warp: &Warp, blit: Blit) {
        let Blit { source, destination, flip, .. } = blit;
        self.projectors.retain(|projector| projector.maps.strong_count() > 0);
        let known = self.projectors.iter().position(|projector| projector.maps.as_ptr() == Arc::as_ptr(&warp.maps));
        let index = known.unwrap_or_else(|| {
            self.projectors.push(Projector::new(gpu, &warp.maps));
            self.projectors.len() - 1
        });
        let projector = &self.projectors[index];

        let flips = DVec2::new(flip.horizontal.into(), flip.vertical.into());
        let flipped = DMat4::from_translation(flips.extend(0.0)) * DMat4::from_scale((1.0 - 2.0 * flips).extend(1.0));
        let [grid_scale, grid_offset] = warp.maps.points.scale_and_offset().map(|pair| pair.as_vec2().to_array());
        let target = destination.texture();
        let uniforms = Uniforms {
            source_from_point: (flipped * warp.drawn_from_point).as_mat4().to_cols_array(),
            grid_scale,
            grid_offset,
            target_size: [target.width() as f32, target.height() as f32],
            gamma: warp.maps.gamma.unwrap_or(0.0),
            padding: 0.0,
        };
        gpu.queue.write_buffer(&projector.uniforms, 0, bytemuck::bytes_of(&uniforms));

        let key =
            WarpKey { is_source_linear: blit::takes_linear_light(source.texture().format()), format: target.format() };
        let WarpPipeline { pipeline, sampler } =
            self.pipelines.entry(key).or_insert_with(|| WarpPipeline::new(gpu, key));
        let textures = [source].into_iter().chain(&projector.textures).map(BindingResource::TextureView);
        let resources = [projector.uniforms.as_entire_binding()]
            .into_iter()
            .chain(textures)
            .chain([BindingResource::Sampler(sampler)]);
        let group = bindings::group(gpu, "warp", &pipeline.get_bind_group_layout(0), resources);
        let mut pass = blit::begin_render_pass(commands, "warp", destination, gpu.software_tuning().overwriting_load());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }

    pub fn pipeline_count(&self) -> usize {
        self.pipelines.len()
    }
}

impl Projector {
    fn new(gpu: &Gpu, maps: &Arc<Maps>) -> Self {
        let upload = |label, grid: &Grid, format, bytes: &[u8]| {
            let desc = texture_2d(label, grid.size, format, wgpu::TextureUsages::TEXTURE_BINDING);
            gpu.device
                .create_texture_with_data(&gpu.queue, &desc, Default::default(), bytes)
                .create_view(&Default::default())
        };
        let blend_map = |label, grid: &Grid| {
            let halves =
                grid.values.iter().map(|value| value.to_array().map(|light| half::f16::from_f32(light).to_bits()));
            upload(label, grid, TextureFormat::Rgba16Float, bytemuck::cast_slice(&Vec::from_iter(halves)))
        };
        let points = Vec::from_iter(maps.points.values.iter().map(|point| point.to_array()));
        let points = upload("warp", &maps.points, TextureFormat::Rgba32Float, bytemuck::cast_slice(&points));
        let usage = wgpu::BufferUsages::UNIFORM;
        Self {
            maps: Arc::downgrade(maps),
            textures: [points, blend_map("alpha map", &maps.alpha), blend_map("beta map", &maps.beta)],
            uniforms: gpu.empty_buffer("warp", size_of::<Uniforms>() as u64, usage),
        }
    }
}

impl WarpPipeline {
    fn new(gpu: &Gpu, WarpKey { is_source_linear, format }: WarpKey) -> Self {
        let module = &internal::compile(gpu, "warp", &internal::source(&["include/color", "passes/warp"], 1));
        let texture = |filterable| {
            bindings::texture(wgpu::TextureSampleType::Float { filterable }, wgpu::TextureViewDimension::D2)
        };
        let types = [
            BindingType::Buffer {
                ty: wgpu::BufferBindingType::Uniform,
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            texture(true),
            texture(false),
            texture(true),
            texture(true),
            BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        ];
        let layout =
            bindings::pipeline_layout(gpu, &[&bindings::layout(gpu, "warp", wgpu::ShaderStages::FRAGMENT, &types)]);
        let switches = [("is_source_linear", is_source_linear), ("wants_linear", blit::takes_linear_light(format))];
        Self {
            pipeline: blit::full_screen_pipeline(gpu, "warp", module, Some(&layout), format, &switches),
            sampler: gpu.device.create_sampler(&bindings::trilinear_sampler()),
        }
    }
}
