//! Puts subscenes into a scene, and takes nodes out. Both cost in proportion to the nodes that come or go.

use super::{
    defined::is_defined_resource,
    scene::{Scene, unit},
    subscene::{LoadContext, LoadedSubscene, Subscene, SubsceneRecord},
};
use crate::{
    animation::{cameras, tracked::Value},
    command::{Add, Set},
    scene::{
        graph::{Graph, NodeId, Serial},
        load::File,
        pictures::check_picture_limits,
        world::World,
    },
};
use glam::DVec3;
use std::{ops::Range, sync::Arc};
use vizir_formats::{
    Error, ErrorKind, Result,
    scene::{MAX_NODES, NodeValue},
    transform::Transform,
};

/// The most nodes that come or go in one step of a running scene, where that can be helped.
pub const SLICE_NODES: usize = 1000;

/// A large subscene's serial numbers start at a multiple of this. So they mostly stay the same while it is staged and
/// small ones are added.
const SERIAL_ALIGNMENT: Serial = 8192;

/// Returns whether so many nodes are worth staging, or purging in slices.
pub fn is_large(node_count: usize) -> bool {
    node_count > 2 * SLICE_NODES
}

impl Scene {
    pub(crate) fn load_context(&self) -> LoadContext {
        LoadContext {
            world: self.world.without_nodes(),
            hasher: self.hasher.clone(),
            texture_folders: self.source.import.textures.clone(),
        }
    }

    /// Refuses a subscene that would take the scene past a limit, whose ropes lack an end, or whose definitions were freed
    /// while it was read.
    pub(crate) fn check_insertion(&self, parent: NodeId, subscene: &LoadedSubscene) -> Result<()> {
        if subscene.content.names.iter().any(|name| is_defined_resource(name) && !self.world.content.has(name)) {
            let cause = "its mesh or material was freed while the node was being loaded";
            return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
        }
        if (self.world.graph.node_count() + subscene.node_count()) as u64 > MAX_NODES {
            let cause = format!("the scene would be past the limit of {MAX_NODES} nodes");
            return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
        }
        check_picture_limits(Some(&self.world.graph), &subscene.world.graph)?;
        self.world.graph.check_can_hold(parent)?;
        subscene.world.graph.ties_to_host(&self.world.graph, parent, 0)?;
        self.world.graph.check_depth(parent, subscene.height)
    }

    /// The serial numbers that a subscene would get now. They follow from the state, whether or not it is staged first.
    pub(super) fn serials_for(&self, subscene: &LoadedSubscene) -> Range<Serial> {
        let alignment = if is_large(subscene.node_count()) { SERIAL_ALIGNMENT } else { 1 };
        let first = self.world.graph.next_serial().next_multiple_of(alignment);
        first..first + subscene.world.graph.next_serial()
    }

    /// Inserts the subscene of a command below a node, and returns its top node. Either all of it is staged there, or its
    /// serial numbers lie before those of the staged nodes.
    pub(crate) fn insert(&mut self, parent: NodeId, mut subscene: LoadedSubscene, source: &Add) -> NodeId {
        let serials = self.serials_for(&subscene);
        let first = serials.start;
        let outer_scope = self.world.graph[parent].scope.to_vec();
        let record = SubsceneRecord { source: Some(source.clone()), serials, outer_scope, removed: Default::default() };
        let ties = subscene.world.graph.ties_to_host(&self.world.graph, parent, first).unwrap_or_default();
        let is_staged = first == self.world.graph.first_staged();
        let files = if is_staged { self.reveal(&mut subscene, record) } else { self.graft(&mut subscene, record) };
        let top = self.world.graph.by_serial(first).unwrap_or(parent);
        let placement = source.placement();
        if !is_staged {
            self.world.graph.adopt(parent, top);
            set_values(&mut self.world.graph, top, &placement);
        }
        self.release_from_clip(top, &placement);
        ties.iter().for_each(|tie| self.world.graph.tie(tie));
        // The camera tracks are tied to the top node's transform.
        self.world.update();
        let new_cameras = cameras::collect(&self.world.graph, &files);
        if !new_cameras.is_empty() {
            self.cameras = cameras::join(&self.cameras, new_cameras);
        }
        if is_staged {
            // Letting go of so many nodes takes milliseconds.
            let graph = subscene.world.graph;
            rayon::spawn(move || drop(graph));
        }
        top
    }

    /// Starts to stage the subscene of a command below a node. No nodes may be staged yet.
    pub(super) fn begin_staging(&mut self, parent: NodeId, subscene: &LoadedSubscene, source: &Add) {
        let top = self.world.begin_staging(&subscene.world, parent, self.serials_for(subscene).start);
        set_values(&mut self.world.graph, top, &source.placement());
        self.world.graph.update();
    }

    /// Copies those nodes of a subscene that the scene lacks. Its top node gets no parent. Returns its files with their roots.
    pub(super) fn graft(&mut self, subscene: &mut LoadedSubscene, record: SubsceneRecord) -> Vec<(NodeId, Arc<File>)> {
        let ids = self.world.graft(&mut subscene.world, record.serials.start, &record.outer_scope);
        self.clips.graft(std::mem::take(&mut subscene.clips), |id| ids.get(id).copied());
        self.register(subscene, record)
    }

