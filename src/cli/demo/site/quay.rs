//! The ground, the quay's wall and furniture, the walkway and the fences.

use super::{
    layout::{APRON_EDGE, NORTH_SHORE, QUAY_EDGE, QUAY_END, WALKWAY, WATER_LEVEL},
    materials::{HARD_HATS, LIFTING},
};
use crate::cli::demo::{
    kit::fittings::UP,
    mesh::{Axis, Mesh, Part, SIDES, pose, spaced},
    noise::fractal,
};
use glam::{DAffine3, DVec2, DVec3};

/// The X and Y up to which the ground is modelled in detail, and to which it reaches.
const SITE_END: f64 = 74.0;
const FAR: f64 = 3000.0;
const FENCE_PANEL: f64 = 3.5;

pub fn parts() -> Vec<Part> {
    let along = |from, to, count, y| spaced(from, to, count).map(move |x| pose([x, y, 0.0], 0.0));
    let askew = |at: DAffine3| at * pose([0.0; 3], 5.0 * (1.7 * at.translation.x).sin());
    let barriers = along(21.0, 39.9, 10, WALKWAY + 1.5).chain(along(-16.0, 4.9, 11, WALKWAY + 1.5)).map(askew);
    let across =
        |x, from: f64, count| (0..count).map(move |panel| pose([x, from + FENCE_PANEL * f64::from(panel), 0.0], 90.0));
    let fences = across(-52.0, QUAY_EDGE + 2.5, 14).chain(across(60.0, QUAY_EDGE + 2.5, 14));
    vec![
        Part::single("Ground", ground(), DAffine3::IDENTITY),
        Part::single("Markings", markings(), DAffine3::IDENTITY),
        Part::single("QuayWall", wall(), DAffine3::IDENTITY),
        Part::copies("Bollard", bollard(), along(-66.0, 66.0, 12, QUAY_EDGE + 0.75)),
        Part::copies("Barrier", barrier(), barriers),
        Part::copies("Fence", fence(), fences.chain(along(33.0, 57.5, 8, 1.5))),
        Part::single("Hoarding", hoarding(), DAffine3::IDENTITY),
        Part::single("SafetySigns", signboard(), pose([39.5, -6.2, 0.0], 62.0)),
    ]
}

fn ground() -> Mesh {
    // Broad patches of damp and dirt hide the repeats of the textures.
    let brightness = |at: DVec3| (0.82 + 0.75 * fractal(at.truncate() / 144.0, 9, 3)).min(1.0);
    let mut mesh = Mesh { brightness: Some(brightness), ..Mesh::default() };
    let xs = Vec::from_iter(spaced(QUAY_END, SITE_END, 49));
    mesh.relief("Apron", [&xs, &Vec::from_iter(spaced(QUAY_EDGE, APRON_EDGE, 5))], |_| 0.0);
    mesh.relief("Hardcore", [&xs, &Vec::from_iter(spaced(APRON_EDGE, 33.0, 14).chain([NORTH_SHORE]))], |_| 0.0);
    mesh.relief("Apron", [&[SITE_END, FAR], &[QUAY_EDGE, NORTH_SHORE]], |_| 0.0);
    mesh.relief("Asphalt", [&[-FAR, FAR], &[NORTH_SHORE, FAR]], |_| 0.0);
    mesh
}

/// The lines of the walkway and of the edge, a disused railway, and the earth and rubber that traffic has left.
fn markings() -> Mesh {
    let mut mesh = Mesh::default();
    let mut line = |material, y: f64, width: f64| {
        mesh.relief(material, [&[QUAY_END + 2.0, SITE_END], &[y - width / 2.0, y + width / 2.0]], |_| 0.004);
    };
    for side in SIDES {
        line("WhiteLine", WALKWAY + side * 0.9, 0.12);
        line("Rust", -13.6 + side * 0.72, 0.2);
    }
    line("YellowLine", QUAY_EDGE + 1.6, 0.16);
    for y in SIDES.map(|side| -13.6 + side * 0.75) {
        mesh.cuboid("Steel", [QUAY_END + 2.0, y - 0.035, -0.01], [SITE_END, y + 0.035, 0.014]);
    }
    let mut random = fastrand::Rng::with_seed(4);
    for (index, x) in spaced(-50.0, 58.0, 28).enumerate() {
        let size = DVec2::new(5.0 + 4.0 * random.f64(), 2.0 + 2.6 * random.f64());
        let mut patch = Mesh::default();
        let corner = (-size / 2.0).extend(0.006 + 0.002 * (index % 3) as f64);
        patch.quad("Spill", corner.into(), [[size.x, 0.0, 0.0], [0.0, size.y, 0.0]], [1.0; 2]);
        mesh.add(&patch, pose([x, APRON_EDGE - 0.4 * random.f64(), 0.0], 180.0 * f64::from(random.u8(0..2))));
    }
    mesh
}

