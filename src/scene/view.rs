//! What a picture is taken with: a pose, a lens and a time.

use super::{
    graph::{Graph, Node, Serial},
    pose::Pose,
};
use crate::{
    command::check_numbers,
    model::{bounds::Aabb, camera::Camera, warp::Warp},
};
use glam::{DAffine3, DQuat, DVec2, DVec3};
use serde::{Deserialize, Serialize};
use vizir_formats::{Error, Result, scene, track::Lens, transform::look_rotation};

/// The least angle across a view, in degrees, and the least height of an orthographic one, in metres.
const MIN_EXTENT: f64 = 1e-6;

/// The lens of a [`View`]: how much it sees, and whether with perspective.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// Perspective. The picture's width follows from its shape.
    VerticalFov {
        /// The full angle from bottom to top, between 0 and 180.
        degrees: f64,
    },
    /// Perspective. The picture's height follows from its shape.
    HorizontalFov {
        /// The full angle from left to right, between 0 and 180.
        degrees: f64,
    },
    /// Perspective with an asymmetric frustum, which is kept at any picture shape. Each side is given by its angle
    /// from the view's axis, between -90 and 90 degrees.
    OffAxis {
        /// Below 0 if that side is left of the axis.
        left: f64,
        /// Greater than `left`.
        right: f64,
        /// Below 0 if that side is under the axis.
        bottom: f64,
        /// Greater than `bottom`.
        top: f64,
    },
    /// Parallel rays. The picture's width follows from its shape.
    Orthographic {
        /// From the picture's bottom to its top, in metres.
        height: f64,
    },
}

/// A camera's pose and lens at one moment of the scene's clock. A [`Player`](crate::Player) gives one for each picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    pub(crate) mount_offset: Pose,
    /// Half the width and height one metre ahead, kept at any picture shape. It takes the place of the lens.
    pub(crate) frustum_extents: Option<[f64; 2]>,
    /// The eye's pose relative to the camera, for one screen of several.
    pub(crate) eye_offset: Pose,
    /// Whether left and right are swapped, and top and bottom.
    pub(crate) mirror: [bool; 2],
    pub(crate) has_overlays: bool,
    /// Where `eye` has put the viewer's head, relative to the camera. The state keeps it, and no stored view does.
    #[serde(skip)]
    pub(crate) tracked_head: Option<DVec3>,
    /// What a projector does to the finished picture.
    #[serde(skip)]
    pub(crate) warp: Option<Warp>,
    /// Whether it shows what is for the observer alone.
    #[serde(skip)]
    pub(crate) is_observer: bool,
}

impl View {
    /// A view from `eye` towards `target`, with +Y up, 45 degrees from top to bottom, at time 0.
    pub fn look_at(eye: [f64; 3], target: [f64; 3]) -> Self {
        let view = Self {
            position: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            lens: Lens::default(),
            shift: [0.0; 2],
            near: scene::Camera::DEFAULT_NEAR,
            far: None,
            time: 0.0,
            node: None,
            mount_offset: Pose::default(),
            frustum_extents: None,
            eye_offset: Pose::default(),
            mirror: [false; 2],
            has_overlays: true,
            tracked_head: None,
            warp: None,
            is_observer: false,
        };
        view.with_pose(eye, (DVec3::from(target) - DVec3::from(eye)).into(), [0.0, 1.0, 0.0])
    }

    /// A view of all of `bounds`, from the front, the right and above, for pictures `aspect` times as wide as high.
    pub(crate) fn framing(bounds: Aabb, aspect: f64) -> Self {
        let bounds = if bounds.is_empty() { Aabb::around(DVec3::ZERO, 1.0) } else { bounds };
        let radius = (bounds.min.distance(bounds.max) / 2.0).max(1e-6);
        let narrower = Lens::default().half_extents(1.0)[1] * aspect.min(1.0);
        let eye = bounds.centre() + DVec3::new(0.5, 0.4, 1.0).normalize() * radius / narrower.atan().sin();
        Self { near: radius / 100.0, ..Self::look_at(eye.into(), bounds.centre().into()) }
    }

    /// A view of 90 degrees, for one face of a cube map.
    pub(crate) fn cube_face(eye: DVec3, forward: DVec3, up: DVec3) -> Self {
        let view = Self::look_at([0.0; 3], [0.0, 0.0, -1.0]).with_pose(eye.into(), forward.into(), up.into());
        Self { frustum_extents: Some([1.0; 2]), near: 0.02, ..view }
    }

