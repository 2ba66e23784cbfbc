//! A walk through a baked control building.

use std::path::{Path, PathBuf};
use vizir::{Error, Result};

/// Writes the demo into `folder`, and gives its scene file.
pub fn build(_: &Path) -> Result<PathBuf> {
    Err(Error::new("not supported"))
}
