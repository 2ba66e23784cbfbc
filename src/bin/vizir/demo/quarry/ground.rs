//! The hill, the terraces that are cut into it, and two buildings.

use glam::{DVec2, IVec2, IVec3};
use std::collections::HashMap;
use vizir_formats::region::{
    self, Block, Region,
    lattice::{self, Cell, KINDS},
};

const MATERIALS: [&str; 4] = ["stone", "sand", "clay", "glass"];
const STONE: u8 = 1;
const SAND: u8 = 2;
const CLAY: u8 = 3;
const GLASS: u8 = 4;

/// The most knots from the middle, and the most layers.
const REACH: i32 = 56;
const LAYERS: i32 = 16;

/// The distance by which the hexagons of the lattice are circles.
fn rings(point: DVec2) -> f64 {
    point.abs().max_element().max(point.element_sum().abs())
}

/// The layers of the hill at a point, and of what the quarry has left of it.
fn heights(point: DVec2) -> [f64; 2] {
    let at = lattice::space_from_lattice(1.0) * point.extend(0.0);
    let swell = 1.0 + 0.1 * (0.21 * at.x + 1.0).sin() + 0.08 * (0.27 * at.z + 0.11 * at.x).sin();
    let hill = 15.0 * swell * (1.0 - (at.x.hypot(at.z + 8.0) / 38.0).powi(2)).max(0.0).powf(1.5);
    // The pit is open to the south.
    let aside = rings(point - DVec2::new(0.5, -1.0) * (at.z / 0.75f64.sqrt()).max(0.0)) - 9.0;
    let terraces = 1.0 + 3.0 * (aside / 5.0).floor().max(0.0) + (aside.max(0.0) % 5.0).ceil().min(3.0);
    [hill, hill.min(terraces)]
}

/// The material of the tooth with this middle, or 0.
fn material(point: DVec2, [hill, left]: [f64; 2], h: i32) -> u8 {
    let (layer, pyramid, house) =
        (f64::from(h), rings(point - DVec2::new(2.0, 4.0)), rings(point - DVec2::new(-4.0, 0.0)));
    match h {
        _ if layer + 0.5 < left && layer + 2.0 > hill => SAND,
        _ if layer + 0.5 < left => [STONE, STONE, STONE, CLAY, CLAY][(layer + 0.05 * point.x + 5.5) as usize % 5],
        1..=4 if pyramid < 4.0 - layer => SAND,
        1..=4 if house < 1.0 => CLAY,
        1 if house < 3.0 => STONE,
        2..=3 if house < 3.0 => GLASS,
        4 if house < 2.0 => CLAY,
        _ => 0,
    }
}

/// The name and the bytes of each region's file.
pub fn files() -> impl Iterator<Item = (String, Vec<u8>)> {
    let mut regions: HashMap<IVec2, Region> = HashMap::new();
    let knots = (-REACH..REACH).flat_map(|b| (-REACH..REACH).map(move |a| IVec3::new(a, b, 0)));
    for cell in knots.flat_map(|knot| (0..KINDS).map(move |kind| Cell { knot, kind })) {
        let middle = |corner: IVec3| cell.knot.truncate().as_dvec2() + corner.truncate().as_dvec2() / 6.0;
        // A chisel is laid only between two teeth, which gives slopes. Its last two faces end at their apexes.
        let faces = &cell.shape().faces;
        let tips = faces[faces.len() - 2..].iter().flat_map(|face| face.iter().filter(|corner| corner.z > 0));
        let teeth: Vec<_> = tips.map(|&tip| (middle(tip), heights(middle(tip)))).collect();
        for h in 0..LAYERS {
            match teeth.iter().map(|&(point, heights)| material(point, heights, h)).min() {
                Some(0) | None => break,
                Some(it) => regions
                    .entry(region::key(cell.knot))
                    .or_default()
                    .set(cell.moved(IVec3::Z * h), &Block::of([it; 4])),
            }
        }
    }
    regions.into_iter().map(|(key, region)| (region::file_name(key), region.write(&MATERIALS.map(String::from))))
}
