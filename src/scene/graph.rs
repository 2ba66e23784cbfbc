//! The scene graph. A change costs work for the subtree that it touches, and for nothing else.

pub use super::node::{Node, NodeId, Serial, SparseNodeMap};
use super::{
    change_log::ChangeLog,
    declaration::Declaration,
    material_overrides::MeshOverrides,
    material_users::MaterialUsers,
    motion_log::MotionLog,
    names::NameIndex,
    node::{Inheritance, NodeStatus, OPAQUE},
    node_values::NodeValues,
    prefetch::{BATCH, prefetch},
    serial_index::SerialIndex,
    world_transforms::WorldTransforms,
};
use crate::model::material::AnimatedUniform;
use glam::DAffine3;
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::{SecondaryMap, SlotMap};
use std::{
    borrow::Cow,
    collections::BTreeMap,
    ops::Index,
    sync::{Arc, OnceLock},
};
use vizir_formats::{Error, ErrorKind, Result, scene::Kind, transform::Transform};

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
    /// The observer's highlight has been put on or taken off, for one picture.
    Observed(NodeId),
}

/// What a numbered step of a path, such as `Bolt#2`, says of a child.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct StepKey {
    parent: NodeId,
    number: u32,
    name: String,
}

/// The key of a staged subscene among its parent's adopted children.
pub(super) const STAGED_KEY: u64 = u64::MAX;

/// A subscene that is being staged.
#[derive(Clone)]
pub(super) struct Staging {
    /// The serial number of its top node.
    pub first: Serial,
    /// Whether deltas report its [bulk](is_bulk) before it is revealed.
    pub reports_early: bool,
    /// In the order of their serial numbers.
    pub nodes: Vec<NodeId>,
    /// The meshes that deltas have reported.
    pub meshes: Vec<NodeId>,
    /// The nodes that deltas have not.
    pub others: Vec<NodeId>,
}

/// Returns whether a node is of the types that make up the bulk of a scene.
pub(super) fn is_bulk(kind: &Kind) -> bool {
    matches!(kind, Kind::Group | Kind::Model(_) | Kind::Mesh(_) | Kind::Joint(_))
}

#[derive(Clone, Default)]
pub struct Graph {
    /// Those that are offstage too: [staged](super::staging) or [retired](super::removal).
    pub(super) nodes: SlotMap<NodeId, Node>,
    root: NodeId,
    pub(super) worlds: WorldTransforms,
    pub(super) by_serial: SerialIndex,
    pub(super) next_serial: Serial,
    pub(super) last_adoption: u64,
    /// The values that each edited node had when it was loaded.
    pub(super) baselines: FxHashMap<NodeId, NodeValues>,
    /// The tops of the subtrees that the next update visits. Some may be gone.
    dirty: Vec<NodeId>,
    moves: ChangeLog<NodeId>,
    events: ChangeLog<NodeEvent>,
    toggles: ChangeLog<NodeId>,
    pub(super) staging: Option<Staging>,
    /// The nodes that wait to be purged, each before its descendants.
    pub(super) retired: Vec<NodeId>,
    /// A token that is replaced when a node comes, goes or gets another parent.
    shape: Arc<()>,
    /// By XML tag and then by serial number. The [bulk](is_bulk) is left out.
    pub(super) by_type: FxHashMap<&'static str, BTreeMap<Serial, NodeId>>,
    pub(super) material_users: MaterialUsers,
    pub(super) adopted_by_step: FxHashMap<StepKey, NodeId>,
    /// Built by the first search by name.
    pub(super) names: OnceLock<NameIndex>,
    /// Whether any node has ever been faded. Until then, readers need not look at opacities.
    has_fades: bool,
    is_daylight: bool,
    pub motion: MotionLog,
    /// The nodes that look different to the [observer](super::observer).
    pub(super) observer_nodes: FxHashSet<NodeId>,
    pub(super) is_observing: bool,
    /// See [`Graph::conceal`]. It takes no memory until that is used.
    concealed: SecondaryMap<NodeId, ()>,
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

/// Adding and re-parenting.
impl Graph {
    /// Makes room for more nodes.
    pub(super) fn reserve(&mut self, count: usize) {
        self.nodes.reserve(count);
    }