    /// The view of a camera node.
    pub(crate) fn of_node(graph: &Graph, node: &Node, camera: &scene::Camera) -> Self {
        let scene::Camera { lens, shift, near, far, .. } = *camera;
        let view = Self::look_at([0.0; 3], [0.0, 0.0, -1.0]);
        Self { lens, shift, near, far, node: Some(node.serial), ..view }.carried_by(graph.world_of(node))
    }

    /// The same view with its node at `world`.
    pub(crate) fn carried_by(self, world: &DAffine3) -> Self {
        let Pose { position, rotation } = Pose::of_node(world) * self.mount_offset;
        Self { position, rotation, ..self }
    }

    /// The same view from a tracked head. A screen then finds its own frustum from there.
    pub(crate) fn with_head(self, head: Option<DVec3>) -> Self {
        let eye_offset = Pose { position: head.unwrap_or(self.eye_offset.position), ..self.eye_offset };
        Self { tracked_head: head, eye_offset, ..self }
    }

    /// The eye's position and rotation.
    pub(crate) fn eye(&self) -> Pose {
        Pose { position: self.position, rotation: self.rotation } * self.eye_offset
    }

    /// The camera that takes a picture of a size.
    pub(crate) fn camera(&self, size: [u32; 2]) -> Camera {
        let Pose { position, rotation } = self.eye();
        Camera {
            position,
            rotation,
            half: self.half_extents(size).into(),
            shift: self.shift.into(),
            orthographic: self.lens.orthographic,
            near: self.near,
            far: self.far.unwrap_or(f64::INFINITY),
            clip_plane: None,
        }
    }

    /// Whether it is a perspective view that states its frustum side by side, as a screen does.
    pub(crate) fn is_off_axis(&self) -> bool {
        !self.lens.orthographic && (self.frustum_extents.is_some() || self.shift != [0.0; 2])
    }

    /// Half the width and height of a picture of a size, one metre ahead or, if orthographic, at any distance.
    pub(crate) fn half_extents(&self, [width, height]: [u32; 2]) -> [f64; 2] {
        self.frustum_extents.unwrap_or_else(|| self.lens.half_extents(f64::from(width) / f64::from(height)))
    }

    /// The same lens and time from another place. `up` need not be perpendicular to `forward`.
    #[must_use]
    pub fn with_pose(self, position: [f64; 3], forward: [f64; 3], up: [f64; 3]) -> Self {
        let rotation = look_rotation(&DAffine3::from_cols(DVec3::ZERO, up.into(), -DVec3::from(forward), DVec3::ZERO));
        Self { position: position.into(), rotation, node: None, ..self }
    }

    /// The same pose and clip planes with another lens. Perspective needs a near plane in front of the eye.
    ///
    /// ```
    /// use vizir::{Projection, View};
    ///
    /// let view = View::look_at([0.0, 2.0, 10.0], [0.0, 0.0, 0.0])
    ///     .with_projection(Projection::HorizontalFov { degrees: 90.0 })?
    ///     .with_clip_planes(0.5, Some(2000.0))?;
    /// assert_eq!(view.xfov_degrees(), Some(90.0));
    /// # Ok::<(), vizir::Error>(())
    /// ```
    pub fn with_projection(self, projection: Projection) -> Result<Self> {
        let angle = |name: &str, degrees: f64| match degrees {
            MIN_EXTENT..180.0 => Ok(Some(degrees)),
            _ => Err(Error::new(format!("{name} is {degrees}, and must be between 0 and 180 degrees"))),
        };
        let mut view = Self { lens: Lens::default(), shift: [0.0; 2], frustum_extents: None, ..self };
        match projection {
            Projection::VerticalFov { degrees } => view.lens.y = angle("yfov", degrees)?,
            Projection::HorizontalFov { degrees } => {
                view.lens = Lens { orthographic: false, x: angle("xfov", degrees)?, y: None };
            }
            Projection::OffAxis { left, right, bottom, top } => {
                let angles = [left, right, bottom, top];
                let has_area = right - left >= MIN_EXTENT && top - bottom >= MIN_EXTENT;
                if !has_area || angles.iter().any(|angle| angle.abs() >= 90.0) {
                    let cause = "a frustum is left < right and bottom < top, each between -90 and 90 degrees";
                    return Err(Error::new(cause));
                }
                let [left, right, bottom, top] = angles.map(|angle| angle.to_radians().tan() / 2.0);
                view.frustum_extents = Some([right - left, top - bottom]);
                view.shift = [left + right, bottom + top];
            }
            Projection::Orthographic { height } => {
                check_numbers(&[height])?;
                if height < MIN_EXTENT {
                    return Err(Error::new(format!("an orthographic view's height is {height}, and must be above 0")));
                }
                view.lens = Lens { orthographic: true, x: None, y: Some(height / 2.0) };
            }
        }
        view.checked()
    }

