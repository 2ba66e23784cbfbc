//! Builds a BVH over boxes that stand still. obvhs makes a binary tree by PLOC (Meister and Bittner 2018) and improves
//! it by the surface area heuristic, and that tree is collapsed here into one of four children to a node.

use super::{
    boxes::Aabb32,
    bvh::{Bvh, BvhNode, Child, WIDTH},
};
use arrayvec::ArrayVec;
use obvhs::{
    BvhBuildParams,
    bvh2::{Bvh2, builder::build_bvh2},
};

/// What a tree is built for.
#[derive(Clone, Copy, Default)]
pub enum BuildQuality {
    /// A few queries, the first of which may be waiting.
    #[default]
    FastBuild,
    /// The millions of rays of a picture or a bake.
    FastTrace,
}

/// The indices of the boxes of one leaf.
type Members = ArrayVec<u32, WIDTH>;

/// A node of the binary tree that is to be a child in the wide one.
struct Subtree {
    index: usize,
    /// Its boxes, if they are few enough for one leaf.
    members: Option<Members>,
}

/// Builds a tree over boxes that are in range. `make_leaf` gets the indices of up to `leaf_size` boxes, which is at most
/// [`WIDTH`], and returns their leaf's number.
pub fn build(
    boxes: &[Aabb32],
    leaf_size: usize,
    quality: BuildQuality,
    mut make_leaf: impl FnMut(&[u32]) -> u32,
) -> Bvh {
    let mut bvh = Bvh::default();
    if boxes.is_empty() {
        return bvh;
    }
    let params = match quality {
        BuildQuality::FastBuild => BvhBuildParams::fastest_build(),
        BuildQuality::FastTrace => BvhBuildParams::medium_build(),
    };
    let binary = build_bvh2(boxes, BvhBuildParams { max_prims_per_leaf: 1, ..params }, &mut Default::default());
    let mut pending = vec![(bvh.root, 0)];
    while let Some((wide_index, binary_index)) = pending.pop() {
        for (lane, subtree) in collapse(&binary, binary_index, leaf_size).into_iter().enumerate() {
            let child = match subtree.members {
                Some(members) => Child::leaf(make_leaf(&members)),
                None => {
                    pending.push((bvh.nodes.len(), subtree.index));
                    bvh.nodes.push(BvhNode::EMPTY);
                    Child::node(bvh.nodes.len() - 1)
                }
            };
            bvh.nodes[wide_index].set(lane, child, binary.nodes[subtree.index].aabb());
        }
    }
    bvh.nodes.shrink_to_fit();
    bvh
}

/// The subtrees that become one wide node's children: the largest gives way to its own two, until there are four.
fn collapse(binary: &Bvh2, top: usize, leaf_size: usize) -> ArrayVec<Subtree, WIDTH> {
    let subtree = |index| Subtree { index, members: leaf_members(binary, index, leaf_size) };
    let mut children = ArrayVec::from_iter([subtree(top)]);
    while !children.is_full() {
        let area = |lane: usize| binary.nodes[children[lane].index].aabb().half_area();
        let inner_lanes = (0..children.len()).filter(|&lane| children[lane].members.is_none());
        let Some(largest) = inner_lanes.max_by(|&a, &b| area(a).total_cmp(&area(b))) else { break };
        let left = binary.nodes[children.swap_remove(largest).index].first_index as usize;
        children.extend([left, left + 1].map(subtree));
    }
    children
}

/// The boxes below a binary node, if there are no more than `leaf_size`.
fn leaf_members(binary: &Bvh2, top: usize, leaf_size: usize) -> Option<Members> {
    let mut members = Members::new();
    let mut pending = ArrayVec::<usize, { WIDTH + 1 }>::from_iter([top]);
    while let Some(node) = pending.pop().map(|index| &binary.nodes[index]) {
        let first = node.first_index as usize;
        if node.is_leaf() {
            members.push(binary.primitive_indices[first]);
        } else {
            pending.extend([first, first + 1]);
        }
        if members.len() + pending.len() > leaf_size {
            return None;
        }
    }
    Some(members)
}
