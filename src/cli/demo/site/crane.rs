//! The tower crane. `Jib` slews about the mast's top, and lies along its own Y. `Trolley` runs along it. `Hook`, with
//! `Load` below it, is at the top of the graph, since it swings.

use super::{
    cab,
    lattice::{Lattice, square},
};
use crate::cli::demo::{
    gltf::{GltfWriter, Id},
    kit::{
        fittings::{UP, cabinet, i_beam, ladder, motor, railing},
        hook::{SADDLE_DROP, hook_block},
        signs::MAKER,
    },
    mesh::{Axis, Mesh, Point, SIDES, pose, spaced},
};
use glam::DAffine3;

/// The height of the jib's bottom chords.
const JIB_HEIGHT: f64 = 26.0;
const JIB_LENGTH: f64 = 38.0;
const COUNTER_JIB_LENGTH: f64 = 12.0;
const APEX: f64 = 6.8;
const MAST_WIDTH: f64 = 1.7;
/// How far the slewing ring lies below the jib.
const RING_DROP: f64 = 2.6;
/// How far the axles of the trolley's sheaves lie below the jib.
const SHEAVE_DROP: f64 = 0.6;
/// How far the load's middle hangs below the hook block's axle.
const LOAD_DROP: f64 = 3.6;

/// Where the crane stands until a model moves it: its slew anticlockwise from north, its radius and its hook's height.
const PARKED: [f64; 3] = [186.0, 23.5, 12.5];

pub fn add(gltf: &mut GltfWriter) {
    let [slew, radius, height] = PARKED;
    gltf.object("Mast", &mast(), DAffine3::IDENTITY);

    let trolley = gltf.object("Trolley", &trolley(), pose([0.0, radius, 0.0], 0.0));
    let on_trolley = [
        marker(gltf, "InnerSheave", [0.0, -0.4, -SHEAVE_DROP]),
        marker(gltf, "OuterSheave", [0.0, 0.4, -SHEAVE_DROP]),
        marker(gltf, "TrolleyFittings", [0.0; 3]),
    ];
    gltf.set_children(trolley, &on_trolley);

    // The cab is modelled facing -X.
    let cab = cab::add(gltf, pose([1.95, 0.9, -2.5], -90.0));
    let jib = gltf.object("Jib", &jib(), pose([0.0, 0.0, JIB_HEIGHT], slew));
    let on_jib = [trolley, cab, marker(gltf, "JibFittings", [0.0; 3])];
    gltf.set_children(jib, &on_jib);

    let mut block = Mesh::default();
    block.add(&hook_block(), pose([0.0; 3], 90.0));
    let hook = gltf.object("Hook", &block, pose([0.0; 3], slew) * pose([0.0, radius, height], 0.0));
    let load = gltf.object("Load", &beams(), pose([0.0, 0.0, -LOAD_DROP], 70.0));
    let lugs = [marker(gltf, "LeftLug", [-1.5, 0.0, 0.42]), marker(gltf, "RightLug", [1.5, 0.0, 0.42])];
    gltf.set_children(load, &lugs);
    let on_hook = [
        load,
        marker(gltf, "InnerFall", [0.0, -0.25, 0.0]),
        marker(gltf, "OuterFall", [0.0, 0.25, 0.0]),
        marker(gltf, "Saddle", [0.0, 0.0, -SADDLE_DROP]),
    ];
    gltf.set_children(hook, &on_hook);
}

/// Adds an empty node, to which the scene file ties a rope or adds fittings.
fn marker(gltf: &mut GltfWriter, name: &str, at: Point) -> Id {
    gltf.node(name, None, pose(at, 0.0))
}

fn mast() -> Mesh {
    let mut mesh = Mesh::default();
    let top = JIB_HEIGHT - RING_DROP;
    mesh.block("Concrete", [-3.0, -3.0, -0.2], [3.0, 3.0, 0.5]);
    for side in SIDES {
        for layer in 0..4 {
            let z = 0.5 + 0.46 * f64::from(layer);
            mesh.block("Concrete", [-2.6, side * 1.3, z], [2.6, side * 2.6, z + 0.42]);
        }
    }
    let [from, to] = [0.5, top].map(|z| square(MAST_WIDTH, z));
    Lattice { material: "Yellow", from: &from, to: &to, panels: 16, chord: 0.19, brace: 0.095 }.add_to(&mut mesh);
    for [x, y, _] in from {
        mesh.beam("Yellow", [3.2 * x, 1.2 * y, 0.5], [x, y, 4.8], [0.14; 2]);
    }
    ladder(&mut mesh, "Galvanised", [0.0, 0.45, 0.5], top - 0.5);
    for z in spaced(6.2, top - 0.1, 4) {
        mesh.cuboid("Grey", [-0.8, -0.8, z], [0.8, 0.2, z + 0.05]);
    }
    mesh.block("Yellow", [-1.0, -1.0, top - 0.45], [1.0, 1.0, top - 0.1]);
    mesh.disc("Dark", [0.0, 0.0, top - 0.1], [0.0, 0.0, top + 0.15], 1.0);
    mesh
}

