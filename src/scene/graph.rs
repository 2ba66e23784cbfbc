//! The scene graph. A change costs work for the subtree that it touches, and for nothing else.

pub use super::node::{Node, NodeId, Serial};
use super::{
    change_log::ChangeLog,
    material_overrides::MeshOverrides,
    material_users::MaterialUsers,
    names::{NameIndex, NameKey},
    node::{Children, NodeData, OPAQUE},
    node_values::NodeValues,
    prefetch::{BATCH, prefetch},
};
use glam::DAffine3;
use rustc_hash::FxHashMap;
use slotmap::{Key, SecondaryMap, SlotMap};
use std::{
    borrow::Cow,
    collections::BTreeMap,
    ops::Index,
    sync::{Arc, OnceLock},
};
use vizir_formats::{Error, ErrorKind, Result, scene::Kind};

/// How deep nodes nest, through references too.
pub const MAX_DEPTH: usize = 400;

/// The fewest entries that a log keeps, however small the graph.
const MIN_LOG: usize = 1024;

/// An entry of the log from which [deltas](super::delta) are made.
#[derive(Clone, Copy)]
pub enum NodeEvent {
    Added(NodeId),
    Removed(NodeId),
    Restyled(NodeId),
}

/// What a numbered step of a path, such as `Bolt#2`, says of a child.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct StepKey {
    parent: NodeId,
    number: u32,
    name: String,
}

#[derive(Clone, Default)]
pub struct Graph {
    nodes: SlotMap<NodeId, Node>,
    root: NodeId,
    by_serial: FxHashMap<Serial, NodeId>,
    pub(super) next_serial: Serial,
    pub(super) last_adoption: u64,
    /// The values that each edited node had when it was loaded.
    pub(super) baselines: FxHashMap<NodeId, NodeValues>,
    /// The tops of the subtrees that the next update visits. Some may be gone.
    dirty: Vec<NodeId>,
    moves: ChangeLog<NodeId>,
    events: ChangeLog<NodeEvent>,
    /// A token that is replaced when a node comes, goes or gets another parent.
    shape: Arc<()>,
    /// By XML tag and then by serial number. The types that make up the bulk of a scene are left out.
    by_type: FxHashMap<&'static str, BTreeMap<Serial, NodeId>>,
    material_users: MaterialUsers,
    pub(super) adopted_by_step: FxHashMap<StepKey, NodeId>,
    /// Built by the first search by name.
    names: OnceLock<NameIndex>,
    /// Whether any node has ever been faded. Until then, readers need not look at opacities.
    has_fades: bool,
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

/// Adding, removing and re-parenting.
impl Graph {
    /// Adds a node of a scene file, without its children. The node with no parent is the root.
    pub fn add(&mut self, parent: Option<NodeId>, declared: &vizir_formats::scene::Node, kind: Kind) -> NodeId {
        let data = NodeData {
            place: declared.place.clone(),
            name: declared.name.clone(),
            serial: self.next_serial,
            original_parent: parent.map(|parent| self[parent].serial),
            number: parent.map_or(0, |parent| self[parent].children.original.len() as u32),
            kind,
            attachment: declared.attachment.clone(),
            track: declared.track.clone(),
            scope: parent.map(|parent| self[parent].scope.clone()).unwrap_or_default(),
            overrides: None,
            adoption: None,
            children: Children::default(),
        };
        let id = self.insert(Node::new(declared.transform, data));
        match parent {
            Some(parent) => self.link(id, parent, None),
            None => self.root = id,
        }
        id
    }

    /// Makes a node that has no children yet the root of a copy of a scene file.
    pub fn start_scope(&mut self, root: NodeId) {
        let node = &mut self.nodes[root];
        node.scope = node.scope.iter().copied().chain([node.serial]).collect();
    }

