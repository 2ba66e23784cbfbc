//! `DrawGeometry` with Hi-Z occlusion culling (Greene, Kass and Miller, "Hierarchical Z-Buffer Visibility", 1993).
//!
//! The best occluders are drawn in a depth prepass. Compute shaders reduce that depth to a [pyramid], test each
//! instance's box against it, and leave the hidden ones out of the indirect draws. The draws keep the order that they
//! have without culling, since that order settles ties in depth. No depth is kept from an earlier picture, so nothing
//! can appear late.
//!
//! - Reads: the visible instances, lights and shadow maps.
//! - Writes: the target, the frame's instances and draws, and the count of hidden triangles.

pub mod pyramid;

use super::{DrawCommand, Pass};
use crate::render::{
    device::{counters::COVERAGE_UNITS, target::RenderTarget},
    draw::{
        batching::{self, DrawParams},
        call::DrawCall,
        context::{PlanContext, ViewInputs},
        indirect::{self, CullRequest, DrawList, DrawView, OcclusionStage},
        queue::QueueEntry,
        technique::Technique,
    },
    resources::{Resources, batches::BatchId, render_pipeline::FragmentOutput},
    shader::interface::{self, FrameUniforms, Row},
};
use glam::DVec3;
use pyramid::{HiZParameters, HiZTest, Pyramid};
use vizir_formats::{pipeline::Order, scene::Topology};

/// An occluder is drawn twice. The shading that it spares pays for that if it covers so many pixels for each triangle.
const PIXELS_PER_TRIANGLE: f32 = 64.0;
/// For the Hi-Z test, an occluder that covers this share of the picture is worth any number of triangles.
const LARGE_COVERAGE: f32 = 0.02;
/// Under this depth complexity, a prepass has no shading to spare.
const MIN_DEPTH_COMPLEXITY: f32 = 2.0;
/// The most instances of a queued draw that is tested. One thread goes through them, which keeps their order.
const MAX_TESTED_INSTANCES: u32 = 64;
/// So many depth samples take about as long to read as one triangle takes to draw. This was measured on lavapipe.
const SAMPLES_PER_TRIANGLE: u64 = 10;
/// The pictures that go untested after a test that did not pay.
const BACKOFF_PICTURES: u32 = 30;
/// The centre and the half sides of a box that must not be culled.
const NEVER_HIDDEN: [Row; 2] = [[0.0; 4], [-1.0; 4]];

pub struct HiZPass {
    command: DrawCommand,
    technique: Technique,
    backoff: Backoff,
    /// Made for the first test.
    pyramid: Option<Pyramid>,
}

impl HiZPass {
    pub fn new(command: DrawCommand) -> Self {
        Self { technique: command.technique(), command, backoff: Backoff::default(), pyramid: None }
    }

    /// Takes what computes its own depth out of a list, and draws it. Such a shader cannot go into a prepass. It comes
    /// first in any case, and so occludes too.
    fn draw_own_depths(&mut self, context: &mut PlanContext, list: &mut DrawList, request: CullRequest) {
        let own_depths = DrawList {
            queue: list.queue.drain(..list.queue.partition_point(|entry| entry.key.writes_frag_depth())).collect(),
            multi_draws: (list.multi_draws)
                .extract_if(.., |multi_draw| indirect::writes_frag_depth(&self.technique, multi_draw.key.material))
                .collect(),
        };
        let calls = own_depths.plan(context, &mut self.technique, request);
        let render_pass = context.plan.resume_render_pass(&self.command.label, self.command.target);
        context.plan.add_calls(render_pass, calls);
    }

    /// Draws the depth of the instances that are worth it or, in a warm-up, of all that could be.
    fn draw_prepass(&mut self, context: &mut PlanContext, list: &DrawList, request: CullRequest, is_tested: bool) {
        let view = context.view;
        let resources = &*context.resources;
        let pixels: f32 = view.targets[self.command.target].size.iter().map(|&side| side as f32).product();
        let coverage_per_triangle = PIXELS_PER_TRIANGLE / pixels;
        let large_coverage = if is_tested { LARGE_COVERAGE } else { f32::MAX };
        let mut occluders = DrawList::default();
        let mut depth_complexity = view.counted.coverage as f32 / COVERAGE_UNITS;
        for entry in &list.queue {
            let coverage = view.camera.coverage(&entry.instance.bounds);
            depth_complexity += coverage;
            let pays = coverage > (coverage_per_triangle * triangles(entry, resources) as f32).min(large_coverage);
            if (pays || view.is_warmup) && self.can_occlude(entry.instance.batch(), resources) {
                occluders.queue.push(*entry);
            }
        }
        if !is_tested && depth_complexity <= MIN_DEPTH_COMPLEXITY {
            return;
        }
        let multi_draws = list.multi_draws.iter().filter(|multi_draw| self.can_occlude(multi_draw.batch, resources));
        occluders.multi_draws.extend(multi_draws);
        if !occluders.is_empty() {
            let request = CullRequest {
                params: DrawParams { output: FragmentOutput::DepthPrepass, ..request.params },
                occlusion: OcclusionStage::SelectOccluders { coverage_per_triangle, coverage: large_coverage },
                ..request
            };
            let calls = occluders.plan(context, &mut self.technique, request);
            context.plan.add_depth_prepass(self.command.target, calls);
        }
    }

