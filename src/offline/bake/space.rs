//! Rays among all that stands still.

use super::{
    atlas::{Atlas, Surface},
    finish::Spot,
    unwrap::{self, NO_CHART},
};
use glam::Vec3A;
use obvhs::{
    BvhBuildParams,
    aabb::Aabb,
    cwbvh::{CwBvh, builder::build_cwbvh},
    ray::{Ray, RayHit},
};

/// How far past its edges a triangle counts, so that no ray slips between two.
const OVERLAP: f32 = 1e-5;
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

    /// The distance along a ray, and the weights of the last two corners.
    #[inline]
    fn meet(&self, ray: &Ray) -> Option<(f32, [f32; 2])> {
        let (lever, offset) = (ray.direction.cross(self.edges[1]), ray.origin - self.corner);
        let (scale, turned) = (self.edges[0].dot(lever).recip(), offset.cross(self.edges[0]));
        let (u, v, t) =
            (offset.dot(lever) * scale, ray.direction.dot(turned) * scale, self.edges[1].dot(turned) * scale);
        (u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP && t > 0.0 && t < ray.tmax).then_some((t, [u, v]))
    }
}

fn ray(origin: Vec3A, direction: Vec3A, reach: f32) -> Ray {
    // The tree misses everything along a direction that has a negative zero, which adding 0 turns into a plain one.
    Ray::new(origin, direction + 0.0, 0.0, reach)
}

pub struct Hit {
    /// An index into the faces.
    pub face: usize,
    pub distance: f32,
    pub weights: [f32; 2],
}

pub struct Space<'a> {
    pub atlas: &'a Atlas<'a>,
    /// In the order of the tree's leaves.
    pub faces: Vec<Face>,
    tree: CwBvh,
}

impl<'a> Space<'a> {
    pub fn new(atlas: &'a Atlas) -> Self {
        let (mut faces, mut boxes) = (Vec::new(), Vec::new());
        for (index, surface) in (0..).zip(&atlas.surfaces) {
            let (side, is_see_through) =
                (surface.transform.matrix3.determinant().signum(), surface.finish.is_see_through());
            for (triangle, &chart) in (0..).zip(&atlas.layouts[surface.layout].charts) {
                let corners @ [a, b, c] = surface.corners(triangle as usize);
                if chart != NO_CHART && unwrap::normal(corners).is_some() {
                    let tight = Aabb::from_points(&corners);
                    let slack = 2.0 * OVERLAP * tight.diagonal().max_element();
                    boxes.push(Aabb::new(tight.min - slack, tight.max + slack));
                    faces.push(Some(Face {
                        corner: a,
                        edges: [b - a, c - a],
                        surface: index,
                        triangle,
                        side,
                        is_see_through,
                    }));
                }
            }
        }
        let tree = build_cwbvh(&boxes, BvhBuildParams::fast_build(), &mut Default::default());
        let faces = tree.primitive_indices.iter().filter_map(|&index| faces[index as usize].take()).collect();
        Self { atlas, faces, tree }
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
        let (mut nearest, mut panes) = (None, Vec::new());
        self.tree.ray_traverse(ray(origin, direction, f32::INFINITY), &mut RayHit::none(), |ray, face| {
            let Some((distance, weights)) = self.faces[face].meet(ray) else { return f32::INFINITY };
            if let Some(share) = self.through(&self.faces[face], weights) {
                panes.push((distance, share));
                return f32::INFINITY;
            }
            // Of two faces that stand back to back, the ray meets the one that is turned to it.
            let is_back = self.faces[face].across().dot(direction) > 0.0;
            let rank = if is_back { distance + BACK_SLACK * self.atlas.texel as f32 } else { distance };
            if rank < ray.tmax {
                nearest = Some(Hit { face, distance, weights });
            }
            rank
        });
        let end = nearest.as_ref().map_or(f32::INFINITY, |hit| hit.distance);
        (nearest, panes.into_iter().filter(|&(distance, _)| distance < end).map(|(_, share)| share).product())
    }

    /// The share of light that gets along a unit direction for a distance. Only the faces that `count` are in its way.
    pub fn clearness(&self, origin: Vec3A, direction: Vec3A, distance: f32, counts: impl Fn(&Face) -> bool) -> Vec3A {
        let mut clear = Vec3A::ONE;
        self.tree.ray_traverse_miss(ray(origin, direction, distance), |ray, face| {
            let face = &self.faces[face];
            if let Some((_, weights)) = face.meet(ray).filter(|_| counts(face)) {
                clear *= self.through(face, weights).unwrap_or(Vec3A::ZERO);
            }
            if clear == Vec3A::ZERO { 0.0 } else { f32::INFINITY }
        });
        clear
    }

    /// Whether nothing solid that `counts` stands between two points.
    pub fn is_open(&self, from: Vec3A, to: Vec3A, counts: impl Fn(&Face) -> bool) -> bool {
        let Some(direction) = (to - from).try_normalize() else { return true };
        self.clearness(from, direction, from.distance(to), counts) != Vec3A::ZERO
    }
}
