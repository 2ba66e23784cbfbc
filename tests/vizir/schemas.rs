//! The JSON schemas agree with the parser, with the engine and with the manual. Python's `jsonschema` is the validator.

use crate::{replicas::yard, support::*};
use serde_json::{Map, Value, json};
use std::{collections::BTreeSet, path::Path};
use vizir::{Command, Engine, Event, Reply, Scene};

/// One or more commands of each form, which work in [`engine`]'s scene and between them have every field that has a range.
const SAMPLES: &str = r#"
{"cmd": "step", "seconds": 1}
{"cmd": "play", "camera": "Tour", "fps": 10}
{"cmd": "pause"}
{"cmd": "seek", "frame": 2}
{"cmd": "mark", "name": "lift", "note": "slung"}
{"cmd": "reset"}
{"cmd": "camera", "position": [0, 0, 1], "yfov": 50}
{"cmd": "camera", "position": [0, 0, 1], "xfov": 50}
{"cmd": "camera", "position": [0, 0, 1], "orthographic": 5}
{"cmd": "eye"}
{"cmd": "cctv", "node": "Dome", "pan": 1, "tilt": 1, "zoom": 2}
{"cmd": "set", "node": "A", "position": [0, 1, 0], "smooth": true, "opacity": 0.5, "age": 0.1}
{"cmd": "set", "nodes": [{"node": "A", "position": [0, 1, 0]}]}
{"cmd": "place", "nodes": ["A"], "positions": [[0, 1, 0]], "rotations": [[0, 0, 0, 1]]}
{"cmd": "attach", "node": "A", "parent": "B"}
{"cmd": "add", "name": "G"}
{"cmd": "remove", "node": "A"}
{"cmd": "define_mesh", "name": "sail", "positions": [[0, 0, 0], [2, 0, 0], [0, 5, 0]]}
{"cmd": "define_texture", "name": "dot", "size": [1, 1], "pixels": "AAAAAA=="}
{"cmd": "define_material", "name": "canvas", "color": [1, 1, 1], "opacity": 1, "specular": [0, 0, 0], "shininess": 9, "emission": [0, 0, 0]}
{"cmd": "free", "name": "spare"}
{"cmd": "animate", "node": "Rig", "clip": "swing", "fps": 3, "stage": 1, "weight": 0.5}
{"cmd": "morph", "node": "A", "target": "wide", "weight": 1}
{"cmd": "door", "node": "Door", "open": false}
{"cmd": "light", "node": "Lamp", "radius": 3, "fov": 40, "hotspot": 20}
{"cmd": "fog", "density": 0.1}
{"cmd": "environment", "time_rate": 1, "latitude": 1, "longitude": 1, "visibility": 900, "clouds": 0, "rain": 0, "snow": 0, "wetness": 0, "snow_cover": 0, "wind": [0, 0, 0], "fog_top": 0, "fog_visibility": 50, "fade": 1}
{"cmd": "emitter", "node": "Steam", "rate": 1, "spread": 1}
{"cmd": "material", "node": "A", "uniform": "matDiffuseCol", "value": [1, 0]}
{"cmd": "highlight", "node": "A"}
{"cmd": "text", "text": "Stop"}
{"cmd": "rope", "node": "Line", "length": 9}
{"cmd": "panel", "values": {"load": 3, "mode": "slew"}}
{"cmd": "label", "name": "L", "text": "3 t", "height": 1, "min_angle": 1, "color": [0, 0, 0], "plate": 0.5}
{"cmd": "shape", "name": "S", "size": [1, 2, 3], "color": [0, 0, 0], "opacity": 0.5}
{"cmd": "shape", "name": "S", "type": "cylinder", "radius": 1, "height": 1}
{"cmd": "shape", "name": "S", "type": "line", "points": [[0, 0, 0], [1, 1, 1]], "thickness": 1}
{"cmd": "watch", "node": "A", "against": "B", "margin": 1, "name": "w", "ignore": ["Pane"]}
{"cmd": "unwatch"}
{"cmd": "get", "node": "A"}
{"cmd": "list", "node": "Yard"}
{"cmd": "ray", "origin": [0, 0, 0], "direction": [0, 0, -1], "distance": 50, "ignore": ["Pane"]}
{"cmd": "ray", "rays": [{"origin": [0, 9, -15], "direction": [0, -1, 0]}], "ignore": ["Pane"]}
{"cmd": "pick", "x": 300, "y": 200}
{"cmd": "capture", "rgb": false, "depth": true, "node_ids": true, "size": [4, 3]}
{"cmd": "identify", "node": "A"}
{"cmd": "clearance", "node": "A", "against": "Pane", "ignore": ["B"]}
{"cmd": "stats"}
{"cmd": "record", "path": null}
{"cmd": "snapshot", "path": "view.png"}
{"cmd": "terrain_set", "node": "Land", "at": [1, 1], "heights": [[0.5]]}
{"cmd": "terrain_dig", "node": "Land", "position": [-10, -2, -20], "radius": 1, "depth": 1}
{"cmd": "terrain_level", "node": "Land", "position": [0, -2, -9], "radius": 1, "rim": 1}
{"cmd": "terrain_get", "node": "Land"}
{"cmd": "block_set", "node": "Site", "at": [1, 0, 0], "material": "clay", "glue": 1}
{"cmd": "block_remove", "node": "Site", "at": [0, 0, 0]}
{"cmd": "block_split", "node": "Site", "at": [0, 0, 0]}
{"cmd": "block_join", "node": "Site", "at": [0, 0, 0]}
{"cmd": "block_coat", "node": "Site", "at": [0, 0, 0], "coating": "paint", "color": [0, 0, 0]}
{"cmd": "block_glue", "node": "Site", "at": [0, 0, 0], "grade": 1}
{"cmd": "block_get", "node": "Site", "at": [0, 0, 0, 0]}
{"cmd": "block_stats", "node": "Site"}
"#;

