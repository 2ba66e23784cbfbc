//! The node hierarchy of a source scene.

use glam::DAffine3;
use std::ops::Index;
use vizir_formats::SourceLocation;

/// One occurrence of a node. A subtree that the file instances several times is repeated.
pub struct SourceNode {
    pub place: SourceLocation,
    pub name: Option<String>,
    /// The node by whose name the artist knows what this one holds: itself or an ancestor. It is not always the nearest
    /// with a name, since an exporter may make one up.
    pub named_after: Option<usize>,
    /// Parent from node, without its animation.
    pub transform: DAffine3,
    /// The root is its own parent.
    pub parent: usize,
    /// The index after its last descendant.
    pub subtree_end: usize,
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
