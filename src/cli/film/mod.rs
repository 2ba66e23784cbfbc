//! `vizir render`: a segment as one picture, numbered pictures or a video.

mod frame_folder;
pub mod video;

use crate::cli::{
    console::{self, Console, interrupt},
    framing::Framing,
    options::ScreenArgs,
    timeline::Timeline,
};
use frame_folder::FrameFolder;
use indicatif::{ProgressBar, ProgressIterator, ProgressStyle};
use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::mpsc,
};
use video::{Encoding, Video};
use vizir::{Error, ErrorKind, Gpu, Picture, Renderer, Result, Screen, Segment, Settings};
use vizir_formats::safe_write;

#[derive(clap::Args, Default)]
pub struct Args {
    /// Only the Ith of N equal parts of the pictures, with the numbers that they have in the whole; 0 stands for N
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    #[command(flatten)]
    screens: ScreenArgs,
}

/// What to film, and where to.
pub struct Film {
    pub segment: Segment,
    /// Whether the whole scene is framed.
    pub fit: bool,
    /// Pictures a second, if that is not the segment's speed.
    pub rate: Option<f64>,
    pub settings: Settings,
    pub output: PathBuf,
}

/// One of several equal, consecutive parts of a film's pictures.
#[derive(Clone, Copy)]
struct Shard {
    /// From 0.
    index: usize,
    count: usize,
}

impl Shard {
    /// Returns the numbers of its pictures, in a film of `total`.
    fn numbers(self, total: usize) -> Range<usize> {
        total * self.index / self.count..total * (self.index + 1) / self.count
    }
}

fn shard(word: &str) -> Result<Shard, &'static str> {
    let numbers = word.split_once('/').and_then(|(one, all)| Some([one.parse::<u32>().ok()?, all.parse().ok()?]));
    let numbers = numbers.filter(|[one, all]| one <= all && *all > 0);
    let [one, count] = numbers.ok_or("it must be I/N, with I up to N, as in 2/8")?.map(|number| number as usize);
    Ok(Shard { index: one.checked_sub(1).unwrap_or(count - 1), count })
}

/// Where a film's pictures go.
enum Sink {
    Still,
    Folder(FrameFolder),
    Video(Video),
}

pub fn run(mut timeline: Timeline, film: &Film, args: &Args, console: Console) -> Result<()> {
    let Film { ref segment, rate, ref output, .. } = *film;
    let mut player = timeline.player();
    let screens = args.screens.read(console)?;
    if screens.len() > 1 {
        let names = vizir_formats::listing(screens.iter().map(Screen::name));
        return Err(Error::new(format!("a film is of one screen; choose it with --screen: {names}")));
    }
    let screen = screens.first();
    let size = screen.and_then(Screen::size).unwrap_or(film.settings.size);
    let framing = Framing::new(film.fit, timeline.engine().scene(), size);
    player.play(segment)?;
    let shots = player.shots(rate)?;
    let total = shots.len();
    let mut numbers = args.shard.map_or(0..total, |shard| shard.numbers(total));
    if numbers.is_empty() {
        return console::print([format!("{}: this shard has none of the {total} pictures", output.display())]);
    }
    let mut settings = film.settings.clone();
    settings.size = size;
    let renderer = Renderer::open(timeline.engine().scene(), &settings)?;
    console.warn(renderer.warnings());
    timeline.engine().set_renderer(renderer);
    let mut sink = Sink::open(output, size, rate.unwrap_or(player.fps()), numbers.clone(), total)?;
    if sink.is_staged() {
        interrupt::watch()?;
    }
    if matches!(sink, Sink::Still) && numbers.len() > 1 {
        console::note(format_args!(
            "note: a .png holds one picture, the first of {}; --frame chooses another",
            numbers.len()
        ));
        numbers.end = numbers.start + 1;
    }
    let count = numbers.len();

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} pictures, {eta} left");
    let bar = ProgressBar::new(count as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    // One picture is written while the next is drawn. The device stays on this thread: a driver that is still being
    // unloaded on another when the process ends can crash it.
    let (sender, pictures) = mpsc::sync_channel::<Result<Picture>>(1);
    let write = |(number, picture): (usize, Result<Picture>)| match &mut sink {
        Sink::Still => picture?.save(output),
        Sink::Folder(frames) => frames.add(number, &picture?),
        Sink::Video(video) => video.add(&picture?),
    };
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| numbers.clone().zip(pictures.into_iter().progress_with(bar)).try_for_each(write));
        let mut draw = |shot: vizir::Shot| {
            if interrupt::is_requested() {
                return Err(Error::new(format!("the film was interrupted; {} is as it was", output.display())));
            }
            let view = framing.apply(timeline.go_to(shot.frame, shot.view)?);
            let view = screen.map(|screen| screen.view(&view)).unwrap_or(view);
            let picture = timeline.engine().with_recovery(Gpu::new, |engine| engine.picture_of(&view, size))?;
            console::report_problems(timeline.engine().events());
            Ok(picture)
        };
        // Sending fails once the writer has stopped, and then it has the error.
        _ = shots.skip(numbers.start).take(count).try_for_each(move |shot| sender.send(draw(shot)).map_err(drop));
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    match sink {
        Sink::Video(video) => video.finish()?,
        Sink::Folder(frames) => frames.finish()?,
        Sink::Still => {}
    }
    console::print([format!("{}: {count} picture{}", output.display(), if count == 1 { "" } else { "s" })])
}

impl Sink {
    /// `numbers` are those of the pictures that it will get, of the film's `total`.
    fn open(path: &Path, size: [u32; 2], rate: f64, numbers: Range<usize>, total: usize) -> Result<Self> {
        let extension =
            path.extension().filter(|_| !path.is_dir()).unwrap_or_default().to_string_lossy().to_lowercase();
        if matches!(&*extension, "jpg" | "jpeg" | "bmp" | "tga" | "tif" | "tiff" | "webp" | "exr") {
            return Err(Error::new(format!("{}: pictures are written as .png only", path.display()))
                .with_kind(ErrorKind::Unsupported));
        }
        let encoding = Encoding::of(&extension);
        let folder = if extension == "png" || encoding.is_some() { safe_write::folder_of(path) } else { path };
        safe_write::create_folder(folder).map_err(console::failed(folder, "make the folder"))?;
        if let Some(encoding) = encoding {
            Video::start(path, &extension, encoding, size, rate).map(Self::Video)
        } else if extension == "png" {
            safe_write::remove_abandoned_of(path);
            Ok(Self::Still)
        } else {
            FrameFolder::open(path, numbers, total).map(Self::Folder)
        }
    }

    /// Whether the film grows in a hidden folder, which should not outlast an interruption.
    fn is_staged(&self) -> bool {
        match self {
            Self::Still => false,
            Self::Folder(frames) => frames.is_staged(),
            Self::Video(_) => true,
        }
    }
}
