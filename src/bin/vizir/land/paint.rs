//! The colours of the land: what lies or grows at each height and slope.

use super::{
    field::{Field, Noise, ramp, square},
    relief::{Relief, WIDTH},
};
use glam::{Vec2, Vec3, vec3};

// In sRGB.
const DEEP: Vec3 = vec3(22.0, 58.0, 92.0);
const SHALLOW: Vec3 = vec3(58.0, 122.0, 134.0);
const RIVER: Vec3 = vec3(62.0, 104.0, 122.0);
const SAND: Vec3 = vec3(194.0, 180.0, 142.0);
const MEADOW: Vec3 = vec3(94.0, 122.0, 58.0);
const HEATH: Vec3 = vec3(138.0, 134.0, 82.0);
const FOREST: Vec3 = vec3(42.0, 72.0, 42.0);
const ROCK: Vec3 = vec3(104.0, 98.0, 94.0);
const SCREE: Vec3 = vec3(146.0, 136.0, 122.0);
const SNOW: Vec3 = vec3(216.0, 221.0, 230.0);

/// The side of the picture that [`grain`] makes.
pub const GRAIN_SIDE: u32 = 256;

/// Light grey mottling, to be repeated many times over the colours, which would be a blur from close by.
pub fn grain(noise: Noise) -> Vec<u8> {
    let grey = |place| [(232.0 + 15.0 * noise.and(9).fractal(place, 3..8, 0.9)) as u8; 3];
    square(GRAIN_SIDE as usize, grey).into_flattened()
}

/// Three bytes for each texel of the heights.
pub fn paint(Relief { heights, uplift, streams }: &Relief, noise: Noise) -> Vec<u8> {
    let (side, coarse) = (heights.side, heights.side.min(1024));
    let moisture = Field::new(coarse, |place| noise.and(7).fractal(place, 3..coarse.ilog2(), 0.72));
    let soil = Field::new(coarse, |place| noise.and(8).fractal(place, 4..coarse.ilog2(), 0.7));
    let color = |place: Vec2| {
        let [x, z] = (place * side as f32).as_ivec2().into();
        let (height, moisture, soil) = (heights.at(x, z), moisture.sample(place), soil.sample(place));
        if height <= 0.0 {
            return SHALLOW.lerp(DEEP, ramp(0.0, 1.0, (-5.0 * uplift.sample(place)).max(0.0).sqrt()));
        }
        let rise = Vec2::new(heights.at(x + 1, z) - heights.at(x - 1, z), heights.at(x, z + 1) - heights.at(x, z - 1));
        let (slope, stream) = (rise.length() * side as f32 / (2.0 * WIDTH), streams.sample(place));
        let grain = noise.and(heights.index(x, z) as u32).pair();

        let grass = MEADOW.lerp(HEATH, ramp(-0.8, 1.1, soil - stream + height / 800.0));
        let woods = moisture + 0.9 * slope.min(0.5) + 0.12 * grain.y - ramp(500.0, 1100.0, height) * 2.0;
        let woods = ramp(0.1, 0.22, woods - ramp(10.0, 0.0, height));
        let mut color = grass.lerp(FOREST * (1.0 + 0.12 * soil), woods);
        let bare = ramp(0.95, 1.3, slope + 0.1 * soil + 0.7 * ramp(600.0, 1400.0, height));
        let stone = SCREE.lerp(ROCK, ramp(0.5, 1.2, slope + 0.25 * moisture));
        color = color.lerp(stone, bare).lerp(SAND, ramp(1.6, 0.4, height + 0.6 * soil));
        color *= 1.0 + grain.x * (0.035 + 0.16 * woods * (1.0 - bare));
        color = color.lerp(RIVER, ramp(0.85, 1.05, stream) * ramp(0.5, 0.2, slope));
        color.lerp(SNOW, ramp(900.0, 1020.0, height + 110.0 * soil + 700.0 * stream.min(0.5) - 380.0 * slope))
    };
    square(side, |place| color(place).to_array().map(|channel| channel as u8)).into_flattened()
}
