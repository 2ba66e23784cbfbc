//! The box around a site's blocks.

use super::site::Site;
use crate::model::bounds::Aabb;
use glam::{DAffine3, DVec3, IVec2};
use vizir_formats::region::{
    Key, Region, SIDE,
    lattice::{Cell, KINDS},
};

impl Site {
    /// It reads only the regions that could widen the box, which are mostly those at the rim.
    pub(super) fn bounds(&self, world_from_node: &DAffine3) -> Aabb {
        let world_from_lattice = *world_from_node * DAffine3::from_mat3(self.lattice_from_space.inverse());
        let store = &self.grid.store;
        let tops = store.atlas.tops.iter().filter(|(_, top)| **top > 0);
        let mut regions: Vec<(Key, Aabb)> = tops
            .map(|(&key, &top)| {
                // A chisel reaches a third of an edge beyond its knot's rhombus.
                let corner = (key * SIDE).as_dvec2();
                let most = Aabb { min: (corner - 1.0).extend(0.0), max: (corner + f64::from(SIDE)).extend(top.into()) };
                (key, most.transformed(&world_from_lattice))
            })
            .collect();
        let centre = regions.iter().fold(Aabb::EMPTY, |all, (_, most)| all.union(*most)).centre();
        let remoteness = |most: &Aabb| most.centre().distance_squared(centre);
        regions.sort_by(|(_, a), (_, b)| remoteness(b).total_cmp(&remoteness(a)));

        let mut bounds = Aabb::EMPTY;
        for (key, most) in regions {
            let slack = DVec3::splat(1e-9);
            let is_within = (most.min + slack).cmpge(bounds.min).all() && (most.max - slack).cmple(bounds.max).all();
            if !is_within && let Ok(region) = store.prefetch(key).wait() {
                bounds = bounds.union(corners(key, region).map(|it| world_from_lattice.transform_point3(it)).collect());
            }
        }
        bounds
    }
}

/// The corners of each column's lowest and highest piece of each shape. Those between lie on the lines that join them.
fn corners(key: Key, region: &Region) -> impl Iterator<Item = DVec3> {
    let columns = (0..SIDE * SIDE).map(move |at| key * SIDE + IVec2::new(at % SIDE, at / SIDE));
    let kinds = columns.flat_map(|column| (0..KINDS).map(move |kind| Cell { knot: column.extend(0), kind }));
    kinds.flat_map(move |floor| {
        floor.shape().fragments.iter().enumerate().flat_map(move |(fragment, sides)| {
            let cells = (0..region.height(floor.knot)).map(move |h| Cell { knot: floor.knot.with_z(h), ..floor });
            let mut present = cells.filter(move |&cell| region.get(cell).present() >> fragment & 1 != 0);
            let ends = [present.next(), present.next_back()].into_iter().flatten();
            ends.flat_map(move |cell| sides.iter().flat_map(move |side| cell.corners(&side.corners)))
        })
    })
}
