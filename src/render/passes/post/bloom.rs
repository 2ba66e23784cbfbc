//! The pyramid of `shaders/passes/bloom.wgsl`.
//!
//! The glow is a mean of blurs with the same weight for each octave of width, so it falls off with the square of the
//! angle, as glare in the eye does. The widths are angles, and each picture's levels take their shares of them.

use super::{
    parameters::PostParameters,
    step::{Input, Shader, Step, half_size, scratch_texture},
};
use crate::{model::camera::Camera, render::device::gpu::Gpu};
use wgpu::{TextureFormat, TextureView};

pub const SOURCES: &[&str] = &["passes/post", "passes/bloom"];

/// The standard deviation of the widest blur, in radians. Its tail ends within the [reach](super::guard_band::REACH).
const WIDEST_BLUR: f32 = 1.7f32.to_radians();
/// How many times narrower the narrowest is, as a power of two.
const OCTAVES: f32 = 3.0;
/// The standard deviation of a level's blur, in its texels.
const BLUR_TEXELS: f32 = 0.93;
/// The pixels along a texel of the first level.
const FIRST_TEXEL: f32 = 4.0;
/// The last level has no more texels along a side than this.
const LAST_SIDE: u32 = 4;

struct Level {
    downsample: Step,
    upsample: Step,
}

pub struct Bloom {
    halve: Step,
    levels: Vec<Level>,
}

impl Bloom {
    /// `light` holds the samples of the scene.
    pub fn new(gpu: &Gpu, light: &TextureView) -> Self {
        let shader = |entry_point| Shader { label: "bloom", sources: SOURCES, entry_point, overrides: Vec::new() };
        let texture = |size| scratch_texture(gpu, "bloom", size, TextureFormat::Rgba16Float);
        let halve = Step::new(gpu, shader("halve"), &[Input::Loaded(light)], texture(half_size(light)));
        let downsample = |finer: &Step| {
            let finer = &finer.output;
            Step::new(gpu, shader("downsample"), &[Input::Filtered(finer)], texture(half_size(finer)))
        };
        let size_of = |step: &Step| [step.output.texture().width(), step.output.texture().height()];
        let next = |step: &Step| size_of(step).iter().any(|&side| side > LAST_SIDE).then(|| downsample(step));
        let downsamples = Vec::from_iter(std::iter::successors(Some(downsample(&halve)), next));

        let mut levels: Vec<Level> = Vec::new();
        for downsample in downsamples.into_iter().rev() {
            // The last level gives what it takes for the coarser ones no weight.
            let coarser = levels.last().map_or(&downsample.output, |level| &level.upsample.output);
            let inputs = [&downsample.output, coarser].map(Input::Filtered);
            let upsample = Step::new(gpu, shader("upsample"), &inputs, texture(size_of(&downsample)));
            levels.push(Level { downsample, upsample });
        }
        levels.reverse();
        Self { halve, levels }
    }

    /// Returns the glow, at a quarter of the resolution.
    pub fn output(&self) -> &TextureView {
        &self.levels[0].upsample.output
    }

    /// Returns the steps that a camera needs, in order.
    pub fn steps(&self, camera: &Camera, parameters: PostParameters) -> Vec<(&Step, PostParameters)> {
        let pixels = |level: usize| FIRST_TEXEL * 2f32.powi(level as i32);
        // Where a level's blurs end and the next one's begin, from 0 at the narrowest of all to 1 at the widest.
        let boundary = |level| {
            let width = BLUR_TEXELS * pixels(level) * parameters.pixel_angle();
            1.0 + ((width / WIDEST_BLUR).log2() + 0.5) / OCTAVES
        };
        let corner = if camera.orthographic { 0.0 } else { (camera.shift.abs() + camera.half).length_squared() as f32 };
        let narrowing = 0.5 * (1.0 + corner).log2() / OCTAVES;
        let last = (0..self.levels.len()).find(|&level| boundary(level) - narrowing >= 1.0);
        let last = last.unwrap_or(self.levels.len() - 1);

        let levels = &self.levels[..=last];
        let down = [&self.halve].into_iter().chain(levels.iter().map(|level| &level.downsample));
        let up = levels.iter().enumerate().rev().map(|(index, level)| {
            let own = PostParameters {
                window_per_pixel: parameters.window_per_pixel.map(|side| side * pixels(index)),
                narrow_blur: index.checked_sub(1).map_or(0.0, boundary),
                wide_blur: if index == last { f32::MAX } else { boundary(index) },
                blur_octaves: OCTAVES,
                ..parameters
            };
            (&level.upsample, own)
        });
        down.map(|step| (step, parameters)).chain(up).collect()
    }
}
