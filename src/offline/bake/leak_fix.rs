//! Keeps light from leaking under walls, and shadow from leaking out of solids.
//!
//! Bilinear filtering blends a texel with its neighbours, whatever stands between them. So a texel that is walled off
//! from a neighbour takes the darker irradiance of the two, and a hidden one takes that of its darkest neighbour that
//! is not hidden. That darkens the bright side of a wall, which [patches](super::patches) make good.

use super::texel_samples::{Sight, TexelSamples};
use bytemuck::{Pod, Zeroable};
use glam::Vec3A;

/// What is around a texel sample.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Neighbourhood {
    /// The share of its rays that hit a side which is not drawn.
    pub back_face_share: f32,
    pub sight: Sight,
}

impl Neighbourhood {
    pub fn is_inside_solid(self) -> bool {
        self.back_face_share > if self.sight.occluded == 0 { 0.6 } else { 0.2 }
    }

    /// Returns whether it is inside a solid, or in a crack between two.
    pub fn is_hidden(self) -> bool {
        let is_occluded = |neighbour: u16| self.sight.occluded & 1 << neighbour != 0;
        self.is_inside_solid() || [1, 3].into_iter().any(|side| is_occluded(side) && is_occluded(7 - side))
    }
}

/// A sample that takes the darkest irradiance of some samples.
struct Replacement {
    sample: usize,
    candidates: Vec<usize>,
}

pub struct LeakFix {
    walled_off: Vec<Replacement>,
    /// Hidden samples are replaced second, since their candidates may be walled off.
    hidden: Vec<Replacement>,
}

impl LeakFix {
    pub fn new(samples: &TexelSamples, neighbourhoods: &[Neighbourhood]) -> Self {
        let mut fix = Self { walled_off: Vec::new(), hidden: Vec::new() };
        for (index, (sample, &own)) in samples.list.iter().zip(neighbourhoods).enumerate() {
            let mask = own.sight.occluded | if own.is_hidden() { own.sight.visible } else { 0 };
            let neighbours = (0..8).filter(|bit| mask & 1 << bit != 0).filter_map(|bit| samples.neighbour(sample, bit));
            let mut candidates: Vec<_> = neighbours.filter(|&other| !neighbourhoods[other].is_hidden()).collect();
            if candidates.is_empty() {
                continue;
            }
            if own.is_hidden() {
                fix.hidden.push(Replacement { sample: index, candidates });
            } else {
                candidates.push(index);
                fix.walled_off.push(Replacement { sample: index, candidates });
            }
        }
        fix
    }

    pub fn apply(&self, irradiance: &mut [Vec3A]) {
        for replacements in [&self.walled_off, &self.hidden] {
            let darkest = |replacement: &Replacement| {
                replacement.candidates.iter().map(|&other| irradiance[other]).fold(Vec3A::MAX, Vec3A::min)
            };
            let values: Vec<Vec3A> = replacements.iter().map(darkest).collect();
            for (replacement, value) in replacements.iter().zip(values) {
                irradiance[replacement.sample] = value;
            }
        }
    }
}
