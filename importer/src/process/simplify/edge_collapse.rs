//! Collapses a mesh's edges for as long as it stays within an error limit of a reference mesh.
//!
//! A LOD is chosen by its greatest error, so that is what each collapse is fitted for and judged by. This leaves about
//! half the triangles that the quadric simplifier does, which goes by mean errors. Each face keeps the samples of the
//! reference that it represents, as in Klein, Liebich and Straßer, "Mesh Reduction with Error Control", 1996.

use super::{
    adjacency_mesh::AdjacencyMesh,
    correspondence::FaceMatcher,
    error_metric::{ErrorMetric, ErrorTerm},
    one_ring::{MAX_FACES, OneRing},
    overlay::Overlay,
    query_mesh::QueryMesh,
    triangle::Attributes,
    triangle_mesh::{TriangleMesh, unique_edges},
    vertex_placement::{SurfaceSample, VertexPlacer},
};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A mesh with fewer vertices than this is also sampled at the midpoints of its edges.
const MIN_SAMPLES: usize = 300;

/// The most samples that a vertex is fitted to. The result is checked against all.
const MAX_FITTED_SAMPLES: usize = 20;

/// A collapse is checked only if its squared error is expected to be under so many times the squared limit.
const MAX_PROMISING_COST: f32 = 1.2;

/// What a collapse that failed is taken to cost, in squared limits.
const FAILED_COST: f32 = 1.5;
/// The cost of one that broke a tolerance, which only a change of its neighbours can mend.
const OUT_OF_TOLERANCE_COST: f32 = 4.0;

/// Returns a mesh's vertices and then, up to [`MIN_SAMPLES`] in all, the midpoints of its longest edges.
pub fn sample(mesh: &TriangleMesh) -> Vec<SurfaceSample> {
    let at_vertex = |vertex: u32| SurfaceSample {
        position: mesh.position(vertex),
        attributes: mesh.attributes[vertex as usize],
        tolerance: mesh.tolerances[vertex as usize],
        vertex,
    };
    let mut samples: Vec<_> = (0..mesh.positions.len() as u32).map(at_vertex).collect();
    let mut edges = unique_edges(mesh.faces().iter().copied());
    edges.sort_by_cached_key(|&edge| Reverse(length_key(mesh, edge)));
    for edge in edges.into_iter().take(MIN_SAMPLES.saturating_sub(samples.len())) {
        let [from, to] = edge.map(at_vertex);
        samples.push(SurfaceSample {
            position: from.position * 0.5 + to.position * 0.5,
            attributes: Attributes::blend([&from.attributes, &to.attributes], [0.5; 2]),
            tolerance: from.tolerance.min(to.tolerance),
            vertex: from.vertex,
        });
    }
    samples
}

/// Returns a key that sorts edges by length.
fn length_key(mesh: &TriangleMesh, edge: [u32; 2]) -> u32 {
    let [from, to] = edge;
    mesh.position(from).distance_squared(mesh.position(to)).to_bits()
}

/// A sample, and the face that is to represent it.
#[derive(Clone)]
struct SampleAssignment {
    sample: u32,
    face: u32,
}

#[derive(Clone)]
pub struct EdgeCollapser<'a> {
    pub mesh: AdjacencyMesh,
    /// No point of `mesh` is farther than this from the reference.
    pub distance: f32,
    reference: &'a QueryMesh,
    samples: &'a [SurfaceSample],
    metric: ErrorMetric,
    /// For each face, the samples that it represents.
    face_samples: Vec<Vec<u32>>,
    /// For each sample, whether the face that represents it must stay as it is.
    is_frozen: Vec<bool>,
    /// The squared error that collapsing an edge was last found to bring.
    costs: FxHashMap<[u32; 2], f32>,
    /// For each position id, a face of the reference near it.
    hints: Vec<u32>,
    // The rest is the state of one collapse, kept for its buffers.
    ring: OneRing,
    ring_samples: Vec<SampleAssignment>,
    placer: VertexPlacer,
    overlay: Overlay,
}

impl<'a> EdgeCollapser<'a> {
    /// Starts from the reference itself. `samples` are what [`sample`] made of it.
    pub fn new(reference: &'a QueryMesh, samples: &'a [SurfaceSample], metric: ErrorMetric) -> Self {
        let mesh = AdjacencyMesh::new(&reference.mesh);
        let mut face_samples = vec![Vec::new(); mesh.faces.len()];
        for (index, sample) in (0..).zip(samples) {
            let error =
                |face: u32| metric.compare(sample.point(), reference.triangle(face), f32::INFINITY).error_squared;
            let faces =
                mesh.faces_at(mesh.position_ids[sample.vertex as usize]).iter().map(|&face| (face, error(face)));
            if let Some((best, _)) = faces.min_by(|(_, a), (_, b)| a.total_cmp(b)) {
                face_samples[best as usize].push(index);
            }
        }
        Self {
            hints: vec![0; mesh.position_ids.len()],
            mesh,
            distance: 0.0,
            reference,
            samples,
            metric,
            face_samples,
            is_frozen: vec![false; samples.len()],
            costs: FxHashMap::default(),
            ring: OneRing::default(),
            ring_samples: Vec::new(),
            placer: VertexPlacer::default(),
            overlay: Overlay::default(),
        }
    }

