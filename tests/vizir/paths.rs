//! Every node can be named, and the name means the same node live, in a replay and on a follower.

use crate::{serving::*, support::*};
use serde_json::{Value, json};
use std::time::Duration;
use vizir::{Engine, Replay, Server};

/// Squares in a row along X, 3 m apart, which names alone do not tell apart.
fn rack() -> String {
    let names = ["Bolt", "Bolt", "Bolt#1", "", "", "a/b", "a/b"];
    let squares = (0..).zip(names).map(|(at, name)| square("red", &format!(r#"name="{name}" tx="{}""#, 3 * at)));
    squares.collect()
}

fn mesh_positions(engine: &Engine) -> Vec<[f64; 3]> {
    engine.scene().meshes().into_iter().map(|mesh| engine.scene().placement(mesh).unwrap().0).collect()
}

/// Gives each mesh a position of its own, and returns them.
fn place_all(engine: &mut Engine, z: f64) -> Vec<[f64; 3]> {
    let meshes = engine.scene().meshes();
    let positions: Vec<_> = (1..=meshes.len()).map(|y| [0.0, y as f64, z]).collect();
    for (mesh, position) in meshes.into_iter().zip(&positions) {
        engine.place(mesh, *position, [0.0, 0.0, 0.0, 1.0]).unwrap();
    }
    positions
}

#[test]
fn place_moves_nameless_nodes_and_twins_alike_live_and_in_a_replay() {
    let fixture = Fixture::new();
    let nodes = format!(r#"{0}<Group name="Rack">{0}</Group><Group name="Rack">{0}</Group>"#, rack());
    fixture.write("rack.scene.xml", format!("<Group>{}</Group>", rack()));
    let mut engine = engine_without_gpu(&fixture, &nodes);
    engine.record(fixture.path("run.jsonl")).unwrap();
    let first = place_all(&mut engine, 1.0);
    assert_eq!(mesh_positions(&engine), first);
    engine.advance(Duration::from_secs(1));
    reply_to(&mut engine, json!({"cmd": "remove", "node": "/Bolt#1"}));
    reply_to(&mut engine, json!({"cmd": "load", "scene": "rack.scene.xml", "parent": "/Rack#9"}));
    let second = place_all(&mut engine, 2.0);
    assert_eq!(mesh_positions(&engine), second);
    engine.close().unwrap();

    let mut replay = Replay::open(engine_without_gpu(&fixture, &nodes), fixture.path("run.jsonl")).unwrap();
    for (seconds, positions) in [(1, &second), (0, &first), (1, &second)] {
        replay.seek(Duration::from_secs(seconds)).unwrap();
        assert_eq!(&mesh_positions(replay.engine()), positions);
    }
}

#[test]
fn a_late_follower_moves_the_same_nodes_though_it_never_loads_what_is_gone() {
    let fixture = Fixture::new();
    fixture.write("rack.scene.xml", format!(r#"<Group>{}<Camera name="Cab"/></Group>"#, rack()));
    let mut leads = server_config(&fixture);
    leads.lead = true;
    let mut leader = Server::new(engine_without_gpu(&fixture, &rack()), &leads).unwrap();
    for (name, x) in [("gone", 1), ("kept", 2)] {
        reply_to(
            leader.engine(),
            json!({"cmd": "load", "scene": "rack.scene.xml", "name": name, "position": [x, 0, 0]}),
        );
    }
    place_all(leader.engine(), 1.0);
    reply_to(leader.engine(), json!({"cmd": "unload", "node": "gone"}));
    reply_to(leader.engine(), json!({"cmd": "camera", "name": "Cab#2"}));

    let mut follows = server_config(&fixture);
    follows.follow = leader.address();
    let mut follower = Server::new(engine_without_gpu(&fixture, &rack()), &follows).unwrap();
    let mut catch_up = |leader: &mut Server| {
        let wanted = (mesh_positions(leader.engine()), leader.engine().view().position());
        let frame = || {
            leader.serve();
            leader.frame_offscreen();
            follower.serve();
            follower.frame_offscreen();
            (mesh_positions(follower.engine()), follower.engine().view().position())
        };
        eventually(frame, |shown| *shown == wanted);
        assert_eq!(follower.events(), []);
    };
    catch_up(&mut leader);
    let placed = place_all(leader.engine(), 2.0);
    assert_eq!(mesh_positions(leader.engine()), placed);
    catch_up(&mut leader);
}

#[test]
fn what_a_hit_or_a_list_calls_a_node_can_be_sent_back() {
    let fixture = Fixture::new();
    let mut engine = engine_without_gpu(&fixture, &rack());
    let hit = |engine: &mut Engine, x: usize| {
        reply_to(engine, json!({"cmd": "ray", "origin": [x, 0, 5], "direction": [0, 0, -1]}))["hit"].clone()
    };
    let hits: Vec<Value> = (0..7).map(|at| hit(&mut engine, 3 * at)).collect();
    let listed = reply_to(&mut engine, json!({"cmd": "list"}))["children"].clone();
    assert_eq!([&listed[1]["node"], &listed[2]["node"]], [&hits[0]["node"], &hits[1]["node"]]);
    // The paths of later siblings must keep their meaning while earlier siblings are removed.
    for (at, found) in hits.iter().enumerate() {
        let whole = json!(format!("/{}", found["path"].as_str().unwrap()));
        for node in [&found["node"], &found["mesh"], &whole] {
            let pose = reply_to(&mut engine, json!({"cmd": "get", "node": node}));
            assert_eq!(vector(&pose["position"]), [3.0 * at as f64, 0.0, 0.0], "{node}");
        }
        reply_to(&mut engine, json!({"cmd": "remove", "node": found["node"]}));
        assert_eq!(hit(&mut engine, 3 * at), Value::Null);
    }
}

#[test]
fn an_error_and_an_event_give_paths_that_tell_twins_apart() {
    let fixture = Fixture::new();
    let mut engine = engine_without_gpu(&fixture, r#"<Group name="Bolt"/><Group name="Bolt"/>"#);
    let error = engine.run(&json!({"cmd": "get", "node": "Bolt"}).try_into().unwrap()).unwrap_err();
    assert_mentions(&error.to_string(), &["/Bolt#1", "/Bolt#2"]);
    reply_to(&mut engine, json!({"cmd": "add", "name": "Nut", "parent": "/Bolt#1"}));
    reply_to(
        &mut engine,
        json!({"cmd": "add", "name": "Nut", "parent": "/Bolt#2", "position": [7, 0, 0], "wait": false}),
    );
    let event = json!(eventually(|| engine.events(), |events| !events.is_empty())[0]);
    assert_eq!(event["node"], "Nut");
    assert_eq!(
        vector(&reply_to(&mut engine, json!({"cmd": "get", "node": event["path"]}))["position"]),
        [7.0, 0.0, 0.0]
    );
}
