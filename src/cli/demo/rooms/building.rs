//! Floors, walls, ceilings and openings, with the boxes and rectangles that the importer makes rooms and portals of.

use crate::cli::demo::{
    collada::{ColladaWriter, node},
    mesh::Mesh,
};
use glam::DVec2;

pub const HEIGHT: f64 = 3.1;
/// Half a wall's thickness.
const HALF_WALL: f64 = 0.16;
const SILL: f64 = 0.9;
const LINTEL: f64 = 2.3;

struct Room {
    name: &'static str,
    /// The minimum and maximum corner, on the walls' centre lines.
    corners: [[f64; 2]; 2],
    floor: &'static str,
    /// The material of the walls below the window sills.
    dado: &'static str,
    /// The number of ceiling lights along X and Y.
    lights: [u32; 2],
}

const ROOMS: [Room; 5] = [
    Room { name: "Corridor", corners: [[0.0, -1.2], [18.0, 1.2]], floor: "Lino", dado: "Teal", lights: [5, 1] },
    Room { name: "Control", corners: [[6.0, 1.2], [18.0, 9.2]], floor: "Carpet", dado: "Slate", lights: [4, 2] },
    Room { name: "Office", corners: [[0.0, 1.2], [6.0, 9.2]], floor: "Carpet", dado: "Sage", lights: [2, 2] },
    Room { name: "Switchgear", corners: [[0.0, -6.2], [9.0, -1.2]], floor: "Concrete", dado: "Sage", lights: [4, 1] },
    Room { name: "Mess", corners: [[9.0, -6.2], [18.0, -1.2]], floor: "Oak", dado: "Orange", lights: [2, 1] },
];

/// A door or a window.
struct Opening {
    /// Its ends, on a wall's centre line.
    ends: [[f64; 2]; 2],
    is_window: bool,
}

const OPENINGS: [Opening; 13] = [
    Opening { ends: [[14.8, 1.2], [16.4, 1.2]], is_window: false },
    Opening { ends: [[3.8, 1.2], [5.0, 1.2]], is_window: false },
    Opening { ends: [[6.7, -1.2], [8.3, -1.2]], is_window: false },
    Opening { ends: [[14.8, -1.2], [16.4, -1.2]], is_window: false },
    Opening { ends: [[8.5, 1.2], [13.0, 1.2]], is_window: true },
    Opening { ends: [[6.0, 3.0], [6.0, 6.5]], is_window: true },
    Opening { ends: [[18.0, 2.2], [18.0, 4.6]], is_window: true },
    Opening { ends: [[18.0, 5.2], [18.0, 7.6]], is_window: true },
    Opening { ends: [[18.0, -0.7], [18.0, 0.7]], is_window: true },
    Opening { ends: [[18.0, -5.0], [18.0, -2.4]], is_window: true },
    Opening { ends: [[10.5, -6.2], [13.0, -6.2]], is_window: true },
    Opening { ends: [[14.0, -6.2], [16.5, -6.2]], is_window: true },
    Opening { ends: [[0.0, 3.5], [0.0, 6.5]], is_window: true },
];

/// Adds the wall face to the right of a centre line, with holes for the openings. The face is `trim` shorter than the
/// line at each end.
fn wall(mesh: &mut Mesh, [from, to]: [DVec2; 2], trim: f64, [lower, upper]: [&'static str; 2]) {
    let along = (to - from).normalize();
    let length = from.distance(to);
    let is_on_wall = |end: &[f64; 2]| {
        let offset = DVec2::from(*end) - from;
        along.perp_dot(offset).abs() < 1e-9 && (0.0..length).contains(&along.dot(offset))
    };
    let distances = |opening: &Opening| opening.ends.map(|end| along.dot(DVec2::from(end) - from));
    let openings: Vec<_> = OPENINGS.iter().filter(|opening| opening.ends.iter().all(is_on_wall)).collect();
    let mut cuts: Vec<f64> = openings.iter().copied().flat_map(distances).chain([trim, length - trim]).collect();
    cuts.sort_by(f64::total_cmp);
    for &[start, end] in cuts.array_windows() {
        let opening = openings.iter().find(|opening| DVec2::from(distances(opening)).min_element() == start);
        let mut add_strip = |material, bottom: f64, top: f64| {
            let corner = from + along * start - along.perp() * HALF_WALL;
            let edges = [(along * (end - start)).extend(0.0).into(), [0.0, 0.0, top - bottom]];
            mesh.quad(material, corner.extend(bottom).into(), edges, [1.0; 2]);
        };
        if opening.is_none_or(|opening| opening.is_window) {
            add_strip(lower, 0.0, SILL);
        }
        if opening.is_none() {
            add_strip(upper, SILL, LINTEL);
        }
        add_strip(upper, LINTEL, HEIGHT);
    }
}

/// Returns the ends of a rectangle's sides, clockwise as seen from above.
fn sides([[left, front], [right, back]]: [[f64; 2]; 2]) -> [[DVec2; 2]; 4] {
    let corners = [[left, front], [left, back], [right, back], [right, front]].map(DVec2::from);
    [0, 1, 2, 3].map(|at| [corners[at], corners[(at + 1) % 4]])
}

fn room(collada: &mut ColladaWriter, room: Room) -> String {
    let Room { name, corners, floor, dado, lights: [columns, rows] } = room;
    let [[x, y], [right, back]] = corners;
    let mut mesh = Mesh::default();
    let mut volume = Mesh::default();
    let [width, depth] = [right - x, back - y];
    let tile = if floor == "Concrete" { 3.0 } else { 1.2 };
    mesh.quad(floor, [x, y, 0.0], [[width, 0.0, 0.0], [0.0, depth, 0.0]], [width / tile, depth / tile]);
    mesh.quad("Tiles", [x, y, HEIGHT], [[0.0, depth, 0.0], [width, 0.0, 0.0]], [depth / 0.6, width / 0.6]);
    for side in sides(corners) {
        wall(&mut mesh, side, HALF_WALL, [dado, "Plaster"]);
    }
    for (column, row) in (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row))) {
        let share = |index: u32, count: u32| (f64::from(index) + 0.5) / f64::from(count);
        let corner = [x + width * share(column, columns) - 0.6, y + depth * share(row, rows) - 0.3, HEIGHT - 0.01];
        mesh.quad("Panel", corner, [[0.0, 0.6, 0.0], [1.2, 0.0, 0.0]], [1.0; 2]);
    }
    volume.cuboid("Grey", [x, y, -HALF_WALL], [right, back, HEIGHT + HALF_WALL]);
    [(name.to_owned(), mesh), (format!("Room_{name}"), volume)]
        .map(|(name, mesh)| node(&name, &collada.mesh(&name, &mesh)))
        .concat()
}

