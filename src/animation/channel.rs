//! One track of a clip, tied to the scene's clock.

use glam::DVec3;
use std::sync::Arc;
use vizir_formats::{
    animation::{Clip, ClipTrack},
    scene::ClipLink,
    transform::Transform,
};

#[derive(Clone)]
pub struct Channel {
    clip: Arc<Clip>,
    track: usize,
    fps: f64,
    start: f64,
}

impl Channel {
    pub fn new(link: &ClipLink, clip: &Arc<Clip>, track: usize) -> Self {
        Self { clip: clip.clone(), track, fps: link.fps, start: link.start }
    }

    pub fn transform(&self, time: f64) -> Transform {
        let (track, frame) = self.locate(time);
        track.at(frame)
    }

    /// Returns the numbers of a track that drives a value other than a transform.
    pub fn value(&self, time: f64) -> DVec3 {
        let (track, frame) = self.locate(time);
        track.translation_at(frame)
    }

    /// Whether it has a cut between two times, or starts a period anew.
    pub fn jumps_between(&self, start: f64, end: f64) -> bool {
        let [(track, first), (_, last)] = [start, end].map(|time| self.locate(time));
        // A period is at least a frame long.
        let has_wrapped = (last - first - (end - start) * self.fps).abs() > 0.5;
        has_wrapped || track.has_cut_between([first, last])
    }

    fn locate(&self, time: f64) -> (&ClipTrack, f64) {
        let track = &self.clip.tracks[self.track];
        (track, track.wrapped((time - self.start) * self.fps))
    }
}
