//! Keeps a BVH up while its leaves come, go and move.
//!
//! The tree is an R-tree (Guttman 1984): all leaves are at one depth, and each node but the root has two to four
//! children. So its height is logarithmic whatever the order of the changes, even if all boxes coincide, and no change
//! waits for a rebuild that earlier ones have made due.

use super::{
    boxes::{Aabb32, MAX_COORDINATE, round_outward},
    bvh::{Bvh, BvhNode, Child, WIDTH},
    work::{self, Work},
};
use crate::model::bounds::Aabb;
use arrayvec::ArrayVec;
use glam::{Vec3, Vec3A};
use rustc_hash::FxHashMap;

/// The share of its longest side by which a box may stray from where it was inserted, and keep its place in the tree.
const LEEWAY: f32 = 0.5;
/// The paths that an insertion follows down. With one, a ground plane's box would draw everything into its own branch.
const BEAM_WIDTH: usize = 4;
/// How much a node's area counts against it in an insertion, beside its growth. Of 0.001, 0.1 and 1, this one left rays the
/// fewest nodes to visit among 100,000 boxes that were added one by one.
const AREA_WEIGHT: f32 = 0.1;
/// When over one leaf in so many needs a new place, building the tree anew is quicker and gives a better one.
const REBUILD_RATIO: usize = 8;

/// A child with its box. It has no padding for SIMD, since a rebuild holds one for each leaf.
#[derive(Clone, Copy)]
struct Branch {
    min: Vec3,
    child: Child,
    max: Vec3,
}

impl Branch {
    #[inline]
    fn new(child: Child, bounds: &Aabb32) -> Self {
        Self { min: bounds.min.into(), child, max: bounds.max.into() }
    }

    #[inline]
    fn bounds(&self) -> Aabb32 {
        Aabb32::new(self.min.into(), self.max.into())
    }

    fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }
}

/// Stands for the node of a leaf that is not in the tree.
const NO_NODE: u32 = u32::MAX;

/// Its owner numbers the leaves, and should keep the numbers dense.
pub struct DynamicBvh {
    bvh: Bvh,
    /// By node. The root's has no meaning.
    parents: Vec<u32>,
    free_nodes: Vec<usize>,
    /// The root's. The nodes that hold leaves are at height 0.
    height: u32,
    /// By leaf, the node that holds it.
    leaf_parents: Vec<u32>,
    /// The box within which a leaf moves by a refit. It is made at the leaf's first move, so most have none.
    leeways: FxHashMap<u32, Aabb32>,
    /// The leaves that are in the tree.
    leaf_count: usize,
}

impl Default for DynamicBvh {
    fn default() -> Self {
        Self {
            bvh: Bvh::default(),
            parents: vec![0],
            free_nodes: Vec::new(),
            height: 0,
            leaf_parents: Vec::new(),
            leeways: FxHashMap::default(),
            leaf_count: 0,
        }
    }
}

impl DynamicBvh {
    pub(super) fn bvh(&self) -> &Bvh {
        &self.bvh
    }

    /// Visits the leaves whose boxes touch a box, for as long as `visit` returns true.
    #[inline]
    pub fn visit_touching(&self, bounds: &Aabb, visit: impl FnMut(usize) -> bool) {
        self.bvh.visit_touching(&round_outward(bounds), visit);
    }

    /// As [`Bvh::visit_nearest`]. Empty boxes are near nothing.
    pub fn visit_nearest(&self, boxes: &[Aabb], reach: f64, visit: impl FnMut(usize, usize) -> f64) {
        let boxes = boxes.iter().enumerate().filter(|(_, bounds)| !bounds.is_empty());
        self.bvh.visit_nearest(boxes.map(|(index, bounds)| (index, round_outward(bounds))), reach, visit);
    }

    /// Returns a leaf's box, rounded outward, if it is in the tree.
    pub fn bounds(&self, leaf: usize) -> Option<Aabb> {
        let Aabb32 { min, max } = self.leaf_bounds(leaf)?;
        Some(Aabb { min: min.as_dvec3(), max: max.as_dvec3() })
    }

    fn leaf_bounds(&self, leaf: usize) -> Option<Aabb32> {
        let parent = *self.leaf_parents.get(leaf).filter(|&&parent| parent != NO_NODE)? as usize;
        Some(self.bvh.nodes[parent].boxes.get(self.lane_of(parent, Child::leaf(leaf as u32))))
    }

