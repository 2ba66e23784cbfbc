//! `DrawShadows` and `DrawShadowTints`: the shadow maps of all lights, as tiles of one [atlas]. A directional light has a
//! tile for each [cascade](cascades), a spot light one, and a point light one for each face of a cube. `shadows.wgsl`
//! samples them.
//!
//! - Reads: the instances that each light sees, and the log of their changes.
//! - Writes: those tiles of the atlas that its [cache] does not have, and the frame's shadow layers.

pub mod atlas;
mod cache;
pub mod cascades;
mod casters;
mod clear;
pub mod layout;
mod maps;

use super::{DrawCommand, Pass};
use crate::render::{
    device::target::AttachmentFormat,
    draw::{
        call::Tile,
        context::{PlanContext, ViewInputs},
        encoder::PassEncoder,
        material_binding::PassState,
        plan::{Encode, PlannedCalls},
        targets::TargetId,
        technique::Technique,
    },
};
use atlas::SharedAtlas;
use cache::{CachedTile, DrawnMaterial, TileCache, TileKey};
use casters::Casters;
use layout::AtlasTile;
use maps::{MapKind, ShadowMap};
use rustc_hash::FxBuildHasher;
use std::{hash::BuildHasher, sync::Arc};

/// An atlas, as one viewport draws into it.
#[derive(Clone)]
pub struct AtlasTargets {
    pub atlas: SharedAtlas,
    /// The target of each page. There are none of tints unless the pipeline has glass to draw.
    pub depths: Vec<TargetId>,
    pub tints: Vec<TargetId>,
}

/// A pipeline's commands that draw into the atlas.
#[derive(Default)]
pub struct ShadowCommands {
    pub depths: Vec<DrawCommand>,
    pub tints: Vec<DrawCommand>,
}

/// All the shadow commands of a pipeline, since a tile is drawn by all of them or by none.
pub struct ShadowPass {
    label: Arc<str>,
    targets: AtlasTargets,
    casters: Casters,
    /// Tells the commands from those of another pipeline.
    commands_hash: u64,
    /// The tiles that the last plan takes from the cache, with their stamps.
    reused: Vec<(AtlasTile, u64)>,
}

/// The calls that draw some tiles of one page.
#[derive(Default)]
struct PageWork {
    rects: Vec<Tile>,
    calls: Vec<PlannedCalls>,
}

impl PageWork {
    fn plan(self, context: &mut PlanContext, label: &Arc<str>, page: TargetId) {
        clear::plan(context, label, page, self.rects);
        for calls in self.calls {
            let render_pass = context.plan.resume_render_pass(label, page);
            context.plan.add_calls(render_pass, calls);
        }
    }
}

impl ShadowPass {
    pub fn new(label: Arc<str>, ShadowCommands { depths, mut tints }: ShadowCommands, targets: AtlasTargets) -> Self {
        tints.retain(|_| !targets.tints.is_empty());
        let places: Vec<_> = depths.iter().chain(&tints).map(|command| command.state.place.to_string()).collect();
        let depth_count = depths.len();
        let of_depths = depths.into_iter().map(|command| command.state.for_shadow_map());
        let of_tints = tints
            .into_iter()
            .map(|command| PassState { format: AttachmentFormat::SHADOW_TINT, ..command.state.for_shadow_map() });
        let casters = Casters { techniques: of_depths.chain(of_tints).map(Technique::new).collect(), depth_count };
        Self { label, targets, casters, commands_hash: FxBuildHasher.hash_one(places), reused: Vec::new() }
    }

    fn key(&self, map: &ShadowMap, view: &ViewInputs) -> TileKey {
        let viewer = matches!(map.kind, MapKind::Cascade { .. }).then_some((view.camera, view.lod));
        TileKey { tile: map.tile, commands: self.commands_hash, camera: map.camera, viewer }
    }

    /// Takes a map from the cache, if drawing it would change no texel.
    fn reuse(&mut self, context: &mut PlanContext, map: &ShadowMap, cache: &mut TileCache) -> bool {
        let PlanContext { view, plan, resources, .. } = context;
        let Some(cached) = cache.get_mut(map.tile) else { return false };
        let is_unchanged = |drawn: &DrawnMaterial| {
            resources.materials.get(drawn.id).is_some_and(|material| material.revision == drawn.revision)
        };
        if cached.key != self.key(map, view)
            || cached.origin.is_some_and(|origin| origin != view.origin)
            || !cached.materials.iter().all(is_unchanged)
        {
            return false;
        }
        let frustum = map.camera.frustum();
        let casts = |id| {
            cached.materials.binary_search_by_key(&id, |drawn| drawn.id).is_ok() || self.casters.draws(id, resources)
        };
        if view.scene.changes.any_since(cached.checked, |bounds| frustum.touches(bounds), casts) {
            return false;
        }
        cached.checked = view.scene.changes.now();
        plan.data.shadow_layers[map.layer as usize].has_tint = cached.has_tint.into();
        self.reused.push((map.tile, cached.stamp));
        true
    }

