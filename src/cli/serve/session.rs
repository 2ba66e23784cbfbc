//! Starts the server and runs its loop, with or without windows.

use super::args::Args;
use crate::cli::console::{self, Console, interrupt};
use std::{fs, path::Path};
use vizir::{Engine, Links, Renderer, Result, Scene, Server, command::SetCamera};

pub fn start(scene: Scene, renderer: Renderer, config: &Links, args: &Args, console: Console) -> Result<Server> {
    console.warn(renderer.warnings());
    let mut engine = Engine::new(scene, Some(renderer));
    args.record.iter().try_for_each(|path| engine.record(path))?;
    if args.fit {
        engine.run(&SetCamera::new().fit(true).into())?;
        engine.set_start()?;
    }
    let server =
        Server::new(engine, config).inspect_err(|_| args.record.iter().for_each(|path| discard_recording(path)))?;
    server.address().inspect(|address| console::note(format_args!("JSON lines on {address}")));
    server.cigi_address().inspect(|address| console::note(format_args!("CIGI on {address}")));
    Ok(server)
}

/// Removes a recording that is new and empty, and would stand in the way of a second try.
fn discard_recording(path: &Path) {
    if path.is_file() {
        // The failure to start is the one to report.
        _ = fs::remove_file(path);
        _ = fs::remove_dir_all(path.with_added_extension("files"));
    }
}

/// Runs commands, and has `frame` draw whenever one is due, until the display is to end.
pub fn run(mut server: Server, mut frame: impl FnMut(&mut Server)) -> Result<()> {
    loop {
        let goes_on = server.serve() && !interrupt::is_requested();
        console::report_problems(server.events());
        if !goes_on {
            return server.engine().close();
        }
        frame(&mut server);
    }
}
