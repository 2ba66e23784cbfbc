//! The furniture of the rooms. Each piece is modelled facing -Y, and is instanced.

use super::building::HEIGHT;
use crate::cli::demo::{
    collada::{ColladaWriter, node, rotate, translate},
    mesh::Mesh,
};

const UP: [f64; 3] = [0.0, 0.0, 1.0];

fn screen(mesh: &mut Mesh, material: &'static str, [x, y, z]: [f64; 3], [width, height]: [f64; 2]) {
    mesh.cuboid("Dark", [x - width / 2.0 - 0.02, y, z - 0.02], [x + width / 2.0 + 0.02, y + 0.05, z + height + 0.02]);
    mesh.quad(material, [x - width / 2.0, y - 0.004, z], [[width, 0.0, 0.0], [0.0, 0.0, height]], [1.0; 2]);
}

fn console(mesh: &mut Mesh) {
    mesh.cuboid("Oak", [-1.1, -0.45, 0.71], [1.1, 0.45, 0.75]);
    mesh.cuboid("Grey", [-0.6, 0.3, 0.2], [0.6, 0.34, 0.71]);
    mesh.cuboid("Dark", [-0.24, -0.3, 0.75], [0.24, -0.13, 0.77]);
    mesh.cuboid("Red", [0.7, -0.2, 0.75], [0.88, 0.0, 0.81]);
    for x in [-1.05, 0.6] {
        mesh.cuboid("Grey", [x, -0.38, 0.0], [x + 0.45, 0.4, 0.71]);
        for z in [0.2, 0.4, 0.6] {
            mesh.cuboid("Dark", [x + 0.14, -0.4, z], [x + 0.31, -0.38, z + 0.02]);
        }
    }
    for (x, material) in [(-0.66, "Trend"), (0.0, "Mimic"), (0.66, "Trend")] {
        screen(mesh, material, [x, 0.18, 0.88], [0.58, 0.33]);
        mesh.cuboid("Dark", [x - 0.04, 0.23, 0.75], [x + 0.04, 0.27, 1.0]);
    }
}

fn chair(mesh: &mut Mesh, material: &'static str) {
    mesh.cuboid(material, [-0.24, -0.24, 0.43], [0.24, 0.24, 0.5]);
    mesh.beam(material, [0.0, 0.25, 0.58], [0.0, 0.31, 1.0], [0.44, 0.06]);
    mesh.beam("Dark", [0.0, 0.27, 0.42], [0.0, 0.33, 0.8], [0.07, 0.03]);
    mesh.cuboid("Steel", [-0.025, -0.025, 0.08], [0.025, 0.025, 0.43]);
    for (sine, cosine) in (0..5).map(|leg| (f64::from(leg) * 72.0).to_radians().sin_cos()) {
        mesh.beam("Dark", [0.0, 0.0, 0.11], [0.3 * sine, 0.3 * cosine, 0.02], [0.04, 0.04]);
    }
}

fn cubicle(mesh: &mut Mesh) {
    mesh.cuboid("Grey", [-0.38, -0.3, 0.1], [0.38, 0.35, 2.3]);
    mesh.cuboid("Dark", [-0.38, -0.27, 0.0], [0.38, 0.35, 0.1]);
    mesh.quad("Cubicle", [-0.38, -0.304, 0.1], [[0.76, 0.0, 0.0], [0.0, 0.0, 2.2]], [1.0; 2]);
    mesh.cuboid("Dark", [-0.1, 0.0, 2.3], [0.1, 0.1, HEIGHT]);
}

fn shelves(mesh: &mut Mesh) {
    for x in [-0.6, 0.57] {
        mesh.cuboid("Oak", [x, -0.18, 0.0], [x + 0.03, 0.18, 1.85]);
    }
    for shelf in 0..5 {
        let z = 0.05 + 0.44 * f64::from(shelf);
        mesh.cuboid("Oak", [-0.57, -0.18, z], [0.57, 0.18, z + 0.03]);
        for binder in (0..9).filter(|binder| shelf < 4 && (binder + 2 * shelf) % 7 != 5) {
            let x = -0.55 + 0.12 * f64::from(binder);
            let material = ["Blue", "Red", "White", "Green"][((binder / 3 + shelf) % 4) as usize];
            mesh.cuboid(material, [x, -0.13, z + 0.03], [x + 0.1, 0.16, z + 0.35]);
        }
    }
}

