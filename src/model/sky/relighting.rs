//! Light that is worked out once, and serves at every hour: that of reflection probes and of bakes.
//!
//! Light adds linearly. So they keep apart what lamps give and what an *even sky* gives, and weigh those by the present sky. The
//! even sky is white, above a grey ground. Its light that has bounced off a surface stands for the sun's bounces too.
//! `ibl.wgsl` has the same sky.

use super::Sky;
use glam::{FloatExt, Vec3A};

/// The even sky's radiance below the horizon.
const EVEN_GROUND: f32 = 0.16;

/// Returns the even sky's radiance along a direction.
pub fn even_radiance(direction: Vec3A) -> f32 {
    if direction.y > 0.0 { 1.0 } else { EVEN_GROUND }
}

/// Returns the even sky's irradiance in the open.
pub fn even_irradiance(normal: Vec3A) -> f32 {
    EVEN_GROUND.lerp(1.0, 0.5 + 0.5 * normal.y)
}

impl Sky {
    /// Returns what the even sky's direct light on a surface is multiplied by. In the open, that gives this sky's irradiance.
    pub fn direct_gain(&self, normal: Vec3A) -> Vec3A {
        let lighting = self.lighting();
        let [.., irradiance] = &lighting.levels;
        lighting.lookup(irradiance, normal) / even_irradiance(normal)
    }

    /// Returns the key light's irradiance as a mean over the shadows of the clouds.
    pub fn mean_key_color(&self) -> Vec3A {
        (1.0 - self.conditions.clouds as f32) * self.lighting().key_color
    }

    /// Returns what the even sky's bounced light is multiplied by, where nothing tells which way the openings face.
    ///
    /// The key light is spread over the sky. Half its irradiance would send the same flux through openings that face all ways
    /// alike. A high sun counts for more and a low one for less, since most bounced light comes off the ground.
    pub fn bounce_gain(&self) -> Vec3A {
        let lighting = self.lighting();
        lighting.ambient + (0.25 + 0.5 * lighting.key_direction.y.max(0.0)) * self.mean_key_color()
    }
}
