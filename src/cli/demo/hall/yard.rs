//! What is seen through the doors and windows: the yard, containers, a shed and a chimney.

use crate::cli::demo::{
    kit::{
        buildings::{container, shed},
        fittings::UP,
    },
    mesh::{Mesh, Part, pose},
};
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
