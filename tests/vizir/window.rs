//! `vizir play` and `vizir serve` under Xvfb, with real key presses and clicks.
#![cfg(target_os = "linux")]

use crate::{desktop::Window, serving::*, support::*};
use serde_json::json;

#[test]
fn the_keys_and_the_panel_work_the_player() {
    let fixture = Fixture::new();
    max_export(&fixture);
    let mut window = Window::open(&fixture, "play plant.dae", "fps.*Vizir");
    window.wait_for_title("Camera01, 0 to 30, 30 fps, once, ended at 30");
    window.assert_pixel([320, 150], [255; 3]);
    window.press("4 r", "30 to 0, 60 fps, once, ended at 0");
    window.assert_pixel([320, 150], [255, 187, 187]);
    window.press("Right Right Right Left", "paused at 2");
    window.press("1 Home l", "25 fps, loop, paused at 30");
    window.press("space", "playing");
    window.press("space End f", "free camera, 30 to 0, 25 fps, loop, paused at 0");
    window.xdotool("keydown d");
    window.assert_pixel([320, 150], [56, 60, 66]);
    window.xdotool("keyup d");
    window.press("c", "Camera02");
    window.press("c l l", "Camera01, 0 to 30, 25 fps, once, paused at 0");
    // The panel's first button.
    window.xdotool("mousemove 30 324 sleep 0.2 click 1");
    window.wait_for_title("ended at 30");
    window.xdotool("key Escape");
    assert!(eventually(|| window.vizir.0.try_wait().unwrap(), Option::is_some).unwrap().success());
}

#[test]
fn saved_files_show_at_once_and_a_broken_one_leaves_the_last_good_picture() {
    let fixture = Fixture::new();
    let builtin_shader = vizir::builtin("shaders/model.shader").unwrap();
    let at = [320, 150];
    let paint = |red| {
        let body = format!(
            r#"{UNLIT}<Sampler name="albedoMap" map="a.png"/><Uniform name="matDiffuseCol" a="{red}" b="1" c="1"/>"#
        );
        fixture.material("own", "", "own.shader", &body);
    };
    let pipeline = vizir::builtin("pipelines/forward.pipeline.xml").unwrap();
    paint(1);
    fixture.png("a.png", [1, 1], |_, _| [255; 4]);
    fixture.write("own.shader", builtin_shader);
    fixture.write("own.pipeline.xml", pipeline);
    fixture.scene_file(&wall("own", 1.0));
    let window = Window::open(&fixture, "play set.scene.xml --pipeline own.pipeline.xml", "fps.*Vizir");
    window.press("space", "paused");
    window.assert_pixel(at, [255; 3]);
    paint(0);
    window.assert_pixel(at, [0, 255, 255]);
    fixture.png("a.png", [1, 1], |_, _| [255, 0, 255, 255]);
    window.assert_pixel(at, [0, 0, 255]);

    let old = "radiance, output_alpha";
    let place = format!("own.shader:{}:", builtin_shader.lines().position(|line| line.contains(old)).unwrap() + 1);
    fixture.write("own.shader", builtin_shader.replace(old, "oops, output_alpha"));
    eventually(|| std::fs::read_to_string(fixture.path("log/stderr")).unwrap(), |log| log.contains(&place));
    window.assert_pixel(at, [0, 0, 255]);
    // As editors save: a new file takes the old one's place.
    std::fs::rename(
        fixture.write("own.new", builtin_shader.replace(old, "1.0, 1.0, 0.0, output_alpha")),
        fixture.path("own.shader"),
    )
    .unwrap();
    window.assert_pixel(at, [255, 255, 0]);
    fixture.write("own.pipeline.xml", pipeline.replace("context=\"OPAQUE\"", "context=\"NONE\""));
    window.assert_pixel(at, [56, 60, 66]);
}

