//! Vizir's files as plain data, each with its reader and, where Vizir writes it, its writer.
//!
//! The importer and the engine share these definitions, so they cannot drift apart. Nothing here needs a GPU.
//! Space is right-handed, +Y up, in metres; angles in files are degrees.
//!
//! This crate is an internal part of `vizir`. Only what `vizir` re-exports is a stable API.

pub mod animation;
pub mod bake;
mod binary;
pub mod blob;
pub mod cigi;
pub mod compute;
pub mod document;
pub mod entities;
mod error;
pub mod geometry;
mod keyword;
pub mod manifest;
pub mod material;
pub mod mpcdi;
pub mod particle;
pub mod paths;
pub mod pipeline;
pub mod polygon;
pub mod recording;
pub mod region;
pub mod safe_write;
pub mod scene;
pub mod screens;
pub mod shader;
pub mod text;
pub mod texture;
pub mod track;
pub mod transform;
mod warning;
mod xml;

pub use error::{Error, ErrorKind, Result, SourceLocation, listing, within};
pub use warning::{Warning, WarningKind, Warnings};
