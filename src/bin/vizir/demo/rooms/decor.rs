//! The control building's own materials and their images.

use crate::demo::{
    collada::{Document, Paint},
    paints::{self, Image, noise},
};
use glam::{DVec2, DVec3, DVec4};

const PLAIN: [(&str, [f64; 3]); 8] = [
    ("Plaster", [0.88, 0.87, 0.83]),
    ("Teal", [0.16, 0.5, 0.56]),
    ("Slate", [0.36, 0.44, 0.55]),
    ("Orange", [0.92, 0.47, 0.16]),
    ("Sage", [0.55, 0.68, 0.55]),
    ("Grey", [0.7, 0.72, 0.73]),
    ("Leaf", [0.25, 0.52, 0.22]),
    ("Grass", [0.42, 0.52, 0.3]),
];

const IMAGES: [Image; 7] = [
    ("Carpet", Paint::Mapped(0.0), 128, carpet),
    ("Lino", Paint::Mapped(0.0), 128, lino),
    ("Tiles", Paint::Mapped(0.0), 64, tiles),
    ("Oak", Paint::Mapped(0.0), 128, oak),
    ("Cubicle", Paint::Mapped(0.0), 256, cubicle),
    ("Mimic", Paint::Display, 512, mimic),
    ("Trend", Paint::Display, 128, trend),
];

/// Gives each image's name and its PNG file.
pub fn add(document: &mut Document) -> Vec<(&'static str, Vec<u8>)> {
    PLAIN.into_iter().for_each(|(name, color)| document.material(name, Paint::Plain(color, 0.0)));
    document.material("Panel", Paint::Glowing([10.0, 9.9, 9.7]));
    paints::add(document, &IMAGES)
}

/// How much of a texel a shape covers, from the distance to its edge, which is negative inside.
fn cover(distance: f64, side: f64) -> f64 {
    (0.5 - distance * side).clamp(0.0, 1.0)
}

fn to_box(at: DVec2, middle: [f64; 2], half: [f64; 2]) -> f64 {
    ((at - DVec2::from(middle)).abs() - DVec2::from(half)).max_element()
}

/// A number from 0 to 1 for each cell of a grid.
fn chance(cell: DVec2) -> f64 {
    fastrand::Rng::with_seed((cell.x as u64 * 97 + cell.y as u64 + 3).wrapping_mul(0x9E37_79B9_7F4A_7C15)).f64()
}

fn carpet(at: DVec2) -> DVec4 {
    let is_turned = (at.x < 0.5) != (at.y < 0.5);
    let pile = noise(if is_turned { DVec2::new(at.x, 0.0) } else { DVec2::new(0.0, at.y) }, 48);
    (DVec3::new(0.42, 0.47, 0.54) + 0.02 * f64::from(is_turned) + 0.04 * pile + 0.04 * noise(at, 64)).extend(1.0)
}

fn lino(at: DVec2) -> DVec4 {
    let joint = if (2.0 * at).fract().min_element() < 0.016 { 0.85 } else { 1.0 };
    ((DVec3::new(0.76, 0.73, 0.66) + 0.04 * chance((2.0 * at).floor()) + 0.04 * noise(at, 40)) * joint).extend(1.0)
}

fn tiles(at: DVec2) -> DVec4 {
    DVec3::splat(if at.min_element() < 0.03 { 0.76 } else { 0.92 + 0.02 * noise(at, 30) }).extend(1.0)
}

fn oak(at: DVec2) -> DVec4 {
    let grain =
        0.1 * noise(DVec2::new(0.03 * noise(at, 3) + 0.1, at.y), 60) + 0.1 * chance(DVec2::Y * (at.y * 8.0).floor());
    (DVec3::new(0.76, 0.6, 0.4) * (0.95 + grain)).extend(1.0)
}

