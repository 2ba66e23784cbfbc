//! An engine as a replica, which shows another's exercise: that of a recording, or of a leading display.

use crate::{
    command::Command,
    engine::{Engine, content_hashes, recording::detacher::Detacher, snapshot::SnapshotData},
};
use std::{path::PathBuf, time::Duration};
use vizir_formats::{Error, ErrorKind, Result, recording::ContentHashes};

impl Engine {
    /// Makes the engine a replica, whose nodes never write their files. `archives` is the folder of a recording of version 1.
    pub(crate) fn become_replica(&mut self, archives: Option<PathBuf>) -> Result<()> {
        self.expect_fresh()?;
        self.state.scene.hash_content();
        self.detacher.insert(Detacher::new(archives)).detach(&mut self.state.scene.world)
    }

    /// Lets time pass up to a time of the other engine's clock.
    pub(crate) fn advance_to(&mut self, time: Duration) {
        if time > self.state.clock {
            self.pass_time(time - self.state.clock);
        }
    }

    /// Runs a command that the other engine ran.
    pub(crate) fn repeat(&mut self, command: &Command) -> Result<()> {
        let misplaced = |cause| Err(Error::new(cause).with_kind(ErrorKind::InvalidContent));
        // A file must not be able to make its reader write others.
        if command.is_query() {
            return misplaced("a question has no place in an exercise");
        } else if matches!(command, Command::Reset(_)) {
            return misplaced("a reset must come with its snapshot");
        }
        self.start(command, true).and_then(|outcome| self.wait(outcome)).map(drop)
    }

    /// Goes to the state that the other engine had.
    pub(crate) fn restore(&mut self, snapshot: &SnapshotData) -> Result<()> {
        self.has_run = true;
        self.state.restore(snapshot)
    }

    /// Compares the files of `other` with those that a command has just read here or, with none, with all that are in use.
    /// If the command or the restore `has_failed`, each file is looked for now, to find the one that is to blame.
    pub(crate) fn compare_content(
        &self,
        command: Option<&Command>,
        has_failed: bool,
        expected: &ContentHashes,
        other: &str,
    ) -> Result<()> {
        let scene = &self.state.scene;
        let own = match command {
            _ if has_failed => scene.hashes_of(expected.keys()),
            Some(command) => scene.content_read_by(command),
            None => scene.content_hashes(),
        };
        content_hashes::compare(&own, expected, other)
    }
}
