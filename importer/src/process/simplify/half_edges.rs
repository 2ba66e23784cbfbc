//! How a surface's faces join.
//!
//! Half-edge `3 * face + corner` runs from that corner of the face to the next, so it starts at the index of that number.

use super::surface::Surface;
use glam::Vec3A;

/// Faces whose normals have a lower cosine than this are the two sides of one sheet, and not neighbours.
pub const BACK_TO_BACK: f32 = -0.99;

/// A hub of very many faces is searched no further than this, which bounds the work. Its other edges count as seams.
const MAX_VALENCE: usize = 1024;

/// A half-edge, as seen from the vertex at which it starts.
#[derive(Clone, Copy, Default)]
pub struct Spoke {
    pub edge: u32,
    pub end: u32,
}

pub struct HalfEdges {
    /// For each vertex, where its spokes start.
    starts: Vec<u32>,
    spokes: Vec<Spoke>,
    /// For each half-edge, the one that joins the same vertices the other way. There is none at a border, a hard edge or
    /// a texture's seam. Where several faces share an edge, it is in the one that bends least.
    pub opposites: Vec<Option<u32>>,
}

impl HalfEdges {
    pub fn new(surface: &Surface, normals: &[Vec3A]) -> Self {
        // A counting sort of the half-edges by their first vertex.
        let mut starts = vec![0; surface.positions.len() + 1];
        surface.indices.iter().for_each(|&vertex| starts[vertex as usize] += 1);
        (1..starts.len()).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
        let mut spokes = vec![Spoke::default(); surface.indices.len()];
        let edges = || {
            let of_face = |(&[a, b, c], first): (&[u32; 3], u32)| [(a, b, first), (b, c, first + 1), (c, a, first + 2)];
            surface.triangles().iter().zip((0..).step_by(3)).flat_map(of_face)
        };
        edges().for_each(|(start, end, edge)| {
            starts[start as usize] -= 1;
            spokes[starts[start as usize] as usize] = Spoke { edge, end };
        });
        let mut all = Self { starts, spokes, opposites: vec![None; surface.indices.len()] };
        edges().for_each(|(start, end, edge)| {
            let spokes = all.spokes(end);
            let spokes = &spokes[..spokes.len().min(MAX_VALENCE)];
            let cosine = |other: u32| normals[other as usize / 3].dot(normals[edge as usize / 3]);
            // There is nearly always just one, which this finds with no branch to mispredict.
            let (count, mut best) = spokes.iter().fold((0, 0), |(count, sum), spoke| {
                let is_back = u32::from(spoke.end == start);
                (count + is_back, sum | (is_back * spoke.edge))
            });
            if count > 1 {
                let back = spokes.iter().filter(|spoke| spoke.end == start).map(|spoke| spoke.edge);
                best = back.max_by(|&a, &b| cosine(a).total_cmp(&cosine(b))).unwrap_or_default();
            }
            all.opposites[edge as usize] = (count > 0 && cosine(best) > BACK_TO_BACK).then_some(best);
        });
        all
    }

    #[inline]
    pub fn spokes(&self, vertex: u32) -> &[Spoke] {
        &self.spokes[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    /// The opposite half-edge, if this one is also its opposite.
    #[inline]
    pub fn twin(&self, edge: u32) -> Option<u32> {
        self.opposites[edge as usize].filter(|&other| self.opposites[other as usize] == Some(edge))
    }

    /// The faces beyond a face's edges.
    #[inline]
    pub fn neighbours(&self, face: u32) -> [Option<u32>; 3] {
        let beyond = |corner: usize| self.opposites[3 * face as usize + corner].map(|edge| edge / 3);
        [beyond(0), beyond(1), beyond(2)]
    }
}

/// The half-edge that follows in the same face.
#[inline]
pub fn next(edge: u32) -> u32 {
    if edge % 3 == 2 { edge - 2 } else { edge + 1 }
}
