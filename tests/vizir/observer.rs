//! The observer's view, and the nodes and highlights that it alone shows.

use crate::{serving::*, support::*};
use serde_json::{Value, json};
use vizir::{Engine, Picture};

const AMBER: Color = [1.0, 0.55, 0.0];

fn pair() -> String {
    square("red", r#"name="A" tx="-2.5" tz="-4""#) + &square("green", r#"name="B" tx="2.5" tz="-4""#)
}

/// Gives the observer a blue square in the middle, and a highlight on A.
fn annotations() -> [Value; 2] {
    [
        json!({"cmd": "add", "name": "Zone", "xml": square("blue", r#"tz="-4""#), "observer": true}),
        json!({"cmd": "highlight", "node": "A", "observer": true}),
    ]
}

fn observed(engine: &mut Engine) -> Picture {
    let view = engine.observer_view();
    engine.picture_of(&view, [SIDE; 2]).unwrap()
}

#[test]
fn nodes_and_highlights_for_the_observer_leave_the_trainees_picture_and_rays_as_they_were() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        let mut engine = fixture.engine(&pair());
        let before = engine.picture().unwrap();
        annotations().into_iter().for_each(|command| drop(reply_to(&mut engine, command)));
        let picture = observed(&mut engine);
        assert_pixel(&picture, MIDDLE, BLUE);
        assert_pixel(&picture, LEFT, AMBER);
        assert_similar(&engine.picture().unwrap(), &before, 0, 0);
        let mut node_hit = |command: Value| reply_to(&mut engine, command)["hit"]["node"].clone();
        assert_eq!(node_hit(json!({"cmd": "pick", "x": 32, "y": 32, "observer": true})), "Zone");
        assert_eq!(node_hit(json!({"cmd": "pick", "x": 32, "y": 32})), Value::Null);
        assert_eq!(node_hit(json!({"cmd": "ray", "origin": [0, 0, 0], "direction": [0, 0, -1]})), Value::Null);

        reply_to(&mut engine, json!({"cmd": "camera", "observer": true, "node": "B", "position": [0, 0, 2]}));
        reply_to(&mut engine, json!({"cmd": "highlight", "node": "A", "observer": true, "on": false}));
        assert_similar(&engine.picture().unwrap(), &before, 0, 0);
        assert_pixel(&observed(&mut engine), MIDDLE, GREEN);
        run(&mut engine, r#"{"cmd": "unload", "node": "B"}"#);
        assert_near(engine.observer_view().position(), [2.5, 0.0, -2.0]);
        run(&mut engine, r#"{"cmd": "camera", "observer": true}"#);
        run(&mut engine, r#"{"cmd": "set", "node": "Zone", "observer": false}"#);
        let shared = engine.picture().unwrap();
        assert_pixel(&shared, MIDDLE, BLUE);
        assert_similar(&observed(&mut engine), &shared, 0, 0);
    }
}

#[test]
fn the_observers_pictures_cause_no_capture_of_a_reflection_probe_and_show_in_none() {
    let fixture = Fixture::physical_without_effects();
    let mut engine = fixture.engine(&format!(r#"{}<ReflectionProbe width="20" height="20" depth="20"/>"#, pair()));
    annotations().into_iter().for_each(|command| drop(reply_to(&mut engine, command)));
    engine.picture().unwrap();
    for _ in 0..2 {
        observed(&mut engine);
        assert_eq!(engine.statistics().reflection_probes_captured, 0);
        engine.picture().unwrap();
        assert_eq!(engine.statistics().reflection_probes_captured, 0);
    }
}

#[test]
fn a_follower_and_a_film_of_the_recording_show_the_observers_view() {
    let fixture = Fixture::new();
    let mut config = server_config(&fixture);
    config.lead = true;
    let leader = TestServer::new(engine_without_gpu(&fixture, &pair()), &config);
    let mut instructor = leader.client();
    instructor.ok(json!({"cmd": "record", "path": "run.jsonl"}));
    annotations().into_iter().for_each(|command| drop(instructor.ok(command)));
    instructor.ok(json!({"cmd": "record", "path": null}));

    config.lead = false;
    config.follow = Some(leader.address);
    config.observer = true;
    let follower = TestServer::new(fixture.engine(&pair()), &config);
    let mut desk = follower.client();
    eventually(|| desk.stats()["follow"]["joined"].clone(), |joined| *joined == true);
    desk.ok(json!({"cmd": "snapshot", "path": "desk.png"}));
    desk.ok(json!({"cmd": "snapshot", "path": "cab.png", "observer": false}));
    fixture.vizir("render set.scene.xml --replay run.jsonl --observer --size 64x64 --msaa 1 --frame 0 -o film.png");
    let is_blue = |name| saved_pixel(&fixture.path(name), MIDDLE) == [0, 0, 255];
    assert_eq!(["desk.png", "film.png", "cab.png"].map(is_blue), [true, true, false]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_second_window_has_its_own_camera_which_the_mouse_moves() {
    let fixture = Fixture::new();
    fixture.scene_file(&pair());
    let screen = r#"lowerLeft="-1 -1 -1" lowerRight="1 -1 -1" upperLeft="-1 1 -1" width="64" height="64" x="200""#;
    fixture.write("cab.screens.xml", format!(r#"<Screens><Screen name="cab" {screen}/></Screens>"#));
    let line = "serve set.scene.xml --listen 0 --rate 10 --observer --screens cab.screens.xml";
    let window = crate::desktop::Window::open(&fixture, line, "Observer");
    window.xdotool(&format!("windowsize --sync {} 100 100", window.id));
    let mut client = JsonClient::to(address_in(&fixture.path("log/stderr"), "JSON"));
    annotations().into_iter().for_each(|command| drop(client.ok(command)));
    window.assert_pixel([50, 50], [0, 0, 255]);
    window.assert_pixel([200 + LEFT[0], 32], [255, 0, 0]);
    window.xdotool("mousemove 50 50 click 1");
    let click = client.event("click");
    assert_eq!(json!([click["observer"], click["screen"], click["hit"]["node"]]), json!([true, null, "Zone"]));

    window.xdotool("mousemove 80 50 mousedown 3 mousemove 50 50 mouseup 3");
    window.assert_pixel([50, 50], [0, 255, 0]);
    window.assert_pixel([200 + LEFT[0], 32], [255, 0, 0]);
    window.xdotool("key Home");
    window.assert_pixel([50, 50], [0, 0, 255]);
}
