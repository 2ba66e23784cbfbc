//! Descends the trees of two bodies together, the most promising pair of parts first, and leaves out each pair that
//! cannot do better than the best so far (branch and bound).

use super::{
    body::{Body, Branch, Part},
    triangles::{Impact, first_impact, nearest_points},
};
use crate::model::bounds::Aabb;
use glam::{DAffine3, DMat3, DVec3};
use std::cell::Cell;

/// A pair of triangles must be nearer than the best by this, in metres, to count. Parallel faces have many that tie.
const TIE: f64 = 1e-9;

/// Where two bodies come near each other.
#[derive(Clone, Copy, Debug)]
pub struct Approach {
    /// From 0 to 1.
    pub time: f64,
    pub distance: f64,
    /// On each body, in the world.
    pub points: [DVec3; 2],
    /// The leaves that hold those points. A later search can start there.
    leaves: [Branch; 2],
}

impl Approach {
    pub fn at_time(self, time: f64) -> Self {
        Self { time, ..self }
    }
}

/// Which distances a search for the nearest points cares about.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Nothing farther apart is found.
    pub reach: f64,
    /// The search ends at the first points that are this near.
    pub enough: f64,
}

impl Limits {
    /// For the very nearest points.
    pub fn nearest_within(reach: f64) -> Self {
        Self { reach, enough: 0.0 }
    }

    /// For any points that are within reach.
    pub fn any_within(reach: f64) -> Self {
        Self { reach, enough: reach }
    }

    /// Leaves only what would do better than a distance that has been found. If nothing can, `reach` is negative.
    pub fn tighten(&mut self, found: f64) {
        self.reach = if found <= self.enough { -1.0 } else { found - TIE };
    }
}

/// Finds the nearest points of two bodies that stand still. It first tries where an `earlier` search found them, which
/// in most frames is near enough again.
pub fn nearest(bodies: [Body; 2], limits: Limits, earlier: Option<&Approach>) -> Option<Approach> {
    Search::<false>::new(bodies, limits).run(earlier)
}

/// Finds the first time at which two bodies are within `reach`, and their nearest points then.
pub fn first_approach(bodies: [Body; 2], reach: f64) -> Option<Approach> {
    Search::<true>::new(bodies, Limits::any_within(reach)).run(None)
}

/// The parts that a search has yet to visit.
#[derive(Default)]
struct Scratch {
    parts: Vec<Part>,
    /// A bound on what each can give, with its index.
    queue: Vec<(f64, usize)>,
}

thread_local! {
    /// Most searches are so short that allocating would be much of their cost.
    static SCRATCH: Cell<Scratch> = Cell::default();
}

/// If `SWEPT` it looks for the least time, and else for the least distance at time 0.
struct Search<'a, const SWEPT: bool> {
    /// Their transforms lead into the search's space.
    bodies: [Body<'a>; 2],
    is_still: [bool; 2],
    world_from_search: DAffine3,
    limits: Limits,
    best: Option<Approach>,
    /// A pair whose bound is over this is left out: a time or, unless `SWEPT`, the square of a distance.
    cutoff: f64,
    scratch: Scratch,
}

/// Returns the rotation and translation of a transform. Its scale and shear would distort distances.
fn rigid_part(transform: &DAffine3) -> DAffine3 {
    let x = transform.matrix3.x_axis.normalize_or(DVec3::X);
    let z = x.cross(transform.matrix3.y_axis).try_normalize().unwrap_or_else(|| x.any_orthonormal_vector());
    // If the two columns were all but parallel, rounding has turned their cross product.
    let y = z.cross(x).try_normalize().unwrap_or_else(|| x.any_orthonormal_vector());
    DAffine3::from_mat3_translation(DMat3::from_cols(x, y, x.cross(y)), transform.translation)
}

