//! Triangle meshes as ranges of a geometry, and the vertex attributes at points of their triangles.

use super::{
    bounds::Aabb,
    texture::{Footprint, linear_from_srgb8},
};
use glam::{I16Vec3, Vec2, Vec3A, Vec4};
use std::{
    ops::{Add, Mul, Range},
    sync::Arc,
};
use vizir_formats::{
    geometry::Geometry,
    scene::{Mesh as MeshDesc, Topology},
};

/// The triangles of a range of a geometry's indices, in the mesh's own space. A clone shares the geometry.
#[derive(Clone)]
pub struct Mesh {
    pub geometry: Arc<Geometry>,
    /// The range of the geometry's indices that the mesh draws.
    pub range: Range<usize>,
}

/// Equal for the instances of one mesh, for as long as its geometry is held.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshKey {
    geometry_address: usize,
    start: usize,
    end: usize,
}

impl Mesh {
    /// Returns what rays, the ray tracer and the baker see of a mesh node: `None` unless it has triangles at full
    /// detail.
    pub fn full_detail(desc: &MeshDesc, geometry: &Arc<Geometry>) -> Option<Self> {
        let start = desc.batch_start as usize;
        let has_triangles = desc.topology == Topology::TriangleList && desc.batch_count >= 3;
        (has_triangles && desc.lod_level == 0)
            .then(|| Self { geometry: geometry.clone(), range: start..start + desc.batch_count as usize })
    }

    pub fn key(&self) -> MeshKey {
        MeshKey { geometry_address: Arc::as_ptr(&self.geometry).addr(), start: self.range.start, end: self.range.end }
    }

    /// Returns the vertex indices of each triangle, counter-clockwise from its front.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        self.geometry.indices[self.range.clone()].as_chunks().0
    }

    /// Returns the positions of a triangle's vertices.
    #[inline]
    pub fn positions(&self, triangle: usize) -> [Vec3A; 3] {
        self.triangles()[triangle].map(|vertex| self.geometry.positions[vertex as usize].into())
    }

    /// Returns the box around its triangles. It visits them all.
    pub fn bounds(&self) -> Aabb {
        let vertices = self.triangles().as_flattened().iter();
        vertices.map(|&vertex| Vec3A::from(self.geometry.positions[vertex as usize]).as_dvec3()).collect()
    }

    /// Returns the box around all its geometry's vertices.
    pub fn vertex_bounds(&self) -> Aabb {
        self.geometry.positions.iter().map(|&position| Vec3A::from(position).as_dvec3()).collect()
    }

    /// Returns whether a skin or a morph can move its vertices.
    pub fn is_deformable(&self) -> bool {
        is_deformable(&self.geometry)
    }

    #[inline]
    pub fn point(&self, triangle: usize, barycentrics: Vec3A) -> MeshPoint<'_> {
        let vertices = self.triangles()[triangle];
        MeshPoint { geometry: &self.geometry, vertices, barycentrics, footprint: [Vec2::ZERO; 2] }
    }
}

/// A point of a triangle.
#[derive(Clone, Copy)]
pub struct MeshPoint<'a> {
    pub geometry: &'a Geometry,
    pub vertices: [u32; 3],
    /// The weight of each vertex.
    pub barycentrics: Vec3A,
    /// The axes of the ellipse over which textures are filtered, as changes of the second and third barycentric
    /// coordinates. With zeros, the finest mip level is read.
    pub footprint: [Vec2; 2],
}

impl MeshPoint<'_> {
    /// Interpolates one value for each vertex.
    #[inline]
    pub fn interpolate<T: Mul<f32, Output = T> + Add<Output = T>>(&self, [a, b, c]: [T; 3]) -> T {
        a * self.barycentrics.x + b * self.barycentrics.y + c * self.barycentrics.z
    }

    /// Returns the vertices' values in a stream, or zeros if the geometry lacks it.
    #[inline]
    fn values<T: Copy + Default>(&self, stream: &[T]) -> [T; 3] {
        self.vertices.map(|vertex| stream.get(vertex as usize).copied().unwrap_or_default())
    }

    #[inline]
    pub fn vertex_positions(&self) -> [Vec3A; 3] {
        self.values(&self.geometry.positions).map(Vec3A::from)
    }

    /// Returns the vertices' normals, of any length. A vertex that is not lit has zero.
    #[inline]
    pub fn vertex_normals(&self) -> [Vec3A; 3] {
        self.values(&self.geometry.normals).map(|normal| I16Vec3::from(normal).as_vec3a())
    }

    /// Returns the vertices' unit tangents and bitangents, which are zero if it has none. Of the stored bitangent only the
    /// side counts, as on the GPU.
    pub fn vertex_tangent_frames(&self) -> [[Vec3A; 2]; 3] {
        let Geometry { normals, tangents, bitangents, .. } = self.geometry;
        let [normals, tangents, bitangents] = [normals, tangents, bitangents]
            .map(|stream| self.values(stream).map(|packed| I16Vec3::from(packed).as_vec3a().normalize_or_zero()));
        [0, 1, 2].map(|vertex| {
            let across = normals[vertex].cross(tangents[vertex]);
            [tangents[vertex], if across.dot(bitangents[vertex]) < 0.0 { -across } else { across }]
        })
    }

    /// Returns the vertices' UVs in set 0 or 1.
    #[inline]
    pub fn vertex_uvs(&self, set: usize) -> [Vec2; 3] {
        self.values(&self.geometry.uvs[set]).map(Vec2::from)
    }

    /// Returns what it covers of a texture on which its vertices have these UVs, with v running up.
    #[inline]
    pub fn texture_footprint(&self, vertex_uvs: [Vec2; 3]) -> Footprint {
        let [a, b, c] = vertex_uvs.map(|uv| uv.with_y(1.0 - uv.y));
        let axes = self.footprint.map(|axis| (b - a) * axis.x + (c - a) * axis.y);
        Footprint { uv: self.interpolate([a, b, c]), axes }
    }

    /// Returns the vertex colour in linear light, with straight alpha; white if the geometry has none.
    pub fn color(&self) -> Vec4 {
        if self.geometry.colors.is_empty() {
            return Vec4::ONE;
        }
        self.interpolate(self.values(&self.geometry.colors).map(linear_from_srgb8))
    }
}

/// Returns whether a geometry has a skin or morph targets.
pub fn is_deformable(geometry: &Geometry) -> bool {
    !geometry.joint_indices.is_empty() || !geometry.morphs.is_empty()
}
