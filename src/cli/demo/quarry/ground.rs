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

/// The extent of the ground, in knots from the origin.
const RADIUS: i32 = 56;
const LAYERS: i32 = 16;

/// Returns the distance from the origin in the hexagonal metric of the lattice.
fn hex_distance(point: DVec2) -> f64 {
    point.abs().max_element().max(point.element_sum().abs())
}

/// The ground's height at a point, in layers.
#[derive(Clone, Copy)]
struct GroundHeight {
    /// Before the quarry was cut.
    hill: f64,
    remaining: f64,
}

fn ground_height(point: DVec2) -> GroundHeight {
    let at = lattice::space_from_lattice(1.0) * point.extend(0.0);
    let undulation = 1.0 + 0.1 * (0.21 * at.x + 1.0).sin() + 0.08 * (0.27 * at.z + 0.11 * at.x).sin();
    let hill = 15.0 * undulation * (1.0 - (at.x.hypot(at.z + 8.0) / 38.0).powi(2)).max(0.0).powf(1.5);
    // The pit is open to the south.
    let from_pit = hex_distance(point - DVec2::new(0.5, -1.0) * (at.z / 0.75f64.sqrt()).max(0.0)) - 9.0;
    let terraces = 1.0 + 3.0 * (from_pit / 5.0).floor().max(0.0) + (from_pit.max(0.0) % 5.0).ceil().min(3.0);
    GroundHeight { hill, remaining: hill.min(terraces) }
}

/// Returns the material of the tooth that is centred on `point` in layer `h`, or 0 for none.
fn material(point: DVec2, GroundHeight { hill, remaining }: GroundHeight, h: i32) -> u8 {
    let layer = f64::from(h);
    let pyramid = hex_distance(point - DVec2::new(2.0, 4.0));
    let house = hex_distance(point - DVec2::new(-4.0, 0.0));
    match h {
        _ if layer + 0.5 < remaining && layer + 2.0 > hill => SAND,
        _ if layer + 0.5 < remaining => [STONE, STONE, STONE, CLAY, CLAY][(layer + 0.05 * point.x + 5.5) as usize % 5],
        1..=4 if pyramid < 4.0 - layer => SAND,
        1..=4 if house < 1.0 => CLAY,
        1 if house < 3.0 => STONE,
        2..=3 if house < 3.0 => GLASS,
        4 if house < 2.0 => CLAY,
        _ => 0,
    }
}

/// Returns the name and the bytes of each region's file.
pub fn files() -> impl Iterator<Item = (String, Vec<u8>)> {
    let mut regions: HashMap<IVec2, Region> = HashMap::new();
    let knots = (-RADIUS..RADIUS).flat_map(|b| (-RADIUS..RADIUS).map(move |a| IVec3::new(a, b, 0)));
    for cell in knots.flat_map(|knot| (0..KINDS).map(move |kind| Cell { knot, kind })) {
        let lattice_point = |corner: IVec3| cell.knot.truncate().as_dvec2() + corner.truncate().as_dvec2() / 6.0;
        // A chisel is placed only between two teeth, which gives slopes. Its last two faces end at those teeth's
        // apexes.
        let faces = &cell.shape().faces;
        let tips = faces[faces.len() - 2..].iter().flat_map(|face| face.iter().filter(|corner| corner.z > 0));
        let teeth: Vec<_> = tips.map(|&tip| (lattice_point(tip), ground_height(lattice_point(tip)))).collect();
        for h in 0..LAYERS {
            match teeth.iter().map(|&(point, height)| material(point, height, h)).min() {
                Some(0) | None => break,
                Some(material) => regions
                    .entry(region::key(cell.knot))
                    .or_default()
                    .set(cell.moved(IVec3::Z * h), &Block::of([material; 4])),
            }
        }
    }
    regions.into_iter().map(|(key, region)| (region::file_name(key), region.write(&MATERIALS.map(String::from))))
}
