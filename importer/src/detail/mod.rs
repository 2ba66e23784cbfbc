//! Levels of detail: coarser copies of each batch, with how far they stray from it.

mod borders;
mod deviation;
mod fit;
mod lawson;
mod levels;
mod nearby;
mod patch;
mod signs;
mod surface;
mod thinner;
mod web;

pub use levels::{Batch, add_levels};
