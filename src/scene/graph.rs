//! The tree of nodes. A change costs work for the subtree that it touches, and for nothing else.

use super::fetch::{BATCH, fetch};
use glam::DAffine3;
use slotmap::SlotMap;
use std::{
    borrow::Cow,
    ops::{Deref, DerefMut, Index},
};
use vizir_formats::{Error, Place, Result, listing, scene::Kind, transform::Transform};

slotmap::new_key_type! {
    /// A node's handle. It carries a generation, so a stale one never names another node.
    pub struct NodeId;
}

/// Moving a node reads these fields, which are kept together. The others are reached through it as if they were its own.
#[repr(C)]
pub struct Node {
    parent: Option<NodeId>,
    /// Its own switch; a hidden ancestor hides it too.
    pub visible: bool,
    shown: bool,
    dirty: bool,
    is_leaf: bool,
    pub local: Transform,
    world: DAffine3,
    about: Box<About>,
}

pub struct About {
    pub place: Place,
    pub name: String,
    pub kind: Kind,
    /// The application's own `<Attachment>` element.
    pub attachment: Option<String>,
    /// The name by which a clip drives it, if that is not its own.
    pub track: Option<String>,
    children: Vec<NodeId>,
}

impl Deref for Node {
    type Target = About;

    fn deref(&self) -> &About {
        &self.about
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut About {
        &mut self.about
    }
}

impl Node {
    /// World from node, as of the last [`Graph::update`].
    pub fn world(&self) -> &DAffine3 {
        &self.world
    }

    /// A value from each cache line of what [`Node::world`] and [`Node::is_shown`] read, to [`fetch`].
    #[inline]
    pub fn sample(&self) -> impl Copy + use<> {
        (self.shown, self.world.x_axis.x, self.world.z_axis.x, self.world.translation.z)
    }

    /// Whether it and all its ancestors are visible, as of the last [`Graph::update`].
    pub fn is_shown(&self) -> bool {
        self.shown
    }
}

#[derive(Default)]
pub struct Graph {
    nodes: SlotMap<NodeId, Node>,
    root: NodeId,
    dirty: Vec<NodeId>,
    /// How many updates have changed something, and what the last of them changed.
    revision: u64,
    changed: Vec<NodeId>,
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    /// Adds a node of a scene file, without its children. The node with no parent is the root.
    pub fn add(&mut self, parent: Option<NodeId>, stated: &vizir_formats::scene::Node, kind: Kind) -> NodeId {
        let (place, name) = (stated.place.clone(), stated.name.clone());
        let (attachment, track) = (stated.attachment.clone(), stated.track.clone());
        let id = self.nodes.insert(Node {
            parent,
            visible: true,
            shown: true,
            dirty: false,
            is_leaf: true,
            local: stated.transform,
            world: DAffine3::IDENTITY,
            about: About { place, name, kind, attachment, track, children: Vec::new() }.into(),
        });
        match parent {
            Some(parent) => self.adopt(parent, id),
            None => self.root = id,
        }
        self.edit(id);
        id
    }

    fn adopt(&mut self, parent: NodeId, child: NodeId) {
        self.nodes[parent].children.push(child);
        self.nodes[parent].is_leaf = false;
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id)
    }

    /// Gives a node to change, and marks its subtree for the next update.
    #[inline]
    pub fn edit(&mut self, id: NodeId) -> &mut Node {
        let node = &mut self.nodes[id];
        if !std::mem::replace(&mut node.dirty, true) {
            self.dirty.push(id);
        }
        node
    }

    /// Makes `id` a child of `parent`, with its local transform unchanged.
    pub fn reparent(&mut self, id: NodeId, parent: NodeId) -> Result<()> {
        if self.lineage(parent).any(|ancestor| ancestor == id) {
            return Err(Error::new(format!("\"{}\" cannot be put below itself", self.path(id))));
        }
        if let Some(old) = self.edit(id).parent.replace(parent) {
            self.nodes[old].children.retain(|&child| child != id);
        }
        self.adopt(parent, id);
        Ok(())
    }

    /// Brings world transforms and visibility up to date.
    pub fn update(&mut self) {
        if self.dirty.is_empty() {
            return;
        }
        self.revision += 1;
        self.changed.clear();
        let (mut dirty, mut pending) = (std::mem::take(&mut self.dirty), Vec::new());
        for tops in dirty.chunks(BATCH) {
            let own = tops.iter().map(|&top| &self.nodes[top]);
            fetch(own.clone().map(|node| (node.local.scale.x, node.sample())));
            let parents = own.filter_map(|node| self.nodes.get(node.parent?));
            fetch(parents.map(Node::sample));
            for &top in tops {
                pending.extend(self.nodes[top].dirty.then_some(top));
                while let Some(id) = pending.pop() {
                    let above =
                        self.nodes[id].parent.map(|parent| (self.nodes[parent].world, self.nodes[parent].shown));
                    let ((world, shown), node) = (above.unwrap_or((DAffine3::IDENTITY, true)), &mut self.nodes[id]);
                    (node.world, node.shown, node.dirty) =
                        (world * node.local.to_affine(), shown && node.visible, false);
                    if !node.is_leaf {
                        pending.extend(&node.children);
                    }
                    self.changed.push(id);
                }
            }
        }
        dirty.clear();
        self.dirty = dirty;
    }

    /// The nodes that may have changed since the caller's `seen` revision, which is brought up to date.
    pub fn changes(&self, seen: &mut u64) -> Cow<'_, [NodeId]> {
        match self.revision - std::mem::replace(seen, self.revision) {
            0 => Cow::default(),
            1 => Cow::Borrowed(&self.changed),
            _ => self.nodes.keys().collect(),
        }
    }

    /// A node and its descendants, in the order of the scene file.
    pub fn subtree(&self, top: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        let mut pending = vec![top];
        std::iter::from_fn(move || {
            let id = pending.pop()?;
            let node = self.nodes.get(id)?;
            pending.extend(node.children.iter().rev());
            Some((id, node))
        })
    }

    /// Every node, in the order of the scene file.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.subtree(self.root)
    }

    /// The node, its parent and so on.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.nodes[id].parent)
    }

    /// The names from the root down to the node, with `/` between them.
    pub fn path(&self, id: NodeId) -> String {
        let names = self.lineage(id).map(|id| self.nodes[id].name.as_str()).filter(|name| !name.is_empty());
        names.collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>().join("/")
    }

    /// The one node that has this name, or whose path ends in these names.
    pub fn find(&self, wanted: &str) -> Result<NodeId> {
        let matches = |&(id, node): &(NodeId, &Node)| {
            let ends_path = || {
                let path = self.path(id);
                path == wanted || path.strip_suffix(wanted).is_some_and(|rest| rest.ends_with('/'))
            };
            !node.name.is_empty() && wanted.ends_with(&node.name) && ends_path()
        };
        let mut found: Vec<NodeId> = self.iter().filter(matches).map(|(id, _)| id).collect();
        // An importer names a camera or light after the node that holds it; the outer one is meant.
        let all = found.clone();
        found.retain(|&id| self.nodes[id].parent.is_none_or(|parent| all.len() > 64 || !all.contains(&parent)));
        match found[..] {
            [only] => Ok(only),
            [] => Err(Error::new(format!("no node is named \"{wanted}\""))),
            _ => {
                let paths = listing(found.iter().take(5).map(|&id| self.path(id)));
                Err(Error::new(format!("{} nodes are named \"{wanted}\"; give a path, such as: {paths}", found.len())))
            }
        }
    }
}