    /// Copies the nodes of a freshly loaded graph, with `first` added to their serial numbers and `outer_scope` before
    /// their scopes. Those that are here already stay as they are. The copy of the top has no parent yet. Returns the
    /// handle of each new node.
    pub fn graft(&mut self, other: &Self, first: Serial, outer_scope: &[Serial]) -> SecondaryMap<NodeId, NodeId> {
        let mut ids = SecondaryMap::new();
        let mut scopes: FxHashMap<Option<&Serial>, Arc<[Serial]>> = FxHashMap::default();
        for (own_id, node) in other.iter() {
            if self.by_serial(first + node.serial).is_some() {
                continue;
            }
            let shifted = || outer_scope.iter().copied().chain(node.scope.iter().map(|root| first + root)).collect();
            let original_parent = node.original_parent.map(|parent| first + parent);
            let data = NodeData {
                serial: first + node.serial,
                original_parent,
                scope: scopes.entry(node.scope.last()).or_insert_with(shifted).clone(),
                children: Children::default(),
                ..NodeData::clone(node)
            };
            let id = self.insert(Node::new(node.local, data));
            if let Some(parent) = original_parent.and_then(|parent| self.by_serial(parent)) {
                self.link(id, parent, None);
            }
            ids.insert(own_id, id);
        }
        ids
    }

    /// Adds a copy of any graph's node, without its children.
    pub fn copy(&mut self, parent: NodeId, node: &Node) -> NodeId {
        let data = NodeData {
            serial: self.next_serial,
            original_parent: None,
            scope: self[parent].scope.clone(),
            children: Children::default(),
            ..NodeData::clone(node)
        };
        let id = self.insert(Node::new(node.local, data));
        self.adopt(parent, id);
        id
    }

    /// Removes a node and its subtree, and returns the nodes.
    pub fn remove(&mut self, top: NodeId) -> Vec<(NodeId, Node)> {
        let ids: Vec<NodeId> = self.subtree(top).map(|(id, _)| id).collect();
        let mut removed = Vec::with_capacity(ids.len());
        // Children go first, since their keys in the indexes are made from their ancestors.
        for &id in ids.iter().rev() {
            self.unlink(id);
            self.unindex_names(id);
            let Some(node) = self.nodes.remove(id) else { continue };
            self.by_serial.remove(&node.serial);
            self.baselines.remove(&id);
            if let Some(same_type) = self.by_type.get_mut(node.kind.tag()) {
                same_type.remove(&node.serial);
            }
            self.material_users.remove(&node.kind);
            self.log(NodeEvent::Removed(id));
            removed.push((id, node));
        }
        removed
    }

    /// Makes `id` the last child of `parent`, with its local transform unchanged.
    pub fn reparent(&mut self, id: NodeId, parent: NodeId) -> Result<()> {
        if self.lineage(parent).any(|ancestor| ancestor == id) {
            return Err(Error::new(format!("\"{}\" cannot be put below itself", self.path(id))));
        }
        self.check_depth(parent, self.height(id))?;
        self.adopt(parent, id);
        Ok(())
    }

    /// Like [`Graph::reparent`], with no checks.
    pub fn adopt(&mut self, parent: NodeId, id: NodeId) {
        let adoption = self.new_adoption();
        self.unlink(id);
        self.link(id, parent, Some(adoption));
    }

    /// Refuses a new child of `parent` that has `height` levels below it, if those would nest too deep.
    pub fn check_depth(&self, parent: NodeId, height: usize) -> Result<()> {
        if self.lineage(parent).count() + height > MAX_DEPTH {
            let cause = format!("nodes would be nested past the limit of {MAX_DEPTH} deep");
            return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
        }
        Ok(())
    }

    fn insert(&mut self, node: Node) -> NodeId {
        self.next_serial = self.next_serial.max(node.serial + 1);
        let id = self.nodes.insert(node);
        let node = &self.nodes[id];
        if !matches!(node.kind, Kind::Group | Kind::Model(_) | Kind::Mesh(_) | Kind::Joint(_)) {
            self.by_type.entry(node.kind.tag()).or_default().insert(node.serial, id);
        }
        self.by_serial.insert(node.serial, id);
        self.material_users.add(&node.kind);
        self.index_names(id);
        self.log(NodeEvent::Added(id));
        self.mark_dirty(id);
        id
    }

