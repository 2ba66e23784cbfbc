//! A quarry to dig and build in.

use crate::console::Console;
use std::path::{Path, PathBuf};
use vizir::{Error, Result, Scene, Settings};

/// Writes the demo into `folder`, and gives its scene file.
pub fn build(_: &Path) -> Result<PathBuf> {
    Err(Error::new("not supported"))
}

/// Opens its window.
pub fn run(_: Scene, _: Settings, _: Console) -> Result<()> {
    Err(Error::new("not supported"))
}
