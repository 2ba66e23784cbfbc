//! The floor's slabs, markings and stains.

use super::{
    layout::{HALF_LENGTH, HALF_WIDTH},
    surfaces::SLAB,
};
use crate::cli::demo::{
    mesh::{Mesh, Part, SIDES, Vertex, pose, spaced},
    noise::{fractal, lattice_value},
};
use glam::{DAffine3, DVec2, DVec3};

/// The materials that cover the floor.
pub const MATERIALS: [&str; 4] = ["Floor", "Walkway", "YellowLine", "WhiteLine"];
/// The heights of the layers on the concrete.
const PAINT: f64 = 0.002;
const STAINS: f64 = 0.004;
const LINE_WIDTH: f64 = 0.12;

pub fn parts() -> Vec<Part> {
    vec![
        Part::single("Floor", slabs(), DAffine3::IDENTITY),
        Part::single("Markings", markings(), DAffine3::IDENTITY),
        Part::single("Stains", stains(), DAffine3::IDENTITY),
    ]
}

/// Dirt lies in broad patches and along the walls. With the slabs turned at random, it hides that all have one texture.
fn cleanness(at: DVec3) -> f64 {
    let to_wall = (HALF_WIDTH - at.x.abs()).min(HALF_LENGTH - at.y.abs()).max(0.0);
    ((0.78 + 0.9 * fractal(at.truncate() / 60.0, 9, 3)) * (1.0 - 0.45 * (-to_wall / 1.5).exp())).min(1.0)
}

fn slabs() -> Mesh {
    // A slab is a grid, to have vertices for the dirt.
    let mut slab = Mesh::default();
    let cell = SLAB / 4.0;
    let starts = spaced(-SLAB / 2.0, SLAB / 2.0 - cell, 4);
    for (x, y) in starts.clone().flat_map(|x| starts.clone().map(move |y| (x, y))) {
        let corners = [[x, y], [x + cell, y], [x + cell, y + cell], [x, y + cell]].map(DVec2::from);
        let vertex = |at: DVec2| Vertex { position: at.extend(0.0), normal: DVec3::Z, uv: at + SLAB / 2.0 };
        slab.quads.entry("Floor").or_default().push(corners.map(vertex));
    }
    let mut mesh = Mesh { brightness: Some(cleanness), ..Mesh::default() };
    for (column, x) in (0..).zip(spaced(-2.0 * SLAB, 2.0 * SLAB, 5)) {
        for (row, y) in (0..).zip(spaced(-6.0 * SLAB, 6.0 * SLAB, 13)) {
            mesh.add(&slab, pose([x, y, 0.0], 90.0 * (4.0 * lattice_value(column, row, 3)).floor()));
        }
    }
    mesh
}

/// Adds a painted strip. Its texture lies along the floor's axes, so that no two strips are worn alike.
fn strip(mesh: &mut Mesh, material: &'static str, from: [f64; 2], to: [f64; 2], width: f64) {
    let [from, to] = [from, to].map(DVec2::from);
    let left = (to - from).normalize().perp() * width / 2.0;
    let vertex = |at: DVec2| Vertex { position: at.extend(PAINT), normal: DVec3::Z, uv: at };
    mesh.quads.entry(material).or_default().push([from - left, to - left, to + left, from + left].map(vertex));
}

/// Adds the outline of a rectangle.
fn outline(mesh: &mut Mesh, material: &'static str, [west, south]: [f64; 2], [east, north]: [f64; 2]) {
    let half = LINE_WIDTH / 2.0;
    [west, east].into_iter().for_each(|x| strip(mesh, material, [x, south - half], [x, north + half], LINE_WIDTH));
    [south, north].into_iter().for_each(|y| strip(mesh, material, [west + half, y], [east - half, y], LINE_WIDTH));
}

fn markings() -> Mesh {
    let mut mesh = Mesh::default();
    strip(&mut mesh, "Walkway", [3.5, -HALF_LENGTH], [3.5, HALF_LENGTH], 1.4 - LINE_WIDTH);
    for x in [2.8, 4.2, -6.0] {
        strip(&mut mesh, "YellowLine", [x, -HALF_LENGTH], [x, HALF_LENGTH], LINE_WIDTH);
    }
    outline(&mut mesh, "WhiteLine", [-5.5, 4.8], [1.5, 17.4]);
    // The hatched square where the load is set down.
    let [west, south, side] = [-3.5, -4.5, 3.0];
    outline(&mut mesh, "YellowLine", [west, south], [west + side, south + side]);
    for offset in spaced(-2.1, 2.1, 7) {
        let [right, up] = [offset.max(0.0), (-offset).max(0.0)];
        let from = [west + right + 0.12, south + up + 0.12];
        strip(&mut mesh, "YellowLine", from, [west + side - up - 0.12, south + side - right - 0.12], LINE_WIDTH);
    }
    // A crossing from the walkway to the racks.
    for x in spaced(-5.3, 2.1, 9) {
        strip(&mut mesh, "WhiteLine", [x, -18.6], [x, -17.0], 0.45);
    }
    mesh
}

/// Adds the marks of a pair of tyres along an arc, between two angles in degrees.
fn skid_marks(mesh: &mut Mesh, centre: [f64; 2], radius: f64, [from, to]: [f64; 2]) {
    for track in SIDES.map(|side| radius + 0.48 * side) {
        let vertex = |u: f64, v: f64| {
            let outward = DVec2::from_angle((from + (to - from) * v).to_radians());
            let position = (DVec2::from(centre) + outward * (track + 0.24 * (u - 0.5))).extend(STAINS);
            Vertex { position, normal: DVec3::Z, uv: DVec2::new(u, v) }
        };
        for &[start, end] in Vec::from_iter(spaced(0.0, 1.0, 17)).array_windows() {
            let corners = [vertex(0.0, start), vertex(1.0, start), vertex(1.0, end), vertex(0.0, end)];
            mesh.quads.entry("Skid").or_default().push(corners);
        }
    }
}

fn stains() -> Mesh {
    let mut mesh = Mesh::default();
    skid_marks(&mut mesh, [-6.0, -12.0], 6.5, [-30.0, 85.0]);
    skid_marks(&mut mesh, [-24.0, -6.0], 25.4, [-25.0, 22.0]);
    skid_marks(&mut mesh, [-4.5, -3.0], 5.6, [-80.0, 20.0]);
    skid_marks(&mut mesh, [40.0, 10.0], 38.0, [160.0, 205.0]);
    let mut stain = Mesh::default();
    stain.quad("Oil", [-0.5, -0.5, STAINS + 0.001], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], [1.0; 2]);
    for [x, y, size] in
        [[1.2, -8.2, 1.3], [-1.6, -6.4, 0.8], [-4.9, -1.0, 2.0], [0.4, -0.6, 1.6], [-0.6, -11.0, 0.6], [5.6, -1.5, 1.8]]
    {
        mesh.add(&stain, pose([x, y, 0.0], 100.0 * y) * DAffine3::from_scale(DVec3::new(size, size, 1.0)));
    }
    mesh
}
