//! Moves the demo's trolley, and draws the result: `cargo run --example crane -- hall/crane-hall.scene.xml out.png`

use std::{path::Path, time::Duration};
use vizir::{Engine, Error, Renderer, Result, Scene, Settings};

fn main() -> Result<()> {
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [scene, picture] => {
            move_trolley(scene.as_ref(), picture.as_ref(), &Settings::default()).map(|it| println!("{it}"))
        }
        _ => Err(Error::new("usage: crane SCENE OUT.png")),
    }
}

/// Moves the trolley, saves a picture, and returns the reply to a query for the hook's pose.
pub fn move_trolley(scene: &Path, picture: &Path, settings: &Settings) -> Result<serde_json::Value> {
    let scene = Scene::open(scene)?;
    let trolley = scene.node("Trolley")?;
    let renderer = Renderer::open(&scene, settings)?;
    let mut engine = Engine::new(scene, Some(renderer));
    for tick in 1..=50 {
        engine.place(trolley, [0.06 * f64::from(tick), 0.0, 0.0], [0.0, 0.0, 0.0, 1.0])?;
        engine.advance(Duration::from_millis(20));
    }
    engine.picture()?.save(picture)?;
    Ok(serde_json::json!(engine.run(&r#"{"cmd": "get", "node": "Hook"}"#.parse()?)?))
}
