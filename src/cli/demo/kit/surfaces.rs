//! The procedural surfaces. Most tile, and many are pale grey, so that a material can give them its colour.

use super::maps::{self, Texel};
use crate::cli::demo::{
    gltf::Maps,
    noise::{fractal, lattice_value, noise, smoothstep, streaks},
};
use glam::{DVec2, DVec3};
use std::f64::consts::TAU;

pub struct Surface {
    pub name: &'static str,
    /// The width and height of its maps.
    pub side: u32,
    /// The width and height of one tile.
    pub metres: f64,
    pub texel_at: fn(DVec2) -> Texel,
}

impl Surface {
    pub fn maps(&self) -> Maps {
        maps::generate(self.name, [self.side; 2], DVec2::splat(self.metres), self.texel_at)
    }
}

pub const PLAIN: Surface =
    Surface { name: "plain", side: 4, metres: 1.0, texel_at: |_| Texel { roughness: 1.0, ..Texel::PLAIN } };

pub const SURFACES: [Surface; 13] = [
    Surface { name: "concrete", side: 256, metres: 2.0, texel_at: concrete },
    Surface { name: "sheeting", side: 512, metres: 3.0, texel_at: sheeting },
    Surface { name: "paint", side: 512, metres: 2.5, texel_at: paint },
    Surface { name: "hazard", side: 256, metres: 0.9, texel_at: hazard },
    Surface { name: "galvanised", side: 256, metres: 1.2, texel_at: galvanised },
    Surface { name: "steel", side: 256, metres: 1.2, texel_at: rolled_steel },
    Surface { name: "wood", side: 256, metres: 1.0, texel_at: wood },
    Surface { name: "wire", side: 64, metres: 0.1, texel_at: wire },
    Surface { name: "glass", side: 128, metres: 1.0, texel_at: glass },
    Surface { name: "marking", side: 512, metres: 3.0, texel_at: marking },
    Surface { name: "skid", side: 128, metres: 1.0, texel_at: skid },
    Surface { name: "rope", side: 32, metres: 0.1, texel_at: rope },
    PLAIN,
];

/// Returns the distance to the nearest whole number.
pub fn off_line(value: f64) -> f64 {
    (value - value.round()).abs()
}

/// Concrete as it comes from the formwork, with blowholes.
fn concrete(uv: DVec2) -> Texel {
    let holes = smoothstep(0.4, 0.48, noise(uv, 90));
    let shade = 0.66 + 0.2 * fractal(uv, 3, 6) - 0.15 * holes;
    Texel { color: DVec3::new(1.0, 0.98, 0.94) * shade, roughness: 0.85, height: -0.002 * holes, ..Texel::PLAIN }
}

/// Coated trapezoidal sheet, with a rib every 0.3 m and streaks of dust.
fn sheeting(uv: DVec2) -> Texel {
    let rib = ((0.3 - off_line(10.0 * uv.x)) / 0.13).clamp(0.0, 1.0);
    let flank = 4.0 * rib * (1.0 - rib);
    let dust = 0.1 * streaks(uv, [70, 2]) + 0.14 * fractal(uv, 2, 3);
    let lap = smoothstep(0.004, 0.001, off_line(uv.y));
    let tint = lattice_value((5.0 * uv.x) as u32, 0, 1);
    Texel {
        color: DVec3::splat(0.93 + dust + 0.025 * tint - 0.06 * flank - 0.2 * lap),
        roughness: 0.45 - dust,
        occlusion: 0.8 + 0.2 * rib - 0.15 * flank,
        height: 0.035 * rib + 0.002 * noise(uv, 5),
        ..Texel::PLAIN
    }
}

/// Enamel on steel plate, after some years: slightly buckled, grimy, streaked and chipped.
fn paint(uv: DVec2) -> Texel {
    let clouds = fractal(uv, 3, 6);
    let runs = smoothstep(0.05, 0.5, streaks(uv, [64, 3]) + clouds) * smoothstep(-0.2, 0.3, noise(uv, 4));
    let grime = 0.55 * smoothstep(-0.12, 0.35, clouds) + 0.5 * runs;
    let chips = smoothstep(0.52, 0.6, noise(uv, 150) + 0.7 * fractal(uv, 9, 3));
    Texel {
        color: DVec3::ONE.lerp(DVec3::new(0.68, 0.65, 0.62), grime).lerp(DVec3::new(0.42, 0.34, 0.3), chips),
        roughness: 0.6 + 0.35 * grime + 0.3 * chips + 0.06 * noise(uv, 90),
        height: 0.002 * noise(uv, 6) - 0.0002 * chips,
        ..Texel::PLAIN
    }
}

