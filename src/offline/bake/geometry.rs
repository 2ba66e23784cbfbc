//! Casts rays against all triangles that stand still, in one BVH.

use super::{
    atlas::{Atlas, AtlasInstance},
    unwrap::{self, NO_CHART},
};
use crate::{
    model::mesh::MeshPoint,
    raycast::{ANY_ORDER, Blas, BuildQuality, BvhRay, NEAREST_FIRST, TraversalStack},
};
use glam::{Vec2, Vec3A};
use std::cell::RefCell;

/// How much farther the back of a face counts as lying, in texels.
const BACK_FACE_BIAS: f32 = 0.004;

thread_local! {
    static STACK: RefCell<TraversalStack> = RefCell::default();
}

/// A triangle in the bake's space.
pub struct Face {
    /// The first vertex, and the edges from there to the other two.
    pub origin: Vec3A,
    pub edges: [Vec3A; 2],
    /// An index into the atlas's instances, and the triangle's number in that one's mesh.
    instance: u32,
    triangle: u32,
    /// -1 if its instance is mirrored.
    winding: f32,
    is_opaque: bool,
}

impl Face {
    /// Returns the normal of the front, with a length of twice the face's area.
    pub fn area_normal(&self) -> Vec3A {
        self.edges[0].cross(self.edges[1]) * self.winding
    }

    /// Returns whether a ray along a direction meets its back.
    pub fn is_back_to(&self, direction: Vec3A) -> bool {
        self.area_normal().dot(direction) > 0.0
    }

    /// Here and in all of the baker, `barycentrics` are the weights of the second and third vertices.
    pub fn position(&self, barycentrics: Vec2) -> Vec3A {
        self.origin + self.edges[0] * barycentrics.x + self.edges[1] * barycentrics.y
    }
}

/// One chart of one instance.
#[derive(Clone, Copy, PartialEq)]
pub struct ChartId {
    instance: u32,
    chart: u32,
}

pub struct FaceHit {
    /// An index into the faces.
    pub face: usize,
    pub distance: f32,
    pub barycentrics: Vec2,
}

pub struct StaticGeometry<'a> {
    pub atlas: &'a Atlas<'a>,
    /// The faces, by their numbers in the BLAS.
    pub faces: Vec<Face>,
    blas: Blas,
}

impl<'a> StaticGeometry<'a> {
    pub fn new(atlas: &'a Atlas) -> Self {
        let mut faces = Vec::new();
        for (index, instance) in (0..).zip(&atlas.instances) {
            let winding = instance.bake_from_mesh.matrix3.determinant().signum();
            let is_opaque = instance.material.is_opaque();
            for (triangle, &chart) in (0..).zip(&atlas.layouts[instance.layout].charts) {
                let positions @ [a, b, c] = instance.positions(triangle as usize);
                if chart != NO_CHART && unwrap::normal(positions).is_some() {
                    faces.push(Face {
                        origin: a,
                        edges: [b - a, c - a],
                        instance: index,
                        triangle,
                        winding,
                        is_opaque,
                    });
                }
            }
        }
        let blas = Blas::new(faces.len(), BuildQuality::FastTrace, |number| {
            let Face { instance, triangle, .. } = faces[number];
            atlas.instances[instance as usize].positions(triangle as usize)
        });
        Self { atlas, faces, blas }
    }

    pub fn instance(&self, face: &Face) -> &'a AtlasInstance<'a> {
        &self.atlas.instances[face.instance as usize]
    }

    pub fn chart(&self, face: &Face) -> ChartId {
        let charts = &self.atlas.layouts[self.instance(face).layout].charts;
        ChartId { instance: face.instance, chart: charts[face.triangle as usize] }
    }

    /// Returns the positions of a face's vertices, free of the rounding in its edges.
    pub fn positions(&self, face: &Face) -> [Vec3A; 3] {
        self.instance(face).positions(face.triangle as usize)
    }

    /// Returns where the vertices of one side of a face lie in the light map.
    pub fn texel_coordinates(&self, face: &Face, is_back: bool) -> [Vec2; 3] {
        self.atlas.texel_coordinates(self.instance(face), face.triangle as usize, is_back)
    }

