//! `<Terrain>` nodes.

mod drawing;
mod editing;
mod reference;
mod shape;

use crate::support::*;
use serde_json::json;
use vizir::{Engine, Scene};
use vizir_formats::texture::HeightMap;

/// The height of the ground under a point.
fn height(engine: &mut Engine, x: f64, z: f64) -> f64 {
    let reply = reply_to(engine, json!({"cmd": "ray", "origin": [x, 5000, z], "direction": [0, -1, 0]}));
    reply["hit"]["position"][1].as_f64().unwrap()
}

fn write_heights(fixture: &Fixture, size: [u32; 2], height: impl Fn(u32, u32) -> f64) {
    let values = (0..size[0] * size[1]).map(|at| (height(at % size[0], at / size[0]) * 65535.0).round() as u16);
    fixture.write("height.png", HeightMap { size, values: values.collect() }.write());
}

#[test]
fn bad_maps_are_named() {
    let fixture = Fixture::new();
    assert_mentions(&fixture.open_error(r#"<Terrain heightmap="none.png"/>"#), &["set.scene.xml:2", "none.png"]);
    fixture.png("color.png", [2, 2], |_, _| [0, 255, 0, 255]);
    assert_mentions(&fixture.open_error(r#"<Terrain heightmap="color.png"/>"#), &["color.png: ", "grey"]);
    write_heights(&fixture, [2, 2], |_, _| 0.5);
    fixture.write("cut.png", b"\x89PNG\r\n\x1a\n");
    assert_mentions(
        &fixture.open_error(r#"<Terrain heightmap="height.png" colormap="cut.png"/>"#),
        &["cut.png: ", "damaged"],
    );
}

#[test]
fn the_generator_makes_seamless_land_by_its_seed_with_a_flight_that_clears_it() {
    let fixture = Fixture::new();
    let maps = [("a", 5), ("b", 5), ("c", 6)].map(|(folder, seed)| {
        fixture.vizir(&format!("land -o {folder} --seed {seed} --side 64"));
        ["height", "color"].map(|map| std::fs::read(fixture.path(&format!("{folder}/{map}.png"))).unwrap())
    });
    assert!(maps[0] == maps[1] && maps[0][0] != maps[2][0] && maps[0][1] != maps[2][1]);

    // The step across the map's edge is like those beside it.
    let map = image::open(fixture.path("a/height.png")).unwrap().into_luma16();
    for turned in [false, true] {
        let at = |a: u32, b: u32| if turned { map[(b, a % 64)][0] } else { map[(a % 64, b)][0] };
        let step = |a: u32| (0..64).map(|b| u32::from(at(a, b).abs_diff(at(a + 1, b)))).sum::<u32>();
        assert!(step(63) > 0 && step(63) < step(62) + step(0), "{:?}", [62, 63, 0].map(step));
    }

    let scene = Scene::open(fixture.path("a")).unwrap();
    let shots: Vec<_> = scene.player().shots(Some(1.0)).unwrap().collect();
    let mut engine = Engine::new(scene, None);
    assert!(shots.len() >= 60 && shots.iter().any(|shot| shot.view.up()[0].abs() > 0.1));
    for [x, y, z] in shots.iter().map(|shot| shot.view.position()) {
        assert!(y > height(&mut engine, x, z) + 100.0);
    }
    assert_mentions(&expect_exit(&mut fixture.command("land -o d --side 100"), 2)[1], &["power of two"]);
    fixture.write("own/height.png", "a survey");
    assert_mentions(&expect_exit(&mut fixture.command("land -o own"), 1)[1], &["height.png", "would be replaced"]);
}
