//! Which node shows which mesh, with which materials, joints and morph weights.

use super::{
    json::{Mesh, Node, Root},
    material::MaterialLibrary,
    mesh::MeshLibrary,
    tree::Tree,
};
use crate::{
    limits::{self, NodeBudget},
    source::MeshInstance,
};
use vizir_formats::{Result, Warnings};

pub fn read_all(
    root: &Root,
    tree: &Tree,
    meshes: &mut MeshLibrary,
    materials: &mut MaterialLibrary,
    warnings: &mut Warnings,
) -> Result<Vec<MeshInstance>> {
    let mut instances = Vec::with_capacity(count_within_limits(root, tree)?);
    for (node, placed) in tree.iter(root) {
        let Some(mesh) = node.mesh else { continue };
        let Some(shown) = meshes.show(mesh, node.skin, materials, warnings)? else { continue };
        let joints = node.skin.filter(|_| shown.is_skinned).map_or(&[][..], |skin| &root.skins[skin].joints);
        let joint_nodes = Vec::from_iter(joints.iter().map(|joint| Some(tree.placed[joint.get()].as_ref()?.node)));
        let morph_weights = own_weights(node, root);
        instances.extend(placed.mesh_holders.clone().map(|holder| MeshInstance {
            place: tree.nodes[holder].place.clone(),
            node: holder,
            mesh: shown.mesh,
            materials: shown.materials.clone(),
            double_sided: false,
            joint_nodes: joint_nodes.clone(),
            morph_weights: morph_weights.into(),
            warnings: Warnings::default(),
        }));
    }
    Ok(instances)
}

/// Returns the morph weights that a node starts with, which may be fewer than its mesh's targets.
pub fn own_weights<'a>(node: &'a Node, root: &'a Root) -> &'a [f64] {
    match node.mesh {
        Some(mesh) if node.weights.is_empty() => &root.meshes[mesh].weights,
        _ => &node.weights,
    }
}

/// Returns the number of instances, once it has held their parts and joints to the limits.
fn count_within_limits(root: &Root, tree: &Tree) -> Result<usize> {
    let parts = Vec::from_iter(root.meshes.items.iter().map(Mesh::part_count));
    let mut budget = NodeBudget::default();
    budget.charge(tree.nodes.0.len(), 0, &root.place)?;
    let mut instances = 0;
    let mut joints = 0;
    for (node, placed) in tree.iter(root) {
        let Some(mesh) = node.mesh else { continue };
        let place = &tree.nodes[placed.node].place;
        instances += placed.mesh_holders.len();
        budget.charge(placed.mesh_holders.len() * parts[mesh.get()].max(own_weights(node, root).len()), 0, place)?;
        joints += node.skin.map(|skin| root.skins.get(skin, place)).transpose()?.map_or(0, |skin| skin.joints.len());
        if joints as u64 > limits::INSTANCED_JOINTS {
            let limit = limits::INSTANCED_JOINTS;
            return Err(place.limit_error(format!("with its instances the scene is past the limit of {limit} joints")));
        }
    }
    Ok(instances)
}
