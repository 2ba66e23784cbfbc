//! Exponential and linear fog, as in `fog.wgsl` and `sky.shader`.

use glam::{DVec3, Vec3A};
use vizir_formats::scene::Fog as FogDesc;

/// The depth in metres of the layer that fog counts as towards the sky, so that it hides the horizon first.
const LAYER_DEPTH: f32 = 100.0;

/// Haze over the whole scene. The default is clear air.
#[derive(Clone, Copy, Default)]
pub struct Fog {
    pub color: Vec3A,
    /// The extinction coefficient, per metre.
    pub density: f32,
    /// The distance from the eye at which the fog starts, in metres.
    pub start: f32,
    /// The transmittance that linear fog takes for each metre; 0 if there is none.
    pub slope: f32,
}

impl Fog {
    pub fn new(desc: &FogDesc) -> Self {
        Self {
            color: DVec3::from(desc.color).as_vec3().into(),
            density: desc.density as f32,
            start: desc.start as f32,
            slope: desc.end.map_or(0.0, |end| (end - desc.start).recip() as f32),
        }
    }

    /// Returns the share of a surface's radiance that reaches an eye so many metres away.
    pub fn transmittance(&self, distance: f32) -> f32 {
        let depth = (distance - self.start).max(0.0);
        (-self.density * depth).exp() * (1.0 - self.slope * depth).clamp(0.0, 1.0)
    }

    /// Returns its extinction per metre past its start. For linear fog, that is the one which it has there.
    pub fn extinction(&self) -> f32 {
        self.density + self.slope
    }

    /// Returns the transmittance to the sky, along a unit direction whose upward component is `sin_elevation`.
    pub fn sky_transmittance(&self, sin_elevation: f32) -> f32 {
        (-self.density * LAYER_DEPTH / sin_elevation.max(1e-3)).exp()
    }

    /// Returns what linear fog leaves of the sky, besides [`Fog::sky_transmittance`].
    pub fn linear_sky_transmittance(&self, sin_elevation: f32) -> f32 {
        Self { density: 0.0, ..*self }.transmittance(LAYER_DEPTH / sin_elevation.max(1e-3))
    }
}
