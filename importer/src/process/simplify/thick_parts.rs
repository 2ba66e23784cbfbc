//! Loosens the tolerance of a solid's thick parts, for as long as its silhouette keeps its area.
//!
//! A share of the thickness guards against the worst case, in which both sides of a part move the same way all along.
//! The edge collapser's LODs deviate both inwards and outwards, so they can move several times as far and cover the
//! same area. Only thick parts are trusted with that, since a small or thin part would count for too little in the
//! silhouette of the whole.

use super::{
    lod::Lod,
    query_mesh::QueryMesh,
    silhouette::{self, Silhouettes},
    thickness::{TOLERANCE_PER_THICKNESS, median_tolerance},
};
use glam::Mat3A;

/// A thick part is at least this share of the batch's radius thick, and the second share of its median thickness.
const MIN_SHARE_OF_RADIUS: f32 = 0.25;
const MIN_SHARE_OF_MEDIAN: f32 = 0.5;

/// What a thick part's tolerance is multiplied by.
const LOOSENING: f32 = 4.0;

/// The share by which the silhouette's area may change in the views that are measured. Between them it is a little
/// more.
const MAX_AREA_CHANGE: f32 = 0.035;
const VIEWS: usize = 64;

pub struct ThickParts {
    /// A vertex with at least this tolerance is in a thick part.
    min_tolerance: f32,
    views: Vec<Mat3A>,
    silhouettes: Silhouettes,
}

impl ThickParts {
    /// Returns `None` if all of a solid is thin.
    pub fn find(solid: &QueryMesh, radius: f32) -> Option<Self> {
        let by_radius = TOLERANCE_PER_THICKNESS * MIN_SHARE_OF_RADIUS * radius;
        let min_tolerance = by_radius.max(MIN_SHARE_OF_MEDIAN * median_tolerance(&solid.mesh)?);
        let has_thick_part = solid.mesh.tolerances.iter().any(|&tolerance| tolerance >= min_tolerance);
        let views: Vec<_> = silhouette::views(VIEWS).collect();
        has_thick_part.then(|| Self { min_tolerance, silhouettes: Silhouettes::of(solid, &views), views })
    }

    /// Returns a copy of the solid or one of its LODs, in which the thick parts may move further.
    pub fn loosen(&self, lod: &Lod) -> Lod {
        let mut mesh = lod.surface.mesh.clone();
        let spent = lod.error.distance;
        for tolerance in &mut mesh.tolerances {
            if *tolerance > 0.0 && *tolerance + spent >= self.min_tolerance {
                *tolerance = LOOSENING * (*tolerance + spent) - spent;
            }
        }
        Lod { surface: QueryMesh::new(mesh), error: lod.error }
    }

    pub fn silhouette_is_kept_by(&self, lod: &QueryMesh) -> bool {
        self.silhouettes.greatest_change(&Silhouettes::of(lod, &self.views)) <= MAX_AREA_CHANGE
    }
}