fn plant(mesh: &mut Mesh) {
    mesh.lathe("White", [0.0; 3], UP, &[[0.16, 0.0], [0.23, 0.45], [0.0, 0.45]]);
    for leaf in (0..16).map(f64::from) {
        let (sine, cosine) = (leaf * 2.4).sin_cos();
        let lean = 0.1 + 0.022 * leaf;
        mesh.beam(
            "Leaf",
            [0.06 * sine, 0.06 * cosine, 0.45],
            [lean * sine, lean * cosine, 1.5 - 0.04 * leaf],
            [0.07, 0.01],
        );
    }
}

fn table(mesh: &mut Mesh) {
    mesh.cuboid("White", [-1.2, -0.5, 0.71], [1.2, 0.5, 0.75]);
    mesh.cylinder("Red", [0.4, 0.1, 0.75], [0.4, 0.1, 0.85], 0.045);
    for [x, y] in [[-1.1, -0.42], [1.05, -0.42], [-1.1, 0.37], [1.05, 0.37]] {
        mesh.cuboid("Dark", [x, y, 0.0], [x + 0.05, y + 0.05, 0.71]);
    }
}

fn counter(mesh: &mut Mesh) {
    for x in [-1.5, -0.75, 0.0, 0.75] {
        mesh.cuboid("Teal", [x + 0.01, -0.28, 0.0], [x + 0.74, 0.3, 0.86]);
        mesh.cuboid("White", [x + 0.01, -0.05, 1.5], [x + 0.74, 0.3, 2.2]);
    }
    mesh.cuboid("Oak", [-1.52, -0.32, 0.86], [1.52, 0.3, 0.9]);
    mesh.cuboid("Dark", [0.7, -0.1, 0.9], [1.05, 0.25, 1.3]);
    mesh.quad("Panel", [-1.4, 0.05, 1.495], [[0.0, 0.08, 0.0], [2.8, 0.0, 0.0]], [1.0; 2]);
}

fn extinguisher(mesh: &mut Mesh) {
    mesh.lathe("Red", [0.0, 0.0, 0.7], UP, &[[0.0, 0.0], [0.08, 0.0], [0.08, 0.42], [0.02, 0.5]]);
    mesh.cuboid("Dark", [-0.05, -0.02, 1.19], [0.05, 0.09, 1.26]);
}

fn robot(mesh: &mut Mesh) {
    mesh.lathe("White", [0.0; 3], UP, &[[0.26, 0.02], [0.3, 0.1], [0.3, 0.45], [0.24, 0.56], [0.1, 0.62], [0.0, 0.63]]);
    mesh.cylinder("Yellow", [0.0, 0.0, 0.2], [0.0, 0.0, 0.3], 0.305);
    mesh.cylinder("Steel", [0.0, 0.0, 0.6], [0.0, 0.0, 1.0], 0.025);
    mesh.cuboid("White", [-0.12, -0.1, 1.0], [0.12, 0.1, 1.14]);
    mesh.cylinder("Dark", [0.0, 0.0, 1.07], [0.16, 0.0, 1.07], 0.045);
}

/// Builds one mesh, and returns a node of it for each `[x, y, degrees about Z]` of `poses`.
fn add_instances(collada: &mut ColladaWriter, name: &str, build: impl Fn(&mut Mesh), poses: &[[f64; 3]]) -> String {
    let mut mesh = Mesh::default();
    build(&mut mesh);
    let instance = collada.mesh(name, &mesh);
    let instance_node = |(number, &[x, y, degrees]): (u32, &[f64; 3])| {
        node(&format!("{name}{number:02}"), &(translate([x, y, 0.0]) + &rotate("rotationZ", UP, degrees) + &instance))
    };
    (1..).zip(poses).map(instance_node).collect()
}

