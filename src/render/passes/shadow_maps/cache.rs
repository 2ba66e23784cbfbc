//! What the atlas's tiles hold, so that one is drawn again only if it would come out differently.

use super::layout::AtlasTile;
use crate::{
    model::camera::Camera,
    render::{cull::lod::LodSelector, gpu_scene::changes::ChangePosition, resources::materials::MaterialId},
};
use glam::DVec3;
use std::collections::BTreeMap;

/// Where a view is, for a map whose texels depend on that.
#[derive(Clone, Copy, PartialEq)]
pub struct Anchor {
    /// What shaders see as 0, 0, 0.
    pub origin: DVec3,
    /// Terrain is placed relative to it.
    pub eye: DVec3,
}

/// All that a tile's texels follow from, besides its casters.
#[derive(Clone, Copy, PartialEq)]
pub struct TileKey {
    pub tile: AtlasTile,
    /// The hash of the pipeline's commands that draw it.
    pub commands: u64,
    /// The view from the light.
    pub camera: Camera,
    /// A cascade's casters have the LODs of this camera's view.
    pub viewer: Option<(Camera, LodSelector)>,
    /// `None` if its casters are placed relative to the lamp.
    pub anchor: Option<Anchor>,
}

/// A material that a tile was drawn with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DrawnMaterial {
    pub id: MaterialId,
    pub revision: u32,
}

/// What some texels were drawn from.
#[derive(Clone)]
pub struct Drawing {
    pub key: TileKey,
    /// Sorted.
    pub materials: Vec<DrawnMaterial>,
    /// Up to here, no change has touched them.
    pub checked: ChangePosition,
}

#[derive(Clone)]
pub struct CachedTile {
    pub drawing: Drawing,
    pub has_tint: bool,
    /// Tells this drawing of the tile from all others. One that is planned later has a greater stamp.
    pub stamp: u64,
}

#[derive(Default)]
pub struct TileCache {
    /// By the first of their [leaves](AtlasTile::leaves). No two overlap.
    tiles: BTreeMap<u32, CachedTile>,
    last_stamp: u64,
}

impl TileCache {
    /// Returns what is held at a tile's corner, which may be a tile of another size.
    pub fn get_mut(&mut self, tile: AtlasTile) -> Option<&mut CachedTile> {
        self.tiles.get_mut(&tile.leaves().start)
    }

    pub fn new_stamp(&mut self) -> u64 {
        self.last_stamp += 1;
        self.last_stamp
    }

    /// Notes that a tile has been drawn over. `contents` is `None` if they cannot be used again.
    pub fn replace(&mut self, tile: AtlasTile, contents: Option<CachedTile>) {
        let leaves = tile.leaves();
        while let Some((&first, before)) = self.tiles.range(..leaves.end).next_back()
            && before.drawing.key.tile.leaves().end > leaves.start
        {
            self.tiles.remove(&first);
        }
        self.tiles.extend(contents.map(|contents| (leaves.start, contents)));
    }

    pub fn clear(&mut self) {
        self.tiles.clear();
    }
}
