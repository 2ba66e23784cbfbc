//! The [sky](crate::model::sky) on the device: its tables, the cloud map and its uniforms.

use crate::{
    model::sky::{
        Sky, cloud_map,
        lighting::SkyLighting,
        shading::SkyShading,
        table::{SKY_VIEW_SIZE, grid},
    },
    render::{
        device::gpu::{Gpu, texture_2d},
        shader::interface::GpuSky,
    },
    scene::world::World,
};
use glam::DVec3;
use half::f16;
use std::sync::Arc;
use wgpu::{TextureFormat, TextureUsages, TextureView, TextureViewDimension, util::DeviceExt};

/// The layers of `sky_tables`: the clear sky, its airlight and the prefiltered levels.
const TABLE_COUNT: u32 = 5;

/// The period in seconds of `frame.sky.time`, within which a float tells a quarter of a millisecond.
const TIME_PERIOD: f64 = 3600.0;

#[derive(Clone)]
pub struct SkyTextures {
    pub tables: TextureView,
    /// One texel until the scene has a sky.
    pub cloud_map: TextureView,
    uploaded: Option<Arc<SkyLighting>>,
}

impl SkyTextures {
    pub fn new(gpu: &Gpu) -> Self {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let size = SKY_VIEW_SIZE.map(|side| side as u32);
        let mut descriptor = texture_2d("sky tables", size, TextureFormat::Rgba16Float, usage);
        descriptor.size.depth_or_array_layers = TABLE_COUNT;
        let view = wgpu::TextureViewDescriptor { dimension: Some(TextureViewDimension::D2Array), ..Default::default() };
        let tables = gpu.device.create_texture(&descriptor).create_view(&view);
        Self { tables, cloud_map: mipmapped(gpu, &[vec![0.0]]), uploaded: None }
    }

    pub fn sync(&mut self, world: &World, gpu: &Gpu) {
        if self.cloud_map.texture().width() == 1 && world.has_sky() {
            self.cloud_map = mipmapped(gpu, &cloud_map::LEVELS);
        }
        let Some(lighting) = world.sky().map(Sky::lighting) else { return };
        if self.uploaded.replace(lighting.clone()).is_some_and(|uploaded| Arc::ptr_eq(&uploaded, lighting)) {
            return;
        }
        let tables = [&lighting.clear_sky, &lighting.clear_airlight].into_iter().chain(&lighting.levels);
        let texels = tables.flat_map(|table| grid(SKY_VIEW_SIZE).map(|uv| table.at(uv)));
        let halves: Vec<u16> = texels.flat_map(|texel| texel.extend(1.0).to_array()).map(half_bits).collect();
        let texture = self.tables.texture();
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(8 * texture.width()),
            rows_per_image: Some(texture.height()),
        };
        gpu.queue.write_texture(texture.as_image_copy(), bytemuck::cast_slice(&halves), layout, texture.size());
    }
}

fn half_bits(value: f32) -> u16 {
    f16::from_f32(value).to_bits()
}

fn mipmapped(gpu: &Gpu, levels: &[Vec<f32>]) -> TextureView {
    let size = [levels[0].len().isqrt() as u32; 2];
    let mut descriptor = texture_2d("cloud map", size, TextureFormat::R16Float, TextureUsages::TEXTURE_BINDING);
    descriptor.mip_level_count = levels.len() as u32;
    let halves: Vec<u16> = levels.iter().flatten().copied().map(half_bits).collect();
    let bytes = bytemuck::cast_slice(&halves);
    gpu.device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), bytes)
        .create_view(&Default::default())
}

/// Returns `frame.sky` for shaders that see `origin` as 0, 0, 0.
pub fn uniforms(sky: &Sky, origin: DVec3) -> GpuSky {
    let lighting = sky.lighting();
    let shading = SkyShading::new(sky, origin);
    let conditions = &sky.conditions;
    GpuSky {
        stars_from_world: glam::Quat::from_mat3a(&shading.stars_from_world).into(),
        key_direction: lighting.key_direction.into(),
        is_shown: 1.0,
        ambient: lighting.ambient.into(),
        time: sky.time.rem_euclid(TIME_PERIOD) as f32,
        wind: conditions.wind.as_vec3().into(),
        extinction: conditions.extinction as f32,
        clear_extinction: lighting.air.clear.into(),
        haze_extinction: lighting.air.haze,
        haze_ambient: lighting.haze_ambient.into(),
        haze_depth: lighting.air.haze_depth,
        haze_glow: lighting.haze_glow.into(),
        fog_extinction: shading.fog_extinction,
        cloud_shade: lighting.cloud_shade.into(),
        cloud_threshold: lighting.cloud_threshold,
        cloud_lit: lighting.cloud_lit.into(),
        cloud_base: shading.cloud_base,
        ground: lighting.ground.into(),
        fog_top: shading.fog_top,
        sun_direction: sky.ephemeris().sun.as_vec3().into(),
        rain: conditions.rain as f32,
        sun_disc: lighting.sun_disc.into(),
        snow: conditions.snow as f32,
        moon_direction: sky.ephemeris().moon.as_vec3().into(),
        wetness: conditions.wetness as f32,
        moon_disc: lighting.moon_disc.into(),
        snow_cover: conditions.snow_cover as f32,
        sun_bearing: lighting.sun_bearing.into(),
        cloud_offset: shading.cloud_offset.into(),
        star: lighting.star,
        origin_height: (origin.y - sky.ground_height) as f32,
        has_clouds: (conditions.clouds > 0.0).into(),
        is_dark: sky.is_dark().into(),
    }
}
