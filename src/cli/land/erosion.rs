//! The terrain's heights, in metres above the sea: uplift from noise, eroded by rivers.
//!
//! By the stream power law, where uplift and erosion balance, a stream's slope is inversely proportional to the square
//! root of its drainage area. So the heights follow from the stream network, and the network from the heights. The two
//! are computed alternately, on ever finer grids, which gives valleys that branch at every scale.

use super::{
    grid::{Grid, lerp, smoothstep},
    noise::Noise,
};
use glam::Vec2;
use std::{cmp::Reverse, collections::BinaryHeap};

/// In metres.
pub const MAP_WIDTH: f32 = 20_480.0;
pub const PEAK_HEIGHT: f32 = 2000.0;

/// The side of each grid that is eroded, and its number of iterations. Finer detail is noise.
const GRIDS: [(usize, u32); 5] = [(64, 30), (128, 12), (256, 6), (512, 3), (1024, 2)];

const NEIGHBOURS: [(i32, i32); 8] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)];

pub struct Landform {
    pub heights: Grid,
    /// Below 0 at sea, and about 1 in the high mountains.
    pub uplift: Grid,
    /// The fourth root of the square kilometres that drain through each point.
    pub drainage: Grid,
}

impl Landform {
    pub fn new(noise: Noise, side: usize) -> Self {
        let uplift = uplift(noise);
        let mut heights = Grid::new(64, |uv| 500.0 * uplift.sample(uv));
        let mut drainage = Grid::new(1, |_| 0.0);
        for (grid_side, iterations) in GRIDS.into_iter().filter(|&(grid_side, _)| grid_side <= side.max(64)) {
            let rise = Grid::new(grid_side, |uv| uplift.sample(uv));
            heights = Grid::new(grid_side, |uv| {
                let roughness = MAP_WIDTH / grid_side as f32 * 0.3 * rise.sample(uv).clamp(0.03, 1.0);
                heights.sample(uv) + roughness * noise.derive(2).gradient(uv, grid_side.ilog2() - 2)
            });
            for _ in 0..iterations {
                drainage = erode(&mut heights, &rise, noise.derive(3));
            }
        }
        // Domain warping hides the eight directions in which the streams run.
        let [warp_x, warp_z] = [4, 5].map(|salt| Grid::new(heights.side, |uv| noise.derive(salt).fbm(uv, 6..9, 0.5)));
        let warped = |uv: Vec2| uv + 0.002 * Vec2::new(warp_x.sample(uv), warp_z.sample(uv));
        let drainage = Grid::new((2 * drainage.side).min(side), |uv| drainage.sample(warped(uv)));
        let mut heights = Grid::new(side, |uv| {
            let crags = 7.0 * smoothstep(0.1, 0.9, uplift.sample(uv)) * smoothstep(0.6, 0.15, drainage.sample(uv));
            let height = heights.sample_quadratic(warped(uv));
            (height + (crags + 0.3 * smoothstep(0.0, 5.0, height)) * noise.derive(6).fbm(uv, 8..side.ilog2(), 0.55))
                .max(0.0)
        });
        let peak = heights.values.iter().copied().fold(1e-3, f32::max);
        heights.values.iter_mut().for_each(|height| *height *= PEAK_HEIGHT / peak);
        Self { heights, uplift, drainage }
    }
}

/// Returns the uplift, scaled so that a sixth of the map is sea whatever the seed.
fn uplift(noise: Noise) -> Grid {
    let mut grid = Grid::new(512, |uv| {
        let warp = Vec2::new(noise.derive(0).fbm(uv, 2..4, 0.5), noise.derive(1).fbm(uv, 2..4, 0.5));
        noise.fbm(uv + 0.04 * warp, 1..8, 0.52)
    });
    let mut sorted = grid.values.clone();
    sorted.sort_unstable_by(f32::total_cmp);
    let [shore, high] = [16, 95].map(|percent| sorted[sorted.len() * percent / 100]);
    grid.values.iter_mut().for_each(|value| *value = (*value - shore) / (high - shore));
    grid
}

/// The step by which water leaves a land cell.
#[derive(Clone, Copy)]
struct Flow {
    cell: u32,
    outlet: u32,
    /// The distance to the outlet, in cells.
    length: f32,
}

/// Returns the flow of each land cell to its steepest neighbour (D8), after the flow of that neighbour.
///
/// The order is that of a priority flood from the sea, which also drains depressions.
fn route_flows(heights: &Grid, uplift: &Grid, noise: Noise) -> Vec<Flow> {
    let count = heights.values.len();
    let neighbours = |index: usize| {
        let x = (index % heights.side) as i32;
        let z = (index / heights.side) as i32;
        NEIGHBOURS.map(|(right, down)| (uplift.index(x + right, z + down), if right * down == 0 { 1.0 } else { 1.414 }))
    };
    let is_sea: Vec<bool> = uplift.values.iter().map(|&rise| rise <= 0.0).collect();
    let mut is_queued = is_sea.clone();
    let mut is_done = is_sea.clone();
    let mut flows = Vec::with_capacity(count);
    let is_shore = |&index: &usize| is_sea[index] && neighbours(index).iter().any(|&(next, _)| !is_sea[next]);
    // A key has the bits of a positive height above the cell's index, so it sorts by height.
    let mut queue: BinaryHeap<_> = (0..count).filter(is_shore).map(|index| Reverse(index as u64)).collect();
    while let Some(Reverse(key)) = queue.pop() {
        let index = key as u32 as usize;
        let mut flow = Flow { cell: index as u32, outlet: 0, length: 0.0 };
        let mut steepest = f32::MIN;
        for (next, length) in neighbours(index) {
            if is_done[next] {
                let jitter = 1.0 + 0.6 * noise.derive((8 * index + next) as u32).signed_pair().x;
                let slope = jitter * (heights.values[index] - heights.values[next]) / length;
                if slope > steepest {
                    steepest = slope;
                    flow = Flow { outlet: next as u32, length, ..flow };
                }
            } else if !std::mem::replace(&mut is_queued[next], true) {
                queue.push(Reverse(u64::from((heights.values[next] + 1e3).to_bits()) << 32 | next as u64));
            }
        }
        if !std::mem::replace(&mut is_done[index], true) {
            flows.push(flow);
        }
    }
    flows
}

/// Moves the heights towards the steady state of their stream network. Returns [`Landform::drainage`].
fn erode(heights: &mut Grid, uplift: &Grid, noise: Noise) -> Grid {
    let side = heights.side;
    let cell_size = MAP_WIDTH / side as f32;
    let flows = route_flows(heights, uplift, noise);
    // The drainage area of each cell, in square kilometres.
    let mut areas = vec![cell_size * cell_size / 1e6; heights.values.len()];
    for flow in flows.iter().rev() {
        areas[flow.outlet as usize] += areas[flow.cell as usize];
    }
    let mut steady: Vec<f32> = uplift.values.iter().map(|rise| 100.0 * rise.min(0.0)).collect();
    for flow in flows {
        let cell = flow.cell as usize;
        let rise = uplift.values[cell].min(1.2);
        let slope = (0.004 + 0.42 * rise * rise) / (areas[cell] + 0.012).sqrt();
        steady[cell] = steady[flow.outlet as usize] + cell_size * flow.length * slope.min(0.25 + 0.7 * rise);
    }
    for (height, target) in heights.values.iter_mut().zip(steady) {
        *height = lerp(*height, target, 0.35);
    }
    Grid { side, values: areas.into_iter().map(|area| area.sqrt().sqrt()).collect() }
}
