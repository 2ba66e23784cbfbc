//! The edits that commands make to blocks.

use super::transaction::Transaction;
use glam::IVec3;
use vizir_formats::{
    Error, Result,
    region::{
        Block, Coat, Fragment,
        lattice::{Cell, KINDS},
    },
};

/// The blocks of one kind, or of all, in a box of knots.
#[derive(Clone, Copy)]
pub struct Area {
    pub low: IVec3,
    pub high: IVec3,
    pub kind: Option<u8>,
}

impl Area {
    fn cells(self) -> impl Iterator<Item = Cell> {
        let Self { low, high, kind } = self;
        let kinds = kind.map_or(0..KINDS, |kind| kind..kind + 1);
        let rows = (low.z..=high.z).flat_map(move |h| (low.y..=high.y).map(move |b| (b, h)));
        let knots = rows.flat_map(move |(b, h)| (low.x..=high.x).map(move |a| IVec3::new(a, b, h)));
        knots.flat_map(move |knot| kinds.clone().map(move |kind| Cell { knot, kind }))
    }

    pub fn single(self) -> Option<Cell> {
        self.kind.filter(|_| self.low == self.high).map(|kind| Cell { knot: self.low, kind })
    }

    /// Returns whether a block at one of its knots can bear a block outside it.
    fn may_bear_outside(self, knot: IVec3) -> bool {
        self.kind.is_some() || knot.cmpeq(self.high).any() || knot.truncate().cmpeq(self.low.truncate()).any()
    }
}

/// Numbers of fragments and faces must be ones that the area's kind has.
#[derive(Clone, Copy)]
pub enum Edit {
    /// Places a rigid block, glued to those that it touches by a grade.
    Set {
        materials: [u8; 4],
        glue: u8,
    },
    /// Places a loose fragment, or removes it if the material is 0.
    Fragment {
        fragment: u8,
        material: u8,
    },
    Remove,
    Split,
    Join,
    Coat {
        fragment: Option<u8>,
        face: Option<u8>,
        coat: Coat,
    },
    Glue {
        face: Option<u8>,
        grade: u8,
    },
}

/// What became of one cell.
enum Outcome {
    Done,
    /// It already was as it should be.
    Unchanged,
    Refused(&'static str),
}

use Outcome::{Done, Refused, Unchanged};

/// Returns how many cells the edit applied to. It skips those that it does not suit, unless the area is just one.
pub fn apply(transaction: &mut Transaction, area: Area, edit: Edit) -> Result<u64> {
    let mut count = 0;
    for cell in area.cells() {
        match apply_to(transaction, area, cell, edit)? {
            Done => count += 1,
            Refused(cause) if area.single().is_some() => {
                return Err(Error::new(format!("{:?}: {cause}", cell.numbers())));
            }
            _ => {}
        }
    }
    if let Edit::Set { glue: grade @ 1.., .. } = edit {
        area.cells().try_for_each(|cell| glue(transaction, cell, None, grade).map(drop))?;
    }
    Ok(count)
}

fn apply_to(transaction: &mut Transaction, area: Area, cell: Cell, edit: Edit) -> Result<Outcome> {
    let old = transaction.get(cell)?;
    let shape = cell.shape();
    let present = old.present() & shape.all();
    let mut new = old;
    let may_fall = match edit {
        Edit::Set { materials, .. } => {
            new = Block::of(materials);
            // The layers above stand on this one.
            cell.knot.z == area.low.z && cell.knot.z > 0
        }
        Edit::Fragment { .. } if old.is_whole() => return Ok(Refused("the block is rigid; split it first")),
        Edit::Fragment { fragment, material: 0 } if present >> fragment & 1 == 0 => return Ok(Unchanged),
        Edit::Fragment { fragment, material } => {
            new.fragments[usize::from(fragment)] = Fragment { material, ..Fragment::default() };
            new.falling &= !(1 << fragment);
            true
        }
        Edit::Remove if present == 0 => return Ok(Unchanged),
        Edit::Remove => {
            new = Block::EMPTY;
            area.may_bear_outside(cell.knot)
        }
        _ if present == 0 => return Ok(Refused("there is no block")),
        Edit::Split if !old.is_whole() => return Ok(Unchanged),
        Edit::Split => {
            new.whole = 0;
            new.glue = [0; 8];
            new.fragments[shape.fragments.len()..].fill(Fragment::default());
            true
        }
        Edit::Join if old.is_whole() => return Ok(Unchanged),
        Edit::Join if present != shape.all() => return Ok(Refused("a fragment is missing, and a block needs all")),
        Edit::Join => {
            let spare = Fragment { material: old.fragments[0].material, ..Fragment::default() };
            new.fragments[shape.fragments.len()..].fill(spare);
            new.whole = 1;
            new.falling = if old.falling == present { present } else { 0 };
            true
        }
        Edit::Coat { fragment, face, coat } => {
            let is_chosen = |index: u8| present >> index & 1 != 0 && fragment.is_none_or(|chosen| chosen == index);
            let sides = (0..).zip(&shape.fragments).filter(|(index, _)| is_chosen(*index));
            let faces = sides.flat_map(|(index, sides)| sides.iter().filter_map(move |side| Some((index, side.face?))));
            let chosen: Vec<(u8, u8)> = faces.filter(|(_, own)| face.is_none_or(|chosen| chosen == *own)).collect();
            if chosen.is_empty() {
                return Ok(Refused("no fragment that is there has that face"));
            }
            for (fragment, face) in chosen {
                new.fragments[usize::from(fragment)].coats[Fragment::slot(face)] = coat;
            }
            false
        }
        Edit::Glue { .. } if !old.is_whole() => return Ok(Refused("loose fragments take no glue; join them first")),
        Edit::Glue { face, grade } => return glue(transaction, cell, face, grade),
    };
    if old.is_glued() && !new.is_glued() {
        glue(transaction, cell, None, 0)?;
    }
    if may_fall {
        transaction.unsettle(cell)?;
    }
    transaction.set(cell, &new).map(|()| Done)
}

/// Sets both ends of the joints on one face of a whole block, or on all.
fn glue(transaction: &mut Transaction, cell: Cell, face: Option<u8>, grade: u8) -> Result<Outcome> {
    let mut own = transaction.get(cell)?;
    let mut outcome = Refused("no whole block touches it there");
    let joints = cell.shape().joints.iter().enumerate();
    for (index, joint) in joints.filter(|(_, joint)| face.is_none_or(|face| face == joint.face)) {
        if grade < own.glue[index] {
            transaction.unsettle(cell)?;
        }
        let at = joint.other.moved(cell.knot);
        let mut other = transaction.get(at)?;
        own.glue[index] = if other.is_whole() { grade } else { 0 };
        if other.is_whole() {
            other.glue[joint.back] = grade;
            outcome = Done;
            transaction.set(at, &other)?;
        }
    }
    transaction.set(cell, &own).map(|()| outcome)
}
