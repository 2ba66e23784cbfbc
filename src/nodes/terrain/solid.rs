//! A heightfield as a [`Solid`], whose quadtree is its maximum mipmap. Space is the map's: texels, and heights of 0 to 1.
//!
//! Level 0 has the texels. Below it, a bilinear patch is divided until two triangles can stand for each part. Above
//! the mipmap's last level, a cell holds several copies of a periodic map.

use super::max_mipmap::{CORNERS, MAX_HEIGHT, MaxMipmap};
use crate::{
    model::bounds::Aabb,
    scene::solid::{Patch, Piece, SearchArea, Solid, add_polygon},
};
use glam::{DAffine3, DVec2, DVec3, I64Vec2, IVec2, Vec3Swizzles};
use vizir_formats::scene::terrain::TerrainMode;

/// How far the triangles may be from the ground: a quarter of the step between two stored heights.
const MAX_ERROR: f64 = 0.25 / MAX_HEIGHT;

/// The farthest texel of a periodic map whose finest cells can still be numbered.
const MAX_TEXEL: f64 = 1e15;

/// The corners of a cell, in the order in which they go round it.
const OUTLINE: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y];

fn point(ground: DVec2, height: f64) -> DVec3 {
    ground.extend(height).xzy()
}

/// The ground over one texel's cell.
struct Cell {
    corner: DVec2,
    /// At its [`CORNERS`].
    heights: [f64; 4],
}

impl Cell {
    fn above(&self, ground: DVec2) -> DVec3 {
        let [a, b, c, _] = self.heights;
        let DVec2 { x, y } = ground - self.corner;
        point(ground, a + (b - a) * x + (c - a) * y + self.twist() * x * y)
    }

    fn twist(&self) -> f64 {
        let [a, b, c, d] = self.heights;
        a - b - c + d
    }

    /// The corners of a patch of level 0 or below that lies in it.
    fn outline(&self, level: i32, cell: I64Vec2) -> [DVec3; 4] {
        OUTLINE.map(|corner| self.above((cell + corner.as_i64vec2()).as_dvec2() * 2f64.powi(level)))
    }
}

impl MaxMipmap {
    fn last_level(&self) -> i32 {
        self.levels.len() as i32 - 1
    }

    fn cell(&self, texel: I64Vec2) -> Cell {
        let in_map = texel.rem_euclid(self.size().as_i64vec2()).as_ivec2();
        Cell { corner: texel.as_dvec2(), heights: (self.corners(0, in_map).as_dvec4() / MAX_HEIGHT).into() }
    }

    /// Whether a texel's sides can be seen: those of a column, or of the map.
    fn has_walls(&self, texel: I64Vec2) -> bool {
        let is_at_rim = texel.min_element() == 0 || texel.cmpeq(self.size().as_i64vec2() - 1).any();
        self.mode == TerrainMode::Columns || !self.periodic && is_at_rim
    }

    /// Cells are numbered on through the copies of the map.
    fn patch(&self, level: i32, cell: I64Vec2) -> Piece {
        let size = self.size().as_dvec2();
        let bounds = if level <= 0 {
            let mut bounds: Aabb = self.cell(cell >> -level).outline(level, cell).into_iter().collect();
            if level == 0 && self.has_walls(cell) {
                bounds.min.y = 0.0;
            }
            bounds
        } else if level < self.last_level() {
            let grid = &self.levels[level as usize];
            let start = cell.div_euclid(grid.size.as_i64vec2()).as_dvec2() * size;
            let in_map = cell.rem_euclid(grid.size.as_i64vec2()).as_ivec2();
            let [low, high] = self.extent(level as usize, in_map).map(|side| start + side.as_dvec2());
            Aabb { min: point(low, 0.0), max: point(high, f64::from(grid[in_map].max_height) / MAX_HEIGHT) }
        } else {
            let side = size * 2f64.powi(level - self.last_level());
            let top = f64::from(self.root().max_height) / MAX_HEIGHT;
            Aabb { min: point(cell.as_dvec2() * side, 0.0), max: point((cell + 1).as_dvec2() * side, top) }
        };
        Piece::Patch(Patch { level, cell: cell.extend(0) }, bounds)
    }

    fn add_quarters(&self, level: i32, cell: I64Vec2, add: &mut dyn FnMut(Piece)) {
        for corner in CORNERS.map(|corner| corner.as_i64vec2()) {
            if !(1..=self.last_level()).contains(&level) {
                add(self.patch(level - 1, 2 * cell + corner));
                continue;
            }
            // The map's edge may cut a cell short.
            let [cells, finer_cells] = [level, level - 1].map(|level| self.levels[level as usize].size.as_i64vec2());
            let in_map = 2 * cell.rem_euclid(cells) + corner;
            if in_map.cmplt(finer_cells).all() {
                add(self.patch(level - 1, cell.div_euclid(cells) * finer_cells + in_map));
            }
        }
    }
}

impl Solid for MaxMipmap {
    fn node_from_grid(&self) -> DAffine3 {
        DAffine3::from_scale(point(self.size().as_dvec2().recip(), 1.0))
    }

    fn roots(&mut self, area: &SearchArea, add: &mut dyn FnMut(Piece)) {
        let size = self.size().as_dvec2();
        let limit = DVec2::splat(MAX_TEXEL);
        let copy_at = |corner: DVec3| (corner.xz().clamp(-limit, limit) / size).floor().as_i64vec2();
        // The nearest point of a periodic map is less than a period away.
        let [first, last] =
            if self.periodic { [copy_at(area.body.min) - 1, copy_at(area.body.max) + 1] } else { [I64Vec2::ZERO; 2] };
        let floor = OUTLINE.map(|corner| (first + corner.as_i64vec2() * (last + 1 - first)).as_dvec2() * size);
        add_polygon(floor.map(|corner| point(corner, 0.0)), add);
        let levels_up = ((last - first).max_element() / 2).max(1).ilog2() as i32;
        let [first, last] = [first >> levels_up, last >> levels_up];
        for z in first.y..=last.y {
            (first.x..=last.x).for_each(|x| add(self.patch(self.last_level() + levels_up, I64Vec2::new(x, z))));
        }
    }

    fn split(&mut self, Patch { level, cell }: Patch, add: &mut dyn FnMut(Piece)) {
        let cell = cell.truncate();
        if level > 0 {
            return self.add_quarters(level, cell, add);
        }
        let ground = self.cell(cell >> -level);
        let outline = ground.outline(level, cell);
        if level == 0 && self.has_walls(cell) {
            for [start, end] in [0, 1, 2, 3].map(|side| [outline[side], outline[(side + 1) % 4]]) {
                add_polygon([start, end, end.with_y(0.0), start.with_y(0.0)], add);
            }
        }
        // A diagonal is farthest from a bilinear patch at its middle, by a quarter of the twist.
        if ground.twist().abs() * 4f64.powi(level - 1) <= MAX_ERROR {
            add_polygon(outline, add);
        } else {
            self.add_quarters(level, cell, add);
        }
    }

    fn contains(&mut self, point: DVec3) -> bool {
        let ground = point.xz();
        let is_over_map = match self.periodic {
            true => ground.abs().max_element() < MAX_TEXEL,
            false => (ground.cmpge(DVec2::ZERO) & ground.cmplt(self.size().as_dvec2())).all(),
        };
        is_over_map && (0.0..=self.cell(ground.floor().as_i64vec2()).above(ground).y).contains(&point.y)
    }
}
