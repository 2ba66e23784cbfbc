//! Scene deltas: what has changed since a reader, such as a renderer or a BVH, last looked.

use super::graph::{Graph, NodeEvent, NodeId};
use slotmap::SecondaryMap;
use std::borrow::Cow;

/// The changes to a graph. Apply them in the order of the fields: a new node may have the slot of a removed one.
#[derive(Default)]
pub struct SceneDelta<'a> {
    /// Only nodes that an earlier delta has added.
    pub removed: Vec<NodeId>,
    /// In the order of their serial numbers. All of them are in the graph, where some may be [staged](super::staging).
    pub added: Vec<NodeId>,
    /// The nodes whose world transform, visibility, opacity or attributes may have changed, new ones included, as of the
    /// graph's last update. Some may be listed twice, or be gone.
    pub moved: Cow<'a, [NodeId]>,
    /// The nodes whose material overrides may have changed. All of them are in the graph.
    pub restyled: Vec<NodeId>,
    /// The same for the meshes whose [observer's](super::observer) highlight has only been switched for a picture.
    pub observed: Vec<NodeId>,
    /// The meshes that may have been shown by the reveal of a staged subscene, or hidden by being
    /// [retired](super::removal), and have not changed otherwise. Some may be gone, or be other nodes.
    pub toggled: Cow<'a, [NodeId]>,
}

/// One reader's position in a graph's changes. Its first delta adds every node.
///
/// A delta costs in proportion to the changes. Only after more than the graph logs, which is a fixed share of its size,
/// are all nodes compared.
#[derive(Default)]
pub struct DeltaReader {
    known: SecondaryMap<NodeId, ()>,
    events_position: u64,
    moves_position: u64,
    toggles_position: u64,
}

impl DeltaReader {
    pub fn read<'a>(&mut self, graph: &'a Graph) -> SceneDelta<'a> {
        let mut delta = self.read_structure(graph);
        delta.toggled = graph.toggles(&mut self.toggles_position);
        delta.moved = graph.changes(&mut self.moves_position);
        // A list that is not borrowed from the log has all nodes.
        if !delta.added.is_empty() && matches!(delta.moved, Cow::Borrowed(_)) {
            delta.moved.to_mut().extend(&delta.added);
        }
        delta
    }

    /// Reads a delta that lists no node as moved or toggled. The next [`DeltaReader::read`] lists those that it leaves
    /// out, but not the new ones.
    pub fn read_structure<'a>(&mut self, graph: &'a Graph) -> SceneDelta<'a> {
        let mut delta = SceneDelta::default();
        match graph.events().read(&mut self.events_position) {
            Some(events) => self.replay(events, graph, &mut delta),
            None => self.compare(graph, &mut delta),
        }
        delta.added.sort_unstable_by_key(|&id| graph[id].serial);
        delta
    }

    /// Returns the nodes that its deltas have added and not removed.
    pub fn known_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.known.keys()
    }

    fn replay(&mut self, events: &[NodeEvent], graph: &Graph, delta: &mut SceneDelta) {
        for &event in events {
            match event {
                NodeEvent::Added(id) if graph.is_reported(id) => {
                    self.known.insert(id, ());
                    delta.added.push(id);
                }
                NodeEvent::Removed(id) => delta.removed.extend(self.known.remove(id).map(|()| id)),
                NodeEvent::Restyled(id) if graph.is_reported(id) => delta.restyled.push(id),
                NodeEvent::Observed(id) if graph.is_reported(id) => delta.observed.push(id),
                NodeEvent::Added(_) | NodeEvent::Restyled(_) | NodeEvent::Observed(_) => {}
            }
        }
    }

    fn compare(&mut self, graph: &Graph, delta: &mut SceneDelta) {
        delta.removed = self.known.keys().filter(|&id| !graph.is_reported(id)).collect();
        self.known.retain(|id, ()| graph.is_reported(id));
        for id in graph.ids().filter(|&id| graph.is_reported(id)) {
            match self.known.insert(id, ()) {
                Some(()) => delta.restyled.push(id),
                None => delta.added.push(id),
            }
        }
    }
}

#[cfg(test)]
mod tests;
