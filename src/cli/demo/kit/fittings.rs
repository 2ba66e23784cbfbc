//! The standard parts of which the hall and its machines are built.

use crate::cli::demo::mesh::{Mesh, Point, section_axes, spaced};
use glam::DVec3;
use std::f64::consts::TAU;

pub const UP: Point = [0.0, 0.0, 1.0];

/// Returns `start` plus a multiple of `direction`.
fn along(start: Point, direction: Point, distance: f64) -> Point {
    (DVec3::from(start) + DVec3::from(direction) * distance).into()
}

/// Returns `count` points on a circle.
fn circle(centre: Point, axis: Point, radius: f64, count: u32) -> impl Iterator<Item = DVec3> {
    let (x, y) = DVec3::from(axis).any_orthonormal_pair();
    let angles = (0..count).map(move |index| TAU * f64::from(index) / f64::from(count));
    angles.map(move |angle| DVec3::from(centre) + (x * angle.cos() + y * angle.sin()) * radius)
}

/// Adds a rolled or welded I section. In a post, the flanges face Y.
pub fn i_beam(mesh: &mut Mesh, material: &'static str, from: Point, to: Point, [width, depth]: [f64; 2]) {
    let [_, up] = section_axes(DVec3::from(to) - DVec3::from(from));
    let thickness = 0.012 + 0.025 * depth;
    mesh.beam(material, from, to, [thickness, depth - thickness]);
    for offset in [(thickness - depth) / 2.0, (depth - thickness) / 2.0] {
        mesh.bar(material, along(from, up.into(), offset), along(to, up.into(), offset), [width, thickness]);
    }
}

/// Adds the hexagonal head of a bolt, which stands out from a surface along `axis`.
pub fn bolt(mesh: &mut Mesh, at: Point, axis: Point) {
    mesh.lathe("Galvanised", at, axis, &[[0.022, 0.0], [0.022, 0.022], [0.0, 0.022]]);
}

/// Adds a bolted pair of flanges on a pipe of a radius.
pub fn flange(mesh: &mut Mesh, material: &'static str, at: Point, axis: Point, radius: f64) {
    mesh.disc(material, along(at, axis, -0.028), along(at, axis, 0.028), radius + 0.075);
    for hole in circle(at, axis, radius + 0.042, 6 + 2 * (20.0 * radius) as u32) {
        mesh.beam("Galvanised", along(hole.into(), axis, -0.05), along(hole.into(), axis, 0.05), [0.024; 2]);
    }
}

pub fn handwheel(mesh: &mut Mesh, material: &'static str, centre: Point, axis: Point, radius: f64) {
    let rim = circle([0.0; 3], UP, 0.014, 6).map(|point| [radius + point.x, point.y]).collect::<Vec<_>>();
    mesh.lathe(material, centre, axis, &[&rim[..], &rim[..1]].concat());
    for spoke_end in circle(centre, axis, radius, 3) {
        mesh.beam(material, along(centre, axis, -0.02), spoke_end.into(), [0.018; 2]);
    }
}

/// Adds a gate valve on a pipe of a radius. Its stem and the pipe's `axis` are unit directions.
pub fn valve(mesh: &mut Mesh, at: Point, axis: Point, stem: Point, radius: f64) {
    for offset in [-2.0 * radius, 2.0 * radius] {
        flange(mesh, "Blue", along(at, axis, offset), axis, radius);
    }
    let body =
        [[0.0, -1.5], [1.1, -1.2], [1.45, 0.0], [1.2, 2.0], [1.6, 2.0], [1.6, 2.4], [0.5, 2.8], [0.2, 4.0], [0.2, 5.0]];
    mesh.lathe("Blue", at, stem, &body.map(|point| point.map(|length| length * radius)));
    handwheel(mesh, "Red", along(at, stem, 5.0 * radius), stem, 2.2 * radius);
}

/// Adds a dial that faces along `axis`.
pub fn gauge(mesh: &mut Mesh, at: Point, axis: Point) {
    mesh.disc("Bright", at, along(at, axis, 0.05), 0.085);
    mesh.cylinder("White", at, along(at, axis, 0.052), 0.07);
    let hub = along(at, axis, 0.053);
    mesh.beam("Dark", hub, along(hub, UP, 0.06), [0.008; 2]);
}

