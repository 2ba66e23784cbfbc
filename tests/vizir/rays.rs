//! What stops `ray` and `pick`, and that their answers follow from the state alone.

use crate::{serving::*, support::*};
use serde_json::{Value, json};
use std::time::Duration;
use vizir::{Engine, Replay};

fn hit(engine: &mut Engine, command: Value) -> Value {
    json!(run(engine, &command.to_string()))["hit"].take()
}

fn pick(engine: &mut Engine, [x, y]: [u32; 2]) -> Value {
    hit(engine, json!({"cmd": "pick", "x": x, "y": y}))
}

fn ray_ahead(engine: &mut Engine, x: f64) -> Value {
    hit(engine, json!({"cmd": "ray", "origin": [x, 0.1, 0], "direction": [0, 0, -1]}))
}

/// A red guard that fills the view and whose left half has an alpha of `hole_alpha`, before a green valve.
pub fn guard_before_valve(fixture: &Fixture, attributes: &str, flags: &str, hole_alpha: u8) -> String {
    fixture.png("mesh.png", [8, 1], |x, _| [255, 255, 255, if x < 4 { hole_alpha } else { 255 }]);
    let body = format!(r#"{UNLIT}{flags}<Sampler name="albedoMap" map="mesh.png"/>"#);
    fixture.model_material("guard", attributes, RED, 1.0, &body);
    square("guard", r#"name="Guard" tz="-2" sx="2" sy="2""#) + &square("green", r#"name="Valve" tz="-5" sx="6" sy="6""#)
}

#[test]
fn pick_passes_the_texels_that_the_picture_leaves_out_and_ray_passes_none() {
    let alpha_test = r#"<ShaderFlag name="_F05_AlphaTest"/>"#;
    let translucent = r#"class="Translucent""#;
    for (attributes, flags, hole_alpha, wanted) in [
        (translucent, "", 0, "Valve"),
        (translucent, "", 20, "Guard"),
        ("", alpha_test, 100, "Valve"),
        ("", alpha_test, 160, "Guard"),
        ("", "", 0, "Guard"),
    ] {
        let fixture = Fixture::new();
        let mut engine = fixture.engine(&guard_before_valve(&fixture, attributes, flags, hole_alpha));
        assert_eq!(pixel(&engine.picture().unwrap(), LEFT) == [0, 255, 0], wanted == "Valve");
        assert_eq!(pick(&mut engine, LEFT)["node"], wanted, "{attributes}{flags} with an alpha of {hole_alpha}");
        assert_eq!(pick(&mut engine, RIGHT)["node"], "Guard");
        assert_eq!(ray_ahead(&mut engine, -1.0)["node"], "Guard");
    }
}

#[test]
fn pick_follows_the_opacity_that_commands_set() {
    let fixture = Fixture::new();
    let mut engine = fixture.engine(&guard_before_valve(&fixture, r#"class="Translucent""#, "", 0));
    for (alpha, wanted) in [(0.0, "Valve"), (0.5, "Guard")] {
        let command =
            json!({"cmd": "material", "node": "Guard", "uniform": "matDiffuseCol", "value": [1, 0, 0, alpha]});
        run(&mut engine, &command.to_string());
        assert_eq!(pick(&mut engine, RIGHT)["node"], wanted);
    }
}

#[test]
fn a_map_that_cannot_be_read_stops_pick_and_is_no_error_for_a_ray() {
    let fixture = Fixture::new();
    let mut engine = fixture.engine(&guard_before_valve(&fixture, r#"class="Translucent""#, "", 0));
    std::fs::remove_file(fixture.path("mesh.png")).unwrap();
    assert_eq!(ray_ahead(&mut engine, -1.0)["node"], "Guard");
    assert_eq!(pick(&mut engine, LEFT)["node"], "Guard");
}

#[test]
fn replayed_rays_equal_the_live_ones_in_any_order() {
    let fixture = Fixture::new();
    fixture.write("sign.scene.xml", square("green", r#"tz="-3""#));
    fixture.png("height.png", [2, 2], |_, _| [255; 4]);
    let nodes = square("red", r#"name="Wall" tz="-3""#) + r#"<Terrain name="Land" heightmap="height.png" tz="-9"/>"#;
    // Signs lie in the wall's plane, so the later node wins.
    let steps = [
        (json!({"cmd": "load", "scene": "sign.scene.xml", "name": "A"}), "A"),
        (json!({"cmd": "load", "scene": "sign.scene.xml", "name": "B"}), "B"),
        (json!({"cmd": "unload", "node": "A"}), "B"),
        (json!({"cmd": "load", "scene": "sign.scene.xml", "name": "C"}), "C"),
        (json!({"cmd": "set", "node": "C", "visible": false}), "B"),
        (json!({"cmd": "set", "node": "B", "position": [9, 0, 0]}), "Wall"),
        (json!({"cmd": "remove", "node": "Wall"}), "Land"),
        (json!({"cmd": "set", "node": "C", "visible": true}), "C"),
        (json!({"cmd": "set", "node": "Land", "position": [0, 0, -2]}), "Land"),
    ];
    let mut engine = engine_without_gpu(&fixture, &nodes);
    engine.record(fixture.path("run.jsonl")).unwrap();
    let live = steps.map(|(command, wanted)| {
        run(&mut engine, &command.to_string());
        let hit = ray_ahead(&mut engine, 0.5);
        assert_eq!(hit["node"], wanted, "after {command}");
        engine.advance(Duration::from_secs(2));
        hit
    });
    engine.close().unwrap();

    let mut replay = Replay::open(engine_without_gpu(&fixture, &nodes), fixture.path("run.jsonl")).unwrap();
    for index in (0..9).rev().chain([7, 2, 5, 0, 8, 3, 6, 1]) {
        replay.seek(Duration::from_secs(1 + 2 * index as u64)).unwrap();
        assert_eq!(ray_ahead(replay.engine(), 0.5), live[index], "step {index}");
    }
}

#[test]
fn a_ray_passes_ignored_nodes_and_if_asked_clear_texels_alone_or_in_a_batch() {
    let fixture = Fixture::new();
    let nodes = guard_before_valve(&fixture, r#"class="Translucent""#, "", 0);
    let hook = square("blue", r#"name="Hook" tz="-1" sx="2""#);
    let mut engine = engine_without_gpu(&fixture, &format!(r#"{nodes}<Group name="Crane">{hook}</Group>"#));
    let ray = |x: f64, mut fields: Value| {
        fields["origin"] = json!([x, 0.1, 0]);
        fields["direction"] = json!([0, 0, -1]);
        fields
    };
    for (x, fields, wanted) in [
        (-1.0, json!({"cmd": "ray", "ignore": null, "rays": null}), json!("Hook")),
        (-1.0, json!({"cmd": "ray", "ignore": "Crane"}), json!("Guard")),
        (-1.0, json!({"cmd": "ray", "ignore": ["Crane", "Guard", "Valve"]}), Value::Null),
        (-1.0, json!({"cmd": "ray", "ignore": ["Hook"], "see_through": true}), json!("Valve")),
        (1.0, json!({"cmd": "ray", "ignore": ["Hook"], "see_through": true}), json!("Guard")),
    ] {
        assert_eq!(hit(&mut engine, ray(x, fields.clone()))["node"], wanted, "{fields}");
    }

    let rays = [
        ray(-1.0, json!({})),
        ray(-1.0, json!({"distance": 9})),
        ray(-1.0, json!({"see_through": false})),
        ray(1.0, json!({"ignore": "Guard", "distance": 9})),
    ];
    let batch = json!({"cmd": "ray", "rays": rays, "ignore": "Crane", "see_through": true, "distance": 4});
    let hits = reply_to(&mut engine, batch)["hits"].take();
    let nodes: Vec<_> = hits.as_array().unwrap().iter().map(|hit| &hit["node"]).collect();
    assert_eq!(json!(nodes), json!([null, "Valve", "Guard", "Valve"]));

    for (fields, words) in [
        (json!({"cmd": "ray", "rays": [rays[0], ray(0.0, json!({"ignore": "Jib"}))]}), ["rays[1]", "Jib"]),
        (json!({"cmd": "ray", "rays": vec![&rays[0]; 10_001]}), ["10001", "10000"]),
        (ray(0.0, json!({"cmd": "ray", "ignore": vec!["Hook"; 257]})), ["257", "256"]),
    ] {
        assert_mentions(&engine.run(&fields.try_into().unwrap()).unwrap_err().to_string(), &words);
    }
}
