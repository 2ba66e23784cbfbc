//! Meshes a chunk, with hidden-face culling by occupancy bitmasks. The facets of a face are merged where all of them show
//! and look alike. Faces of different blocks are not merged, since each block has its own shade and seams.

use super::{
    face_templates::{Corner, FaceTemplate, FacetTemplate, TEMPLATES},
    hexagon::Cut,
    materials::{Appearance, Materials},
};
use bytemuck::{Pod, Zeroable};
use glam::{IVec2, IVec3, ivec2, ivec3};
use std::sync::Arc;
use vizir_formats::region::{
    self, Block, Region, SIDE, SLAB_LAYERS,
    lattice::{Cell, KINDS},
};

/// Added to positions, in sixths, since chisels reach back past their knots.
pub const OFFSET: IVec3 = ivec3(6, 6, 0);

/// The unit of meshing: one slab of one cut.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Chunk {
    pub cut: Cut,
    pub slab: i32,
}

/// The fields are explained in `blocks.shader`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [u8; 4],
    normal: [i8; 4],
    color: [u8; 4],
    coat: [u8; 4],
    edges: [u8; 4],
}

#[derive(Default)]
pub struct Faces {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

/// A chunk's faces in four lists, whose indices have the bits [`TRANSLUCENT`] and [`FALLING`].
pub type ChunkMesh = [Faces; 4];
pub const TRANSLUCENT: usize = 1;
pub const FALLING: usize = 2;

/// A region and the eight around it, row by row.
pub struct Neighbourhood([Arc<Region>; 9]);

impl Neighbourhood {
    fn steps() -> impl Iterator<Item = IVec2> {
        (-1..=1).flat_map(|b| (-1..=1).map(move |a| ivec2(a, b)))
    }

    /// `region_at` gets the step from the middle to each region. Returns `None` if it does for any.
    pub fn gather(region_at: impl FnMut(IVec2) -> Option<Arc<Region>>) -> Option<Self> {
        Self::steps().map(region_at).collect::<Option<Vec<_>>>()?.try_into().ok().map(Self)
    }

    #[inline]
    fn at(&self, step: IVec2) -> &Region {
        &self.0[(3 * (step.y + 1) + step.x + 1) as usize]
    }

    pub fn middle(&self) -> &Region {
        self.at(IVec2::ZERO)
    }
}

/// The occupancy of a knot. Each mask has four bits for each kind of block, one for each fragment.
#[derive(Clone, Copy, Default)]
struct Occupancy {
    opaque: u32,
    translucent: u32,
    falling: u32,
}

/// The mask of all the fragments that a knot can have.
const FULL_KNOT: u32 = 0xfff77;

/// The steps to the knots that a knot touches, itself included.
const TOUCHING_KNOTS: [[i32; 3]; 13] = [
    [0, 0, 1],
    [-1, 0, 1],
    [0, -1, 1],
    [0, 0, 0],
    [1, 0, 0],
    [0, 1, 0],
    [-1, 1, 0],
    [-1, 0, 0],
    [0, -1, 0],
    [1, -1, 0],
    [0, 0, -1],
    [1, 0, -1],
    [0, 1, -1],
];

/// The knots along a slab's side, with a border of one.
const PADDED_SIDE: i32 = SIDE + 2;

#[inline]
fn padded_index(knot: IVec3) -> usize {
    (knot + 1).dot(ivec3(1, PADDED_SIDE, PADDED_SIDE * PADDED_SIDE)) as usize
}

/// Its coordinates count from `corner`.
struct Mesher<'a> {
    regions: &'a Neighbourhood,
    materials: &'a Materials,
    corner: IVec3,
    /// By [`padded_index`].
    occupancy: Vec<Occupancy>,
    mesh: ChunkMesh,
}

pub fn mesh(regions: &Neighbourhood, materials: &Materials, chunk: Chunk) -> ChunkMesh {
    let Chunk { cut, slab } = chunk;
    if regions.middle().slab(slab).is_none() {
        return ChunkMesh::default();
    }
    let corner = (cut.key * SIDE).extend(slab * SLAB_LAYERS);
    let occupancy = occupancy(regions, materials, chunk);
    let mut mesher = Mesher { regions, materials, corner, occupancy, mesh: ChunkMesh::default() };
    for (h, b) in (0..SLAB_LAYERS).flat_map(|h| (0..SIDE).map(move |b| (h, b))) {
        for a in if cut.is_far { SIDE - 1 - b..SIDE } else { 0..SIDE - b } {
            let knot = ivec3(a, b, h);
            let is_solid = |step: &[i32; 3]| {
                let other = &mesher.occupancy[padded_index(knot + IVec3::from(*step))];
                other.opaque & !other.falling == FULL_KNOT
            };
            let own = &mesher.occupancy[padded_index(knot)];
            let present = own.opaque | own.translucent;
            if present != 0 && !TOUCHING_KNOTS.iter().all(is_solid) {
                let cells = (0..KINDS).filter(|kind| present >> (4 * kind) & 15 != 0).map(|kind| Cell { knot, kind });
                cells.filter(|&cell| Cut::of(cell).is_far == cut.is_far).for_each(|cell| mesher.add_block(cell));
            }
        }
    }
    mesher.mesh
}

