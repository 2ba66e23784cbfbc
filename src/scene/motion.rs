//! The motion of the nodes through a frame, from time 0 to time 1.
//!
//! Each node's local transform is interpolated, with its rotation by the shortest way, and the results are composed
//! down the graph. So a load follows the arc of a slewing jib, and a hand that of its arm.

use super::{
    cpu_skinning::SkinPose,
    graph::{Graph, NodeId},
    motion_log::NodePose,
};
use glam::DAffine3;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use vizir_formats::geometry::Geometry;

struct NodeMotion {
    start: NodePose,
    /// The angle by which it turns relative to its parent, in radians.
    turn: f64,
}

pub struct Motion<'a> {
    graph: &'a Graph,
    moved: FxHashMap<NodeId, NodeMotion>,
    /// The world transforms that have been composed, by node and by the bits of the time.
    worlds: RefCell<FxHashMap<(NodeId, u64), DAffine3>>,
}

impl<'a> Motion<'a> {
    /// The graph must be up to date, and is the state at time 1.
    pub fn new(graph: &'a Graph, starts: FxHashMap<NodeId, NodePose>) -> Self {
        let motion_of = |(id, start): (NodeId, NodePose)| {
            let end = NodePose::of(graph.get(id)?);
            let turn = start.local.rotation.angle_between(end.local.rotation);
            (start != end).then_some((id, NodeMotion { start, turn }))
        };
        Self { graph, moved: starts.into_iter().filter_map(motion_of).collect(), worlds: RefCell::default() }
    }

    /// Returns the sum of the angles by which a node and those above it turn, or `None` if all of them stand still.
    pub fn turn(&self, id: NodeId) -> Option<f64> {
        self.graph.lineage(id).filter_map(|id| Some(self.moved.get(&id)?.turn)).reduce(|sum, turn| sum + turn)
    }

    pub fn world_at(&self, id: NodeId, time: f64) -> DAffine3 {
        if time == 1.0 {
            return *self.graph.world(id);
        }
        let key = (id, time.to_bits());
        if let Some(known) = self.worlds.borrow().get(&key) {
            return *known;
        } else if self.turn(id).is_none() {
            return *self.graph.world(id);
        }
        let node = &self.graph[id];
        let local = match self.moved.get(&id) {
            Some(moved) if time == 0.0 => moved.start.local,
            Some(moved) => moved.start.local.blend(node.local(), time),
            None => *node.local(),
        };
        let world = node.parent().map_or(DAffine3::IDENTITY, |parent| self.world_at(parent, time)) * local.to_affine();
        self.worlds.borrow_mut().insert(key, world);
        world
    }

    pub fn skin_at(&self, model: NodeId, geometry: &Geometry, time: f64) -> SkinPose {
        let weight_at = |index: usize, end: f64| match self.moved.get(&model) {
            // A target that the model did not declare had no weight.
            Some(moved) => moved.start.morph_weights.get(index).unwrap_or(&0.0) * (1.0 - time) + end * time,
            None => end,
        };
        SkinPose::with_values(self.graph, model, geometry, |id| self.world_at(id, time), weight_at)
    }
}
