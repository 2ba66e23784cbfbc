//! Containers and sheds, which are seen from afar.

use crate::cli::demo::mesh::{Axis, Mesh, spaced};

/// A 40-foot container, along X.
pub fn container(material: &'static str) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cuboid(material, [-6.05, -1.18, 0.1], [6.05, 1.18, 2.55]);
    for z in [0.0, 2.46] {
        mesh.block("Dark", [-6.1, -1.22, z], [6.1, 1.22, z + 0.14]);
    }
    mesh
}

/// A hall, along Y.
pub fn shed() -> Mesh {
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
