//! The press cells: hydraulic presses behind mesh guards, their switchgear, and the desk with a monitor.

use super::signs;
use crate::cli::demo::{
    kit::{
        fittings::{UP, bolt, cabinet, gauge, ladder, motor},
        signs::MAKER,
    },
    mesh::{Axis, Mesh, Part, SIDES, pose, spaced},
};

/// The width of one panel of a guard.
const PANEL: f64 = 1.5;

pub fn parts() -> Vec<Part> {
    let cells = [-3.6, 6.0].map(|y| pose([7.5, y, 0.0], 0.0));
    vec![
        Part::copies("Press", press(), cells),
        Part::copies("Guard", guard(), cells),
        Part::copies("Cabinet", cabinet(2.0), [-8.1, -7.28, 0.6, 1.42, 10.4].map(|y| pose([9.3, y, 0.0], -90.0))),
        Part::single("Station", station(), pose([5.3, -7.7, 0.0], -28.0)),
        Part::copies("Bollard", bollard(), [-6.9, -0.1, 2.5, 9.5].map(|y| pose([4.45, y, 0.0], 0.0))),
    ]
}

/// A straight-side press, which is open toward X.
fn press() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Concrete", [-1.35, -1.9, -0.1], [1.35, 1.9, 0.12]);
    mesh.block("Green", [-0.95, -1.6, 0.12], [0.95, 1.6, 0.9]);
    mesh.block("Steel", [-0.85, -1.0, 0.9], [0.85, 1.0, 1.05]);
    mesh.block("Dark", [-0.55, -0.7, 1.05], [0.55, 0.7, 1.3]);
    mesh.block("Bright", [-1.2, -0.55, 1.3], [0.7, 0.55, 1.31]);
    mesh.block("Steel", [-0.55, -0.7, 1.85], [0.55, 0.7, 2.1]);
    mesh.block("Hazard", [-0.82, -1.02, 2.1], [0.82, 1.02, 2.3]);
    mesh.block("White", [-0.78, -1.0, 2.3], [0.78, 1.0, 2.65]);
    let crown = [[-0.8, 3.1], [0.8, 3.1], [1.0, 3.3], [1.0, 4.1], [-1.0, 4.1], [-1.0, 3.3]];
    mesh.prism("Green", Axis::Y, [-1.65, 1.65], &crown);
    mesh.block("Green", [-1.06, -1.71, 4.1], [1.06, 1.71, 4.16]);
    MAKER.hang(&mut mesh, [-1.0, 0.0, 3.7], -90.0, 1.3);
    for side in SIDES {
        for x in [-0.56, 0.56] {
            mesh.block("Green", [x - 0.22, side * 1.08, 0.9], [x + 0.22, side * 1.55, 3.1]);
            mesh.cylinder("Bright", [x, side * 1.03, 1.05], [x, side * 1.03, 3.1], 0.05);
            mesh.disc("Steel", [x, side * 1.32, 4.16], [x, side * 1.32, 4.34], 0.15);
        }
        for x in spaced(-0.75, 0.75, 4) {
            mesh.prism(
                "Green",
                Axis::X,
                [x - 0.02, x + 0.02],
                &[[side * 1.6, 0.12], [side * 1.85, 0.12], [side * 1.64, 0.85], [side * 1.6, 0.85]],
            );
        }
        // The cylinder on this side, with its ram and its oil line.
        let y = side * 0.52;
        mesh.cylinder("Bright", [0.0, y, 2.65], [0.0, y, 3.1], 0.2);
        mesh.disc("White", [0.0, y, 4.16], [0.0, y, 4.7], 0.33);
        mesh.disc("Dark", [0.0, y, 4.7], [0.0, y, 4.78], 0.38);
        mesh.pipe("Steel", &[[0.0, y, 4.5], [1.6, y, 4.5], [1.6, y, 1.0]], 0.04);
        // An inspection cover.
        mesh.block("Green", [-0.6, side * 1.64, 3.35], [0.6, side * 1.675, 3.95]);
        for x in spaced(-0.52, 0.52, 5) {
            [3.42, 3.88].into_iter().for_each(|z| bolt(&mut mesh, [x, side * 1.675, z], [0.0, side, 0.0]));
        }
    }
    mesh.cuboid("Panel", [-0.7, -0.6, 3.07], [-0.62, 0.6, 3.1]);
    gauge(&mut mesh, [-0.56, -1.55, 2.3], [0.0, -1.0, 0.0]);
    mesh.cable("Rubber", [-0.56, -1.58, 2.22], [0.4, -1.58, 3.1], 0.6, 0.016);
    ladder(&mut mesh, "Yellow", [0.62, -1.95, 0.0], 4.7);
    for (material, z) in [("Dark", 4.16), ("GreenLight", 4.36), ("Orange", 4.46), ("Red", 4.56)] {
        mesh.cylinder(material, [-0.9, -1.55, z], [-0.9, -1.55, z + if z < 4.3 { 0.2 } else { 0.095 }], 0.045);
    }
    // The power unit.
    mesh.block("Grey", [1.35, -1.1, 0.0], [2.1, 1.1, 1.0]);
    motor(&mut mesh, "Blue", [1.8, -0.85, 1.0], [1.8, -0.85, 1.7], 0.2);
    mesh
}

