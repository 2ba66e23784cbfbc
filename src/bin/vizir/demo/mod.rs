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

fn crane_hall(folder: &Path) -> Result<PathBuf> {
    let write = |name: &str, bytes: &[u8]| {
        let path = folder.join(name);
        let written =
            std::fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| std::fs::write(&path, bytes));
        written.map_err(console::failed(&path, "write it"))
    };
    let mut document = Document::default();
    for (name, png) in paints::add(&mut document) {
        write(&format!("source/images/{name}.png"), &png)?;
    }
    let nodes = [
        building::add(&mut document),
        plant::add(&mut document),
        crane::add(&mut document),
        cameras::add(&mut document),
    ];
    // The flight comes first, which makes it the camera that plays by default.
    write("source/hall.dae", document.finish(&nodes.into_iter().rev().collect::<String>()).as_bytes())?;

    let mut options = ImportOptions::default();
    options.strict = true;
    vizir::import(folder.join("source/hall.dae"), folder.join("hall"), &options)?;
    // An earlier export may have been worked on since.
    let is_new = !folder.join(ADDITIONS[0].0).exists();
    ADDITIONS.iter().filter(|_| is_new).try_for_each(|(name, text)| write(name, text.as_bytes()))?;
    Ok(folder.join(ADDITIONS[0].0))
}
