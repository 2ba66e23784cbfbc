//! Plays a segment by the caller's clock.

use super::{
    cameras::{Camera, CameraSnapshot, TrackLibrary},
    segment::{self, ResolvedSegment, Segment},
};
use crate::{
    command::{Event, Repeat},
    scene::view::View,
};
use serde::{Deserialize, Serialize};
use std::{sync::Arc, time::Duration};
use vizir_formats::{Error, Result, track::DEFAULT_FPS};

/// A time within this many frames of a whole frame is snapped to it. Callers' steps are rounded to nanoseconds, so a
/// picture could otherwise fall just short of a cut or of the end.
const SNAP_TOLERANCE: f64 = 1e-4;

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
    /// When the last of the opened scene's clips ends, in seconds.
    clips_end: f64,
    segment: ResolvedSegment,
    /// The frames travelled at the last seek or change of speed, and the time since then.
    origin: f64,
    elapsed: Duration,
    /// How many arrivals at an end of the segment have been reported as events.
    ends_reached: u64,
    paused: bool,
}

/// The serialisable state of a [`Player`].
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
        let ResolvedSegment { ref camera, ends, fps, repeat } = self.segment;
        // A camera plays on after its nodes are unloaded.
        let camera = camera.snapshot_among(self.cameras.iter().chain([&self.default]));
        PlayerSnapshot { camera, ends, fps, repeat, origin: self.origin, elapsed: self.elapsed, paused: self.paused }
    }

    /// `fresh` is a new player of the restored scene.
    pub(crate) fn restore(snapshot: &PlayerSnapshot, fresh: Self, tracks: &TrackLibrary) -> Result<Self> {
        let PlayerSnapshot { ref camera, ends, fps, repeat, origin, elapsed, paused } = *snapshot;
        let segment = ResolvedSegment { camera: tracks.restore(camera)?, ends, fps, repeat };
        let player = Self { segment, origin, elapsed, paused, ..fresh };
        Ok(Self { ends_reached: player.segment.ends_reached(player.travelled()), ..player })
    }

    /// `default` plays where no camera is named.
    pub(crate) fn new(cameras: Arc<[Camera]>, default: Camera, clips_end: f64) -> Self {
        let segment = ResolvedSegment {
            ends: [0, default.frames() - 1],
            fps: default.fps(),
            repeat: Repeat::Once,
            camera: default.clone(),
        };
        Self {
            cameras,
            default,
            clips_end,
            segment,
            origin: 0.0,
            elapsed: Duration::ZERO,
            ends_reached: 0,
            paused: false,
        }
    }

    /// Starts a segment. After an error, what was playing goes on untouched.
    pub fn play(&mut self, segment: &Segment) -> Result<()> {
        self.segment = segment.resolve(&self.cameras, &self.default, self.clips_end)?;
        self.paused = false;
        self.restart_at(0.0);
        Ok(())
    }

    /// Continues from a player of an earlier version of the scene, as after its files were saved and reloaded.
    ///
    /// It plays the camera of the same name, else the default one, from the same frame or the nearest that is left. An
    /// end or a speed that was the old track's own becomes the new track's.
    pub fn continue_from(&mut self, earlier: &Self) {
        let old = &earlier.segment;
        let camera = self.find_camera(old.camera.name()).unwrap_or(&self.default).clone();
        let last = camera.frames() - 1;
        let ends = match old.camera.frames() - 1 {
            0 => [0, last],
            old_last => old.ends.map(|end| if end == old_last { last } else { end.min(last) }),
        };
        let fps = if old.fps == old.camera.fps() { camera.fps() } else { old.fps };
        self.segment = ResolvedSegment { camera, ends, fps, repeat: old.repeat };
        self.paused = earlier.paused;
        let [first, end] = ends.map(|end| end as f64);
        let offset = (earlier.frame().clamp(first.min(end), first.max(end)) - first).abs();
        let is_returning = old.repeat == Repeat::PingPong && old.ends_reached(earlier.travelled()) % 2 == 1;
        self.restart_at(if ends == old.ends {
            // This keeps the scene's clock too, which runs on under a still camera.
            earlier.travelled()
        } else if is_returning {
            2.0 * self.segment.length() - offset
        } else {
            offset
        });
    }

    /// Switches to a still camera. The scene's clock runs on without a jump.
    pub(crate) fn switch_to_still(&mut self, name: &str, view: View) {
        let was_still = self.segment.camera.frames() == 1
            && self.segment.camera.fps() == DEFAULT_FPS
            && self.segment.fps == DEFAULT_FPS;
        // From one still camera to the next the elapsed time is kept, so that the clock does not depend on how many
        // came before.
        let time = if was_still { self.segment.camera.start() } else { self.view().time };
        let camera = Camera::still(name.into(), view.with_time(time));
        self.segment = ResolvedSegment { camera, ends: [0; 2], fps: DEFAULT_FPS, repeat: Repeat::Once };
        if !was_still {
            self.restart_at(0.0);
        }
    }

    pub(crate) fn find_camera(&self, name: &str) -> Result<&Camera> {
        segment::find_camera(&self.cameras, &self.default, name)
    }

    pub(crate) fn set_cameras(&mut self, cameras: Arc<[Camera]>) {
        self.cameras = cameras;
    }

    fn restart_at(&mut self, travelled: f64) {
        self.origin = travelled;
        self.elapsed = Duration::ZERO;
        self.ends_reached = if self.segment.repeat == Repeat::Once { 0 } else { self.segment.ends_reached(travelled) };
    }

    /// Advances the time, unless the player is paused. Returns an event if play has reached an end of the segment.
    pub fn advance(&mut self, step: Duration) -> Option<Event> {
        if self.paused {
            return None;
        }
        self.elapsed = self.elapsed.saturating_add(step);
        let ends_reached = self.segment.ends_reached(self.travelled());
        let event = if self.segment.repeat == Repeat::Once { Event::Finished } else { Event::Repeated };
        (std::mem::replace(&mut self.ends_reached, ends_reached) < ends_reached).then_some(event)
    }

    /// Pauses or resumes.
    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// Whether the player is paused.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Whether a segment that plays once is at its last frame.
    pub fn is_finished(&self) -> bool {
        self.segment.repeat == Repeat::Once && self.travelled() >= self.segment.length()
    }

    /// Goes to a frame of the segment, which need not be whole. After an error, nothing has changed.
    pub fn seek(&mut self, frame: f64) -> Result<()> {
        let [first, last] = self.segment.ends.map(|end| end as f64);
        let low = first.min(last);
        let high = first.max(last);
        // As with a bound, the number of frames stands for the last one.
        let frame = if frame == self.segment.camera.frames() as f64 { frame - 1.0 } else { frame };
        if !(low..=high).contains(&frame) {
            return Err(Error::new(format!("frame {frame} is outside the segment: use {low} to {high}")));
        }
        self.restart_at((frame - first).abs());
        Ok(())
    }

    /// Changes the speed, in track frames a second, and goes on from the same frame.
    pub fn set_fps(&mut self, fps: f64) -> Result<()> {
        let fps = segment::check_fps(fps)?;
        self.origin = self.travelled();
        self.elapsed = Duration::ZERO;
        self.segment.fps = fps;
        Ok(())
    }

    /// The speed, in track frames a second.
    pub fn fps(&self) -> f64 {
        self.segment.fps
    }

    /// The camera that is playing.
    pub fn camera(&self) -> &Camera {
        &self.segment.camera
    }

    /// The first and last frame of the segment, in the order in which they are shown.
    pub fn ends(&self) -> [usize; 2] {
        self.segment.ends
    }

    /// The camera's frame that is showing, which need not be whole.
    pub fn frame(&self) -> f64 {
        self.segment.frame(self.travelled())
    }

    /// What to draw now. The scene's clock follows the camera's frames, backwards too; under a camera that has only
    /// one frame it runs on by itself.
    pub fn view(&self) -> View {
        let camera = &self.segment.camera;
        let view = camera.view(self.frame());
        if camera.frames() == 1 { view.with_time(camera.start() + self.travelled() / camera.fps()) } else { view }
    }

    /// The seconds since a segment that plays once reached its end.
    pub(crate) fn overtime(&self) -> f64 {
        if self.is_finished() { (self.travelled() - self.segment.length()) / self.segment.fps } else { 0.0 }
    }

    /// The frames played since the start of the segment, counted on through repeats.
    fn travelled(&self) -> f64 {
        snap_to_frame(self.origin + self.elapsed.as_secs_f64() * self.segment.fps)
    }

    /// The pictures of one pass through the segment, at `rate` a second, by default one for each frame. The first is
    /// its first frame, and the last is its last frame.
    pub fn shots(&self, rate: Option<f64>) -> Result<impl ExactSizeIterator<Item = Shot> + use<>> {
        let segment = ResolvedSegment { repeat: Repeat::Once, ..self.segment.clone() };
        let rate = rate.unwrap_or(segment.fps);
        let count = (snap_to_frame(segment.length() * rate / segment.fps).ceil() + 1.0).max(1.0);
        if !(rate > 0.0 && rate.is_finite() && count <= MAX_PICTURES) {
            return Err(Error::new(format!(
                "a rate of {rate} must be above 0, and give at most {MAX_PICTURES} pictures"
            )));
        }
        let count = count as usize;
        Ok((0..count).map(move |index| {
            let travelled =
                if index + 1 == count { segment.length() } else { snap_to_frame(index as f64 * segment.fps / rate) };
            let frame = segment.frame(travelled);
            Shot { time: index as f64 / rate, frame, view: segment.camera.view(frame) }
        }))
    }
}

fn snap_to_frame(frames: f64) -> f64 {
    if (frames - frames.round()).abs() < SNAP_TOLERANCE { frames.round() } else { frames }
}
