//! Levels of detail: coarser copies of each batch, with how far they stray from it.

mod borders;
mod deviation;
mod levels;
mod nearby;
mod surface;

pub use levels::{Batch, add_levels};
