//! The hall's envelope: blockwork, sheeting, windows, roof lights and doors.

use super::{
    layout::{BAY, HALF_LENGTH, HALF_WIDTH, half_bays, roof_height},
    signs,
};
use crate::cli::demo::{
    kit::fittings::{glazing, i_beam},
    mesh::{Axis, Mesh, Part, SIDES, pose, spaced},
};

const THICKNESS: f64 = 0.25;
/// The heights up to which the blockwork is painted dark, and is built.
const DADO: f64 = 1.2;
const BLOCKWORK: f64 = 2.4;
/// Half the length of a bay's windows and roof light.
const HALF_OPENING: f64 = 2.1;
/// The distances from the ridge between which the roof is glazed.
const ROOF_LIGHT: [f64; 2] = [1.72, 4.66];

pub fn parts() -> Vec<Part> {
    vec![
        Part::copies("Wall", side_wall(), half_bays()),
        Part::copies("Roof", roof(), half_bays()),
        Part::single("NorthGable", gable(4.4), pose([0.0, HALF_LENGTH + 0.3, 0.0], 0.0)),
        Part::single("SouthGable", gable(3.0), pose([0.0, -HALF_LENGTH - 0.3, 0.0], 180.0)),
    ]
}

/// Adds the blockwork on a rectangle of the floor.
fn blockwork(mesh: &mut Mesh, [x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) {
    mesh.cuboid("Dado", [x0, y0, 0.0], [x1, y1, DADO]);
    mesh.cuboid("Blockwork", [x0, y0, DADO], [x1, y1, BLOCKWORK]);
}

/// One bay of the east wall, with a window below the runway and another above it.
fn side_wall() -> Mesh {
    let mut mesh = Mesh::default();
    let [inside, outside] = [HALF_WIDTH, HALF_WIDTH + THICKNESS];
    let end = BAY / 2.0;
    blockwork(&mut mesh, [inside - 0.05, -end], [outside, end]);
    mesh.block("Concrete", [inside - 0.12, -end, BLOCKWORK], [outside, end, BLOCKWORK + 0.08]);
    for [low, high] in [[6.0, 8.7], [10.8, roof_height(inside)]] {
        mesh.cuboid("Cladding", [inside, -end, low], [outside, end, high]);
    }
    for ([sill, head], rows) in [([BLOCKWORK + 0.08, 6.0], 4), ([8.7, 10.8], 2)] {
        for [from, to] in [[-end, -HALF_OPENING], [HALF_OPENING, end]] {
            mesh.cuboid("Cladding", [inside, from, sill], [outside, to, head]);
        }
        let edges = [[0.0, -2.0 * HALF_OPENING, 0.0], [0.0, 0.0, head - sill]];
        glazing(&mut mesh, "Structure", [inside + 0.1, HALF_OPENING, sill], edges, [4, rows]);
    }
    for z in [6.06, 8.64, 10.86, 12.1] {
        mesh.beam("Structure", [inside - 0.07, -end, z], [inside - 0.07, end, z], [0.14, 0.1]);
    }
    mesh
}

/// One bay of the east slope.
fn roof() -> Mesh {
    let mut mesh = Mesh::default();
    let on_roof = |x: f64, y: f64| [x, y, roof_height(x) + 0.1];
    let [inner, outer] = ROOF_LIGHT;
    for [from, to] in [[0.0, inner], [outer, HALF_WIDTH + 0.6]] {
        mesh.beam("Cladding", on_roof(from, 0.0), on_roof(to, 0.0), [BAY, 0.2]);
    }
    for y in SIDES.map(|side| side * (BAY / 2.0 + HALF_OPENING) / 2.0) {
        mesh.beam("Cladding", on_roof(inner, y), on_roof(outer, y), [BAY / 2.0 - HALF_OPENING, 0.2]);
    }
    let edges = [[0.0, 2.0 * HALF_OPENING, 0.0], [outer - inner, 0.0, roof_height(outer) - roof_height(inner)]];
    glazing(&mut mesh, "Structure", on_roof(inner, -HALF_OPENING), edges, [4, 1]);
    mesh.beam("Grey", [0.0, -BAY / 2.0, roof_height(0.0) + 0.2], [0.0, 0.0, roof_height(0.0) + 0.2], [0.5, 0.1]);
    mesh
}

/// A gable wall that faces -Y, with a band of windows and a roller shutter that is open to a height.
fn gable(opening: f64) -> Mesh {
    let mut mesh = Mesh::default();
    let [jamb, lintel] = [2.7, 5.4];
    let [sill, head] = [8.7, 10.8];
    let corner = HALF_WIDTH + 0.4;
    for side in SIDES {
        let [from, to] = if side < 0.0 { [-corner, -jamb] } else { [jamb, corner] };
        blockwork(&mut mesh, [from, -0.05], [to, THICKNESS]);
        mesh.cuboid("Cladding", [from, 0.0, BLOCKWORK], [to, THICKNESS, lintel]);
        mesh.block("Hazard", [side * (jamb - 0.05), -0.25, 0.0], [side * (jamb + 0.25), 0.3, lintel]);
        mesh.block("Cladding", [side * 9.0, 0.0, sill], [side * corner, THICKNESS, head]);
        // The corner's flashing closes the gap to the side wall, and the verge that to the roof.
        mesh.block(
            "Structure",
            [side * HALF_WIDTH, -0.35, 0.0],
            [side * (corner + 0.05), 0.0, roof_height(HALF_WIDTH)],
        );
        mesh.beam(
            "Structure",
            [0.0, 0.0, roof_height(0.0) + 0.1],
            [side * corner, 0.0, roof_height(corner) + 0.1],
            [0.8, 0.3],
        );
        for x in [3.2, 7.0].map(|x| side * x) {
            i_beam(&mut mesh, "Structure", [x, -0.2, 0.0], [x, -0.2, roof_height(x)], [0.2, 0.3]);
        }
    }
    mesh.cuboid("Cladding", [-corner, 0.0, lintel], [corner, THICKNESS, sill]);
    glazing(&mut mesh, "Structure", [-9.0, 0.1, sill], [[18.0, 0.0, 0.0], [0.0, 0.0, head - sill]], [16, 2]);
    let top = [
        [-corner, head],
        [corner, head],
        [corner, roof_height(corner)],
        [0.0, roof_height(0.0)],
        [-corner, roof_height(corner)],
    ];
    mesh.prism("Cladding", Axis::Y, [0.0, THICKNESS], &top);
    for z in [6.06, sill - 0.06, head + 0.06] {
        mesh.beam("Structure", [-HALF_WIDTH, -0.07, z], [HALF_WIDTH, -0.07, z], [0.14, 0.1]);
    }

    mesh.block("Structure", [-jamb - 0.3, -0.65, lintel - 0.1], [jamb + 0.3, 0.0, lintel + 0.55]);
    let slats = ((lintel - opening) / 0.12) as u32;
    for z in spaced(opening, lintel, slats + 1) {
        mesh.block("Blue", [-jamb, -0.1, z], [jamb, -0.04, z + 0.13]);
    }
    signs::BAY.hang(&mut mesh, [0.0, -0.02, 7.2], 0.0, 3.6);
    mesh.block("Grey", [4.4, -0.09, 0.0], [5.6, 0.0, 2.2]);
    mesh.block("Green", [4.48, -0.11, 0.02], [5.52, 0.0, 2.12]);
    mesh.bar("Bright", [4.6, -0.15, 1.05], [5.4, -0.15, 1.05], [0.03; 2]);
    signs::EXIT.hang(&mut mesh, [5.0, -0.06, 2.7], 0.0, 0.7);
    mesh
}
