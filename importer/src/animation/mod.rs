//! From Collada's curves to frames. Curves are evaluated first and composed after, so a full turn stays a full turn.

mod address;
pub mod channels;
pub mod clip;
mod curve;
pub mod grid;
pub mod stack;
mod step;
