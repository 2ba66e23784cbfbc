//! What falls. The rule is in `docs/blocks.md`.
//!
//! Whether a piece stands is worked out anew from the blocks alone, so nothing about it is stored, and nothing can go stale.

use super::{
    flow::{Network, UNLIMITED},
    grid::Draft,
};
use glam::IVec3;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;
use vizir_formats::{
    Result,
    region::{
        Block, Fragment, HOLDS,
        lattice::{Cell, KINDS},
    },
};

/// That of a block. Thirds and quarters of it are whole.
const WEIGHT: u64 = 12;

/// What moves as one: a whole block or a loose fragment, as a cell and a bit for each fragment.
type Piece = (Cell, u8);

const UNDER: usize = 0;
const OVER: usize = 1;

/// By kind, set of fragments and direction: the fragments that are in the way of moving by one layer.
static IN_THE_WAY: LazyLock<Vec<Vec<[Vec<Piece>; 2]>>> = LazyLock::new(|| {
    let find = |own: Cell, mask: u8, step: i32| {
        let fragments = (0..).zip(&own.shape().fragments).filter(|(index, _)| mask >> index & 1 != 0);
        let sides = fragments.flat_map(|(_, sides): (u8, _)| sides).filter(|side| side.normal.z.signum() == step);
        let mut found: Vec<Piece> = Vec::new();
        for (cell, fragment) in sides.flat_map(|side| &side.facets).map(|facet| facet.across) {
            match found.iter_mut().find(|(known, _)| *known == cell) {
                Some((_, mask)) => *mask |= 1 << fragment,
                None => found.push((cell, 1 << fragment)),
            }
        }
        // This is searched first, as it is the shortest way to the floor.
        found.push((own.moved(IVec3::Z * step), mask));
        found
    };
    let of =
        |kind| (0..16).map(|mask| [-1, 1].map(|step| find(Cell { knot: IVec3::ZERO, kind }, mask, step))).collect();
    (0..KINDS).map(of).collect()
});

struct Survey<'a, 'b> {
    draft: &'a mut Draft<'b>,
    stands: FxHashMap<Piece, bool>,
    /// The pieces that do not stand, in the order of their nodes.
    hanging: Vec<Piece>,
    nodes: FxHashMap<Piece, usize>,
    network: Network,
}

impl Survey<'_, '_> {
    /// A region that cannot be read counts as solid, so that its damage brings nothing down beside it.
    fn block(&mut self, cell: Cell) -> Block {
        self.draft.get(cell).unwrap_or_else(|_| Block { glue: [HOLDS.len() as u8 - 1; 8], ..Block::of([1; 4]) })
    }

    /// The pieces that hold any of some fragments.
    fn pieces(&mut self, (cell, mask): Piece) -> impl Iterator<Item = Piece> + use<> {
        let (block, all) = (self.block(cell), cell.shape().all());
        let (masks, wanted) =
            (if block.is_whole() { [all, 0, 0, 0] } else { [1, 2, 4, 8] }, block.present() & mask & all);
        masks.into_iter().filter(move |own| own & wanted != 0).map(move |own| (cell, own))
    }

    fn touching(&mut self, (cell, mask): Piece, direction: usize) -> Vec<Piece> {
        let steps = &IN_THE_WAY[usize::from(cell.kind)][usize::from(mask)][direction];
        steps.iter().flat_map(|&(other, mask)| self.pieces((other.moved(cell.knot), mask))).collect()
    }

    /// Whether a chain of pieces, each lying on the next, leads to the floor.
    fn stands(&mut self, piece: Piece) -> bool {
        let (mut path, mut next) = (Vec::new(), Some(piece));
        loop {
            // Most ground is solid, and then there is nothing to search or to remember.
            let known =
                |it: Piece| self.stands.get(&it).copied().or_else(|| self.draft.has_pillar(it.0).then_some(true));
            match next.zip(next.map(known)) {
                Some((_, Some(true))) => {
                    self.stands.extend(path.into_iter().map(|(piece, _)| (piece, true)));
                    return true;
                }
                Some((piece, None)) => path.push((piece, self.touching(piece, UNDER))),
                _ => {}
            }
            let Some((piece, untried)) = path.last_mut() else { return false };
            next = untried.pop();
            if next.is_none() {
                self.stands.insert(*piece, false);
                path.pop();
            }
        }
    }

