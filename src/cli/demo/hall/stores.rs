//! What is kept in the hall: steel coils, packs of sheet, drums, cones and pallet racks.

use super::signs;
use crate::cli::demo::{
    kit::goods::{PALLET_HEIGHT, cone, crated, drums, pallet},
    mesh::{Axis, Mesh, Part, SIDES, pose, spaced},
};
use glam::{DAffine3, DVec3};

pub const COIL_RADIUS: f64 = 0.75;
pub const COIL_BORE: f64 = 0.28;
pub const HALF_COIL_WIDTH: f64 = 0.6;

/// The X, Y and size of each stored coil. The place at -2, 11 is kept free for `examples/crane.py`.
const COILS: [[f64; 3]; 15] = [
    [-4.3, 6.2, 1.0],
    [-2.0, 6.2, 0.85],
    [0.3, 6.2, 1.05],
    [-4.3, 8.6, 1.1],
    [-2.0, 8.6, 1.0],
    [0.3, 8.6, 0.9],
    [-4.3, 11.0, 0.9],
    [0.3, 11.0, 1.0],
    [-4.3, 13.4, 1.0],
    [-2.0, 13.4, 1.1],
    [-2.0, 15.8, 1.05],
    [0.3, 15.8, 0.95],
    [-4.6, -10.4, 1.1],
    [-4.6, -8.2, 1.0],
    [-2.5, -10.2, 0.9],
];

pub fn parts() -> Vec<Part> {
    let sized =
        |[x, y, size]: [f64; 3]| pose([x, y, 0.0], 9.0 * (x * y).sin()) * DAffine3::from_scale(DVec3::splat(size));
    let on_floor = |[x, y, degrees]: [f64; 3]| pose([x, y, 0.0], degrees);
    vec![
        Part::copies("Coil", cradled_coil(), COILS.map(sized)),
        Part::copies(
            "Drums",
            drums(),
            [[-7.0, -4.6, 8.0], [-7.1, 0.2, -14.0], [6.2, 13.0, 0.0], [7.6, 13.2, 95.0]].map(on_floor),
        ),
        Part::copies("Sheets", sheets(), [[-4.6, 1.6, 4.0], [6.4, -11.2, 88.0], [6.6, 17.0, 90.0]].map(on_floor)),
        Part::copies("Cone", cone(), [[-0.2, -4.8, 10.0], [-3.8, -4.8, 40.0], [-0.2, -1.2, 75.0]].map(on_floor)),
        Part::single("WestRack", rack(1), pose([-9.1, -7.5, 0.0], 90.0)),
        Part::single("EastRack", rack(2), pose([9.1, 20.5, 0.0], -90.0)),
    ]
}

/// A strapped coil, centred on the origin, with its axis along Y.
pub fn coil() -> Mesh {
    let mut mesh = Mesh::default();
    let [bore, radius, half] = [COIL_BORE, COIL_RADIUS, HALF_COIL_WIDTH];
    let mut turn = |material, profile: &[[f64; 2]]| mesh.lathe(material, [0.0; 3], [0.0, 1.0, 0.0], profile);
    turn("Windings", &[[bore, -half], [radius - 0.01, -half]]);
    turn("Bright", &[[radius - 0.01, -half], [radius, 0.01 - half], [radius, half - 0.01], [radius - 0.01, half]]);
    turn("Windings", &[[radius - 0.01, half], [bore, half]]);
    turn("Bore", &[[bore, half], [bore, -half]]);
    for y in [-0.36, 0.36] {
        turn("Dark", &[[radius + 0.004, y - 0.018], [radius + 0.004, y + 0.018]]);
    }
    // The straps through the bore.
    let mut strap = Mesh::default();
    let corners = [[bore, -half], [radius, -half], [radius, half], [bore, half], [bore, -half]];
    for &[[z0, y0], [z1, y1]] in corners.array_windows() {
        strap.beam("Dark", [0.0, y0, z0], [0.0, y1, z1], [0.032, 0.01]);
    }
    for degrees in [50.0, 170.0, 290.0] {
        mesh.add(&strap, DAffine3::from_rotation_y(f64::to_radians(degrees)));
    }
    signs::LABEL.hang(&mut mesh, [0.47, -half, -0.12], 0.0, 0.24);
    mesh
}

