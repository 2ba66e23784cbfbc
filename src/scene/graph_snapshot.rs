//! How a graph differs from what its files state, as a value. Its size follows the edits, not the scene.

use super::{
    graph::{Graph, NodeId, Serial},
    node_values::NodeValues,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GraphSnapshot {
    next_serial: Serial,
    last_adoption: u64,
    /// The nodes that were loaded or attached below another.
    adoptions: BTreeMap<Serial, Adoption>,
    /// The nodes whose values are no longer those that they were loaded with.
    values: BTreeMap<Serial, NodeValues>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Adoption {
    parent: Serial,
    /// Orders the parent's adopted children.
    key: u64,
}

/// A graph is restored in three steps. Between the first two the caller removes the subscenes that the snapshot lacks and
/// grafts the missing nodes. Between the last two it removes the nodes that the snapshot says are gone.
impl Graph {
    /// Takes a snapshot. The local transform of a node that `is_animated` follows from the time, and is left out.
    pub fn snapshot(&self, is_animated: impl Fn(NodeId) -> bool) -> GraphSnapshot {
        let changed_values = |(&id, baseline): (&NodeId, &NodeValues)| {
            let mut values = NodeValues::of(&self[id]);
            if is_animated(id) {
                values.local = baseline.local;
            }
            (values != *baseline).then(|| (self[id].serial, values))
        };
        GraphSnapshot {
            next_serial: self.next_serial,
            last_adoption: self.last_adoption,
            adoptions: self.adopted().filter_map(|id| Some((self[id].serial, self.adoption(id)?))).collect(),
            values: self.baselines.iter().filter(|&(&id, _)| self.has(id)).filter_map(changed_values).collect(),
        }
    }

    /// Takes from their parents the adopted nodes that the snapshot has elsewhere, and those that touch a node which
    /// `is_replaced`. Returns the unlinked nodes.
    pub fn release_adoptions(&mut self, snapshot: &GraphSnapshot, is_replaced: impl Fn(Serial) -> bool) -> Vec<NodeId> {
        let stays = |id: NodeId, adoption: Adoption| {
            let serial = self[id].serial;
            snapshot.adoptions.get(&serial) == Some(&adoption) && !is_replaced(serial) && !is_replaced(adoption.parent)
        };
        let orphans: Vec<NodeId> =
            self.adopted().filter(|&id| !self.adoption(id).is_some_and(|own| stays(id, own))).collect();
        orphans.iter().for_each(|&id| self.unlink(id));
        orphans
    }

    /// Gives every node the parent that the snapshot has for it. `orphans` are those of [`Graph::release_adoptions`].
    pub fn restore_parents(&mut self, snapshot: &GraphSnapshot, orphans: &[NodeId]) {
        let mut pending = Vec::new();
        for (&serial, &adoption) in &snapshot.adoptions {
            let id = self.by_serial(serial).filter(|&id| id != self.root() && self.adoption(id) != Some(adoption));
            if let Some((id, parent)) = id.zip(self.by_serial(adoption.parent)) {
                self.unlink(id);
                pending.push((id, parent, Some(adoption.key)));
            }
        }
        for &id in orphans {
            let node = self.get(id).filter(|node| !snapshot.adoptions.contains_key(&node.serial));
            pending
                .extend(node.and_then(|node| self.by_serial(node.original_parent()?)).map(|parent| (id, parent, None)));
        }
        for (id, parent, key) in pending {
            // Only a snapshot of other content could close a circle.
            if self.lineage(parent).all(|ancestor| ancestor != id) {
                self.link(id, parent, key);
            }
        }
    }

    pub fn restore_values(&mut self, snapshot: &GraphSnapshot) {
        let unedited = self.baselines.iter().filter(|&(&id, _)| !snapshot.values.contains_key(&self[id].serial));
        let reverted: Vec<(NodeId, NodeValues)> = unedited.map(|(&id, baseline)| (id, baseline.clone())).collect();
        for (id, baseline) in &reverted {
            self.set_values(*id, baseline);
        }
        for (&serial, values) in &snapshot.values {
            if let Some(id) = self.by_serial(serial) {
                self.set_values(id, values);
            }
        }
        self.next_serial = snapshot.next_serial;
        self.last_adoption = snapshot.last_adoption;
    }

    fn adopted(&self) -> impl Iterator<Item = NodeId> {
        self.adopted_by_step.values().copied()
    }

    fn adoption(&self, id: NodeId) -> Option<Adoption> {
        Some(Adoption { parent: self[self[id].parent?].serial, key: self[id].adoption()? })
    }
}
