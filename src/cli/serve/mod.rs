//! `vizir serve`: the display process.

mod args;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
mod observer;
pub mod recordings;
mod session;
mod window_surface;
mod windows;

pub use args::{Args, expect_token};

use crate::cli::{
    console::{self, Console, interrupt},
    logging, machine,
    settings_file::Invocation,
};
use vizir::{Renderer, Result, Server};

pub fn run(args: &Args, invocation: &Invocation, console: Console) -> Result<()> {
    logging::fact(format_args!("{} starts, as process {}", machine::program(), std::process::id()));
    logging::fact(format_args!("settings: {}", invocation.settings.join(" ")));
    if let Some((last, others)) = invocation.faults.split_last() {
        others.iter().for_each(console::error);
        return Err(last.clone());
    }
    let scene = args.source()?.open()?;
    console.warn(scene.warnings());
    let settings = args.drawing.settings();
    let config = args.server_config(invocation, console)?;
    interrupt::watch()?;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::keep_trimmed();
    if !args.headless {
        return windows::run(scene, &settings, config, args, console);
    }
    let renderer = Renderer::open(&scene, &settings)?;
    session::run(scene, renderer, &config, args, console, Server::frame_offscreen)
}
