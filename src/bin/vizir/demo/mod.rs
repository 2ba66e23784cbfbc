//! The crane hall. It is written as a Collada file in 3ds Max's style and goes through the real importer.
//!
//! Lengths here are metres, with Z up. The hall's length runs along Y.

mod building;
mod cameras;
mod collada;
mod crane;
mod flight;
mod mesh;
mod paints;
mod plant;
pub mod quarry;
mod rooms;

use crate::console;
use collada::Document;
use std::path::{Path, PathBuf};
use vizir::{ImportOptions, Result};

/// What Collada cannot say is added as a user would add it: by a scene that refers to the imported one, and by editing
/// an imported material.
const ADDITIONS: [(&str, &str); 4] = [
    ("crane-hall.scene.xml", include_str!("files/crane-hall.scene.xml")),
    ("steam.particle.xml", include_str!("files/steam.particle.xml")),
    ("sparks.particle.xml", include_str!("files/sparks.particle.xml")),
    ("hall/materials/hall/Screen.material.xml", include_str!("files/screen.material.xml")),
];

/// Writes a demo into `folder`, and gives its scene file.
pub fn build(name: &str, folder: &Path) -> Result<PathBuf> {
    match name {
        "flight" => flight::build(folder),
        "quarry" => quarry::build(folder),
        "rooms" => rooms::build(folder),
        _ => crane_hall(folder),
    }
}

fn write(path: PathBuf, bytes: &[u8]) -> Result<()> {
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, bytes));
    written.map_err(console::failed(&path, "write it"))
}

/// Writes `source/NAME.dae` with its images, imports that into the folder `NAME`, and adds the files that Collada cannot
/// hold. Gives the first of those, which is the scene.
fn import(
    folder: &Path,
    name: &str,
    (collada, images): (String, Vec<(&str, Vec<u8>)>),
    additions: &[(&str, &str)],
) -> Result<PathBuf> {
    images.iter().try_for_each(|(name, png)| write(folder.join(format!("source/images/{name}.png")), png))?;
    let (source, scene) = (folder.join(format!("source/{name}.dae")), folder.join(additions[0].0));
    write(source.clone(), collada.as_bytes())?;
    let mut options = ImportOptions::default();
    options.strict = true;
    vizir::import(source, folder.join(name), &options)?;
    // An earlier export may have been worked on since.
    if !scene.exists() {
        additions.iter().try_for_each(|(name, text)| write(folder.join(name), text.as_bytes()))?;
    }
    Ok(scene)
}

fn crane_hall(folder: &Path) -> Result<PathBuf> {
    let mut document = Document::default();
    let images = paints::add(&mut document, &[]);
    let nodes = [
        building::add(&mut document),
        plant::add(&mut document),
        crane::add(&mut document),
        cameras::add(&mut document),
    ];
    // The flight comes first, which makes it the camera that plays by default.
    import(folder, "hall", (document.finish(&nodes.into_iter().rev().collect::<String>()), images), &ADDITIONS)
}