/// The door of a switchgear cubicle, which is three times as high as it is wide: meters, lamps, a label and louvres.
fn cubicle(image: DVec2) -> DVec4 {
    let at = image * DVec2::new(1.0, 3.0);
    let meter = DVec2::new((at.x - 0.5).abs(), at.y);
    let lamp = |x: f64| at.distance(DVec2::new(x, 0.8)) - 0.04;
    let shapes = [
        (-to_box(at, [0.5, 1.5], [0.48, 1.48]), [0.3; 3]),
        (to_box(at, [0.5, 1.1], [0.5, 0.008]).min(to_box(at, [0.5, 2.1], [0.5, 0.008])), [0.35; 3]),
        (to_box(meter, [0.19, 0.42], [0.14, 0.14]), [0.12; 3]),
        (to_box(meter, [0.19, 0.41], [0.115, 0.1]), [0.95, 0.94, 0.88]),
        (to_box(meter + DVec2::X * 0.5 * (at.y - 0.43), [0.19, 0.43], [0.008, 0.08]), [0.1; 3]),
        (lamp(0.3), [0.9, 0.15, 0.1]),
        (lamp(0.5), [0.95, 0.75, 0.1]),
        (lamp(0.7), [0.1, 0.8, 0.3]),
        (to_box(at, [0.4, 1.4], [0.16, 0.08]), [0.95, 0.8, 0.1]),
        (to_box(at, [0.85, 1.6], [0.025, 0.13]), [0.12; 3]),
        (to_box(at, [0.5, 2.55], [0.32, 0.25]).max(((at.y * 12.0).fract() - 0.5).abs() / 12.0 - 0.018), [0.3; 3]),
    ];
    painted([0.74, 0.76, 0.75], shapes, 120.0)
}

fn painted(ground: [f64; 3], shapes: impl IntoIterator<Item = (f64, [f64; 3])>, side: f64) -> DVec4 {
    let paint = |below: DVec3, (distance, color)| below.lerp(DVec3::from(color), cover(distance, side));
    shapes.into_iter().fold(DVec3::from(ground), paint).extend(1.0)
}

/// A process diagram: pipes on a grid, with tanks, pumps and readings where they meet.
fn mimic(image: DVec2) -> DVec4 {
    const CELLS: DVec2 = DVec2::new(12.0, 4.0);
    let (cell, at) = ((image * CELLS).floor(), (image * CELLS).fract());
    let (kind, level) = (chance(cell), chance(cell + 20.0));
    let pipe = [[0.2, 0.75, 0.95], [0.3, 0.9, 0.5], [0.98, 0.7, 0.2], [0.2, 0.75, 0.95]][cell.y as usize];
    let only = |is_there: bool, distance: f64| if is_there { distance } else { 1.0 };
    let drops = |cell: DVec2| (0.0..3.0).contains(&cell.y) && chance(cell + 40.0) < 0.35;
    let shapes = [
        (to_box(at, [0.5, 0.55], [0.6, 0.018]), pipe),
        (only(drops(cell), to_box(at, [0.5, 0.9], [0.018, 0.35])), [0.6, 0.7, 0.8]),
        (only(drops(cell - DVec2::Y), to_box(at, [0.5, 0.2], [0.018, 0.35])), [0.6, 0.7, 0.8]),
        (only(kind < 0.3, to_box(at, [0.5, 0.52], [0.24, 0.34])), [0.8, 0.88, 0.95]),
        (only(kind < 0.3, to_box(at, [0.5, 0.52], [0.21, 0.31])), [0.06, 0.14, 0.26]),
        (only(kind < 0.3, to_box(at, [0.5, 0.52], [0.21, 0.31]).max(0.3 + 0.4 * level - at.y)), pipe),
        (only(kind > 0.6, at.distance(DVec2::new(0.5, 0.55)) - 0.16), [0.8, 0.88, 0.95]),
        (
            only(kind > 0.6, at.distance(DVec2::new(0.5, 0.55)) - 0.125),
            if level < 0.2 { [0.95, 0.2, 0.15] } else { [0.15, 0.75, 0.35] },
        ),
        (only(kind >= 0.3, to_box(at, [0.2 + 0.1 * level, 0.25], [0.06 + 0.1 * level, 0.035])), [0.85, 0.9, 0.7]),
    ];
    painted([0.06, 0.14, 0.26], shapes, 50.0)
}

fn trend(at: DVec2) -> DVec4 {
    let curve = |row: f64, cells| (at.y - row - 0.3 * noise(DVec2::new(at.x, row), cells)).abs() - 0.01;
    let shapes = [
        ((8.0 * at).fract().min_element() / 8.0 - 0.002, [0.16, 0.28, 0.4]),
        (curve(0.35, 7), [0.3, 0.95, 0.55]),
        (curve(0.6, 4), [0.98, 0.75, 0.25]),
        (curve(0.78, 11), [0.3, 0.75, 1.0]),
        (at.y - 0.09, [0.25, 0.5, 0.8]),
    ];
    painted([0.07, 0.14, 0.22], shapes, 128.0)
}
