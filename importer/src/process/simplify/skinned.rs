//! LODs for skinned meshes.
//!
//! They are quadric LODs, whose vertices are a subset of the original's and so keep their joints and weights. Each is
//! simplified and measured in a few test poses as well as in the bind pose. The renderer cannot compare posed layers,
//! so the gaps between a figure's meshes, such as a body and its coat, are kept here.

use super::{
    lod_chain::{append_lods, has_lods, lod_chain},
    query_mesh::QueryMesh,
    thickness::{self, TOLERANCE_PER_THICKNESS},
    triangle_mesh::{TEST_POSES, TriangleMesh},
};
use glam::{Affine3A, Vec3A};
use rayon::prelude::*;
use vizir_formats::{
    geometry::{Geometry, Influence},
    scene::{Mesh, Topology},
};

/// The share of the gap between two layers by which each may move.
const TOLERANCE_PER_GAP: f32 = 0.4;

/// One of the meshes of a figure, which follow the same joints.
pub struct SkinnedMesh<'a> {
    pub geometry: &'a mut Geometry,
    /// Ranges that have their vertices to themselves, in the order of their indices.
    pub batches: Vec<Mesh>,
    /// For each entry of the joint table, where each test pose takes a point of the bind pose.
    pub test_poses: Vec<[Affine3A; TEST_POSES]>,
    /// Brings the meshes of a figure together, in the bind pose.
    pub figure_from_mesh: Affine3A,
}

/// A batch of one of a figure's meshes.
struct Part {
    owner: usize,
    range: Mesh,
    mesh: TriangleMesh,
}

/// Appends the LODs of a figure's meshes, but for those with morph targets.
pub fn add_skinned_lods(figure: &mut [SkinnedMesh]) {
    let mut parts = Vec::new();
    for (owner, skinned) in figure.iter().enumerate() {
        for range in skinned.batches.iter().filter(|it| it.topology == Topology::TriangleList && it.batch_count > 0) {
            let mut mesh = TriangleMesh::from_batch(skinned.geometry, range);
            bend(&mut mesh, skinned.geometry, &skinned.test_poses);
            parts.push(Part { owner, range: range.clone(), mesh });
        }
    }
    if parts.len() > 1 {
        keep_layers_apart(figure, &mut parts);
    }
    parts.retain(|part| {
        let is_finite = part.mesh.skin.iter().all(|vertex| vertex.posed.as_flattened().iter().all(|it| it.is_finite()));
        is_finite && has_lods(&part.range) && figure[part.owner].geometry.morphs.is_empty()
    });
    let chains: Vec<_> = parts.par_iter_mut().map(|part| lod_chain(std::mem::take(&mut part.mesh), false)).collect();
    for (part, chain) in parts.iter().zip(chains) {
        append_lods(figure[part.owner].geometry, &part.range, chain);
    }
}

/// Works out where each vertex is in the test poses, by linear blend skinning.
fn bend(mesh: &mut TriangleMesh, geometry: &Geometry, test_poses: &[[Affine3A; TEST_POSES]]) {
    for (vertex, &position) in mesh.skin.iter_mut().zip(&mesh.positions) {
        vertex.posed = std::array::from_fn(|pose| {
            let pull = |Influence { joint, weight }| {
                test_poses[usize::from(joint)][pose].transform_point3a(position.into()) * weight as f32
            };
            geometry.influences(vertex.original).map(pull).sum::<Vec3A>().into()
        });
    }
}

/// Sets each part's tolerances by its distance from the next surface of the whole figure.
fn keep_layers_apart(figure: &[SkinnedMesh], parts: &mut [Part]) {
    let mut whole = TriangleMesh::default();
    for Part { owner, mesh, .. } in &*parts {
        let first = whole.positions.len() as u32;
        let place = |&position: &[f32; 3]| figure[*owner].figure_from_mesh.transform_point3(position.into()).to_array();
        whole.positions.extend(mesh.positions.iter().map(place));
        whole.attributes.extend(&mesh.attributes);
        whole.indices.extend(mesh.indices.iter().map(|index| index + first));
    }
    let Some(metric) = whole.error_metric() else { return };
    let mut tolerances = thickness::measure(&QueryMesh::new(whole), &[], metric.epsilon()).tolerances.into_iter();
    for Part { owner, mesh, .. } in parts {
        let basis = figure[*owner].figure_from_mesh.matrix3;
        let scale = basis.x_axis.length().max(basis.y_axis.length()).max(basis.z_axis.length());
        for (own, of_whole) in mesh.tolerances.iter_mut().zip(&mut tolerances) {
            *own = of_whole * (TOLERANCE_PER_GAP / TOLERANCE_PER_THICKNESS) / scale;
        }
    }
}