fn hazard(uv: DVec2) -> Texel {
    let black = smoothstep(0.24, 0.26, off_line(3.0 * (uv.x + uv.y)));
    let paint = paint(uv);
    let stripes = DVec3::new(0.93, 0.7, 0.08).lerp(DVec3::splat(0.15), black);
    Texel { color: stripes * paint.color, roughness: 0.7 * paint.roughness, height: 0.0, ..paint }
}

/// Zinc, whose crystals each have a sheen of their own.
fn galvanised(uv: DVec2) -> Texel {
    let crystal = ((uv + 0.03 * DVec2::new(noise(uv, 37), noise(uv, 41))).fract_gl() * 48.0).as_uvec2();
    let spangle = lattice_value(crystal.x, crystal.y, 2);
    let patina = fractal(uv, 3, 4);
    Texel {
        color: DVec3::new(0.76, 0.78, 0.8) + 0.04 * spangle + 0.14 * patina,
        roughness: 0.42 + 0.1 * spangle + 0.3 * patina,
        metallic: 1.0,
        ..Texel::PLAIN
    }
}

/// Oiled, cold-rolled steel. Its grain runs along U, which is around a turned part.
fn rolled_steel(uv: DVec2) -> Texel {
    let grain = 0.6 * streaks(uv, [2, 110]) + 0.5 * streaks(uv, [1, 17]);
    let film = fractal(uv, 3, 4);
    Texel {
        color: DVec3::new(0.8, 0.81, 0.82) + 0.05 * grain + 0.07 * film,
        roughness: 0.6 + 0.2 * grain + 0.35 * film,
        metallic: 1.0,
        height: 0.0004 * streaks(uv, [2, 9]),
        ..Texel::PLAIN
    }
}

/// Sawn softwood, with its grain along U.
fn wood(uv: DVec2) -> Texel {
    let grain = streaks(uv + 0.02 * noise(uv, 4), [3, 100]);
    let shade = 1.0 + 0.2 * grain + 0.2 * streaks(uv, [1, 11]) + 0.25 * fractal(uv, 3, 3);
    Texel { color: DVec3::new(0.68, 0.59, 0.47) * shade, roughness: 0.8, height: 0.0006 * grain, ..Texel::PLAIN }
}

/// Welded mesh, with holes of 50 by 100 mm.
fn wire(uv: DVec2) -> Texel {
    let distance = (0.05 * off_line(2.0 * uv.x)).min(0.1 * off_line(uv.y));
    Texel { alpha: smoothstep(0.004, 0.002, distance), roughness: 0.45, ..Texel::PLAIN }
}

/// One pane, with dust toward its edges.
fn glass(uv: DVec2) -> Texel {
    let edge = (2.0 * (uv - 0.5).abs().max_element()).powi(6);
    let dust = (0.15 + 0.5 * edge + 0.7 * fractal(uv, 2, 4) + 0.15 * streaks(uv, [30, 2])).clamp(0.0, 1.0);
    Texel {
        color: DVec3::new(0.35, 0.55, 0.58).lerp(DVec3::splat(0.8), dust),
        alpha: 0.1 + 0.16 * dust,
        roughness: 0.04 + 0.25 * dust,
        ..Texel::PLAIN
    }
}

/// Floor paint, which has flaked off in places.
fn marking(uv: DVec2) -> Texel {
    let wear = fractal(uv, 4, 6);
    Texel {
        color: DVec3::splat(0.88 - 0.5 * wear + 0.05 * noise(uv, 200)),
        alpha: smoothstep(0.28, 0.2, wear + 0.25 * noise(uv, 130)),
        roughness: 0.2 + 0.3 * wear,
        height: 0.001 * noise(uv, 8),
        ..Texel::PLAIN
    }
}

/// One tyre's mark, which runs along V and fades at both ends.
fn skid(uv: DVec2) -> Texel {
    let outline = smoothstep(0.0, 0.2, off_line(uv.x)) * smoothstep(0.0, 0.3, off_line(uv.y));
    let rubber = 0.2 + 0.22 * streaks(uv, [9, 4]) + 0.2 * streaks(uv, [2, 19]);
    Texel { color: DVec3::splat(0.13), alpha: outline * rubber, roughness: 0.45, ..Texel::PLAIN }
}

/// Greased wire rope. Its strands run along V, since the ropes' node stretches them that way.
fn rope(uv: DVec2) -> Texel {
    let strand = (6.0 * TAU * uv.x).cos();
    Texel {
        color: DVec3::splat(0.42 + 0.08 * strand),
        roughness: 0.45,
        metallic: 1.0,
        height: 0.001 * strand,
        ..Texel::PLAIN
    }
}
