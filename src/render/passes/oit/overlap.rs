//! Finds the translucent instances that need no A-buffer, because they lie wholly behind or in front of all that they
//! overlap on screen.

use crate::{
    model::{bounds::Aabb, camera::Camera},
    render::{
        device::target::RenderTarget,
        draw::queue::QueueEntry,
        resources::submeshes::{SelfOverlap, Submesh},
    },
};
use glam::{DAffine3, DVec2, DVec3, UVec2, Vec3Swizzles};
use vizir_formats::{scene::Topology, shader::CullMode};

/// How many others an instance is compared with before it is left to the A-buffer, which is never wrong.
const MAX_COMPARISONS: usize = 256;

/// The least and greatest distance along the view.
#[derive(Clone, Copy)]
struct DepthRange {
    near: f32,
    far: f32,
}

/// Where an instance may show.
#[derive(Clone, Copy)]
pub struct Footprint<'a> {
    pub entry: QueueEntry<'a>,
    /// Its first pixel, with the bottom row first.
    pub start: UVec2,
    /// The pixel past its last.
    pub end: UVec2,
    depths: DepthRange,
    /// Its own triangles are drawn in the right order.
    is_ordered: bool,
    /// The most fragments that it can put into one pixel.
    pub max_fragments: u32,
}

impl<'a> Footprint<'a> {
    pub fn new(
        entry: QueueEntry<'a>,
        submesh: &Submesh,
        cull: CullMode,
        camera: &Camera,
        target: &RenderTarget,
    ) -> Self {
        // The submesh's own box is the tighter one.
        let (bounds, eye_relative) = match &submesh.bounds {
            Some(local) => (local, entry.instance.transform(camera.position)),
            None => (&entry.instance.bounds, DAffine3::from_translation(-camera.position)),
        };
        let view_from_box = DAffine3::from_quat(camera.rotation.inverse()) * eye_relative;
        let corners = bounds.corners().map(|corner| view_from_box.transform_point3(corner));
        let [start, end] = pixel_bounds(&corners, camera, target.size);
        let Aabb { min, max } = corners.into_iter().collect();
        let indices = entry.index_count(submesh);
        let primitives = if submesh.topology == Topology::TriangleList { indices / 3 } else { indices };
        Self {
            entry,
            start,
            end,
            depths: DepthRange { near: -max.z as f32, far: -min.z as f32 },
            is_ordered: match submesh.self_overlap {
                SelfOverlap::Ordered => true,
                SelfOverlap::Convex => cull != CullMode::None,
                SelfOverlap::Any => false,
            },
            // Clipping cuts a triangle into several, and each may cover some of a pixel's samples.
            max_fragments: primitives.saturating_mul(target.format.samples),
        }
    }

    pub fn has_pixels(&self) -> bool {
        self.start.cmplt(self.end).all()
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        (self.end.cmple(other.start) | other.end.cmple(self.start)).any()
    }
}

/// Returns the first pixel that a box may cover and the one past the last. Its corners are given in view space.
fn pixel_bounds(corners: &[DVec3; 8], camera: &Camera, size: [u32; 2]) -> [UVec2; 2] {
    let size = UVec2::from(size).as_dvec2();
    let near_z = -camera.near;
    let mut low = DVec2::MAX;
    let mut high = DVec2::MIN;
    let mut include = |point: DVec3| {
        let projected = if camera.orthographic { point.xy() } else { point.xy() / -point.z };
        let pixel = ((projected - camera.shift) / camera.half + 1.0) / 2.0 * size;
        low = low.min(pixel);
        high = high.max(pixel);
    };
    for (index, &corner) in corners.iter().enumerate().filter(|(_, corner)| corner.z <= near_z) {
        include(corner);
        // An edge ends where it meets the near plane.
        for other in [1, 2, 4].map(|bit| corners[index ^ bit]).into_iter().filter(|other| other.z > near_z) {
            include(corner.lerp(other, (near_z - corner.z) / (other.z - corner.z)).with_z(near_z));
        }
    }
    // A pixel more allows for the device's rounding, and for the width of lines.
    [low - 1.0, high + 2.0].map(|pixel| pixel.min(size).as_uvec2())
}

/// Takes out the instances that lie behind all the others that they overlap, and returns them from the farthest.
pub fn take_behind<'a>(footprints: &mut Vec<Footprint<'a>>) -> Vec<QueueEntry<'a>> {
    take_farthest(footprints, |footprint| footprint.depths)
}

/// Takes out the instances that lie in front of all the others that they overlap, and returns them from the farthest.
pub fn take_in_front<'a>(footprints: &mut Vec<Footprint<'a>>) -> Vec<QueueEntry<'a>> {
    let negated = |footprint: &Footprint| DepthRange { near: -footprint.depths.far, far: -footprint.depths.near };
    take_farthest(footprints, negated).into_iter().rev().collect()
}

fn take_farthest<'a>(
    footprints: &mut Vec<Footprint<'a>>,
    depths: impl Fn(&Footprint) -> DepthRange,
) -> Vec<QueueEntry<'a>> {
    footprints.sort_unstable_by(|a, b| depths(b).far.total_cmp(&depths(a).far).then(a.entry.key.cmp(&b.entry.key)));
    let mut taken = Vec::new();
    let mut left = Vec::new();
    for (index, footprint) in footprints.iter().enumerate() {
        let at_same_depths =
            footprints[index + 1..].iter().take_while(|next| depths(next).far >= depths(footprint).near);
        let mut rivals = left.iter().rev().chain(at_same_depths).enumerate();
        if footprint.is_ordered
            && rivals.all(|(count, other)| count < MAX_COMPARISONS && footprint.is_apart_from(other))
        {
            taken.push(footprint.entry);
        } else {
            left.push(*footprint);
        }
    }
    *footprints = left;
    taken
}