    /// Adds a node of a scene file, without its children. The node with no parent is the root.
    pub(super) fn instantiate(&mut self, parent: Option<NodeId>, declaration: Arc<Declaration>) -> NodeId {
        let node = match parent.map(|parent| &self[parent]) {
            Some(parent) => {
                let serial = parent.serial + Serial::from(declaration.parent_offset);
                Node::new(declaration, serial, parent.scope.clone())
            }
            None => Node::new(declaration, self.next_serial, Arc::default()),
        };
        let id = self.insert(node, parent);
        if parent.is_none() {
            self.root = id;
        }
        id
    }

    /// Adds a node as if its file had it as the last child of `parent`.
    #[cfg(test)]
    pub fn add(&mut self, parent: Option<NodeId>, node: &vizir_formats::scene::Node, kind: Kind) -> NodeId {
        let attributes = super::declaration::Attributes { kind, ..Default::default() };
        let mut declaration =
            Declaration::new(node.place.clone(), node.name.clone(), node.transform, attributes.into());
        if let Some(parent) = parent.map(|parent| &mut self.nodes[parent]) {
            declaration.number = parent.child_offsets.len() as u32;
            declaration.parent_offset = (self.next_serial - parent.serial) as u32;
            parent.child_offsets = parent.child_offsets.iter().copied().chain([declaration.parent_offset]).collect();
        }
        self.instantiate(parent, declaration.into())
    }

    /// Makes a node that has no children yet the root of a copy of a scene file.
    pub(super) fn start_scope(&mut self, root: NodeId) {
        let node = &mut self.nodes[root];
        node.scope = Arc::new(node.scope.iter().copied().chain([node.serial]).collect());
    }

    /// Copies the nodes of a freshly loaded graph, with `first` added to their serial numbers and `outer_scope` before
    /// their scopes. Those that are here already stay as they are. The copy of the top has no parent yet. Returns the
    /// handle of each new node.
    pub fn graft(&mut self, other: &Self, first: Serial, outer_scope: &[Serial]) -> SecondaryMap<NodeId, NodeId> {
        let mut ids = SecondaryMap::new();
        let mut scopes: FxHashMap<Option<&Serial>, Arc<Vec<Serial>>> = FxHashMap::default();
        for (own_id, node) in other.iter() {
            if self.by_serial(first + node.serial).is_some() {
                continue;
            }
            let shifted = || outer_scope.iter().copied().chain(node.scope.iter().map(|root| first + root)).collect();
            let scope = scopes.entry(node.scope.last()).or_insert_with(|| Arc::new(shifted()));
            let copy = node.duplicate(first + node.serial, scope.clone());
            let parent = copy.original_parent().and_then(|parent| self.by_serial(parent));
            ids.insert(own_id, self.insert(copy, parent));
        }
        ids
    }

    /// Adds a copy of any graph's node, without its children.
    pub fn copy(&mut self, parent: NodeId, node: &Node) -> NodeId {
        let mut copy = node.duplicate(self.next_serial, self[parent].scope.clone());
        copy.parent_offset = 0;
        copy.child_offsets = Box::default();
        let id = self.insert(copy, None);
        self.adopt(parent, id);
        id
    }

    /// Makes `id` the last child of `parent`, with its local transform unchanged.
    pub fn reparent(&mut self, id: NodeId, parent: NodeId) -> Result<()> {
        if self.lineage(parent).any(|ancestor| ancestor == id) {
            return Err(Error::new(format!("\"{}\" cannot be put below itself", self.path(id))));
        }
        self.check_can_hold(parent)?;
        self.check_depth(parent, self.height(id))?;
        self.adopt(parent, id);
        Ok(())
    }

    /// Like [`Graph::reparent`], with no checks.
    pub fn adopt(&mut self, parent: NodeId, id: NodeId) {
        if self[id].parent != Some(parent) {
            self.motion.note_new_parent(id, &self.nodes[id]);
        }
        let adoption = self.new_adoption();
        self.unlink(id);
        self.link(id, parent, Some(adoption));
    }

    /// Refuses a parent that is a rope, whose own place follows from its ends.
    pub fn check_can_hold(&self, parent: NodeId) -> Result<()> {
        match self[parent].kind {
            Kind::Rope(_) => Err(Error::new(format!("\"{}\" is a rope, and holds no nodes", self[parent].name))),
            _ => Ok(()),
        }
    }

