//! Which nodes do not hold still. That follows from the state alone, and not from what has happened, so pictures may depend on it.

use super::{graph::NodeId, world::World};
use vizir_formats::scene::Kind;

impl World {
    /// Returns the nearest one of a node and its ancestors that moves, has any value animated, or is the observer's alone.
    pub fn dynamic_ancestor(&self, id: NodeId) -> Option<NodeId> {
        self.graph
            .lineage(id)
            .find(|&id| self.graph[id].is_animated() || self.graph[id].is_observer_only() || self.moves(id))
    }

    /// Returns whether a node holds still as seen from `other`, which may be carried by the same ancestor.
    pub fn is_static_with(&self, id: NodeId, other: NodeId) -> bool {
        self.dynamic_ancestor(id).is_none_or(|ancestor| self.graph.lineage(other).any(|it| it == ancestor))
    }

    /// Returns whether a node is a rope, or moves by itself or with an ancestor.
    pub fn is_mover(&self, id: NodeId) -> bool {
        matches!(self.graph[id].kind, Kind::Rope(_)) || self.graph.lineage(id).any(|id| self.moves(id))
    }

    /// Returns whether a node has a track, is out of the place that it was loaded in, or can be deformed.
    fn moves(&self, id: NodeId) -> bool {
        let node = &self.graph[id];
        let is_displaced = || {
            let baseline = self.graph.baselines.get(&id);
            baseline.is_some_and(|baseline| node.loaded_at().unwrap_or(&baseline.local) != node.local())
        };
        let changes_shape = || match &node.kind {
            Kind::Model(model) => {
                let geometry = self.geometries.get(&model.geometry);
                geometry.is_some_and(|it| !it.joint_indices.is_empty() || !it.morphs.is_empty())
            }
            _ => false,
        };
        node.track.is_some() || is_displaced() || changes_shape()
    }
}
