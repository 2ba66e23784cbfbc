//! What a picture is taken with: a pose, a lens and a time.

use super::graph::{Node, Serial};
use crate::model::camera::Camera;
use glam::{DAffine3, DQuat, DVec3};
use vizir_formats::{scene, track::Lens, transform::aim};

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
    pub(crate) node: Option<Serial>,
    /// Its pose relative to that node.
    pub(crate) mount_offset: (DVec3, DQuat),
    /// Half the width and height one metre ahead, kept at any picture shape. It takes the place of the lens.
    pub(crate) frustum_extents: Option<[f64; 2]>,
    /// The eye's pose relative to the camera, for one screen of several.
    pub(crate) eye_offset: (DVec3, DQuat),
    /// Whether left and right are swapped, and top and bottom.
    pub(crate) mirror: [bool; 2],
    pub(crate) has_overlays: bool,
}

impl View {
    /// A view from `eye` towards `target`, with +Y up, 45 degrees from top to bottom, at time 0.
    pub fn look_at(eye: [f64; 3], target: [f64; 3]) -> Self {
        let unmoved = (DVec3::ZERO, DQuat::IDENTITY);
        let view = Self {
            position: unmoved.0,
            rotation: unmoved.1,
            lens: Lens::default(),
            shift: [0.0; 2],
            near: scene::Camera::DEFAULT_NEAR,
            far: None,
            time: 0.0,
            node: None,
            mount_offset: unmoved,
            frustum_extents: None,
            eye_offset: unmoved,
            mirror: [false; 2],
            has_overlays: true,
        };
        view.with_pose(eye, (DVec3::from(target) - DVec3::from(eye)).into(), [0.0, 1.0, 0.0])
    }

    /// The view of a camera node.
    pub(crate) fn of_node(node: &Node, camera: &scene::Camera) -> Self {
        let scene::Camera { lens, shift, near, far, .. } = *camera;
        let view = Self::look_at([0.0; 3], [0.0, 0.0, -1.0]);
        Self { lens, shift, near, far, node: Some(node.serial), ..view }.carried_by(node.world())
    }

    /// The same view with its node at `world`.
    pub(crate) fn carried_by(self, world: &DAffine3) -> Self {
        let (position, rotation) =
            (world.translation + aim(world) * self.mount_offset.0, aim(world) * self.mount_offset.1);
        Self { position, rotation, ..self }
    }

    /// The eye's position and rotation.
    pub(crate) fn eye(&self) -> (DVec3, DQuat) {
        (self.position + self.rotation * self.eye_offset.0, self.rotation * self.eye_offset.1)
    }

    /// The camera that takes a picture of a size.
    pub(crate) fn camera(&self, size: [u32; 2]) -> Camera {
        let (position, rotation) = self.eye();
        Camera {
            position,
            rotation,
            half: self.half_extents(size).into(),
            shift: self.shift.into(),
            orthographic: self.lens.orthographic,
            near: self.near,
            far: self.far.unwrap_or(f64::INFINITY),
        }
    }

    /// Half the width and height of a picture of a size, one metre ahead or, if orthographic, at any distance.
    pub(crate) fn half_extents(&self, [width, height]: [u32; 2]) -> [f64; 2] {
        self.frustum_extents.unwrap_or_else(|| self.lens.half_extents(f64::from(width) / f64::from(height)))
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
