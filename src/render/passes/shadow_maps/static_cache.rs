//! The depths of shadow maps' static casters, kept outside the atlas. A map that moving casters have changed, or that
//! another view has drawn over, is restored from them, and then only its moving casters are drawn. A texel holds the least
//! depth, which no order of drawing changes.
//!
//! Depths are kept only once a map is drawn for the second time with the same static casters. So a camera or a lamp that
//! moves costs no copy.

use super::cache::{Drawing, TileKey};
use rustc_hash::FxHashMap;

/// A map's entry goes when it has not been used for so many pictures.
const LIFETIME: u64 = 32;
/// The most depths that are kept, in pages of the atlas.
const MAX_PAGES: u64 = 16;

#[derive(Clone)]
pub struct StaticCasters {
    pub drawing: Drawing,
    /// `None` if the map has been drawn only once.
    pub depths: Option<wgpu::TextureView>,
    /// The picture in which it was last used.
    pub used_in: u64,
}

impl StaticCasters {
    fn texels(&self) -> u64 {
        self.depths.as_ref().map_or(0, |depths| u64::from(depths.texture().width()).pow(2))
    }
}

#[derive(Default)]
pub struct StaticCache {
    /// By the first of their tiles' leaves. Several views' cascades have the same tile.
    maps: FxHashMap<u32, Vec<StaticCasters>>,
    /// The texels that planned views will insert. A view and its reflections are all planned before the first is recorded.
    reserved: u64,
    /// The picture that those views belong to.
    picture: u64,
}

impl StaticCache {
    pub fn get_mut(&mut self, key: &TileKey) -> Option<&mut StaticCasters> {
        self.maps.get_mut(&key.tile.leaves().start)?.iter_mut().find(|known| known.drawing.key == *key)
    }

    pub fn insert(&mut self, casters: StaticCasters) {
        self.reserved = self.reserved.saturating_sub(casters.texels());
        let of_tile = self.maps.entry(casters.drawing.key.tile.leaves().start).or_default();
        of_tile.retain(|known| known.drawing.key != casters.drawing.key);
        of_tile.push(casters);
    }

    pub fn drop_unused(&mut self, picture: u64) {
        if std::mem::replace(&mut self.picture, picture) != picture {
            self.reserved = 0;
        }
        self.maps.retain(|_, of_tile| {
            of_tile.retain(|casters| casters.used_in + LIFETIME >= picture);
            !of_tile.is_empty()
        });
    }

    /// Returns how many more texels it may keep.
    pub fn room(&self, page_side: u32) -> u64 {
        let kept: u64 = self.maps.values().flatten().map(StaticCasters::texels).sum();
        (MAX_PAGES * u64::from(page_side).pow(2)).saturating_sub(kept + self.reserved)
    }

    /// Takes room for depths that are inserted once their view is recorded.
    pub fn reserve(&mut self, texels: u64) {
        self.reserved += texels;
    }

    pub fn clear(&mut self) {
        self.maps.clear();
    }
}
