//! A hierarchy of boxes, four to a node, which one vector instruction tests together. obvhs finds its shape.

use glam::{Vec3A, Vec4};
use obvhs::{
    BvhBuildParams,
    aabb::Aabb,
    bvh2::{Bvh2, builder::build_bvh2},
};

/// Marks a child that is the number of a leaf, not of a node.
const LEAF: u32 = 1 << 31;
/// Lengthens a ray's way through a box by more than rounding could have taken from it.
const SLACK: f32 = 1.0 + 4.0 * f32::EPSILON;

/// The children that are still to be visited, each below the bits of its distance. Nested walks share one.
pub type Stack = Vec<u64>;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Node {
    /// Along each axis, the children's low and high faces.
    faces: [[Vec4; 2]; 3],
    children: [u32; 4],
}

const CHILDLESS: Node = Node { faces: [[Vec4::INFINITY, Vec4::NEG_INFINITY]; 3], children: [0; 4] };

pub struct Tree {
    nodes: Vec<Node>,
}

/// The points `origin + t * direction`, for t from 0.
#[derive(Clone, Copy)]
pub struct Line {
    pub origin: Vec3A,
    pub direction: Vec3A,
    pub inverse: Vec3A,
}

impl Line {
    #[inline]
    pub fn new(origin: Vec3A, direction: Vec3A) -> Self {
        // A finite inverse keeps a ray along a face from giving what is not a number.
        let tiny = Vec3A::splat(1e-20);
        Self { origin, direction, inverse: Vec3A::select(direction.abs().cmplt(tiny), tiny, direction).recip() }
    }
}

impl Tree {
    /// `leaf` gets the indices of up to `most` boxes that stay together, and gives the number by which to call them.
    pub fn new(boxes: &[Aabb], most: usize, mut leaf: impl FnMut(&[u32]) -> u32) -> Self {
        let mut nodes = vec![CHILDLESS];
        if boxes.is_empty() {
            return Self { nodes };
        }
        let effort = BvhBuildParams { max_prims_per_leaf: 1, ..BvhBuildParams::medium_build() };
        let binary = build_bvh2(boxes, effort, &mut Default::default());
        let mut pending = vec![(0, 0)];
        while let Some((index, top)) = pending.pop() {
            let mut children = vec![(top, few(&binary, top, most))];
            // The largest child gives way to its own two, until there are four.
            while children.len() < 4 {
                let area = |at: usize| binary.nodes[children[at].0].aabb().half_area();
                let inner = (0..children.len()).filter(|&at| children[at].1.is_none());
                let Some(largest) = inner.max_by(|&a, &b| area(a).total_cmp(&area(b))) else { break };
                let first = binary.nodes[children.swap_remove(largest).0].first_index as usize;
                children.extend([first, first + 1].map(|child| (child, few(&binary, child, most))));
            }
            for (lane, (child, members)) in children.into_iter().enumerate() {
                let Aabb { min, max } = binary.nodes[child].aabb();
                for (axis, [low, high]) in nodes[index].faces.iter_mut().enumerate() {
                    (low[lane], high[lane]) = (min[axis], max[axis]);
                }
                nodes[index].children[lane] = members.map_or_else(
                    || {
                        pending.push((nodes.len(), child));
                        nodes.push(CHILDLESS);
                        nodes.len() as u32 - 1
                    },
                    |members| LEAF | leaf(&members),
                );
            }
        }
        Self { nodes }
    }

    /// Visits the leaves that a line meets before `reach`, roughly from the nearest if `IS_ORDERED`. Each visit gets
    /// the reach and gives a new one, as does the walk. A negative one ends it.
    #[inline(always)]
    pub fn walk<const IS_ORDERED: bool>(
        &self,
        line: &Line,
        mut reach: f32,
        stack: &mut Stack,
        mut visit: impl FnMut(u32, f32, &mut Stack) -> f32,
    ) -> f32 {
        let (origin, inverse) = (line.origin.to_array().map(Vec4::splat), line.inverse.to_array().map(Vec4::splat));
        let sides = line.inverse.to_array().map(|part| usize::from(part < 0.0));
        let (base, mut next) = (stack.len(), 0);
        loop {
            if next & LEAF == 0 {
                let node = &self.nodes[next as usize];
                let at = |axis: usize, end: usize| (node.faces[axis][sides[axis] ^ end] - origin[axis]) * inverse[axis];
                let enter = at(0, 0).max(at(1, 0)).max(at(2, 0).max(Vec4::ZERO));
                let leave = at(0, 1).min(at(1, 1)).min(at(2, 1).min(Vec4::splat(reach)));
                let (mut met, enter) = (enter.cmple(leave * SLACK).bitmask(), enter.to_array());
                let take = |met: &mut u32| {
                    let lane = met.trailing_zeros() as usize & 3;
                    *met &= *met - 1;
                    u64::from(enter[lane].to_bits()) << 32 | u64::from(node.children[lane])
                };
                if met != 0 {
                    let mut nearest = take(&mut met);
                    while !IS_ORDERED && met != 0 {
                        stack.push(std::mem::replace(&mut nearest, take(&mut met)));
                    }
                    if met != 0 {
                        let mut second = take(&mut met);
                        (nearest, second) = (nearest.min(second), nearest.max(second));
                        while met != 0 {
                            let other = take(&mut met);
                            stack.push(second.max(other));
                            (nearest, second) = (nearest.min(other), nearest.max(second.min(other)));
                        }
                        stack.push(second);
                    }
                    next = nearest as u32;
                    continue;
                }
            } else {
                reach = visit(next & !LEAF, reach, stack);
            }
            next = loop {
                if stack.len() == base {
                    return reach;
                }
                let entry = stack.pop().unwrap_or_default();
                if !IS_ORDERED || f32::from_bits((entry >> 32) as u32) <= reach * SLACK {
                    break entry as u32;
                }
            };
        }
    }
}

/// The boxes below a node, if there are no more than `most`.
fn few(binary: &Bvh2, top: usize, most: usize) -> Option<Vec<u32>> {
    let (mut found, mut pending) = (Vec::new(), vec![top]);
    while let Some(node) = pending.pop().map(|index| &binary.nodes[index]) {
        let first = node.first_index as usize;
        match node.is_leaf() {
            true => found.push(binary.primitive_indices[first]),
            false => pending.extend([first, first + 1]),
        }
        if found.len() + pending.len() > most {
            return None;
        }
    }
    Some(found)
}
