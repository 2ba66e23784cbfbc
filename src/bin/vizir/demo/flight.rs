//! A flight over fractal land.

use std::path::{Path, PathBuf};
use vizir::Result;

const SEED: u32 = 3;
const SIDE: u32 = 4096;

/// Writes the demo into `folder`, and gives its scene file.
pub fn build(folder: &Path) -> Result<PathBuf> {
    crate::land::make(folder, SEED, SIDE).map(|(scene, _)| scene)
}
