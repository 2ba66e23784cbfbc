//! The floor's occlusion map, as an artist would bake one. It shades the floor under and around all that stands on it,
//! farther than ambient occlusion in screen space reaches, and dims the floor's reflections there.
//!
//! The parts are reduced to a height field with a bottom and a top. Each texel marches through that in a few directions,
//! and marks the elevations that are hidden in a bit mask (Therrien et al., "Screen Space Indirect Lighting with
//! Visibility Bitmask", 2023).

use super::layout::{HALF_LENGTH, HALF_WIDTH};
use crate::cli::demo::mesh::{Part, spaced};
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use std::f64::consts::TAU;
use vizir_formats::texture::encode_png;

const TEXEL: f64 = 0.1;
const COLUMNS: usize = (2.0 * (HALF_WIDTH + 1.0) / TEXEL) as usize;
const ROWS: usize = (2.0 * (HALF_LENGTH + 3.0) / TEXEL) as usize;
/// The map's width and length. It reaches past the walls, as the floor does.
pub const EXTENT: DVec2 = DVec2::new(COLUMNS as f64 * TEXEL, ROWS as f64 * TEXEL);

/// What is higher than this hides too little to matter.
const CEILING: f64 = 4.5;
const SEE_THROUGH: [&str; 2] = ["Glass", "Wire"];
const DIRECTIONS: u32 = 16;
/// The distances at which a march looks at the height field.
const STEPS: [f64; 10] = [0.03, 0.1, 0.2, 0.32, 0.48, 0.7, 1.0, 1.4, 1.9, 2.5];

/// The heights between which there is something over a texel.
#[derive(Clone, Copy)]
struct Span {
    bottom: f64,
    top: f64,
}

fn texel_index(at: DVec2) -> Option<usize> {
    let [column, row] = [(EXTENT.x / 2.0 + at.x) / TEXEL, (EXTENT.y / 2.0 - at.y) / TEXEL];
    let is_inside = (0.0..COLUMNS as f64).contains(&column) && (0.0..ROWS as f64).contains(&row);
    is_inside.then(|| row as usize * COLUMNS + column as usize)
}

fn height_field(parts: &[Part]) -> Vec<Option<Span>> {
    let mut field = vec![None; COLUMNS * ROWS];
    let mut add_quad = |[a, b, c, d]: [DVec3; 4]| {
        let shares = |edge: DVec3| spaced(0.0, 1.0, 2 + (1.5 * edge.truncate().length() / TEXEL) as u32);
        for point in shares(b - a).flat_map(|u| shares(d - a).map(move |v| a.lerp(b, u).lerp(d.lerp(c, u), v))) {
            if let Some(index) = texel_index(point.truncate()) {
                let height = point.z.clamp(0.0, CEILING);
                let span = field[index].get_or_insert(Span { bottom: height, top: height });
                *span = Span { bottom: span.bottom.min(height), top: span.top.max(height) };
            }
        }
    };
    for Part { mesh, poses, .. } in parts {
        let solid = mesh.quads.iter().filter(|(material, _)| !SEE_THROUGH.contains(material));
        for quad in solid.flat_map(|(_, quads)| quads) {
            let placed = poses.iter().map(|pose| quad.map(|vertex| pose.transform_point3(vertex.position)));
            placed.filter(|corners| corners.iter().any(|corner| corner.z < CEILING)).for_each(&mut add_quad);
        }
    }
    field
}

/// Returns the cosine-weighted share of the sky that a point of the floor sees.
fn visibility(field: &[Option<Span>], at: DVec2, directions: &[DVec2]) -> f64 {
    // Each bit is an equal share of the weight, which grows with the square of the elevation's sine.
    let bits_below = |height: f64, distance: f64| {
        (1u64 << (32.0 * height * height / (height * height + distance * distance) + 0.5) as u32) - 1
    };
    let hidden_bits = |&direction: &DVec2| {
        let mut mask = 0;
        for &[near, far] in STEPS.array_windows() {
            if let Some(Span { bottom, top }) = texel_index(at + direction * near).and_then(|index| field[index]) {
                mask |= bits_below(top, near) & !bits_below(bottom, far);
            }
        }
        mask.count_ones()
    };
    1.0 - f64::from(directions.iter().map(hidden_bits).sum::<u32>()) / f64::from(32 * DIRECTIONS)
}

/// Returns the map as a PNG file, with north at the top.
pub fn floor_map(parts: &[Part]) -> Vec<u8> {
    let field = height_field(parts);
    let directions = Vec::from_iter(spaced(0.0, TAU, DIRECTIONS + 1).skip(1).map(DVec2::from_angle));
    let texel = |index: usize| {
        let from_corner = (DVec2::new((index % COLUMNS) as f64, (index / COLUMNS) as f64) + 0.5) * TEXEL;
        let at = DVec2::new(from_corner.x - EXTENT.x / 2.0, EXTENT.y / 2.0 - from_corner.y);
        // Some light comes back from what hides the sky.
        [(255.0 * (0.08 + 0.92 * visibility(&field, at, &directions))) as u8; 3]
    };
    let texels: Vec<_> = (0..COLUMNS * ROWS).into_par_iter().map(texel).collect();
    encode_png(COLUMNS as u32, ROWS as u32, texels.as_flattened())
}
