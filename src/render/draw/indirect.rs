//! GPU-driven draws: the calls whose instances and counts [compute culling](crate::render::cull::compute) writes.

use super::{
    batching::{self, DrawParams},
    call::{DrawCall, DrawSource},
    context::PlanContext,
    encoder::CullJob,
    plan::{PlannedCalls, RenderPassId},
    queue::{self, QueueEntry},
    technique::Technique,
};
use crate::render::{
    cull::{
        compute::{CullParameters, CullView, ScratchLayout, flags},
        culler::{Selection, Visibility},
        lod::ShadowLod,
    },
    gpu_scene::resident::draw_table::{Geometry, MultiDraw, MultiDrawKey},
    resources::materials::MaterialId,
    shader::interface::FrameBlock,
};
use vizir_formats::{pipeline::Order, scene::Topology};

/// What a technique draws in one view.
#[derive(Default)]
pub struct DrawList<'a> {
    /// Sorted.
    pub queue: Vec<QueueEntry<'a>>,
    /// In draw order.
    pub multi_draws: Vec<&'a MultiDraw>,
}

/// A view, as its draws are planned.
#[derive(Clone, Copy)]
pub struct DrawView<'a> {
    pub visibility: &'a Visibility<'a>,
    pub block: &'a FrameBlock,
    /// The target's samples a pixel.
    pub samples: u32,
    /// Given for a shadow map's casters.
    pub shadow_lod: Option<&'a ShadowLod>,
}

/// The part that Hi-Z occlusion culling gives to the culling of a list.
#[derive(Clone, Copy)]
pub enum OcclusionStage<'a> {
    None,
    /// Keeps what covers so much of the picture for each triangle, or so much in all.
    SelectOccluders {
        coverage_per_triangle: f32,
        coverage: f32,
    },
    /// Counts the depth complexity, and tests against the pyramid if there is one.
    Test {
        pyramid: Option<&'a wgpu::Buffer>,
    },
}

impl<'a> DrawList<'a> {
    /// Only a list in the order `StateChanges` can have multi-draws.
    pub fn new<'scene: 'a>(
        context: &mut PlanContext<'scene>,
        technique: &mut Technique,
        DrawView { visibility, shadow_lod, .. }: DrawView<'a>,
        order: Order,
    ) -> Self {
        let view = context.view;
        let mut queue = queue::build(context, technique, &visibility.queued, shadow_lod);
        queue::sort(&mut queue, order, view.camera.position);
        let mut multi_draws = Vec::new();
        if let Some(resident) = view.culler().resident().filter(|_| technique.has_materials(context.resources)) {
            multi_draws.extend(resident.draw_table.multi_draws().filter(|multi_draw| {
                let MultiDraw { key, bounds, .. } = multi_draw;
                let is_in_view = view.is_warmup || !bounds.is_empty() && visibility.frustum.touches(bounds);
                is_in_view
                    && visibility.selection.may_have(key.material)
                    && technique.bind(key.material, context.resources).is_some()
            }));
        }
        Self { queue, multi_draws }
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty() && self.multi_draws.is_empty()
    }

    /// Makes the calls that draw the list.
    pub fn plan(&self, context: &mut PlanContext, technique: &mut Technique, request: CullRequest) -> PlannedCalls {
        let calls = batching::batch(context, technique, &self.queue, request.params);
        self.plan_with(calls, context, technique, request)
    }

    /// Like [`DrawList::plan`], with the queue's calls made already.
    pub fn plan_with(
        &self,
        queued_calls: Vec<DrawCall>,
        context: &mut PlanContext,
        technique: &mut Technique,
        request: CullRequest,
    ) -> PlannedCalls {
        let Some(layout) = context.view.cull_layout.filter(|_| !self.multi_draws.is_empty()) else {
            return queued_calls.into();
        };
        let mut calls = self.indirect_calls(context, technique, request.params);
        if !queued_calls.is_empty() {
            calls.extend(queued_calls);
            let order = &context.view.scene.draw_order;
            calls.sort_by_cached_key(|call| {
                let has_fixed_depth = !writes_frag_depth(technique, call.material);
                let key = order.call_key(call.material, call.mesh, context.resources);
                (has_fixed_depth, call.is_mirrored, if call.source.is_whole_pool() { key.of_whole_pool() } else { key })
            });
        } else {
            calls.sort_by_key(|call| !writes_frag_depth(technique, call.material));
        }
        PlannedCalls { cull: Some(self.cull_job(context, technique, request, layout)), calls }
    }