    /// Plans the drawing of some maps.
    fn draw(&mut self, context: &mut PlanContext, maps: &[ShadowMap], page_side: u32, cache: &mut TileCache) {
        let view = context.view;
        let is_lamp = |map: &ShadowMap| matches!(map.kind, MapKind::Lamp { .. });
        let traits = self.casters.traits(view, maps.iter().any(is_lamp), context.resources);
        let no_work = |pages: &[TargetId]| Vec::from_iter(pages.iter().map(|_| PageWork::default()));
        let mut depth_work = no_work(&self.targets.depths);
        let mut tint_work = no_work(&self.targets.tints);
        let mut drawn = DrawnTiles { atlas: self.targets.atlas.clone(), tiles: Vec::new() };
        for map in maps {
            let rect = map.tile.rect(page_side);
            let page = map.tile.page() as usize;
            let first_material = context.plan.drawn_materials.len();
            let calls = self.casters.plan(context, map, rect, &traits);
            let has_tint = !calls.tints.is_empty();
            context.plan.data.shadow_layers[map.layer as usize].has_tint = has_tint.into();
            depth_work[page].rects.push(rect);
            depth_work[page].calls.extend(calls.depths);
            if has_tint {
                tint_work[page].rects.push(casters::tint_rect(rect));
                tint_work[page].calls.extend(calls.tints);
            }

            let resources = &*context.resources;
            let with_revision = |&id: &_| DrawnMaterial { id, revision: resources.materials[id].revision };
            let mut materials: Vec<_> =
                context.plan.drawn_materials[first_material..].iter().map(with_revision).collect();
            materials.sort_unstable();
            materials.dedup();
            // A monitor's view draws over the cascades in every frame.
            let can_be_kept = !view.is_warmup
                && (is_lamp(map) || view.scene.texture_cameras.is_empty())
                && materials.iter().all(|drawn| self.casters.is_steady(drawn.id, resources));
            let contents = can_be_kept.then(|| CachedTile {
                key: self.key(map, view),
                origin: calls.origin,
                materials,
                has_tint,
                checked: view.scene.changes.now(),
                stamp: cache.new_stamp(),
            });
            drawn.tiles.push((map.tile, contents));
        }
        // Tints are tested against the depths, and so come after them.
        let pages = self.targets.depths.iter().chain(&self.targets.tints);
        for (work, &page) in depth_work.into_iter().chain(tint_work).zip(pages) {
            work.plan(context, &self.label, page);
        }
        context.plan.add(drawn);
    }

    /// Clears every page in both ways, so that its memory is committed and the pipelines for that are compiled.
    fn warm_up_pages(&self, context: &mut PlanContext) {
        for &page in self.targets.depths.iter().chain(&self.targets.tints) {
            for side in [context.view.targets[page].size[0], 1] {
                clear::plan(context, &self.label, page, vec![Tile { x: 0, y: 0, side }]);
            }
        }
    }
}

impl Pass for ShadowPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let view = context.view;
        let shared = self.targets.atlas.clone();
        let atlas = &mut *shared.lock();
        let page_side = atlas.side();
        let mut maps = maps::needed(view, &atlas.layout, page_side, context.resources);
        let layers = &mut context.plan.data.shadow_layers;
        let layer_count = view.lights.iter().map(|light| light.shadow_layers.end).max().unwrap_or(0);
        layers.resize(layer_count as usize, maps::empty_layer());
        for map in &maps {
            layers[map.layer as usize] = map.to_gpu(page_side, view);
        }

        self.reused.clear();
        if view.is_warmup {
            atlas.cache.clear();
            self.warm_up_pages(context);
            // One map compiles all that the others need.
            maps.truncate(1);
        }
        maps.retain(|map| !self.reuse(context, map, &mut atlas.cache));
        if !maps.is_empty() {
            self.draw(context, &maps, page_side, &mut atlas.cache);
        }
    }

    fn is_plan_current(&self) -> bool {
        let cache = &mut self.targets.atlas.lock().cache;
        self.reused.iter().all(|&(tile, stamp)| cache.get_mut(tile).is_some_and(|cached| cached.stamp == stamp))
    }

    fn techniques(&mut self) -> &mut [Technique] {
        &mut self.casters.techniques
    }
}

/// Puts tiles into the cache once their drawing is recorded. A view that is planned later may be recorded earlier.
struct DrawnTiles {
    atlas: SharedAtlas,
    tiles: Vec<(AtlasTile, Option<CachedTile>)>,
}

impl Encode for DrawnTiles {
    fn target(&self) -> Option<TargetId> {
        None
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let cache = &mut self.atlas.lock().cache;
        for (tile, contents) in &self.tiles {
            cache.replace(*tile, contents.clone());
        }
        encoder.work.shadow_maps += self.tiles.len();
    }
}
