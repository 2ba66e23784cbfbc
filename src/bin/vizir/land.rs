//! `vizir land`: the maps of a fractal land.

use vizir::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> Result<()> {
    Err(Error::new("not supported"))
}
