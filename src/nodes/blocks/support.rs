//! Finds the pieces that have no structural support, and lowers them. The rule is in `docs/blocks.md`.
//!
//! Support is computed anew from the blocks alone, so nothing about it is stored, and nothing can go stale.

use super::{
    max_flow::{FlowNetwork, UNLIMITED},
    transaction::Transaction,
};
use glam::IVec3;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;
use vizir_formats::{
    Result,
    region::{
        Block, Fragment, GLUE_STRENGTHS,
        lattice::{Cell, KINDS},
    },
};

/// The weight of a block. Thirds and quarters of it are whole.
const BLOCK_WEIGHT: u64 = 12;

/// Some fragments of one cell. A piece, which moves as one, is all those of a whole block or one loose fragment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Piece {
    cell: Cell,
    /// A bit for each fragment.
    mask: u8,
}

/// The fragments that are in the way of a piece's moving by one layer, from its own knot.
struct Obstacles {
    below: Vec<Piece>,
    above: Vec<Piece>,
}

/// By kind, and then by mask.
static OBSTACLES: LazyLock<[[Obstacles; 16]; KINDS as usize]> = LazyLock::new(|| {
    std::array::from_fn(|kind| {
        std::array::from_fn(|mask| {
            let piece = Piece { cell: Cell { knot: IVec3::ZERO, kind: kind as u8 }, mask: mask as u8 };
            Obstacles { below: piece.find_obstacles(-1), above: piece.find_obstacles(1) }
        })
    })
});

impl Piece {
    /// `step` is -1 for down and 1 for up.
    fn find_obstacles(self, step: i32) -> Vec<Self> {
        let fragments = self.cell.shape().fragments.iter().enumerate().filter(|(index, _)| self.mask >> index & 1 != 0);
        let sides = fragments.flat_map(|(_, sides)| sides).filter(|side| side.normal.z.signum() == step);
        let mut found: Vec<Self> = Vec::new();
        for (cell, fragment) in sides.flat_map(|side| &side.facets).map(|facet| facet.across) {
            match found.iter_mut().find(|known| known.cell == cell) {
                Some(known) => known.mask |= 1 << fragment,
                None => found.push(Self { cell, mask: 1 << fragment }),
            }
        }
        // The last is searched first, and this one is the shortest way to the floor.
        found.push(Self { cell: self.cell.moved(IVec3::Z * step), ..self });
        found
    }

    fn obstacles(self) -> &'static Obstacles {
        &OBSTACLES[usize::from(self.cell.kind)][usize::from(self.mask)]
    }

    fn weight(self) -> u64 {
        BLOCK_WEIGHT * u64::from(self.mask.count_ones()) / self.cell.shape().fragments.len() as u64
    }

    /// Returns the number of a loose fragment.
    fn fragment(self) -> usize {
        self.mask.ilog2() as usize
    }
}

/// Builds the flow network of the pieces that do not stand, in which all that stand are the ground.
struct SupportSolver<'a, 'b> {
    transaction: &'a mut Transaction<'b>,
    /// Memoises [`SupportSolver::stands`].
    standing: FxHashMap<Piece, bool>,
    /// The pieces that do not stand, in the order of their nodes.
    hanging: Vec<Piece>,
    nodes: FxHashMap<Piece, usize>,
    network: FlowNetwork,
}

impl SupportSolver<'_, '_> {
    /// A region that cannot be read counts as solid, so that its damage brings nothing down beside it.
    fn block(&mut self, cell: Cell) -> Block {
        self.transaction
            .get(cell)
            .unwrap_or_else(|_| Block { glue: [GLUE_STRENGTHS.len() as u8 - 1; 8], ..Block::of([1; 4]) })
    }

    /// Returns the pieces that hold any of a cell's fragments in `mask`.
    fn pieces(&mut self, cell: Cell, mask: u8) -> impl Iterator<Item = Piece> + use<> {
        let block = self.block(cell);
        let all = cell.shape().all();
        let wanted = block.present() & mask & all;
        let masks = if block.is_whole() { [all, 0, 0, 0] } else { [1, 2, 4, 8] };
        masks.into_iter().filter(move |mask| mask & wanted != 0).map(move |mask| Piece { cell, mask })
    }

    /// Returns the pieces that are present among some of a piece's obstacles.
    fn touching(&mut self, piece: Piece, obstacles: &[Piece]) -> Vec<Piece> {
        obstacles.iter().flat_map(|other| self.pieces(other.cell.moved(piece.cell.knot), other.mask)).collect()
    }

