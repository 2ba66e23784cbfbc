//! The built-in demos.
//!
//! The crane hall and the control building are written as Collada files in 3ds Max's style, and go through the real
//! importer. They are modelled in metres with Z up, and the hall's length runs along Y.

mod building;
mod cameras;
mod collada;
mod crane;
mod flight;
mod materials;
mod mesh;
mod plant;
pub mod quarry;
mod rooms;

use crate::console;
use collada::ColladaWriter;
use materials::TextureFile;
use std::path::{Path, PathBuf};
use vizir::{ImportOptions, Result};
use vizir_formats::safe_write;

/// The name and text of the files that add what Collada cannot express. They do it as a user would: by a scene that
/// references the imported one, and by an edit of an imported material.
const ADDITIONS: [(&str, &str); 4] = [
    ("crane-hall.scene.xml", include_str!("files/crane-hall.scene.xml")),
    ("steam.particle.xml", include_str!("files/steam.particle.xml")),
    ("sparks.particle.xml", include_str!("files/sparks.particle.xml")),
    ("hall/materials/hall/Screen.material.xml", include_str!("files/screen.material.xml")),
];

/// Writes a demo into `folder`, and returns its scene file.
pub fn build(name: &str, folder: &Path) -> Result<PathBuf> {
    match name {
        "flight" => flight::build(folder),
        "quarry" => quarry::build(folder),
        "rooms" => rooms::build(folder),
        _ => crane_hall(folder),
    }
}

/// Writes all of the files or none, so that a failed export can be tried again.
fn write(folder: &Path, files: impl Iterator<Item = (String, Vec<u8>)>) -> Result<()> {
    safe_write::write_together(folder, &Vec::from_iter(files)).map_err(console::failed(folder, "write in this folder"))
}

/// Writes `source/NAME.dae` with its textures, imports it into the folder `NAME`, and writes `additions`. Returns the
/// path of the first addition, which is the scene.
fn import(
    folder: &Path,
    name: &str,
    collada: String,
    textures: Vec<TextureFile>,
    additions: &[(&str, &str)],
) -> Result<PathBuf> {
    let images = textures.into_iter().map(|TextureFile { name, png }| (format!("source/images/{name}.png"), png));
    let source = format!("source/{name}.dae");
    write(folder, images.chain([(source.clone(), collada.into_bytes())]))?;
    let (scene_name, _) = additions[0];
    let scene = folder.join(scene_name);
    let mut options = ImportOptions::default();
    options.strict = true;
    vizir::import(folder.join(source), folder.join(name), &options)?;
    // The user may have edited an earlier export. The scene is written last, since it marks the export as complete.
    if !scene.exists() {
        write(folder, additions.iter().rev().map(|&(name, text)| (name.into(), text.into())))?;
    }
    Ok(scene)
}

fn crane_hall(folder: &Path) -> Result<PathBuf> {
    let mut collada = ColladaWriter::default();
    let textures = materials::add(&mut collada, &[]);
    let nodes =
        [building::add(&mut collada), plant::add(&mut collada), crane::add(&mut collada), cameras::add(&mut collada)];
    // Reversed, so that the camera "Flight" comes first and plays by default.
    import(folder, "hall", collada.finish(&nodes.into_iter().rev().collect::<String>()), textures, &ADDITIONS)
}
