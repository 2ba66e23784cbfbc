//! What runs through the building: lamps, air ducts, pipes, cable trays and fire points.

use super::layout::{BAY, CHORD_HEIGHT, HALF_LENGTH, RAIL_OFFSET, frame_lines, half_bays};
use crate::cli::demo::{
    kit::fittings::{UP, flange},
    mesh::{Mesh, Part, Point, SIDES, pose, spaced},
};

const NORTH: Point = [0.0, 1.0, 0.0];
/// How far the face of a lamp hangs below its truss.
const LAMP_DROP: f64 = 0.75;

pub fn parts() -> Vec<Part> {
    let columns = [[1.0, -9.0], [-1.0, -3.0], [1.0, 9.0], [-1.0, 15.0]];
    vec![
        Part::copies("Lamp", lamp(), lamp_positions().map(|position| pose(position, 0.0))),
        Part::copies("Duct", duct(), half_bays()),
        Part::copies("Pipes", pipes_and_tray(), half_bays()),
        Part::copies(
            "FirePoint",
            fire_point(),
            columns.map(|[side, y]| pose([side * (RAIL_OFFSET - 0.13), y, 0.0], -90.0 * side)),
        ),
    ]
}

fn lamp_positions() -> impl Iterator<Item = Point> {
    let inner_frames = frame_lines().filter(|y| y.abs() < HALF_LENGTH);
    inner_frames.flat_map(|y| SIDES.map(|side| [side * 4.0, y, CHORD_HEIGHT - LAMP_DROP]))
}

/// Returns a scene file with a light under each lamp. They stand apart from the export, so that one file tunes them all.
pub fn lamps_scene() -> String {
    let reference = |[x, y, z]: Point| {
        format!(
            "  <Reference sceneGraph=\"lights/high-bay.scene.xml\" tx=\"{x}\" ty=\"{:.2}\" tz=\"{}\"/>\n",
            z - 0.05,
            -y
        )
    };
    format!("<Group version=\"1\" name=\"Lamps\">\n{}</Group>\n", String::from_iter(lamp_positions().map(reference)))
}

/// A high-bay lamp, with its face at the origin.
fn lamp() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.lathe("Galvanised", [0.0; 3], UP, &[[0.27, 0.0], [0.3, 0.0], [0.27, 0.14], [0.19, 0.26], [0.09, 0.32]]);
    mesh.lathe("Dark", [0.0; 3], UP, &[[0.1, 0.3], [0.1, 0.5], [0.015, 0.52], [0.015, LAMP_DROP]]);
    mesh.lathe("Lamp", [0.0; 3], UP, &[[0.0, -0.035], [0.18, -0.025], [0.27, 0.0]]);
    mesh
}

/// One bay of a round air duct, with a diffuser.
fn duct() -> Mesh {
    let mut mesh = Mesh::default();
    let [x, z, radius] = [8.0, CHORD_HEIGHT - 0.55, 0.36];
    mesh.pipe("Galvanised", &[[x, -BAY / 2.0, z], [x, BAY / 2.0, z]], radius);
    for y in spaced(-BAY / 2.0, BAY / 4.0, 4) {
        mesh.lathe("Galvanised", [x, y, z], NORTH, &[[radius, -0.02], [radius + 0.025, 0.0], [radius, 0.02]]);
    }
    mesh.beam("Galvanised", [x, -BAY / 2.0, z], [x, -BAY / 2.0, CHORD_HEIGHT], [0.04; 2]);
    let diffuser = [[0.14, 0.0], [0.14, 0.5], [0.22, 0.6], [0.0, 0.52]];
    mesh.lathe("Galvanised", [x, 0.7, z], [-0.8, 0.0, -0.6], &diffuser);
    mesh
}

/// One bay of the pipes and the cable tray that are carried by brackets on the columns.
fn pipes_and_tray() -> Mesh {
    let mut mesh = Mesh::default();
    let end = BAY / 2.0;
    let x = RAIL_OFFSET;
    for (material, offset, radius) in [("Red", 0.28, 0.065), ("Galvanised", 0.55, 0.09), ("Blue", 0.78, 0.04)] {
        let at = |y: f64| [x - offset, y, 6.5 + radius];
        mesh.pipe(material, &[at(-end), at(end)], radius);
        flange(&mut mesh, material, at(2.0 * offset), NORTH, radius);
    }
    mesh.beam("Galvanised", [x, end, 6.47], [x - 0.9, end, 6.47], [0.06; 2]);
    mesh.beam("Galvanised", [x, end, 5.95], [x - 0.7, end, 6.45], [0.04; 2]);

    let z = 5.7;
    for offset in [0.16, 0.56] {
        mesh.beam("Galvanised", [x - offset, -end, z], [x - offset, end, z], [0.015, 0.09]);
    }
    for y in spaced(0.2 - end, end - 0.2, 15) {
        mesh.beam("Galvanised", [x - 0.16, y, z - 0.03], [x - 0.56, y, z - 0.03], [0.04, 0.015]);
    }
    for offset in [0.25, 0.32, 0.44] {
        mesh.pipe("Rubber", &[[x - offset, -end, z], [x - offset, end, z]], 0.022);
    }
    mesh.beam("Galvanised", [x, end, z - 0.07], [x - 0.6, end, z - 0.07], [0.05; 2]);
    mesh
}

/// An extinguisher on a red board that faces -Y.
fn fire_point() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Red", [-0.19, -0.02, 0.8], [0.19, 0.0, 1.9]);
    mesh.lathe("Red", [0.0, -0.11, 0.9], UP, &[[0.0, 0.0], [0.085, 0.0], [0.085, 0.44], [0.065, 0.5], [0.02, 0.53]]);
    mesh.lathe("White", [0.0, -0.11, 1.05], UP, &[[0.087, 0.0], [0.087, 0.16]]);
    mesh.block("Dark", [-0.03, -0.2, 1.43], [0.03, -0.06, 1.5]);
    mesh.pipe("Rubber", &[[0.0, -0.11, 1.45], [0.12, -0.11, 1.45], [0.11, -0.11, 1.0]], 0.012);
    mesh
}