    fn indirect_calls(
        &self,
        context: &mut PlanContext,
        technique: &mut Technique,
        params: DrawParams,
    ) -> Vec<DrawCall> {
        let mut calls = Vec::with_capacity(self.multi_draws.len());
        for multi_draw in &self.multi_draws {
            let MultiDrawKey { material, geometry, is_mirrored, .. } = multi_draw.key;
            let mesh = context.resources.submesh_of(multi_draw.batch).mesh;
            let is_whole_pool = matches!(geometry, Geometry::Pool(_));
            let Some((group, pipelines)) =
                technique.pipelines(multi_draw.batch, is_mirrored, params.output, context.resources)
            else {
                continue;
            };
            context.plan.drawn_materials.push(material);
            calls.extend(pipelines.iter().map(|pipeline| DrawCall {
                pipeline: pipeline.clone(),
                material,
                material_group: group.clone(),
                mesh,
                is_mirrored,
                source: DrawSource::Culled { multi_draw: multi_draw.id as u32, is_whole_pool },
                draws: multi_draw.draws.clone(),
                frame_block: params.frame_block,
                pass_parameters: 0,
                viewport: params.viewport,
            }));
            batching::add_mirrored_calls(context, technique, multi_draw.batch, params.output, &mut calls);
        }
        calls
    }

    fn cull_job(
        &self,
        context: &mut PlanContext,
        technique: &Technique,
        request: CullRequest,
        layout: ScratchLayout,
    ) -> CullJob {
        let CullRequest { view: DrawView { visibility, block, samples, shadow_lod }, occlusion, .. } = request;
        let view = context.view;
        let cull_view = CullView {
            frustum: &visibility.frustum,
            uniforms: &block.uniforms,
            samples,
            origin: view.origin,
            lod: &view.lod,
            shadow_lod,
        };
        let mut parameters = CullParameters::new(cull_view, layout);
        let mut pyramid = None;
        match occlusion {
            OcclusionStage::None => {}
            OcclusionStage::SelectOccluders { coverage_per_triangle, coverage } => {
                parameters.window_area = view.camera.window_area();
                parameters.occluder_coverage_per_triangle = coverage_per_triangle;
                parameters.occluder_coverage = coverage;
            }
            OcclusionStage::Test { pyramid: cells } => {
                parameters.window_area = view.camera.window_area();
                pyramid = cells.cloned();
            }
        }
        let mut view_data = vec![0; layout.multi_draw_count as usize];
        if let Some(walls) = &visibility.walls {
            view_data.extend(walls.hi_z.tile_nearness(block.uniforms.depth_sign).map(f32::to_bits));
        }
        parameters.common_flags = if view.is_warmup { 0 } else { u32::MAX };
        let drawn = match visibility.selection {
            Selection::All => flags::DRAWS_STATIC | flags::DRAWS_MOVING,
            Selection::Static => flags::DRAWS_STATIC,
            Selection::Moving { .. } => flags::DRAWS_MOVING,
        };
        // A warm-up runs the kernels, and draws nothing.
        for multi_draw in self.multi_draws.iter().filter(|_| !view.is_warmup) {
            let material = multi_draw.key.material;
            let Some(bound) = technique.bound(material) else { continue };
            // A line is a pixel wide, however small its box.
            let needs_a_sample = parameters.sample_count > 0
                && multi_draw.key.topology == Topology::TriangleList
                && bound.program.keeps_shape();
            let flag_if = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
            let own = drawn
                | flag_if(bound.is_textured, flags::IS_TEXTURED)
                | flag_if(needs_a_sample, flags::NEEDS_A_SAMPLE)
                | flag_if(
                    visibility.walls.as_ref().is_some_and(|walls| walls.can_hide(material)),
                    flags::HIDDEN_BY_WALLS,
                )
                | flag_if(pyramid.is_some() && bound.program.states.keeps_nearer(), flags::HIDDEN_BY_HI_Z);
            view_data[multi_draw.id] = own;
            parameters.common_flags &= own;
        }
        CullJob { parameters: context.plan.data.add_cull_data(parameters, &view_data), pyramid }
    }
}

/// Adds all that a technique draws of a view to a render pass, or to a new one that goes on from it.
pub fn draw_view(
    context: &mut PlanContext,
    technique: &mut Technique,
    view: DrawView,
    order: Order,
    render_pass: RenderPassId,
) {
    let list = DrawList::new(context, technique, view, order);
    if !list.is_empty() {
        let params = DrawParams::new(context.plan.data.add_block(*view.block));
        let calls = list.plan(context, technique, CullRequest { view, params, occlusion: OcclusionStage::None });
        context.plan.add_calls(render_pass, calls);
    }
}

/// How a list's multi-draws are culled and drawn.
#[derive(Clone, Copy)]
pub struct CullRequest<'a> {
    pub view: DrawView<'a>,
    pub params: DrawParams,
    pub occlusion: OcclusionStage<'a>,
}

/// Returns whether a material that is bound has a shader that computes its own depth.
pub fn writes_frag_depth(technique: &Technique, material: MaterialId) -> bool {
    technique.bound(material).is_some_and(|bound| bound.program.writes_frag_depth)
}
