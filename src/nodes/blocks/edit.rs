//! What commands do to blocks.

use super::grid::Draft;
use glam::IVec3;
use vizir_formats::{
    Error, Result,
    region::{
        Block, Coat, Fragment,
        lattice::{Cell, KINDS},
    },
};

pub use super::materials::coat;

/// The blocks of one kind, or of all, in a box of knots.
#[derive(Clone, Copy)]
pub struct Area {
    pub low: IVec3,
    pub high: IVec3,
    pub kind: Option<u8>,
}

impl Area {
    fn cells(self) -> impl Iterator<Item = Cell> {
        let (Self { low, high, kind }, all) = (self, 0..KINDS);
        let rows = (low.z..=high.z).flat_map(move |h| (low.y..=high.y).map(move |b| (b, h)));
        let knots = rows.flat_map(move |(b, h)| (low.x..=high.x).map(move |a| IVec3::new(a, b, h)));
        knots.flat_map(move |knot| kind.map_or(all.clone(), |it| it..it + 1).map(move |kind| Cell { knot, kind }))
    }

    pub fn single(self) -> Option<Cell> {
        self.kind.filter(|_| self.low == self.high).map(|kind| Cell { knot: self.low, kind })
    }

    /// Whether a cell can bear one that is not in it.
    fn borders(self, Cell { knot, .. }: Cell) -> bool {
        self.kind.is_some() || knot.cmpeq(self.high).any() || knot.truncate().cmpeq(self.low.truncate()).any()
    }
}

/// Numbers of fragments and faces must be ones that the area's kind has.
#[derive(Clone, Copy)]
pub enum Edit {
    /// A rigid block, glued to those that it touches by a grade.
    Set {
        materials: [u8; 4],
        glue: u8,
    },
    /// A loose one; material 0 takes it away.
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
    Needless,
    Refused(&'static str),
}

use Outcome::{Done, Needless, Refused};

/// Gives how many cells it applied to. Others are passed over, unless the area is just one.
pub fn apply(draft: &mut Draft, area: Area, edit: Edit) -> Result<u64> {
    let mut count = 0;
    for cell in area.cells() {
        match apply_to(draft, area, cell, edit)? {
            Done => count += 1,
            Refused(cause) if area.single().is_some() => {
                return Err(Error::new(format!("{:?}: {cause}", cell.numbers())));
            }
            _ => {}
        }
    }
    if let Edit::Set { glue: grade @ 1.., .. } = edit {
        area.cells().try_for_each(|cell| glue(draft, cell, None, grade).map(drop))?;
    }
    Ok(count)
}

fn apply_to(draft: &mut Draft, area: Area, cell: Cell, edit: Edit) -> Result<Outcome> {
    let (old, shape) = (draft.get(cell)?, cell.shape());
    let (mut new, present) = (old, old.present() & shape.all());
    let may_fall = match edit {
        Edit::Set { materials, .. } => {
            new = Block::of(materials);
            // The layers above stand on this one.
            cell.knot.z == area.low.z && cell.knot.z > 0
        }
        Edit::Fragment { .. } if old.is_whole() => return Ok(Refused("the block is rigid; split it first")),
        Edit::Fragment { fragment, material: 0 } if present >> fragment & 1 == 0 => return Ok(Needless),
        Edit::Fragment { fragment, material } => {
            new.fragments[usize::from(fragment)] = Fragment { material, ..Fragment::default() };
            new.falling &= !(1 << fragment);
            true
        }
        Edit::Remove if present == 0 => return Ok(Needless),
        Edit::Remove => {
            new = Block::EMPTY;
            area.borders(cell)
        }
        _ if present == 0 => return Ok(Refused("there is no block")),
        Edit::Split if !old.is_whole() => return Ok(Needless),
        Edit::Split => {
            (new.whole, new.glue) = (0, [0; 8]);
            new.fragments[shape.fragments.len()..].fill(Fragment::default());
            true
        }
        Edit::Join if old.is_whole() => return Ok(Needless),
        Edit::Join if present != shape.all() => return Ok(Refused("a fragment is missing, and a block needs all")),
        Edit::Join => {
            let spare = Fragment { material: old.fragments[0].material, ..Fragment::default() };
            new.fragments[shape.fragments.len()..].fill(spare);
            (new.whole, new.falling) = (1, if old.falling == present { present } else { 0 });
            true
        }
        Edit::Coat { fragment, face, coat } => {
            let is_meant = |index: u8| present >> index & 1 != 0 && fragment.is_none_or(|it| it == index);
            let sides = (0..).zip(&shape.fragments).filter(|(index, _)| is_meant(*index));
            let faces = sides.flat_map(|(index, sides)| sides.iter().filter_map(move |side| Some((index, side.face?))));
            let meant: Vec<(u8, u8)> = faces.filter(|(_, own)| face.is_none_or(|it| it == *own)).collect();
            if meant.is_empty() {
                return Ok(Refused("no fragment that is there has that face"));
            }
            meant.into_iter().for_each(|(at, face)| new.fragments[usize::from(at)].coats[Fragment::slot(face)] = coat);
            false
        }
        Edit::Glue { .. } if !old.is_whole() => return Ok(Refused("loose fragments take no glue; join them first")),
        Edit::Glue { face, grade } => return glue(draft, cell, face, grade),
    };
    if old.is_glued() && !new.is_glued() {
        glue(draft, cell, None, 0)?;
    }
    if may_fall {
        draft.unsettle(cell)?;
    }
    draft.set(cell, &new).map(|()| Done)
}

/// Sets both ends of the joints on one face of a whole block, or on all.
fn glue(draft: &mut Draft, cell: Cell, face: Option<u8>, grade: u8) -> Result<Outcome> {
    let (mut own, mut outcome) = (draft.get(cell)?, Refused("no whole block touches it there"));
    for (index, joint) in cell.shape().joints.iter().enumerate().filter(|(_, it)| face.is_none_or(|f| f == it.face)) {
        if grade < own.glue[index] {
            draft.unsettle(cell)?;
        }
        let at = joint.other.moved(cell.knot);
        let mut other = draft.get(at)?;
        own.glue[index] = if other.is_whole() { grade } else { 0 };
        if other.is_whole() {
            (other.glue[joint.back], outcome) = (grade, Done);
            draft.set(at, &other)?;
        }
    }
    draft.set(cell, &own).map(|()| outcome)
}
