//! The attributes of `<Blocks>`.

use crate::{
    Result,
    xml::{Element, Writer},
};

/// The attributes of a `<Blocks>` node.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    /// A resource name.
    pub store: String,
}

impl Blocks {
    pub(super) fn read(element: &Element) -> Result<Self> {
        Ok(Self { store: element.required_string("store")? })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.text("store", &self.store);
    }

    pub(super) fn resources(&mut self) -> Vec<&mut String> {
        vec![&mut self.store]
    }
}