/// A camera track whose frames each stand a metre further east.
fn track(frames: usize) -> String {
    let frame = |x| format!(r#"<Frame tx="{x}" ty="0" tz="0" qx="0" qy="0" qz="0" qw="1" yfov="60"/>"#);
    format!(
        r#"<CameraAnimation version="1" fps="30"><Cameras><Camera name="Eye" firstFrame="0" frameCount="{frames}" start="0"/>
        </Cameras><Frames>{}</Frames></CameraAnimation>"#,
        (0..frames).map(frame).collect::<String>()
    )
}

#[test]
fn saved_scenes_geometry_clips_and_tracks_show_at_once_at_the_same_frame() {
    let fixture = Fixture::new();
    let middle = [320, 150];
    let background = [56, 60, 66];
    let log = || std::fs::read_to_string(fixture.path("log/stderr")).unwrap();
    let sign = |material| format!("<Group>{}</Group>", square(material, r#"tx="4" tz="-3""#));
    fixture.scene_file(r#"<Reference sceneGraph="parts/sign.scene.xml"/>"#);
    fixture.write("parts/sign.scene.xml", sign("red"));
    let window = Window::open(&fixture, "play set.scene.xml", "fps.*Vizir");
    window.press("space", "Eye, 0 to 0, 30 fps, once, paused");
    fixture.write("set.camera.xml", track(5));
    window.wait_for_title("Eye, 0 to 4");
    window.press("4 End", "60 fps, once, paused at 4");
    window.assert_pixel(middle, [255, 0, 0]);

    fixture.write("parts/sign.scene.xml", sign("green"));
    window.assert_pixel(middle, [0, 255, 0]);
    fixture.scene_file("\n<Model geometry=\"lost.geo\"/>");
    eventually(log, |log| log.contains("set.scene.xml:3:"));
    window.assert_pixel(middle, [0, 255, 0]);
    fixture.scene_file(&sign("blue"));
    window.assert_pixel(middle, [0, 0, 255]);

    let mut aside = square_geometry();
    aside.positions.iter_mut().for_each(|position| position[0] -= 2.0);
    fixture.write("square.geo", aside.write());
    window.assert_pixel(middle, background);
    fixture.write("set.camera.xml", track(9));
    window.wait_for_title("Eye, 0 to 8, 60 fps, once, paused at 4");
    fixture.write("set.camera.xml", track(3));
    window.wait_for_title("Eye, 0 to 2, 60 fps, once, paused at 2");
    window.assert_pixel(middle, [0, 0, 255]);
}

#[test]
fn a_saved_collada_file_or_texture_shows_at_once_and_so_does_a_new_import() {
    let fixture = Fixture::new();
    let middle = [320, 150];
    let text = std::fs::read_to_string(max_export(&fixture)).unwrap();
    let window = Window::open(&fixture, "play plant.dae --camera Camera01 --from 0 --to 3", "fps.*Vizir");
    window.wait_for_title("ended at 3");
    window.assert_pixel(middle, [255, 187, 187]);
    fixture.png("glass.png", [4, 4], |_, _| [0, 0, 255, 128]);
    window.assert_pixel(middle, [187, 187, 255]);
    fixture.write("plant.dae", &text[..text.len() / 2]);
    eventually(
        || std::fs::read_to_string(fixture.path("log/stderr")).unwrap(),
        |log| log.contains("error: plant.dae:"),
    );
    window.assert_pixel(middle, [187, 187, 255]);
    fixture.write("plant.dae", text.replace("<color>1 1 1 1", "<color>0 0 0 1"));
    window.assert_pixel(middle, [0, 0, 188]);
    window.wait_for_title("Camera01, 0 to 3, 30 fps, once, ended at 3");
    drop(window);

    // The pane's clip is all that differs between the two imports.
    let moving = text
        .replace("node-Camera01/translation", "node-Pane/move")
        .replace("<translate>0 300", "<translate sid=\"move\">0 300");
    let import = |east: &str| {
        fixture.write("plant.dae", moving.replace(">0 200<", &format!(">0 {east}<")));
        fixture.vizir("import plant.dae -o plant");
    };
    import("1");
    let window = Window::open(&fixture, "play plant --camera Camera01", "fps.*Vizir");
    window.assert_pixel(middle, [187, 187, 255]);
    import("900");
    window.assert_pixel(middle, [255; 3]);
}

#[test]
fn closing_the_terminal_ends_the_display_cleanly_unless_it_runs_under_nohup() {
    let fixture = Fixture::new();
    fixture.scene_file("");
    let hang_up = |prefix: &str| {
        let line = "serve set.scene.xml --headless --listen 0 --size 8x8";
        let mut command = std::process::Command::new("env");
        command.args([prefix, env!("CARGO_BIN_EXE_vizir")]).args(line.split(' ')).current_dir(fixture.path(""));
        let display =
            ChildGuard(command.stderr(std::fs::File::create(fixture.write("log", "")).unwrap()).spawn().unwrap());
        let client = JsonClient::to(address_in(&fixture.path("log"), "JSON"));
        expect_exit(std::process::Command::new("kill").args(["-HUP", &display.0.id().to_string()]), 0);
        (display, client)
    };
    let (mut display, _) = hang_up("--default-signal=HUP");
    assert!(eventually(|| display.0.try_wait().unwrap(), Option::is_some).unwrap().success());
    let (_display, mut client) = hang_up("--ignore-signal=HUP");
    let frames = client.stats()["frames"].as_u64().unwrap();
    eventually(|| client.stats()["frames"].as_u64().unwrap(), |&now| now > frames + 2);
}

#[test]
fn the_display_has_a_window_for_each_screen_tells_of_clicks_and_outlives_what_is_done_to_them() {
    let fixture = Fixture::new();
    fixture
        .scene_file(&(square("red", r#"name="A" tx="-2" tz="-4""#) + &square("green", r#"name="B" tx="2" tz="-4""#)));
    fixture.write(
        "two.screens.xml",
        r#"<Screens>
        <Screen name="left" lowerLeft="-1 -0.5 -1" lowerRight="0 -0.5 -1" upperLeft="-1 0.5 -1" width="100" height="100" x="0"/>
        <Screen name="right" lowerLeft="0 -0.5 -1" lowerRight="1 -0.5 -1" upperLeft="0 0.5 -1" width="100" height="100" x="200"/>
        </Screens>"#,
    );
    let mut window =
        Window::open(&fixture, "serve set.scene.xml --listen 0 --rate 20 --screens two.screens.xml", "right");
    let mut client = JsonClient::to(address_in(&fixture.path("log/stderr"), "JSON"));
    let id = window.id.clone();
    window.assert_pixel([50, 50], [255, 0, 0]);
    window.assert_pixel([250, 50], [0, 255, 0]);
    window.xdotool("mousemove 250 60 click 3");
    let click = client.event("click");
    assert_eq!(
        json!([click["button"], click["x"], click["y"], click["screen"], click["hit"]["node"]]),
        json!([3, 50.0, 60.0, "right", "B"])
    );

    window.xdotool(&format!("windowunmap --sync {id}"));
    client.ok(json!({"cmd": "material", "node": "B", "uniform": "matDiffuseCol", "value": [0, 0, 1]}));
    window.xdotool(&format!(
        "windowsize {id} 1 1 windowmap --sync {id} windowsize --sync {id} 300 300 windowmove {id} 200 0"
    ));
    window.assert_pixel([350, 150], [0, 0, 255]);
    expect_exit(std::process::Command::new("kill").arg(window.vizir.0.id().to_string()), 0);
    assert!(eventually(|| window.vizir.0.try_wait().unwrap(), Option::is_some).unwrap().success());
}

#[test]
fn a_recording_is_played_backwards_and_through_another_camera() {
    let fixture = Fixture::new();
    let at = [320, 150];
    let mut engine = engine_without_gpu(
        &fixture,
        &format!(r#"<Camera name="Rear" ry="180"/><Group name="A">{}</Group>"#, wall("red", 3.0)),
    );
    engine.record(fixture.path("run.jsonl")).unwrap();
    engine.advance(std::time::Duration::from_millis(500));
    run(&mut engine, r#"{"cmd": "set", "node": "A", "rotation": [0, 1, 0, 0]}"#);
    drop(engine);
    let window = Window::open(&fixture, "play set.scene.xml --replay run.jsonl", "fps.*Vizir");
    window.wait_for_title("recording, 0 to 15, 30 fps, once, ended at 15");
    window.assert_pixel(at, [56, 60, 66]);
    window.press("c c", "Rear");
    window.assert_pixel(at, [255, 0, 0]);
    window.press("r", "Rear, 15 to 0, 30 fps, once, ended at 0");
    window.assert_pixel(at, [56, 60, 66]);
    window.press("c", "recording");
    window.assert_pixel(at, [255, 0, 0]);
}
