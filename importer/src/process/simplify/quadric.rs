//! LODs from meshoptimizer, which collapses edges by quadric error (Garland and Heckbert, "Surface Simplification Using
//! Quadric Error Metrics", 1997) and keeps a subset of the vertices. Its error is a mean, so each result is measured.

use super::{
    edge_tracing::{EdgeTracing, PairBound, TracedFaces},
    error_metric::{ErrorMetric, ErrorTerm},
    hausdorff::{Comparison, HausdorffBound},
    lod::{Lod, LodError},
    query_mesh::QueryMesh,
    triangle_mesh::{TEST_POSES, TriangleMesh},
};
use meshopt::{SimplifyOptions, VertexDataAdapter};

/// meshoptimizer takes one error for the whole mesh, so the parts that tolerate less are locked. These shares of the
/// vertices are locked in turn, until the others make a LOD that is worth having.
const LOCKED_SHARES: [f32; 3] = [0.1, 0.5, 0.85];

/// The greatest error is often within so many times meshoptimizer's mean, and seldom beyond the second figure.
const MAX_TO_MEAN: f32 = 2.2;
const CAUTIOUS_MAX_TO_MEAN: f32 = 3.0;

/// How often a LOD is tried, each time with a lower error and with the faces that broke their tolerance locked.
const TRIES: usize = 3;

/// meshoptimizer multiplies an attribute's error by a length, so a posed position is divided by so many times the
/// distance allowed. On a bent limb, the error in a pose is then about the tolerance.
const POSE_UNIT_PER_DISTANCE: f32 = 64.0;

/// The least unit, as a share of the radius. With a smaller one, rounding in meshoptimizer's quadrics stops it.
const MIN_POSE_UNIT: f32 = 0.3;

/// Returns a LOD that aims to keep a `ratio` of the triangles, and to move by under `max_distance`.
pub fn simplify(finer: &Lod, metric: ErrorMetric, ratio: f32, max_distance: f32) -> Option<Lod> {
    let mut tolerances = finer.surface.mesh.tolerances.clone();
    let distance = |locked_share: f32| {
        let rank = (locked_share * tolerances.len() as f32) as usize;
        let (_, quantile, _) = tolerances.select_nth_unstable_by(rank, f32::total_cmp);
        // The margin keeps a part of nearly even thickness from being locked in patches.
        (0.7 * *quantile).min(max_distance)
    };
    let mut distances = LOCKED_SHARES.map(distance).to_vec();
    // Where a mesh may move no further than it already has, nearly all that could go is gone.
    distances.retain(|&distance| distance >= finer.error.distance);
    distances.dedup_by(|next, kept| *next <= 1.5 * *kept);
    distances.into_iter().find_map(|distance| simplify_within(finer, metric, ratio, distance))
}

/// What meshoptimizer returns.
struct Candidate {
    indices: Vec<u32>,
    mean_error: f32,
}

/// Simplifies the parts that tolerate a move by `distance`, and locks the others.
fn simplify_within(finer: &Lod, metric: ErrorMetric, ratio: f32, distance: f32) -> Option<Lod> {
    let mesh @ TriangleMesh { positions, indices, locks, tolerances, .. } = &finer.surface.mesh;
    let positions = VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<[f32; 3]>(), 0).ok()?;
    let wanted = 3 * (mesh.faces().len() as f32 * ratio) as usize;
    let mut locks =
        Vec::from_iter(locks.iter().zip(tolerances).map(|(&lock, &tolerance)| lock || tolerance < distance));
    // The positions in the test poses are attributes, so that a collapse across a joint has a cost.
    let posed: Vec<f32> = mesh.skin.iter().flat_map(|vertex| vertex.posed).flatten().collect();
    let pose_unit = (POSE_UNIT_PER_DISTANCE * distance).max(MIN_POSE_UNIT * metric.radius);
    let weights = vec![pose_unit.recip(); if posed.is_empty() { 0 } else { 3 * TEST_POSES }];
    let stride = size_of_val(&*weights);
    let run = |locks: &[bool], limit: f32| {
        let mut mean_error = 0.0;
        let options = SimplifyOptions::ErrorAbsolute;
        let indices = meshopt::simplify_with_attributes_and_locks(
            indices,
            &positions,
            &posed,
            &weights,
            stride,
            locks,
            wanted,
            limit,
            options,
            Some(&mut mean_error),
        );
        Candidate { indices, mean_error }
    };
    // Each try costs as much as the first, so a cautious one is taken if it halves the triangles.
    let mut limit = distance / CAUTIOUS_MAX_TO_MEAN;
    let mut cautious = Some(run(&locks, limit)).filter(|result| result.indices.len() <= wanted.max(indices.len() / 2));
    if cautious.is_none() {
        limit = distance / MAX_TO_MEAN;
    }
    for _ in 0..TRIES {
        let candidate = cautious.take().unwrap_or_else(|| run(&locks, limit));
        if !(1..indices.len() * 3 / 4).contains(&candidate.indices.len()) {
            return None;
        }
        match measure(&finer.surface, &candidate, metric) {
            Ok(Lod { surface, error: mut step }) => {
                for posed in mesh.in_test_poses() {
                    let bent = measure(&QueryMesh::new(posed), &candidate, metric).ok()?.error;
                    step.untextured = step.untextured.max(bent.untextured);
                    step.textured = step.textured.max(bent.textured);
                }
                return Some(Lod { surface, error: finer.error.followed_by(step, metric) });
            }
            Err(violations) => {
                for vertex in violations.iter().flat_map(|&face| mesh.faces()[face as usize]) {
                    locks[vertex as usize] = true;
                }
                limit *= 0.8;
            }
        }
    }
    None
}

