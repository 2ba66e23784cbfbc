//! Collada's effects as materials for the built-in shader, and the images that they use.

mod effect;
mod images;
mod library;
mod map;
mod opacity;
mod translate;

pub use library::{Library, UvUse, Wearer};
