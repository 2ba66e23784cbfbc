//! `vizir serve`: the display process.

mod args;
mod observer;
mod session;
mod window_surface;
mod windows;

pub use args::Args;

use crate::cli::console::{Console, interrupt};
use vizir::{Renderer, Result, Scene, Server, Settings};

pub fn run(scene: Scene, args: &Args, settings: &Settings, console: Console) -> Result<()> {
    let config = args.server_config(console)?;
    interrupt::watch()?;
    if !args.headless {
        return windows::run(scene, settings, config, args, console);
    }
    let renderer = Renderer::open(&scene, settings)?;
    session::run(session::start(scene, renderer, &config, args, console)?, Server::frame_offscreen)
}
