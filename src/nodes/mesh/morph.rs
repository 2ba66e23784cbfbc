//! Morph targets. They are blended on the CPU into the model's own vertex buffer when a weight changes, so that every
//! shader, Horde3D's too, draws them.

use crate::{
    model::bounds::Aabb,
    render::{
        gpu_scene::provider::ProviderContext,
        resources::{
            Resources,
            meshes::MeshId,
            vertex_layout::{ExtraVertex, Vertex},
        },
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
const TANGENTS: usize = 2;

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
        let geometry = &*self.geometry;
        let mut vertices = Vertex::all_of(geometry);
        for (index, difference) in self.weighted_differences(POSITIONS) {
            vertices[index].position = (Vec3::from(vertices[index].position) + difference).into();
        }
        self.blend_directions(NORMALS, vertices.iter_mut().map(|vertex| &mut vertex.normal).collect());
        resources.meshes.write_vertices(resources.gpu(), self.mesh, &vertices);

        let turns_tangents = geometry.morphs.iter().any(|morph| !morph.differences[TANGENTS].is_empty());
        if turns_tangents && let Some(mut extras) = ExtraVertex::all_of(geometry) {
            self.blend_directions(TANGENTS, extras.iter_mut().map(|vertex| &mut vertex.tangent).collect());
            resources.meshes.write_extra_vertices(resources.gpu(), self.mesh, &extras);
        }
        self.bounds = vertices.iter().map(|vertex| DVec3::from(Vec3::from(vertex.position))).collect();
    }

    /// Returns what each target adds to an attribute, with the index of the vertex.
    fn weighted_differences(&self, attribute: usize) -> impl Iterator<Item = (usize, Vec3)> {
        self.weights.iter().flat_map(move |MorphWeight { target, weight, .. }| {
            let morphs = self.geometry.morphs.iter().filter(move |morph| morph.name == *target);
            let differences = morphs.flat_map(move |morph| morph.vertices.iter().zip(&morph.differences[attribute]));
            differences.map(|(&index, &difference)| (index as usize, Vec3::from(difference) * *weight as f32))
        })
    }

    /// `packed` has a unit vector for each vertex. Its fourth number stays.
    fn blend_directions(&self, attribute: usize, packed: Vec<&mut [i16; 4]>) {
        let mut directions = Vec::from_iter(packed.iter().map(|own| I16Vec3::from_slice(&own[..]).as_vec3() / 32767.0));
        for (index, difference) in self.weighted_differences(attribute) {
            directions[index] += difference;
        }
        for (own, direction) in packed.into_iter().zip(directions) {
            (direction.normalize_or_zero() * 32767.0).as_i16vec3().write_to_slice(&mut own[..3]);
        }
    }
}