impl<'a, const SWEPT: bool> Search<'a, SWEPT> {
    /// The search is along the axes of the larger body, whose boxes then stay tight.
    fn new(mut bodies: [Body<'a>; 2], limits: Limits) -> Self {
        let size = |body: &Body| {
            let Aabb { min, max } = body.shape.bounds(1);
            (body.transforms[1].matrix3 * (max - min)).length_squared()
        };
        let larger = usize::from(size(&bodies[1]) > size(&bodies[0]));
        let world_from_search = rigid_part(&bodies[larger].transforms[1]);
        let rotation = world_from_search.matrix3.transpose();
        let is_still = bodies.each_ref().map(|body| !SWEPT || body.is_still());
        for transform in bodies.iter_mut().flat_map(|body| &mut body.transforms) {
            transform.matrix3 = rotation * transform.matrix3;
            transform.translation = rotation * (transform.translation - world_from_search.translation);
        }
        let cutoff = if SWEPT { 1.0 } else { limits.reach * limits.reach };
        Self { bodies, is_still, world_from_search, limits, best: None, cutoff, scratch: SCRATCH.take() }
    }

    fn run(mut self, earlier: Option<&Approach>) -> Option<Approach> {
        self.scratch.parts.extend([0, 1].map(|side| self.bodies[side].root(self.is_still[side])));
        if let Some(earlier) = earlier {
            self.visit_leaves(earlier.leaves);
        }
        if let Some(bound) = self.bound([0, 1]) {
            self.visit([0, 1], bound);
        }
        self.scratch.parts.clear();
        SCRATCH.set(std::mem::take(&mut self.scratch));
        let is_settled = self.best.is_some_and(|best| SWEPT || best.distance <= self.limits.enough);
        let found = if is_settled { self.best } else { self.burial().or(self.best) }?;
        Some(Approach { points: found.points.map(|point| self.world_from_search.transform_point3(point)), ..found })
    }

    /// A body that is wholly inside a solid one touches it.
    fn burial(&mut self) -> Option<Approach> {
        let [a, b] = &mut self.bodies;
        let point = a.buried_point(b).or_else(|| b.buried_point(a))?;
        Some(Approach { time: 1.0, distance: 0.0, points: [point; 2], leaves: [Branch::Root; 2] })
    }

    /// Adds the parts of a branch of one side to the scratch, where the two roots are first.
    fn split(&mut self, side: usize, branch: Branch) -> std::ops::Range<usize> {
        let parts = &mut self.scratch.parts;
        let [start, end] = parts[1 - side].boxes;
        let first = parts.len();
        self.bodies[side].split(branch, self.is_still[side], &start.union(end), self.limits.reach, parts);
        first..parts.len()
    }

    fn visit_leaves(&mut self, leaves: [Branch; 2]) {
        let [own, others] = [0, 1].map(|side| self.split(side, leaves[side]));
        for pair in own.flat_map(|own| others.clone().map(move |other| [own, other])) {
            if pair.iter().all(|&index| self.scratch.parts[index].triangle.is_some())
                && let Some(bound) = self.bound(pair)
            {
                self.visit(pair, bound);
            }
        }
    }

    /// `pair` has the index of a part of each body, and `bound` is theirs.
    fn visit(&mut self, pair: [usize; 2], bound: f64) {
        let [a, b] = pair.map(|index| &self.scratch.parts[index]);
        if a.triangle.is_some() && b.triangle.is_some() {
            return self.test_triangles(pair, bound);
        }
        let side = usize::from(a.triangle.is_some() || b.size > a.size);
        let children = self.split(side, [a, b][side].branch);
        let with_child = |child: usize| if side == 0 { [child, pair[1]] } else { [pair[0], child] };
        let first = self.scratch.queue.len();
        for child in children.clone() {
            if let Some(bound) = self.bound(with_child(child)) {
                self.scratch.queue.push((bound, child));
            }
        }
        self.scratch.queue[first..].sort_by(|a, b| a.0.total_cmp(&b.0));
        for at in first..self.scratch.queue.len() {
            let (bound, child) = self.scratch.queue[at];
            if bound > self.cutoff {
                break;
            }
            self.visit(with_child(child), bound);
        }
        self.scratch.queue.truncate(first);
        self.scratch.parts.truncate(children.start);
    }

    fn test_triangles(&mut self, pair: [usize; 2], bound: f64) {
        let parts = pair.map(|index| &self.scratch.parts[index]);
        let [Some(a), Some(b)] = parts.map(|part| part.triangle.as_ref()) else { return };
        let impact = match SWEPT {
            true => first_impact([a, b], self.limits.reach, [bound, self.cutoff]),
            false => Some(Impact { time: 1.0, points: nearest_points(&a[0], &b[0]) }),
        };
        let Some(Impact { time, points }) = impact else { return };
        let distance = points[0].distance(points[1]);
        if distance <= self.limits.reach {
            self.best = Some(Approach { time, distance, points, leaves: parts.map(|part| part.branch) });
            if SWEPT {
                self.cutoff = time.next_down();
            } else {
                self.limits.tighten(distance);
                self.cutoff = self.limits.reach * self.limits.reach.abs();
            }
        }
    }

    /// Returns the least time or squared distance that two parts can give, unless that is over the cutoff.
    #[inline]
    fn bound(&self, pair: [usize; 2]) -> Option<f64> {
        let parts @ [a, b] = pair.map(|index| &self.scratch.parts[index]);
        // Along each axis, how far `b` is above `a`, and how far below.
        let gaps = |end: usize| [b.boxes[end].min - a.boxes[end].max, a.boxes[end].min - b.boxes[end].max];
        let bound = match SWEPT {
            true => entry_time(gaps(0), gaps(1), self.limits.reach)?,
            false => gaps(0)[0].max(gaps(0)[1]).max(DVec3::ZERO).length_squared(),
        };
        (bound <= self.cutoff && !self.has_separating_axis(parts)).then_some(bound)
    }

    /// Tries the axes that boxes know nothing of: a slanting wall's box may hold much that is far from it.
    #[inline]
    fn has_separating_axis(&self, parts @ [a, b]: [&Part; 2]) -> bool {
        let separates = |axis: DVec3| {
            let gaps = |end: usize| {
                let [[a_low, a_high], [b_low, b_high]] = parts.map(|part| part.extent(axis, end));
                [b_low - a_high, a_low - b_high]
            };
            let start = gaps(0);
            let side = usize::from(start[1] > start[0]);
            let least = (self.limits.reach * self.limits.reach) * axis.length_squared();
            let is_wide = |gap: f64| gap > 0.0 && gap * gap > least;
            is_wide(start[side]) && (!SWEPT || is_wide(gaps(1)[side]))
        };
        let by_normal = |part: &Part| part.triangle.is_some_and(|[[a, b, c], _]| separates((b - a).cross(c - a)));
        let are_triangles = a.triangle.is_some() && b.triangle.is_some();
        by_normal(a) || by_normal(b) || are_triangles && separates(b.boxes[0].centre() - a.boxes[0].centre())
    }
}

/// Returns the first time at which two boxes may be within `reach`, given their gaps at times 0 and 1. This is the slab
/// test of a ray, with moving slabs.
#[inline]
fn entry_time(start: [DVec3; 2], end: [DVec3; 2], reach: f64) -> Option<f64> {
    let least = start[0].min(end[0]).max(start[1].min(end[1])).max(DVec3::ZERO);
    if least.length_squared() > reach * reach {
        return None;
    }
    let (mut entry, mut exit) = (0.0f64, 1.0f64);
    for (start, end) in (0..2).flat_map(|side| (0..3).map(move |axis| (start[side][axis], end[side][axis]))) {
        if start > reach {
            entry = entry.max((start - reach) / (start - end));
        } else if end > reach {
            exit = exit.min((reach - start) / (end - start));
        }
    }
    (entry <= exit).then_some(entry)
}
