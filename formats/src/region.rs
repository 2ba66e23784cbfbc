//! One region of a `<Blocks>` store: a rhombus of knots from the floor up, and its file.

mod block;
mod file;
pub mod lattice;
mod slab;

pub use block::{Block, COATINGS, Coat, Fragment, GLUE_STRENGTHS};
pub use file::{RegionHeader, file_name, key_of};
pub use slab::Slab;

use glam::{IVec2, IVec3};
use lattice::{Cell, KINDS};
use slab::PLACES;
use std::sync::Arc;

/// The number of knots in a region along a, and along b.
pub const SIDE: i32 = 32;
/// The number of layers in a slab.
pub const SLAB_LAYERS: i32 = 8;
/// The number of layers in the world.
pub const LAYERS: i32 = 4096;
/// The greatest magnitude of a and b.
pub const MAX_COORDINATE: i32 = 1_000_000_000;

/// A region's coordinates: its first a and b, divided by [`SIDE`].
pub type Key = IVec2;

/// Returns the key of the region that holds a knot.
#[inline]
pub fn key(knot: IVec3) -> Key {
    knot.truncate() >> SIDE.ilog2()
}

/// Returns the place number of a knot's first block within its region. Divided by [`PLACES`], that gives its slab.
#[inline]
fn first_place(knot: IVec3) -> usize {
    (knot.z as usize * (SIDE * SIDE) as usize + column(knot)) * usize::from(KINDS)
}

#[inline]
fn column(knot: IVec3) -> usize {
    ((knot.y & (SIDE - 1)) * SIDE + (knot.x & (SIDE - 1))) as usize
}

fn cell(key: Key, place: usize) -> Cell {
    let knot = (place / usize::from(KINDS)) as i32;
    let local = IVec3::new(knot % SIDE, knot / SIDE % SIDE, knot / (SIDE * SIDE));
    Cell { knot: local + (key * SIDE).extend(0), kind: (place % usize::from(KINDS)) as u8 }
}

/// The blocks of one region. Methods take world coordinates, and use them modulo [`SIDE`]. A clone shares the slabs
/// until either is changed.
#[derive(Clone, Debug)]
pub struct Region {
    slabs: Vec<Option<Arc<Slab>>>,
    /// For each column of knots, the layer above its highest block.
    heights: Vec<u16>,
    /// The places that have changed, so that blocks at or beside them may fall.
    unsettled: Vec<u32>,
}

impl Default for Region {
    fn default() -> Self {
        Self { slabs: Vec::new(), heights: vec![0; (SIDE * SIDE) as usize], unsettled: Vec::new() }
    }
}

impl Region {
    /// Returns a slab by its number, or `None` if it is known to be empty.
    #[inline]
    pub fn slab(&self, number: i32) -> Option<&Slab> {
        self.slabs.get(number as usize)?.as_deref()
    }

    /// The place of a knot's first block within its slab.
    #[inline]
    pub fn place_in_slab(knot: IVec3) -> usize {
        first_place(knot.with_z(knot.z & (SLAB_LAYERS - 1)))
    }

    /// Returns a cell's block. Cells below the floor or above the highest layer are empty.
    #[inline]
    pub fn get(&self, Cell { knot, kind }: Cell) -> &Block {
        let Some(slab) = self.slab(knot.z >> SLAB_LAYERS.ilog2()) else { return &Block::EMPTY };
        &slab.palette[slab.index(Self::place_in_slab(knot) + usize::from(kind))]
    }

    /// Replaces a cell's block. The cell must be within the world's layers.
    pub fn set(&mut self, Cell { knot, kind }: Cell, block: &Block) {
        let number = (knot.z / SLAB_LAYERS) as usize;
        let is_empty = block.present() == 0;
        self.slabs.resize(self.slabs.len().max(number + 1), None);
        let slab = Arc::make_mut(self.slabs[number].get_or_insert_default());
        slab.set(Self::place_in_slab(knot) + usize::from(kind), if is_empty { &Block::EMPTY } else { block });
        let height = self.height(knot);
        self.heights[column(knot)] =
            if is_empty { self.column_height(knot, height) } else { height.max(knot.z + 1) as u16 };
    }

    /// Finds the height of a knot's column, which is known to be at most `max_height`.
    fn column_height(&self, knot: IVec3, max_height: i32) -> u16 {
        let is_used = |&h: &i32| (0..KINDS).any(|kind| self.get(Cell { knot: knot.with_z(h), kind }).present() != 0);
        (0..max_height).rev().find(is_used).map_or(0, |h| h as u16 + 1)
    }

    fn recompute_heights(&mut self) {
        let max_height = self.slabs.len() as i32 * SLAB_LAYERS;
        self.heights =
            (0..SIDE * SIDE).map(|at| self.column_height(IVec3::new(at % SIDE, at / SIDE, 0), max_height)).collect();
    }

    /// The layer above the highest block of a knot's column.
    #[inline]
    pub fn height(&self, knot: IVec3) -> i32 {
        self.heights[column(knot)].into()
    }

    /// The layer above its highest block.
    pub fn top(&self) -> i32 {
        self.heights.iter().fold(0, |top, &height| top.max(height)).into()
    }

    /// Marks a cell as unsettled: blocks at or beside it may fall. [`Region::compact`] should follow the last call.
    pub fn unsettle(&mut self, cell: Cell) {
        self.unsettled.push(first_place(cell.knot) as u32 + u32::from(cell.kind));
    }

    /// Removes duplicates from the unsettled cells, and the slabs above the highest block.
    pub fn compact(&mut self) {
        self.unsettled.sort();
        self.unsettled.dedup();
        self.slabs.truncate(((self.top() + SLAB_LAYERS - 1) / SLAB_LAYERS) as usize);
    }

    /// Whether any cell is unsettled.
    pub fn has_unsettled(&self) -> bool {
        !self.unsettled.is_empty()
    }

    /// Removes and returns the unsettled cells. `key` is the region's own.
    pub fn take_unsettled(&mut self, key: Key) -> impl Iterator<Item = Cell> + use<> {
        std::mem::take(&mut self.unsettled).into_iter().map(move |place| cell(key, place as usize))
    }

    /// Returns the cells that differ from an older version of the region, grouped by slab.
    pub fn differences(&self, old: &Self, key: Key) -> impl Iterator<Item = Vec<Cell>> {
        let empty = Slab::default();
        let each = (0..self.slabs.len().max(old.slabs.len())).map(move |number| {
            let [new, old] = [self, old].map(|region| region.slab(number as i32).unwrap_or(&empty));
            let places = if std::ptr::eq(new, old) { Vec::new() } else { new.differences(old) };
            places.into_iter().map(|place| cell(key, number * PLACES + place)).collect::<Vec<_>>()
        });
        each.filter(|cells| !cells.is_empty())
    }

    /// The memory that the region uses, in bytes.
    pub fn bytes(&self) -> usize {
        let lists = size_of_val(&self.slabs[..]) + size_of_val(&self.heights[..]) + size_of_val(&self.unsettled[..]);
        size_of::<Self>() + lists + self.slabs.iter().flatten().map(|slab| slab.bytes()).sum::<usize>()
    }
}
