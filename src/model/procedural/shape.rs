//! The triangles of boxes, cylinders, spheres, lines and arrows.

use super::{
    builder::{MeshBuilder, Ring, RingFrame},
    path::{self, PathPoint},
};
use glam::{DVec2, DVec3};
use std::f64::consts::PI;
use vizir_formats::{geometry::Geometry, scene::shape::Form};

/// The sides of a cylinder or a sphere. They lie within 0.3% of its radius.
const SOLID_SIDES: u32 = 64;
const LINE_SIDES: u32 = 12;

/// The length and the radius of an arrow's head, in thicknesses of its shaft.
const HEAD_LENGTH: f64 = 5.0;
const HEAD_RADIUS: f64 = 1.75;

fn on_y_axis(y: f64) -> RingFrame {
    RingFrame { centre: y * DVec3::Y, axis: DVec3::Y, across: DVec3::X }
}

/// Returns a rectangle around the origin that faces +Z.
pub fn rectangle_geometry([width, height]: [f64; 2]) -> Geometry {
    let mut builder = MeshBuilder::new(SOLID_SIDES);
    builder.rectangle(DVec3::ZERO, DVec3::X * width / 2.0, DVec3::Y * height / 2.0);
    builder.geometry
}

pub fn shape_geometry(form: &Form) -> Geometry {
    let mut builder = MeshBuilder::new(if matches!(form, Form::Line { .. }) { LINE_SIDES } else { SOLID_SIDES });
    match *form {
        Form::Box { size } => {
            let half = |axis: usize| DVec3::AXES[axis % 3] * size[axis % 3] / 2.0;
            for axis in 0..3 {
                for side in [1.0, -1.0] {
                    builder.rectangle(side * half(axis), side * half(axis + 1), half(axis + 2));
                }
            }
        }
        Form::Cylinder { radius, height } => {
            let [bottom, top] = [-0.5, 0.5].map(|end| Ring::side(on_y_axis(end * height), radius));
            builder.start_cap(bottom);
            builder.loft([bottom, top]);
            builder.end_cap(top);
        }
        Form::Sphere { radius } => builder.loft((0..=SOLID_SIDES / 2).map(|step| {
            let (sine, cosine) = (PI * f64::from(step) / f64::from(SOLID_SIDES / 2)).sin_cos();
            let normal = DVec2::new(if step == SOLID_SIDES / 2 { 0.0 } else { sine }, -cosine);
            Ring { normal, ..Ring::side(on_y_axis(radius * normal.y), radius * normal.x) }
        })),
        Form::Line { ref points, thickness, has_head } => {
            let sides = points.array_windows().flat_map(|&[start, end]| path::straight(start.into(), end.into()));
            let mut path: Vec<PathPoint> = sides.collect();
            if has_head {
                add_head(&mut builder, &mut path, thickness);
            }
            builder.tube(on_y_axis(0.0), &path, thickness / 2.0);
        }
    }
    builder.geometry
}

/// Adds a cone whose tip is a path's last point, and cuts the path back to its base. It takes at most half the path.
fn add_head(builder: &mut MeshBuilder, path: &mut Vec<PathPoint>, thickness: f64) {
    let Some(&tip) = path.last() else { return };
    let length = (HEAD_LENGTH * thickness).min(path::length(path) / 2.0);
    let mut left = length;
    while let [.., start, end] = &mut path[..] {
        let side = start.position.distance(end.position);
        if side > left {
            end.position -= left * end.tangent;
            break;
        }
        left -= side;
        path.truncate(path.len() - 2);
    }
    let base = path.last().map_or(tip.position, |last| last.position);
    let frame =
        on_y_axis(0.0).moved_to(PathPoint { position: base, tangent: (tip.position - base).normalize_or(tip.tangent) });
    let rim = Ring::side(frame, HEAD_RADIUS * thickness);
    let normal = DVec2::new(length, rim.radius);
    // A true point would have one triangle a side, and open into gaps when the tube is widened.
    let point = Ring::side(RingFrame { centre: tip.position, ..frame }, 1e-4 * thickness);
    builder.start_cap(rim);
    builder.loft([rim, point].map(|ring| Ring { normal, ..ring }));
}
