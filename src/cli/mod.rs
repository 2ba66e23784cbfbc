//! The `vizir` command: a thin caller of the public API. It is part of the library so that the Python package has it too.

mod arguments;
mod bake;
mod bench;
mod console;
mod demo;
mod doctor;
mod film;
mod frame_graph;
mod framing;
mod land;
mod listings;
mod logging;
mod machine;
mod options;
mod orbit;
mod painter;
mod play;
mod query_bench;
mod schema;
mod serve;
mod settings_file;
mod timeline;
mod window;

use arguments::{Cli, CliCommand};
use clap::CommandFactory;
use console::Console;
use film::Film;
use options::{ReplayArg, SceneArgs, SegmentArgs};
use settings_file::Invocation;
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};
use vizir::{Engine, Error, ErrorKind, Gpu, ImportOptions, Repeat, Result, Scene, SceneSource, Settings};

/// Runs the command with `arguments`, of which the first is the program's name, and returns its exit status.
/// Bad usage, `--help` and `--version` end the process.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let (Cli { command, verbose, log }, invocation) = settings_file::parse(arguments.into_iter().collect());
    let log_folder = if let CliCommand::Serve(args) = &command { args.logs.folder() } else { None };
    let outcome = logging::start(log, log_folder).and_then(|()| run(command, &invocation, Console { verbose }));
    let status = outcome.inspect_err(|error| console::error(error)).map_or(1, |()| 0);
    logging::flush();
    status
}

/// Opens a scene, and prints its warnings.
fn open_scene(source: &SceneSource, console: Console) -> Result<Scene> {
    source.open().inspect(|scene| console.warn(scene.warnings()))
}

fn run(command: CliCommand, invocation: &Invocation, console: Console) -> Result<()> {
    let open = |scene: &SceneArgs| open_scene(&scene.source(), console);
    match command {
        CliCommand::Demo { name, export: Some(folder), .. } => console::print([demo::build(&name, &folder)?.display()]),
        CliCommand::Demo { name, output, segment, rate, drawing, .. } => {
            show_demo(&name, output, &segment, rate.rate, drawing.settings(), console)
        }
        CliCommand::Import { file, output, fps, strict, compress, model } => {
            let mut options = model.options();
            options.fps = fps;
            options.strict = strict;
            options.compress = compress;
            import(&file, &output, &options, console)
        }
        CliCommand::Info { scene, json } => listings::info(&open(&scene)?, json),
        CliCommand::Poses { scene, segment, rate, json } => listings::poses(&open(&scene)?, &segment, rate.rate, json),
        CliCommand::Render { scene, output, args, replay, segment, rate, drawing } => {
            let timeline = replay.timeline(open(&scene)?, &segment, false)?;
            let film = Film {
                segment: replay.segment(&segment),
                fit: segment.fit,
                rate: rate.rate,
                settings: drawing.settings(),
                output,
            };
            film::run(timeline, &film, &args, console)
        }
        CliCommand::Play { scene, segment, repeat, replay, drawing } => {
            let path = scene.source().path;
            let title = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
            let has_opened = std::cell::Cell::new(false);
            let open_timeline = || replay.timeline(open(&scene)?, &segment, has_opened.replace(true));
            play::run(
                &open_timeline,
                &title,
                replay.segment(&segment),
                segment.fit,
                repeat.into(),
                drawing.settings(),
                console,
            )
        }
        CliCommand::Bench { scene, watches: Some(count), json, .. } => query_bench::watches(open(&scene)?, count, json),
        CliCommand::Bench { scene, replies: true, json, drawing, .. } => {
            query_bench::replies(open(&scene)?, &drawing.settings(), json, console)
        }
        CliCommand::Bench { scene, every, movers, json, segment, drawing, .. } => {
            let workload = bench::Workload { segment: segment.segment(), fit: segment.fit, every: every.get(), movers };
            bench::run(open(&scene)?, &workload, &drawing.settings(), console)?.print(json)
        }
        CliCommand::Check { scene, drawing } => check(&scene.source(), &drawing.settings()),
        CliCommand::Serve(args) => serve::run(&args, invocation, console),
        CliCommand::Doctor(args) => doctor::run(&args, invocation, console),
        CliCommand::Bake { scene, args } => bake::run(&scene, &args, console),
        CliCommand::Land(args) => land::run(&args),
        CliCommand::Schema(args) => schema::run(&args),
        CliCommand::Completions { shell } => {
            // Written straight to stdout, a closed pipe would make the generator panic.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "vizir", &mut script);
            console::print(String::from_utf8_lossy(&script).lines())
        }
        CliCommand::Builtin { name: None } => console::print(vizir::builtin_names()),
        CliCommand::Builtin { name: Some(name) } => {
            let unknown = || {
                Error::new(format!("\"{name}\" is not built in; `vizir builtin` lists what is"))
                    .with_kind(ErrorKind::NotFound)
            };
            console::print(vizir::builtin(&name).ok_or_else(unknown)?.lines())
        }
    }
}