/// Adds a finned electric motor, from its drive end to its fan cowl.
pub fn motor(mesh: &mut Mesh, material: &'static str, from: Point, to: Point, radius: f64) {
    let at = |share: f64| Point::from(DVec3::from(from).lerp(to.into(), share));
    let axis = (DVec3::from(to) - DVec3::from(from)).normalize().into();
    mesh.cylinder(material, from, at(0.8), 0.84 * radius);
    mesh.disc(material, from, at(0.08), 1.08 * radius);
    mesh.disc(material, at(0.72), to, 1.04 * radius);
    for (start, end) in circle(at(0.1), axis, 0.9 * radius, 16).zip(circle(at(0.72), axis, 0.9 * radius, 16)) {
        mesh.beam(material, start.into(), end.into(), [0.13 * radius; 2]);
    }
    let [lift, _] = section_axes(axis.into());
    let terminals = |share| along(at(share), lift.into(), radius);
    mesh.bar(material, terminals(0.25), terminals(0.55), [0.6 * radius, 0.8 * radius]);
}

/// Adds a guard rail of 1.1 m, with a knee rail and a toe board, along a path on the deck.
pub fn railing(mesh: &mut Mesh, path: &[Point]) {
    for height in [0.58, 1.1] {
        mesh.pipe("Yellow", &Vec::from_iter(path.iter().map(|&point| along(point, UP, height))), 0.022);
    }
    for (index, &[from, to]) in path.array_windows().enumerate() {
        mesh.beam("Yellow", along(from, UP, 0.06), along(to, UP, 0.06), [0.008, 0.12]);
        let posts = (DVec3::from(from).distance(to.into()) / 1.4).ceil() as u32 + 1;
        // A corner's post is the last of the run before.
        for share in spaced(0.0, 1.0, posts).skip(index.min(1)) {
            let foot = DVec3::from(from).lerp(to.into(), share).into();
            mesh.pipe("Yellow", &[foot, along(foot, UP, 1.1)], 0.022);
        }
    }
}

/// Adds a ladder whose rungs run along X.
pub fn ladder(mesh: &mut Mesh, material: &'static str, [x, y, z]: Point, height: f64) {
    for stile in [x - 0.23, x + 0.23] {
        mesh.beam(material, [stile, y, z], [stile, y, z + height], [0.015, 0.06]);
    }
    for rung in spaced(z + 0.28, z + height - 0.15, (height / 0.28) as u32) {
        mesh.pipe(material, &[[x - 0.23, y, rung], [x + 0.23, y, rung]], 0.014);
    }
}

/// Returns a switch cabinet of 0.8 by 0.5 m, whose door faces -Y.
pub fn cabinet(height: f64) -> Mesh {
    let mut mesh = Mesh::default();
    mesh.block("Dark", [-0.39, -0.22, 0.0], [0.39, 0.24, 0.1]);
    mesh.block("Grey", [-0.4, -0.23, 0.1], [0.4, 0.25, height]);
    mesh.block("Grey", [-0.38, -0.255, 0.12], [0.38, -0.23, height - 0.02]);
    mesh.block("Dark", [0.29, -0.28, 0.5 * height], [0.32, -0.25, 0.5 * height + 0.16]);
    for z in spaced(0.24, 0.44, 6) {
        mesh.cuboid("Dark", [-0.16, -0.262, z], [0.16, -0.25, z + 0.018]);
    }
    for (material, x) in [("GreenLight", -0.2), ("Red", -0.1), ("Dark", 0.0)] {
        mesh.cylinder(material, [x, -0.25, height - 0.3], [x, -0.275, height - 0.3], 0.018);
    }
    mesh
}

/// Adds a rectangle of glass in a frame, divided into `columns` by `rows` of panes.
pub fn glazing(
    mesh: &mut Mesh,
    material: &'static str,
    corner: Point,
    [across, up]: [Point; 2],
    [columns, rows]: [u32; 2],
) {
    mesh.quad("Glass", corner, [across, up], [columns.into(), rows.into()]);
    for foot in spaced(0.0, 1.0, columns + 1).map(|share| along(corner, across, share)) {
        mesh.beam(material, foot, along(foot, up, 1.0), [0.065; 2]);
    }
    for start in spaced(0.0, 1.0, rows + 1).map(|share| along(corner, up, share)) {
        mesh.beam(material, start, along(start, across, 1.0), [0.05; 2]);
    }
}
