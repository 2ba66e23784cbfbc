//! Single-precision boxes, alone and four at a time.

use super::precision::LaneMask;
use crate::model::bounds::Aabb;
use glam::{Vec3A, Vec4};

pub use obvhs::aabb::Aabb as Aabb32;

/// The greatest coordinate at which single precision still holds the area of a box, which building a tree needs.
pub const MAX_COORDINATE: f32 = 1e15;

/// Whether a box is finite and within [`MAX_COORDINATE`].
pub fn is_in_range(bounds: &Aabb32) -> bool {
    let limit = Vec3A::splat(MAX_COORDINATE);
    (bounds.min.abs().cmplt(limit) & bounds.max.abs().cmplt(limit)).all()
}

/// A single-precision box that holds a double-precision one, with a margin for the rounding that made that.
#[inline]
pub fn round_outward(bounds: &Aabb) -> Aabb32 {
    // The size and the centre of a box without end must be finite.
    let limit = Vec3A::MAX / 8.0;
    let [min, max] = [bounds.min, bounds.max].map(|corner| corner.as_vec3a().clamp(-limit, limit));
    let magnitudes = min.abs().max(max.abs());
    let margin = f32::EPSILON * (magnitudes + 1e-6 * magnitudes.max_element());
    Aabb32::new(min - margin, max + margin)
}

/// Four boxes as a structure of arrays: along each axis, their low faces and their high faces.
#[derive(Clone, Copy)]
pub struct Boxes4(pub [[Vec4; 2]; 3]);

impl Boxes4 {
    /// No ray and no box meets an empty lane.
    pub const EMPTY: Self = Self([[Vec4::INFINITY, Vec4::NEG_INFINITY]; 3]);

    #[inline]
    pub fn get(&self, lane: usize) -> Aabb32 {
        let corner = |side: usize| Vec3A::from(self.0.map(|faces| faces[side][lane]));
        Aabb32::new(corner(0), corner(1))
    }

    #[inline]
    pub fn set(&mut self, lane: usize, bounds: &Aabb32) {
        for (axis, [low, high]) in self.0.iter_mut().enumerate() {
            low[lane] = bounds.min[axis];
            high[lane] = bounds.max[axis];
        }
    }

    /// The box around all four.
    #[inline]
    pub fn union(&self) -> Aabb32 {
        let min = self.0.map(|[low, _]| low.min_element());
        let max = self.0.map(|[_, high]| high.max_element());
        Aabb32::new(min.into(), max.into())
    }

    /// The lanes that touch a box.
    #[inline]
    pub fn touching(&self, bounds: &Aabb32) -> LaneMask {
        let along = |axis: usize| {
            let [low, high] = self.0[axis];
            low.cmple(Vec4::splat(bounds.max[axis])) & high.cmpge(Vec4::splat(bounds.min[axis]))
        };
        LaneMask((along(0) & along(1) & along(2)).bitmask())
    }

    /// The lanes that are less than `distance` from a box.
    #[inline]
    pub fn nearer_than(&self, distance: f32, bounds: &Aabb32) -> LaneMask {
        LaneMask(self.squared_gaps(bounds).cmplt(Vec4::splat(distance * distance)).bitmask())
    }

    /// The square of each lane's distance from a box.
    #[inline]
    pub fn squared_gaps(&self, bounds: &Aabb32) -> Vec4 {
        let squared_gap = |axis: usize| {
            let [low, high] = self.0[axis];
            let gap = (low - bounds.max[axis]).max(bounds.min[axis] - high).max(Vec4::ZERO);
            gap * gap
        };
        squared_gap(0) + squared_gap(1) + squared_gap(2)
    }
}
