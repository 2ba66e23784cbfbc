//! Fits a patch to the surface that it stands for, and checks the result.

use super::{
    deviation::{Gauge, Miss, Slide},
    lawson::{Kind, Lawson, Row},
    nearby::Nearby,
    patch::Patch,
    surface::{self, Attributes, Point, Surface, Triangle, UVS, facing},
    web::Web,
};
use glam::Vec3A;

/// How many samples' worth of weight a vertex's own normal and colour have.
const INERTIA: f32 = 0.3;

/// What is to be matched.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub gauge: Gauge,
    pub surface: &'a Nearby<'a>,
    /// Points on it.
    pub samples: &'a Surface,
    /// No vertex may move, so that what is flat or convex never bulges.
    pub is_pinned: bool,
}

/// Its lists are kept for their memory.
#[derive(Clone, Default)]
pub struct Fit {
    /// A triangle of the model near the patch, with which searches start.
    pub hint: usize,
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
        for point in samples.map(|sample| model.samples.point(sample)) {
            let (face, miss) = patch.best(web, gauge, point);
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
        let (mut best, mut least) = (None, f32::INFINITY);
        self.hint = model.surface.search(point.0, self.hint, |triangle| {
            let miss = model.gauge.compare(point, triangle, least);
            if miss.errors.y < least {
                (best, least) = (Some((triangle, miss)), miss.errors.y);
            }
            least / 3.0
        });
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

    /// Whether a patch's vertices, the middles of its faces and those of its new edges have a squared error of at most
    /// `limit`.
    pub fn is_within(&self, patch: &Patch, (web, model): (&Web, Model), limit: f32) -> bool {
        let mut hint = self.hint;
        let mut is_near = |point: Point| {
            let mut is_near = false;
            hint = model.surface.search(point.0, hint, |triangle| {
                is_near = model.gauge.compare(point, triangle, limit).errors.y <= limit;
                if is_near { -1.0 } else { limit }
            });
            is_near
        };
        (0..patch.vertices.len()).all(|own| is_near(patch.point(own)))
            && patch.faces.iter().all(|face| {
                let [a, b, c] = patch.triangle(web, face);
                let is_shared = patch.faces.iter().any(|other| (other.own, other.rim[1]) == (face.own, face.rim[0]));
                [&[a, c][..], &[a, b, c], &[a, b]][..3 - usize::from(is_shared)].iter().all(|corners| {
                    let (position, attributes) = surface::middle(corners.iter().copied());
                    is_near((position, &attributes))
                })
            })
    }
}
