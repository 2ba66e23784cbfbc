//! Links skinned models to their joints, which stay where the artist put them and may serve several models.

use crate::{
    process::ProcessedMesh,
    source::{MeshInstance, SourceScene, fits_f32},
};
use glam::{DAffine3, Mat4};
use rustc_hash::FxHashMap;
use vizir_formats::{WarningKind, Warnings, scene::NO_JOINT};

/// The id of each node that moves a skin.
pub struct JointIds(FxHashMap<usize, u32>);

impl JointIds {
    pub fn new(source: &SourceScene, meshes: &[ProcessedMesh], warnings: &mut Warnings) -> Self {
        let mut nodes = Vec::new();
        for instance in &source.mesh_instances {
            for joint in meshes[instance.mesh].joints.iter().flatten() {
                let node = instance.joint_nodes[joint.source_index];
                if node.is_none() {
                    let cause = format!("the joint \"{}\" is not in the scene, and moves nothing", joint.name);
                    warnings.add(WarningKind::Deformer, &instance.place, cause);
                }
                nodes.extend(node);
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        Self(nodes.into_iter().zip(NO_JOINT + 1..).collect())
    }

    pub fn get(&self, node: usize) -> Option<u32> {
        self.0.get(&node).copied()
    }

    /// Returns the id of each entry of a mesh's joint table, or nothing if the mesh has no skin.
    pub fn of_table(&self, instance: &MeshInstance, mesh: &ProcessedMesh) -> Box<[u32]> {
        let Some(joints) = &mesh.joints else { return Box::default() };
        let nodes = joints.iter().map(|joint| instance.joint_nodes[joint.source_index]);
        [NO_JOINT].into_iter().chain(nodes.map(|node| node.map_or(NO_JOINT, |node| self.0[&node]))).collect()
    }
}

/// Returns the transform of a skinned model within the node that holds it.
///
/// The joints alone decide where a skin is drawn, so this moves only the vertices that have no joint. Those stay where
/// the bind pose has them in the scene. Otherwise the model goes where its first joint takes the bind pose: then its
/// skinning matrices are precise far from the origin, and a mirrored figure shows its outside.
pub fn holder_from_model(source: &SourceScene, instance: &MeshInstance, mesh: &ProcessedMesh) -> DAffine3 {
    let geometry = &mesh.geometry;
    let table = mesh.joints.as_deref().unwrap_or_default();
    let node_of = |entry: usize| instance.joint_nodes[table[entry.checked_sub(1)?].source_index];
    let has_all_joints = !mesh.uses_joint_zero && (1..=table.len()).all(|entry| node_of(entry).is_some());
    let first = (1..=table.len()).filter_map(|entry| Some((node_of(entry)?, entry))).min();
    let world_from_model = first.filter(|_| has_all_joints).map_or(DAffine3::IDENTITY, |(node, entry)| {
        let inverse_bind = Mat4::from_cols_array(&geometry.joints[entry]).as_dmat4();
        source.nodes.world_from_node(node) * DAffine3::from_mat4(inverse_bind)
    });
    let transform = source.nodes.world_from_node(instance.node).inverse() * world_from_model;
    // A joint or a holder may be scaled to nothing until a clip lets it appear.
    let is_usable = |transform: &DAffine3| transform.to_cols_array().into_iter().all(fits_f32);
    if is_usable(&transform) && is_usable(&transform.inverse()) { transform } else { DAffine3::IDENTITY }
}
