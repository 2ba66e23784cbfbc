//! Parsers of the paths that the command uses itself. The library finds those that it is given.

use clap::builder::{PathBufValueParser, TypedValueParser};
use std::path::PathBuf;
use vizir_formats::paths;

/// A file or folder that must be there.
pub fn existing_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| paths::find(&path))
}

/// A file or folder that is to be made.
pub fn new_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| paths::for_writing(&path))
}
