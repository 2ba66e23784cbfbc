//! The typed model of a scene's content, between the files of `vizir_formats` and all that draws, traces or queries it.
//!
//! It uses no other module of this crate, and no GPU.

pub mod bounds;
pub mod camera;
pub mod content;
