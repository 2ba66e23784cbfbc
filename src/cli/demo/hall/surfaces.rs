//! The surfaces that only the hall has.

use crate::cli::demo::{
    kit::{
        maps::Texel,
        surfaces::{Surface, off_line},
    },
    noise::{fractal, lattice_value, noise, smoothstep, streaks},
};
use glam::{DVec2, DVec3};

/// The side of one of the floor's slabs.
pub const SLAB: f64 = 4.5;

pub const SURFACES: [Surface; 4] = [
    Surface { name: "slab", side: 1024, metres: SLAB, texel_at: slab },
    Surface { name: "blockwork", side: 256, metres: 2.4, texel_at: blockwork },
    Surface { name: "windings", side: 256, metres: 0.8, texel_at: windings },
    Surface { name: "oil", side: 128, metres: 1.0, texel_at: oil },
];

/// Power-floated and sealed concrete, with a sawn joint around it. The seal has worn dull in patches.
fn slab(uv: DVec2) -> Texel {
    let clouds = fractal(uv, 3, 6);
    let wear = fractal(uv + 0.1 * clouds, 7, 4);
    let grit = noise(uv, 420);
    let spots = smoothstep(0.36, 0.46, noise(uv + 0.03 * wear, 61) + 0.4 * clouds);
    let scuffs = smoothstep(0.36, 0.5, streaks(uv + 0.04 * clouds, [230, 9])) * smoothstep(0.0, 0.15, wear);
    let to_joint = SLAB * (0.5 - (uv - 0.5).abs().max_element());
    let joint = smoothstep(0.016, 0.008, to_joint + 0.006 * grit);
    let grime = smoothstep(0.12, 0.0, to_joint + 0.3 * wear);
    let shade = 1.0 + 0.36 * clouds + 0.24 * wear + 0.1 * grit - 0.16 * spots + 0.1 * scuffs - 0.14 * grime;
    Texel {
        color: DVec3::new(0.62, 0.61, 0.585) * shade * (1.0 - 0.6 * joint),
        roughness: 0.19 + 0.34 * wear + 0.2 * clouds + 0.08 * grit + 0.15 * scuffs + 0.15 * grime + 0.4 * joint,
        height: 0.0016 * noise(uv, 11) + 0.00008 * grit - 0.002 * joint,
        ..Texel::PLAIN
    }
}

/// Painted concrete blocks in stretcher bond.
fn blockwork(uv: DVec2) -> Texel {
    let course = (12.0 * uv.y).floor();
    let along = 6.0 * uv.x + 0.5 * course;
    let mortar = smoothstep(0.014, 0.004, (0.4 * off_line(along)).min(0.2 * off_line(12.0 * uv.y)));
    let tint = lattice_value(along as u32 % 6, course as u32, 0);
    Texel {
        color: DVec3::splat(0.92 + 0.04 * tint + 0.14 * fractal(uv, 3, 5) - 0.1 * mortar),
        roughness: 0.6 + 0.3 * mortar,
        occlusion: 1.0 - 0.3 * mortar,
        height: 0.0008 * noise(uv, 110) - 0.005 * mortar,
        ..Texel::PLAIN
    }
}

/// The face of a coil, where the edges of its turns stand unevenly.
fn windings(uv: DVec2) -> Texel {
    let turns = streaks(uv, [1, 120]);
    let bands = streaks(uv, [1, 23]);
    Texel {
        color: DVec3::new(0.66, 0.67, 0.69) + 0.2 * turns + 0.14 * bands,
        roughness: 0.46 + 0.15 * bands,
        metallic: 1.0,
        height: 0.0016 * turns + 0.004 * bands,
        ..Texel::PLAIN
    }
}

/// One stain of oil.
fn oil(uv: DVec2) -> Texel {
    let depth = 0.3 - uv.distance(DVec2::splat(0.5)) + 0.6 * fractal(uv, 4, 5);
    let alpha = (0.25 * smoothstep(-0.1, 0.05, depth) + 0.35 * smoothstep(0.08, 0.16, depth))
        * smoothstep(0.5, 0.4, uv.distance(DVec2::splat(0.5)));
    Texel { color: DVec3::new(0.16, 0.14, 0.11), alpha, roughness: 0.3, ..Texel::PLAIN }
}