fn wall() -> Mesh {
    let mut mesh = Mesh::default();
    let bed = WATER_LEVEL - 2.0;
    let corners = [[FAR, QUAY_EDGE], [QUAY_END, QUAY_EDGE], [QUAY_END, NORTH_SHORE], [-FAR, NORTH_SHORE]];
    for &[[x0, y0], [x1, y1]] in corners.array_windows() {
        mesh.beam("QuayWall", [x0, y0, bed / 2.0 - 0.02], [x1, y1, bed / 2.0 - 0.02], [0.3, -bed]);
    }
    for x in spaced(QUAY_END, SITE_END - 3.0, 48) {
        mesh.block("Concrete", [x + 0.01, QUAY_EDGE - 0.25, -0.3], [x + 2.99, QUAY_EDGE + 0.3, 0.14]);
        mesh.cuboid("Rubber", [x + 1.3, QUAY_EDGE - 0.45, bed], [x + 1.7, QUAY_EDGE, -0.35]);
    }
    mesh
}

fn bollard() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.lathe("Dark", [0.0; 3], UP, &[[0.36, 0.0], [0.36, 0.05], [0.22, 0.09], [0.17, 0.22], [0.17, 0.4]]);
    mesh.lathe("Yellow", [0.0; 3], UP, &[[0.17, 0.4], [0.28, 0.47], [0.3, 0.53], [0.25, 0.6], [0.0, 0.64]]);
    mesh
}

/// A pair of water-filled barriers along X, one red and one white.
fn barrier() -> Mesh {
    let mut mesh = Mesh::default();
    for (material, ends) in [("Red", [-1.0, -0.02]), ("White", [0.02, 1.0])] {
        mesh.prism(
            material,
            Axis::X,
            ends,
            &[[-0.22, 0.0], [0.22, 0.0], [0.22, 0.14], [0.08, 0.36], [-0.08, 0.36], [-0.22, 0.14]],
        );
        mesh.prism(material, Axis::X, ends, &[[-0.09, 0.3], [0.09, 0.3], [0.06, 0.8], [-0.06, 0.8]]);
    }
    mesh
}

/// One panel of temporary fence, along X.
fn fence() -> Mesh {
    let mut mesh = Mesh::default();
    let x = FENCE_PANEL / 2.0 - 0.05;
    mesh.pipe("Galvanised", &[[-x, 0.0, 0.0], [-x, 0.0, 2.05], [x, 0.0, 2.05], [x, 0.0, 0.0]], 0.022);
    mesh.pipe("Galvanised", &[[-x, 0.0, 0.2], [x, 0.0, 0.2]], 0.016);
    mesh.quad("FenceWire", [-x, 0.0, 0.2], [[2.0 * x, 0.0, 0.0], [0.0, 0.0, 1.85]], [2.0 * x, 1.85]);
    mesh.block("Rubber", [x - 0.07, -0.35, 0.0], [x + 0.17, 0.35, 0.13]);
    mesh
}

/// The solid fence on the landward side.
fn hoarding() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cuboid("Hoarding", [-52.0, 32.0, 0.0], [60.0, 32.1, 2.4]);
    mesh.cuboid("White", [-52.0, 31.95, 2.4], [60.0, 32.15, 2.5]);
    mesh
}

fn signboard() -> Mesh {
    let mut mesh = Mesh::default();
    for (sign, x) in [(HARD_HATS, -0.5), (LIFTING, 0.5)] {
        sign.hang(&mut mesh, [x, -0.05, 1.6], 0.0, 0.95);
        mesh.bar("Wood", [1.5 * x, 0.0, 0.0], [1.5 * x, 0.0, 2.0], [0.09; 2]);
    }
    mesh
}
