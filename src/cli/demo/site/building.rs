//! The building that is going up: a concrete frame, bricked in from below, with its scaffold and formwork.

use crate::cli::demo::{
    kit::fittings::railing,
    mesh::{Mesh, Part, pose, spaced},
};

const BAY: f64 = 5.0;
/// The bays along X and along Y.
const BAYS: [u32; 2] = [5, 3];
const STOREY: f64 = 3.3;
const STOREYS: u32 = 5;
/// How many storeys have their walls.
const CLAD_STOREYS: u32 = 3;
const LENGTH: f64 = BAY * BAYS[0] as f64;
const WIDTH: f64 = BAY * BAYS[1] as f64;
const TOP: f64 = STOREY * STOREYS as f64;

pub fn parts() -> Vec<Part> {
    // The meshes start at the south-west corner.
    let at = pose([-17.0, 7.5, 0.0], 0.0);
    let mut scaffolds = Mesh::default();
    scaffolds.add(&scaffold(10, 0..3), pose([0.0; 3], 0.0));
    scaffolds.add(&scaffold(6, 4..6), pose([LENGTH, 0.0, 0.0], 90.0));
    vec![Part::single("Building", building(), at), Part::single("Scaffold", scaffolds, at)]
}

fn building() -> Mesh {
    let mut mesh = Mesh::default();
    let xs = spaced(0.3, LENGTH - 0.3, BAYS[0] + 1);
    let columns = xs.flat_map(|x| spaced(0.3, WIDTH - 0.3, BAYS[1] + 1).map(move |y| [x, y]));
    for z in spaced(0.2, TOP, STOREYS + 1) {
        mesh.block("Concrete", [0.0, 0.0, z - 0.32], [LENGTH, WIDTH, z]);
    }
    for [x, y] in columns {
        // The columns of the next storey have been cast from the west end on. The rest are starter bars.
        let top = TOP + if x < 12.0 { 2.9 } else { -0.1 };
        mesh.cuboid("Concrete", [x - 0.22, y - 0.22, 0.0], [x + 0.22, y + 0.22, top]);
        for [dx, dy] in [[-0.15, -0.15], [0.15, -0.15], [0.15, 0.15], [-0.15, 0.15]] {
            mesh.beam("Rust", [x + dx, y + dy, top], [x + dx, y + dy, top + 1.3], [0.035; 2]);
        }
    }
    let faces = [([0.0, 0.0], BAYS[0]), ([LENGTH, 0.0], BAYS[1]), ([LENGTH, WIDTH], BAYS[0]), ([0.0, WIDTH], BAYS[1])];
    for (([x, y], bays), degrees) in faces.into_iter().zip(spaced(0.0, 270.0, 4)) {
        mesh.add(&face(bays), pose([x, y, 0.0], degrees));
    }
    core(&mut mesh);
    mesh
}

/// One side of the building, along X and facing -Y: walls below, and props and edge protection above.
fn face(bays: u32) -> Mesh {
    let mut mesh = Mesh::default();
    let length = BAY * f64::from(bays);
    for (storey, &[floor, next]) in (0..).zip(Vec::from_iter(spaced(0.2, TOP, STOREYS + 1)).array_windows()) {
        let ceiling = next - 0.32;
        if storey >= CLAD_STOREYS {
            for x in spaced(1.2, length - 1.2, 3 * bays) {
                mesh.beam("Red", [x, 1.0, floor], [x, 1.0, ceiling], [0.07; 2]);
            }
            continue;
        }
        mesh.cuboid("Brick", [0.05, 0.04, floor], [length - 0.05, 0.3, floor + 0.9]);
        for x in spaced(0.55, length - 0.55, 2 * bays + 1) {
            mesh.cuboid("Brick", [x - 0.5, 0.04, floor + 0.9], [x + 0.5, 0.3, ceiling]);
        }
        if storey + 1 < CLAD_STOREYS {
            mesh.cuboid("DarkWindow", [0.5, 0.2, floor + 0.9], [length - 0.5, 0.25, ceiling]);
        }
    }
    railing(&mut mesh, &[[0.1, 0.05, TOP], [length - 0.1, 0.05, TOP]]);
    mesh
}

/// Adds the stair core, which is a storey ahead, and the formwork around its top.
fn core(mesh: &mut Mesh) {
    let [low, high] = [TOP + 2.2, TOP + 5.0];
    mesh.block("Concrete", [14.0, 5.5, 0.0], [20.0, 10.5, low]);
    mesh.block("Yellow", [13.85, 5.35, low], [20.15, 10.65, high]);
    for z in spaced(low + 0.4, high - 0.4, 3) {
        mesh.cuboid("Red", [13.72, 5.22, z - 0.07], [20.28, 10.78, z + 0.07]);
    }
    for share in spaced(0.04, 0.96, 8) {
        let [x, y] = [14.0 + 6.0 * share, 5.5 + 5.0 * share];
        mesh.cuboid("Red", [x - 0.05, 5.27, low], [x + 0.05, 10.73, high + 0.2]);
        mesh.cuboid("Red", [13.77, y - 0.05, low], [20.23, y + 0.05, high + 0.19]);
    }
    mesh.block("Wood", [13.0, 4.5, low - 0.1], [21.0, 11.5, low]);
    railing(mesh, &[[13.1, 4.6, low], [20.9, 4.6, low], [20.9, 11.4, low], [13.1, 11.4, low]]);
}

/// A tube scaffold along X, in front of a wall that faces -Y. The bays of `netted` are hung with netting.
fn scaffold(bays: u32, netted: std::ops::Range<u32>) -> Mesh {
    const TUBE: [f64; 2] = [0.06; 2];
    const SPAN: f64 = 2.5;
    const HEIGHT: f64 = 13.1;
    let [inner, outer] = [-0.3, -1.4];
    let mut mesh = Mesh::default();
    let length = SPAN * f64::from(bays);
    let lifts = Vec::from_iter(spaced(0.0, 12.0, 7));
    for x in spaced(0.0, length, bays + 1) {
        for y in [inner, outer] {
            mesh.beam("Galvanised", [x, y, 0.0], [x, y, HEIGHT], TUBE);
        }
    }
    for (lift, &[below, z]) in (0..).zip(lifts.array_windows()) {
        mesh.cuboid("Wood", [0.0, outer, z - 0.06], [length, inner, z]);
        mesh.cuboid("Wood", [0.0, outer - 0.03, z], [length, outer, z + 0.18]);
        for rail in [z + 0.55, z + 1.05] {
            mesh.beam("Galvanised", [0.0, outer, rail], [length, outer, rail], [0.05; 2]);
        }
        for bay in (1..bays).step_by(3) {
            let [from, to] = [bay + lift % 2, bay + 1 - lift % 2].map(|bay| SPAN * f64::from(bay));
            mesh.beam("Galvanised", [from, outer - 0.06, below], [to, outer - 0.06, z], TUBE);
        }
    }
    let [from, to] = [netted.start, netted.end].map(|bay| SPAN * f64::from(bay));
    let size = [to - from, HEIGHT - 2.0];
    mesh.quad("Netting", [from, outer - 0.12, 2.0], [[size[0], 0.0, 0.0], [0.0, 0.0, size[1]]], size);
    mesh
}
