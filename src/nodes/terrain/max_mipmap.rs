//! A heightfield's maximum mipmap (Tevs, Ihrke and Seidel 2008). Each level has half the texels of the one before along
//! each side, down to a single one.
//!
//! A cell of level L is 2^L texels wide, unless the map's edge cuts it short. Its texel holds the maximum height there, by
//! which rays skip it, and the mean height, which is drawn in the distance.

use super::tiled_grid::{Texel, TiledGrid};
use glam::{IVec2, Vec2, Vec4};
use rayon::prelude::*;
use std::sync::Arc;
use vizir_formats::{scene::terrain::TerrainMode, texture::HeightMap};

/// The stored value of the node's top.
pub const MAX_HEIGHT: f64 = u16::MAX as f64;

/// The corners of a cell.
pub const CORNERS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

/// The fewest texels that are worth a thread: fewer are done before it would wake.
const MIN_TEXELS_PER_THREAD: usize = 20_000;

/// The texels in which some columns cross some rows, as the indices along each axis.
pub type Area = [Vec<i32>; 2];

/// A clone is copied on write, tile by tile.
#[derive(Clone)]
pub struct MaxMipmap {
    pub levels: Arc<Vec<TiledGrid>>,
    pub mode: TerrainMode,
    pub periodic: bool,
}

/// Interpolates the values at the [`CORNERS`] of the unit square.
#[inline]
fn bilinear(corners: Vec4, at: Vec2) -> f32 {
    let near = corners.x + (corners.y - corners.x) * at.x;
    let far = corners.z + (corners.w - corners.z) * at.x;
    near + (far - near) * at.y
}

impl MaxMipmap {
    pub fn new(heights: &HeightMap, mode: TerrainMode, periodic: bool) -> Self {
        let size = IVec2::from(heights.size.map(|side| side as i32));
        let sizes = std::iter::successors(Some(size), |&size| (size != IVec2::ONE).then(|| (size + 1) / 2));
        let mut mipmap = Self { levels: Arc::new(sizes.map(TiledGrid::new).collect()), mode, periodic };
        let whole_map = [0, 1].map(|axis| (0..size[axis]).collect());
        mipmap.set_heights(whole_map, |texel, _| heights.values[(texel.y * size.x + texel.x) as usize]);
        mipmap
    }

    /// Returns the size of the finest level, in texels.
    #[inline]
    pub fn size(&self) -> IVec2 {
        self.levels[0].size
    }

    /// Returns the one texel of the coarsest level.
    pub fn root(&self) -> Texel {
        self.levels[self.levels.len() - 1][IVec2::ZERO]
    }

    /// Brings a texel into a grid of `size`: by wrapping on periodic terrain, and else by clamping.
    #[inline]
    pub fn wrap(&self, texel: IVec2, size: IVec2) -> IVec2 {
        if (texel.x as u32) < size.x as u32 && (texel.y as u32) < size.y as u32 {
            texel
        } else if self.periodic {
            texel.rem_euclid(size)
        } else {
            texel.clamp(IVec2::ZERO, size - 1)
        }
    }

    #[inline]
    pub fn height(&self, level: usize, texel: IVec2) -> u16 {
        let grid = &self.levels[level];
        grid[self.wrap(texel, grid.size)].height
    }

    /// Returns the heights at a cell's [`CORNERS`].
    #[inline]
    pub fn corners(&self, level: usize, cell: IVec2) -> Vec4 {
        let at = |corner: usize| f32::from(self.height(level, cell + CORNERS[corner]));
        if self.mode == TerrainMode::Columns { Vec4::splat(at(0)) } else { Vec4::new(at(0), at(1), at(2), at(3)) }
    }

    /// Returns where a cell starts and ends, in texels of the finest level.
    #[inline]
    pub fn extent(&self, level: usize, cell: IVec2) -> [IVec2; 2] {
        [cell << level as i32, ((cell + 1) << level as i32).min(self.size())]
    }

