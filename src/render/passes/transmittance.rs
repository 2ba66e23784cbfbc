//! The transmittance map of a `DrawGeometry` with `among`: for each pixel, what its translucent layers let through from each
//! depth. `shaders/include/transmittance.wgsl` explains it. The layers are drawn twice, without their shading: for the nearest
//! and the farthest, and then for those between. Both drawings only blend, so they need no order and no storage.
//!
//! - Reads: the visible instances that the CPU culls, and the target's depth, sample by sample.
//! - Writes: the map.

use super::{
    DrawCommand,
    oit::{overlap, tiles::Rect},
    post::step::scratch_texture,
};
use crate::render::{
    draw::{
        batching::{self, DrawParams},
        call::DrawCall,
        context::PlanContext,
        depth_inputs,
        encoder::{PassBindings, PassEncoder},
        plan::Encode,
        queue,
        targets::TargetId,
        technique::Technique,
    },
    resources::render_pipeline::{FragmentOutput, INNER_LAYERS_FORMAT, OUTER_LAYERS_FORMAT},
    shader::blend_wrapper::Capture,
};
use glam::UVec2;
use vizir_formats::pipeline::Order;
use wgpu::{LoadOp, Operations, StoreOp, TextureView};

const LABEL: &str = "transmittance map";

/// The map of one view.
#[derive(Clone)]
pub struct TransmittanceMap {
    /// The outer layers, the inner layers, and the two slabs.
    pub textures: [TextureView; 4],
    /// No pixel outside these has a layer.
    pub pixels: Rect,
}

pub struct TransmittanceMapper {
    target: TargetId,
    pub technique: Technique,
    /// Made when they are first needed.
    textures: Option<[TextureView; 4]>,
}

impl TransmittanceMapper {
    /// `layers` is the command that draws the translucent layers into the target.
    pub fn new(mut layers: DrawCommand) -> Self {
        layers.state.capture = Some(Capture::Transmittance);
        Self { target: layers.target, technique: layers.technique(), textures: None }
    }

    /// Plans the drawing of the map. If no layer is in view, it plans nothing and returns `None`.
    pub fn plan(&mut self, context: &mut PlanContext) -> Option<TransmittanceMap> {
        let view = context.view;
        let target = &view.targets[self.target];
        let mut queue = queue::build(context, &mut self.technique, &view.visibility.queued, None);
        let resources = &*context.resources;
        let mut pixels: Option<Rect> = None;
        queue.retain(|entry| {
            let batch = resources.batches[entry.instance.batch()];
            let own = match view.is_warmup {
                true => Rect { start: UVec2::ZERO, end: UVec2::ONE },
                false => overlap::covered_pixels(entry, &resources.submeshes[batch.submesh], &view.camera, target),
            };
            let is_layer =
                !own.is_empty() && self.technique.bound(batch.material).is_some_and(|it| it.capture.is_some());
            if is_layer {
                pixels = Some(pixels.map_or(own, |others| others.union(own)));
            }
            is_layer
        });
        let pixels = pixels?;
        // The order of a sum decides its rounding, so it must follow from the state.
        queue::sort(&mut queue, Order::StateChanges, view.camera.position);

        let formats = [OUTER_LAYERS_FORMAT, INNER_LAYERS_FORMAT, INNER_LAYERS_FORMAT, INNER_LAYERS_FORMAT];
        let create = || formats.map(|format| scratch_texture(resources.gpu(), LABEL, target.size, format));
        let textures = self.textures.get_or_insert_with(create).clone();
        let params = DrawParams::new(context.plan.data.add_block(view.block_for(self.target)));
        let [outer, inner] = [FragmentOutput::OuterLayers, FragmentOutput::InnerLayers]
            .map(|output| batching::batch(context, &mut self.technique, &queue, DrawParams { output, ..params }));
        context.plan.add(MapWork { target: self.target, textures: textures.clone(), outer, inner });
        Some(TransmittanceMap { textures, pixels })
    }
}

struct MapWork {
    target: TargetId,
    textures: [TextureView; 4],
    outer: Vec<DrawCall>,
    inner: Vec<DrawCall>,
}

impl MapWork {
    fn draw(&self, encoder: &mut PassEncoder, calls: &[DrawCall], read: &[TextureView], written: &[TextureView]) {
        let Some(group) = depth_inputs::group(encoder, &encoder.targets[self.target], read) else { return };
        let ops = Operations { load: LoadOp::Clear(wgpu::Color::TRANSPARENT), store: StoreOp::Store };
        let attachment =
            |view| Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops });
        let color_attachments = &Vec::from_iter(written.iter().map(attachment));
        let descriptor = wgpu::RenderPassDescriptor { label: Some(LABEL), color_attachments, ..Default::default() };
        let mut pass = encoder.commands.begin_render_pass(&descriptor);
        encoder.draw(&mut pass, calls, PassBindings { frame: &encoder.frame.groups.default, pass: Some(&group) }, None);
        encoder.work.indices += encoder.index_count(calls);
    }
}

impl Encode for MapWork {
    fn target(&self) -> Option<TargetId> {
        Some(self.target)
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let (outer, inner) = self.textures.split_at(1);
        self.draw(encoder, &self.outer, &[], outer);
        self.draw(encoder, &self.inner, outer, inner);
    }
}
