//! Puts subscenes into a scene, and takes nodes out. Both cost in proportion to the nodes that come or go.

use super::{
    defined::is_defined_resource,
    scene::Scene,
    subscene::{LoadContext, LoadedSubscene, Subscene, SubsceneRecord},
};
use crate::{
    animation::cameras,
    command::Add,
    scene::{
        graph::{Graph, NodeId},
        load::File,
    },
};
use std::sync::Arc;
use vizir_formats::{Error, ErrorKind, Result, scene::MAX_NODES};

impl Scene {
    pub(crate) fn load_context(&self) -> LoadContext {
        LoadContext { world: self.world.without_nodes(), hasher: self.hasher.clone() }
    }

    /// Refuses a subscene that would take the scene past a limit, or whose definitions were freed while it was read.
    pub(crate) fn check_insertion(&self, parent: NodeId, subscene: &LoadedSubscene) -> Result<()> {
        if subscene.content.names.iter().any(|name| is_defined_resource(name) && !self.world.content.has(name)) {
            let cause = "its mesh or material was freed while the node was being loaded";
            return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
        }
        let added = &subscene.world.graph;
        if (self.world.graph.ids().len() + added.ids().len()) as u64 > MAX_NODES {
            let cause = format!("the scene would be past the limit of {MAX_NODES} nodes");
            return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
        }
        self.world.graph.check_depth(parent, added.height(added.root()))
    }

    /// Inserts the subscene of a command below a node, and returns its top node. `place` moves that node before the
    /// camera tracks are tied to its transform.
    pub(crate) fn insert(
        &mut self,
        parent: NodeId,
        subscene: LoadedSubscene,
        source: &Add,
        place: impl FnOnce(&mut Self, NodeId),
    ) -> NodeId {
        let graph = &self.world.graph;
        let first = graph.next_serial();
        let record = SubsceneRecord {
            source: Some(source.clone()),
            serials: first..first + subscene.world.graph.next_serial(),
            outer_scope: graph[parent].scope.to_vec(),
            removed: Default::default(),
        };
        let files = self.graft(subscene, record);
        let top = self.world.graph.by_serial(first).unwrap_or(parent);
        self.world.graph.adopt(parent, top);
        place(self, top);
        self.world.graph.update();
        let new_cameras = cameras::collect(&self.world.graph, &files);
        if !new_cameras.is_empty() {
            self.cameras = cameras::join(&self.cameras, new_cameras);
        }
        top
    }

    /// Copies those nodes of a subscene that the scene lacks. Its top node gets no parent. Returns its files with their roots.
    pub(super) fn graft(&mut self, subscene: LoadedSubscene, record: SubsceneRecord) -> Vec<(NodeId, Arc<File>)> {
        let LoadedSubscene { world, files, clips, content, .. } = subscene;
        let first = record.serials.start;
        let roots: Vec<_> = files.into_iter().map(|(root, file)| (first + world.graph[root].serial, file)).collect();
        let ids = self.world.graft(world, first, &record.outer_scope);
        self.clips.graft(clips, &ids);
        self.definition_uses.add(&content.names);
        if let Some(replaced) = self.subscenes.insert(first, Subscene { record, content }) {
            self.definition_uses.remove(&replaced.content.names);
        }
        roots.into_iter().filter_map(|(root, file)| Some((self.world.graph.by_serial(root)?, file))).collect()
    }

    /// Removes a node with all below it. Persistent node states are saved first; if that fails, nothing has changed.
    pub(crate) fn remove_subtree(&mut self, top: NodeId) -> Result<()> {
        if top == self.world.graph.root() {
            return Err(Error::new("the scene's root cannot be removed"));
        }
        for (id, _) in self.world.graph.subtree(top) {
            self.world.node_states.get_mut(id).map_or(Ok(()), |state| state.save())?;
        }
        let removed = self.world.remove(top);
        self.tlas.remove_nodes(removed.iter().map(|(id, _)| *id));
        for (id, node) in removed {
            self.clips.remove_node(id);
            self.mixer.remove_node(id, node.serial);
            self.loaded_clips.remove_node(id);
            let Some((&first, Subscene { record, content })) = self.subscenes.range_mut(..=node.serial).next_back()
            else {
                continue;
            };
            record.removed.insert(node.serial);
            if record.removed.covers(first, record.serials.end) {
                self.definition_uses.remove(&content.names);
                self.subscenes.remove(&first);
            }
        }
        let graph: &Graph = &self.world.graph;
        let is_present = |camera: &&cameras::Camera| graph.by_serial(camera.owner).is_some();
        if !self.cameras.iter().all(|camera| is_present(&camera)) {
            self.cameras = self.cameras.iter().filter(is_present).cloned().collect();
        }
        Ok(())
    }
}
