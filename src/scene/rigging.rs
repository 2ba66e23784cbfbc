//! Ties ropes to the nodes that they name. That is done once, so a rope keeps its ends wherever those are attached later.

use super::graph::{Graph, NodeId, Serial};
use vizir_formats::{
    Error, ErrorKind, Result, listing,
    scene::{Anchor, Kind},
};

/// A rope's anchor with the node that has been found for it.
pub struct Tie {
    pub rope: Serial,
    /// Its index among the rope's anchors.
    pub anchor: usize,
    pub node: Serial,
}

impl Graph {
    /// Returns the node that a rope at `near` means by a name: of its namesakes, the one below the nearest ancestor. So
    /// each copy of a crane finds its own hook.
    fn find_anchor(&self, name: &str, near: NodeId) -> Result<NodeId> {
        let namesakes: Vec<NodeId> = self.with_path_ending(name).collect();
        // An importer names a light or a camera after the node that holds it.
        let is_outer = |&id: &NodeId| self[id].parent().is_none_or(|parent| self[parent].name != self[id].name);
        let below = |top: NodeId| {
            let is_below = |&id: &NodeId| self.lineage(id).any(|above| above == top);
            Some(Vec::from_iter(namesakes.iter().copied().filter(is_outer).filter(is_below)))
                .filter(|all| !all.is_empty())
        };
        match self.lineage(near).find_map(below).as_deref() {
            Some(&[id]) => Ok(id),
            Some(all) => {
                let paths = listing(all.iter().take(5).map(|&id| self.whole_path(id)));
                Err(Error::new(format!("{} nodes are named \"{name}\"; give a path, such as: {paths}", all.len())))
            }
            None => self.find(name),
        }
    }

    /// Like [`Graph::find_anchor`], but it refuses a rope, whose own place follows from its ends.
    pub fn find_rope_end(&self, name: &str, near: NodeId) -> Result<NodeId> {
        let id = self.find_anchor(name, near)?;
        match self[id].kind {
            Kind::Rope(_) if id == near => Err(Error::new(format!("the rope names itself as \"{name}\""))),
            Kind::Rope(_) => Err(Error::new(format!("\"{name}\" is a rope, and cannot hold another"))),
            _ => Ok(id),
        }
    }

    /// Returns the ropes' anchors that have no node yet, each with its rope and its index.
    fn loose_anchors(&self) -> impl Iterator<Item = (NodeId, usize, &Anchor)> {
        self.of_type("Rope").flat_map(move |id| {
            let anchors = if let Kind::Rope(rope) = &self[id].kind { &rope.anchors[..] } else { &[] };
            let loose = anchors.iter().enumerate().filter(|(_, anchor)| anchor.serial_offset.is_none());
            loose.map(move |(index, anchor)| (id, index, anchor))
        })
    }

    /// Blames a rope's line for what is wrong with one of its anchors.
    fn anchor_error(&self, id: NodeId, index: usize, error: &Error) -> Error {
        let anchors = if let Kind::Rope(rope) = &self[id].kind { &rope.anchors[..] } else { &[] };
        let is_sheave = (1..anchors.len() - 1).contains(&index);
        let key = if is_sheave { "via" } else { ["from", "to"][index.min(1)] };
        let may_be_list = is_sheave && error.kind() == ErrorKind::NotFound && anchors[index].node.contains(' ');
        let hint = if may_be_list { "; put commas between names" } else { "" };
        self[id].place.error(format!("{key} of <Rope>: {error}{hint}")).with_kind(error.kind())
    }

    /// Ties the ropes of a freshly loaded graph to its own nodes, and returns the errors. If it `will_join` another, a
    /// name that it lacks is left for [`Graph::ties_to_host`].
    pub fn rig_ropes(&mut self, will_join: bool) -> Vec<Error> {
        let mut ties = Vec::new();
        let mut problems = Vec::new();
        for (id, index, anchor) in self.loose_anchors() {
            match self.find_rope_end(&anchor.node, id) {
                Ok(node) => ties.push(Tie { rope: self[id].serial, anchor: index, node: self[node].serial }),
                Err(error) if will_join && error.kind() == ErrorKind::NotFound => {}
                Err(error) => problems.push(self.anchor_error(id, index, &error)),
            }
        }
        ties.iter().for_each(|tie| self.tie(tie));
        problems
    }

    /// Finds the ends that its ropes still lack in the graph that it is to join, below `parent` and with `first` added to
    /// its serial numbers.
    pub fn ties_to_host(&self, host: &Self, parent: NodeId, first: Serial) -> Result<Vec<Tie>> {
        let tie = |(id, index, anchor): (NodeId, usize, &Anchor)| match host.find_rope_end(&anchor.node, parent) {
            Ok(node) => Ok(Tie { rope: first + self[id].serial, anchor: index, node: host[node].serial }),
            Err(error) => Err(self.anchor_error(id, index, &error)),
        };
        self.loose_anchors().map(tie).collect()
    }

    pub fn tie(&mut self, &Tie { rope, anchor, node }: &Tie) {
        if let Some(id) = self.by_serial(rope)
            && let Kind::Rope(desc) = &mut self.edit(id).kind
        {
            desc.anchors[anchor].serial_offset = Some(node.wrapping_sub(rope).cast_signed());
        }
    }

    /// Returns the node of one of a rope's anchors, unless that has been removed.
    pub(super) fn anchor_node(&self, rope: NodeId, anchor: &Anchor) -> Option<NodeId> {
        self.by_serial(self[rope].serial.checked_add_signed(anchor.serial_offset?)?)
    }
}
