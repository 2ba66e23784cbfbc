//! Turns a function that describes a surface into the maps of a material.

use crate::cli::demo::gltf::Maps;
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use vizir_formats::texture::encode_png;

/// A point of a surface.
#[derive(Clone, Copy)]
pub struct Texel {
    /// In sRGB.
    pub color: DVec3,
    pub alpha: f64,
    pub roughness: f64,
    pub metallic: f64,
    pub occlusion: f64,
    /// In metres. The normal map is made of its slopes.
    pub height: f64,
}

impl Texel {
    /// A flat, opaque dielectric.
    pub const PLAIN: Self =
        Self { color: DVec3::ONE, alpha: 1.0, roughness: 0.5, metallic: 0.0, occlusion: 1.0, height: 0.0 };
}

/// Samples `texel_at` over the unit square, from the top left. `extent` is the square's size on a mesh.
pub fn generate(name: &'static str, size: [u32; 2], extent: DVec2, texel_at: impl Fn(DVec2) -> Texel + Sync) -> Maps {
    let [width, height] = size.map(|side| side as usize);
    let step = 1.0 / DVec2::new(width as f64, height as f64);
    let uv = |index: usize| (DVec2::new((index % width) as f64, (index / width) as f64) + 0.5) * step;
    let texels: Vec<Texel> = (0..width * height).into_par_iter().map(|index| texel_at(uv(index))).collect();

    let normal = |index: usize| {
        let [x, y] = [index % width, index / width];
        let height_at = |x: usize, y: usize| texels[y % height * width + x % width].height;
        let fall_to_right = height_at(x + width - 1, y) - height_at(x + 1, y);
        let fall_to_top = height_at(x, y + 1) - height_at(x, y + height - 1);
        (DVec2::new(fall_to_right, fall_to_top) / (2.0 * step * extent)).extend(1.0).normalize()
    };
    Maps {
        name,
        extent,
        color: png(size, |index| texels[index].color.extend(texels[index].alpha).to_array()),
        orm: png(size, |index| [texels[index].occlusion, texels[index].roughness, texels[index].metallic]),
        normal: png(size, |index| (0.5 + 0.5 * normal(index)).to_array()),
    }
}

fn png<const CHANNELS: usize>([width, height]: [u32; 2], values_at: impl Fn(usize) -> [f64; CHANNELS]) -> Vec<u8> {
    let texels = (0..(width * height) as usize).map(|index| values_at(index).map(|value| (value * 255.0 + 0.5) as u8));
    encode_png(width, height, Vec::from_iter(texels).as_flattened())
}
