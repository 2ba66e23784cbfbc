//! A viewport's render targets: the picture, those of its pipeline file, and shadow maps.

use super::conventions::DrawConventions;
use crate::render::device::{
    gpu::Gpu,
    target::{AttachmentFormat, DEPTH_FORMAT, RenderTarget},
};
use std::ops::Index;
use vizir_formats::{
    Result, SourceLocation,
    pipeline::{DEPTH_BUFFER, Draw, DrawKind, Pipeline, PipelineCommand, TargetFormat, TargetedCommand},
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
    /// Returns the picture and the targets that a pipeline declares, with up to so many samples a pixel. Declared targets
    /// follow `scene_size`, which is the picture's with any guard band.
    pub fn new(
        gpu: &Gpu,
        pipeline: &Pipeline,
        conventions: &DrawConventions,
        picture_size: [u32; 2],
        scene_size: [u32; 2],
        samples: u32,
    ) -> Result<Self> {
        let format = |color, color_count, has_depth, wanted_samples| AttachmentFormat {
            color,
            color_count,
            has_depth,
            samples: gpu.supported_samples(wanted_samples, &[color, DEPTH_FORMAT]),
            reversed_depth: conventions.reversed_depth,
            is_tone_mapped: false,
        };
        let picture =
            format(conventions.picture_format, 1, true, if is_only_tone_mapped(pipeline) { 1 } else { samples });
        let mut targets =
            vec![RenderTarget::new(gpu, "the picture", &SourceLocation::default(), picture_size, picture)?];
        for (index, declared) in pipeline.targets.iter().enumerate() {
            let color = match declared.format {
                TargetFormat::Rgba8 => TextureFormat::Rgba8Unorm,
                TargetFormat::Rgba16F => TextureFormat::Rgba16Float,
                TargetFormat::Rgba32F => TextureFormat::Rgba32Float,
            };
            let size = [0, 1].map(|axis| {
                let side = if declared.size[axis] > 0 { declared.size[axis] } else { scene_size[axis] };
                ((f64::from(side) * declared.scale).round() as u32).max(1)
            });
            // A device cannot resolve depth, so a target whose depth is read has one sample.
            let samples = if is_depth_read(pipeline, index) { 1 } else { samples.min(declared.max_samples) };
            let label = format!("the target \"{}\"", declared.id);
            let is_tone_mapped = pipeline
                .targeted_commands()
                .any(|step| matches!(step.command, PipelineCommand::ToneMap(tone_map) if tone_map.source == index));
            let format = AttachmentFormat { is_tone_mapped, ..format(color, declared.colors, declared.depth, samples) };
            targets.push(RenderTarget::new(gpu, &label, &declared.place, size, format)?);
        }
        Ok(Self(targets))
    }

    pub fn add(&mut self, target: RenderTarget) -> TargetId {
        self.0.push(target);
        TargetId(self.0.len() - 1)
    }

    /// Returns the most samples a pixel that any has.
    pub fn max_samples(&self) -> u32 {
        self.0.iter().map(|target| target.format.samples).max().unwrap_or(1)
    }

    /// Returns the finished picture, with its bottom row first.
    pub fn picture(&self) -> &TextureView {
        &self[TargetId::PICTURE].colors[0]
    }
}

/// Returns whether the scene reaches the picture through `ToneMap` alone, with only overlays after that. The picture then
/// needs no MSAA, and can be smaller than what is drawn of the scene.
pub fn is_only_tone_mapped(pipeline: &Pipeline) -> bool {
    let fits = |step: TargetedCommand| match step.command {
        PipelineCommand::ToneMap(_) | PipelineCommand::Draw(Draw { kind: DrawKind::Overlays, .. }) => {
            step.target.is_none()
        }
        PipelineCommand::Draw(Draw {
            kind: DrawKind::Shadows(_) | DrawKind::ShadowTints | DrawKind::Compute(..),
            ..
        }) => true,
        PipelineCommand::Draw(_) => step.target.is_some(),
        _ => true,
    };
    pipeline.has_tone_map() && pipeline.targeted_commands().all(fits)
}

fn is_depth_read(pipeline: &Pipeline, target_index: usize) -> bool {
    pipeline.stages.iter().flat_map(|stage| &stage.commands).any(|(_, command)| {
        matches!(command, PipelineCommand::BindBuffer { target, buffer: DEPTH_BUFFER, .. } if *target == target_index)
    })
}
