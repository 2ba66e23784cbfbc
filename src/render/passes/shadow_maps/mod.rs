//! `DrawShadows` and `DrawShadowTints`: the shadow maps of all lights, as tiles of one [atlas]. A directional light has a
//! tile for each [cascade](cascades), a spot light one, and a point light one for each face of a cube. `shadows.wgsl`
//! samples them.
//!
//! - Reads: the instances that each light sees, and the log of their changes.
//! - Writes: those tiles of the atlas that its [cache] does not have, the [static cache](static_cache), and the frame's
//!   shadow layers.

pub mod atlas;
mod cache;
pub mod cascades;
mod casters;
pub(super) mod clear;
mod depth_copy;
pub mod layout;
mod maps;
mod redraw;
mod static_cache;

use super::{DrawCommand, Pass};
use crate::render::{
    device::target::AttachmentFormat,
    draw::{
        call::Tile,
        context::{PlanContext, ViewInputs},
        material_binding::PassState,
        technique::Technique,
    },
    gpu_scene::changes::ChangeKind,
};
use atlas::{AtlasTargets, ShadowAtlas};
use cache::{Anchor, TileCache, TileKey};
use casters::Casters;
use layout::AtlasTile;
use maps::{MapKind, ShadowMap};
use redraw::{PageWork, Redraw};
use rustc_hash::FxBuildHasher;
use std::{hash::BuildHasher, sync::Arc};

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
    /// The tiles that it draws, and that any view could use.
    shareable: Vec<(TileKey, u64)>,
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
        let commands_hash = FxBuildHasher.hash_one(places);
        Self { label, targets, casters, commands_hash, reused: Vec::new(), shareable: Vec::new() }
    }

    fn key(&self, map: &ShadowMap, view: &ViewInputs, has_anchor: bool) -> TileKey {
        let viewer = matches!(map.kind, MapKind::Cascade { .. }).then_some((view.camera, view.lod));
        let anchor = has_anchor.then_some(Anchor { origin: view.origin, eye: view.camera.position });
        TileKey { tile: map.tile, commands: self.commands_hash, camera: map.camera, viewer, anchor }
    }

    /// Takes a map from the cache, if drawing it would change no texel.
    fn reuse(&mut self, context: &mut PlanContext, map: &ShadowMap, cache: &mut TileCache) -> bool {
        let Some(cached) = cache.get_mut(map.tile) else { return false };
        let drawing = &mut cached.drawing;
        let is_current = drawing.key == self.key(map, context.view, drawing.key.anchor.is_some())
            && self.casters.is_current(context, drawing, ChangeKind::Settled);
        if is_current {
            context.plan.data.shadow_layers[map.layer as usize].has_tint = cached.has_tint.into();
            self.reused.push((map.tile, cached.stamp));
        }
        is_current
    }

    /// Plans the drawing of some maps.
    fn draw(&mut self, context: &mut PlanContext, maps: &[ShadowMap], atlas: &mut ShadowAtlas) {
        let view = context.view;
        let has_lamps = maps.iter().any(|map| matches!(map.kind, MapKind::Lamp { .. }));
        let traits = self.casters.traits(view, has_lamps, context.resources);
        let key = |map| self.key(map, view, traits.needs_anchor(view, map, context.resources));
        let keys: Vec<_> = maps.iter().map(key).collect();
        let mut redraw = Redraw::new(&mut self.casters, &traits, &self.targets, atlas);
        for (map, key) in maps.iter().zip(keys) {
            let stamp = redraw.add(context, map, key);
            self.shareable.extend(key.anchor.is_none().then_some((key, stamp)));
        }
        redraw.finish(context, &self.label);
    }

    /// Clears every page in both ways and copies a texel, so that the memory is committed and the pipelines are compiled.
    fn warm_up_pages(&self, context: &mut PlanContext) {
        for &page in self.targets.depths.iter().chain(&self.targets.tints) {
            for side in [context.view.targets[page].size[0], 1] {
                clear::plan(context, &self.label, page, vec![Tile { x: 0, y: 0, side }]);
            }
        }
        PageWork::warm_up(context.resources.gpu()).plan(context, &self.label, self.targets.depths[0]);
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
        self.shareable.clear();
        atlas.static_cache.drop_unused(view.scene.picture);
        if view.is_warmup {
            atlas.clear_caches();
            self.warm_up_pages(context);
            // One map compiles all that the others need.
            maps.truncate(1);
        }
        maps.retain(|map| !self.reuse(context, map, &mut atlas.cache));
        if !maps.is_empty() {
            self.draw(context, &maps, atlas);
        }
    }

    /// A plan is also made again if another view has meanwhile drawn one of its tiles, which it can then leave out.
    fn is_plan_current(&self) -> bool {
        let cache = &mut self.targets.atlas.lock().cache;
        self.reused.iter().all(|&(tile, stamp)| cache.get_mut(tile).is_some_and(|cached| cached.stamp == stamp))
            && !self.shareable.iter().any(|(key, stamp)| {
                cache.get_mut(key.tile).is_some_and(|cached| cached.stamp > *stamp && cached.drawing.key == *key)
            })
    }

    fn techniques(&mut self) -> &mut [Technique] {
        &mut self.casters.techniques
    }
}
