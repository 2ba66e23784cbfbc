//! `vizir serve` on stdio.

use crate::support::*;
use serde_json::{Value, json};

fn served(fixture: &Fixture, input: &str) -> Vec<Value> {
    max_export(fixture);
    let mut command = fixture.command("serve plant.dae --stdio --headless --lockstep --size 64x64");
    let [out, _] = expect_exit(command.stdin(std::fs::File::open(fixture.write("input", input)).unwrap()), 0);
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn commands_are_answered_in_order_and_the_end_is_an_event() {
    let fixture = Fixture::new();
    let commands = [
        json!({"cmd": "play", "camera": "Camera01", "from": 30, "to": 0, "fps": 60, "id": "a"}),
        json!({"cmd": "step", "seconds": 0.5}),
        json!({"cmd": "set", "node": "Pane", "position": [2, 0, -3]}),
        json!({"cmd": "get", "node": "Pane"}),
        json!({"cmd": "snapshot", "path": "снимок.png"}),
    ];
    let done = json!({"ok": true});
    let input = commands.map(|it| format!("{it}\r\n")).concat();
    let pose = json!({"ok": true, "position": [2.0, 0.0, -3.0], "forward": [0.0, 0.0, -1.0], "up": [0.0, 1.0, 0.0]});
    let wanted = [json!({"ok": true, "id": "a"}), done.clone(), json!({"event": "finished"}), done.clone(), pose, done];
    assert_eq!(served(&fixture, &format!("\u{feff}{input}")), wanted);
    assert_eq!([MIDDLE, RIGHT].map(|at| saved_pixel(&fixture.path("снимок.png"), at) == [255; 3]), [true, false]);
}

#[test]
fn a_bad_line_gets_an_error_and_the_next_one_works() {
    let long = format!(r#"{{"cmd": "get", "node": "{}"}}"#, "x".repeat(1 << 20));
    let bad = [
        ("not json", "expected"),
        (r#"{"cmd": "fly"}"#, "fly"),
        (r#"{"cmd": "set", "node": "Pane", "postion": [0, 0, 0]}"#, "postion"),
        (r#"{"cmd": "get", "node": "Crane"}"#, "Crane"),
        (r#"{"cmd": "play", "to": 99}"#, "0 to 31"),
        (r#"{"cmd": "step", "seconds": -1}"#, "-1"),
        (r#"{"cmd": "animate", "node": "Pane", "clip": "lost.anim"}"#, "lost.anim"),
        (r#"{"cmd": "attach", "node": "Pane", "parent": "Pane"}"#, "below itself"),
        (r#"{"cmd": "snapshot", "path": "nowhere/a.png"}"#, "nowhere"),
        (&long, "limit"),
    ];
    let replies = served(
        &Fixture::new(),
        &(bad.map(|(line, _)| format!("{line}\n")).concat() + r#"{"cmd": "step", "seconds": 0}"#),
    );
    bad.iter().zip(&replies).for_each(|((_, word), reply)| assert_mentions(reply["error"].as_str().unwrap(), &[word]));
    assert_eq!(replies[bad.len()..], [json!({"ok": true})]);
}

#[test]
fn the_log_is_quiet_until_a_flag_or_the_environment_asks_for_it() {
    let fixture = Fixture::new();
    fixture.scene_file("");
    let script = fixture
        .write("script", "{\"cmd\": \"add\", \"xml\": \"<Group name='A'/>\"}\n{\"cmd\": \"seek\", \"frame\": 9}\n");
    let log = |flags: &str, variable: &str, code| {
        let mut serve =
            fixture.command(&format!("serve set.scene.xml --stdio --headless --lockstep --size 8x8 {flags}"));
        let [_, stderr] =
            expect_exit(serve.env("VIZIR_LOG", variable).stdin(std::fs::File::open(&script).unwrap()), code);
        stderr
    };
    assert_eq!(log("", "", 0), "");
    let connection = r#"connection{peer="stdio"}"#;
    assert_mentions(
        &log("", "vizir=debug", 0),
        &[connection, r#"load{node="A"}"#, r#"command{cmd="seek"}"#, "refused"],
    );
    let only_info = log("--log vizir=info", "trace", 0);
    assert!(only_info.contains("loaded") && !only_info.contains("command"), "{only_info}");
    assert_mentions(&log("--log wgpu=debug", "", 0), &["wgpu: ", "module=\"wgpu_"]);
    assert_mentions(&log("", "loud", 1), &["VIZIR_LOG: \"loud\" is neither"]);
}
