//! The steel frame: laced columns, roof trusses, purlins, bracing and the crane's runway.

use super::layout::{BAY, CHORD_HEIGHT, HALF_WIDTH, RAIL_HEIGHT, RAIL_OFFSET, frame_lines, half_bays, roof_height};
use crate::cli::demo::{
    kit::fittings::{UP, bolt, i_beam},
    mesh::{Axis, Mesh, Part, SIDES, pose, spaced},
};

/// The X of the leg that carries the roof. The other leg stands under the rail.
const OUTER_LEG: f64 = HALF_WIDTH - 0.25;
const RUNWAY_DEPTH: f64 = 0.8;
const RUNWAY_TOP: f64 = RAIL_HEIGHT - 0.09;
const RUNWAY_SEAT: f64 = RUNWAY_TOP - RUNWAY_DEPTH;
const PURLIN_DEPTH: f64 = 0.2;

pub fn parts() -> Vec<Part> {
    let halves = || frame_lines().flat_map(|y| [0.0, 180.0].map(|degrees| pose([0.0, y, 0.0], degrees)));
    vec![
        Part::copies("Column", column(), halves()),
        Part::copies("Truss", half_truss(), halves()),
        Part::copies("Runway", runway(), half_bays()),
        Part::copies("Purlins", purlins(), half_bays()),
        Part::copies(
            "Bracing",
            bracing(),
            half_bays().enumerate().filter(|(half, _)| half / 2 % 3 == 1).map(|(_, pose)| pose),
        ),
    ]
}

fn column() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Concrete", [RAIL_OFFSET - 0.35, -0.38, -0.1], [HALF_WIDTH, 0.38, 0.3]);
    mesh.block("Structure", [RAIL_OFFSET - 0.27, -0.3, 0.3], [HALF_WIDTH - 0.03, 0.3, 0.34]);
    i_beam(&mut mesh, "Structure", [RAIL_OFFSET, 0.0, 0.34], [RAIL_OFFSET, 0.0, RUNWAY_SEAT], [0.22, 0.4]);
    i_beam(&mut mesh, "Structure", [OUTER_LEG, 0.0, 0.34], [OUTER_LEG, 0.0, roof_height(OUTER_LEG)], [0.26, 0.4]);
    mesh.block("Hazard", [RAIL_OFFSET - 0.13, -0.225, 0.34], [RAIL_OFFSET + 0.13, 0.225, 1.6]);
    mesh.block("Structure", [RAIL_OFFSET - 0.24, -0.26, RUNWAY_SEAT - 0.04], [OUTER_LEG, 0.26, RUNWAY_SEAT]);
    for side in SIDES {
        let y = side * 0.205;
        let nodes = Vec::from_iter(spaced(1.7, RUNWAY_SEAT - 0.6, 9).zip([RAIL_OFFSET, OUTER_LEG].into_iter().cycle()));
        for &[(low, from), (high, to)] in nodes.array_windows() {
            mesh.beam("Structure", [from, y, low], [to, y, high], [0.025, 0.07]);
        }
        mesh.block(
            "Structure",
            [RAIL_OFFSET - 0.1, y - 0.01, RUNWAY_SEAT - 0.55],
            [OUTER_LEG + 0.1, y + 0.01, RUNWAY_SEAT - 0.04],
        );
        for x in [RAIL_OFFSET, OUTER_LEG] {
            bolt(&mut mesh, [x, side * 0.265, 0.34], UP);
            for z in spaced(RUNWAY_SEAT - 0.45, RUNWAY_SEAT - 0.15, 3) {
                bolt(&mut mesh, [x, y + side * 0.01, z], [0.0, side, 0.0]);
            }
        }
    }
    mesh
}

