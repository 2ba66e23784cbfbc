//! The terrain's colour map: water, vegetation, rock and snow by height, slope and drainage.

use super::{
    erosion::{Landform, MAP_WIDTH},
    grid::{Grid, smoothstep, tabulate},
    noise::Noise,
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

/// The width and height of the detail texture that [`grain`] makes.
pub const GRAIN_SIDE: u32 = 256;

/// Returns the RGB texels of a grey detail texture. It is tiled over the colour map, which is blurred from close by.
pub fn grain(noise: Noise) -> Vec<u8> {
    let grey = |uv| [(232.0 + 15.0 * noise.derive(9).fbm(uv, 3..8, 0.9)) as u8; 3];
    tabulate(GRAIN_SIDE as usize, grey).into_flattened()
}

/// Returns the RGB texels of the colour map, which has the size of the height map.
pub fn colors(Landform { heights, uplift, drainage }: &Landform, noise: Noise) -> Vec<u8> {
    let side = heights.side;
    let coarse = heights.side.min(1024);
    let moisture = Grid::new(coarse, |uv| noise.derive(7).fbm(uv, 3..coarse.ilog2(), 0.72));
    let soil = Grid::new(coarse, |uv| noise.derive(8).fbm(uv, 4..coarse.ilog2(), 0.7));
    let color = |uv: Vec2| {
        let [x, z] = (uv * side as f32).as_ivec2().into();
        let height = heights.at(x, z);
        let moisture = moisture.sample(uv);
        let soil = soil.sample(uv);
        if height <= 0.0 {
            return SHALLOW.lerp(DEEP, smoothstep(0.0, 1.0, (-5.0 * uplift.sample(uv)).max(0.0).sqrt()));
        }
        let gradient =
            Vec2::new(heights.at(x + 1, z) - heights.at(x - 1, z), heights.at(x, z + 1) - heights.at(x, z - 1));
        let slope = gradient.length() * side as f32 / (2.0 * MAP_WIDTH);
        let stream = drainage.sample(uv);
        let grain = noise.derive(heights.index(x, z) as u32).signed_pair();

        let grass = MEADOW.lerp(HEATH, smoothstep(-0.8, 1.1, soil - stream + height / 800.0));
        let forest_cover = moisture + 0.9 * slope.min(0.5) + 0.12 * grain.y - smoothstep(500.0, 1100.0, height) * 2.0;
        let forest_cover = smoothstep(0.1, 0.22, forest_cover - smoothstep(10.0, 0.0, height));
        let mut color = grass.lerp(FOREST * (1.0 + 0.12 * soil), forest_cover);
        let rockiness = smoothstep(0.95, 1.3, slope + 0.1 * soil + 0.7 * smoothstep(600.0, 1400.0, height));
        let stone = SCREE.lerp(ROCK, smoothstep(0.5, 1.2, slope + 0.25 * moisture));
        color = color.lerp(stone, rockiness).lerp(SAND, smoothstep(1.6, 0.4, height + 0.6 * soil));
        color *= 1.0 + grain.x * (0.035 + 0.16 * forest_cover * (1.0 - rockiness));
        color = color.lerp(RIVER, smoothstep(0.85, 1.05, stream) * smoothstep(0.5, 0.2, slope));
        color.lerp(SNOW, smoothstep(900.0, 1020.0, height + 110.0 * soil + 700.0 * stream.min(0.5) - 380.0 * slope))
    };
    tabulate(side, |uv| color(uv).to_array().map(|channel| channel as u8)).into_flattened()
}
