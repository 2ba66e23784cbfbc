//! The microfacet terms of `shaders/include/brdf.wgsl`. Vectors are in the surface's frame, whose normal is +Z, and alpha is
//! the square of the roughness.

use glam::{Vec2, Vec3A};
use std::f32::consts::{PI, TAU};

/// The least roughness. Below it a highlight is brighter than a half float can hold.
pub const MIN_ROUGHNESS: f32 = 0.045;
/// The least roughness of a sheen, whose lobe is all at the horizon by then.
pub const MIN_SHEEN_ROUGHNESS: f32 = 0.07;

/// The GGX distribution of normals (Walter et al. 2007), around a unit normal in any frame.
pub fn ggx(normal: Vec3A, half: Vec3A, alpha: f32) -> f32 {
    let cosine = normal.dot(half);
    // The sine from a cross product keeps its precision at the peak of a narrow lobe.
    let root = normal.cross(half).length_squared() + (cosine * alpha).powi(2);
    if cosine > 0.0 { alpha * alpha / (PI * root * root) } else { 0.0 }
}

/// The height-correlated Smith term for GGX, over 4 (n·l)(n·v) (Heitz 2014).
pub fn smith_visibility(cos_view: f32, cos_light: f32, alpha: f32) -> f32 {
    0.5 / (cos_light * smith_root(cos_view, alpha) + cos_view * smith_root(cos_light, alpha)).max(1e-12)
}

/// The Smith masking of one direction.
pub fn smith_masking(cosine: f32, alpha: f32) -> f32 {
    2.0 * cosine / (cosine + smith_root(cosine, alpha))
}

fn smith_root(cosine: f32, alpha: f32) -> f32 {
    (cosine * cosine * (1.0 - alpha * alpha) + alpha * alpha).sqrt()
}

/// The weight of the reflectance at 90 degrees in Schlick's Fresnel term.
pub fn schlick_weight(cos_half: f32) -> f32 {
    (1.0 - cos_half).max(0.0).powi(5)
}

/// Samples a visible normal of GGX by a spherical cap (Dupuy and Benyoub 2023). `random` is uniform from 0 to 1.
pub fn sample_visible_normal(to_eye: Vec3A, alpha: f32, random: Vec2) -> Vec3A {
    let stretch = Vec3A::new(alpha, alpha, 1.0);
    let stretched = (to_eye * stretch).normalize();
    let z = (1.0 - random.y) * (1.0 + stretched.z) - stretched.z;
    let on_cap = Vec3A::from((Vec2::from_angle(TAU * random.x) * (1.0 - z * z).max(0.0).sqrt(), z));
    ((on_cap + stretched) * stretch).normalize_or(Vec3A::Z)
}

/// The sheen lobe: Estevez and Kulla's "Charlie" distribution (2017) with Neubelt and Pettineo's visibility (2013).
pub fn sheen(cos_view: f32, cos_light: f32, cos_half: f32, alpha: f32) -> f32 {
    let sine_squared = (1.0 - cos_half * cos_half).max(1e-12);
    let distribution = (2.0 + 1.0 / alpha) * sine_squared.powf(0.5 / alpha) / (2.0 * PI);
    distribution / (4.0 * (cos_light + cos_view - cos_light * cos_view)).max(1e-6)
}
