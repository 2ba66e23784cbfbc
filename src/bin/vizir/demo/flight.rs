//! A flight over fractal land.

use std::path::{Path, PathBuf};
use vizir::Result;

const SEED: u32 = 3;
const SIDE: u32 = 4096;

/// Writes the demo into `folder`, and gives its scene file. Land that is there is kept.
pub fn build(folder: &Path) -> Result<PathBuf> {
    let scene = folder.join("land.scene.xml");
    if scene.exists() { Ok(scene) } else { crate::land::make(folder, SEED, SIDE).map(|(scene, _)| scene) }
}
