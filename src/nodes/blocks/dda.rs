//! Visits the fragments along a ray in order, by a hierarchical DDA (Amanatides and Woo 1987) through macrocells, regions,
//! columns and layers, and then between the planes within a layer.
//!
//! Each span between two planes is given to the one fragment that holds its middle, so the traversal is watertight.

use super::region_index::{MACROCELL_SIDE, RegionIndex, macrocell_of};
use glam::{DVec3, IVec2, IVec3};
use std::ops::{ControlFlow, Deref, Range};
use vizir_formats::{
    Result,
    region::{
        self, Block, Key, Region, SIDE,
        lattice::{self, Cell},
    },
};

/// The points (a, b, h) whose dot product with `normal` is `offset`.
struct Plane {
    normal: DVec3,
    offset: f64,
}

const fn plane(normal: [f64; 3], offset: f64) -> Plane {
    Plane { normal: DVec3::from_array(normal), offset }
}

/// The planes that separate the fragments over one rhombus of the lattice.
const PLANES: [Plane; 12] = [
    plane([1.0, 1.0, 0.0], 1.0),
    plane([1.0, -1.0, 0.0], 0.0),
    plane([2.0, 1.0, 0.0], 1.0),
    plane([2.0, 1.0, 0.0], 2.0),
    plane([1.0, 2.0, 0.0], 1.0),
    plane([1.0, 2.0, 0.0], 2.0),
    plane([3.0, 0.0, -1.0], 0.0),
    plane([0.0, 3.0, -1.0], 0.0),
    plane([3.0, 3.0, 1.0], 3.0),
    plane([3.0, 0.0, 1.0], 3.0),
    plane([0.0, 3.0, 1.0], 3.0),
    plane([3.0, 3.0, -1.0], 3.0),
];

/// A shorter span only grazes an edge.
const MIN_SPAN: f64 = 1e-9;

/// A ray in the lattice's coordinates, with a unit direction.
#[derive(Clone, Copy)]
pub struct LatticeRay {
    pub origin: DVec3,
    pub direction: DVec3,
}

/// A span of a ray within one fragment.
#[derive(Clone)]
pub struct FragmentSpan {
    pub t: Range<f64>,
    pub cell: Cell,
    pub fragment: u8,
    pub block: Block,
}

impl FragmentSpan {
    pub fn is_falling(&self) -> bool {
        self.block.falling >> self.fragment & 1 != 0
    }

    pub fn material(&self) -> u8 {
        self.block.fragments[usize::from(self.fragment)].material
    }
}

impl LatticeRay {
    pub fn at(&self, t: f64) -> DVec3 {
        self.origin + t * self.direction
    }

    /// Returns the part of a span in which one coordinate is in a range.
    #[inline]
    fn clip(&self, span: Range<f64>, axis: usize, range: Range<f64>) -> Option<Range<f64>> {
        let origin = self.origin[axis];
        let step = self.direction[axis];
        if step == 0.0 {
            return range.contains(&origin).then_some(span);
        }
        let [first, second] = [range.start, range.end].map(|end| (end - origin) / step);
        Some(span.start.max(first.min(second))..span.end.min(first.max(second))).filter(|span| !span.is_empty())
    }

    /// Steps through a grid over a and b whose cells are `side` knots wide. Returns each cell that a span crosses, with
    /// its part of the span. `bounds` holds the lowest and the highest cell.
    fn grid_cells(self, side: i32, bounds: [IVec2; 2], span: Range<f64>) -> impl Iterator<Item = (IVec2, Range<f64>)> {
        let [low, high] = bounds;
        let side = f64::from(side);
        let mut start = span.start;
        let mut cell = (self.at(start).truncate() / side).floor().as_ivec2().clamp(low, high);
        std::iter::from_fn(move || {
            if start >= span.end || cell.clamp(low, high) != cell {
                return None;
            }
            let exits = [0, 1].map(|axis| match self.direction[axis] {
                0.0 => f64::INFINITY,
                step => ((f64::from(cell[axis]) + f64::from(u8::from(step > 0.0))) * side - self.origin[axis]) / step,
            });
            let axis = usize::from(exits[1] < exits[0]);
            let end = exits[axis].min(span.end).max(start);
            let crossed = (cell, start..end);
            cell[axis] += self.direction[axis].signum() as i32;
            start = end;
            Some(crossed)
        })
    }

