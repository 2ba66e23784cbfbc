//! What a picture is taken with: a pose, a lens and a time.

use super::graph::NodeId;
use glam::{DAffine3, DQuat, DVec3};
use vizir_formats::{scene::Camera, track::Lens, transform::aim};

/// A camera's pose and lens at one moment of the scene's clock. A [`Player`](crate::Player) gives one for each picture.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub(crate) position: DVec3,
    pub(crate) rotation: DQuat,
    pub(crate) lens: Lens,
    /// The middle of an off-axis view, one metre in front of the camera.
    pub(crate) shift: [f64; 2],
    pub(crate) near: f64,
    pub(crate) far: Option<f64>,
    pub(crate) time: f64,
    /// The camera node that it follows. Its pose is taken anew for each picture, as the application may move it.
    pub(crate) node: Option<NodeId>,
}

impl View {
    /// A view from `eye` towards `target`, with +Y up, 45 degrees from top to bottom, at time 0.
    pub fn look_at(eye: [f64; 3], target: [f64; 3]) -> Self {
        let (position, rotation, near) = (DVec3::ZERO, DQuat::IDENTITY, Camera::DEFAULT_DEPTHS[0]);
        let view =
            Self { position, rotation, lens: Lens::default(), shift: [0.0; 2], near, far: None, time: 0.0, node: None };
        view.with_pose(eye, (DVec3::from(target) - DVec3::from(eye)).into(), [0.0, 1.0, 0.0])
    }

    /// The view of a camera node that `world` places.
    pub(crate) fn of_node(id: NodeId, camera: &Camera, world: &DAffine3) -> Self {
        let Camera { lens, shift, near, far, .. } = *camera;
        Self {
            position: world.translation,
            rotation: aim(world),
            lens,
            shift,
            near,
            far: Some(far),
            time: 0.0,
            node: Some(id),
        }
    }

    /// The same lens and time from another place. `up` need not be square to `forward`.
    #[must_use]
    pub fn with_pose(self, position: [f64; 3], forward: [f64; 3], up: [f64; 3]) -> Self {
        let rotation = aim(&DAffine3::from_cols(DVec3::ZERO, up.into(), -DVec3::from(forward), DVec3::ZERO));
        Self { position: position.into(), rotation, node: None, ..self }
    }

    /// The same view at another time of the scene's clock, in seconds.
    #[must_use]
    pub fn with_time(self, time: f64) -> Self {
        Self { time, ..self }
    }

    /// Where the camera is, in metres.
    pub fn position(&self) -> [f64; 3] {
        self.position.into()
    }

    /// The unit vector along which it looks.
    pub fn forward(&self) -> [f64; 3] {
        (self.rotation * DVec3::NEG_Z).into()
    }

    /// The unit vector that is up in the picture.
    pub fn up(&self) -> [f64; 3] {
        (self.rotation * DVec3::Y).into()
    }

    /// The full horizontal angle, if the camera settles it.
    pub fn xfov_degrees(&self) -> Option<f64> {
        self.lens.x.filter(|_| !self.lens.orthographic)
    }

    /// The full vertical angle, if the camera settles it. If so, it is kept at any picture shape.
    pub fn yfov_degrees(&self) -> Option<f64> {
        self.lens.y.filter(|_| !self.lens.orthographic)
    }

    /// The time of the scene's clock, in seconds, which moving objects and particles follow.
    pub fn time(&self) -> f64 {
        self.time
    }
}
