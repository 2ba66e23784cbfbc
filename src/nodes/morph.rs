//! Morph targets. They are blended into the model's own vertex buffer when a weight changes, so that every shader,
//! Horde3D's too, draws them.

use crate::{
    model::bounds::Aabb,
    render::{
        assets::{
            Assets,
            meshes::{self, MeshId},
        },
        crowd::Crowd,
    },
    scene::graph::{Graph, NodeId},
};
use glam::{DVec3, I16Vec3, Vec3};
use std::sync::Arc;
use vizir_formats::{
    geometry::Geometry,
    scene::{Kind, Model, MorphWeight},
};

pub struct Morphed {
    model: NodeId,
    geometry: Arc<Geometry>,
    pub mesh: MeshId,
    /// How far its targets can move a vertex, with weights up to 1.
    pub reach: f64,
    /// The weights that the buffer shows.
    applied: Vec<MorphWeight>,
    /// The box around all its vertices under those weights.
    bounds: Aabb,
    /// Those of its meshes.
    pub items: Vec<usize>,
}

impl Morphed {
    pub fn new(model: NodeId, geometry: &Arc<Geometry>, mesh: MeshId) -> Self {
        let longest = |shifts: &Vec<[f32; 3]>| shifts.iter().map(|&it| Vec3::from(it).length()).fold(0.0, f32::max);
        let reach = geometry.morphs.iter().map(|morph| f64::from(longest(&morph.differences[0]))).sum();
        let (applied, items) = Default::default();
        Self { model, geometry: geometry.clone(), mesh, reach, applied, bounds: Aabb::EMPTY, items }
    }

    pub fn update(&mut self, graph: &Graph, assets: &Assets, items: &mut Crowd) {
        let Kind::Model(model) = &graph[self.model].kind else { return };
        if model.morphs != self.applied || self.bounds.is_empty() {
            self.blend(model, assets);
        }
        for &index in &self.items {
            let item = items.edit(index);
            item.bounds = self.bounds.transformed(&item.world(DVec3::ZERO));
        }
    }

    fn blend(&mut self, model: &Model, assets: &Assets) {
        self.applied.clone_from(&model.morphs);
        let mut vertices = meshes::vertices(&self.geometry);
        let mut normals: Vec<Vec3> =
            vertices.iter().map(|it| I16Vec3::from_slice(&it.normal).as_vec3() / 32767.0).collect();
        for MorphWeight { target, weight, .. } in &model.morphs {
            for morph in self.geometry.morphs.iter().filter(|morph| morph.name == *target) {
                let weighted = |stream: usize| {
                    morph
                        .vertices
                        .iter()
                        .zip(&morph.differences[stream])
                        .map(|(&at, &it)| (at as usize, Vec3::from(it) * *weight as f32))
                };
                weighted(0)
                    .for_each(|(at, shift)| vertices[at].position = (Vec3::from(vertices[at].position) + shift).into());
                weighted(1).for_each(|(at, turn)| normals[at] += turn);
            }
        }
        for (vertex, normal) in vertices.iter_mut().zip(normals) {
            vertex.normal = (normal.normalize_or_zero() * 32767.0).as_i16vec3().extend(0).into();
        }
        self.bounds = vertices.iter().map(|vertex| DVec3::from(Vec3::from(vertex.position))).collect();
        assets.gpu.queue.write_buffer(&assets.meshes[self.mesh].buffers[0], 0, bytemuck::cast_slice(&vertices));
    }
}
