//! The materials and signs that only the site has.

use super::surfaces::SURFACES;
use crate::cli::demo::kit::{
    materials::{Palette, WHITE, blended, glowing, masked, opaque},
    signs::{self, Sign},
};

pub const HARD_HATS: Sign = Sign {
    name: "HardHatSign",
    size: [256, 176],
    plate: [0.08, 0.3, 0.62],
    ink: signs::WHITE,
    lines: &[("HARD HAT", 0.26), ("AREA", 0.26), ("Keep to the walkway", 0.13)],
};
pub const LIFTING: Sign = Sign {
    name: "LiftingSign",
    size: [256, 176],
    plate: [0.95, 0.76, 0.1],
    ink: signs::BLACK,
    lines: &[("DANGER", 0.32), ("Loads overhead", 0.18)],
};

pub const PALETTE: Palette = Palette {
    surfaces: &SURFACES,
    signs: &[HARD_HATS, LIFTING],
    materials: &[
        opaque("Apron", "apron", [0.85; 3], 1.0),
        opaque("Hardcore", "hardcore", WHITE, 1.0),
        opaque("Sand", "hardcore", [1.0, 0.9, 0.7], 1.0),
        opaque("QuayWall", "concrete", [0.4, 0.4, 0.34], 1.0),
        opaque("Brick", "brickwork", WHITE, 1.0),
        opaque("Primer", "paint", [0.3, 0.075, 0.04], 0.9),
        opaque("Rust", "paint", [0.16, 0.075, 0.04], 1.0),
        opaque("Hull", "paint", [0.025, 0.05, 0.09], 0.7),
        opaque("WhiteCladding", "sheeting", [0.75, 0.76, 0.74], 1.0),
        opaque("OrangeCladding", "sheeting", [0.55, 0.16, 0.03], 1.0),
        opaque("GreenCladding", "sheeting", [0.04, 0.17, 0.12], 1.0),
        opaque("Hoarding", "sheeting", [0.03, 0.13, 0.34], 1.0),
        opaque("Render", "concrete", [1.0, 0.92, 0.78], 1.0),
        opaque("Hills", "plain", [0.06, 0.09, 0.04], 1.0),
        opaque("DarkWindow", "plain", [0.015, 0.025, 0.035], 0.12),
        masked("Spill", "spill", WHITE),
        masked("FenceWire", "wire", [0.45; 3]),
        blended("Netting", "netting"),
        glowing("Dusk_Window", [1.5, 1.0, 0.5]),
        glowing("Dusk_Lamp", [60.0, 56.0, 48.0]),
    ],
};
