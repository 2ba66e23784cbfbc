//! Recording an exercise, and showing it again.

use crate::{serving::*, support::*};
use serde_json::json;
use std::time::Duration;
use vizir::{ErrorKind, Replay};

const CRANE: &str = r#"<Group name="Crane"/>"#;

fn crane_at(replay: &mut Replay, seconds: f64) -> [f64; 3] {
    replay.seek(Duration::from_secs_f64(seconds)).unwrap();
    vector(&json!(run(replay.engine(), r#"{"cmd": "get", "node": "Crane"}"#))["position"])
}

#[test]
fn replayed_pictures_equal_the_live_ones_in_any_order() {
    let fixture = Fixture::new();
    let nodes = square("red", r#"name="A" tz="-3""#);
    max_export(&fixture);
    let commands = [
        json!({"cmd": "set", "node": "A", "position": [0, 0, -2], "smooth": true}),
        json!({"cmd": "set", "node": "A", "position": [0.3, 0, -2], "smooth": true}),
        json!({"cmd": "highlight", "node": "A"}),
        json!({"cmd": "load", "scene": "plant.dae"}),
        json!({"cmd": "play", "camera": "Camera01", "from": 30, "to": 0, "fps": 25}),
        json!({"cmd": "fog", "density": 0.2}),
        json!({"cmd": "text", "text": "Stop", "height": 0.2}),
        json!({"cmd": "camera", "node": "A", "position": [1, 0, 3]}),
        json!({"cmd": "unload", "node": "plant"}),
    ];
    let mut engine = fixture.engine(&nodes);
    engine.record(fixture.path("run.jsonl")).unwrap();
    let live = commands.map(|command| {
        run(&mut engine, &command.to_string());
        engine.advance(Duration::from_millis(150));
        let picture = engine.picture().unwrap();
        engine.advance(Duration::from_millis(150));
        picture
    });
    engine.close().unwrap();
    assert!(live.is_sorted_by(|a, b| a != b));

    let mut replay = Replay::open(fixture.engine(&nodes), fixture.path("run.jsonl")).unwrap();
    assert_eq!(replay.duration(), Duration::from_millis(2700));
    for index in (0..9).chain((0..9).rev()).chain([7, 2, 5, 0, 8, 4]) {
        replay.seek(Duration::from_millis(150 + 300 * index as u64)).unwrap();
        assert_similar(&replay.engine().picture().unwrap(), &live[index], 0, 0);
    }
    assert_mentions(
        &fixture.engine("").record(fixture.path("run.jsonl")).unwrap_err().to_string(),
        &["run.jsonl", "exists"],
    );
}

#[test]
fn a_recording_is_filmed_backwards_by_another_camera_and_as_a_video() {
    let fixture = Fixture::new();
    let mut engine = engine_without_gpu(
        &fixture,
        &format!(r#"<Camera name="Rear" ry="180"/>{}"#, square("red", r#"name="A" tz="-3""#)),
    );
    engine.record(fixture.path("run.jsonl")).unwrap();
    engine.advance(Duration::from_secs(1));
    run(&mut engine, r#"{"cmd": "set", "node": "A", "position": [0, 0, 3], "rotation": [0, 1, 0, 0]}"#);
    drop(engine);
    let render = |more: &str| {
        fixture.vizir(&format!("render set.scene.xml --replay run.jsonl --size 64x64 --msaa 1 --rate 2 {more}"))
    };
    render("--camera Rear --reverse -o back");
    assert_eq!(
        [0, 1, 2].map(|at| saved_pixel(&fixture.path(&format!("back/frame_0000{at}.png")), MIDDLE) == [255, 0, 0]),
        [true, false, false]
    );
    assert_eq!(render("-o run.mp4")[0], "run.mp4: 3 pictures\n");
}

#[test]
fn a_killed_display_leaves_a_recording_that_opens() {
    let fixture = Fixture::new();
    fixture.scene_file(CRANE);
    let (running, address) = process(&fixture, "set.scene.xml --record run.jsonl --size 16x16 --rate 10", "log");
    let mut client = JsonClient::to(address);
    client.ok(json!({"cmd": "set", "node": "Crane", "position": [7, 0, 0]}));
    eventually(|| std::fs::read_to_string(fixture.path("run.jsonl")).unwrap(), |text| text.contains("[7.0,0.0,0.0]"));
    drop(running);
    // As if it had been stopped in the middle of a line.
    fixture.write(
        "run.jsonl",
        std::fs::read_to_string(fixture.path("run.jsonl")).unwrap() + r#"{"ns":99000000000,"do":{"cm"#,
    );
    let mut replay = Replay::open(engine_without_gpu(&fixture, CRANE), fixture.path("run.jsonl")).unwrap();
    assert_eq!(crane_at(&mut replay, 1e3), [7.0, 0.0, 0.0]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported_and_the_display_goes_on() {
    let fixture = Fixture::new();
    let mut engine = engine_without_gpu(&fixture, CRANE);
    engine.record("/dev/full").unwrap();
    let events = eventually(|| engine.events(), |events| !events.is_empty());
    assert_mentions(&json!(events).to_string(), &["problem", "/dev/full", "No space left"]);
    run(&mut engine, r#"{"cmd": "set", "node": "Crane", "position": [1, 0, 0]}"#);
    assert_eq!(json!(run(&mut engine, r#"{"cmd": "stats"}"#))["recording"], false);
}

#[test]
fn version_1_opens_as_people_save_it_and_faults_name_their_line() {
    let fixture = Fixture::new();
    let sample = include_str!("../../formats/tests/samples/v1/lesson.jsonl");
    let open = |text: &str| Replay::open(engine_without_gpu(&fixture, CRANE), fixture.write("run.jsonl", text));
    for text in [sample.into(), format!("\u{feff}{}\r\n", sample.replace('\n', "\r\n")), sample.trim_end().into()] {
        let mut replay = open(&text).unwrap();
        assert_eq!(
            (replay.duration().as_secs(), [2.0, 0.5, 1.0].map(|at| crane_at(&mut replay, at)[0])),
            (3, [6.0, 0.0, 1.0])
        );
    }
    let faults = [
        ("\"version\":1", "\"version\":4", "run.jsonl:1: the file has version 4"),
        ("vizir-recording", "diary", "run.jsonl:1: this is not a recording"),
        ("\"attach\"", "\"attach", "run.jsonl:5"),
        ("\"parent\":\"Truck\"", "\"parent\":\"Boat\"", "run.jsonl:5: no node is named \"Boat\""),
        (r#""attach","node":"Crane","parent":"Truck""#, r#""snapshot","path":"a.png""#, "question"),
    ];
    for (old, new, words) in faults {
        let error =
            open(&sample.replace(old, new)).and_then(|mut replay| replay.seek(Duration::from_secs(9))).unwrap_err();
        assert_mentions(&error.to_string(), &[words]);
    }
}

/// Records a lesson in which the crane is at x = 1 after 1 s, and so on to 8, with a megabyte of commands each second.
fn long_lesson(fixture: &Fixture, crane: &str) -> String {
    let mut engine = engine_without_gpu(fixture, crane);
    engine.record(fixture.path("run.jsonl")).unwrap();
    let padding = json!({"cmd": "text", "text": "x".repeat(10_000)}).to_string();
    for second in 1..=8 {
        engine.advance(Duration::from_secs(1));
        run(&mut engine, &json!({"cmd": "set", "node": "Crane", "position": [second, 0, 0]}).to_string());
        (0..100).for_each(|_| drop(run(&mut engine, &padding)));
    }
    drop(engine);
    std::fs::read_to_string(fixture.path("run.jsonl")).unwrap()
}

#[test]
fn a_late_moment_opens_from_a_snapshot_and_a_damaged_snapshot_is_passed_by() {
    let fixture = Fixture::new();
    let text = long_lesson(&fixture, CRANE);
    let open =
        |text: &str| Replay::open(engine_without_gpu(&fixture, CRANE), fixture.write("run.jsonl", text)).unwrap();
    // A seek that repeated every command would stop at this one.
    let broken = text.replace(r#""Crane","position":[1.0"#, r#""Boat","position":[1.0"#);
    let line = broken.lines().position(|line| line.contains("Boat")).unwrap() + 1;
    for text in [broken.clone(), broken.replace('\n', "\r\n\r\n").replacen("\r\n\r\n", "\n", line)] {
        let mut replay = open(&text);
        assert_eq!([7.5, 0.5, 8.0].map(|at| crane_at(&mut replay, at)[0]), [7.0, 0.0, 8.0]);
        let error = replay.seek(Duration::from_secs(1)).unwrap_err();
        assert_mentions(&error.to_string(), &[&format!("run.jsonl:{line}: "), "Boat"]);
        assert_eq!(crane_at(&mut replay, 7.0)[0], 7.0);
    }

    let (start, rest) = text.split_at(text.find(r#""do""#).unwrap());
    let damaged = start.to_owned() + &rest.replace(r#""snapshot":""#, r#""snapshot":"AAAA"#);
    assert_eq!(crane_at(&mut open(&damaged), 7.5)[0], 7.0);
}

#[test]
fn changed_content_is_refused_by_name_unless_that_is_asked_for() {
    let fixture = Fixture::new();
    let crane = square("red", r#"name="Crane""#);
    long_lesson(&fixture, &crane);
    fixture.model_material("red", "", BLUE, 1.0, UNLIT);
    let error = Replay::open(engine_without_gpu(&fixture, &crane), fixture.path("run.jsonl")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ContentMismatch);
    assert_mentions(&error.to_string(), &["run.jsonl:2: ", r#""red.material.xml" differs"#]);

    // With a node more, the snapshots do not fit, and the commands do.
    let grown = format!("<Group/>{crane}");
    let mut replay =
        Replay::open_ignoring_changes(engine_without_gpu(&fixture, &grown), fixture.path("run.jsonl")).unwrap();
    assert_eq!([7.5, 2.0].map(|at| crane_at(&mut replay, at)[0]), [7.0, 2.0]);
}

#[test]
fn with_changes_ignored_a_snapshot_never_moves_another_node_or_brings_an_old_camera_back() {
    let fixture = Fixture::new();
    let other = r#"<Group name="Other"/>"#;
    long_lesson(&fixture, &format!(r#"{CRANE}{other}<Camera name="Mast"/>"#));
    let swapped = format!(r#"{other}{CRANE}<Camera name="Mast" farPlane="3"/>"#);
    let engine = engine_without_gpu(&fixture, &swapped);
    let mut replay = Replay::open_ignoring_changes(engine, fixture.path("run.jsonl")).unwrap();
    assert_eq!([7.5, 2.0].map(|at| crane_at(&mut replay, at)[0]), [7.0, 2.0]);
    assert_eq!(replay.view(Some("Mast")).unwrap().far(), Some(3.0));
}

#[test]
fn recorded_blocks_come_back_in_a_changed_scene_and_past_a_damaged_file() {
    let fixture = Fixture::new();
    let site = r#"<Blocks name="Site" store="site"/>"#;
    let put = |a: i32, material| json!({"cmd": "block_set", "node": "Site", "at": [a, 0, 0, 0], "material": material});
    run(&mut engine_without_gpu(&fixture, site), &put(0, "clay").to_string());
    let mut engine = engine_without_gpu(&fixture, site);
    engine.record(fixture.path("run.jsonl")).unwrap();
    let blobs = || std::fs::read_dir(fixture.path("run.jsonl.files")).unwrap().map(|entry| entry.unwrap().path());
    let at_start: Vec<_> = blobs().collect();
    run(&mut engine, &put(1, "sand").to_string());
    let padding = json!({"cmd": "text", "text": "x".repeat(10_000)}).to_string();
    for _ in 0..500 {
        run(&mut engine, &padding);
        engine.advance(Duration::from_millis(10));
    }
    drop(engine);
    run(&mut engine_without_gpu(&fixture, site), &put(0, "stone").to_string());
    let materials_at_end = |mut replay: Replay| {
        replay.seek(Duration::MAX).unwrap();
        [0, 1].map(|a| {
            let get = json!({"cmd": "block_get", "node": "Site", "at": [a, 0, 0, 0]});
            json!(run(replay.engine(), &get.to_string()))["block"]["materials"][0].take()
        })
    };
    let grown = engine_without_gpu(&fixture, &format!("<Camera/>{site}"));
    let replay = Replay::open_ignoring_changes(grown, fixture.path("run.jsonl")).unwrap();
    assert_eq!(materials_at_end(replay), ["clay", "sand"]);

    std::fs::write(blobs().find(|blob| !at_start.contains(blob)).unwrap(), "cut").unwrap();
    let replay = Replay::open(engine_without_gpu(&fixture, site), fixture.path("run.jsonl")).unwrap();
    assert_eq!(materials_at_end(replay), ["clay", "sand"]);
}
