//! `DrawGeometry` in `PER_PIXEL` order: exact order-independent transparency (OIT) with an A-buffer (Carpenter, "The
//! A-buffer, an Antialiased Hidden Surface Method", 1984).
//!
//! Instances that some order draws correctly are [found](overlap) and blended in the plain way. The others' fragments
//! go into the [A-buffer](a_buffer), where each pixel's are sorted and blended. The A-buffer has a bounded size, so the
//! picture is drawn in [strips].
//!
//! - Reads: the visible instances, lights, shadow maps, and the target's depth.
//! - Writes: the target's colour, and the count of overflowed pixels.

pub mod a_buffer;
mod overlap;
mod strips;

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
use a_buffer::{OitWork, SharedABuffer, StripParameters, StripWork};
use overlap::Footprint;
use strips::Strip;
use vizir_formats::pipeline::Order;

/// The steps of a fragment's depth key between materials of consecutive ranks.
const BIAS_PER_RANK: u32 = 8;
/// The bias starts again after so many ranks, which bounds how far it can move a fragment.
const BIASED_RANKS: u32 = 16;

pub struct OitPass {
    command: DrawCommand,
    technique: Technique,
    a_buffer: SharedABuffer,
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
    /// The passes of one target share its A-buffer.
    pub fn new(command: DrawCommand, a_buffer: SharedABuffer) -> Self {
        Self { technique: command.technique(), command, a_buffer }
    }

    fn partition<'a>(&self, context: &PlanContext, queue: Vec<QueueEntry<'a>>) -> Partition<'a> {
        let PlanContext { view, resources, .. } = context;
        let target = &view.targets[self.command.target];
        let Partition { mut before, mut per_pixel, mut after } = Partition::default();
        for entry in queue {
            let batch = resources.batches[entry.instance.batch()];
            let Some(bound) = self.technique.bound(batch.material) else { continue };
            let states = bound.program.states;
            if bound.oit.is_some() {
                let submesh = &resources.submeshes[batch.submesh];
                per_pixel.push(Footprint::new(entry, submesh, states.cull, &view.camera, target));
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
        queue: &[QueueEntry],
        params: DrawParams,
    ) -> StripWork {
        let view = context.view;
        let max_slots = a_buffer::max_slots(view.targets[self.command.target].format.samples);
        let slots = strip.max_fragments.min(max_slots);
        let parameters = |bias| StripParameters::new(strip.rect, slots, view.camera.orthographic, bias);
        let mut calls_for = |output| -> Vec<DrawCall> {
            let mut calls = batching::batch(context, &mut self.technique, queue, DrawParams { output, ..params });
            for call in &mut calls {
                let bias = depth_bias(call.material, context);
                call.pass_parameters = context.plan.data.add_pass_parameters(parameters(bias));
            }
            calls
        };
        let captures = calls_for(FragmentOutput::OitCapture);
        let spills = if strip.max_fragments > max_slots { calls_for(FragmentOutput::OitSpill) } else { Vec::new() };
        let oit_of = |call: &DrawCall| self.technique.bound(call.material)?.oit.as_ref();
        StripWork {
            rect: strip.rect,
            parameters: context.plan.data.add_pass_parameters(parameters(0)),
            has_colored_transmittance: captures
                .iter()
                .filter_map(oit_of)
                .any(|oit| oit.shaders.has_colored_transmittance),
            captures,
            spills,
        }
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
        let queue = queue::build(context, &mut self.technique, view.visible, None);
        if queue.is_empty() {
            return;
        }
        let Partition { before, per_pixel, after } = self.partition(context, queue);
        let params = DrawParams::new(context.plan.data.add_block(view.block_for(target)));
        self.draw_whole(context, &before, params);

        let strips =
            if view.is_warmup { vec![Strip::WARMUP] } else { strips::cover(&per_pixel, &view.targets[target]) };
        let mut work = OitWork { target, a_buffer: self.a_buffer.clone(), strips: Vec::new() };
        for strip in strips {
            let within = per_pixel.iter().filter(|footprint| view.is_warmup || strip.crosses(footprint));
            let queue: Vec<_> = within.map(|footprint| footprint.entry).collect();
            if !queue.is_empty() {
                work.strips.push(self.plan_strip(context, strip, &queue, params));
            }
        }
        if !work.strips.is_empty() {
            context.plan.add(work);
        }
        self.draw_whole(context, &after, params);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}
