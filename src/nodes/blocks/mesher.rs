//! The exposed faces of a patch, which is one slab of one cut.

use super::{
    hexagon::Cut,
    materials::{Look, Materials},
    panels::{PANELS, Panel, Polygon, Tile},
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

/// A patch's faces are in four lists, by these bits.
pub const CLEAR: usize = 1;
pub const FALLING: usize = 2;

/// A region and the eight around it, row by row.
pub type Surroundings = [Arc<Region>; 9];

/// The step to one of those.
pub fn step(index: usize) -> IVec2 {
    ivec2(index as i32 % 3 - 1, index as i32 / 3 - 1)
}

/// Four bits for each block of a knot, one for each fragment.
#[derive(Clone, Copy, Default)]
struct Knot {
    opaque: u32,
    clear: u32,
    falling: u32,
}

/// The fragments that a knot can have.
const ALL: u32 = 0xfff77;

/// The knots that a knot touches.
const AROUND: [[i32; 3]; 13] = [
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

/// The knots of a slab with one more all round.
const WIDTH: i32 = SIDE + 2;

#[inline]
fn index(knot: IVec3) -> usize {
    (knot + 1).dot(ivec3(1, WIDTH, WIDTH * WIDTH)) as usize
}

/// Its coordinates count from `corner`.
struct Mesher<'a> {
    regions: &'a Surroundings,
    materials: &'a Materials,
    corner: IVec3,
    knots: Vec<Knot>,
    lists: [Faces; 4],
}

pub fn mesh(regions: &Surroundings, materials: &Materials, cut: Cut, slab: i32) -> [Faces; 4] {
    if regions[4].slab(slab).is_none() {
        return Default::default();
    }
    let (corner, count) = ((cut.key * SIDE).extend(slab * SLAB_LAYERS), WIDTH * WIDTH * (SLAB_LAYERS + 2));
    let knots = vec![Knot::default(); count as usize];
    let mut mesher = Mesher { regions, materials, corner, knots, lists: Default::default() };
    mesher.survey(cut, slab);
    for (h, b) in (0..SLAB_LAYERS).flat_map(|h| (0..SIDE).map(move |b| (h, b))) {
        for a in if cut.is_far { SIDE - 1 - b..SIDE } else { 0..SIDE - b } {
            let (knot, knots) = (ivec3(a, b, h), &mesher.knots);
            let is_closed = |step: &[i32; 3]| {
                let other = &knots[index(knot + IVec3::from(*step))];
                other.opaque & !other.falling == ALL
            };
            let present = knots[index(knot)].opaque | knots[index(knot)].clear;
            if present != 0 && !AROUND.iter().all(is_closed) {
                let cells = (0..KINDS).filter(|kind| present >> (4 * kind) & 15 != 0).map(|kind| Cell { knot, kind });
                cells.filter(|&cell| Cut::of(cell).is_far == cut.is_far).for_each(|cell| mesher.add_block(cell));
            }
        }
    }
    mesher.lists
}

impl<'a> Mesher<'a> {
    /// Fills in the knots of the cut, and those that they touch.
    fn survey(&mut self, cut: Cut, slab: i32) {
        let size = ivec3(SIDE, SIDE, SLAB_LAYERS);
        for (region, step) in (0..27).map(|at| (&self.regions[at % 9], step(at % 9).extend(at as i32 / 9 - 1))) {
            let Some(own) = region.slab(slab + step.z) else { continue };
            let masks = |block: &Block| {
                let opaque = block.mask(|material| self.materials.is_opaque(material));
                [opaque, block.present() & !opaque, block.falling].map(u64::from)
            };
            // Three masks in one number, to be shifted together.
            let palette: Vec<u64> = own.palette().iter().map(masks).map(|[a, b, c]| a | b << 20 | c << 40).collect();
            let (low, high) = ((step * size).max(IVec3::NEG_ONE), (step * size + size).min(size + 1));
            for (h, b) in (low.z..high.z).flat_map(|h| (low.y..high.y).map(move |b| (h, b))) {
                for a in if cut.is_far { low.x.max(SIDE - 2 - b)..high.x } else { low.x..high.x.min(SIDE + 1 - b) } {
                    let place = Region::place_in_slab(ivec3(a, b, h));
                    let all = (0..5).fold(0, |all, kind| all | palette[own.index(place + kind)] << (4 * kind));
                    let [opaque, clear, falling] = [0, 20, 40].map(|shift| (all >> shift) as u32 & ALL);
                    self.knots[index(ivec3(a, b, h))] = Knot { opaque, clear, falling };
                }
            }
        }
        if slab == 0 {
            // The floor hides what lies on it.
            self.knots[..(WIDTH * WIDTH) as usize].fill(Knot { opaque: ALL, ..Knot::default() });
        }
    }

    fn block(&self, cell: Cell) -> &'a Block {
        let step = region::key(cell.knot) + 1;
        self.regions[(3 * step.y + step.x) as usize].get(cell.moved(self.corner))
    }

    /// Whether a tile's fragment is there, and neither an opaque one nor one of its own material lies against it.
    #[inline]
    fn shows(&self, cell: Cell, block: &Block, tile: &Tile) -> bool {
        let (material, (other, fragment)) = (block.fragments[usize::from(tile.fragment)].material, tile.across);
        let (knot, bit) = (&self.knots[index(cell.knot + other.knot)], 1 << (4 * other.kind + fragment));
        let is_alike = || self.block(other.moved(cell.knot)).fragments[usize::from(fragment)].material == material;
        let moves_along = (knot.falling & bit != 0) == (block.falling >> tile.fragment & 1 != 0);
        material != 0 && !(moves_along && (knot.opaque & bit != 0 || knot.clear & bit != 0 && is_alike()))
    }

    fn add_block(&mut self, cell: Cell) {
        let (block, panels) = (self.block(cell), &PANELS[usize::from(cell.kind)]);
        let is_plain = block.is_whole() && block.mask(|material| material == block.fragments[0].material) == 15;
        let outer = if block.is_whole() { &panels.faces } else { &panels.outer };
        for panel in outer.iter().chain(if is_plain { &[][..] } else { &panels.inner }) {
            let shown = panel.tiles.iter().rev().fold(0, |all, it| all << 1 | u32::from(self.shows(cell, block, it)));
            let paint = |tile: &Tile| {
                let own = &block.fragments[usize::from(tile.fragment)];
                (own.material, own.coat(panel.face))
            };
            let first = &panel.tiles[0];
            if shown == (1 << panel.tiles.len()) - 1 && panel.tiles.iter().all(|tile| paint(tile) == paint(first)) {
                self.add_polygon((cell, block, first.fragment), panel, &panel.outline);
            } else if shown != 0 {
                for (_, tile) in panel.tiles.iter().enumerate().filter(|(at, _)| shown >> at & 1 != 0) {
                    self.add_polygon((cell, block, tile.fragment), panel, &tile.outline);
                }
            }
        }
    }

    fn add_polygon(&mut self, (cell, block, fragment): (Cell, &Block, u8), panel: &Panel, polygon: &Polygon) {
        let Look { color, coat, gloss, grain } =
            self.materials.look(cell.moved(self.corner), block, fragment, panel.face);
        let (is_clear, falls) = (color[3] < 255, block.falling >> fragment & 1 != 0);
        let Faces { vertices, indices } = &mut self.lists[CLEAR * usize::from(is_clear) + FALLING * usize::from(falls)];
        // A coat on glass is seen from behind too.
        for sign in [1, -1].into_iter().take(1 + usize::from(is_clear && coat[3] > 0)) {
            let (first, normal) = (vertices.len() as u32, (sign * panel.normal).as_i8vec3().extend(gloss as i8).into());
            vertices.extend(polygon.iter().map(|&(corner, edges)| {
                let position = (6 * cell.knot + corner + OFFSET).as_u8vec3();
                let position = position.extend(2 * grain + u8::from(block.is_glued())).into();
                Vertex { position, normal, color, coat, edges }
            }));
            for last in first + 2..vertices.len() as u32 {
                indices.extend(if sign > 0 { [first, last - 1, last] } else { [first, last, last - 1] });
            }
        }
    }
}
