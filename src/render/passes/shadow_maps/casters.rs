//! The casters of a pipeline's shadow commands, and how they are drawn into one tile.

use super::{
    cache::{Anchor, Drawing, DrawnMaterial},
    maps::{MapKind, ShadowMap},
};
use crate::{
    model::content::BUILTIN,
    render::{
        cull::{
            culler::{Selection, Visibility},
            lod::ShadowLod,
            rooms::OccluderTable,
        },
        draw::{
            batching::DrawParams,
            call::Tile,
            context::{PlanContext, ViewInputs},
            indirect::{CullRequest, DrawList, DrawView, OcclusionStage},
            plan::PlannedCalls,
            technique::Technique,
        },
        gpu_scene::{changes::ChangeKind, instance::RenderInstance},
        resources::{Resources, materials::MaterialId, render_pipeline::FragmentOutput},
        shader::{interface::FrameBlock, reflect::MaterialSlot},
    },
};
use bytemuck::Zeroable;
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
    pub occluders: OccluderTable,
    /// The materials whose shaders may read what is given relative to the view's origin: an author's, and those that
    /// cast rays at data of their own.
    need_view_origin: FxHashSet<MaterialId>,
    /// Only an author's shader can be that of a resident instance.
    has_authored: bool,
}

impl CasterTraits {
    /// Returns whether a map's texels depend on where the view is.
    ///
    /// As a rule, a lamp's casters are placed relative to the lamp, and have the LODs that suit its texels. Then no bit of
    /// the tile depends on the view, and every view can use it.
    pub fn needs_anchor(&self, view: &ViewInputs, map: &ShadowMap, resources: &Resources) -> bool {
        let needs_origin =
            |instance: &&RenderInstance| self.need_view_origin.contains(&resources.batches[instance.batch()].material);
        match map.kind {
            MapKind::Cascade { .. } => true,
            MapKind::Lamp { .. } if self.need_view_origin.is_empty() => false,
            _ if self.has_authored => view.culler().in_frustum(&map.camera.frustum()).iter().any(needs_origin),
            _ => view.culler().selected(&map.camera, Selection::All).queued.iter().any(needs_origin),
        }
    }
}

/// A map that is being drawn.
#[derive(Clone, Copy)]
pub struct MapTile<'a> {
    pub map: &'a ShadowMap,
    pub rect: Tile,
    pub anchor: Option<Anchor>,
}

/// What the commands draw into.
#[derive(Clone, Copy)]
pub enum Channel {
    Depths,
    Tints,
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
        let reads_maps = |technique: &Technique| {
            let slots = technique.bound(material).into_iter().flat_map(|bound| &bound.program.bindings);
            slots.into_iter().any(|(slot, _)| matches!(slot, MaterialSlot::Texture(_)))
        };
        let reads_camera = resources.shows_camera(material) && self.techniques.iter().any(reads_maps);
        !is_authored(material, resources)
            && !reads_camera
            && self.techniques.iter().all(|technique| technique.state.bound_buffers.is_empty())
    }

    /// Returns whether a drawing would come out as it did, but for changes of one kind. If so, it is marked as checked.
    pub fn is_current(&mut self, context: &mut PlanContext, drawing: &mut Drawing, ignored: ChangeKind) -> bool {
        let PlanContext { view, resources, .. } = context;
        let Drawing { key, materials, checked } = drawing;
        let is_unchanged = |drawn: &DrawnMaterial| {
            resources.materials.get(drawn.id).is_some_and(|material| material.revision == drawn.revision)
        };
        if !materials.iter().all(is_unchanged) {
            return false;
        }
        let casts = |id| materials.binary_search_by_key(&id, |drawn| drawn.id).is_ok() || self.draws(id, resources);
        let is_current = !view.scene.changes.any_since(*checked, &key.camera.frustum(), ignored, casts);
        if is_current {
            *checked = view.scene.changes.now();
        }
        is_current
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

    pub fn has_tints(&self) -> bool {
        self.techniques.len() > self.depth_count
    }

    /// Makes the calls that draw some casters of a map into its rectangle.
    pub fn plan(
        &mut self,
        context: &mut PlanContext,
        MapTile { map, rect, anchor }: MapTile,
        channel: Channel,
        visibility: &Visibility,
    ) -> Vec<PlannedCalls> {
        let view = context.view;
        let mut own_view = ViewInputs { origin: anchor.map_or(map.camera.position, |it| it.origin), ..*view };
        let light_lod = view.lod.for_shadow_map(&map.camera, rect.side);
        let mut shadow_lod = None;
        match map.kind {
            MapKind::Cascade { max_distance } => {
                shadow_lod = Some(ShadowLod::new(light_lod, &view.camera, max_distance));
            }
            MapKind::Lamp { .. } => own_view.lod = light_lod,
        }
        let mut block = FrameBlock { uniforms: view.uniforms, ..FrameBlock::zeroed() };
        block.uniforms.set_camera(&map.camera, map.camera.clip_from_view(), own_view.origin, false);
        let (of_depths, of_tints) = self.techniques.split_at_mut(self.depth_count);
        let (techniques, rect, output) = match channel {
            Channel::Depths => (of_depths, rect, FragmentOutput::Target),
            Channel::Tints => {
                block.uniforms.sun.first_shadow = map.layer;
                (of_tints, tint_rect(rect), FragmentOutput::ShadowTint)
            }
        };
        block.uniforms.size = [rect.side as f32; 2];

        let PlanContext { plan, resources, batch_ranks, .. } = context;
        let context = &mut PlanContext { view: &own_view, plan, resources, batch_ranks };
        let mut planned = Vec::new();
        for technique in techniques {
            let view = DrawView { visibility, block: &block, samples: 1, shadow_lod: shadow_lod.as_ref() };
            let list = DrawList::new(context, technique, view, Order::StateChanges);
            if !list.is_empty() {
                let frame_block = context.plan.data.add_block(block);
                let params = DrawParams { viewport: Some(rect), output, ..DrawParams::new(frame_block) };
                let request = CullRequest { view, params, occlusion: OcclusionStage::None };
                planned.push(list.plan(context, technique, request));
            }
        }
        planned
    }
}
