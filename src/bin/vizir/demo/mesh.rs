//! Meshes out of boxes, beams and turned shapes.

use glam::{DVec2, DVec3};
use std::{collections::BTreeMap, f64::consts::TAU};

pub type Point = [f64; 3];

const SIDES: usize = 20;

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: DVec3,
    pub normal: DVec3,
    pub uv: DVec2,
}

/// Quadrilaterals, counter-clockwise from the front, by the name of their material.
#[derive(Default)]
pub struct Mesh {
    pub quads: BTreeMap<&'static str, Vec<[Corner; 4]>>,
    /// How bright each position is, for vertex colours.
    pub shade: Option<fn(DVec3) -> f64>,
}

impl Mesh {
    /// A parallelogram over which the texture repeats `tiles` times.
    pub fn sheet(
        &mut self,
        paint: &'static str,
        corner: Point,
        [across, up]: [Point; 2],
        tiles: [f64; 2],
    ) -> &mut Self {
        let (across, up) = (DVec3::from(across), DVec3::from(up));
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|[u, v]| Corner {
            position: DVec3::from(corner) + across * u + up * v,
            normal: across.cross(up).normalize(),
            uv: DVec2::new(u, v) * DVec2::from(tiles),
        });
        self.quads.entry(paint).or_default().push(corners);
        self
    }

    /// A box between two corners.
    pub fn block(&mut self, paint: &'static str, low: Point, high: Point) -> &mut Self {
        let size = DVec3::from(high) - DVec3::from(low);
        self.solid(paint, DVec3::from(low) + size / 2.0, DVec3::AXES.map(|axis| axis * size.abs()))
    }

    /// A bar between two points, of a width and a height.
    pub fn beam(&mut self, paint: &'static str, from: Point, to: Point, [width, height]: [f64; 2]) -> &mut Self {
        let along = DVec3::from(to) - DVec3::from(from);
        let side = along.cross(DVec3::Z).normalize_or(DVec3::X);
        self.solid(
            paint,
            DVec3::from(from) + along / 2.0,
            [side * width, along, side.cross(along).normalize() * height],
        )
    }

    /// `edges` form a right-handed set. Textures repeat once a metre.
    fn solid(&mut self, paint: &'static str, centre: DVec3, [x, y, z]: [DVec3; 3]) -> &mut Self {
        for [across, up, out] in [[y, z, x], [-y, z, -x], [-x, z, y], [x, z, -y], [x, y, z], [-x, y, -z]] {
            let corner = centre + (out - across - up) / 2.0;
            self.sheet(paint, corner.into(), [across.into(), up.into()], [across.length(), up.length()]);
        }
        self
    }

    /// A closed cylinder.
    pub fn pipe(&mut self, paint: &'static str, from: Point, to: Point, radius: f64) -> &mut Self {
        let along = DVec3::from(to) - DVec3::from(from);
        self.turned(
            paint,
            from,
            along.into(),
            &[[0.0, 0.0], [radius, 0.0], [radius, along.length()], [0.0, along.length()]],
        )
    }

    /// A profile of radii and heights, turned about an axis from `base`.
    pub fn turned(&mut self, paint: &'static str, base: Point, axis: Point, profile: &[[f64; 2]]) -> &mut Self {
        let axis = DVec3::from(axis).normalize();
        let (x, y) = axis.any_orthonormal_pair();
        let outward = |pair: &[[f64; 2]]| -(DVec2::from(pair[1]) - DVec2::from(pair[0])).perp().normalize();
        let normals: Vec<DVec2> = profile.windows(2).map(outward).collect();
        for (band, side) in (0..normals.len()).flat_map(|band| (0..SIDES).map(move |side| (band, side))) {
            let corners = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(step, end): (usize, usize)| {
                let (turn, [radius, height]) = ((side + step) as f64 / SIDES as f64, profile[band + end]);
                let out = x * (turn * TAU).cos() + y * (turn * TAU).sin();
                // Bands that meet at a slight angle are one smooth surface.
                let neighbour = normals.get((band + 2 * end).wrapping_sub(1)).filter(|it| it.dot(normals[band]) > 0.75);
                let normal = normals[band] + neighbour.unwrap_or(&DVec2::ZERO);
                let position = DVec3::from(base) + out * radius + axis * height;
                Corner {
                    position,
                    normal: (out * normal.x + axis * normal.y).normalize(),
                    uv: DVec2::new(turn, height),
                }
            });
            self.quads.entry(paint).or_default().push(corners);
        }
        self
    }
}
