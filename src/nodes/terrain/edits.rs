//! The edits of a terrain as a value: the tiles whose heights are no longer those of its height map.

use super::{
    max_mipmap::MaxMipmap,
    tiled_grid::{TILE, Tile, TiledGrid},
};
use crate::scene::node_state::NodeStateSnapshot;
use glam::IVec2;
use std::{collections::BTreeMap, sync::Arc};
use vizir_formats::{Result, blob::Blob};

/// By each tile's first texel. A blob has its heights row by row, in 16 bits with the low byte first.
type EditedTiles = BTreeMap<[i32; 2], Blob>;

#[derive(Clone)]
pub struct Edits {
    /// The finest level as it was loaded. It shares the tiles that have not been edited.
    original: TiledGrid,
    /// The finest level as of the last snapshot, so that only the tiles edited since then are encoded for the next.
    last_seen: TiledGrid,
    tiles: EditedTiles,
}

fn encode(tile: &Tile) -> Blob {
    Blob::new(tile.iter().flat_map(|texel| texel.height.to_le_bytes()).collect::<Arc<[u8]>>())
}

impl Edits {
    pub fn new(mipmap: &MaxMipmap) -> Self {
        Self { original: mipmap.levels[0].clone(), last_seen: mipmap.levels[0].clone(), tiles: EditedTiles::new() }
    }

    fn sync(&mut self, mipmap: &MaxMipmap) {
        for (corner, tile) in mipmap.levels[0].changed_tiles(Some(&self.last_seen)) {
            let blob = encode(tile);
            if blob == encode(self.original.tile(corner)) {
                self.tiles.remove(&corner.to_array());
            } else {
                self.tiles.insert(corner.to_array(), blob);
            }
        }
        self.last_seen = mipmap.levels[0].clone();
    }

    pub fn snapshot(&mut self, mipmap: &MaxMipmap) -> Result<NodeStateSnapshot> {
        self.sync(mipmap);
        NodeStateSnapshot::new(&Vec::from_iter(self.tiles.keys()), self.tiles.values().cloned().collect())
    }

    pub fn restore(&mut self, mipmap: &mut MaxMipmap, snapshot: &NodeStateSnapshot) -> Result<()> {
        self.sync(mipmap);
        let corners: Vec<[i32; 2]> = snapshot.data()?;
        let mut wanted: EditedTiles = corners.into_iter().zip(snapshot.blobs.iter().cloned()).collect();
        for &corner in self.tiles.keys() {
            wanted.entry(corner).or_insert_with(|| encode(self.original.tile(corner.into())));
        }
        for (corner, blob) in wanted.into_iter().filter(|(corner, blob)| self.tiles.get(corner) != Some(blob)) {
            let bytes = blob.bytes()?;
            let heights = bytes.as_chunks::<2>().0;
            let corner = IVec2::from(corner);
            let area = [0, 1].map(|axis| (corner[axis].max(0)..mipmap.size()[axis]).take(TILE as usize).collect());
            mipmap.set_heights(area, |texel, old| {
                let offset = texel - corner;
                heights.get((offset.y * TILE + offset.x) as usize).map_or(old, |&height| u16::from_le_bytes(height))
            });
        }
        Ok(())
    }
}