    fn new_adoption(&mut self) -> u64 {
        self.last_adoption += 1;
        self.last_adoption
    }

    /// Links a parentless node to a parent: as an adopted child with a key, or else at its number.
    pub(super) fn link(&mut self, id: NodeId, parent: NodeId, adoption: Option<u64>) {
        self.set_parent(id, Some(parent));
        let node = self.mark_dirty(id);
        node.adoption = adoption;
        let number = node.number as usize;
        if adoption.is_some() {
            self.adopted_by_step.insert(self.step_key(id, parent), id);
        }
        let parent = &mut self.nodes[parent];
        parent.is_leaf = false;
        let Children { original, adopted } = &mut parent.children;
        if let Some(key) = adoption {
            adopted.insert(key, id);
        } else {
            original.resize(original.len().max(number + 1), NodeId::null());
            original[number] = id;
        }
    }

    /// Takes a node from its parent.
    pub(super) fn unlink(&mut self, id: NodeId) {
        let Some(parent) = self[id].parent else { return };
        match self[id].adoption {
            Some(key) => {
                self.adopted_by_step.remove(&self.step_key(id, parent));
                self.nodes[parent].children.adopted.remove(&key);
            }
            None => {
                let number = self[id].number as usize;
                self.nodes[parent].children.original[number] = NodeId::null();
            }
        }
        self.set_parent(id, None);
    }

    fn set_parent(&mut self, id: NodeId, parent: Option<NodeId>) {
        self.unindex_names(id);
        self.nodes[id].parent = parent;
        self.index_names(id);
        self.reshape();
    }

    fn index_names(&mut self, id: NodeId) {
        for (key, named) in self.name_keys_from(id) {
            self.names.get_mut().and_then(|names| names.0.insert(key, named));
        }
    }

    fn unindex_names(&mut self, id: NodeId) {
        for (key, _) in self.name_keys_from(id) {
            self.names.get_mut().and_then(|names| names.0.remove(&key));
        }
    }

    fn step_key(&self, id: NodeId, parent: NodeId) -> StepKey {
        StepKey { parent, number: self[id].number, name: self[id].name.clone() }
    }

    fn log(&mut self, event: NodeEvent) {
        self.events.trim(MIN_LOG.max(self.nodes.len() / 8));
        self.events.push(event);
    }

    fn reshape(&mut self) {
        // Clones the token, and so changes its address, only if somebody holds the old one.
        Arc::make_mut(&mut self.shape);
    }
}

/// Editing nodes, and the log of changes.
impl Graph {
    /// Returns a node to change, and marks its subtree for the next update.
    #[inline]
    pub fn edit(&mut self, id: NodeId) -> &mut Node {
        if !self.nodes[id].is_edited {
            self.keep_baseline(id);
        }
        self.mark_dirty(id)
    }

    #[cold]
    fn keep_baseline(&mut self, id: NodeId) {
        let node = &mut self.nodes[id];
        if !std::mem::replace(&mut node.is_edited, true) {
            self.baselines.insert(id, NodeValues::of(node));
        }
    }

    /// Makes the nodes' present values the baseline that snapshots are relative to.
    pub fn accept_edits(&mut self) {
        for (id, _) in self.baselines.drain() {
            self.nodes[id].is_edited = false;
        }
    }

    /// Replaces all of a node's values.
    pub(super) fn set_values(&mut self, id: NodeId, values: &NodeValues) {
        if self[id].overrides != values.overrides {
            self.log(NodeEvent::Restyled(id));
        }
        self.has_fades |= values.opacity < OPAQUE;
        values.write(self.edit(id));
    }

    #[inline]
    fn mark_dirty(&mut self, id: NodeId) -> &mut Node {
        let node = &mut self.nodes[id];
        if !std::mem::replace(&mut node.dirty, true) {
            self.dirty.push(id);
        }
        node
    }

