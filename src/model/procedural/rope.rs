//! The triangles of a rope, hose or chain.

use super::{
    builder::{MeshBuilder, Ring, RingFrame},
    path::{self, PathPoint},
    reeving::{self, Sheave},
};
use glam::{DQuat, DVec2, DVec3};
use std::f64::consts::PI;
use vizir_formats::{
    geometry::Geometry,
    scene::{Rope, RopeType},
};

const ROPE_SIDES: u32 = 12;
const LINK_SIDES: u32 = 6;
/// The straight pieces of each round end of a link.
const BEND_SEGMENTS: u32 = 4;

/// The inner length of a link, and the radius of its ends along the middle of its bar, in diameters of the bar. They are
/// those of a short-link lifting chain.
const LINK_PITCH: f64 = 3.0;
const LINK_BEND: f64 = 1.15;

/// A chain of more links is drawn as a tube.
const MAX_LINKS: f64 = 2000.0;

/// Returns a rope's triangles, in the space of its sheaves. `end_rotation` is that of its `to` node.
///
/// Links and textures are counted from that end, and turn with it. So they ride with a hook, and run over the sheaves.
pub fn rope_geometry(rope: &Rope, sheaves: &[Sheave], end_rotation: DQuat) -> Geometry {
    let forward = reeving::reeve(sheaves, rope.length).into_iter();
    let path: Vec<_> = forward.rev().map(|point| PathPoint { tangent: -point.tangent, ..point }).collect();
    let start = RingFrame { centre: DVec3::ZERO, axis: end_rotation * DVec3::Y, across: end_rotation * DVec3::X };
    let links = (path::length(&path) / (LINK_PITCH * rope.diameter)).round();
    let radius = match rope.rope_type {
        RopeType::Chain if links <= MAX_LINKS => return chain(start, &path, rope.diameter, links as usize),
        RopeType::Chain => rope.diameter,
        RopeType::Rope | RopeType::Hose => rope.diameter / 2.0,
    };
    let mut builder = MeshBuilder::new(ROPE_SIDES);
    builder.tube(start, &path, radius);
    builder.geometry
}

fn chain(mut frame: RingFrame, path: &[PathPoint], diameter: f64, links: usize) -> Geometry {
    let mut builder = MeshBuilder::new(LINK_SIDES);
    let joints: Vec<DVec3> = path::at_intervals(path, LINK_PITCH * diameter).take(links + 1).collect();
    for &[start, end] in joints.array_windows() {
        frame = frame
            .moved_to(PathPoint { position: start.midpoint(end), tangent: (end - start).normalize_or(frame.axis) });
        builder.loft(link(frame, diameter));
        frame.across = frame.axis.cross(frame.across);
    }
    builder.geometry
}

/// Returns the rings of a link that lies along a frame's axis, in the plane of its `across`.
fn link(RingFrame { centre, axis, across }: RingFrame, diameter: f64) -> impl Iterator<Item = Ring> {
    let half_side = ((LINK_PITCH + 1.0) / 2.0 - LINK_BEND) * diameter;
    let ring = move |end: f64, step: u32| {
        let turn = end * DVec2::from_angle(PI * f64::from(step) / f64::from(BEND_SEGMENTS));
        let frame = RingFrame {
            centre: centre + end * half_side * axis + LINK_BEND * diameter * (turn.x * across + turn.y * axis),
            axis: turn.x * axis - turn.y * across,
            across: axis.cross(across),
        };
        Ring::side(frame, diameter / 2.0)
    };
    let bends = [1.0, -1.0].into_iter().flat_map(move |end| (0..=BEND_SEGMENTS).map(move |step| ring(end, step)));
    bends.chain([ring(1.0, 0)])
}
