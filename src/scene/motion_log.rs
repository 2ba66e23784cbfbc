//! Notes where nodes were when a frame began, so that their [motion](super::motion) through it can be swept.

use super::node::{Node, NodeId, Serial};
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SlotMap;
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

/// Those who sweep motion. Each ends its own frames, and sees all motion since its last.
#[derive(Clone, Copy, PartialEq)]
pub enum Sweeper {
    Watches,
    /// A CIGI host's collision segments and volumes.
    Probes,
}

impl Sweeper {
    pub const ALL: [Self; 2] = [Self::Watches, Self::Probes];
}

/// The present frame of one sweeper.
#[derive(Clone, Default)]
struct Frame {
    /// The serial number of the first node that came during the frame. It is 0 while the sweeper is off.
    first_new: Serial,
    starts: FxHashMap<NodeId, NodePose>,
    /// The nodes that have got another parent. Where they were in the old one says nothing of a way in the new.
    reparented: FxHashSet<NodeId>,
    /// The nodes that were edited while hidden, which is also how they get shown.
    hidden: FxHashSet<NodeId>,
}

impl Frame {
    /// A node that is new, was hidden or has got another parent is only being put in its place, and does not move there.
    fn note(&mut self, id: NodeId, nodes: &SlotMap<NodeId, Node>) {
        let node = &nodes[id];
        if node.serial >= self.first_new {
            return;
        }
        let mut lineage = std::iter::successors(Some(id), |&id| nodes[id].parent());
        if !node.is_shown() {
            self.hidden.insert(id);
            self.starts.remove(&id);
        } else if !self.reparented.contains(&id)
            && (self.hidden.is_empty() || !lineage.any(|id| self.hidden.contains(&id)))
        {
            self.starts.entry(id).or_insert_with(|| NodePose::of(node));
        }
    }
}

/// It is off by default, and then costs nothing.
#[derive(Clone, Default)]
pub struct MotionLog {
    /// By sweeper.
    frames: [Frame; Sweeper::ALL.len()],
}

impl MotionLog {
    #[inline]
    pub fn is_on(&self) -> bool {
        Sweeper::ALL.into_iter().any(|sweeper| self.is_on_for(sweeper))
    }

    #[inline]
    pub fn is_on_for(&self, sweeper: Sweeper) -> bool {
        self.frames[sweeper as usize].first_new > 0
    }

    pub fn has_motion_for(&self, sweeper: Sweeper) -> bool {
        !self.frames[sweeper as usize].starts.is_empty()
    }

    /// Comes before each edit.
    pub(super) fn note(&mut self, id: NodeId, nodes: &SlotMap<NodeId, Node>) {
        self.frames.iter_mut().for_each(|frame| frame.note(id, nodes));
    }

    pub(super) fn note_new_parent(&mut self, id: NodeId, node: &Node) {
        for frame in self.frames.iter_mut().filter(|frame| node.serial < frame.first_new) {
            frame.reparented.insert(id);
            frame.starts.remove(&id);
        }
    }

    /// Makes a node count as having been where it is now, relative to its parent, since the frame began.
    pub fn jump(&mut self, id: NodeId) {
        for frame in &mut self.frames {
            frame.starts.remove(&id);
        }
    }

    /// As [`MotionLog::jump`], for all nodes of a kind.
    pub fn jump_all(&mut self, jumps: impl Fn(NodeId) -> bool) {
        self.frames.iter_mut().for_each(|frame| frame.starts.retain(|&id, _| !jumps(id)));
    }

    /// Turns a sweeper on and begins its frame. Returns where the nodes that were edited in its last one started.
    pub fn begin_frame(&mut self, sweeper: Sweeper, next_serial: Serial) -> FxHashMap<NodeId, NodePose> {
        let frame = &mut self.frames[sweeper as usize];
        frame.first_new = next_serial;
        frame.reparented.clear();
        frame.hidden.clear();
        let starts = FxHashMap::with_capacity_and_hasher(frame.starts.len(), Default::default());
        std::mem::replace(&mut frame.starts, starts)
    }

    pub fn stop(&mut self, sweeper: Sweeper) {
        self.frames[sweeper as usize] = Frame::default();
    }
}