    /// Returns whether a chain of pieces, each lying on the next, leads to the floor. It searches depth first.
    fn stands(&mut self, piece: Piece) -> bool {
        // Each piece of the chain, with those below it that have not been tried.
        let mut path = Vec::new();
        let mut next = Some(piece);
        loop {
            if let Some(piece) = next {
                // Most ground is solid, and then there is nothing to search or to memoise.
                let known = self.standing.get(&piece).copied();
                match known.or_else(|| self.transaction.has_pillar(piece.cell).then_some(true)) {
                    Some(true) => {
                        self.standing.extend(path.into_iter().map(|(piece, _)| (piece, true)));
                        return true;
                    }
                    Some(false) => {}
                    None => path.push((piece, self.touching(piece, &piece.obstacles().below))),
                }
            }
            let Some((piece, untried)) = path.last_mut() else { return false };
            next = untried.pop();
            if next.is_none() {
                self.standing.insert(*piece, false);
                path.pop();
            }
        }
    }

    /// Returns a piece's node in the network, and adds it if it is new.
    fn node(&mut self, piece: Piece) -> usize {
        if self.stands(piece) {
            return FlowNetwork::GROUND;
        }
        *self.nodes.entry(piece).or_insert_with(|| {
            self.hanging.push(piece);
            self.network.add_node(piece.weight())
        })
    }

    /// Returns the pieces that fall, of all that share any weight with those that are known to hang.
    fn solve(mut self) -> Vec<Piece> {
        let mut node = 0;
        while let Some(&piece) = self.hanging.get(node) {
            node += 1;
            for below in self.touching(piece, &piece.obstacles().below) {
                let below = self.node(below);
                self.network.add_edge(node, below, UNLIMITED);
            }
            for above in self.touching(piece, &piece.obstacles().above) {
                self.node(above);
            }
            let glue = self.block(piece.cell).glue;
            for (joint, grade) in piece.cell.shape().joints.iter().zip(glue).filter(|(_, grade)| *grade > 0) {
                let other = joint.other.moved(piece.cell.knot);
                let grade = grade.min(self.block(other).glue[joint.back]);
                if grade > 0 {
                    let other = self.node(Piece { cell: other, mask: other.shape().all() });
                    self.network.add_edge(node, other, BLOCK_WEIGHT * u64::from(GLUE_STRENGTHS[usize::from(grade)]));
                }
            }
        }
        self.network.overloaded().into_iter().map(|node| self.hanging[node - 1]).collect()
    }
}

/// Lands what was falling, and moves all that has no support down by one layer. Returns how many pieces that is.
pub fn step(transaction: &mut Transaction) -> Result<usize> {
    let mut to_check = Vec::new();
    for cell in transaction.take_unsettled() {
        to_check.push(cell);
        let block = transaction.get(cell)?;
        if block.falling != 0 {
            transaction.set(cell, &Block { falling: 0, ..block })?;
        }
        // What a falling block left behind was found to hold without it.
        if block.falling == 0 || !block.is_whole() {
            to_check.extend(cell.shape().joints.iter().map(|joint| joint.other.moved(cell.knot)));
            to_check.push(cell.moved(IVec3::Z));
        }
    }
    let mut solver = SupportSolver {
        transaction,
        standing: FxHashMap::default(),
        hanging: Vec::new(),
        nodes: FxHashMap::default(),
        network: FlowNetwork::new(),
    };
    for cell in to_check.into_iter().filter(|cell| cell.knot.z > 0) {
        for piece in solver.pieces(cell, u8::MAX) {
            solver.node(piece);
        }
    }
    let falling = solver.solve();
    lower(transaction, &falling).map(|()| falling.len())
}

/// Takes all the pieces out before it puts any back, since one may fall into another's cell.
fn lower(transaction: &mut Transaction, pieces: &[Piece]) -> Result<()> {
    let cells: FxHashSet<Cell> = pieces.iter().map(|piece| piece.cell).collect();
    let mut taken = Vec::new();
    for piece in pieces {
        let cell = piece.cell;
        let mut block = transaction.get(cell)?;
        for (joint, grade) in cell.shape().joints.iter().zip(&mut block.glue).filter(|(_, grade)| **grade > 0) {
            let other = joint.other.moved(cell.knot);
            if !cells.contains(&other) {
                *grade = 0;
                // A joint's end in a region that cannot be read stays, and holds nothing without this end.
                _ = transaction.update(other, |other| other.glue[joint.back] = 0);
            }
        }
        transaction.update(cell, |left| match left.is_whole() {
            true => *left = Block::EMPTY,
            false => left.fragments[piece.fragment()] = Fragment::default(),
        })?;
        taken.push(block);
    }
    for (piece, block) in pieces.iter().zip(taken) {
        let below = piece.cell.moved(IVec3::NEG_Z);
        transaction.update(below, |target| {
            if block.is_whole() {
                *target = block;
            } else {
                target.fragments[piece.fragment()] = block.fragments[piece.fragment()];
            }
            target.falling |= piece.mask;
        })?;
        transaction.unsettle(below)?;
    }
    Ok(())
}
