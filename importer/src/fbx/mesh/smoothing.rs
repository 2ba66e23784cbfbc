//! Makes the normals of a mesh that has none, from its smoothing groups or its hard edges.

use crate::fbx::{properties::vector, smoothing_layers};
use glam::DVec3;
use ufbx::Mesh;

/// At a vertex with more distinct masks than this, only equal ones are joined, which bounds the work.
const MAX_MASKS: usize = 64;

/// A number for each face. A face whose number is 0 is flat.
#[derive(Clone, Copy)]
pub enum Smoothing<'a> {
    /// Faces are smoothed together if their masks share a bit, as in 3ds Max.
    Masks(&'a [u32]),
    /// Faces are smoothed together if their numbers are equal, as in OBJ.
    Numbers(&'a [u32]),
}

/// Normals of any length, and an index into them for each corner.
pub struct Normals {
    pub values: Vec<ufbx::Vec3>,
    pub indices: Vec<u32>,
}

/// A corner's share of the normal at its vertex.
struct Share {
    vertex: u32,
    group: u32,
    corner: u32,
    normal: DVec3,
}

/// Returns `None` if neither `smoothing` nor the mesh says what is smooth.
pub fn normals(mesh: &Mesh, smoothing: Option<Smoothing>) -> Option<Normals> {
    let masks =
        smoothing_layers::masks(mesh).filter(|_| mesh.element.scene.metadata.file_format == ufbx::FileFormat::Fbx);
    match smoothing.or(masks.as_deref().map(Smoothing::Masks)) {
        Some(smoothing) => Some(by_groups(mesh, smoothing)),
        None => (!mesh.edge_smoothing.is_empty()).then(|| by_edges(mesh)),
    }
}

fn by_edges(mesh: &Mesh) -> Normals {
    let mut topology = vec![ufbx::TopoEdge::default(); mesh.num_indices];
    ufbx::compute_topology(mesh, &mut topology);
    let mut indices = vec![0; mesh.num_indices];
    let mut values = vec![ufbx::Vec3::default(); ufbx::generate_normal_mapping(mesh, &topology, &mut indices, false)];
    ufbx::compute_normals(mesh, &mesh.vertex_position, &indices, &mut values);
    Normals { values, indices }
}

fn by_groups(mesh: &Mesh, smoothing: Smoothing) -> Normals {
    let (Smoothing::Masks(groups) | Smoothing::Numbers(groups)) = smoothing;
    let mut shares = Vec::with_capacity(mesh.num_indices);
    for (&face, &group) in mesh.faces.iter().zip(groups).filter(|(face, _)| face.num_indices >= 3) {
        let normal = vector(&ufbx::get_weighted_face_normal(&mesh.vertex_position, face)).normalize_or_zero();
        let vertex = |step: u32| mesh.vertex_indices[(face.index_begin + step % face.num_indices) as usize];
        for step in 0..face.num_indices {
            let [before, own, after] =
                [step + face.num_indices - 1, step, step + 1].map(|it| vector(&mesh.vertices[vertex(it) as usize]));
            // Weighting by angle makes the result the same however a polygon was cut into triangles.
            let angle = Some((before - own).angle_between(after - own)).filter(|angle| angle.is_finite());
            shares.push(Share {
                vertex: vertex(step),
                group,
                corner: face.index_begin + step,
                normal: normal * angle.unwrap_or(0.0),
            });
        }
    }
    shares.sort_by_key(|share| (share.vertex, share.group));

    let mut normals = Normals { values: Vec::new(), indices: vec![u32::MAX; mesh.num_indices] };
    for at_vertex in shares.chunk_by(|a, b| a.vertex == b.vertex) {
        let runs = Vec::from_iter(at_vertex.chunk_by(|a, b| a.group == b.group && a.group != 0));
        let sum = |run: &[Share]| run.iter().map(|share| share.normal).sum::<DVec3>();
        for run in &runs {
            let group = run[0].group;
            let DVec3 { x, y, z } = match smoothing {
                Smoothing::Masks(_) if group != 0 && runs.len() <= MAX_MASKS => {
                    runs.iter().filter(|other| other[0].group & group != 0).map(|other| sum(other)).sum()
                }
                _ => sum(run),
            };
            run.iter().for_each(|share| normals.indices[share.corner as usize] = normals.values.len() as u32);
            normals.values.push(ufbx::Vec3 { x, y, z });
        }
    }
    normals
}
