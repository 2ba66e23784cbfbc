//! The barge that lies at the quay, with its bow to the east.

use super::{
    layout::{QUAY_EDGE, WATER_LEVEL},
    stacks,
};
use crate::cli::demo::{
    kit::fittings::{UP, railing},
    mesh::{Axis, Mesh, Part, SIDES, pose, spaced},
};

const HALF_BEAM: f64 = 4.4;
/// The height of the deck above the water.
const FREEBOARD: f64 = 1.7;

pub fn parts() -> Vec<Part> {
    let mut mesh = hull();
    mesh.add(&wheelhouse(), pose([-14.0, 0.0, 0.0], 0.0));
    mesh.add(&stacks::heap(3.8, 2.2), pose([-6.5, 0.0, 0.0], 0.0));
    mesh.add(&stacks::pipes(), pose([13.0, -1.4, 0.0], 90.0));
    mesh.add(&stacks::timber(), pose([12.5, 2.4, 0.0], 4.0));
    for y in [-2.6, -1.2] {
        mesh.add(&stacks::bricks(), pose([16.6, y, 0.0], 0.0));
    }
    // The mooring lines run to the bollards at X = 30 and X = -18.
    let quay = HALF_BEAM + 1.35;
    mesh.cable("Wood", [18.0, HALF_BEAM - 0.5, 0.4], [28.0, quay, 0.5], 0.25, 0.03);
    mesh.cable("Wood", [-17.0, HALF_BEAM - 0.5, 0.4], [-20.0, quay, 0.5], 0.1, 0.03);
    vec![Part::single("Barge", mesh, pose([2.0, QUAY_EDGE - HALF_BEAM - 0.6, WATER_LEVEL + FREEBOARD], 0.0))]
}

/// The hull, whose deck is at the height 0.
fn hull() -> Mesh {
    let mut mesh = Mesh::default();
    let plan = |margin: f64| {
        let [y, bow] = [HALF_BEAM + margin, 22.0 + margin];
        [
            [-18.0 - margin, -y],
            [17.0, -y],
            [20.5, 1.4 - y],
            [bow, -1.2],
            [bow, 1.2],
            [20.5, y - 1.4],
            [17.0, y],
            [-18.0 - margin, y],
        ]
    };
    mesh.prism("Primer", Axis::Z, [-FREEBOARD - 1.0, 0.4 - FREEBOARD], &plan(0.02));
    mesh.prism("Hull", Axis::Z, [0.4 - FREEBOARD, -0.2], &plan(0.0));
    mesh.prism("White", Axis::Z, [-0.2, -0.02], &plan(0.07));
    mesh.prism("Green", Axis::Z, [-0.1, 0.0], &plan(-0.1));
    railing(&mut mesh, &plan(-0.2)[1..7].iter().map(|&[x, y]| [x, y, 0.0]).collect::<Vec<_>>());
    for (x, side) in [-17.0, 18.0].into_iter().flat_map(|x| SIDES.map(|side| (x, side))) {
        mesh.disc("Dark", [x, side * (HALF_BEAM - 0.6), 0.0], [x, side * (HALF_BEAM - 0.6), 0.55], 0.15);
    }
    let tyre = [[0.24, 0.0], [0.42, 0.0], [0.47, 0.12], [0.42, 0.24], [0.24, 0.24], [0.24, 0.0]];
    for y in [-0.6, 0.6] {
        mesh.lathe("Rubber", [22.05, y, -0.75], [1.0, 0.0, 0.0], &tyre);
    }
    mesh
}

fn wheelhouse() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("White", [-2.8, -2.8, 0.0], [2.2, 2.8, 2.4]);
    mesh.block("White", [-1.4, -1.9, 2.4], [1.8, 1.9, 4.7]);
    mesh.block("Red", [-1.7, -2.15, 4.7], [2.2, 2.15, 4.85]);
    for y in spaced(-1.2, 1.2, 3) {
        mesh.cuboid("DarkWindow", [-1.42, y - 0.52, 3.5], [1.82, y + 0.52, 4.4]);
        mesh.cylinder("Dusk_Window", [2.1, 1.4 * y, 1.5], [2.23, 1.4 * y, 1.5], 0.2);
    }
    mesh.cuboid("DarkWindow", [-1.0, -1.92, 3.5], [1.5, 1.92, 4.4]);
    mesh.lathe("Red", [-2.2, 1.2, 2.4], UP, &[[0.35, 0.0], [0.35, 2.6], [0.0, 2.6]]);
    mesh.pipe("White", &[[0.0, 0.0, 4.85], [0.0, 0.0, 7.6]], 0.05);
    mesh.beam("White", [0.0, -0.8, 6.6], [0.0, 0.8, 6.6], [0.06; 2]);
    mesh
}
