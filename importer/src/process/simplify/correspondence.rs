//! Matches a piece of a source triangle with a face of a target mesh, and bounds the error between the two.

use super::{
    bvh::Aabb,
    error_metric::{ErrorMetric, ErrorTerm, MatchRank},
    polygon,
    query_mesh::QueryMesh,
    triangle::{Attributes, ClosestPoint, Triangle, Vertex},
};
use glam::{Mat3A, Vec3A};

/// A piece may hang over its face by this share of the error that is allowed, which saves cuts and adds 3% to the
/// bound.
const OVERHANG: f32 = 0.25;

/// The overhang that is allowed in UV space, as a share of the face.
pub const UV_OVERHANG: f32 = 1e-3;

/// A bound is tight enough if a point's true error is at least this share of it.
const TIGHTNESS: f32 = 0.85;

/// The mesh that triangles are measured against, and how closely.
#[derive(Clone, Copy)]
pub struct FaceMatcher<'a> {
    pub target: &'a QueryMesh,
    pub metric: ErrorMetric,
    pub term: ErrorTerm,
    /// No effort goes into bounds tighter than these two.
    pub sufficient_error: f32,
    pub sufficient_distance: f32,
    /// The distance that is allowed from any face. Without it, each face's own tolerance holds.
    pub tolerance: Option<f32>,
}

/// The bounds for one piece of a source triangle.
#[derive(Clone, Copy)]
pub struct PieceBound {
    /// The target's face that it was matched with.
    pub face: u32,
    /// It may be left at zero when a texture is measured.
    pub distance: f32,
    pub error: f32,
    pub is_within_tolerance: bool,
    /// The corner with the greatest error or, if the tolerance is broken, the greatest distance.
    worst_corner: Vec3A,
}

/// The planes through a face's edges that divide it from its neighbours.
pub struct EdgePlanes {
    /// As [`polygon`] takes them, positive on the face's side.
    pub planes: [Vec3A; 3],
    /// The face beyond each edge, if a piece can move on to it without a search.
    pub neighbours: [Option<u32>; 3],
    pub overhang: f32,
}

