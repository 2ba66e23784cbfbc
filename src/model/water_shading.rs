//! How a point of water reflects light, as in `shaders/include/water_surface.wgsl`.

use super::{brdf::Brdf, microfacet::schlick_weight, pbr::PbrMaterial};
use glam::Vec3A;

/// Water's reflectance along the normal.
const F0: f32 = 0.02;
/// The middles of five slices of a normal distribution that are equally likely.
const SLOPE_QUANTILES: [f32; 5] = [-1.4, -0.53, 0.0, 0.53, 1.4];
/// Blinn-Phong's lights have no size, so a narrower highlight would fall between the pixels.
const MIN_BLINN_PHONG_VARIANCE: f32 = 4e-4;

/// A point of water as an eye sees it.
#[derive(Clone, Copy)]
pub struct WaterPoint {
    pub to_eye: Vec3A,
    /// The level's normal.
    pub up: Vec3A,
    /// The mean normal, with a height of 1 above the level.
    pub tilted: Vec3A,
    /// The variance of the slopes about that.
    pub variance: f32,
    /// The albedo of the water's body.
    pub color: Vec3A,
}

/// One of the rays that a point of water mirrors.
pub struct MirroredRay {
    pub direction: Vec3A,
    /// The share of its light that reaches the eye.
    pub weight: f32,
}

impl WaterPoint {
    /// Returns a ray for each of five normals, weighted by its Fresnel reflectance and by how much the eye sees of it.
    pub fn mirrored_rays(&self) -> [MirroredRay; 5] {
        let Self { to_eye, up, .. } = *self;
        let spread = to_eye.reject_from_normalized(up).normalize_or_zero() * (0.5 * self.variance).sqrt();
        let normals = SLOPE_QUANTILES.map(|quantile| self.tilted + quantile * spread);
        let seen_area = |tilted: Vec3A| tilted.dot(to_eye).max(1e-4);
        let total: f32 = normals.into_iter().map(seen_area).sum();
        normals.map(|tilted| {
            let normal = tilted.normalize();
            let direction = (-to_eye).reflect(normal);
            let fresnel = F0 + (1.0 - F0) * schlick_weight(normal.dot(to_eye).max(0.0));
            MirroredRay {
                direction: if direction.dot(up) < 0.0 { direction.reflect(up) } else { direction },
                weight: fresnel * seen_area(tilted) / total,
            }
        })
    }

    /// Returns its body and its highlights in the forward look. `reflectance` is the sum of its rays' weights.
    pub fn brdf(&self, reflectance: f32) -> Brdf {
        let variance = self.variance.max(MIN_BLINN_PHONG_VARIANCE);
        let peak = 0.25 * reflectance / (variance * self.to_eye.dot(self.up).max(0.1));
        Brdf::blinn_phong(self.color * (1.0 - reflectance), Vec3A::splat(peak), 2.0 / variance - 2.0)
    }

    pub fn pbr(&self) -> PbrMaterial {
        let roughness = self.variance.sqrt().sqrt();
        PbrMaterial { diffuse_color: self.color, f0: Vec3A::splat(F0), f90: 1.0, roughness, ..PbrMaterial::default() }
    }
}
