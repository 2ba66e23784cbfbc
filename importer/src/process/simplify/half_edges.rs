//! The half-edges of a triangle mesh, as directed edges (Campagna, Kobbelt and Seidel, 1998).
//!
//! Half-edge `3 * face + corner` runs from that corner of the face to the next, so it starts at the index of that
//! number.

use super::triangle_mesh::TriangleMesh;
use glam::Vec3A;

/// Faces whose normals have a lower cosine than this are the two sides of one sheet, and not neighbours.
pub const BACK_TO_BACK_COSINE: f32 = -0.99;

/// A vertex of very many faces is searched no further than this, which bounds the work. Its other edges count as seams.
const MAX_VALENCE: usize = 1024;

/// A half-edge, as seen from the vertex at which it starts.
#[derive(Clone, Copy, Default)]
pub struct OutgoingEdge {
    pub edge: u32,
    pub end: u32,
}

pub struct HalfEdges {
    /// For each vertex, where its outgoing half-edges start.
    starts: Vec<u32>,
    outgoing: Vec<OutgoingEdge>,
    /// For each half-edge, the one that joins the same vertices the other way. There is none at a boundary, a hard edge
    /// or a texture's seam. Where several faces share an edge, it is in the one that bends least.
    pub opposites: Vec<Option<u32>>,
}

impl HalfEdges {
    pub fn new(mesh: &TriangleMesh, normals: &[Vec3A]) -> Self {
        // A counting sort of the half-edges by their first vertex.
        let mut starts = vec![0; mesh.positions.len() + 1];
        mesh.indices.iter().for_each(|&vertex| starts[vertex as usize] += 1);
        (1..starts.len()).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
        let mut outgoing = vec![OutgoingEdge::default(); mesh.indices.len()];
        let edges = || {
            let of_face = |(&[a, b, c], first): (&[u32; 3], u32)| [(a, b, first), (b, c, first + 1), (c, a, first + 2)];
            mesh.faces().iter().zip((0..).step_by(3)).flat_map(of_face)
        };
        edges().for_each(|(start, end, edge)| {
            starts[start as usize] -= 1;
            outgoing[starts[start as usize] as usize] = OutgoingEdge { edge, end };
        });
        let mut all = Self { starts, outgoing, opposites: vec![None; mesh.indices.len()] };
        edges().for_each(|(start, end, edge)| {
            let outgoing = all.outgoing(end);
            let outgoing = &outgoing[..outgoing.len().min(MAX_VALENCE)];
            let cosine = |other: u32| normals[other as usize / 3].dot(normals[edge as usize / 3]);
            // There is nearly always just one, which this finds with no branch to mispredict.
            let (count, mut best) = outgoing.iter().fold((0, 0), |(count, sum), candidate| {
                let is_back = u32::from(candidate.end == start);
                (count + is_back, sum | (is_back * candidate.edge))
            });
            if count > 1 {
                let back = outgoing.iter().filter(|candidate| candidate.end == start).map(|candidate| candidate.edge);
                best = back.max_by(|&a, &b| cosine(a).total_cmp(&cosine(b))).unwrap_or_default();
            }
            all.opposites[edge as usize] = (count > 0 && cosine(best) > BACK_TO_BACK_COSINE).then_some(best);
        });
        all
    }

    #[inline]
    pub fn outgoing(&self, vertex: u32) -> &[OutgoingEdge] {
        &self.outgoing[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    /// Returns the opposite half-edge, if this one is also its opposite.
    #[inline]
    pub fn twin(&self, edge: u32) -> Option<u32> {
        self.opposites[edge as usize].filter(|&other| self.opposites[other as usize] == Some(edge))
    }

    /// Returns the faces beyond a face's edges.
    #[inline]
    pub fn neighbours(&self, face: u32) -> [Option<u32>; 3] {
        let beyond = |corner: usize| self.opposites[3 * face as usize + corner].map(|edge| edge / 3);
        [beyond(0), beyond(1), beyond(2)]
    }
}

/// Returns the half-edge that follows in the same face.
#[inline]
pub fn next(edge: u32) -> u32 {
    if edge % 3 == 2 { edge - 2 } else { edge + 1 }
}
