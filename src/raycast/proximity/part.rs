//! The parts of two bodies' trees, and the tests by which a search leaves pairs of them out.
//!
//! These tests are in single precision, with SIMD, and each part has a margin for their rounding. Only the pairs of
//! triangles that pass them are tested exactly.

use super::triangles::Triangle;
use crate::{
    model::bounds::Aabb,
    raycast::{
        boxes::{Aabb32, round_outward},
        bvh::Child,
    },
    scene::solid::Patch,
};
use glam::{Affine3A, DAffine3, Mat3A, Vec3A};

/// The margin for rounding, as a share of the coordinates.
const ROUNDING: f32 = 8.0 * f32::EPSILON;

/// A place in a body's tree.
#[derive(Clone, Copy, Debug)]
pub enum Branch {
    Root,
    Bvh(Child),
    Patch(Patch),
}

/// A branch or a triangle, in the space of a search.
#[derive(Clone, Copy)]
pub struct Part {
    /// For a triangle, the branch that holds it.
    pub branch: Branch,
    /// At times 0 and 1. Those between them hold it at the times between.
    pub boxes: [Aabb32; 2],
    /// Of two parts, the larger is split first.
    pub size: f32,
    pub facet: Option<Facet>,
}

/// A part that is a triangle.
#[derive(Clone, Copy)]
pub struct Facet {
    /// The number by which its body finds the exact vertices.
    pub number: usize,
    /// At times 0 and 1.
    vertices: [[Vec3A; 3]; 2],
    margin: f32,
}

impl Part {
    /// A part of ground, which stands still. Its coordinates may be of any size, so it is placed in double precision.
    pub fn of_patch(branch: Branch, bounds: &Aabb) -> Self {
        let bounds = round_outward(bounds);
        let margin = ROUNDING * bounds.min.abs().max(bounds.max.abs());
        let sides = bounds.diagonal();
        // A patch may reach far down, and splitting makes it no shorter. So its middle side counts.
        let size = sides.x.min(sides.y).max(sides.x.max(sides.y).min(sides.z));
        Self { branch, boxes: [Aabb32::new(bounds.min - margin, bounds.max + margin); 2], size, facet: None }
    }

    /// See [`Part::of_patch`].
    pub fn of_ground_triangle(branch: Branch, number: usize, triangle: Triangle) -> Self {
        let vertices @ [a, b, c] = triangle.map(|vertex| vertex.as_vec3a());
        let margin = ROUNDING * a.abs().max(b.abs()).max(c.abs()).max_element();
        Self::of_facet(branch, Facet { number, vertices: [vertices; 2], margin })
    }

    #[inline(always)]
    fn of_facet(branch: Branch, facet: Facet) -> Self {
        let around =
            |[a, b, c]: [Vec3A; 3]| Aabb32::new(a.min(b).min(c) - facet.margin, a.max(b).max(c) + facet.margin);
        let boxes = [around(facet.vertices[0]), around(facet.vertices[1])];
        Self { branch, boxes, size: f32::NEG_INFINITY, facet: Some(facet) }
    }

    /// The box around its whole motion.
    pub fn swept_bounds(&self) -> Aabb {
        let Aabb32 { min, max } = self.boxes[0].union(&self.boxes[1]);
        Aabb { min: min.as_dvec3(), max: max.as_dvec3() }
    }

    /// The least and the greatest dot product of its points with `axis`, at time 0 or 1.
    #[inline(always)]
    fn extent(&self, axis: Vec3A, end: usize) -> [f32; 2] {
        match &self.facet {
            Some(Facet { vertices, margin, .. }) => {
                let [a, b, c] = vertices[end];
                let along = Vec3A::new(a.dot(axis), b.dot(axis), c.dot(axis));
                let margin = margin * axis.abs().element_sum();
                [along.min_element() - margin, along.max_element() + margin]
            }
            None => {
                let (low, high) = (self.boxes[end].min * axis, self.boxes[end].max * axis);
                [low.min(high).element_sum(), low.max(high).element_sum()]
            }
        }
    }
}

/// Takes a mesh's boxes and triangles into the space of a search.
pub struct Placer {
    /// At times 0 and 1.
    transforms: [Affine3A; 2],
    absolute: [Mat3A; 2],
    is_still: bool,
    margin: f32,
}

impl Placer {
    /// `bounds` holds the mesh, in its own space.
    pub fn new([start, end]: &[DAffine3; 2], bounds: &Aabb, is_still: bool) -> Self {
        let transforms = [start.as_affine3a(), end.as_affine3a()];
        let absolute = [transforms[0].matrix3.abs(), transforms[1].matrix3.abs()];
        let farthest = bounds.min.abs().max(bounds.max.abs()).as_vec3a();
        let magnitudes = |end: usize| absolute[end] * farthest + transforms[end].translation.abs();
        Self { transforms, absolute, is_still, margin: ROUNDING * magnitudes(0).max(magnitudes(1)).max_element() }
    }

