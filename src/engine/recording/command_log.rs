//! Passes what changes the scene on to a recording and to followers: commands, and snapshots where those do not suffice.

use super::{logged_snapshot::LoggedSnapshot, recorder::Recorder};
use crate::{
    command::{Add, Command, Event},
    engine::state::State,
};
use std::{
    path::Path,
    time::{Duration, Instant},
};
use vizir_formats::{Error, Result, paths, recording::Entry};

/// A message that a leader has yet to send.
pub enum Outgoing {
    Entry(Entry<Command>),
    Snapshot(Box<LoggedSnapshot>),
    /// A load has started, and is likely to be an entry soon.
    Prefetch(Add),
}

#[derive(Default)]
pub struct CommandLog {
    recorder: Option<Recorder>,
    /// Whether other displays may follow.
    is_leading: bool,
    /// The messages for followers, or `None` while there are no followers.
    pub outbox: Option<Vec<Outgoing>>,
    /// Why the recording stopped or a snapshot failed, until that has been reported.
    pub failure: Option<Error>,
    /// Counts the `record` commands that have no path.
    pub stop_commands: u64,
}

impl CommandLog {
    /// Starts a recording, and then ends any earlier one. Unless the engine `has_run`, its state is that of the scene's files.
    pub fn start_recording(&mut self, path: &Path, has_run: bool, state: &mut State) -> Result<()> {
        let mut recorder = Recorder::create(&paths::for_writing(path), has_run.then_some(state.clock))?;
        state.scene.prepare_for_replicas();
        match LoggedSnapshot::take(state, true).and_then(|first| recorder.add_snapshot(first, Instant::now())) {
            Ok(()) => {
                self.failure = self.close(state.clock).err().or(self.failure.take());
                self.recorder = Some(recorder);
                tracing::info!("recording to {}", path.display());
            }
            Err(error) => {
                recorder.discard();
                return Err(error);
            }
        }
        Ok(())
    }

    pub fn start_leading(&mut self, state: &mut State) {
        self.is_leading = true;
        state.scene.prepare_for_replicas();
    }

    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    pub fn recording(&self) -> Option<&Path> {
        self.recorder.as_ref().map(Recorder::path)
    }

    /// Whether a recorder or a follower gets the commands, so that every change must be one.
    pub fn is_active(&self) -> bool {
        self.recorder.is_some() || self.outbox.is_some()
    }

    /// Logs a command that has changed the scene, and what it cost.
    pub fn add_command(&mut self, command: &Command, cost: Duration, state: &State) {
        if !self.is_active() {
            return;
        }
        let content = state.scene.content_read_by(command);
        if let Some(outbox) = &mut self.outbox {
            let mut entry = Entry::at(state.clock);
            entry.command = Some(command.clone());
            entry.content = content.clone();
            outbox.push(Outgoing::Entry(entry));
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.add_command(state.clock, command, content);
        }
        self.add_cost(cost);
    }

    pub fn add_event(&mut self, event: &Event, time: Duration) {
        if let Some(recorder) = self.recorder.as_mut().filter(|_| event.is_recorded()) {
            recorder.add_event(time, event);
        }
    }

    /// Counts work that a replay will have to do too.
    pub fn add_cost(&mut self, cost: Duration) {
        if let Some(recorder) = &mut self.recorder {
            recorder.add_cost(cost);
        }
    }

    pub fn announce_load(&mut self, add: &Add) {
        if let Some(outbox) = &mut self.outbox {
            outbox.push(Outgoing::Prefetch(add.clone()));
        }
    }

    /// Logs a state that a replica cannot reach itself: after a `reset`, or after persistent nodes have been added, since
    /// their files change.
    pub fn add_state(&mut self, reset: Option<Command>, state: &mut State) {
        if self.is_leading || self.is_recording() {
            state.scene.prepare_for_replicas();
        }
        if let Some(outbox) = &mut self.outbox {
            match LoggedSnapshot::take_pinned(state) {
                Ok(snapshot) => outbox.push(Outgoing::Snapshot(snapshot.into())),
                Err(error) => self.failure = Some(error),
            }
        }
        if let Some(recorder) = &mut self.recorder
            && let Err(error) = LoggedSnapshot::take(state, true)
                .and_then(|taken| recorder.add_snapshot(LoggedSnapshot { command: reset, ..taken }, Instant::now()))
        {
            self.recorder = None;
            self.failure = Some(error.context("the recording stops here, and what was written is kept"));
        }
    }

    /// Records the time and a snapshot where those are due. Call it between commands.
    pub fn poll(&mut self, state: &mut State) {
        if let Some(recorder) = self.recorder.take_if(|recorder| recorder.has_failed()) {
            self.failure = Some(recorder.abandon());
        }
        let Some(recorder) = &mut self.recorder else { return };
        recorder.note_time(state.clock);
        if recorder.wants_snapshot() {
            let started = Instant::now();
            if let Err(error) =
                LoggedSnapshot::take(state, false).and_then(|taken| recorder.add_snapshot(taken, started))
            {
                // A replay then repeats the commands.
                tracing::warn!("a snapshot is left out of the recording: {error}");
            }
        }
    }

    pub fn close(&mut self, time: Duration) -> Result<()> {
        self.recorder.take().map_or(Ok(()), |recorder| recorder.close(time))
    }
}
