//! Ropes, chains and hoses.

use crate::support::*;
use glam::DVec3;
use serde_json::{Value, json};
use std::f64::consts::PI;
use vizir::{Engine, ErrorKind, Picture, Scene};

const ENDS: &str = r#"<Group name="A" tx="-4" tz="-10"/><Group name="B" tx="4" tz="-10"/>"#;

fn engine(nodes: &str) -> Engine {
    Engine::new(Scene::open(Fixture::new().scene_file(nodes)).unwrap(), None)
}

fn cast(engine: &mut Engine, origin: [f64; 3], direction: [f64; 3]) -> Value {
    reply_to(engine, json!({"cmd": "ray", "origin": origin, "direction": direction}))["hit"].take()
}

/// Returns the height of the underside of what hangs over a point of the plane z = -10.
fn underside(engine: &mut Engine, x: f64) -> Option<f64> {
    cast(engine, [x, -100.0, -10.0], [0.0, 1.0, 0.0])["position"][1].as_f64()
}

#[track_caller]
fn assert_height(got: Option<f64>, wanted: f64) {
    assert!(got.is_some_and(|got| (got - wanted).abs() < 0.01), "got {got:?}, wanted {wanted}");
}

#[test]
fn a_slack_rope_hangs_as_a_catenary_and_a_short_one_is_straight() {
    // The ends lie on y = 3 cosh(x / 3), at x = -2 and 6.
    let height = |x: f64| 3.0 * (x / 3.0).cosh();
    let length = 3.0 * ((6.0f64 / 3.0).sinh() + (2.0f64 / 3.0).sinh());
    let mut engine = engine(&format!(
        r#"<Group name="A" tx="-2" ty="{}" tz="-10"/><Group name="B" tx="6" ty="{}" tz="-10"/>
        <Rope name="Line" from="A" to="B" diameter="0.002" length="{length}"/>"#,
        height(-2.0),
        height(6.0)
    ));
    for x in [-1.5, 0.1, 2.0, 5.0] {
        assert_height(underside(&mut engine, x), height(x));
    }
    run(&mut engine, r#"{"cmd": "rope", "node": "Line", "length": 3}"#);
    assert_height(underside(&mut engine, 2.0), height(-2.0).midpoint(height(6.0)));
    let hit = cast(&mut engine, [2.0, -100.0, -10.0], [0.0, 1.0, 0.0]);
    assert_eq!([&hit["node"], &hit["material"]], ["Line", "rope"]);

    // Between ends that lie one over the other, the slack hangs in a loop.
    run(
        &mut engine,
        r#"{"cmd": "set", "nodes": [{"node": "A", "position": [0, 3, -10]}, {"node": "B", "position": [0, 0, -10]}]}"#,
    );
    run(&mut engine, r#"{"cmd": "rope", "node": "Line", "length": 7}"#);
    run(&mut engine, r#"{"cmd": "get", "node": "Line"}"#);
    let [lowest, _] = engine.scene().info().unwrap().bounds.unwrap();
    assert_height(Some(lowest[1]), -2.0);
}

#[test]
fn a_rope_wraps_its_sheaves_and_shares_its_slack_among_its_spans() {
    // Two falls to a hook block of radius 0.5, and up over a sheave that turns the rope to the right.
    let mut engine = engine(
        r#"<Group name="Dead end" tx="-0.5" ty="5" tz="-10"/><Group name="Block" tz="-10"/>
        <Group name="Head sheave" tx="1" ty="5" tz="-10"/><Group name="Drum" tx="9" ty="5.5" tz="-10"/>
        <Rope name="Hoist" from="Drum" via="Head sheave, Block" sheaveRadius="0.5" to="Dead end" diameter="0.002"/>"#,
    );
    assert_height(underside(&mut engine, 0.01), -0.5);
    assert_height(underside(&mut engine, 0.3), -0.4);
    assert_height(underside(&mut engine, 0.7), 5.4);
    assert_height(underside(&mut engine, 5.0), 5.5);
    assert_height(cast(&mut engine, [0.0, 2.0, -10.0], [1.0, 0.0, 0.0])["distance"].as_f64(), 0.5);

    // A metre more than the spans and arcs sags by about the root of 3 x 8 x 1 / 8 in the level span.
    let taut = 8.0 + 5.0 + 5.0 + 0.75 * PI;
    for (slack, sags) in [(-0.01, 0.0..0.01), (0.01, 0.1..0.2), (1.0, 1.5..1.9)] {
        reply_to(&mut engine, json!({"cmd": "rope", "node": "Hoist", "length": taut + slack}));
        let sag = 5.5 - underside(&mut engine, 5.0).unwrap();
        assert!(sags.contains(&sag), "{sag} for {slack}");
    }

    // An axis says which way round it goes.
    for (axis, height) in [("-Z", 1.0), ("Z", -1.0)] {
        let via = format!(r#"<Via node="S" radius="1" axis="{axis}"/>"#);
        let rope = format!(r#"<Group name="S" tz="-10"/><Rope from="A" to="B" diameter="0.002">{via}</Rope>"#);
        assert_height(underside(&mut self::engine(&format!("{ENDS}{rope}")), 0.01), height);
    }
}

#[test]
fn a_chain_has_links_with_holes_that_ride_with_its_end() {
    let mut engine = engine(&format!(r#"{ENDS}<Rope type="Chain" from="A" to="B" diameter="0.1"/>"#));
    // The middle of the first link is open from one side, and that of the second from the other.
    let is_open = |engine: &mut Engine, x: f64| {
        [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
            .map(|way| cast(engine, (DVec3::new(x, 0.0, -10.0) - DVec3::from(way)).into(), way).is_null())
    };
    let first = is_open(&mut engine, 4.0 - 0.15);
    assert_ne!(first[0], first[1]);
    assert_eq!(is_open(&mut engine, 4.0 - 0.45), [first[1], first[0]]);
    run(&mut engine, r#"{"cmd": "set", "node": "B", "position": [4.3, 0, -10]}"#);
    assert_eq!(is_open(&mut engine, 4.3 - 0.15), first);
}

#[test]
fn each_copy_finds_its_own_ends_and_keeps_them_and_a_removed_end_hides_the_rope() {
    let fixture = Fixture::new();
    fixture.write(
        "hoist.scene.xml",
        format!(r#"<Group>{ENDS}<Rope name="Line" from="A" to="B" diameter="0.002"/></Group>"#),
    );
    let copies = r#"<Reference name="Low" sceneGraph="hoist.scene.xml"/><Reference name="Far" sceneGraph="hoist.scene.xml" tx="6e6"/>"#;
    let mut engine = Engine::new(Scene::open(fixture.scene_file(copies)).unwrap(), None);
    run(&mut engine, r#"{"cmd": "set", "node": "Far/B", "position": [4, 2, -10]}"#);
    assert_height(underside(&mut engine, 0.0), 0.0);
    assert_height(underside(&mut engine, 6e6), 1.0);

    run(&mut engine, r#"{"cmd": "add", "name": "Lift", "position": [0, 4, 0]}"#);
    run(&mut engine, r#"{"cmd": "attach", "node": "Low/B", "parent": "Lift"}"#);
    assert_height(underside(&mut engine, 0.0), 2.0);
    run(&mut engine, r#"{"cmd": "remove", "node": "Lift"}"#);
    assert_eq!(underside(&mut engine, 0.0), None);
    run(&mut engine, r#"{"cmd": "add", "name": "Load", "position": [4, -6, -10]}"#);
    run(&mut engine, r#"{"cmd": "rope", "node": "Low/Line", "to": "Load"}"#);
    assert_height(underside(&mut engine, 0.0), -3.0);

    // A rope that is added may name the scene's nodes. Its own node is far from them.
    let sling = r#"<Rope name="Sling" from="Far/A" to="Far/B" length="20" diameter="0.002"/>"#;
    reply_to(&mut engine, json!({"cmd": "add", "xml": sling}));
    assert_eq!(cast(&mut engine, [6e6, -100.0, -10.0], [0.0, 1.0, 0.0])["node"], "Sling");
}

#[test]
fn a_wrong_rope_is_refused_and_changes_nothing() {
    let many = vec!["A"; 65].join(",");
    let faults = [
        (r#"from="A" to="C"/>"#.to_owned(), &["to of <Rope>", "no node is named \"C\""][..]),
        (r#"from="Line" to="B"/>"#.into(), &["from of <Rope>", "names itself"]),
        (r#"from="A" via="A B" to="B"/>"#.into(), &["via of <Rope>", "commas"]),
        (r#"from="A" to="B" diameter="0"/>"#.into(), &["diameter is 0", "0.0001 to 10"]),
        (r#"from="A" to="B"><Group/></Rope>"#.into(), &["holds no nodes"]),
        (format!(r#"from="A" via="{many}" to="B"/>"#), &["64 sheaves"]),
    ];
    let fixture = Fixture::new();
    let mut engine = engine(&format!(r#"{ENDS}<Rope name="Good" from="A" to="B"/>"#));
    let before = engine.snapshot().unwrap();
    let mut refusal = |command: Value| engine.run(&command.to_string().parse().unwrap()).unwrap_err();
    for (rest, words) in faults {
        let xml = format!(r#"<Rope name="Line" {rest}"#);
        let error = Scene::open(fixture.scene_file(&format!("{ENDS}{xml}"))).unwrap_err().to_string();
        assert_mentions(&error, &[words, &["set.scene.xml:2"]].concat());
        assert_mentions(&refusal(json!({"cmd": "add", "xml": xml})).to_string(), words);
    }
    assert_eq!(refusal(json!({"cmd": "rope", "node": "Good", "from": "B", "to": "C"})).kind(), ErrorKind::NotFound);
    for (command, words) in [
        (json!({"cmd": "rope", "node": "Good", "to": "Good"}), "names itself"),
        (json!({"cmd": "rope", "node": "Good", "to": "A", "length": -1}), "must be 0 to 1000000"),
        (json!({"cmd": "rope", "node": "A", "length": 1}), "is not a rope"),
        (json!({"cmd": "attach", "node": "A", "parent": "Good"}), "holds no nodes"),
        (json!({"cmd": "add", "name": "C", "parent": "Good"}), "holds no nodes"),
    ] {
        assert_mentions(&refusal(command).to_string(), &[words]);
    }
    assert_eq!(engine.snapshot().unwrap(), before);
}

/// Returns how much green light is missing from a column of a white picture, in pixels.
fn darkness(picture: &Picture, column: u32) -> f64 {
    (0..SIDE).map(|row| 1.0 - linear(pixel(picture, [column, row]))[1]).sum()
}

#[test]
fn a_rope_darkens_each_column_by_its_width_however_thin_it_is() {
    for (pipeline, msaa) in [("forward", 1), ("physical", 4), ("raytrace", 4)] {
        let mut fixture = Fixture::physical_without_effects();
        fixture.settings.pipeline = Some(pipeline.into());
        fixture.settings.msaa = msaa;
        // An opaque material's alpha means nothing.
        fixture.model_material("black", "", BLACK, 0.0, UNLIT);
        for width in [0.1, 2.5] {
            let rope = format!(r#"<Rope from="A" to="B" material="black.material.xml" diameter="{}"/>"#, width / 3.2);
            let ends = ENDS.replace(r#"tx="4""#, r#"tx="4" ty="1.3""#);
            let picture = fixture.picture(&format!("{ends}{rope}{}", wall("white", 20.0)));
            for column in 24..40 {
                let share = darkness(&picture, column) / width;
                // Three to five of the ray tracer's samples hit a band of one pixel.
                let tolerance = if pipeline == "raytrace" { 0.35 } else { 0.1 };
                assert!((share - 1.0).abs() < tolerance, "{pipeline}: {share} of {width} pixels in column {column}");
            }
        }
    }
}

#[test]
fn a_rope_thinner_than_a_texel_casts_an_unbroken_shadow_that_follows_it() {
    let fixture = Fixture::with_small_shadow_maps("forward");
    fixture.model_material("matt", "", WHITE, 1.0, "");
    // The rope is above the picture, and its shadow crosses the middle of the wall.
    let mut engine = fixture.engine(&format!(
        r#"<Group name="A" tx="-9" ty="6" tz="-4"/><Group name="B" tx="9" ty="7" tz="-4"/><Rope from="A" to="B" diameter="0.03"/>
        <Light type="Spot" ty="10" rx="-45" fov="140" shadowMapCount="1" colMult="1.4"/>{DARK}{}"#,
        wall("matt", 10.0)
    ));
    let shadowed = engine.picture().unwrap();
    run(&mut engine, r#"{"cmd": "remove", "node": "A"}"#);
    let plain = engine.picture().unwrap();
    for column in 16..48 {
        assert!(darkness(&shadowed, column) > darkness(&plain, column) + 0.1, "no shadow in column {column}");
    }
}

#[test]
fn a_rope_keeps_up_with_a_smoothed_end_in_the_picture_and_for_pick() {
    let nodes = format!(r#"{ENDS}<Rope name="Line" from="A" to="B" diameter="0.5" material="red.material.xml"/>"#);
    let mut engine = Fixture::new().engine(&nodes);
    for step in 0..10 {
        reply_to(
            &mut engine,
            json!({"cmd": "set", "node": "B", "position": [4, step - 6, -10], "smooth": true, "age": 0}),
        );
        run(&mut engine, r#"{"cmd": "step", "seconds": 0.1}"#);
    }
    // The end is shown a step ahead, at y = 4. So the rope passes (3.3, 3.65), and its true pose (3.3, 2.7).
    let picture = engine.picture().unwrap();
    assert_pixel(&picture, [42, 20], RED);
    assert_pixel(&picture, [42, 23], BACKGROUND);
    assert_eq!(reply_to(&mut engine, json!({"cmd": "pick", "x": 42.5, "y": 20.5}))["hit"]["node"], "Line");
    assert_eq!(cast(&mut engine, [3.3, 2.7, 0.0], [0.0, 0.0, -1.0])["node"], "Line");
}

#[test]
fn a_rope_of_the_observer_alone_hangs_at_its_ends() {
    let rope = r#"<Rope name="Line" from="A" to="B" diameter="1" material="red.material.xml"/>"#;
    let mut engine = Fixture::new().engine(&format!("{ENDS}{rope}"));
    run(&mut engine, r#"{"cmd": "set", "node": "Line", "observer": true}"#);
    run(&mut engine, r#"{"cmd": "camera", "name": "Eye", "observer": true}"#);
    for (observer, wanted) in [(true, json!("Line")), (false, Value::Null), (true, json!("Line"))] {
        let pick = json!({"cmd": "pick", "x": 32, "y": 32, "observer": observer});
        assert_eq!(reply_to(&mut engine, pick)["hit"]["node"], wanted);
    }
}
