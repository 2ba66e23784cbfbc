//! The two sets of surfaces between which contact is looked for.

use super::SceneTlas;
use crate::scene::graph::{Graph, NodeId};
use vizir_formats::scene::{Kind, shape::Form};

/// Each surface belongs to the nearest of these nodes at or above it. So one top may lie below the other, and a top
/// below an ignored node counts all the same.
#[derive(Clone)]
pub struct Selection {
    pub tops: [NodeId; 2],
    pub ignored: Vec<NodeId>,
}

impl Selection {
    /// Returns 0 or 1, if the node is on a side.
    pub fn side_of(&self, graph: &Graph, node: NodeId) -> Option<usize> {
        let decider = graph.lineage(node).find(|id| self.tops.contains(id) || self.ignored.contains(id))?;
        // Shapes are zones and guides, not obstacles, so they count only where they have been asked for.
        let counts = match &graph[node].kind {
            Kind::Shape(shape) if matches!(shape.form, Form::Line { .. }) => decider == node,
            Kind::Shape(_) => decider != graph.root(),
            _ => true,
        };
        self.tops.iter().position(|&top| counts && top == decider)
    }
}

/// A [`Selection`], with the instances of each side that has few enough to list. It holds while no node comes, goes or
/// gets another parent.
pub struct Sides {
    pub selection: Selection,
    /// The side whose instances a query goes through. It finds those of the other by their boxes.
    driver: usize,
    pub(super) drivers: Vec<NodeId>,
    pub(super) others: Option<Vec<NodeId>>,
}

impl Sides {
    /// Puts a node of the driving side and one of the other in the order of the sides.
    pub(super) fn pair(&self, driver: NodeId, other: NodeId) -> [NodeId; 2] {
        if self.driver == 0 { [driver, other] } else { [other, driver] }
    }

    pub(super) fn is_other(&self, graph: &Graph, node: NodeId) -> bool {
        self.selection.side_of(graph, node) == Some(1 - self.driver)
    }
}

impl SceneTlas {
    pub(super) fn sides(&self, graph: &Graph, selection: Selection, max_listed: usize) -> Sides {
        let list = |side: usize, limit: usize| {
            let mut instances = Vec::new();
            let mut pending = vec![selection.tops[side]];
            while let Some(id) = pending.pop() {
                let is_procedural = self.procedural.contains(&id);
                let counts =
                    if is_procedural { selection.side_of(graph, id).is_some() } else { self.leaves.contains_key(id) };
                instances.extend(counts.then_some(id));
                if instances.len() > limit {
                    return None;
                }
                let is_member = |id: &NodeId| !selection.tops.contains(id) && !selection.ignored.contains(id);
                pending.extend(graph.children(id).filter(is_member));
            }
            Some(instances)
        };
        // The TLAS is the better index of a whole scene, however small.
        let is_root = |side: usize| selection.tops[side] == graph.root();
        let mut lists = [0, 1].map(|side| if is_root(side) { None } else { list(side, max_listed) });
        let count = |side: usize| lists[side].as_ref().map_or(usize::MAX, Vec::len);
        let driver = usize::from(is_root(0) || count(1) < count(0));
        let drivers = lists[driver].take().or_else(|| list(driver, usize::MAX)).unwrap_or_default();
        Sides { driver, drivers, others: lists[1 - driver].take(), selection }
    }
}
