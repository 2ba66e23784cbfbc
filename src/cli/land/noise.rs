//! Tileable gradient noise, computed from a hash with no table.

use super::grid::{floor_and_fraction, lerp};
use glam::Vec2;

/// A seed, which is also the source of the noise made from it.
#[derive(Clone, Copy)]
pub struct Noise(pub u32);

impl Noise {
    /// Returns an independent seed for each `salt`, mixed by MurmurHash3's finaliser.
    #[inline]
    pub fn derive(self, salt: u32) -> Self {
        let mixed = (self.0 ^ salt.wrapping_mul(0x9e37_79b9)).wrapping_add(0x7f4a_7c15);
        let mixed = (mixed ^ mixed >> 16).wrapping_mul(0x85eb_ca6b);
        let mixed = (mixed ^ mixed >> 13).wrapping_mul(0xc2b2_ae35);
        Self(mixed ^ mixed >> 16)
    }

    /// Returns two random numbers from -1 to 1.
    #[inline]
    pub fn signed_pair(self) -> Vec2 {
        Vec2::new(f32::from(self.0 as i16), f32::from((self.0 >> 16) as i16)) / 32768.0
    }

    /// Returns tileable gradient noise (Perlin 1985) of 2^`octave` cells a side, from about -1 to 1.
    #[inline]
    pub fn gradient(self, uv: Vec2, octave: u32) -> f32 {
        // Each octave's lattice is shifted, or they would all be 0 at the same points.
        let octave_noise = self.derive(octave);
        let wrap_mask = (1 << octave) - 1;
        let (cell, fraction) = floor_and_fraction(uv * (1 << octave) as f32 + octave_noise.signed_pair());
        let corner = |x: i32, z: i32| {
            let gradient =
                octave_noise.derive((((cell.y + z) & wrap_mask) << 16 | (cell.x + x) & wrap_mask) as u32).signed_pair();
            gradient.dot(fraction - Vec2::new(x as f32, z as f32))
        };
        let ease = fraction * fraction * (3.0 - 2.0 * fraction);
        2.0 * lerp(lerp(corner(0, 0), corner(1, 0), ease.x), lerp(corner(0, 1), corner(1, 1), ease.x), ease.y)
    }

    /// Returns fractional Brownian motion: a sum of octaves, each `gain` times as strong as the one before.
    #[inline]
    pub fn fbm(self, uv: Vec2, octaves: std::ops::Range<u32>, gain: f32) -> f32 {
        octaves.rev().fold(0.0, |sum, octave| sum * gain + self.gradient(uv, octave))
    }
}
