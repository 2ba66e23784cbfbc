//! The node hierarchy of a source scene.

use crate::limits::{self, NodeBudget};
use glam::DAffine3;
use std::ops::Index;
use vizir_formats::{Result, SourceLocation, scene::MeshFlags};

/// One occurrence of a node. A subtree that the file instances several times is repeated.
pub struct SourceNode {
    pub place: SourceLocation,
    pub name: Option<String>,
    /// The node by whose name the artist knows what this one holds: itself or an ancestor. It is not always the nearest
    /// with a name, since an exporter may make one up.
    pub named_after: Option<usize>,
    /// Parent from node, without its animation.
    pub transform: DAffine3,
    pub flags: NodeFlags,
    /// The root is its own parent.
    pub parent: usize,
    /// The index after its last descendant.
    pub subtree_end: usize,
}

/// How a node is rendered. All are true by default.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeFlags {
    /// Without its animation. A hidden node's meshes are not drawn or hit, and its lights are off.
    pub visible: bool,
    /// Whether its visibility, still or animated, is also its descendants'. Otherwise it is only that of what it holds.
    pub hides_descendants: bool,
    /// Of the meshes that the node itself holds.
    pub meshes: MeshFlags,
}

impl Default for NodeFlags {
    fn default() -> Self {
        Self { visible: true, hides_descendants: true, meshes: MeshFlags::default() }
    }
}

/// Nodes in depth-first order, so that a node's descendants follow it.
#[derive(Default)]
pub struct NodeTree(pub Vec<SourceNode>);

impl NodeTree {
    /// The node that stands for the scene itself. It has no transform.
    pub const ROOT: usize = 0;

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| Some(child).filter(|&child| child < self[node].subtree_end);
        std::iter::successors(within(node + 1), move |&child| within(self[child].subtree_end))
    }

    /// Returns the node, its parent and so on, without the root.
    pub fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| Some(self[node].parent)).take_while(|&node| node != Self::ROOT)
    }

    /// Returns the scene-from-node transform, without any animation.
    pub fn world_from_node(&self, node: usize) -> DAffine3 {
        self.ancestry(node).fold(DAffine3::IDENTITY, |below, node| self[node].transform * below)
    }

    /// Returns the node's name, else that of its nearest ancestor with one: 3ds Max puts what a node holds into a
    /// nameless child when its pivot is off centre.
    pub fn nearest_name(&self, node: usize) -> Option<&str> {
        self.ancestry(node).find_map(|node| self[node].name.as_deref())
    }

    /// See [`SourceNode::named_after`].
    pub fn object_name(&self, node: usize) -> Option<&str> {
        self[self[node].named_after?].name.as_deref()
    }
}

impl Index<usize> for NodeTree {
    type Output = SourceNode;

    fn index(&self, node: usize) -> &SourceNode {
        &self.0[node]
    }
}

/// What a reader states of a node.
#[derive(Default)]
pub struct NewNode {
    pub place: SourceLocation,
    pub name: Option<String>,
    /// Whether the name was made up, so that what the node holds is [named after](SourceNode::named_after) an ancestor.
    pub has_made_up_name: bool,
    /// Parent from node, without its animation.
    pub transform: DAffine3,
    pub flags: NodeFlags,
}

/// Builds a tree depth first, within the limits of nodes, depth and names. The limit of depth also ends a reader's
/// recursion into a node that holds itself.
pub struct NodeTreeBuilder {
    nodes: Vec<SourceNode>,
    /// The node that gets the next one as its child.
    current: usize,
    depth: usize,
    budget: NodeBudget,
}

impl NodeTreeBuilder {
    /// Starts with the root, which is at `place`, and room for `capacity` nodes.
    pub fn new(place: SourceLocation, capacity: usize) -> Self {
        let mut nodes = Vec::with_capacity(capacity.min(limits::NODES as usize));
        nodes.push(SourceNode {
            place,
            name: None,
            named_after: None,
            transform: DAffine3::IDENTITY,
            flags: NodeFlags::default(),
            parent: NodeTree::ROOT,
            subtree_end: 1,
        });
        Self { nodes, current: NodeTree::ROOT, depth: 0, budget: NodeBudget::default() }
    }

    /// Adds a node and returns its index. Those that are added until it is [closed](Self::close) are its descendants.
    pub fn open(&mut self, node: NewNode) -> Result<usize> {
        let NewNode { place, name, has_made_up_name, transform, flags } = node;
        if self.depth == limits::NODE_DEPTH {
            return Err(place.limit_error(format!("nodes are nested past the limit of {} deep", limits::NODE_DEPTH)));
        }
        self.budget.charge(1, name.as_ref().map_or(0, String::len), &place)?;
        let (index, parent) = (self.nodes.len(), self.current);
        let named_after =
            if name.is_some() && !has_made_up_name { Some(index) } else { self.nodes[parent].named_after };
        self.nodes.push(SourceNode { place, name, named_after, transform, flags, parent, subtree_end: index + 1 });
        self.current = index;
        self.depth += 1;
        Ok(index)
    }

    /// Ends the innermost node that is open.
    pub fn close(&mut self) {
        self.nodes[self.current].subtree_end = self.nodes.len();
        self.current = self.nodes[self.current].parent;
        self.depth -= 1;
    }

    pub fn finish(mut self) -> NodeTree {
        self.nodes[NodeTree::ROOT].subtree_end = self.nodes.len();
        let mut tree = NodeTree(self.nodes);
        // Where no node above has a name of its own, one that was made up must do after all.
        for index in 0..tree.0.len() {
            if tree[index].named_after.is_none() {
                let named = tree.ancestry(index).find(|&node| tree[node].name.is_some());
                tree.0[index].named_after = named;
            }
        }
        tree
    }
}
