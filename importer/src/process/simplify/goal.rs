//! Matches a piece of a triangle with a face of a target, and measures it against that face.

use super::{
    deviation::{Gauge, Rank, approach},
    nearby::Aabb,
    polygon::{extent, offsets, split},
    surface::{self, Triangle, shade_at, uv, uv_at},
    target::Target,
};
use glam::{Mat3A, Vec3A};

/// A piece may hang over its face by this share of the error that is allowed, which saves cuts and adds 3% to the bound.
const OVERHANG: f32 = 0.25;

/// The same in a texture, as a share of the face.
pub const UV_OVERHANG: f32 = 1e-3;

/// A bound is tight enough if a point's true error is at least this share of it.
const TIGHT: f32 = 0.85;

/// What is measured.
#[derive(Clone, Copy)]
pub enum Metric {
    /// Distance and shading.
    Shape,
    /// How far a texel of this UV set is from where the target has it.
    Texture(usize),
}

/// What a triangle is measured against, and what is hoped for.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub target: &'a Target,
    pub gauge: Gauge,
    pub metric: Metric,
    /// No effort goes into bounds tighter than these.
    pub error: f32,
    pub distance: f32,
    /// The distance that is allowed from any face. Without it, each face's own tolerance holds.
    pub tolerance: Option<f32>,
}

/// The bounds for one piece.
#[derive(Clone, Copy)]
pub struct Piece {
    /// Of the target.
    pub face: u32,
    /// Between the surfaces. It may be left at zero when a texture is measured.
    pub distance: f32,
    pub error: f32,
    /// Whether the distance is within the tolerance.
    pub is_tolerated: bool,
    /// The corner with the greatest error or, if it is not tolerated, the greatest distance.
    worst: Vec3A,
}

/// The planes through a face's edges, between it and its neighbours.
pub struct Walls {
    /// For each edge, how far inside its plane the source's three corners are.
    pub depths: [Vec3A; 3],
    /// The face beyond each, if a piece can simply move on to it.
    pub beyond: [Option<u32>; 3],
    pub overhang: f32,
}

