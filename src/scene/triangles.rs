//! Rays against the triangles of a mesh, in its own space.

use super::{
    cpu_skinning::Pose,
    graph::{Graph, NodeId},
    ray::{Ray, RayHit},
};
use crate::model::bounds::Aabb;
use glam::{DVec3, Vec3, Vec3A};
use obvhs::{
    BvhBuildParams,
    bvh2::{Bvh2, builder::build_bvh2},
};
use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};
use vizir_formats::geometry::Geometry;

/// A range of a geometry's indices. Its instances share it.
pub struct Triangles {
    pub geometry: Arc<Geometry>,
    range: Range<usize>,
    bounds: OnceLock<Aabb>,
    tree: OnceLock<Bvh2>,
}

impl Triangles {
    pub fn new(geometry: Arc<Geometry>, range: Range<usize>) -> Self {
        Self { geometry, range, bounds: OnceLock::new(), tree: OnceLock::new() }
    }

    fn corners(&self) -> &[[u32; 3]] {
        self.geometry.indices[self.range.clone()].as_chunks().0
    }

    fn point(&self, index: u32) -> DVec3 {
        Vec3::from(self.geometry.positions[index as usize]).into()
    }

    /// Whether a skin or a morph can move its vertices.
    pub fn is_deformable(&self) -> bool {
        !self.geometry.joint_indices.is_empty() || !self.geometry.morphs.is_empty()
    }

    /// At rest.
    pub fn bounds(&self) -> Aabb {
        *self.bounds.get_or_init(|| self.corners().as_flattened().iter().map(|&index| self.point(index)).collect())
    }

    /// Made at the first call.
    pub fn tree(&self) -> &Bvh2 {
        self.tree.get_or_init(|| {
            // The tree is in single precision, and only chooses what to test in double.
            let Aabb { min, max } = self.bounds();
            let slack = 1e-6 * min.abs().max(max.abs()).max_element() as f32;
            let around = |corners: &[u32; 3]| {
                let tight = obvhs::aabb::Aabb::from_points(&corners.map(|it| Vec3A::from(self.point(it).as_vec3())));
                obvhs::aabb::Aabb::new(tight.min - slack, tight.max + slack)
            };
            let boxes: Vec<_> = self.corners().iter().map(around).collect();
            build_bvh2(&boxes, BvhBuildParams::fastest_build(), &mut Default::default())
        })
    }

    /// The nearest strike on the mesh at rest.
    pub fn ray(&self, ray: &Ray) -> Option<RayHit> {
        let (start, length) = (ray.clip(&self.bounds())?.start, ray.direction.length());
        let (origin, direction) = (ray.at(start).as_vec3().into(), (ray.direction / length).as_vec3().into());
        let (tree, mut ray, mut nearest) = (self.tree(), *ray, None);
        let rough = obvhs::ray::Ray::new_inf(origin, direction);
        tree.ray_traverse(rough, &mut obvhs::ray::RayHit::none(), |_, leaf| {
            let corners = self.corners()[tree.primitive_indices[leaf] as usize];
            let Some(strike) = ray.triangle(corners.map(|index| self.point(index))) else { return f32::INFINITY };
            ray.t_max = nearest.insert(strike).t;
            ((ray.t_max - start) * length) as f32
        });
        nearest
    }

    /// The nearest strike on the mesh as the morph weights and joints of `model` shape it.
    pub fn soft_ray(&self, ray: &Ray, graph: &Graph, model: NodeId) -> Option<RayHit> {
        let points = Pose::new(graph, model, &self.geometry).positions(&self.geometry);
        let strikes = self.corners().iter().filter_map(|it| ray.triangle(it.map(|index| points[index as usize])));
        strikes.min_by(|a, b| a.t.total_cmp(&b.t))
    }
}
