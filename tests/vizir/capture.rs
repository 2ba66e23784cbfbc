//! The commands that carry arrays: `capture`, `identify` and `place`.

use crate::{replicas::yard, serving::*, support::*};
use serde_json::{Value, json};
use vizir::{
    Engine, ErrorKind, Reply, Scene,
    command::{Capture, Captured, NodeList, Place},
};

fn captured(engine: &mut Engine, command: Capture) -> Captured {
    let Ok(Reply::Capture(captured)) = engine.run(&command.depth(true).node_ids(true).into()) else { panic!() };
    *captured
}

fn node_of(engine: &mut Engine, id: u32) -> Value {
    if id == 0 { Value::Null } else { reply_to(engine, json!({"cmd": "identify", "node_id": id}))["node"].take() }
}

#[test]
fn ids_are_those_of_the_pictures_pixels_through_holes_back_faces_and_smoothing() {
    let fixture = Fixture::new();
    fixture.png("holes.png", [2, 1], |x, _| [255, 255, 255, 255 * x as u8]);
    let holes = format!("{UNLIT}{}{}", flag("_F05_AlphaTest"), nearest_sampler("albedoMap", "holes.png", ""));
    fixture.model_material("guard", "", WHITE, 1.0, &holes);
    fixture.model_material("leaf", r#"doubleSided="true""#, GREEN, 1.0, UNLIT);
    let mut engine = fixture.engine(
        &[
            square("blue", r#"name="Wall" tz="-8" sx="6" sy="6""#),
            square("red", r#"name="Mirrored" tx="-2" tz="-4" sx="-1""#),
            square("guard", r#"name="Guard" tx="2" tz="-4""#),
            square("leaf", r#"name="Leaf" ty="2" tz="-4" ry="180""#),
            square("red", r#"name="Turned" tz="-2" ry="180""#),
            square("red", r#"name="Zone" tz="-3""#),
        ]
        .concat(),
    );
    run(&mut engine, r#"{"cmd": "set", "node": "Zone", "observer": true}"#);
    for y in [0.0, -1.0] {
        reply_to(&mut engine, json!({"cmd": "place", "nodes": ["Guard"], "positions": [[2, y, -4]], "smooth": true}));
        run(&mut engine, r#"{"cmd": "step", "seconds": 0.5}"#);
    }
    let Captured { rgb: Some(rgb), depth: Some(depth), node_ids: Some(ids), .. } =
        captured(&mut engine, Capture::new())
    else {
        panic!()
    };
    let mut seen = std::collections::BTreeSet::new();
    for (index, color) in rgb.as_chunks::<3>().0.iter().enumerate() {
        let (node, metres) = match color {
            [0, 0, 255] => (json!("Wall"), 8.0),
            [255, 0, 0] => (json!("Mirrored"), 4.0),
            [255, 255, 255] => (json!("Guard"), 4.0),
            [0, 255, 0] => (json!("Leaf"), 4.0),
            _ => (Value::Null, f32::INFINITY),
        };
        assert_eq!((&node_of(&mut engine, ids[index]), depth[index]), (&node, metres), "pixel {index}");
        seen.insert(node.to_string());
    }
    assert_eq!(seen.len(), 5);
    assert_eq!(reply_to(&mut engine, json!({"cmd": "pick", "x": 32, "y": 32}))["hit"]["node"], "Wall");
    let observed = captured(&mut engine, Capture::new().rgb(false).observer(true).size([1, 1]));
    assert_eq!(node_of(&mut engine, observed.node_ids.unwrap()[0]), "Zone");
}

#[test]
fn depth_and_ids_are_picks_for_every_node_type_and_lens() {
    let fixture = Fixture::new();
    let mut engine = Engine::new(Scene::open(yard(&fixture)).unwrap(), None);
    run(&mut engine, r#"{"cmd": "block_set", "node": "Site", "at": [-2, -2, 0], "to": [2, 2, 2], "material": "clay"}"#);
    run(
        &mut engine,
        r#"{"cmd": "add", "name": "Pond", "xml": "<Water tx='-5' ty='-1' tz='-6' width='4' depth='4'/>"}"#,
    );
    let mut seen = std::collections::BTreeSet::new();
    for lens in [json!({"yfov": 70, "mirror": [true, false]}), json!({"orthographic": 12, "near": 1, "far": 16})] {
        let mut camera = json!({"cmd": "camera", "position": [0, 6, 2], "target": [0, 0, -6]});
        camera.as_object_mut().unwrap().extend(lens.as_object().unwrap().clone());
        reply_to(&mut engine, camera);
        let pixels = captured(&mut engine, Capture::new().rgb(false).size([32, 18]));
        for (index, (&id, &depth)) in pixels.node_ids.unwrap().iter().zip(pixels.depth.unwrap().iter()).enumerate() {
            // The engine's own picture has 40 times the size.
            let pick = json!({"cmd": "pick", "x": index % 32 * 40 + 20, "y": index / 32 * 40 + 20});
            let hit = reply_to(&mut engine, pick)["hit"].take();
            assert_eq!(node_of(&mut engine, id), hit["node"], "pixel {index}");
            if id > 0 {
                let [_, y, z] = vector(&hit["position"]);
                assert!((f64::from(depth) - (0.6 * (6.0 - y) + 0.8 * (2.0 - z))).abs() < 1e-4, "pixel {index}");
                seen.insert(hit["node"].as_str().unwrap().to_owned());
            }
        }
    }
    assert!(["Land", "Site", "Pond", "Pane", "Line"].iter().all(|&name| seen.contains(name)), "{seen:?}");
}

#[test]
fn an_id_names_its_node_only_while_that_is_there() {
    let mut engine = engine_without_gpu(&Fixture::new(), r#"<Group name="A"/>"#);
    let id = reply_to(&mut engine, json!({"cmd": "identify", "node": "A"}))["node_id"].take();
    run(&mut engine, r#"{"cmd": "remove", "node": "A"}"#);
    run(&mut engine, r#"{"cmd": "add", "name": "A"}"#);
    for (command, kind) in [
        (json!({"cmd": "identify", "node_id": id}), ErrorKind::NotFound),
        (json!({"cmd": "identify", "node_id": 0}), ErrorKind::NotFound),
        (json!({"cmd": "identify"}), ErrorKind::InvalidInput),
    ] {
        assert_eq!(engine.run(&command.try_into().unwrap()).unwrap_err().kind(), kind);
    }
}

#[test]
fn place_leaves_the_state_that_set_does() {
    let fixture = Fixture::new();
    let scene = yard(&fixture);
    let names = ["A", "B", "Hook", "Rig"];
    let list = NodeList::from_iter(names);
    let state_after = |is_place: bool| {
        let mut engine = Engine::new(Scene::open(&scene).unwrap(), None);
        for step in 0..4 {
            let (position, smooth) = ([f64::from(step), 1.0, -5.0], step > 0);
            run(&mut engine, r#"{"cmd": "step", "seconds": 0.1}"#);
            if is_place {
                engine.run(&Place::new(list.clone()).positions([position; 4]).smooth(smooth).into()).unwrap();
            } else {
                let nodes = names.map(|node| json!({"node": node, "position": position}));
                reply_to(&mut engine, json!({"cmd": "set", "nodes": nodes, "smooth": smooth}));
            }
        }
        engine.snapshot().unwrap()
    };
    assert!(state_after(true) == state_after(false));
}
