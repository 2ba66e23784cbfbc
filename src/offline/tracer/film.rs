//! From pixels to the rays of their samples, and from the light of those to sRGB.

use super::{
    layers::{Cone, Scratch},
    light::{Beam, Scenery},
};
use crate::model::camera::Camera;
use glam::{DVec2, Vec3A};
use rayon::prelude::*;
use vizir_formats::texture::srgb_from_linear;

pub struct Film {
    eye: Camera,
    size: [u32; 2],
    /// Whether left and right are swapped, and top and bottom.
    mirror: [bool; 2],
    /// Where a pixel's samples lie, from its bottom left.
    samples: Vec<DVec2>,
}

/// Each sample has a row and a column of the pixel to itself. Four lie where a graphics device has them.
fn pattern(count: u32) -> Vec<DVec2> {
    let has_no_factor = |step: &u32| (2..=count).all(|it| !step.is_multiple_of(it) || !count.is_multiple_of(it));
    let step = ((0.3 * f64::from(count)).ceil() as u32..).find(has_no_factor).unwrap_or(1);
    let column = |row: u32| if count == 4 { [1, 3, 0, 2][row as usize] } else { row * step % count };
    (0..count).map(|row| (DVec2::new(column(row).into(), row.into()) + 0.5) / f64::from(count)).collect()
}

impl Film {
    pub fn new(eye: Camera, size: [u32; 2], mirror: [bool; 2], samples: u32) -> Self {
        Self { eye, size, mirror, samples: pattern(samples) }
    }

    /// The ray through a place in pixels from the bottom left, between the near and far planes.
    pub fn beam(&self, place: DVec2) -> Beam {
        let (eye, pixel) = (&self.eye, 2.0 * self.eye.half / DVec2::from(self.size.map(f64::from)));
        let (point, width) = (eye.shift - eye.half + place * pixel, pixel.y / (self.samples.len() as f64).sqrt());
        let (start, ahead) = if eye.orthographic { (point, DVec2::ZERO) } else { (DVec2::ZERO, point) };
        let (direction, length) = (eye.rotation * ahead.extend(-1.0)).normalize_and_length();
        let spread = if eye.orthographic { 0.0 } else { width / (length * length) };
        let cone = Cone {
            origin: (eye.rotation * start.extend(0.0) + direction * eye.near * length).as_vec3().into(),
            direction: direction.as_vec3().into(),
            reach: ((eye.far - eye.near) * length) as f32,
            width: if eye.orthographic { width } else { spread * eye.near * length } as f32,
            spread: spread as f32,
        };
        Beam::new(cone, (eye.near * length) as f32)
    }

    /// Red, green and blue for each pixel, from the top. A pixel depends on no other, and so not on its thread.
    pub fn expose(&self, scenery: &Scenery) -> Vec<u8> {
        let [width, height] = self.size.map(|side| side as usize);
        let mut pixels = vec![[0; 3]; width * height];
        pixels.par_chunks_mut(width).with_max_len(1).enumerate().for_each(|(row, pixels)| {
            let (y, mut scratch) = (if self.mirror[1] { row } else { height - 1 - row }, Scratch::default());
            for (column, pixel) in pixels.iter_mut().enumerate() {
                let corner = DVec2::new(if self.mirror[0] { width - 1 - column } else { column } as f64, y as f64);
                let lights = self.samples.iter().map(|sample| scenery.light(&self.beam(corner + sample), &mut scratch));
                let mean =
                    lights.map(|it| it.max(Vec3A::ZERO).min(Vec3A::ONE)).sum::<Vec3A>() / self.samples.len() as f32;
                *pixel = mean.to_array().map(|light| (srgb_from_linear(light.into()) * 255.0 + 0.5) as u8);
            }
        });
        pixels.into_flattened()
    }
}
