//! Corners into vertices. Collada indexes each input apart; a GPU wants one index for all.

use rustc_hash::FxHashMap;
use vizir_formats::geometry::Geometry;

/// Corners that are equal in all of this share a vertex.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Vertex {
    /// An index into the mesh's positions, which skins and morphs go by.
    pub position: u32,
    pub normal: [i16; 3],
    /// The bits of each coordinate.
    pub uvs: [[u32; 2]; 2],
    pub color: [u8; 4],
}

pub struct Welder {
    pub vertices: Vec<Vertex>,
    /// Where the current batch's vertices start. A batch shares none with another, so each has its own range.
    first: u32,
    /// The batch's first vertex at each position, which settles most corners without hashing.
    by_position: Vec<u32>,
    others: FxHashMap<Vertex, u32>,
}

impl Welder {
    pub fn new(positions: usize) -> Self {
        let by_position = vec![u32::MAX; positions];
        Self { vertices: Vec::with_capacity(positions), first: 0, by_position, others: FxHashMap::default() }
    }

    /// Gives the index of the new batch's first vertex.
    pub fn start_batch(&mut self) -> u32 {
        self.others.clear();
        self.first = self.vertices.len() as u32;
        self.first
    }

    #[inline]
    pub fn index(&mut self, vertex: Vertex) -> u32 {
        let (next, slot) = (self.vertices.len() as u32, &mut self.by_position[vertex.position as usize]);
        let index = if !(self.first..next).contains(slot) {
            *slot = next;
            next
        } else if self.vertices[*slot as usize] == vertex {
            *slot
        } else {
            *self.others.entry(vertex).or_insert(next)
        };
        if index == next {
            self.vertices.push(vertex);
        }
        index
    }

    /// Fills the normals, the first `uv_sets` of UVs and, if asked, the colours.
    pub fn fill(&self, geometry: &mut Geometry, uv_sets: usize, colors: bool) {
        geometry.normals = self.vertices.iter().map(|vertex| vertex.normal).collect();
        for (set, uvs) in geometry.uvs.iter_mut().enumerate().take(uv_sets) {
            *uvs = self.vertices.iter().map(|vertex| vertex.uvs[set].map(f32::from_bits)).collect();
        }
        if colors {
            geometry.colors = self.vertices.iter().map(|vertex| vertex.color).collect();
        }
    }
}
