//! Floors, walls, ceilings and openings, with the boxes and rectangles that the importer makes rooms and portals of.

use crate::demo::{
    collada::{Document, node},
    mesh::Mesh,
};
use glam::DVec2;

pub const HEIGHT: f64 = 3.1;
/// Half a wall's thickness.
const HALF: f64 = 0.16;
/// The heights at which walls are cut: the floor, the window sills, the lintels and the ceiling.
const ROWS: [f64; 4] = [0.0, 0.9, 2.3, HEIGHT];

/// A name, two corners on the walls' centre lines, the paints of the floor and of the walls' lower and upper parts,
/// and the ceiling panels along X and Y.
type Room = (&'static str, [[f64; 2]; 2], [&'static str; 3], [u32; 2]);

const ROOMS: [Room; 5] = [
    ("Corridor", [[0.0, -1.2], [18.0, 1.2]], ["Lino", "Teal", "Plaster"], [5, 1]),
    ("Control", [[6.0, 1.2], [18.0, 9.2]], ["Carpet", "Slate", "Plaster"], [4, 2]),
    ("Office", [[0.0, 1.2], [6.0, 9.2]], ["Carpet", "Sage", "Plaster"], [2, 2]),
    ("Switchgear", [[0.0, -6.2], [9.0, -1.2]], ["Concrete", "Sage", "Plaster"], [4, 1]),
    ("Mess", [[9.0, -6.2], [18.0, -1.2]], ["Oak", "Orange", "Plaster"], [2, 1]),
];

/// The two ends of each, and whether it is a window.
const OPENINGS: [([[f64; 2]; 2], bool); 13] = [
    ([[14.8, 1.2], [16.4, 1.2]], false),
    ([[3.8, 1.2], [5.0, 1.2]], false),
    ([[6.7, -1.2], [8.3, -1.2]], false),
    ([[14.8, -1.2], [16.4, -1.2]], false),
    ([[8.5, 1.2], [13.0, 1.2]], true),
    ([[6.0, 3.0], [6.0, 6.5]], true),
    ([[18.0, 2.2], [18.0, 4.6]], true),
    ([[18.0, 5.2], [18.0, 7.6]], true),
    ([[18.0, -0.7], [18.0, 0.7]], true),
    ([[18.0, -5.0], [18.0, -2.4]], true),
    ([[10.5, -6.2], [13.0, -6.2]], true),
    ([[14.0, -6.2], [16.5, -6.2]], true),
    ([[0.0, 3.5], [0.0, 6.5]], true),
];

