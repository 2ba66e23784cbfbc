//! Levels of detail: coarser copies of each batch, with how far they stray from it.

mod body;
mod borders;
mod bound;
mod deviation;
mod fit;
mod goal;
mod half_edges;
mod lawson;
mod levels;
mod nearby;
mod overlay;
mod patch;
mod polygon;
mod quick;
mod silhouette;
mod surface;
mod target;
mod thinner;
mod trace;
mod web;
mod widths;

pub use levels::{InstancedBatch, add_lods};