impl Goal<'_> {
    #[inline]
    fn tolerance(&self, face: u32) -> f32 {
        match self.metric {
            Metric::Shape => self.tolerance.unwrap_or_else(|| self.target.surface.tolerance(face)) + self.gauge.noise(),
            Metric::Texture(_) => f32::INFINITY,
        }
    }

    #[inline]
    pub fn is_met_by(&self, piece: Piece) -> bool {
        piece.is_tolerated && piece.error <= self.error
    }

    /// Whether no other face would do much better for a piece's worst corner.
    pub fn confirms(&self, source: Triangle, piece: Piece) -> bool {
        let (_, rank) = self.locate(source, piece.worst, piece.face);
        if piece.is_tolerated { rank.error.sqrt() >= TIGHT * piece.error } else { rank.is_too_far }
    }

    /// The face that best stands for the source's point of these weights. It is `first` unless another is better.
    pub fn locate(&self, source: Triangle, weights: Vec3A, first: u32) -> (u32, Rank) {
        let position = source[0].0 + offsets(source, source[0].0) * weights;
        let attributes = surface::blend((0..3).map(|corner| (weights[corner], source[corner].1)));
        let gauge = if let Metric::Shape = self.metric { Gauge { sets: 0, ..self.gauge } } else { self.gauge };
        let rank = |face: u32, enough: f32| {
            gauge.compare((position, &attributes), self.target.triangle(face), enough).rank(self.tolerance(face))
        };
        let mut best = first;
        let mut best_rank = rank(first, f32::INFINITY);
        self.target.nearby().search(position, best_rank.error, |face| {
            let own = rank(face, best_rank.error);
            if own < best_rank {
                best = face;
                best_rank = own;
            }
            best_rank.error
        });
        (best, best_rank)
    }

    #[inline]
    pub fn walls(&self, source: Triangle, face: u32) -> Walls {
        let target = self.target;
        let triangle = target.triangle(face);
        let mut beyond = target.edges.neighbours(face);
        if let Metric::Texture(set) = self.metric
            && let Some(weights) = texel_weights(source, triangle, set)
        {
            // Where the texture folds back, the neighbour holds the same texels and no further ones.
            let area = surface::uv_area(triangle, set);
            for other in &mut beyond {
                *other = other.filter(|&other| surface::uv_area(target.triangle(other), set) * area.signum() > 0.0);
            }
            let rows = weights.transpose();
            return Walls { depths: [rows.z_axis, rows.x_axis, rows.y_axis], beyond, overhang: UV_OVERHANG };
        }
        let normal = target.normals[face as usize];
        let mut depths = [Vec3A::ZERO; 3];
        for (edge, next) in [(0, 1), (1, 2), (2, 0)] {
            let from = triangle[edge].0;
            let up = beyond[edge].map_or(normal, |other| normal + target.normals[other as usize]);
            depths[edge] =
                offsets(source, from).transpose_mul_vec3a(up.cross(triangle[next].0 - from).normalize_or_zero());
        }
        let overhang = OVERHANG * self.error.min(self.tolerance(face));
        Walls { depths, beyond, overhang: overhang.max(self.gauge.noise() / 2.0) }
    }

    /// Where a chart's outline is concave, what hangs over a face's open edge can hold texels of other faces nearby.
    /// Gives the piece with the error of the worst such part.
    pub fn measure_overhang(&self, source: Triangle, polygon: &[Vec3A], set: usize, piece: Piece) -> Piece {
        let triangle = self.target.triangle(piece.face);
        let hangs_over = |weights: Mat3A| polygon.iter().any(|&it| (weights * it).min_element() < -2.0 * UV_OVERHANG);
        if !texel_weights(source, triangle, set).is_some_and(hangs_over) || piece.error.is_infinite() {
            return piece;
        }
        let points = polygon.iter().map(|&corner| source[0].0 + offsets(source, source[0].0) * corner);
        let reach = 2.0 * self.error.max(piece.error);
        let low = points.clone().fold(Vec3A::INFINITY, Vec3A::min) - reach;
        let high = points.fold(Vec3A::NEG_INFINITY, Vec3A::max) + reach;
        let side = surface::uv_area(triangle, set).signum();
        let mut worst = piece;
        let [mut part, mut inner, mut outer] = [Vec::new(), Vec::new(), Vec::new()];
        self.target.nearby().filter(
            |boxes| boxes.touch(Aabb { low, high }),
            |face| {
                let other = self.target.triangle(face);
                let Some(weights) = texel_weights(source, other, set) else { return };
                let rows = weights.transpose();
                let walls = [rows.x_axis, rows.y_axis, rows.z_axis];
                if surface::uv_area(other, set) * side < 0.0 || extent(polygon, walls)[1].min_element() <= 0.0 {
                    return;
                }
                polygon.clone_into(&mut part);
                for wall in walls {
                    inner.clear();
                    outer.clear();
                    split(&part, wall, &mut inner, &mut outer);
                    std::mem::swap(&mut part, &mut inner);
                    if part.is_empty() {
                        return;
                    }
                }
                let error = self.measure(source, &part, face).error;
                worst.error = worst.error.max(error);
            },
        );
        worst
    }

    #[inline]
    pub fn measure(&self, source: Triangle, polygon: &[Vec3A], face: u32) -> Piece {
        let triangle = self.target.triangle(face);
        let origin = triangle[0].0;
        let [positions, edges] = [offsets(source, origin), offsets(triangle, origin)];
        if let Metric::Texture(set) = self.metric
            && let Some(weights) = texel_weights(source, triangle, set)
        {
            let slides = edges * weights - positions;
            let mut error = Greatest::default();
            polygon.iter().for_each(|&corner| error.offer(corner, (slides * corner).length_squared()));
            return Piece { face, distance: 0.0, error: error.value.sqrt(), is_tolerated: true, worst: error.corner };
        }
        let tolerance = self.tolerance(face);
        let enough = self.distance.min(tolerance).powi(2);
        // The rows give the weights of the face's second and third corners, straight under a point.
        let normal = self.target.normals[face as usize];
        let scale = edges.y_axis.cross(edges.z_axis).dot(normal).recip();
        let rows =
            Mat3A::from_cols(Vec3A::ZERO, edges.z_axis.cross(normal) * scale, normal.cross(edges.y_axis) * scale);
        let under = rows.transpose();
        let mut distance = Greatest::default();
        let mut error = Greatest::default();
        for &corner in polygon {
            // Any point of the face gives a bound, so the nearest is sought only if a rough guess will not do.
            let point = positions * corner;
            let guess = under * point;
            let mut weights = guess.with_x(1.0 - guess.y - guess.z).max(Vec3A::ZERO);
            weights /= weights.element_sum();
            let mut gap = (edges * weights).distance_squared(point);
            if gap > enough || gap.is_nan() {
                let local =
                    [(Vec3A::ZERO, triangle[0].1), (edges.y_axis, triangle[1].1), (edges.z_axis, triangle[2].1)];
                let nearest = approach(point, local);
                weights = nearest.0;
                gap = nearest.1.length_squared();
            }
            distance.offer(corner, gap);
            let own = match self.metric {
                Metric::Shape => self.gauge.shading_error(shade_at(source, corner), shade_at(triangle, weights)),
                Metric::Texture(set) => self.gauge.uv_error(uv_at(source, corner, set) - uv_at(triangle, weights, set)),
            };
            error.offer(corner, own);
        }
        error.offer(distance.corner, distance.value);
        let is_tolerated = distance.value.sqrt() <= tolerance;
        let worst = if is_tolerated { error.corner } else { distance.corner };
        Piece { face, distance: distance.value.sqrt(), error: error.value.sqrt(), is_tolerated, worst }
    }
}

/// The matrix that takes weights of `source` to those at which the plane of `face` has the same UV. There is none if the
/// face has no area in the texture.
#[inline]
fn texel_weights(source: Triangle, face: Triangle, set: usize) -> Option<Mat3A> {
    let origin = uv(face[0].1, set);
    let [first, second] = [uv(face[1].1, set) - origin, uv(face[2].1, set) - origin];
    let scale = first.perp_dot(second).recip();
    let us = Vec3A::new(uv(source[0].1, set).x, uv(source[1].1, set).x, uv(source[2].1, set).x) - origin.x;
    let vs = Vec3A::new(uv(source[0].1, set).y, uv(source[1].1, set).y, uv(source[2].1, set).y) - origin.y;
    let [b, c] = [(us * second.y - vs * second.x) * scale, (vs * first.x - us * first.y) * scale];
    let a = 1.0 - b - c;
    a.is_finite().then(|| Mat3A::from_cols(a, b, c).transpose())
}

/// The greatest value at a polygon's corners.
#[derive(Default)]
struct Greatest {
    value: f32,
    corner: Vec3A,
}

impl Greatest {
    /// What is not a number counts as infinite, so that an overflow cannot pass for no error.
    #[inline]
    fn offer(&mut self, corner: Vec3A, value: f32) {
        let value = if value.is_nan() { f32::INFINITY } else { value };
        if value >= self.value {
            *self = Self { value, corner };
        }
    }
}
