//! Recording a lesson, marking its moments, and going back to them.

use super::{Engine, Ticket};
use crate::command::{Command, Event, Mark, Record, Reply, Reset};
use std::{
    path::Path,
    time::{Duration, SystemTime},
};
use vizir_formats::{Error, ErrorKind, Result, recording::dated};

/// The most bytes of a mark's name, and of its note.
const MAX_NAME: usize = 255;
const MAX_NOTE: usize = 10_000;

fn check_mark(Mark { name, note }: &Mark) -> Result<()> {
    if name.is_empty() {
        return Err(Error::new("a mark needs a name"));
    }
    for (field, bytes, limit) in
        [("name", name.len(), MAX_NAME), ("note", note.as_ref().map_or(0, String::len), MAX_NOTE)]
    {
        if bytes > limit {
            let cause = format!("{field} has {bytes} bytes, past the limit of {limit}");
            return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
        }
    }
    Ok(())
}

impl Engine {
    /// Records the present state and all later commands in a new file, for a [`Replay`](crate::Replay), as the `record`
    /// command does. If `path` is a folder, the file is made there and named by the time.
    pub fn record(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.run(&Record::new().path(path.as_ref()).into()).map(drop)
    }

    /// Returns the file of the recording that is running.
    pub fn recording(&self) -> Option<&Path> {
        self.command_log.recording()
    }

    /// Counts the commands to stop recording, by which a display tells those from a failure.
    #[cfg(feature = "cli")]
    pub(crate) fn stop_commands(&self) -> u64 {
        self.command_log.stop_commands
    }

    /// Makes the present state the start, to which a `reset` with no mark returns. Without this call that is the state in
    /// which the scene was opened.
    pub fn set_start(&mut self) -> Result<()> {
        self.marks.insert(None, self.state.snapshot()?);
        Ok(())
    }

    /// Comes before each change, and keeps the start before the first.
    pub(super) fn begin_change(&mut self) {
        if !std::mem::replace(&mut self.has_run, true)
            && let Err(error) = self.set_start()
        {
            self.report_once(&error.context("the start cannot be kept for a reset"));
        }
    }

    pub(super) fn set_recording(&mut self, record: &Record) -> Result<Reply> {
        if self.detacher.is_some() {
            let cause = "this display shows another's exercise, which is the one to record";
            return Err(Error::new(cause).with_kind(ErrorKind::PermissionDenied));
        }
        match &record.path {
            Some(path) if let Some(folder) = dated::folder_named(path) => {
                let path = dated::create(&folder, SystemTime::now())?;
                let started = self.command_log.start_recording(&path, self.has_run, &mut self.state);
                // The failure to start is the one to report.
                started.inspect_err(|_| _ = std::fs::remove_file(&path))?;
                return Ok(Reply::Recording { path: path.to_string_lossy().into() });
            }
            Some(path) => self.command_log.start_recording(path, self.has_run, &mut self.state)?,
            None => {
                self.command_log.stop_commands += 1;
                self.command_log.close(self.state.clock)?;
            }
        }
        Ok(Reply::Done {})
    }

    pub(super) fn mark(&mut self, mark: &Mark) -> Result<()> {
        check_mark(mark)?;
        self.marks.insert(Some(&mark.name), self.state.snapshot()?);
        self.command_log.add_command(&mark.clone().into(), Duration::ZERO, &self.state);
        self.emit(Event::Marked { name: mark.name.clone(), note: mark.note.clone() });
        Ok(())
    }

    pub(super) fn reset(&mut self, reset: &Reset) -> Result<()> {
        let earlier = self.marks.get(reset.to.as_deref())?;
        let outcome = self.state.rewind(&earlier);
        // A replica may not have the mark, so it gets the state. It does after a failure too, which may have come half way.
        let command = outcome.is_ok().then(|| Command::from(reset.clone()));
        self.command_log.add_state(command, &mut self.state);
        outcome?;
        self.cancel_loads(self.last_load());
        self.reset_count += 1;
        self.emit(Event::Reset { to: reset.to.clone() });
        Ok(())
    }

    /// Returns the ticket of the load that was queued last.
    pub(crate) fn last_load(&self) -> Ticket {
        self.loads.last_ticket()
    }

    /// Fails the loads up to `last` that are under way, whose nodes would otherwise come into the lesson that starts again.
    pub(crate) fn cancel_loads(&mut self, last: Ticket) {
        if let Some(arrival) = self.arrival.take_if(|arrival| arrival.load.ticket <= last) {
            self.state.scene.world.graph.discard_staged();
            self.loads.put_back(arrival);
        }
        for load in self.loads.cancel(last) {
            self.report(&load, Err(Error::new("a reset has cancelled the load")));
        }
    }
}
