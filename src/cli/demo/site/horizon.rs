//! What lies far off: container terminals across the water and along the quay, a town, a light on a mole, and hills.

use super::layout::{NORTH_SHORE, QUAY_EDGE, WATER_LEVEL};
use crate::cli::demo::{
    kit::{buildings::shed, fittings::UP},
    mesh::{Axis, Mesh, Part, SIDES, pose, spaced},
    noise::{fractal, smoothstep},
};
use glam::{DAffine3, DVec2};

/// The X of the terminal's quay.
const TERMINAL: f64 = -640.0;
const CONTAINERS: [&str; 5] = ["OrangeCladding", "GreenCladding", "Hoarding", "RustCladding", "WhiteCladding"];

pub fn parts() -> Vec<Part> {
    let gantries = |ys: &[f64]| Vec::from_iter(ys.iter().map(|&y| pose([TERMINAL - 6.0, y, 0.0], -35.0)));
    vec![
        Part::single("Terminal", terminal(), DAffine3::IDENTITY),
        Part::copies("Gantry", gantry(0.0), gantries(&[-255.0, -310.0])),
        Part::copies("RaisedGantry", gantry(62.0), gantries(&[-185.0, -420.0, -480.0])),
        Part::single("Ship", ship(), pose([TERMINAL + 32.0, -300.0, WATER_LEVEL], 90.0)),
        Part::single("EastYard", east_yard(), DAffine3::IDENTITY),
        Part::copies("EastGantry", gantry(62.0), [330.0, 400.0].map(|x| pose([x, QUAY_EDGE + 3.0, 0.0], -90.0))),
        Part::single("EastShip", ship(), pose([250.0, QUAY_EDGE - 15.0, WATER_LEVEL], 180.0)),
        Part::single("Town", town(), DAffine3::IDENTITY),
        Part::single("Mole", mole(), pose([-300.0, -62.0, WATER_LEVEL], 0.0)),
        Part::single("Hills", hills(), DAffine3::IDENTITY),
    ]
}

/// Adds a block of containers that lie along X, in rows from `corner` on.
fn container_stacks(mesh: &mut Mesh, [x, y, z]: [f64; 3], [bays, rows]: [u32; 2], random: &mut fastrand::Rng) {
    for (bay, row) in (0..bays).flat_map(|bay| (0..rows).map(move |row| (bay, row))) {
        let [x, y] = [x + 13.0 * f64::from(bay), y + 5.0 * f64::from(row)];
        for z in (0..random.u32(2..6)).map(|tier| z + 2.6 * f64::from(tier)) {
            mesh.cuboid(CONTAINERS[random.usize(..CONTAINERS.len())], [x, y, z], [x + 12.2, y + 4.9, z + 2.6]);
        }
    }
}

fn terminal() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.cuboid("QuayWall", [TERMINAL - 500.0, -900.0, -4.0], [TERMINAL + 10.0, -130.0, 0.0]);
    let mut random = fastrand::Rng::with_seed(1);
    for y in [-600.0, -530.0, -440.0, -215.0] {
        container_stacks(&mut mesh, [TERMINAL - 70.0, y, 0.0], [1, 12], &mut random);
    }
    for y in spaced(-850.0, -660.0, 5) {
        mesh.lathe("White", [TERMINAL - 40.0, y, 0.0], UP, &[[19.0, 0.0], [19.0, 17.0], [0.0, 20.0]]);
    }
    mesh
}

/// The next berths along the site's own quay.
fn east_yard() -> Mesh {
    let mut mesh = Mesh::default();
    let mut random = fastrand::Rng::with_seed(3);
    for [x, y] in [[92.0, 0.0], [150.0, 0.0], [208.0, 0.0], [208.0, 36.0], [290.0, 24.0], [370.0, 24.0]] {
        container_stacks(&mut mesh, [x, y, 0.0], [3, 4], &mut random);
    }
    for x in [125.0, 480.0, 580.0, 700.0] {
        mesh.add(&shed(), pose([x, 48.0, 0.0], 90.0));
    }
    mesh
}

/// A ship-to-shore crane whose boom points along X, raised by `degrees`.
fn gantry(degrees: f64) -> Mesh {
    let mut mesh = Mesh::default();
    let deck = 40.0;
    let apex = [-2.0, 0.0, 66.0];
    let (rise, run) = degrees.to_radians().sin_cos();
    let boom = |length: f64| [2.0 + length * run, 0.0, deck + length * rise];
    for y in SIDES.map(|side| side * 9.0) {
        for x in [0.0, -26.0] {
            mesh.beam("Blue", [x, y, 0.0], [x, y, deck], [1.7; 2]);
        }
        mesh.beam("Blue", [0.0, y, 15.0], [-26.0, y, 15.0], [1.5; 2]);
        mesh.beam("Blue", [0.0, y, deck], [-26.0, y, 15.0], [1.0; 2]);
        mesh.beam("Blue", [0.0, y, deck], apex, [1.1; 2]);
    }
    for x in [0.0, -26.0] {
        mesh.beam("Blue", [x, -9.0, deck], [x, 9.0, deck], [1.6; 2]);
    }
    mesh.beam("White", [-46.0, 0.0, deck], boom(0.0), [4.0, 2.6]);
    mesh.beam("Red", boom(0.0), boom(54.0), [4.0, 2.4]);
    for end in [boom(24.0), boom(48.0), [-44.0, 0.0, deck], [-26.0, 0.0, deck]] {
        mesh.beam("White", apex, end, [0.55; 2]);
    }
    mesh.cuboid("White", [-38.0, -4.0, deck + 1.0], [-22.0, 4.0, deck + 7.0]);
    mesh
}

