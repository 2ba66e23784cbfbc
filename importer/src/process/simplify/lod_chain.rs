//! Makes each batch's chain of LODs, with the quadric simplifier and, where it pays, the edge collapser.

use super::{
    boundary,
    edge_collapse::{self, EdgeCollapser},
    error_metric::ErrorMetric,
    far,
    hausdorff::{Comparison, HausdorffBound},
    lod::{FinishedLod, Lod, LodError},
    quadric,
    query_mesh::QueryMesh,
    thick_parts::ThickParts,
    thickness::{self, Thickness},
    triangle_mesh::TriangleMesh,
};
use rayon::prelude::*;
use std::ops::Range;
use vizir_formats::{
    geometry::{Geometry, LodRange},
    scene::{Mesh, Topology},
};

/// Below this, a batch costs less to draw than to choose a LOD for.
const MIN_TRIANGLES: usize = 16;

/// A batch that is instanced this often gets the edge collapser's LODs, from `MAX_COLLAPSER_TRIANGLES` down. Those take
/// far longer to make than quadric ones, and need far fewer triangles.
const MIN_COLLAPSER_INSTANCES: usize = 8;
const MAX_COLLAPSER_TRIANGLES: usize = 4096;

/// The share of the previous LOD's triangles that a quadric LOD aims for, and the most that a collapsed LOD keeps.
const QUADRIC_RATIO: f32 = 0.2;
const MAX_COLLAPSED_RATIO: f32 = 0.9;

/// The error limit of the collapser's first step as a share of the batch's radius, and its growth with each step.
const FIRST_ERROR_LIMIT: f32 = 0.013;
const ERROR_LIMIT_GROWTH: f32 = 1.3;
const STEPS: i32 = 12;
/// The first steps take the longest, so untextured materials share them with textured ones.
const SHARED_STEPS: i32 = 3;

/// The share of its tolerance by which the base may be farther from a collapsed LOD. Only its samples were held to
/// that.
const SLACK_BETWEEN_SAMPLES: f32 = 0.25;

/// A range of a geometry that has its vertices to itself, and how often the scene draws it.
pub struct InstancedBatch {
    pub range: Mesh,
    pub instances: usize,
}

/// Appends the LODs of `batches`, which are in the order of their indices.
pub fn add_lods(geometry: &mut Geometry, batches: &[InstancedBatch]) {
    let batches: Vec<_> = batches.iter().filter(|batch| has_lods(&batch.range)).collect();
    let chain = |batch: &&InstancedBatch| {
        lod_chain(TriangleMesh::from_batch(geometry, &batch.range), batch.instances >= MIN_COLLAPSER_INSTANCES)
    };
    let chains: Vec<_> = batches.par_iter().with_max_len(1).map(chain).collect();
    for (batch, chain) in batches.iter().zip(chains) {
        append_lods(geometry, &batch.range, chain);
    }
}

pub fn has_lods(batch: &Mesh) -> bool {
    batch.topology == Topology::TriangleList && batch.batch_count as usize > 3 * MIN_TRIANGLES
}

pub fn append_lods(geometry: &mut Geometry, batch: &Mesh, chain: Vec<FinishedLod>) {
    for FinishedLod { mesh, error } in chain {
        geometry.lods.push(LodRange {
            batch: [batch.batch_start, batch.batch_count],
            start: geometry.lod_indices.len() as u32,
            count: mesh.indices.len() as u32,
            errors: [error.untextured, error.textured],
            distance: error.distance,
        });
        mesh.append_to(geometry);
    }
}

