//! Joins a sorted queue into instanced draws, and those into draw calls.

use super::{
    call::{DrawCall, DrawSource, Tile},
    context::PlanContext,
    frame_data::IndirectDraw,
    plan::RenderPassId,
    queue::{self, QueueEntry},
    technique::Technique,
};
use crate::render::{
    cull::lod::ShadowLod,
    gpu_scene::instance::RenderInstance,
    resources::{batches::BatchId, render_pipeline::FragmentOutput},
    shader::interface::FrameBlock,
};
use vizir_formats::pipeline::Order;

/// What all the calls of a queue share.
#[derive(Clone, Copy)]
pub struct DrawParams {
    /// The dynamic offset of their frame block.
    pub frame_block: u32,
    pub output: FragmentOutput,
    /// `None` for the whole target.
    pub viewport: Option<Tile>,
    /// The most instances of one draw.
    pub max_instances: u32,
}

impl DrawParams {
    /// For drawing into the whole target.
    pub fn new(frame_block: u32) -> Self {
        Self { frame_block, output: FragmentOutput::Target, viewport: None, max_instances: u32::MAX }
    }
}

/// How [`draw_sorted`] draws.
pub struct SortedDraw {
    pub render_pass: RenderPassId,
    pub block: FrameBlock,
    pub order: Order,
    /// `None` for the whole target.
    pub viewport: Option<Tile>,
    /// Given for a shadow map's casters.
    pub shadow_lod: Option<ShadowLod>,
}

impl SortedDraw {
    /// For the camera's own view, over the whole target.
    pub fn new(render_pass: RenderPassId, block: FrameBlock, order: Order) -> Self {
        Self { render_pass, block, order, viewport: None, shadow_lod: None }
    }
}

/// Queues, sorts and batches instances, and adds their calls to a render pass.
pub fn draw_sorted(
    context: &mut PlanContext,
    technique: &mut Technique,
    instances: &[&RenderInstance],
    draw: SortedDraw,
) {
    let mut queue = queue::build(context, technique, instances, draw.shadow_lod.as_ref());
    if !queue.is_empty() {
        queue::sort(&mut queue, draw.order, context.view.camera.position);
        let params = DrawParams { viewport: draw.viewport, ..DrawParams::new(context.plan.data.add_block(draw.block)) };
        let calls = batch(context, technique, &queue, params);
        context.plan.add_calls(draw.render_pass, calls);
    }
}

/// Makes the calls that draw a queue in its order, and adds their draws and instances to the frame's.
pub fn batch(
    context: &mut PlanContext,
    technique: &mut Technique,
    queue: &[QueueEntry],
    params: DrawParams,
) -> Vec<DrawCall> {
    let mut calls = Vec::new();
    let mut rest = queue;
    while let Some(first) = rest.first() {
        let batch = first.instance.batch();
        let Some((group, pipelines)) =
            technique.pipelines(batch, first.key.is_mirrored(), params.output, context.resources)
        else {
            rest = &rest[1..];
            continue;
        };
        // Both sides of one instance must be drawn before the next instance.
        let candidates = if pipelines.len() > 1 { &rest[..1] } else { rest };
        let first_draw = context.plan.data.draws.len() as u32;
        rest = &rest[add_draws(context, candidates, params.max_instances)..];

        let material = context.resources.batches[batch].material;
        context.plan.drawn_materials.push(material);
        calls.extend(pipelines.iter().map(|pipeline| DrawCall {
            pipeline: pipeline.clone(),
            material,
            material_group: group.clone(),
            mesh: context.resources.submesh_of(batch).mesh,
            is_mirrored: first.key.is_mirrored(),
            source: DrawSource::Queued,
            draws: first_draw..context.plan.data.draws.len() as u32,
            frame_block: params.frame_block,
            pass_parameters: 0,
            viewport: params.viewport,
        }));
        add_mirrored_calls(context, technique, batch, params.output, &mut calls);
    }
    calls
}

/// In a warm-up, follows the last call with those that draw its batch mirrored the other way. So a node that becomes
/// mirrored compiles nothing.
pub(super) fn add_mirrored_calls(
    context: &mut PlanContext,
    technique: &mut Technique,
    batch: BatchId,
    output: FragmentOutput,
    calls: &mut Vec<DrawCall>,
) {
    let is_wanted = context.view.is_warmup && context.view.conventions.corrects_mirrored_winding;
    let Some(last) = calls.last().filter(|_| is_wanted).cloned() else { return };
    if let Some((_, pipelines)) = technique.pipelines(batch, !last.is_mirrored, output, context.resources) {
        calls.extend(pipelines.iter().map(|pipeline| DrawCall { pipeline: pipeline.clone(), ..last.clone() }));
    }
}

/// Adds the draws and instances of as many entries as one call can take, and returns the number of those entries.
fn add_draws(context: &mut PlanContext, queue: &[QueueEntry], max_instances: u32) -> usize {
    let resources = &*context.resources;
    let data = &mut context.plan.data;
    let origin = context.view.origin.into();
    let call_state = |entry: &QueueEntry| {
        let batch = resources.batches[entry.instance.batch()];
        let submesh = &resources.submeshes[batch.submesh];
        (batch.material, submesh.mesh, submesh.topology, entry.key.is_mirrored())
    };
    let mut previous: Option<&QueueEntry> = None;
    for (taken, entry) in queue.iter().enumerate() {
        let is_same_draw = previous.replace(entry).is_some_and(|previous| {
            previous.key.has_same_state(entry.key) && previous.instance.max_indices == entry.instance.max_indices
        });
        match data.draws.last_mut() {
            Some(draw) if is_same_draw && draw.instance_count < max_instances => draw.instance_count += 1,
            _ if call_state(entry) != call_state(&queue[0]) => return taken,
            _ => {
                let id = resources.batches[entry.instance.batch()].submesh;
                let submesh = &resources.submeshes[id];
                data.draws.push(IndirectDraw {
                    index_count: entry.index_count(submesh),
                    instance_count: 1,
                    first_index: resources.meshes[submesh.mesh].first_index()
                        + submesh.lod_range(entry.key.lod()).start,
                    base_vertex: 0,
                    first_instance: data.instances.len() as u32,
                });
            }
        }
        data.instances.push(entry.instance.to_gpu(origin));
    }
    queue.len()
}
