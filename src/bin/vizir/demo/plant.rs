//! The equipment on the hall's floor: guarded presses, tanks, coils and drums.

use super::{
    collada::{ColladaWriter, node, rotate, translate},
    mesh::{Mesh, Point},
};

const UP: Point = [0.0, 0.0, 1.0];
/// The width of one panel of a guard.
const PANEL: f64 = 1.5;

pub fn add(collada: &mut ColladaWriter) -> String {
    let mut nodes = String::new();
    // A pose is a position and a rotation about Z, in degrees.
    let mut add_instances = |name: &str, mesh: Mesh, poses: &[(Point, f64)]| {
        let instance = collada.mesh(name, &mesh);
        for (index, &(position, degrees)) in poses.iter().enumerate() {
            nodes += &node(
                &format!("{name}{:02}", index + 1),
                &(translate(position) + &rotate("rotationZ", UP, degrees) + &instance),
            );
        }
    };
    let press_ys = [-3.6, 5.4];
    add_instances("Press", press(), &press_ys.map(|y| ([7.6, y, 0.0], 0.0)));
    let front = |y: f64| (0..4).map(move |panel| ([4.8, y - 3.0 + f64::from(panel) * PANEL, 0.0], 90.0));
    let sides = |y: f64| {
        (0..6).map(move |panel| ([4.8 + f64::from(panel / 2) * PANEL, y - 3.0 + f64::from(panel % 2) * 6.0, 0.0], 0.0))
    };
    add_instances("Guard", guard(), &press_ys.into_iter().flat_map(|y| front(y).chain(sides(y))).collect::<Vec<_>>());
    add_instances("Tank", tank(), &[([-8.6, 3.0, 0.0], 0.0), ([-8.6, 7.0, 0.0], 0.0), ([-8.6, 11.0, 0.0], 0.0)]);
    let mut cradled = coil();
    for x in [-0.55, 0.55] {
        cradled.beam("Wood", [x, -0.7, -0.72], [x, 0.7, -0.72], [0.25, 0.25]);
    }
    let coil_positions =
        [[-3.8, 6.0], [-1.8, 6.0], [0.2, 6.0], [-3.8, 8.6], [-1.8, 8.6], [-3.8, 11.2], [0.2, 11.2], [-4.2, -9.0]];
    add_instances("Coil", cradled, &coil_positions.map(|[x, y]| ([x, y, 0.84], 0.0)));
    add_instances(
        "Drums",
        drums(),
        &[([-7.4, -4.0, 0.0], 8.0), ([-9.0, -4.3, 0.0], -4.0), ([-8.2, -9.0, 0.0], 25.0), ([6.5, 13.0, 0.0], 0.0)],
    );
    add_instances("Station", station(), &[([5.6, -8.2, 0.0], -32.0)]);
    nodes
}

/// A steel coil, centred on the origin, with its axis along Y.
pub fn coil() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.lathe(
        "Steel",
        [0.0, -0.6, 0.0],
        [0.0, 1.0, 0.0],
        &[[0.32, 0.0], [0.8, 0.0], [0.8, 1.2], [0.32, 1.2], [0.32, 0.0]],
    );
    for y in [-0.38, 0.32] {
        mesh.lathe("Dark", [0.0, y, 0.0], [0.0, 1.0, 0.0], &[[0.805, 0.0], [0.805, 0.06]]);
    }
    mesh
}

fn guard() -> Mesh {
    let mut mesh = Mesh::default();
    for x in [0.0, PANEL] {
        mesh.beam("Yellow", [x, 0.0, 0.0], [x, 0.0, 2.2], [0.07; 2]);
    }
    for z in [0.2, 2.1] {
        mesh.beam("Dark", [0.0, 0.0, z], [PANEL, 0.0, z], [0.035; 2]);
    }
    mesh.quad("Wire", [0.0, 0.0, 0.2], [[PANEL, 0.0, 0.0], [0.0, 0.0, 1.9]], [12.0, 15.0]);
    mesh
}

