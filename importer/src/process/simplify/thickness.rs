//! Measures a mesh's local thickness, which sets each vertex's tolerance.
//!
//! A bar that is narrower than a pixel still shows by its coverage, so an error of under a pixel is not enough. A part
//! may only move by a small share of its thickness: the distance along its normal to the next face, in front or behind.
//! That is the shape diameter function (Shapira, Shamir and Cohen-Or, 2008) with one ray, cast outwards too. It keeps
//! bars, slots, and decals that are part of the mesh. [`super::thick_parts`] allows more to the thick parts of a solid.

use super::{
    boundary::BoundaryEdge,
    bvh::{Aabb, Aabb4, Bvh},
    query_mesh::QueryMesh,
    triangle::ClosestPoint,
    triangle_mesh::TriangleMesh,
};
use glam::{BVec4A, Vec3A, Vec4};
use std::cell::Cell;

/// The share of its thickness by which a part may move. Both its sides may, so its coverage changes by at most twice
/// this.
pub const TOLERANCE_PER_THICKNESS: f32 = 0.03;

/// A face needs no ray of its own if its corners have had one from faces that point within this cosine of it.
const SIMILAR_NORMAL_COSINE: f32 = 0.94;

/// The first face that a ray meets.
#[derive(Clone, Copy)]
struct Hit {
    face: Option<u32>,
    distance: f32,
}

/// The share of its rays that must reach its far side for a surface to be a solid, and not a sheet.
const MIN_SOLID_SHARE: f32 = 0.75;

pub struct Thickness {
    /// For each vertex, how far the faces around it may move.
    pub tolerances: Vec<f32>,
    pub is_solid: bool,
}

/// `outlines` are the edges that may be a strip's side. `epsilon` is the longest distance that is put down to rounding.
pub fn measure(surface: &QueryMesh, outlines: &[BoundaryEdge], epsilon: f32) -> Thickness {
    let mesh = &surface.mesh;
    let as_triangle = |edge: &BoundaryEdge| mesh.corners([edge.from, edge.to, edge.to]);
    let outline_bvh = Bvh::new(&Vec::from_iter(outlines.iter().map(as_triangle).map(Aabb::of_triangle)));
    let mut thicknesses = vec![f32::INFINITY; mesh.positions.len()];
    let mut limit_thickness = |face: u32, thickness: f32| {
        for vertex in mesh.faces()[face as usize] {
            thicknesses[vertex as usize] = thicknesses[vertex as usize].min(thickness);
        }
    };
    // For each vertex, the normal of the last face around it that had a ray.
    let mut probed = vec![Vec3A::ZERO; mesh.positions.len()];
    let mut rays = 0;
    let mut far_sides = 0;
    // The faces that serve three new corners go first, which saves rays.
    for least_new in [3, 1] {
        for ((corners, &normal), face) in mesh.faces().iter().zip(&surface.normals).zip(0..) {
            let new =
                corners.iter().filter(|&&vertex| probed[vertex as usize].dot(normal) < SIMILAR_NORMAL_COSINE).count();
            if new < least_new || normal == Vec3A::ZERO {
                continue;
            }
            let [a, b, c] = mesh.corners(*corners);
            let centre = (a + b + c) / 3.0;
            let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
            let mut thickness = f32::INFINITY;
            let mut is_layered = false;
            rays += 1;
            for (side, hit) in [1.0, -1.0].into_iter().zip(cast_rays(surface, face, centre, epsilon)) {
                let Some(other) = hit.face else { continue };
                thickness = thickness.min(hit.distance);
                limit_thickness(other, hit.distance);
                // A long stripe lies over more faces than its ray meets, and their own rays may all miss it.
                let is_far_side = side < 0.0 && surface.normals[other as usize].dot(normal) < 0.0;
                far_sides += u32::from(is_far_side);
                if hit.distance < longest && !is_far_side {
                    is_layered = true;
                    faces_over(surface, face, side * hit.distance, |other| limit_thickness(other, hit.distance));
                }
            }
            // An open strip, such as an angle iron with no thickness, counts as three times its centre's distance from
            // its outline.
            outline_bvh.visit_nearest(centre, (thickness / 3.0).powi(2), |edge| {
                let closest = ClosestPoint::new(centre, as_triangle(&outlines[edge as usize]));
                thickness = thickness.min(3.0 * closest.offset.length());
                (thickness / 3.0).powi(2)
            });
            limit_thickness(face, thickness);
            if !is_layered {
                corners.iter().for_each(|&vertex| probed[vertex as usize] = normal);
            }
        }
    }
    Thickness {
        tolerances: thicknesses.into_iter().map(|thickness| TOLERANCE_PER_THICKNESS * thickness).collect(),
        is_solid: far_sides as f32 >= MIN_SOLID_SHARE * rays as f32,
    }
}

