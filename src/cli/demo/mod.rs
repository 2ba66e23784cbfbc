//! The built-in demos.
//!
//! The crane hall and the building site are written as glTF files, and the control building as a Collada file in 3ds
//! Max's style. All go through the real importer. They are modelled in metres, with Z up.

mod collada;
mod flight;
mod gltf;
mod hall;
mod kit;
mod mesh;
mod noise;
pub mod quarry;
mod rooms;
mod site;
pub mod trainer;
mod window;

use crate::cli::console;
use std::path::{Path, PathBuf};
use vizir::{ImportOptions, Result};
use vizir_formats::safe_write;

/// A file's path within a folder, and its contents.
type File = (String, Vec<u8>);

/// Writes a demo into `folder`, and returns its scene file.
pub fn build(name: &str, folder: &Path) -> Result<PathBuf> {
    match name {
        "flight" => flight::build(folder),
        "quarry" => quarry::build(folder),
        "rooms" => rooms::build(folder),
        "site" => site::build(folder),
        _ => hall::build(folder),
    }
}

/// Writes all of the files or none, so that a failed export can be tried again.
fn write(folder: &Path, files: impl IntoIterator<Item = File>) -> Result<()> {
    safe_write::write_together(folder, &Vec::from_iter(files)).map_err(console::failed(folder, "write in this folder"))
}

/// Writes an export's files into `source`, and imports the one named `model` into a folder of that name's stem.
fn import(folder: &Path, model: &str, files: Vec<File>) -> Result<()> {
    write(folder, files.into_iter().map(|(name, bytes)| (format!("source/{name}"), bytes)))?;
    let mut options = ImportOptions::default();
    options.strict = true;
    vizir::import(folder.join("source").join(model), folder.join(model).with_extension(""), &options).map(drop)
}

/// Returns an imported file with each of `edits` made: the first text is replaced by the second, wherever it stands.
fn edited(folder: &Path, name: &str, edits: &[[&str; 2]]) -> Result<File> {
    let path = folder.join(name);
    let text = std::fs::read_to_string(&path).map_err(console::failed(&path, "read this file"))?;
    Ok((name.into(), edits.iter().fold(text, |text, [old, new]| text.replace(old, new)).into()))
}
