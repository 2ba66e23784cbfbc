//! Plans the tiles that the cache does not have: each in full, or its moving casters over its static ones' kept depths.

use super::{
    atlas::{AtlasTargets, ShadowAtlas, SharedAtlas},
    cache::{CachedTile, Drawing, DrawnMaterial, TileKey},
    casters::{self, CasterTraits, Casters, Channel, MapTile},
    clear,
    depth_copy::{CopyTiles, DepthCopy, Direction},
    layout::AtlasTile,
    maps::ShadowMap,
    static_cache::StaticCasters,
};
use crate::render::{
    cull::culler::{Selection, Visibility},
    device::gpu::Gpu,
    draw::{
        call::Tile,
        context::PlanContext,
        encoder::PassEncoder,
        plan::{Encode, PlannedCalls},
        targets::TargetId,
    },
    gpu_scene::{
        changes::{ChangeKind, MovingInstances},
        mobility::Mobility,
    },
    resources::materials::MaterialId,
};
use std::{cell::OnceCell, sync::Arc};

/// With more moving instances than this, maps are drawn in full: the CPU would have to find each map's own among them.
const MAX_MOVING: usize = 8192;

/// The work on some tiles of one page, in its order.
#[derive(Default)]
pub struct PageWork {
    cleared: Vec<Tile>,
    /// Those of all casters, or of the static ones.
    calls: Vec<PlannedCalls>,
    saved: Vec<DepthCopy>,
    restored: Vec<DepthCopy>,
    moving_calls: Vec<PlannedCalls>,
}

impl PageWork {
    /// Returns work that copies a texel both ways.
    pub fn warm_up(gpu: &Gpu) -> Self {
        let copy = DepthCopy::new(gpu, Tile { x: 0, y: 0, side: 1 });
        Self { saved: vec![copy.clone()], restored: vec![copy], ..Self::default() }
    }

    pub fn plan(self, context: &mut PlanContext, label: &Arc<str>, page: TargetId) {
        let add_calls = |context: &mut PlanContext, all_calls: Vec<PlannedCalls>| {
            for calls in all_calls {
                let render_pass = context.plan.resume_render_pass(label, page);
                context.plan.add_calls(render_pass, calls);
            }
        };
        clear::plan(context, label, page, self.cleared);
        add_calls(context, self.calls);
        for (direction, copies) in [(Direction::Save, self.saved), (Direction::Restore, self.restored)] {
            if !copies.is_empty() {
                context.plan.add(CopyTiles { label: label.clone(), page, direction, copies });
            }
        }
        add_calls(context, self.moving_calls);
    }
}

/// How a map's depths are drawn.
enum Method {
    Whole,
    /// Its static casters are drawn and saved first.
    Save {
        moving: Vec<MaterialId>,
    },
    Restore {
        moving: Vec<MaterialId>,
        depths: wgpu::TextureView,
        materials: Vec<DrawnMaterial>,
    },
}

/// The maps that one view draws.
pub struct Redraw<'a> {
    casters: &'a mut Casters,
    traits: &'a CasterTraits,
    targets: &'a AtlasTargets,
    atlas: &'a mut ShadowAtlas,
    moving: OnceCell<Option<MovingInstances>>,
    /// The texels that the static cache may still take.
    room: u64,
    /// By page.
    depth_work: Vec<PageWork>,
    tint_work: Vec<PageWork>,
    drawn: Vec<DrawnTile>,
}

impl<'a> Redraw<'a> {
    pub fn new(
        casters: &'a mut Casters,
        traits: &'a CasterTraits,
        targets: &'a AtlasTargets,
        atlas: &'a mut ShadowAtlas,
    ) -> Self {
        let no_work = |pages: &[TargetId]| Vec::from_iter(pages.iter().map(|_| PageWork::default()));
        Self {
            casters,
            traits,
            targets,
            room: atlas.static_cache.room(atlas.side()),
            atlas,
            moving: OnceCell::new(),
            depth_work: no_work(&targets.depths),
            tint_work: no_work(&targets.tints),
            drawn: Vec::new(),
        }
    }

    /// Returns `None` if a map is to be drawn in full.
    fn cached_method(&mut self, context: &mut PlanContext, key: &TileKey, rect: Tile) -> Option<Method> {
        let scene = context.view.scene;
        let known = self.atlas.static_cache.get_mut(key)?;
        let texels = u64::from(rect.side).pow(2);
        // A map that two views of one picture draw has not shown that its static casters last.
        let may_save = known.used_in < scene.picture && texels <= self.room;
        let is_usable = (known.depths.is_some() || may_save)
            && self.casters.is_current(context, &mut known.drawing, ChangeKind::Edit(Mobility::Moving));
        if !is_usable {
            return None;
        }
        let all_moving = self.moving.get_or_init(|| scene.moving_instances(MAX_MOVING, context.resources)).as_ref()?;
        let mut moving = all_moving.materials_in(&key.camera.frustum());
        moving.retain(|&id| self.casters.draws(id, context.resources));
        // An author's shader may have a depth test for which the order matters.
        if !moving.iter().all(|&id| self.casters.is_steady(id, context.resources)) {
            return None;
        }
        let Some(depths) = known.depths.clone() else {
            self.room -= texels;
            self.atlas.static_cache.reserve(texels);
            return Some(Method::Save { moving });
        };
        known.used_in = scene.picture;
        Some(Method::Restore { moving, depths, materials: known.drawing.materials.clone() })
    }

