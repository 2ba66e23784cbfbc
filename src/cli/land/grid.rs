//! Square grids of values that tile without a seam. A `uv` coordinate runs from 0 to 1 across a grid.

use glam::{IVec2, Vec2};
use rayon::prelude::*;

/// A grid of values, row by row. `side` is a power of two.
pub struct Grid {
    pub side: usize,
    pub values: Vec<f32>,
}

/// Evaluates a function at each texel of a square, row by row, in parallel.
pub fn tabulate<T: Send>(side: usize, value: impl Fn(Vec2) -> T + Sync) -> Vec<T> {
    let uv = |index: usize| Vec2::new((index & (side - 1)) as f32, (index >> side.ilog2()) as f32) / side as f32;
    (0..side * side).into_par_iter().with_min_len(1024).map(|index| value(uv(index))).collect()
}

impl Grid {
    pub fn new(side: usize, value: impl Fn(Vec2) -> f32 + Sync) -> Self {
        Self { side, values: tabulate(side, value) }
    }

    #[inline]
    pub fn index(&self, x: i32, z: i32) -> usize {
        (z as usize & (self.side - 1)) * self.side + (x as usize & (self.side - 1))
    }

    #[inline]
    pub fn at(&self, x: i32, z: i32) -> f32 {
        self.values[self.index(x, z)]
    }

    /// Samples with bilinear interpolation.
    #[inline]
    pub fn sample(&self, uv: Vec2) -> f32 {
        let (IVec2 { x, y }, fraction) = floor_and_fraction(uv * self.side as f32);
        let row = |z| lerp(self.at(x, z), self.at(x + 1, z), fraction.x);
        lerp(row(y), row(y + 1), fraction.y)
    }

    /// Samples with a quadratic B-spline, which has no creases at the texels.
    #[inline]
    pub fn sample_quadratic(&self, uv: Vec2) -> f32 {
        let (IVec2 { x, y }, fraction) = floor_and_fraction(uv * self.side as f32 + 0.5);
        let curve = |[a, b, c]: [f32; 3], fraction: f32| {
            b + 0.5 * ((1.0 - fraction) * (1.0 - fraction) * (a - b) + fraction * fraction * (c - b))
        };
        let row = |z| curve([self.at(x - 1, z), self.at(x, z), self.at(x + 1, z)], fraction.x);
        curve([row(y - 1), row(y), row(y + 1)], fraction.y)
    }
}

#[inline]
pub fn floor_and_fraction(point: Vec2) -> (IVec2, Vec2) {
    let whole = IVec2::new(point.x as i32 - i32::from(point.x < 0.0), point.y as i32 - i32::from(point.y < 0.0));
    (whole, point - whole.as_vec2())
}

#[inline]
pub fn lerp(a: f32, b: f32, t: f32) -> f32 {
    a + (b - a) * t
}

/// Rises from 0 at `from` to 1 at `to`. Unlike GLSL's, it allows `from > to`.
#[inline]
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
