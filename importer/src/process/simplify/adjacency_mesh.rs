//! An editable triangle mesh that knows the faces around each position.
//!
//! Along a UV seam or a hard edge, several vertices (wedges) share a position. They share a *position id* too, which is
//! the number of the first of them.

use super::triangle_mesh::{TriangleMesh, unique_edges};

#[derive(Clone)]
pub struct AdjacencyMesh {
    /// The vertices alone, without indices.
    pub vertices: TriangleMesh,
    /// For each vertex.
    pub position_ids: Vec<u32>,
    /// The vertices of each face. Removed faces stay in the list.
    pub faces: Vec<[u32; 3]>,
    is_live: Vec<bool>,
    /// The live faces at each position id.
    adjacent_faces: Vec<Vec<u32>>,
    face_count: usize,
}

impl AdjacencyMesh {
    /// Degenerate triangles are left out.
    pub fn new(source: &TriangleMesh) -> Self {
        let mut mesh = Self {
            vertices: TriangleMesh { indices: Vec::new(), ..source.clone() },
            position_ids: source.position_ids(),
            faces: source.faces().into(),
            is_live: vec![false; source.faces().len()],
            adjacent_faces: vec![Vec::new(); source.positions.len()],
            face_count: 0,
        };
        for (face, &corners) in (0..).zip(source.faces()) {
            let [a, b, c] = mesh.position_ids_of(face);
            if a != b && b != c && c != a {
                mesh.insert_face(face, corners);
            }
        }
        mesh
    }

    pub fn face_count(&self) -> usize {
        self.face_count
    }

    fn live_faces(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.is_live).filter_map(|(face, is_live)| is_live.then_some(face))
    }

    pub fn faces_at(&self, position_id: u32) -> &[u32] {
        &self.adjacent_faces[position_id as usize]
    }

    #[inline]
    fn position_ids_of(&self, face: u32) -> [u32; 3] {
        let [a, b, c] = self.faces[face as usize];
        [self.position_ids[a as usize], self.position_ids[b as usize], self.position_ids[c as usize]]
    }

    /// Returns a face's vertices, starting with the one at a position, if it has one there.
    #[inline]
    pub fn vertices_from(&self, face: u32, position_id: u32) -> Option<[u32; 3]> {
        let corners = self.faces[face as usize];
        let first = self.position_ids_of(face).iter().position(|&id| id == position_id)?;
        Some([corners[first], corners[(first + 1) % 3], corners[(first + 2) % 3]])
    }

    /// Returns whether an edge joins two position ids.
    pub fn has_edge(&self, edge: [u32; 2]) -> bool {
        let [from, to] = edge;
        self.faces_at(from).iter().any(|&face| self.position_ids_of(face).contains(&to))
    }

    /// Returns whether the mesh is of one piece.
    pub fn is_connected(&self) -> bool {
        let mut is_unreached = self.is_live.clone();
        let mut pending: Vec<u32> = self.live_faces().take(1).collect();
        while let Some(face) = pending.pop() {
            if std::mem::take(&mut is_unreached[face as usize]) {
                pending.extend(self.position_ids_of(face).iter().flat_map(|&id| self.faces_at(id)));
            }
        }
        !is_unreached.contains(&true)
    }

    /// Returns each edge once, as two position ids.
    pub fn edges(&self) -> Vec<[u32; 2]> {
        unique_edges(self.live_faces().map(|face| self.position_ids_of(face)))
    }

    /// Like [`AdjacencyMesh::edges`], for those that end at a position id.
    pub fn edges_at(&self, position_id: u32) -> Vec<[u32; 2]> {
        let mut edges = unique_edges(self.faces_at(position_id).iter().map(|&face| self.position_ids_of(face)));
        edges.retain(|edge| edge.contains(&position_id));
        edges
    }

    /// The face must be live.
    pub fn remove_face(&mut self, face: u32) {
        for id in self.position_ids_of(face) {
            self.adjacent_faces[id as usize].retain(|&other| other != face);
        }
        self.is_live[face as usize] = false;
        self.face_count -= 1;
    }

    /// The face must not be live.
    pub fn insert_face(&mut self, face: u32, corners: [u32; 3]) {
        self.faces[face as usize] = corners;
        for id in self.position_ids_of(face) {
            self.adjacent_faces[id as usize].push(face);
        }
        self.is_live[face as usize] = true;
        self.face_count += 1;
    }

    pub fn to_triangle_mesh(&self) -> TriangleMesh {
        self.vertices.with_triangles(self.live_faces().flat_map(|face| self.faces[face as usize]).collect())
    }
}
