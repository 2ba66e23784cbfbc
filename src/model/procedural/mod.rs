//! Triangles that follow from a node's attributes: those of ropes, chains, shapes and panels.

mod builder;
mod catenary;
mod path;
mod reeving;
mod rope;
mod shape;

pub use builder::widened;
pub use reeving::Sheave;
pub use rope::rope_geometry;
pub use shape::{rectangle_geometry, shape_geometry};
