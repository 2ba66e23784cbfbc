//! Groups the skinned meshes into figures, which follow the same joints, and makes the poses that their LODs are tested
//! in.

use super::{
    mesh::ProcessedMesh,
    simplify::{SkinnedMesh, TEST_POSES},
};
use crate::source::{MeshInstance, NodeTree};
use glam::{Affine3A, Mat4, Vec3};
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, f32::consts::FRAC_PI_2};

/// The angle by which a test pose bends every joint, in radians.
const TEST_BEND: f32 = FRAC_PI_2;

/// Where a mesh or a joint is in a figure's bind pose.
#[derive(Clone, Copy)]
struct Placement {
    figure: usize,
    figure_from_own: Affine3A,
}

/// An entry of a mesh's joint table, with the node that moves it in one instance.
struct BoundNode {
    table_index: usize,
    node: usize,
    joint_from_mesh: Affine3A,
}

/// Returns the meshes of each figure.
pub fn find<'a>(
    meshes: &'a mut [ProcessedMesh],
    drawn: &[&MeshInstance],
    nodes: &NodeTree,
) -> Vec<Vec<SkinnedMesh<'a>>> {
    let mut instances: Vec<_> = drawn.iter().filter(|instance| meshes[instance.mesh].is_skinned()).collect();
    // A body comes before its gloves and boots, which have no joint in common.
    instances.sort_by_key(|instance| Reverse(meshes[instance.mesh].geometry.joints.len()));
    let mut figures = Vec::new();
    let mut placed_meshes = FxHashMap::default();
    let mut placed_joints = FxHashMap::<usize, Placement>::default();
    for instance in instances {
        let mesh = &meshes[instance.mesh];
        let joints = bound_nodes(mesh, instance);
        let (placement, _) = placed_meshes.entry(instance.mesh).or_insert_with(|| {
            let by_joint = joints.iter().find_map(|joint| {
                let Placement { figure, figure_from_own } = *placed_joints.get(&joint.node)?;
                let figure_from_own = figure_from_own * joint.joint_from_mesh;
                figure_from_own.is_finite().then_some(Placement { figure, figure_from_own })
            });
            let placement = by_joint.unwrap_or_else(|| {
                figures.push(Vec::new());
                Placement { figure: figures.len() - 1, figure_from_own: Affine3A::IDENTITY }
            });
            (placement, test_poses(&joints, mesh.geometry.joints.len(), nodes))
        });
        for joint in joints {
            let figure_from_own = placement.figure_from_own * joint.joint_from_mesh.inverse();
            placed_joints.entry(joint.node).or_insert(Placement { figure_from_own, ..*placement });
        }
    }
    for (index, mesh) in meshes.iter_mut().enumerate() {
        if let Some((Placement { figure, figure_from_own }, test_poses)) = placed_meshes.remove(&index) {
            figures[figure].push(SkinnedMesh {
                geometry: &mut mesh.geometry,
                batches: mesh.submeshes.iter().map(|submesh| submesh.range.clone()).collect(),
                test_poses,
                figure_from_mesh: figure_from_own,
            });
        }
    }
    figures
}

/// Leaves out the joints that have no node.
fn bound_nodes(mesh: &ProcessedMesh, instance: &MeshInstance) -> Vec<BoundNode> {
    let entries = (1..).zip(mesh.joints.iter().flatten());
    let bound = entries.filter_map(|(table_index, joint): (usize, _)| {
        let joint_from_mesh = Affine3A::from_mat4(Mat4::from_cols_array(&mesh.geometry.joints[table_index]));
        Some(BoundNode { table_index, node: instance.joint_nodes[joint.source_index]?, joint_from_mesh })
    });
    bound.collect()
}

/// Returns the skinning matrices of each entry of a joint table. Each pose bends every joint about one of the mesh's
/// axes, by turns forwards and backwards, and a joint carries those below it.
fn test_poses(joints: &[BoundNode], table_size: usize, nodes: &NodeTree) -> Vec<[Affine3A; TEST_POSES]> {
    let bends_of = |joint: &BoundNode| {
        let pivot = Affine3A::from_translation(joint.joint_from_mesh.inverse().translation.into());
        let angle = if joint.table_index.is_multiple_of(2) { TEST_BEND } else { -TEST_BEND };
        Vec3::AXES.map(|axis| pivot * Affine3A::from_axis_angle(axis, angle) * pivot.inverse())
    };
    let bends: FxHashMap<usize, _> = joints.iter().map(|joint| (joint.node, bends_of(joint))).collect();
    let mut poses = vec![[Affine3A::IDENTITY; TEST_POSES]; table_size];
    for joint in joints {
        for bends in nodes.ancestry(joint.node).filter_map(|node| bends.get(&node)) {
            for (matrix, bend) in poses[joint.table_index].iter_mut().zip(bends) {
                *matrix = *bend * *matrix;
            }
        }
    }
    poses
}
