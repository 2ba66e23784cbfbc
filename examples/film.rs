//! Films a scene's camera backwards at 25 frames a second: `cargo run --example film plant.dae`.

use vizir::{Gpu, Renderer, Scene, Segment, Settings};

fn main() -> vizir::Result<()> {
    let file: String = std::env::args().nth(1).unwrap_or("plant.dae".into());
    let mut scene: Scene = Scene::open(file)?;
    for warning in scene.warnings() {
        eprintln!("warning: {warning}");
    }

    let mut player = scene.player();
    player.play(&Segment::default().reversed().fps(25.0))?;

    let mut renderer = Renderer::new(&Gpu::new()?, &scene, &Settings::default())?;
    for (number, shot) in player.shots(None)?.enumerate() {
        renderer.picture(&mut scene, &shot.view)?.save(format!("frame_{number:05}.png"))?;
    }
    Ok(())
}
