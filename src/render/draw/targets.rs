//! A viewport's render targets: the picture, those of its pipeline file, and shadow maps.

use super::conventions::DrawConventions;
use crate::render::device::{
    gpu::Gpu,
    target::{AttachmentFormat, DEPTH_FORMAT, RenderTarget},
};
use std::ops::Index;
use vizir_formats::{
    Result, SourceLocation,
    pipeline::{DEPTH_BUFFER, Pipeline, PipelineCommand, TargetFormat},
};
use wgpu::{TextureFormat, TextureView};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TargetId(usize);

impl TargetId {
    pub const PICTURE: Self = Self(0);

    /// Returns the target of an index into [`Pipeline::targets`].
    pub fn declared(index: usize) -> Self {
        Self(index + 1)
    }
}

pub struct Targets(Vec<RenderTarget>);

impl Index<TargetId> for Targets {
    type Output = RenderTarget;

    fn index(&self, id: TargetId) -> &RenderTarget {
        &self.0[id.0]
    }
}

impl Targets {
    /// Returns the picture, of a size and of up to so many samples a pixel, and the targets that a pipeline declares.
    pub fn new(
        gpu: &Gpu,
        pipeline: &Pipeline,
        conventions: &DrawConventions,
        picture_size: [u32; 2],
        samples: u32,
    ) -> Result<Self> {
        let format = |color, color_count, has_depth, wanted_samples| AttachmentFormat {
            color,
            color_count,
            has_depth,
            samples: gpu.supported_samples(wanted_samples, &[color, DEPTH_FORMAT]),
            reversed_depth: conventions.reversed_depth,
        };
        let picture = format(conventions.picture_format, 1, true, samples);
        let mut targets =
            vec![RenderTarget::new(gpu, "the picture", &SourceLocation::default(), picture_size, picture)?];
        for (index, declared) in pipeline.targets.iter().enumerate() {
            let color = match declared.format {
                TargetFormat::Rgba8 => TextureFormat::Rgba8Unorm,
                TargetFormat::Rgba16F => TextureFormat::Rgba16Float,
                TargetFormat::Rgba32F => TextureFormat::Rgba32Float,
            };
            let size = [0, 1].map(|axis| {
                let side = if declared.size[axis] > 0 { declared.size[axis] } else { picture_size[axis] };
                ((f64::from(side) * declared.scale).round() as u32).max(1)
            });
            // A device cannot resolve depth, so a target whose depth is read has one sample.
            let samples = if is_depth_read(pipeline, index) { 1 } else { samples.min(declared.max_samples) };
            let label = format!("the target \"{}\"", declared.id);
            let format = format(color, declared.colors, declared.depth, samples);
            targets.push(RenderTarget::new(gpu, &label, &declared.place, size, format)?);
        }
        Ok(Self(targets))
    }

    pub fn add(&mut self, target: RenderTarget) -> TargetId {
        self.0.push(target);
        TargetId(self.0.len() - 1)
    }

    /// Returns the finished picture, with its bottom row first.
    pub fn picture(&self) -> &TextureView {
        &self[TargetId::PICTURE].colors[0]
    }
}

fn is_depth_read(pipeline: &Pipeline, target_index: usize) -> bool {
    pipeline.stages.iter().flat_map(|stage| &stage.commands).any(|(_, command)| {
        matches!(command, PipelineCommand::BindBuffer { target, buffer: DEPTH_BUFFER, .. } if *target == target_index)
    })
}
