//! Morph targets. They are blended on the CPU into the model's own vertex buffer when a weight changes, so that every
//! shader, Horde3D's too, draws them.

use crate::{
    model::bounds::Aabb,
    render::{
        gpu_scene::provider::ProviderContext,
        resources::{Resources, meshes::MeshId, vertex_layout::Vertex},
    },
    scene::graph::NodeId,
};
use glam::{DVec3, I16Vec3, Vec3};
use std::sync::Arc;
use vizir_formats::{
    geometry::Geometry,
    scene::{Kind, MorphWeight},
};

/// The indices of a morph target's differences.
const POSITIONS: usize = 0;
const NORMALS: usize = 1;

pub struct MorphedModel {
    geometry: Arc<Geometry>,
    pub mesh: MeshId,
    /// How far its targets can move a vertex, with weights up to 1.
    pub max_offset: f64,
    /// The weights that the vertex buffer shows.
    weights: Vec<MorphWeight>,
    /// The box around all its vertices under those weights. It is empty until they have been blended.
    bounds: Aabb,
    /// The instances of its meshes.
    pub instances: Vec<usize>,
}

impl MorphedModel {
    pub fn new(geometry: &Arc<Geometry>, mesh: MeshId) -> Self {
        let longest =
            |offsets: &[[f32; 3]]| offsets.iter().map(|&offset| Vec3::from(offset).length()).fold(0.0, f32::max);
        Self {
            geometry: geometry.clone(),
            mesh,
            max_offset: geometry.morphs.iter().map(|morph| f64::from(longest(&morph.differences[POSITIONS]))).sum(),
            weights: Vec::new(),
            bounds: Aabb::EMPTY,
            instances: Vec::new(),
        }
    }

    /// Takes over the weights of its model, and sets its instances' bounds.
    pub fn update(&mut self, model: NodeId, context: &mut ProviderContext) {
        let Kind::Model(model) = &context.world.graph[model].kind else { return };
        if model.morphs != self.weights || self.bounds.is_empty() {
            self.weights.clone_from(&model.morphs);
            self.blend(context.resources);
        }
        for &index in &self.instances {
            let instance = context.instances.edit(index);
            instance.bounds = self.bounds.transformed(&instance.transform(DVec3::ZERO));
        }
    }

    fn blend(&mut self, resources: &Resources) {
        let mut vertices = Vertex::all_of(&self.geometry);
        let mut normals: Vec<Vec3> =
            vertices.iter().map(|vertex| I16Vec3::from_slice(&vertex.normal).as_vec3() / 32767.0).collect();
        for MorphWeight { target, weight, .. } in &self.weights {
            for morph in self.geometry.morphs.iter().filter(|morph| morph.name == *target) {
                let weighted = |attribute: usize| {
                    let differences = morph.vertices.iter().zip(&morph.differences[attribute]);
                    differences.map(|(&index, &difference)| (index as usize, Vec3::from(difference) * *weight as f32))
                };
                for (index, difference) in weighted(POSITIONS) {
                    vertices[index].position = (Vec3::from(vertices[index].position) + difference).into();
                }
                for (index, difference) in weighted(NORMALS) {
                    normals[index] += difference;
                }
            }
        }
        for (vertex, normal) in vertices.iter_mut().zip(normals) {
            vertex.normal = (normal.normalize_or_zero() * 32767.0).as_i16vec3().extend(0).into();
        }
        self.bounds = vertices.iter().map(|vertex| DVec3::from(Vec3::from(vertex.position))).collect();
        resources.meshes.write_vertices(resources.gpu(), self.mesh, &vertices);
    }
}
