//! `vizir land`: generates the height and colour maps of a fractal terrain, with a scene and a flight across it.

mod bench;
mod colormap;
mod erosion;
mod flight;
mod grid;
mod noise;

use crate::cli::console::{self, failed};
use colormap::GRAIN_SIDE;
use erosion::{Landform, PEAK_HEIGHT};
use noise::Noise;
use std::path::{Path, PathBuf};
use vizir::Result;
use vizir_formats::{
    SourceLocation, safe_write,
    texture::{HeightMap, encode_png},
    track::{CameraTrack, Frame, Tracks},
};

const SCENE: &str = include_str!("land/land.scene.xml");
const MATERIAL: &str = include_str!("land/land.material.xml");

/// How far the flight's camera sees, in metres.
const FAR: f64 = 50_000.0;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write: height.png, color.png, and a scene with a flight across them
    #[arg(short, long, value_name = "DIR", value_parser = crate::cli::options::new_path())]
    output: PathBuf,
    /// The same number gives the same land
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// The texels along each side of the maps: a power of two from 16 to 8192
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = parse_side)]
    side: u32,
    /// Then time views of the flight against fixed-step ray marching, and at twice the distance
    #[arg(long)]
    bench: bool,
    /// The height in pixels of the pictures that are timed, which are 16 by 9
    #[arg(long, value_name = "N", default_value_t = 1080, requires = "bench")]
    #[arg(value_parser = clap::value_parser!(u32).range(9..=4320))]
    lines: u32,
}

fn parse_side(word: &str) -> Result<u32, &'static str> {
    let fits = |side: &u32| side.is_power_of_two() && (16..=HeightMap::MAX_SIDE).contains(side);
    word.parse().ok().filter(fits).ok_or("it must be a power of two from 16 to 8192")
}

pub fn run(args: &Args) -> Result<()> {
    let Land { scene, flight } = generate(&args.output, args.seed, args.side)?;
    console::print([scene.display()])?;
    if args.bench { bench::run(&args.output, &flight, [args.lines * 16 / 9, args.lines]) } else { Ok(()) }
}

/// A generated terrain.
pub struct Land {
    /// The path of its scene file.
    pub scene: PathBuf,
    flight: Vec<Frame>,
}

/// Writes a terrain into `folder`. An existing scene or material file is kept.
pub fn generate(folder: &Path, seed: u32, side: u32) -> Result<Land> {
    let scene = folder.join("land.scene.xml");
    let mut maps = ["height.png", "color.png", "grain.png"].into_iter().map(|name| folder.join(name));
    if let Some(foreign) = maps.find(|map| map.exists() && !scene.exists()) {
        return Err(SourceLocation::path(&foreign).error("this file would be replaced; give another folder"));
    }
    let noise = Noise(seed).derive(0);
    let landform = Landform::new(noise, side as usize);
    let values = landform.heights.values.iter().map(|height| (height / PEAK_HEIGHT * 65535.0 + 0.5) as u16).collect();
    let (heights, colors) = rayon::join(
        || HeightMap { size: [side; 2], values }.write(),
        || encode_png(side, side, &colormap::colors(&landform, noise)),
    );
    let flight = flight::frames(&landform.heights);
    let mut files = Vec::new();
    // The scene is written first: maps without it would be taken for somebody else's files.
    for (name, text) in [("land.scene.xml", SCENE), ("land.material.xml", MATERIAL)] {
        if !folder.join(name).exists() {
            files.push((name.into(), text.into()));
        }
    }
    files.extend([
        ("height.png".into(), heights),
        ("color.png".into(), colors),
        ("land.camera.xml".into(), tracks(&flight, &[FlightCamera { name: "Pilot".into(), far: FAR }])),
        ("grain.png".into(), encode_png(GRAIN_SIDE, GRAIN_SIDE, &colormap::grain(noise))),
    ]);
    safe_write::write_together(folder, &files).map_err(failed(folder, "write in this folder"))?;
    Ok(Land { scene, flight })
}

struct FlightCamera {
    name: String,
    far: f64,
}

/// Returns a track file in which all cameras have the same frames.
fn tracks(frames: &[Frame], cameras: &[FlightCamera]) -> Vec<u8> {
    let camera_track = |index: usize, camera: &FlightCamera| CameraTrack {
        name: camera.name.clone(),
        first_frame: index * frames.len(),
        frame_count: frames.len(),
        start: 0.0,
        near: Some(1.0),
        far: Some(camera.far),
    };
    let camera_tracks = cameras.iter().enumerate().map(|(index, camera)| camera_track(index, camera)).collect();
    Tracks { fps: flight::FPS, cameras: camera_tracks, frames: frames.repeat(cameras.len()) }.write()
}