/// The fence on three sides of a press. The wall is the fourth.
fn guard() -> Mesh {
    let mut panel = Mesh::default();
    panel.bar("Yellow", [0.0; 3], [0.0, 0.0, 2.1], [0.06; 2]);
    panel.cuboid("Yellow", [-0.08, -0.08, 0.0], [0.08, 0.08, 0.012]);
    let [left, right, low, high] = [0.06, PANEL - 0.06, 0.18, 2.04];
    let corners = [[left, 0.0, low], [right, 0.0, low], [right, 0.0, high], [left, 0.0, high], [left, 0.0, low]];
    for &[from, to] in corners.array_windows() {
        panel.beam("Dark", from, to, [0.028; 2]);
    }
    let size = [right - left, high - low];
    panel.quad("Wire", corners[0], [[size[0], 0.0, 0.0], [0.0, 0.0, size[1]]], size);

    let mut mesh = Mesh::default();
    let [front, half] = [-2.7, 2.0 * PANEL];
    for step in spaced(0.0, 2.0 * PANEL, 3) {
        mesh.add(&panel, pose([front + 3.0 * PANEL - step, -half, 0.0], 180.0));
        mesh.add(&panel, pose([front + step, half, 0.0], 0.0));
    }
    for y in spaced(-half, half - PANEL, 4) {
        mesh.add(&panel, pose([front, y, 0.0], 90.0));
    }
    signs::DANGER.hang(&mut mesh, [front - 0.02, -0.75, 1.5], -90.0, 0.6);
    signs::DANGER.hang(&mut mesh, [front + 2.25, -half - 0.02, 1.5], 0.0, 0.6);
    mesh
}

/// A control desk with a monitor, which faces -Y.
fn station() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Dark", [-0.47, -0.18, 0.0], [0.47, 0.23, 0.1]);
    mesh.prism("Grey", Axis::X, [-0.5, 0.5], &[[-0.22, 0.1], [0.25, 0.1], [0.25, 0.85], [-0.22, 0.85]]);
    mesh.prism(
        "Blue",
        Axis::X,
        [-0.53, 0.53],
        &[[-0.42, 0.85], [0.27, 0.85], [0.27, 1.13], [0.1, 1.13], [-0.42, 0.95]],
    );
    for side in SIDES {
        mesh.block("Grey", [side * 0.008, -0.24, 0.14], [side * 0.47, -0.22, 0.8]);
        mesh.block("Dark", [side * 0.04, -0.26, 0.5], [side * 0.06, -0.24, 0.62]);
    }
    let on_desk = |x: f64, y: f64, lift: f64| [x, y - 0.33 * lift, 0.95 + 0.346 * (y + 0.42) + 0.94 * lift];
    mesh.bar("Steel", on_desk(0.0, -0.37, 0.0), on_desk(0.0, 0.05, 0.0), [0.94, 0.008]);
    let buttons = ["GreenLight", "Dark", "Dark", "AmberLight", "White", "Dark", "Red"].into_iter().cycle();
    let places = [-0.28, -0.16, -0.04].into_iter().flat_map(|y| spaced(-0.38, 0.12, 6).map(move |x| [x, y]));
    for ([x, y], material) in places.zip(buttons) {
        mesh.cylinder(material, on_desk(x, y, 0.0), on_desk(x, y, 0.018), 0.017);
    }
    mesh.disc("Yellow", on_desk(0.33, -0.18, 0.0), on_desk(0.33, -0.18, 0.012), 0.06);
    mesh.disc("Red", on_desk(0.33, -0.18, 0.02), on_desk(0.33, -0.18, 0.05), 0.035);
    mesh.cylinder("Steel", [0.0, 0.2, 1.13], [0.0, 0.2, 1.6], 0.03);
    mesh.block("Dark", [-0.43, 0.11, 1.25], [0.43, 0.17, 1.91]);
    mesh.quad("Screen", [-0.4, 0.107, 1.28], [[0.8, 0.0, 0.0], [0.0, 0.0, 0.6]], [1.0; 2]);
    mesh
}

fn bollard() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Yellow", [-0.13, -0.13, 0.0], [0.13, 0.13, 0.015]);
    mesh.lathe("Yellow", [0.0; 3], UP, &[[0.08, 0.0], [0.08, 1.0], [0.072, 1.035], [0.045, 1.06], [0.0, 1.07]]);
    for z in [0.55, 0.8] {
        mesh.lathe("Dark", [0.0, 0.0, z], UP, &[[0.082, 0.0], [0.082, 0.12]]);
    }
    for [x, y] in [[-0.1, -0.1], [0.1, -0.1], [-0.1, 0.1], [0.1, 0.1]] {
        bolt(&mut mesh, [x, y, 0.015], UP);
    }
    mesh
}
