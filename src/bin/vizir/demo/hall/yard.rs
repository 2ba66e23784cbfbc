//! What is seen through the doors and windows: the yard, containers, a shed and a chimney.

use super::fittings::UP;
use crate::demo::mesh::{Axis, Mesh, Part, pose, spaced};
use glam::DAffine3;

pub fn parts() -> Vec<Part> {
    let mut mesh = Mesh::default();
    mesh.quad("Asphalt", [-400.0, -400.0, -0.02], [[800.0, 0.0, 0.0], [0.0, 800.0, 0.0]], [200.0; 2]);
    for (material, position) in
        [("RustCladding", [-6.5, 47.0, 0.0]), ("BlueCladding", [-5.8, 47.0, 2.6]), ("BlueCladding", [9.0, 54.0, 0.0])]
    {
        mesh.add(&container(material), pose(position, 6.0));
    }
    mesh.add(&shed(), pose([4.0, 95.0, 0.0], 90.0));
    mesh.add(&shed(), pose([-46.0, 25.0, 0.0], 0.0));
    mesh.add(&shed(), pose([62.0, 50.0, 0.0], 0.0));
    mesh.lathe("Concrete", [-22.0, 120.0, 0.0], UP, &[[2.6, 0.0], [1.6, 55.0], [0.0, 55.0]]);
    vec![Part::single("Yard", mesh, DAffine3::IDENTITY)]
}

/// A 40-foot container, along X.
fn container(material: &'static str) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cuboid(material, [-6.05, -1.18, 0.1], [6.05, 1.18, 2.55]);
    for z in [0.0, 2.46] {
        mesh.block("Dark", [-6.1, -1.22, z], [6.1, 1.22, z + 0.14]);
    }
    mesh
}

/// Another hall, along Y.
fn shed() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.prism(
        "BlueCladding",
        Axis::Y,
        [-36.0, 36.0],
        &[[-12.0, 2.0], [12.0, 2.0], [12.0, 9.0], [0.0, 11.5], [-12.0, 9.0]],
    );
    mesh.cuboid("Concrete", [-11.9, -35.9, 0.0], [11.9, 35.9, 2.0]);
    for y in spaced(-30.0, 30.0, 11) {
        mesh.cuboid("Dark", [-12.05, y - 2.2, 5.5], [12.05, y + 2.2, 7.3]);
    }
    mesh
}