fn samples() -> Vec<Value> {
    SAMPLES.trim().lines().map(|line| line.parse().unwrap()).collect()
}

/// The samples that need no graphics adapter.
fn runnable_samples() -> Vec<Value> {
    samples().into_iter().filter(|sample| !matches!(sample["cmd"].as_str(), Some("snapshot" | "pick"))).collect()
}

const SET_UP: &str = r#"{"cmd": "add", "name": "Sky", "xml": "<Environment time='2026-06-21T12:00:00Z'/>"}
{"cmd": "define_material", "name": "spare"}
{"cmd": "block_set", "node": "Site", "at": [0, 0, 0], "material": "clay", "glue": 1}
{"cmd": "label", "name": "L", "text": ""}
{"cmd": "shape", "name": "S"}
{"cmd": "mark", "name": "ready"}"#;

fn engine(fixture: &Fixture) -> Engine {
    let mut engine = Engine::new(Scene::open(yard(fixture)).unwrap(), None);
    for line in SET_UP.lines() {
        run(&mut engine, line);
    }
    engine
}

/// Runs a command in the state after [`SET_UP`].
fn run_afresh(engine: &mut Engine, command: &Value) -> vizir::Result<Reply> {
    run(engine, r#"{"cmd": "reset", "to": "ready"}"#);
    engine.run(&command.clone().try_into()?)
}

/// Returns the schema of a sample's form. The two forms of `set` and of `ray` differ in what they require.
fn form_of(sample: &Value) -> Value {
    let schema = Command::schema_of(sample["cmd"].as_str().unwrap()).unwrap();
    let is_stated = |field: &Value| sample.get(field.as_str().unwrap()).is_some();
    let forms = schema["oneOf"].as_array().cloned().unwrap_or(vec![schema]);
    forms.into_iter().find(|form| form["required"].as_array().unwrap().iter().all(is_stated)).unwrap()
}

fn fields_of(sample: &Value) -> Map<String, Value> {
    let mut fields = form_of(sample)["properties"].as_object().unwrap().clone();
    fields.retain(|name, _| name != "cmd" && name != "id");
    fields
}

fn with(sample: &Value, field: &str, value: Value) -> Value {
    let mut changed = sample.clone();
    changed[field] = value;
    changed
}

fn without(sample: &Value, field: &str) -> Value {
    let mut changed = sample.clone();
    changed.as_object_mut().unwrap().remove(field);
    changed
}

/// Returns, for each schema, those of its values that it refuses. The validator is slow to start, so it gets all as one document.
fn refused(cases: &[(Value, Vec<Value>)]) -> Vec<Vec<Value>> {
    let mut definitions = Map::new();
    let mut lists = Vec::new();
    for (schema, _) in cases {
        definitions.extend(schema["$defs"].as_object().cloned().unwrap_or_default());
        lists.push(json!({"items": without(&without(schema, "$defs"), "$schema")}));
    }
    let fixture = Fixture::new();
    let whole = json!({"$schema": cases[0].0["$schema"], "prefixItems": lists, "$defs": definitions});
    let values: Vec<_> = cases.iter().map(|(_, values)| values).collect();
    let output = std::process::Command::new("jsonschema")
        .args(["--error-format", "refused {error.path[0]} {error.path[1]}\n", "--instance"])
        .arg(fixture.write("values.json", json!(values).to_string()))
        .arg(fixture.write("schema.json", whole.to_string()))
        .env("PYTHONWARNINGS", "ignore")
        .output()
        .expect("the command of Python's jsonschema package");
    let report = String::from_utf8(output.stderr).unwrap();
    let place = |line: &str| {
        let (case, value) = line.strip_prefix("refused ")?.split_once(' ')?;
        Some((case.parse::<usize>().ok()?, value.parse::<usize>().ok()?))
    };
    let places: BTreeSet<_> = report.lines().map(|line| place(line).unwrap_or_else(|| panic!("{report}"))).collect();
    assert_eq!(output.status.success(), places.is_empty());
    let mut refused = vec![Vec::new(); cases.len()];
    places.into_iter().for_each(|(case, value)| refused[case].push(values[case][value].clone()));
    refused
}

#[track_caller]
fn assert_verdicts(schema: Value, valid: &[Value], invalid: &[Value]) {
    assert_eq!(refused(&[(schema, [valid, invalid].concat())])[0], invalid);
}

#[test]
fn every_command_has_a_schema_with_plain_descriptions() {
    let unknown = r#"{"cmd": "?"}"#.parse::<Command>().unwrap_err().to_string();
    assert_eq!(Command::schema_of("?").unwrap_err().to_string(), unknown);
    let schema = Command::schema();
    let forms = schema["oneOf"].as_array().unwrap();
    let sampled: Vec<Value> = samples().iter().map(|sample| form_of(sample)["properties"].clone()).collect();
    for form in forms.iter().filter(|form| form["title"] != "Hello") {
        assert!(sampled.contains(&form["properties"]), "{} has no sample", form["title"]);
        let fields = form["properties"].as_object().unwrap().iter().filter(|(name, _)| *name != "cmd");
        for described in fields.map(|(_, field)| field).chain([form]) {
            assert!(described["description"].as_str().is_some_and(|text| text.ends_with('.')), "{described}");
        }
    }
    for text in [schema, Reply::schema(), Event::schema()].map(|schema| schema.to_string()) {
        for rust in ["::", "[`", "```", "`None`", r#""format""#] {
            assert_eq!(text.find(rust).map(|at| &text[at..at + 40]), None);
        }
    }
}

#[test]
fn a_schema_refuses_what_the_parser_does_and_nothing_that_the_engine_takes() {
    let probes = json!([null, true, 2.0, 0.5, -1, 3e9, 2e15, "z", [1, 1], [1, 1, 1], [-1, 1, 1, 1], ["A"], {"up": "z"}, {"z": []}]);
    let mut cases = Vec::new();
    for sample in samples() {
        let mut variants = vec![sample.clone()];
        for field in fields_of(&sample).keys().map(String::as_str).chain(["unknown"]) {
            variants.push(without(&sample, field));
            variants.extend(probes.as_array().unwrap().iter().map(|probe| with(&sample, field, probe.clone())));
        }
        // A schema does not decode Base64, and serde also reads a struct from a list of its fields.
        let is_packed = |field: &Value| field["contentEncoding"].is_string();
        let packed: Vec<_> = fields_of(&sample).into_iter().filter(|(_, field)| is_packed(field)).collect();
        variants.retain(|variant| packed.iter().all(|(name, _)| variant[name] != "z") && !variant["import"].is_array());
        cases.push((Command::schema_of(sample["cmd"].as_str().unwrap()).unwrap(), variants));
    }
    let fixture = Fixture::new();
    let mut engine = engine(&fixture);
    let mut disagreements = Vec::new();
    for ((_, variants), refused) in cases.iter().zip(refused(&cases)) {
        for variant in variants {
            match (Command::try_from(variant.clone()), refused.contains(variant)) {
                (Err(error), false) => disagreements.push(format!("only the parser refuses {variant}: {error}")),
                (Ok(command), true) if engine.run(&command).is_ok() => {
                    disagreements.push(format!("only the schema refuses {variant}"))
                }
                _ => {}
            }
        }
    }
    assert!(disagreements.is_empty(), "{disagreements:#?}");
}

/// A value at the edge of a range, and one just outside it.
struct Edge {
    inside: Value,
    outside: Value,
}

/// Returns the edges of the ranges that a schema states, as changes of `value`. The limit of all numbers is left to the parser's test.
fn edges(schema: &Value, value: &Value) -> Vec<Edge> {
    let mut found = Vec::new();
    let is_whole = schema["type"].to_string().contains("integer");
    for (keyword, outwards) in
        [("minimum", -1.0), ("maximum", 1.0), ("exclusiveMinimum", -1.0), ("exclusiveMaximum", 1.0)]
    {
        if let Some(bound) = schema[keyword].as_f64().filter(|bound| bound.abs() < 2e9) {
            let step = outwards * if is_whole { 1.0 } else { 1e-3 * bound.abs().max(1e-3) };
            let inside = if keyword.starts_with("exclusive") { bound - outwards * 1e-3 } else { bound };
            let outside = if keyword.starts_with("exclusive") { bound } else { bound + step };
            found.push(Edge { inside: json!(inside), outside: json!(outside) });
        }
    }
    for (keyword, outwards) in [("minLength", -1), ("maxLength", 1), ("minItems", -1), ("maxItems", 1)] {
        let of_length = |length: i64| match value.as_array() {
            Some(items) => items.iter().cycle().take(length as usize).cloned().collect(),
            None => json!("a".repeat(length as usize)),
        };
        if let Some(bound) = schema[keyword].as_i64() {
            found.push(Edge { inside: of_length(bound), outside: of_length(bound + outwards) });
        }
    }
    if let Some([first, rest @ ..]) = value.as_array().map(Vec::as_slice) {
        let listed = |item| json!([&[item], rest].concat());
        let inner = edges(&schema["items"], first).into_iter();
        found.extend(inner.map(|edge| Edge { inside: listed(edge.inside), outside: listed(edge.outside) }));
    }
    found
}

#[test]
fn the_ranges_of_the_schemas_are_the_engines() {
    let fixture = Fixture::new();
    let mut engine = engine(&fixture);
    let mut disagreements = Vec::new();
    let mut tried = 0;
    for sample in runnable_samples() {
        for (name, field) in fields_of(&sample).iter().filter(|(name, _)| !sample[name].is_null()) {
            for Edge { inside, outside } in edges(field, &sample[name]) {
                let mut at_edge = with(&sample, name, inside);
                if let Some(width) = at_edge["size"][0].as_f64().filter(|_| sample["cmd"] == "define_texture") {
                    at_edge["pixels"] = json!(vec![0; 4 * width as usize]);
                }
                if let Err(error) = run_afresh(&mut engine, &at_edge) {
                    disagreements.push(format!("{} refuses {name} at its limit: {error}", sample["cmd"]));
                }
                if run_afresh(&mut engine, &with(&sample, name, outside.clone())).is_ok() {
                    disagreements.push(format!("{} takes {name} of {outside:.40}", sample["cmd"]));
                }
                tried += 1;
            }
        }
    }
    assert!(disagreements.is_empty(), "{disagreements:#?}");
    assert!(tried > 100, "{tried}");
}

#[test]
fn stating_a_default_changes_nothing() {
    let fixture = Fixture::new();
    let mut engine = engine(&fixture);
    let mut outcome = |command: &Value| (run_afresh(&mut engine, command).ok(), engine.snapshot().unwrap());
    // A snapshot keeps a definition as it was written, and each added node has a new serial number.
    for sample in
        runnable_samples().iter().filter(|sample| sample["cmd"] != "define_material" && sample["cmd"] != "add")
    {
        for (name, field) in fields_of(sample).iter().filter(|(_, field)| !field["default"].is_null()) {
            let stated = with(sample, name, field["default"].clone());
            assert!(outcome(&stated) == outcome(&without(sample, name)), "{stated}");
        }
    }
}

#[test]
fn a_displays_replies_and_events_are_valid() {
    let fixture = Fixture::new();
    yard(&fixture);
    let extras = r#"{"cmd": "hello", "token": "t", "id": [1]}
        {"cmd": "load", "scene": "truck.scene.xml", "wait": false}
        {"cmd": "load", "scene": "missing.scene.xml", "wait": false}
        {"cmd": "watch", "node": "A", "against": "B"}
        {"cmd": "ray", "origin": [2.1, 9, -5.9], "direction": [0, -1, 0]}
        {"cmd": "step", "seconds": 9}
        {"cmd": "get", "node": "Nobody", "id": "a"}"#;
    let mut script = format!("{SET_UP}\n{extras}\n");
    for sample in runnable_samples() {
        script += &format!("{sample}\n{}\n", json!({"cmd": "reset", "to": "ready"}));
    }
    let input = std::fs::File::open(fixture.write("script.jsonl", script)).unwrap();
    let mut display = fixture.command("serve yard.scene.xml --stdio --headless --lockstep --pipeline raytrace");
    let [output, _] = expect_exit(display.stdin(input), 0);
    let lines: BTreeSet<&str> = output.lines().collect();
    let (events, replies): (Vec<Value>, Vec<Value>) =
        lines.iter().map(|line| line.parse().unwrap()).partition(|line: &Value| line["event"].is_string());
    let failed: Vec<_> = replies.iter().filter(|reply| reply["ok"] == false).collect();
    assert!(failed.len() == 1 && replies.len() > 12 && events.len() > 5, "{output}");
    let invalid =
        [json!({"ok": true, "frames": "many"}), json!({"ok": true, "colour": 1}), json!({"ok": false, "error": "why"})];
    assert_verdicts(Reply::schema(), &replies, &invalid);
    assert_verdicts(Event::schema(), &events, &[json!({"event": "marked"}), json!({"event": "near", "watch": "w"})]);
}

#[test]
fn the_manuals_examples_are_valid() {
    let mut examples = Vec::new();
    for page in Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").read_dir().unwrap() {
        let path = page.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "md") {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.lines().map(|line| line.trim_start_matches(['→', ' ']));
            let parse = |line: &str| line.parse::<Value>().unwrap_or_else(|error| panic!("{path:?}: {line}: {error}"));
            examples.extend(lines.filter(|line| line.starts_with(r#"{"cmd""#)).map(parse));
        }
    }
    assert!(examples.len() > 30);
    assert_verdicts(
        Command::schema(),
        &examples,
        &[json!({"cmd": "fly"}), json!({"node": "A"}), json!({"cmd": "load", "secne": "a"})],
    );
}

#[test]
fn the_command_line_prints_the_schemas() {
    let fixture = Fixture::new();
    let printed = |line| fixture.vizir(line)[0].parse::<Value>().unwrap();
    assert_eq!(printed("schema"), Command::schema());
    assert_eq!(printed("schema load")["properties"]["cmd"], json!({"enum": ["add", "load"]}));
    assert_eq!([printed("schema --reply"), printed("schema --event")], [Reply::schema(), Event::schema()]);
    assert_mentions(&expect_exit(&mut fixture.command("schema fly"), 1)[1], &["no command \"fly\"", "step"]);
}