    /// Visits each fragment that is present, until `visit` breaks. `bounds` holds the lowest and the highest key of the
    /// regions to look at.
    pub fn traverse<R: Deref<Target = Region>>(
        self,
        span: Range<f64>,
        index: &RegionIndex,
        bounds: [Key; 2],
        mut load: impl FnMut(Key) -> Result<R>,
        mut visit: impl FnMut(FragmentSpan) -> ControlFlow<()>,
    ) -> Result<()> {
        let [low, high] = bounds;
        let knots = |axis: usize| f64::from(low[axis]) * f64::from(SIDE)..f64::from(high[axis] + 1) * f64::from(SIDE);
        let span = self.clip(span, 2, 0.0..index.top.into()).and_then(|span| self.clip(span, 0, knots(0)));
        let Some(span) = span.and_then(|span| self.clip(span, 1, knots(1))) else { return Ok(()) };
        let children = |cell: IVec2, side: i32| [cell * side, cell * side + (side - 1)];
        let macrocells = self.grid_cells(MACROCELL_SIDE * SIDE, bounds.map(macrocell_of), span);
        let macrocells = macrocells.filter(|(macrocell, _)| index.macrocells.contains(macrocell));
        for (key, span) in
            macrocells.flat_map(|(cell, span)| self.grid_cells(SIDE, children(cell, MACROCELL_SIDE), span))
        {
            // Two chisels over each rhombus belong to the next knots, which may be in the next regions.
            let keys = [key, key + Key::X, key + Key::Y];
            let top = keys.iter().filter_map(|key| index.tops.get(key)).max().copied().unwrap_or(0);
            let Some(span) = self.clip(span, 2, 0.0..top.into()) else { continue };
            let mut regions = [None, None, None];
            let slot_of = |knot: IVec3| (region::key(knot) - key).dot(IVec2::new(1, 2)) as usize;
            for (column, span) in self.grid_cells(1, children(key, SIDE), span) {
                let mut height = 0;
                for knot in [column, column + IVec2::X, column + IVec2::Y].map(|column| column.extend(0)) {
                    let region = match &mut regions[slot_of(knot)] {
                        Some(region) => region,
                        slot => slot.insert(load(keys[slot_of(knot)])?),
                    };
                    height = height.max(region.height(knot));
                }
                let Some(span) = self.clip(span, 2, 0.0..height.into()) else { continue };
                let [first, last] = [span.start, span.end].map(|t| (self.at(t).z as i32).clamp(0, height - 1));
                for h in (0..=(last - first).abs()).map(|count| first + count * (last - first).signum()) {
                    let Some(span) = self.clip(span.clone(), 2, h.into()..(h + 1).into()) else { continue };
                    let knot = column.extend(h);
                    let from_knot = Self { origin: self.origin - knot.as_dvec3(), ..self };
                    for t in from_knot.split_at_planes(span) {
                        let (cell, fragment) = lattice::locate_near(knot, from_knot.at(t.start.midpoint(t.end)));
                        let block =
                            regions[slot_of(cell.knot)].as_ref().map_or(&Block::EMPTY, |region| region.get(cell));
                        if block.fragments[usize::from(fragment)].material != 0
                            && visit(FragmentSpan { t, cell, fragment, block: *block }).is_break()
                        {
                            return Ok(());
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Splits a span that lies in the knot at the origin where it crosses the [`PLANES`].
    fn split_at_planes(self, span: Range<f64>) -> impl Iterator<Item = Range<f64>> {
        let mut ends = [span.start; PLANES.len() + 2];
        let mut count = 1;
        for Plane { normal, offset } in PLANES {
            ends[count] = (offset - normal.dot(self.origin)) / normal.dot(self.direction);
            count += usize::from(span.contains(&ends[count]));
        }
        ends[count] = span.end;
        ends[1..count].sort_unstable_by(f64::total_cmp);
        (0..count).map(move |index| ends[index]..ends[index + 1]).filter(|span| span.end - span.start > MIN_SPAN)
    }
}
