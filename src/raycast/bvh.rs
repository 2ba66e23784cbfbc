//! The bounding volume hierarchy, with four children to a node, and its traversal by rays and by boxes.
//!
//! A leaf is a number, whose meaning is the owner's: a packet of triangles in a BLAS, or an instance in a TLAS.
//! `sah_build` makes a tree once, and `dynamic_bvh` keeps one up while its leaves come, go and move.

use super::{
    boxes::{Aabb32, Boxes4},
    precision::{BvhRay, LaneMask, Real},
    work::{self, Work},
};
use glam::Vec3A;
use std::{cmp::Reverse, collections::BinaryHeap};

/// The children of a node.
pub const WIDTH: usize = 4;

/// What a lane of a node leads to: a leaf, another node or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Child(u32);

impl Child {
    const LEAF_BIT: u32 = 1 << 31;
    pub const NONE: Self = Self(u32::MAX);

    pub fn leaf(number: u32) -> Self {
        Self(Self::LEAF_BIT | number)
    }

    pub fn node(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 & Self::LEAF_BIT != 0
    }

    /// The leaf's number, or the node's index.
    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & !Self::LEAF_BIT) as usize
    }
}

/// It fills two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct BvhNode {
    pub boxes: Boxes4,
    pub children: [Child; WIDTH],
}

impl BvhNode {
    pub const EMPTY: Self = Self { boxes: Boxes4::EMPTY, children: [Child::NONE; WIDTH] };

    pub fn set(&mut self, lane: usize, child: Child, bounds: &Aabb32) {
        self.children[lane] = child;
        self.boxes.set(lane, bounds);
    }

    pub fn clear(&mut self, lane: usize) {
        self.set(lane, Child::NONE, &Aabb32::new(Vec3A::INFINITY, Vec3A::NEG_INFINITY));
    }

    /// The lanes that have a child.
    pub fn used_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        let children = self.children;
        (0..WIDTH).filter(move |&lane| children[lane] != Child::NONE)
    }
}

/// The children that a traversal has yet to visit. Nested traversals share one, and a thread keeps it between rays.
#[derive(Default)]
pub struct TraversalStack(Vec<Deferred>);

/// A child below the bits of the t at which the ray enters it, so that the nearer of two is the lesser.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Deferred(u64);

impl Deferred {
    #[inline(always)]
    fn new(entry_t: f32, child: Child) -> Self {
        Self(u64::from(entry_t.to_bits()) << 32 | u64::from(child.0))
    }

    #[inline(always)]
    fn entry_t(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    #[inline(always)]
    fn child(self) -> Child {
        Child(self.0 as u32)
    }
}

/// For the `ORDERED` of a traversal: visit near children first, which pays when hits shorten the ray.
pub const NEAREST_FIRST: bool = true;
/// For the `ORDERED` of a traversal: do not sort, as suits a shadow ray.
pub const ANY_ORDER: bool = false;

#[derive(Clone)]
pub struct Bvh {
    pub(super) nodes: Vec<BvhNode>,
    pub(super) root: usize,
}

impl Default for Bvh {
    fn default() -> Self {
        Self { nodes: vec![BvhNode::EMPTY], root: Self::BUILT_ROOT }
    }
}

impl Bvh {
    /// The root of a tree that is built once.
    pub(super) const BUILT_ROOT: usize = 0;

    /// Visits the leaves whose boxes a ray enters by `t_max`. Each visit gets the current `t_max` and returns a new
    /// one, and a negative one ends the traversal. Returns the last.
    #[inline(always)]
    pub fn traverse<const ORDERED: bool, R: Real>(
        &self,
        ray: &BvhRay<R>,
        mut t_max: R,
        stack: &mut TraversalStack,
        mut visit: impl FnMut(usize, R, &mut TraversalStack) -> R,
    ) -> R {
        let slabs = SlabTest::new(ray);
        let base = stack.0.len();
        let mut next = Child::node(self.root);
        loop {
            if next.is_leaf() {
                t_max = visit(next.index(), t_max, stack);
            } else {
                work::count(Work::NodeVisit);
                let node = &self.nodes[next.index()];
                let (lanes, entry_t) = slabs.intersect(&node.boxes, t_max);
                let entered = lanes.map(|lane| Deferred::new(entry_t[lane].to_f32(), node.children[lane]));
                if let Some(first) = stack.defer_all_but_first::<ORDERED>(entered) {
                    next = first.child();
                    continue;
                }
            }
            next = loop {
                if stack.0.len() == base {
                    return t_max;
                }
                // Rounding to single precision keeps the order of two values.
                if let Some(deferred) = stack.0.pop()
                    && (!ORDERED || deferred.entry_t() <= (t_max * R::EXIT_SLACK).to_f32())
                {
                    break deferred.child();
                }
            };
        }
    }

    /// Visits the leaves whose boxes touch `bounds`, for as long as `visit` returns true.
    #[inline]
    pub fn visit_touching(&self, bounds: &Aabb32, mut visit: impl FnMut(usize) -> bool) {
        self.visit_touching_below(self.root, bounds, &mut visit);
    }

