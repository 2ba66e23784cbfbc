//! The casters of a pipeline's shadow commands, and how they are drawn into one tile.

use super::maps::{MapKind, ShadowMap};
use crate::{
    model::content::BUILTIN,
    render::{
        cull::{lod::ShadowLod, rooms::OccluderTable},
        draw::{
            batching::DrawParams,
            call::Tile,
            context::{PlanContext, ViewInputs},
            indirect::{CullRequest, DrawList, DrawView, OcclusionStage},
            plan::PlannedCalls,
            technique::Technique,
        },
        gpu_scene::instance::RenderInstance,
        resources::{Resources, materials::MaterialId, render_pipeline::FragmentOutput},
        shader::interface::FrameBlock,
    },
};
use bytemuck::Zeroable;
use glam::DVec3;
use rustc_hash::FxHashSet;
use vizir_formats::pipeline::Order;

/// The commands that draw into the atlas.
pub struct Casters {
    /// Those that draw depths, and then those that draw tints.
    pub techniques: Vec<Technique>,
    pub depth_count: usize,
}

/// What one view finds out about the casters before it draws any tile.
pub struct CasterTraits {
    occluders: OccluderTable,
    /// The materials whose shaders may read what is given relative to the view's origin: an author's, and those that
    /// cast rays at data of their own.
    need_view_origin: FxHashSet<MaterialId>,
    /// Only an author's shader can be that of a resident instance.
    has_authored: bool,
}

/// The calls that draw one tile.
pub struct TileCalls {
    pub depths: Vec<PlannedCalls>,
    pub tints: Vec<PlannedCalls>,
    /// What shaders see as 0, 0, 0, if that is not the lamp.
    pub origin: Option<DVec3>,
}

/// Returns the part of a page of tints that lies over a tile of depths.
pub fn tint_rect(Tile { x, y, side }: Tile) -> Tile {
    Tile { x: x / 2, y: y / 2, side: side / 2 }
}

fn is_authored(material: MaterialId, resources: &Resources) -> bool {
    resources.materials[material].source.shader_name().is_none_or(|name| !name.starts_with(BUILTIN))
}

impl Casters {
    /// Returns whether a command draws a material, which may have been freed.
    pub fn draws(&mut self, material: MaterialId, resources: &mut Resources) -> bool {
        resources.materials.get(material).is_some()
            && self.techniques.iter_mut().any(|technique| technique.bind(material, resources).is_some())
    }

    /// Returns whether a material's shadow stays as it is while the material and its instances do. An author's shader
    /// may read the time, and a camera's texture or a target changes with every picture.
    pub fn is_steady(&self, material: MaterialId, resources: &Resources) -> bool {
        !is_authored(material, resources)
            && !resources.shows_camera(material)
            && self.techniques.iter().all(|technique| technique.state.bound_buffers.is_empty())
    }

    /// `has_lamps` says that a lamp's tile is among those to draw.
    pub fn traits(&mut self, view: &ViewInputs, has_lamps: bool, resources: &mut Resources) -> CasterTraits {
        let order = &view.scene.draw_order;
        let mut occluders = OccluderTable::new(view.conventions.corrects_mirrored_winding);
        for technique in self.techniques[..self.depth_count].iter_mut().filter(|_| view.culler().uses_rooms()) {
            technique.describe_occlusion(&mut occluders, true, order, resources);
        }
        let mut traits = CasterTraits { occluders, need_view_origin: FxHashSet::default(), has_authored: false };
        for technique in self.techniques.iter_mut().filter(|_| has_lamps) {
            if !technique.has_materials(resources) {
                continue;
            }
            for id in order.materials() {
                let Some(bound) = technique.bind(id, resources) else { continue };
                let is_authored = is_authored(id, resources);
                traits.has_authored |= is_authored;
                if is_authored || bound.program.writes_frag_depth {
                    traits.need_view_origin.insert(id);
                }
            }
        }
        traits
    }

    /// Makes the calls that draw the casters of a map into its rectangle.
    ///
    /// A lamp's casters are placed relative to the lamp, and have the LODs that suit its texels. Then no bit of the tile
    /// depends on the view, and every view can use it.
    pub fn plan(&mut self, context: &mut PlanContext, map: &ShadowMap, rect: Tile, traits: &CasterTraits) -> TileCalls {
        let view = context.view;
        let resources = &*context.resources;
        let visibility = view.culler().visible(&map.camera, [rect.side; 2], &traits.occluders, resources);
        let mut own_view = *view;
        let light_lod = view.lod.for_shadow_map(&map.camera, rect.side);
        let mut shadow_lod = None;
        let mut origin = Some(view.origin);
        match map.kind {
            MapKind::Cascade { max_distance } => {
                shadow_lod = Some(ShadowLod::new(light_lod, &view.camera, max_distance));
            }
            MapKind::Lamp { .. } => {
                own_view.lod = light_lod;
                let needs_origin = |instance: &&RenderInstance| {
                    traits.need_view_origin.contains(&resources.batches[instance.batch()].material)
                };
                let keeps_origin = match traits.has_authored {
                    true => view.culler().in_frustum(&visibility.frustum).iter().any(needs_origin),
                    false => visibility.queued.iter().any(needs_origin),
                };
                origin = origin.filter(|_| keeps_origin);
                own_view.origin = origin.unwrap_or(map.camera.position);
            }
        }
        let mut block = FrameBlock { uniforms: view.uniforms, ..FrameBlock::zeroed() };
        block.uniforms.set_camera(&map.camera, map.camera.clip_from_view(), own_view.origin, false);

        let PlanContext { plan, resources, batch_ranks, .. } = context;
        let context = &mut PlanContext { view: &own_view, plan, resources, batch_ranks };
        let mut calls = TileCalls { depths: Vec::new(), tints: Vec::new(), origin };
        for (index, technique) in self.techniques.iter_mut().enumerate() {
            let (rect, output, planned) = if index < self.depth_count {
                (rect, FragmentOutput::Target, &mut calls.depths)
            } else {
                block.uniforms.sun.first_shadow = map.layer;
                (tint_rect(rect), FragmentOutput::ShadowTint, &mut calls.tints)
            };
            block.uniforms.size = [rect.side as f32; 2];
            let view = DrawView { visibility: &visibility, block: &block, samples: 1, shadow_lod: shadow_lod.as_ref() };
            let list = DrawList::new(context, technique, view, Order::StateChanges);
            if !list.is_empty() {
                let frame_block = context.plan.data.add_block(block);
                let params = DrawParams { viewport: Some(rect), output, ..DrawParams::new(frame_block) };
                let request = CullRequest { view, params, occlusion: OcclusionStage::None };
                planned.push(list.plan(context, technique, request));
            }
        }
        calls
    }
}