    /// Gives leaves their new boxes. One that is new is added, and one whose box is empty or not a number is removed.
    /// A leaf may be listed more than once, with the same box.
    pub fn update(&mut self, changes: impl IntoIterator<Item = (usize, Aabb)>) {
        let mut displaced = Vec::new();
        for (number, bounds) in changes {
            if number >= self.leaf_parents.len() {
                self.leaf_parents.resize(number + 1, NO_NODE);
            }
            let bounds = if bounds.min.cmple(bounds.max).all() { round_outward(&bounds) } else { Aabb32::empty() };
            let leaf = Branch::new(Child::leaf(number as u32), &bounds);
            let parent = self.leaf_parents[number];
            match parent {
                NO_NODE if leaf.is_empty() => {}
                _ if parent != NO_NODE && self.stays(parent as usize, &leaf) => self.refit(parent as usize, leaf),
                _ => displaced.push(leaf),
            }
        }
        if displaced.len() * REBUILD_RATIO > self.leaf_count.max(REBUILD_RATIO * WIDTH) {
            return self.rebuild(displaced);
        }
        for leaf in displaced {
            self.reinsert(leaf);
        }
    }

    /// Returns whether a leaf's new box lets it keep its place in the node `parent`.
    fn stays(&mut self, parent: usize, leaf: &Branch) -> bool {
        if leaf.is_empty() {
            return false;
        }
        let old = self.bvh.nodes[parent].boxes.get(self.lane_of(parent, leaf.child));
        if old == leaf.bounds() {
            return true;
        }
        let leeway = self.leeways.entry(leaf.child.index() as u32).or_insert_with(|| {
            let margin = LEEWAY * old.diagonal().max_element();
            Aabb32::new(old.min - margin, old.max + margin)
        });
        leeway.union(&leaf.bounds()) == *leeway
    }

    /// Takes a leaf out of the tree, and puts it back where its box belongs if it has one.
    fn reinsert(&mut self, leaf: Branch) {
        self.leeways.remove(&(leaf.child.index() as u32));
        let parent = std::mem::replace(&mut self.leaf_parents[leaf.child.index()], NO_NODE);
        if parent != NO_NODE {
            self.detach(parent as usize, 0, leaf.child);
            self.shorten();
            self.leaf_count -= 1;
        }
        if !leaf.is_empty() {
            self.insert(leaf, 0);
            self.leaf_count += 1;
        }
    }

    /// Gives a child of `node` a new box, and its ancestors too for as far as theirs change.
    #[inline]
    fn refit(&mut self, mut node: usize, mut branch: Branch) {
        loop {
            work::count(Work::NodeVisit);
            let lane = self.lane_of(node, branch.child);
            let boxes = &mut self.bvh.nodes[node].boxes;
            if boxes.get(lane) == branch.bounds() {
                return;
            }
            boxes.set(lane, &branch.bounds());
            if node == self.bvh.root {
                return;
            }
            branch = self.branch_of(node);
            node = self.parents[node] as usize;
        }
    }

    fn refit_ancestors(&mut self, node: usize) {
        if node != self.bvh.root {
            self.refit(self.parents[node] as usize, self.branch_of(node));
        }
    }

    /// Adds a branch to the node at `height` where it costs the least area.
    fn insert(&mut self, branch: Branch, height: u32) {
        #[derive(Clone, Copy)]
        struct Candidate {
            node: usize,
            /// The area by which it and its ancestors would grow.
            growth: f32,
            /// That, and a share of its own area.
            cost: f32,
        }

        let mut beam = ArrayVec::<Candidate, { BEAM_WIDTH * WIDTH }>::new();
        beam.push(Candidate { node: self.bvh.root, growth: 0.0, cost: 0.0 });
        for _ in height..self.height {
            for parent in beam.take().into_iter().take(BEAM_WIDTH) {
                work::count(Work::NodeVisit);
                for held in self.branches(parent.node) {
                    let bounds = held.bounds();
                    let grown = half_area(&bounds.union(&branch.bounds()));
                    let growth = parent.growth + (grown - half_area(&bounds));
                    beam.push(Candidate { node: held.child.index(), growth, cost: growth + AREA_WEIGHT * grown });
                }
            }
            beam.sort_unstable_by(|a, b| a.cost.total_cmp(&b.cost));
        }
        self.attach(beam[0].node, branch);
    }

    /// Adds a branch to a node, which is split in two if it is full.
    fn attach(&mut self, node: usize, branch: Branch) {
        let mut branches = ArrayVec::<Branch, { WIDTH + 1 }>::from_iter(self.branches(node));
        branches.push(branch);
        if branches.len() <= WIDTH {
            self.fill(node, &branches);
            return self.refit_ancestors(node);
        }
        let (pair, others) = best_split(&mut branches);
        self.fill(node, others);
        let sibling = self.add_node(pair);
        if node == self.bvh.root {
            self.bvh.root = self.add_node(&[self.branch_of(node), sibling]).child.index();
            self.height += 1;
        } else {
            self.refit_ancestors(node);
            self.attach(self.parents[node] as usize, sibling);
        }
    }

