//! Passes what changes the scene on to a recording, and to the history for other displays.

use super::{
    file::{self, Entry, Recorder},
    history::History,
};
use crate::{
    command::Command,
    engine::state::State,
    scene::{graph::NodeId, world::World},
};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};
use vizir_formats::{Error, Result};

#[derive(Default)]
pub struct CommandLog {
    recorder: Option<Recorder>,
    pub history: Option<History>,
    /// Set while it shows another engine's exercise: with the recording, if that is where it comes from.
    shown: Option<Option<PathBuf>>,
    /// The bodies that have come into the scene since it started to record or show.
    pub node_states: usize,
    /// Why the recording stopped, until that has been told.
    pub failure: Option<Error>,
}

impl CommandLog {
    pub fn record(&mut self, path: &Path, world: &mut World) -> Result<()> {
        self.recorder = Some(Recorder::create(path)?);
        self.receive(world).inspect_err(|_| self.recorder.take().into_iter().for_each(Recorder::discard))
    }

    /// From now on no body writes its files.
    pub fn show(&mut self, recording: Option<&Path>, world: &mut World) -> Result<()> {
        self.shown = Some(recording.map(PathBuf::from));
        self.receive(world)
    }

    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// Tells new bodies what becomes of their files.
    pub fn receive(&mut self, world: &mut World) -> Result<()> {
        for body in world.node_states.values_mut() {
            match (&self.shown, &self.recorder) {
                (Some(path), _) => {
                    body.detach(path.as_ref().map(|it| file::archive(it, self.node_states)).as_deref())?
                }
                (None, Some(recorder)) => body.archive(&file::archive(&recorder.path, self.node_states))?,
                (None, None) => continue,
            }
            self.node_states += 1;
        }
        Ok(())
    }

    /// Notes a command that has changed the scene. `nodes` are those that it was about.
    pub fn note(&mut self, command: &Command, nodes: &[NodeId], state: &State) {
        self.history.iter_mut().for_each(|it| it.add(state.clock, command, nodes, &state.scene.world.graph));
        self.write(|recorder| recorder.add(Entry::new(state.clock, command)));
    }

    pub fn pulse(&mut self, time: Duration) {
        self.write(|recorder| recorder.pulse(time));
    }

    fn write(&mut self, goes_on: impl FnOnce(&mut Recorder) -> bool) {
        if let Some(recorder) = self.recorder.take_if(|recorder| !goes_on(recorder)) {
            self.failure = Some(recorder.abandon());
        }
    }

    pub fn close(&mut self, time: Duration) -> Result<()> {
        self.recorder.take().map_or(Ok(()), |recorder| recorder.close(time))
    }
}
