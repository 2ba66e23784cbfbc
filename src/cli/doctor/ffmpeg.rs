//! Checks that videos can be made. The display needs no ffmpeg, so a fault here is only a warning.

use super::finding::Finding;
use crate::cli::{
    console,
    film::video::{Encoding, Video},
};
use std::process::Command;
use vizir::{Renderer, Result, Scene, Settings};

const REMEDY: &str = if cfg!(windows) {
    "To film a debrief, install a full build of ffmpeg (winget install Gyan.FFmpeg), with its folder on the PATH."
} else {
    "To film a debrief, install a full build of ffmpeg (on Debian: apt-get install ffmpeg)."
};

pub fn check() -> Finding {
    let Ok(output) = Command::new("ffmpeg").arg("-version").output() else {
        return Finding::warning("ffmpeg is not on the PATH, so no video can be made", REMEDY);
    };
    let printed = String::from_utf8_lossy(&output.stdout);
    let version = printed.split_whitespace().nth(2).unwrap_or("unknown");
    match encode() {
        Ok(()) => Finding::fine(format!("version {version} makes an .mp4 file")),
        Err(error) => Finding::warning(format!("version {version} cannot make an .mp4 file: {error}"), REMEDY),
    }
}

/// Films an empty scene, with the ray tracer, which needs no adapter.
fn encode() -> Result<()> {
    let settings = Settings { size: [32, 32], pipeline: Some("raytrace".into()), ..Settings::default() };
    let mut scene = Scene::empty();
    let view = scene.player().view();
    let picture = Renderer::open(&scene, &settings)?.picture(&mut scene, &view)?;
    let folder = tempfile::tempdir().map_err(console::failed(&std::env::temp_dir(), "make a folder here"))?;
    let encoding = Encoding::of("mp4").expect("it is a video's extension");
    let mut video = Video::start(&folder.path().join("test.mp4"), "mp4", encoding, settings.size, 30.0)?;
    video.add(&picture)?;
    video.finish()
}
