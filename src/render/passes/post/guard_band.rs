//! The guard band: a margin that is drawn around an off-axis view, so that bloom and ambient occlusion see what the next
//! screen shows. No screen needs another's pixels then, on whatever machine that is.

use crate::model::camera::Camera;
use glam::{DVec2, UVec2, Vec2Swizzles};

/// The angle beyond which nothing changes a pixel, in radians.
pub const REACH: f64 = 7f64.to_radians();

/// A margin is a whole number of such parts of the picture's side, so that a lens which zooms seldom needs new targets.
const PARTS: f64 = 32.0;
/// The widest margin, as a share of the picture's side.
const MAX_SHARE: f64 = 0.5;

/// The pixels that are added at the left and right, and at the bottom and top.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GuardBand(pub [u32; 2]);

impl GuardBand {
    /// Returns the band that reaches far enough past each edge of a picture, but makes no side longer than `max_side`.
    pub fn new(camera: &Camera, size: [u32; 2], max_side: u32) -> Self {
        let edges = camera.shift.abs() + camera.half;
        // The window is farthest from the eye in its corners.
        let distances = (1.0 + edges.yx() * edges.yx()).map(f64::sqrt);
        let angles = (edges / distances).map(f64::atan) + REACH;
        let margins = angles.map(|angle| angle.min(1.57).tan()) * distances - edges;
        let shares = ((PARTS * margins / (2.0 * camera.half)).ceil() / PARTS).min(DVec2::splat(MAX_SHARE));
        let size = UVec2::from(size);
        let room = UVec2::splat(max_side).saturating_sub(size) / 2;
        Self((shares * size.as_dvec2()).ceil().as_uvec2().min(room).into())
    }

    /// Returns the size of a picture with the band.
    pub fn around(self, size: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| size[axis] + 2 * self.0[axis])
    }

    /// Returns the camera that sees a picture with the band.
    pub fn widen(self, camera: Camera, size: [u32; 2]) -> Camera {
        let growth = UVec2::from(self.around(size)).as_dvec2() / UVec2::from(size).as_dvec2();
        Camera { half: camera.half * growth, ..camera }
    }
}
