//! Morphing and linear blend skinning on the CPU, for rays and the ray tracer, and boxes that hold the result.

use super::{
    graph::{Graph, NodeId},
    skeleton::ModelJoint,
};
use crate::model::{bounds::Aabb, mesh::Mesh};
use glam::{DAffine3, DVec3, I16Vec3, Mat4, Vec3};
use std::collections::BTreeMap;
use vizir_formats::{
    geometry::{Geometry, Influence, MAX_JOINTS},
    scene::Kind,
};

/// The places of the attributes among a morph target's differences.
const POSITIONS: usize = 0;
const NORMALS: usize = 1;
const TANGENTS: usize = 2;
const BITANGENTS: usize = 3;

/// Returns a model's skinning matrices, model from bind pose, by joint index. One with no node is the identity, and is
/// left out at the end.
pub fn joint_matrices(graph: &Graph, model: NodeId, geometry: &Geometry) -> Vec<DAffine3> {
    joint_matrices_from(graph, model, geometry, |id| *graph.world(id))
}

fn joint_matrices_from(
    graph: &Graph,
    model: NodeId,
    geometry: &Geometry,
    world_of: impl Fn(NodeId) -> DAffine3,
) -> Vec<DAffine3> {
    let model_from_world = world_of(model).inverse();
    let mut matrices = Vec::new();
    for ModelJoint { index, node } in graph.joints_of(model).into_iter().filter(|joint| joint.index < MAX_JOINTS) {
        let inverse_bind = geometry.joints.get(index).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
        matrices.resize(matrices.len().max(index + 1), DAffine3::IDENTITY);
        matrices[index] = model_from_world * world_of(node) * DAffine3::from_mat4(inverse_bind.as_dmat4());
    }
    matrices
}

/// All that a model's deformed vertices depend on. They are in the model's space.
#[derive(Clone, Default, PartialEq)]
pub struct SkinPose {
    /// See [`joint_matrices`].
    joint_matrices: Vec<DAffine3>,
    /// By the geometry's morph targets.
    morph_weights: Vec<f64>,
}

impl SkinPose {
    pub fn new(graph: &Graph, model: NodeId, geometry: &Geometry) -> Self {
        Self::with_values(graph, model, geometry, |id| *graph.world(id), |_, weight| weight)
    }

    /// Takes other values than the graph's. `weight_of` gets the index and the weight of each morph that the model declares.
    pub fn with_values(
        graph: &Graph,
        model: NodeId,
        geometry: &Geometry,
        world_of: impl Fn(NodeId) -> DAffine3,
        weight_of: impl Fn(usize, f64) -> f64,
    ) -> Self {
        let declared = if let Kind::Model(model) = &graph[model].kind { &model.morphs[..] } else { &[] };
        let total_of = |name: &str| {
            let matching = declared.iter().enumerate().filter(|(_, set)| set.target == name);
            matching.map(|(index, set)| weight_of(index, set.weight)).sum()
        };
        let morph_weights = geometry.morphs.iter().map(|morph| total_of(&morph.name)).collect();
        Self { joint_matrices: joint_matrices_from(graph, model, geometry, world_of), morph_weights }
    }

    pub fn joint_matrices(&self) -> &[DAffine3] {
        &self.joint_matrices
    }

    fn joint_matrix(&self, joint: u16) -> &DAffine3 {
        self.joint_matrices.get(usize::from(joint)).unwrap_or(&DAffine3::IDENTITY)
    }

    pub fn positions(&self, geometry: &Geometry) -> Vec<DVec3> {
        let at_rest = geometry.positions.iter().map(|&position| Vec3::from(position).into()).collect();
        self.deform(geometry, at_rest, POSITIONS, DAffine3::transform_point3)
    }

    /// They are of any length.
    pub fn normals(&self, geometry: &Geometry) -> Vec<DVec3> {
        self.directions(geometry, &geometry.normals, NORMALS)
    }

    /// Returns the tangents and the bitangents, of any length.
    pub fn tangent_frames(&self, geometry: &Geometry) -> [Vec<DVec3>; 2] {
        [(&geometry.tangents, TANGENTS), (&geometry.bitangents, BITANGENTS)]
            .map(|(stream, attribute)| self.directions(geometry, stream, attribute))
    }

