//! `record`, `mark` and `reset` while a display runs.

use crate::{serving::*, support::*};
use serde_json::{Value, json};
use std::{path::Path, time::Duration};
use vizir::{Engine, ErrorKind, RecordedEvent, Replay};

const CRANE: &str = r#"<Group name="Crane"/>"#;

fn move_crane(engine: &mut Engine, x: f64) {
    reply_to(engine, json!({"cmd": "set", "node": "Crane", "position": [x, 0, 0]}));
}

fn crane(engine: &mut Engine) -> f64 {
    vector(&reply_to(engine, json!({"cmd": "get", "node": "Crane"}))["position"])[0]
}

fn cranes(replay: &mut Replay, seconds: [f64; 5]) -> [f64; 5] {
    seconds.map(|time| {
        replay.seek(Duration::from_secs_f64(time)).unwrap();
        crane(replay.engine())
    })
}

fn timeline(path: &Path) -> Value {
    RecordedEvent::read_all(path).unwrap().iter().map(|it| json!([it.time.as_secs(), it.event])).collect()
}

/// Puts the crane at 1 and marks that, puts it at 2, goes back to the mark and then to the start, a second apart.
fn lesson(engine: &mut Engine) {
    for command in [
        json!({"cmd": "set", "node": "Crane", "position": [1, 0, 0]}),
        json!({"cmd": "mark", "name": "lift", "note": "Груз \"event\""}),
        json!({"cmd": "set", "node": "Crane", "position": [2, 0, 0]}),
        json!({"cmd": "reset", "to": "lift"}),
        json!({"cmd": "reset"}),
    ] {
        engine.advance(Duration::from_secs(1));
        reply_to(engine, command);
    }
}

fn lesson_events() -> Value {
    json!([
        [2, {"event": "marked", "name": "lift", "note": "Груз \"event\""}],
        [4, {"event": "reset", "to": "lift"}],
        [5, {"event": "reset", "to": null}],
    ])
}

