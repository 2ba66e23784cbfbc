//! Welds corners into vertices. A source mesh indexes each attribute apart, and a GPU wants one index for all.

use super::normals;
use crate::source::{MAX_UV_SETS, MeshShape, Primitive};
use glam::DVec3;
use rustc_hash::FxHashMap;
use vizir_formats::{
    geometry::Geometry,
    scene::{Mesh, Topology},
};

pub struct WeldedMesh {
    /// Its indices, and every stream but the positions.
    pub geometry: Geometry,
    /// One for each primitive.
    pub submeshes: Vec<Submesh>,
    /// For each vertex, its index into the shape's positions, which skins and morph targets go by.
    pub position_indices: Vec<u32>,
}

/// A primitive's part of a geometry. It shares no vertex with another, so each has its own range of them.
pub struct Submesh {
    /// It has no material yet.
    pub range: Mesh,
    pub has_colors: bool,
}

/// Corners that are equal in all of this share a vertex.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Vertex {
    position: u32,
    normal: [i16; 3],
    /// The bits of each coordinate.
    uvs: [[u32; 2]; MAX_UV_SETS],
    color: [u8; 4],
}

/// The shape must have been validated.
pub fn weld(shape: &MeshShape) -> WeldedMesh {
    let MeshShape { positions, primitives, .. } = shape;
    let mut welder = Welder {
        vertices: Vec::with_capacity(positions.len()),
        indices: Vec::with_capacity(primitives.iter().map(|primitive| primitive.positions.indices.len()).sum()),
        first_vertex: 0,
        first_at_position: vec![u32::MAX; positions.len()],
        others: FxHashMap::default(),
    };
    let submeshes: Vec<Submesh> = primitives.iter().map(|primitive| welder.add(primitive, positions)).collect();

    let Welder { vertices, indices, .. } = welder;
    let normals = vertices.iter().map(|vertex| vertex.normal).collect();
    let mut geometry = Geometry { indices, normals, ..Geometry::default() };
    let uv_set_count = primitives.iter().map(|primitive| primitive.uv_sets.len()).max().unwrap_or(0);
    for (set, uvs) in geometry.uvs.iter_mut().enumerate().take(uv_set_count) {
        *uvs = vertices.iter().map(|vertex| vertex.uvs[set].map(f32::from_bits)).collect();
    }
    if submeshes.iter().any(|submesh| submesh.has_colors) {
        geometry.colors = vertices.iter().map(|vertex| vertex.color).collect();
    }
    WeldedMesh { geometry, submeshes, position_indices: vertices.iter().map(|vertex| vertex.position).collect() }
}

struct Welder {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    /// Where the current primitive's vertices start.
    first_vertex: u32,
    /// The primitive's first vertex at each position, which finds most corners' vertices without hashing.
    first_at_position: Vec<u32>,
    others: FxHashMap<Vertex, u32>,
}

impl Welder {
    fn add(&mut self, primitive: &Primitive, positions: &[DVec3]) -> Submesh {
        self.others.clear();
        self.first_vertex = self.vertices.len() as u32;
        let batch_start = self.indices.len() as u32;
        let corners = &*primitive.positions.indices;
        let mut generated_normals = None;
        for (corner, &position) in corners.iter().enumerate() {
            let mut vertex = Vertex {
                position,
                normal: primitive.normals.as_ref().map_or([0; 3], |normals| normals.at(corner)),
                color: primitive.colors.as_ref().map_or([u8::MAX; 4], |colors| colors.at(corner)),
                ..Vertex::default()
            };
            if vertex.normal == [0; 3] && primitive.topology == Topology::TriangleList {
                vertex.normal = generated_normals.get_or_insert_with(|| normals::generate(corners, positions))[corner];
            }
            for (uv, uvs) in vertex.uvs.iter_mut().zip(&primitive.uv_sets) {
                *uv = uvs.at(corner).map(f32::to_bits);
            }
            let index = self.index_of(vertex);
            self.indices.push(index);
        }
        let range = Mesh {
            batch_start,
            batch_count: corners.len() as u32,
            vertices: [self.first_vertex, self.vertices.len() as u32 - 1],
            topology: primitive.topology,
            ..Mesh::default()
        };
        Submesh { range, has_colors: primitive.colors.is_some() }
    }

    #[inline]
    fn index_of(&mut self, vertex: Vertex) -> u32 {
        let next = self.vertices.len() as u32;
        let first = &mut self.first_at_position[vertex.position as usize];
        let index = if !(self.first_vertex..next).contains(first) {
            *first = next;
            next
        } else if self.vertices[*first as usize] == vertex {
            *first
        } else {
            *self.others.entry(vertex).or_insert(next)
        };
        if index == next {
            self.vertices.push(vertex);
        }
        index
    }
}
