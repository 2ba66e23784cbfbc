//! A camera at a picture's shape: its pose, its lens and clip planes, and the matrices that follow from them.

use super::bounds::{Aabb, Frustum};
use glam::{DMat4, DQuat, DVec2, DVec3, DVec4, Vec3Swizzles};
use std::ops::Range;

/// The least depth of an orthographic view that has no far plane. Endless land has no box to fit one to.
const ORTHOGRAPHIC_FAR: f64 = 10_000.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Camera {
    pub position: DVec3,
    pub rotation: DQuat,
    /// Half the window's size, and its middle: one metre ahead or, if orthographic, at any distance.
    pub half: DVec2,
    pub shift: DVec2,
    pub orthographic: bool,
    pub near: f64,
    /// The far plane may be infinite. An orthographic view then has no matrix until it is [fitted](Camera::fitted_to).
    pub far: f64,
    /// For a reflection, the plane in view space that takes the near plane's place in the projection. What is seen has a
    /// positive distance from it, and a perspective camera a negative one.
    pub clip_plane: Option<DVec4>,
}

/// The part of a line of sight between the near and far planes.
pub struct CameraRay {
    /// The point on the near plane, relative to the eye.
    pub origin: DVec3,
    /// A unit vector.
    pub direction: DVec3,
    /// The distance from the eye's plane to the origin, and from there to the far plane.
    pub t_near: f64,
    pub t_max: f64,
    /// The metres along the ray for each metre of depth.
    pub length_per_depth: f64,
}

impl Camera {
    /// Returns the ray through a point of the window, which is measured as `half` and `shift` are.
    #[inline]
    pub fn ray(&self, on_window: DVec2) -> CameraRay {
        let start = if self.orthographic { on_window } else { DVec2::ZERO };
        let (direction, length_per_depth) = (self.rotation * (on_window - start).extend(-1.0)).normalize_and_length();
        CameraRay {
            origin: self.rotation * start.extend(0.0) + direction * self.near * length_per_depth,
            direction,
            t_near: self.near * length_per_depth,
            t_max: (self.far - self.near) * length_per_depth,
            length_per_depth,
        }
    }

    /// An orthographic projection needs a far plane, so one that has none gets it behind the whole scene.
    pub fn fitted_to(self, scene: &Aabb) -> Self {
        if !self.orthographic || self.far.is_finite() {
            return self;
        }
        let depth = 1.01 * (self.depths(scene).end - self.near);
        Self { far: self.near + depth.max(ORTHOGRAPHIC_FAR), ..self }
    }

    /// Returns the least and greatest distance of a box along the view. The range of an empty box is empty.
    pub fn depths(&self, bounds: &Aabb) -> Range<f64> {
        if bounds.is_empty() {
            return 0.0..0.0;
        }
        let forward = self.forward();
        let centre = (bounds.centre() - self.position).dot(forward);
        let half = (bounds.max - bounds.min).dot(forward.abs()) / 2.0;
        centre - half..centre + half
    }

    /// Estimates the share of the picture that a box in view covers, from 0 to 1.
    #[inline]
    pub fn coverage(&self, bounds: &Aabb) -> f32 {
        let size = (bounds.max - bounds.min).as_vec3a();
        let (towards, distance) = match self.orthographic {
            true => (self.forward().as_vec3a(), 1.0),
            false => (bounds.centre() - self.position).as_vec3a().normalize_and_length(),
        };
        let silhouette = (size.yzx() * size.zxy()).dot(towards.abs());
        // A box without end, or centred on the eye, gives no number here, and `min` then takes the whole picture.
        (silhouette / (self.window_area() * distance * distance)).min(1.0)
    }

    /// In square metres: one metre ahead or, if orthographic, at any distance.
    #[inline]
    pub fn window_area(&self) -> f32 {
        4.0 * self.half.element_product() as f32
    }

