//! How far each part of a surface may move, whatever its size on screen.
//!
//! A bar that is thinner than a pixel still shows by its coverage, so an error of under a pixel is not enough. A part may
//! only move by a small share of its width: the distance along its normal to the next face, in front or behind (the
//! shape diameter of Shapira, Shamir and Cohen-Or, with one ray, and outwards too). That keeps bars, slots, and signs
//! that are part of the mesh. [`super::body`] allows more to the bulk of a solid.

use super::{
    deviation::approach,
    nearby::{Aabb, Boxes, Nearby},
    target::Target,
};
use glam::{BVec4A, Vec3A, Vec4};
use std::cell::Cell;

/// The share of its width by which a part may move. Both its sides may, so its coverage changes by at most twice this.
pub const SHARE: f32 = 0.03;

/// A face needs no ray of its own if its corners have had one from faces that point within this cosine of it.
const ALIKE: f32 = 0.94;

/// The first face that a ray meets.
#[derive(Clone, Copy)]
struct Hit {
    face: Option<u32>,
    distance: f32,
}

/// The share of its rays that must reach its far side for a surface to be a solid, and not a sheet.
const SOLID: f32 = 0.75;

pub struct Widths {
    /// For each vertex, how far the faces around it may move.
    pub tolerances: Vec<f32>,
    pub is_solid: bool,
}

/// `borders` are the target's edges that may be a strip's side, and `noise` is the longest distance that is put down to rounding.
pub fn measure(target: &Target, borders: &[[u32; 2]], noise: f32) -> Widths {
    let surface = &target.surface;
    let border = |edge: u32| {
        let [from, to] = borders[edge as usize];
        surface.triangle([from, to, to])
    };
    let boxes: Vec<Aabb> = borders.iter().map(|&[from, to]| Aabb::around(surface.corners([from, to, to]))).collect();
    let near_borders = Nearby::new(&boxes);
    let mut widths = vec![f32::INFINITY; surface.positions.len()];
    let mut narrow = |face: u32, width: f32| {
        for vertex in surface.triangles()[face as usize] {
            widths[vertex as usize] = widths[vertex as usize].min(width);
        }
    };
    // For each vertex, the normal of the last face around it that had a ray.
    let mut probed = vec![Vec3A::ZERO; surface.positions.len()];
    let mut rays = 0;
    let mut far_sides = 0;
    // The faces that serve three new corners go first, which saves rays.
    for least_new in [3, 1] {
        for ((corners, &normal), face) in surface.triangles().iter().zip(&target.normals).zip(0..) {
            let new = corners.iter().filter(|&&vertex| probed[vertex as usize].dot(normal) < ALIKE).count();
            if new < least_new || normal == Vec3A::ZERO {
                continue;
            }
            let [a, b, c] = surface.corners(*corners);
            let centre = (a + b + c) / 3.0;
            let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
            let mut width = f32::INFINITY;
            let mut is_layered = false;
            rays += 1;
            for (side, hit) in [1.0, -1.0].into_iter().zip(cast(target, face, centre, noise)) {
                let Some(other) = hit.face else { continue };
                width = width.min(hit.distance);
                narrow(other, hit.distance);
                // A long stripe lies over more faces than its ray meets, and their own rays may all miss it.
                let is_far_side = side < 0.0 && target.normals[other as usize].dot(normal) < 0.0;
                far_sides += u32::from(is_far_side);
                if hit.distance < longest && !is_far_side {
                    is_layered = true;
                    faces_over(target, face, side * hit.distance, |other| narrow(other, hit.distance));
                }
            }
            // An open strip, such as an angle iron with no thickness, is as wide as three times its middle's way out.
            near_borders.search(centre, (width / 3.0).powi(2), |edge| {
                width = width.min(3.0 * approach(centre, border(edge)).1.length());
                (width / 3.0).powi(2)
            });
            narrow(face, width);
            if !is_layered {
                corners.iter().for_each(|&vertex| probed[vertex as usize] = normal);
            }
        }
    }
    Widths {
        tolerances: widths.into_iter().map(|width| SHARE * width).collect(),
        is_solid: far_sides as f32 >= SOLID * rays as f32,
    }
}

/// What lies along a face's normal from a point on it: in front, and behind. The back of the same sheet does not count.
fn cast(target: &Target, from: u32, origin: Vec3A, noise: f32) -> [Hit; 2] {
    let direction = target.normals[from as usize];
    let inverse = direction.recip().clamp(Vec3A::splat(-1e20), Vec3A::splat(1e20));
    let [front, back] = [(); 2].map(|()| Cell::new(Hit { face: None, distance: f32::INFINITY }));
    let tip = Aabb { low: origin - noise, high: origin + noise };
    let is_crossed = |boxes: &Boxes| {
        boxes.are_swept(tip, inverse, Vec4::splat(-back.get().distance), Vec4::splat(front.get().distance))
    };
    target.nearby().filter(is_crossed, |face| {
        // The test of Möller and Trumbore, a little generous so that no ray slips between two faces.
        let [a, b, c] = target.surface.corners(target.surface.triangles()[face as usize]);
        let [a, first, second] = [a - origin, b - a, c - a];
        let [p, q] = [direction.cross(second), first.cross(a)];
        let scale = first.dot(p).recip();
        let [u, v, along] = (Vec3A::new(-a.dot(p), direction.dot(q), second.dot(q)) * scale).to_array();
        let is_own_back = along.abs() <= noise && target.normals[face as usize].dot(direction) < 0.0;
        let side = if along > 0.0 { &front } else { &back };
        if u.min(v).min(1.0 - u - v) >= -1e-4 && along.abs() < side.get().distance && face != from && !is_own_back {
            side.set(Hit { face: Some(face), distance: along.abs() });
        }
    });
    [front.get(), back.get()]
}

/// Offers at least the faces that lie over a face, up to twice a signed height along its normal.
fn faces_over(target: &Target, face: u32, height: f32, visit: impl FnMut(u32)) {
    let normal = target.normals[face as usize];
    let [a, b, c] = target.triangle(face).map(|(position, _)| position);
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
        |boxes: &Boxes| planes.iter().fold(BVec4A::TRUE, |all, &(on, inward)| all & boxes.reach(on, inward));
    target.nearby().filter(reaches_in, visit);
}
