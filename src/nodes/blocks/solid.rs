//! Blocks as a [`Solid`]: an octree of knots in each region, over the facets that touch no other fragment. Space is the
//! lattice's.

use super::block_world::BlockWorld;
use crate::{
    model::bounds::Aabb,
    scene::solid::{Patch, Piece, SearchArea, Solid, add_polygon},
};
use glam::{DAffine3, DVec3, IVec2, IVec3, ivec2};
use std::sync::Arc;
use vizir_formats::region::{
    self, Block, Key, LAYERS, MAX_COORDINATE, Region, SIDE,
    lattice::{self, Cell, KINDS},
};

/// The level of the patches that are as wide as a region.
const REGION_LEVEL: i32 = SIDE.ilog2() as i32;

/// How far a chisel reaches back past its knot.
const OVERHANG: DVec3 = DVec3::new(1.0 / 3.0, 1.0 / 3.0, 0.0);

/// Returns whether a fragment is falling, if it is there.
fn is_falling(block: &Block, fragment: u8) -> Option<bool> {
    (block.present() >> fragment & 1 != 0).then_some(block.falling >> fragment & 1 != 0)
}

impl BlockWorld {
    /// A region that cannot be read counts as empty, as in the picture. Loading it has reported why.
    fn region_or_empty(&mut self, key: Key) -> Arc<Region> {
        self.cache.region(key).unwrap_or_default()
    }

    /// How far above their cells falling pieces are.
    fn lift(&self) -> DVec3 {
        DVec3::Z * if self.falling > 0 { self.fall_offset() } else { 0.0 }
    }

    /// Gives a cube of knots, unless all of it is above `top`, the layer over its highest block.
    fn add_cube(&self, level: i32, cell: IVec3, top: i32, add: &mut dyn FnMut(Piece)) {
        let [low, high] = [cell << level, (cell + 1) << level];
        if low.z < top {
            let max = high.with_z(high.z.min(top)).as_dvec3() + self.lift();
            add(Piece::Patch(Patch { level, cell: cell.as_i64vec3() }, Aabb { min: low.as_dvec3() - OVERHANG, max }));
        }
    }

    fn add_facets(&mut self, knot: IVec3, add: &mut dyn FnMut(Piece)) {
        let key = region::key(knot);
        let own = self.region_or_empty(key);
        for cell in (0..KINDS).map(|kind| Cell { knot, kind }) {
            for (fragment, sides) in (0..).zip(&cell.shape().fragments) {
                let Some(falls) = is_falling(own.get(cell), fragment) else { continue };
                let lift = if falls { self.lift() } else { DVec3::ZERO };
                for facet in sides.iter().flat_map(|side| &side.facets) {
                    let (other, other_fragment) = (facet.across.0.moved(knot), facet.across.1);
                    let other_key = region::key(other.knot);
                    let beside = (other_key != key).then(|| self.region_or_empty(other_key));
                    if is_falling(beside.as_ref().unwrap_or(&own).get(other), other_fragment) != Some(falls) {
                        add_polygon(cell.corners(&facet.corners).map(|corner| corner + lift), add);
                    }
                }
            }
        }
    }
}

impl Solid for BlockWorld {
    fn node_from_grid(&self) -> DAffine3 {
        DAffine3::from_mat3(self.lattice_from_node.inverse())
    }

    fn roots(&mut self, area: &SearchArea, add: &mut dyn FnMut(Piece)) {
        let index = &self.cache.store.index;
        let Some([low, high]) = index.bounds else { return };
        let key_at = |point: DVec3| region::key(point.floor().as_ivec3()).clamp(low, high);
        let [first, last] = [key_at(area.reach.min), key_at(area.reach.max + OVERHANG)];
        let mut keys: Vec<Key> = if (last - first + 1).as_i64vec2().element_product() <= index.tops.len() as i64 {
            (first.x..=last.x).flat_map(|a| (first.y..=last.y).map(move |b| ivec2(a, b))).collect()
        } else {
            index.tops.keys().copied().filter(|key| key.clamp(first, last) == *key).collect()
        };
        // The order of a hash map would settle ties.
        keys.sort_unstable_by_key(IVec2::to_array);
        for (key, &top) in keys.into_iter().filter_map(|key| Some((key, index.tops.get(&key)?))) {
            (0..=top / SIDE).for_each(|storey| self.add_cube(REGION_LEVEL, key.extend(storey), top, add));
        }
    }

    fn split(&mut self, Patch { level, cell }: Patch, add: &mut dyn FnMut(Piece)) {
        let cell = cell.as_ivec3();
        if level == 0 {
            return self.add_facets(cell, add);
        }
        let region = self.region_or_empty(region::key(cell << level));
        let side = 1 << (level - 1);
        for lower in [IVec3::ZERO, IVec3::X, IVec3::Y, IVec3::X + IVec3::Y].map(|step| 2 * cell + step) {
            let columns = (0..side).flat_map(|b| (0..side).map(move |a| lower * side + IVec3::new(a, b, 0)));
            let top = columns.map(|column| region.height(column)).max().unwrap_or(0);
            [lower, lower + IVec3::Z].into_iter().for_each(|half| self.add_cube(level - 1, half, top, add));
        }
    }

    fn contains(&mut self, point: DVec3) -> bool {
        let lift = self.lift();
        let mut holds = |point: DVec3, falls: bool| {
            if point.truncate().abs().max_element() > MAX_COORDINATE.into() || !(0.0..LAYERS.into()).contains(&point.z)
            {
                return false;
            }
            let (cell, fragment) = lattice::locate(point);
            is_falling(self.region_or_empty(region::key(cell.knot)).get(cell), fragment) == Some(falls)
        };
        holds(point, false) || holds(point - lift, true)
    }
}
