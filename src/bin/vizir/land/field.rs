//! Squares of numbers that repeat without a seam, and noise to fill them with. A point's place runs from 0 to 1.

use glam::{IVec2, Vec2};
use rayon::prelude::*;

/// Its side is a power of two.
pub struct Field {
    pub side: usize,
    pub values: Vec<f32>,
}

/// A value for each texel of a square, row by row, from the texel's place.
pub fn square<T: Send>(side: usize, value: impl Fn(Vec2) -> T + Sync) -> Vec<T> {
    let place = |index: usize| Vec2::new((index & (side - 1)) as f32, (index >> side.ilog2()) as f32) / side as f32;
    (0..side * side).into_par_iter().with_min_len(1024).map(|index| value(place(index))).collect()
}

impl Field {
    pub fn new(side: usize, value: impl Fn(Vec2) -> f32 + Sync) -> Self {
        Self { side, values: square(side, value) }
    }

    #[inline]
    pub fn index(&self, x: i32, z: i32) -> usize {
        (z as usize & (self.side - 1)) * self.side + (x as usize & (self.side - 1))
    }

    #[inline]
    pub fn at(&self, x: i32, z: i32) -> f32 {
        self.values[self.index(x, z)]
    }

    /// Bilinear.
    #[inline]
    pub fn sample(&self, place: Vec2) -> f32 {
        let (IVec2 { x, y }, u) = split(place * self.side as f32);
        let row = |z| mix(self.at(x, z), self.at(x + 1, z), u.x);
        mix(row(y), row(y + 1), u.y)
    }

    /// By the quadratic B-spline, which has no creases.
    #[inline]
    pub fn rounded(&self, place: Vec2) -> f32 {
        let (IVec2 { x, y }, u) = split(place * self.side as f32 + 0.5);
        let curve = |[a, b, c]: [f32; 3], u: f32| b + 0.5 * ((1.0 - u) * (1.0 - u) * (a - b) + u * u * (c - b));
        let row = |z| curve([self.at(x - 1, z), self.at(x, z), self.at(x + 1, z)], u.x);
        curve([row(y - 1), row(y), row(y + 1)], u.y)
    }
}

#[inline]
fn split(point: Vec2) -> (IVec2, Vec2) {
    let whole = IVec2::new(point.x as i32 - i32::from(point.x < 0.0), point.y as i32 - i32::from(point.y < 0.0));
    (whole, point - whole.as_vec2())
}

#[inline]
pub fn mix(a: f32, b: f32, share: f32) -> f32 {
    a + (b - a) * share
}

/// From 0 at `from` to 1 at `to`, level at both ends.
#[inline]
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

#[derive(Clone, Copy)]
pub struct Noise(pub u32);

impl Noise {
    /// Another, for another purpose.
    #[inline]
    pub fn and(self, salt: u32) -> Self {
        let mixed = (self.0 ^ salt.wrapping_mul(0x9e37_79b9)).wrapping_add(0x7f4a_7c15);
        let mixed = (mixed ^ mixed >> 16).wrapping_mul(0x85eb_ca6b);
        let mixed = (mixed ^ mixed >> 13).wrapping_mul(0xc2b2_ae35);
        Self(mixed ^ mixed >> 16)
    }

    /// Two numbers from -1 to 1.
    #[inline]
    pub fn pair(self) -> Vec2 {
        Vec2::new(f32::from(self.0 as i16), f32::from((self.0 >> 16) as i16)) / 32768.0
    }

    /// Gradient noise of 2^`octave` cells a side, from about -1 to 1.
    #[inline]
    pub fn wave(self, place: Vec2, octave: u32) -> f32 {
        // Each octave's lattice is shifted, or they would all be 0 at the same points.
        let (own, last) = (self.and(octave), (1 << octave) - 1);
        let (cell, u) = split(place * (1 << octave) as f32 + own.pair());
        let corner = |x: i32, z: i32| {
            let gradient = own.and((((cell.y + z) & last) << 16 | (cell.x + x) & last) as u32).pair();
            gradient.dot(u - Vec2::new(x as f32, z as f32))
        };
        let ease = u * u * (3.0 - 2.0 * u);
        2.0 * mix(mix(corner(0, 0), corner(1, 0), ease.x), mix(corner(0, 1), corner(1, 1), ease.x), ease.y)
    }

    /// A sum of octaves, each `gain` times as strong as the one before.
    #[inline]
    pub fn fractal(self, place: Vec2, octaves: std::ops::Range<u32>, gain: f32) -> f32 {
        octaves.rev().fold(0.0, |sum, octave| sum * gain + self.wave(place, octave))
    }
}
