//! A triangle mesh with the structures that measuring against it needs: face normals, half-edges and a BVH.

use super::{
    bvh::{Aabb, Bvh},
    half_edges::HalfEdges,
    triangle::Triangle,
    triangle_mesh::TriangleMesh,
};
use glam::Vec3A;
use std::cell::OnceCell;

pub struct QueryMesh {
    pub mesh: TriangleMesh,
    /// Each face's unit normal, or zero.
    pub normals: Vec<Vec3A>,
    pub edges: HalfEdges,
    /// Built on demand, since many LODs are never searched.
    bvh: OnceCell<Bvh>,
}

impl QueryMesh {
    pub fn new(mesh: TriangleMesh) -> Self {
        let normals = face_normals(&mesh);
        Self { edges: HalfEdges::new(&mesh, &normals), normals, mesh, bvh: OnceCell::new() }
    }

    /// Moves the vertices. The faces keep their neighbours.
    pub fn place(&mut self, positions: impl Iterator<Item = Vec3A>) {
        self.mesh.positions = positions.map(Vec3A::into).collect();
        self.normals = face_normals(&self.mesh);
        self.bvh.take();
    }

    pub fn bvh(&self) -> &Bvh {
        let bounds = |&face: &[u32; 3]| Aabb::of_triangle(self.mesh.corners(face));
        self.bvh.get_or_init(|| Bvh::new(&self.mesh.faces().iter().map(bounds).collect::<Vec<_>>()))
    }

    pub fn face_count(&self) -> usize {
        self.normals.len()
    }

    #[inline]
    pub fn triangle(&self, face: u32) -> Triangle<'_> {
        self.mesh.triangle(self.mesh.faces()[face as usize])
    }
}

fn face_normals(mesh: &TriangleMesh) -> Vec<Vec3A> {
    mesh.faces().iter().map(|&face| mesh.triangle(face).normal()).collect()
}
