//! `clearance` and `watch`.

use crate::{serving::*, skins, support::*};
use fastrand::Rng;
use glam::{DQuat, DVec3, dvec3};
use serde_json::{Value, json};
use std::time::Duration;
use vizir::{Engine, Replay, Scene};
use vizir_formats::{
    animation::{Clip, ClipTrack},
    geometry::{Geometry, Morph},
    texture::HeightMap,
    transform::Transform,
};

/// A load at the origin and a wall 5 m ahead, which are parallel squares 2 m and 20 m wide.
fn yard() -> String {
    square("red", r#"name="Load""#) + &square("blue", r#"name="Wall" tz="-5" sx="10" sy="10""#)
}

fn set(engine: &mut Engine, node: &str, position: [f64; 3]) {
    reply_to(engine, json!({"cmd": "set", "node": node, "position": position}));
}

fn jump(engine: &mut Engine, node: &str, position: [f64; 3]) {
    reply_to(engine, json!({"cmd": "set", "node": node, "position": position, "jump": true}));
}

fn clearance(engine: &mut Engine, node: &str, against: &str) -> Value {
    reply_to(engine, json!({"cmd": "clearance", "node": node, "against": against}))
}

fn distance(engine: &mut Engine, node: &str, against: &str) -> f64 {
    clearance(engine, node, against)["distance"].as_f64().unwrap()
}

/// Ends a frame, and returns the watches' events.
fn events_after(engine: &mut Engine, seconds: f64) -> Vec<Value> {
    engine.advance(Duration::from_secs_f64(seconds));
    engine.events().iter().filter(|event| event.encounter().is_some()).map(|event| json!(event)).collect()
}

fn events(engine: &mut Engine) -> Vec<Value> {
    events_after(engine, 0.01)
}

fn kinds(events: &[Value]) -> String {
    Vec::from_iter(events.iter().map(|event| event["event"].as_str().unwrap())).join(" ")
}

fn move_to(engine: &mut Engine, node: &str, position: [f64; 3]) -> String {
    set(engine, node, position);
    kinds(&events(engine))
}

#[track_caller]
fn assert_within(got: f64, wanted: f64, tolerance: f64) {
    assert!((got - wanted).abs() <= tolerance, "got {got}, wanted {wanted}");
}

fn random_vector(rng: &mut Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| 2.0 * rng.f64() - 1.0))
}

/// Adds a node of loose triangles within about a metre of its origin, and returns them.
fn add_shards(engine: &mut Engine, rng: &mut Rng, name: &str, count: usize) -> Vec<[DVec3; 3]> {
    let mut shard = || {
        let centre = 0.8 * random_vector(rng);
        [(); 3].map(|()| (centre + 0.3 * random_vector(rng)).as_vec3().as_dvec3())
    };
    let shards: Vec<_> = (0..count).map(|_| shard()).collect();
    reply_to(engine, json!({"cmd": "define_mesh", "name": name, "positions": shards.as_flattened()}));
    reply_to(engine, json!({"cmd": "define_material", "name": format!("{name} paint")}));
    reply_to(engine, json!({"cmd": "add", "mesh": name, "material": format!("{name} paint")}));
    shards
}

/// Returns the least distance between two triangles by the Frank-Wolfe method with pairwise steps, which shares nothing
/// with the engine's.
fn reference_distance(a: [DVec3; 3], b: [DVec3; 3]) -> f64 {
    let differences = Vec::from_iter(a.into_iter().flat_map(|from| b.map(|to| to - from)));
    let mut weights = [1.0 / 9.0; 9];
    let mut point = differences.iter().sum::<DVec3>() / 9.0;
    for _ in 0..2000 {
        let by_slope =
            |one: &usize, other: &usize| differences[*one].dot(point).total_cmp(&differences[*other].dot(point));
        let best = (0..9).min_by(by_slope).unwrap();
        let worst = (0..9).filter(|&at| weights[at] > 0.0).max_by(by_slope).unwrap();
        let direction = differences[best] - differences[worst];
        if direction.dot(point) > -1e-13 {
            break;
        }
        let step = (-direction.dot(point) / direction.length_squared()).min(weights[worst]);
        weights[best] += step;
        weights[worst] -= step;
        point += step * direction;
    }
    point.length()
}

