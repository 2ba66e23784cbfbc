//! The terrain as a reflection probe sees it: with the edits around the probe, and else as it was loaded. So digging elsewhere
//! costs no capture, and the probe's picture still follows from the state.

use super::{heightfield::Heightfield, max_mipmap::MaxMipmap, tiled_grid::TILE};
use crate::model::bounds::Aabb;
use glam::{DAffine3, DVec2, DVec3, IVec2, Vec3Swizzles};
use std::sync::Arc;

/// A changed tile's box reaches so many of the node's heights up and down, since a probe may be anywhere above it.
const HEIGHTS: f64 = 1e6;

/// Returns the boxes in which a probe may see the edits that have been made to a mipmap.
pub fn edited_bounds(old: &MaxMipmap, new: &MaxMipmap, world_from_node: &DAffine3) -> Vec<Aabb> {
    let size = new.size().as_dvec2();
    let bounds = |(first, _): (IVec2, _)| {
        let [min, max] = [first, first + TILE].map(|texel| texel.as_dvec2() / size);
        let in_node = Aabb { min: DVec3::new(min.x, -HEIGHTS, min.y), max: DVec3::new(max.x, HEIGHTS, max.y) };
        if new.periodic { Aabb::EVERYWHERE } else { in_node.transformed(world_from_node) }
    };
    new.levels[0].changed_tiles(Some(&old.levels[0])).map(bounds).collect()
}

/// The last mipmap that was made for a probe, which serves all the views of its capture.
pub struct ProbeMipmap {
    /// The texels that have their present heights: the first, and the one after the last.
    texels: [IVec2; 2],
    present: MaxMipmap,
    mipmap: MaxMipmap,
}

impl ProbeMipmap {
    /// Returns the mipmap for a probe whose picture shows what is in the cube `reach`.
    pub fn get(
        known: &mut Option<Self>,
        heightfield: &Heightfield,
        world_from_node: &DAffine3,
        reach: &Aabb,
    ) -> MaxMipmap {
        let Heightfield { mipmap: present, loaded, .. } = heightfield;
        if present.periodic || Arc::ptr_eq(&present.levels, &loaded.levels) {
            return present.clone();
        }
        // The square that is within the cube however the node is turned.
        let half_metres = (reach.max.x - reach.min.x) / 8f64.sqrt();
        let half = half_metres / DVec2::new(world_from_node.x_axis.length(), world_from_node.z_axis.length());
        let centre = world_from_node.inverse().transform_point3(reach.centre()).xz();
        let texel = |at: DVec2| (at * present.size().as_dvec2()).as_ivec2().clamp(IVec2::ZERO, present.size());
        let texels @ [first, end] = [texel(centre - half), texel(centre + half)];
        known.take_if(|known| known.texels != texels || !Arc::ptr_eq(&known.present.levels, &present.levels));
        let make = || {
            let mut mipmap = loaded.clone();
            if first.cmplt(end).all() {
                let area = [0, 1].map(|axis| (first[axis]..end[axis]).collect());
                mipmap.set_heights(area, |texel, _| present.height(0, texel));
            }
            Self { texels, present: present.clone(), mipmap }
        };
        known.get_or_insert_with(make).mipmap.clone()
    }
}
