//! Descends the trees of two bodies together, the most promising pair of parts first, and leaves out each pair that
//! cannot do better than the best so far (branch and bound).

use super::{
    body::{Body, PlacedBody},
    budget::Budget,
    part::{Branch, Culler, Part},
    triangles::{Impact, first_impact, nearest_points},
};
use crate::{model::bounds::Aabb, raycast::bvh::WIDTH};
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
pub fn nearest(bodies: [Body; 2], limits: Limits, earlier: Option<&Approach>, budget: &mut Budget) -> Option<Approach> {
    Search::<false>::new(bodies, limits, budget).run(earlier)
}

/// Finds the first time at which two bodies are within `reach`, and their nearest points then.
pub fn first_approach(bodies: [Body; 2], reach: f64, budget: &mut Budget) -> Option<Approach> {
    Search::<true>::new(bodies, Limits::any_within(reach), budget).run(None)
}

/// A part that a search has yet to visit, with a bound on what it can give.
struct Pending {
    bound: f32,
    part: Part,
}

thread_local! {
    /// Empty lists with room. Most searches are so short that allocating would be much of their cost.
    static SPARE_LISTS: Cell<Vec<Vec<Pending>>> = Cell::default();
}

/// If `SWEPT` it looks for the least time, and else for the least distance.
struct Search<'a, 'b, const SWEPT: bool> {
    bodies: [PlacedBody<'a>; 2],
    world_from_search: DAffine3,
    limits: Limits,
    best: Option<Approach>,
    culler: Culler<SWEPT>,
    spare_lists: Vec<Vec<Pending>>,
    budget: &'b mut Budget,
}

/// Returns the rotation of a transform. Its scale and shear would distort distances.
fn rotation_of(matrix: &DMat3) -> DMat3 {
    let x = matrix.x_axis.normalize_or(DVec3::X);
    let y = x.cross(matrix.y_axis).cross(x).try_normalize().unwrap_or_else(|| x.any_orthonormal_vector());
    DMat3::from_cols(x, y, x.cross(y))
}

impl<'a, 'b, const SWEPT: bool> Search<'a, 'b, SWEPT> {
    /// The search is along the axes of the larger body, whose boxes then stay tight, and from the middle of the smaller,
    /// where single precision is then at its best.
    fn new(mut bodies: [Body<'a>; 2], limits: Limits, budget: &'b mut Budget) -> Self {
        let bounds_of = |body: &Body| {
            let end = body.shape.bounds(1);
            [if SWEPT { body.shape.bounds(0) } else { end }, end]
        };
        let bounds = [bounds_of(&bodies[0]), bounds_of(&bodies[1])];
        let size = |side: usize| {
            let Aabb { min, max } = bounds[side][1];
            (bodies[side].transforms[1].matrix3 * (max - min)).length_squared()
        };
        let larger = usize::from(size(1) > size(0));
        let axes = rotation_of(&bodies[larger].transforms[1].matrix3);
        let origin = bodies[1 - larger].transforms[1].transform_point3(bounds[1 - larger][1].centre());
        for transform in bodies.iter_mut().flat_map(|body| &mut body.transforms) {
            transform.matrix3 = axes.transpose() * transform.matrix3;
            transform.translation = axes.transpose() * (transform.translation - origin);
        }
        let [a, b] = bodies;
        Self {
            bodies: [PlacedBody::new(a, bounds[0]), PlacedBody::new(b, bounds[1])],
            world_from_search: DAffine3::from_mat3_translation(axes, origin),
            limits,
            best: None,
            culler: Culler::new(limits.reach, 1.0),
            spare_lists: SPARE_LISTS.take(),
            budget,
        }
    }

    fn run(&mut self, earlier: Option<&Approach>) -> Option<Approach> {
        if let Some(earlier) = earlier {
            self.visit_leaves(earlier.leaves);
        }
        let roots = [self.bodies[0].root, self.bodies[1].root];
        if let Some(bound) = self.culler.bound(&roots[0], &roots[1]) {
            self.visit(roots.each_ref(), bound);
        }
        SPARE_LISTS.set(std::mem::take(&mut self.spare_lists));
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

    /// Returns the parts of a branch of one side that matter beside a part of the other.
    fn split(&mut self, side: usize, branch: Branch, other: &Part) -> Vec<Pending> {
        let mut children = self.spare_lists.pop().unwrap_or_default();
        let [first, second] = &mut self.bodies;
        let (body, other_body) = if side == 0 { (first, second) } else { (second, first) };
        body.split(branch, &other_body.root, self.limits.reach, |part| {
            self.budget.charge(1);
            if let Some(bound) = self.culler.bound(&part, other) {
                children.push(Pending { bound, part });
            }
        });
        children
    }

    fn recycle(&mut self, mut list: Vec<Pending>) {
        list.clear();
        self.spare_lists.push(list);
    }

    fn visit_leaves(&mut self, leaves: [Branch; 2]) {
        let other_root = self.bodies[1].root;
        let own = self.split(0, leaves[0], &other_root);
        for Pending { part, .. } in own.iter().filter(|pending| pending.part.facet.is_some()) {
            if self.culler.cutoff >= 0.0 {
                self.visit_children(1, leaves[1], part);
            }
        }
        self.recycle(own);
    }

    /// `bound` is that of the pair.
    fn visit(&mut self, pair @ [a, b]: [&Part; 2], bound: f32) {
        if let (Some(first), Some(second)) = (&a.facet, &b.facet) {
            return self.test_triangles([first.number, second.number], [a.branch, b.branch], bound);
        }
        let side = usize::from(a.facet.is_some() || b.size > a.size);
        self.visit_children(side, pair[side].branch, pair[1 - side]);
    }

    fn visit_children(&mut self, side: usize, branch: Branch, other: &Part) {
        if self.budget.is_used_up() {
            return;
        }
        let held = self.bodies[side].ground_triangles.len();
        let mut children = self.split(side, branch, other);
        if children.len() > WIDTH {
            children.sort_by(|a, b| a.bound.total_cmp(&b.bound));
        }
        // Parts are large, so the few of a node are picked in turn and not sorted.
        for group in children.chunks_mut(WIDTH) {
            while let Some(next) =
                group.iter_mut().filter(|it| it.bound <= self.culler.cutoff).min_by(|a, b| a.bound.total_cmp(&b.bound))
            {
                let bound = std::mem::replace(&mut next.bound, f32::NAN);
                self.visit(if side == 0 { [&next.part, other] } else { [other, &next.part] }, bound);
            }
        }
        self.recycle(children);
        self.bodies[side].ground_triangles.truncate(held);
    }

    fn test_triangles(&mut self, numbers: [usize; 2], leaves: [Branch; 2], bound: f32) {
        self.budget.charge(Budget::TRIANGLE_TEST);
        let [a, b] = &self.bodies;
        let impact = if SWEPT {
            let latest = self.best.map_or(1.0, |best| best.time);
            let triangles = [&a.moving_triangle(numbers[0]), &b.moving_triangle(numbers[1])];
            first_impact(triangles, self.limits.reach, [f64::from(bound).min(latest), latest])
        } else {
            Some(Impact { time: 1.0, points: nearest_points(&a.triangle(numbers[0], 1), &b.triangle(numbers[1], 1)) })
        };
        let Some(Impact { time, points }) = impact else { return };
        let distance = points[0].distance(points[1]);
        if distance <= self.limits.reach {
            self.best = Some(Approach { time, distance, points, leaves });
            if !SWEPT {
                self.limits.tighten(distance);
            }
            // Nothing comes before time 0.
            self.culler = Culler::new(self.limits.reach, if time > 0.0 { time } else { -1.0 });
        }
    }
}
