//! The steps of `shaders/passes/gtao.wgsl`.

use super::step::{Input, Shader, Step, half_size, scratch_texture};
use crate::render::device::gpu::Gpu;
use wgpu::{TextureFormat, TextureView};

pub const SOURCES: &[&str] = &["passes/post", "passes/gtao"];

const LABEL: &str = "ambient occlusion";

pub struct AmbientOcclusion {
    pub steps: [Step; 4],
}

impl AmbientOcclusion {
    pub fn new(gpu: &Gpu, depth_buffer: &TextureView) -> Self {
        let texture = |format| scratch_texture(gpu, LABEL, half_size(depth_buffer), format);
        let depths = texture(TextureFormat::R32Float);
        let [result, half_denoised] = [TextureFormat::Rgba32Float; 2].map(texture);
        let step = |entry_point, denoises_rows: bool, input, output: &TextureView| {
            let overrides = vec![("denoises_rows", denoises_rows.into())];
            let shader = Shader { label: LABEL, sources: SOURCES, entry_point, overrides };
            Step::new(gpu, shader, &[Input::Loaded(input)], output.clone())
        };
        let steps = [
            step("halve_depth", false, depth_buffer, &depths),
            step("search_horizons", false, &depths, &result),
            step("denoise", true, &result, &half_denoised),
            step("denoise", false, &half_denoised, &result),
        ];
        Self { steps }
    }

    /// Returns the visibility, at half the resolution.
    pub fn output(&self) -> &TextureView {
        &self.steps[3].output
    }
}