/// Bounds a candidate's error from the finer mesh. It fails with the finer faces whose tolerance the candidate breaks.
fn measure(finer: &QueryMesh, candidate: &Candidate, metric: ErrorMetric) -> Result<Lod, Vec<u32>> {
    let mut indices = candidate.indices.clone();
    finer.mesh.rotate_triangles(&mut indices);
    let mut coarser = QueryMesh::new(finer.mesh.with_triangles(indices.clone()));
    let tracing = EdgeTracing::new(finer, &coarser, &indices, metric);
    let comparison = Comparison { finer, coarser: &coarser, metric };

    // Edge tracing bounds most faces, and the overlay the rest.
    let shape = tracing.trace(ErrorTerm::Shape);
    let mut bound = HausdorffBound::default();
    include_traced(&mut bound, &shape);
    let mut hints = Vec::from_iter(indices.iter().step_by(3).map(|&vertex| finer.edges.outgoing(vertex)[0].edge / 3));
    let uncovered = (0..).zip(&shape.is_covered).filter_map(|(face, is_covered)| (!is_covered).then_some(face));
    let set_hint = |face: u32, finer_face| hints[face as usize] = finer_face;
    comparison.finer_to_coarser(uncovered, MAX_TO_MEAN * candidate.mean_error, 1.0, &mut bound, set_hint);
    if !bound.violations.is_empty() {
        return Err(bound.violations);
    }
    let mut face_tolerances =
        Vec::from_iter(shape.bounds.iter().map(|bound| bound.unwrap_or(PairBound::EMPTY).tolerance));
    comparison.coarser_to_finer(shape.untraced(), &hints, ErrorTerm::Shape, &mut bound, |face, finer_face| {
        face_tolerances[face as usize] = face_tolerances[face as usize].min(finer.mesh.tolerance(finer_face));
    });
    if !bound.violations.is_empty() {
        return Err(bound.violations);
    }
    let HausdorffBound { distance, error: untextured_error, .. } = bound;
    for term in (0..metric.uv_sets).map(ErrorTerm::Texture) {
        let texture = tracing.trace(term);
        include_traced(&mut bound, &texture);
        comparison.coarser_to_finer(texture.untraced(), &hints, term, &mut bound, |_, _| {});
    }

    // A vertex inherits the least tolerance of the finer faces that its faces replace, less what has now been spent.
    let TriangleMesh { indices, tolerances, .. } = &mut coarser.mesh;
    for (corners, least) in indices.as_chunks::<3>().0.iter().zip(face_tolerances) {
        corners.iter().for_each(|&vertex| tolerances[vertex as usize] = tolerances[vertex as usize].min(least));
    }
    tolerances.iter_mut().for_each(|tolerance| *tolerance = (*tolerance - distance).max(0.0));
    let error = LodError { distance, untextured: untextured_error, textured: bound.error };
    Ok(Lod { surface: coarser, error })
}

fn include_traced(bound: &mut HausdorffBound, traced: &TracedFaces) {
    let all = traced.bounds.iter().flatten().copied().fold(PairBound::EMPTY, PairBound::union);
    bound.distance = bound.distance.max(all.distance_squared.sqrt());
    bound.error = bound.error.max(all.error_squared.sqrt());
}
