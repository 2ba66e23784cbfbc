//! Finds the nodes that a skin's joint names stand for.

use super::{tree::Tree, xml::Element};
use crate::source::{Joint, NodeTree};
use rustc_hash::FxHashMap;

/// The nodes that have each value of one attribute, in order.
struct NodesByValue<'a>(FxHashMap<&'a str, Vec<usize>>);

impl<'a> NodesByValue<'a> {
    fn new(tree: &Tree<'a>, attribute: &str) -> Self {
        let mut nodes = FxHashMap::<_, Vec<usize>>::default();
        for (node, element) in tree.elements.iter().enumerate().skip(1) {
            if let Some(value) = element.attribute(attribute) {
                nodes.entry(value).or_default().push(node);
            }
        }
        Self(nodes)
    }

    fn get(&self, value: &str) -> &[usize] {
        self.0.get(value).map_or(&[], Vec::as_slice)
    }
}

pub struct JointFinder<'a> {
    nodes: &'a NodeTree,
    by_sid: NodesByValue<'a>,
    by_id: NodesByValue<'a>,
    by_name: NodesByValue<'a>,
}

impl<'a> JointFinder<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        let [by_sid, by_id, by_name] = ["sid", "id", "name"].map(|attribute| NodesByValue::new(tree, attribute));
        Self { nodes: &tree.nodes, by_sid, by_id, by_name }
    }

    /// The node of each joint, for the `<instance_controller>` that the node `holder` has.
    pub fn joint_nodes(&self, holder: usize, instance: Element, joints: &[Joint]) -> Vec<Option<usize>> {
        // Where a character is instanced many times, its own skeleton is in the smallest subtree that holds both.
        let nearest = |candidates: &[usize]| {
            self.nodes.ancestry(holder).chain([NodeTree::ROOT]).find_map(|top| self.first_below(top, candidates))
        };
        let root = |link: Element| nearest(self.by_id.get(link.resolve(link.text(), "node")?.attribute("id")?));
        let roots: Vec<usize> = instance.all("skeleton").filter_map(root).collect();
        let below_a_root = |candidates: &[usize]| roots.iter().find_map(|&root| self.first_below(root, candidates));
        let find = |joint: &Joint| {
            let candidates = [&self.by_sid, &self.by_id, &self.by_name].map(|nodes| nodes.get(&joint.name));
            candidates.into_iter().find_map(below_a_root).or_else(|| candidates.into_iter().find_map(nearest))
        };
        joints.iter().map(find).collect()
    }

    /// The first of the sorted `candidates` in the subtree of `top`.
    fn first_below(&self, top: usize, candidates: &[usize]) -> Option<usize> {
        let first = *candidates.get(candidates.partition_point(|&node| node < top))?;
        (first < self.nodes[top].subtree_end).then_some(first)
    }
}