    /// Fades a node and all below it. `opacity` is from 0 to 1.
    pub fn set_opacity(&mut self, id: NodeId, opacity: f64) {
        self.edit(id).own_opacity = (opacity * f64::from(OPAQUE)).round() as u16;
        self.has_fades |= opacity < 1.0;
    }

    pub fn has_fades(&self) -> bool {
        self.has_fades
    }

    /// Changes a mesh's material overrides.
    pub fn restyle(&mut self, id: NodeId, change: impl FnOnce(&mut MeshOverrides)) {
        self.keep_baseline(id);
        let node = &mut self.nodes[id];
        let mut overrides = node.overrides.take().unwrap_or_default();
        change(&mut overrides);
        node.overrides = Some(overrides).filter(|overrides| **overrides != MeshOverrides::default());
        self.log(NodeEvent::Restyled(id));
    }

    /// Brings world transforms, visibility and opacity up to date.
    pub fn update(&mut self) {
        if self.dirty.is_empty() {
            return;
        }
        self.moves.trim(MIN_LOG.max(self.nodes.len() / 2));
        let mut dirty = std::mem::take(&mut self.dirty);
        let mut pending = Vec::new();
        for tops in dirty.chunks(BATCH) {
            let batch = tops.iter().filter_map(|&top| self.nodes.get(top));
            prefetch(batch.clone().map(|node| (node.local.scale.x, node.sample())));
            prefetch(batch.filter_map(|node| self.nodes.get(node.parent?)).map(Node::sample));
            for &top in tops {
                pending.extend(self.nodes.get(top).is_some_and(|node| node.dirty).then_some(top));
                while let Some(id) = pending.pop() {
                    let parent = self.nodes[id].parent.map(|parent| &self.nodes[parent]);
                    let world_from_parent = parent.map_or(DAffine3::IDENTITY, |parent| parent.world);
                    let is_parent_shown = parent.is_none_or(|parent| parent.shown);
                    let parent_opacity = u32::from(parent.map_or(OPAQUE, |parent| parent.opacity));
                    let node = &mut self.nodes[id];
                    node.world = world_from_parent * node.local.to_affine();
                    node.opacity = (parent_opacity * u32::from(node.own_opacity) / u32::from(OPAQUE)) as u16;
                    node.shown = is_parent_shown && node.visible && node.opacity > 0;
                    node.dirty = false;
                    if !node.is_leaf {
                        pending.extend(node.children.iter());
                    }
                    self.moves.push(id);
                }
            }
        }
        dirty.clear();
        self.dirty = dirty;
    }

    /// The [moved](super::delta::SceneDelta::moved) nodes since the caller's `position`, which is brought up to date.
    pub fn changes(&self, position: &mut u64) -> Cow<'_, [NodeId]> {
        self.moves.read(position).map_or_else(|| self.ids().collect(), Cow::Borrowed)
    }

    pub(super) fn events(&self) -> &ChangeLog<NodeEvent> {
        &self.events
    }

    /// A token that stays the same while no node comes, goes or gets another parent.
    pub fn shape(&self) -> &Arc<()> {
        &self.shape
    }
}

/// Queries.
impl Graph {
    pub fn root(&self) -> NodeId {
        self.root
    }

