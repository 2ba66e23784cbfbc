//! Bounds the error at every point of a triangle, and not just at samples, by overlaying it on a target mesh.
//!
//! The triangle is cut into convex pieces that each lie over one face of the target. Against one face, an error is a
//! convex function of the point, so it is greatest at a piece's corner. That holds however a piece is matched: a poor
//! match only makes the bound less tight.

use super::{
    correspondence::{EdgePlanes, FaceMatcher, PieceBound},
    error_metric::ErrorTerm,
    polygon,
    triangle::Triangle,
};
use glam::Vec3A;

/// How often a piece may move on whole to a neighbouring face.
const MAX_MOVES: u8 = 64;

/// How often a piece that is poorly matched may be bisected.
const MAX_BISECTIONS: u8 = 10;

/// A piece that waits to be measured.
#[derive(Clone, Copy)]
struct PendingPiece {
    /// Where its corners start in [`Overlay::pending_corners`].
    start: usize,
    face: u32,
    /// How often it has moved on whole since it was cut.
    moves: u8,
    /// Whether a search has chosen a face for it since then. Another search would only lead back there.
    was_located: bool,
    bisections: u8,
}

/// The buffers are reused from one triangle to the next.
#[derive(Clone, Default)]
pub struct Overlay {
    /// How many more cuts may be made. This bounds the work on meshes that do not match, whose bound is then loose.
    pub cuts_left: usize,
    pending: Vec<PendingPiece>,
    pending_corners: Vec<Vec3A>,
    /// The piece at hand.
    polygon: Vec<Vec3A>,
    inside: Vec<Vec3A>,
}

impl Overlay {
    pub fn with_cuts(cuts_left: usize) -> Self {
        Self { cuts_left, ..Self::default() }
    }

    /// Calls `visit` with pieces that together cover `source`, until it returns false. `hint` is a face of the target
    /// near the source, and on the same side of any seam.
    pub fn cover(
        &mut self,
        source: Triangle,
        matcher: FaceMatcher,
        hint: Option<u32>,
        mut visit: impl FnMut(PieceBound) -> bool,
    ) {
        self.pending.clear();
        self.pending_corners.clear();
        self.pending_corners.extend(Vec3A::AXES);
        let face = hint.unwrap_or_else(|| matcher.locate(source, &Vec3A::AXES, 0));
        self.pending.push(PendingPiece { start: 0, face, moves: 0, was_located: hint.is_none(), bisections: 0 });
        while let Some(piece) = self.pending.pop() {
            self.polygon.clear();
            self.polygon.extend(self.pending_corners.drain(piece.start..));
            if piece.moves < MAX_MOVES
                && let Some(moved) = self.clip_to_face(source, matcher, piece)
            {
                self.pending.push(PendingPiece { start: self.pending_corners.len(), ..moved });
                self.pending_corners.extend(&self.polygon);
                continue;
            }
            let mut bound = matcher.measure(source, &self.polygon, piece.face);
            let mut may_bisect = piece.bisections < MAX_BISECTIONS;
            if let ErrorTerm::Texture(set) = matcher.term {
                // A face says where a texel is only if it holds that texel, or if the texture ends at its edge. Once a
                // piece has come to such a face, it can at worst be on the wrong side of a seam.
                if piece.moves == MAX_MOVES || self.cuts_left == 0 {
                    bound.error = f32::INFINITY;
                } else {
                    may_bisect = piece.bisections == 0;
                    bound.error = matcher.error_with_overhang(source, &self.polygon, set, bound);
                }
            }
            if !matcher.is_sufficient(bound) && may_bisect && self.cuts_left > 0 && !matcher.is_tight(source, bound) {
                self.bisect(source, matcher, piece);
            } else if !visit(bound) {
                return;
            }
        }
    }

    /// Cuts the polygon across its length, and queues each half with a face that is searched for afresh.
    fn bisect(&mut self, source: Triangle, matcher: FaceMatcher, piece: PendingPiece) {
        self.cuts_left -= 1;
        let positions = source.offsets_from(source.positions[0]);
        let centre = positions * polygon::centre(&self.polygon);
        let radii = self.polygon.iter().map(|&corner| positions * corner - centre);
        let axis = radii.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default();
        let plane = positions.transpose_mul_vec3a(axis) - centre.dot(axis);
        let mut outside = Vec::new();
        self.inside.clear();
        polygon::split(&self.polygon, plane, &mut self.inside, &mut outside);
        for half in [&self.inside, &outside].into_iter().filter(|half| !half.is_empty()) {
            let face = matcher.locate(source, half, piece.face);
            // A half that suits its face is not clipped again, since the edge planes may be what led it astray.
            let is_done =
                matches!(matcher.term, ErrorTerm::Shape) && matcher.is_sufficient(matcher.measure(source, half, face));
            self.pending.push(PendingPiece {
                start: self.pending_corners.len(),
                face,
                moves: if is_done { MAX_MOVES } else { 0 },
                was_located: true,
                bisections: piece.bisections + 1,
            });
            self.pending_corners.extend(half);
        }
    }

    /// Cuts off and queues the parts of the polygon that lie over other faces. If all that is left lies over another
    /// face, returns the piece moved there.
    fn clip_to_face(&mut self, source: Triangle, matcher: FaceMatcher, piece: PendingPiece) -> Option<PendingPiece> {
        let EdgePlanes { planes, neighbours, overhang } = matcher.edge_planes(source, piece.face);
        let [mut least, mut most] = polygon::distance_range(&self.polygon, planes);
        if least.min_element() >= -overhang {
            return None;
        }
        // Seams come last, since it takes a search to cross one.
        for is_seam in [false, true] {
            for edge in (0..3).filter(|&edge| neighbours[edge].is_none() == is_seam) {
                if least[edge] >= -overhang || self.cuts_left == 0 {
                    continue;
                }
                if most[edge] <= overhang {
                    let face = match neighbours[edge] {
                        Some(face) => face,
                        None if piece.was_located => piece.face,
                        None => matcher.locate(source, &self.polygon, piece.face),
                    };
                    if face != piece.face {
                        let was_located = piece.was_located || is_seam;
                        return Some(PendingPiece { face, moves: piece.moves + 1, was_located, ..piece });
                    }
                    continue;
                }
                self.cuts_left -= 1;
                let start = self.pending_corners.len();
                self.inside.clear();
                polygon::split(&self.polygon, planes[edge], &mut self.inside, &mut self.pending_corners);
                let outside = &self.pending_corners[start..];
                let face = neighbours[edge].unwrap_or_else(|| matcher.locate(source, outside, piece.face));
                if face == piece.face {
                    self.pending_corners.truncate(start);
                } else {
                    self.pending.push(PendingPiece { start, face, moves: 0, was_located: is_seam, ..piece });
                    std::mem::swap(&mut self.polygon, &mut self.inside);
                    [least, most] = polygon::distance_range(&self.polygon, planes);
                }
            }
        }
        None
    }
}
