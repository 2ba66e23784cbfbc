//! The curve of a rope that hangs under its own weight: y = a cosh(x / a), with gravity along -Y.

use super::path::{self, PathPoint};
use glam::DVec3;

/// The straight pieces of a slack span. They stray from the curve by about 1 / 2,000 of its sag.
const SEGMENTS: u32 = 48;

/// The least horizontal distance of a span, as a share of the rope's length. So a vertical span is no special case: it hangs
/// in a narrow loop.
const MIN_RUN: f64 = 1e-6;

/// The range in which half the widest span's run over a is sought. At its end even [`MIN_RUN`] holds any length.
const HALF_ARGUMENTS: [f64; 2] = [1e-7, 25.0];

/// The free rope between two points.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: DVec3,
    pub end: DVec3,
}

/// How the spans of one rope hang.
#[derive(Clone, Copy)]
pub struct Catenary {
    /// The a of the formula: the horizontal tension over the weight of a metre. All spans have the same.
    parameter: f64,
    min_run: f64,
}

impl Catenary {
    /// Returns the curve by which the spans have `length` in all, or `None` if that leaves them taut.
    pub fn fit(spans: &[Span], length: f64) -> Option<Self> {
        if length <= spans.iter().map(|span| span.start.distance(span.end)).sum() {
            return None;
        }
        let min_run = MIN_RUN * length;
        let widest = spans.iter().map(|span| (span.end - span.start).with_y(0.0).length()).fold(min_run, f64::max);
        let curve = |half_argument: f64| Self { parameter: widest / (2.0 * half_argument), min_run };
        let [mut low, mut high] = HALF_ARGUMENTS;
        for _ in 0..40 {
            let middle = (low * high).sqrt();
            let is_short = spans.iter().map(|&span| curve(middle).length(span)).sum::<f64>() < length;
            *if is_short { &mut low } else { &mut high } = middle;
        }
        Some(curve(low))
    }

    fn run(self, span: Span) -> f64 {
        (span.end - span.start).with_y(0.0).length().max(self.min_run)
    }

    /// The length that a level span of the same run would have.
    fn level_length(self, span: Span) -> f64 {
        2.0 * self.parameter * (self.run(span) / (2.0 * self.parameter)).sinh()
    }

    fn length(self, span: Span) -> f64 {
        self.level_length(span).hypot(span.end.y - span.start.y)
    }

    /// Returns the point of a span at a share of its run.
    pub fn point(self, span: Span, share: f64) -> PathPoint {
        let a = self.parameter;
        let way = span.end - span.start;
        let first = (way.y / self.level_length(span)).asinh() - self.run(span) / (2.0 * a);
        let gone = share * self.run(span) / a;
        // The difference of two cosh, as a product that stays exact for a span that is nearly taut.
        let rise = 2.0 * a * (first + gone / 2.0).sinh() * (gone / 2.0).sinh();
        let heading = way.with_y(0.0).normalize_or(DVec3::X);
        PathPoint {
            position: span.start + (share * way).with_y(rise),
            tangent: heading.with_y((first + gone).sinh()).normalize(),
        }
    }
}

/// Adds a span's points to a path.
pub fn add_span(points: &mut Vec<PathPoint>, span: Span, catenary: Option<Catenary>) {
    match catenary {
        Some(curve) => points.extend((0..=SEGMENTS).map(|at| curve.point(span, f64::from(at) / f64::from(SEGMENTS)))),
        None => points.extend(path::straight(span.start, span.end)),
    }
}
