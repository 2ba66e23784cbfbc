//! What each command of a display process does to the scene and its picture.

use crate::{serving::*, support::*};
use serde_json::{Value, json};
use std::time::Duration;
use vizir::{Engine, Gpu, Renderer, Scene};

#[track_caller]
fn assert_refused(engine: &mut Engine, command: Value, words: &[&str]) {
    assert_mentions(&engine.run(&command.try_into().unwrap()).unwrap_err().to_string(), words);
}

/// Runs a command, and asserts the colour of a pixel.
#[track_caller]
fn assert_pixel_after(engine: &mut Engine, command: Value, at: [u32; 2], color: Color) {
    reply_to(engine, command);
    assert_pixel(&engine.picture().unwrap(), at, color);
}

fn position(engine: &mut Engine, node: &str) -> [f64; 3] {
    vector(&reply_to(engine, json!({"cmd": "get", "node": node}))["position"])
}

#[test]
fn scenes_are_loaded_moved_and_unloaded() {
    let fixture = Fixture::new();
    fixture.write("box.scene.xml", square("green", r#"name="Box""#));
    max_export(&fixture);
    let mut engine = fixture.engine(&wall("red", 9.0));
    let before = engine.picture().unwrap();
    reply_to(&mut engine, json!({"cmd": "add", "name": "Truck", "position": [0, 0, -4]}));
    assert_pixel_after(&mut engine, json!({"cmd": "load", "scene": "box.scene.xml", "parent": "Truck"}), MIDDLE, GREEN);
    assert_refused(&mut engine, json!({"cmd": "load", "scene": "box.scene.xml", "parent": "Truck"}), &["already"]);
    assert_pixel_after(&mut engine, json!({"cmd": "set", "node": "Truck", "position": [2.5, 0, -4]}), RIGHT, GREEN);
    reply_to(&mut engine, json!({"cmd": "add", "xml": square("blue", r#"name="Sign" tx="-2.5" tz="-4""#)}));
    reply_to(&mut engine, json!({"cmd": "attach", "node": "box", "parent": "Sign"}));
    assert_near(position(&mut engine, "box"), [-2.5, 0.0, -4.0]);
    assert_eq!(reply_to(&mut engine, json!({"cmd": "list", "node": "Sign"}))["children"][0]["name"], "box");

    reply_to(&mut engine, json!({"cmd": "load", "scene": "plant.dae"}));
    reply_to(&mut engine, json!({"cmd": "play", "camera": "Camera01"}));
    assert_pixel(&engine.picture().unwrap(), MIDDLE, over(WHITE, &[(RED, 0.5)]));
    reply_to(&mut engine, json!({"cmd": "play", "camera": "Eye"}));
    for node in ["plant", "Sign", "Truck"] {
        reply_to(&mut engine, json!({"cmd": "unload", "node": node}));
    }
    assert_refused(&mut engine, json!({"cmd": "get", "node": "box"}), &["box"]);
    assert_similar(&engine.picture().unwrap(), &before, 0, 0);
}

#[test]
fn a_load_that_nobody_waits_for_ends_in_an_event_and_a_faulty_one_changes_nothing() {
    let fixture = Fixture::new();
    fixture.write("good.scene.xml", wall("green", 2.0));
    fixture.write("bad.scene.xml", format!("<Group>\n{}</Group>", wall("lost", 1.0)));
    let mut engine = fixture.engine("");
    let mut events = Vec::new();
    for scene in ["bad.scene.xml", "good.scene.xml"] {
        reply_to(&mut engine, json!({"cmd": "load", "scene": scene, "wait": false}));
    }
    eventually(
        || {
            events.extend(engine.events().iter().map(|event| json!(event)));
            events.len()
        },
        |&count| count == 2,
    );
    assert_mentions(events[0]["error"].as_str().unwrap(), &["bad.scene.xml:2", "lost.material.xml"]);
    assert_eq!([&events[0]["event"], &events[1]], [&json!("load_failed"), &json!({"event": "loaded", "node": "good"})]);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
}

#[test]
fn many_nodes_are_set_together_or_not_at_all() {
    let mut engine = engine_without_gpu(&Fixture::new(), r#"<Group name="A"/><Group name="B"/>"#);
    let nodes = |other: &str| json!({"cmd": "set", "nodes": [{"node": "A", "position": [1, 0, 0]}, {"node": other, "position": [2, 0, 0]}]});
    assert_refused(&mut engine, nodes("C"), &["\"C\""]);
    assert_eq!(position(&mut engine, "A"), [0.0; 3]);
    reply_to(&mut engine, nodes("B"));
    assert_eq!(["A", "B"].map(|node| position(&mut engine, node)[0]), [1.0, 2.0]);
}

#[test]
fn segments_pause_seek_and_loop() {
    let mut engine = Engine::new(Scene::open(max_export(&Fixture::new())).unwrap(), None);
    let step = json!({"cmd": "step", "seconds": 0.5});
    let steps = [
        (json!({"cmd": "play", "camera": "Camera01", "repeat": "loop"}), 0.0),
        (json!({"cmd": "seek", "frame": 6}), 6.0),
        (json!({"cmd": "pause"}), 6.0),
        (step.clone(), 6.0),
        (json!({"cmd": "pause", "paused": false}), 6.0),
        (step.clone(), 21.0),
    ];
    for (command, frame) in steps {
        reply_to(&mut engine, command);
        assert_eq!(reply_to(&mut engine, json!({"cmd": "stats"}))["frame"], frame);
    }
    assert_eq!(engine.events(), []);
    reply_to(&mut engine, step);
    assert_eq!(engine.events(), [vizir::Event::Repeated]);
}

#[test]
fn the_camera_rides_on_a_node_and_a_pick_names_what_it_sees() {
    let fixture = Fixture::new();
    let mut engine =
        fixture.engine(&format!(r#"<Group name="Cab"/>{}"#, square("green", r#"name="Sign" tx="5" ry="-90""#)));
    assert_pixel_after(
        &mut engine,
        json!({"cmd": "camera", "node": "Cab", "position": [0, 0, -1], "yfov": 90}),
        MIDDLE,
        BACKGROUND,
    );
    assert_pixel_after(&mut engine, json!({"cmd": "set", "node": "Cab", "rotation": [0, -1, 0, 1]}), MIDDLE, GREEN);
    let hit = &reply_to(&mut engine, json!({"cmd": "pick", "x": 36, "y": 28}))["hit"];
    assert_eq!([&hit["node"], &hit["material"]], ["Sign", "green"]);
    assert_near(vector(&hit["position"]), [5.0, 0.5, 0.5]);
    assert_near(vector(&hit["normal"]), [-1.0, 0.0, 0.0]);
    assert_eq!(reply_to(&mut engine, json!({"cmd": "pick", "x": 1, "y": 1})), json!({"hit": null}));
    assert_refused(&mut engine, json!({"cmd": "pick", "x": 65, "y": 1}), &["64 by 64"]);
    // The sign is now at the left edge of an off-axis view, and in a mirror at the right.
    let aside = json!({"cmd": "camera", "node": "Cab", "frustum": [-10, 45, -45, 45], "mirror": [true, false]});
    assert_pixel_after(&mut engine, aside, RIGHT, GREEN);
}

#[test]
fn materials_highlights_fog_and_text_change_the_picture_and_change_back() {
    let fixture = Fixture::new();
    let mut engine = fixture
        .engine(&(square("red", r#"name="A" tx="-2.5" tz="-4""#) + &square("red", r#"name="B" tx="2.5" tz="-4""#)));
    let before = engine.picture().unwrap();
    let paint = |key: &str, name: &str, value: Value| json!({"cmd": "material", key: name, "uniform": "matDiffuseCol", "value": value});
    assert_pixel_after(&mut engine, paint("material", "red", json!([0, 0, 1])), LEFT, BLUE);
    assert_pixel_after(&mut engine, paint("node", "A", json!([0, 1, 0])), LEFT, GREEN);
    assert_pixel(&engine.picture().unwrap(), RIGHT, BLUE);
    assert_pixel_after(&mut engine, json!({"cmd": "highlight", "node": "A", "color": [1, 1, 1]}), LEFT, WHITE);
    assert_pixel_after(&mut engine, json!({"cmd": "highlight", "node": "A", "on": false}), LEFT, GREEN);
    assert_pixel_after(&mut engine, paint("node", "A", Value::Null), LEFT, BLUE);
    assert_pixel_after(&mut engine, paint("material", "red", Value::Null), LEFT, RED);
    assert_refused(
        &mut engine,
        json!({"cmd": "material", "node": "A", "uniform": "tint", "value": 1}),
        &["matDiffuseCol"],
    );

    let clear = (-0.1 * f64::hypot(4.0, 4.0 * 19.5 / 32.0)).exp();
    assert_pixel_after(
        &mut engine,
        json!({"cmd": "fog", "color": [0, 0, 1], "density": 0.1}),
        LEFT,
        over(BLUE, &[(RED, clear)]),
    );
    reply_to(&mut engine, json!({"cmd": "fog", "density": 0}));
    reply_to(&mut engine, json!({"cmd": "text", "text": "Стоп", "height": 0.3}));
    assert!(count_differing(&engine.picture().unwrap(), &before, 30) > 30);
    reply_to(&mut engine, json!({"cmd": "text", "text": ""}));
    assert_similar(&engine.picture().unwrap(), &before, 0, 0);
}

#[test]
fn a_changed_light_or_emitter_looks_like_one_that_was_so_from_the_start() {
    let fixture = Fixture::new();
    fixture.model_material("grey", "", [0.5; 3], 1.0, "");
    fixture.write("puff.particle.xml", include_str!("../../src/cli/demo/files/steam.particle.xml"));
    let nodes = |light: &str, rate: u32| {
        let emitter = format!(
            r#"<Emitter name="Steam" tz="-3" material="builtin:materials/smoke.material.xml" particleEffect="puff.particle.xml" maxCount="50" respawnCount="-1" emissionRate="{rate}"/>"#
        );
        format!(r#"<Light name="Lamp" {light}/>{}{emitter}"#, wall("grey", 4.0))
    };
    let later = |engine: &mut Engine| {
        engine.advance(Duration::from_secs(20));
        engine.picture().unwrap()
    };
    let mut engine = fixture.engine(&nodes(r#"radius="3" fov="20""#, 20));
    let wanted = later(&mut fixture.engine(&nodes(r#"radius="9" fov="60" col_G="0""#, 0)));
    reply_to(&mut engine, json!({"cmd": "light", "node": "Lamp", "radius": 9, "fov": 60, "color": [1, 0, 1]}));
    assert!(count_differing(&later(&mut engine), &wanted, 4) > 20);
    reply_to(&mut engine, json!({"cmd": "emitter", "node": "Steam", "rate": 0}));
    // Particles that were already emitted live out their lives.
    assert!(count_differing(&engine.picture().unwrap(), &wanted, 4) > 20);
    assert_similar(&later(&mut engine), &wanted, 0, 0);
    assert_refused(&mut engine, json!({"cmd": "light", "node": "Steam"}), &["not a light"]);
}

#[test]
fn smoothing_makes_a_slow_model_steady_in_the_picture_alone() {
    const MOMENT: Duration = Duration::from_micros(300);
    let fixture = Fixture::new();
    // Measures the depth at the picture's centre as a wall approaches at 3 m/s. Poses come at 20 Hz, and pictures at 60
    // Hz.
    let speeds = |smooth: bool| {
        let mut engine = engine_without_gpu(&fixture, &square("red", r#"name="Wall""#));
        let mut distances = Vec::new();
        for frame in 0..90 {
            if frame % 3 == 0 {
                let truth = [0.0, 0.0, f64::from(frame) / 20.0 - 9.0];
                reply_to(&mut engine, json!({"cmd": "set", "node": "Wall", "position": truth, "smooth": smooth}));
            }
            engine.advance(MOMENT);
            if frame % 3 == 0 {
                reply_to(
                    &mut engine,
                    json!({"cmd": "set", "node": "Wall", "rotation": [0, 0, 0, 1], "smooth": smooth}),
                );
            }
            assert_eq!(position(&mut engine, "Wall")[2], f64::from(frame / 3 * 3) / 20.0 - 9.0);
            distances.push(
                reply_to(&mut engine, json!({"cmd": "pick", "x": 640, "y": 360}))["hit"]["distance"].as_f64().unwrap(),
            );
            engine.advance(Duration::from_secs(1) / 60 - MOMENT);
        }
        distances[30..].windows(2).map(|pair| (60.0 * (pair[0] - pair[1]) - 3.0).abs()).fold(0.0, f64::max)
    };
    assert!(speeds(true) < 0.01 && speeds(false) > 2.9, "{} and {}", speeds(true), speeds(false));
}

#[test]
fn a_lost_device_is_replaced_and_the_scene_is_kept() {
    let fixture = Fixture::new();
    let gpu = Gpu::new().unwrap();
    let scene = Scene::open(fixture.scene_file("")).unwrap();
    let renderer = Renderer::new(&gpu, &scene, &fixture.settings).unwrap();
    let mut config = server_config(&fixture);
    config.lockstep = false;
    config.rate = 30.0;
    let served = TestServer::new(Engine::new(scene, Some(renderer)), &config);
    let mut client = served.client();
    client.ok(json!({"cmd": "add", "xml": wall("red", 2.0), "name": "Wall"}));
    client.ok(json!({"cmd": "material", "node": "Wall", "uniform": "matDiffuseCol", "value": [0, 0, 1]}));
    gpu.device().destroy();
    let snapshot = || {
        client.send(json!({"cmd": "snapshot", "path": "after.png"}));
        client.reply()
    };
    eventually(snapshot, |reply| reply["ok"] == true);
    assert!(gpu.is_lost());
    assert_eq!(saved_pixel(&fixture.path("after.png"), MIDDLE), [0, 0, 255]);
}

#[test]
fn a_cameras_node_is_where_its_track_has_it_and_particles_outlast_the_segment() {
    let fixture = Fixture::new();
    let track = r#"<CameraAnimation version="1" fps="1"><Cameras><Camera name="Eye" firstFrame="0" frameCount="2" start="0"/></Cameras>
        <Frames><Frame tx="0" ty="0" tz="0" qx="0" qy="0" qz="0" qw="1" yfov="60"/>
        <Frame tx="0" ty="0" tz="1" qx="0" qy="0" qz="0" qw="1" yfov="60"/></Frames></CameraAnimation>"#;
    fixture.write("set.camera.xml", track);
    fixture.write("puff.particle.xml", include_str!("../../src/cli/demo/files/steam.particle.xml"));
    let mut engine = fixture.engine(
        r#"<Emitter tz="-3" material="builtin:materials/smoke.material.xml"
        particleEffect="puff.particle.xml" maxCount="50" respawnCount="-1" emissionRate="10"/>"#,
    );
    let pictures = [(0.5, 0.5), (1.0, 1.0), (2.0, 1.0)].map(|(seconds, z)| {
        reply_to(&mut engine, json!({"cmd": "step", "seconds": seconds}));
        assert_near(position(&mut engine, "Eye"), [0.0, 0.0, z]);
        engine.picture().unwrap()
    });
    assert!(count_differing(&pictures[1], &pictures[2], 2) > 10);
}

#[test]
fn every_node_keeps_a_path_of_its_own_and_a_refusal_adds_none() {
    let fixture = Fixture::new();
    let mut engine = engine_without_gpu(
        &fixture,
        r#"<Group name="A" tx="1"><Group name="B"><Group name="A" tx="2"/></Group></Group>"#,
    );
    assert_refused(&mut engine, json!({"cmd": "get", "node": "A"}), &["/A", "/A/B/A"]);
    assert_eq!(["/A", "B/A"].map(|path| position(&mut engine, path)[0]), [1.0, 3.0]);
    reply_to(&mut engine, json!({"cmd": "add", "name": "B"}));
    assert_refused(&mut engine, json!({"cmd": "attach", "node": "/B", "parent": "/A"}), &["already named"]);
    let nodes = reply_to(&mut engine, json!({"cmd": "stats"}))["nodes"].clone();
    assert_refused(&mut engine, json!({"cmd": "fog", "start": 5, "end": 4}), &["past its start"]);
    assert_refused(&mut engine, json!({"cmd": "text", "text": "a", "height": 2}), &["height"]);
    let mistyped = r#"{"cmd": "set", "node": "A", "scale": true, "visible": true}"#.parse::<vizir::Command>();
    assert_mentions(&mistyped.unwrap_err().to_string(), &["scale: invalid type"]);
    assert_eq!(reply_to(&mut engine, json!({"cmd": "stats"}))["nodes"], nodes);
}
