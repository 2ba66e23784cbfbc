//! Rays that have a width, by which textures are filtered.

use crate::raycast::BvhRay;
use glam::Vec3A;

/// A ray with the width of a sample, which grows along it and chooses mip levels (Akenine-Möller et al. 2019).
#[derive(Clone, Copy)]
pub struct RayCone {
    pub origin: Vec3A,
    /// A unit vector.
    pub direction: Vec3A,
    pub t_max: f32,
    /// The width at the origin, in metres.
    pub width: f32,
    /// The width that it gains in a metre.
    pub spread: f32,
}

impl RayCone {
    /// Returns a ray of no width.
    pub fn thin(origin: Vec3A, direction: Vec3A, t_max: f32) -> Self {
        Self { origin, direction, t_max, width: 0.0, spread: 0.0 }
    }

    pub fn at(&self, t: f32) -> Vec3A {
        self.origin + t * self.direction
    }

    pub fn width_at(&self, t: f32) -> f32 {
        self.width + self.spread * t
    }

    pub fn bvh_ray(&self) -> BvhRay {
        BvhRay::new(self.origin, self.direction)
    }
}
