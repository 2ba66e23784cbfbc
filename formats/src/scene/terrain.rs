//! The attributes of `<Terrain>`.

use crate::{
    Result,
    xml::{Element, Writer},
};

/// The attributes of a `<Terrain>` node.
#[derive(Clone, Debug, PartialEq)]
pub struct Terrain {
    /// A resource name.
    pub heightmap: String,
}

impl Terrain {
    pub(super) fn read(element: &Element) -> Result<Self> {
        Ok(Self { heightmap: element.required_string("heightmap")? })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.text("heightmap", &self.heightmap);
    }

    pub(super) fn resources(&mut self) -> Vec<&mut String> {
        vec![&mut self.heightmap]
    }
}
