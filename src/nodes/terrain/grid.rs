//! Texels in tiles, so that copies share all that has not been changed since they parted.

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
    /// Nothing is higher in the cell that reaches from here to the next texel.
    pub top: u16,
}

#[derive(Clone)]
pub struct Grid {
    pub size: IVec2,
    /// The tiles in a row.
    across: usize,
    tiles: Vec<Arc<Tile>>,
}

impl Index<IVec2> for Grid {
    type Output = Texel;

    #[inline]
    fn index(&self, at: IVec2) -> &Texel {
        let (tile, within) = self.place(at);
        &self.tiles[tile][within]
    }
}

impl Grid {
    pub fn new(size: IVec2) -> Self {
        let tiles = ((size + TILE - 1) / TILE).as_usizevec2();
        let blank = Arc::new([Texel::zeroed(); _]);
        Self { size, across: tiles.x, tiles: vec![blank; tiles.element_product()] }
    }

    #[inline]
    fn place(&self, at: IVec2) -> (usize, usize) {
        let (x, z, side) = (at.x as usize, at.y as usize, TILE as usize);
        (z / side * self.across + x / side, z % side * side + x % side)
    }

    /// The tile that holds a texel.
    pub fn tile(&self, at: IVec2) -> &Tile {
        &self.tiles[self.place(at).0]
    }

    /// Puts a value into the texels of row `z` at the columns `xs`.
    pub fn write(&mut self, (xs, z): (&[i32], i32), values: &[u16], field: impl Fn(&mut Texel) -> &mut u16) {
        let mut values = values.iter();
        for run in xs.chunk_by(|a, b| a / TILE == b / TILE) {
            let (tile, start) = self.place(IVec2::new(run[0] / TILE * TILE, z));
            let row = &mut Arc::make_mut(&mut self.tiles[tile])[start..];
            run.iter().zip(&mut values).for_each(|(x, value)| *field(&mut row[(x % TILE) as usize]) = *value);
        }
    }

    /// The tiles that it does not share with an older copy, each with its first texel.
    pub fn changes<'a>(&'a self, old: Option<&'a Self>) -> impl Iterator<Item = (IVec2, &'a Tile)> {
        let is_new = move |&(index, tile): &(usize, _)| old.is_none_or(|old| !Arc::ptr_eq(&old.tiles[index], tile));
        let corner = |index: usize| TILE * IVec2::new((index % self.across) as i32, (index / self.across) as i32);
        self.tiles.iter().enumerate().filter(is_new).map(move |(index, tile)| (corner(index), &**tile))
    }
}