/// A Warren truss with verticals, from the ridge to the east column.
fn half_truss() -> Mesh {
    let mut mesh = Mesh::default();
    let top = |x: f64| [x, 0.0, roof_height(x) - PURLIN_DEPTH - 0.1];
    let bottom = |x: f64| [x, 0.0, CHORD_HEIGHT];
    i_beam(&mut mesh, "Structure", top(0.0), top(OUTER_LEG), [0.22, 0.2]);
    i_beam(&mut mesh, "Structure", bottom(0.0), bottom(OUTER_LEG), [0.2, 0.16]);
    let panel = OUTER_LEG / 4.0;
    for start in spaced(0.0, OUTER_LEG - panel, 4) {
        let middle = start + panel / 2.0;
        mesh.beam("Structure", bottom(middle), top(middle), [0.06; 2]);
        for end in [start, start + panel] {
            mesh.bar("Structure", bottom(middle), top(end), [0.09; 2]);
            let [_, _, z] = top(end);
            let toward = (middle - end).signum();
            let gusset =
                [[end, z], [end + 0.36 * toward, z - 0.05 * toward], [end + 0.3 * toward, z - 0.34], [end, z - 0.38]];
            mesh.prism("Structure", Axis::Y, [-0.012, 0.012], &gusset);
        }
        let gusset =
            [[-0.36, 0.0], [0.36, 0.0], [0.27, 0.38], [-0.27, 0.38]].map(|[x, z]| [middle + x, CHORD_HEIGHT + z]);
        mesh.prism("Structure", Axis::Y, [-0.012, 0.012], &gusset);
    }
    mesh.bar("Structure", [OUTER_LEG, 0.0, CHORD_HEIGHT - 0.9], bottom(OUTER_LEG - panel / 2.0), [0.1; 2]);
    mesh
}

/// One bay of the runway: a stiffened girder, the rail with its clips, and the conductor bars.
fn runway() -> Mesh {
    let mut mesh = Mesh::default();
    let x = RAIL_OFFSET;
    let end = BAY / 2.0;
    let middle = RUNWAY_TOP - RUNWAY_DEPTH / 2.0;
    i_beam(&mut mesh, "Structure", [x, -end, middle], [x, end, middle], [0.42, RUNWAY_DEPTH]);
    for y in spaced(0.012 - end, end - 0.012, 6) {
        mesh.cuboid("Structure", [x - 0.19, y - 0.01, RUNWAY_SEAT + 0.02], [x + 0.19, y + 0.01, RUNWAY_TOP - 0.02]);
    }
    mesh.block("Steel", [x - 0.04, -end, RUNWAY_TOP], [x + 0.04, end, RAIL_HEIGHT]);
    for y in spaced(0.3 - end, end - 0.3, 10) {
        mesh.cuboid("Dark", [x - 0.13, y - 0.05, RUNWAY_TOP], [x + 0.13, y + 0.05, RUNWAY_TOP + 0.03]);
    }
    for z in spaced(middle - 0.09, middle + 0.09, 3) {
        mesh.beam("Orange", [x - 0.22, -end, z], [x - 0.22, end, z], [0.03; 2]);
    }
    mesh
}

fn purlins() -> Mesh {
    let mut mesh = Mesh::default();
    let end = BAY / 2.0;
    for x in spaced(0.25, OUTER_LEG - 0.2, 8) {
        let z = roof_height(x) - PURLIN_DEPTH / 2.0;
        mesh.beam("Galvanised", [x, -end, z], [x, end, z], [0.07, PURLIN_DEPTH]);
    }
    // A tie between the bottom chords.
    let x = 3.0 * OUTER_LEG / 8.0;
    mesh.beam("Structure", [x, -end, CHORD_HEIGHT], [x, end, CHORD_HEIGHT], [0.08; 2]);
    mesh
}

/// The crosses that stiffen a bay, in its wall and between its bottom chords.
fn bracing() -> Mesh {
    let mut mesh = Mesh::default();
    for side in SIDES {
        let y = side * BAY / 2.0;
        mesh.bar("Structure", [OUTER_LEG, y, 0.5], [OUTER_LEG, -y, RUNWAY_SEAT - 0.3], [0.1 + 0.01 * side, 0.12]);
        for [from, to] in [[0.0, OUTER_LEG / 2.0], [OUTER_LEG / 2.0, OUTER_LEG]] {
            mesh.pipe("Structure", &[[from, y, CHORD_HEIGHT], [to, -y, CHORD_HEIGHT]], 0.025);
        }
    }
    let z = (0.2 + RUNWAY_SEAT) / 2.0;
    mesh.block("Structure", [OUTER_LEG - 0.07, -0.3, z - 0.3], [OUTER_LEG + 0.07, 0.3, z + 0.3]);
    mesh
}