impl FaceMatcher<'_> {
    #[inline]
    fn tolerance(&self, face: u32) -> f32 {
        match self.term {
            ErrorTerm::Shape => {
                self.tolerance.unwrap_or_else(|| self.target.mesh.tolerance(face)) + self.metric.epsilon()
            }
            ErrorTerm::Texture(_) => f32::INFINITY,
        }
    }

    #[inline]
    pub fn is_sufficient(&self, piece: PieceBound) -> bool {
        piece.is_within_tolerance && piece.error <= self.sufficient_error
    }

    /// Returns whether no other face would do much better for a piece's worst corner.
    pub fn is_tight(&self, source: Triangle, piece: PieceBound) -> bool {
        let (_, rank) = self.search(source, piece.worst_corner, piece.face);
        if piece.is_within_tolerance { rank.error_squared.sqrt() >= TIGHTNESS * piece.error } else { rank.is_too_far }
    }

    /// Returns the face that best matches the centre of a piece. That is `hint` unless another is better.
    pub fn locate(&self, source: Triangle, piece: &[Vec3A], hint: u32) -> u32 {
        let (face, _) = self.search(source, polygon::centre(piece), hint);
        face
    }

    /// Returns the face that best matches the source's point at `weights`, and how well.
    fn search(&self, source: Triangle, weights: Vec3A, hint: u32) -> (u32, MatchRank) {
        let attributes = &Attributes::blend(source.attributes, weights.to_array());
        let point = Vertex { position: source.position_at(weights), attributes };
        let metric =
            if let ErrorTerm::Shape = self.term { ErrorMetric { uv_sets: 0, ..self.metric } } else { self.metric };
        let rank = |face: u32, cutoff: f32| {
            metric.compare(point, self.target.triangle(face), cutoff).rank(self.tolerance(face))
        };
        let mut best = hint;
        let mut best_rank = rank(hint, f32::INFINITY);
        self.target.bvh().visit_nearest(point.position, best_rank.error_squared, |face| {
            let face_rank = rank(face, best_rank.error_squared);
            if face_rank < best_rank {
                best = face;
                best_rank = face_rank;
            }
            best_rank.error_squared
        });
        (best, best_rank)
    }

    #[inline]
    pub fn edge_planes(&self, source: Triangle, face: u32) -> EdgePlanes {
        let target = self.target;
        let triangle = target.triangle(face);
        let mut neighbours = target.edges.neighbours(face);
        if let ErrorTerm::Texture(set) = self.term
            && let Some(weights) = same_uv_weights(source, triangle, set)
        {
            // Where the texture folds back, the neighbour holds the same texels and no further ones.
            let side = triangle.uv_area(set).signum();
            for neighbour in &mut neighbours {
                *neighbour = neighbour.filter(|&other| target.triangle(other).uv_area(set) * side > 0.0);
            }
            let rows = weights.transpose();
            return EdgePlanes { planes: [rows.z_axis, rows.x_axis, rows.y_axis], neighbours, overhang: UV_OVERHANG };
        }
        let normal = target.normals[face as usize];
        let mut planes = [Vec3A::ZERO; 3];
        for (edge, next) in [(0, 1), (1, 2), (2, 0)] {
            let from = triangle.positions[edge];
            let up = neighbours[edge].map_or(normal, |other| normal + target.normals[other as usize]);
            let inward = up.cross(triangle.positions[next] - from).normalize_or_zero();
            planes[edge] = source.offsets_from(from).transpose_mul_vec3a(inward);
        }
        let overhang = OVERHANG * self.sufficient_error.min(self.tolerance(face));
        EdgePlanes { planes, neighbours, overhang: overhang.max(self.metric.epsilon() / 2.0) }
    }

    /// Where a UV chart's outline is concave, the part of a piece that hangs over its face can hold texels of other
    /// faces nearby. Returns the piece's error with those taken into account.
    pub fn error_with_overhang(&self, source: Triangle, piece: &[Vec3A], set: usize, bound: PieceBound) -> f32 {
        let triangle = self.target.triangle(bound.face);
        let hangs_over =
            |weights: Mat3A| piece.iter().any(|&corner| (weights * corner).min_element() < -2.0 * UV_OVERHANG);
        if !same_uv_weights(source, triangle, set).is_some_and(hangs_over) || bound.error.is_infinite() {
            return bound.error;
        }
        let Aabb { low, high } = Aabb::of_points(piece.iter().map(|&corner| source.position_at(corner)));
        let margin = 2.0 * self.sufficient_error.max(bound.error);
        let region = Aabb { low: low - margin, high: high + margin };
        let side = triangle.uv_area(set).signum();
        let mut error = bound.error;
        let mut part = Vec::new();
        let mut inside = Vec::new();
        let mut outside = Vec::new();
        let measure_part_over = |face| {
            let other = self.target.triangle(face);
            let Some(weights) = same_uv_weights(source, other, set) else { return };
            let rows = weights.transpose();
            let planes = [rows.x_axis, rows.y_axis, rows.z_axis];
            let [_, deepest] = polygon::distance_range(piece, planes);
            if other.uv_area(set) * side < 0.0 || deepest.min_element() <= 0.0 {
                return;
            }
            piece.clone_into(&mut part);
            for plane in planes {
                inside.clear();
                outside.clear();
                polygon::split(&part, plane, &mut inside, &mut outside);
                std::mem::swap(&mut part, &mut inside);
                if part.is_empty() {
                    return;
                }
            }
            error = error.max(self.measure(source, &part, face).error);
        };
        self.target.bvh().visit_where(|boxes| boxes.overlap(region), measure_part_over);
        error
    }

    /// Bounds the error between a piece and one face, which is greatest at one of the piece's corners.
    #[inline]
    pub fn measure(&self, source: Triangle, piece: &[Vec3A], face: u32) -> PieceBound {
        let triangle = self.target.triangle(face);
        let positions = source.offsets_from(triangle.positions[0]);
        let edges = triangle.offsets_from(triangle.positions[0]);
        let mut error = CornerMaximum::default();
        if let ErrorTerm::Texture(set) = self.term
            && let Some(weights) = same_uv_weights(source, triangle, set)
        {
            let deviations = edges * weights - positions;
            piece.iter().for_each(|&corner| error.include(corner, (deviations * corner).length_squared()));
            let CornerMaximum { value, corner } = error;
            return PieceBound {
                face,
                distance: 0.0,
                error: value.sqrt(),
                is_within_tolerance: true,
                worst_corner: corner,
            };
        }
        let tolerance = self.tolerance(face);
        let sufficient = self.sufficient_distance.min(tolerance).powi(2);
        // The projection gives the weights of the face's second and third corners, straight under a point.
        let normal = self.target.normals[face as usize];
        let scale = edges.y_axis.cross(edges.z_axis).dot(normal).recip();
        let rows =
            Mat3A::from_cols(Vec3A::ZERO, edges.z_axis.cross(normal) * scale, normal.cross(edges.y_axis) * scale);
        let projection = rows.transpose();
        let mut distance = CornerMaximum::default();
        for &corner in piece {
            // Any point of the face gives a bound, so the closest is sought only if a rough guess will not do.
            let point = positions * corner;
            let guess = projection * point;
            let mut weights = guess.with_x(1.0 - guess.y - guess.z).max(Vec3A::ZERO);
            weights /= weights.element_sum();
            let mut distance_squared = (edges * weights).distance_squared(point);
            if distance_squared > sufficient || distance_squared.is_nan() {
                let closest = ClosestPoint::new(point, [Vec3A::ZERO, edges.y_axis, edges.z_axis]);
                weights = closest.weights;
                distance_squared = closest.offset.length_squared();
            }
            distance.include(corner, distance_squared);
            let attribute_error = match self.term {
                ErrorTerm::Shape => {
                    self.metric.shading_error_squared(source.shading_at(corner), triangle.shading_at(weights))
                }
                ErrorTerm::Texture(set) => {
                    self.metric.uv_error_squared(source.uv_at(corner, set) - triangle.uv_at(weights, set))
                }
            };
            error.include(corner, attribute_error);
        }
        error.include(distance.corner, distance.value);
        let is_within_tolerance = distance.value.sqrt() <= tolerance;
        let worst_corner = if is_within_tolerance { error.corner } else { distance.corner };
        PieceBound {
            face,
            distance: distance.value.sqrt(),
            error: error.value.sqrt(),
            is_within_tolerance,
            worst_corner,
        }
    }
}

