//! Packs the meshes that do not deform into one geometry, so that the renderer draws them from one buffer.

use super::{mesh::ProcessedMesh, simplify::InstancedBatch};
use crate::source::MeshInstance;
use vizir_formats::geometry::Geometry;

/// Takes the geometry of each rigid mesh that is drawn, and moves its submeshes to their ranges in the result.
pub fn rigid_meshes(meshes: &mut [ProcessedMesh], drawn: &[&MeshInstance]) -> (Geometry, Vec<InstancedBatch>) {
    let mut parts = Vec::new();
    let mut batches = Vec::new();
    let mut first_index = 0;
    let mut first_vertex = 0;
    for instance in drawn {
        let mesh = &mut meshes[instance.mesh];
        let is_packed = mesh.geometry.indices.is_empty();
        if is_packed || mesh.is_deformable() {
            continue;
        }
        for range in mesh.submeshes.iter_mut().map(|submesh| &mut submesh.range) {
            range.batch_start += first_index;
            range.vertices = range.vertices.map(|vertex| vertex + first_vertex);
            batches.push(InstancedBatch { range: range.clone(), instances: mesh.drawn_instances });
        }
        first_index += mesh.geometry.indices.len() as u32;
        first_vertex += mesh.geometry.positions.len() as u32;
        parts.push(std::mem::take(&mut mesh.geometry));
    }
    (concatenate(&parts), batches)
}

fn concatenate(parts: &[Geometry]) -> Geometry {
    let mut indices = Vec::with_capacity(parts.iter().map(|part| part.indices.len()).sum());
    let mut first_vertex = 0;
    for part in parts {
        indices.extend(part.indices.iter().map(|index| index + first_vertex));
        first_vertex += part.positions.len() as u32;
    }
    Geometry {
        positions: concatenate_stream(parts, |part| &part.positions, [0.0; 3]),
        normals: concatenate_stream(parts, |part| &part.normals, [0; 3]),
        tangents: concatenate_stream(parts, |part| &part.tangents, [0; 3]),
        bitangents: concatenate_stream(parts, |part| &part.bitangents, [0; 3]),
        uvs: std::array::from_fn(|set| concatenate_stream(parts, |part| &part.uvs[set], [0.0; 2])),
        colors: concatenate_stream(parts, |part| &part.colors, [u8::MAX; 4]),
        indices,
        ..Geometry::default()
    }
}

/// A stream that only some parts have is padded for the others.
fn concatenate_stream<T: Copy>(parts: &[Geometry], stream: impl Fn(&Geometry) -> &Vec<T>, padding: T) -> Vec<T> {
    if parts.iter().all(|part| stream(part).is_empty()) {
        return Vec::new();
    }
    let mut values = Vec::with_capacity(parts.iter().map(|part| part.positions.len()).sum());
    for part in parts {
        values.extend(stream(part));
        values.extend(std::iter::repeat_n(padding, part.positions.len() - stream(part).len()));
    }
    values
}