#[test]
fn a_reset_brings_back_the_picture_of_a_mark_or_of_the_start_and_the_clock_runs_on() {
    let fixture = Fixture::new();
    fixture.write("sign.scene.xml", square("green", r#"tx="2" tz="-4""#));
    let mut engine = fixture.engine(&square("red", r#"name="A" tz="-3""#));
    let mut picture_after = |commands: &[Value]| {
        commands.iter().for_each(|command| drop(reply_to(&mut engine, command.clone())));
        engine.picture().unwrap()
    };
    let start = picture_after(&[]);
    let marked = picture_after(&[
        json!({"cmd": "load", "scene": "sign.scene.xml"}),
        json!({"cmd": "highlight", "node": "A"}),
        json!({"cmd": "mark", "name": "ready"}),
    ]);
    let later = picture_after(&[json!({"cmd": "unload", "node": "A"}), json!({"cmd": "step", "seconds": 7})]);
    assert!(start != marked && marked != later && later != start);
    for (to, wanted) in [(json!("ready"), &marked), (json!(null), &start), (json!("ready"), &marked)] {
        assert_similar(&picture_after(&[json!({"cmd": "reset", "to": to})]), wanted, 0, 0);
    }
    assert_eq!(reply_to(&mut engine, json!({"cmd": "stats"}))["time"], 7.0);
}

#[test]
fn a_recording_that_starts_late_plays_from_0_through_its_resets_and_lists_its_events() {
    let fixture = Fixture::new();
    let path = fixture.path("run.jsonl");
    let mut engine = engine_without_gpu(&fixture, CRANE);
    move_crane(&mut engine, 9.0);
    engine.advance(Duration::from_secs(100));
    engine.record(fixture.path("before.jsonl")).unwrap();
    reply_to(&mut engine, json!({"cmd": "record", "path": path}));
    lesson(&mut engine);
    reply_to(&mut engine, json!({"cmd": "record", "path": null}));
    assert_eq!(reply_to(&mut engine, json!({"cmd": "stats"}))["recording"], false);
    assert_eq!(timeline(&fixture.path("before.jsonl")), json!([]));

    let text = std::fs::read_to_string(&path).unwrap();
    let sample = include_str!("../../formats/tests/samples/v3/lesson.jsonl");
    let killed = &text[..text.len() - 20];
    for text in [&text, sample, killed, &format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let path = fixture.write("copy.jsonl", text);
        let mut replay = Replay::open(engine_without_gpu(&fixture, CRANE), &path).unwrap();
        assert_eq!(replay.duration(), Duration::from_secs(5));
        assert_eq!(cranes(&mut replay, [4.5, 0.0, 3.5, 5.0, 1.5]), [1.0, 9.0, 2.0, 0.0, 1.0]);
        assert_eq!(timeline(&path), lesson_events());
    }
    // A closed recording's events come from its last line alone.
    let ends = format!("{}\n{}\n", text.lines().next().unwrap(), text.lines().last().unwrap());
    assert_eq!(timeline(&fixture.write("ends.jsonl", ends)), lesson_events());

    let grown = engine_without_gpu(&fixture, &format!("<Group/>{CRANE}"));
    assert_eq!(Replay::open_ignoring_changes(grown, &path).unwrap_err().kind(), ErrorKind::ContentMismatch);
}

#[test]
fn resets_are_replayed_in_a_scene_whose_nodes_have_changed() {
    let fixture = Fixture::new();
    let mut engine = engine_without_gpu(&fixture, CRANE);
    engine.record(fixture.path("run.jsonl")).unwrap();
    lesson(&mut engine);
    drop(engine);
    let grown = engine_without_gpu(&fixture, &format!("<Group/>{CRANE}"));
    let mut replay = Replay::open_ignoring_changes(grown, fixture.path("run.jsonl")).unwrap();
    assert_eq!(cranes(&mut replay, [4.5, 3.5, 5.0, 0.0, 4.0]), [1.0, 2.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_reset_takes_back_saved_edits_of_blocks_and_later_ones_are_saved() {
    let fixture = Fixture::new();
    let open = || engine_without_gpu(&fixture, r#"<Blocks name="Site" store="site"/>"#);
    let put = |engine: &mut Engine, a: i32, material: &str| {
        reply_to(engine, json!({"cmd": "block_set", "node": "Site", "at": [a, 0, 0, 0], "material": material}));
        engine.close().unwrap();
    };
    let materials = |engine: &mut Engine| {
        let get = |a: i32| json!({"cmd": "block_get", "node": "Site", "at": [a, 0, 0, 0]});
        json!([0, 500].map(|a| reply_to(engine, get(a))["block"]["materials"][0].clone()))
    };
    put(&mut open(), 0, "clay");
    let mut engine = open();
    put(&mut engine, 0, "stone");
    run(&mut engine, r#"{"cmd": "mark", "name": "dug"}"#);
    put(&mut engine, 500, "clay");
    run(&mut engine, r#"{"cmd": "reset"}"#);
    engine.close().unwrap();
    assert_eq!([materials(&mut engine), materials(&mut open())], [json!(["clay", null]), json!(["clay", null])]);
    run(&mut engine, r#"{"cmd": "unload", "node": "Site"}"#);
    run(&mut engine, r#"{"cmd": "reset", "to": "dug"}"#);
    put(&mut engine, 500, "stone");
    assert_eq!(materials(&mut open()), json!(["stone", "stone"]));
}

#[test]
fn a_reset_cancels_loads_and_one_that_fails_changes_nothing() {
    let fixture = Fixture::new();
    let sign = fixture.write("sign.scene.xml", "<Group/>");
    let mut engine = engine_without_gpu(&fixture, CRANE);
    run(&mut engine, r#"{"cmd": "load", "scene": "sign.scene.xml"}"#);
    run(&mut engine, r#"{"cmd": "mark", "name": "signed"}"#);
    run(&mut engine, r#"{"cmd": "load", "scene": "sign.scene.xml", "name": "Late", "wait": false}"#);
    run(&mut engine, r#"{"cmd": "reset"}"#);
    run(&mut engine, r#"{"cmd": "load", "scene": "sign.scene.xml", "name": "Next"}"#);
    let events: Vec<Value> = engine.events().iter().map(|event| json!(event)["event"].clone()).collect();
    assert_eq!(events, ["marked", "load_failed", "reset"]);
    assert!(engine.scene().node("Late").is_err());

    std::fs::remove_file(sign).unwrap();
    let before = engine.snapshot().unwrap();
    for (command, words) in [
        (json!({"cmd": "reset", "to": "signed"}), "sign.scene.xml"),
        (json!({"cmd": "reset", "to": "lunch"}), r#"no mark is named "lunch"; the latest are: signed"#),
        (json!({"cmd": "mark", "name": ""}), "needs a name"),
        (json!({"cmd": "mark", "name": "x".repeat(256)}), "limit of 255"),
    ] {
        assert_mentions(&engine.run(&command.try_into().unwrap()).unwrap_err().to_string(), &[words]);
    }
    assert_eq!(engine.snapshot().unwrap(), before);
}

#[test]
fn a_network_client_records_only_into_the_output_folder_and_a_follower_not_at_all() {
    let fixture = Fixture::new();
    let mut config = server_config(&fixture);
    config.lead = true;
    config.output = fixture.write("out/notes.txt", "").parent().unwrap().into();
    let leader = TestServer::new(engine_without_gpu(&fixture, CRANE), &config);
    let mut client = leader.client();
    for path in [json!("../run.jsonl"), json!(fixture.path("run.jsonl")), json!("notes.txt")] {
        client.refused(json!({"cmd": "record", "path": path}), &["is not a .jsonl file in the output folder"]);
    }
    client.ok(json!({"cmd": "record", "path": "run.jsonl"}));
    client.refused(json!({"cmd": "record", "path": "../"}), &["output folder"]);
    client.ok(json!({"cmd": "mark", "name": "go"}));
    client.ok(json!({"cmd": "record", "path": null}));
    client.refused(json!({"cmd": "record", "path": "run.jsonl"}), &["exists"]);
    assert_eq!(timeline(&fixture.path("out/run.jsonl")), json!([[0, {"event": "marked", "name": "go"}]]));

    config.lead = false;
    config.follow = Some(leader.address);
    let follower = TestServer::new(engine_without_gpu(&fixture, CRANE), &config);
    follower.client().refused(json!({"cmd": "record", "path": "copy.jsonl"}), &["another's exercise"]);
}

#[test]
fn a_seek_to_an_event_leaves_out_the_later_commands_of_its_time() {
    let fixture = Fixture::new();
    let path = fixture.path("run.jsonl");
    let mut engine = engine_without_gpu(&fixture, CRANE);
    engine.record(&path).unwrap();
    for x in [1.0, 2.0, 3.0, 4.0] {
        move_crane(&mut engine, x);
        reply_to(&mut engine, json!({"cmd": "mark", "name": "lift"}));
        if x == 2.0 {
            engine.advance(Duration::from_secs(5));
        }
    }
    reply_to(&mut engine, json!({"cmd": "reset"}));
    engine.close().unwrap();
    let events = RecordedEvent::read_all(&path).unwrap();
    let mut replay = Replay::open(engine_without_gpu(&fixture, CRANE), &path).unwrap();
    for index in [0, 1, 2, 3, 4, 3, 3, 2, 0, 3] {
        replay.seek_event(&events[index]).unwrap();
        assert_eq!(crane(replay.engine()), [1.0, 2.0, 3.0, 4.0, 0.0][index]);
    }
    assert_eq!(cranes(&mut replay, [5.0, 0.0, 1.0, 4.0, 5.0]), [0.0, 2.0, 2.0, 2.0, 0.0]);
}
