//! An indexed triangle mesh: one batch of a geometry, or one of its LODs.

use super::{
    error_metric::{ErrorMetric, SHADING_WEIGHT},
    triangle::{Attributes, Triangle, Vertex},
};
use crate::{process::gather::gather, source::MAX_UV_SETS};
use glam::{I16Vec3, U8Vec4, Vec2, Vec3, Vec3A};
use vizir_formats::{geometry::Geometry, scene::Mesh};

/// How many poses a skinned mesh's LODs are measured in, besides the bind pose.
pub const TEST_POSES: usize = 3;

/// What a vertex of a skinned mesh has besides.
#[derive(Clone, Copy)]
pub struct SkinVertex {
    /// The vertex of the geometry whose joints and weights it has.
    pub original: usize,
    /// Its position in each test pose.
    pub posed: [[f32; 3]; TEST_POSES],
}

#[derive(Clone, Default)]
pub struct TriangleMesh {
    pub positions: Vec<[f32; 3]>,
    pub attributes: Vec<Attributes>,
    /// For each vertex, whether it must not move.
    pub locks: Vec<bool>,
    /// For each vertex, how far the faces around it may move.
    pub tolerances: Vec<f32>,
    /// For each vertex, or empty if the mesh is rigid.
    pub skin: Vec<SkinVertex>,
    /// The tangent and bitangent of each vertex, or empty if the geometry has none. A vertex that moves keeps them, and
    /// the shader squares them with its new normal.
    pub tangent_frames: Vec<[[i16; 3]; 2]>,
    pub indices: Vec<u32>,
}

impl TriangleMesh {
    /// Copies a batch, which must have its range of vertices to itself. Degenerate triangles are left out.
    pub fn from_batch(geometry: &Geometry, batch: &Mesh) -> Self {
        let [first, last] = batch.vertices.map(|vertex| vertex as usize);
        let positions = &geometry.positions[first..=last];
        let indices = &geometry.indices[batch.batch_start as usize..][..batch.batch_count as usize];
        let mut kept = Vec::with_capacity(indices.len());
        for &[a, b, c] in indices.as_chunks().0 {
            let face = [a - first as u32, b - first as u32, c - first as u32];
            let [a, b, c] = corners(positions, face);
            if a != b && b != c && c != a {
                kept.extend(widest_corner_first(positions, face));
            }
        }
        let used = renumber(&mut kept, positions.len());
        let attributes = |&vertex: &u32| {
            let vertex = first + vertex as usize;
            let normal = I16Vec3::from(geometry.normals.get(vertex).copied().unwrap_or_default());
            Attributes {
                normal: normal.as_vec3().normalize_or_zero().into(),
                color: U8Vec4::from(geometry.colors.get(vertex).copied().unwrap_or_default()).as_vec4() / 255.0,
                uvs: geometry.uvs.each_ref().map(|uvs| uvs.get(vertex).copied().unwrap_or_default().into()),
            }
        };
        let skin = |&vertex: &u32| {
            let vertex = first + vertex as usize;
            let posed = [geometry.positions[vertex]; TEST_POSES];
            (!geometry.joint_indices.is_empty()).then_some(SkinVertex { original: vertex, posed })
        };
        let tangent_frame = |&vertex: &u32| {
            let vertex = first + vertex as usize;
            Some([*geometry.tangents.get(vertex)?, *geometry.bitangents.get(vertex)?])
        };
        Self {
            positions: gather(positions, &used),
            attributes: used.iter().map(attributes).collect(),
            locks: vec![false; used.len()],
            tolerances: vec![f32::INFINITY; used.len()],
            skin: used.iter().map_while(skin).collect(),
            tangent_frames: used.iter().map_while(tangent_frame).collect(),
            indices: kept,
        }
    }

    /// Appends the vertices to the streams that the geometry has, and the triangles to its coarse indices.
    pub fn append_to(&self, geometry: &mut Geometry) {
        fn extend<T>(stream: &mut Vec<T>, values: impl Iterator<Item = T>) {
            if !stream.is_empty() {
                stream.extend(values);
            }
        }
        let first = geometry.positions.len() as u32;
        geometry.lod_indices.extend(self.indices.iter().map(|index| index + first));
        geometry.positions.extend(&self.positions);
        self.skin.iter().for_each(|vertex| geometry.push_influences_of(vertex.original));
        geometry.tangents.extend(self.tangent_frames.iter().map(|[tangent, _]| tangent));
        geometry.bitangents.extend(self.tangent_frames.iter().map(|[_, bitangent]| bitangent));
        let vertices = || self.attributes.iter();
        extend(&mut geometry.normals, vertices().map(|vertex| (vertex.normal * 32767.0).as_i16vec3().into()));
        extend(&mut geometry.colors, vertices().map(|vertex| (vertex.color * 255.0).round().as_u8vec4().into()));
        for (set, uvs) in geometry.uvs.iter_mut().enumerate() {
            extend(uvs, vertices().map(|vertex| vertex.uvs[set].into()));
        }
    }

    /// Rotates each triangle to start at its widest corner, from which a sliver loses least to rounding.
    pub fn rotate_triangles(&self, indices: &mut [u32]) {
        for face in indices.as_chunks_mut().0 {
            *face = widest_corner_first(&self.positions, *face);
        }
    }

