//! A forklift truck with a crate on its forks. It faces -Y, and its front axle is over the origin.

use super::{
    fittings::{UP, bolt, handwheel},
    goods,
};
use crate::cli::demo::mesh::{Axis, Mesh, Point, SIDES, pose, spaced};
use std::f64::consts::TAU;

const FORK_HEIGHT: f64 = 0.2;

pub fn forklift() -> Mesh {
    let mut mesh = Mesh::default();
    body(&mut mesh);
    overhead_guard(&mut mesh);
    mast(&mut mesh);
    for side in SIDES {
        wheel(&mut mesh, [side * 0.38, 0.0, 0.34], side);
        wheel(&mut mesh, [side * 0.37, 1.6, 0.27], side);
    }
    mesh.add(&goods::crated(), pose([0.0, -1.25, FORK_HEIGHT - 0.1], 0.0));
    mesh
}

fn body(mesh: &mut Mesh) {
    mesh.prism("Orange", Axis::X, [-0.56, 0.56], &[[0.44, 0.18], [1.22, 0.18], [1.32, 0.62], [0.34, 0.62]]);
    mesh.block("Dark", [-0.37, -0.25, 0.18], [0.37, 1.95, 0.64]);
    mesh.prism("Orange", Axis::X, [-0.52, 0.52], &[[0.68, 0.62], [1.5, 0.62], [1.5, 1.08], [0.82, 1.08], [0.68, 0.95]]);
    let counterweight = [[1.45, 0.58], [2.16, 0.58], [2.16, 0.92], [2.06, 1.1], [1.85, 1.17], [1.45, 1.17]];
    mesh.prism("Orange", Axis::X, [-0.57, 0.57], &counterweight);
    mesh.prism("Dark", Axis::X, [-0.56, 0.56], &[[1.95, 0.22], [2.08, 0.22], [2.16, 0.36], [2.16, 0.58], [1.88, 0.58]]);
    mesh.block("Dark", [-0.59, -0.3, 0.7], [0.59, 0.4, 0.74]);
    mesh.prism("Dark", Axis::X, [-0.48, 0.48], &[[-0.2, 0.72], [0.08, 0.72], [0.18, 1.15], [-0.12, 1.2]]);
    mesh.block("Rubber", [-0.25, 0.78, 1.08], [0.25, 1.28, 1.2]);
    mesh.bar("Rubber", [0.0, 1.25, 1.15], [0.0, 1.36, 1.68], [0.48, 0.12]);
    mesh.pipe("Dark", &[[0.0, 0.1, 1.1], [0.0, 0.35, 1.45]], 0.03);
    handwheel(mesh, "Rubber", [0.0, 0.35, 1.45], [0.0, 0.6, 0.8], 0.17);
    let gas_bottle =
        [[0.0, 0.0], [0.1, 0.02], [0.15, 0.08], [0.16, 0.15], [0.16, 0.7], [0.15, 0.77], [0.1, 0.83], [0.0, 0.85]];
    mesh.lathe("Galvanised", [-0.42, 1.8, 1.33], [1.0, 0.0, 0.0], &gas_bottle);
}

fn overhead_guard(mesh: &mut Mesh) {
    for x in [-0.5, 0.5] {
        mesh.pipe("Dark", &[[x, -0.18, 0.72], [x, 0.15, 2.12], [x, 1.45, 2.12], [x, 1.53, 1.15]], 0.036);
        mesh.block("Dark", [x - 0.06, -0.06, 1.8], [x + 0.06, 0.06, 1.92]);
        mesh.cuboid("Panel", [x - 0.045, -0.064, 1.815], [x + 0.045, -0.05, 1.905]);
    }
    for y in spaced(0.3, 1.35, 6) {
        mesh.beam("Dark", [-0.5, y, 2.12], [0.5, y, 2.12], [0.05, 0.03]);
    }
    mesh.lathe("AmberLight", [0.42, 1.35, 2.14], UP, &[[0.05, 0.0], [0.05, 0.1], [0.0, 0.13]]);
}

fn mast(mesh: &mut Mesh) {
    for side in SIDES {
        mesh.block("Dark", [side * 0.26, -0.54, 0.12], [side * 0.36, -0.38, 2.25]);
        mesh.cylinder("Bright", [side * 0.2, -0.42, 0.3], [side * 0.2, -0.42, 2.15], 0.028);
        mesh.block("Steel", [side * 0.22, -0.64, FORK_HEIGHT - 0.03], [side * 0.33, -0.6, 0.8]);
        mesh.block("Steel", [side * 0.22, -1.75, FORK_HEIGHT - 0.03], [side * 0.33, -0.6, FORK_HEIGHT + 0.02]);
    }
    for z in [1.25, 2.15] {
        mesh.block("Dark", [-0.3, -0.42, z], [0.3, -0.36, z + 0.1]);
    }
    for z in [0.3, 0.7, 1.35] {
        mesh.block("Dark", [-0.52, -0.6, z], [0.52, -0.55, z + 0.07]);
    }
    for x in spaced(-0.5, 0.5, 7) {
        mesh.beam("Dark", [x, -0.575, 0.35], [x, -0.575, 1.37], [0.03; 2]);
    }
}

/// Adds a wheel that stands on the floor. `hub` is the middle of its inner face, and `side` the X toward the outer one.
fn wheel(mesh: &mut Mesh, hub: Point, side: f64) {
    let [x, y, radius] = hub;
    let axis = [side, 0.0, 0.0];
    let rim = 0.58 * radius;
    let tyre = [
        [rim, 0.0],
        [radius - 0.04, 0.0],
        [radius, 0.04],
        [radius, 0.18],
        [radius - 0.04, 0.22],
        [rim + 0.02, 0.225],
        [rim, 0.2],
    ];
    mesh.lathe("Rubber", hub, axis, &tyre);
    mesh.lathe("Grey", hub, axis, &[[rim, 0.21], [rim - 0.03, 0.15], [0.06, 0.15], [0.05, 0.2], [0.0, 0.2]]);
    for (sine, cosine) in spaced(0.0, TAU, 7).skip(1).map(f64::sin_cos) {
        bolt(mesh, [x + side * 0.15, y + 0.095 * sine, radius + 0.095 * cosine], axis);
    }
}
