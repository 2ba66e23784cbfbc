//! The materials that the demos share. Each is a surface or a sign, with a colour and a gloss.

use super::{
    signs::{MAKER, Sign},
    surfaces::{SURFACES, Surface},
};
use crate::cli::demo::gltf::{AlphaMode, GltfWriter, Maps, Material};
use glam::DVec3;
use rayon::prelude::*;

pub const WHITE: [f64; 3] = [1.0; 3];

pub const fn opaque(name: &'static str, maps: &'static str, color: [f64; 3], roughness: f64) -> Material {
    let color = DVec3::from_array(color);
    Material { name, maps, color, roughness, emission: DVec3::ZERO, alpha_mode: AlphaMode::Opaque }
}

pub const fn masked(name: &'static str, maps: &'static str, color: [f64; 3]) -> Material {
    Material { alpha_mode: AlphaMode::Mask, ..opaque(name, maps, color, 1.0) }
}

pub const fn blended(name: &'static str, maps: &'static str) -> Material {
    Material { alpha_mode: AlphaMode::Blend, ..opaque(name, maps, WHITE, 1.0) }
}

pub const fn glowing(name: &'static str, emission: [f64; 3]) -> Material {
    Material { emission: DVec3::from_array(emission), ..opaque(name, "plain", [0.1; 3], 0.3) }
}

const MATERIALS: &[Material] = &[
    opaque("Concrete", "concrete", WHITE, 1.0),
    opaque("Asphalt", "concrete", [0.12; 3], 1.0),
    opaque("Cladding", "sheeting", [0.38, 0.39, 0.4], 1.0),
    opaque("BlueCladding", "sheeting", [0.04, 0.065, 0.1], 1.0),
    opaque("RustCladding", "sheeting", [0.15, 0.055, 0.04], 1.0),
    opaque("Structure", "paint", [0.085, 0.115, 0.15], 0.7),
    opaque("Yellow", "paint", [0.8, 0.46, 0.035], 0.55),
    opaque("Orange", "paint", [0.68, 0.17, 0.04], 0.55),
    opaque("Red", "paint", [0.46, 0.055, 0.045], 0.5),
    opaque("Green", "paint", [0.11, 0.19, 0.175], 0.5),
    opaque("Blue", "paint", [0.05, 0.13, 0.3], 0.5),
    opaque("White", "paint", [0.8, 0.8, 0.77], 0.55),
    opaque("Grey", "paint", [0.42, 0.44, 0.44], 0.65),
    opaque("Dark", "paint", [0.055, 0.057, 0.06], 0.7),
    opaque("Rubber", "concrete", [0.07; 3], 0.75),
    opaque("Hazard", "hazard", WHITE, 1.0),
    opaque("Galvanised", "galvanised", WHITE, 1.0),
    opaque("Steel", "steel", [0.7; 3], 0.65),
    opaque("Bright", "steel", WHITE, 0.42),
    opaque("Rope", "rope", WHITE, 1.0),
    opaque("Wood", "wood", [0.72; 3], 1.0),
    opaque("Screen", "plain", [0.02; 3], 0.2),
    masked("Wire", "wire", [0.04; 3]),
    masked("YellowLine", "marking", [0.72, 0.47, 0.06]),
    masked("WhiteLine", "marking", [0.85, 0.85, 0.82]),
    blended("Glass", "glass"),
    blended("Skid", "skid"),
    glowing("Lamp", [60.0, 56.0, 48.0]),
    glowing("Panel", [5.0, 4.6, 3.8]),
    glowing("GreenLight", [0.2, 5.0, 0.9]),
    glowing("AmberLight", [9.0, 2.6, 0.1]),
];

/// What a demo adds to the shared surfaces, signs and materials.
pub struct Palette {
    pub surfaces: &'static [Surface],
    pub signs: &'static [Sign],
    pub materials: &'static [Material],
}

impl Palette {
    /// Adds its materials and the shared ones, with their maps.
    pub fn add_to(&self, gltf: &mut GltfWriter) {
        let signs = Vec::from_iter(self.signs.iter().chain([&MAKER]));
        let surfaces = SURFACES.par_iter().chain(self.surfaces).map(Surface::maps);
        let all_maps: Vec<Maps> = surfaces.chain(signs.par_iter().map(|sign| sign.maps())).collect();
        all_maps.into_iter().for_each(|maps| gltf.maps(maps));
        let signs = signs.iter().map(|sign| opaque(sign.name, sign.name, WHITE, 1.0));
        MATERIALS.iter().chain(self.materials).copied().chain(signs).for_each(|material| gltf.material(material));
    }
}
