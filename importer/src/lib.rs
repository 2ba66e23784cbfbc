//! Collada 1.4 and 1.5 in; Horde3D's scene, material, geometry and animation files and Vizir's camera tracks out.
//!
//! Axes and units are converted once, to Y-up and metres. Whatever is dropped or approximated is a warning.
//! Nothing here needs a GPU.
//!
//! This crate is an internal part of `vizir`. Only what `vizir` re-exports is a stable API.

#![allow(clippy::mutable_key_type, reason = "an Element hashes by its index alone, not by its document's line cache")]

mod animation;
mod assemble;
mod asset;
mod cameras;
mod convert;
mod detail;
mod lights;
mod limits;
mod material;
mod mesh;
mod models;
mod names;
mod parallel;
mod read;
mod rooms;
mod save;
mod skeleton;
mod summary;
mod tree;

pub use convert::Import;
pub use save::Saved;
pub use summary::Summary;
