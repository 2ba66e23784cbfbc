//! `vizir play` and `vizir serve` under Xvfb, with real key presses and clicks.
#![cfg(target_os = "linux")]

use crate::{desktop::Window, support::*, wire::*};
use serde_json::json;

#[test]
fn the_keys_and_the_panel_work_the_player() {
    let set = Set::new();
    max_export(&set);
    let mut window = Window::open(&set, "play plant.dae", "fps.*Vizir");
    window.says("Camera01, 0 to 30, 30 fps, once, ended at 30");
    window.shows([320, 150], [255; 3]);
    window.press("4 r", "30 to 0, 60 fps, once, ended at 0");
    window.shows([320, 150], [255, 187, 187]);
    window.press("Right Right Right Left", "paused at 2");
    window.press("1 Home l", "25 fps, loop, paused at 30");
    window.press("space", "playing");
    window.press("space End f", "free camera, 30 to 0, 25 fps, loop, paused at 0");
    window.xdotool("keydown d");
    window.shows([320, 150], [56, 60, 66]);
    window.xdotool("keyup d");
    window.press("c", "Camera02");
    window.press("c l l", "Camera01, 0 to 30, 25 fps, once, paused at 0");
    // The panel's first button.
    window.xdotool("mousemove 30 307 sleep 0.2 click 1");
    window.says("ended at 30");
    window.xdotool("key Escape");
    assert!(eventually(|| window.vizir.0.try_wait().unwrap(), Option::is_some).unwrap().success());
}

#[test]
fn saved_files_show_at_once_and_a_broken_one_leaves_the_last_good_picture() {
    let (set, stock, at) = (Set::new(), vizir::builtin("shaders/model.shader").unwrap(), [320, 150]);
    let paint = |red| {
        let body = format!(
            r#"{UNLIT}<Sampler name="albedoMap" map="a.png"/><Uniform name="matDiffuseCol" a="{red}" b="1" c="1"/>"#
        );
        set.material("own", "", "own.shader", &body);
    };
    let pipeline = vizir::builtin("pipelines/forward.pipeline.xml").unwrap();
    paint(1);
    set.png("a.png", [1, 1], |_, _| [255; 4]);
    set.write("own.shader", stock);
    set.write("own.pipeline.xml", pipeline);
    set.scene_file(&wall("own", 1.0));
    let window = Window::open(&set, "play set.scene.xml --pipeline own.pipeline.xml", "fps.*Vizir");
    window.press("space", "paused");
    window.shows(at, [255; 3]);
    paint(0);
    window.shows(at, [0, 255, 255]);
    set.png("a.png", [1, 1], |_, _| [255, 0, 255, 255]);
    window.shows(at, [0, 0, 255]);

    let old = "shade_in(constants(in).around, surface, in.clip.xy)";
    let place = format!("own.shader:{}:", stock.lines().position(|line| line.contains(old)).unwrap() + 1);
    set.write("own.shader", stock.replace(old, "oops"));
    eventually(|| std::fs::read_to_string(set.path("log/stderr")).unwrap(), |log| log.contains(&place));
    window.shows(at, [0, 0, 255]);
    // As editors save: a new file takes the old one's place.
    std::fs::rename(set.write("own.new", stock.replace(old, "1.0, 1.0, 0.0")), set.path("own.shader")).unwrap();
    window.shows(at, [255, 255, 0]);
    set.write("own.pipeline.xml", pipeline.replace("context=\"OPAQUE\"", "context=\"NONE\""));
    window.shows(at, [56, 60, 66]);
}

#[test]
fn the_display_has_a_window_for_each_screen_tells_of_clicks_and_outlives_what_is_done_to_them() {
    let set = Set::new();
    set.scene_file(&(square("red", r#"name="A" tx="-2" tz="-4""#) + &square("green", r#"name="B" tx="2" tz="-4""#)));
    set.write(
        "two.screens.xml",
        r#"<Screens>
        <Screen name="left" lowerLeft="-1 -0.5 -1" lowerRight="0 -0.5 -1" upperLeft="-1 0.5 -1" width="100" height="100" x="0"/>
        <Screen name="right" lowerLeft="0 -0.5 -1" lowerRight="1 -0.5 -1" upperLeft="0 0.5 -1" width="100" height="100" x="200"/>
        </Screens>"#,
    );
    let mut window = Window::open(&set, "serve set.scene.xml --listen 0 --rate 20 --screens two.screens.xml", "right");
    let (mut wire, id) = (Wire::to(address_in(&set.path("log/stderr"), "JSON")), window.id.clone());
    window.shows([50, 50], [255, 0, 0]);
    window.shows([250, 50], [0, 255, 0]);
    window.xdotool("mousemove 250 60 click 3");
    let click = wire.event("click");
    assert_eq!(
        json!([click["button"], click["x"], click["y"], click["screen"], click["hit"]["node"]]),
        json!([3, 50.0, 60.0, "right", "B"])
    );

    window.xdotool(&format!("windowunmap --sync {id}"));
    wire.ok(json!({"cmd": "material", "node": "B", "uniform": "matDiffuseCol", "value": [0, 0, 1]}));
    window.xdotool(&format!(
        "windowsize {id} 1 1 windowmap --sync {id} windowsize --sync {id} 300 300 windowmove {id} 200 0"
    ));
    window.shows([350, 150], [0, 0, 255]);
    ended(std::process::Command::new("kill").arg(window.vizir.0.id().to_string()), 0);
    assert!(eventually(|| window.vizir.0.try_wait().unwrap(), Option::is_some).unwrap().success());
}

#[test]
fn a_recording_is_played_backwards_and_through_another_camera() {
    let (set, at) = (Set::new(), [320, 150]);
    let mut engine =
        blind(&set, &format!(r#"<Camera name="Rear" ry="180"/><Group name="A">{}</Group>"#, wall("red", 3.0)));
    engine.record(set.path("run.jsonl")).unwrap();
    engine.advance(std::time::Duration::from_millis(500));
    run(&mut engine, r#"{"cmd": "set", "node": "A", "rotation": [0, 1, 0, 0]}"#);
    drop(engine);
    let window = Window::open(&set, "play set.scene.xml --replay run.jsonl", "fps.*Vizir");
    window.says("recording, 0 to 15, 30 fps, once, ended at 15");
    window.shows(at, [56, 60, 66]);
    window.press("c c", "Rear");
    window.shows(at, [255, 0, 0]);
    window.press("r", "Rear, 15 to 0, 30 fps, once, ended at 0");
    window.shows(at, [56, 60, 66]);
    window.press("c", "recording");
    window.shows(at, [255, 0, 0]);
}