/// The face on the right of a centre line, with holes for the openings. At each end it is `trim` shorter than that.
fn wall(mesh: &mut Mesh, [from, to]: [DVec2; 2], trim: f64, [lower, upper]: [&'static str; 2]) {
    let (along, length) = ((to - from).normalize(), from.distance(to));
    let is_on_it = |end: &[f64; 2]| {
        let offset = DVec2::from(*end) - from;
        along.perp_dot(offset).abs() < 1e-9 && (0.0..length).contains(&along.dot(offset))
    };
    let holes = OPENINGS.iter().filter(|(ends, _)| ends.iter().all(is_on_it));
    let holes: Vec<_> =
        holes.map(|(ends, is_window)| (ends.map(|end| along.dot(DVec2::from(end) - from)), is_window)).collect();
    let mut cuts: Vec<f64> = holes.iter().flat_map(|(ends, _)| *ends).chain([trim, length - trim]).collect();
    cuts.sort_by(f64::total_cmp);
    for (&[start, end], row) in cuts.array_windows().flat_map(|span| (0..3).map(move |row| (span, row))) {
        let hole = holes.iter().find(|([a, b], _)| a.min(*b) == start);
        if hole.is_none_or(|&(_, &is_window)| row == 2 || row == 0 && is_window) {
            let (corner, across) = (from + along * start - along.perp() * HALF, along * (end - start));
            let edges = [across.extend(0.0).into(), [0.0, 0.0, ROWS[row + 1] - ROWS[row]]];
            mesh.sheet(if row == 0 { lower } else { upper }, corner.extend(ROWS[row]).into(), edges, [1.0; 2]);
        }
    }
}

/// Clockwise from above.
fn sides([[left, front], [right, back]]: [[f64; 2]; 2]) -> [[DVec2; 2]; 4] {
    let corners = [[left, front], [left, back], [right, back], [right, front]].map(DVec2::from);
    [0, 1, 2, 3].map(|at| [corners[at], corners[(at + 1) % 4]])
}

fn room(
    document: &mut Document,
    (name, corners @ [[x, y], [right, back]], [floor, lower, upper], panels): Room,
) -> String {
    let (mut mesh, mut volume, [width, depth]) = (Mesh::default(), Mesh::default(), [right - x, back - y]);
    let tile = if floor == "Concrete" { 3.0 } else { 1.2 };
    mesh.sheet(floor, [x, y, 0.0], [[width, 0.0, 0.0], [0.0, depth, 0.0]], [width / tile, depth / tile]);
    mesh.sheet("Tiles", [x, y, HEIGHT], [[0.0, depth, 0.0], [width, 0.0, 0.0]], [depth / 0.6, width / 0.6]);
    sides(corners).into_iter().for_each(|side| wall(&mut mesh, side, HALF, [lower, upper]));
    for (column, row) in (0..panels[0]).flat_map(|column| (0..panels[1]).map(move |row| (column, row))) {
        let share = |index: u32, count: u32| (f64::from(index) + 0.5) / f64::from(count);
        let corner =
            [x + width * share(column, panels[0]) - 0.6, y + depth * share(row, panels[1]) - 0.3, HEIGHT - 0.01];
        mesh.sheet("Panel", corner, [[0.0, 0.6, 0.0], [1.2, 0.0, 0.0]], [1.0; 2]);
    }
    volume.block("Grey", [x, y, -HALF], [right, back, HEIGHT + HALF]);
    [(name.to_owned(), mesh), (format!("Room_{name}"), volume)]
        .map(|(name, mesh)| node(&name, &document.mesh(&name, &mesh)))
        .concat()
}

fn opening(document: &mut Document, number: usize, (ends, is_window): ([[f64; 2]; 2], bool)) -> String {
    let ([from, to], [low, high]) = (ends.map(DVec2::from), [ROWS[usize::from(is_window)], ROWS[2]]);
    let (mut frame, mut portal, along) = (Mesh::default(), Mesh::default(), (to - from).normalize());
    let mut bar = |[start, end]: [DVec2; 2], [bottom, top]: [f64; 2], half: f64| {
        let [a, b] = [start - along.perp() * half, end + along.perp() * half];
        frame.block("White", a.min(b).extend(bottom).into(), a.max(b).extend(top).into());
    };
    // The frame laps over the wall's edge on both sides.
    let (lap, half) = (along * 0.04, HALF + 0.02);
    let foot = if is_window { low + 0.04 } else { low };
    [from, to].into_iter().for_each(|end| bar([end - lap, end + lap], [foot, high - 0.04], half));
    bar([from - lap, to + lap], [high - 0.04, high + 0.04], half);
    let (corner, edges) = (from.extend(low).into(), [(to - from).extend(0.0).into(), [0.0, 0.0, high - low]]);
    if is_window {
        bar([from - lap, to + lap], [low - 0.04, foot], half + 0.03);
        let panes = (from.distance(to) / 1.3).round();
        for middle in (1..panes as u32).map(|pane| from.lerp(to, f64::from(pane) / panes)) {
            bar([middle - lap, middle + lap], [foot, high - 0.04], 0.04);
        }
        frame.sheet("Glass", corner, edges, [panes, 1.0]);
    }
    portal.sheet("Grey", corner, edges, [1.0; 2]);
    let name = format!("{}{number}", if is_window { "Window" } else { "Door" });
    [(format!("Portal_{name}"), portal), (name, frame)]
        .map(|(name, mesh)| node(&name, &document.mesh(&name, &mesh)))
        .concat()
}

/// What the windows look out on, with the building's own outside.
fn yard(document: &mut Document) -> String {
    let (mut yard, mut outside) = (Mesh::default(), Mesh::default());
    yard.sheet("Grass", [-300.0, -300.0, -0.3], [[600.0, 0.0, 0.0], [0.0, 600.0, 0.0]], [1.0; 2]);
    for (x, y, radius, height) in [
        (42.0, 14.0, 5.0, 9.0),
        (44.0, 0.0, 5.0, 9.0),
        (58.0, -12.0, 1.6, 34.0),
        (8.0, -34.0, 6.0, 8.0),
        (-22.0, 6.0, 4.0, 10.0),
    ] {
        yard.turned(
            "White",
            [x, y, -0.3],
            [0.0, 0.0, 1.0],
            &[[radius, 0.0], [radius, height], [0.0, height + radius / 4.0]],
        );
        yard.pipe("Red", [x, y, 0.75 * height], [x, y, 0.85 * height], radius + 0.05);
    }
    yard.pipe("Steel", [30.0, -40.0, 2.5], [30.0, 40.0, 2.5], 0.3).pipe(
        "Yellow",
        [30.0, -40.0, 3.2],
        [30.0, 40.0, 3.2],
        0.2,
    );
    (-6..7)
        .map(|post| 6.0 * f64::from(post))
        .for_each(|y| _ = yard.block("Frame", [30.3, y, -0.3], [30.6, y + 0.3, 3.6]));
    yard.block("Grey", [-0.4, -6.6, HEIGHT + 0.2], [18.4, 9.6, HEIGHT + 0.5]).block(
        "Grey",
        [-0.4, -6.6, -0.3],
        [18.4, 9.6, -0.2],
    );
    sides([[0.0, -6.2], [18.0, 9.2]])
        .into_iter()
        .for_each(|[from, to]| wall(&mut outside, [to, from], -HALF, ["Slate", "Grey"]));
    node("Yard", &document.mesh("Yard", &yard)) + &node("Facade", &document.mesh("Facade", &outside))
}

pub fn add(document: &mut Document) -> String {
    let rooms = ROOMS.map(|it| room(document, it)).concat();
    let openings: String = (1..).zip(OPENINGS).map(|(number, it)| opening(document, number, it)).collect();
    rooms + &openings + &yard(document)
}
