//! A label's picture, and its place in a view.

use super::{
    canvas::Canvas,
    stamp::{Pen, Stamp},
    widgets::Typesetter,
};
use crate::model::camera::Camera;
use glam::{DAffine3, DVec2, DVec3, IVec2, UVec2, Vec2, Vec4};
use vizir_formats::scene::Label;

/// The texels of a line of text.
const LINE_HEIGHT: u32 = 64;

/// Any further lines are left out.
const MAX_LINES: usize = 16;

/// The clear texels around the plate, which smooth its edge with no MSAA.
const BORDER: u32 = 4;

/// A label on top lies between the near plane and so many times as far.
const TOP_DEPTH: f64 = 1.1;

pub fn paint(label: &Label, typesetter: &mut Typesetter) -> Canvas {
    let lines: Vec<_> = typesetter.lines(&label.text, LINE_HEIGHT as f32).take(MAX_LINES).collect();
    let plate = lines.iter().fold(UVec2::ZERO, |all, line| UVec2::new(all.x.max(line.width()), all.y + line.height()));
    let size = plate + 2 * BORDER;
    let [red, green, blue] = label.color;
    let backing = Pen::new(size, [0.0, 0.0, 0.0, label.plate]);
    let mut stamps: Vec<Stamp> =
        vec![backing.plate(Vec2::splat(BORDER as f32), plate.as_vec2(), LINE_HEIGHT as f32 / 5.0)];
    let mut top = BORDER;
    for line in &lines {
        let corner = IVec2::new((size.x - line.width()) as i32 / 2, top as i32);
        stamps.push(Pen::new(size, [red, green, blue, 1.0]).letters(line, corner));
        top += line.height();
    }
    let mut canvas = Canvas::new(size);
    canvas.paint(canvas.region(), Vec4::ZERO, stamps.iter());
    canvas
}

/// Returns the transform of a square of side 1 around the origin that shows a label's picture of `texels` to a camera. There is
/// none if the label's `position` is behind the near plane, or beyond the far one.
pub fn world_from_label(label: &Label, position: DVec3, texels: DVec2, camera: &Camera) -> Option<DAffine3> {
    let offset = position - camera.position;
    let depth = offset.dot(camera.forward());
    if !(camera.near..camera.far).contains(&depth) {
        return None;
    }
    let least = if camera.orthographic { 0.0 } else { depth * label.min_angle.to_radians() };
    let mut size = texels * label.height.max(least) / f64::from(LINE_HEIGHT);
    let mut foot = position;
    if label.on_top {
        // It slides along its line of sight. Those that were nearer stay nearer.
        let beyond = depth - camera.near;
        let top_depth =
            camera.near + (TOP_DEPTH - 1.0) * camera.near.abs().max(0.01) * (1.0 + beyond / (beyond + 50.0)) / 2.0;
        let shrink = if camera.orthographic { 1.0 } else { top_depth / depth };
        foot = camera.position + shrink * offset + (top_depth - shrink * depth) * camera.forward();
        size *= shrink;
    }
    let centre = foot + camera.rotation * DVec3::Y * size.y / 2.0;
    Some(DAffine3::from_scale_rotation_translation(size.extend(size.y), camera.rotation, centre))
}
