//! Rays against skinned and morphed meshes.
//!
//! The TLAS bounds such a mesh by its joints and weights alone. Only when a ray enters that box are the model's vertices
//! deformed, once for each pose, and the tree of the mesh at rest refitted to them.

use super::{
    blas::RefittedBvh,
    bvh::TraversalStack,
    mesh_blas::MeshBlas,
    precision::BvhRay,
    triangle::TriangleHit,
    work::{self, Work},
};
use crate::{
    model::bounds::Aabb,
    scene::{
        cpu_skinning::SkinPose,
        graph::{Graph, NodeId},
    },
};
use glam::DVec3;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};
use vizir_formats::geometry::Geometry;

/// A model with a skin or morph targets, in its present pose.
pub struct DeformedModel {
    geometry: Arc<Geometry>,
    pose: SkinPose,
    /// Made for the first ray that comes near the pose.
    positions: OnceLock<Vec<DVec3>>,
    meshes: FxHashMap<NodeId, DeformedMesh>,
}

struct DeformedMesh {
    at_rest: Arc<MeshBlas>,
    /// Made for the first ray that comes near the pose.
    refitted: OnceLock<RefittedBvh>,
}

impl DeformedModel {
    pub fn new(graph: &Graph, model: NodeId, geometry: &Arc<Geometry>) -> Self {
        let pose = SkinPose::new(graph, model, geometry);
        Self { geometry: geometry.clone(), pose, positions: OnceLock::new(), meshes: FxHashMap::default() }
    }

    pub fn add_mesh(&mut self, node: NodeId, at_rest: Arc<MeshBlas>) {
        self.meshes.insert(node, DeformedMesh { at_rest, refitted: OnceLock::new() });
    }

    pub fn remove_mesh(&mut self, node: NodeId) {
        self.meshes.remove(&node);
    }

    pub fn mesh_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.meshes.keys().copied()
    }

    /// Reads the pose from the graph, and returns whether it has changed.
    pub fn update_pose(&mut self, graph: &Graph, model: NodeId) -> bool {
        let pose = SkinPose::new(graph, model, &self.geometry);
        if pose == self.pose {
            return false;
        }
        self.pose = pose;
        self.positions.take();
        for mesh in self.meshes.values_mut() {
            mesh.refitted.take();
        }
        true
    }

    /// A box in the model's space that holds one of its meshes.
    pub fn mesh_bounds(&self, node: NodeId) -> Aabb {
        self.meshes[&node].at_rest.deformation_bounds().in_pose(&self.pose)
    }

    /// As [`Blas::intersect`](super::Blas::intersect) for one of its meshes, with the vertices of each triangle hit.
    pub fn intersect(
        &self,
        node: NodeId,
        ray: &BvhRay<f64>,
        t_max: f64,
        stack: &mut TraversalStack,
        mut on_hit: impl FnMut(TriangleHit<f64>, [DVec3; 3]) -> f64,
    ) -> f64 {
        let DeformedMesh { at_rest, refitted } = &self.meshes[&node];
        let positions = self.positions.get_or_init(|| {
            work::count(Work::Deformation);
            self.pose.positions(&self.geometry)
        });
        let triangle = |number: usize| at_rest.mesh.triangles()[number].map(|vertex| positions[vertex as usize]);
        let refitted = refitted.get_or_init(|| at_rest.blas().refit(triangle));
        at_rest.blas().intersect_refitted(refitted, triangle, ray, t_max, stack, |hit| {
            on_hit(hit, triangle(hit.triangle as usize))
        })
    }
}
