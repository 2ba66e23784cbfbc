//! `vizir render`: a segment as one picture, numbered pictures or a video.

use crate::{
    console::{self, Console},
    video::{self, Video},
};
use indicatif::{ProgressBar, ProgressIterator, ProgressStyle};
use std::{path::Path, sync::mpsc};
use vizir::{Error, Gpu, Picture, Renderer, Result, Scene, Segment, Settings};

enum Sink {
    Still,
    Folder,
    Video(Video),
}

pub fn run(
    (gpu, mut scene): (&Gpu, Scene),
    (segment, rate): (&Segment, Option<f64>),
    settings: &Settings,
    output: &Path,
    console: Console,
) -> Result<()> {
    let mut player = scene.player();
    player.play(segment)?;
    let shots = player.shots(rate)?;
    let mut renderer = Renderer::new(gpu, &scene, settings)?;
    console.warn(renderer.warnings());
    let mut sink = Sink::open(output, settings.size, rate.unwrap_or(player.fps()))?;
    let count = if matches!(sink, Sink::Still) { 1 } else { shots.len() };
    if count < shots.len() {
        console::note(format_args!(
            "note: a .png holds one picture, the first of {}; --frame chooses another",
            shots.len()
        ));
    }

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} pictures, {eta} left");
    let bar = ProgressBar::new(count as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    // One picture is written while the next is drawn. The device stays on this thread: a driver that is still being
    // unloaded on another when the process ends can crash it.
    let (sender, pictures) = mpsc::sync_channel::<Result<Picture>>(1);
    let write = |(number, picture): (usize, Result<Picture>)| match &mut sink {
        Sink::Still => picture?.save(output),
        Sink::Folder => picture?.save(output.join(frame_name(number, count))),
        Sink::Video(video) => video.add(&picture?),
    };
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| pictures.into_iter().progress_with(bar).enumerate().try_for_each(write));
        // Sending fails once the writer has stopped, and then it has the error.
        _ = shots
            .take(count)
            .try_for_each(move |shot| sender.send(renderer.picture(&mut scene, &shot.view)).map_err(drop));
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    match sink {
        Sink::Video(video) => video.finish()?,
        Sink::Folder if output.join(frame_name(count, count)).exists() => {
            console::note(format_args!(
                "note: {} and those after it are from an earlier render",
                frame_name(count, count)
            ));
        }
        _ => {}
    }
    console::print([format!("{}: {count} picture{}", output.display(), if count == 1 { "" } else { "s" })])
}

/// Names of equal length, which sort in their order.
fn frame_name(number: usize, count: usize) -> String {
    format!("frame_{number:0digits$}.png", digits = (count - 1).to_string().len().max(5))
}

impl Sink {
    fn open(path: &Path, size: [u32; 2], rate: f64) -> Result<Self> {
        let extension =
            path.extension().filter(|_| !path.is_dir()).unwrap_or_default().to_string_lossy().to_lowercase();
        if matches!(&*extension, "jpg" | "jpeg" | "bmp" | "tga" | "tif" | "tiff" | "webp" | "exr") {
            return Err(Error::new(format!("{}: pictures are written as .png only", path.display())));
        }
        let is_file = extension == "png" || video::is_video(&extension);
        let folder =
            if is_file { path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new(".")) } else { path };
        std::fs::create_dir_all(folder).map_err(console::failed(folder, "make the folder"))?;
        Ok(match &*extension {
            "png" => Self::Still,
            _ if is_file => Self::Video(Video::start((folder, path, &extension), size, rate)?),
            _ => Self::Folder,
        })
    }
}
