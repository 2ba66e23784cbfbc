//! The watches that commands have set, as a part of the state.
//!
//! How near their nodes are is not: that follows from the scene, and what was last reported of it is the
//! [monitor's](super::contact) business.

use crate::{
    raycast::Selection,
    scene::graph::{Graph, NodeId, Serial},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By name.
pub type Watches = BTreeMap<String, WatchedNodes>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WatchedNodes {
    tops: [Serial; 2],
    ignored: Vec<Serial>,
    pub margin: f64,
}

impl WatchedNodes {
    pub fn new(graph: &Graph, selection: &Selection, margin: f64) -> Self {
        let serial = |id: NodeId| graph[id].serial;
        Self {
            tops: selection.tops.map(serial),
            ignored: selection.ignored.iter().copied().map(serial).collect(),
            margin,
        }
    }

    /// Returns `None` once either node has been removed.
    pub fn selection(&self, graph: &Graph) -> Option<Selection> {
        let [own, other] = self.tops.map(|serial| graph.by_serial(serial));
        let ignored = self.ignored.iter().filter_map(|&serial| graph.by_serial(serial)).collect();
        Some(Selection { tops: [own?, other?], ignored })
    }
}
