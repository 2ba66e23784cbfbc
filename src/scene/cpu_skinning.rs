//! A geometry's vertices as the morph weights and joints of its model shape them.

use super::graph::{Graph, NodeId};
use glam::{DAffine3, DVec3, I16Vec3, Mat4, Vec3};
use vizir_formats::{geometry::Geometry, scene::Kind};

/// Whether a skin or a morph can move its vertices.
pub fn is_deformable(geometry: &Geometry) -> bool {
    !geometry.joint_indices.is_empty() || !geometry.morphs.is_empty()
}

pub struct Posed {
    pub points: Vec<DVec3>,
    /// Of any length. There are none unless they were asked for.
    pub normals: Vec<DVec3>,
}

impl Posed {
    pub fn new(geometry: &Geometry, graph: &Graph, model: NodeId, with_normals: bool) -> Self {
        let points = geometry.positions.iter().map(|&it| Vec3::from(it).into()).collect();
        let normals = geometry.normals.iter().take_while(|_| with_normals);
        let mut streams: [Vec<DVec3>; 2] =
            [points, normals.map(|&it| I16Vec3::from(it).as_dvec3() / 32767.0).collect()];
        let weights = if let Kind::Model(stated) = &graph[model].kind { &stated.morphs[..] } else { &[] };
        for set in weights {
            for morph in geometry.morphs.iter().filter(|morph| morph.name == set.target) {
                for (stream, shifts) in streams.iter_mut().zip(&morph.differences).filter(|(it, _)| !it.is_empty()) {
                    for (&at, &shift) in morph.vertices.iter().zip(shifts) {
                        stream[at as usize] += Vec3::from(shift).as_dvec3() * set.weight;
                    }
                }
            }
        }
        let (model_from_world, mut matrices) = (graph[model].world().inverse(), vec![DAffine3::IDENTITY; 256]);
        for (_, node) in graph.subtree(model) {
            if let Kind::Joint(index @ ..256) = node.kind {
                let inverse_bind = geometry.joints.get(index as usize).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
                matrices[index as usize] =
                    model_from_world * *node.world() * DAffine3::from_mat4(inverse_bind.as_dmat4());
            }
        }
        for (stream, apply) in streams.iter_mut().zip([DAffine3::transform_point3, DAffine3::transform_vector3]) {
            for (index, (vector, joints)) in stream.iter_mut().zip(&geometry.joint_indices).enumerate() {
                let pulls = joints.iter().zip(geometry.weights.get(index).unwrap_or(&[255, 0, 0, 0]));
                let pulled = |(&joint, &weight): (&u8, &u8)| {
                    apply(&matrices[usize::from(joint)], *vector) * (f64::from(weight) / 255.0)
                };
                *vector = pulls.map(pulled).sum();
            }
        }
        let [points, normals] = streams;
        Self { points, normals }
    }
}