/// Returns the occupancy of a chunk's knots and of those that they touch, by [`padded_index`].
fn occupancy(regions: &Neighbourhood, materials: &Materials, chunk: Chunk) -> Vec<Occupancy> {
    let mut knots = vec![Occupancy::default(); (PADDED_SIDE * PADDED_SIDE * (SLAB_LAYERS + 2)) as usize];
    let size = ivec3(SIDE, SIDE, SLAB_LAYERS);
    // The three masks lie 20 bits apart in one number, so that they are shifted together.
    let packed_masks = |block: &Block| {
        let opaque = block.mask(|material| materials.is_opaque(material));
        u64::from(opaque) | u64::from(block.present() & !opaque) << 20 | u64::from(block.falling) << 40
    };
    for step in (-1..=1).flat_map(|h| Neighbourhood::steps().map(move |step| step.extend(h))) {
        let Some(slab) = regions.at(step.truncate()).slab(chunk.slab + step.z) else { continue };
        let palette: Vec<u64> = slab.palette().iter().map(packed_masks).collect();
        let low = (step * size).max(IVec3::NEG_ONE);
        let high = (step * size + size).min(size + 1);
        for (h, b) in (low.z..high.z).flat_map(|h| (low.y..high.y).map(move |b| (h, b))) {
            for a in if chunk.cut.is_far { low.x.max(SIDE - 2 - b)..high.x } else { low.x..high.x.min(SIDE + 1 - b) } {
                let place = Region::place_in_slab(ivec3(a, b, h));
                let packed = (0..5).fold(0, |packed, kind| packed | palette[slab.index(place + kind)] << (4 * kind));
                let [opaque, translucent, falling] = [0, 20, 40].map(|shift| (packed >> shift) as u32 & FULL_KNOT);
                knots[padded_index(ivec3(a, b, h))] = Occupancy { opaque, translucent, falling };
            }
        }
    }
    if chunk.slab == 0 {
        // The floor hides the faces that lie on it.
        knots[..(PADDED_SIDE * PADDED_SIDE) as usize].fill(Occupancy { opaque: FULL_KNOT, ..Occupancy::default() });
    }
    knots
}

impl<'a> Mesher<'a> {
    fn block(&self, cell: Cell) -> &'a Block {
        self.regions.at(region::key(cell.knot)).get(cell.moved(self.corner))
    }

    /// Returns whether a facet's fragment is there, and neither an opaque one nor one of its own material lies against it.
    #[inline]
    fn is_exposed(&self, cell: Cell, block: &Block, facet: &FacetTemplate) -> bool {
        let FacetTemplate { fragment, neighbour, neighbour_fragment, .. } = *facet;
        let material = block.fragments[usize::from(fragment)].material;
        let knot = &self.occupancy[padded_index(cell.knot + neighbour.knot)];
        let bit = 1 << (4 * neighbour.kind + neighbour_fragment);
        let is_same_material =
            || self.block(neighbour.moved(cell.knot)).fragments[usize::from(neighbour_fragment)].material == material;
        let moves_along = (knot.falling & bit != 0) == (block.falling >> fragment & 1 != 0);
        material != 0 && !(moves_along && (knot.opaque & bit != 0 || knot.translucent & bit != 0 && is_same_material()))
    }

    fn add_block(&mut self, cell: Cell) {
        let block = self.block(cell);
        let template = &TEMPLATES[usize::from(cell.kind)];
        let is_uniform = block.is_whole() && block.mask(|material| material == block.fragments[0].material) == 15;
        let outer = if block.is_whole() { &template.faces } else { &template.outer_sides };
        for face in outer.iter().chain(if is_uniform { &[][..] } else { &template.inner_sides }) {
            let facets = face.facets.iter();
            let exposed =
                facets.clone().rev().fold(0, |bits, facet| bits << 1 | u32::from(self.is_exposed(cell, block, facet)));
            let surface = |facet: &FacetTemplate| {
                let fragment = &block.fragments[usize::from(facet.fragment)];
                (fragment.material, fragment.coat(face.face))
            };
            let first = &face.facets[0];
            if exposed == (1 << facets.len()) - 1 && facets.clone().all(|facet| surface(facet) == surface(first)) {
                self.add_polygon(cell, block, first.fragment, face, &face.outline);
            } else if exposed != 0 {
                for (_, facet) in facets.enumerate().filter(|(index, _)| exposed >> index & 1 != 0) {
                    self.add_polygon(cell, block, facet.fragment, face, &facet.outline);
                }
            }
        }
    }

    /// Adds a face's outline, or that of one of its facets, as a triangle fan.
    fn add_polygon(&mut self, cell: Cell, block: &Block, fragment: u8, face: &FaceTemplate, outline: &[Corner]) {
        let Appearance { color, coat, gloss, grain } =
            self.materials.appearance(cell.moved(self.corner), block, fragment, face.face);
        let is_translucent = color[3] < 255;
        let is_falling = block.falling >> fragment & 1 != 0;
        let list = TRANSLUCENT * usize::from(is_translucent) + FALLING * usize::from(is_falling);
        let Faces { vertices, indices } = &mut self.mesh[list];
        // A coat on glass is seen from behind too.
        for sign in [1, -1].into_iter().take(1 + usize::from(is_translucent && coat[3] > 0)) {
            let first = vertices.len() as u32;
            let normal = (sign * face.normal).as_i8vec3().extend(gloss as i8).into();
            vertices.extend(outline.iter().map(|corner| {
                let position = (6 * cell.knot + corner.position + OFFSET).as_u8vec3();
                let position = position.extend(2 * grain + u8::from(block.is_glued())).into();
                Vertex { position, normal, color, coat, edges: corner.edge_distances }
            }));
            for last in first + 2..vertices.len() as u32 {
                indices.extend(if sign > 0 { [first, last - 1, last] } else { [first, last, last - 1] });
            }
        }
    }
}
