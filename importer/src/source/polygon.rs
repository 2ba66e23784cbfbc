//! Triangulates polygons: convex ones as a fan, and others, with any holes, by ear clipping.

use earcut::{Earcut, utils3d::project3d_to_2d};
use glam::DVec2;
use std::ops::Range;

/// Keeps its buffers from one polygon to the next.
#[derive(Default)]
pub struct Triangulator {
    earcut: Earcut<f64>,
    points: Vec<[f64; 3]>,
    flat: Vec<[f64; 2]>,
    triangles: Vec<u32>,
}

impl Triangulator {
    /// Appends the triangles of the polygon with these `corners`, of which those from each of `holes` on form a hole.
    /// There are always n + 2h - 2 of them, wound as the outline is.
    pub fn triangulate(
        &mut self,
        corners: Range<u32>,
        holes: &[u32],
        point: impl Fn(u32) -> [f64; 3],
        out: &mut Vec<u32>,
    ) {
        let first = corners.start;
        let count = corners.len();
        let outline = holes.first().map_or(count, |&hole| hole as usize);
        let end = out.len() + 3 * (count + 2 * holes.len() - 2);
        self.points.clear();
        self.points.extend(corners.map(point));
        let has_plane = count > 3 && project3d_to_2d(&self.points, outline, &mut self.flat);
        if !has_plane || holes.is_empty() && self.is_convex() {
            out.extend((2..outline as u32).flat_map(|corner| [first, first + corner - 1, first + corner]));
        } else {
            self.earcut.earcut(self.flat.iter().copied(), holes, &mut self.triangles);
            let area: f64 = (2..outline).map(|corner| self.signed_area([0, corner - 1, corner])).sum();
            for &[a, b, c] in self.triangles.as_chunks().0 {
                let agrees = self.signed_area([a, b, c].map(|corner| corner as usize)) * area >= 0.0;
                out.extend(if agrees { [a, b, c] } else { [a, c, b] }.map(|corner| first + corner));
            }
        }
        // Corners in a straight line give no triangle. Empty ones make up the count that the artist's tool shows.
        out.resize(end, first);
    }

    /// Twice a triangle's signed area.
    fn signed_area(&self, corners: [usize; 3]) -> f64 {
        let [a, b, c] = corners.map(|corner| DVec2::from(self.flat[corner]));
        (b - a).perp_dot(c - a)
    }

    fn is_convex(&self) -> bool {
        let count = self.flat.len();
        let turns = || (0..count).map(|corner| self.signed_area([corner, (corner + 1) % count, (corner + 2) % count]));
        turns().all(|turn| turn >= 0.0) || turns().all(|turn| turn <= 0.0)
    }
}