    /// Returns a copy that goes on with no regard for textures.
    pub fn untextured(&self) -> Self {
        Self { metric: ErrorMetric { uv_sets: 0, ..self.metric }, costs: FxHashMap::default(), ..self.clone() }
    }

    /// Keeps the mesh as it is over a face of the reference.
    pub fn freeze(&mut self, face: u32) {
        // The first samples are the reference's vertices.
        for vertex in self.reference.mesh.faces()[face as usize] {
            self.is_frozen[vertex as usize] = true;
        }
    }

    /// Tries each edge once, from the shortest. The error `limit` must be no less than any before it.
    pub fn collapse_edges(&mut self, limit: f32) {
        let limit_squared = limit * limit;
        let mut edges = self.mesh.edges();
        edges.retain(|edge| self.costs.get(edge).is_none_or(|&cost| cost <= MAX_PROMISING_COST * limit_squared));
        edges.sort_by_cached_key(|&edge| length_key(&self.mesh.vertices, edge));
        for edge in edges {
            if self.mesh.has_edge(edge)
                && let Err(cost) = self.try_collapse(edge, limit_squared)
            {
                self.costs.insert(edge, cost);
            }
        }
    }

    /// Fails with what the collapse would cost, as a squared error.
    fn try_collapse(&mut self, edge: [u32; 2], limit_squared: f32) -> Result<(), f32> {
        let Self { mesh, reference, samples, metric, face_samples, hints, ring, ring_samples, placer, .. } = self;
        ring.collapse(mesh, edge, 0.5).ok_or(FAILED_COST * limit_squared)?;
        ring_samples.clear();
        for face in ring.affected_faces() {
            ring_samples.extend(face_samples[face as usize].iter().map(|&sample| SampleAssignment { sample, face }));
        }
        if ring_samples.iter().any(|assignment| self.is_frozen[assignment.sample as usize]) {
            return Err(f32::INFINITY);
        }

        let fitted = ring_samples.iter().step_by(ring_samples.len().div_ceil(MAX_FITTED_SAMPLES).max(1));
        placer.hint = hints[edge[0] as usize];
        let expected =
            placer.fit(ring, mesh, reference, *metric, fitted.map(|fitted| &samples[fitted.sample as usize]));
        edge.iter().for_each(|&id| hints[id as usize] = placer.hint);
        if expected > MAX_PROMISING_COST * limit_squared {
            return Err(expected);
        }

        if !ring.is_upright(mesh) {
            return Err(FAILED_COST * limit_squared);
        }
        ring.update_planes(mesh);
        for assignment in ring_samples {
            let sample = &samples[assignment.sample as usize];
            let tolerance = sample.tolerance + metric.epsilon();
            let (face, deviation) = ring.best_face(mesh, *metric, sample.point(), tolerance);
            let is_within_tolerance = deviation.closest.offset.length() <= tolerance;
            require(is_within_tolerance, deviation.error_squared <= limit_squared, limit_squared)?;
            assignment.face = face.id;
        }
        self.distance = self.bound_ring_distance(limit_squared)?;

        self.ring.apply(&mut self.mesh);
        self.ring.affected_faces().for_each(|face| self.face_samples[face as usize].clear());
        for &SampleAssignment { sample, face } in &self.ring_samples {
            self.face_samples[face as usize].push(sample);
        }
        Ok(())
    }

    /// Checks every point of the ring against the reference, and returns what `distance` becomes with it.
    fn bound_ring_distance(&mut self, limit_squared: f32) -> Result<f32, f32> {
        let limit = limit_squared.sqrt();
        let mut distance = self.distance;
        let mut outcome = Ok(());
        self.overlay.cuts_left = 1000 + 8 * self.reference.face_count();
        // For each of the ring's faces, a face of the reference that it lies over.
        let mut hints = [None; MAX_FACES];
        // Textures come first, since they fail more often.
        for term in (0..self.metric.uv_sets).map(ErrorTerm::Texture).chain([ErrorTerm::Shape]) {
            let matcher = FaceMatcher {
                target: self.reference,
                metric: self.metric,
                term,
                sufficient_error: limit,
                sufficient_distance: distance,
                tolerance: None,
            };
            for (face, hint) in self.ring.faces.iter().zip(&mut hints) {
                self.overlay.cover(self.ring.triangle(&self.mesh, face), matcher, *hint, |piece| {
                    *hint = Some(piece.face);
                    outcome = require(piece.is_within_tolerance, piece.error <= limit, limit_squared);
                    distance = distance.max(piece.distance);
                    outcome.is_ok()
                });
                outcome?;
            }
        }
        Ok(distance)
    }
}

/// Fails with the cost of a collapse that breaks a tolerance or the error limit.
fn require(is_within_tolerance: bool, is_within_limit: bool, limit_squared: f32) -> Result<(), f32> {
    match (is_within_tolerance, is_within_limit) {
        (false, _) => Err(OUT_OF_TOLERANCE_COST * limit_squared),
        (true, false) => Err(FAILED_COST * limit_squared),
        (true, true) => Ok(()),
    }
}
