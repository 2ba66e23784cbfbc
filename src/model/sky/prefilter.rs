//! Prefilters the sky for image-based lighting, as `render/device/prefilter.rs` does a map.
//!
//! The sky is smooth and symmetric about the sun's bearing, so a coarse grid holds it, and each convolution is one constant
//! matrix. That is quick enough for every frame of a fade.

use super::table::{Table, grid, sky_view_direction};
use glam::{Vec2, Vec3A};
use std::sync::LazyLock;

/// The grid of what is convolved, and of the result.
pub const SIZE: [usize; 2] = [12, 24];

/// The roughnesses of the levels. The last one's lobe is the cosine, so it is the irradiance too.
const ROUGHNESSES: [f32; 3] = [0.25, 0.5, 1.0];

/// For each level, the weight of each source point in each result.
static KERNELS: LazyLock<[Vec<f32>; 3]> = LazyLock::new(|| {
    let half_cell = 0.5 / Vec2::new((SIZE[0] - 1) as f32, (SIZE[1] - 1) as f32);
    let solid_angle = |uv: Vec2| {
        let [low, high] = [uv - half_cell, uv + half_cell].map(|corner| corner.clamp(Vec2::ZERO, Vec2::ONE));
        (high.x.asin() - low.x.asin()) * (sky_view_direction(high, Vec2::X).y - sky_view_direction(low, Vec2::X).y)
    };
    let points: Vec<_> = grid(SIZE).map(|uv| (sky_view_direction(uv, Vec2::X).to_array(), solid_angle(uv))).collect();
    ROUGHNESSES.map(|roughness| {
        let alpha_squared = roughness.powi(4);
        // GGX for an eye along the normal, times the cosine.
        let lobe = |cosine: f32| {
            let root = 0.5 * (1.0 + cosine) * (alpha_squared - 1.0) + 1.0;
            cosine.max(0.0) / (root * root)
        };
        let row = |&(normal, _): &([f32; 3], f32)| {
            let weight = |&(source, solid_angle): &([f32; 3], f32)| {
                let (in_plane, across) = (normal[0] * source[0] + normal[1] * source[1], normal[2] * source[2]);
                solid_angle * (lobe(in_plane + across) + lobe(in_plane - across))
            };
            let weights: Vec<f32> = points.iter().map(weight).collect();
            let total: f32 = weights.iter().sum();
            weights.into_iter().map(move |weight| weight / total)
        };
        points.iter().flat_map(row).collect()
    })
});

fn convolve(weights: &[f32], source: &Table) -> Vec3A {
    weights.iter().zip(&source.values).map(|(weight, value)| *weight * value).sum()
}

/// Returns the levels of a table of [`SIZE`].
pub fn levels(source: &Table) -> [Table; 3] {
    let level =
        |kernel: &Vec<f32>| Table::new(SIZE, kernel.chunks(source.values.len()).map(|row| convolve(row, source)));
    KERNELS.each_ref().map(level)
}

/// Returns the irradiance that a table of [`SIZE`] gives level ground.
pub fn ground_irradiance(source: &Table) -> Vec3A {
    let [.., cosine] = &*KERNELS;
    convolve(&cosine[cosine.len() - source.values.len()..], source)
}
