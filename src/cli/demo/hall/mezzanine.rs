//! The foreman's office on its platform in the north-west corner, and the stairs up to it.

use super::layout::HALF_LENGTH;
use crate::cli::demo::{
    kit::fittings::{cabinet, glazing, i_beam, railing},
    mesh::{Mesh, Part, pose, spaced},
};
use glam::DAffine3;

const DECK: f64 = 3.2;
const WEST: f64 = -9.6;
const EAST: f64 = -4.2;
const SOUTH: f64 = 20.0;
const NORTH: f64 = HALF_LENGTH - 0.3;

pub fn parts() -> Vec<Part> {
    let mut mesh = Mesh::default();
    platform(&mut mesh);
    office(&mut mesh);
    stairs(&mut mesh);
    vec![Part::single("Mezzanine", mesh, DAffine3::IDENTITY)]
}

fn platform(mesh: &mut Mesh) {
    mesh.block("Galvanised", [WEST, SOUTH, DECK - 0.05], [EAST, NORTH, DECK]);
    let z = DECK - 0.2;
    for y in spaced(SOUTH + 0.1, NORTH - 0.1, 3) {
        i_beam(mesh, "Structure", [WEST, y, z], [EAST, y, z], [0.16, 0.3]);
        for x in [WEST + 0.1, EAST - 0.1] {
            i_beam(mesh, "Structure", [x, y, 0.0], [x, y, z], [0.18; 2]);
        }
    }
    i_beam(mesh, "Structure", [EAST - 0.1, SOUTH, z], [EAST - 0.1, NORTH, z], [0.17, 0.29]);
    railing(mesh, &[[WEST, SOUTH, DECK], [EAST - 1.0, SOUTH, DECK]]);
    railing(mesh, &[[EAST, SOUTH, DECK], [EAST, NORTH, DECK]]);
    for x in spaced(-8.6, -5.32, 5) {
        mesh.add(&cabinet(2.0), pose([x, 23.0, 0.0], 0.0));
    }
    mesh.cuboid("Panel", [-7.6, 21.5, DECK - 0.4], [-6.2, 21.62, DECK - 0.35]);
}

fn office(mesh: &mut Mesh) {
    let [east, south] = [EAST - 1.2, SOUTH + 1.2];
    let [sill, head] = [DECK + 1.0, DECK + 2.3];
    mesh.block("White", [WEST, south, DECK], [east, NORTH, sill]);
    mesh.block("White", [WEST, south, head], [east, NORTH, head + 0.4]);
    mesh.block("Structure", [WEST - 0.06, south - 0.06, head + 0.4], [east + 0.06, NORTH, head + 0.5]);
    mesh.block("White", [WEST, south, sill], [WEST + 0.1, NORTH, head]);
    let up = [0.0, 0.0, head - sill];
    glazing(mesh, "Dark", [WEST, south + 0.04, sill], [[east - WEST - 0.04, 0.0, 0.0], up], [4, 1]);
    glazing(mesh, "Dark", [east - 0.04, south + 0.04, sill], [[0.0, NORTH - south, 0.0], up], [5, 1]);
    for y in [south + 1.0, south + 3.2] {
        mesh.cuboid("Panel", [WEST + 1.0, y, head - 0.03], [east - 1.0, y + 0.4, head]);
    }
}

/// One flight, which rises northward to the platform's south-east corner.
fn stairs(mesh: &mut Mesh) {
    let foot = SOUTH - 3.6;
    for share in spaced(0.0, 1.0, 18).skip(1) {
        let [y, z] = [foot + (SOUTH - foot) * share, DECK * share];
        mesh.cuboid("Galvanised", [EAST - 1.0, y - 0.22, z - 0.035], [EAST, y + 0.02, z - 0.001]);
        mesh.cuboid("Yellow", [EAST - 1.0, y - 0.25, z - 0.04], [EAST, y - 0.22, z]);
    }
    for x in [EAST - 1.0, EAST] {
        mesh.bar("Structure", [x, foot, -0.05], [x, SOUTH, DECK - 0.1], [0.04, 0.26]);
        railing(mesh, &[[x, foot, 0.05], [x, SOUTH, DECK]]);
    }
}