    /// The same view, showing only what lies from `near` to `far` metres ahead. With no `far` it sees without end.
    /// `near` must be above 0, unless the view is orthographic.
    pub fn with_clip_planes(self, near: f64, far: Option<f64>) -> Result<Self> {
        Self { near, far, ..self }.checked()
    }

    /// The view, unless its clip planes do not suit its lens.
    pub(crate) fn checked(self) -> Result<Self> {
        check_numbers(&[self.near, self.far.unwrap_or_default()])?;
        if self.near <= 0.0 && !self.lens.orthographic || self.far.is_some_and(|far| far <= self.near) {
            return Err(Error::new("near must be above 0, and far beyond it"));
        }
        Ok(self)
    }

    /// The same view at another time of the scene's clock, in seconds.
    #[must_use]
    pub fn with_time(self, time: f64) -> Self {
        Self { time, ..self }
    }

    /// The same view with the nodes and highlights that the observer alone sees.
    #[must_use]
    pub fn for_observer(self) -> Self {
        Self { is_observer: true, ..self }
    }

    /// See [`View::for_observer`].
    pub fn is_for_observer(&self) -> bool {
        self.is_observer
    }

    /// Returns where a picture of `size` shows the ends of a line in the world, in pixels from its top left corner. The line
    /// is cut off at the near plane, and may be left with nothing. This is for drawing over a picture.
    pub fn project(&self, line: [[f64; 3]; 2], size: [u32; 2]) -> Option<[[f64; 2]; 2]> {
        let camera = self.camera(size);
        let [start, end] = line.map(|point| camera.rotation.inverse() * (DVec3::from(point) - camera.position));
        let is_cut = |point: DVec3| -point.z < camera.near;
        let at_near = || start.lerp(end, (start.z + camera.near) / (start.z - end.z));
        let signs =
            DVec2::from(self.mirror.map(|is_flipped| if is_flipped { -1.0 } else { 1.0 })) * DVec2::new(1.0, -1.0);
        let in_pixels = |point: DVec3| {
            let point = if is_cut(point) { at_near() } else { point };
            let on_window = point.truncate() / if camera.orthographic { 1.0 } else { -point.z };
            (((on_window - camera.shift) / camera.half * signs + 1.0) / 2.0 * DVec2::from(size.map(f64::from))).into()
        };
        (!is_cut(start) || !is_cut(end)).then(|| [start, end].map(in_pixels))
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
        self.off_axis_fov(0).or(self.lens.x.filter(|_| !self.lens.orthographic))
    }

    /// The full vertical angle, if the camera settles it. If so, it is kept at any picture shape.
    pub fn yfov_degrees(&self) -> Option<f64> {
        self.off_axis_fov(1).or(self.lens.y.filter(|_| !self.lens.orthographic))
    }

    /// The full angle of an off-axis frustum across (axis 0) or upwards (axis 1).
    fn off_axis_fov(&self, axis: usize) -> Option<f64> {
        let half = self.frustum_extents?[axis];
        let middle = self.shift[axis];
        Some(((middle + half).atan() - (middle - half).atan()).to_degrees())
    }

    /// Whether its rays are parallel.
    pub fn is_orthographic(&self) -> bool {
        self.lens.orthographic
    }

    /// The distance of the near clip plane, in metres.
    pub fn near(&self) -> f64 {
        self.near
    }

    /// The distance of the far clip plane, if it has one.
    pub fn far(&self) -> Option<f64> {
        self.far
    }

    /// The time of the scene's clock, in seconds, which moving objects and particles follow.
    pub fn time(&self) -> f64 {
        self.time
    }
}
