//! The animation clips of a source scene, sampled at its frame rate.

use vizir_formats::{SourceLocation, animation::Sample};

pub struct SourceClip {
    /// Unique among the clips.
    pub name: String,
    /// The scene time of its first frame, in seconds.
    pub start: f64,
    pub frame_count: usize,
    /// At least one.
    pub tracks: Vec<SourceTrack>,
}

pub struct SourceTrack {
    pub place: SourceLocation,
    pub values: TrackValues,
    /// The frames that are jumped to, not interpolated into, in rising order.
    pub cuts: Vec<u32>,
}

/// What a track animates, with a value for each frame.
pub enum TrackValues {
    /// `nodes` are the occurrences of one of the file's nodes, at least one.
    Transform {
        nodes: Vec<usize>,
        samples: Vec<Sample>,
    },
    MorphWeight {
        mesh: usize,
        target: usize,
        weights: Vec<f32>,
    },
}
