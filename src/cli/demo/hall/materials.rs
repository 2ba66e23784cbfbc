//! The materials that only the hall has.

use super::{signs::SIGNS, surfaces::SURFACES};
use crate::cli::demo::kit::materials::{Palette, WHITE, blended, masked, opaque};

pub const PALETTE: Palette = Palette {
    surfaces: &SURFACES,
    signs: &SIGNS,
    materials: &[
        opaque("Floor", "slab", [0.42; 3], 0.92),
        opaque("Blockwork", "blockwork", [0.7, 0.69, 0.65], 1.0),
        opaque("Dado", "blockwork", [0.13, 0.17, 0.21], 0.8),
        opaque("Carton", "paint", [0.44, 0.32, 0.2], 1.0),
        // The inside of a coil is dark, as it would be if it mirrored itself.
        opaque("Bore", "steel", [0.22; 3], 0.65),
        opaque("Windings", "windings", WHITE, 1.0),
        masked("Walkway", "marking", [0.045, 0.1, 0.078]),
        blended("Oil", "oil"),
    ],
};