    fn can_occlude(&self, batch: BatchId, resources: &Resources) -> bool {
        let batch = resources.batches[batch];
        resources.submeshes[batch.submesh].topology == Topology::TriangleList
            && self.technique.bound(batch.material).is_some_and(|bound| bound.program.is_occluder())
    }

    /// Returns the centre and the half sides of the box by which a queued instance is tested. The centre's w is 1 for a
    /// box in the mesh's space. A skinned or morphed mesh has only the box of its pose, in the world's.
    fn test_box(&self, entry: &QueueEntry, origin: DVec3, resources: &Resources) -> [Row; 2] {
        let batch = resources.batches[entry.instance.batch()];
        let keeps_nearer =
            self.technique.bound(batch.material).is_some_and(|bound| bound.program.states.keeps_nearer());
        if !keeps_nearer || !entry.instance.is_bounded() {
            return NEVER_HIDDEN;
        }
        let (bounds, centre) = match resources.submeshes[batch.submesh].bounds {
            Some(local) => (local, interface::row(local.centre(), 1.0)),
            None => (entry.instance.bounds, interface::row(entry.instance.bounds.centre() - origin, 0.0)),
        };
        [centre, interface::row((bounds.max - bounds.min) / 2.0, 0.0)]
    }

    /// Plans the pyramid, and the test of a queue whose calls have just been made. Returns the pyramid's cells.
    fn add_test(
        &mut self,
        context: &mut PlanContext,
        queue: &[QueueEntry],
        calls: &[DrawCall],
        uniforms: &FrameUniforms,
    ) -> wgpu::Buffer {
        let PlanContext { view, plan, resources, .. } = context;
        let first_draw = calls.first().map_or(plan.data.draws.len() as u32, |call| call.draws.start);
        let draw_count = plan.data.draws.len() as u32 - first_draw;
        let parameters = plan.data.add_pass_parameters(HiZParameters {
            clip_from_world: uniforms.clip_from_world,
            size: uniforms.size.map(|side| side as u32),
            first_draw,
            draw_count,
            first_instance: (plan.data.instances.len() - queue.len()) as u32,
            first_box: plan.data.rows.len() as u32,
            depth_sign: uniforms.depth_sign,
            padding: 0,
        });
        plan.data.rows.extend(queue.iter().flat_map(|entry| self.test_box(entry, view.origin, resources)));
        let target = self.command.target;
        let pyramid = self.pyramid.get_or_insert_with(|| Pyramid::new(resources.gpu(), &view.targets[target]));
        plan.add(HiZTest { target, parameters, draw_count, pyramid: pyramid.clone() });
        pyramid.cells.clone()
    }
}

impl Pass for HiZPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let view = context.view;
        let target = self.command.target;
        let may_test = self.backoff.allows_test(view);
        let block = &view.block_for(target);
        let samples = view.targets[target].format.samples;
        let draw_view = DrawView { visibility: view.visibility, block, samples, shadow_lod: None };
        let mut list = DrawList::new(context, &mut self.technique, draw_view, Order::StateChanges);
        if list.is_empty() {
            return;
        }
        let params = DrawParams::new(context.plan.data.add_block(*block));
        let request = CullRequest { view: draw_view, params, occlusion: OcclusionStage::None };
        self.draw_own_depths(context, &mut list, request);

        let cost = test_cost(&view.targets[target]);
        let queued: u64 = list.queue.iter().map(|entry| u64::from(triangles(entry, context.resources))).sum();
        let most_resident: u64 = list.multi_draws.iter().map(|multi_draw| multi_draw.triangles).sum();
        let is_tested = !list.is_empty() && (view.is_warmup || may_test && queued + most_resident > cost);
        self.draw_prepass(context, &list, request, is_tested);

        let max_instances = if is_tested { MAX_TESTED_INSTANCES } else { u32::MAX };
        let calls = batching::batch(context, &mut self.technique, &list.queue, DrawParams { max_instances, ..params });
        let pyramid = is_tested.then(|| self.add_test(context, &list.queue, &calls, &block.uniforms));
        if is_tested {
            self.backoff.pending_cost = (!view.is_warmup).then_some(cost);
        }
        let request = CullRequest { occlusion: OcclusionStage::Test { pyramid: pyramid.as_ref() }, ..request };
        let calls = list.plan_with(calls, context, &mut self.technique, request);
        let render_pass = context.plan.resume_render_pass(&self.command.label, target);
        context.plan.add_calls(render_pass, calls);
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
    /// Starts a picture.
    fn allows_test(&mut self, view: &ViewInputs) -> bool {
        let has_result = view.is_count_new && view.counted.hi_z_tests > 0;
        let cost = self.pending_cost.take_if(|_| has_result);
        let did_not_pay = cost.is_some_and(|cost| u64::from(view.counted.hidden_triangles) < cost);
        self.pictures_to_skip = if did_not_pay { BACKOFF_PICTURES } else { self.pictures_to_skip.saturating_sub(1) };
        self.pictures_to_skip == 0
    }
}
