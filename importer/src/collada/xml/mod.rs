//! The XML of Collada files: their elements, links, numbers and accessors. Nothing here knows what a mesh or a camera
//! is.

mod accessor;
mod document;
mod element;
mod links;
mod numbers;
mod parse;

pub use accessor::Table;
pub use document::{LinkedFile, XmlDocument};
pub use element::Element;
pub use links::split_url;
