//! Upper bounds on the one-sided Hausdorff distance, and on the error, between a LOD and the finer mesh that it was
//! made of.

use super::{
    correspondence::{FaceMatcher, PieceBound},
    error_metric::{ErrorMetric, ErrorTerm},
    overlay::Overlay,
    query_mesh::QueryMesh,
};

/// Two meshes that match take a few cuts for each of their faces. This many mean that they do not.
const MAX_CUTS_PER_FACE: usize = 32;

/// Bounds that hold for every point measured so far.
#[derive(Default)]
pub struct HausdorffBound {
    pub distance: f32,
    /// At least the distance.
    pub error: f32,
    /// The finer mesh's faces whose tolerance is broken. A face may be listed more than once.
    pub violations: Vec<u32>,
}

impl HausdorffBound {
    fn include(&mut self, piece: PieceBound, finer_face: u32) {
        self.distance = self.distance.max(piece.distance);
        self.error = self.error.max(piece.error);
        self.violations.extend((!piece.is_within_tolerance).then_some(finer_face));
    }
}

/// A LOD, and the finer mesh that it is measured against.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub finer: &'a QueryMesh,
    pub coarser: &'a QueryMesh,
    pub metric: ErrorMetric,
}

impl Comparison<'_> {
    fn overlay(self) -> Overlay {
        Overlay::with_cuts(1000 + MAX_CUTS_PER_FACE * self.finer.face_count())
    }

    /// Widens `bound` to hold from each point of these finer faces to the coarser mesh, in shape and shading. No effort
    /// goes into an error below `sufficient_error`. `on_match` is called with each coarser face and finer face that
    /// overlap.
    pub fn finer_to_coarser(
        self,
        faces: impl Iterator<Item = u32>,
        sufficient_error: f32,
        tolerance_scale: f32,
        bound: &mut HausdorffBound,
        mut on_match: impl FnMut(u32, u32),
    ) {
        let Self { finer, coarser, metric } = self;
        let mut overlay = self.overlay();
        // For each finer vertex, the coarser face that was last matched with a piece of a face around it.
        let mut hints = vec![None; finer.mesh.positions.len()];
        for face in faces {
            let corners = finer.mesh.faces()[face as usize];
            let matcher = FaceMatcher {
                target: coarser,
                metric,
                term: ErrorTerm::Shape,
                sufficient_error: bound.error.max(sufficient_error),
                sufficient_distance: bound.distance,
                tolerance: Some(tolerance_scale * finer.mesh.tolerance(face)),
            };
            let mut hint = corners.iter().find_map(|&vertex| hints[vertex as usize]);
            overlay.cover(finer.triangle(face), matcher, hint, |piece| {
                bound.include(piece, face);
                on_match(piece.face, face);
                hint = Some(piece.face);
                piece.is_within_tolerance
            });
            corners.iter().for_each(|&vertex| hints[vertex as usize] = hint);
        }
    }

    /// Widens `bound` to hold from each point of these coarser faces to the finer mesh. `hints` has a finer face near
    /// each coarser one. `on_match` is called with each coarser face and finer face that overlap.
    pub fn coarser_to_finer(
        self,
        faces: impl Iterator<Item = u32>,
        hints: &[u32],
        term: ErrorTerm,
        bound: &mut HausdorffBound,
        mut on_match: impl FnMut(u32, u32),
    ) {
        let mut overlay = self.overlay();
        for face in faces {
            let matcher = FaceMatcher {
                target: self.finer,
                metric: self.metric,
                term,
                sufficient_error: bound.error,
                sufficient_distance: bound.distance,
                tolerance: None,
            };
            overlay.cover(self.coarser.triangle(face), matcher, Some(hints[face as usize]), |piece| {
                bound.include(piece, piece.face);
                on_match(face, piece.face);
                true
            });
        }
    }
}
