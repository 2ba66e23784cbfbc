//! `DrawGeometry` with Hi-Z occlusion culling (Greene, Kass and Miller, "Hierarchical Z-Buffer Visibility", 1993).
//!
//! The best occluders are drawn in a depth prepass. Compute shaders reduce that depth to a pyramid, test each
//! instance's box against it, and take the hidden ones out of the indirect draws. The draws keep the order that they
//! have without culling, since that order settles ties in depth. No depth is kept from an earlier picture, so nothing
//! can appear late.
//!
//! - Reads: the visible instances, lights and shadow maps.
//! - Writes: the target, the frame's instances and draws, and the count of hidden triangles.

use super::{DrawCommand, Pass};
use crate::render::{
    device::{
        bindings::{self, READ_ONLY_STORAGE, READ_WRITE_STORAGE},
        gpu::Gpu,
        target::RenderTarget,
    },
    draw::{
        batching::{self, Batched, DrawParams},
        context::PlanContext,
        encoder::PassEncoder,
        plan::Encode,
        queue::{self, QueueEntry},
        targets::TargetId,
        technique::Technique,
    },
    resources::{Resources, render_pipeline::FragmentOutput},
    shader::{
        interface::{self, FrameUniforms, GpuMatrix, Row},
        internal,
    },
};
use bytemuck::{Pod, Zeroable};
use std::sync::{Arc, OnceLock};
use vizir_formats::{pipeline::Order, scene::Topology};
use wgpu::BindingResource;

/// An occluder is drawn twice. The shading that it spares pays for that if it covers so many pixels for each triangle.
const PIXELS_PER_TRIANGLE: f32 = 64.0;
/// For the Hi-Z test, an occluder that covers this share of the picture is worth any number of triangles.
const LARGE_COVERAGE: f32 = 0.02;
/// Under this depth complexity, a prepass has no shading to spare.
const MIN_DEPTH_COMPLEXITY: f32 = 2.0;
/// The most instances of a tested draw. One thread goes through them, which keeps their order.
const MAX_TESTED_INSTANCES: u32 = 64;
/// So many depth samples take about as long to read as one triangle takes to draw. This was measured on lavapipe.
const SAMPLES_PER_TRIANGLE: u64 = 10;
/// The pictures that go untested after a test that did not pay.
const BACKOFF_PICTURES: u32 = 30;
/// The side of a cell at each level of the pyramid, in pixels. `hi_z.wgsl` has the same numbers.
const CELL_SIDES: [u32; 3] = [4, 16, 64];
/// The box of a draw that must not be culled. It is inside out.
const NEVER_HIDDEN: [Row; 2] = [[1.0; 4], [0.0; 4]];

pub struct HiZPass {
    command: DrawCommand,
    technique: Technique,
    backoff: Backoff,
    /// Made when the first test is recorded.
    pyramid: Arc<OnceLock<Pyramid>>,
}

impl HiZPass {
    pub fn new(command: DrawCommand) -> Self {
        Self { technique: command.technique(), command, backoff: Backoff::default(), pyramid: Arc::default() }
    }

