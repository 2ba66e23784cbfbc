//! The crane hall's materials and their procedural textures.

use super::collada::{ColladaWriter, Material};
use glam::{DVec2, DVec3, DVec4};
use std::f64::consts::TAU;
use vizir_formats::texture::encode_png;

/// The name, sRGB colour and specular level of each untextured material.
const PLAIN: [(&str, [f64; 3], f64); 11] = [
    ("Yellow", [0.96, 0.72, 0.08], 0.45),
    ("Frame", [0.24, 0.36, 0.5], 0.3),
    ("Dark", [0.15, 0.16, 0.18], 0.3),
    ("Steel", [0.62, 0.65, 0.69], 0.9),
    ("White", [0.86, 0.87, 0.86], 0.4),
    ("Green", [0.16, 0.47, 0.4], 0.45),
    ("Red", [0.74, 0.16, 0.12], 0.45),
    ("Blue", [0.12, 0.33, 0.68], 0.5),
    ("Wood", [0.66, 0.5, 0.32], 0.0),
    ("Line", [0.88, 0.72, 0.16], 0.1),
    ("Walkway", [0.27, 0.46, 0.38], 0.25),
];

/// A material with a procedural texture of the same name.
pub struct TexturedMaterial {
    pub name: &'static str,
    pub material: Material,
    /// The texture's width and height.
    pub side: u32,
    /// Returns the sRGB colour and alpha at a texture coordinate.
    pub texel: fn(DVec2) -> DVec4,
}

/// An encoded texture, with its material's name.
pub struct TextureFile {
    pub name: &'static str,
    pub png: Vec<u8>,
}

const TEXTURED: [TexturedMaterial; 5] = [
    TexturedMaterial { name: "Concrete", material: Material::DiffuseMap { specular: 0.3 }, side: 512, texel: concrete },
    TexturedMaterial {
        name: "Cladding",
        material: Material::DiffuseMap { specular: 0.15 },
        side: 128,
        texel: cladding,
    },
    TexturedMaterial { name: "Hazard", material: Material::DiffuseMap { specular: 0.3 }, side: 128, texel: hazard },
    TexturedMaterial { name: "Glass", material: Material::Translucent { specular: 1.0 }, side: 128, texel: glass },
    TexturedMaterial { name: "Wire", material: Material::Translucent { specular: 0.5 }, side: 64, texel: wire },
];

/// Adds the hall's materials and `extra`, and returns their textures.
pub fn add(collada: &mut ColladaWriter, extra: &[TexturedMaterial]) -> Vec<TextureFile> {
    for (name, color, specular) in PLAIN {
        collada.material(name, Material::Plain { color, specular });
    }
    collada.material("Lamp", Material::Emissive([4.0, 3.9, 3.5]));
    collada.material("Signal", Material::Emissive([0.2, 2.0, 0.6]));
    collada.material("Screen", Material::Emissive([0.1, 0.2, 0.25]));
    let add_textured = |&TexturedMaterial { name, material, side, texel }: &TexturedMaterial| {
        collada.material(name, material);
        let uvs = (0..side * side)
            .map(|index| (DVec2::new((index % side).into(), (index / side).into()) + 0.5) / f64::from(side));
        let texels: Vec<u8> =
            uvs.flat_map(|uv| texel(uv).to_array().map(|value| (value * 255.0).round() as u8)).collect();
        TextureFile { name, png: encode_png(side, side, &texels) }
    };
    TEXTURED.iter().chain(extra).map(add_textured).collect()
}

/// Returns tileable value noise from -0.5 to 0.5, on a lattice of `cells` by `cells`.
pub fn noise(uv: DVec2, cells: u64) -> f64 {
    let cell = (uv * cells as f64).floor();
    let fraction = (uv * cells as f64).fract();
    let value = |x: u64, y: u64| {
        let index = (cell.x as u64 + x) % cells + (cell.y as u64 + y) % cells * 4096 + (cells << 32);
        fastrand::Rng::with_seed(index.wrapping_mul(0x9E37_79B9_7F4A_7C15)).f64() - 0.5
    };
    let eased = fraction * fraction * (3.0 - 2.0 * fraction);
    let row = |y| value(0, y) + (value(1, y) - value(0, y)) * eased.x;
    row(0) + (row(1) - row(0)) * eased.y
}

fn concrete(uv: DVec2) -> DVec4 {
    let stains = 0.07 * noise(uv, 3) + 0.05 * noise(uv, 9) + 0.035 * noise(uv, 31) + 0.04 * noise(uv, 200);
    let joint = if uv.min_element() < 0.005 { 0.72 } else { 1.0 };
    ((DVec3::new(0.66, 0.65, 0.62) + stains) * joint).extend(1.0)
}

fn cladding(uv: DVec2) -> DVec4 {
    let ribs = (3.0 * (4.0 * TAU * uv.x).sin()).tanh();
    (DVec3::new(0.78, 0.8, 0.8) + 0.035 * ribs + 0.015 * noise(uv, 4)).extend(1.0)
}

fn hazard(uv: DVec2) -> DVec4 {
    let is_yellow = (2.0 * (uv.x + uv.y)).fract() < 0.5;
    (if is_yellow { DVec3::new(0.96, 0.74, 0.08) } else { DVec3::splat(0.12) } + 0.06 * noise(uv, 16)).extend(1.0)
}

/// Tinted glass, with two streaks of glare, and dust towards its edges.
fn glass(uv: DVec2) -> DVec4 {
    let streak = |middle: f64, width: f64| (-((uv.x + 0.6 * uv.y - middle) / width).powi(2)).exp();
    let glare = streak(0.55, 0.09) + 0.7 * streak(0.76, 0.025);
    let dust = (2.0 * (uv - 0.5).abs().max_element()).powi(8);
    DVec3::new(0.5, 0.78, 0.88).lerp(DVec3::ONE, 0.7 * glare).extend(0.15 + 0.07 * glare + 0.18 * dust)
}

/// One cell of a chain-link fence.
fn wire(uv: DVec2) -> DVec4 {
    let distance =
        [uv.x + uv.y, uv.x - uv.y].map(|along| (along - along.round()).abs()).into_iter().fold(1.0, f64::min);
    DVec3::splat(0.3 - distance.min(0.1)).extend(((0.1 - distance) * 40.0).clamp(0.0, 1.0))
}