    /// Takes a child from a node at `height`. A node that is left with one child goes too, and that is inserted again.
    fn detach(&mut self, node: usize, height: u32, child: Child) {
        work::count(Work::NodeVisit);
        let lane = self.lane_of(node, child);
        self.bvh.nodes[node].clear(lane);
        match self.only_branch(node) {
            Some(orphan) if node != self.bvh.root => {
                self.detach(self.parents[node] as usize, height + 1, Child::node(node));
                self.free_nodes.push(node);
                self.insert(orphan, height);
            }
            _ => self.refit_ancestors(node),
        }
    }

    /// Drops a root that has only one node below it.
    fn shorten(&mut self) {
        if self.height > 0
            && let Some(branch) = self.only_branch(self.bvh.root)
        {
            self.free_nodes.push(std::mem::replace(&mut self.bvh.root, branch.child.index()));
            self.height -= 1;
        }
    }

    /// Builds the tree anew, from the top down, with the leaves that have new boxes and all others.
    fn rebuild(&mut self, displaced: Vec<Branch>) {
        let mut branches = displaced;
        branches.sort_unstable_by_key(|leaf| leaf.child.index());
        branches.dedup_by_key(|leaf| leaf.child);
        for leaf in &branches {
            self.leaf_parents[leaf.child.index()] = NO_NODE;
        }
        branches.retain(|leaf| !leaf.is_empty());
        let kept = |number: usize| Some(Branch::new(Child::leaf(number as u32), &self.leaf_bounds(number)?));
        branches.extend((0..self.leaf_parents.len()).filter_map(kept));
        self.leeways.clear();
        self.bvh.nodes.clear();
        // Growing copies the nodes, since they are aligned. Room that stays unused is never paged in.
        self.bvh.nodes.reserve(branches.len() / 2);
        self.parents.clear();
        self.free_nodes.clear();
        self.leaf_count = branches.len();
        self.height = branches.len().saturating_sub(1).max(1).ilog(WIDTH);
        self.bvh.root = self.build(&mut branches, self.height).child.index();
    }

    /// Makes a node at `height` over leaves, which its children share evenly.
    fn build(&mut self, leaves: &mut [Branch], height: u32) -> Branch {
        if height == 0 {
            return self.add_node(leaves);
        }
        let child_count = leaves.len().div_ceil(WIDTH.pow(height)).max(2);
        let mut children = ArrayVec::<Branch, WIDTH>::new();
        split_evenly(leaves, child_count, &mut |group| children.push(self.build(group, height - 1)));
        self.add_node(&children)
    }

    fn add_node(&mut self, branches: &[Branch]) -> Branch {
        let node = self.free_nodes.pop().unwrap_or_else(|| {
            self.bvh.nodes.push(BvhNode::EMPTY);
            self.parents.push(0);
            self.parents.len() - 1
        });
        self.fill(node, branches);
        self.branch_of(node)
    }

    /// Replaces a node's children.
    fn fill(&mut self, node: usize, branches: &[Branch]) {
        work::count(Work::NodeVisit);
        self.bvh.nodes[node] = BvhNode::EMPTY;
        for (lane, branch @ Branch { child, .. }) in branches.iter().enumerate() {
            self.bvh.nodes[node].set(lane, *child, &branch.bounds());
            if child.is_leaf() {
                self.leaf_parents[child.index()] = node as u32;
            } else {
                self.parents[child.index()] = node as u32;
            }
        }
    }

    fn branches(&self, node: usize) -> impl Iterator<Item = Branch> {
        let node = &self.bvh.nodes[node];
        node.used_lanes().map(|lane| Branch::new(node.children[lane], &node.boxes.get(lane)))
    }

    fn only_branch(&self, node: usize) -> Option<Branch> {
        let mut branches = self.branches(node);
        branches.next().filter(|_| branches.next().is_none())
    }

    /// A node as its parent should hold it.
    #[inline]
    fn branch_of(&self, node: usize) -> Branch {
        Branch::new(Child::node(node), &self.bvh.nodes[node].boxes.union())
    }

    #[inline]
    fn lane_of(&self, node: usize, child: Child) -> usize {
        let lane = self.bvh.nodes[node].children.iter().position(|&held| held == child);
        lane.expect("a node holds each child that names it as its parent")
    }
}

/// It is finite even for a box without end.
fn half_area(bounds: &Aabb32) -> f32 {
    let size = bounds.diagonal().min(Vec3A::splat(MAX_COORDINATE));
    size.x * (size.y + size.z) + size.y * size.z
}