    /// `bounds` gives its box at time 0 or 1.
    #[inline(always)]
    pub fn branch(&self, branch: Branch, bounds: impl Fn(usize) -> Aabb32) -> Part {
        let start = self.place_box(0, bounds(0));
        let end = if self.is_still { start } else { self.place_box(1, bounds(1)) };
        Part { branch, boxes: [start, end], size: start.diagonal().max_element(), facet: None }
    }

    #[inline(always)]
    fn place_box(&self, end: usize, bounds: Aabb32) -> Aabb32 {
        let centre = self.transforms[end].transform_point3a(bounds.center());
        let half = self.absolute[end] * (0.5 * bounds.diagonal()) + self.margin;
        Aabb32::new(centre - half, centre + half)
    }

    /// `vertices` gives them at time 0 or 1.
    #[inline(always)]
    pub fn triangle(&self, branch: Branch, number: usize, vertices: impl Fn(usize) -> [Vec3A; 3]) -> Part {
        let start = self.place_triangle(0, vertices(0));
        let end = if self.is_still { start } else { self.place_triangle(1, vertices(1)) };
        Part::of_facet(branch, Facet { number, vertices: [start, end], margin: self.margin })
    }

    #[inline(always)]
    fn place_triangle(&self, end: usize, [a, b, c]: [Vec3A; 3]) -> [Vec3A; 3] {
        let transform = &self.transforms[end];
        [transform.transform_point3a(a), transform.transform_point3a(b), transform.transform_point3a(c)]
    }
}

/// Which pairs of parts a search still wants.
#[derive(Clone, Copy)]
pub struct Culler<const SWEPT: bool> {
    reach: f32,
    /// The greatest bound that is of use: a time or, unless `SWEPT`, the square of a distance.
    pub cutoff: f32,
}

impl<const SWEPT: bool> Culler<SWEPT> {
    /// It wants what may be within `reach` and, if `SWEPT`, by the time `latest`. Nothing is within a negative reach.
    pub fn new(reach: f64, latest: f64) -> Self {
        let reach = reach as f32 * (1.0 + ROUNDING);
        Self { reach, cutoff: if SWEPT { latest as f32 } else { reach * reach.abs() } }
    }

    /// Returns the least time or squared distance that two parts can give, unless that is over the cutoff.
    #[inline(always)]
    pub fn bound(&self, a: &Part, b: &Part) -> Option<f32> {
        // Along each axis, how far `b` is above `a`, and how far below.
        let gaps = |end: usize| [b.boxes[end].min - a.boxes[end].max, a.boxes[end].min - b.boxes[end].max];
        let start = gaps(0);
        let bound = match SWEPT {
            true => self.entry_time(start, gaps(1))?,
            false => start[0].max(start[1]).max(Vec3A::ZERO).length_squared(),
        };
        let are_boxes = a.facet.is_none() && b.facet.is_none();
        (bound <= self.cutoff && (are_boxes || !self.has_separating_axis(a, b))).then_some(bound)
    }

    /// Returns the first time at which two boxes may be within reach, given their gaps at times 0 and 1. This is the
    /// slab test of a ray, with moving slabs.
    #[inline(always)]
    fn entry_time(&self, start: [Vec3A; 2], end: [Vec3A; 2]) -> Option<f32> {
        let least = start[0].min(end[0]).max(start[1].min(end[1])).max(Vec3A::ZERO);
        if least.length_squared() > self.reach * self.reach {
            return None;
        }
        let reach = Vec3A::splat(self.reach);
        let (mut entry, mut exit) = (Vec3A::ZERO, Vec3A::ONE);
        for side in 0..2 {
            let crossing = (start[side] - reach) / (start[side] - end[side]);
            entry = Vec3A::select(start[side].cmpgt(reach), entry.max(crossing), entry);
            exit = Vec3A::select(end[side].cmpgt(reach), exit.min(crossing), exit);
        }
        let entry = entry.max_element();
        (entry <= exit.min_element()).then_some(entry)
    }

    /// Tries the axes that boxes know nothing of: a slanting wall's box may hold much that is far from it.
    fn has_separating_axis(&self, a: &Part, b: &Part) -> bool {
        let normal =
            |part: &Part| part.facet.as_ref().map(|Facet { vertices: [[a, b, c], _], .. }| (b - a).cross(c - a));
        let normals = [normal(a), normal(b)];
        if normals.into_iter().flatten().any(|normal| self.is_separating(normal, a, b)) {
            return true;
        }
        normals.iter().all(Option::is_some) && self.is_separating(b.boxes[0].center() - a.boxes[0].center(), a, b)
    }

    #[inline(always)]
    fn is_separating(&self, axis: Vec3A, a: &Part, b: &Part) -> bool {
        let least = self.reach * self.reach * axis.length_squared();
        let mut side = None;
        for end in 0..=usize::from(SWEPT) {
            let ([a_low, a_high], [b_low, b_high]) = (a.extent(axis, end), b.extent(axis, end));
            let is_above = *side.get_or_insert(b_low > a_high);
            let gap = if is_above { b_low - a_high } else { a_low - b_high };
            if !(gap > 0.0 && gap * gap > least) {
                return false;
            }
        }
        true
    }
}
