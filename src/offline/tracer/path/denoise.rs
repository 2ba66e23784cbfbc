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
pub const REACH: usize = 2 + 2 * (STEPS[0] + STEPS[1] + STEPS[2] + STEPS[3]);

/// Keeps the light over a black albedo finite.
const MIN_ALBEDO: f32 = 0.01;
/// Each of these takes a tap's weight to 1/e: a squared difference of light in units of its variance, a squared difference of
/// normals, and the squared sine by which the tap lies off the pixel's plane.
const LIGHT_TOLERANCE: f32 = 3.0;
const NORMAL_TOLERANCE: f32 = 0.05;
const PLANE_TOLERANCE: f32 = 0.2;
/// A pixel is a firefly if it is so many times as bright as all its neighbours but one.
const FIREFLY_RATIO: f32 = 1.25;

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
    fn map(self, texel: impl Fn(usize) -> Texel + Send + Sync) -> Vec<Texel> {
        (0..self.width * self.height).into_par_iter().map(texel).collect()
    }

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
    let demodulated = |index: usize| {
        let NoisyPixel { light, variance, .. } = pixels[index];
        let variance = (variance / albedo(index) / albedo(index)).element_sum().min(1e30);
        Texel { light: light / albedo(index), variance }
    };
    let mut texels = grid.map(demodulated);
    texels = grid.map(|index| without_firefly(&texels, grid, index));
    texels = grid.map(|index| with_smooth_variance(&texels, grid, index));
    for step in STEPS {
        texels = grid.map(|index| filtered(pixels, &texels, grid, index, step));
    }
    texels.iter().enumerate().map(|(index, texel)| texel.light * albedo(index)).collect()
}

/// Dims a firefly by at most its standard error, which is all that one stray path has added. So a small highlight that most
/// paths agree on stays.
fn without_firefly(texels: &[Texel], grid: Grid, index: usize) -> Texel {
    let own = texels[index];
    let [mut brightest, mut second] = [0.0f32; 2];
    grid.visit_taps(index, 1, 1, |tap| {
        let brightness = if tap.index == index { 0.0 } else { texels[tap.index].light.length() };
        second = second.max(brightness.min(brightest));
        brightest = brightest.max(brightness);
    });
    let brightness = own.light.length();
    let kept = (FIREFLY_RATIO * second).max(brightness - own.variance.sqrt());
    if brightness <= kept {
        return own;
    }
    Texel { light: own.light * (kept / brightness), variance: own.variance.min(kept * kept) }
}

/// One pixel's variance is itself noisy.
fn with_smooth_variance(texels: &[Texel], grid: Grid, index: usize) -> Texel {
    let mut variance = 0.0;
    let mut total = 0.0;
    grid.visit_taps(index, 1, 1, |tap| {
        variance += tap.weight * texels[tap.index].variance;
        total += tap.weight;
    });
    Texel { variance: variance / total, ..texels[index] }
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
