//! `vizir serve`: the display process.

mod args;
mod windows;

pub use args::Args;

use crate::console::{self, Console};
use signal_hook::{consts::TERM_SIGNALS, flag};
use std::{
    fs::{remove_dir_all, remove_file},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};
use vizir::{Engine, Error, Event, Links, Renderer, Result, Scene, Server, Settings};

pub fn run(scene: Scene, args: &Args, settings: &Settings, console: Console) -> Result<()> {
    let (links, is_stopped) = (args.links(console)?, Arc::new(AtomicBool::new(false)));
    for &signal in TERM_SIGNALS {
        // The first ends the recording and saves the ground. A second does not wait for that.
        let second = flag::register_conditional_default(signal, is_stopped.clone());
        second.and_then(|_| flag::register(signal, is_stopped.clone())).map_err(Error::new)?;
    }
    let goes_on = |server: &mut Server| {
        let goes_on = server.serve() && !is_stopped.load(Ordering::Relaxed);
        for event in server.events() {
            if let Event::Problem { error, .. } = event {
                console::note(format_args!("error: {error}"));
            }
        }
        goes_on
    };
    let start = |scene, renderer: Renderer, links: &Links| {
        console.warn(renderer.warnings());
        let mut engine = Engine::new(scene, Some(renderer));
        args.record.iter().try_for_each(|path| engine.record(path))?;
        // The recording is new and empty, and would stand in the way of a second try.
        let discard = |path: &PathBuf| _ = (remove_file(path), remove_dir_all(path.with_added_extension("files")));
        let server = Server::new(engine, links)
            .inspect_err(|_| args.record.iter().filter(|it| it.is_file()).for_each(discard))?;
        server.address().inspect(|address| console::note(format_args!("JSON lines on {address}")));
        server.cigi_address().inspect(|address| console::note(format_args!("CIGI on {address}")));
        Ok(server)
    };
    if !args.headless {
        return windows::run((scene, settings), links, args, start, goes_on);
    }
    let renderer = Renderer::open(&scene, settings)?;
    let mut server = start(scene, renderer, &links)?;
    while goes_on(&mut server) {
        server.frame_offscreen();
    }
    server.engine().close()
}
