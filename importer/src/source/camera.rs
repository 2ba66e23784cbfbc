//! The cameras of a source scene.

use glam::DAffine3;
use vizir_formats::{
    SourceLocation,
    track::{Frame, Lens},
};

pub struct SourceCamera {
    pub place: SourceLocation,
    pub node: usize,
    pub name: String,
    /// The camera looks along its own -Z, with +Y up.
    pub node_from_camera: DAffine3,
    /// Without its animation.
    pub optics: Optics,
    /// A reader leaves it empty, and `sampling` fills it.
    pub motion: CameraMotion,
}

/// A camera's lens, and the distances of its clip planes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Optics {
    pub lens: Lens,
    pub near: Option<f64>,
    pub far: Option<f64>,
}

#[derive(Default)]
pub struct CameraMotion {
    /// The scene time of the first frame, in seconds.
    pub start: f64,
    /// Poses in scene space, at least one. They are sampled apart from the clips, since the poses that a clip's rounded
    /// samples compose to would jitter far from the origin.
    pub frames: Vec<Frame>,
    /// Where the optics are animated, if they are.
    pub optics_place: Option<SourceLocation>,
}
