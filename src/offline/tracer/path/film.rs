//! Sends each pixel's paths, and resolves their radiance. A pixel's samples depend on no other, and so not on its thread.

use super::{
    denoise::{self, NoisyPixel},
    direct_light::PathScene,
    integrator::{self, Features, PathSample},
    sampling::Sampler,
};
use crate::{
    model::tone_mapping::ToneMapping,
    offline::tracer::{film::Film, geometry::RayBuffers, glows::Glows, integrator::PathState},
};
use glam::{Vec3A, Vec4Swizzles};
use rayon::prelude::*;

/// A picture is traced in bands of so many rows, which bounds the memory of its estimates.
const BAND_ROWS: usize = 256;
/// The pixels of one piece of work.
const CHUNK_PIXELS: usize = 64;
/// The variance is taken between so many runs of a pixel's samples. That between single ones would not show what
/// stratification gains.
const BATCHES: u32 = 4;

/// The light of a pixel.
#[derive(Clone, Copy, Default)]
pub struct Pixel {
    /// The share of it that shows a lamp or a sky which is brighter than white.
    glare_share: f32,
    /// The mean radiance of that part, and of the rest.
    glare: Vec3A,
    rest: Vec3A,
}

impl Pixel {
    pub fn radiance(&self) -> Vec3A {
        self.rest.lerp(self.glare, self.glare_share)
    }

    /// Maps its two parts one by one, so that the edge of a lamp is as smooth as any other. Mapping each sample would darken
    /// whatever is noisy.
    pub fn tone_mapped(&self, curve: ToneMapping, exposure: f32) -> Vec3A {
        curve.apply(exposure * self.rest).lerp(curve.apply(exposure * self.glare), self.glare_share)
    }

    fn plus(self, radiance: Vec3A) -> Self {
        Self { glare: self.glare + radiance, rest: self.rest + radiance, ..self }
    }
}

pub struct PathFilm<'a> {
    pub film: &'a Film,
    pub scene: &'a PathScene<'a>,
    pub glows: &'a Glows<'a>,
    pub denoises: bool,
}

impl PathFilm<'_> {
    /// Returns the pixels from the top, each as `encode` makes it.
    pub fn render<const BYTES: usize>(&self, encode: impl Fn(&Pixel) -> [u8; BYTES]) -> Vec<u8> {
        let [width, height] = self.film.size.map(|side| side as usize);
        let margin = if self.denoises { denoise::REACH } else { 0 };
        let mut bytes = Vec::with_capacity(width * height * BYTES);
        // These hold the band and its margins, from the pixel `first` on.
        let mut unscattered: Vec<Pixel> = Vec::new();
        let mut scattered: Vec<NoisyPixel> = Vec::new();
        let mut first = 0;
        for top in (0..height).step_by(BAND_ROWS) {
            let start = top.saturating_sub(margin) * width;
            let end = (top + BAND_ROWS + margin).min(height) * width;
            let untraced = first + scattered.len()..end;
            unscattered.drain(..start - first);
            scattered.drain(..start - first);
            first = start;
            let pixels = untraced.into_par_iter().with_max_len(CHUNK_PIXELS);
            let estimate = |buffers: &mut _, index: usize| self.estimate(index % width, index / width, buffers);
            let (new_unscattered, new_scattered): (Vec<_>, Vec<_>) =
                pixels.map_init(RayBuffers::default, estimate).unzip();
            unscattered.extend(new_unscattered);
            scattered.extend(new_scattered);

            let light = match self.denoises {
                true => denoise::denoise(&scattered, width),
                false => scattered.iter().map(|pixel| pixel.light).collect(),
            };
            let band = top * width - first..(top + BAND_ROWS).min(height) * width - first;
            bytes.extend(band.flat_map(|index| encode(&unscattered[index].plus(light[index]))));
        }
        bytes
    }

    /// Returns a pixel's unscattered light, and its scattered light.
    fn estimate(&self, column: usize, row: usize, buffers: &mut RayBuffers) -> (Pixel, NoisyPixel) {
        let count = self.film.sample_count;
        let batch_count = BATCHES.min(count);
        let corner = self.film.pixel_corner(column, row);
        let mut batches = [Sum::default(); BATCHES as usize];
        let [mut glare, mut rest, mut positions] = [Sum::default(); 3];
        let mut features = Features::default();
        for index in 0..count {
            let mut sampler = Sampler::new([column as u32, row as u32], index);
            let PathState { ray, length, .. } = self.film.camera_ray(corner + sampler.next_set().xy().as_dvec2());
            let PathSample { unscattered, scattered, features: own } =
                integrator::trace(self.scene, ray, length, &mut sampler, buffers);
            let part = if self.scene.exposure * unscattered.max_element() > 1.0 { &mut glare } else { &mut rest };
            part.add(unscattered);
            batches[(index * batch_count / count) as usize].add(scattered);
            features.albedo += own.albedo / count as f32;
            features.normal += own.normal;
            if own.normal != Vec3A::ZERO {
                positions.add(own.position);
            }
        }
        features.normal = features.normal.normalize_or_zero();
        features.position = positions.mean();

        let batches = &batches[..batch_count as usize];
        let light = batches.iter().map(|batch| batch.total).sum::<Vec3A>() / count as f32;
        let squares: Vec3A = batches.iter().map(|batch| (batch.mean() - light) * (batch.mean() - light)).sum();
        // One sample may be off by as much as it is.
        let variance = if count == 1 { light * light } else { squares / (batch_count * (batch_count - 1)) as f32 };
        let unscattered =
            Pixel { glare_share: glare.count as f32 / count as f32, glare: glare.mean(), rest: rest.mean() };
        (unscattered.plus(self.glows.at(corner, buffers)), NoisyPixel { light, variance, features })
    }
}

#[derive(Clone, Copy, Default)]
struct Sum {
    total: Vec3A,
    count: u32,
}

impl Sum {
    fn add(&mut self, value: Vec3A) {
        self.total += value;
        self.count += 1;
    }

    /// Zero if it is empty.
    fn mean(&self) -> Vec3A {
        self.total / self.count.max(1) as f32
    }
}
