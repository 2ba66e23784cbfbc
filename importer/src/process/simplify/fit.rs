//! Fits a patch to the surface that it stands for, and checks the result.

use super::{
    deviation::{Gauge, Miss, Rank, Slide},
    goal::{Goal, Metric},
    lawson::{Kind, Lawson, Row},
    overlay::Overlay,
    patch::{MAX_FACES, Patch},
    surface::{self, Attributes, Point, Surface, Triangle, UVS, facing},
    target::Target,
    web::Web,
};
use glam::Vec3A;

/// How many samples' worth of weight a vertex's own normal and colour have.
const INERTIA: f32 = 0.3;

/// What is to be matched.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub gauge: Gauge,
    pub target: &'a Target,
    /// Points on it.
    pub samples: &'a Surface,
}

impl Model<'_> {
    /// How far a level may be from a sample.
    pub fn tolerance(&self, sample: u32) -> f32 {
        self.samples.tolerances[sample as usize] + self.gauge.noise()
    }
}

/// Its lists are kept for their memory.
#[derive(Clone, Default)]
pub struct Fit {
    /// A triangle of the model near the patch, with which searches start.
    pub hint: u32,
    overlay: Overlay,
    solver: Lawson,
    /// For each of the patch's vertices, the weight of the samples near it, and the sum of what they lack.
    lacks: Vec<(f32, Attributes)>,
}

impl Fit {
    /// Moves a patch's place and changes its vertices to suit some samples. Gives the squared error that it expects.
    pub fn adjust(
        &mut self,
        patch: &mut Patch,
        (web, model): (&Web, Model),
        samples: impl Iterator<Item = u32>,
    ) -> f32 {
        if patch.is_locked {
            return 0.0;
        }
        let gauge = model.gauge;
        patch.settle(web);
        self.solver.rows.clear();
        self.lacks.clear();
        self.lacks.resize(patch.vertices.len(), (INERTIA, [0.0; _]));
        for sample in samples {
            let point = model.samples.point(sample);
            let (face, miss) = patch.best(web, gauge, point, model.tolerance(sample));
            let triangle = patch.triangle(web, face);
            self.add_rows(gauge, face.own, (point, triangle, miss), |weights| weights.x);
            let ((total, sum), [a, b, c]) = (&mut self.lacks[face.own], miss.weights.to_array());
            *total += a;
            for (at, sum) in sum.iter_mut().enumerate() {
                *sum += a * (point.1[at] - a * triangle[0].1[at] - b * triangle[1].1[at] - c * triangle[2].1[at]);
            }
        }
        for own in 0..patch.vertices.len() {
            if let Some((triangle, miss)) = self.footing(model, patch.point(own)) {
                self.add_rows(gauge, own, (patch.point(own), triangle, miss), |_| -1.0);
            }
        }
        let expected = self.solver.solve(patch.vertices.len() * gauge.sets);
        patch.position += self.solver.step;
        for (own, ((_, attributes), (total, sum))) in patch.vertices.iter_mut().zip(&self.lacks).enumerate() {
            let mut moved = surface::blend([(1.0, &*attributes), (total.recip(), sum)]);
            for (set, shift) in self.solver.shifts[own * gauge.sets..][..gauge.sets].iter().enumerate() {
                (surface::uv(attributes, set) + shift).write_to_slice(&mut moved[UVS[set]..]);
            }
            *attributes = moved;
        }
        expected
    }

    /// A triangle of the model that stands for a point about as well as any, and how it fails.
    fn footing<'a>(&mut self, model: Model<'a>, point: Point) -> Option<(Triangle<'a>, Miss)> {
        let mut best = None;
        let mut least = Rank { is_too_far: true, error: f32::INFINITY };
        let first = self.hint;
        let mut offer = |face: u32| {
            let triangle = model.target.triangle(face);
            let miss = model.gauge.compare(point, triangle, least.error);
            let rank = miss.rank(model.target.surface.tolerance(face));
            if rank < least {
                best = Some((triangle, miss));
                least = rank;
                self.hint = face;
            }
            least.error / 3.0
        };
        model.target.nearby().search(point.0, offer(first), offer);
        best
    }

    /// Adds how the patch's vertex `own` can close the gap between a point and a triangle. From the weights of the
    /// corners, `share` gives how much of the vertex's move goes into the gap.
    #[inline]
    fn add_rows(
        &mut self,
        gauge: Gauge,
        own: usize,
        (point, triangle, miss): (Point, Triangle, Miss),
        share: impl Fn(Vec3A) -> f32,
    ) {
        let (rows, mut longest) = (&mut self.solver.rows, 0.0f32);
        for set in 0..gauge.sets {
            let Slide { weights, gap, axes } = Slide::new(point, triangle, set);
            // Any longer, and the error is not measured by it.
            if gap.length_squared() <= 1.01 * miss.errors.y {
                rows.push(Row { gap, share: share(weights), kind: Kind::Slide(own * gauge.sets + set, axes) });
                longest = longest.max(gap.length_squared());
            }
        }
        if miss.gap.length_squared() >= longest {
            let is_over = miss.weights.min_element() > 0.0 || miss.errors.y < (1e-5 * gauge.radius).powi(2);
            let direction = if is_over { facing(triangle) } else { miss.gap.normalize_or_zero() };
            rows.push(Row { gap: miss.gap, share: share(miss.weights), kind: Kind::Along(direction) });
        }
    }

    /// Checks every point of a patch against the model: its error against `limit`, and its distance against the
    /// model's own tolerances. Gives the greatest distance, or `distance` if that is greater.
    pub fn check(
        &mut self,
        patch: &Patch,
        web: &Web,
        model: Model,
        limit: f32,
        mut distance: f32,
    ) -> Result<f32, Fault> {
        let Model { gauge, target, .. } = model;
        self.overlay.cuts_left = 1000 + 8 * target.normals.len();
        let mut fault = Ok(());
        // For each face, one of the model that it lies over.
        let mut hints = [None; MAX_FACES];
        for metric in [Metric::Shape].into_iter().chain((0..gauge.sets).map(Metric::Texture)) {
            let goal = Goal { target, gauge, metric, error: limit, distance, tolerance: None };
            for (face, hint) in patch.faces.iter().zip(&mut hints) {
                self.overlay.cover(patch.triangle(web, face), goal, *hint, |piece| {
                    *hint = Some(piece.face);
                    fault = Fault::find(piece.is_tolerated, piece.error <= limit);
                    distance = distance.max(piece.distance);
                    fault.is_ok()
                });
                fault?;
            }
        }
        Ok(distance)
    }
}

/// Why a patch cannot stand for its part of the model.
#[derive(Clone, Copy)]
pub enum Fault {
    /// It is too far for the model's width there, and will be so in any level.
    Tolerance,
    /// Its error is above this level's limit.
    Limit,
}

impl Fault {
    pub fn find(is_tolerated: bool, is_within_limit: bool) -> Result<(), Self> {
        match (is_tolerated, is_within_limit) {
            (false, _) => Err(Self::Tolerance),
            (true, false) => Err(Self::Limit),
            (true, true) => Ok(()),
        }
    }
}
