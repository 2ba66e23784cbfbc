//! The XML of a Collada file: its elements, links, numbers and accessors. Nothing here knows what a mesh or a camera
//! is.

mod accessor;
mod element;
mod numbers;
mod parse;

pub use accessor::Table;
pub use element::{Element, XmlDocument};
