//! Plays a segment by the caller's clock.

use super::{
    cameras::{Camera, CameraSnapshot, TrackLibrary},
    segment::{self, Run, Segment},
};
use crate::{
    command::{Event, Repeat},
    scene::view::View,
};
use serde::{Deserialize, Serialize};
use std::{sync::Arc, time::Duration};
use vizir_formats::{Error, Result, track::DEFAULT_FPS};

/// A time this close to a frame, in frames, is that frame. Callers' steps are rounded to nanoseconds, and without
/// this a picture could fall a hair short of a cut or of the end.
const SNAP: f64 = 1e-4;

/// The most pictures that one segment is filmed in: over four days at 25 a second.
const MAX_PICTURES: f64 = 1e7;

/// One picture of a filmed segment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shot {
    /// In seconds from the segment's start.
    pub time: f64,
    /// The camera's frame, which need not be whole.
    pub frame: f64,
    /// What to draw.
    pub view: View,
}

/// Plays the cameras of a scene. It needs no GPU and reads no clock; see [`Scene::player`](crate::Scene::player).
///
/// Time is added up in whole nanoseconds and the pose is worked out from the total, so nothing drifts, and the pose
/// at a time does not depend on the steps that led there.
#[derive(Clone, Debug)]
pub struct Player {
    cameras: Arc<[Camera]>,
    default: Camera,
    run: Run,
    /// The frames travelled at the last seek or change of speed, and the time since then.
    origin: f64,
    elapsed: Duration,
    /// The ends reached that have been reported.
    laps: u64,
    paused: bool,
}

/// A player as a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayerSnapshot {
    camera: CameraSnapshot,
    ends: [usize; 2],
    fps: f64,
    repeat: Repeat,
    origin: f64,
    elapsed: Duration,
    paused: bool,
}

impl Player {
    pub(crate) fn snapshot(&self) -> PlayerSnapshot {
        let Run { ref camera, ends, fps, repeat } = self.run;
        // A camera plays on after its nodes are unloaded.
        let camera = camera.snapshot_among(self.cameras.iter().chain([&self.default]));
        PlayerSnapshot { camera, ends, fps, repeat, origin: self.origin, elapsed: self.elapsed, paused: self.paused }
    }

    /// `fresh` is a new player of the restored scene.
    pub(crate) fn restore(snapshot: &PlayerSnapshot, fresh: Self, tracks: &TrackLibrary) -> Result<Self> {
        let PlayerSnapshot { ref camera, ends, fps, repeat, origin, elapsed, paused } = *snapshot;
        let run = Run { camera: tracks.restore(camera)?, ends, fps, repeat };
        let player = Self { run, origin, elapsed, paused, ..fresh };
        Ok(Self { laps: player.run.laps(player.travelled()), ..player })
    }

    /// `default` plays where no camera is named.
    pub(crate) fn new(cameras: Arc<[Camera]>, default: Camera) -> Self {
        let run =
            Run { ends: [0, default.frames() - 1], fps: default.fps(), repeat: Repeat::Once, camera: default.clone() };
        Self { cameras, default, run, origin: 0.0, elapsed: Duration::ZERO, laps: 0, paused: false }
    }

    /// Starts a segment. After an error, what was playing goes on untouched.
    pub fn play(&mut self, segment: &Segment) -> Result<()> {
        self.run = segment.resolve(&self.cameras, &self.default)?;
        self.paused = false;
        self.restart_at(0.0);
        Ok(())
    }

    /// Takes up where a player of an earlier version of the scene stands, as after its files were saved and read again.
    ///
    /// It plays the camera of the same name, else the default one, from the same frame or the nearest that is left.
    /// An end or a speed that was the track's own follows the new track.
    pub fn continue_from(&mut self, earlier: &Self) {
        let old = &earlier.run;
        let camera = self.named(old.camera.name()).unwrap_or(&self.default).clone();
        let last = camera.frames() - 1;
        let ends = match old.camera.frames() - 1 {
            0 => [0, last],
            old_last => old.ends.map(|end| if end == old_last { last } else { end.min(last) }),
        };
        let fps = if old.fps == old.camera.fps() { camera.fps() } else { old.fps };
        self.run = Run { camera, ends, fps, repeat: old.repeat };
        self.paused = earlier.paused;
        let [first, end] = ends.map(|end| end as f64);
        let along = (earlier.frame().clamp(first.min(end), first.max(end)) - first).abs();
        let is_returning = old.repeat == Repeat::PingPong && old.laps(earlier.travelled()) % 2 == 1;
        self.restart_at(if ends == old.ends {
            // This keeps the scene's clock too, which runs on under a still camera.
            earlier.travelled()
        } else if is_returning {
            2.0 * self.run.length() - along
        } else {
            along
        });
    }

