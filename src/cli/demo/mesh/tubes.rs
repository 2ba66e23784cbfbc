//! Round sections that are swept along a path: pipes, hoses, cables and hooks. Their ends are open.

use super::{Mesh, Point, Vertex, side_count, spaced};
use glam::{DVec2, DVec3};
use std::f64::consts::TAU;

impl Mesh {
    /// Adds a tube through the points of `path`. `radius_at` takes the share of the points that have been passed.
    pub fn tube(&mut self, material: &'static str, path: &[DVec3], radius_at: impl Fn(f64) -> f64) {
        let girth_radius = radius_at(0.5);
        let sides = side_count(girth_radius);
        let mut across = (path[1] - path[0]).any_orthogonal_vector();
        let mut length = 0.0;
        let mut rings: Vec<Vec<Vertex>> = Vec::new();
        for (index, &centre) in path.iter().enumerate() {
            let arriving = centre - path[index.saturating_sub(1)];
            let leaving = *path.get(index + 1).unwrap_or(&centre) - centre;
            let tangent = (arriving.normalize_or_zero() + leaving.normalize_or_zero()).normalize();
            // Parallel transport keeps the rings from twisting.
            across = across.reject_from(tangent).normalize();
            length += arriving.length();
            let radius = radius_at(index as f64 / (path.len() - 1) as f64);
            let vertex = |angle: f64| {
                let normal = across * angle.cos() + tangent.cross(across) * angle.sin();
                Vertex { position: centre + normal * radius, normal, uv: DVec2::new(angle * girth_radius, length) }
            };
            rings.push(spaced(0.0, TAU, sides as u32 + 1).map(vertex).collect());
        }
        let quads = self.quads.entry(material).or_default();
        for [from, to] in rings.array_windows() {
            quads.extend((0..sides).map(|side| [from[side], from[side + 1], to[side + 1], to[side]]));
        }
    }

    /// Adds a pipe that runs straight between `corners`, with an elbow at each.
    pub fn pipe(&mut self, material: &'static str, corners: &[Point], radius: f64) {
        let corners = Vec::from_iter(corners.iter().copied().map(DVec3::from));
        let mut path = vec![corners[0]];
        for &[before, corner, after] in corners.array_windows() {
            let reach = (0.06 + 2.5 * radius).min(0.45 * corner.distance(before).min(corner.distance(after)));
            let [start, end] = [before, after].map(|toward| corner.move_towards(toward, reach));
            path.extend(
                spaced(0.0, 1.0, 5).map(|share| start.lerp(corner, share).lerp(corner.lerp(end, share), share)),
            );
        }
        path.extend(corners.last());
        self.tube(material, &path, |_| radius);
    }

    /// Adds a cable that hangs between two points, as a parabola whose middle is `sag` below their line.
    pub fn cable(&mut self, material: &'static str, from: Point, to: Point, sag: f64, radius: f64) {
        let point =
            |share: f64| DVec3::from(from).lerp(to.into(), share) - DVec3::Z * 4.0 * sag * share * (1.0 - share);
        self.tube(material, &Vec::from_iter(spaced(0.0, 1.0, 13).map(point)), |_| radius);
    }
}