/// Plays a demo in a window or, with an `output` or with no display, films it. The film of `site` is of a scripted
/// lesson, and its window is the lesson and then the debrief.
fn show_demo(
    name: &str,
    output: Option<PathBuf>,
    segment: &SegmentArgs,
    rate: Option<f64>,
    settings: Settings,
    console: Console,
) -> Result<()> {
    let folder = tempfile::tempdir().map_err(console::failed(&std::env::temp_dir(), "make a folder here"))?;
    let scene = SceneSource::new(demo::build(name, folder.path())?);
    let is_shown = output.is_none() && window::has_display();
    let recording = folder.path().join("lesson.jsonl");
    let replay = match name {
        "quarry" if is_shown => return demo::quarry::run(open_scene(&scene, console)?, settings, console),
        "site" if is_shown => match demo::trainer::run(open_scene(&scene, console)?, &recording, &settings, console)? {
            true => ReplayArg::of(recording, true),
            false => return Ok(()),
        },
        "site" => {
            demo::trainer::take_lesson(Engine::new(scene.open()?, None), &recording)?;
            ReplayArg::of(recording, false)
        }
        _ => ReplayArg::default(),
    };
    let has_opened = std::cell::Cell::new(false);
    let open_timeline = || replay.timeline(open_scene(&scene, console)?, segment, has_opened.replace(true));
    if is_shown {
        return play::run(&open_timeline, name, replay.segment(segment), segment.fit, Repeat::Loop, settings, console);
    }
    let timeline = open_timeline()?;
    let output = output.unwrap_or_else(|| {
        console::note("There is no display, so the demo is rendered.");
        "vizir-demo".into()
    });
    let rate = rate.or_else(|| {
        let is_slow = Gpu::new().is_ok_and(|gpu| gpu.is_software()) && output.extension().is_none();
        is_slow.then(|| {
            console::note("There is no GPU, so 2 pictures a second are drawn; --rate 30 draws all.");
            2.0
        })
    });
    film::run(
        timeline,
        &Film { segment: replay.segment(segment), fit: segment.fit, rate, settings, output },
        &film::Args::default(),
        console,
    )
}

fn import(file: &Path, folder: &Path, options: &ImportOptions, console: Console) -> Result<()> {
    let imported = vizir::import(file, folder, options)?;
    console.warn(&imported.warnings);
    for path in &imported.kept {
        console::note(format_args!("kept {}, which was edited; delete it to have it imported again", path.display()));
    }
    for path in &imported.backups {
        console::note(format_args!("replaced an edited file; the edited one is now {}", path.display()));
    }
    console::print([format!("{}: {}", imported.scene.display(), imported.summary)])
}

fn check(scene: &SceneSource, settings: &Settings) -> Result<()> {
    let report = scene.check(&Gpu::new()?, settings);
    Console { verbose: true }.warn(&report.warnings);
    report.errors.iter().for_each(console::error);
    let warnings: usize = report.warnings.iter().map(vizir::Warning::count).sum();
    let summary = format!("{}: errors: {}, warnings: {warnings}", scene.path.display(), report.errors.len());
    if report.errors.is_empty() {
        console::print([summary])
    } else {
        Err(Error::new(summary).with_kind(ErrorKind::InvalidContent))
    }
}
