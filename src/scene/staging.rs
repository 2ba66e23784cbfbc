//! Staging puts a large subscene into a running graph a slice at a time.
//!
//! A staged node is *offstage*: it is not shown, and no query, command or snapshot finds it, so it is no part of the
//! state. But deltas report it, so that the renderer and the TLAS are ready when one quick step reveals the subscene.

use super::{
    graph::{Graph, NodeEvent, STAGED_KEY, Staging},
    node::{NodeId, Serial, Visibility},
};
use vizir_formats::scene::Kind;

impl Graph {
    /// Stages the top node of a freshly loaded graph below `parent`, and returns its handle. The serial numbers start at
    /// `first`, which no other node may reach meanwhile. Unless `reports_early`, deltas wait for the reveal.
    pub(super) fn begin_staging(
        &mut self,
        source: &Self,
        parent: NodeId,
        first: Serial,
        reports_early: bool,
    ) -> NodeId {
        self.staging =
            Some(Staging { first, reports_early, nodes: Vec::new(), meshes: Vec::new(), others: Vec::new() });
        let top = self.stage(source, parent, 0);
        self.nodes[top].edits_mut().adoption = Some(STAGED_KEY);
        self.nodes[parent].edits_mut().adopted.insert(STAGED_KEY, top);
        top
    }

    /// Stages up to `count` more nodes of the graph that staging began with, and returns their handles.
    pub(super) fn stage_more(&mut self, source: &Self, count: usize) -> Vec<NodeId> {
        let start = self.staged_nodes().len();
        let stage = |index: usize| {
            let node = &source[source.by_serial(index as Serial)?];
            let parent = self.staged_nodes()[node.original_parent()? as usize];
            Some(self.stage(source, parent, index as Serial))
        };
        (start..start.saturating_add(count)).map_while(stage).collect()
    }

    fn stage(&mut self, source: &Self, parent: NodeId, index: Serial) -> NodeId {
        let original = &source[source.by_serial(index).expect("a loaded graph has no gaps")];
        let serial = self.staging.as_ref().map_or(0, |staging| staging.first) + index;
        let id = self.store(original.duplicate(serial, self[parent].scope.clone()), Some(parent));
        if original.scope.last() == Some(&index) {
            self.start_scope(id);
        }
        let is_reported = self.is_reported(id);
        if is_reported {
            self.log(NodeEvent::Added(id));
        }
        if let Some(Staging { nodes, meshes, others, .. }) = &mut self.staging {
            nodes.push(id);
            if !is_reported {
                others.push(id);
            } else if matches!(original.kind, Kind::Mesh(_)) {
                meshes.push(id);
            }
        }
        id
    }

    /// The staged nodes, in the order of their serial numbers. There are none once their parent has been removed.
    pub fn staged_nodes(&self) -> &[NodeId] {
        self.staging.as_ref().map_or(&[], |staging| &staging.nodes)
    }

    /// Makes the staged nodes, which must be all of `source`, the last child of their parent with its subtree.
    pub(super) fn reveal(&mut self, source: &Self) {
        let Some(Staging { first, nodes, meshes, others, .. }) = self.staging.take() else { return };
        self.next_serial = first + source.next_serial;
        for &id in &nodes {
            let node = &mut self.nodes[id];
            if node.visibility == Visibility::Staged {
                node.visibility = Visibility::Shown;
            }
        }
        for id in others {
            self.index_type(id);
            self.log(NodeEvent::Added(id));
        }
        self.log_toggled(&meshes);
        self.material_users.merge(&source.material_users);

        let top = nodes[0];
        let Some(parent) = self[top].parent else { return };
        self.nodes[parent].edits_mut().adopted.remove(&STAGED_KEY);
        let key = self.new_adoption();
        self.set_adoption(top, parent, key);
        self.reshape();
    }
}