    /// Returns the entries that are worth a prepass or, in a warm-up, all that could be.
    fn occluders<'a>(&self, context: &PlanContext, queue: &[QueueEntry<'a>], is_tested: bool) -> Vec<QueueEntry<'a>> {
        let PlanContext { view, resources, .. } = context;
        let pixels: f32 = view.targets[self.command.target].size.iter().map(|&side| side as f32).product();
        let mut occluders = Vec::new();
        let mut depth_complexity = 0.0;
        for entry in queue {
            let coverage = view.camera.coverage(&entry.instance.bounds);
            depth_complexity += coverage;
            let spares_shading = coverage * pixels > PIXELS_PER_TRIANGLE * triangles(entry, resources) as f32;
            let pays = spares_shading || is_tested && coverage > LARGE_COVERAGE;
            if (pays || view.is_warmup) && self.can_occlude(entry, resources) {
                occluders.push(*entry);
            }
        }
        if is_tested || depth_complexity > MIN_DEPTH_COMPLEXITY { occluders } else { Vec::new() }
    }

    fn can_occlude(&self, entry: &QueueEntry, resources: &Resources) -> bool {
        let batch = resources.batches[entry.instance.batch()];
        resources.submeshes[batch.submesh].topology == Topology::TriangleList
            && self.technique.bound(batch.material).is_some_and(|bound| bound.program.is_occluder())
    }

    /// Plans the test of the draws that have just been added to the frame's.
    fn add_test(&self, context: &mut PlanContext, batched: &Batched, uniforms: &FrameUniforms) {
        let PlanContext { plan, resources, .. } = context;
        let draw_count = batched.submeshes.len();
        let first_draw = plan.data.draws.len() - draw_count;
        let local_box = |&submesh| {
            let bounds = resources.submeshes[submesh].bounds;
            bounds.map_or(NEVER_HIDDEN, |bounds| [bounds.min, bounds.max].map(|corner| interface::row(corner, 1.0)))
        };
        let mut boxes: Vec<_> = batched.submeshes.iter().map(local_box).collect();
        for call in &batched.calls {
            if !self.technique.bound(call.material).is_some_and(|bound| bound.program.states.keeps_nearer()) {
                boxes[call.draws.start as usize - first_draw..call.draws.end as usize - first_draw].fill(NEVER_HIDDEN);
            }
        }
        let parameters = plan.data.add_pass_parameters(HiZParameters {
            clip_from_world: uniforms.clip_from_world,
            size: uniforms.size.map(|side| side as u32),
            first_draw: first_draw as u32,
            draw_count: draw_count as u32,
            first_box: plan.data.rows.len() as u32,
            depth_sign: uniforms.depth_sign,
        });
        plan.data.rows.extend(boxes.as_flattened());
        let target = self.command.target;
        plan.add(HiZTest { target, parameters, draw_count: draw_count as u32, pyramid: self.pyramid.clone() });
    }
}

impl Pass for HiZPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let view = context.view;
        let target = self.command.target;
        let may_test = self.backoff.allows_test(view.last_hidden_triangles);
        let mut queue = queue::build(context, &mut self.technique, view.visible, None);
        if queue.is_empty() {
            return;
        }
        queue::sort(&mut queue, Order::StateChanges, view.camera.position);
        let block = view.block_for(target);
        let params = DrawParams::new(context.plan.data.add_block(block));

        // A shader that computes its own depth cannot go into a prepass. It comes first in any case, and so occludes too.
        let (own_depth, rest) = queue.split_at(queue.partition_point(|entry| entry.key.writes_frag_depth()));
        let calls = batching::batch(context, &mut self.technique, own_depth, params).calls;
        let render_pass = context.plan.resume_render_pass(&self.command.label, target);
        context.plan.add_calls(render_pass, calls);

        let cost = test_cost(&view.targets[target]);
        let triangles: u64 = rest.iter().map(|entry| u64::from(triangles(entry, context.resources))).sum();
        let is_tested = view.is_warmup || may_test && triangles > cost;
        let occluders = self.occluders(context, rest, is_tested);
        if !occluders.is_empty() {
            let params = DrawParams { output: FragmentOutput::DepthPrepass, ..params };
            let calls = batching::batch(context, &mut self.technique, &occluders, params).calls;
            context.plan.add_depth_prepass(target, calls);
        }

        let max_instances = if is_tested { MAX_TESTED_INSTANCES } else { u32::MAX };
        let batched = batching::batch(context, &mut self.technique, rest, DrawParams { max_instances, ..params });
        if is_tested && !batched.submeshes.is_empty() {
            self.add_test(context, &batched, &block.uniforms);
            self.backoff.pending_cost = (!view.is_warmup).then_some(cost);
        }
        let render_pass = context.plan.resume_render_pass(&self.command.label, target);
        context.plan.add_calls(render_pass, batched.calls);
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}

fn triangles(entry: &QueueEntry, resources: &Resources) -> u32 {
    entry.index_count(resources.submesh_of(entry.instance.batch())) / 3
}

/// Returns what a test costs, in triangles.
fn test_cost(target: &RenderTarget) -> u64 {
    let [width, height] = target.size.map(u64::from);
    width * height * u64::from(target.format.samples) / SAMPLES_PER_TRIANGLE
}

/// Spares the test in scenes that are too open for it. That changes how long a picture takes, and not what it shows.
#[derive(Default)]
struct Backoff {
    /// The cost of the last test, until its result is known.
    pending_cost: Option<u64>,
    pictures_to_skip: u32,
}