    /// Refuses a new child of `parent` that has `height` levels below it, if those would nest too deep.
    pub fn check_depth(&self, parent: NodeId, height: usize) -> Result<()> {
        if self.lineage(parent).count() + height > MAX_DEPTH {
            let cause = format!("nodes would be nested past the limit of {MAX_DEPTH} deep");
            return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
        }
        Ok(())
    }

    /// Adds a node below its parent in its scene file, if that is given. It needs no update unless the parent does.
    fn insert(&mut self, node: Node, parent: Option<NodeId>) -> NodeId {
        self.next_serial = self.next_serial.max(node.serial + 1);
        self.material_users.add(&node.kind);
        let id = self.store(node, parent);
        self.index_type(id);
        self.log(NodeEvent::Added(id));
        self.reshape();
        id
    }

    /// The part of an insertion that no query can tell of a staged node.
    pub(super) fn store(&mut self, mut node: Node, parent: Option<NodeId>) -> NodeId {
        let serial = node.serial;
        node.parent = parent;
        if self.is_daylight && node.kind.waits_for_dusk() {
            node.edits_mut().is_off_by_day = true;
        }
        node.inherit(&self.inheritance_from(parent), serial >= self.first_staged(), &mut self.worlds);
        if let Some(parent) = parent {
            self.nodes[parent].is_leaf = false;
        }
        let id = self.nodes.insert(node);
        self.by_serial.insert(serial, id);
        if !self[id].name.is_empty() {
            self.index_names(id);
        }
        id
    }

    pub(super) fn index_type(&mut self, id: NodeId) {
        let node = &self.nodes[id];
        if !is_bulk(&node.kind) {
            self.by_type.entry(node.kind.tag()).or_default().insert(node.serial, id);
        }
    }

    pub(super) fn new_adoption(&mut self) -> u64 {
        self.last_adoption += 1;
        self.last_adoption
    }

    /// Links a parentless node to a parent: as an adopted child with a key, or else at its number.
    pub(super) fn link(&mut self, id: NodeId, parent: NodeId, adoption: Option<u64>) {
        self.set_parent(id, Some(parent));
        self.mark_dirty(id).edits_mut().adoption = None;
        self.nodes[parent].is_leaf = false;
        if let Some(key) = adoption {
            self.set_adoption(id, parent, key);
        }
    }

    pub(super) fn set_adoption(&mut self, id: NodeId, parent: NodeId, key: u64) {
        self.nodes[id].edits_mut().adoption = Some(key);
        self.nodes[parent].edits_mut().adopted.insert(key, id);
        self.adopted_by_step.insert(self.step_key(id, parent), id);
    }

    /// Takes a node from its parent.
    pub(super) fn unlink(&mut self, id: NodeId) {
        let Some(parent) = self[id].parent else { return };
        self.unindex_step(id);
        if let Some(key) = self[id].adoption() {
            self.nodes[parent].edits_mut().adopted.remove(&key);
        }
        self.set_parent(id, None);
    }

    pub(super) fn unindex_step(&mut self, id: NodeId) {
        if let Some(parent) = self[id].parent
            && self[id].adoption().is_some_and(|key| key != STAGED_KEY)
        {
            self.adopted_by_step.remove(&self.step_key(id, parent));
        }
    }

    fn set_parent(&mut self, id: NodeId, parent: Option<NodeId>) {
        self.unindex_names(id);
        self.nodes[id].parent = parent;
        self.index_names(id);
        self.reshape();
    }

    fn step_key(&self, id: NodeId, parent: NodeId) -> StepKey {
        StepKey { parent, number: self[id].number, name: self[id].name.clone() }
    }

    pub(super) fn log(&mut self, event: NodeEvent) {
        self.events.trim(MIN_LOG.max(self.nodes.len() / 8));
        self.events.push(event);
    }

    pub(super) fn log_toggled(&mut self, meshes: &[NodeId]) {
        self.toggles.trim(MIN_LOG.max(self.nodes.len() / 2));
        meshes.iter().for_each(|&id| self.toggles.push(id));
    }

    pub(super) fn reshape(&mut self) {
        // Clones the token, and so changes its address, only if somebody holds the old one.
        Arc::make_mut(&mut self.shape);
    }
}

/// Editing nodes, and the log of changes.
impl Graph {
    /// Returns a node to change, and marks its subtree for the next update.
    #[inline]
    pub fn edit(&mut self, id: NodeId) -> &mut Node {
        if !self.nodes[id].edits_mut().has_baseline {
            self.keep_baseline(id);
        }
        if self.motion.is_on() {
            self.motion.note(id, &self.nodes);
        }
        self.mark_dirty(id)
    }

