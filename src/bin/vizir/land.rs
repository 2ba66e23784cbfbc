//! `vizir land`: the maps of a fractal land, with a scene that shows it and a flight across it.

mod bench;
mod field;
mod paint;
mod relief;
mod route;

use crate::console::{self, failed};
use field::Noise;
use paint::GRAIN_SIDE;
use relief::{HEIGHT, Relief};
use std::path::{Path, PathBuf};
use vizir::Result;
use vizir_formats::{
    SourceLocation, safe_write,
    texture::{Heights, encode_png},
    track::{Frame, Tracks, Window},
};

const SCENE: &str = include_str!("land/land.scene.xml");
const MATERIAL: &str = include_str!("land/land.material.xml");

/// How far the flight's camera sees, in metres.
const FAR: f64 = 50_000.0;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write: height.png, color.png, and a scene with a flight across them
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The same number gives the same land
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// The texels along each side of the maps: a power of two from 16 to 8192
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = side)]
    side: u32,
    /// Then time views of the flight against a plain march, and at twice the distance
    #[arg(long)]
    bench: bool,
    /// The height in pixels of the pictures that are timed, which are 16 by 9
    #[arg(long, value_name = "N", default_value_t = 1080, requires = "bench")]
    #[arg(value_parser = clap::value_parser!(u32).range(9..=4320))]
    lines: u32,
}

fn side(word: &str) -> Result<u32, &'static str> {
    let fits = |side: &u32| side.is_power_of_two() && (16..=Heights::MAX_SIDE).contains(side);
    word.parse().ok().filter(fits).ok_or("it must be a power of two from 16 to 8192")
}

pub fn run(args: &Args) -> Result<()> {
    let (scene, flight) = make(&args.output, args.seed, args.side)?;
    console::print([scene.display()])?;
    if args.bench { bench::run(&args.output, &flight, [args.lines * 16 / 9, args.lines]) } else { Ok(()) }
}

/// Writes a land into `folder`, and gives its scene file and its flight. A scene or material that is there is kept.
pub fn make(folder: &Path, seed: u32, side: u32) -> Result<(PathBuf, Vec<Frame>)> {
    let scene = folder.join("land.scene.xml");
    let mut maps = ["height.png", "color.png", "grain.png"].into_iter().map(|name| folder.join(name));
    if let Some(foreign) = maps.find(|map| map.exists() && !scene.exists()) {
        return Err(SourceLocation::path(&foreign).error("this file would be replaced; give another folder"));
    }
    let noise = Noise(seed).and(0);
    let relief = Relief::new(noise, side as usize);
    let values = relief.heights.values.iter().map(|height| (height / HEIGHT * 65535.0 + 0.5) as u16).collect();
    let (heights, colors) = rayon::join(
        || Heights { size: [side; 2], values }.write(),
        || encode_png(side, side, &paint::paint(&relief, noise)),
    );
    let flight = route::frames(&relief.heights);
    let mut files = Vec::new();
    // The scene goes before its maps, which would count as somebody else's without it.
    for (name, text) in [("land.scene.xml", SCENE), ("land.material.xml", MATERIAL)] {
        if !folder.join(name).exists() {
            files.push((name.into(), text.into()));
        }
    }
    files.extend([
        ("height.png".into(), heights),
        ("color.png".into(), colors),
        ("land.camera.xml".into(), tracks(&flight, &[("Pilot".into(), FAR)])),
        ("grain.png".into(), encode_png(GRAIN_SIDE, GRAIN_SIDE, &paint::grain(noise))),
    ]);
    safe_write::write_together(folder, &files).map_err(failed(folder, "write in this folder"))?;
    Ok((scene, flight))
}

/// A track file in which each camera, given by its name and how far it sees, has the same frames.
fn tracks(frames: &[Frame], cameras: &[(String, f64)]) -> Vec<u8> {
    let window = |(index, (name, far)): (usize, &(String, f64))| Window {
        name: name.clone(),
        first_frame: index * frames.len(),
        frame_count: frames.len(),
        start: 0.0,
        near: Some(1.0),
        far: Some(*far),
    };
    let windows = cameras.iter().enumerate().map(window).collect();
    Tracks { fps: route::FPS, cameras: windows, frames: frames.repeat(cameras.len()) }.write()
}
