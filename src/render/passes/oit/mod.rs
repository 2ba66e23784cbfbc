//! `DrawGeometry` in `PER_PIXEL` order: exact order-independent transparency (OIT) with an A-buffer (Carpenter, "The
//! A-buffer, an Antialiased Hidden Surface Method", 1984).
//!
//! Instances that some order draws correctly are [found](overlap) and blended in the plain way. The others' fragments
//! go into the [A-buffer](a_buffer), where each pixel's are sorted and blended. The A-buffer has a bounded size, which
//! is shared out among the picture's [tiles].
//!
//! - Reads: the visible instances, lights, shadow maps, and the target's depth.
//! - Writes: the target's colour, and the count of overflowed pixels.

pub mod a_buffer;
pub(super) mod overlap;
pub(super) mod tiles;

use super::{DrawCommand, Pass};
use crate::render::{
    draw::{
        batching::{self, DrawParams},
        call::DrawCall,
        context::PlanContext,
        queue::{self, QueueEntry},
        technique::Technique,
    },
    resources::{materials::MaterialId, render_pipeline::FragmentOutput},
};
use a_buffer::{OitWork, SharedABuffer, StripParameters, StripWork, TileTable};
use overlap::{DrawnFaces, Footprint};
use tiles::{Strip, Tiling};
use vizir_formats::pipeline::Order;

/// The steps of a fragment's depth key between materials of consecutive ranks.
const BIAS_PER_RANK: u32 = 8;
/// The bias starts again after so many ranks, which bounds how far it can move a fragment.
const BIASED_RANKS: u32 = 16;

pub struct OitPass {
    command: DrawCommand,
    technique: Technique,
    a_buffer: SharedABuffer,
    /// Made when it is first needed.
    tiles: Option<TileTable>,
}

/// A queue, by how its entries are drawn.
#[derive(Default)]
struct Partition<'a> {
    /// Blended whole, before the A-buffer's result.
    before: Vec<QueueEntry<'a>>,
    per_pixel: Vec<Footprint<'a>>,
    /// Blended whole, after it.
    after: Vec<QueueEntry<'a>>,
}

impl OitPass {
    pub fn new(command: DrawCommand, a_buffer: SharedABuffer) -> Self {
        Self { technique: command.technique(), command, a_buffer, tiles: None }
    }

    fn partition<'a>(&self, context: &PlanContext, queue: Vec<QueueEntry<'a>>) -> Partition<'a> {
        let PlanContext { view, resources, .. } = context;
        let target = &view.targets[self.command.target];
        let Partition { mut before, mut per_pixel, mut after } = Partition::default();
        for entry in queue {
            let batch = resources.batches[entry.instance.batch()];
            let Some(bound) = self.technique.bound(batch.material) else { continue };
            let states = bound.program.states;
            if bound.capture.is_some() {
                let submesh = &resources.submeshes[batch.submesh];
                let faces = DrawnFaces {
                    cull: states.cull,
                    is_double_sided: resources.materials[batch.material].state.is_double_sided,
                    keep_their_shape: bound.program.keeps_shape(),
                };
                per_pixel.push(Footprint::new(entry, submesh, faces, &view.camera, target));
            } else if states.depth_write && states.depth_test {
                before.push(entry);
            } else {
                after.push(entry);
            }
        }
        queue::sort(&mut before, Order::BackToFront, view.camera.position);
        queue::sort(&mut after, Order::BackToFront, view.camera.position);
        if view.is_warmup {
            before.extend(per_pixel.iter().map(|footprint| footprint.entry));
        } else {
            per_pixel.retain(Footprint::has_pixels);
            before.extend(overlap::take_behind(&mut per_pixel));
            after.splice(..0, overlap::take_in_front(&mut per_pixel));
        }
        per_pixel.sort_unstable_by_key(|footprint| footprint.entry.key);
        Partition { before, per_pixel, after }
    }

    fn draw_whole(&mut self, context: &mut PlanContext, queue: &[QueueEntry], params: DrawParams) {
        let calls = batching::batch(context, &mut self.technique, queue, params);
        let render_pass = context.plan.resume_render_pass(&self.command.label, self.command.target);
        context.plan.add_calls(render_pass, calls);
    }

    fn plan_strip(
        &mut self,
        context: &mut PlanContext,
        strip: Strip,
        footprints: &[Footprint],
        params: DrawParams,
    ) -> StripWork {
        let view = context.view;
        let parameters = |bias| StripParameters::new(strip.pixels, view.camera.orthographic, bias);
        let within = footprints.iter().filter(|it| view.is_warmup || it.coverage.pixels.overlaps(strip.pixels));
        let queue: Vec<_> = within.map(|footprint| footprint.entry).collect();
        let mut calls_for = |output| -> Vec<DrawCall> {
            let mut calls = batching::batch(context, &mut self.technique, &queue, DrawParams { output, ..params });
            for call in &mut calls {
                let bias = depth_bias(call.material, context);
                call.pass_parameters = context.plan.data.add_pass_parameters(parameters(bias));
            }
            calls
        };
        let captures = calls_for(FragmentOutput::OitCapture);
        let spills = calls_for(FragmentOutput::OitSpill);
        let oit_of = |call: &DrawCall| self.technique.bound(call.material)?.capture.as_ref();
        StripWork {
            pixels: strip.pixels,
            parameters: context.plan.data.add_pass_parameters(parameters(0)),
            has_colored_transmittance: captures
                .iter()
                .filter_map(oit_of)
                .any(|oit| oit.shaders.has_colored_transmittance),
            captures,
            spills,
        }
    }

    fn plan_a_buffer(&mut self, context: &mut PlanContext, footprints: &[Footprint], params: DrawParams) {
        let view = context.view;
        let target = &view.targets[self.command.target];
        let coverage = footprints.iter().map(|footprint| footprint.coverage).filter(|_| !view.is_warmup);
        let Tiling { rooms, strips } = Tiling::new(coverage, target.size.into(), a_buffer::capacity(target));
        let gpu = context.resources.gpu();
        let tiles = self.tiles.get_or_insert_with(|| TileTable::new(gpu, target)).clone();
        tiles.write(gpu, &rooms);
        let strips = if view.is_warmup { vec![Strip::WARMUP] } else { strips };
        let strips = strips.into_iter().map(|strip| self.plan_strip(context, strip, footprints, params)).collect();
        context.plan.add(OitWork { target: self.command.target, a_buffer: self.a_buffer.clone(), tiles, strips });
    }
}

/// Moves a material's fragments a little towards the eye, so that coplanar layers keep one order whatever the rounding:
/// the later material is in front, and a variant is in front of its original.
fn depth_bias(material: MaterialId, PlanContext { view, resources, .. }: &PlanContext) -> u32 {
    let rank = view.scene.draw_order.material_rank(material, resources);
    let variant = resources.materials[material].variant_hash().map_or(0, |hash| 1 + hash as u32 % (BIAS_PER_RANK - 1));
    BIAS_PER_RANK * (rank % BIASED_RANKS) + variant
}

impl Pass for OitPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let view = context.view;
        let target = self.command.target;
        let queue = queue::build(context, &mut self.technique, &view.visibility.queued, None);
        if queue.is_empty() {
            return;
        }
        let Partition { before, per_pixel, after } = self.partition(context, queue);
        let params = DrawParams::new(context.plan.data.add_block(view.block_for(target)));
        self.draw_whole(context, &before, params);
        if !per_pixel.is_empty() {
            self.plan_a_buffer(context, &per_pixel, params);
        }
        self.draw_whole(context, &after, params);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}
