//! The hierarchy of heights. Each level has half the texels of the one before along each side, down to a single one.
//!
//! A cell of level L is 2^L texels wide, unless the map's edge cuts it short. Its texel holds the mean height there,
//! which is drawn in the distance, and the greatest, by which rays skip it.

use super::grid::{Grid, Texel};
use glam::{IVec2, Vec2, Vec4};
use rayon::prelude::*;
use std::sync::Arc;
use vizir_formats::{scene::terrain::Mode, texture::Heights};

/// The stored height of the node's top.
pub const FULL: f64 = u16::MAX as f64;

/// The corners of a cell.
pub const CORNERS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

/// Columns and rows, of which every crossing is meant.
pub type Area = [Vec<i32>; 2];

/// A clone shares all until one of them is changed.
#[derive(Clone)]
pub struct Levels {
    pub grids: Arc<Vec<Grid>>,
    pub mode: Mode,
    pub periodic: bool,
}

/// The value at a point of the unit square, from those at its [`CORNERS`].
#[inline]
pub fn bilinear(corners: Vec4, Vec2 { x, y }: Vec2) -> f32 {
    let (near, far) = (corners.x + (corners.y - corners.x) * x, corners.z + (corners.w - corners.z) * x);
    near + (far - near) * y
}

impl Levels {
    pub fn new(heights: &Heights, mode: Mode, periodic: bool) -> Self {
        let size = IVec2::from(heights.size.map(|side| side as i32));
        let sizes = std::iter::successors(Some(size), |&size| (size != IVec2::ONE).then(|| (size + 1) / 2));
        let mut levels = Self { grids: Arc::new(sizes.map(Grid::new).collect()), mode, periodic };
        levels.change([0, 1].map(|axis| (0..size[axis]).collect()), |at, _| {
            heights.values[(at.y * size.x + at.x) as usize]
        });
        levels
    }

    /// The map's, in texels.
    #[inline]
    pub fn size(&self) -> IVec2 {
        self.grids[0].size
    }

    /// The one texel of the last level.
    pub fn whole(&self) -> Texel {
        self.grids[self.grids.len() - 1][IVec2::ZERO]
    }

    /// The texel of a grid of `size` that stands for one which may lie outside it.
    #[inline]
    pub fn wrap(&self, at: IVec2, size: IVec2) -> IVec2 {
        if (at.x as u32) < size.x as u32 && (at.y as u32) < size.y as u32 {
            at
        } else if self.periodic {
            at.rem_euclid(size)
        } else {
            at.clamp(IVec2::ZERO, size - 1)
        }
    }

    #[inline]
    pub fn height(&self, level: usize, at: IVec2) -> u16 {
        let grid = &self.grids[level];
        grid[self.wrap(at, grid.size)].height
    }

    /// The heights at a cell's [`CORNERS`].
    #[inline]
    pub fn corners(&self, level: usize, cell: IVec2) -> Vec4 {
        let at = |corner: usize| f32::from(self.height(level, cell + CORNERS[corner]));
        if self.mode == Mode::Columns { Vec4::splat(at(0)) } else { Vec4::new(at(0), at(1), at(2), at(3)) }
    }

    /// Where a cell starts and ends, in the map's texels.
    #[inline]
    pub fn extent(&self, level: usize, cell: IVec2) -> [IVec2; 2] {
        [cell << level as i32, ((cell + 1) << level as i32).min(self.size())]
    }

    /// Gives each texel of an area within the map a new height, worked out from its place and its old one.
    pub fn change(&mut self, area: Area, height: impl Fn(IVec2, u16) -> u16 + Sync) {
        self.rewrite(0, &area, |it| &mut it.height, |levels, at| height(at, levels.height(0, at)));
        let mut areas = vec![area];
        for level in 1..self.grids.len() {
            areas.push(self.near(level - 1, &areas[level - 1], |index| [index / 2]));
            self.rewrite(level, &areas[level], |it| &mut it.height, |levels, at| levels.mean(level, at));
        }
        for level in 0..self.grids.len() {
            let size = self.grids[level].size;
            let mut area = match areas.get(level + 1) {
                Some(coarser) => self.near(level + 1, coarser, |index| [2 * index, 2 * index + 1]),
                None => [vec![0], vec![0]],
            };
            (0..2).for_each(|axis| area[axis].retain(|&index| index < size[axis]));
            self.rewrite(level, &area, |it| &mut it.top, |levels, at| levels.top(level, at));
        }
    }

    /// What `map` makes of the columns and rows of an area and those next to them.
    fn near<const N: usize>(&self, level: usize, area: &Area, map: impl Fn(i32) -> [i32; N]) -> Area {
        [0, 1].map(|axis| {
            let wrap = |index| self.wrap(IVec2::splat(index), self.grids[level].size)[axis];
            let mut all: Vec<_> = area[axis].iter().flat_map(|it| it - 1..=it + 1).map(wrap).flat_map(&map).collect();
            all.sort_unstable();
            all.dedup();
            all
        })
    }

    fn rewrite(
        &mut self,
        level: usize,
        [xs, zs]: &Area,
        field: impl Fn(&mut Texel) -> &mut u16,
        value: impl Fn(&Self, IVec2) -> u16 + Sync,
    ) {
        // A small edit is done before another thread would wake.
        let rows = zs.par_iter().with_min_len(1 + 20_000 / xs.len().max(1));
        let rows: Vec<Vec<u16>> = rows.map(|&z| xs.iter().map(|&x| value(self, IVec2::new(x, z))).collect()).collect();
        let grid = &mut Arc::make_mut(&mut self.grids)[level];
        zs.iter().zip(rows).for_each(|(&z, row)| grid.write((xs, z), &row, &field));
    }

    fn mean(&self, level: usize, at: IVec2) -> u16 {
        // A column stands after its texel, and a smooth hill around it.
        let (weights, mut sum) = (if self.mode == Mode::Columns { [0, 2, 2] } else { [1, 2, 1] }, 8);
        for z in 0..3 {
            for x in 0..3 {
                let height = self.height(level - 1, 2 * at + IVec2::new(x, z) - 1);
                sum += weights[x as usize] * weights[z as usize] * u32::from(height);
            }
        }
        (sum / 16) as u16
    }

    /// The greatest height that a cell is ever drawn with: by a finer level, by its own, or fading into the next.
    fn top(&self, level: usize, cell: IVec2) -> u16 {
        let mut top = self.corners(level, cell).max_element();
        if level + 1 < self.grids.len() {
            let (coarse, [start, end]) = (self.corners(level + 1, cell >> 1), self.extent(level + 1, cell >> 1));
            let [low, high] = self.extent(level, cell).map(|it| (it - start).as_vec2() / (end - start).as_vec2());
            for corner in [low, Vec2::new(high.x, low.y), Vec2::new(low.x, high.y), high] {
                top = top.max(bilinear(coarse, corner));
            }
        }
        let finer = level.checked_sub(1).map(|finer| &self.grids[finer]);
        let within = finer.map(|grid| CORNERS.map(|corner| grid[(2 * cell + corner).min(grid.size - 1)].top));
        within.into_iter().flatten().fold((top + 0.99) as u16, u16::max)
    }
}
