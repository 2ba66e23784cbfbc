//! Notes where nodes were when a frame began, so that their [motion](super::motion) through it can be swept.

use super::node::{Node, NodeId, Serial};
use rustc_hash::FxHashMap;
use vizir_formats::{scene::Kind, transform::Transform};

/// The values of a node that move surfaces.
#[derive(Clone, PartialEq)]
pub struct NodePose {
    pub local: Transform,
    /// In the order in which a model declares them.
    pub morph_weights: Vec<f64>,
}

impl NodePose {
    pub fn of(node: &Node) -> Self {
        let morphs = if let Kind::Model(model) = &node.kind { &model.morphs[..] } else { &[] };
        Self { local: *node.local(), morph_weights: morphs.iter().map(|morph| morph.weight).collect() }
    }
}

/// It is off by default, and then costs nothing.
#[derive(Clone, Default)]
pub struct MotionLog {
    /// The serial number of the first node that came during the frame. It is 0 while the log is off.
    first_new: Serial,
    starts: FxHashMap<NodeId, NodePose>,
}

impl MotionLog {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.first_new > 0
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// Comes before each edit. A node that is new or hidden is only being put in its place, and does not move there.
    pub(super) fn note(&mut self, id: NodeId, node: &Node) {
        if node.serial < self.first_new && node.is_shown() {
            self.starts.entry(id).or_insert_with(|| NodePose::of(node));
        }
    }

    /// Makes a node count as having been where it is now, relative to its parent, since the frame began.
    pub fn jump(&mut self, id: NodeId) {
        self.starts.remove(&id);
    }

    /// As [`MotionLog::jump`], for all nodes of a kind.
    pub fn jump_all(&mut self, jumps: impl Fn(NodeId) -> bool) {
        self.starts.retain(|&id, _| !jumps(id));
    }

    /// Turns the log on and begins a frame. Returns where the nodes that were edited in the last one started.
    pub fn begin_frame(&mut self, next_serial: Serial) -> FxHashMap<NodeId, NodePose> {
        self.first_new = next_serial;
        let starts = FxHashMap::with_capacity_and_hasher(self.starts.len(), Default::default());
        std::mem::replace(&mut self.starts, starts)
    }
}
