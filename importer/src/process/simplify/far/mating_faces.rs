//! The flat outer faces by which a solid may meet another, as a wall's blocks and a pipe's capped lengths do. A far LOD
//! keeps them in their planes and keeps their area, so that no crack opens between the two.

use super::coverage_fit::{add_area_gradient, vector_area};
use crate::process::simplify::{error_metric::ErrorMetric, query_mesh::QueryMesh};
use glam::{IVec3, Vec3A};
use rustc_hash::FxHashMap;

/// Normals with a greater cosine than this are the same.
const SAME_COSINE: f32 = 0.9999;

/// A mating face has at least this share of the solid's area or, if it is shaded smoothly, the second share.
const MIN_SHARE: f32 = 0.005;
const MIN_SMOOTH_SHARE: f32 = 0.05;

/// Only so many faces count, and only those that are clearly larger than the next. The others are bevels or the facets
/// of something round.
const MAX_FACES: usize = 8;
const CLEARLY_LARGER: f32 = 1.5;

/// A LOD's face stands for a mating face only if their normals have a greater cosine than this.
const MIN_COSINE: f32 = 0.85;

/// The share of its area that a mating face must keep, and the share at which the fit aims.
const MIN_AREA: f32 = 0.95;
const AIMED_AREA: f32 = 0.97;

#[derive(Clone, Copy)]
struct MatingFace {
    normal: Vec3A,
    point: Vec3A,
    area: f32,
    min_share: f32,
}

pub struct MatingFaces(Vec<MatingFace>);

impl MatingFaces {
    /// Finds the planes that have all of the solid behind them, and that are shaded flat or lie along its axes.
    pub fn find(solid: &QueryMesh, metric: ErrorMetric) -> Self {
        let mesh = &solid.mesh;
        let slack = 1e-3 * metric.radius;
        let mut total = 0.0;
        // By normal, the outermost plane.
        let mut planes = FxHashMap::<IVec3, MatingFace>::default();
        for (&face, &normal) in mesh.faces().iter().zip(&solid.normals) {
            let [a, b, c] = mesh.corners(face);
            let is_flat = face.iter().all(|&vertex| mesh.attributes[vertex as usize].normal.dot(normal) > SAME_COSINE);
            let min_share = if is_flat { MIN_SHARE } else { MIN_SMOOTH_SHARE };
            let own = MatingFace { normal, point: a, area: (b - a).cross(c - a).length() / 2.0, min_share };
            total += own.area;
            if is_flat || normal.abs().max_element() > SAME_COSINE {
                let key = (normal * 256.0).round().as_ivec3();
                let plane = planes.entry(key).or_insert(MatingFace { area: 0.0, ..own });
                match (a - plane.point).dot(normal) {
                    height if height > slack => *plane = own,
                    height if height >= -slack => plane.area += own.area,
                    _ => {}
                }
            }
        }
        let is_outer = |plane: &MatingFace| {
            mesh.positions.iter().all(|&position| (Vec3A::from(position) - plane.point).dot(plane.normal) <= slack)
        };
        let mut faces =
            Vec::from_iter(planes.into_values().filter(|it| it.area >= it.min_share * total && is_outer(it)));
        faces.sort_by(|a, b| b.area.total_cmp(&a.area));
        let least = faces.get(MAX_FACES).map_or(0.0, |next| CLEARLY_LARGER * next.area);
        faces.retain(|face| face.area > least);
        Self(faces)
    }

    pub fn normals(&self) -> impl Iterator<Item = Vec3A> {
        self.0.iter().map(|face| face.normal)
    }

    /// Moves the faces of a LOD that are within `distance` of a mating face into its plane. Returns `None` if a mating
    /// face has none, or if a vertex cannot be in all its planes.
    pub fn pin(&self, faces: &[[usize; 3]], locks: &[bool], points: &mut [Vec3A], distance: f32) -> Option<Pins> {
        let mut pinned = Vec::new();
        for &plane in &self.0 {
            let stands_for_it = |face: &[usize; 3]| {
                vector_area(*face, points).normalize_or_zero().dot(plane.normal) > MIN_COSINE
                    && face.iter().all(|&vertex| (points[vertex] - plane.point).dot(plane.normal).abs() <= distance)
            };
            let faces: Vec<_> = faces.iter().copied().filter(stands_for_it).collect();
            pinned.push((!faces.is_empty()).then_some(PinnedFaces { plane, faces })?);
        }
        let mut held: Vec<_> = locks.iter().map(|&lock| if lock { Vec3A::AXES.into() } else { Vec::new() }).collect();
        for PinnedFaces { plane, faces } in &pinned {
            for &vertex in faces.as_flattened() {
                let height = (points[vertex] - plane.point).dot(plane.normal);
                let direction = reject(plane.normal, &held[vertex]);
                if direction.length() > 0.1 {
                    points[vertex] -= direction * height / direction.length_squared();
                    held[vertex].push(direction.normalize());
                } else if height.abs() > 0.01 * distance {
                    return None;
                }
            }
        }
        Some(Pins { pinned, held })
    }
}

/// The faces of a LOD that stand for one mating face.
struct PinnedFaces {
    plane: MatingFace,
    faces: Vec<[usize; 3]>,
}

impl PinnedFaces {
    /// Returns the share of the mating face's area that they have.
    fn share(&self, points: &[Vec3A]) -> f32 {
        self.faces.iter().map(|&face| vector_area(face, points)).sum::<Vec3A>().dot(self.plane.normal) / self.plane.area
    }
}

/// What holds a LOD's vertices while it is fitted.
pub struct Pins {
    pinned: Vec<PinnedFaces>,
    /// For each vertex, orthonormal directions in which it must not move.
    held: Vec<Vec<Vec3A>>,
}

impl Pins {
    /// Returns the part of a move that a vertex may make.
    pub fn free_part(&self, vertex: usize, step: Vec3A) -> Vec3A {
        if self.held[vertex].len() == 3 { Vec3A::ZERO } else { reject(step, &self.held[vertex]) }
    }

    pub fn keep_areas(&self, points: &[Vec3A]) -> bool {
        self.pinned.iter().all(|faces| faces.share(points) >= MIN_AREA)
    }

    /// Returns half the sum of the squares by which the areas fall short of their aim, and adds its gradient.
    pub fn add_loss(&self, points: &[Vec3A], gradients: &mut [Vec3A]) -> f32 {
        let mut loss = 0.0;
        for pinned @ PinnedFaces { plane, faces } in &self.pinned {
            let excess = (pinned.share(points) - AIMED_AREA).min(0.0);
            loss += excess * excess / 2.0;
            for &face in faces {
                add_area_gradient(face, points, plane.normal * excess / plane.area, gradients);
            }
        }
        loss
    }
}

/// Returns the part of a vector that is at right angles to some orthonormal directions.
fn reject(vector: Vec3A, directions: &[Vec3A]) -> Vec3A {
    directions.iter().fold(vector, |rest, &direction| rest.reject_from_normalized(direction))
}
