//! A model's joints as matrices for the vertex shader, and the boxes that its meshes then fill.

use crate::{
    model::bounds::Aabb,
    render::{crowd::Crowd, frame},
    scene::graph::{Graph, NodeId},
};
use glam::{DAffine3, DVec3, Mat4};
use std::collections::BTreeMap;
use vizir_formats::geometry::Geometry;

pub struct Skin {
    model: NodeId,
    /// Each joint's index, node and inverse bind matrix.
    joints: Vec<(usize, NodeId, DAffine3)>,
    /// Model from bind pose, for each index. One with no node stays the identity.
    matrices: Vec<DAffine3>,
    /// Each mesh's item, with the box of the vertices that each joint pulls.
    meshes: Vec<(usize, BTreeMap<u8, Aabb>)>,
}

impl Skin {
    pub fn new(model: NodeId, geometry: &Geometry) -> Self {
        let named = geometry.joint_indices.as_flattened().iter().max().map_or(0, |&index| usize::from(index) + 1);
        let matrices = vec![DAffine3::IDENTITY; geometry.joints.len().max(named).max(1)];
        Self { model, joints: Vec::new(), matrices, meshes: Vec::new() }
    }

    pub fn add_joint(&mut self, index: usize, node: NodeId, geometry: &Geometry) {
        let inverse_bind = geometry.joints.get(index).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
        self.joints.push((index, node, DAffine3::from_mat4(inverse_bind.as_dmat4())));
    }

    /// `reach` is how far morphs can move a vertex.
    pub fn add_mesh(&mut self, item: usize, indices: &[u32], geometry: &Geometry, reach: f64) {
        let mut boxes = BTreeMap::new();
        for vertex in indices.iter().map(|&index| index as usize) {
            let around = Aabb::around(glam::Vec3::from(geometry.positions[vertex]).into(), reach);
            let weights = geometry.weights.get(vertex).unwrap_or(&[1, 0, 0, 0]);
            for (&joint, _) in geometry.joint_indices[vertex].iter().zip(weights).filter(|(_, weight)| **weight > 0) {
                boxes.entry(joint).and_modify(|all: &mut Aabb| *all = all.union(around)).or_insert(around);
            }
        }
        self.meshes.push((item, boxes));
    }

    /// Drops the joints and meshes that have been removed. `is_kept` is asked of an item.
    pub fn forget(&mut self, graph: &Graph, is_kept: impl Fn(usize) -> bool) {
        for (index, ..) in self.joints.extract_if(.., |(_, joint, _)| !graph.has(*joint)) {
            self.matrices[index] = DAffine3::IDENTITY;
        }
        self.meshes.retain(|(item, _)| is_kept(*item));
    }

    pub fn update(&mut self, graph: &Graph, items: &mut Crowd, rows: &mut Vec<[f32; 4]>) {
        let model_from_world = graph[self.model].world().inverse();
        for &(index, joint, inverse_bind) in &self.joints {
            self.matrices[index] = model_from_world * *graph[joint].world() * inverse_bind;
        }
        for (item, boxes) in &self.meshes {
            let item = items.edit(*item);
            let world = item.world(DVec3::ZERO);
            // A vertex is a mean of where its joints would take it, so it stays within their boxes.
            let moved = boxes.iter().map(|(&joint, it)| it.transformed(&(world * self.matrices[usize::from(joint)])));
            (item.bounds, item.rows) = (moved.fold(Aabb::EMPTY, Aabb::union), rows.len() as u32);
        }
        rows.extend(self.matrices.iter().flat_map(frame::rows));
    }
}
