//! Checks the watches once a frame, and makes their events.

mod tracker;

use super::{handlers::contact::part_of, state::State};
use crate::{
    command::{Encounter, Event, Proximity},
    raycast::Meeting,
    scene::{graph::NodeId, motion_log::Sweeper},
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
    /// Whether the engine replays a recording, which has the events already.
    pub is_replaying: bool,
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

impl Finding {
    fn end_of(watch: String) -> Self {
        Self { watch, tops: None, change: Change::Clear }
    }
}

impl ContactMonitor {
    /// Comes before a new watch, which starts clear and is to see no motion from before it. Returns the other watches'
    /// events of that motion, and the end of any watch that had its name.
    pub fn begin_watch(&mut self, state: &mut State, name: &str) -> Vec<Event> {
        state.pose();
        let mut events = Vec::new();
        if state.scene.world.graph.motion.has_motion_for(Sweeper::Watches) {
            events = self.sweep(state);
        } else {
            state.scene.tlas.begin_frame(Sweeper::Watches, &mut state.scene.world.graph);
        }
        self.trackers.remove(name);
        events.extend(self.report(state, Finding::end_of(name.into())));
        events
    }

    /// Ends a frame. With no watch it costs nothing.
    pub fn check(&mut self, state: &mut State) -> Vec<Event> {
        if !state.watches.is_empty() || !self.trackers.is_empty() {
            return self.sweep(state);
        }
        state.scene.tlas.stop_sweeping(Sweeper::Watches, &mut state.scene.world.graph);
        Vec::new()
    }

    fn sweep(&mut self, state: &mut State) -> Vec<Event> {
        state.pose();
        let State { scene, watches, .. } = state;
        // A restore may have given a name to another watch.
        let ended = self.trackers.extract_if(.., |name, tracker| watches.get(name) != Some(tracker.watch()));
        let mut findings: Vec<Finding> = ended.map(|(name, _)| Finding::end_of(name)).collect();
        scene.tlas.sweep(Sweeper::Watches, &mut scene.world, |sweep| {
            for (name, watch) in &*watches {
                if !self.trackers.get(name).is_some_and(|tracker| tracker.fits(sweep)) {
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
        });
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
