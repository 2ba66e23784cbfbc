//! The error between a point and a triangle: the greatest of their distance, their difference in shading and their
//! texture deviation (Cohen, Olano and Manocha, "Appearance-Preserving Simplification", 1998).

use super::triangle::{ClosestPoint, Shading, Triangle, Vertex};
use glam::{Vec2, Vec3A};

/// A normal that is a radian off, or a colour that is wholly wrong, counts as this share of the batch's radius. So a
/// difference of a tenth shows only once the batch is over 100 pixels in radius.
pub const SHADING_WEIGHT: f32 = 0.1;

/// Turns differences in attributes into lengths.
#[derive(Clone, Copy)]
pub struct ErrorMetric {
    /// The batch's radius.
    pub radius: f32,
    /// How many UV sets must stay in place.
    pub uv_sets: usize,
    /// [`SHADING_WEIGHT`], or 0 to leave shading out.
    pub shading_weight: f32,
}

/// The part of the error that one pass over a mesh measures.
#[derive(Clone, Copy)]
pub enum ErrorTerm {
    /// Distance and shading.
    Shape,
    /// The texture deviation in this UV set.
    Texture(usize),
}

impl ErrorMetric {
    /// Compares a point with a triangle. It stops early once the squared error is known to be above `cutoff`.
    #[inline]
    pub fn compare(self, point: Vertex, triangle: Triangle, cutoff: f32) -> Deviation {
        let closest = ClosestPoint::new(point.position, triangle.positions);
        let mut error_squared = closest.offset.length_squared();
        if error_squared <= cutoff {
            let shading = self.shading_error_squared(point.shading(), triangle.shading_at(closest.weights));
            error_squared = error_squared.max(shading);
            for set in 0..self.uv_sets {
                let texel = TextureDeviation::new(point, triangle, set).offset.length_squared();
                let by_uv = || self.uv_error_squared(triangle.uv_at(closest.weights, set) - point.attributes.uvs[set]);
                error_squared = error_squared.max(if texel.is_finite() { texel } else { by_uv() });
            }
        }
        Deviation { closest, error_squared }
    }

    #[inline]
    pub fn shading_error_squared(self, a: Shading, b: Shading) -> f32 {
        let difference = a.normal.distance_squared(b.normal).max(a.color.distance_squared(b.color));
        (self.shading_weight * self.radius).powi(2) * difference
    }

    /// Stands in for the texture deviation on a triangle whose UVs have no area.
    #[inline]
    pub fn uv_error_squared(self, difference: Vec2) -> f32 {
        difference.length_squared() * (8.0 * self.radius).powi(2)
    }

    /// Returns the longest distance that is put down to rounding.
    #[inline]
    pub fn epsilon(self) -> f32 {
        2e-6 * self.radius
    }
}

/// How far a triangle is from representing a point.
#[derive(Clone, Copy)]
pub struct Deviation {
    pub closest: ClosestPoint,
    pub error_squared: f32,
}

impl Deviation {
    #[inline]
    pub fn rank(&self, tolerance: f32) -> MatchRank {
        let distance_squared = self.closest.offset.length_squared();
        let is_too_far = distance_squared > tolerance * tolerance;
        MatchRank { is_too_far, error_squared: if is_too_far { distance_squared } else { self.error_squared } }
    }
}

/// Orders triangles as matches for a point, the best first. One within the tolerance beats any other, however it is
/// shaded.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct MatchRank {
    pub is_too_far: bool,
    /// No triangle whose squared distance is above this is a better match.
    pub error_squared: f32,
}

/// The point of a triangle's plane that has the same UV as a query point.
pub struct TextureDeviation {
    pub weights: Vec3A,
    /// From the query point to that point.
    pub offset: Vec3A,
    /// The derivatives of the plane's position by u and by v.
    pub tangents: [Vec3A; 2],
}

impl TextureDeviation {
    /// The result is not finite if the triangle's UVs have no area.
    #[inline]
    pub fn new(point: Vertex, triangle: Triangle, set: usize) -> Self {
        let [a, b, c] = triangle.uvs(set);
        let [first_uv, second_uv, point_uv] = [b - a, c - a, point.attributes.uvs[set] - a];
        let [a, b, c] = triangle.positions;
        let [first, second] = [b - a, c - a];
        let scale = first_uv.perp_dot(second_uv).recip();
        let u = point_uv.perp_dot(second_uv) * scale;
        let v = first_uv.perp_dot(point_uv) * scale;
        Self {
            weights: Vec3A::new(1.0 - u - v, u, v),
            offset: a - point.position + first * u + second * v,
            tangents: [
                (first * second_uv.y - second * first_uv.y) * scale,
                (second * first_uv.x - first * second_uv.x) * scale,
            ],
        }
    }
}
