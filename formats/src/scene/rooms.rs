//! The `<Room>` and `<Portal>` nodes.

use crate::{
    Result,
    xml::{Element, Writer},
};

/// A cell for portal culling: a box around its node's origin, whose walls may hide what lies beyond them.
#[derive(Clone, Debug, PartialEq)]
pub struct Room {
    /// The size along x, y and z.
    pub size: [f64; 3],
}

/// A rectangle around its node's origin, through which the rooms on its two sides see each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Portal {
    /// The size along x and y.
    pub size: [f64; 2],
    /// Whether the portal is open. Portal traversal stops at a closed one.
    pub open: bool,
}

const SIZE: [&str; 3] = ["width", "height", "depth"];

pub(super) fn read_size<const N: usize>(element: &Element) -> Result<[f64; N]> {
    let mut size = [0.0; N];
    for (side, key) in size.iter_mut().zip(SIZE) {
        *side = element.require(key, element.positive(key)?)?;
    }
    Ok(size)
}

pub(super) fn write_size(out: &mut Writer, size: &[f64]) {
    for (side, key) in size.iter().zip(SIZE) {
        out.value(key, side);
    }
}

impl Room {
    pub(super) fn read(element: &Element) -> Result<Self> {
        Ok(Self { size: read_size(element)? })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        write_size(out, &self.size);
    }
}

impl Portal {
    pub(super) fn read(element: &Element) -> Result<Self> {
        Ok(Self { size: read_size(element)?, open: element.keyword("open")?.unwrap_or(true) })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        write_size(out, &self.size);
        out.keyword("open", self.open, true);
    }
}
