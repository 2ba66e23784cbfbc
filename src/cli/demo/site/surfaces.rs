//! The surfaces that only the site has.

use crate::cli::demo::{
    kit::{
        maps::Texel,
        surfaces::{Surface, off_line},
    },
    noise::{fractal, lattice_value, noise, smoothstep, streaks},
};
use glam::{DVec2, DVec3};

/// The side of one tile of the apron, which has two by two slabs.
const APRON_TILE: f64 = 8.0;

pub const SURFACES: [Surface; 5] = [
    Surface { name: "apron", side: 768, metres: APRON_TILE, texel_at: apron },
    Surface { name: "hardcore", side: 512, metres: 6.0, texel_at: hardcore },
    Surface { name: "spill", side: 256, metres: 1.0, texel_at: spill },
    Surface { name: "brickwork", side: 256, metres: 1.8, texel_at: brickwork },
    Surface { name: "netting", side: 64, metres: 4.0, texel_at: netting },
];

/// Weathered concrete slabs, each of its own tint, with bitumen in the joints and a few cracks.
fn apron(uv: DVec2) -> Texel {
    let clouds = fractal(uv, 4, 6);
    let grit = noise(uv, 330);
    let tint = lattice_value((2.0 * uv.x) as u32, (2.0 * uv.y) as u32, 5);
    let to_joint = APRON_TILE / 2.0 * off_line(2.0 * uv.x).min(off_line(2.0 * uv.y));
    let joint = smoothstep(0.03, 0.012, to_joint + 0.015 * grit);
    let crack = smoothstep(0.005, 0.001, fractal(uv, 3, 4).abs()) * smoothstep(0.05, 0.25, noise(uv, 5));
    let grime = smoothstep(0.25, 0.0, to_joint + 0.6 * clouds);
    let stains = smoothstep(0.3, 0.46, noise(uv + 0.04 * clouds, 29) + 0.6 * clouds);
    let shade = 1.0 + 0.34 * clouds + 0.1 * tint + 0.16 * grit - 0.14 * stains - 0.12 * grime - 0.3 * crack;
    Texel {
        color: DVec3::new(0.6, 0.585, 0.55) * shade * (1.0 - 0.55 * joint),
        roughness: 0.82 + 0.2 * clouds,
        height: 0.0007 * grit - 0.004 * joint - 0.002 * crack,
        ..Texel::PLAIN
    }
}

/// Crushed stone that has been rolled into the earth, with ruts along U.
fn hardcore(uv: DVec2) -> Texel {
    let clouds = fractal(uv, 3, 5);
    let ruts = streaks(uv + 0.03 * noise(uv, 3), [1, 13]);
    let stones = smoothstep(0.1, 0.4, noise(uv, 170) + 0.7 * clouds + 0.1 * ruts);
    let earth = DVec3::new(0.5, 0.43, 0.35) * (1.0 + 0.35 * clouds + 0.06 * ruts + 0.2 * noise(uv, 230));
    Texel {
        color: earth.lerp(DVec3::new(0.63, 0.6, 0.56), 0.7 * stones),
        roughness: 0.95,
        height: 0.008 * stones + 0.015 * ruts + 0.02 * noise(uv, 23),
        ..Texel::PLAIN
    }
}

/// One patch of earth that wheels have carried onto the paving.
fn spill(uv: DVec2) -> Texel {
    let depth = 0.3 - uv.distance(DVec2::splat(0.5)) + 0.55 * fractal(uv, 5, 5) + 0.16 * noise(uv, 110);
    let alpha = smoothstep(-0.02, 0.02, depth.min(0.47 - uv.distance(DVec2::splat(0.5))));
    let color = DVec3::new(0.5, 0.44, 0.365) * (1.0 + 0.25 * noise(uv, 120) - 0.3 * depth);
    Texel { color, alpha, roughness: 0.95, ..Texel::PLAIN }
}

/// Facing bricks in stretcher bond.
fn brickwork(uv: DVec2) -> Texel {
    let course = (24.0 * uv.y).floor();
    let along = 8.0 * uv.x + 0.5 * course;
    let mortar = smoothstep(0.009, 0.003, (0.225 * off_line(along)).min(0.075 * off_line(24.0 * uv.y)));
    let brick = DVec3::new(0.6, 0.35, 0.26) * (1.0 + 0.3 * lattice_value(along as u32 % 8, course as u32, 0));
    Texel {
        color: brick.lerp(DVec3::splat(0.62), mortar) * (1.0 + 0.2 * fractal(uv, 2, 4)),
        roughness: 0.85,
        height: -0.003 * mortar,
        ..Texel::PLAIN
    }
}

/// Debris netting, which hangs in folds.
fn netting(uv: DVec2) -> Texel {
    let folds = streaks(uv + 0.05 * noise(uv, 3), [14, 2]);
    let color = DVec3::new(0.13, 0.5, 0.42);
    Texel { color, alpha: 0.62 + 0.3 * folds, roughness: 0.9, height: 0.08 * folds, ..Texel::PLAIN }
}
