//! The state of one node.

use super::{
    edit::{self, Area, Edit},
    grid::Grid,
    hexagon::Hexagon,
    materials::{self, Materials},
    sight::Sight,
    store::Store,
    support,
};
use crate::command::{BlockCoating, BlockInfo, BlockJoint, BlockStats};
use glam::{DMat3, DVec3};
use std::{sync::Arc, time::Duration};
use vizir_formats::{
    Result,
    region::{
        self, COATINGS, Fragment,
        lattice::{self, Cell, Side},
    },
    scene::blocks::Blocks,
};

/// The time in which a block falls by one layer. Falls start at whole multiples of it.
const TICK: u128 = Duration::from_millis(100).as_nanos();

pub struct Site {
    pub materials: Arc<Materials>,
    pub(super) grid: Grid,
    pub(super) lattice_from_space: DMat3,
    /// In metres.
    pub(super) edge: f64,
    /// In edges.
    pub(super) view_distance: f64,
    /// The nanoseconds since the last tick.
    pub(super) phase: u128,
    /// The pieces that the last tick moved.
    pub(super) falling: usize,
    /// Whether the next picture may go without what is still being loaded.
    pub(super) is_hurried: bool,
    /// It has told that a fall waits for another writer to leave the store.
    is_locked_out: bool,
}

impl Site {
    pub(super) fn new(stated: &Blocks, materials: Materials, store: Store) -> Self {
        Self {
            materials: materials.into(),
            grid: Grid::new(store),
            lattice_from_space: lattice::space_from_lattice(stated.edge).inverse(),
            edge: stated.edge,
            view_distance: stated.view_distance / stated.edge,
            phase: 0,
            falling: 0,
            is_hurried: false,
            is_locked_out: false,
        }
    }

    pub(super) fn fork(&self) -> Self {
        Self { materials: self.materials.clone(), grid: self.grid.fork(), ..*self }
    }

    /// A falling piece already has the cell that it is going to. It is shown this much of a layer above that.
    pub(super) fn lift(&self) -> f64 {
        1.0 - self.phase as f64 / TICK as f64
    }

    pub(super) fn advance(&mut self, step: Duration) {
        let total = self.phase + step.as_nanos();
        self.phase = total % TICK;
        for _ in 0..total / TICK {
            if self.grid.store.restless.is_empty() {
                return;
            }
            let moved = match self.grid.draft() {
                Ok(mut draft) => support::step(&mut draft).inspect(|_| draft.commit()),
                Err(_) if self.is_locked_out => return,
                Err(error) => {
                    self.is_locked_out = true;
                    return self.grid.store.problems.add(&error);
                }
            };
            self.falling = moved.unwrap_or_else(|error| {
                self.grid.store.restless.clear();
                self.grid.store.problems.add(&error);
                0
            });
        }
    }

    /// What is drawn for an eye in the node's space.
    pub(super) fn hexagon(&self, eye: DVec3) -> Hexagon {
        Hexagon::around((self.lattice_from_space * eye).truncate(), self.view_distance)
    }

    pub(super) fn follow(&mut self, eyes: &[DVec3], is_live: bool) {
        // The first picture is always whole.
        self.is_hurried = is_live && !self.grid.sight.hexagons().is_empty();
        self.grid.look_at(Sight::new(eyes.iter().map(|&eye| self.hexagon(eye))));
        if !self.is_hurried {
            self.grid.wait();
        }
    }

    /// Gives how many blocks it applied to. After an error nothing has changed.
    pub fn edit(&mut self, area: Area, edit: Edit) -> Result<u64> {
        let mut draft = self.grid.draft()?;
        edit::apply(&mut draft, area, edit).inspect(|_| draft.commit())
    }

    /// What a cell holds, as `block_get` tells it.
    pub fn describe(&mut self, cell: Cell) -> Result<Option<BlockInfo>> {
        let (block, shape) = (*self.grid.region(region::key(cell.knot))?.get(cell), cell.shape());
        let coats = |(index, (own, sides)): (u8, (&Fragment, &Vec<Side>))| {
            let coats = sides.iter().map(|side| (side.face, own.coat(side.face))).filter(|(_, coat)| coat.kind != 0);
            let tell = |(face, coat): (_, region::Coat)| {
                let color = coat.color.map(|byte| (materials::linear(byte) * 1e4).round() / 1e4);
                BlockCoating { fragment: index, face, coating: COATINGS[usize::from(coat.kind)].into(), color }
            };
            coats.map(tell).collect::<Vec<_>>()
        };
        let (fragments, joints) = (block.fragments.iter().zip(&shape.fragments), shape.joints.iter().zip(block.glue));
        let glue = joints.filter(|(_, grade)| *grade > 0).map(|(it, grade)| BlockJoint {
            face: it.face,
            to: it.other.moved(cell.knot).into(),
            grade,
        });
        let whole = BlockInfo {
            materials: fragments.clone().map(|(it, _)| self.materials.name(it.material).map(String::from)).collect(),
            split: !block.is_whole(),
            falling: block.falling != 0,
            coatings: (0..).zip(fragments).flat_map(coats).collect(),
            glue: glue.collect(),
        };
        Ok((block.present() != 0).then_some(whole))
    }

    pub fn statistics(&self) -> BlockStats {
        BlockStats {
            regions: self.grid.store.atlas.tops.values().filter(|&&top| top > 0).count(),
            loaded: self.grid.regions().count(),
            bytes: self.grid.regions().map(|region| region.bytes()).sum(),
            unsaved: self.grid.store.unsaved(),
            falling: self.falling,
        }
    }
}
