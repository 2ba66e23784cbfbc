//! The site's cabins, and the shelter under which steel is bent.

use crate::cli::demo::{
    kit::{
        fittings::{cabinet, railing},
        goods::crated,
        signs::MAKER,
    },
    mesh::{Mesh, Part, SIDES, pose, spaced},
};

const CABIN_HEIGHT: f64 = 2.7;

pub fn parts() -> Vec<Part> {
    vec![
        Part::single("Cabins", cabins(), pose([21.0, 9.0, 0.0], 0.0)),
        Part::single("Shelter", shelter(), pose([29.5, -3.4, 0.0], 0.0)),
    ]
}

/// A cabin of 7.2 by 2.6 m along X, with its door and windows facing -Y.
fn cabin() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cuboid("WhiteCladding", [-3.55, -1.25, 0.1], [3.55, 1.25, CABIN_HEIGHT - 0.05]);
    for z in [0.0, CABIN_HEIGHT - 0.19] {
        mesh.block("Blue", [-3.6, -1.3, z], [3.6, 1.3, z + 0.18]);
    }
    for [x, y] in SIDES.into_iter().flat_map(|x| SIDES.map(|y| [3.53 * x, 1.23 * y])) {
        mesh.beam("Blue", [x, y, 0.1], [x, y, CABIN_HEIGHT - 0.1], [0.13; 2]);
    }
    mesh.block("Blue", [-2.9, -1.29, 0.2], [-2.0, -1.2, 2.25]);
    for (material, x) in [("Dusk_Window", -0.4), ("Dusk_Window", 2.0)] {
        mesh.block("Grey", [x - 0.75, -1.28, 1.05], [x + 0.75, -1.2, 2.15]);
        for side in SIDES {
            mesh.cuboid(material, [x + side * 0.03, -1.29, 1.12], [x + side * 0.68, -1.2, 2.08]);
        }
    }
    mesh.block("Grey", [3.5, -0.6, 1.05], [3.58, 0.6, 2.15]);
    mesh.cuboid("DarkWindow", [3.5, -0.53, 1.12], [3.59, 0.53, 2.08]);
    mesh
}

/// Four cabins in two storeys, with a stair to the upper doors.
fn cabins() -> Mesh {
    let mut mesh = Mesh::default();
    for at in [[0.0, 0.0, 0.1], [0.0, 2.65, 0.1], [0.0, 0.0, 0.1 + CABIN_HEIGHT], [0.0, 2.65, 0.1 + CABIN_HEIGHT]] {
        mesh.add(&cabin(), pose(at, 0.0));
    }
    let deck = CABIN_HEIGHT + 0.2;
    mesh.block("Galvanised", [-3.6, -2.5, deck - 0.1], [-0.6, -1.3, deck]);
    for x in [-3.5, -0.7] {
        mesh.beam("Galvanised", [x, -2.42, 0.0], [x, -2.42, deck - 0.1], [0.08; 2]);
    }
    for share in spaced(0.0, 1.0, 15).skip(1) {
        let [x, z] = [-0.6 + 3.8 * share, deck * (1.0 - share)];
        mesh.cuboid("Galvanised", [x - 0.27, -2.45, z], [x, -1.5, z + 0.04]);
    }
    railing(&mut mesh, &[[-3.55, -1.35, deck], [-3.55, -2.45, deck], [-0.6, -2.45, deck], [3.2, -2.45, 0.0]]);
    MAKER.hang(&mut mesh, [3.62, 1.3, 2.0 * CABIN_HEIGHT + 0.65], 90.0, 3.0);
    mesh
}

/// An open shed of 7 by 4 m, with a bench under its roof.
fn shelter() -> Mesh {
    let mut mesh = Mesh::default();
    let roof = |y: f64| 3.15 - 0.1 * y;
    for x in [-3.2, 0.0, 3.2] {
        for y in [-1.7, 1.7] {
            mesh.bar("Blue", [x, y, 0.0], [x, y, roof(y) - 0.1], [0.11; 2]);
        }
        mesh.bar("Blue", [x, -2.2, roof(-2.2) - 0.12], [x, 2.2, roof(2.2) - 0.12], [0.09, 0.18]);
    }
    mesh.beam("Cladding", [0.0, -2.35, roof(-2.35)], [0.0, 2.35, roof(2.35)], [7.3, 0.06]);
    mesh.block("Concrete", [-3.6, -2.1, -0.1], [3.6, 2.1, 0.06]);
    mesh.cuboid("Dusk_Lamp", [0.9, -0.06, 2.98], [2.1, 0.06, 3.04]);
    mesh.block("Wood", [-2.6, 0.3, 0.85], [1.6, 1.2, 0.93]);
    for x in [-2.4, -0.5, 1.4] {
        mesh.block("Dark", [x - 0.04, 0.35, 0.0], [x + 0.04, 1.15, 0.85]);
    }
    for y in spaced(0.45, 0.85, 6) {
        mesh.beam("Rust", [-2.9 + y, y, 0.95], [1.2 + y, y, 0.95], [0.025; 2]);
    }
    mesh.add(&cabinet(1.2), pose([2.5, 1.0, 0.06], 0.0));
    mesh.add(&crated(), pose([-2.2, -0.9, 0.06], 12.0));
    mesh
}
