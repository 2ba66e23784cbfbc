//! How far a point is from a triangle, in shape, shading and texture.

use super::surface::{Point, Shade, Triangle, shade_at, uv, uv_at};
use glam::{Vec2, Vec3A};

/// A normal that is a radian off, or a colour that is wholly wrong, counts as this share of the batch's radius. So a
/// fault of a tenth shows only once the batch is over 100 pixels in radius.
const SHADING: f32 = 0.1;

/// What counts as an error.
#[derive(Clone, Copy)]
pub struct Gauge {
    /// The batch's.
    pub radius: f32,
    /// How many UV sets must stay in place.
    pub sets: usize,
}

/// How a triangle fails to stand for a point.
#[derive(Clone, Copy)]
pub struct Miss {
    /// The weights of its corners at its nearest point.
    pub weights: Vec3A,
    /// From the point to there.
    pub gap: Vec3A,
    /// Without textures, and with them. Both are squared lengths.
    pub errors: Vec2,
}

impl Miss {
    /// Lower for a better triangle. One within `tolerance` beats any other, however it is shaded.
    #[inline]
    pub fn rank(&self, tolerance: f32) -> Rank {
        let gap = self.gap.length_squared();
        if gap > tolerance * tolerance {
            Rank { is_too_far: true, error: gap }
        } else {
            Rank { is_too_far: false, error: self.errors.y }
        }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Rank {
    pub is_too_far: bool,
    /// Squared. No triangle that is farther than this has a lower rank.
    pub error: f32,
}

/// Where a triangle's plane shows a point's texel.
pub struct Slide {
    /// Of its corners.
    pub weights: Vec3A,
    /// From the point to there.
    pub gap: Vec3A,
    /// The way that a unit of u makes on it, and one of v.
    pub axes: [Vec3A; 2],
}

impl Slide {
    /// It is not finite if the triangle's UVs have no area.
    #[inline]
    pub fn new((point, own): Point, [(origin, a), (second, b), (third, c)]: Triangle, set: usize) -> Self {
        let [first, last, own] = [uv(b, set) - uv(a, set), uv(c, set) - uv(a, set), uv(own, set) - uv(a, set)];
        let [along, across] = [second - origin, third - origin];
        let scale = first.perp_dot(last).recip();
        let (u, v) = (own.perp_dot(last) * scale, first.perp_dot(own) * scale);
        Self {
            weights: Vec3A::new(1.0 - u - v, u, v),
            gap: origin - point + along * u + across * v,
            axes: [(along * last.y - across * first.y) * scale, (across * first.x - along * last.x) * scale],
        }
    }
}

impl Gauge {
    /// It gives up once the errors are known to be above `enough`.
    #[inline]
    pub fn compare(self, (point, own): Point, triangle: Triangle, enough: f32) -> Miss {
        let (weights, gap) = approach(point, triangle);
        let mut errors = Vec2::splat(gap.length_squared());
        if errors.x <= enough {
            errors = errors.max(Vec2::splat(self.shading_error(Shade::of(own), shade_at(triangle, weights))));
            for set in 0..self.sets {
                let slide = Slide::new((point, own), triangle, set).gap.length_squared();
                let shift = || self.uv_error(uv_at(triangle, weights, set) - uv(own, set));
                errors.y = errors.y.max(if slide.is_finite() { slide } else { shift() });
            }
        }
        Miss { weights, gap, errors }
    }

    /// The square of the length that a difference in shading counts as.
    #[inline]
    pub fn shading_error(self, a: Shade, b: Shade) -> f32 {
        (SHADING * self.radius).powi(2) * a.normal.distance_squared(b.normal).max(a.color.distance_squared(b.color))
    }

    /// The square of the length that a difference in UV counts as, on a triangle whose UVs have no area.
    #[inline]
    pub fn uv_error(self, shift: Vec2) -> f32 {
        shift.length_squared() * (8.0 * self.radius).powi(2)
    }

    /// The longest distance that is put down to rounding.
    #[inline]
    pub fn noise(self) -> f32 {
        2e-6 * self.radius
    }
}

/// The weights of a triangle's corners where it is nearest to a point, and the way from the point to there.
#[inline]
pub fn approach(point: Vec3A, [(a, _), (b, _), (c, _)]: Triangle) -> (Vec3A, Vec3A) {
    let Vec2 { x: u, y: v } = nearest([b - a, c - a], point - a);
    (Vec3A::new(1.0 - u - v, u, v), a - point + (b - a) * u + (c - a) * v)
}

/// The weights of a triangle's two edges that lead to its point nearest to `offset`. All start at its first corner.
#[inline]
fn nearest([first, second]: [Vec3A; 2], offset: Vec3A) -> Vec2 {
    let normal = first.cross(second);
    let inner = Vec2::new(offset.cross(second).dot(normal), first.cross(offset).dot(normal)) / normal.length_squared();
    if inner.min_element() >= 0.0 && inner.element_sum() <= 1.0 {
        return inner;
    }
    let along = |offset: Vec3A, edge: Vec3A| (offset.dot(edge) / edge.length_squared().max(1e-30)).clamp(0.0, 1.0);
    let across = along(offset - first, second - first);
    let gap = |at: &Vec2| (first * at.x + second * at.y).distance_squared(offset);
    [Vec2::X * along(offset, first), Vec2::Y * along(offset, second)]
        .into_iter()
        .fold(Vec2::new(1.0 - across, across), |best, at| if gap(&at) < gap(&best) { at } else { best })
}