/// Returns the median of the faces' tolerances, weighted by area.
pub fn median_tolerance(mesh: &TriangleMesh) -> Option<f32> {
    let area = |face: u32| {
        let [a, b, c] = mesh.corners(mesh.faces()[face as usize]);
        f64::from((b - a).cross(c - a).length())
    };
    let mut faces: Vec<u32> = (0..mesh.faces().len() as u32).collect();
    faces.sort_by_cached_key(|&face| mesh.tolerance(face).to_bits());
    let mut rest = faces.iter().map(|&face| area(face)).sum::<f64>() / 2.0;
    let median = faces.into_iter().find(|&face| {
        rest -= area(face);
        rest <= 0.0
    });
    median.map(|face| mesh.tolerance(face))
}

/// Casts rays along a face's normal from a point on it, and returns the hits in front and behind. The back of the same
/// sheet does not count.
fn cast_rays(surface: &QueryMesh, from: u32, origin: Vec3A, epsilon: f32) -> [Hit; 2] {
    let direction = surface.normals[from as usize];
    let inverse = direction.recip().clamp(Vec3A::splat(-1e20), Vec3A::splat(1e20));
    let [front, back] = [(); 2].map(|()| Cell::new(Hit { face: None, distance: f32::INFINITY }));
    let tip = Aabb { low: origin - epsilon, high: origin + epsilon };
    let is_crossed = |boxes: &Aabb4| {
        boxes.are_swept(tip, inverse, Vec4::splat(-back.get().distance), Vec4::splat(front.get().distance))
    };
    surface.bvh().visit_where(is_crossed, |face| {
        // The test of Möller and Trumbore (1997), a little generous so that no ray slips between two faces.
        let [a, b, c] = surface.mesh.corners(surface.mesh.faces()[face as usize]);
        let [a, first, second] = [a - origin, b - a, c - a];
        let [p, q] = [direction.cross(second), first.cross(a)];
        let scale = first.dot(p).recip();
        let [u, v, along] = (Vec3A::new(-a.dot(p), direction.dot(q), second.dot(q)) * scale).to_array();
        let is_own_back = along.abs() <= epsilon && surface.normals[face as usize].dot(direction) < 0.0;
        let side = if along > 0.0 { &front } else { &back };
        if u.min(v).min(1.0 - u - v) >= -1e-4 && along.abs() < side.get().distance && face != from && !is_own_back {
            side.set(Hit { face: Some(face), distance: along.abs() });
        }
    });
    [front.get(), back.get()]
}

/// Visits at least the faces that lie over a face, up to twice a signed height along its normal.
fn faces_over(surface: &QueryMesh, face: u32, height: f32, visit: impl FnMut(u32)) {
    let normal = surface.normals[face as usize];
    let [a, b, c] = surface.triangle(face).positions;
    let up = normal * height.signum();
    // The prism's planes, each as a point on it and its inward normal.
    let planes = [
        (a, normal.cross(b - a)),
        (b, normal.cross(c - b)),
        (c, normal.cross(a - c)),
        (a + normal * height * 0.01, up),
        (a + normal * height * 2.0, -up),
    ];
    let reaches_in =
        |boxes: &Aabb4| planes.iter().fold(BVec4A::TRUE, |all, &(on, inward)| all & boxes.reach_half_space(on, inward));
    surface.bvh().visit_where(reaches_in, visit);
}
