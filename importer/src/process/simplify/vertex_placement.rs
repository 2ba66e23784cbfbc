//! Places the vertex that an edge collapses into, and chooses its attributes, to fit samples of the reference mesh.

use super::{
    adjacency_mesh::AdjacencyMesh,
    error_metric::{Deviation, ErrorMetric, MatchRank, TextureDeviation},
    minimax_fit::{MinimaxFit, Residual, ResidualKind},
    one_ring::OneRing,
    query_mesh::QueryMesh,
    triangle::{Attributes, Triangle, Vertex},
};
use glam::Vec3A;

/// How many samples' worth of weight a vertex's own normal and colour have.
const OWN_ATTRIBUTE_WEIGHT: f32 = 0.3;

/// A point on the reference mesh.
pub struct SurfaceSample {
    pub position: Vec3A,
    pub attributes: Attributes,
    pub tolerance: f32,
    /// A vertex of the reference at or beside it.
    pub vertex: u32,
}

impl SurfaceSample {
    #[inline]
    pub fn point(&self) -> Vertex<'_> {
        Vertex { position: self.position, attributes: &self.attributes }
    }
}

/// A point, and the triangle that it is matched with.
struct PointMatch<'a> {
    point: Vertex<'a>,
    triangle: Triangle<'a>,
    deviation: Deviation,
}

/// The weighted sum of how the attributes of the samples near a wedge differ from the ring's.
#[derive(Clone)]
struct AttributeCorrection {
    sum: Attributes,
    weight: f32,
}

/// The buffers are reused from one collapse to the next.
#[derive(Clone, Default)]
pub struct VertexPlacer {
    /// A face of the reference near the ring, with which searches start.
    pub hint: u32,
    solver: MinimaxFit,
    /// For each of the ring's wedges.
    corrections: Vec<AttributeCorrection>,
}

impl VertexPlacer {
    /// Moves a ring's centre and changes its attributes to fit `samples`. Returns the squared error that it expects.
    pub fn fit<'a>(
        &mut self,
        ring: &mut OneRing,
        mesh: &AdjacencyMesh,
        reference: &QueryMesh,
        metric: ErrorMetric,
        samples: impl Iterator<Item = &'a SurfaceSample>,
    ) -> f32 {
        if ring.is_locked {
            return 0.0;
        }
        ring.update_planes(mesh);
        self.solver.residuals.clear();
        self.corrections.clear();
        let no_correction = AttributeCorrection { sum: Attributes::default(), weight: OWN_ATTRIBUTE_WEIGHT };
        self.corrections.resize(ring.wedges.len(), no_correction);
        for sample in samples {
            let point = sample.point();
            let (face, deviation) = ring.best_face(mesh, metric, point, sample.tolerance + metric.epsilon());
            let triangle = ring.triangle(mesh, face);
            self.add_residuals(metric, face.wedge, PointMatch { point, triangle, deviation }, |weights| weights.x);
            let weights = deviation.closest.weights;
            let [a, b, c] = triangle.attributes;
            let difference =
                sample.attributes.add_scaled(a, -weights.x).add_scaled(b, -weights.y).add_scaled(c, -weights.z);
            let correction = &mut self.corrections[face.wedge];
            correction.sum = correction.sum.add_scaled(&difference, weights.x);
            correction.weight += weights.x;
        }
        // The centre is also pulled towards the reference, since no sample need be near it.
        for wedge in 0..ring.wedges.len() {
            if let Some(found) = self.match_on_reference(reference, metric, ring.centre(wedge)) {
                self.add_residuals(metric, wedge, found, |_| -1.0);
            }
        }
        let expected = self.solver.solve(ring.wedges.len() * metric.uv_sets);
        ring.position += self.solver.position_step;
        for (index, (wedge, correction)) in ring.wedges.iter_mut().zip(&self.corrections).enumerate() {
            let mut fitted = Attributes::blend([&wedge.attributes, &correction.sum], [1.0, correction.weight.recip()]);
            for set in 0..metric.uv_sets {
                fitted.uvs[set] = wedge.attributes.uvs[set] + self.solver.uv_steps[index * metric.uv_sets + set];
            }
            wedge.attributes = fitted;
        }
        expected
    }

    /// Returns a triangle of the reference that matches a point about as well as any.
    fn match_on_reference<'a>(
        &mut self,
        reference: &'a QueryMesh,
        metric: ErrorMetric,
        point: Vertex<'a>,
    ) -> Option<PointMatch<'a>> {
        let mut best = None;
        let mut best_rank = MatchRank { is_too_far: true, error_squared: f32::INFINITY };
        let first = self.hint;
        let mut visit = |face: u32| {
            let triangle = reference.triangle(face);
            let deviation = metric.compare(point, triangle, best_rank.error_squared);
            let rank = deviation.rank(reference.mesh.tolerance(face));
            if rank < best_rank {
                best = Some(PointMatch { point, triangle, deviation });
                best_rank = rank;
                self.hint = face;
            }
            best_rank.error_squared / 3.0
        };
        reference.bvh().visit_nearest(point.position, visit(first), visit);
        best
    }

    /// Adds the residuals of a match that a move of `wedge` can reduce. `coefficient` returns, from the weights of the
    /// matched point, how much of the move goes into a residual.
    #[inline]
    fn add_residuals(
        &mut self,
        metric: ErrorMetric,
        wedge: usize,
        found: PointMatch,
        coefficient: impl Fn(Vec3A) -> f32,
    ) {
        let PointMatch { point, triangle, deviation: Deviation { closest, error_squared } } = found;
        let residuals = &mut self.solver.residuals;
        let mut longest = 0.0f32;
        for set in 0..metric.uv_sets {
            let TextureDeviation { weights, offset, tangents } = TextureDeviation::new(point, triangle, set);
            // Any longer, and the error is not measured by it.
            if offset.length_squared() <= 1.01 * error_squared {
                let kind = ResidualKind::Texture { uv: wedge * metric.uv_sets + set, tangents };
                residuals.push(Residual { offset, coefficient: coefficient(weights), kind });
                longest = longest.max(offset.length_squared());
            }
        }
        if closest.offset.length_squared() >= longest {
            let is_over_face = closest.weights.min_element() > 0.0 || error_squared < (1e-5 * metric.radius).powi(2);
            let direction = if is_over_face { triangle.normal() } else { closest.offset.normalize_or_zero() };
            let kind = ResidualKind::Distance { direction };
            residuals.push(Residual { offset: closest.offset, coefficient: coefficient(closest.weights), kind });
        }
    }
}