    /// Goes on with a still camera. The scene's clock runs on from where it is.
    pub(crate) fn hold(&mut self, name: &str, view: View) {
        let was_still =
            self.run.camera.frames() == 1 && self.run.camera.fps() == DEFAULT_FPS && self.run.fps == DEFAULT_FPS;
        // If it can, it keeps the same count of time, so that it does not matter how many views came before.
        let time = if was_still { self.run.camera.start() } else { self.view().time };
        let camera = Camera::still(name.into(), view.with_time(time));
        self.run = Run { camera, ends: [0; 2], fps: DEFAULT_FPS, repeat: Repeat::Once };
        if !was_still {
            self.restart_at(0.0);
        }
    }

    pub(crate) fn named(&self, name: &str) -> Result<&Camera> {
        segment::named(&self.cameras, &self.default, name)
    }

    pub(crate) fn set_cameras(&mut self, cameras: Arc<[Camera]>) {
        self.cameras = cameras;
    }

    fn restart_at(&mut self, travelled: f64) {
        (self.origin, self.elapsed) = (travelled, Duration::ZERO);
        self.laps = if self.run.repeat == Repeat::Once { 0 } else { self.run.laps(travelled) };
    }

    /// Lets time pass, unless it is paused.
    pub fn advance(&mut self, step: Duration) -> Option<Event> {
        if self.paused {
            return None;
        }
        self.elapsed = self.elapsed.saturating_add(step);
        let laps = self.run.laps(self.travelled());
        let event = if self.run.repeat == Repeat::Once { Event::Finished } else { Event::Repeated };
        (std::mem::replace(&mut self.laps, laps) < laps).then_some(event)
    }

    /// Holds the frame, or lets it go on.
    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// Whether time is held.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Whether a segment that plays once is at its last frame.
    pub fn is_finished(&self) -> bool {
        self.run.repeat == Repeat::Once && self.travelled() >= self.run.length()
    }

    /// Goes to a frame of the segment, which need not be whole. After an error, nothing has changed.
    pub fn seek(&mut self, frame: f64) -> Result<()> {
        let [first, last] = self.run.ends.map(|end| end as f64);
        let (low, high) = (first.min(last), first.max(last));
        // As with a bound, the number of frames stands for the last one.
        let frame = if frame == self.run.camera.frames() as f64 { frame - 1.0 } else { frame };
        if !(low..=high).contains(&frame) {
            return Err(Error::new(format!("frame {frame} is outside the segment: use {low} to {high}")));
        }
        self.restart_at((frame - first).abs());
        Ok(())
    }

    /// Changes the speed, in track frames a second, and goes on from the same frame.
    pub fn set_fps(&mut self, fps: f64) -> Result<()> {
        (self.origin, self.elapsed, self.run.fps) = (self.travelled(), Duration::ZERO, segment::speed(fps)?);
        Ok(())
    }

    /// The speed, in track frames a second.
    pub fn fps(&self) -> f64 {
        self.run.fps
    }

    /// The camera that is playing.
    pub fn camera(&self) -> &Camera {
        &self.run.camera
    }

    /// The first and last frame of the segment, in the order in which they are shown.
    pub fn ends(&self) -> [usize; 2] {
        self.run.ends
    }

    /// The camera's frame that is showing, which need not be whole.
    pub fn frame(&self) -> f64 {
        self.run.frame(self.travelled())
    }

    /// What to draw now. The scene's clock follows the camera's frames, backwards too; under a camera that has only
    /// one frame it runs on by itself.
    pub fn view(&self) -> View {
        let camera = &self.run.camera;
        let view = camera.view(self.frame());
        if camera.frames() == 1 { view.with_time(camera.start() + self.travelled() / camera.fps()) } else { view }
    }

    /// The seconds since a segment that plays once reached its end.
    pub(crate) fn overtime(&self) -> f64 {
        if self.is_finished() { (self.travelled() - self.run.length()) / self.run.fps } else { 0.0 }
    }

    fn travelled(&self) -> f64 {
        snapped(self.origin + self.elapsed.as_secs_f64() * self.run.fps)
    }

    /// The pictures of one pass through the segment, at `rate` a second, by default one for each frame. The first is
    /// its first frame, and the last is its last frame.
    pub fn shots(&self, rate: Option<f64>) -> Result<impl ExactSizeIterator<Item = Shot> + use<>> {
        let run = Run { repeat: Repeat::Once, ..self.run.clone() };
        let rate = rate.unwrap_or(run.fps);
        let count = (snapped(run.length() * rate / run.fps).ceil() + 1.0).max(1.0);
        if !(rate > 0.0 && rate.is_finite() && count <= MAX_PICTURES) {
            return Err(Error::new(format!(
                "a rate of {rate} must be above 0, and give at most {MAX_PICTURES} pictures"
            )));
        }
        let count = count as usize;
        Ok((0..count).map(move |index| {
            let travelled = if index + 1 == count { run.length() } else { snapped(index as f64 * run.fps / rate) };
            let frame = run.frame(travelled);
            Shot { time: index as f64 / rate, frame, view: run.camera.view(frame) }
        }))
    }
}

fn snapped(frames: f64) -> f64 {
    if (frames - frames.round()).abs() < SNAP { frames.round() } else { frames }
}
