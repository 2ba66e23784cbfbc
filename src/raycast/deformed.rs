//! Skinned and morphed meshes, for rays and contact.
//!
//! The TLAS bounds such a mesh by its joints and weights alone. Only when a query enters that box are the model's vertices
//! deformed, once for each pose, and the tree of the mesh at rest refitted to them.

use super::{
    blas::{Blas, RefittedBvh},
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

/// A model with a skin or morph targets, in one pose. A clone shares the deformed vertices.
#[derive(Clone)]
pub struct DeformedModel {
    geometry: Arc<Geometry>,
    pose: SkinPose,
    /// Made for the first ray that comes near the pose.
    positions: OnceLock<Arc<Vec<DVec3>>>,
    meshes: FxHashMap<NodeId, DeformedMesh>,
}

#[derive(Clone)]
struct DeformedMesh {
    at_rest: Arc<MeshBlas>,
    /// Made for the first ray that comes near the pose.
    refitted: OnceLock<Arc<RefittedBvh>>,
}

/// A mesh with its vertices deformed.
pub(super) struct PosedMesh<'a> {
    pub blas: &'a Blas,
    pub refitted: &'a RefittedBvh,
    triangles: &'a [[u32; 3]],
    positions: &'a [DVec3],
}

impl PosedMesh<'_> {
    pub fn triangle(&self, number: usize) -> [DVec3; 3] {
        triangle_at(self.triangles[number], self.positions)
    }
}

fn triangle_at(vertices: [u32; 3], positions: &[DVec3]) -> [DVec3; 3] {
    vertices.map(|vertex| positions[vertex as usize])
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
        let has_changed = pose != self.pose;
        if has_changed {
            self.set_pose(pose);
        }
        has_changed
    }

    pub fn in_pose(&self, pose: SkinPose) -> Self {
        let mut copy = self.clone();
        if pose != self.pose {
            copy.set_pose(pose);
        }
        copy
    }

    fn set_pose(&mut self, pose: SkinPose) {
        self.pose = pose;
        self.positions.take();
        for mesh in self.meshes.values_mut() {
            mesh.refitted.take();
        }
    }

    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    pub fn pose(&self) -> &SkinPose {
        &self.pose
    }

    pub fn has_meshes_of(&self, other: &Self) -> bool {
        other.meshes.keys().all(|mesh| self.meshes.contains_key(mesh))
    }

    /// Whether a query has needed the vertices in this pose.
    pub fn is_deformed(&self) -> bool {
        self.positions.get().is_some()
    }

    pub(super) fn posed_mesh(&self, node: NodeId) -> PosedMesh<'_> {
        let DeformedMesh { at_rest, refitted } = &self.meshes[&node];
        let positions = self.positions.get_or_init(|| {
            work::count(Work::Deformation);
            self.pose.positions(&self.geometry).into()
        });
        let (blas, triangles) = (at_rest.blas(), at_rest.mesh.triangles());
        let refitted = refitted.get_or_init(|| blas.refit(|number| triangle_at(triangles[number], positions)).into());
        PosedMesh { blas, refitted, triangles, positions }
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
        let mesh = self.posed_mesh(node);
        let triangle = |number: usize| mesh.triangle(number);
        mesh.blas.intersect_refitted(mesh.refitted, triangle, ray, t_max, stack, |hit| {
            on_hit(hit, triangle(hit.triangle as usize))
        })
    }
}
