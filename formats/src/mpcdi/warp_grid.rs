//! Brings the warps of different writers into the one form of [`Maps::points`](super::Maps::points).
//!
//! PFM's rows run from the bottom, as Scalable's MPCDI library has them, but PyMPCDI and SGCT read them from the top.
//! And where the first two have the point that a place shows, SGCT has the offset by which a point moves.

use super::{Window, grid::Grid};
use crate::keyword::keywords;
use glam::{DVec2, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

keywords! {
    /// The order of a warp's rows.
    RowOrder {
        /// Whichever does not mirror the picture.
        Unmirrored,
        TopFirst,
        BottomFirst,
    }
}

keywords! {
    /// Which way Y runs in a region and in the points of a flat warp.
    VerticalAxis {
        Up,
        Down,
    }
}

/// What a screens file says of an MPCDI file, where that does not.
#[derive(Clone, Copy, Default)]
pub struct Conventions {
    pub rows: RowOrder,
    pub axis: VerticalAxis,
    /// The exponent of the projectors' response.
    pub gamma: Option<f32>,
}

/// Coordinates beyond this are no measurements.
const MAX_COORDINATE: f32 = 1e9;

/// Returns the warp that changes nothing.
pub fn identity() -> Grid {
    let values = [[0.0, 1.0], [1.0, 1.0], [0.0, 0.0], [1.0, 0.0]].map(|[x, y]| Vec4::new(x, y, 0.0, 1.0));
    Grid { size: [2; 2], values: values.into(), is_per_pixel: false }
}

/// `metres` is the unit of a warp whose points are in space.
pub fn normalise(mut grid: Grid, metres: Option<f64>, conventions: Conventions) -> Result<Grid, &'static str> {
    for value in &mut grid.values {
        // The third channel of a flat warp is an error, or no number. In space, writers leave unmeasured points at 0.
        let point = metres.map_or(value.xy().extend(0.0), |metres| value.xyz() * metres as f32);
        let is_measured =
            point.abs().cmplt(Vec3::splat(MAX_COORDINATE)).all() && (metres.is_none() || point != Vec3::ZERO);
        *value = if is_measured { point.extend(1.0) } else { Vec4::ZERO };
    }
    let sum: glam::DVec4 = grid.values.iter().map(|value| value.as_dvec4()).sum();
    if grid.size.contains(&1) || sum.w < 4.0 {
        return Err("the warp needs at least 2 by 2 points that are numbers");
    }
    // A flat warp's points lie around the middle of the picture, and offsets around 0.
    let has_offsets = metres.is_none() && (sum.xy() / sum.w).abs().max_element() < 0.2;
    if metres.is_none() && conventions.axis == VerticalAxis::Down {
        let top = if has_offsets { 0.0 } else { 1.0 };
        grid.values.iter_mut().for_each(|value| value.y = top * value.w - value.y);
    }
    let is_bottom_first = match conventions.rows {
        RowOrder::Unmirrored => !has_offsets && is_mirrored(&grid, metres.is_some()),
        order => order == RowOrder::BottomFirst,
    };
    if is_bottom_first {
        grid.values = grid.values.rchunks(grid.size[0] as usize).flatten().copied().collect();
    }
    Ok(if has_offsets { inverse_of_offsets(&grid) } else { grid })
}

/// Returns whether the grid's cells, taken row by row from the top, turn their backs on a viewer at the origin.
fn is_mirrored(grid: &Grid, is_in_space: bool) -> bool {
    let cells = grid.places().filter(|&[column, row]| column + 1 < grid.size[0] && row > 0);
    let facing = cells.map(|[column, row]| {
        let [corner, right, above] = [[column, row], [column + 1, row], [column, row - 1]].map(|place| grid.at(place));
        let normal = (right - corner).xyz().cross((above - corner).xyz()) * corner.w * right.w * above.w;
        f64::from(normal.dot(if is_in_space { -corner.xyz() } else { Vec3::Z }))
    });
    facing.sum::<f64>() < 0.0
}

/// Finds the point that moves to each place, by fixed-point iteration. The result is finer than a coarse grid of
/// offsets, since the inverse has its kinks elsewhere.
fn inverse_of_offsets(offsets: &Grid) -> Grid {
    const MIN_SIDE: u32 = 129;
    const MAX_STEPS: usize = 50;
    const TOLERANCE: f32 = 1e-6;
    let size = offsets.size.map(|side| side.max(MIN_SIDE));
    let mut inverse = Grid { size, values: Vec::new(), is_per_pixel: false };
    let source_of = |[column, row]: [u32; 2]| {
        let target = Vec2::new(column as f32 / (size[0] - 1) as f32, 1.0 - row as f32 / (size[1] - 1) as f32);
        let mut point = target;
        for _ in 0..MAX_STEPS {
            let offset = offsets.sample(DVec2::new(point.x.into(), f64::from(1.0 - point.y)));
            let miss = target - offset.xyz().xy() - point;
            if miss.length() < TOLERANCE {
                return if offset.w > 0.999 { point.extend(0.0).extend(1.0) } else { Vec4::ZERO };
            }
            point += miss;
        }
        Vec4::ZERO
    };
    inverse.values = inverse.places().map(source_of).collect();
    inverse
}

/// Returns the whole pixels of a buffer that the points of a `region` show, and makes the points relative to those.
pub fn fit(points: &mut Grid, region: Window, buffer_pixels: DVec2) -> Option<Window> {
    /// Keeps rounding in the file from adding a pixel.
    const SLACK: f64 = 0.01;
    let in_buffer = |point: &Vec4| region.min + point.xy().as_dvec2() * (region.max - region.min);
    let shown = points.values.iter().filter(|point| point.w > 0.0).map(in_buffer);
    let [min, max] = shown.fold([DVec2::MAX, DVec2::MIN], |[min, max], point| [min.min(point), max.max(point)]);
    let min = ((min * buffer_pixels + SLACK).floor() / buffer_pixels).max(DVec2::ZERO);
    let max = ((max * buffer_pixels - SLACK).ceil() / buffer_pixels).min(DVec2::ONE);
    if !min.cmplt(max).all() {
        return None;
    }
    for point in points.values.iter_mut().filter(|point| point.w > 0.0) {
        *point = ((in_buffer(point) - min) / (max - min)).as_vec2().extend(0.0).extend(1.0);
    }
    Some(Window { min, max })
}
