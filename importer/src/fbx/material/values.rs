//! The values of a material that keys can drive.

use crate::source::{ColorInput, Opacity, TextureMap};
use glam::DVec3;

/// A linear colour, and the factor that multiplies it or the map that replaces it.
#[derive(Clone, Copy, Default)]
pub struct Tone {
    pub color: DVec3,
    pub strength: f64,
}

impl Tone {
    pub fn with(self, map: Option<TextureMap>) -> ColorInput {
        ColorInput { strength: self.strength, ..ColorInput::replaced(Some(self.color.into()), map) }
    }

    /// Returns what multiplies the map if there is one, and else the colour at its strength.
    pub fn factor(self, has_map: bool) -> DVec3 {
        self.strength * if has_map { DVec3::ONE } else { self.color }
    }
}

/// Those that a material's shading model lacks are zero.
#[derive(Default)]
pub struct Values {
    pub diffuse: Tone,
    pub emission: Tone,
    pub specular: Tone,
    pub exponent: f64,
    pub metallic: f64,
    pub roughness: f64,
    /// For red, green and blue.
    pub opacity: DVec3,
}

/// Returns the opacity of a material that has no map for it.
pub fn constant_opacity(opacity: DVec3) -> Opacity {
    let opacity = opacity.clamp(DVec3::ZERO, DVec3::ONE);
    if opacity == DVec3::splat(opacity.x) { Opacity::Constant(opacity.x) } else { Opacity::PerChannel(opacity.into()) }
}

pub fn mean(color: DVec3) -> f64 {
    color.element_sum() / 3.0
}
