//! The tiling noise whose highest parts are the clouds.

use glam::{FloatExt, UVec2, Vec2};
use rayon::prelude::*;
use std::{f32::consts::TAU, sync::LazyLock};

/// The side in texels, and in metres. `sky.wgsl` has the same numbers.
pub const SIDE: usize = 512;
pub const PERIOD: f32 = 16_000.0;

/// The PCG hash (Jarzynski and Olano, "Hash Functions for GPU Rendering", 2020).
pub fn pcg(value: u32) -> u32 {
    let state = value.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    let word = ((state >> ((state >> 28) + 4)) ^ state).wrapping_mul(277_803_737);
    (word >> 22) ^ word
}

/// One octave of Perlin noise.
struct Octave {
    cells: usize,
    amplitude: f32,
    /// Whether its absolute value is taken, which gives the creases between a cumulus's towers.
    is_billowy: bool,
    gradients: Vec<[f32; 2]>,
}

impl Octave {
    fn new(cells: usize, amplitude: f32, is_billowy: bool) -> Self {
        let gradient =
            |index| Vec2::from_angle(TAU * pcg(pcg(index) ^ cells as u32) as f32 / u32::MAX as f32).to_array();
        Self { cells, amplitude, is_billowy, gradients: (0..(cells * cells) as u32).map(gradient).collect() }
    }

    fn at(&self, x: usize, y: usize) -> f32 {
        let (x, y) = (x * self.cells, y * self.cells);
        let (u, v) = ((x % SIDE) as f32 / SIDE as f32, (y % SIDE) as f32 / SIDE as f32);
        let ramp = |right: usize, down: usize| {
            let gradient =
                self.gradients[(y / SIDE + down) % self.cells * self.cells + (x / SIDE + right) % self.cells];
            gradient[0] * (u - right as f32) + gradient[1] * (v - down as f32)
        };
        let blend = |from: f32, to: f32, t: f32| from + (to - from) * t * t * (3.0 - 2.0 * t);
        let noise = blend(blend(ramp(0, 0), ramp(1, 0), u), blend(ramp(0, 1), ramp(1, 1), u), v);
        self.amplitude * if self.is_billowy { noise.abs() } else { noise }
    }
}

/// The texels of each mip level.
pub static LEVELS: LazyLock<Vec<Vec<f32>>> = LazyLock::new(|| {
    let halved = |texels: &Vec<f32>| {
        let (side, half) = (texels.len().isqrt(), texels.len().isqrt() / 2);
        let mean =
            |first: usize| (texels[first] + texels[first + 1] + texels[first + side] + texels[first + side + 1]) / 4.0;
        (half > 0).then(|| (0..half * half).map(|index| mean(2 * (index / half * side + index % half))).collect())
    };
    std::iter::successors(Some(first_level()), halved).collect()
});

/// Its histogram is flat, so the share above a threshold is 1 minus that.
fn first_level() -> Vec<f32> {
    let octaves = [
        Octave::new(3, 0.55, false),
        Octave::new(9, 1.0, false),
        Octave::new(19, 0.55, false),
        Octave::new(37, 0.42, true),
        Octave::new(79, 0.17, true),
        Octave::new(163, 0.06, true),
    ];
    let noise = |index: usize| octaves.iter().map(|octave| octave.at(index % SIDE, index / SIDE)).sum::<f32>();
    let values: Vec<f32> = (0..SIDE * SIDE).into_par_iter().map(noise).collect();
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    let deviation =
        (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / values.len() as f32).sqrt();
    // A sum of octaves is nearly Gaussian, and this logistic curve is within 1% of a Gaussian's cumulative distribution.
    values.into_iter().map(|value| 1.0 / (1.0 + (-1.702 * (value - mean) / deviation).exp())).collect()
}

/// Filters trilinearly, as a repeating texture does.
pub fn sample(uv: Vec2, level: f32) -> f32 {
    let bilinear = |level: f32| {
        let side = SIDE as u32 >> level as u32;
        let place = (uv - 0.5 / side as f32).fract_gl() * side as f32;
        let texel = |right, down| {
            let at = (place.as_uvec2() + UVec2::new(right, down)) % side;
            LEVELS[level as usize][(at.y * side + at.x) as usize]
        };
        let row = |down| texel(0, down).lerp(texel(1, down), place.x.fract());
        row(0).lerp(row(1), place.y.fract())
    };
    let level = level.clamp(0.0, SIDE.ilog2() as f32);
    bilinear(level.floor()).lerp(bilinear(level.ceil()), level.fract())
}
