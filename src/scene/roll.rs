//! Tells whoever keeps data for a graph's nodes which have come and gone.

use super::graph::{Graph, NodeId};
use slotmap::SecondaryMap;
use std::sync::Arc;

/// It compares sets and reads no history, so it also follows a graph that is put back to an earlier state.
#[derive(Default)]
pub struct Roll {
    known: SecondaryMap<NodeId, ()>,
    shape: Arc<()>,
}

pub struct Turnover {
    /// In the order of the scene file, until a node has been removed.
    pub came: Vec<NodeId>,
    pub has_lost: bool,
}

impl Roll {
    /// `None` if the tree has kept its shape since the last call.
    pub fn call(&mut self, graph: &Graph) -> Option<Turnover> {
        if Arc::ptr_eq(&self.shape, graph.shape()) {
            return None;
        }
        self.shape = graph.shape().clone();
        let before = self.known.len();
        self.known.retain(|id, ()| graph.has(id));
        let has_lost = self.known.len() < before;
        Some(Turnover { came: graph.ids().filter(|&id| self.known.insert(id, ()).is_none()).collect(), has_lost })
    }
}
