//! Filters the noise out of scattered light: an edge-avoiding à-trous wavelet transform (Dammertz et al. 2010) that is guided
//! by each pixel's variance (Schied et al., "Spatiotemporal Variance-Guided Filtering", 2017), with no earlier picture.
//!
//! It filters the light over the albedo, so textures stay sharp. The less noise a pixel has, the less it changes.

use super::integrator::Features;
use glam::Vec3A;
use rayon::prelude::*;

/// The pixels between the taps, in each pass.
const STEPS: [usize; 4] = [1, 2, 4, 8];
/// The weights of the taps by their distance from the middle.
const KERNEL: [f32; 3] = [1.0, 0.7, 0.25];
/// The farthest pixel that bears on another.
pub const REACH: usize = 1 + 2 * (STEPS[0] + STEPS[1] + STEPS[2] + STEPS[3]);

/// Keeps the light over a black albedo finite.
const MIN_ALBEDO: f32 = 0.01;
/// Each of these takes a tap's weight to 1/e: a squared difference of light in units of its variance, a squared difference of
/// normals, and the squared sine by which the tap lies off the pixel's plane.
const LIGHT_TOLERANCE: f32 = 3.0;
const NORMAL_TOLERANCE: f32 = 0.05;
const PLANE_TOLERANCE: f32 = 0.2;

/// The mean of a pixel's scattered light.
#[derive(Clone, Copy, Default)]
pub struct NoisyPixel {
    pub light: Vec3A,
    /// The variance of that mean.
    pub variance: Vec3A,
    pub features: Features,
}

#[derive(Clone, Copy)]
struct Texel {
    light: Vec3A,
    /// Summed over the colours.
    variance: f32,
}

/// A pixel near another.
struct Tap {
    index: usize,
    weight: f32,
}

#[derive(Clone, Copy)]
struct Grid {
    width: usize,
    height: usize,
}

impl Grid {
    /// Visits the taps around a pixel that lie in the picture. There are `radius` of them to each side, `step` pixels apart.
    #[inline]
    fn visit_taps(self, index: usize, radius: isize, step: usize, mut visit: impl FnMut(Tap)) {
        let along = |middle: usize, count: usize| {
            (-radius..=radius).filter_map(move |offset| {
                let at = middle.checked_add_signed(offset * step as isize).filter(|&at| at < count)?;
                Some((at, KERNEL[offset.unsigned_abs()]))
            })
        };
        for (y, row_weight) in along(index / self.width, self.height) {
            for (x, column_weight) in along(index % self.width, self.width) {
                visit(Tap { index: y * self.width + x, weight: row_weight * column_weight });
            }
        }
    }
}

/// Returns the light of each pixel. They are in rows of `width`.
pub fn denoise(pixels: &[NoisyPixel], width: usize) -> Vec<Vec3A> {
    let grid = Grid { width, height: pixels.len() / width };
    let albedo = |index: usize| pixels[index].features.albedo + MIN_ALBEDO;
    // One pixel's variance is itself noisy.
    let demodulated = |index: usize| {
        let mut variance = 0.0;
        let mut total = 0.0;
        grid.visit_taps(index, 1, 1, |tap| {
            variance += tap.weight * (pixels[tap.index].variance / albedo(tap.index) / albedo(tap.index)).element_sum();
            total += tap.weight;
        });
        Texel { light: pixels[index].light / albedo(index), variance: (variance / total).min(1e30) }
    };
    let mut texels: Vec<Texel> = (0..pixels.len()).into_par_iter().map(demodulated).collect();
    for step in STEPS {
        texels = (0..pixels.len()).into_par_iter().map(|index| filtered(pixels, &texels, grid, index, step)).collect();
    }
    texels.iter().enumerate().map(|(index, texel)| texel.light * albedo(index)).collect()
}

fn filtered(pixels: &[NoisyPixel], texels: &[Texel], grid: Grid, index: usize, step: usize) -> Texel {
    let own = texels[index];
    let Features { normal, position, .. } = pixels[index].features;
    if normal == Vec3A::ZERO {
        return own;
    }
    let mut sum = Texel { light: Vec3A::ZERO, variance: 0.0 };
    let mut total = 0.0;
    grid.visit_taps(index, 2, step, |tap| {
        let other = texels[tap.index];
        let features = &pixels[tap.index].features;
        let offset = features.position - position;
        let difference = own.light.distance_squared(other.light)
            / (LIGHT_TOLERANCE * (own.variance + other.variance) + 1e-30)
            + normal.distance_squared(features.normal) / NORMAL_TOLERANCE
            + offset.dot(normal).powi(2) / (PLANE_TOLERANCE * offset.length_squared() + 1e-30);
        if difference < 10.0 {
            let weight = tap.weight * (-difference).exp();
            sum.light += weight * other.light;
            sum.variance += weight * weight * other.variance;
            total += weight;
        }
    });
    Texel { light: sum.light / total, variance: sum.variance / (total * total) }
}
