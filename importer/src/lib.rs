//! The importer: converts a model file to Horde3D's scene, material, geometry and animation files and to Vizir's camera
//! tracks.
//!
//! `input` tells the file's format. A reader (`fbx`, `gltf` or `collada`) turns that into a `SourceScene` (`source`), which
//! is the same for every format. `process` validates and welds it, finds its rooms and makes its LODs, and `write` turns the
//! result into documents and saves them. A reader exports no type, so neither of those two can name one. Whatever is dropped
//! or approximated is a warning. Nothing here needs a GPU.
//!
//! This crate is an internal part of `vizir`. Only what `vizir` re-exports is a stable API.

mod collada;
mod fbx;
mod gltf;
mod import;
mod input;
mod limits;
mod names;
mod options;
mod parallel;
mod process;
mod sampling;
mod source;
mod summary;
mod write;

pub use import::Import;
pub use options::{ImportOptions, UpAxis};
pub use summary::Summary;
pub use write::Saved;