    #[inline]
    pub fn has(&self, id: NodeId) -> bool {
        self.nodes.contains_key(id)
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id)
    }

    pub fn by_serial(&self, serial: Serial) -> Option<NodeId> {
        self.by_serial.get(&serial).copied()
    }

    /// The serial number of the next node to be added.
    pub fn next_serial(&self) -> Serial {
        self.next_serial
    }

    /// Every node, in no order that a replay would share. This is quicker than [`Graph::iter`].
    pub fn ids(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.nodes.keys()
    }

    /// The nodes of an XML tag such as `Light`, by their serial numbers. Groups, models, meshes and joints are not indexed.
    pub fn of_type(&self, tag: &str) -> impl Iterator<Item = NodeId> + Clone + use<'_> {
        self.by_type.get(tag).into_iter().flat_map(BTreeMap::values).copied()
    }

    pub fn material_users(&self) -> &MaterialUsers {
        &self.material_users
    }

    /// A node and its descendants, depth first.
    pub fn subtree(&self, top: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        let mut pending = vec![top];
        std::iter::from_fn(move || {
            let id = pending.pop()?;
            let node = self.nodes.get(id)?;
            pending.extend(node.children.iter().rev());
            Some((id, node))
        })
    }

    /// Every node, depth first.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.subtree(self.root)
    }

    /// A node's children: those of its scene file, and then those that were loaded or attached.
    pub fn children(&self, id: NodeId) -> impl DoubleEndedIterator<Item = NodeId> {
        self.nodes[id].children.iter()
    }

    /// The child that has a number and a name, which may be empty.
    pub fn numbered_child(&self, parent: NodeId, number: u32, name: &str) -> Option<NodeId> {
        let original = self[parent].children.original.get(number as usize).copied();
        let adopted = || self.adopted_by_step.get(&StepKey { parent, number, name: name.into() }).copied();
        original.filter(|&id| self.get(id).is_some_and(|child| child.name == name)).or_else(adopted)
    }

    /// The node, its parent and so on.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.nodes[id].parent)
    }

    /// How many levels of nodes lie below one.
    pub fn height(&self, id: NodeId) -> usize {
        self.children(id).map(|child| 1 + self.height(child)).max().unwrap_or(0)
    }

    /// The names from the root down to the node, with `/` between them. Other nodes may have the same.
    pub fn path(&self, id: NodeId) -> String {
        let mut names: Vec<&str> = self.names_upwards(id).collect();
        names.reverse();
        names.join("/")
    }

    /// The names in a node's lineage that are not empty.
    pub(super) fn names_upwards(&self, id: NodeId) -> impl Iterator<Item = &str> {
        self.lineage(id).map(|id| self[id].name.as_str()).filter(|name| !name.is_empty())
    }

    /// The nodes whose path is one name longer than this one's.
    pub fn named_children(&self, id: NodeId) -> Vec<NodeId> {
        self.children(id).flat_map(|child| self.nearest_named(child)).collect()
    }

    /// The [`Graph::named_children`] that have the given name.
    pub fn children_named<'a>(&'a self, parent: NodeId, name: &'a str) -> impl Iterator<Item = NodeId> + 'a {
        let candidates = self.names().candidates_below(name, self.named_serial(Some(parent)));
        candidates.filter(move |&id| self[id].name == name && self.lineage(id).skip(1).any(|above| above == parent))
    }

    /// The node if it has a name, or else its named children.
    fn nearest_named(&self, id: NodeId) -> Vec<NodeId> {
        if self[id].name.is_empty() { self.named_children(id) } else { vec![id] }
    }

    /// The serial number of the first node of a lineage that has a name.
    fn named_serial(&self, id: Option<NodeId>) -> Option<u64> {
        self.lineage(id?).map(|id| &self[id]).find(|node| !node.name.is_empty()).map(|node| node.serial)
    }

    fn name_key(&self, id: NodeId) -> (NameKey, NodeId) {
        let node = &self[id];
        (NameKey::new(&node.name, self.named_serial(node.parent), node.serial), id)
    }

    /// The entries of the name index that depend on a node's parent. There are none until the index is made.
    fn name_keys_from(&self, id: NodeId) -> Vec<(NameKey, NodeId)> {
        let named = self.names.get().map(|_| self.nearest_named(id)).unwrap_or_default();
        named.into_iter().map(|id| self.name_key(id)).collect()
    }

    pub(super) fn names(&self) -> &NameIndex {
        let named = || self.ids().filter(|&id| !self[id].name.is_empty());
        self.names.get_or_init(|| NameIndex(named().map(|id| self.name_key(id)).collect()))
    }
}
