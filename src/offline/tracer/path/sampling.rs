//! Random numbers, and the choices and weights that are made of them.

use glam::{Vec3A, Vec4};
use std::hash::BuildHasher;

/// The greatest number below 1.
const NEARLY_ONE: f32 = 1.0 - f32::EPSILON / 2.0;

/// The numbers of one sample of one pixel, which depend on nothing else. They are padded sets of Owen-scrambled Sobol points
/// (Burley, "Practical Hash-based Owen Scrambling", 2020).
pub struct Sampler {
    pixel: [u32; 2],
    index: u32,
    set: u32,
}

impl Sampler {
    pub fn new(pixel: [u32; 2], index: u32) -> Self {
        Self { pixel, index, set: 0 }
    }

    /// Returns four numbers from 0 to less than 1. The first two are the best stratified as a pair.
    pub fn next_set(&mut self) -> Vec4 {
        self.set += 1;
        let seed = rustc_hash::FxBuildHasher.hash_one((self.pixel[0], self.pixel[1], self.set));
        sobol_burley::sample_4d(self.index, 0, seed as u32).into()
    }
}

/// Chooses one of a stream of candidates by their weights, with a single random number that stays stratified.
pub struct Reservoir<T> {
    random: f32,
    total: f32,
    chosen: Option<Choice<T>>,
}

/// What has been drawn, and how likely that was.
pub struct Choice<T> {
    pub item: T,
    pub probability: f32,
}

impl<T> Reservoir<T> {
    pub fn new(random: f32) -> Self {
        Self { random, total: 0.0, chosen: None }
    }

    /// A weight that is not a positive number is never chosen.
    #[inline]
    pub fn offer(&mut self, weight: f32, item: impl FnOnce() -> T) {
        if weight > 0.0 && weight.is_finite() {
            self.total += weight;
            if split(&mut self.random, weight / self.total) {
                self.chosen = Some(Choice { item: item(), probability: weight });
            }
        }
    }

    #[inline]
    pub fn finish(mut self) -> Option<Choice<T>> {
        self.chosen.iter_mut().for_each(|choice| choice.probability /= self.total);
        self.chosen
    }
}

/// Returns true with a probability, and stretches the random number so that it can be used again.
#[inline]
pub fn split(random: &mut f32, probability: f32) -> bool {
    let is_below = *random < probability;
    let stretched = if is_below { *random / probability } else { (*random - probability) / (1.0 - probability) };
    *random = stretched.min(NEARLY_ONE);
    is_below
}

/// Returns the weight of a sample that another strategy could have drawn too (Veach and Guibas 1995).
pub fn power_heuristic(own_pdf: f32, other_pdf: f32) -> f32 {
    (1.0 + (other_pdf / own_pdf).powi(2)).recip()
}

/// Drops a term that is not finite. So a NaN in a texture makes its own surface black, and goes no farther.
#[inline]
pub fn finite(term: Vec3A) -> Vec3A {
    if term.is_finite() { term } else { Vec3A::ZERO }
}