    #[cold]
    fn keep_baseline(&mut self, id: NodeId) {
        let node = &mut self.nodes[id];
        if !std::mem::replace(&mut node.edits_mut().has_baseline, true) {
            self.baselines.insert(id, NodeValues::of(node));
        }
    }

    /// Makes the nodes' present values the baseline that snapshots are relative to, and frees the logs of the loading.
    pub fn accept_edits(&mut self) {
        for (id, _) in self.baselines.drain() {
            self.nodes[id].edits_mut().has_baseline = false;
        }
        self.moves.clear();
        self.events.clear();
    }

    /// Notes where a `load` puts the top node of its subscene. Snapshots do without it, since they have the command.
    pub fn set_loaded_at(&mut self, id: NodeId, local: Transform) {
        self.nodes[id].edits_mut().loaded_at = Some(local.into());
    }

    /// Replaces all of a node's values.
    pub(super) fn set_values(&mut self, id: NodeId, values: &NodeValues) {
        if self[id].overrides() != values.overrides.as_deref() {
            self.log(NodeEvent::Restyled(id));
        }
        self.has_fades |= values.opacity < OPAQUE;
        values.write(self.edit(id));
        self.index_for_observer(id);
    }

    #[inline]
    pub(super) fn mark_dirty(&mut self, id: NodeId) -> &mut Node {
        let node = &mut self.nodes[id];
        if node.status == NodeStatus::Clean {
            node.status = NodeStatus::Dirty;
            self.dirty.push(id);
        }
        node
    }

    /// Fades a node and all below it. `opacity` is from 0 to 1.
    pub fn set_opacity(&mut self, id: NodeId, opacity: f64) {
        self.edit(id).own_opacity = (opacity * f64::from(OPAQUE)).round() as u16;
        self.has_fades |= opacity < 1.0;
    }

    /// Hides a node on this display alone. Snapshots leave that out, so it lasts through a replay's seeks.
    pub fn conceal(&mut self, id: NodeId, is_concealed: bool) {
        let before = if is_concealed { self.concealed.insert(id, ()) } else { self.concealed.remove(id) };
        if before.is_some() != is_concealed {
            self.mark_dirty(id);
        }
    }

    #[inline]
    pub fn is_concealed(&self, id: NodeId) -> bool {
        self.concealed.contains_key(id)
    }

    pub fn has_fades(&self) -> bool {
        self.has_fades
    }

    /// Whether a sky gives daylight, which hides the nodes that wait for dusk.
    pub fn is_daylight(&self) -> bool {
        self.is_daylight
    }

    /// It follows from the sky, and so is no edit that a snapshot keeps.
    pub(super) fn set_daylight(&mut self, is_daylight: bool) {
        if std::mem::replace(&mut self.is_daylight, is_daylight) == is_daylight {
            return;
        }
        let staged = self.staging.iter().flat_map(|staging| staging.others.iter().copied());
        let lights = self.of_type("Light").chain(self.of_type("LightPoints")).chain(staged);
        for id in Vec::from_iter(lights.filter(|&id| self[id].kind.waits_for_dusk())) {
            self.mark_dirty(id).edits_mut().is_off_by_day = is_daylight;
        }
    }

    /// Changes a mesh's material overrides.
    pub fn restyle(&mut self, id: NodeId, change: impl FnOnce(&mut MeshOverrides)) {
        self.keep_baseline(id);
        let edits = self.nodes[id].edits_mut();
        let mut overrides = edits.overrides.take().unwrap_or_default();
        change(&mut overrides);
        edits.overrides = Some(overrides).filter(|overrides| **overrides != MeshOverrides::default());
        self.log(NodeEvent::Restyled(id));
        self.index_for_observer(id);
    }

    /// Changes the components of one of a mesh's uniforms that tracks drive. Snapshots leave these out.
    pub fn animate_uniform(&mut self, id: NodeId, name: String, change: impl FnOnce(&mut AnimatedUniform)) {
        let uniforms = self.nodes[id].edits_mut().animated_uniforms.get_or_insert_default();
        change(uniforms.entry(name).or_default());
        uniforms.retain(|_, components| *components != [None; 4]);
        self.log(NodeEvent::Restyled(id));
    }

