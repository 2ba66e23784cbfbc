//! How far a simplified surface strays from the original, in shape, shading and texture.

use super::{
    nearby::Nearby,
    surface::{Attributes, Surface, color, normal, uv},
};
use glam::{Vec2, Vec3A, Vec4};

/// A normal that is a radian off, or a colour that is wholly wrong, counts as this share of the batch's radius. So a
/// fault of a tenth shows only once the batch is over 100 pixels in radius.
pub const SHADING: f32 = 0.1;

/// How far a triangle of `surface` is from standing for a vertex: without textures, and with them. Both are squared
/// lengths. It gives up once they are known to be above `enough`.
fn errors(
    (point, own): (Vec3A, &Attributes),
    (surface, triangle): (&Surface, [u32; 3]),
    radius: f32,
    enough: f32,
) -> Vec2 {
    let [a, b, c] = triangle.map(|index| surface.position(index));
    let (edges, offset) = ([b - a, c - a], point - a);
    let Vec2 { x: u, y: v } = nearest(edges, offset);
    let gap = (offset - edges[0] * u - edges[1] * v).length_squared();
    if gap > enough {
        return Vec2::splat(gap);
    }
    let [a, b, c] = triangle.map(|index| &surface.attributes[index as usize]);
    let turn: Vec3A = (normal(a) * (1.0 - u - v) + normal(b) * u + normal(c) * v).normalize_or_zero()
        - normal(own).normalize_or_zero();
    let tinge: Vec4 = color(a) * (1.0 - u - v) + color(b) * u + color(c) * v - color(own);
    let plain = gap.max((SHADING * radius).powi(2) * turn.length_squared().max(tinge.length_squared()));
    let slide = |set| {
        let [first, second, own] = [b, c, own].map(|it| uv(it, set) - uv(a, set));
        // Where the triangle shows the vertex's texel, unless its UVs have no area to tell that by.
        let shown = (edges[0] * own.perp_dot(second) + edges[1] * first.perp_dot(own)) / first.perp_dot(second);
        shown.distance_squared(offset).min((own - first * u - second * v).length_squared() * (8.0 * radius).powi(2))
    };
    Vec2::new(plain, plain.max(slide(0)).max(slide(1)))
}

/// The weights of a triangle's two edges that lead to its point nearest to `offset`. All start at its first corner.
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

/// How far the worst vertex of `from` is from the surface of `to`, or `least` if that is greater: without textures, and
/// with them. `radius` is the batch's.
///
/// Only the worst matters, so the search for each vertex ends at the first triangle that is within the worst so far.
pub fn measure(from: &Surface, to: &Nearby, radius: f32, least: Vec2) -> Vec2 {
    let (mut worst, mut last) = (least * least, 0);
    for (&position, attributes) in from.positions.iter().zip(&from.attributes) {
        let mut best = Vec2::INFINITY;
        last = to.search(position.into(), last, |triangle| {
            best = best.min(errors((position.into(), attributes), (to.surface, triangle), radius, best.y));
            // A triangle that is farther than an error cannot lower it.
            Vec2::select(best.cmpgt(worst), best, Vec2::NEG_ONE).max_element()
        });
        worst = worst.max(best);
    }
    worst.map(f32::sqrt)
}
