//! The bounding box of a store's blocks.

use super::store::Store;
use crate::model::bounds::Aabb;
use glam::{DAffine3, DVec3, IVec2};
use vizir_formats::region::{
    Key, Region, SIDE,
    lattice::{Cell, KINDS},
};

/// Returns the tight box in the world. It reads only the regions that could widen it, which are mostly those at the rim.
pub fn of_store(store: &Store, world_from_lattice: &DAffine3) -> Aabb {
    let tops = store.index.tops.iter().filter(|(_, top)| **top > 0);
    let mut regions: Vec<(Key, Aabb)> =
        tops.map(|(&key, &top)| (key, loose_bounds(key, top).transformed(world_from_lattice))).collect();
    let centre = regions.iter().fold(Aabb::EMPTY, |all, (_, loose)| all.union(*loose)).centre();
    let distance = |loose: &Aabb| loose.centre().distance_squared(centre);
    regions.sort_by(|(_, a), (_, b)| distance(b).total_cmp(&distance(a)));

    let mut bounds = Aabb::EMPTY;
    for (key, loose) in regions {
        let slack = DVec3::splat(1e-9);
        let is_within = (loose.min + slack).cmpge(bounds.min).all() && (loose.max - slack).cmple(bounds.max).all();
        if !is_within && let Ok(region) = store.load(key).wait() {
            let corners = extreme_corners(key, region).map(|corner| world_from_lattice.transform_point3(corner));
            bounds = bounds.union(corners.collect());
        }
    }
    bounds
}

/// Returns a box in the lattice around all that a region can hold.
fn loose_bounds(key: Key, top: i32) -> Aabb {
    // A chisel reaches a third of an edge beyond its knot's rhombus.
    let corner = (key * SIDE).as_dvec2();
    Aabb { min: (corner - 1.0).extend(0.0), max: (corner + f64::from(SIDE)).extend(top.into()) }
}

/// Returns the corners of each column's lowest and highest fragment of each shape. The others lie in their convex hull.
fn extreme_corners(key: Key, region: &Region) -> impl Iterator<Item = DVec3> {
    let columns = (0..SIDE * SIDE).map(move |index| key * SIDE + IVec2::new(index % SIDE, index / SIDE));
    let floor_cells = columns.flat_map(|column| (0..KINDS).map(move |kind| Cell { knot: column.extend(0), kind }));
    floor_cells.flat_map(move |floor| {
        floor.shape().fragments.iter().enumerate().flat_map(move |(fragment, sides)| {
            let cells = (0..region.height(floor.knot)).map(move |h| Cell { knot: floor.knot.with_z(h), ..floor });
            let mut present = cells.filter(move |&cell| region.get(cell).present() >> fragment & 1 != 0);
            let ends = [present.next(), present.next_back()].into_iter().flatten();
            ends.flat_map(move |cell| sides.iter().flat_map(move |side| cell.corners(&side.corners)))
        })
    })
}
