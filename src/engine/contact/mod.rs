//! Checks the watches once a frame, and makes their events.

mod tracker;

use super::{handlers::contact::part_of, state::State};
use crate::{
    command::{Encounter, Event, Proximity},
    raycast::{Meeting, Sweep},
    scene::graph::NodeId,
};
use std::collections::BTreeMap;
use tracker::{Change, Tracker};

/// What has been found and reported of each watch. It is no part of the state, so it outlasts a restore, and the next
/// check reports how that has changed things.
#[derive(Default)]
pub struct ContactMonitor {
    trackers: BTreeMap<String, Tracker>,
    /// The last event of each watch that is not clear.
    reported: BTreeMap<String, Report>,
    /// Whether a CIGI host's collision tests end each frame with a sweep of their own.
    pub is_swept_by_host: bool,
}

struct Report {
    state: Proximity,
    encounter: Encounter,
}

/// A change of one watch.
struct Finding {
    watch: String,
    /// `None` if the watch has ended.
    tops: Option<[NodeId; 2]>,
    change: Change,
}

impl ContactMonitor {
    /// Comes before a new watch, which is to see no motion from before it. Returns the other watches' events of that.
    pub fn begin_frame(&mut self, state: &mut State) -> Vec<Event> {
        state.pose();
        if !state.scene.world.graph.motion.is_empty() {
            return self.sweep(state, |_| {});
        }
        state.scene.tlas.begin_frame(&mut state.scene.world.graph);
        Vec::new()
    }

    /// Ends a frame. With no watch it costs nothing.
    pub fn check(&mut self, state: &mut State) -> Vec<Event> {
        if !state.watches.is_empty() || !self.trackers.is_empty() {
            return self.sweep(state, |_| {});
        }
        if !self.is_swept_by_host && state.scene.world.graph.motion.is_on() {
            state.scene.tlas.stop_sweeping(&mut state.scene.world.graph);
        }
        Vec::new()
    }

    /// Ends a frame, whose motion `also` gets to test too.
    pub fn sweep(&mut self, state: &mut State, also: impl FnOnce(&mut Sweep)) -> Vec<Event> {
        state.pose();
        let State { scene, watches, .. } = state;
        let mut findings = Vec::new();
        scene.tlas.sweep(&mut scene.world, |sweep| {
            for (name, watch) in &*watches {
                if !self.trackers.get(name).is_some_and(|tracker| tracker.fits(sweep, watch)) {
                    let tracker = Tracker::new(sweep, watch, self.trackers.remove(name));
                    self.trackers.extend(tracker.map(|tracker| (name.clone(), tracker)));
                }
                let Some(tracker) = self.trackers.get_mut(name) else { continue };
                let tops = Some(tracker.tops());
                findings.extend(tracker.follow(sweep).into_iter().map(|change| Finding {
                    watch: name.clone(),
                    tops,
                    change,
                }));
            }
            also(sweep);
        });
        let ended = self.trackers.extract_if(.., |name, _| !watches.contains_key(name));
        findings.extend(ended.map(|(watch, _)| Finding { watch, tops: None, change: Change::Clear }));
        findings.into_iter().filter_map(|finding| self.report(state, finding)).collect()
    }

    fn report(&mut self, state: &mut State, Finding { watch, tops, change }: Finding) -> Option<Event> {
        let time = state.clock.as_secs_f64();
        let was = self.reported.get(&watch).map_or(Proximity::Clear, |last| last.state);
        let (now, Meeting { nodes, approach }) = match change {
            Change::Near(meeting) => (Proximity::Near, meeting),
            Change::Contact(meeting) => (Proximity::Contact, meeting),
            Change::Clear => {
                return Some(Event::Clear(Encounter { time, was, ..self.reported.remove(&watch)?.encounter }.into()));
            }
            Change::Failed(error) => {
                return Some(Event::problem(&error.context(format_args!("the watch \"{watch}\""))));
            }
        };
        let tops = tops?;
        let parts = [0, 1].map(|side| part_of(&state.scene.world.graph, nodes[side], tops[side]));
        let root = state.scene.world.graph.root();
        let [node, against] = tops.map(|top| if top == root { "/".into() } else { state.path_of(top) });
        let encounter = Encounter {
            watch: watch.clone(),
            node,
            against,
            parts: parts.map(|part| state.path_of(part)),
            // Adding 0 turns -0 into 0.
            position: (approach.points[1] + 0.0).into(),
            distance: if now == Proximity::Near { approach.distance } else { 0.0 },
            time,
            was,
        };
        self.reported.insert(watch, Report { state: now, encounter: encounter.clone() });
        Some(if now == Proximity::Near { Event::Near(encounter.into()) } else { Event::Contact(encounter.into()) })
    }
}
