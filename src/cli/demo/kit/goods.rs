//! Pallets, drums, crates and traffic cones.

use super::fittings::UP;
use crate::cli::demo::mesh::{Mesh, Point, pose, spaced};

pub const PALLET_HEIGHT: f64 = 0.144;

/// A pallet of 1.2 by 1.2 m.
pub fn pallet() -> Mesh {
    let mut mesh = Mesh::default();
    for x in [-0.55, 0.0, 0.55] {
        mesh.cuboid("Wood", [x - 0.05, -0.6, 0.0], [x + 0.05, 0.6, 0.022]);
        for y in [-0.53, 0.0, 0.53] {
            mesh.cuboid("Wood", [x - 0.05, y - 0.07, 0.022], [x + 0.05, y + 0.07, PALLET_HEIGHT - 0.022]);
        }
    }
    for y in spaced(-0.53, 0.53, 6) {
        mesh.cuboid("Wood", [-0.6, y - 0.07, PALLET_HEIGHT - 0.022], [0.6, y + 0.07, PALLET_HEIGHT]);
    }
    mesh
}

/// Adds a steel drum of 200 litres, with its two rolling hoops.
fn drum(mesh: &mut Mesh, material: &'static str, [x, y, z]: Point) {
    let wall = 0.28;
    let hoop = |z: f64| [[wall, z - 0.04], [wall, z - 0.025], [wall + 0.012, z], [wall, z + 0.025], [wall, z + 0.04]];
    let lid =
        [[wall, 0.86], [wall + 0.01, 0.86], [wall + 0.01, 0.88], [wall - 0.01, 0.88], [wall - 0.01, 0.86], [0.0, 0.86]];
    mesh.lathe(material, [x, y, z], UP, &[&[[wall, 0.0]][..], &hoop(0.3), &hoop(0.58), &lid].concat());
    mesh.cylinder("Galvanised", [x + 0.18, y, z + 0.86], [x + 0.18, y, z + 0.875], 0.035);
}

pub fn drums() -> Mesh {
    let mut mesh = pallet();
    for (material, x, y) in [("Blue", -0.3, -0.3), ("Blue", 0.3, -0.3), ("Red", -0.3, 0.3), ("Blue", 0.3, 0.3)] {
        drum(&mut mesh, material, [x, y, PALLET_HEIGHT]);
    }
    mesh
}

pub fn cone() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Rubber", [-0.19, -0.19, 0.0], [0.19, 0.19, 0.04]);
    let at = |z: f64| [0.14 - 0.16 * z, z];
    for (material, [from, to]) in [("Orange", [0.04, 0.33]), ("White", [0.33, 0.5]), ("Orange", [0.5, 0.7])] {
        mesh.lathe(material, [0.0; 3], UP, &[at(from), at(to), [0.0, to]]);
    }
    mesh
}

/// A pallet with a wooden crate.
pub fn crated() -> Mesh {
    let mut mesh = pallet();
    let [low, high] = [PALLET_HEIGHT, PALLET_HEIGHT + 0.8];
    mesh.block("Wood", [-0.54, -0.54, low], [0.54, 0.54, high - 0.01]);
    let mut battens = Mesh::default();
    for z in [low + 0.05, high - 0.05] {
        battens.beam("Wood", [-0.565, -0.552, z], [0.54, -0.552, z], [0.025, 0.1]);
    }
    battens.beam("Wood", [-0.5, -0.55, low + 0.1], [0.5, -0.55, high - 0.1], [0.02, 0.1]);
    for degrees in spaced(0.0, 270.0, 4) {
        mesh.add(&battens, pose([0.0; 3], degrees));
    }
    mesh
}
