//! The crane's trolley and all that hangs from it: four falls of rope, and a C-hook for coils.

use super::stores::{COIL_BORE, COIL_RADIUS, HALF_COIL_WIDTH};
use crate::cli::demo::{
    kit::{
        fittings::{UP, i_beam, motor, railing},
        hook::{SADDLE_DROP, SHEAVE_RADIUS},
    },
    mesh::{Axis, Mesh, SIDES, spaced},
};

/// Half the distance between the bridge's girders, and the height of their tops above the rails.
pub const GIRDER_OFFSET: f64 = 1.0;
pub const GIRDER_TOP: f64 = 0.9;
/// How far the load's centre hangs below the axle of the hook block.
pub const LOAD_DROP: f64 = 2.25;
/// The place on the trolley of the light that puts the load's shadow on the floor under it.
pub const FLOODLIGHT: [f64; 3] = [0.65, -0.3, -0.35];

const ROPE_RADIUS: f64 = 0.016;
/// The X and Y of each fall of rope.
const FALLS: [[f64; 2]; 4] =
    [[-SHEAVE_RADIUS, -0.08], [SHEAVE_RADIUS, -0.08], [-SHEAVE_RADIUS, 0.08], [SHEAVE_RADIUS, 0.08]];

pub fn trolley() -> Mesh {
    let mut mesh = Mesh::default();
    let axles = GIRDER_TOP + 0.255;
    let deck = axles + 0.22;
    for side in SIDES {
        let y = side * GIRDER_OFFSET;
        mesh.block("Orange", [-1.25, y - 0.13, axles - 0.08], [1.25, y + 0.13, deck]);
        i_beam(
            &mut mesh,
            "Orange",
            [side, -GIRDER_OFFSET, deck - 0.13],
            [side, GIRDER_OFFSET, deck - 0.13],
            [0.2, 0.24],
        );
        for x in [-0.9, 0.9] {
            mesh.disc("Steel", [x, y - 0.07, axles], [x, y + 0.07, axles], 0.17);
            mesh.disc("Dark", [x, y - 0.16, axles + 0.03], [x, y + 0.16, axles + 0.03], 0.07);
        }
        mesh.disc("Rubber", [-1.38, y, axles + 0.07], [1.38, y, axles + 0.07], 0.06);
    }

    // The drum lies along Y, with the gearbox at its south end and the motor beside it.
    let [drum_x, drum_z] = [-0.05, deck + 0.32];
    let turns = spaced(0.0, 1.2, 41).zip([0.3, 0.28].into_iter().cycle()).map(|(height, radius)| [radius, height]);
    mesh.lathe("Rope", [drum_x, -0.6, drum_z], [0.0, 1.0, 0.0], &Vec::from_iter(turns));
    for y in [-0.63, 0.6] {
        mesh.disc("Orange", [drum_x, y, drum_z], [drum_x, y + 0.03, drum_z], 0.4);
    }
    let gearbox =
        [[-0.5, 0.0], [0.95, 0.0], [0.95, 0.45], [0.2, 0.74], [-0.3, 0.74], [-0.5, 0.5]].map(|[x, z]| [x, deck + z]);
    mesh.prism("Blue", Axis::Y, [-1.05, -0.68], &gearbox);
    mesh.block("Blue", [-0.55, -1.09, deck + 0.3], [1.0, -0.66, deck + 0.34]);
    for (x, radius) in [(drum_x, 0.2), (0.38, 0.13), (0.7, 0.1)] {
        mesh.disc("Blue", [x, -1.11, drum_z], [x, -1.0, drum_z], radius);
    }
    mesh.block("Orange", [drum_x - 0.2, 0.66, deck], [drum_x + 0.2, 1.0, drum_z + 0.15]);
    motor(&mut mesh, "Blue", [0.7, -0.68, drum_z], [0.7, 0.4, drum_z], 0.26);
    railing(&mut mesh, &[[-1.2, -1.05, deck], [-1.2, 1.1, deck], [1.2, 1.1, deck], [1.2, -1.05, deck]]);
    mesh.lathe("AmberLight", [-1.0, -1.0, deck], UP, &[[0.06, 0.0], [0.06, 0.12], [0.0, 0.16]]);
    let [x, y, z] = FLOODLIGHT;
    mesh.lathe("Dark", [x, y, z + 0.04], UP, &[[0.17, 0.0], [0.12, 0.16], [0.025, 0.2], [0.025, deck - z]]);
    mesh.lathe("Lamp", [x, y, z + 0.04], UP, &[[0.0, -0.02], [0.17, 0.0]]);
    // The arm that tows the festoon.
    mesh.pipe("Galvanised", &[[0.0, -1.1, deck - 0.1], [0.0, -1.7, deck - 0.1], [0.0, -1.7, GIRDER_TOP - 0.15]], 0.025);
    for [x, y] in FALLS {
        mesh.pipe("Rope", &[[x, y, 0.0], [x, y, drum_z]], ROPE_RADIUS);
    }
    mesh
}

/// The ropes are one metre long here. Their node's scale stretches them to the hook block.
pub fn ropes() -> Mesh {
    let mut mesh = Mesh::default();
    for [x, y] in FALLS {
        mesh.pipe("Rope", &[[x, y, -1.0], [x, y, 0.0]], ROPE_RADIUS);
    }
    mesh
}

/// The C-hook, in the hook block's space. Its lower arm lies along Y in the coil's bore.
pub fn c_hook() -> Mesh {
    let mut mesh = Mesh::default();
    let plate = [-0.055, 0.055];
    let top = COIL_RADIUS + 0.36 - LOAD_DROP;
    let arm = COIL_BORE - 0.01 - LOAD_DROP;
    let spine = -HALF_COIL_WIDTH - 0.08;
    mesh.prism("Yellow", Axis::X, plate, &[[spine, top], [0.6, top], [0.6, top - 0.17], [spine, top - 0.28]]);
    let back = [
        [spine, top],
        [spine - 0.14, top],
        [spine - 0.32, top - 0.2],
        [spine - 0.32, arm - 0.14],
        [spine - 0.16, arm - 0.3],
        [spine, arm - 0.3],
    ];
    mesh.prism("Yellow", Axis::X, plate, &back);
    mesh.prism("Yellow", Axis::X, plate, &[[spine, arm], [0.62, arm], [0.62, arm - 0.12], [spine, arm - 0.3]]);
    mesh.block("Hazard", [-0.17, 0.45, top - 0.24], [0.17, 0.85, top + 0.06]);
    let bail = [
        [0.0, -0.15, top - 0.05],
        [0.0, -0.12, 0.035 - SADDLE_DROP],
        [0.0, 0.12, 0.035 - SADDLE_DROP],
        [0.0, 0.15, top - 0.05],
    ];
    mesh.pipe("Steel", &bail, 0.035);
    mesh
}