    /// Returns the mesh of these triangles, [rotated](Self::rotate_triangles), with only the vertices that they use.
    pub fn with_triangles(&self, mut indices: Vec<u32>) -> Self {
        self.rotate_triangles(&mut indices);
        let used = renumber(&mut indices, self.positions.len());
        Self {
            positions: gather(&self.positions, &used),
            attributes: gather(&self.attributes, &used),
            locks: gather(&self.locks, &used),
            tolerances: gather(&self.tolerances, &used),
            skin: gather(&self.skin, &used),
            tangent_frames: gather(&self.tangent_frames, &used),
            indices,
        }
    }

    /// Returns a skinned mesh in each test pose, as a rigid one that may move by any distance.
    pub fn in_test_poses(&self) -> impl Iterator<Item = Self> {
        (0..TEST_POSES).filter(|_| !self.skin.is_empty()).map(|pose| Self {
            positions: self.skin.iter().map(|vertex| vertex.posed[pose]).collect(),
            tolerances: vec![f32::INFINITY; self.skin.len()],
            skin: Vec::new(),
            ..self.clone()
        })
    }

    /// Returns for each vertex the first vertex at the same position.
    pub fn position_ids(&self) -> Vec<u32> {
        meshopt::generate_position_remap_decoder(&self.positions)
    }

    /// Locks these vertices, and all others at their positions.
    pub fn lock(&mut self, vertices: &[u32]) {
        if vertices.is_empty() {
            return;
        }
        let position_ids = self.position_ids();
        for &vertex in vertices {
            self.locks[position_ids[vertex as usize] as usize] = true;
        }
        self.locks = gather(&self.locks, &position_ids);
    }

    #[inline]
    pub fn faces(&self) -> &[[u32; 3]] {
        self.indices.as_chunks().0
    }

    #[inline]
    pub fn position(&self, vertex: u32) -> Vec3A {
        self.positions[vertex as usize].into()
    }

    #[inline]
    pub fn vertex(&self, vertex: u32) -> Vertex<'_> {
        Vertex { position: self.position(vertex), attributes: &self.attributes[vertex as usize] }
    }

    #[inline]
    pub fn corners(&self, vertices: [u32; 3]) -> [Vec3A; 3] {
        corners(&self.positions, vertices)
    }

    #[inline]
    pub fn triangle(&self, vertices: [u32; 3]) -> Triangle<'_> {
        let [a, b, c] = vertices;
        Triangle::new(self.vertex(a), self.vertex(b), self.vertex(c))
    }

    /// Returns how far a face may move.
    #[inline]
    pub fn tolerance(&self, face: u32) -> f32 {
        let [a, b, c] = self.faces()[face as usize];
        self.tolerances[a as usize].min(self.tolerances[b as usize]).min(self.tolerances[c as usize])
    }

    /// Returns `None` if the mesh is so small or large that products of its lengths do not fit in an `f32`.
    pub fn error_metric(&self) -> Option<ErrorMetric> {
        let radius = Some(self.radius()).filter(|radius| (1e-6..1e8).contains(radius))?;
        Some(ErrorMetric { radius, uv_sets: self.uv_set_count(), shading_weight: SHADING_WEIGHT })
    }

    fn uv_set_count(&self) -> usize {
        let is_used = |set: usize| self.attributes.iter().any(|vertex| vertex.uvs[set] != Vec2::ZERO);
        (0..MAX_UV_SETS).rposition(is_used).map_or(0, |set| set + 1)
    }

    /// Returns half the longest side of the bounding box.
    fn radius(&self) -> f32 {
        let points = self.positions.iter().map(|&position| Vec3::from(position));
        (points.clone().fold(Vec3::MIN, Vec3::max) - points.fold(Vec3::MAX, Vec3::min)).max_element() / 2.0
    }
}

/// Returns each edge of some faces once, sorted, with its lower end first.
pub fn unique_edges(faces: impl Iterator<Item = [u32; 3]>) -> Vec<[u32; 2]> {
    let sides = faces.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut edges: Vec<_> = sides.map(|[from, to]| [from.min(to), from.max(to)]).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

#[inline]
fn corners(positions: &[[f32; 3]], face: [u32; 3]) -> [Vec3A; 3] {
    let [a, b, c] = face;
    [positions[a as usize].into(), positions[b as usize].into(), positions[c as usize].into()]
}

#[inline]
fn widest_corner_first(positions: &[[f32; 3]], face: [u32; 3]) -> [u32; 3] {
    let [a, b, c] = corners(positions, face);
    let widest = Vec3::new(b.distance_squared(c), c.distance_squared(a), a.distance_squared(b)).max_position();
    let [a, b, c] = face;
    [[a, b, c], [b, c, a], [c, a, b]][widest]
}

/// Numbers the vertices in the order of their first use, and returns the old number of each.
fn renumber(indices: &mut [u32], vertex_count: usize) -> Vec<u32> {
    let mut new_numbers = vec![u32::MAX; vertex_count];
    let mut used = Vec::new();
    for index in indices {
        let new_number = &mut new_numbers[*index as usize];
        if *new_number == u32::MAX {
            *new_number = used.len() as u32;
            used.push(*index);
        }
        *index = *new_number;
    }
    used
}
