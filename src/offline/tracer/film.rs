//! The film: makes the camera rays of each pixel's samples, and resolves their radiance to sRGB.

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
    camera: Camera,
    size: [u32; 2],
    /// Where a pixel's samples lie, from its bottom left.
    samples: Vec<DVec2>,
}

/// Returns an N-rooks pattern: each sample has a row and a column of the pixel to itself. Four lie where a GPU has
/// them.
fn sample_pattern(count: u32) -> Vec<DVec2> {
    let is_coprime =
        |step: &u32| (2..=count).all(|factor| !step.is_multiple_of(factor) || !count.is_multiple_of(factor));
    let step = ((0.3 * f64::from(count)).ceil() as u32..).find(is_coprime).unwrap_or(1);
    let column = |row: u32| if count == 4 { [1, 3, 0, 2][row as usize] } else { row * step % count };
    (0..count).map(|row| (DVec2::new(column(row).into(), row.into()) + 0.5) / f64::from(count)).collect()
}

impl Film {
    pub fn new(camera: Camera, size: [u32; 2], samples: u32) -> Self {
        Self { camera, size, samples: sample_pattern(samples) }
    }

    /// Returns the ray through a position in pixels from the bottom left, between the near and far planes.
    pub fn camera_ray(&self, position: DVec2) -> PathState {
        let camera = &self.camera;
        let pixel_size = 2.0 * camera.half / DVec2::from(self.size.map(f64::from));
        let on_window = camera.shift - camera.half + position * pixel_size;
        let sample_width = pixel_size.y / (self.samples.len() as f64).sqrt();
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

    /// Red, green and blue for each pixel, from the top. A pixel depends on no other, and so not on its thread.
    pub fn render(&self, integrator: &Integrator, [mirror_x, mirror_y]: [bool; 2]) -> Vec<u8> {
        let [width, height] = self.size.map(|side| side as usize);
        let mut pixels = vec![[0; 3]; width * height];
        pixels.par_chunks_mut(width).with_max_len(1).enumerate().for_each(|(row, pixels)| {
            let y = if mirror_y { row } else { height - 1 - row };
            let mut buffers = RayBuffers::default();
            for (column, pixel) in pixels.iter_mut().enumerate() {
                let x = if mirror_x { width - 1 - column } else { column };
                *pixel = self.resolve(integrator, DVec2::new(x as f64, y as f64), &mut buffers);
            }
        });
        pixels.into_flattened()
    }

    /// Each sample is clamped to white first, as in a multisampled 8-bit target.
    fn resolve(&self, integrator: &Integrator, pixel: DVec2, buffers: &mut RayBuffers) -> [u8; 3] {
        let samples = self.samples.iter().map(|sample| integrator.radiance(&self.camera_ray(pixel + sample), buffers));
        let sum: Vec3A = samples.map(|radiance| radiance.max(Vec3A::ZERO).min(Vec3A::ONE)).sum();
        let mean = sum / self.samples.len() as f32;
        mean.to_array().map(|radiance| (srgb_from_linear(radiance.into()) * 255.0 + 0.5) as u8)
    }
}
