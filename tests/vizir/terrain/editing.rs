//! Changing heights while running.

use super::{height, reply_to, write_heights};
use crate::support::*;
use serde_json::json;
use std::time::Duration;
use vizir::{Engine, Picture, Replay, Scene, View};

const SIZE: [u32; 2] = [150, 70];

/// Two metres for each texel, and 10 m high.
fn node(attributes: &str) -> String {
    format!(r#"<Terrain name="Land" heightmap="height.png" ty="-20" sx="300" sy="10" sz="140" {attributes}/>"#)
}

fn flat() -> Fixture {
    let fixture = Fixture::new();
    write_heights(&fixture, SIZE, |_, _| 0.4);
    fixture
}

fn views(engine: &mut Engine) -> [Picture; 2] {
    [[250.0, -8.0, 100.0], [-400.0, 200.0, -300.0]]
        .map(|eye| engine.picture_of(&View::look_at(eye, [299.0, -16.0, 139.0]), [SIDE; 2]).unwrap())
}

#[test]
fn an_edit_equals_loading_the_edited_map() {
    for (attributes, at) in
        [(r#"periodic="true""#, [-5, 207]), (r#"periodic="true" mode="columns""#, [145, 67]), ("", [140, 64])]
    {
        let fixture = flat();
        let spike = |i: u32, j: u32| f64::from((7 * i + 3 * j) % 6) / 5.0;
        let mut engine = fixture.engine(&node(attributes));
        let before = views(&mut engine);
        let heights: Vec<Vec<f64>> = (0..6).map(|j| (0..10).map(|i| spike(i, j)).collect()).collect();
        reply_to(&mut engine, json!({"cmd": "terrain_set", "node": "Land", "at": at, "heights": heights}));
        let reply = reply_to(&mut engine, json!({"cmd": "terrain_get", "node": "Land", "at": at, "size": [10, 6]}));
        assert_eq!(reply, json!({"map": SIZE, "heights": heights}));

        write_heights(&fixture, SIZE, |i, j| {
            let [i, j] = [(i as i32 - at[0]).rem_euclid(150) as u32, (j as i32 - at[1]).rem_euclid(70) as u32];
            if i < 10 && j < 6 { spike(i, j) } else { 0.4 }
        });
        let edited = views(&mut engine);
        let loaded = views(&mut fixture.engine(&node(attributes)));
        (0..2).for_each(|view| assert_similar(&edited[view], &loaded[view], 0, 0));
        assert!(count_differing(&before[0], &edited[0], 10) > 30);
    }
}

#[test]
fn digging_and_levelling_are_in_metres() {
    let fixture = flat();
    let mut engine = Engine::new(Scene::open(fixture.scene_file(&node(r#"periodic="true""#))).unwrap(), None);
    let check = |engine: &mut Engine, heights: &[([f64; 2], f64)]| {
        for &([x, z], wanted) in heights {
            assert!((height(engine, x, z) - wanted).abs() < 1e-3, "{} at {x}, {z}", height(engine, x, z));
        }
    };
    reply_to(
        &mut engine,
        json!({"cmd": "terrain_dig", "node": "Land", "position": [600, 0, 2], "radius": 8, "depth": 3}),
    );
    check(&mut engine, &[([0.0, 2.0], -19.0), ([-4.0, 2.0], -17.5), ([0.0, -2.0], -17.5), ([8.0, 2.0], -16.0)]);
    reply_to(
        &mut engine,
        json!({"cmd": "terrain_dig", "node": "Land", "position": [50, 0, 50], "radius": 4, "depth": -99}),
    );
    let level = json!({"cmd": "terrain_level", "node": "Land", "position": [100, -12, 50], "radius": 6, "rim": 8});
    reply_to(&mut engine, level);
    check(
        &mut engine,
        &[([50.0, 50.0], -10.0), ([106.0, 50.0], -12.0), ([110.0, 50.0], -14.0), ([114.0, 50.0], -16.0)],
    );
}

#[test]
fn a_bad_edit_says_why_and_changes_nothing() {
    let fixture = flat();
    let mut engine = Engine::new(Scene::open(fixture.scene_file(&node(""))).unwrap(), None);
    for (fields, words) in [
        (r#""terrain_set", "node": "Eye", "at": [0, 0], "heights": [[1]]"#, "not a <Terrain>"),
        (r#""terrain_set", "node": "Land", "at": [0, 0], "heights": [[1, 120]]"#, "120 is not a height from 0 to 1"),
        (r#""terrain_set", "node": "Land", "at": [0, 0], "heights": [[1, 1], [1]]"#, "rows of one length"),
        (r#""terrain_set", "node": "Land", "at": [0, 0], "heights": []"#, "rows of one length"),
        (r#""terrain_set", "node": "Land", "at": [-1, 0], "heights": [[1, 1]]"#, "do not fit the map of 150 by 70"),
        (r#""terrain_get", "node": "Land", "at": [0, 70]"#, "do not fit"),
        (r#""terrain_get", "node": "Land", "size": [5000, 5000]"#, "at most 1048576"),
        (r#""terrain_dig", "node": "Land", "position": [0, 0, 0], "radius": 0, "depth": 1"#, "above 0"),
        (r#""terrain_level", "node": "Land", "position": [-50, 0, 0], "radius": 9"#, "no texel"),
    ] {
        assert_mentions(
            &engine.run(&format!(r#"{{"cmd": {fields}}}"#).parse().unwrap()).unwrap_err().to_string(),
            &[words],
        );
        assert_eq!(height(&mut engine, 0.0, 0.0), -16.0);
    }
}

#[test]
fn a_replay_goes_back_and_forth_over_a_terrain_that_is_added_dug_and_removed() {
    let fixture = flat();
    let mut live = Vec::new();
    let mut engine = fixture.engine("");
    engine.record(fixture.path("exercise")).unwrap();
    let dig = |x| json!({"cmd": "terrain_dig", "node": "Land", "position": [x, 0, 125], "radius": 12, "depth": -5});
    for command in
        [json!({"cmd": "add", "xml": node("")}), dig(270), dig(290), json!({"cmd": "remove", "node": "Land"})]
    {
        reply_to(&mut engine, command);
        live.push(views(&mut engine));
        engine.advance(Duration::from_secs(2));
    }
    engine.close().unwrap();
    assert!(live.windows(2).all(|pair| count_differing(&pair[0][0], &pair[1][0], 10) > 30));
    let mut replay = Replay::open(fixture.engine(""), fixture.path("exercise")).unwrap();
    for stage in [2, 0, 3, 1, 2] {
        replay.seek(Duration::from_secs(2 * stage + 1)).unwrap();
        assert_similar(&views(replay.engine())[0], &live[stage as usize][0], 0, 0);
    }
}
