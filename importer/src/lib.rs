//! The importer: converts a model file to Horde3D's scene, material, geometry and animation files and to Vizir's camera
//! tracks.
//!
//! A reader (such as `collada` or `gltf`) turns its format into a `SourceScene` (`source`), which is the same for every format. `process`
//! validates and welds that, finds its rooms and makes its LODs, and `write` turns the result into documents and saves
//! them. A reader exports only its `read` function, so neither of those two can name one of its types. Whatever is
//! dropped or approximated is a warning. Nothing here needs a GPU.
//!
//! This crate is an internal part of `vizir`. Only what `vizir` re-exports is a stable API.

mod collada;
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