/// Divides five branches into the two and the three that are cheapest by the surface area heuristic.
fn best_split(branches: &mut [Branch]) -> (&[Branch], &[Branch]) {
    let cost = |pair: &[usize; 2]| {
        let mut groups = [Aabb32::empty(); 2];
        for (index, branch) in branches.iter().enumerate() {
            let group = &mut groups[usize::from(pair.contains(&index))];
            *group = group.union(&branch.bounds());
        }
        3.0 * half_area(&groups[0]) + 2.0 * half_area(&groups[1])
    };
    let pairs = (1..branches.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let cheapest = pairs.map(|pair| (cost(&pair), pair)).min_by(|a, b| a.0.total_cmp(&b.0));
    let [first, second] = cheapest.map_or([0, 1], |(_, pair)| pair);
    branches.swap(0, first);
    branches.swap(1, second);
    branches.split_at(2)
}

/// Divides leaves into `count` groups of even size, by median cuts across the longest extent of their centres.
fn split_evenly(leaves: &mut [Branch], count: usize, each_group: &mut dyn FnMut(&mut [Branch])) {
    if count == 1 {
        return each_group(leaves);
    }
    let mut centres = Aabb32::empty();
    for leaf in leaves.iter() {
        centres.extend(leaf.bounds().center());
    }
    let axis = centres.diagonal().max_position();
    let position = |leaf: &Branch| leaf.min[axis] + leaf.max[axis];
    let cut = leaves.len() * (count / 2) / count;
    leaves.select_nth_unstable_by(cut, |a, b| position(a).total_cmp(&position(b)));
    let (low, high) = leaves.split_at_mut(cut);
    split_evenly(low, count / 2, each_group);
    split_evenly(high, count - count / 2, each_group);
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::DVec3;

    fn touching(bvh: &DynamicBvh, bounds: &Aabb) -> Vec<usize> {
        let mut found = Vec::new();
        bvh.visit_touching(bounds, |other| {
            found.push(other);
            true
        });
        found.sort_unstable();
        found
    }

    #[test]
    fn box_queries_equal_brute_force_after_seeded_changes() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut bvh = DynamicBvh::default();
        let mut boxes = vec![Aabb::EMPTY; 300];
        let mut pair_count = 0;
        for round in 0..300 {
            // Most rounds change a few leaves one by one, and some change enough for a rebuild.
            let change_count = if round % 50 == 49 { 200 } else { random.usize(1..10) };
            let share_removed = if (200..280).contains(&round) { 0.97 } else { 0.15 };
            let mut changes = Vec::new();
            for _ in 0..change_count {
                let leaf = random.usize(..boxes.len());
                let offset = DVec3::from([(); 3].map(|()| random.f64() - 0.5));
                boxes[leaf] = match random.u32(..50) {
                    _ if random.f64() < share_removed => Aabb::EMPTY,
                    0 => Aabb::EVERYWHERE,
                    1..20 if !boxes[leaf].is_empty() => Aabb::around(boxes[leaf].centre() + offset, 1.0),
                    _ => Aabb::around(20.0 * offset, 2.0 * random.f64()),
                };
                changes.push(leaf);
            }
            bvh.update(changes.into_iter().map(|leaf| (leaf, boxes[leaf])));
            let shown = || (0..boxes.len()).filter(|&leaf| !boxes[leaf].is_empty());
            for leaf in shown().skip(round % 10).step_by(10) {
                let wanted: Vec<_> = shown().filter(|&other| boxes[other].touches(&boxes[leaf])).collect();
                assert_eq!(touching(&bvh, &boxes[leaf]), wanted, "round {round}");
                pair_count += wanted.len() - 1;
            }
            assert_eq!(bvh.leaf_count, shown().count());
            assert!(bvh.bvh.nodes.len() - bvh.free_nodes.len() <= bvh.leaf_count.max(1), "round {round}");
        }
        assert!(pair_count > 5000, "{pair_count}");
    }

    #[test]
    fn a_change_costs_the_logarithm_in_any_order() {
        const COUNT: usize = 4096;
        let in_a_row = |index: usize| Aabb::around(DVec3::X * 3.0 * index as f64, 1.0);
        let coincident = |_| Aabb::around(DVec3::ZERO, 1.0);
        let nested = |index: usize| Aabb::around(DVec3::ZERO, 1.0 + index as f64);
        for place in [in_a_row, coincident, nested] {
            let mut bvh = DynamicBvh::default();
            let additions = (0..COUNT).map(|leaf| (leaf, place(leaf)));
            let moves = (0..COUNT).step_by(4).map(|leaf| (leaf, place(COUNT + leaf)));
            let removals = (0..COUNT).map(|leaf| (leaf, Aabb::EMPTY));
            for change in additions.chain(moves).chain(removals) {
                let visits = work::measure(Work::NodeVisit, || bvh.update([change]));
                assert!(visits < 250 && bvh.height <= COUNT.ilog2(), "{visits} visits at height {}", bvh.height);
            }
            assert_eq!(bvh.height, 0);
        }
    }
}