/// Returns the matrix that takes weights of `source` to those at which the plane of `face` has the same UV, or `None`
/// if the face's UVs have no area.
#[inline]
fn same_uv_weights(source: Triangle, face: Triangle, set: usize) -> Option<Mat3A> {
    let [origin, b, c] = face.uvs(set);
    let [first, second] = [b - origin, c - origin];
    let scale = first.perp_dot(second).recip();
    let [a, b, c] = source.uvs(set);
    let us = Vec3A::new(a.x, b.x, c.x) - origin.x;
    let vs = Vec3A::new(a.y, b.y, c.y) - origin.y;
    let b = (us * second.y - vs * second.x) * scale;
    let c = (vs * first.x - us * first.y) * scale;
    let a = 1.0 - b - c;
    a.is_finite().then(|| Mat3A::from_cols(a, b, c).transpose())
}

/// The greatest value at a polygon's corners, and where it is.
#[derive(Default)]
struct CornerMaximum {
    value: f32,
    corner: Vec3A,
}

impl CornerMaximum {
    /// NaN counts as infinite, so that an overflow cannot pass for no error.
    #[inline]
    fn include(&mut self, corner: Vec3A, value: f32) {
        let value = if value.is_nan() { f32::INFINITY } else { value };
        if value >= self.value {
            *self = Self { value, corner };
        }
    }
}
