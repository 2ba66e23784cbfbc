//! Bounds how many of a mesh's triangles one ray can cross, which is how much room OIT keeps for it at each pixel.

use glam::{DVec3, Vec3};

/// The most triangles that are examined. Each is tried against every other.
pub const MAX_TRIANGLES: usize = 256;

/// The share of a mesh's size within which a vertex lies in a plane.
const TOLERANCE: f64 = 1e-6;

struct Face {
    vertices: [DVec3; 3],
    normal: DVec3,
}

/// Returns a bound on the front faces that a ray crosses, which also holds for the back faces. It is 1 for a convex
/// body and for a sheet.
///
/// The faces are sorted greedily into sets, so that no ray can cross two of one set from the front.
pub fn bound(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> u32 {
    let faces: Vec<_> = triangles.into_iter().filter_map(Face::new).collect();
    let vertices = || faces.iter().flat_map(|face| face.vertices);
    let size = vertices().fold(DVec3::MAX, DVec3::min).distance(vertices().fold(DVec3::MIN, DVec3::max));
    let mut sets: Vec<Vec<&Face>> = Vec::new();
    for face in &faces {
        match sets.iter_mut().find(|set| !set.iter().any(|other| face.can_stack_with(other, TOLERANCE * size))) {
            Some(set) => set.push(face),
            None => sets.push(vec![face]),
        }
    }
    sets.len() as u32
}

/// How far the vertices of a face lie in front of a plane.
struct Heights {
    least: f64,
    most: f64,
}

impl Face {
    /// Returns `None` for a triangle with no area.
    fn new(vertices: [Vec3; 3]) -> Option<Self> {
        let vertices @ [a, b, c] = vertices.map(DVec3::from);
        Some(Self { vertices, normal: (b - a).cross(c - a).try_normalize()? })
    }

    fn heights(&self, point: DVec3, normal: DVec3) -> Heights {
        let heights = DVec3::from(self.vertices.map(|vertex| (vertex - point).dot(normal)));
        Heights { least: heights.min_element(), most: heights.max_element() }
    }

    /// Returns whether a ray may cross both faces from the front.
    fn can_stack_with(&self, other: &Self, tolerance: f64) -> bool {
        let own = self.heights(other.vertices[0], other.normal);
        let others = other.heights(self.vertices[0], self.normal);
        let is_in_plane = |heights: &Heights| heights.least >= -tolerance && heights.most <= tolerance;
        if is_in_plane(&own) || is_in_plane(&others) {
            let normal = if is_in_plane(&own) { other.normal } else { self.normal };
            let are_apart = self.has_edge_that_parts(other, normal, tolerance)
                || other.has_edge_that_parts(self, normal, tolerance);
            return self.normal.dot(other.normal) > 0.0 && !are_apart;
        }
        // The second face must reach behind the first, and the first in front of the second.
        let can_precede = |first: &Heights, second: &Heights| first.most > tolerance && second.least < -tolerance;
        can_precede(&own, &others) || can_precede(&others, &own)
    }

    /// The separating axis test, for two faces in a plane with this normal.
    fn has_edge_that_parts(&self, other: &Self, normal: DVec3, tolerance: f64) -> bool {
        let [a, b, c] = self.vertices;
        [[a, b], [b, c], [c, a]].into_iter().any(|[start, end]| {
            let outwards = (end - start).cross(normal).try_normalize();
            outwards.is_some_and(|outwards| other.heights(start, outwards).least >= -tolerance)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::Quat;
    use std::f32::consts::{FRAC_PI_2, PI};

    /// A square of side 2 that faces +Z, moved and then turned.
    fn square(offset: Vec3, turn: Quat) -> [[Vec3; 3]; 2] {
        let [a, b, c, d] =
            [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]| turn * (Vec3::new(x, y, 0.0) + offset));
        [[a, b, c], [a, c, d]]
    }

    fn cube(centre: Vec3) -> impl Iterator<Item = [Vec3; 3]> {
        let sides = [0.0, 1.0, 2.0, 3.0].map(|turns| Quat::from_rotation_y(turns * FRAC_PI_2));
        let ends = [FRAC_PI_2, -FRAC_PI_2].map(Quat::from_rotation_x);
        let triangles = sides.into_iter().chain(ends).flat_map(|turn| square(Vec3::Z, turn));
        triangles.map(move |triangle| triangle.map(|vertex| vertex + centre))
    }

    #[test]
    fn sheets_and_convex_bodies_are_one_layer_and_what_lies_on_them_is_another() {
        let pane = square(Vec3::ZERO, Quat::IDENTITY);
        let with = |offset, turn| bound(pane.into_iter().chain(square(offset, turn)));
        assert_eq!(with(Vec3::ZERO, Quat::from_rotation_y(PI)), 1, "back to back");
        assert_eq!(with(2.0 * Vec3::X, Quat::IDENTITY), 1, "side by side");
        assert_eq!(with(0.5 * Vec3::X, Quat::IDENTITY), 2, "a sticker");
        assert_eq!(with(Vec3::Z, Quat::IDENTITY), 2, "double glazing");
        assert_eq!(bound(cube(Vec3::ZERO)), 1);
        assert!((2..=4).contains(&bound(cube(Vec3::ZERO).chain(cube(5.0 * Vec3::X)))));
    }

    #[test]
    fn no_ray_crosses_more_front_faces_than_the_bound() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut most_crossed = 0;
        for count in (2..8).cycle().take(600) {
            // On a coarse grid, many faces share planes and edges.
            let mut corner = || Vec3::from([3, 3, 2].map(|steps| f32::from(random.u8(..steps))));
            let triangles: Vec<_> = (0..count).map(|_| [corner(), corner(), corner()]).collect();
            let bound = bound(triangles.iter().copied());
            for _ in 0..200 {
                let [point, towards] = [(); 2].map(|()| DVec3::from([2.0, 2.0, 1.0].map(|side| side * random.f64())));
                let is_crossed = |triangle: &&[Vec3; 3]| {
                    let [a, b, c] = triangle.map(|vertex| vertex.as_dvec3() - point);
                    [a.cross(b), b.cross(c), c.cross(a)].iter().all(|side| side.dot(towards - point) < -1e-9)
                };
                let crossed = triangles.iter().filter(is_crossed).count() as u32;
                assert!(crossed <= bound, "{crossed} of {triangles:?}");
                most_crossed = most_crossed.max(crossed);
            }
        }
        assert!(most_crossed >= 4);
    }
}
