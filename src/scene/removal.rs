//! Takes nodes out of a graph in two steps, so that a large subtree can go without holding up a frame.
//!
//! *Retiring* is quick, and takes the nodes [offstage](super::staging), which for the state is their removal. *Purging*
//! frees them, a slice at a time if need be. Only then do deltas report the removal of groups, models, meshes and joints.

use super::{
    declaration::Attributes,
    graph::{Graph, NodeEvent, is_bulk},
    node::{Node, NodeId, NodeStatus, Serial, Visibility},
};
use rustc_hash::FxHashMap;
use std::{ops::Range, sync::Arc};
use vizir_formats::scene::Kind;

/// The nodes of a subtree that has been retired.
#[derive(Default)]
pub struct Retired {
    /// Depth first.
    pub nodes: Vec<NodeId>,
    /// Their serial numbers.
    pub serials: Vec<Range<Serial>>,
    /// Those that are not groups, models, meshes or joints.
    pub others: Vec<NodeId>,
    /// Whether they must be purged before a renderer looks, which cannot keep a mesh whose light map or whose camera's
    /// texture is gone.
    pub must_be_purged: bool,
}

impl Graph {
    /// Retires a node and its subtree, and any nodes that are staged below those.
    pub fn retire(&mut self, top: NodeId) -> Retired {
        if self.staged_nodes().first().is_some_and(|&staged| self.lineage(staged).any(|above| above == top)) {
            self.discard_staged();
        }
        // Equal meshes share their attributes, and counting by those saves a search for each one's material.
        let mut users: FxHashMap<*const Attributes, (NodeId, usize)> = FxHashMap::default();
        let retired = self.take_offstage(top, |id, node| {
            if node.kind.material().is_some() {
                users.entry(Arc::as_ptr(node.attributes())).or_insert((id, 0)).1 += 1;
            }
        });
        for (id, count) in users.into_values() {
            self.material_users.remove(&self.nodes[id].kind, count);
        }
        retired
    }

    /// Retires the staged nodes.
    pub fn discard_staged(&mut self) {
        if let Some(&top) = self.staged_nodes().first() {
            self.take_offstage(top, |_, _| {});
            self.staging = None;
        }
    }

    /// `visit` sees each node while that is in the cache.
    fn take_offstage(&mut self, top: NodeId, mut visit: impl FnMut(NodeId, &Node)) -> Retired {
        // A node that has left the subtree may still share a world transform in it.
        self.update();
        let mut retired = Retired::default();
        let mut meshes = Vec::new();
        let mut pending = vec![top];
        self.unlink(top);
        while let Some(id) = pending.pop() {
            if !self[id].is_leaf {
                pending.extend(self.all_children(id).rev());
            }
            let node = &mut self.nodes[id];
            node.status = NodeStatus::Retired;
            node.visibility = Visibility::Hidden;
            visit(id, node);
            retired.nodes.push(id);
            match retired.serials.last_mut() {
                Some(run) if run.end == node.serial => run.end += 1,
                _ => retired.serials.push(node.serial..node.serial + 1),
            }
            match &node.kind {
                Kind::Mesh(_) => meshes.push(id),
                kind if !is_bulk(kind) => retired.others.push(id),
                _ => {}
            }
            if node.edits.is_some() {
                self.baselines.remove(&id);
                self.observer_nodes.remove(&id);
                self.unindex_step(id);
            }
        }
        for serials in &retired.serials {
            self.by_serial.remove(serials.clone());
        }
        for &id in &retired.others {
            let node = &self.nodes[id];
            self.by_type.get_mut(node.kind.tag()).and_then(|same_type| same_type.remove(&node.serial));
            self.log(NodeEvent::Removed(id));
        }
        self.log_toggled(&meshes);
        self.retired.extend(&retired.nodes);
        self.reshape();
        retired
    }

    /// How many retired nodes wait to be purged.
    pub fn retired_count(&self) -> usize {
        self.retired.len()
    }

    /// Frees the node that was retired last, and returns it. So children go first, whose keys in the index of names are
    /// made from their ancestors.
    pub fn purge_one(&mut self) -> Option<(NodeId, Node)> {
        let id = self.retired.pop()?;
        if self.retired.is_empty() {
            self.retired = Vec::new();
        }
        self.unindex_name(id);
        self.log(NodeEvent::Removed(id));
        let node = self.nodes.remove(id)?;
        self.worlds.release(node.world);
        Some((id, node))
    }

    /// Retires and purges a subtree, and returns its nodes.
    #[cfg(test)]
    pub fn remove(&mut self, top: NodeId) -> Vec<(NodeId, Node)> {
        self.retire(top);
        std::iter::from_fn(|| self.purge_one()).collect()
    }
}
