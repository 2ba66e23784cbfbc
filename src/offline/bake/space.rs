//! Rays among all that stands still.

use super::{
    atlas::{Atlas, Surface},
    finish::Spot,
    unwrap::{self, NO_CHART},
};
use crate::raycast::{ANY_ORDER, Blas, BuildQuality, BvhRay, NEAREST_FIRST, TraversalStack};
use glam::Vec3A;
use std::cell::RefCell;

/// How much farther the back of a face counts as lying, in texels.
const BACK_SLACK: f32 = 0.004;

/// A triangle whose edges are in the order that makes `edges[0].cross(edges[1]) * side` its front.
pub struct Face {
    pub corner: Vec3A,
    pub edges: [Vec3A; 2],
    pub surface: u32,
    pub triangle: u32,
    /// -1 if its instance is mirrored.
    side: f32,
    is_see_through: bool,
}

impl Face {
    /// Out of its front, and twice as long as its area is large.
    pub fn across(&self) -> Vec3A {
        self.edges[0].cross(self.edges[1]) * self.side
    }
}

thread_local! {
    static STACK: RefCell<TraversalStack> = RefCell::default();
}

pub struct Hit {
    /// An index into the faces.
    pub face: usize,
    pub distance: f32,
    pub weights: [f32; 2],
}

pub struct Space<'a> {
    pub atlas: &'a Atlas<'a>,
    /// By their numbers in the BLAS.
    pub faces: Vec<Face>,
    blas: Blas,
}

impl<'a> Space<'a> {
    pub fn new(atlas: &'a Atlas) -> Self {
        let mut faces = Vec::new();
        for (index, surface) in (0..).zip(&atlas.surfaces) {
            let side = surface.transform.matrix3.determinant().signum();
            let is_see_through = surface.finish.is_see_through();
            for (triangle, &chart) in (0..).zip(&atlas.layouts[surface.layout].charts) {
                let corners @ [a, b, c] = surface.corners(triangle as usize);
                if chart != NO_CHART && unwrap::normal(corners).is_some() {
                    let edges = [b - a, c - a];
                    faces.push(Face { corner: a, edges, surface: index, triangle, side, is_see_through });
                }
            }
        }
        let blas = Blas::new(faces.len(), BuildQuality::FastTrace, |number| {
            let Face { surface, triangle, .. } = faces[number];
            atlas.surfaces[surface as usize].corners(triangle as usize)
        });
        Self { atlas, faces, blas }
    }

    /// Reports the faces that a ray meets, as [`Blas::intersect`] does. A face that the ray starts on is not met.
    #[inline]
    fn intersect<const ORDERED: bool>(&self, ray: &BvhRay, distance: f32, mut on_hit: impl FnMut(Hit) -> f32) {
        let mut t_max = distance;
        STACK.with_borrow_mut(|stack| {
            self.blas.intersect::<ORDERED, f32>(ray, distance, stack, |hit| {
                if hit.t > 0.0 {
                    let [_, u, v] = hit.barycentrics;
                    t_max = on_hit(Hit { face: hit.triangle as usize, distance: hit.t, weights: [u, v] });
                }
                t_max
            })
        });
    }

    pub fn surface(&self, face: &Face) -> &Surface<'a> {
        &self.atlas.surfaces[face.surface as usize]
    }

    pub fn spot(&self, face: &Face, [u, v]: [f32; 2]) -> Spot<'a> {
        let piece = self.surface(face).piece;
        Spot {
            geometry: piece.geometry,
            vertices: piece.triangles[face.triangle as usize],
            weights: Vec3A::new(1.0 - u - v, u, v),
        }
    }

    /// What a face lets through at a point, or `None` if it is solid there.
    #[inline]
    fn through(&self, face: &Face, weights: [f32; 2]) -> Option<Vec3A> {
        face.is_see_through.then(|| self.surface(face).finish.through(self.spot(face, weights)))?
    }

    /// The nearest solid point along a unit direction, and the share of its light that gets through what lies between.
    pub fn cast(&self, origin: Vec3A, direction: Vec3A) -> (Option<Hit>, Vec3A) {
        let mut nearest = None;
        let mut least_rank = f32::INFINITY;
        let mut panes = Vec::new();
        self.intersect::<NEAREST_FIRST>(&BvhRay::new(origin, direction), least_rank, |hit| {
            let face = &self.faces[hit.face];
            if let Some(share) = self.through(face, hit.weights) {
                panes.push((hit.distance, share));
                return least_rank;
            }
            // Of two faces that stand back to back, the ray meets the one that is turned to it.
            let is_back = face.across().dot(direction) > 0.0;
            let rank = if is_back { hit.distance + BACK_SLACK * self.atlas.texel as f32 } else { hit.distance };
            if rank < least_rank {
                least_rank = rank;
                nearest = Some(hit);
            }
            least_rank
        });
        let end = nearest.as_ref().map_or(f32::INFINITY, |hit| hit.distance);
        (nearest, panes.into_iter().filter(|&(distance, _)| distance < end).map(|(_, share)| share).product())
    }

    /// The share of light that gets along a unit direction for a distance. Only the faces that `count` are in its way.
    pub fn clearness(&self, origin: Vec3A, direction: Vec3A, distance: f32, counts: impl Fn(&Face) -> bool) -> Vec3A {
        let mut clear = Vec3A::ONE;
        self.intersect::<ANY_ORDER>(&BvhRay::new(origin, direction), distance, |hit| {
            let face = &self.faces[hit.face];
            if counts(face) {
                clear *= self.through(face, hit.weights).unwrap_or(Vec3A::ZERO);
            }
            if clear == Vec3A::ZERO { -1.0 } else { distance }
        });
        clear
    }

    /// Whether nothing solid that `counts` stands between two points.
    pub fn is_open(&self, from: Vec3A, to: Vec3A, counts: impl Fn(&Face) -> bool) -> bool {
        let Some(direction) = (to - from).try_normalize() else { return true };
        self.clearness(from, direction, from.distance(to), counts) != Vec3A::ZERO
    }
}
