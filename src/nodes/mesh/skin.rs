//! Linear blend skinning: a model's joint matrices for the vertex shader, and the bounds of its posed meshes.

use crate::{
    model::bounds::Aabb,
    render::{
        gpu_scene::instance_set::InstanceSet,
        shader::interface::{self, Row},
    },
    scene::graph::{Graph, NodeId},
};
use glam::{DAffine3, DVec3, Mat4, Vec3};
use std::collections::BTreeMap;
use vizir_formats::geometry::Geometry;

struct Joint {
    /// The index by which vertices name the joint.
    index: usize,
    node: NodeId,
    inverse_bind: DAffine3,
}

struct SkinnedMesh {
    instance: usize,
    /// By joint index, the box around the vertices that the joint pulls, in the bind pose.
    joint_bounds: BTreeMap<u8, Aabb>,
}

pub struct Skin {
    joints: Vec<Joint>,
    /// Model from bind pose, by joint index. One with no node stays the identity.
    matrices: Vec<DAffine3>,
    meshes: Vec<SkinnedMesh>,
}

impl Skin {
    pub fn new(geometry: &Geometry) -> Self {
        let named = geometry.joint_indices.as_flattened().iter().max().map_or(0, |&index| usize::from(index) + 1);
        let matrices = vec![DAffine3::IDENTITY; geometry.joints.len().max(named).max(1)];
        Self { joints: Vec::new(), matrices, meshes: Vec::new() }
    }

    pub fn add_joint(&mut self, index: usize, node: NodeId, geometry: &Geometry) {
        let inverse_bind = geometry.joints.get(index).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
        self.joints.push(Joint { index, node, inverse_bind: DAffine3::from_mat4(inverse_bind.as_dmat4()) });
    }

    pub fn remove_joint(&mut self, node: NodeId) {
        for joint in self.joints.extract_if(.., |joint| joint.node == node) {
            self.matrices[joint.index] = DAffine3::IDENTITY;
        }
    }

    /// `max_morph_offset` is how far morph targets can move a vertex.
    pub fn add_mesh(&mut self, instance: usize, indices: &[u32], geometry: &Geometry, max_morph_offset: f64) {
        let mut joint_bounds = BTreeMap::new();
        for vertex in indices.iter().map(|&index| index as usize) {
            let around = Aabb::around(Vec3::from(geometry.positions[vertex]).into(), max_morph_offset);
            let weights = geometry.weights.get(vertex).unwrap_or(&[1, 0, 0, 0]);
            for (&joint, _) in geometry.joint_indices[vertex].iter().zip(weights).filter(|(_, weight)| **weight > 0) {
                let bounds = joint_bounds.entry(joint).or_insert(Aabb::EMPTY);
                *bounds = bounds.union(around);
            }
        }
        self.meshes.push(SkinnedMesh { instance, joint_bounds });
    }

    pub fn remove_mesh(&mut self, instance: usize) {
        self.meshes.retain(|mesh| mesh.instance != instance);
    }

    /// Returns the instances of its meshes.
    pub fn instances(&self) -> impl Iterator<Item = usize> {
        self.meshes.iter().map(|mesh| mesh.instance)
    }

    /// Takes the pose from the joints' nodes, and sets the bounds and the scale of its meshes' instances.
    pub fn pose(&mut self, model: NodeId, graph: &Graph, instances: &mut InstanceSet) {
        let model_from_world = graph.world(model).inverse();
        for joint in &self.joints {
            self.matrices[joint.index] = model_from_world * *graph.world(joint.node) * joint.inverse_bind;
        }
        for SkinnedMesh { instance, joint_bounds } in &self.meshes {
            let instance = instances.edit(*instance);
            let world_from_mesh = instance.transform(DVec3::ZERO);
            let placed_by = |&joint: &u8| world_from_mesh * self.matrices[usize::from(joint)];
            // A LOD's error is in the units of the bind pose.
            instance.scale_with_joints(joint_bounds.keys().map(placed_by));
            // A vertex is a weighted mean of where its joints would take it, so it stays within their boxes.
            let posed = |(joint, bounds): (&u8, &Aabb)| bounds.transformed(&placed_by(joint));
            instance.bounds = joint_bounds.iter().map(posed).fold(Aabb::EMPTY, Aabb::union);
        }
    }

    /// Adds its matrices to a view's rows.
    pub fn write_matrices(&self, rows: &mut Vec<Row>, instances: &mut InstanceSet) {
        let first_row = rows.len() as u32;
        for mesh in &self.meshes {
            if instances[mesh.instance].first_row != first_row {
                instances.edit(mesh.instance).first_row = first_row;
            }
        }
        rows.extend(self.matrices.iter().flat_map(interface::affine_rows));
    }
}