fn opening(collada: &mut ColladaWriter, number: usize, Opening { ends, is_window }: Opening) -> String {
    let [from, to] = ends.map(DVec2::from);
    let [low, high] = [if is_window { SILL } else { 0.0 }, LINTEL];
    let mut frame = Mesh::default();
    let mut portal = Mesh::default();
    let along = (to - from).normalize();
    let mut bar = |[start, end]: [DVec2; 2], [bottom, top]: [f64; 2], half: f64| {
        let [a, b] = [start - along.perp() * half, end + along.perp() * half];
        frame.cuboid("White", a.min(b).extend(bottom).into(), a.max(b).extend(top).into());
    };
    // The frame laps over the wall's edge on both sides.
    let lap = along * 0.04;
    let half = HALF_WALL + 0.02;
    let foot = if is_window { low + 0.04 } else { low };
    for end in [from, to] {
        bar([end - lap, end + lap], [foot, high - 0.04], half);
    }
    bar([from - lap, to + lap], [high - 0.04, high + 0.04], half);
    let corner = from.extend(low).into();
    let edges = [(to - from).extend(0.0).into(), [0.0, 0.0, high - low]];
    if is_window {
        bar([from - lap, to + lap], [low - 0.04, foot], half + 0.03);
        let panes = (from.distance(to) / 1.3).round();
        for middle in (1..panes as u32).map(|pane| from.lerp(to, f64::from(pane) / panes)) {
            bar([middle - lap, middle + lap], [foot, high - 0.04], 0.04);
        }
        frame.quad("Glass", corner, edges, [panes, 1.0]);
    }
    portal.quad("Grey", corner, edges, [1.0; 2]);
    let name = format!("{}{number}", if is_window { "Window" } else { "Door" });
    [(format!("Portal_{name}"), portal), (name, frame)]
        .map(|(name, mesh)| node(&name, &collada.mesh(&name, &mesh)))
        .concat()
}

/// Adds the yard that is seen through the windows, and the building's facade.
fn yard(collada: &mut ColladaWriter) -> String {
    let mut yard = Mesh::default();
    let mut outside = Mesh::default();
    yard.quad("Grass", [-300.0, -300.0, -0.3], [[600.0, 0.0, 0.0], [0.0, 600.0, 0.0]], [1.0; 2]);
    for (x, y, radius, height) in [
        (42.0, 14.0, 5.0, 9.0),
        (44.0, 0.0, 5.0, 9.0),
        (58.0, -12.0, 1.6, 34.0),
        (8.0, -34.0, 6.0, 8.0),
        (-22.0, 6.0, 4.0, 10.0),
    ] {
        yard.lathe(
            "White",
            [x, y, -0.3],
            [0.0, 0.0, 1.0],
            &[[radius, 0.0], [radius, height], [0.0, height + radius / 4.0]],
        );
        yard.cylinder("Red", [x, y, 0.75 * height], [x, y, 0.85 * height], radius + 0.05);
    }
    yard.cylinder("Steel", [30.0, -40.0, 2.5], [30.0, 40.0, 2.5], 0.3);
    yard.cylinder("Yellow", [30.0, -40.0, 3.2], [30.0, 40.0, 3.2], 0.2);
    for y in (-6..7).map(|post| 6.0 * f64::from(post)) {
        yard.cuboid("Frame", [30.3, y, -0.3], [30.6, y + 0.3, 3.6]);
    }
    yard.cuboid("Grey", [-0.4, -6.6, HEIGHT + 0.2], [18.4, 9.6, HEIGHT + 0.5]);
    yard.cuboid("Grey", [-0.4, -6.6, -0.3], [18.4, 9.6, -0.2]);
    for [from, to] in sides([[0.0, -6.2], [18.0, 9.2]]) {
        wall(&mut outside, [to, from], -HALF_WALL, ["Slate", "Grey"]);
    }
    node("Yard", &collada.mesh("Yard", &yard)) + &node("Facade", &collada.mesh("Facade", &outside))
}

pub fn add(collada: &mut ColladaWriter) -> String {
    let rooms = ROOMS.map(|it| room(collada, it)).concat();
    let openings: String = (1..).zip(OPENINGS).map(|(number, it)| opening(collada, number, it)).collect();
    rooms + &openings + &yard(collada)
}
