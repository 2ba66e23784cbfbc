//! Segments: the range of a camera's frames to play, and how.

use super::cameras::Camera;
use crate::command::Repeat;
use vizir_formats::{Error, ErrorKind, Result, listing};

/// A range of one camera's frames. The default is the whole track of the first camera that moves, at its own speed.
///
/// ```
/// let back_at_50 = vizir::Segment::default().camera("Camera02").from(60).to(0).fps(50.0);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Segment {
    camera: Option<String>,
    from: Option<i64>,
    to: Option<i64>,
    reversed: bool,
    fps: Option<f64>,
    repeat: Repeat,
}

impl Segment {
    /// Chooses the camera by name.
    pub fn camera(self, name: impl Into<String>) -> Self {
        Self { camera: Some(name.into()), ..self }
    }

    /// The first frame shown; 0 by default. With N frames a bound is 0 to N, where N is the same as N - 1.
    pub fn from(self, frame: i64) -> Self {
        Self { from: Some(frame), ..self }
    }

    /// The last frame shown; the camera's last by default. If it is before the first, the segment runs backwards.
    pub fn to(self, frame: i64) -> Self {
        Self { to: Some(frame), ..self }
    }

    /// Swaps the first and last frame.
    pub fn reversed(self) -> Self {
        Self { reversed: !self.reversed, ..self }
    }

    /// The speed, in track frames a second: 25, 30, 50, 60 or any other number above 0.
    pub fn fps(self, fps: f64) -> Self {
        Self { fps: Some(fps), ..self }
    }

    /// What happens at the end.
    pub fn repeat(self, repeat: Repeat) -> Self {
        Self { repeat, ..self }
    }

    /// Checks the segment against a scene's cameras. `default` is the one to use if none is named.
    ///
    /// A still camera has no range of its own. Once a bound goes past its one frame, it has the frames of the scene's
    /// animation, which ends at `clips_end` seconds.
    pub(crate) fn resolve(&self, cameras: &[Camera], default: &Camera, clips_end: f64) -> Result<ResolvedSegment> {
        let mut camera = self.camera.as_ref().map_or(Ok(default), |name| find_camera(cameras, default, name))?.clone();
        if camera.frames() == 1 && self.from.max(self.to) > Some(0) {
            let last = ((clips_end - camera.start()) * camera.fps()).round() as u32;
            camera = camera.held_for(last as usize + 1);
        }
        let count = camera.frames();
        let subject = match camera.name() {
            "" => "the scene's animation".into(),
            name => format!("camera \"{name}\""),
        };
        let bound = |frame: i64| {
            let within = usize::try_from(frame).ok().filter(|&frame| frame <= count).map(|frame| frame.min(count - 1));
            within.ok_or_else(|| Error::new(format!("frame {frame} is outside {subject}: use 0 to {count}")))
        };
        let mut ends = [bound(self.from.unwrap_or(0))?, bound(self.to.unwrap_or(count as i64))?];
        if self.reversed {
            ends.reverse();
        }
        let fps = check_fps(self.fps.unwrap_or(camera.fps()))?;
        Ok(ResolvedSegment { camera, ends, fps, repeat: self.repeat })
    }
}

pub(crate) fn find_camera<'a>(cameras: &'a [Camera], default: &'a Camera, name: &str) -> Result<&'a Camera> {
    cameras.iter().chain([default]).find(|camera| camera.name() == name).ok_or_else(|| {
        let names = listing(cameras.iter().map(Camera::name));
        Error::new(format!("no camera \"{name}\"; the cameras are: {names}")).with_kind(ErrorKind::NotFound)
    })
}

/// Refuses a speed at which nothing would play, or at which frames could not be counted.
pub(crate) fn check_fps(fps: f64) -> Result<f64> {
    let cause = || Error::new(format!("a speed of {fps} fps is outside 0.000001 to 1000000"));
    Some(fps).filter(|fps| (1e-6..=1e6).contains(fps)).ok_or_else(cause)
}

/// A [`Segment`] that has been checked against the scene's cameras, with its defaults filled in.
#[derive(Clone, Debug)]
pub(crate) struct ResolvedSegment {
    pub camera: Camera,
    /// The first and last frame shown.
    pub ends: [usize; 2],
    pub fps: f64,
    pub repeat: Repeat,
}

impl ResolvedSegment {
    /// The number of frame intervals between the first and the last frame.
    pub fn length(&self) -> f64 {
        let [first, last] = self.ends;
        first.abs_diff(last) as f64
    }

    /// The frame shown after `travelled` frames of play.
    pub fn frame(&self, travelled: f64) -> f64 {
        let length = self.length();
        let offset = match self.repeat {
            Repeat::Once => travelled.min(length),
            Repeat::Loop => (travelled % (length + 1.0)).min(length),
            Repeat::PingPong => length - (travelled % (2.0 * length).max(1.0) - length).abs().min(length),
        };
        let [first, last] = self.ends;
        first as f64 + if first <= last { offset } else { -offset }
    }

    /// How many times play has reached an end of the segment after `travelled` frames.
    pub fn ends_reached(&self, travelled: f64) -> u64 {
        let length = self.length();
        match self.repeat {
            Repeat::Once => u64::from(travelled >= length),
            Repeat::Loop => (travelled / (length + 1.0)) as u64,
            Repeat::PingPong => (travelled / length.max(1.0)) as u64,
        }
    }
}
