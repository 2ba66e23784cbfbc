//! Shares the A-buffer out among the picture's tiles. Each gets room for as many layers as can lie over one of its
//! pixels. If the tiles need more than there is, they are drawn in strips, each as large as the A-buffer can hold.

use glam::UVec2;

/// The side of a tile in pixels. `oit_records.wgsl` has the same number.
pub const TILE: u32 = 16;
/// The layers that are exact at any pixel.
const EXACT_LAYERS: u32 = 32;
/// The most layers that a tile has room for. Each has one to spare, since rounding can fold a face that is seen edge on.
pub const MAX_LAYERS: u32 = EXACT_LAYERS + 1;

/// A rectangle of pixels or of tiles, with the bottom row first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub start: UVec2,
    /// The corner past its last.
    pub end: UVec2,
}

impl Rect {
    pub fn size(self) -> UVec2 {
        self.end - self.start
    }

    pub fn area(self) -> u32 {
        self.size().element_product()
    }

    pub fn is_empty(self) -> bool {
        self.end.cmple(self.start).any()
    }

    pub fn overlaps(self, other: Self) -> bool {
        (self.start.cmplt(other.end) & other.start.cmplt(self.end)).all()
    }

    pub fn union(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// Pixels, and the most layers that one instance can put over each.
#[derive(Clone, Copy)]
pub struct Coverage {
    pub pixels: Rect,
    pub layers: u32,
}

/// What an A-buffer holds.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// The layers of all tiles together. It must be at least [`MAX_LAYERS`].
    pub layers: u32,
    /// The pixels of a strip's rectangle. It must be at least a tile's.
    pub pixels: u32,
}

/// A tile's part of the A-buffer, as `vzx_room` of `oit_records.wgsl` reads it.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct TileRoom {
    first_layer: u16,
    layers: u16,
}

/// Tiles that share the A-buffer at one time.
#[derive(Clone, Copy)]
pub struct Strip {
    pub pixels: Rect,
    layers: u32,
}

impl Strip {
    /// One pixel, for which every pipeline is compiled.
    pub const WARMUP: Self = Self { pixels: Rect { start: UVec2::ZERO, end: UVec2::ONE }, layers: 0 };

    fn joined(self, other: Self) -> Self {
        Self { pixels: self.pixels.union(other.pixels), layers: self.layers + other.layers }
    }

    fn fits(&self, capacity: Capacity) -> bool {
        self.layers <= capacity.layers && self.pixels.area() <= capacity.pixels
    }
}

pub struct Tiling {
    /// For each tile, row by row.
    pub rooms: Vec<TileRoom>,
    /// Their rectangles do not overlap.
    pub strips: Vec<Strip>,
}

/// Returns the tiles along each side of a picture.
pub fn grid(size: UVec2) -> UVec2 {
    (size + TILE - 1) / TILE
}

impl Tiling {
    /// For a picture of this size. A strip is whole rows of tiles, or else a part of a row that is too much for one.
    pub fn new(coverage: impl Iterator<Item = Coverage>, size: UVec2, capacity: Capacity) -> Self {
        let columns = grid(size).x as usize;
        let mut rooms = rooms_needed(coverage, grid(size));
        let mut strips = Vec::new();
        let mut open: Option<Strip> = None;
        for (y, row) in (0..).zip(rooms.chunks_mut(columns)) {
            let alone = |x: u32, room: &TileRoom| {
                let start = UVec2::new(x, y) * TILE;
                let pixels = Rect { start, end: (start + TILE).min(size) };
                let layers = u32::from(room.layers);
                (layers > 0).then_some(Strip { pixels, layers })
            };
            let tiles = (0..).zip(&*row).filter_map(|(x, room)| alone(x, room));
            let Some(whole_row) = tiles.reduce(Strip::joined) else { continue };
            strips.extend(open.take_if(|strip| !strip.joined(whole_row).fits(capacity)));
            for (x, room) in (0..).zip(row) {
                let Some(tile) = alone(x, room) else { continue };
                strips.extend(open.take_if(|strip| !strip.joined(tile).fits(capacity)));
                room.first_layer = open.map_or(0, |strip| strip.layers as u16);
                open = Some(open.map_or(tile, |strip| strip.joined(tile)));
            }
            strips.extend(open.take_if(|_| !whole_row.fits(capacity)));
        }
        strips.extend(open);
        Self { rooms, strips }
    }
}

/// Returns each tile's room, with no place yet.
///
/// Each rectangle marks only its four corners. Prefix sums along both axes then fill it in, as for a summed-area table.
fn rooms_needed(coverage: impl Iterator<Item = Coverage>, grid: UVec2) -> Vec<TileRoom> {
    let [columns, rows] = grid.to_array().map(|side| side as usize);
    let stride = columns + 1;
    let mut marks = vec![0; stride * (rows + 1)];
    for Coverage { pixels, layers } in coverage {
        let [low, high] = [pixels.start / TILE, self::grid(pixels.end)];
        for (x, y, sign) in [(low.x, low.y, 1), (high.x, low.y, -1), (low.x, high.y, -1), (high.x, high.y, 1)] {
            marks[y as usize * stride + x as usize] += sign * i64::from(layers);
        }
    }
    let mut rooms = Vec::with_capacity(columns * rows);
    let mut column_sums = vec![0; columns];
    for row in marks.chunks(stride).take(rows) {
        let mut row_sum = 0;
        rooms.extend(row.iter().zip(&mut column_sums).map(|(mark, layers)| {
            row_sum += mark;
            *layers += row_sum;
            let with_spare = if *layers > 0 { (*layers + 1).min(MAX_LAYERS.into()) } else { 0 };
            TileRoom { first_layer: 0, layers: with_spare as u16 }
        }));
    }
    rooms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tile_has_room_of_its_own_in_exactly_one_strip() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let size = UVec2::new(random.u32(1..200), random.u32(1..200));
            let capacity = Capacity { layers: random.u32(MAX_LAYERS..900), pixels: random.u32(TILE * TILE..30_000) };
            let count = random.usize(1..12);
            let rectangle = |_| {
                let [a, b] = [(); 2].map(|()| size.map(|side| random.u32(..side)));
                Coverage { pixels: Rect { start: a.min(b), end: a.max(b) + 1 }, layers: random.u32(1..20) }
            };
            let coverage: Vec<_> = (0..count).map(rectangle).collect();
            let Tiling { rooms, strips } = Tiling::new(coverage.iter().copied(), size, capacity);
            assert!(strips.iter().all(|strip| strip.pixels.area() <= capacity.pixels));
            let mut is_taken = vec![vec![false; capacity.layers as usize]; strips.len()];
            for (index, room) in (0..).zip(rooms) {
                let start = UVec2::new(index % grid(size).x, index / grid(size).x) * TILE;
                let tile = Rect { start, end: start + TILE };
                let layers: u32 = coverage.iter().filter(|it| it.pixels.overlaps(tile)).map(|it| it.layers).sum();
                if layers == 0 {
                    assert_eq!(room.layers, 0);
                    continue;
                }
                assert_eq!(u32::from(room.layers), layers.min(EXACT_LAYERS) + 1);
                let holders: Vec<_> = (0..strips.len()).filter(|&at| strips[at].pixels.overlaps(tile)).collect();
                let [strip] = holders[..] else { panic!("{tile:?} is in {holders:?}") };
                let own = &mut is_taken[strip][room.first_layer.into()..][..room.layers.into()];
                assert!(!own.contains(&true));
                own.fill(true);
            }
        }
    }
}
