//! Copies a tile's depths out of the atlas, and back. A copy command takes only a whole page of depths, so a triangle is
//! drawn.

use super::clear;
use crate::render::{
    device::{
        bindings,
        gpu::{Gpu, Variant, texture_2d},
        target::DEPTH_FORMAT,
    },
    draw::{
        call::Tile,
        encoder::{Attachments, PassEncoder},
        plan::Encode,
        targets::TargetId,
    },
    shader::internal,
};
use std::sync::Arc;
use wgpu::{RenderPipeline, TextureUsages, TextureView};

const LABEL: &str = "static shadows";

/// A tile of a page, and the texture that keeps its depths.
#[derive(Clone)]
pub struct DepthCopy {
    pub rect: Tile,
    pub kept: TextureView,
}

impl DepthCopy {
    /// Makes a texture for a tile.
    pub fn new(gpu: &Gpu, rect: Tile) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let texture = gpu.device.create_texture(&texture_2d(LABEL, [rect.side; 2], DEPTH_FORMAT, usage));
        Self { rect, kept: texture.create_view(&Default::default()) }
    }

    fn draw(&self, pass: &mut wgpu::RenderPass) {
        let corner = self.rect.y << 16 | self.rect.x;
        pass.draw(0..3, corner..corner + 1);
    }
}

struct Pipelines {
    layout: wgpu::BindGroupLayout,
    save: RenderPipeline,
    restore: RenderPipeline,
}

impl Pipelines {
    fn of(gpu: &Gpu) -> Arc<Self> {
        gpu.cached(Variant::default(), || {
            let module = &internal::compile(gpu, LABEL, &internal::source(&["passes/copy_tile"], 1));
            let layout = bindings::layout(gpu, LABEL, wgpu::ShaderStages::FRAGMENT, &[bindings::depth_buffer(1)]);
            let pipeline_layout = bindings::pipeline_layout(gpu, &[&layout]);
            let [save, restore] = ["save", "restore"].map(|entry_point| {
                let fragment = wgpu::FragmentState {
                    module,
                    entry_point: Some(entry_point),
                    compilation_options: Default::default(),
                    targets: &[],
                };
                clear::tile_pipeline(gpu, module, Some(&pipeline_layout), Some(fragment))
            });
            Self { layout, save, restore }
        })
    }

    fn source(&self, gpu: &Gpu, depths: &TextureView) -> wgpu::BindGroup {
        bindings::group(gpu, LABEL, &self.layout, [wgpu::BindingResource::TextureView(depths)])
    }
}

#[derive(Clone, Copy)]
pub enum Direction {
    Save,
    Restore,
}

/// The copies of some tiles of one page.
pub struct CopyTiles {
    pub label: Arc<str>,
    pub page: TargetId,
    pub direction: Direction,
    pub copies: Vec<DepthCopy>,
}

impl CopyTiles {
    fn save(&self, encoder: &mut PassEncoder, pipelines: &Pipelines) {
        let Some(page) = &encoder.targets[self.page].depth else { return };
        let source = pipelines.source(encoder.gpu, page);
        for copy in &self.copies {
            let mut pass = encoder.commands.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some(&self.label),
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: &copy.kept,
                    depth_ops: Some(Default::default()),
                    stencil_ops: None,
                }),
                ..Default::default()
            });
            pass.set_pipeline(&pipelines.save);
            pass.set_bind_group(0, &source, &[]);
            copy.draw(&mut pass);
        }
    }

    fn restore(&self, encoder: &mut PassEncoder, pipelines: &Pipelines) {
        let mut pass = encoder.begin_render_pass(&self.label, self.page, Attachments::DepthOnly);
        pass.set_pipeline(&pipelines.restore);
        for copy in &self.copies {
            clear::confine_to(&mut pass, copy.rect);
            pass.set_bind_group(0, &pipelines.source(encoder.gpu, &copy.kept), &[]);
            copy.draw(&mut pass);
        }
    }
}

impl Encode for CopyTiles {
    fn target(&self) -> Option<TargetId> {
        Some(self.page)
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let pipelines = Pipelines::of(encoder.gpu);
        match self.direction {
            Direction::Save => self.save(encoder, &pipelines),
            Direction::Restore => self.restore(encoder, &pipelines),
        }
        encoder.work.draw_calls += self.copies.len();
    }
}
