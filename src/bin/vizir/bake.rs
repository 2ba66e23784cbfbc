//! `vizir bake`: light maps for a scene.

use crate::console::Console;
use vizir::{Error, Result, Scene};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Scene, _: &Args, _: Console) -> Result<()> {
    Err(Error::new("not supported"))
}
