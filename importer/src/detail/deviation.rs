//! How far a simplified surface strays from the original, in shape, shading and texture.

use super::{
    nearby::Nearby,
    surface::{Point, Surface, Triangle, color, normal, uv},
};
use glam::{Vec2, Vec3A, Vec4};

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
        let ([first, last, own], edges) = ([b, c, own].map(|it| uv(it, set) - uv(a, set)), [second, third]);
        let ([along, across], scale) = (edges.map(|it| it - origin), first.perp_dot(last).recip());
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
            let ([(_, a), (_, b), (_, c)], u, v) = (triangle, weights.y, weights.z);
            let turn = (normal(a) * weights.x + normal(b) * u + normal(c) * v).normalize_or_zero() - normal(own);
            let tinge: Vec4 = color(a) * weights.x + color(b) * u + color(c) * v - color(own);
            let shading = (SHADING * self.radius).powi(2) * turn.length_squared().max(tinge.length_squared());
            errors = errors.max(Vec2::splat(shading));
            for set in 0..self.sets {
                // This stands in where the triangle's UVs have no area.
                let shift = uv(a, set) * weights.x + uv(b, set) * u + uv(c, set) * v - uv(own, set);
                let slide = Slide::new((point, own), triangle, set).gap.length_squared();
                errors.y = errors.y.max(slide.min(shift.length_squared() * (8.0 * self.radius).powi(2)));
            }
        }
        Miss { weights, gap, errors }
    }

    /// How far the worst vertex of `from` is from the surface of `to`, or `least` if that is greater: without textures,
    /// and with them.
    ///
    /// Only the worst matters, so the search for each vertex ends at the first triangle that is within the worst so far.
    pub fn measure(self, from: &Surface, to: &Nearby, least: Vec2) -> Vec2 {
        let (mut worst, mut last) = (least * least, 0);
        for point in from.points() {
            let mut best = Vec2::INFINITY;
            last = to.search(point.0, last, |triangle| {
                best = best.min(self.compare(point, triangle, best.y).errors);
                // A triangle that is farther than an error cannot lower it.
                Vec2::select(best.cmpgt(worst), best, Vec2::NEG_ONE).max_element()
            });
            worst = worst.max(best);
        }
        worst.map(f32::sqrt)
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