fn press() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cuboid("Dark", [-1.3, -1.7, 0.0], [1.3, 1.7, 0.25]);
    mesh.cuboid("Green", [-1.1, -1.5, 0.25], [1.1, 1.5, 1.0]);
    mesh.cuboid("Steel", [-0.8, -0.9, 1.0], [0.8, 0.9, 1.15]);
    mesh.cuboid("Green", [-1.0, -1.5, 3.0], [1.0, 1.5, 3.9]);
    mesh.cuboid("Hazard", [-0.75, -1.0, 1.9], [0.75, 1.0, 2.25]);
    mesh.cylinder("Steel", [0.0, 0.0, 2.25], [0.0, 0.0, 3.0], 0.28);
    for [x, y] in [[-0.75, -1.25], [0.75, -1.25], [-0.75, 1.25], [0.75, 1.25]] {
        mesh.cylinder("Steel", [x, y, 1.0], [x, y, 4.1], 0.13);
    }
    mesh.cylinder("Green", [0.0, 0.0, 3.9], [0.0, 0.0, 4.8], 0.5);
    mesh.cylinder("Dark", [0.0, 0.0, 4.5], [3.3, 0.0, 4.5], 0.07);
    mesh.cuboid("White", [-1.02, -0.5, 3.3], [-1.0, 0.5, 3.65]);
    mesh.cylinder("Signal", [-0.8, -1.0, 3.9], [-0.8, -1.0, 4.15], 0.06);
    mesh
}

fn tank() -> Mesh {
    let mut mesh = Mesh::default();
    let profile = [[0.0, 0.5], [0.8, 0.6], [1.2, 0.85], [1.35, 1.2], [1.35, 4.0], [1.2, 4.35], [0.8, 4.6], [0.0, 4.7]];
    mesh.lathe("White", [0.0; 3], UP, &profile);
    mesh.lathe("Blue", [0.0; 3], UP, &[[1.36, 3.1], [1.36, 3.6]]);
    for [x, y] in [[-0.9, -0.9], [0.9, -0.9], [-0.9, 0.9], [0.9, 0.9]] {
        mesh.beam("Frame", [x, y, 0.0], [x, y, 1.3], [0.16; 2]);
    }
    mesh.cylinder("Steel", [0.0, 0.0, 4.6], [0.0, 0.0, 5.3], 0.12);
    mesh.cylinder("Steel", [1.2, 0.0, 1.5], [2.0, 0.0, 1.5], 0.09);
    mesh.cylinder("Steel", [2.0, 0.0, 1.59], [2.0, 0.0, 0.4], 0.09);
    mesh.cylinder("Blue", [2.0, -2.0, 0.4], [2.0, 2.0, 0.4], 0.14);
    mesh.cylinder("Red", [2.15, 0.0, 1.1], [2.19, 0.0, 1.1], 0.2);
    mesh
}

fn drums() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cuboid("Wood", [-0.68, -0.68, 0.1], [0.68, 0.68, 0.14]);
    for x in [-0.6, 0.0, 0.6] {
        mesh.beam("Wood", [x, -0.68, 0.05], [x, 0.68, 0.05], [0.12, 0.1]);
    }
    for (material, x, y) in [("Blue", -0.32, -0.32), ("Blue", 0.32, -0.32), ("Red", -0.32, 0.32), ("Blue", 0.32, 0.32)]
    {
        mesh.cylinder(material, [x, y, 0.14], [x, y, 1.02], 0.29);
        for z in [0.42, 0.72] {
            mesh.cylinder(material, [x, y, z], [x, y, z + 0.03], 0.305);
        }
    }
    mesh
}

/// A control desk with a large monitor that faces -Y.
fn station() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cuboid("White", [-0.7, -0.3, 0.0], [0.7, 0.3, 0.95]);
    mesh.cuboid("Dark", [-0.75, -0.4, 0.95], [0.75, 0.32, 1.0]);
    mesh.beam("Dark", [0.0, 0.2, 1.0], [0.0, 0.2, 1.5], [0.1; 2]);
    mesh.cuboid("Dark", [-0.85, 0.08, 1.25], [0.85, 0.15, 2.55]);
    mesh.quad("Screen", [-0.8, 0.075, 1.3], [[1.6, 0.0, 0.0], [0.0, 0.0, 1.2]], [1.0; 2]);
    for (material, x) in [("Red", -0.5), ("Signal", -0.3), ("Yellow", -0.1)] {
        mesh.cylinder(material, [x, -0.22, 1.0], [x, -0.22, 1.04], 0.05);
    }
    mesh
}
