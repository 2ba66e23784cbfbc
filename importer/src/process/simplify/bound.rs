//! Bounds how far a level is from the finer surface that it was made of, and that from the level.

use super::{
    deviation::Gauge,
    goal::{Goal, Metric, Piece},
    overlay::Overlay,
    target::Target,
};
use glam::Vec2;

/// Two surfaces that fit each other take a few cuts for each of their faces. This many mean a tangle.
const CUTS_PER_FACE: usize = 32;

/// The original or one of its levels, of which a coarser level can be made.
pub struct Rung {
    /// Its tolerances are what the levels before it have left.
    pub target: Target,
    /// The most that it strays from the original: without textures, and with them.
    pub errors: Vec2,
    /// The same for its shape alone.
    pub distance: f32,
}

impl Rung {
    pub fn triangles(&self) -> usize {
        self.target.surface.triangles().len()
    }
}

/// What holds for all points of a surface.
#[derive(Default)]
pub struct Bound {
    /// The greatest distance from the other surface.
    pub distance: f32,
    /// The greatest error, which is no less.
    pub error: f32,
    /// The finer surface's faces whose tolerance is not kept. A face may be listed more than once.
    pub strays: Vec<u32>,
}

fn overlay(finer: &Target) -> Overlay {
    Overlay::with_cuts(1000 + CUTS_PER_FACE * finer.normals.len())
}

impl Bound {
    fn include(&mut self, piece: Piece, finer_face: u32) {
        self.distance = self.distance.max(piece.distance);
        self.error = self.error.max(piece.error);
        self.strays.extend((!piece.is_tolerated).then_some(finer_face));
    }
}

/// A level, and the finer surface that it is measured against.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub finer: &'a Target,
    pub level: &'a Target,
    pub gauge: Gauge,
}

impl Comparison<'_> {
    /// Widens `bound` to hold from each point of these finer faces to the level, in shape and shading, with the
    /// tolerances multiplied by `leeway`. No effort goes into an error below `expected`. `covers` is told each face of
    /// the level with a finer face that it lies over.
    pub fn to_level(
        self,
        faces: impl Iterator<Item = u32>,
        expected: f32,
        leeway: f32,
        bound: &mut Bound,
        mut covers: impl FnMut(u32, u32),
    ) {
        let Self { finer, level, gauge } = self;
        let mut overlay = overlay(finer);
        // For each vertex, the face of the level that last stood for a piece of a face around it.
        let mut hints = vec![None; finer.surface.positions.len()];
        for face in faces {
            let corners = finer.surface.triangles()[face as usize];
            let goal = Goal {
                target: level,
                gauge,
                metric: Metric::Shape,
                error: bound.error.max(expected),
                distance: bound.distance,
                tolerance: Some(leeway * finer.surface.tolerance(face)),
            };
            let mut hint = corners.iter().find_map(|&vertex| hints[vertex as usize]);
            overlay.cover(finer.triangle(face), goal, hint, |piece| {
                bound.include(piece, face);
                covers(piece.face, face);
                hint = Some(piece.face);
                piece.is_tolerated
            });
            corners.iter().for_each(|&vertex| hints[vertex as usize] = hint);
        }
    }

    /// Widens `bound` to hold from each point of these faces of the level to the finer surface. `hints` has a finer face
    /// near each face of the level. `covers` is told each of them with each finer face that it lies over.
    pub fn to_finer(
        self,
        faces: impl Iterator<Item = u32>,
        hints: &[u32],
        metric: Metric,
        bound: &mut Bound,
        mut covers: impl FnMut(u32, u32),
    ) {
        let Self { finer, level, gauge } = self;
        let mut overlay = overlay(finer);
        for face in faces {
            let goal =
                Goal { target: finer, gauge, metric, error: bound.error, distance: bound.distance, tolerance: None };
            overlay.cover(level.triangle(face), goal, Some(hints[face as usize]), |piece| {
                bound.include(piece, piece.face);
                covers(face, piece.face);
                true
            });
        }
    }
}
