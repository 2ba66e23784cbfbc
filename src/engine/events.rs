//! The events that wait for the application to take them.

use crate::command::Event;
use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};
use vizir_formats::Error;

/// The most events that wait. Older ones are dropped.
const MAX_EVENTS: usize = 10_000;

/// For how long a problem that comes back in each frame is not reported again.
const QUIET_TIME: Duration = Duration::from_secs(60);

/// The most problems that [`EventQueue::report_once`] reports within [`QUIET_TIME`].
const MAX_REPORTS: usize = 100;

#[derive(Default)]
pub struct EventQueue {
    events: VecDeque<Event>,
    /// The messages of the problems that were reported lately, and when.
    reported: Vec<(String, Instant)>,
}

impl EventQueue {
    pub fn push(&mut self, event: Event) {
        match &event {
            Event::Problem { error, code } => tracing::warn!(?code, "{error}"),
            _ => tracing::debug!(?event),
        }
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    /// Reports a problem, unless that was done a short while ago. Returns whether it did.
    pub fn report_once(&mut self, error: &Error) -> bool {
        let message = error.to_string();
        self.reported.retain(|(_, time)| time.elapsed() < QUIET_TIME);
        let is_new = self.reported.len() < MAX_REPORTS && self.reported.iter().all(|(known, _)| *known != message);
        if is_new {
            self.reported.push((message, Instant::now()));
            self.push(Event::problem(error));
        }
        is_new
    }

    pub fn take(&mut self) -> Vec<Event> {
        self.events.drain(..).collect()
    }
}
