//! Solids with bevelled edges. A bevel takes the normals of the faces beside it, so it shades as a rounded edge and
//! catches highlights, while the faces stay flat.

use super::{Mesh, Point, Vertex, section_axes};
use glam::{DAffine3, DVec2, DVec3};

/// The direction in which an outline is extruded. The outline's points have the other two coordinates, in their order.
#[derive(Clone, Copy)]
pub enum Axis {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy)]
struct Corner {
    position: DVec3,
    normal: DVec3,
}

/// Returns the width of the bevel on a part whose least dimension is `size`.
fn bevel_width(size: f64) -> f64 {
    (0.06 * size).clamp(0.005, 0.03).min(0.3 * size)
}

impl Mesh {
    /// Adds an axis-aligned box between two opposite corners.
    pub fn block(&mut self, material: &'static str, [x0, y0, z0]: Point, [x1, y1, z1]: Point) {
        self.prism(material, Axis::Z, [z0, z1], &[[x0, y0], [x1, y0], [x1, y1], [x0, y1]]);
    }

    /// Adds a bar of rectangular section between two points.
    pub fn bar(&mut self, material: &'static str, from: Point, to: Point, [width, height]: [f64; 2]) {
        let along = DVec3::from(to) - DVec3::from(from);
        let [side, up] = section_axes(along);
        let frame = DAffine3::from_cols(side, up, along.normalize(), from.into());
        let outline = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|[x, y]| [x * width, y * height]);
        self.extrusion(material, frame, [0.0, along.length()], &outline);
    }

    /// Adds a cylinder.
    pub fn disc(&mut self, material: &'static str, from: Point, to: Point, radius: f64) {
        let along = DVec3::from(to) - DVec3::from(from);
        let length = along.length();
        let bevel = bevel_width(length.min(2.0 * radius));
        let inner = radius - bevel;
        let profile =
            [[0.0, 0.0], [inner, 0.0], [radius, bevel], [radius, length - bevel], [inner, length], [0.0, length]];
        self.lathe(material, from, along.into(), &profile);
    }

    /// Adds a convex outline, extruded along `axis` between its two `ends`.
    pub fn prism(&mut self, material: &'static str, axis: Axis, ends: [f64; 2], outline: &[[f64; 2]]) {
        let [first, second, along] = match axis {
            Axis::X => [DVec3::Y, DVec3::Z, DVec3::X],
            Axis::Y => [DVec3::X, DVec3::Z, DVec3::Y],
            Axis::Z => DVec3::AXES,
        };
        self.extrusion(material, DAffine3::from_cols(first, second, along, DVec3::ZERO), ends, outline);
    }

    /// The solid is shrunk by the bevel's width, and each face is then moved back out along its normal.
    fn extrusion(&mut self, material: &'static str, frame: DAffine3, ends: [f64; 2], outline: &[[f64; 2]]) {
        let count = outline.len();
        let point = |index: usize| DVec2::from(outline[index % count]);
        let edge = |index: usize| point(index + 1) - point(index);
        let winding = edge(0).perp_dot(edge(1)).signum();
        let outward = |index: usize| -winding * edge(index).perp().normalize();
        let half_length = (ends[1] - ends[0]).abs() / 2.0;
        let bevel = bevel_width((0..count).map(|index| edge(index).length()).fold(2.0 * half_length, f64::min));

        // `end` is -1 or 1.
        let corner = |index: usize, end: f64, normal: DVec3| {
            let [before, after] = [outward(index + count - 1), outward(index)];
            let shrunk = point(index) - bevel * (before + after) / (1.0 + before.dot(after));
            let height = f64::midpoint(ends[0], ends[1]) + end * (half_length - bevel);
            let position = frame.transform_point3(shrunk.extend(height) + bevel * normal);
            Corner { position, normal: frame.transform_vector3(normal) }
        };
        for index in 0..count {
            let next = index + 1;
            let [side, next_side] = [index, next].map(|index| outward(index).extend(0.0));
            let upright = |index, normal| [corner(index, -1.0, normal), corner(index, 1.0, normal)];
            self.strip(material, upright(index, side), upright(next, side));
            self.strip(material, upright(next, side), upright(next, next_side));
            for end in [-1.0, 1.0] {
                let on_cap = |index| corner(index, end, DVec3::Z * end);
                let rim = |index, normal| [corner(index, end, normal), on_cap(index)];
                self.strip(material, rim(index, side), rim(next, side));
                self.strip(material, rim(next, side), rim(next, next_side));
                if (1..count - 1).contains(&index) {
                    self.strip(material, [on_cap(0), on_cap(index)], [on_cap(0), on_cap(next)]);
                }
            }
        }
    }

    /// Adds the quad between two edges, facing as its normals do. Its texture stands upright.
    fn strip(&mut self, material: &'static str, [a, d]: [Corner; 2], [b, c]: [Corner; 2]) {
        let facing = (a.normal + b.normal + c.normal + d.normal).normalize();
        let is_counter_clockwise = (c.position - a.position).cross(d.position - b.position).dot(facing) > 0.0;
        let [across, up] = section_axes(-facing);
        let vertex = |Corner { position, normal }| Vertex {
            position,
            normal,
            uv: DVec2::new(position.dot(across), position.dot(up)),
        };
        let corners = if is_counter_clockwise { [a, b, c, d] } else { [a, d, c, b] };
        self.quads.entry(material).or_default().push(corners.map(vertex));
    }
}
