//! Reads a model file, tells its format, and finds the files that it names: in the folders around it, or in its archive.

mod archive;
mod file;
mod finder;
mod folder;
mod format;
mod link;

pub use archive::Archive;
pub use file::{InputFile, OpenFile};
pub use finder::{FileFinder, FoundFile};
pub use format::Format;
pub use link::path_parts;