fn cradled_coil() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.add(&coil(), pose([0.0, 0.0, COIL_RADIUS + 0.09], 0.0));
    for side in SIDES {
        let wedge = [[0.12, 0.08], [0.72, 0.08], [0.72, 0.3], [0.54, 0.3]].map(|[x, z]| [side * x, z]);
        mesh.prism("Wood", Axis::Y, [-0.68, 0.68], &wedge);
        mesh.block("Wood", [-0.85, side * 0.36, 0.0], [0.85, side * 0.56, 0.08]);
    }
    mesh
}

/// Three strapped packs of sheet, on battens.
fn sheets() -> Mesh {
    let mut mesh = Mesh::default();
    for (z, shift) in [(0.0, 0.0), (0.26, 0.04), (0.52, -0.03)] {
        mesh.block("Windings", [shift - 0.62, -1.25, z + 0.08], [shift + 0.62, 1.25, z + 0.255]);
        mesh.cuboid("Bright", [shift - 0.61, -1.24, z + 0.25], [shift + 0.61, 1.24, z + 0.26]);
        for y in [-0.85, 0.0, 0.85] {
            mesh.block("Wood", [-0.68, y - 0.05, z], [0.68, y + 0.05, z + 0.08]);
            mesh.cuboid("Dark", [shift - 0.623, y + 0.08, z + 0.077], [shift + 0.623, y + 0.11, z + 0.263]);
        }
    }
    mesh
}

/// A pallet with cartons, of which some have been taken from the top.
fn cartons(random: &mut fastrand::Rng) -> Mesh {
    let mut mesh = pallet();
    for [x, y] in [[-0.29, -0.29], [0.29, -0.29], [-0.29, 0.29], [0.29, 0.29]] {
        for layer in 0..random.u32(1..=2) {
            let z = PALLET_HEIGHT + 0.46 * f64::from(layer);
            let x = x + 0.03 * (random.f64() - 0.5);
            mesh.block("Carton", [x - 0.275, y - 0.275, z], [x + 0.275, y + 0.275, z + 0.455]);
            mesh.quad("White", [x - 0.18, y - 0.277, z + 0.24], [[0.15, 0.0, 0.0], [0.0, 0.0, 0.11]], [0.1; 2]);
        }
    }
    mesh
}

/// Three bays of pallet racking along X, which face -Y. `seed` chooses what they hold.
fn rack(seed: u64) -> Mesh {
    const LEVELS: [f64; 3] = [0.0, 1.5, 3.0];
    const HEIGHT: f64 = 4.4;
    let mut mesh = Mesh::default();
    let uprights = Vec::from_iter(spaced(-4.2, 4.2, 4));
    for &x in &uprights {
        for y in [-0.5, 0.5] {
            mesh.bar("Blue", [x, y, 0.0], [x, y, HEIGHT], [0.09, 0.07]);
        }
        mesh.block("Yellow", [x - 0.08, -0.6, 0.0], [x + 0.08, -0.48, 0.4]);
        let nodes = Vec::from_iter(spaced(0.2, HEIGHT - 0.2, 7).zip([-0.5, 0.5].into_iter().cycle()));
        for &[(low, from), (high, to)] in nodes.array_windows() {
            mesh.beam("Galvanised", [x, from, low], [x, to, high], [0.03; 2]);
        }
    }
    let mut random = fastrand::Rng::with_seed(seed);
    for (&[from, to], z) in uprights.array_windows().flat_map(|bay| LEVELS.map(|z| (bay, z))) {
        for y in [-0.5, 0.5].into_iter().filter(|_| z > 0.0) {
            mesh.bar("Orange", [from, y, z - 0.06], [to, y, z - 0.06], [0.05, 0.12]);
        }
        for x in [from + 0.73, to - 0.73] {
            let goods = match random.u32(0..8) {
                0 => continue,
                1 => drums(),
                2..=4 => crated(),
                _ => cartons(&mut random),
            };
            mesh.add(&goods, pose([x, 0.0, z], 5.0 * (random.f64() - 0.5)));
        }
    }
    mesh
}
