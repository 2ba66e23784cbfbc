//! A crane's glazed cab. The operator faces -X, and the origin is in the middle of the floor.

use super::fittings::{UP, glazing};
use crate::cli::demo::mesh::{Axis, Mesh, SIDES, spaced};

/// From the floor to the girders from which it hangs.
pub const HEIGHT: f64 = 2.5;
const HALF_WIDTH: f64 = 0.85;
const ROOF: f64 = 2.1;
pub const SILL: f64 = 0.42;
const BACK: f64 = 1.0;
/// The X of the windscreen's foot, and of the nose from which it leans back.
const FOOT: f64 = -0.75;
const NOSE: f64 = -1.15;

pub fn cab() -> Mesh {
    let mut mesh = shell();
    furnish(&mut mesh);
    mesh
}

fn shell() -> Mesh {
    let mut mesh = Mesh::default();
    let y = HALF_WIDTH;
    mesh.block("Hazard", [FOOT - 0.04, -y - 0.04, -0.16], [BACK + 0.04, y + 0.04, -0.01]);
    mesh.cuboid("Rubber", [FOOT, -y, -0.01], [BACK, y, 0.01]);
    mesh.block("White", [NOSE - 0.15, -y - 0.07, ROOF], [BACK + 0.07, y + 0.07, ROOF + 0.16]);
    mesh.block("White", [BACK - 0.06, -y, 0.0], [BACK, y, ROOF]);
    let across = [0.0, -2.0 * y, 0.0];
    glazing(&mut mesh, "Dark", [FOOT, y, 0.0], [across, [NOSE - FOOT, 0.0, SILL]], [1, 1]);
    glazing(&mut mesh, "Dark", [NOSE, y, SILL], [across, [0.0, 0.0, ROOF - SILL]], [1, 1]);
    for side in SIDES {
        let y = side * HALF_WIDTH;
        mesh.prism("White", Axis::Y, [y - 0.03, y + 0.03], &[[FOOT, 0.0], [BACK, 0.0], [BACK, SILL], [NOSE, SILL]]);
        mesh.block("White", [0.55, y - 0.03, SILL], [BACK, y + 0.03, ROOF]);
        glazing(&mut mesh, "Dark", [NOSE, y, SILL], [[0.55 - NOSE, 0.0, 0.0], [0.0, 0.0, ROOF - SILL]], [2, 1]);
        mesh.cuboid("Blue", [FOOT, y - 0.033, 0.22], [BACK - 0.02, y + 0.033, 0.32]);
        for x in [-0.8, 0.8] {
            mesh.block("Yellow", [x - 0.07, y - 0.1, ROOF + 0.16], [x + 0.07, y + 0.1, HEIGHT]);
        }
    }
    // The air conditioner.
    mesh.block("Grey", [BACK, -0.45, 1.2], [BACK + 0.35, 0.45, 1.85]);
    for z in spaced(1.3, 1.72, 7) {
        mesh.cuboid("Dark", [BACK + 0.06, -0.455, z], [BACK + 0.3, 0.455, z + 0.025]);
    }
    mesh.cuboid("Panel", [-0.1, -0.25, ROOF - 0.02], [0.1, 0.25, ROOF]);
    mesh
}

/// Adds the seat, and its two consoles with their joysticks.
fn furnish(mesh: &mut Mesh) {
    mesh.block("Dark", [0.1, -0.15, 0.0], [0.4, 0.15, 0.38]);
    mesh.block("Rubber", [-0.05, -0.25, 0.38], [0.48, 0.25, 0.52]);
    mesh.bar("Rubber", [0.46, 0.0, 0.5], [0.58, 0.0, 1.3], [0.48, 0.13]);
    for y in SIDES.map(|side| side * 0.42) {
        mesh.prism(
            "Grey",
            Axis::Y,
            [y - 0.12, y + 0.12],
            &[[-0.3, 0.0], [0.45, 0.0], [0.45, 0.72], [-0.48, 0.72], [-0.48, 0.55]],
        );
        mesh.lathe("Rubber", [-0.3, y, 0.72], UP, &[[0.055, 0.0], [0.04, 0.03], [0.012, 0.06], [0.01, 0.13]]);
        mesh.lathe(
            "Dark",
            [-0.3, y, 0.84],
            UP,
            &[[0.0, 0.0], [0.02, 0.008], [0.028, 0.035], [0.02, 0.062], [0.0, 0.07]],
        );
        for (material, offset) in [("Red", -0.07), ("GreenLight", 0.0), ("Dark", 0.07)] {
            mesh.disc(material, [-0.42, y + offset, 0.72], [-0.42, y + offset, 0.735], 0.016);
        }
    }
}
