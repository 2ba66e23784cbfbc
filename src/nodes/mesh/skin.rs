//! Linear blend skinning: a model's joint matrices for the vertex shader, and the bounds of its posed meshes.
//!
//! `shaders/include/skinning.wgsl` reads the rows that are written here.

use crate::{
    model::bounds::Aabb,
    render::{
        gpu_scene::instance_set::InstanceSet,
        shader::interface::{self, Row},
    },
    scene::{
        cpu_skinning::joint_matrices,
        graph::{Graph, NodeId},
    },
};
use glam::{DAffine3, DVec3, Vec3};
use rustc_hash::FxHashMap;
use std::{collections::BTreeMap, sync::Arc};
use vizir_formats::geometry::{FULL_WEIGHT, FurtherInfluence, Geometry};

struct SkinnedMesh {
    instance: usize,
    /// By joint index, the box around the vertices that the joint pulls, in the bind pose.
    joint_bounds: BTreeMap<u16, Aabb>,
}

pub struct Skin {
    geometry: Arc<Geometry>,
    /// Model from bind pose, for each joint index up to the greatest that a vertex names.
    matrices: Vec<DAffine3>,
    meshes: Vec<SkinnedMesh>,
}

impl Skin {
    pub fn new(geometry: &Arc<Geometry>) -> Self {
        let further = geometry.further_influences.iter().map(|further| &further.joint);
        let last_named = geometry.joint_indices.as_flattened().iter().chain(further).max().copied().unwrap_or(0);
        let matrices = vec![DAffine3::IDENTITY; geometry.joints.len().max(usize::from(last_named) + 1)];
        Self { geometry: geometry.clone(), matrices, meshes: Vec::new() }
    }

    /// `max_morph_offset` is how far morph targets can move a vertex.
    pub fn add_mesh(&mut self, instance: usize, indices: &[u32], max_morph_offset: f64) {
        let mut joint_bounds = BTreeMap::new();
        for vertex in indices.iter().map(|&index| index as usize) {
            let around = Aabb::around(Vec3::from(self.geometry.positions[vertex]).into(), max_morph_offset);
            for influence in self.geometry.influences(vertex) {
                let bounds = joint_bounds.entry(influence.joint).or_insert(Aabb::EMPTY);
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
        let count = self.matrices.len();
        self.matrices = joint_matrices(graph, model, &self.geometry);
        self.matrices.resize(count, DAffine3::IDENTITY);
        for SkinnedMesh { instance, joint_bounds } in &self.meshes {
            let instance = instances.edit(*instance);
            let world_from_mesh = instance.transform(DVec3::ZERO);
            let placed_by = |&joint: &u16| world_from_mesh * self.matrices[usize::from(joint)];
            // A LOD's error is in the units of the bind pose.
            instance.scale_with_joints(joint_bounds.keys().map(placed_by));
            // A vertex is a weighted mean of where its joints would take it, so it stays within their boxes.
            let posed = |(joint, bounds): (&u16, &Aabb)| bounds.transformed(&placed_by(joint));
            instance.bounds = joint_bounds.iter().map(posed).fold(Aabb::EMPTY, Aabb::union);
        }
    }

    fn write_matrices(&self, rows: &mut Vec<Row>, instances: &mut InstanceSet) {
        let first_row = rows.len() as u32;
        for mesh in &self.meshes {
            instances.set_first_row(mesh.instance, first_row);
        }
        rows.extend(self.matrices.iter().flat_map(interface::affine_rows));
    }
}

/// Adds the skins' matrices to a view's rows, and once for each geometry its further influences.
pub fn write_rows<'a>(skins: impl Iterator<Item = &'a Skin>, rows: &mut Vec<Row>, instances: &mut InstanceSet) {
    let mut starts = FxHashMap::default();
    for skin in skins {
        let further = &skin.geometry.further_influences;
        if !further.is_empty() {
            let start = *starts.entry(Arc::as_ptr(&skin.geometry)).or_insert_with(|| write_influences(further, rows));
            rows.push([start as f32, 0.0, 0.0, 0.0]);
        }
        skin.write_matrices(rows, instances);
    }
}

/// Returns the row at which they start.
fn write_influences(influences: &[FurtherInfluence], rows: &mut Vec<Row>) -> usize {
    let start = rows.len();
    let values = |it: &FurtherInfluence| [f32::from(it.joint), f32::from(it.weight) / f32::from(FULL_WEIGHT)];
    let row = |pair: &[FurtherInfluence]| bytemuck::cast::<_, Row>([values(&pair[0]), values(&pair[pair.len() - 1])]);
    rows.extend(influences.chunks(2).map(row));
    start
}
