//! The fragments along a line, in their order: by districts, regions, columns, layers, and the planes within a layer.
//!
//! Each stretch between two planes is given to the one fragment that holds its middle, so no line slips between two.

use super::store::{Atlas, DISTRICT};
use glam::{DVec3, IVec2, IVec3};
use std::ops::{Deref, Range};
use vizir_formats::{
    Result,
    region::{
        self, Block, Key, Region, SIDE,
        lattice::{self, Cell},
    },
};

/// The planes that part the fragments over one rhombus of the lattice: factors of a, b and h, and their sum.
const PLANES: [([f64; 3], f64); 12] = [
    ([1.0, 1.0, 0.0], 1.0),
    ([1.0, -1.0, 0.0], 0.0),
    ([2.0, 1.0, 0.0], 1.0),
    ([2.0, 1.0, 0.0], 2.0),
    ([1.0, 2.0, 0.0], 1.0),
    ([1.0, 2.0, 0.0], 2.0),
    ([3.0, 0.0, -1.0], 0.0),
    ([0.0, 3.0, -1.0], 0.0),
    ([3.0, 3.0, 1.0], 3.0),
    ([3.0, 0.0, 1.0], 3.0),
    ([0.0, 3.0, 1.0], 3.0),
    ([3.0, 3.0, -1.0], 3.0),
];

/// A shorter stretch only grazes an edge.
const GRAZE: f64 = 1e-9;

/// In the lattice's coordinates, with a direction of length 1.
#[derive(Clone, Copy)]
pub struct Line {
    pub origin: DVec3,
    pub direction: DVec3,
}

/// A stretch of a line within one fragment.
#[derive(Clone)]
pub struct Passage {
    pub span: Range<f64>,
    pub cell: Cell,
    pub fragment: u8,
    pub block: Block,
}

impl Line {
    pub fn at(&self, t: f64) -> DVec3 {
        self.origin + t * self.direction
    }

    /// The part of a span in which one coordinate is from `low` to below `high`.
    #[inline]
    fn clip(&self, span: Range<f64>, axis: usize, [low, high]: [f64; 2]) -> Option<Range<f64>> {
        let (origin, step) = (self.origin[axis], self.direction[axis]);
        if step == 0.0 {
            return (low..high).contains(&origin).then_some(span);
        }
        let [first, second] = [low, high].map(|end| (end - origin) / step);
        Some(span.start.max(first.min(second))..span.end.min(first.max(second))).filter(|span| !span.is_empty())
    }

    /// The squares of a side that a span crosses, of those from `low` to `high`.
    fn squares(
        self,
        side: i32,
        [low, high]: [IVec2; 2],
        span: Range<f64>,
    ) -> impl Iterator<Item = (IVec2, Range<f64>)> {
        let (side, mut start) = (f64::from(side), span.start);
        let mut square = (self.at(start).truncate() / side).floor().as_ivec2().clamp(low, high);
        std::iter::from_fn(move || {
            if start >= span.end || square.clamp(low, high) != square {
                return None;
            }
            let exits = [0, 1].map(|axis| match self.direction[axis] {
                0.0 => f64::INFINITY,
                step => ((f64::from(square[axis]) + f64::from(u8::from(step > 0.0))) * side - self.origin[axis]) / step,
            });
            let axis = usize::from(exits[1] < exits[0]);
            let crossed = (square, start..exits[axis].min(span.end).max(start));
            square[axis] += self.direction[axis].signum() as i32;
            start = crossed.1.end;
            Some(crossed)
        })
    }

    /// Shows `visit` each fragment that is there, within the regions of `bounds`, until it gives true.
    pub fn walk<R: Deref<Target = Region>>(
        self,
        span: Range<f64>,
        (atlas, [low, high]): (&Atlas, [Key; 2]),
        mut load: impl FnMut(Key) -> Result<R>,
        mut visit: impl FnMut(Passage) -> bool,
    ) -> Result<()> {
        let ends = |axis: usize| [low[axis], high[axis] + 1].map(|key| f64::from(key) * f64::from(SIDE));
        let span = self.clip(span, 2, [0.0, atlas.top.into()]).and_then(|span| self.clip(span, 0, ends(0)));
        let Some(span) = span.and_then(|span| self.clip(span, 1, ends(1))) else { return Ok(()) };
        let within = |square: IVec2, side: i32| [square * side, square * side + (side - 1)];
        let districts = self.squares(DISTRICT * SIDE, [low, high].map(|key| key >> DISTRICT.ilog2()), span);
        let districts = districts.filter(|(district, _)| atlas.districts.contains(district));
        for (key, span) in districts.flat_map(|(district, span)| self.squares(SIDE, within(district, DISTRICT), span)) {
            // Two chisels over each rhombus belong to the next knots.
            let keys = [key, key + Key::X, key + Key::Y];
            let top = keys.iter().filter_map(|key| atlas.tops.get(key)).max().copied().unwrap_or(0);
            let Some(span) = self.clip(span, 2, [0.0, top.into()]) else { continue };
            let mut regions = [None, None, None];
            let owner = |knot: IVec3| (region::key(knot) - key).dot(IVec2::new(1, 2)) as usize;
            for (column, span) in self.squares(1, within(key, SIDE), span) {
                let mut height = 0;
                for knot in [column, column + IVec2::X, column + IVec2::Y].map(|it| it.extend(0)) {
                    let region = match &mut regions[owner(knot)] {
                        Some(region) => region,
                        place => place.insert(load(keys[owner(knot)])?),
                    };
                    height = height.max(region.height(knot));
                }
                let Some(span) = self.clip(span, 2, [0.0, height.into()]) else { continue };
                let [first, last] = [span.start, span.end].map(|t| (self.at(t).z as i32).clamp(0, height - 1));
                for h in (0..=(last - first).abs()).map(|count| first + count * (last - first).signum()) {
                    let Some(span) = self.clip(span.clone(), 2, [h.into(), (h + 1).into()]) else { continue };
                    for (span, (cell, fragment)) in self.stretches(column.extend(h), span) {
                        let block = regions[owner(cell.knot)].as_ref().map_or(&Block::EMPTY, |it| it.get(cell));
                        if block.fragments[usize::from(fragment)].material != 0
                            && visit(Passage { span, cell, fragment, block: *block })
                        {
                            return Ok(());
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Parts a span over one rhombus and within one layer by the places of fragments.
    fn stretches(self, knot: IVec3, span: Range<f64>) -> impl Iterator<Item = (Range<f64>, (Cell, u8))> {
        let (own, mut ends, mut count) = (Self { origin: self.origin - knot.as_dvec3(), ..self }, [span.start; 14], 1);
        for (normal, sum) in PLANES.map(|(normal, sum)| (DVec3::from(normal), sum)) {
            ends[count] = (sum - normal.dot(own.origin)) / normal.dot(own.direction);
            count += usize::from(span.contains(&ends[count]));
        }
        ends[count] = span.end;
        ends[1..count].sort_unstable_by(f64::total_cmp);
        let spans = (0..count).map(move |at| ends[at]..ends[at + 1]).filter(|span| span.end - span.start > GRAZE);
        spans.map(move |span| (span.clone(), lattice::locate_near(knot, own.at(span.start.midpoint(span.end)))))
    }
}
