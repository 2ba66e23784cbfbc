//! The `flight` demo: a flight over fractal terrain.

use std::path::{Path, PathBuf};
use vizir::Result;

const SEED: u32 = 3;
const SIDE: u32 = 4096;

/// Writes the demo into `folder` unless it is there already, and returns its scene file.
pub fn build(folder: &Path) -> Result<PathBuf> {
    let scene = folder.join("land.scene.xml");
    if scene.exists() { Ok(scene) } else { crate::cli::land::generate(folder, SEED, SIDE).map(|land| land.scene) }
}
