//! `<instance_geometry>` and `<instance_controller>`: which node shows which mesh, with which materials and joints.

use super::{
    asset::Assets,
    material::MaterialLibrary,
    mesh::{ColladaMesh, MeshLibrary},
    skeleton::JointFinder,
    tree::{self, Tree},
    xml::Element,
};
use crate::{
    limits::{self, NodeBudget},
    source::MeshInstance,
};
use vizir_formats::{Result, Warnings};

pub fn read_all<'a>(
    tree: &Tree<'a>,
    meshes: &MeshLibrary<'a>,
    assets: &Assets<'a>,
    materials: &mut MaterialLibrary<'a>,
    budget: &mut NodeBudget,
) -> Result<Vec<MeshInstance>> {
    check_joint_count(tree, meshes)?;
    let mut instances = Vec::with_capacity(charge_parts(tree, meshes, budget)?);
    let mut joint_finder = None;
    for (node, element) in tree.elements.iter().enumerate() {
        for instance in element.children() {
            let Some(index) = meshes.shown_by(instance, tree.axes[node]) else { continue };
            let mesh = &meshes.meshes[index];
            let place = instance.place();
            let mut warnings = Warnings::default();
            let mut bindings = Vec::with_capacity(mesh.primitives.len());
            for primitive in &mesh.primitives {
                let binding = materials.bind(instance, primitive, assets, &mut warnings)?;
                budget.charge(0, binding.second_uv_names.iter().map(String::len).sum(), &place)?;
                bindings.push(binding);
            }
            let mut joint_nodes = Vec::new();
            if let Some(skin) = &mesh.source.skin {
                let finder = joint_finder.get_or_insert_with(|| JointFinder::new(tree));
                joint_nodes = finder.joint_nodes(node, instance, &skin.joints);
            }
            let double_sided = is_double_sided(mesh, *element);
            instances.push(MeshInstance {
                place,
                node,
                mesh: index,
                materials: bindings,
                double_sided,
                joint_nodes,
                morph_weights: Box::default(),
                warnings,
            });
        }
    }
    Ok(instances)
}

/// Counts the nodes and the parts of their meshes before any is read. Returns the number of instances.
fn charge_parts<'a>(tree: &Tree<'a>, meshes: &MeshLibrary<'a>, budget: &mut NodeBudget) -> Result<usize> {
    let nodes = tree.elements.iter().zip(&tree.axes);
    let shown = nodes.flat_map(|(node, &axes)| node.children().filter_map(move |child| meshes.shown_by(child, axes)));
    let mut instance_count = 0;
    let part_count: usize =
        shown.inspect(|_| instance_count += 1).map(|mesh| meshes.meshes[mesh].primitives.len()).sum();
    budget.charge(tree.elements.len() + part_count, 0, &tree.scene().place())?;
    Ok(instance_count)
}

fn check_joint_count<'a>(tree: &Tree<'a>, meshes: &MeshLibrary<'a>) -> Result<()> {
    let skins = tree
        .instances("instance_controller")
        .filter_map(|(node, instance)| meshes.meshes[meshes.shown_by(instance, tree.axes[node])?].source.skin.as_ref());
    if skins.map(|skin| skin.joints.len() as u64).sum::<u64>() > limits::INSTANCED_JOINTS {
        return Err(tree::too_large(tree.scene(), limits::INSTANCED_JOINTS, "joints"));
    }
    Ok(())
}

/// Exporters put the extra on the `<geometry>`, on its `<mesh>` or on the `<node>`.
fn is_double_sided(mesh: &ColladaMesh, node: Element) -> bool {
    let owners = [Some(mesh.geometry), mesh.geometry.child("mesh"), Some(node)];
    owners.into_iter().flatten().any(|owner| owner.extra("double_sided").is_some_and(Element::is_true))
}
