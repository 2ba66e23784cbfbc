//! A row of stainless tanks along the west wall, with their pumps and pipework.

use super::signs;
use crate::cli::demo::{
    kit::fittings::{UP, flange, gauge, ladder, motor, valve},
    mesh::{Mesh, Part, Point, pose, spaced},
};
use std::f64::consts::FRAC_PI_2;

const RADIUS: f64 = 1.15;
const SPACING: f64 = 3.6;
/// The heights between which the shell is cylindrical, and the depth of its dished ends.
const SHELL: [f64; 2] = [1.3, 4.2];
const DISH: f64 = 0.5;

const EAST: Point = [1.0, 0.0, 0.0];
const NORTH: Point = [0.0, 1.0, 0.0];
const SOUTH: Point = [0.0, -1.0, 0.0];

pub fn parts() -> Vec<Part> {
    let mut mesh = tank();
    pipework(&mut mesh);
    vec![Part::copies("Tank", mesh, spaced(5.0, 5.0 + 2.0 * SPACING, 3).map(|y| pose([-8.2, y, 0.0], 0.0)))]
}

fn tank() -> Mesh {
    let mut mesh = Mesh::default();
    let [low, high] = SHELL;
    let quarter = || spaced(0.0, FRAC_PI_2, 8).map(f64::sin_cos);
    let bottom = quarter().map(|(sine, cosine)| [RADIUS * sine, low - DISH * cosine]);
    let top = quarter().map(|(sine, cosine)| [RADIUS * cosine, high + DISH * sine]);
    // The two points within the shell keep the dishes from bending its normals.
    let shell = [[RADIUS, low + 0.05], [RADIUS, high - 0.05]];
    mesh.lathe("Bright", [0.0; 3], UP, &Vec::from_iter(bottom.chain(shell).chain(top)));
    for z in spaced(low, high, 4) {
        mesh.lathe("Steel", [0.0, 0.0, z], UP, &[[RADIUS, -0.02], [RADIUS + 0.012, 0.0], [RADIUS, 0.02]]);
    }
    mesh.lathe("Blue", [0.0; 3], UP, &[[RADIUS + 0.004, 3.45], [RADIUS + 0.004, 3.8]]);
    for [x, y] in [[-0.8, -0.8], [0.8, -0.8], [-0.8, 0.8], [0.8, 0.8]] {
        mesh.disc("Steel", [x, y, 0.15], [x, y, low + 0.35], 0.08);
        mesh.block("Concrete", [x - 0.2, y - 0.2, -0.05], [x + 0.2, y + 0.2, 0.15]);
    }
    // The manway, and the vent on top.
    mesh.disc("Bright", [RADIUS - 0.1, 0.0, 1.85], [RADIUS + 0.16, 0.0, 1.85], 0.26);
    flange(&mut mesh, "Steel", [RADIUS + 0.16, 0.0, 1.85], EAST, 0.26);
    mesh.cylinder("Steel", [0.0, 0.0, high], [0.0, 0.0, 5.5], 0.08);
    flange(&mut mesh, "Steel", [0.0, 0.0, 4.9], UP, 0.08);
    gauge(&mut mesh, [0.45, -RADIUS + 0.06, 1.9], SOUTH);
    ladder(&mut mesh, "Galvanised", [-0.3, -RADIUS - 0.15, 0.0], 4.9);
    signs::LABEL.hang(&mut mesh, [0.82, -0.82, 2.75], 45.0, 0.45);
    mesh
}

/// Adds the outlet with its valve and pump, the filling line, and this tank's length of the two headers.
fn pipework(mesh: &mut Mesh) {
    let x = 1.7;
    let end = SPACING / 2.0;
    mesh.pipe("Steel", &[[0.0, 0.0, 0.85], [0.0, 0.0, 0.4], [x, 0.0, 0.4], [x, -0.5, 0.4]], 0.06);
    valve(mesh, [1.25, 0.0, 0.4], EAST, UP, 0.06);
    mesh.block("Concrete", [x - 0.28, -1.5, -0.05], [x + 0.28, -0.35, 0.2]);
    mesh.disc("Green", [x, -0.5, 0.4], [x, -0.7, 0.4], 0.2);
    motor(mesh, "Blue", [x, -0.74, 0.38], [x, -1.4, 0.38], 0.17);
    mesh.pipe("Green", &[[x, -0.6, 0.5], [x, -0.6, 2.9]], 0.05);
    valve(mesh, [x, -0.6, 1.3], UP, EAST, 0.05);
    mesh.pipe("Green", &[[x, -end, 2.9], [x, end, 2.9]], 0.09);
    flange(mesh, "Green", [x, -end, 2.9], NORTH, 0.09);
    mesh.pipe("Yellow", &[[x, -end, 3.25], [x, end, 3.25]], 0.05);
    flange(mesh, "Yellow", [x, -end, 3.25], NORTH, 0.05);
    mesh.pipe("Yellow", &[[x, 0.5, 3.25], [x, 0.5, 5.0], [0.4, 0.5, 5.0], [0.4, 0.5, SHELL[1]]], 0.045);
    mesh.bar("Structure", [x + 0.14, end - 0.3, 0.0], [x + 0.14, end - 0.3, 3.4], [0.09; 2]);
}
