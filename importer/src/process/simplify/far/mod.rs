//! Far LODs, for when a whole part is a few pixels across.
//!
//! The other LODs keep a part's coverage by moving it very little, which takes about a hundred triangles. A far LOD may
//! move by most of the part's thickness, and is then fitted to the part's silhouettes. Those say nothing of where
//! the area is, so only a solid of one piece and of even thickness gets far LODs, and only while it is small on screen.
//!
//! | Module | Keeps |
//! |---|---|
//! | `decimation` | The volume and the UVs, while it takes triangles away |
//! | `coverage_fit` | The silhouette's area from each direction |
//! | `mean_shading` | The mean normal and colour from each direction |
//! | `mating_faces` | The flat faces by which a solid may meet another |
//! | `pinholes` | The area of small holes |

mod coverage_fit;
mod decimation;
mod mating_faces;
mod mean_shading;
mod pinholes;

use super::{
    adjacency_mesh::AdjacencyMesh,
    error_metric::{ErrorMetric, ErrorTerm, SHADING_WEIGHT},
    hausdorff::{Comparison, HausdorffBound},
    lod::{FinishedLod, LodError},
    query_mesh::QueryMesh,
    thickness::{self, TOLERANCE_PER_THICKNESS},
    triangle_mesh::TriangleMesh,
};
use coverage_fit::CoverageFit;
use decimation::Decimator;
use mean_shading::MeanShading;

/// A far LOD states an error of at least this share of the batch's radius, which no difference in shading can exceed.
/// So it is drawn only while the batch is under 10 pixels across.
const MIN_ERROR: f32 = 2.0 * SHADING_WEIGHT;

/// The share of its least thickness by which a solid may move.
const MAX_MOVE: f32 = 0.75;

/// A part that is thinner than this share of the median would count for too little in the silhouette of the whole.
const MIN_SHARE_OF_MEDIAN: f32 = 1.0 / 3.0;

/// Far LODs are made of, and measured against, the coarsest LOD whose error is under this share of the radius.
const MAX_BASE_ERROR: f32 = 0.04;

/// A solid that needs more triangles than this for that error is too intricate for far LODs.
const MAX_BASE_TRIANGLES: usize = 1024;

/// The triangles of each far LOD.
const TRIANGLES: [usize; 8] = [64, 50, 34, 26, 20, 16, 12, 8];

/// The chain ends at the first LOD that cannot be fitted, once so many have been tried.
const MIN_TRIES: usize = 2;

/// Returns the far LODs of a solid whose only boundaries are pinholes. `finer` are its other LODs.
pub fn lods(solid: &QueryMesh, finer: &[FinishedLod], metric: ErrorMetric) -> Vec<FinishedLod> {
    let Some(original) = Original::new(solid, finer, metric) else { return Vec::new() };
    let mut decimator = Decimator::new(&pinholes::reduce(&original.base, metric.radius), metric.uv_sets);
    let mut lods = Vec::new();
    for (tries, triangles) in (1..).zip(TRIANGLES.into_iter().filter(|&it| it < original.base.face_count())) {
        match decimator.reduce_to(triangles).then(|| original.fit(decimator.mesh.to_triangle_mesh())).flatten() {
            Some(lod) => lods.push(lod),
            None if tries >= MIN_TRIES => break,
            None => {}
        }
    }
    lods
}

/// What far LODs are held to.
struct Original {
    base: QueryMesh,
    base_error: LodError,
    coverage: CoverageFit,
    shading: MeanShading,
    max_distance: f32,
    /// It leaves out shading, which [`MIN_ERROR`] covers.
    metric: ErrorMetric,
}

impl Original {
    /// Returns `None` if a solid is not fit for far LODs.
    fn new(solid: &QueryMesh, finer: &[FinishedLod], metric: ErrorMetric) -> Option<Self> {
        let least_tolerance = solid.mesh.tolerances.iter().copied().fold(f32::INFINITY, f32::min);
        let is_even = least_tolerance >= MIN_SHARE_OF_MEDIAN * thickness::median_tolerance(&solid.mesh)?;
        let max_distance = (MAX_MOVE * least_tolerance / TOLERANCE_PER_THICKNESS).min(metric.radius);
        let is_close = |lod: &&FinishedLod| {
            lod.error.textured <= MAX_BASE_ERROR * metric.radius && 4.0 * lod.error.distance <= max_distance
        };
        let coarsest = finer.iter().filter(is_close).min_by_key(|lod| lod.mesh.indices.len());
        let (base, base_error) = coarsest.map_or((&solid.mesh, LodError::default()), |lod| (&lod.mesh, lod.error));
        let is_fit = is_even && base.faces().len() <= MAX_BASE_TRIANGLES && AdjacencyMesh::new(base).is_connected();
        is_fit.then(|| Self {
            base: QueryMesh::new(TriangleMesh {
                tolerances: vec![f32::INFINITY; base.positions.len()],
                ..base.clone()
            }),
            base_error,
            coverage: CoverageFit::new(solid, metric),
            shading: MeanShading::of(&solid.mesh),
            max_distance,
            metric: ErrorMetric { shading_weight: 0.0, ..metric },
        })
    }

    /// Makes a decimated mesh into a far LOD, if it can be.
    fn fit(&self, mesh: TriangleMesh) -> Option<FinishedLod> {
        let mut lod = self.coverage.fit(mesh, self.max_distance)?;
        let error = self.shading.fit(&mut lod.mesh).then(|| self.measure(&lod))?;
        (error.distance <= self.max_distance).then_some(FinishedLod { mesh: lod.mesh, error })
    }

    /// Bounds a LOD's error, in both directions.
    fn measure(&self, lod: &QueryMesh) -> LodError {
        let metric = self.metric;
        let comparison = Comparison { finer: &self.base, coarser: lod, metric };
        let mut bound = HausdorffBound::default();
        let mut hints = vec![0; lod.face_count()];
        let set_hint = |face: u32, base_face| hints[face as usize] = base_face;
        comparison.finer_to_coarser(0..self.base.face_count() as u32, 0.0, 1.0, &mut bound, set_hint);
        let faces = || 0..lod.face_count() as u32;
        comparison.coarser_to_finer(faces(), &hints, ErrorTerm::Shape, &mut bound, |_, _| {});
        let HausdorffBound { distance, error: untextured, .. } = bound;
        for term in (0..metric.uv_sets).map(ErrorTerm::Texture) {
            comparison.coarser_to_finer(faces(), &hints, term, &mut bound, |_, _| {});
        }
        let error = self.base_error.followed_by(LodError { distance, untextured, textured: bound.error }, metric);
        let least = MIN_ERROR * metric.radius;
        LodError { untextured: error.untextured.max(least), textured: error.textured.max(least), ..error }
    }
}
