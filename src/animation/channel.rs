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

    fn locate(&self, time: f64) -> (&ClipTrack, f64) {
        let track = &self.clip.tracks[self.track];
        (track, track.wrapped((time - self.start) * self.fps))
    }
}
