//! Allocates the layers of the shadow maps to lights.

use super::cascades;
use std::ops::Range;
use vizir_formats::scene::{Light, LightKind};

/// The most layers that lights can ask for. The far cascades of a directional light come on top.
pub const MAX_LAYERS: u32 = 32;

/// A wider spot light needs a cube of maps.
const MAX_SINGLE_MAP_FOV: f64 = 140.0;

/// Returns the layers that a light asks for, which is 0 if it casts no shadows.
pub fn wanted(light: &Light) -> u32 {
    match light.kind {
        _ if light.shadow_maps == 0 => 0,
        LightKind::Ambient => 0,
        LightKind::Directional => light.shadow_maps,
        LightKind::Spot if light.fov <= MAX_SINGLE_MAP_FOV => 1,
        LightKind::Spot | LightKind::Point => 6,
    }
}

/// Serves lights in the order of their serial numbers, hidden ones too, so that switching a light moves no layers.
#[derive(Default)]
pub struct LayerAllocator {
    /// The layers so far.
    pub count: u32,
    /// The layers that count towards [`MAX_LAYERS`].
    granted: u32,
}

impl LayerAllocator {
    /// Empty if the light casts no shadows, or all layers are taken.
    pub fn allocate(&mut self, light: &Light) -> Range<u32> {
        let first = self.count;
        let wanted = wanted(light);
        if wanted > 0 && self.granted + wanted <= MAX_LAYERS {
            self.granted += wanted;
            self.count += if light.kind == LightKind::Directional { cascades::count(light) } else { wanted };
        }
        first..self.count
    }
}
