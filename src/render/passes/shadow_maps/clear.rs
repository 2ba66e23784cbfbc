//! Clears tiles of the atlas. A render pass can clear only a whole page, so a smaller tile has a triangle drawn over it.

use crate::render::{
    device::{
        gpu::{Gpu, Variant},
        target::{AttachmentFormat, DEPTH_FORMAT},
    },
    draw::{
        call::Tile,
        context::PlanContext,
        encoder::{Attachments, PassEncoder},
        plan::Encode,
        targets::TargetId,
    },
    shader::internal,
};
use std::sync::Arc;
use vizir_formats::pipeline::Clear;

/// No caster, and no glass. `clear_tile.wgsl` has the same values.
const EMPTY: Clear = Clear { depth: true, colors: [true, false, false, false], color: [1.0, 1.0, 1.0, 0.0] };

/// Plans the clearing of tiles of one page.
pub fn plan(context: &mut PlanContext, label: &Arc<str>, page: TargetId, tiles: Vec<Tile>) {
    match tiles[..] {
        [] => {}
        [tile] if tile.side == context.view.targets[page].size[0] => {
            context.plan.begin_render_pass(label, page, EMPTY);
        }
        _ => context.plan.add(ClearTiles { label: label.clone(), page, tiles }),
    }
}

struct ClearTiles {
    label: Arc<str>,
    page: TargetId,
    tiles: Vec<Tile>,
}

/// Returns a pipeline whose triangle overwrites a tile: its colour if `fragment` has a target, and else its depths.
pub fn tile_pipeline(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    layout: Option<&wgpu::PipelineLayout>,
    fragment: Option<wgpu::FragmentState>,
) -> wgpu::RenderPipeline {
    let has_color = fragment.as_ref().is_some_and(|fragment| !fragment.targets.is_empty());
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("shadow tile"),
        layout,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment,
        primitive: Default::default(),
        depth_stencil: (!has_color).then(|| wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Always),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

/// Has the next draws cover one tile.
pub fn confine_to(pass: &mut wgpu::RenderPass, Tile { x, y, side }: Tile) {
    pass.set_viewport(x as f32, y as f32, side as f32, side as f32, 0.0, 1.0);
    pass.set_scissor_rect(x, y, side, side);
}

struct ClearPipeline(wgpu::RenderPipeline);

impl ClearPipeline {
    /// For depths if there is no colour.
    fn new(gpu: &Gpu, color: Option<wgpu::TextureFormat>) -> Self {
        let module = &internal::compile(gpu, "clear tile", &internal::source(&["passes/clear_tile"], 1));
        let targets = &[color.map(Into::into)];
        let compilation_options = Default::default();
        let fragment = color.map(|_| wgpu::FragmentState { module, entry_point: None, compilation_options, targets });
        Self(tile_pipeline(gpu, module, None, fragment))
    }
}

impl Encode for ClearTiles {
    fn target(&self) -> Option<TargetId> {
        Some(self.page)
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let gpu = encoder.gpu;
        let color = encoder.targets[self.page].is_shadow_tint.then_some(AttachmentFormat::SHADOW_TINT.color);
        let pipeline = gpu.cached(Variant { color, ..Variant::default() }, || ClearPipeline::new(gpu, color));
        let attachments = Attachments::All { clear: Clear::default(), resolves: false };
        let mut pass = encoder.begin_render_pass(&self.label, self.page, attachments);
        pass.set_pipeline(&pipeline.0);
        for &tile in &self.tiles {
            confine_to(&mut pass, tile);
            pass.draw(0..3, 0..1);
        }
    }
}