    fn directions(&self, geometry: &Geometry, packed: &[[i16; 3]], attribute: usize) -> Vec<DVec3> {
        let at_rest = packed.iter().map(|&direction| I16Vec3::from(direction).as_dvec3() / 32767.0).collect();
        self.deform(geometry, at_rest, attribute, DAffine3::transform_vector3)
    }

    fn deform(
        &self,
        geometry: &Geometry,
        mut vectors: Vec<DVec3>,
        attribute: usize,
        transform: impl Fn(&DAffine3, DVec3) -> DVec3,
    ) -> Vec<DVec3> {
        if vectors.is_empty() {
            return vectors;
        }
        for (morph, &weight) in geometry.morphs.iter().zip(&self.morph_weights).filter(|(_, weight)| **weight != 0.0) {
            for (&vertex, &difference) in morph.vertices.iter().zip(&morph.differences[attribute]) {
                vectors[vertex as usize] += Vec3::from(difference).as_dvec3() * weight;
            }
        }
        for (vertex, vector) in vectors.iter_mut().enumerate().take(geometry.joint_indices.len()) {
            let moved = |Influence { joint, weight }| transform(self.joint_matrix(joint), *vector) * weight;
            *vector = geometry.influences(vertex).map(moved).sum();
        }
        vectors
    }
}

/// What it takes to bound a mesh in any pose, at a cost for each joint and morph target and none for each vertex.
pub struct DeformationBounds {
    at_rest: Aabb,
    /// Around the vertices that each joint moves, at rest.
    by_joint: Vec<(u16, Aabb)>,
    /// The least and the greatest sum of a vertex's weights. They need not add up to 1.
    weight_sums: [f64; 2],
    /// For each morph target, around 0 and its differences.
    morph_differences: Vec<Aabb>,
}

impl DeformationBounds {
    pub fn new(mesh: &Mesh) -> Self {
        let geometry = &*mesh.geometry;
        let mut at_rest = Aabb::EMPTY;
        let mut by_joint = BTreeMap::new();
        let mut weight_sums = [1.0f64; 2];
        for vertex in mesh.triangles().as_flattened().iter().map(|&vertex| vertex as usize) {
            let point = Aabb::around(Vec3::from(geometry.positions[vertex]).into(), 0.0);
            at_rest = at_rest.union(point);
            if geometry.joint_indices.is_empty() {
                continue;
            }
            let mut sum = 0.0;
            for Influence { joint, weight } in geometry.influences(vertex) {
                let bounds = by_joint.entry(joint).or_insert(point);
                *bounds = bounds.union(point);
                sum += weight;
            }
            weight_sums = [weight_sums[0].min(sum), weight_sums[1].max(sum)];
        }
        let around = |differences: &[[f32; 3]]| {
            differences.iter().map(|&difference| Vec3::from(difference).into()).chain([DVec3::ZERO]).collect()
        };
        let morph_differences = geometry.morphs.iter().map(|morph| around(&morph.differences[POSITIONS])).collect();
        Self { at_rest, by_joint: by_joint.into_iter().collect(), weight_sums, morph_differences }
    }

    /// A box in the model's space that holds the mesh in a pose.
    pub fn in_pose(&self, pose: &SkinPose) -> Aabb {
        let mut shift = Aabb::around(DVec3::ZERO, 0.0);
        for (differences, &weight) in self.morph_differences.iter().zip(&pose.morph_weights) {
            let [a, b] = [differences.min * weight, differences.max * weight];
            shift = Aabb { min: shift.min + a.min(b), max: shift.max + a.max(b) };
        }
        let morphed = |bounds: &Aabb| Aabb { min: bounds.min + shift.min, max: bounds.max + shift.max };
        if self.by_joint.is_empty() {
            return morphed(&self.at_rest);
        }
        // A vertex is a mean of where its joints would take it, which lies within their boxes, times its weights' sum.
        let by_joint =
            self.by_joint.iter().map(|(joint, bounds)| morphed(bounds).transformed(pose.joint_matrix(*joint)));
        let Aabb { min, max } = by_joint.fold(Aabb::EMPTY, Aabb::union);
        self.weight_sums.iter().flat_map(|&sum| [min * sum, max * sum]).collect()
    }
}
