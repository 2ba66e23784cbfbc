//! The shape of the land, in metres above the sea. Noise says where it rises, and rivers cut it down.
//!
//! Where uplift and erosion balance, a stream's slope falls with the root of the area that it drains. So the heights
//! follow from the network of streams, and the network from the heights; the two are worked out by turns, on ever finer
//! grids. That makes valleys which branch at every scale.

use super::field::{Field, Noise, mix, ramp};
use glam::Vec2;
use std::{cmp::Reverse, collections::BinaryHeap};

/// The side of the map, and the height of its highest peak, in metres.
pub const WIDTH: f32 = 20_480.0;
pub const HEIGHT: f32 = 2000.0;

/// The sides of the grids that are eroded, each with its number of turns. Finer detail is noise.
const GRIDS: [(usize, u32); 5] = [(64, 30), (128, 12), (256, 6), (512, 3), (1024, 2)];

const NEIGHBOURS: [(i32, i32); 8] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)];

pub struct Relief {
    pub heights: Field,
    /// Below 0 at sea, and about 1 in the high mountains.
    pub uplift: Field,
    /// The fourth root of the square kilometres that drain through each point.
    pub streams: Field,
}

impl Relief {
    pub fn new(noise: Noise, side: usize) -> Self {
        let uplift = uplift(noise);
        let (mut heights, mut streams) = (Field::new(64, |place| 500.0 * uplift.sample(place)), Field::new(1, |_| 0.0));
        for (grid, turns) in GRIDS.into_iter().filter(|&(grid, _)| grid <= side.max(64)) {
            let rise = Field::new(grid, |place| uplift.sample(place));
            heights = Field::new(grid, |place| {
                let roughness = WIDTH / grid as f32 * 0.3 * rise.sample(place).clamp(0.03, 1.0);
                heights.sample(place) + roughness * noise.and(2).wave(place, grid.ilog2() - 2)
            });
            for _ in 0..turns {
                streams = erode(&mut heights, &rise, noise.and(3));
            }
        }
        // Bending the result hides the eight directions in which the streams run.
        let bends = [4, 5].map(|salt| Field::new(heights.side, |place| noise.and(salt).fractal(place, 6..9, 0.5)));
        let bent = |place: Vec2| place + 0.002 * Vec2::new(bends[0].sample(place), bends[1].sample(place));
        let streams = Field::new((2 * streams.side).min(side), |place| streams.sample(bent(place)));
        let mut heights = Field::new(side, |place| {
            let crags = 7.0 * ramp(0.1, 0.9, uplift.sample(place)) * ramp(0.6, 0.15, streams.sample(place));
            let height = heights.rounded(bent(place));
            (height + (crags + 0.3 * ramp(0.0, 5.0, height)) * noise.and(6).fractal(place, 8..side.ilog2(), 0.55))
                .max(0.0)
        });
        let peak = heights.values.iter().copied().fold(1e-3, f32::max);
        heights.values.iter_mut().for_each(|height| *height *= HEIGHT / peak);
        Self { heights, uplift, streams }
    }
}

/// A sixth of it is sea, whatever the seed.
fn uplift(noise: Noise) -> Field {
    let mut field = Field::new(512, |place| {
        let bend = Vec2::new(noise.and(0).fractal(place, 2..4, 0.5), noise.and(1).fractal(place, 2..4, 0.5));
        noise.fractal(place + 0.04 * bend, 1..8, 0.52)
    });
    let mut sorted = field.values.clone();
    sorted.sort_unstable_by(f32::total_cmp);
    let [shore, high] = [16, 95].map(|percent| sorted[sorted.len() * percent / 100]);
    field.values.iter_mut().for_each(|value| *value = (*value - shore) / (high - shore));
    field
}

/// Moves the heights towards those that their network of streams calls for, and gives that network.
fn erode(heights: &mut Field, uplift: &Field, noise: Noise) -> Field {
    let (count, side, metres) = (heights.values.len(), heights.side, WIDTH / heights.side as f32);
    let around = |index: usize| {
        let (x, z) = ((index % side) as i32, (index / side) as i32);
        NEIGHBOURS.map(|(right, down)| (uplift.index(x + right, z + down), if right * down == 0 { 1.0 } else { 1.414 }))
    };
    // Flooding from the sea, lowest first, reaches each point after the one that it drains to, also out of a hollow.
    let is_sea: Vec<bool> = uplift.values.iter().map(|&rise| rise <= 0.0).collect();
    let (mut is_met, mut is_done, mut order) = (is_sea.clone(), is_sea.clone(), Vec::with_capacity(count));
    let is_shore = |&index: &usize| is_sea[index] && around(index).iter().any(|&(next, _)| !is_sea[next]);
    let mut front: BinaryHeap<_> = (0..count).filter(is_shore).map(|index| Reverse(index as u64)).collect();
    while let Some(Reverse(key)) = front.pop() {
        let (index, mut outlet) = (key as u32 as usize, (f32::MIN, 0, 0.0));
        for (next, length) in around(index) {
            if is_done[next] {
                let chance = 1.0 + 0.6 * noise.and((8 * index + next) as u32).pair().x;
                let fall = chance * (heights.values[index] - heights.values[next]) / length;
                outlet = if fall > outlet.0 { (fall, next, length) } else { outlet };
            } else if !std::mem::replace(&mut is_met[next], true) {
                front.push(Reverse(u64::from((heights.values[next] + 1e3).to_bits()) << 32 | next as u64));
            }
        }
        if !std::mem::replace(&mut is_done[index], true) {
            order.push((index as u32, outlet.1 as u32, outlet.2));
        }
    }

    let mut areas = vec![metres * metres / 1e6; count];
    order.iter().rev().for_each(|&(index, outlet, _)| areas[outlet as usize] += areas[index as usize]);
    let mut balanced: Vec<f32> = uplift.values.iter().map(|rise| 100.0 * rise.min(0.0)).collect();
    for (index, outlet, length) in order.into_iter().map(|(index, to, length)| (index as usize, to as usize, length)) {
        let rise = uplift.values[index].min(1.2);
        let slope = (0.004 + 0.42 * rise * rise) / (areas[index] + 0.012).sqrt();
        balanced[index] = balanced[outlet] + metres * length * slope.min(0.25 + 0.7 * rise);
    }
    heights.values.iter_mut().zip(balanced).for_each(|(height, wanted)| *height = mix(*height, wanted, 0.35));
    Field { side, values: areas.into_iter().map(|area| area.sqrt().sqrt()).collect() }
}