    fn node(&mut self, piece: Piece) -> usize {
        if self.stands(piece) {
            return Network::GROUND;
        }
        *self.nodes.entry(piece).or_insert_with(|| {
            self.hanging.push(piece);
            self.network.add(WEIGHT * u64::from(piece.1.count_ones()) / piece.0.shape().fragments.len() as u64)
        })
    }

    /// Those that fall, of all the pieces that share any weight with the ones that are known to hang.
    fn falling(mut self) -> Vec<Piece> {
        let mut own = 0;
        while let Some(&piece) = self.hanging.get(own) {
            own += 1;
            for under in self.touching(piece, UNDER) {
                let under = self.node(under);
                self.network.link(own, under, UNLIMITED);
            }
            self.touching(piece, OVER).into_iter().for_each(|over| _ = self.node(over));
            let (cell, glue) = (piece.0, self.block(piece.0).glue);
            for (joint, grade) in cell.shape().joints.iter().zip(glue).filter(|(_, grade)| *grade > 0) {
                let other = joint.other.moved(cell.knot);
                let grade = grade.min(self.block(other).glue[joint.back]);
                if grade > 0 {
                    let other = self.node((other, other.shape().all()));
                    self.network.link(own, other, WEIGHT * u64::from(HOLDS[usize::from(grade)]));
                }
            }
        }
        self.network.overloaded().into_iter().map(|node| self.hanging[node - 1]).collect()
    }
}

/// Lands what was falling, and moves all that nothing supports down by one layer. Gives how many pieces that is.
pub fn step(draft: &mut Draft) -> Result<usize> {
    let mut suspects = Vec::new();
    for cell in draft.take_unsettled() {
        suspects.push(cell);
        let block = draft.get(cell)?;
        if block.falling != 0 {
            draft.set(cell, &Block { falling: 0, ..block })?;
        }
        // What a falling block left behind was found to hold without it.
        if block.falling == 0 || !block.is_whole() {
            suspects.extend(cell.shape().joints.iter().map(|joint| joint.other.moved(cell.knot)));
            suspects.push(cell.moved(IVec3::Z));
        }
    }
    let (stands, hanging, nodes) = Default::default();
    let mut survey = Survey { draft, stands, hanging, nodes, network: Network::new() };
    for cell in suspects.into_iter().filter(|cell| cell.knot.z > 0) {
        survey.pieces((cell, 15)).for_each(|piece| _ = survey.node(piece));
    }
    let falling = survey.falling();
    lower(draft, &falling).map(|()| falling.len())
}

fn lower(draft: &mut Draft, pieces: &[Piece]) -> Result<()> {
    let (cells, mut lifted) = (pieces.iter().map(|(cell, _)| *cell).collect::<FxHashSet<_>>(), Vec::new());
    for &(cell, mask) in pieces {
        let mut block = draft.get(cell)?;
        for (joint, grade) in cell.shape().joints.iter().zip(&mut block.glue).filter(|(_, grade)| **grade > 0) {
            let other = joint.other.moved(cell.knot);
            if !cells.contains(&other) {
                *grade = 0;
                // An end in a region that cannot be read stays, and holds nothing without this one.
                _ = draft.change(other, |other| other.glue[joint.back] = 0);
            }
        }
        draft.change(cell, |left| match left.is_whole() {
            true => *left = Block::EMPTY,
            false => left.fragments[mask.ilog2() as usize] = Fragment::default(),
        })?;
        lifted.push(block);
    }
    for (&(cell, mask), block) in pieces.iter().zip(lifted) {
        let (below, index) = (cell.moved(IVec3::NEG_Z), mask.ilog2() as usize);
        draft.change(below, |place| {
            if block.is_whole() {
                *place = block;
            } else {
                place.fragments[index] = block.fragments[index];
            }
            place.falling |= mask;
        })?;
        draft.unsettle(below)?;
    }
    Ok(())
}
