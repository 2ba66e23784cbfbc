//! What is kept on the site: pipes, timber, bricks, steel, sand, a skip and containers.

use super::crane::beams;
use crate::cli::demo::{
    kit::{
        buildings::container,
        forklift::forklift,
        goods::{PALLET_HEIGHT, cone, crated, drums, pallet},
    },
    mesh::{Axis, Mesh, Part, SIDES, pose, spaced},
    noise::fractal,
};
use glam::{DAffine3, DVec2};

pub fn parts() -> Vec<Part> {
    let placed = |name, mesh, places: &[[f64; 3]]| {
        Part::copies(name, mesh, places.iter().map(|&[x, y, degrees]| pose([x, y, 0.0], degrees)))
    };
    let mut containers = Mesh::default();
    for (material, at) in [
        ("OrangeCladding", [0.0; 3]),
        ("GreenCladding", [0.4, 2.6, 0.0]),
        ("Hoarding", [0.3, 0.1, 2.6]),
        ("RustCladding", [-0.5, 5.2, 0.0]),
    ] {
        containers.add(&container(material), pose(at, 0.0));
    }
    let mut steel = Mesh::default();
    steel.add(&beams(), pose([0.0, 0.0, 0.4], 0.0));
    vec![
        placed("Pipes", pipes(), &[[9.0, -1.2, 70.0], [-34.0, 9.0, 10.0]]),
        placed("Timber", timber(), &[[40.5, -2.6, 14.0], [13.0, 3.0, 85.0], [-10.0, -2.5, 3.0]]),
        placed(
            "Bricks",
            bricks(),
            &[[35.4, -6.4, 8.0], [35.2, -4.9, -5.0], [36.8, -4.5, 20.0], [6.0, -4.0, 0.0], [7.5, -4.2, 9.0]],
        ),
        placed("Steel", steel, &[[-22.0, 3.6, 2.0], [-22.5, 5.2, -2.0]]),
        placed("Drums", drums(), &[[24.0, -6.2, 15.0], [23.0, -16.0, 40.0]]),
        placed("Crate", crated(), &[[24.8, -15.9, 5.0], [-6.0, -15.5, 20.0]]),
        placed("Cone", cone(), &[[41.8, -11.4, 10.0], [36.6, -11.6, 50.0], [31.4, -11.3, 30.0], [42.4, -8.2, 70.0]]),
        placed("Skip", skip(), &[[-33.0, 2.0, 80.0], [29.0, 6.5, 100.0]]),
        placed("SandHeap", heap(4.5, 2.4), &[[-43.0, 12.0, 0.0], [36.0, 12.0, 70.0]]),
        placed("Containers", containers, &[[-60.0, 0.0, 90.0]]),
        placed("Forklift", forklift(), &[[15.5, -12.4, 58.0]]),
    ]
}

/// Six concrete pipes along Y, stacked in a pyramid.
pub fn pipes() -> Mesh {
    let mut mesh = Mesh::default();
    let wall = [[0.42, -1.2], [0.52, -1.2], [0.52, 1.2], [0.42, 1.2], [0.42, -1.2]];
    for row in 0..3 {
        for place in 0..3 - row {
            let x = 1.05 * (f64::from(place) + 0.5 * f64::from(row) - 1.0);
            mesh.lathe("Concrete", [x, 0.0, 0.6 + 0.9 * f64::from(row)], [0.0, 1.0, 0.0], &wall);
        }
    }
    for y in [-0.8, 0.8] {
        mesh.block("Wood", [-1.7, y - 0.06, 0.0], [1.7, y + 0.06, 0.09]);
    }
    mesh
}

/// Two strapped packs of joists along X.
pub fn timber() -> Mesh {
    let mut mesh = Mesh::default();
    let mut random = fastrand::Rng::with_seed(9);
    for base in [0.1, 0.65] {
        for (y, z) in spaced(-0.44, 0.44, 5).flat_map(|y| spaced(base, base + 0.3, 3).map(move |z| (y, z))) {
            let shift = 0.16 * random.f64();
            mesh.cuboid("Wood", [shift - 2.0, y - 0.103, z], [shift + 2.0, y + 0.103, z + 0.14]);
        }
        for x in [-1.3, 1.4] {
            mesh.cuboid("Wood", [x - 0.05, -0.6, base - 0.11], [x + 0.05, 0.6, base]);
            mesh.cuboid("Dark", [x + 0.2, -0.548, base - 0.005], [x + 0.23, 0.548, base + 0.445]);
        }
    }
    mesh
}

pub fn bricks() -> Mesh {
    let mut mesh = pallet();
    mesh.block("Brick", [-0.55, -0.55, PALLET_HEIGHT], [0.55, 0.55, PALLET_HEIGHT + 0.83]);
    for x in [-0.28, 0.28] {
        mesh.cuboid("White", [x - 0.012, -0.554, PALLET_HEIGHT], [x + 0.012, 0.554, PALLET_HEIGHT + 0.834]);
    }
    mesh
}

/// A skip along X, full of rubble.
fn skip() -> Mesh {
    let mut mesh = Mesh::default();
    let outline = [[-1.0, 0.0], [1.0, 0.0], [1.8, 0.95], [1.1, 1.3], [-1.1, 1.3], [-1.8, 0.95]];
    for y in SIDES.map(|side| side * 0.85) {
        mesh.prism("Orange", Axis::Y, [y - 0.04, y + 0.04], &outline);
    }
    mesh.prism(
        "Orange",
        Axis::Y,
        [-0.85, 0.85],
        &outline[..3].iter().chain(&outline[5..]).copied().collect::<Vec<_>>(),
    );
    mesh.add(&heap(0.8, 0.5), pose([0.0, 0.0, 0.95], 0.0) * DAffine3::from_scale([1.9, 1.0, 1.0].into()));
    mesh
}

/// A heap of sand, whose foot lies just under the ground.
pub fn heap(radius: f64, height: f64) -> Mesh {
    let mut mesh = Mesh::default();
    let lines = Vec::from_iter(spaced(-radius, radius, 17));
    mesh.relief("Sand", [&lines; 2], |at: DVec2| {
        let cone = 1.1 - (at / radius).extend(0.15).length() * 1.15;
        (height * cone * (1.0 + 0.5 * fractal(at / (2.0 * radius), 3, 3))).max(-0.05)
    });
    mesh
}