    /// Brings world transforms, visibility and opacity up to date.
    pub fn update(&mut self) {
        if self.dirty.is_empty() {
            return;
        }
        self.moves.trim(MIN_LOG.max(self.nodes.len() / 2));
        let first_staged = self.first_staged();
        let mut dirty = std::mem::take(&mut self.dirty);
        let mut pending = Vec::new();
        for tops in dirty.chunks(BATCH) {
            let batch = tops.iter().filter_map(|&top| self.nodes.get(top));
            // Each step needs what the one before has fetched.
            prefetch(batch.clone().map(|node| (node.serial, node.status)));
            prefetch(batch.clone().map(|node| (node.local().translation.x, node.local().shear.z)));
            let with_parents = batch.clone().chain(batch.filter_map(|node| self.nodes.get(node.parent?)));
            prefetch(with_parents.map(|node| self.sample_world(node)));
            for &top in tops {
                pending.extend(self.nodes.get(top).is_some_and(|node| node.status == NodeStatus::Dirty).then_some(top));
                while let Some(id) = pending.pop() {
                    let mut inheritance = self.inheritance_from(self.nodes[id].parent);
                    inheritance.is_visible &= !self.is_concealed(id);
                    let node = &mut self.nodes[id];
                    node.inherit(&inheritance, node.serial >= first_staged, &mut self.worlds);
                    node.status = NodeStatus::Clean;
                    if !node.is_leaf {
                        pending.extend(self.all_children(id));
                    }
                    self.moves.push(id);
                }
            }
        }
        dirty.clear();
        self.dirty = dirty;
    }

    /// Sets the world transform of a leaf, which from then on follows neither its parent nor its local one.
    pub(super) fn override_world(&mut self, id: NodeId, world: DAffine3) {
        let had_own = std::mem::replace(&mut self.nodes[id].edits_mut().has_own_world, true);
        if !had_own || *self.world(id) != world {
            self.worlds.set(&mut self.nodes[id].world, world);
            self.note_move(id);
        }
    }

    /// Has deltas list a node as moved.
    pub(super) fn note_move(&mut self, id: NodeId) {
        self.moves.trim(MIN_LOG.max(self.nodes.len() / 2));
        self.moves.push(id);
    }

    #[inline]
    fn inheritance_from(&self, parent: Option<NodeId>) -> Inheritance {
        parent.map_or(Inheritance::NONE, |parent| self[parent].inheritance())
    }

    /// The [moved](super::delta::SceneDelta::moved) nodes since the caller's `position`, which is brought up to date.
    pub(super) fn changes(&self, position: &mut u64) -> Cow<'_, [NodeId]> {
        self.moves.read(position).map_or_else(|| self.ids().collect(), Cow::Borrowed)
    }

    /// The [toggled](super::delta::SceneDelta::toggled) nodes, as [`Graph::changes`] gives the moved ones.
    pub(super) fn toggles(&self, position: &mut u64) -> Cow<'_, [NodeId]> {
        let is_unstaged = |&id: &NodeId| self[id].serial < self.first_staged();
        self.toggles.read(position).map_or_else(|| self.ids().filter(is_unstaged).collect(), Cow::Borrowed)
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

