use crate::support::*;
use serde_json::{Value, json};

fn served(set: &Set, input: &str) -> Vec<Value> {
    max_export(set);
    let mut command = set.command("serve plant.dae --stdio --headless --lockstep --size 64x64");
    let [out, _] = ended(command.stdin(std::fs::File::open(set.write("input", input)).unwrap()), 0);
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn commands_are_answered_in_order_and_the_end_is_an_event() {
    let set = Set::new();
    let commands = [
        json!({"cmd": "play", "camera": "Camera01", "from": 30, "to": 0, "fps": 60, "id": "a"}),
        json!({"cmd": "step", "seconds": 0.5}),
        json!({"cmd": "set", "node": "Pane", "position": [2, 0, -3]}),
        json!({"cmd": "get", "node": "Pane"}),
        json!({"cmd": "snapshot", "path": "снимок.png"}),
    ];
    let (done, input) = (json!({"ok": true}), commands.map(|it| format!("{it}\r\n")).concat());
    let pose = json!({"ok": true, "position": [2.0, 0.0, -3.0], "forward": [0.0, 0.0, -1.0], "up": [0.0, 1.0, 0.0]});
    let wanted = [json!({"ok": true, "id": "a"}), done.clone(), json!({"event": "finished"}), done.clone(), pose, done];
    assert_eq!(served(&set, &format!("\u{feff}{input}")), wanted);
    assert_eq!([MIDDLE, RIGHT].map(|at| saved_pixel(&set.path("снимок.png"), at) == [255; 3]), [true, false]);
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
    let replies =
        served(&Set::new(), &(bad.map(|(line, _)| format!("{line}\n")).concat() + r#"{"cmd": "step", "seconds": 0}"#));
    bad.iter().zip(&replies).for_each(|((_, word), reply)| mentions(reply["error"].as_str().unwrap(), &[word]));
    assert_eq!(replies[bad.len()..], [json!({"ok": true})]);
}