    /// Plans one map, and returns its stamp.
    pub fn add(&mut self, context: &mut PlanContext, map: &ShadowMap, key: TileKey) -> u64 {
        let view = context.view;
        let culler = view.culler();
        let rect = map.tile.rect(self.atlas.side());
        let page = map.tile.page() as usize;
        let tile = MapTile { map, rect, anchor: key.anchor };
        let is_behind = culler.is_gpu_driven && view.scene.is_resident_behind();
        let is_cacheable = !view.is_warmup && !is_behind;
        // A reflection probe's atlas is forgotten after each capture.
        let is_layered = is_cacheable && view.subset.is_none();
        let method = is_layered.then(|| self.cached_method(context, &key, rect)).flatten().unwrap_or(Method::Whole);
        let all = (matches!(method, Method::Whole) || self.casters.has_tints())
            .then(|| culler.visible(&map.camera, [rect.side; 2], &self.traits.occluders, context.resources));

        let mut recorder = Recorder { casters: self.casters, tile, materials: Vec::new(), is_steady: true };
        let work = &mut self.depth_work[page];
        let drawing = |materials: &[DrawnMaterial]| Drawing {
            key,
            materials: materials.to_vec(),
            checked: view.scene.changes.now(),
        };
        let mut depths = None;
        match (&method, &all) {
            (Method::Restore { depths, materials, .. }, _) => {
                recorder.materials.extend(materials);
                work.restored.push(DepthCopy { rect, kept: depths.clone() });
            }
            (Method::Whole, Some(all)) => {
                work.cleared.push(rect);
                work.calls.extend(recorder.plan(context, Channel::Depths, all));
            }
            _ => {
                let copy = DepthCopy::new(context.resources.gpu(), rect);
                depths = Some(copy.kept.clone());
                work.cleared.push(rect);
                work.calls.extend(recorder.plan(
                    context,
                    Channel::Depths,
                    &culler.selected(&map.camera, Selection::Static),
                ));
                work.saved.push(copy);
            }
        }
        let is_restored = matches!(method, Method::Restore { .. });
        let static_casters = (is_layered && !is_restored && recorder.is_steady).then(|| StaticCasters {
            drawing: drawing(&recorder.materials),
            depths,
            used_in: view.scene.picture,
        });
        if let Method::Save { moving } | Method::Restore { moving, .. } = &method
            && !moving.is_empty()
        {
            let visibility = culler.selected(&map.camera, Selection::Moving { materials: moving });
            work.moving_calls.extend(recorder.plan(context, Channel::Depths, &visibility));
        }

        // Tints are multiplied, which rounds by their order. So all are drawn again.
        let tint_calls = all.map(|all| recorder.plan(context, Channel::Tints, &all)).unwrap_or_default();
        let has_tint = !tint_calls.is_empty();
        context.plan.data.shadow_layers[map.layer as usize].has_tint = has_tint.into();
        if has_tint {
            self.tint_work[page].cleared.push(casters::tint_rect(rect));
            self.tint_work[page].calls.extend(tint_calls);
        }
        let stamp = self.atlas.cache.new_stamp();
        let contents = (is_cacheable && recorder.is_steady).then(|| CachedTile {
            drawing: drawing(&recorder.materials),
            has_tint,
            stamp,
        });
        self.drawn.push(DrawnTile { tile: map.tile, contents, static_casters, is_restored });
        stamp
    }

    pub fn finish(self, context: &mut PlanContext, label: &Arc<str>) {
        // Tints are tested against the depths, and so come after them.
        let pages = self.targets.depths.iter().chain(&self.targets.tints);
        for (work, &page) in self.depth_work.into_iter().chain(self.tint_work).zip(pages) {
            work.plan(context, label, page);
        }
        context.plan.add(DrawnTiles { atlas: self.targets.atlas.clone(), tiles: self.drawn });
    }
}

/// Plans the calls of one tile, and notes what they draw with.
struct Recorder<'a> {
    casters: &'a mut Casters,
    tile: MapTile<'a>,
    /// Sorted.
    materials: Vec<DrawnMaterial>,
    /// Whether all of them [are](Casters::is_steady).
    is_steady: bool,
}

impl Recorder<'_> {
    fn plan(&mut self, context: &mut PlanContext, channel: Channel, visibility: &Visibility) -> Vec<PlannedCalls> {
        let first = context.plan.drawn_materials.len();
        let calls = self.casters.plan(context, self.tile, channel, visibility);
        for id in context.plan.drawn_materials.split_off(first) {
            let is_steady = self.casters.is_steady(id, context.resources);
            self.is_steady &= is_steady;
            self.materials.push(DrawnMaterial { id, revision: context.resources.materials[id].revision });
            // The plan's materials say which cameras are drawn for it. A monitor's shadow needs no picture on the monitor.
            if !is_steady || context.view.is_warmup {
                context.plan.drawn_materials.push(id);
            }
        }
        self.materials.sort_unstable();
        self.materials.dedup();
        calls
    }
}

struct DrawnTile {
    tile: AtlasTile,
    /// `None` if they cannot be used again.
    contents: Option<CachedTile>,
    static_casters: Option<StaticCasters>,
    is_restored: bool,
}

/// Puts tiles into the caches once their drawing is recorded. A view that is planned later may be recorded earlier.
struct DrawnTiles {
    atlas: SharedAtlas,
    tiles: Vec<DrawnTile>,
}

impl Encode for DrawnTiles {
    fn target(&self) -> Option<TargetId> {
        None
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let atlas = &mut *self.atlas.lock();
        for DrawnTile { tile, contents, static_casters, is_restored } in &self.tiles {
            atlas.cache.replace(*tile, contents.clone());
            if let Some(casters) = static_casters {
                atlas.static_cache.insert(casters.clone());
            }
            encoder.work.shadow_maps += usize::from(!is_restored);
            encoder.work.restored_shadow_maps += usize::from(*is_restored);
        }
    }
}
