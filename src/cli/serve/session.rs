//! Starts the server and runs its loop, with or without windows.

use super::{args::Args, recordings::DatedRecordings};
use crate::cli::{
    console::{self, Console, interrupt},
    logging, machine,
};
use std::{fs, path::Path};
use vizir::{Engine, Links, Renderer, Result, Scene, Server, command::SetCamera};
use vizir_formats::recording;

/// Runs commands, and has `frame` draw whenever one is due, until the display is to end.
pub fn run(
    scene: Scene,
    renderer: Renderer,
    config: &Links,
    args: &Args,
    console: Console,
    mut frame: impl FnMut(&mut Server),
) -> Result<()> {
    console.warn(renderer.warnings());
    let mut engine = Engine::new(scene, Some(renderer));
    engine.gpu().inspect(|gpu| logging::fact(format_args!("adapter: {}", machine::adapter(gpu))));
    args.recording.record.iter().try_for_each(|path| engine.record(path))?;
    let mut dated = DatedRecordings::start(&args.recording, &mut engine);
    let mut server = start(engine, config, args)?;
    while server.serve() && !interrupt::is_requested() {
        dated.iter_mut().for_each(|dated| dated.poll(&mut server));
        console::report_problems(server.events());
        frame(&mut server);
    }
    console::report_problems(server.events());
    server.engine().close()?;
    logging::fact(if interrupt::is_requested() { "ended on request" } else { "ended with its input" });
    Ok(())
}

fn start(mut engine: Engine, config: &Links, args: &Args) -> Result<Server> {
    let recording = engine.recording().map(Path::to_owned);
    if args.fit {
        engine.run(&SetCamera::new().fit(true).into())?;
        engine.set_start()?;
    }
    let server = Server::new(engine, config).inspect_err(|_| recording.iter().for_each(|path| discard(path)))?;
    logging::fact(format_args!("serving at up to {:.0} frames a second", config.rate));
    server.address().inspect(|address| console::note(format_args!("JSON lines on {address}")));
    server.cigi_address().inspect(|address| console::note(format_args!("CIGI on {address}")));
    Ok(server)
}

/// Removes a recording that is new and empty, and would stand in the way of a second try.
fn discard(path: &Path) {
    if path.is_file() {
        // The failure to start is the one to report.
        _ = fs::remove_file(path);
        _ = fs::remove_dir_all(recording::files_folder(path));
    }
}
