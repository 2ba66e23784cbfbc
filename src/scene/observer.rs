//! What the observer alone sees: nodes, and highlights.
//!
//! The graph is the trainee's, for rays, contacts and all other readers. It is switched to the observer's for the time of one
//! picture or pick, which is one more delta to a renderer, so every node type and pipeline honours it with no code of its own.

use super::graph::{Graph, Node, NodeEvent, NodeId};

fn has_observer_highlight(node: &Node) -> bool {
    node.overrides().is_some_and(|overrides| !overrides.observer_highlight.is_empty())
}

impl Graph {
    /// Shows a node, with all below it, to the observer alone or to all.
    pub fn set_observer_only(&mut self, id: NodeId, is_observer_only: bool) {
        self.edit(id).edits_mut().is_observer_only = is_observer_only;
        self.index_for_observer(id);
    }

    /// Lists a node whose values have changed, or takes it off the list.
    pub(super) fn index_for_observer(&mut self, id: NodeId) {
        if self[id].is_observer_only() || has_observer_highlight(&self[id]) {
            self.observer_nodes.insert(id);
        } else {
            self.observer_nodes.remove(&id);
        }
    }

    /// Switches to what the observer sees, or back, and updates the graph. The work follows the nodes that differ.
    pub fn set_observing(&mut self, is_observing: bool) {
        if std::mem::replace(&mut self.is_observing, is_observing) == is_observing {
            return;
        }
        for id in Vec::from_iter(self.observer_nodes.iter().copied()) {
            self.nodes[id].edits_mut().is_observed = is_observing;
            if self[id].is_observer_only() {
                self.mark_dirty(id);
            }
            if has_observer_highlight(&self[id]) {
                self.log(NodeEvent::Observed(id));
            }
        }
        self.update();
    }

    pub fn is_observing(&self) -> bool {
        self.is_observing
    }
}