fn lies_on(point: DVec3, [a, b, c]: [DVec3; 3]) -> bool {
    let area = |apex: DVec3, start: DVec3, end: DVec3| (start - apex).cross(end - apex).length();
    area(point, a, b) + area(point, b, c) + area(point, c, a) < area(a, b, c) + 1e-7
}

#[test]
fn clearance_equals_the_least_of_all_pairs_of_triangles_near_the_origin_and_far_from_it() {
    let mut rng = Rng::with_seed(1);
    let mut engine = Engine::new(Scene::empty(), None);
    let shards = ["A", "B"].map(|name| (name, add_shards(&mut engine, &mut rng, name, 9)));
    let mut crossings = 0;
    for round in 0..24 {
        let site = DVec3::X * if round % 2 == 0 { 0.0 } else { 6e6 };
        let [a, b] = shards.each_ref().map(|(name, shards)| {
            let (position, scale) =
                (random_vector(&mut rng) * f64::from(round) / 12.0, 1.0 + 0.6 * random_vector(&mut rng));
            let rotation = DQuat::from_scaled_axis(3.0 * random_vector(&mut rng));
            let set =
                json!({"cmd": "set", "node": name, "position": site + position, "rotation": rotation, "scale": scale});
            reply_to(&mut engine, set);
            Vec::from_iter(shards.iter().map(|shard| shard.map(|vertex| position + rotation * (scale * vertex))))
        });
        let all = a.iter().flat_map(|&a| b.iter().map(move |&b| reference_distance(a, b)));
        let wanted = all.fold(f64::INFINITY, f64::min);
        let reply = clearance(&mut engine, "A", "B");
        assert_within(reply["distance"].as_f64().unwrap(), wanted, 1e-4);
        for (side, shards) in [a, b].into_iter().enumerate() {
            let point = DVec3::from(vector(&reply["points"][side])) - site;
            assert!(shards.into_iter().any(|shard| lies_on(point, shard)), "round {round}");
        }
        crossings += usize::from(wanted < 1e-4);
    }
    assert!((2..20).contains(&crossings), "{crossings}");
}

