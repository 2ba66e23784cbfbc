//! Lights as readers make them.

use vizir_formats::scene::{Light, LightKind};

/// The range of a light that has none. In metres, it is beyond any scene that a point light could light.
pub const UNLIMITED_RANGE: f64 = 1e6;

/// The `shadowMapCount` of a light that casts shadows.
pub const SHADOW_MAPS: u32 = 4;

/// Returns a light whose `color` is in candela, or in lux if it is directional. `process` exposes such lights.
pub fn inverse_square_light(kind: LightKind, color: [f64; 3], range: Option<f64>) -> Light {
    let light = Light { color, photometric_scale: Some(1.0), ..Light::new(kind) };
    match kind {
        LightKind::Directional | LightKind::Ambient => light,
        LightKind::Point | LightKind::Spot => {
            Light { radius: Some(range.unwrap_or(UNLIMITED_RANGE)), attenuation: [0.0, 0.0, 1.0], ..light }
        }
    }
}