    /// Like all queries, it knows no node that is offstage. Indexing does.
    #[inline]
    pub fn has(&self, id: NodeId) -> bool {
        self.get(id).is_some()
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id).filter(|node| node.status != NodeStatus::Retired && node.serial < self.first_staged())
    }

    /// World from node, as of the last update.
    #[inline]
    pub fn world(&self, id: NodeId) -> &DAffine3 {
        self.world_of(&self[id])
    }

    /// Like [`Graph::world`], for one of this graph's nodes.
    #[inline]
    pub fn world_of(&self, node: &Node) -> &DAffine3 {
        &self.worlds[node.world]
    }

    /// A value from each cache line of a node's world transform, to prefetch.
    #[inline]
    pub fn sample_world(&self, node: &Node) -> impl Copy + use<> {
        let world = self.world_of(node);
        (world.x_axis.x, world.z_axis.x, world.translation.z)
    }

    /// The least serial number of a staged node, which is above all others.
    #[inline]
    pub fn first_staged(&self) -> Serial {
        self.staging.as_ref().map_or(Serial::MAX, |staging| staging.first)
    }

    /// Whether any node is staged or retired.
    pub fn has_offstage(&self) -> bool {
        self.staging.is_some() || !self.retired.is_empty()
    }

    /// Whether deltas are to add a node, or have.
    pub(super) fn is_reported(&self, id: NodeId) -> bool {
        let Some(node) = self.nodes.get(id).filter(|node| node.status != NodeStatus::Retired) else { return false };
        let staging = self.staging.as_ref().filter(|staging| node.serial >= staging.first);
        staging.is_none_or(|staging| staging.reports_early && is_bulk(&node.kind))
    }

    /// How many nodes there are, without those offstage.
    pub fn node_count(&self) -> usize {
        self.nodes.len() - self.retired.len() - self.staging.as_ref().map_or(0, |staging| staging.nodes.len())
    }

    pub fn by_serial(&self, serial: Serial) -> Option<NodeId> {
        self.by_serial.get(serial).filter(|_| serial < self.first_staged())
    }

    /// The serial number of the next node to be added.
    pub fn next_serial(&self) -> Serial {
        self.next_serial
    }

    /// Every node, offstage too, in no order that a replay would share. This is quicker than [`Graph::iter`].
    pub fn ids(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.nodes.keys()
    }

    /// The nodes of an XML tag such as `Light`, by their serial numbers. Groups, models, meshes and joints are not indexed.
    pub fn of_type(&self, tag: &str) -> impl Iterator<Item = NodeId> + Clone + use<'_> {
        self.by_type.get(tag).into_iter().flat_map(BTreeMap::values).copied()
    }

    /// The number of nodes that [`Graph::of_type`] gives.
    pub fn count_of_type(&self, tag: &str) -> usize {
        self.by_type.get(tag).map_or(0, BTreeMap::len)
    }

    /// The nodes of [`Graph::of_type`] that their files put at or below `top`.
    pub fn of_type_within(&self, tag: &str, top: NodeId) -> impl Iterator<Item = NodeId> + use<'_> {
        let last_child = |node: &Node| self.by_serial(node.serial + Serial::from(*node.child_offsets.last()?));
        let last = std::iter::successors(Some(top), |&id| last_child(&self[id])).last().unwrap_or(top);
        let serials = self[top].serial..=self[last].serial;
        self.by_type.get(tag).into_iter().flat_map(move |nodes| nodes.range(serials.clone())).map(|(_, &id)| id)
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
            pending.extend(self.children(id).rev());
            Some((id, node))
        })
    }

    /// Every node, depth first.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.subtree(self.root)
    }

    /// A node's children: those of its scene file, and then those that were loaded or attached.
    pub fn children(&self, id: NodeId) -> impl DoubleEndedIterator<Item = NodeId> {
        self.all_children(id).filter(|&child| self[child].serial < self.first_staged())
    }

    /// Its children with any that are staged.
    pub(super) fn all_children(&self, id: NodeId) -> impl DoubleEndedIterator<Item = NodeId> {
        let node = &self[id];
        let original = node.child_offsets.iter().filter_map(move |&offset| self.original_child(id, offset));
        original.chain(node.edits.iter().flat_map(|edits| edits.adopted.values().copied()))
    }

    /// A child from the scene file, unless it has been removed or re-parented.
    #[inline]
    fn original_child(&self, parent: NodeId, offset: u32) -> Option<NodeId> {
        let id = self.by_serial.get(self[parent].serial + Serial::from(offset))?;
        (self[id].parent == Some(parent) && self[id].adoption().is_none()).then_some(id)
    }

    /// The child that has a number and a name, which may be empty.
    pub fn numbered_child(&self, parent: NodeId, number: u32, name: &str) -> Option<NodeId> {
        let offset = self[parent].child_offsets.get(number as usize);
        let original = offset.and_then(|&offset| self.original_child(parent, offset));
        let adopted = || self.adopted_by_step.get(&StepKey { parent, number, name: name.into() }).copied();
        original.filter(|&id| self[id].name == name).or_else(adopted)
    }

    /// The node, its parent and so on.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.nodes[id].parent)
    }

    /// How many levels of nodes lie below one.
    pub fn height(&self, id: NodeId) -> usize {
        self.children(id).map(|child| 1 + self.height(child)).max().unwrap_or(0)
    }
}