/// All that slews: the head, the jib and the counter-jib with its winch and ballast.
fn jib() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Yellow", [-0.95, -0.95, 0.15 - RING_DROP], [0.95, 0.95, 0.5 - RING_DROP]);
    let mut truss = |from: &[Point], to: &[Point], panels, chord| {
        Lattice { material: "Yellow", from, to, panels, chord, brace: 0.075 }.add_to(&mut mesh);
    };
    truss(&square(1.5, 0.5 - RING_DROP), &square(1.5, 0.0), 2, 0.19);
    truss(&square(1.5, 0.0), &square(0.25, APEX), 6, 0.15);
    let section = |y: f64, depth: f64| [[-0.6, y, 0.0], [0.6, y, 0.0], [0.0, y, depth]];
    truss(&section(0.75, 1.4), &section(26.0, 1.4), 26, 0.14);
    truss(&section(26.0, 1.4), &section(JIB_LENGTH, 0.8), 12, 0.12);
    mesh.block("Red", [-0.7, JIB_LENGTH - 0.1, -0.2], [0.7, JIB_LENGTH + 0.25, 0.85]);
    for y in [11.0, 27.0] {
        mesh.pipe("Yellow", &[[0.0, 0.1, APEX], [0.0, y, 1.4]], 0.04);
    }
    mesh.block("Yellow", [-0.2, -0.35, APEX - 0.2], [0.2, 0.35, APEX + 0.25]);

    let tail = -COUNTER_JIB_LENGTH;
    mesh.cuboid("Grey", [-0.9, tail + 2.2, 0.1], [0.9, -0.75, 0.15]);
    for side in SIDES {
        let x = side * 0.75;
        i_beam(&mut mesh, "Yellow", [x, -0.75, -0.1], [x, tail, -0.1], [0.2, 0.42]);
        railing(&mut mesh, &[[side * 0.9, -1.0, 0.15], [side * 0.9, tail + 2.3, 0.15]]);
        mesh.pipe("Yellow", &[[0.0, -0.1, APEX], [x, tail + 2.4, 0.1]], 0.04);
        MAKER.hang(&mut mesh, [side * 0.94, -4.4, 0.62], side * 90.0, 3.9);
    }
    for y in spaced(tail + 0.2, tail + 1.7, 5) {
        mesh.prism(
            "Concrete",
            Axis::Y,
            [y, y + 0.33],
            &[[-0.6, 1.0], [-0.6, -1.9], [0.0, -2.2], [0.6, -1.9], [0.6, 1.0]],
        );
    }
    mesh.disc("Rope", [-0.5, -7.6, 0.75], [0.5, -7.6, 0.75], 0.45);
    motor(&mut mesh, "Blue", [-0.5, -8.6, 0.5], [0.6, -8.6, 0.5], 0.28);
    mesh.add(&cabinet(1.7), pose([0.0, -2.0, 0.15], 90.0));
    // The cab hangs from two outriggers.
    for y in [0.1, 1.7] {
        mesh.bar("Yellow", [-0.6, y, 0.0], [2.9, y, 0.0], [0.14; 2]);
    }
    mesh
}

fn trolley() -> Mesh {
    let mut mesh = Mesh::default();
    for side in SIDES {
        let x = side * 0.72;
        mesh.bar("Red", [x, -0.85, -0.3], [x, 0.85, -0.3], [0.1, 0.2]);
        mesh.bar("Red", [-0.72, side * 0.65, -0.35], [0.72, side * 0.65, -0.35], [0.5, 0.16]);
        mesh.disc("Dark", [-0.05, side * 0.65, -SHEAVE_DROP], [0.05, side * 0.65, -SHEAVE_DROP], 0.25);
        for y in [-0.7, 0.7] {
            mesh.bar("Red", [x, y, -0.3], [x, y, 0.2], [0.06, 0.2]);
            mesh.cylinder("Steel", [x, y, 0.16], [side * 0.58, y, 0.16], 0.09);
        }
    }
    mesh.lathe("Dark", [0.45, 0.0, -0.62], UP, &[[0.0, 0.0], [0.07, 0.02], [0.07, 0.25]]);
    mesh
}

/// A bundle of six beams along X, centred on the origin, and the slings that are choked around it.
pub fn beams() -> Mesh {
    let mut mesh = Mesh::default();
    for (y, z) in [-0.34, 0.0, 0.34].into_iter().flat_map(|y| SIDES.map(|side| (y, side * 0.21))) {
        i_beam(&mut mesh, "Primer", [0.3 * y - 3.0, y, z], [3.0 + 0.3 * y, y, z], [0.3, 0.36]);
    }
    for x in [-1.5, 1.5] {
        mesh.cuboid("Wood", [x + 0.2, -0.56, -0.03], [x + 0.3, 0.56, 0.03]);
        mesh.cuboid("Yellow", [x - 0.05, -0.5, -0.4], [x + 0.05, 0.5, 0.4]);
    }
    mesh
}
