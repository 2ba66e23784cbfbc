//! Tells the see-through items that can be drawn whole, in some order, from those whose fragments must be sorted.

use super::batches::Entry;
use crate::model::{bounds::Aabb, camera::Camera};
use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

/// How many others an item is compared with before it is taken to be tangled, which is never wrong.
const MAX_COMPARISONS: usize = 256;

/// Where an item may show.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub entry: Entry,
    /// Its first pixel, and the one past its last, with the bottom row first.
    pub low: UVec2,
    pub high: UVec2,
    /// Its least and greatest distance along the view.
    pub depths: [f32; 2],
    /// Whether its own triangles are drawn in the right order.
    pub is_ordered: bool,
    /// The most fragments that it can put into a pixel.
    pub fragments: u32,
}

/// The pixels and depths of a box, which `to_view` takes to the eye's space.
pub fn project(
    bounds: &Aabb,
    to_view: impl Fn(DVec3) -> DVec3,
    eye: &Camera,
    size: [u32; 2],
) -> ([UVec2; 2], [f32; 2]) {
    let (corners, size) = (bounds.corners().map(to_view), UVec2::from(size).as_dvec2());
    let (mut low, mut high, near) = (DVec2::MAX, DVec2::MIN, -eye.near);
    let mut add = |point: DVec3| {
        let window = if eye.orthographic { point.xy() } else { point.xy() / -point.z };
        let pixel = ((window - eye.shift) / eye.half + 1.0) / 2.0 * size;
        (low, high) = (low.min(pixel), high.max(pixel));
    };
    for (index, corner) in corners.into_iter().enumerate().filter(|(_, corner)| corner.z <= near) {
        add(corner);
        // An edge ends where it meets the near plane.
        for other in [1, 2, 4].map(|bit| corners[index ^ bit]).into_iter().filter(|other| other.z > near) {
            add(corner.lerp(other, (near - corner.z) / (other.z - corner.z)).with_z(near));
        }
    }
    let Aabb { min, max } = corners.into_iter().collect();
    // A pixel more allows for the device's rounding, and for the width of lines.
    ([low - 1.0, high + 2.0].map(|pixel| pixel.min(size).as_uvec2()), [-max.z as f32, -min.z as f32])
}

/// Takes out the items that lie behind all the others that they overlap, and gives them from the farthest.
pub fn peel_back(footprints: &mut Vec<Footprint>) -> Vec<Entry> {
    peel(footprints, |it| it.depths)
}

/// Takes out the items that lie in front of all the others that they overlap, and gives them from the farthest.
pub fn peel_front(footprints: &mut Vec<Footprint>) -> Vec<Entry> {
    peel(footprints, |it| [-it.depths[1], -it.depths[0]]).into_iter().rev().collect()
}

fn peel(footprints: &mut Vec<Footprint>, depths: impl Fn(&Footprint) -> [f32; 2]) -> Vec<Entry> {
    footprints.sort_unstable_by(|a, b| depths(b)[1].total_cmp(&depths(a)[1]).then(a.entry.cmp(&b.entry)));
    let (mut peeled, mut left) = (Vec::new(), Vec::new());
    for (index, own) in footprints.iter().enumerate() {
        let later = footprints[index + 1..].iter().take_while(|other| depths(other)[1] >= depths(own)[0]);
        let is_apart = |(count, other): (usize, &Footprint)| {
            count < MAX_COMPARISONS && (own.high.cmple(other.low) | other.high.cmple(own.low)).any()
        };
        if own.is_ordered && left.iter().rev().chain(later).enumerate().all(is_apart) {
            peeled.push(own.entry);
        } else {
            left.push(*own);
        }
    }
    *footprints = left;
    peeled
}