    /// Returns a square perspective view of a full angle in degrees.
    pub fn square(position: DVec3, rotation: DQuat, degrees: f64, [near, far]: [f64; 2]) -> Self {
        let half = DVec2::splat((degrees.to_radians() / 2.0).tan());
        Self { position, rotation, half, shift: DVec2::ZERO, orthographic: false, near, far, clip_plane: None }
    }

    pub fn forward(&self) -> DVec3 {
        self.rotation * DVec3::NEG_Z
    }

    /// Returns the view matrix for positions that are relative to `origin`.
    pub fn view_from_world(&self, origin: DVec3) -> DMat4 {
        DMat4::from_quat(self.rotation.inverse()) * DMat4::from_translation(origin - self.position)
    }

    /// Returns the projection in OpenGL's convention: the visible cube runs from -1 to 1, with the near plane at -1.
    pub fn clip_from_view(&self) -> DMat4 {
        let upright = self.upright_clip_from_view();
        let Some(plane) = self.clip_plane else { return upright };
        // The far plane tilts too, and is laid through the corner of the view that it would cut off first (Lengyel, "Oblique
        // View Frustum Depth Projection and Clipping", 2005).
        let far_corners = match self.orthographic {
            true => self.corners(self.far).map(|corner| corner.extend(1.0)),
            false => self.corners(1.0).map(|corner| corner.extend(self.far.recip())),
        };
        let farthest = 1.001 * far_corners.into_iter().map(|corner| plane.dot(corner)).fold(1e-6, f64::max);
        let [x, y, w] = [0, 1, 3].map(|row| upright.row(row));
        DMat4::from_cols(x, y, 2.0 / farthest * plane - w, w).transpose()
    }

    /// Returns the projection without the `clip_plane`.
    fn upright_clip_from_view(&self) -> DMat4 {
        let Self { near, far, .. } = *self;
        let shift = self.shift / self.half;
        let x = DVec4::X / self.half.x;
        let y = DVec4::Y / self.half.y;
        if self.orthographic {
            let w = DVec4::new(-shift.x, -shift.y, (far + near) / (near - far), 1.0);
            return DMat4::from_cols(x, y, DVec4::Z * 2.0 / (near - far), w);
        }
        let ratio = near / far;
        let z = DVec4::new(shift.x, shift.y, (1.0 + ratio) / (ratio - 1.0), -1.0);
        DMat4::from_cols(x, y, z, DVec4::Z * 2.0 * near / (ratio - 1.0))
    }

    /// Returns the view-projection matrix in OpenGL's convention, for positions that are relative to `origin`.
    pub fn clip_from_world(&self, origin: DVec3) -> DMat4 {
        self.clip_from_view() * self.view_from_world(origin)
    }

    pub fn frustum(&self) -> Frustum {
        Frustum::new(self.clip_from_world(DVec3::ZERO))
    }

    /// Returns the window's corners at a distance, in view space.
    pub fn corners(&self, distance: f64) -> [DVec3; 4] {
        let scale = if self.orthographic { 1.0 } else { distance };
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
            .map(|signs| ((self.shift + self.half * DVec2::from(signs)) * scale).extend(-distance))
    }

    /// Returns the distances at which `count` cascades from the near plane to `far` end. `lambda` runs from 0 for equal
    /// depths to 1 for equal ratios.
    pub fn splits(&self, far: f64, count: u32, lambda: f64) -> [f64; 4] {
        let near = self.near.max(1e-3);
        [1, 2, 3, 4].map(|index| {
            let fraction = (f64::from(index) / f64::from(count)).min(1.0);
            (1.0 - lambda) * (near + (far - near) * fraction) + lambda * near * (far / near).powf(fraction)
        })
    }
}

/// Maps OpenGL's clip space to wgpu's, with the bottom row first. `reversed` puts the near plane at depth 1.
pub fn clip_from_gl(reversed: bool) -> DMat4 {
    let z = DVec4::Z * if reversed { -0.5 } else { 0.5 };
    DMat4::from_cols(DVec4::X, DVec4::NEG_Y, z, DVec4::new(0.0, 0.0, 0.5, 1.0))
}
