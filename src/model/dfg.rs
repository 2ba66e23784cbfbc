//! The DFG table of the split-sum approximation (Karis, "Real Shading in Unreal Engine 4", 2013): the directional albedo of
//! the specular and sheen lobes.

use super::microfacet::{self, MIN_ROUGHNESS, MIN_SHEEN_ROUGHNESS};
use glam::{Vec2, Vec3, Vec3A};
use std::{f32::consts::TAU, sync::LazyLock};

/// The entries along each side. `brdf.wgsl` has the same number.
pub const SIDE: usize = 32;
const SAMPLES: u32 = 512;

/// Row by row, from a roughness of 0 to 1. Along a row the square root of n·v runs from 0 to 1, since the values change
/// most at grazing angles.
///
/// x and y are what GGX's reflectances at 0 and at 90 degrees are multiplied by. z is the albedo of a white sheen, which can
/// be above 1.
pub static TABLE: LazyLock<Vec<Vec3>> = LazyLock::new(|| {
    let along = |index: usize| index as f32 / (SIDE - 1) as f32;
    (0..SIDE * SIDE).map(|index| integrate(along(index % SIDE).powi(2).max(1e-4), along(index / SIDE))).collect()
});

/// Returns the table's value between its entries, as the GPU filters it.
pub fn look_up(cos_view: f32, roughness: f32) -> Vec3 {
    let last = (SIDE - 1) as f32;
    let place = Vec2::new(cos_view.sqrt(), roughness) * last;
    let corner = place.floor().min(Vec2::splat(last - 1.0));
    let fraction = place - corner;
    let entries = &TABLE[corner.y as usize * SIDE + corner.x as usize..];
    let row = |first: usize| entries[first].lerp(entries[first + 1], fraction.x);
    row(0).lerp(row(SIDE), fraction.y)
}

fn integrate(cos_view: f32, roughness: f32) -> Vec3 {
    let to_eye = Vec3A::new((1.0 - cos_view * cos_view).sqrt(), 0.0, cos_view);
    let hammersley =
        |index: u32| Vec2::new((index.reverse_bits() as f32) / 2f32.powi(32), (index as f32 + 0.5) / SAMPLES as f32);
    let sample = |random| specular_sample(to_eye, roughness, random).extend(sheen_sample(to_eye, roughness, random));
    (0..SAMPLES).map(hammersley).map(sample).sum::<Vec3>() / SAMPLES as f32
}

fn specular_sample(to_eye: Vec3A, roughness: f32, random: Vec2) -> Vec2 {
    let alpha = roughness.max(MIN_ROUGHNESS).powi(2);
    let half = microfacet::sample_visible_normal(to_eye, alpha, random);
    let cos_light = (-to_eye).reflect(half).z.max(0.0);
    let shadowing = 4.0 * cos_light * to_eye.z * microfacet::smith_visibility(to_eye.z, cos_light, alpha);
    let fresnel = microfacet::schlick_weight(to_eye.dot(half));
    Vec2::new(1.0 - fresnel, fresnel) * shadowing / microfacet::smith_masking(to_eye.z, alpha)
}

/// The lobe lies near the horizon, so the square root of the light's cosine is sampled evenly.
fn sheen_sample(to_eye: Vec3A, roughness: f32, random: Vec2) -> f32 {
    let cos_light = random.y * random.y;
    let to_light = Vec3A::from((Vec2::from_angle(TAU * random.x) * (1.0 - cos_light * cos_light).sqrt(), cos_light));
    let cos_half = (to_eye + to_light).normalize().z;
    let alpha = roughness.max(MIN_SHEEN_ROUGHNESS).powi(2);
    microfacet::sheen(to_eye.z, cos_light, cos_half, alpha) * cos_light * TAU * 2.0 * random.y
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_reflects_all_and_the_roughest_surface_what_its_closed_form_says() {
        let albedo = |entry: Vec3| entry.x + entry.y;
        assert!(TABLE[SIDE / 2..SIDE].iter().all(|&entry| (albedo(entry) - 1.0).abs() < 0.005));
        // For alpha = 1, seen along the normal, the integral of μ / (1 + μ) from 0 to 1.
        assert!((albedo(TABLE[SIDE * SIDE - 1]) - (1.0 - 2f32.ln())).abs() < 0.002);
    }
}
