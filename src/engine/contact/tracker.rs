//! Follows the two sides of one watch from frame to frame.
//!
//! A frame costs little in each state. Pairs of surfaces that have not changed are left out. While the sides touch or
//! are near, the triangles that last showed this are tried first, and mostly show it again.

use crate::{
    command::Proximity,
    engine::{handlers::contact::part_of, watches::WatchedNodes},
    raycast::{Limits, Meeting, Sides, Surface, Sweep, TOUCHING},
    scene::graph::NodeId,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use vizir_formats::Error;

/// A state is left only so far beyond where it is entered, in metres, so that rounding cannot make it flicker.
const HYSTERESIS: f64 = 1e-4;

/// The bisections that find how near a pass within one frame came: to a thousandth of the margin.
const BISECTIONS: usize = 10;

/// A state that a watch enters, or the start of a failure to tell.
pub enum Change {
    Near(Meeting),
    Contact(Meeting),
    Clear,
    Failed(Error),
}

pub struct Tracker {
    watch: WatchedNodes,
    sides: Sides,
    /// The graph's shape for which `sides` holds.
    shape: Arc<()>,
    /// Whether the last frame's findings hold for the surfaces that have not changed since.
    is_current: bool,
    state: Proximity,
    /// By each surface of the other side that is touched.
    touches: FxHashMap<NodeId, Meeting>,
    /// Any points within the margin, while that is the state.
    near: Option<Meeting>,
    has_failed: bool,
}

impl Tracker {
    /// Takes over the findings of the `earlier` one of the same watch. Returns `None` if one of the nodes is gone.
    pub fn new(sweep: &Sweep, watch: &WatchedNodes, earlier: Option<Self>) -> Option<Self> {
        let graph = sweep.graph();
        let sides = sweep.sides(watch.selection(graph)?);
        let (state, touches) = earlier.map(|earlier| (earlier.state, earlier.touches)).unwrap_or_default();
        Some(Self {
            watch: watch.clone(),
            sides,
            shape: graph.shape().clone(),
            is_current: false,
            state,
            touches,
            near: None,
            has_failed: false,
        })
    }

    pub fn watch(&self) -> &WatchedNodes {
        &self.watch
    }

    /// Whether its sides are still those of the graph.
    pub fn fits(&self, sweep: &Sweep) -> bool {
        Arc::ptr_eq(&self.shape, sweep.graph().shape())
    }

    pub fn tops(&self) -> [NodeId; 2] {
        self.sides.selection.tops
    }

    /// Returns the closest state that the frame has brought, if that is new, and then the one in which it ends.
    pub fn follow(&mut self, sweep: &mut Sweep) -> Vec<Change> {
        let mut changes: Vec<Change> = self.follow_touches(sweep).into_iter().map(Change::Contact).collect();
        if !changes.is_empty() {
            self.state = Proximity::Contact;
        }
        if self.touches.is_empty() {
            self.follow_margin(sweep, &mut changes);
        }
        let failure = sweep.budget.renew().err();
        self.is_current = failure.is_none();
        let had_failed = std::mem::replace(&mut self.has_failed, failure.is_some());
        changes.extend(failure.filter(|_| !had_failed).map(Change::Failed));
        changes
    }

    fn is_unchanged(&self, sweep: &Sweep, nodes: [NodeId; 2]) -> bool {
        self.is_current && !nodes.into_iter().any(|node| sweep.has_changed(node))
    }

    /// Returns where the two surfaces of an earlier meeting are within `reach` now, if they are.
    fn renew(&self, sweep: &mut Sweep, meeting: &Meeting, reach: f64) -> Option<Meeting> {
        let Meeting { nodes, approach } = *meeting;
        if self.is_unchanged(sweep, nodes) {
            return Some(*meeting);
        }
        let is_on_side = |side: usize| {
            sweep.is_shown(nodes[side]) && self.sides.selection.side_of(sweep.graph(), nodes[side]) == Some(side)
        };
        if !is_on_side(0) || !is_on_side(1) {
            return None;
        }
        let approach = sweep.distance(nodes.map(Surface::Node), Limits::any_within(reach), Some(&approach))?;
        Some(Meeting { nodes, approach })
    }

    /// Brings `touches` up to date. Returns the first contact with each part that was not touched before, in their order.
    fn follow_touches(&mut self, sweep: &mut Sweep) -> Vec<Meeting> {
        let parting = TOUCHING + HYSTERESIS;
        let before = std::mem::take(&mut self.touches);
        self.touches = before.iter().filter_map(|(&id, it)| Some((id, self.renew(sweep, it, parting)?))).collect();
        let mut contacts = Vec::new();
        for nodes @ [_, other] in sweep.pairs_within(&self.sides, parting) {
            let surfaces = nodes.map(Surface::Node);
            let earlier = before.get(&other);
            if earlier.is_some_and(|earlier| earlier.nodes == nodes || self.touches.contains_key(&other)) {
                continue;
            } else if earlier.is_none() {
                let is_unchanged = self.is_unchanged(sweep, nodes);
                let first = if is_unchanged { None } else { sweep.first_approach(surfaces, TOUCHING) };
                let Some(approach) = first else { continue };
                contacts.push(Meeting { nodes, approach });
            }
            if let Some(approach) = sweep.distance(surfaces, Limits::any_within(parting), None) {
                self.touches.insert(other, Meeting { nodes, approach });
            }
        }
        if !contacts.is_empty() {
            let graph = sweep.graph();
            let part = |surface: NodeId| part_of(graph, surface, self.tops()[1]);
            let mut known: FxHashSet<NodeId> = before.into_keys().filter(|&id| graph.has(id)).map(part).collect();
            contacts.sort_by(|a, b| a.approach.time.total_cmp(&b.approach.time));
            contacts.retain(|contact| known.insert(part(contact.nodes[1])));
        }
        contacts
    }

    /// Settles between near and clear, for sides that do not touch at the end of the frame.
    fn follow_margin(&mut self, sweep: &mut Sweep, changes: &mut Vec<Change>) {
        let margin = self.watch.margin;
        let parting = margin + HYSTERESIS;
        let earlier = self.near.take();
        match self.state {
            _ if margin == 0.0 => {}
            Proximity::Near => {
                let renewed = earlier.and_then(|earlier| self.renew(sweep, &earlier, parting));
                self.near = renewed.or_else(|| sweep.nearest(&self.sides, Limits::any_within(parting)));
            }
            Proximity::Contact => {
                self.near = sweep.nearest(&self.sides, Limits::nearest_within(parting));
                changes.extend(self.near.map(Change::Near));
            }
            Proximity::Clear => {
                let Some(entry) = self.any_approach(sweep, margin) else { return };
                self.near = sweep.nearest(&self.sides, Limits::nearest_within(parting));
                changes.push(Change::Near(self.near.unwrap_or_else(|| self.closest_approach(sweep, entry))));
                self.state = Proximity::Near;
            }
        }
        if self.near.is_none() && self.state != Proximity::Clear {
            changes.push(Change::Clear);
        }
        self.state = if self.near.is_some() { Proximity::Near } else { Proximity::Clear };
    }

    /// Finds a place at which sides that were beyond the margin come within `reach` during the frame.
    fn any_approach(&self, sweep: &mut Sweep, reach: f64) -> Option<Meeting> {
        sweep.pairs_within(&self.sides, reach).into_iter().find_map(|nodes| {
            if self.is_unchanged(sweep, nodes) {
                return None;
            }
            Some(Meeting { nodes, approach: sweep.first_approach(nodes.map(Surface::Node), reach)? })
        })
    }

    fn closest_approach(&self, sweep: &mut Sweep, mut closest: Meeting) -> Meeting {
        let mut unreached = 0.0f64;
        for _ in 0..BISECTIONS {
            let reach = unreached.midpoint(closest.approach.distance);
            match self.any_approach(sweep, reach) {
                Some(closer) => closest = closer,
                None => unreached = reach,
            }
        }
        closest
    }
}