impl Backoff {
    /// Starts a picture. `hidden_triangles` is what the last test culled, once that is known.
    fn allows_test(&mut self, hidden_triangles: Option<u32>) -> bool {
        let did_not_pay = hidden_triangles
            .is_some_and(|hidden| self.pending_cost.take().is_some_and(|cost| u64::from(hidden) < cost));
        self.pictures_to_skip = if did_not_pay { BACKOFF_PICTURES } else { self.pictures_to_skip.saturating_sub(1) };
        self.pictures_to_skip == 0
    }
}

/// The `Parameters` of `hi_z.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct HiZParameters {
    pub clip_from_world: GpuMatrix,
    pub size: [u32; 2],
    pub first_draw: u32,
    pub draw_count: u32,
    pub first_box: u32,
    pub depth_sign: f32,
}

/// The Hi-Z pyramid of one target, and the pipelines that build and read it.
struct Pyramid {
    cells: wgpu::Buffer,
    layout: wgpu::BindGroupLayout,
    build_levels: [wgpu::ComputePipeline; 3],
    test: wgpu::ComputePipeline,
}

impl Pyramid {
    fn new(gpu: &Gpu, target: &RenderTarget) -> Self {
        let samples = target.format.samples;
        let types = [
            bindings::DYNAMIC_UNIFORM,
            bindings::depth_buffer(samples),
            READ_WRITE_STORAGE,
            READ_WRITE_STORAGE,
            READ_WRITE_STORAGE,
            READ_ONLY_STORAGE,
            READ_WRITE_STORAGE,
        ];
        let layout = bindings::layout(gpu, "Hi-Z", wgpu::ShaderStages::COMPUTE, &types);
        let pipeline_layout = bindings::pipeline_layout(gpu, &[&layout]);
        let module = internal::compile(gpu, "Hi-Z", &internal::source(&["passes/counters", "passes/hi_z"], samples));
        let pipeline =
            |entry_point| bindings::compute_pipeline(gpu, "Hi-Z", &module, &pipeline_layout, Some(entry_point));
        let [width, height] = target.size;
        let cell_count: u32 = CELL_SIDES.iter().map(|&side| width.div_ceil(side) * height.div_ceil(side)).sum();
        Self {
            cells: gpu.empty_buffer("Hi-Z pyramid", 4 * u64::from(cell_count), wgpu::BufferUsages::STORAGE),
            build_levels: ["build_level_0", "build_level_1", "build_level_2"].map(pipeline),
            test: pipeline("cull_instances"),
            layout,
        }
    }
}

struct HiZTest {
    target: TargetId,
    /// The dynamic offset of its [`HiZParameters`].
    parameters: u32,
    draw_count: u32,
    pyramid: Arc<OnceLock<Pyramid>>,
}

impl Encode for HiZTest {
    fn target(&self) -> Option<TargetId> {
        Some(self.target)
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let target = &encoder.targets[self.target];
        let Some(depth) = &target.depth else { return };
        let pyramid = self.pyramid.get_or_init(|| Pyramid::new(encoder.gpu, target));
        let buffers = &encoder.frame.buffers;
        let resources = [
            buffers.pass_parameters(),
            BindingResource::TextureView(depth),
            buffers.instances.binding(),
            buffers.draws.binding(),
            pyramid.cells.as_entire_binding(),
            buffers.rows.binding(),
            encoder.counters.as_entire_binding(),
        ];
        let group = bindings::group(encoder.gpu, "Hi-Z", &pyramid.layout, resources);
        let mut pass = encoder.commands.begin_compute_pass("Hi-Z occlusion test");
        pass.set_bind_group(0, &group, &[self.parameters]);
        for (pipeline, cell_side) in pyramid.build_levels.iter().zip(CELL_SIDES) {
            let [x, y] = target.size.map(|side| side.div_ceil(8 * cell_side));
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(x, y, 1);
        }
        pass.set_pipeline(&pyramid.test);
        pass.dispatch_workgroups(if encoder.is_warmup { 1 } else { self.draw_count.div_ceil(64) }, 1, 1);
        encoder.work.uses_counters = true;
    }
}
