//! Cuts the part of the picture that needs the A-buffer into horizontal strips, each as high as that can hold.

use super::{
    a_buffer::{self, PixelRect},
    overlap::Footprint,
};
use crate::render::device::target::RenderTarget;
use glam::UVec2;

/// The side of the tiles in which fragments are counted beforehand, in pixels.
const TILE: u32 = 16;

#[derive(Clone, Copy)]
pub struct Strip {
    pub rect: PixelRect,
    /// The most fragments that one of its pixels can get.
    pub max_fragments: u32,
}

impl Strip {
    /// One pixel that may overflow, so that every pipeline is needed.
    pub const WARMUP: Self = Self { rect: PixelRect { x: 0, y: 0, width: 1, height: 1 }, max_fragments: u32::MAX };

    pub fn crosses(&self, footprint: &Footprint) -> bool {
        footprint.start.y < self.rect.y + self.rect.height && footprint.end.y > self.rect.y
    }

    /// Returns the strip that holds this one and the next, if that starts where this one ends.
    fn joined(&self, next: &Self) -> Option<Self> {
        let x = self.rect.x.min(next.rect.x);
        let width = (self.rect.x + self.rect.width).max(next.rect.x + next.rect.width) - x;
        let rect = PixelRect { x, y: self.rect.y, width, height: self.rect.height + next.rect.height };
        let max_fragments = self.max_fragments.max(next.max_fragments);
        (self.rect.y + self.rect.height == next.rect.y).then_some(Self { rect, max_fragments })
    }
}

/// Strips that cover all the footprints.
pub fn cover(footprints: &[Footprint], target: &RenderTarget) -> Vec<Strip> {
    let end = footprints.iter().fold(UVec2::ZERO, |end, footprint| end.max(footprint.end));
    // Any count past the slots of a pixel means the same.
    let saturation = a_buffer::max_slots(target.format.samples) + 1;
    let fits = |strip: &Strip| a_buffer::fits(strip.rect.pixels(), strip.max_fragments, target);
    let mut strips: Vec<Strip> = Vec::new();
    for (tile_row, counts) in (0..).zip(fragments_per_tile(footprints, end, saturation)) {
        let is_covered = |&count: &i64| count > 0;
        let Some((first, last)) = counts.iter().position(is_covered).zip(counts.iter().rposition(is_covered)) else {
            continue;
        };
        let x = first as u32 * TILE;
        let width = (last as u32 * TILE + TILE).min(end.x) - x;
        let max_fragments = counts.iter().max().map_or(0, |&count| count.min(saturation.into()) as u32);
        for y in tile_row * TILE..(tile_row * TILE + TILE).min(end.y) {
            let row = Strip { rect: PixelRect { x, y, width, height: 1 }, max_fragments };
            match strips.last_mut().and_then(|last| Some((last.joined(&row).filter(fits)?, last))) {
                Some((joined, last)) => *last = joined,
                None => strips.push(row),
            }
        }
    }
    strips
}

/// Returns the most fragments of a pixel in each tile, row by row.
///
/// Each footprint marks only its four corners. Prefix sums along both axes then fill it in, as for a summed-area table.
fn fragments_per_tile(footprints: &[Footprint], end: UVec2, saturation: u32) -> Vec<Vec<i64>> {
    let [columns, rows] = end.to_array().map(|side| side.div_ceil(TILE) as usize + 1);
    let mut tiles = vec![vec![0; columns]; rows];
    for footprint in footprints {
        let low = footprint.start / TILE;
        let high = (footprint.end + TILE - 1) / TILE;
        for (x, y, sign) in [(low.x, low.y, 1), (high.x, low.y, -1), (low.x, high.y, -1), (high.x, high.y, 1)] {
            tiles[y as usize][x as usize] += sign * i64::from(footprint.max_fragments.min(saturation));
        }
    }
    let mut column_sums = vec![0; columns];
    for row in &mut tiles {
        let mut row_sum = 0;
        for (tile, column_sum) in row.iter_mut().zip(&mut column_sums) {
            row_sum += *tile;
            *column_sum += row_sum;
            *tile = *column_sum;
        }
    }
    tiles
}