pub fn add(collada: &mut ColladaWriter) -> String {
    let desks =
        [[9.6, 6.3, 14.0], [12.0, 6.6, 0.0], [14.4, 6.3, -14.0], [10.8, 4.2, 0.0], [13.2, 4.2, 0.0], [2.6, 6.4, 0.0]];
    let seats: Vec<_> = desks
        .iter()
        .zip([160.0, 195.0, 140.0, 185.0, 215.0, 170.0])
        .map(|(&[x, y, _], degrees)| [x, y - 0.8, degrees])
        .collect();
    let stools = [[12.3, -3.5, 10.0], [13.4, -3.4, -15.0], [12.2, -5.1, 175.0], [13.5, -5.1, 190.0]];
    let row = |y: f64, degrees: f64, count: u32| (0..count).map(move |at| [0.8 + 0.78 * f64::from(at), y, degrees]);
    let cubicles: Vec<_> = row(-5.68, 180.0, 10).chain(row(-1.72, 0.0, 7)).collect();
    collada
        .animate_bezier("node-Robot01/translation.X", &[[0.0, 14.0], [12.0, 1.5], [16.0, 1.5], [super::SECONDS, 15.0]]);
    let signs = |mesh: &mut Mesh| mesh.cuboid("Signal", [-0.22, -0.05, 2.5], [0.22, 0.0, 2.66]);
    let mat = |mesh: &mut Mesh| {
        mesh.cuboid("Dark", [-3.6, -0.5, 0.0], [3.0, 0.5, 0.01]);
        for y in [-1.2, 1.1] {
            mesh.cuboid("Hazard", [-3.6, y, 0.0], [3.0, y + 0.1, 0.005]);
        }
    };
    [
        add_instances(collada, "Console", console, &desks),
        add_instances(collada, "Chair", |mesh| chair(mesh, "Blue"), &seats),
        add_instances(collada, "Stool", |mesh| chair(mesh, "Yellow"), &stools),
        add_instances(
            collada,
            "Overview",
            |mesh| screen(mesh, "Mimic", [0.0, 0.0, 1.05], [5.4, 1.8]),
            &[[12.0, 8.98, 0.0]],
        ),
        add_instances(
            collada,
            "Chart",
            |mesh| screen(mesh, "Trend", [0.0, 0.0, 1.5], [1.6, 1.0]),
            &[[8.1, 8.98, 0.0], [15.9, 8.98, 0.0], [0.22, -3.7, 90.0]],
        ),
        add_instances(collada, "Cubicle", cubicle, &cubicles),
        add_instances(collada, "Mat", mat, &[[4.0, -3.7, 0.0]]),
        add_instances(
            collada,
            "Shelves",
            shelves,
            &[[6.36, 7.6, 90.0], [1.5, 8.84, 0.0], [2.8, 8.84, 0.0], [0.36, 0.0, 90.0]],
        ),
        add_instances(
            collada,
            "Plant",
            plant,
            &[[17.2, 8.4, 0.0], [17.3, -5.5, 40.0], [5.3, 8.4, 80.0], [17.3, 1.9, 10.0]],
        ),
        add_instances(collada, "Table", table, &[[12.9, -4.3, 0.0]]),
        add_instances(collada, "Counter", counter, &[[9.46, -3.8, 90.0]]),
        add_instances(collada, "Extinguisher", extinguisher, &[[13.9, 0.95, 0.0], [9.4, -0.95, 180.0]]),
        add_instances(collada, "Sign", signs, &[[15.6, 1.36, 180.0], [15.6, -1.36, 0.0], [0.16, 0.0, 90.0]]),
        add_instances(collada, "Robot", robot, &[[14.0, -0.6, 0.0]]),
    ]
    .concat()
}
