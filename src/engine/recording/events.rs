//! The events of a recorded lesson, for the debrief's timeline.

use crate::command::Event;
use std::{path::Path, time::Duration};
use vizir_formats::{Result, paths, recording::Reader};

/// A mark, a reset, or an event of a `watch`, as a recording has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RecordedEvent {
    /// From the recording's start, as [`Replay::seek`](crate::Replay::seek) takes it.
    pub time: Duration,
    /// What the clients were sent.
    pub event: Event,
    /// How many events of the same time come before it.
    pub(crate) rank: usize,
}

impl RecordedEvent {
    /// Reads a recording's events, in the order of their times. It needs no scene.
    ///
    /// A recording that was closed lists them in its last line. One that was cut short, or is still being written, is
    /// searched from end to end.
    pub fn read_all(recording: impl AsRef<Path>) -> Result<Vec<Self>> {
        let mut reader = Reader::open(&paths::find(recording.as_ref()))?;
        let start = reader.start().unwrap_or_default();
        let mut events: Vec<Self> = Vec::new();
        for line in reader.events()? {
            let time = line.time().saturating_sub(start);
            let rank = events.last().filter(|last| last.time == time).map_or(0, |last| last.rank + 1);
            events.push(Self { time, event: line.event, rank });
        }
        Ok(events)
    }
}
