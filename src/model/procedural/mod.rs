//! Triangles that follow from a node's attributes: those of ropes, chains and shapes.

mod builder;
mod catenary;
mod path;
mod reeving;
mod rope;
mod shape;

pub use builder::widened;
pub use reeving::Sheave;
pub use rope::rope_geometry;
pub use shape::shape_geometry;
