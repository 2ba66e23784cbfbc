//! The uniforms that all steps of post-processing share.

use crate::model::camera::Camera;
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, UVec2, Vec4Swizzles};

/// Half the window's height for a usual lens of 45 degrees, which stands in where an orthographic view has no angles.
const USUAL_HALF_HEIGHT: f64 = std::f64::consts::SQRT_2 - 1.0;

/// The `Parameters` of `post.wgsl`, which explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PostParameters {
    pub window_corner: [f32; 2],
    pub window_per_pixel: [f32; 2],
    pub guard: [u32; 2],
    pub depth_terms: [f32; 2],
    pub depth_tilt: [f32; 2],
    pub orthographic_distance: f32,
    pub exposure: f32,
    pub bloom_strength: f32,
    pub occlusion_radius: f32,
    pub occlusion_reach: f32,
    pub narrow_blur: f32,
    pub wide_blur: f32,
    pub blur_octaves: f32,
    pub linear_gain: f32,
    pub padding: u32,
}

impl PostParameters {
    /// Returns those of a camera that has drawn a target with reversed depth. The rest is 0.
    pub fn new(camera: &Camera, size: [u32; 2]) -> Self {
        let Camera { half, shift, orthographic, .. } = *camera;
        let z = camera.clip_from_view().row(2);
        let (depth_terms, depth_tilt) = match orthographic {
            true => (DVec2::new(2.0, z.w - 1.0) / z.z, z.xy() / z.z),
            false => (DVec2::new(-2.0, 1.0 + z.z) / z.w, -z.xy() / z.w),
        };
        Self {
            window_corner: (shift - half).as_vec2().into(),
            window_per_pixel: (2.0 * half / UVec2::from(size).as_dvec2()).as_vec2().into(),
            depth_terms: depth_terms.as_vec2().into(),
            depth_tilt: depth_tilt.as_vec2().into(),
            orthographic_distance: if orthographic { (half.y / USUAL_HALF_HEIGHT) as f32 } else { 0.0 },
            ..Self::zeroed()
        }
    }

    /// Returns the angle that a pixel on the camera's axis spans, in radians.
    pub fn pixel_angle(&self) -> f32 {
        let [width, height] = self.window_per_pixel;
        (width * height).sqrt() / if self.orthographic_distance > 0.0 { self.orthographic_distance } else { 1.0 }
    }
}
