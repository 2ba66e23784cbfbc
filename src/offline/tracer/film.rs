//! The film: makes the camera rays of each pixel's samples, and resolves the radiance of Whitted's integrator to sRGB.

use super::{
    geometry::RayBuffers,
    integrator::{Integrator, PathState},
    ray_cone::RayCone,
};
use crate::model::camera::{Camera, CameraRay};
use glam::{DVec2, Vec3A};
use rayon::prelude::*;
use vizir_formats::texture::srgb_from_linear;

pub struct Film {
    pub camera: Camera,
    pub size: [u32; 2],
    /// Whether the picture is turned over from left to right, and from top to bottom.
    mirror: [bool; 2],
    /// The samples of each pixel.
    pub sample_count: u32,
}

/// Returns an N-rooks pattern: each sample has a row and a column of the pixel to itself. Four lie where a GPU has
/// them.
pub fn sample_pattern(count: u32) -> Vec<DVec2> {
    let is_coprime =
        |step: &u32| (2..=count).all(|factor| !step.is_multiple_of(factor) || !count.is_multiple_of(factor));
    let step = ((0.3 * f64::from(count)).ceil() as u32..).find(is_coprime).unwrap_or(1);
    let column = |row: u32| if count == 4 { [1, 3, 0, 2][row as usize] } else { row * step % count };
    (0..count).map(|row| (DVec2::new(column(row).into(), row.into()) + 0.5) / f64::from(count)).collect()
}

impl Film {
    pub fn new(camera: Camera, size: [u32; 2], mirror: [bool; 2], sample_count: u32) -> Self {
        Self { camera, size, mirror, sample_count }
    }

    /// Returns the position of a pixel's bottom left corner, for [`Film::camera_ray`]. Rows count from the top.
    pub fn pixel_corner(&self, column: usize, row: usize) -> DVec2 {
        let [width, height] = self.size.map(|side| side as usize);
        let x = if self.mirror[0] { width - 1 - column } else { column };
        let y = if self.mirror[1] { row } else { height - 1 - row };
        DVec2::new(x as f64, y as f64)
    }

    /// Returns the ray through a position in pixels from the bottom left, between the near and far planes.
    pub fn camera_ray(&self, position: DVec2) -> PathState {
        let camera = &self.camera;
        let pixel_size = 2.0 * camera.half / DVec2::from(self.size.map(f64::from));
        let on_window = camera.shift - camera.half + position * pixel_size;
        let sample_width = pixel_size.y / f64::from(self.sample_count).sqrt();
        let CameraRay { origin, direction, t_near, t_max, length_per_depth } = camera.ray(on_window);
        let spread = if camera.orthographic { 0.0 } else { sample_width / (length_per_depth * length_per_depth) };
        let ray = RayCone {
            origin: origin.as_vec3a(),
            direction: direction.as_vec3a(),
            t_max: t_max as f32,
            width: if camera.orthographic { sample_width } else { spread * t_near } as f32,
            spread: spread as f32,
        };
        PathState::new(ray, t_near as f32)
    }

    /// Red, green and blue for each pixel, from the top. A pixel depends on no other, and so not on its thread. `glow`
    /// gives the light to add to the pixel that has a corner.
    pub fn render(&self, integrator: &Integrator, glow: impl Fn(DVec2, &mut RayBuffers) -> Vec3A + Sync) -> Vec<u8> {
        let [width, height] = self.size.map(|side| side as usize);
        let pattern = sample_pattern(self.sample_count);
        let mut pixels = vec![[0; 3]; width * height];
        pixels.par_chunks_mut(width).with_max_len(1).enumerate().for_each(|(row, pixels)| {
            let mut buffers = RayBuffers::default();
            for (column, pixel) in pixels.iter_mut().enumerate() {
                let corner = self.pixel_corner(column, row);
                let glow = glow(corner, &mut buffers);
                let samples =
                    pattern.iter().map(|sample| integrator.radiance(&self.camera_ray(corner + sample), &mut buffers));
                // Each sample is clamped to white first, as in a multisampled 8-bit target.
                let sum: Vec3A = samples.map(|radiance| (radiance.max(Vec3A::ZERO) + glow).min(Vec3A::ONE)).sum();
                *pixel = srgb_bytes(sum / pattern.len() as f32);
            }
        });
        pixels.into_flattened()
    }
}

/// Encodes linear light from 0 to 1.
pub fn srgb_bytes(light: Vec3A) -> [u8; 3] {
    light.to_array().map(|channel| (srgb_from_linear(channel.into()) * 255.0 + 0.5) as u8)
}