    fn visit_touching_below(&self, index: usize, bounds: &Aabb32, visit: &mut impl FnMut(usize) -> bool) -> bool {
        work::count(Work::NodeVisit);
        let node = &self.nodes[index];
        node.boxes.touching(bounds).all(|lane| match node.children[lane] {
            child if child.is_leaf() => visit(child.index()),
            child => self.visit_touching_below(child.index(), bounds, visit),
        })
    }

    /// Visits the pairs of one of `boxes` and a leaf that are within `reach`, the nearest first. `visit` gets their
    /// indices, and returns the reach for the rest of the search.
    pub fn visit_nearest(
        &self,
        boxes: impl IntoIterator<Item = (usize, Aabb32)>,
        mut reach: f64,
        mut visit: impl FnMut(usize, usize) -> f64,
    ) {
        let boxes = Vec::from_iter(boxes);
        let is_within = |squared_gap: f32, reach: f64| f64::from(squared_gap.sqrt() / f32::EXIT_SLACK) <= reach;
        // The bits of floats that are not negative have the floats' order.
        let mut queue: BinaryHeap<_> = (0..boxes.len()).map(|at| Reverse((0u32, at, Child::node(self.root)))).collect();
        while let Some(Reverse((gap_bits, at, child))) = queue.pop()
            && is_within(f32::from_bits(gap_bits), reach)
        {
            let (index, bounds) = &boxes[at];
            if child.is_leaf() {
                reach = visit(*index, child.index());
                continue;
            }
            work::count(Work::NodeVisit);
            let node = &self.nodes[child.index()];
            let gaps = node.boxes.squared_gaps(bounds);
            let near = node.used_lanes().filter(|&lane| is_within(gaps[lane], reach));
            queue.extend(near.map(|lane| Reverse((gaps[lane].to_bits(), at, node.children[lane]))));
        }
    }

    /// The same tree around leaves that have moved. Children must follow their parents, as `sah_build` leaves them.
    pub fn refitted(&self, leaf_bounds: impl Fn(usize) -> Aabb32) -> Self {
        let mut nodes = self.nodes.clone();
        for index in (0..nodes.len()).rev() {
            for lane in nodes[index].used_lanes() {
                let child = nodes[index].children[lane];
                let bounds =
                    if child.is_leaf() { leaf_bounds(child.index()) } else { nodes[child.index()].boxes.union() };
                nodes[index].boxes.set(lane, &bounds);
            }
        }
        Self { nodes, root: self.root }
    }
}

impl TraversalStack {
    /// Returns the child to visit next, which if `ORDERED` is the nearest, and leaves the second nearest on top.
    #[inline(always)]
    fn defer_all_but_first<const ORDERED: bool>(
        &mut self,
        mut children: impl Iterator<Item = Deferred>,
    ) -> Option<Deferred> {
        let mut first = children.next()?;
        if !ORDERED {
            for child in children {
                self.0.push(std::mem::replace(&mut first, child));
            }
        } else if let Some(child) = children.next() {
            let mut second = first.max(child);
            first = first.min(child);
            for child in children {
                self.0.push(second.max(child));
                second = first.max(second.min(child));
                first = first.min(child);
            }
            self.0.push(second);
        }
        Some(first)
    }
}

/// Kay and Kajiya's slab test of one ray against four boxes.
struct SlabTest<R: Real> {
    origin: [R::Lanes; 3],
    reciprocal: [R::Lanes; 3],
    /// Along each axis, 0 if the ray enters by the low face and 1 if by the high one.
    entry_sides: [usize; 3],
}

impl<R: Real> SlabTest<R> {
    #[inline(always)]
    fn new(ray: &BvhRay<R>) -> Self {
        let reciprocal: [R; 3] = ray.reciprocal.into();
        Self {
            origin: ray.origin.into().map(R::splat),
            reciprocal: reciprocal.map(R::splat),
            entry_sides: reciprocal.map(|component| usize::from(component < R::from(0.0))),
        }
    }

    /// The boxes that the ray enters by `t_max`, and the t at which it enters each.
    #[inline(always)]
    fn intersect(&self, boxes: &Boxes4, t_max: R) -> (LaneMask, [R; WIDTH]) {
        let slab = |axis: usize| {
            let t_at = |side: usize| (R::Lanes::from(boxes.0[axis][side]) - self.origin[axis]) * self.reciprocal[axis];
            let [near, far] = [t_at(self.entry_sides[axis]), t_at(self.entry_sides[axis] ^ 1)];
            let Some(overlap) = R::EDGE_OVERLAP else { return [near, far] };
            // Overlapping edges take a triangle past its box by up to twice that share of the box's width.
            let margin = (far - near) * (overlap + overlap);
            [near - margin, far + margin]
        };
        let [[near_x, far_x], [near_y, far_y], [near_z, far_z]] = [slab(0), slab(1), slab(2)];
        let entry = R::max_lanes(R::max_lanes(near_x, near_y), R::max_lanes(near_z, R::from(0.0).splat()));
        let exit = R::min_lanes(R::min_lanes(far_x, far_y), R::min_lanes(far_z, t_max.splat()));
        (R::less_or_equal(entry, exit * R::EXIT_SLACK), entry.into())
    }
}
