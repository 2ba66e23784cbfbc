//! A grid of texels in copy-on-write tiles. Two clones share the tiles that neither has changed.

use bytemuck::{Pod, Zeroable};
use glam::IVec2;
use std::{ops::Index, sync::Arc};

/// The texels along a tile's side.
pub const TILE: i32 = 64;

pub type Tile = [Texel; (TILE * TILE) as usize];

/// The shader reads it as four bytes.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Texel {
    pub height: u16,
    /// The maximum over the cell that reaches from this texel to the next.
    pub max_height: u16,
}

#[derive(Clone)]
pub struct TiledGrid {
    pub size: IVec2,
    tiles_per_row: usize,
    tiles: Vec<Arc<Tile>>,
}

impl Index<IVec2> for TiledGrid {
    type Output = Texel;

    #[inline]
    fn index(&self, texel: IVec2) -> &Texel {
        &self.tile(texel)[index_in_tile(texel)]
    }
}

#[inline]
fn index_in_tile(texel: IVec2) -> usize {
    let offset = texel.as_usizevec2() % TILE as usize;
    offset.y * TILE as usize + offset.x
}

impl TiledGrid {
    pub fn new(size: IVec2) -> Self {
        let tiles = ((size + TILE - 1) / TILE).as_usizevec2();
        let blank = Arc::new([Texel::zeroed(); _]);
        Self { size, tiles_per_row: tiles.x, tiles: vec![blank; tiles.element_product()] }
    }

    #[inline]
    fn tile_index(&self, texel: IVec2) -> usize {
        let tile = texel.as_usizevec2() / TILE as usize;
        tile.y * self.tiles_per_row + tile.x
    }

    /// Returns the tile that holds a texel.
    #[inline]
    pub fn tile(&self, texel: IVec2) -> &Tile {
        &self.tiles[self.tile_index(texel)]
    }

    /// Writes one field of the texels of row `z`, with a value for each of `columns`.
    pub fn write_row(&mut self, z: i32, columns: &[i32], values: &[u16], field: impl Fn(&mut Texel) -> &mut u16) {
        let mut values = values.iter();
        for run in columns.chunk_by(|a, b| a / TILE == b / TILE) {
            let index = self.tile_index(IVec2::new(run[0], z));
            let tile = Arc::make_mut(&mut self.tiles[index]);
            for (&x, &value) in run.iter().zip(&mut values) {
                *field(&mut tile[index_in_tile(IVec2::new(x, z))]) = value;
            }
        }
    }

    /// Returns the tiles that it does not share with an older clone, each with its first texel.
    pub fn changed_tiles<'a>(&'a self, old: Option<&'a Self>) -> impl Iterator<Item = (IVec2, &'a Tile)> {
        let is_changed =
            move |&index: &usize| old.is_none_or(|old| !Arc::ptr_eq(&old.tiles[index], &self.tiles[index]));
        (0..self.tiles.len()).filter(is_changed).map(|index| {
            let tile = IVec2::new((index % self.tiles_per_row) as i32, (index / self.tiles_per_row) as i32);
            (TILE * tile, &*self.tiles[index])
        })
    }
}