#[test]
fn a_swept_frame_finds_what_many_small_jumps_along_its_way_do() {
    let mut rng = Rng::with_seed(2);
    let mut engine = Engine::new(Scene::empty(), None);
    for name in ["A", "B"] {
        add_shards(&mut engine, &mut rng, name, 6);
    }
    let mut seen = Vec::new();
    for round in 0..20 {
        let ends = [-1.0, 1.0].map(|side| {
            [side, -side].map(|x| Transform {
                translation: dvec3(2.0 * x, 0.0, 0.0) + 0.7 * random_vector(&mut rng),
                rotation: DQuat::from_scaled_axis(random_vector(&mut rng)),
                ..Transform::default()
            })
        });
        let place = |engine: &mut Engine, time: f64, jump: bool| {
            let nodes = [("A", ends[0]), ("B", ends[1])].map(|(node, [start, end])| {
                let pose = start.blend(&end, time);
                json!({"node": node, "position": pose.translation, "rotation": pose.rotation})
            });
            reply_to(engine, json!({"cmd": "set", "nodes": nodes, "jump": jump}));
        };
        let sampled = (0..=100).map(|step| {
            place(&mut engine, f64::from(step) / 100.0, true);
            distance(&mut engine, "A", "B")
        });
        let sampled = sampled.fold(f64::INFINITY, f64::min);
        place(&mut engine, 0.0, true);
        run(&mut engine, r#"{"cmd": "watch", "node": "A", "against": "B", "margin": 0.4}"#);
        place(&mut engine, 1.0, false);
        let first = events(&mut engine).into_iter().next().unwrap_or(json!({"distance": 0.4, "event": "none"}));
        // The nodes close in by up to 14 cm from one sample to the next.
        let least = first["distance"].as_f64().unwrap();
        assert!(least <= sampled + 3e-3 && least >= sampled.min(0.4) - 0.07, "round {round}: {first} for {sampled}");
        seen.push(first["event"].clone());
        run(&mut engine, r#"{"cmd": "unwatch"}"#);
        events(&mut engine);
    }
    assert!(["contact", "near"].iter().all(|kind| seen.contains(&json!(kind))), "{seen:?}");
}

#[test]
fn each_change_of_state_is_one_event_that_says_what_and_where() {
    let mut engine = engine_without_gpu(&Fixture::new(), &yard());
    let watch = json!({"cmd": "watch", "node": "Load", "against": "Wall", "margin": 0.5});
    assert_eq!(reply_to(&mut engine, watch), json!({"watch": "Load against Wall"}));
    assert_eq!(move_to(&mut engine, "Load", [0.0, 0.0, -4.4]), "");
    set(&mut engine, "Load", [11.0, 11.0, -4.75]);
    let wanted = json!({"event": "near", "watch": "Load against Wall", "node": "Load", "against": "Wall",
        "parts": ["Load", "Wall"], "position": [10.0, 10.0, -5.0], "distance": 0.25, "time": 0.02, "was": "clear"});
    assert_eq!(events(&mut engine), [wanted]);
    for (z, wanted) in [
        (-4.8, ""),
        (-5.0, "contact"),
        (-5.0, ""),
        (-5.2, "near"),
        (-4.8, "contact near"),
        (0.0, "clear"),
        (-900.0, "contact clear"),
    ] {
        assert_eq!(move_to(&mut engine, "Load", [1.0, 0.0, z]), wanted, "to {z}");
    }
    jump(&mut engine, "Load", [0.0; 3]);
    assert_eq!(kinds(&events(&mut engine)), "");
    assert_eq!(move_to(&mut engine, "Wall", [0.0, 0.0, 5.0]), "contact clear");

    // A pass beside the wall's end tells how near it came.
    jump(&mut engine, "Load", [11.2, 0.0, 0.0]);
    set(&mut engine, "Load", [11.2, 0.0, 50.0]);
    let pass = events(&mut engine);
    assert_eq!(kinds(&pass), "near clear");
    assert_within(pass[0]["distance"].as_f64().unwrap(), 0.2, 1e-3);

    for end in [json!({"cmd": "unwatch", "name": "last"}), json!({"cmd": "remove", "node": "Wall"})] {
        run(&mut engine, r#"{"cmd": "unwatch"}"#);
        run(&mut engine, r#"{"cmd": "watch", "node": "Load", "against": "Wall", "name": "last"}"#);
        assert_eq!(move_to(&mut engine, "Load", [0.0, 0.0, 5.0]), "contact");
        reply_to(&mut engine, end);
        assert_eq!(kinds(&events(&mut engine)), "clear");
    }
}

#[test]
fn a_load_follows_the_arc_of_its_jib_and_what_moves_with_it_is_not_hit() {
    let jib = format!(
        r#"<Group name="Jib">{}{}</Group>"#,
        square("red", r#"name="Load" tx="40""#),
        square("red", r#"name="Cab" tx="40" tz="0.01""#)
    );
    let on_chord = square("blue", r#"name="Shed" tx="20" tz="-20""#);
    let on_arc = square("blue", r#"name="Mast" tx="20" tz="-34.64""#);
    let mut engine = engine_without_gpu(&Fixture::new(), &[jib, on_chord, on_arc].concat());
    run(&mut engine, r#"{"cmd": "watch", "node": "Load"}"#);
    run(&mut engine, r#"{"cmd": "set", "node": "Jib", "rotation": [0, 1, 0, 1]}"#);
    let got = events(&mut engine);
    assert_eq!(
        (kinds(&got), &got[0]["against"], &got[0]["parts"]),
        ("contact clear".into(), &json!("/"), &json!(["Load", "Mast"]))
    );
    let [x, _, z] = vector(&got[0]["position"]);
    assert_near([x, 0.0, z], [21.0, 0.0, -34.64]);
}

#[test]
fn a_load_that_rests_on_one_thing_reports_the_next_and_only_what_is_shown_counts() {
    let floor = square("white", r#"name="Floor" ty="-1" rx="-90" sx="50" sy="50""#);
    let crane = format!(r#"<Group name="Crane">{}</Group>"#, square("white", r#"name="Sling""#));
    let mut engine = engine_without_gpu(&Fixture::new(), &[yard(), floor, crane].concat());
    let parts = |engine: &mut Engine| {
        Vec::from_iter(events(engine).iter().map(|it| json!([it["event"], it["parts"][1], it["was"]])))
    };
    run(&mut engine, r#"{"cmd": "watch", "node": "Load", "ignore": "Crane"}"#);
    assert_eq!(parts(&mut engine), [json!(["contact", "Floor", "clear"])]);
    set(&mut engine, "Load", [0.0, 0.0, -9.0]);
    assert_eq!(parts(&mut engine), [json!(["contact", "Wall", "contact"])]);
    run(&mut engine, r#"{"cmd": "set", "node": "Floor", "visible": false}"#);
    assert_eq!(parts(&mut engine), [json!(["clear", "Wall", "contact"])]);
    assert_eq!(clearance(&mut engine, "Load", "Floor"), json!({"distance": null, "points": null, "parts": null}));

    // What is new, hidden or attached elsewhere is put in its place, and passes through nothing.
    run(&mut engine, r#"{"cmd": "set", "node": "Wall", "visible": false}"#);
    events(&mut engine);
    run(&mut engine, r#"{"cmd": "set", "node": "Wall", "visible": true, "position": [0, 0, -20]}"#);
    reply_to(&mut engine, json!({"cmd": "add", "xml": square("red", r#"name="Truck""#)}));
    assert_eq!(move_to(&mut engine, "Truck", [0.0, 0.0, -30.0]), "");
    run(&mut engine, r#"{"cmd": "attach", "node": "Load", "parent": "Truck"}"#);
    assert_eq!(kinds(&events(&mut engine)), "");
    assert_within(distance(&mut engine, "Truck", "Load"), 9.0, 1e-9);
    assert_within(distance(&mut engine, "Load", "Truck"), 9.0, 1e-9);
}

#[test]
fn a_zone_holds_what_is_inside_it_and_is_no_obstacle_while_a_rope_is() {
    let ends = r#"<Group name="A" tx="-9" tz="9"/><Group name="B" tx="9" tz="9"/>"#;
    let mut engine = engine_without_gpu(
        &Fixture::new(),
        &format!(r#"{}{ends}<Rope name="Cable" from="A" to="B" diameter="0.1"/>"#, yard()),
    );
    reply_to(
        &mut engine,
        json!({"cmd": "shape", "name": "Plumb", "type": "arrow", "parent": "Load", "points": [[0, 0, 0], [0, 0, -9]]}),
    );
    run(&mut engine, r#"{"cmd": "watch", "node": "Load"}"#);
    for mut zone in [
        json!({"size": [9, 9, 9]}),
        json!({"type": "sphere", "radius": 5}),
        json!({"type": "cylinder", "radius": 5, "height": 9}),
    ] {
        (zone["cmd"], zone["name"], zone["position"]) = (json!("shape"), json!("Zone"), json!([20, 0, 0]));
        reply_to(&mut engine, zone);
        run(&mut engine, r#"{"cmd": "watch", "node": "Load", "against": "Zone"}"#);
        assert_eq!([20.0, 21.0, 0.0].map(|x| move_to(&mut engine, "Load", [x, 0.0, 0.0])), ["contact", "", "clear"]);
    }
    assert_within(distance(&mut engine, "Load", "Cable"), 8.95, 0.01);
    assert_eq!(distance(&mut engine, "Plumb", "Wall"), 0.0);
    assert_eq!(move_to(&mut engine, "Load", [0.0, 0.0, 30.0]), "contact clear");
}

#[test]
fn the_benchmark_counts_the_events_of_its_watches() {
    let fixture = Fixture::new();
    fixture.scene_file(&yard().replace("-5", "-1.5"));
    let report: Value = serde_json::from_str(&fixture.vizir("bench set.scene.xml --watches 1 --json")[0]).unwrap();
    assert!(
        report["dragged"]["events"].as_u64() > Some(4) && report["carried"]["check_ms"]["median"].is_f64(),
        "{report}"
    );
}

#[test]
fn a_clip_is_swept_but_not_at_a_seek_a_loop_or_a_cut() {
    let fixture = Fixture::new();
    let at = |z: f64| Transform { translation: DVec3::Z * z, ..Transform::default() }.into();
    let track = ClipTrack {
        name: "Load".into(),
        samples: [0.0, -9.0, 0.0, -9.0].map(at).into(),
        cuts: vec![2],
        ..ClipTrack::default()
    };
    fixture.write("run.anim", Clip { frames: 4, tracks: vec![track] }.write());
    let watch = r#"{"cmd": "watch", "node": "Load", "against": "Wall"}"#;
    let by_second =
        |engine: &mut Engine, count: usize| Vec::from_iter((0..count).map(|_| kinds(&events_after(engine, 1.0))));

    let mut engine = engine_without_gpu(&fixture, &yard());
    run(&mut engine, r#"{"cmd": "animate", "node": "Load", "clip": "run", "fps": 1}"#);
    run(&mut engine, watch);
    assert_eq!(by_second(&mut engine, 5), ["contact clear", "", "contact clear", "", "contact clear"]);

    let nodes = yard().replace(r#"name="Load""#, r#"name="Load" track="Load""#);
    let path = fixture.write("clip.scene.xml", format!(r#"<Group clip="run.anim" clipFps="1">{nodes}</Group>"#));
    let mut engine = Engine::new(Scene::open(path).unwrap(), None);
    run(&mut engine, watch);
    assert_eq!(by_second(&mut engine, 3), ["contact clear", "", "contact clear"]);
    run(&mut engine, r#"{"cmd": "seek", "frame": 0}"#);
    assert_eq!(kinds(&events(&mut engine)), "");
    assert!(distance(&mut engine, "Load", "Wall") > 4.5);
}

#[test]
fn skins_and_morphs_count_as_they_are_posed_and_are_swept() {
    let fixture = Fixture::new();
    let joints = skins::joint(0, [0.0; 3]) + &skins::joint(1, [0.0; 3]);
    skins::skinned_square(&fixture, &[0.5, 0.5], &(joints + &skins::holder("Person")));
    let mut lean = Morph { name: "lean".into(), vertices: vec![2], ..Morph::default() };
    lean.differences[0] = vec![[0.0, 0.0, -4.0]];
    fixture.write("soft.geo", Geometry { morphs: vec![lean], ..square_geometry() }.write());
    let mut engine = engine_without_gpu(&fixture, &yard().replacen("square.geo", "soft.geo", 1));
    run(&mut engine, r#"{"cmd": "load", "scene": "figure.dae"}"#);
    run(&mut engine, r#"{"cmd": "watch", "node": "Wall", "margin": 0.5}"#);

    assert_eq!(move_to(&mut engine, "J1", [0.0, 0.0, -8.0]), "");
    assert_within(distance(&mut engine, "Person", "Wall"), 1.0, 0.02);
    assert_eq!(move_to(&mut engine, "J1", [0.0, 0.0, -40.0]), "contact clear");
    assert_eq!(move_to(&mut engine, "J1", [0.0, 0.0, -10.5]), "near");
    assert_eq!(move_to(&mut engine, "J1", [0.0, 0.0, -40.0]), "clear");

    for (weight, wanted, gap) in [(1.0, "", 1.0), (1.2, "near", 0.2), (2.0, "contact", 0.0), (0.0, "clear", 5.0)] {
        reply_to(&mut engine, json!({"cmd": "morph", "node": "Load", "target": "lean", "weight": weight}));
        assert_eq!(kinds(&events(&mut engine)), wanted);
        assert_within(distance(&mut engine, "Load", "Wall"), gap, 1e-6);
    }
}

/// Compares the clearance of a speck over the ground with rays in many directions.
#[track_caller]
fn assert_nearest_by_rays(engine: &mut Engine, rng: &mut Rng, position: DVec3) {
    jump(engine, "Speck", position.into());
    let reply = clearance(engine, "Speck", "Ground");
    let least = reply["distance"].as_f64().unwrap();
    let to_nearest = DVec3::from(vector(&reply["points"][1])) - position;
    let directions = std::iter::once(to_nearest + 1e-4 * DVec3::NEG_Y).chain((0..150).map(|_| random_vector(rng)));
    let rays = Vec::from_iter(directions.map(|direction| json!({"origin": position, "direction": direction})));
    let hits = reply_to(engine, json!({"cmd": "ray", "rays": rays, "ignore": "Speck", "distance": 50}))["hits"].take();
    let mut distances = hits.as_array().unwrap().iter().map(|hit| hit["distance"].as_f64().unwrap_or(f64::INFINITY));
    assert_within(distances.next().unwrap(), least, 2e-3);
    assert!(least > 0.0 && distances.all(|distance| distance > least - 1e-3), "{reply} from {position}");
}

#[test]
fn terrain_and_blocks_are_solid_where_rays_find_them_and_their_edits_are_seen() {
    let mut rng = Rng::with_seed(3);
    let fixture = Fixture::new();
    fixture
        .write("height.png", HeightMap { size: [13, 7], values: (0..91).map(|_| rng.u16(30_000..)).collect() }.write());
    let speck = square("red", r#"name="Speck" sx="1e-5" sy="1e-5""#);
    let terrain = |attributes: &str| {
        format!(r#"<Terrain name="Ground" heightmap="height.png" sx="13" sy="2" sz="7" {attributes}/>"#)
    };
    let blocks = r#"<Blocks name="Ground" store="site"/>"#;
    let dig = json!({"cmd": "terrain_dig", "node": "Ground", "position": [5, 0, 3], "radius": 4, "depth": 5});
    let clear_out = json!({"cmd": "block_remove", "node": "Ground", "at": [-9, -9, 0], "to": [12, 9, 2]});
    for (ground, edit) in [
        (terrain(""), &dig),
        (terrain(r#"mode="Columns""#), &dig),
        (terrain(r#"periodic="true""#), &dig),
        (blocks.into(), &clear_out),
    ] {
        let mut engine = engine_without_gpu(&fixture, &(ground.clone() + &speck));
        if ground == blocks {
            run(
                &mut engine,
                r#"{"cmd": "block_set", "node": "Ground", "at": [-2, -5, 0], "to": [9, 2, 1], "material": "clay"}"#,
            );
        }
        for _ in 0..6 {
            let position = dvec3(5.0, 3.0, 3.0) + dvec3(14.0, 0.9, 9.0) * random_vector(&mut rng);
            assert_nearest_by_rays(&mut engine, &mut rng, position);
        }
        jump(&mut engine, "Speck", [5.0, 30.0, 3.0]);
        run(&mut engine, r#"{"cmd": "watch", "node": "Speck"}"#);
        assert_eq!(move_to(&mut engine, "Speck", [5.0, -30.0, 3.0]), "contact clear", "{ground}");
        jump(&mut engine, "Speck", [5.1, 0.5, 3.1]);
        assert_eq!((kinds(&events(&mut engine)), distance(&mut engine, "Ground", "Speck")), ("contact".into(), 0.0));
        reply_to(&mut engine, edit.clone());
        assert_eq!(kinds(&events(&mut engine)), "clear", "{ground}");
    }
}

#[test]
fn a_leap_round_the_world_is_swept_and_a_search_without_end_is_given_up() {
    let fixture = Fixture::new();
    fixture.write("height.png", HeightMap { size: [2, 2], values: vec![65_535; 4] }.write());
    let land = r#"<Terrain name="Land" heightmap="height.png" periodic="true" ty="-9"/>"#;
    let mut engine = engine_without_gpu(&fixture, &(yard() + land));
    run(&mut engine, r#"{"cmd": "watch", "node": "Load"}"#);
    assert_eq!(move_to(&mut engine, "Load", [0.0, 0.0, -2e7]), "contact clear");

    // Each cell of the endless plain is as near as the next.
    run(&mut engine, r#"{"cmd": "unwatch"}"#);
    run(&mut engine, r#"{"cmd": "set", "node": "Load", "scale": [1e9, 1, 1]}"#);
    let error = engine.run(&r#"{"cmd": "clearance", "node": "Load", "against": "Land"}"#.parse().unwrap()).unwrap_err();
    assert_mentions(&error.to_string(), &["limit of 8000000"]);
}

#[test]
fn a_reset_brings_back_the_watches_and_sweeps_nothing_and_a_recording_keeps_the_events() {
    let fixture = Fixture::new();
    let mut engine = engine_without_gpu(&fixture, &yard());
    engine.record(fixture.path("run.jsonl")).unwrap();
    run(&mut engine, r#"{"cmd": "watch", "node": "Load", "margin": 1}"#);
    run(&mut engine, r#"{"cmd": "mark", "name": "lift"}"#);
    assert_eq!(move_to(&mut engine, "Load", [0.0, 0.0, -5.5]), "contact near");
    run(&mut engine, r#"{"cmd": "reset", "to": "lift"}"#);
    assert_eq!(kinds(&events(&mut engine)), "clear");
    run(&mut engine, r#"{"cmd": "unwatch"}"#);
    assert_eq!(move_to(&mut engine, "Load", [0.0, 0.0, -9.0]), "");
    run(&mut engine, r#"{"cmd": "reset", "to": "lift"}"#);
    assert_eq!(move_to(&mut engine, "Load", [0.0, 0.0, -5.0]), "contact");
    let last = engine.snapshot().unwrap();
    engine.close().unwrap();

    let mut replay = Replay::open(engine_without_gpu(&fixture, &yard()), fixture.path("run.jsonl")).unwrap();
    replay.seek(replay.duration()).unwrap();
    assert_eq!(replay.engine().snapshot().unwrap(), last);
    // The last line lists them again.
    let recorded = std::fs::read_to_string(fixture.path("run.jsonl")).unwrap();
    assert_eq!(recorded.lines().rev().skip(1).filter(|line| line.contains(r#""event":"contact""#)).count(), 2);
    assert!(replay.engine().events().iter().all(|event| event.encounter().is_none()));
}

#[test]
fn a_live_display_and_its_follower_send_the_events_to_their_clients() {
    let fixture = Fixture::new();
    let mut config = server_config(&fixture);
    (config.lockstep, config.lead) = (false, true);
    let leader = TestServer::new(engine_without_gpu(&fixture, &yard()), &config);
    let mut model = leader.client();
    model.ok(json!({"cmd": "watch", "node": "Load", "against": "Wall", "name": "lift"}));
    (config.follow, config.lead) = (Some(leader.address), false);
    let follower = TestServer::new(engine_without_gpu(&fixture, &yard()), &config);
    let mut desk = follower.client();
    eventually(|| desk.stats(), |stats| stats["follow"]["joined"] == true);
    model.ok(json!({"cmd": "set", "node": "Load", "position": [0, 0, -9]}));
    for client in [&mut model, &mut desk] {
        assert_eq!([&client.event("contact")["watch"], &client.event("clear")["was"]], ["lift", "contact"]);
    }
}

#[test]
fn a_wrong_watch_is_refused_and_changes_nothing() {
    let mut engine = engine_without_gpu(&Fixture::new(), &yard());
    let before = engine.snapshot().unwrap();
    let refusal =
        |engine: &mut Engine, command: Value| engine.run(&command.try_into().unwrap()).unwrap_err().to_string();
    for (command, words) in [
        (json!({"cmd": "watch", "node": "Jib"}), "Jib"),
        (json!({"cmd": "clearance", "node": "Load", "against": "Load"}), "both node and against"),
        (json!({"cmd": "watch", "node": "Load", "ignore": "Load"}), "nothing to touch"),
        (json!({"cmd": "watch", "node": "Load", "margin": -1}), "0 to 1000000"),
        (json!({"cmd": "watch", "node": "Load", "name": ""}), "1 to 255"),
        (json!({"cmd": "unwatch", "name": "lift"}), "no watch is named \"lift\""),
    ] {
        assert_mentions(&refusal(&mut engine, command), &[words]);
    }
    assert_eq!(engine.snapshot().unwrap(), before);
    let watch = |number: usize| json!({"cmd": "watch", "node": "Load", "name": number.to_string()});
    (0..4096).chain([7]).for_each(|number| _ = reply_to(&mut engine, watch(number)));
    assert_mentions(&refusal(&mut engine, watch(4096)), &["4096 watches"]);
}

#[test]
fn a_node_that_is_attached_or_shown_is_put_in_its_place_by_all_commands_of_that_frame() {
    let nodes = format!(r#"{}<Group name="Hook"/>"#, yard());
    let mut engine = engine_without_gpu(&Fixture::new(), &nodes);
    run(&mut engine, r#"{"cmd": "watch", "node": "Load"}"#);
    let attach = r#"{"cmd": "attach", "node": "Load", "parent": "Hook"}"#;
    run(&mut engine, attach);
    assert_eq!(move_to(&mut engine, "Load", [0.0, 0.0, -9.0]), "");
    run(&mut engine, attach);
    assert_eq!(move_to(&mut engine, "Load", [0.0; 3]), "contact clear", "the parent is the same");
    for node in ["Load", "Hook"] {
        reply_to(&mut engine, json!({"cmd": "set", "node": node, "visible": false}));
        events(&mut engine);
        reply_to(&mut engine, json!({"cmd": "set", "node": node, "visible": true}));
        assert_eq!(move_to(&mut engine, "Load", [0.0, 0.0, -9.0]), "", "{node}");
        assert_eq!(move_to(&mut engine, "Load", [0.0; 3]), "contact clear", "{node}");
    }
}

#[test]
fn a_watch_that_takes_the_name_of_another_ends_that_and_starts_clear() {
    let mut engine = engine_without_gpu(&Fixture::new(), &(yard() + &square("red", r#"name="Truck" tz="1""#)));
    let watch =
        |against: &str| json!({"cmd": "watch", "name": "lift", "node": "Load", "against": against, "margin": 9});
    let told =
        |engine: &mut Engine| Value::from_iter(events(engine).iter().map(|it| json!([it["event"], it["against"]])));
    reply_to(&mut engine, watch("Wall"));
    run(&mut engine, r#"{"cmd": "mark", "name": "wall"}"#);
    assert_eq!(told(&mut engine), json!([["near", "Wall"]]));
    reply_to(&mut engine, watch("Truck"));
    assert_eq!(told(&mut engine), json!([["clear", "Wall"], ["near", "Truck"]]));
    run(&mut engine, r#"{"cmd": "unwatch"}"#);
    reply_to(&mut engine, watch("Truck"));
    assert_eq!(told(&mut engine), json!([["clear", "Truck"], ["near", "Truck"]]));
    run(&mut engine, r#"{"cmd": "reset", "to": "wall"}"#);
    assert_eq!(told(&mut engine), json!([["clear", "Truck"], ["near", "Wall"]]));
}

#[test]
fn a_refused_watch_ends_no_frame() {
    let mut engine = engine_without_gpu(&Fixture::new(), &yard());
    run(&mut engine, r#"{"cmd": "watch", "node": "Load"}"#);
    set(&mut engine, "Load", [0.0, 0.0, -9.0]);
    engine.run(&json!({"cmd": "watch", "node": "Jib"}).try_into().unwrap()).unwrap_err();
    assert_eq!(move_to(&mut engine, "Load", [0.0; 3]), "");
}

#[test]
fn a_follower_that_catches_up_sweeps_each_frame_of_the_leader() {
    let fixture = Fixture::new();
    let mut config = server_config(&fixture);
    (config.lockstep, config.lead) = (false, true);
    let leader = TestServer::new(engine_without_gpu(&fixture, &yard()), &config);
    let mut model = leader.client();
    model.ok(json!({"cmd": "watch", "node": "Load"}));
    (config.follow, config.lead) = (Some(leader.address), false);
    let mut follower = vizir::Server::new(engine_without_gpu(&fixture, &yard()), &config).unwrap();
    eventually(|| model.stats(), |stats| stats["lead"]["followers"] == 1);
    for z in [-9, 0] {
        model.ok(json!({"cmd": "set", "node": "Load", "position": [0, 0, z]}));
        model.event("clear");
    }
    let mut told = Vec::new();
    let catch_up = || {
        follower.serve();
        follower.frame_offscreen();
        told.extend(follower.events().iter().filter(|event| event.encounter().is_some()).map(|event| json!(event)));
        kinds(&told)
    };
    eventually(catch_up, |kinds| kinds == "contact clear contact clear");
}