/// Returns a mesh's LODs, the finest first. A skinned mesh must not use the collapser, which makes new vertices.
pub fn lod_chain(original: TriangleMesh, uses_collapser: bool) -> Vec<FinishedLod> {
    let Some(metric) = original.error_metric().filter(|_| original.faces().len() > MIN_TRIANGLES) else {
        return Vec::new();
    };
    let mut surface = QueryMesh::new(original);
    // Boundary edges meet something else, as a floor's tiles and a tunnel's rings do, or outline a hole or a strip.
    let boundary = boundary::find(&surface);
    let outlines = boundary::outlines(&surface.mesh, &boundary, metric.radius);
    let Thickness { tolerances, is_solid } = thickness::measure(&surface, &outlines, metric.epsilon());
    surface.mesh.tolerances.iter_mut().zip(tolerances).for_each(|(given, own)| *given = own.min(*given));
    surface.mesh.lock(&boundary.iter().flat_map(|edge| [edge.from, edge.to]).collect::<Vec<_>>());

    let original = Lod { surface, error: LodError::default() };
    let mut lods = Vec::new();
    let mut needs_quadric = true;
    if uses_collapser {
        let leading = quadric_lods(&original, metric, MAX_COLLAPSER_TRIANGLES);
        let base = leading.last().unwrap_or(&original);
        if base.surface.face_count() <= MAX_COLLAPSER_TRIANGLES {
            let thick_parts = is_solid.then(|| ThickParts::find(&original.surface, metric.radius)).flatten();
            lods = collapsed_lods(base, metric, thick_parts);
            // The collapser gets nowhere on non-manifold edges, as in a sheet that is modelled from both sides.
            needs_quadric = lods.iter().all(|lod| 2 * lod.mesh.faces().len() > base.surface.face_count());
            // Flat regions lose triangles at no cost, however near they are.
            lods.extend(quadric::simplify(base, metric, 0.0, 2e-4 * metric.radius).map(FinishedLod::from));
        }
        lods.extend(leading.into_iter().map(FinishedLod::from));
    }
    if needs_quadric {
        lods.extend(quadric_lods(&original, metric, MIN_TRIANGLES).into_iter().map(FinishedLod::from));
    }
    if uses_collapser && is_solid && outlines.is_empty() {
        lods.extend(far::lods(&original.surface, &lods, metric));
    }
    lods.sort_by_key(|lod| lod.mesh.indices.len());

    // A LOD is of use only if its error, with textures or without, is below that of every coarser one.
    let mut least_untextured = f32::INFINITY;
    let mut least_textured = f32::INFINITY;
    lods.retain(|lod| {
        let LodError { untextured, textured, .. } = lod.error;
        let is_useful = untextured.is_finite() && (untextured < least_untextured || textured < least_textured);
        least_untextured = least_untextured.min(untextured);
        least_textured = least_textured.min(textured);
        is_useful
    });
    lods.reverse();
    lods
}

/// Returns quadric LODs, each made of the one before, down to `min_triangles`. The last goes little below that, since
/// it would spend tolerance that the collapser makes better use of.
fn quadric_lods(original: &Lod, metric: ErrorMetric, min_triangles: usize) -> Vec<Lod> {
    let coarser = |finer: &Lod| {
        let triangles = finer.surface.face_count();
        let ratio = (min_triangles as f32 / triangles as f32).clamp(QUADRIC_RATIO, 0.7);
        (triangles > min_triangles).then(|| quadric::simplify(finer, metric, ratio, metric.radius))?
    };
    std::iter::successors(coarser(original), coarser).collect()
}

/// Returns the edge collapser's LODs, all fitted to `base`. They end before the first that changes the silhouette of
/// the `thick_parts`.
fn collapsed_lods(base: &Lod, metric: ErrorMetric, thick_parts: Option<ThickParts>) -> Vec<FinishedLod> {
    let loosened = thick_parts.as_ref().map(|parts| parts.loosen(base));
    let base = loosened.as_ref().unwrap_or(base);
    let mut lods = Vec::new();
    let mut run_steps = |collapser: &mut EdgeCollapser, steps: Range<i32>, is_textured: bool| {
        let mut triangles = collapser.mesh.face_count();
        let mut last_accepted = collapser.clone();
        for limit in steps.map(|step| FIRST_ERROR_LIMIT * ERROR_LIMIT_GROWTH.powi(step) * metric.radius) {
            if triangles <= MIN_TRIANGLES {
                break;
            }
            collapser.collapse_edges(limit);
            if collapser.mesh.face_count() as f32 > triangles as f32 * MAX_COLLAPSED_RATIO {
                continue;
            }
            let lod = QueryMesh::new(collapser.mesh.to_triangle_mesh());
            if thick_parts.as_ref().is_some_and(|parts| !parts.silhouette_is_kept_by(&lod)) {
                *collapser = last_accepted;
                break;
            }
            // The collapser has bounded the distance from the LOD to the base. This is the other direction.
            let mut reverse = HausdorffBound::default();
            let comparison = Comparison { finer: &base.surface, coarser: &lod, metric };
            let faces = 0..base.surface.face_count() as u32;
            comparison.finer_to_coarser(faces, limit, 1.0 + SLACK_BETWEEN_SAMPLES, &mut reverse, |_, _| {});
            if reverse.violations.is_empty() {
                triangles = collapser.mesh.face_count();
                let step_error = reverse.error.max(limit);
                let step = LodError {
                    distance: reverse.distance.max(collapser.distance),
                    untextured: step_error,
                    textured: if is_textured { step_error } else { f32::INFINITY },
                };
                let error = base.error.followed_by(step, metric);
                lods.push(FinishedLod { mesh: lod.mesh, error });
                last_accepted = collapser.clone();
            } else {
                reverse.violations.iter().for_each(|&face| last_accepted.freeze(face));
                *collapser = last_accepted.clone();
            }
        }
    };
    let samples = edge_collapse::sample(&base.surface.mesh);
    let mut collapser = EdgeCollapser::new(&base.surface, &samples, metric);
    run_steps(&mut collapser, 0..SHARED_STEPS, true);
    // Keeping a texture in place takes triangles that an untextured material can do without.
    if metric.uv_sets > 0 {
        run_steps(&mut collapser.untextured(), SHARED_STEPS..STEPS, false);
    }
    run_steps(&mut collapser, SHARED_STEPS..STEPS, true);
    lods
}
