//! Finds the translucent instances that need no A-buffer, because they lie wholly behind or in front of all that they
//! overlap on screen.

use super::tiles::{Coverage, Rect};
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

/// How a material draws a mesh's faces.
#[derive(Clone, Copy)]
pub struct DrawnFaces {
    pub cull: CullMode,
    /// Both sides are drawn, whatever `cull` says.
    pub is_double_sided: bool,
    /// See [`Program::keeps_shape`](crate::render::shader::program::Program::keeps_shape).
    pub keep_their_shape: bool,
}

/// Where an instance may show.
#[derive(Clone, Copy)]
pub struct Footprint<'a> {
    pub entry: QueueEntry<'a>,
    pub coverage: Coverage,
    depths: DepthRange,
    /// Its own triangles are drawn in the right order.
    is_ordered: bool,
}

impl<'a> Footprint<'a> {
    pub fn new(
        entry: QueueEntry<'a>,
        submesh: &Submesh,
        faces: DrawnFaces,
        camera: &Camera,
        target: &RenderTarget,
    ) -> Self {
        let corners = corners_in_view(&entry, submesh, camera);
        let pixels = pixel_bounds(&corners, camera, target.size);
        let Aabb { min, max } = corners.into_iter().collect();
        Self {
            entry,
            coverage: Coverage { pixels, layers: max_layers(&entry, submesh, faces) },
            depths: DepthRange { near: -max.z as f32, far: -min.z as f32 },
            is_ordered: match submesh.self_overlap {
                SelfOverlap::Ordered => true,
                SelfOverlap::Convex => faces.cull != CullMode::None,
                SelfOverlap::Any => false,
            },
        }
    }

    pub fn has_pixels(&self) -> bool {
        !self.coverage.pixels.is_empty()
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        !self.coverage.pixels.overlaps(other.coverage.pixels)
    }
}

/// Returns the corners of an instance's box, in view space.
fn corners_in_view(entry: &QueueEntry, submesh: &Submesh, camera: &Camera) -> [DVec3; 8] {
    // The submesh's own box is the tighter one.
    let (bounds, eye_relative) = match &submesh.bounds {
        Some(local) => (local, entry.instance.transform(camera.position)),
        None => (&entry.instance.bounds, DAffine3::from_translation(-camera.position)),
    };
    let view_from_box = DAffine3::from_quat(camera.rotation.inverse()) * eye_relative;
    bounds.corners().map(|corner| view_from_box.transform_point3(corner))
}

/// Returns the pixels that an instance may cover.
pub fn covered_pixels(entry: &QueueEntry, submesh: &Submesh, camera: &Camera, target: &RenderTarget) -> Rect {
    pixel_bounds(&corners_in_view(entry, submesh, camera), camera, target.size)
}

/// Returns the most of an instance's primitives that can cover one sample.
fn max_layers(entry: &QueueEntry, submesh: &Submesh, faces: DrawnFaces) -> u32 {
    let indices = entry.index_count(submesh);
    let primitives = if submesh.topology == Topology::TriangleList { indices / 3 } else { indices };
    let sides = if faces.is_double_sided || faces.cull == CullMode::None { 2 } else { 1 };
    let known_shape = submesh.occluder.as_ref().filter(|_| faces.keep_their_shape && entry.key.lod() == 0);
    let layers = submesh.layers.or_else(|| Some(known_shape?.depth_complexity().max(1)));
    layers.map_or(primitives, |layers| primitives.min(sides * layers))
}

/// Returns the pixels that a box may cover. Its corners are given in view space.
fn pixel_bounds(corners: &[DVec3; 8], camera: &Camera, size: [u32; 2]) -> Rect {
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
    let [start, end] = [low - 1.0, high + 2.0].map(|pixel| pixel.min(size).as_uvec2());
    Rect { start, end }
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