    pub fn mesh_point(&self, face: &Face, barycentrics: Vec2) -> MeshPoint<'a> {
        let Vec2 { x, y } = barycentrics;
        self.instance(face).input.mesh.point(face.triangle as usize, Vec3A::new(1.0 - x - y, x, y))
    }

    pub fn emitted_radiance(&self, face: &Face, barycentrics: Vec2) -> Vec3A {
        self.instance(face).material.emitted_radiance(&self.mesh_point(face, barycentrics))
    }

    /// Returns whether a ray along a direction meets a side of a face that is not drawn, and so comes from inside a
    /// solid.
    pub fn is_culled(&self, face: &Face, direction: Vec3A) -> bool {
        face.is_back_to(direction) && !self.instance(face).is_double_sided()
    }

    /// Returns the transmittance at a point of a face, or `None` if the face is solid there.
    #[inline]
    fn face_transmittance(&self, face: &Face, barycentrics: Vec2) -> Option<Vec3A> {
        if face.is_opaque {
            return None;
        }
        self.instance(face).material.transmittance(&self.mesh_point(face, barycentrics))
    }

    /// Reports the faces that a ray meets, as [`Blas::intersect`] does. A face that the ray starts on is not met.
    #[inline]
    fn intersect<const ORDERED: bool>(&self, ray: &BvhRay, distance: f32, mut on_hit: impl FnMut(FaceHit) -> f32) {
        let mut t_max = distance;
        STACK.with_borrow_mut(|stack| {
            self.blas.intersect::<ORDERED, f32>(ray, distance, stack, |hit| {
                if hit.t > 0.0 {
                    let barycentrics = Vec2::from_slice(&hit.barycentrics[1..]);
                    t_max = on_hit(FaceHit { face: hit.triangle as usize, distance: hit.t, barycentrics });
                }
                t_max
            })
        });
    }

    /// Returns the closest solid point along a unit direction, and the transmittance of what lies before it.
    pub fn closest_hit(&self, origin: Vec3A, direction: Vec3A) -> (Option<FaceHit>, Vec3A) {
        let mut closest = None;
        let mut t_max = f32::INFINITY;
        let mut panes = Vec::new();
        self.intersect::<NEAREST_FIRST>(&BvhRay::new(origin, direction), t_max, |hit| {
            let face = &self.faces[hit.face];
            if let Some(transmittance) = self.face_transmittance(face, hit.barycentrics) {
                panes.push((hit.distance, transmittance));
                return t_max;
            }
            // Of two faces that stand back to back, the ray meets the one that is turned to it.
            let bias = if face.is_back_to(direction) { BACK_FACE_BIAS * self.atlas.texel as f32 } else { 0.0 };
            if hit.distance + bias < t_max {
                t_max = hit.distance + bias;
                closest = Some(hit);
            }
            t_max
        });
        let end = closest.as_ref().map_or(f32::INFINITY, |hit| hit.distance);
        let passed = panes.into_iter().filter(|&(distance, _)| distance < end);
        (closest, passed.map(|(_, transmittance)| transmittance).product())
    }

    /// Returns the transmittance along a unit direction for a distance, through the faces that `occludes` accepts.
    pub fn transmittance(
        &self,
        origin: Vec3A,
        direction: Vec3A,
        distance: f32,
        occludes: impl Fn(&Face) -> bool,
    ) -> Vec3A {
        let mut transmittance = Vec3A::ONE;
        self.intersect::<ANY_ORDER>(&BvhRay::new(origin, direction), distance, |hit| {
            let face = &self.faces[hit.face];
            if occludes(face) {
                transmittance *= self.face_transmittance(face, hit.barycentrics).unwrap_or(Vec3A::ZERO);
            }
            if transmittance == Vec3A::ZERO { -1.0 } else { distance }
        });
        transmittance
    }

    /// Returns the solid points along a unit direction for a distance, from the nearest, of the faces that `occludes`
    /// accepts.
    pub fn solid_hits(
        &self,
        origin: Vec3A,
        direction: Vec3A,
        distance: f32,
        occludes: impl Fn(&Face) -> bool,
    ) -> Vec<FaceHit> {
        let mut hits = Vec::new();
        self.intersect::<ANY_ORDER>(&BvhRay::new(origin, direction), distance, |hit| {
            let face = &self.faces[hit.face];
            if occludes(face) && self.face_transmittance(face, hit.barycentrics).is_none() {
                hits.push(hit);
            }
            distance
        });
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        hits
    }

    /// Returns whether no solid face that `occludes` accepts stands between two points.
    pub fn is_visible(&self, from: Vec3A, to: Vec3A, occludes: impl Fn(&Face) -> bool) -> bool {
        let Some(direction) = (to - from).try_normalize() else { return true };
        self.transmittance(from, direction, from.distance(to), occludes) != Vec3A::ZERO
    }
}
