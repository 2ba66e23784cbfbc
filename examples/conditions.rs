//! Draws the demo's site at noon, at sunset, at night, in fog, in rain and in snow, as `docs/gallery.md` shows it.
//!
//! ```sh
//! vizir demo site --export site
//! cargo run --release --example conditions site/site.scene.xml docs/gallery-outdoors.jpg
//! ```

use image::{RgbImage, codecs::jpeg::JpegEncoder, imageops};
use std::{error::Error, fs::File, time::Duration};
use vizir::{
    Engine, Gpu, Renderer, Scene, Settings,
    command::{SetCamera, SetEnvironment},
};

const TILE: [u32; 2] = [800, 450];

fn main() -> Result<(), Box<dyn Error>> {
    let [_, scene, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: conditions SCENE PICTURE.jpg".into());
    };
    let scene = Scene::open(scene)?;
    let mut settings = Settings::default();
    settings.size = TILE;
    let renderer = Renderer::new(&Gpu::new()?, &scene, &settings)?;
    let mut engine = Engine::new(scene, Some(renderer));
    engine.run(&SetCamera::new().name("Overview").into())?;

    let fine = |hour: &str| {
        SetEnvironment::new().time(format!("2026-10-05T{hour}:00Z")).clouds(0.3).visibility(40_000).rain(0).snow(0)
    };
    let conditions = [
        fine("11:50"),
        fine("17:05"),
        fine("20:30").visibility(1500),
        fine("09:00").clouds(0.8).visibility(160),
        fine("15:30").rain(0.8).visibility(1200).wind([5.0, 0.0, -4.0]),
        fine("12:30").snow(0.8).visibility(600).wind([1.0, 0.0, -1.5]),
    ];
    let [width, height] = TILE;
    let mut sheet = RgbImage::new(2 * width, 3 * height);
    for (index, condition) in (0..).zip(conditions) {
        engine.run(&condition.into())?;
        engine.advance(Duration::from_secs(1));
        let tile =
            RgbImage::from_raw(width, height, engine.picture()?.rgb().into()).ok_or("a picture of another size")?;
        imageops::replace(&mut sheet, &tile, (index % 2 * width).into(), (index / 2 * height).into());
    }
    Ok(JpegEncoder::new_with_quality(File::create(output)?, 86).encode_image(&sheet)?)
}