    /// Like [`Scene::graft`] for a subscene that is staged, whose top node stays below its parent.
    fn reveal(&mut self, subscene: &mut LoadedSubscene, record: SubsceneRecord) -> Vec<(NodeId, Arc<File>)> {
        self.world.reveal(&mut subscene.world);
        let copy_of = |id: NodeId| self.world.graph.by_serial(record.serials.start + subscene.world.graph[id].serial);
        self.clips.graft(std::mem::take(&mut subscene.clips), copy_of);
        self.register(subscene, record)
    }

    /// Takes over the content of a subscene whose nodes are in the graph. Returns its files with their roots.
    fn register(&mut self, subscene: &mut LoadedSubscene, record: SubsceneRecord) -> Vec<(NodeId, Arc<File>)> {
        let first = record.serials.start;
        if let Some((source, top)) = record.source.as_ref().zip(self.world.graph.by_serial(first)) {
            let stated = *subscene.world.graph[subscene.world.graph.root()].local();
            self.world.graph.set_loaded_at(top, placed(stated, &source.placement()));
        }
        let content = std::mem::take(&mut subscene.content);
        self.definition_uses.add(&content.names);
        if let Some(replaced) = self.subscenes.insert(first, Subscene { record, content }) {
            self.definition_uses.remove(&replaced.content.names);
        }
        let copy_of = |id: NodeId| self.world.graph.by_serial(first + subscene.world.graph[id].serial);
        subscene.files.iter().filter_map(|(root, file)| Some((copy_of(*root)?, file.clone()))).collect()
    }

    /// Sets what a command says of a node. The rotation and the opacity must have been checked.
    pub(crate) fn set(&mut self, id: NodeId, set: &Set) {
        self.release_from_clip(id, set);
        set_values(&mut self.world.graph, id, set);
    }

    fn release_from_clip(&mut self, id: NodeId, set: &Set) {
        if set.position.is_some() || set.rotation.is_some() || set.scale.is_some() {
            self.clips.release(id);
        }
        if set.visible.is_some() || set.opacity.is_some() {
            self.clips.values.hold(&mut self.world.graph, id, |value| value == Value::Animated(&NodeValue::Visibility));
        }
    }

    /// Removes a node with all below it, and frees them. See [`Scene::retire_subtree`].
    pub(crate) fn remove_subtree(&mut self, top: NodeId) -> Result<()> {
        self.retire_subtree(top)?;
        self.purge(usize::MAX);
        Ok(())
    }

    /// Removes a node with all below it. If those are many, they may be left for [`Scene::purge`] to free. Persistent
    /// node states are saved first; if that fails, nothing has changed.
    pub(crate) fn retire_subtree(&mut self, top: NodeId) -> Result<()> {
        let World { graph, node_states, .. } = &mut self.world;
        if top == graph.root() {
            return Err(Error::new("the scene's root cannot be removed"));
        }
        for (id, state) in node_states {
            if graph.lineage(id).any(|above| above == top) {
                state.save()?;
            }
        }
        let retired = self.world.retire(top);
        if !self.clips.is_empty() {
            retired.nodes.iter().for_each(|&id| self.clips.remove_node(id));
        }
        self.mixer.remove_nodes(&retired);
        if self.loaded_clips.count() > 0 {
            retired.nodes.iter().for_each(|&id| self.loaded_clips.remove_node(id));
        }
        retired.serials.iter().for_each(|serials| self.record_removal(serials.clone()));

        let graph: &Graph = &self.world.graph;
        let is_present = |camera: &&cameras::Camera| graph.by_serial(camera.owner).is_some();
        if !self.cameras.iter().all(|camera| is_present(&camera)) {
            self.cameras = self.cameras.iter().filter(is_present).cloned().collect();
        }
        if retired.must_be_purged || !is_large(retired.nodes.len()) {
            self.purge(retired.nodes.len());
        }
        Ok(())
    }

    /// Notes the removal of nodes in the records of their subscenes, and drops a subscene that has none left.
    fn record_removal(&mut self, mut serials: Range<Serial>) {
        while !serials.is_empty()
            && let Some((&first, Subscene { record, content })) = self.subscenes.range_mut(..serials.end).next_back()
        {
            record.removed.insert(serials.start.max(first)..serials.end);
            serials.end = first;
            if record.removed.covers(first, record.serials.end) {
                self.definition_uses.remove(&content.names);
                self.subscenes.remove(&first);
            }
        }
    }

    /// Frees up to `count` retired nodes, and all that only they used.
    pub(super) fn purge(&mut self, count: usize) {
        let purged = self.world.purge(count);
        self.tlas.remove_nodes(purged);
    }
}

fn set_values(graph: &mut Graph, id: NodeId, set: &Set) {
    if let Some(opacity) = set.opacity {
        graph.set_opacity(id, opacity);
    }
    if let Some(is_observer_only) = set.observer {
        graph.set_observer_only(id, is_observer_only);
    }
    let node = graph.edit(id);
    let local = node.local_mut();
    *local = placed(*local, set);
    node.visible = set.visible.unwrap_or(node.visible);
}

/// Returns a transform with the parts that a command states.
#[inline]
fn placed(local: Transform, set: &Set) -> Transform {
    Transform {
        translation: set.position.map_or(local.translation, DVec3::from),
        rotation: set.rotation.and_then(|parts| unit(parts).ok()).unwrap_or(local.rotation),
        scale: set.scale.map_or(local.scale, DVec3::from),
        ..local
    }
}
