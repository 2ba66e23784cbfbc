//! A scene's baked light on the device.

use crate::render::{
    frame::{self, Uniforms},
    gpu::{Gpu, flat_texture},
};
use glam::{DVec3, UVec3};
use vizir_formats::bake::{Bake, Grid};
use wgpu::{TextureDimension, TextureFormat, TextureUsages, util::DeviceExt};

#[derive(Clone)]
pub struct BakedLight {
    /// The light map, and the probes. Without a bake they have one texel, which nothing reads.
    pub textures: [wgpu::TextureView; 2],
    /// Where the probes stand, without their light.
    grid: Option<Grid>,
}

impl BakedLight {
    pub fn new(gpu: &Gpu, bake: Option<&Bake>) -> Self {
        let upload = |dimension, [width, height, depth]: [u32; 3], texels: &[u32]| {
            let mut descriptor = flat_texture(
                "baked light",
                [width, height],
                TextureFormat::Rgb9e5Ufloat,
                TextureUsages::TEXTURE_BINDING,
            );
            (descriptor.dimension, descriptor.size.depth_or_array_layers) = (dimension, depth);
            let texels = bytemuck::cast_slice(texels);
            let texture = gpu.device.create_texture_with_data(&gpu.queue, &descriptor, Default::default(), texels);
            texture.create_view(&Default::default())
        };
        let textures = match bake {
            Some(Bake { size, texels, grid, .. }) => [
                upload(TextureDimension::D2, [size[0], size[1], 1], texels),
                upload(TextureDimension::D3, [grid.size[0], grid.size[1], 6 * grid.size[2]], &grid.light),
            ],
            None => [TextureDimension::D2, TextureDimension::D3].map(|dimension| upload(dimension, [1; 3], &[0])),
        };
        Self { textures, grid: bake.map(|bake| Grid { light: Vec::new(), ..bake.grid }) }
    }

    pub fn is_there(&self) -> bool {
        self.grid.is_some()
    }

    /// Tells shaders, which see `origin` as 0, 0, 0, where the probes stand.
    pub fn locate(&self, uniforms: &mut Uniforms, origin: DVec3) {
        if let Some(grid) = &self.grid {
            let vectors =
                [DVec3::from(grid.origin) - origin, DVec3::from(grid.step).recip(), UVec3::from(grid.size).into()];
            uniforms.probes = vectors.map(|vector| frame::vector(vector, 0.0));
        }
    }
}