/// A container ship along X, whose waterline is at the height 0.
fn ship() -> Mesh {
    let mut mesh = Mesh::default();
    let profile = [[-78.0, -1.0], [76.0, -1.0], [90.0, 10.0], [-84.0, 10.0]];
    mesh.prism("Hull", Axis::Y, [-13.0, 13.0], &profile);
    mesh.cuboid("Primer", [-79.0, -13.1, -1.0], [77.0, 13.1, 1.6]);
    container_stacks(&mut mesh, [-48.0, -12.5, 10.0], [9, 5], &mut fastrand::Rng::with_seed(2));
    mesh.cuboid("White", [-68.0, -11.0, 10.0], [-54.0, 11.0, 31.0]);
    for z in spaced(15.0, 28.5, 4) {
        mesh.cuboid("Dusk_Window", [-66.0, -11.1, z], [-56.0, 11.1, z + 0.8]);
    }
    mesh.cuboid("Red", [-77.0, -3.0, 10.0], [-71.0, 3.0, 29.0]);
    mesh
}

/// Adds a block of flats with windows to the south and the east, of which some are lit.
fn flats(mesh: &mut Mesh, [x, y]: [f64; 2], storeys: u32, random: &mut fastrand::Rng) {
    let bays = random.u32(5..9);
    let side = 4.0 * f64::from(bays);
    let top = 3.2 * f64::from(storeys) + 1.5;
    mesh.cuboid(["Brick", "Render", "Concrete"][random.usize(..3)], [x - side, y, 0.0], [x, y + side, top]);
    mesh.cuboid("Grey", [x - 0.7 * side, y + 0.3 * side, top], [x - 0.3 * side, y + 0.6 * side, top + 2.5]);
    for (bay, storey) in (0..bays).flat_map(|bay| (0..storeys).map(move |storey| (bay, storey))) {
        let [along, z] = [0.8 + 4.0 * f64::from(bay), 1.2 + 3.2 * f64::from(storey)];
        for (corner, across) in
            [([x - side + along, y - 0.1, z], [2.4, 0.0, 0.0]), ([x + 0.1, y + along, z], [0.0, 2.4, 0.0])]
        {
            let material = if random.u8(0..3) == 0 { "Dusk_Window" } else { "DarkWindow" };
            mesh.quad(material, corner, [across, [0.0, 0.0, 1.7]], [1.0; 2]);
        }
    }
}

fn town() -> Mesh {
    let mut mesh = Mesh::default();
    let mut random = fastrand::Rng::with_seed(6);
    for x in spaced(-900.0, 780.0, 35) {
        for (row, storeys) in [(45.0, 3..7), (120.0, 5..14)] {
            let at = [x + 14.0 * random.f64(), NORTH_SHORE + row + 25.0 * random.f64()];
            flats(&mut mesh, at, random.u32(storeys), &mut random);
        }
    }
    for x in [-330.0, -140.0, -20.0, 70.0] {
        mesh.add(&shed(), pose([x, NORTH_SHORE + 20.0, 0.0], 90.0));
    }
    let radius = |z: f64| [4.0 - z / 55.0, z];
    for (material, [from, to]) in
        [("Concrete", [0.0, 66.0]), ("Red", [66.0, 74.0]), ("White", [74.0, 82.0]), ("Red", [82.0, 90.0])]
    {
        mesh.lathe(material, [-820.0, 95.0, 0.0], UP, &[radius(from), radius(to), [0.0, to]]);
    }
    mesh
}

/// A breakwater that runs south from its harbour light.
fn mole() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.prism("QuayWall", Axis::Y, [-42.0, 4.0], &[[-7.0, -1.0], [7.0, -1.0], [3.0, 2.4], [-3.0, 2.4]]);
    let radius = |z: f64| [2.2 - 0.06 * z, z];
    for (material, [from, to]) in [("White", [2.0, 6.0]), ("Red", [6.0, 10.0]), ("White", [10.0, 14.0])] {
        mesh.lathe(material, [0.0; 3], UP, &[radius(from), radius(to)]);
    }
    mesh.cylinder("Dark", [0.0, 0.0, 14.0], [0.0, 0.0, 14.4], 2.0);
    mesh.cylinder("DarkWindow", [0.0, 0.0, 14.4], [0.0, 0.0, 16.0], 1.0);
    mesh.lathe("Red", [0.0, 0.0, 16.0], UP, &[[0.0, 0.0], [1.3, 0.0], [0.0, 1.2]]);
    mesh
}

/// A ring of hills, which is open to the sea in the south and the west.
fn hills() -> Mesh {
    const REACH: f64 = 5000.0;
    let mut mesh = Mesh::default();
    let lines = Vec::from_iter(spaced(-REACH, REACH, 65));
    mesh.relief("Hills", [&lines, &lines[27..]], |at: DVec2| {
        let inland = smoothstep(-650.0, 900.0, at.y) * smoothstep(1300.0, 3000.0, at.length());
        let rim = smoothstep(REACH, 0.8 * REACH, at.abs().max_element());
        inland * rim * (250.0 + 420.0 * fractal(at / (2.0 * REACH), 7, 3)) - 12.0
    });
    mesh
}
