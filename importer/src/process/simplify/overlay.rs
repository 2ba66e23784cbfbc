//! Bounds the error at every point of a triangle, and not just at samples.
//!
//! The triangle is cut into convex pieces that each lie over one face of the target. Against one face, an error is a
//! convex function of the point, so it is greatest at a piece's corner. That holds however a piece is matched: a poor
//! match only makes the bound less tight.

use super::{
    goal::{Goal, Metric, Piece, Walls},
    polygon::{extent, middle, offsets, split},
    surface::Triangle,
};
use glam::Vec3A;

/// How often a piece may move on whole to a neighbouring face.
const MAX_MOVES: u8 = 64;

/// How often a piece that is poorly matched may be halved.
const MAX_HALVINGS: u8 = 10;

/// A piece that waits to be matched.
#[derive(Clone, Copy)]
struct Pending {
    /// Where its corners start in [`Overlay::corners`].
    start: usize,
    face: u32,
    /// How often it has moved on whole since it was cut.
    moves: u8,
    /// Whether a search has chosen a face for it since then. Another search would only lead back there.
    was_located: bool,
    halvings: u8,
}

/// A corner is the weights of the source triangle's corners. The lists are kept for their memory.
#[derive(Clone, Default)]
pub struct Overlay {
    /// How many more cuts may be made. This bounds the work on a tangle, whose bound is then loose.
    pub cuts_left: usize,
    pending: Vec<Pending>,
    corners: Vec<Vec3A>,
    polygon: Vec<Vec3A>,
    inner: Vec<Vec3A>,
}

impl Overlay {
    pub fn with_cuts(cuts_left: usize) -> Self {
        Self { cuts_left, ..Self::default() }
    }

    /// Offers `visit` pieces that together cover `source`, until it answers false. `hint` is a face of the target near
    /// the source, and on the same side of any seam.
    pub fn cover(&mut self, source: Triangle, goal: Goal, hint: Option<u32>, mut visit: impl FnMut(Piece) -> bool) {
        self.pending.clear();
        self.corners.clear();
        self.corners.extend(Vec3A::AXES);
        let face = hint.unwrap_or_else(|| goal.locate(source, middle(&Vec3A::AXES), 0).0);
        self.pending.push(Pending { start: 0, face, moves: 0, was_located: hint.is_none(), halvings: 0 });
        while let Some(own) = self.pending.pop() {
            self.polygon.clear();
            self.polygon.extend(self.corners.drain(own.start..));
            if own.moves < MAX_MOVES
                && let Some(moved) = self.trim(source, goal, own)
            {
                self.pending.push(Pending { start: self.corners.len(), ..moved });
                self.corners.extend(&self.polygon);
                continue;
            }
            let mut piece = goal.measure(source, &self.polygon, own.face);
            let mut may_halve = own.halvings < MAX_HALVINGS;
            if let Metric::Texture(set) = goal.metric {
                // A face says where a texel is only if it holds that texel, or if the texture ends at its edge. Once a
                // piece has come to such a face, it can at worst be on the wrong side of a seam.
                if own.moves == MAX_MOVES || self.cuts_left == 0 {
                    piece.error = f32::INFINITY;
                } else {
                    may_halve = own.halvings == 0;
                    piece = goal.measure_overhang(source, &self.polygon, set, piece);
                }
            }
            if !goal.is_met_by(piece) && may_halve && self.cuts_left > 0 && !goal.confirms(source, piece) {
                self.halve(source, goal, own);
                continue;
            }
            if !visit(piece) {
                return;
            }
        }
    }

    /// Cuts the polygon across its length, and postpones each half with a face that is searched for afresh.
    fn halve(&mut self, source: Triangle, goal: Goal, own: Pending) {
        self.cuts_left -= 1;
        let positions = offsets(source, source[0].0);
        let centre = positions * middle(&self.polygon);
        let spokes = self.polygon.iter().map(|&corner| positions * corner - centre);
        let axis = spokes.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default();
        let mut outer = Vec::new();
        self.inner.clear();
        split(&self.polygon, positions.transpose_mul_vec3a(axis) - centre.dot(axis), &mut self.inner, &mut outer);
        for half in [&self.inner, &outer].into_iter().filter(|half| !half.is_empty()) {
            let face = goal.locate(source, middle(half), own.face).0;
            // A half that suits its face is not cut any further, since the walls may be what led it astray.
            let is_done = matches!(goal.metric, Metric::Shape) && goal.is_met_by(goal.measure(source, half, face));
            let moves = if is_done { MAX_MOVES } else { 0 };
            self.pending.push(Pending {
                start: self.corners.len(),
                face,
                moves,
                was_located: true,
                halvings: own.halvings + 1,
            });
            self.corners.extend(half);
        }
    }

    /// Cuts off and postpones what of the polygon lies over other faces. If all that is left does, moves it on.
    fn trim(&mut self, source: Triangle, goal: Goal, own: Pending) -> Option<Pending> {
        let Walls { depths, beyond, overhang } = goal.walls(source, own.face);
        let [mut least, mut most] = extent(&self.polygon, depths);
        if least.min_element() >= -overhang {
            return None;
        }
        // Seams come last, since it takes a search to cross one.
        for is_seam in [false, true] {
            for edge in (0..3).filter(|&edge| beyond[edge].is_none() == is_seam) {
                if least[edge] >= -overhang || self.cuts_left == 0 {
                    continue;
                }
                if most[edge] <= overhang {
                    let face = match beyond[edge] {
                        Some(face) => face,
                        None if own.was_located => own.face,
                        None => goal.locate(source, middle(&self.polygon), own.face).0,
                    };
                    if face != own.face {
                        return Some(Pending {
                            face,
                            moves: own.moves + 1,
                            was_located: own.was_located || is_seam,
                            ..own
                        });
                    }
                    continue;
                }
                self.cuts_left -= 1;
                let start = self.corners.len();
                self.inner.clear();
                split(&self.polygon, depths[edge], &mut self.inner, &mut self.corners);
                let face =
                    beyond[edge].unwrap_or_else(|| goal.locate(source, middle(&self.corners[start..]), own.face).0);
                if face == own.face {
                    self.corners.truncate(start);
                } else {
                    self.pending.push(Pending { start, face, moves: 0, was_located: is_seam, ..own });
                    std::mem::swap(&mut self.polygon, &mut self.inner);
                    [least, most] = extent(&self.polygon, depths);
                }
            }
        }
        None
    }
}
