//! Shows a recorded exercise again, at any time of it.

use super::file::{Cursor, Entry, Reader};
use crate::{
    animation::{cameras::Camera, player::Player},
    engine::{runtime::Engine, state::State},
    scene::view::View,
};
use std::{path::Path, time::Duration};
use vizir_formats::{Error, Result, track::DEFAULT_FPS};

/// An entry this little after the wanted time counts as at it. Steps such as 1/60 s are rounded to nanoseconds.
const SLACK: Duration = Duration::from_micros(200);

/// The recorded time between the states that are kept to go back to, and how many are kept.
const SPACING: Duration = Duration::from_millis(500);
const MAX_STOPS: usize = 32;

struct Stop {
    state: State,
    node_states: usize,
    cursor: Cursor,
}

/// An exercise that [`Engine::record`] kept. The same time gives the same picture as it did then, however it is reached.
pub struct Replay {
    engine: Engine,
    reader: Reader,
    /// The next entry, with the place before it.
    next: Option<(Entry, Cursor)>,
    /// In the order of their times. The first is the start.
    stops: Vec<Stop>,
}

impl Replay {
    /// Opens a recording for an engine of the same scene, which must not have run anything yet.
    pub fn open(mut engine: Engine, path: impl AsRef<Path>) -> Result<Self> {
        let reader = Reader::open(path.as_ref())?;
        engine.show(Some(path.as_ref()))?;
        let stops = vec![Stop {
            state: engine.state.fork(),
            node_states: engine.command_log.node_states,
            cursor: reader.cursor,
        }];
        let mut replay = Self { engine, reader, next: None, stops };
        replay.read().and_then(|()| replay.seek(Duration::ZERO)).map(|()| replay)
    }

    /// How long the exercise took.
    pub fn duration(&self) -> Duration {
        self.reader.duration
    }

    /// A player whose one camera stands for the recording, at 30 frames a second. Give its frames to
    /// [`Replay::seek_frame`] to play any part, at any speed and in either direction.
    pub fn player(&self) -> Player {
        let frames = (self.duration().saturating_sub(SLACK).as_secs_f64() * DEFAULT_FPS).ceil() as usize + 1;
        let camera = Camera::timeline("recording", frames);
        Player::new([camera.clone()].into(), camera)
    }

    /// Goes to a frame of [`Replay::player`].
    pub fn seek_frame(&mut self, frame: f64) -> Result<()> {
        self.seek(Duration::try_from_secs_f64(frame / DEFAULT_FPS).map_err(Error::new)?)
    }

    /// Goes to a time, or to the end if that is earlier. An error names the line that could not be read or done.
    pub fn seek(&mut self, time: Duration) -> Result<()> {
        let time = time.min(self.duration());
        let (now, until) = (self.engine.state.clock, time + SLACK);
        let stop = &self.stops[self.stops.partition_point(|stop| stop.state.clock <= time).saturating_sub(1)];
        if now > until || stop.state.clock > now {
            self.engine.state.restore(&stop.state);
            self.engine.command_log.node_states = stop.node_states;
            self.reader.seek(stop.cursor).and_then(|()| self.read())?;
        }
        while let Some((entry, cursor)) = self.next.clone().filter(|(entry, _)| entry.time() <= until) {
            if entry.time() > self.engine.state.clock {
                self.engine.repeat(&Entry::mark(entry.time()))?;
                self.keep_stop(cursor, time);
            }
            self.engine.repeat(&entry).map_err(|error| self.reader.error(error))?;
            self.read()?;
        }
        self.engine.repeat(&Entry::mark(time))
    }

    fn read(&mut self) -> Result<()> {
        let cursor = self.reader.cursor;
        self.next = self.reader.next()?.map(|entry| (entry, cursor));
        Ok(())
    }

    /// Keeps the present state, unless one is near. They stand ever further apart away from the `goal`.
    fn keep_stop(&mut self, cursor: Cursor, goal: Duration) {
        let now = self.engine.state.clock;
        let at = self.stops.partition_point(|stop| stop.state.clock <= now);
        if now - self.stops[at - 1].state.clock < SPACING.max(goal.abs_diff(now) / 4) {
            return;
        }
        self.stops.insert(
            at,
            Stop { state: self.engine.state.fork(), node_states: self.engine.command_log.node_states, cursor },
        );
        if self.stops.len() > MAX_STOPS {
            let time = |index: usize| self.stops[index].state.clock.as_secs_f64();
            let worth = |at: usize| (time(at + 1) - time(at - 1)) / ((time(at) - goal.as_secs_f64()).abs() + 1.0);
            let least = (1..self.stops.len() - 1).min_by(|&a, &b| worth(a).total_cmp(&worth(b)));
            least.map(|index| self.stops.remove(index));
        }
    }

    /// What the exercise's own camera sees now, or what another of the scene's would.
    pub fn view(&self, camera: Option<&str>) -> Result<View> {
        let own = self.engine.view();
        camera.map_or(Ok(own.clone()), |name| Ok(self.engine.state.player.named(name)?.view_at(own.time)))
    }

    /// The engine, to draw with and to ask.
    pub fn engine(&mut self) -> &mut Engine {
        &mut self.engine
    }
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replay").field("duration", &self.duration()).finish_non_exhaustive()
    }
}
