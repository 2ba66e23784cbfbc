//! Builds meshes from quads, boxes, beams and surfaces of revolution.

use glam::{DVec2, DVec3};
use std::{collections::BTreeMap, f64::consts::TAU};

pub type Point = [f64; 3];

const LATHE_SEGMENTS: usize = 20;

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: DVec3,
    pub normal: DVec3,
    pub uv: DVec2,
}

/// A list of quads for each material's name. Quads wind counter-clockwise, seen from the front.
#[derive(Default)]
pub struct Mesh {
    pub quads: BTreeMap<&'static str, Vec<[Vertex; 4]>>,
    /// The grey vertex colour at a position, if the mesh has vertex colours.
    pub brightness: Option<fn(DVec3) -> f64>,
}

impl Mesh {
    /// Adds a parallelogram with the edges `across` and `up`, over which the texture repeats `tiles` times.
    pub fn quad(&mut self, material: &'static str, corner: Point, [across, up]: [Point; 2], tiles: [f64; 2]) {
        let across = DVec3::from(across);
        let up = DVec3::from(up);
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|[u, v]| Vertex {
            position: DVec3::from(corner) + across * u + up * v,
            normal: across.cross(up).normalize(),
            uv: DVec2::new(u, v) * DVec2::from(tiles),
        });
        self.quads.entry(material).or_default().push(corners);
    }

    /// Adds an axis-aligned box between two opposite corners.
    pub fn cuboid(&mut self, material: &'static str, low: Point, high: Point) {
        let size = DVec3::from(high) - DVec3::from(low);
        self.oriented_box(material, DVec3::from(low) + size / 2.0, DVec3::AXES.map(|axis| axis * size.abs()))
    }

    /// Adds a bar of rectangular section between two points.
    pub fn beam(&mut self, material: &'static str, from: Point, to: Point, [width, height]: [f64; 2]) {
        let along = DVec3::from(to) - DVec3::from(from);
        let side = along.cross(DVec3::Z).normalize_or(DVec3::X);
        self.oriented_box(
            material,
            DVec3::from(from) + along / 2.0,
            [side * width, along, side.cross(along).normalize() * height],
        )
    }

    /// Adds a box whose three edge vectors form a right-handed set. Textures repeat once a metre.
    fn oriented_box(&mut self, material: &'static str, centre: DVec3, [x, y, z]: [DVec3; 3]) {
        for [across, up, out] in [[y, z, x], [-y, z, -x], [-x, z, y], [x, z, -y], [x, y, z], [-x, y, -z]] {
            let corner = centre + (out - across - up) / 2.0;
            self.quad(material, corner.into(), [across.into(), up.into()], [across.length(), up.length()]);
        }
    }

    /// Adds a capped cylinder.
    pub fn cylinder(&mut self, material: &'static str, from: Point, to: Point, radius: f64) {
        let along = DVec3::from(to) - DVec3::from(from);
        self.lathe(
            material,
            from,
            along.into(),
            &[[0.0, 0.0], [radius, 0.0], [radius, along.length()], [0.0, along.length()]],
        )
    }

    /// Adds a surface of revolution. Each point of `profile` is a radius and a height along `axis` from `base`.
    pub fn lathe(&mut self, material: &'static str, base: Point, axis: Point, profile: &[[f64; 2]]) {
        let axis = DVec3::from(axis).normalize();
        let (x, y) = axis.any_orthonormal_pair();
        let outward = |pair: &[[f64; 2]]| -(DVec2::from(pair[1]) - DVec2::from(pair[0])).perp().normalize();
        let normals: Vec<DVec2> = profile.windows(2).map(outward).collect();
        for (band, side) in (0..normals.len()).flat_map(|band| (0..LATHE_SEGMENTS).map(move |side| (band, side))) {
            let corners = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(step, end): (usize, usize)| {
                let [radius, height] = profile[band + end];
                let turn = (side + step) as f64 / LATHE_SEGMENTS as f64;
                let out = x * (turn * TAU).cos() + y * (turn * TAU).sin();
                // Bands that meet at a shallow angle share their normal, so that they shade as one smooth surface.
                let neighbour = normals.get((band + 2 * end).wrapping_sub(1)).filter(|it| it.dot(normals[band]) > 0.75);
                let normal = normals[band] + neighbour.unwrap_or(&DVec2::ZERO);
                let position = DVec3::from(base) + out * radius + axis * height;
                Vertex {
                    position,
                    normal: (out * normal.x + axis * normal.y).normalize(),
                    uv: DVec2::new(turn, height),
                }
            });
            self.quads.entry(material).or_default().push(corners);
        }
    }
}