    /// Sets the heights of an area within the map, and updates the cells above it. `new_height` gets each texel and its
    /// old height.
    pub fn set_heights(&mut self, area: Area, new_height: impl Fn(IVec2, u16) -> u16 + Sync) {
        self.fill(0, &area, |texel| &mut texel.height, |mipmap, cell| new_height(cell, mipmap.height(0, cell)));
        let mut areas = vec![area];
        for level in 1..self.levels.len() {
            areas.push(self.dilate(level - 1, &areas[level - 1], |index| [index / 2]));
            self.fill(level, &areas[level], |texel| &mut texel.height, |mipmap, cell| mipmap.mean_height(level, cell));
        }
        for level in 0..self.levels.len() {
            let size = self.levels[level].size;
            let mut area = match areas.get(level + 1) {
                Some(coarser) => self.dilate(level + 1, coarser, |index| [2 * index, 2 * index + 1]),
                None => [vec![0], vec![0]],
            };
            (0..2).for_each(|axis| area[axis].retain(|&index| index < size[axis]));
            self.fill(level, &area, |texel| &mut texel.max_height, |mipmap, cell| mipmap.max_height(level, cell));
        }
    }

    /// Widens an area of a level by one texel, and takes its indices to another level.
    fn dilate<const N: usize>(&self, level: usize, area: &Area, to_other_level: impl Fn(i32) -> [i32; N]) -> Area {
        [0, 1].map(|axis| {
            let wrap = |index| self.wrap(IVec2::splat(index), self.levels[level].size)[axis];
            let widened = area[axis].iter().flat_map(|index| index - 1..=index + 1).map(wrap);
            let mut indices: Vec<_> = widened.flat_map(&to_other_level).collect();
            indices.sort_unstable();
            indices.dedup();
            indices
        })
    }

    /// Computes a value for each texel of an area, and then writes them all to one field.
    fn fill(
        &mut self,
        level: usize,
        area: &Area,
        field: impl Fn(&mut Texel) -> &mut u16,
        value: impl Fn(&Self, IVec2) -> u16 + Sync,
    ) {
        let [columns, rows] = area;
        let row_values = |&z: &i32| columns.iter().map(|&x| value(self, IVec2::new(x, z))).collect();
        let rows_per_thread = 1 + MIN_TEXELS_PER_THREAD / columns.len().max(1);
        let values: Vec<Vec<u16>> = rows.par_iter().with_min_len(rows_per_thread).map(row_values).collect();
        let grid = &mut Arc::make_mut(&mut self.levels)[level];
        for (&z, row) in rows.iter().zip(values) {
            grid.write_row(z, columns, &row, &field);
        }
    }

    /// Downsamples the finer level: by a box filter for columns, which stand after their texels, and else by a tent.
    fn mean_height(&self, level: usize, cell: IVec2) -> u16 {
        let weights = if self.mode == TerrainMode::Columns { [0, 2, 2] } else { [1, 2, 1] };
        let mut sum = 0;
        for z in 0..3 {
            for x in 0..3 {
                let height = self.height(level - 1, 2 * cell + IVec2::new(x, z) - 1);
                sum += weights[x as usize] * weights[z as usize] * u32::from(height);
            }
        }
        ((sum + 8) / 16) as u16
    }

    /// Returns the greatest height that a cell is ever drawn with: by a finer level, by its own, or fading into the next.
    fn max_height(&self, level: usize, cell: IVec2) -> u16 {
        let mut max = self.corners(level, cell).max_element();
        if level + 1 < self.levels.len() {
            let parent_corners = self.corners(level + 1, cell >> 1);
            let [start, end] = self.extent(level + 1, cell >> 1);
            let [low, high] = self.extent(level, cell).map(|side| (side - start).as_vec2() / (end - start).as_vec2());
            for corner in [low, Vec2::new(high.x, low.y), Vec2::new(low.x, high.y), high] {
                max = max.max(bilinear(parent_corners, corner));
            }
        }
        let finer = level.checked_sub(1).map(|finer| &self.levels[finer]);
        let children = finer.map(|grid| CORNERS.map(|corner| grid[(2 * cell + corner).min(grid.size - 1)].max_height));
        children.into_iter().flatten().fold((max + 0.99) as u16, u16::max)
    }
}
