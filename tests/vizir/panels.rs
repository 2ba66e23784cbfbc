//! Panels and labels.

use crate::support::*;
use serde_json::{Value, json};
use vizir::{Engine, ErrorKind, Picture, Scene, command::SetPanel};
use vizir_formats::{SourceLocation, Warnings, scene::SceneFile};

/// A panel that fills the picture, with a texel for each pixel.
fn screen(widgets: &str) -> String {
    format!(r#"<Panel name="Screen" tz="-1" width="2" pixelsX="64" pixelsY="64">{widgets}</Panel>"#)
}

fn show(engine: &mut Engine, values: Value) -> Picture {
    reply_to(engine, json!({"cmd": "panel", "values": values}));
    engine.picture().unwrap()
}

/// One of each element.
const GAUGES: &str = r#"<Image x="0" y="0" width="8" image="sign.png"/>
    <Rectangle x="54" y="0" width="10" height="10" cornerRadius="5" col_R="1" when="load" atLeast="9"/>
    <Bar x="0" y="56" width="64" height="8" value="load" max="10" col_G="1"/>
    <Bar x="0" y="12" width="4" height="40" value="load" max="10" col_B="1"/>
    <Arc x="32" y="32" radius="22" thickness="4" from="-90" to="90" value="load" max="10" col_B="1"/>
    <Needle x="32" y="32" radius="16" thickness="5" from="-90" to="90" value="load" max="10" col_R="1"/>
    <Dial x="32" y="32" radius="26" min="0" max="10" step="5" from="-90" to="90" height="6"/>
    <Text x="32" y="40" height="14" align="Center" text="{load:.1} {{{mode}}}"/>"#;

fn gauge_fixture(pipeline: &str) -> Fixture {
    let fixture = Fixture::with_pipeline(pipeline);
    fixture.png("sign.png", [2, 2], |_, y| if y == 0 { [0, 0, 255, 255] } else { [0; 4] });
    fixture
}

#[test]
fn each_element_shows_its_value_in_the_rasteriser_and_the_ray_tracer() {
    for pipeline in ["forward", "raytrace"] {
        let mut fixture = gauge_fixture(pipeline);
        // A device's anisotropic filter may mix neighbouring texels even head on.
        fixture.settings.filtering = Some(vizir::Filtering::Bilinear);
        let mut engine = fixture.engine(&screen(GAUGES));
        let half = show(&mut engine, json!({"load": 5}));
        let over = show(&mut engine, json!({"load": 12}));
        for (at, at_half, when_over) in [
            ([4, 0], BLUE, BLUE),
            ([4, 7], BLACK, BLACK),
            ([59, 5], BLACK, RED),
            ([63, 0], BLACK, BLACK),
            ([31, 60], GREEN, GREEN),
            ([32, 60], BLACK, GREEN),
            ([1, 32], BLUE, BLUE),
            ([1, 31], BLACK, BLUE),
            ([17, 17], BLUE, BLUE),
            ([46, 17], BLACK, BLUE),
            ([32, 23], RED, BLACK),
            ([41, 32], BLACK, RED),
        ] {
            assert_pixel(&half, at, at_half);
            assert_pixel(&over, at, when_over);
        }
    }
}

#[test]
fn a_text_shows_its_values_as_a_fixed_text_would() {
    let text = |text: &str| screen(&format!(r#"<Text height="14" text="{text}"/>"#));
    let fixture = Fixture::with_pipeline("raytrace");
    let mut engine = fixture.engine(&text("{a:.1} {b}&#10;{{{c}}} {d}"));
    let filled = show(&mut engine, json!({"a": -0.04, "b": 2.5, "c": "{a}"}));
    assert!(mean_green(&filled) > 0.005);
    assert_similar(&filled, &fixture.picture(&text("0.0 2.5&#10;{{{{a}}}} --")), 0, 0);
}

#[test]
fn a_panel_is_painted_again_only_where_it_changes_and_then_equals_a_fresh_one() {
    // Its sides are odd, and it is seen small and at an angle, so that its mip levels count.
    let panel = screen(GAUGES)
        .replace(r#"tz="-1""#, r#"tz="-2" ry="50""#)
        .replace(r#"X="64" pixelsY="64""#, r#"X="203" pixelsY="101""#);
    let fixture = gauge_fixture("forward");
    let mut engine = fixture.engine(&panel);
    show(&mut engine, json!({"load": 9.5, "mode": "A"}));
    let mut uploaded = |values| {
        show(&mut engine, values);
        engine.statistics().uploaded_bytes
    };
    assert_eq!(uploaded(json!({"load": 9.5})), 0);
    assert!((1..203 * 101 * 4 / 10).contains(&uploaded(json!({"mode": "B"}))));
    engine.run(&SetPanel::new([("load", 2.0)]).into()).unwrap();
    let fresh = show(&mut fixture.engine(&panel), json!({"load": 2, "mode": "B"}));
    assert_similar(&engine.picture().unwrap(), &fresh, 0, 0);
}

#[test]
fn a_material_shows_the_panel_of_its_own_copy_until_that_is_hidden_or_removed() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("lamp", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="lamp"/>"#));
        let panel = r#"<Panel name="P" outputTex="lamp" pixelsX="8" pixelsY="8" col_G="1"><Rectangle width="8" height="8" col_R="1" when="on"/></Panel>"#;
        fixture.write("cab.scene.xml", format!("<Group>{}{panel}</Group>", square("lamp", r#"tz="-3""#)));
        let mut engine = fixture.engine(r#"<Reference name="A" sceneGraph="cab.scene.xml" tx="-2"/>"#);
        run(&mut engine, r#"{"cmd": "load", "scene": "cab.scene.xml", "name": "B", "position": [2, 0, 0]}"#);
        for (command, left, right) in [
            (json!({"cmd": "panel", "node": "B", "values": {"on": true}}), GREEN, RED),
            (json!({"cmd": "set", "node": "A/P", "visible": false}), BLACK, RED),
            (json!({"cmd": "set", "node": "A/P", "visible": true}), GREEN, RED),
            (json!({"cmd": "remove", "node": "B/P"}), GREEN, GREEN),
            (json!({"cmd": "remove", "node": "A/P"}), BLACK, BLACK),
        ] {
            reply_to(&mut engine, command);
            let picture = engine.picture().unwrap();
            assert_pixel(&picture, LEFT, left);
            assert_pixel(&picture, RIGHT, right);
        }
    }
}

/// Returns the number of a picture's rows in which something hides a blue wall.
fn hidden_rows(picture: &Picture) -> usize {
    (0..SIDE).filter(|&y| (0..SIDE).any(|x| pixel(picture, [x, y])[2] < 128)).count()
}

#[test]
fn a_label_faces_the_eye_keeps_a_least_size_and_can_show_through_walls() {
    for pipeline in ["forward", "raytrace"] {
        let mut engine = Fixture::with_pipeline(pipeline).engine(&wall("blue", 20.0));
        run(&mut engine, r#"{"cmd": "add", "name": "Turned", "rotation": [0, 1, 0, 1]}"#);
        let mut plate_rows = |depth: f64, fields: Value| {
            let mut command = json!({"cmd": "label", "name": "L", "text": "    ", "plate": 1, "parent": "Turned", "position": [depth, 0, 0]});
            command.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            reply_to(&mut engine, command);
            hidden_rows(&engine.picture().unwrap())
        };
        // A line is 16 pixels high in each case, of which filtering softens the outermost.
        let degrees = 0.5f64.to_degrees();
        for (depth, fields) in [
            (4.0, json!({"height": 2})),
            (16.0, json!({"min_angle": degrees})),
            (500.0, json!({"min_angle": degrees, "on_top": true})),
        ] {
            let rows = plate_rows(depth, fields.clone());
            assert!((14..=16).contains(&rows), "{pipeline}: {rows} rows for {fields}");
        }
        assert_eq!(plate_rows(500.0, json!({"min_angle": degrees})), 0);
        plate_rows(4.0, json!({"height": 2}));
        run(&mut engine, r#"{"cmd": "text", "node": "L", "text": "Hook\n3 t", "color": [0, 1, 0], "height": 1.5}"#);
        let picture = engine.picture().unwrap();
        assert!((22..=24).contains(&hidden_rows(&picture)), "{pipeline}: {} rows", hidden_rows(&picture));
        assert!(mean_green(&picture) > 0.003);
    }
}

#[test]
fn a_wrong_panel_value_or_label_is_refused_and_changes_nothing() {
    let fixture = gauge_fixture("raytrace");
    for (nodes, words) in [
        ("<Panel/>".into(), "needs a width"),
        (r#"<Panel width="1" pixelsX="5000"/>"#.into(), "pixelsX is 5000, and must be 1 to 2048"),
        (screen(r#"<Text text="{load"/>"#), "stray brace"),
        (screen(r#"<Bar width="1" height="1" value="a" min="1"/>"#), "must differ"),
        (screen(r#"<Dial radius="9" step="0.001"/>"#), "must be 0.01 to 1"),
        (screen(r#"<Image image="none.png"/>"#), "none.png"),
        (screen(&r#"<Text text=""/>"#.repeat(257)), "256 elements"),
        (r#"<Label text="" font="none.ttf"/>"#.into(), "none.ttf"),
    ] {
        assert_mentions(&fixture.open_error(&nodes), &["set.scene.xml:2", words]);
    }
    let mut engine = Engine::new(Scene::open(fixture.scene_file(&screen(GAUGES))).unwrap(), None);
    let before = engine.snapshot().unwrap();
    let long = "x".repeat(1001);
    for (command, kind, words) in [
        (json!({"cmd": "panel", "values": {"load": 1, "speed": 1}}), ErrorKind::NotFound, "there are: load, mode"),
        (json!({"cmd": "panel", "values": {"load": "heavy"}}), ErrorKind::InvalidInput, "to be a number"),
        (json!({"cmd": "panel", "values": {"mode": long}}), ErrorKind::LimitExceeded, "limit of 1000"),
        (json!({"cmd": "panel", "node": "Eye", "values": {}}), ErrorKind::NotFound, "holds no panel"),
        (json!({"cmd": "label", "name": "L", "text": "", "min_angle": 50}), ErrorKind::InvalidInput, "must be 0 to 45"),
        (json!({"cmd": "label", "name": "Screen", "text": ""}), ErrorKind::InvalidInput, "is a <Panel>"),
    ] {
        let error = command.to_string().parse().and_then(|command| engine.run(&command)).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_mentions(&error.to_string(), &[words]);
    }
    assert_eq!(engine.snapshot().unwrap(), before);
}

#[test]
fn panels_labels_ropes_and_shapes_are_written_as_they_are_read() {
    let others = r#"<Label text="a&#10;b" onTop="true" col_R="1"/><Shape type="Arrow" points="0 0 0; 1,5 2 3" opacity="0.5"/>
        <Shape type="Cylinder" radius="2"/><Rope type="Hose" from="A" to="B" length="3"><Via node="C D" radius="1" axis="-y"/></Rope>"#;
    let read = |bytes: &[u8]| {
        let mut warnings = Warnings::default();
        let file = SceneFile::read(&SourceLocation::file("a"), bytes, &mut warnings).unwrap();
        assert_eq!(warnings.as_slice(), []);
        file
    };
    let first = read(format!("<Group>{others}{}</Group>", screen(GAUGES)).as_bytes());
    let second = read(&first.write());
    assert_eq!(second.write(), first.write());
    for (first, second) in first.root.children.iter().zip(&second.root.children).take(4) {
        assert_eq!(first.kind, second.kind);
    }
}

#[test]
fn the_lines_below_a_panel_are_not_rasterised() {
    let fixture = Fixture::new();
    let mut engine = fixture.engine(&screen(r#"<Text x="-100" y="-500" height="1024" text="{log}"/>"#));
    let one = show(&mut engine, json!({"log": "H"}));
    assert!(show(&mut engine, json!({"log": "H\n".repeat(500)})) == one);
}

#[test]
fn labels_and_the_pixels_of_panels_have_limits() {
    let fixture = Fixture::new();
    let label = r#"<Label text=""/>"#;
    let panel = r#"<Panel width="1" pixelsX="2048" pixelsY="2048"/>"#;
    for (node, most, words) in [(label, 4096, "4096 labels"), (panel, 64, "268435456 pixels")] {
        assert_mentions(&fixture.open_error(&node.repeat(most + 1)), &["set.scene.xml:", words]);
        let mut engine = Engine::new(Scene::open(fixture.scene_file(&node.repeat(most))).unwrap(), None);
        let add = json!({"cmd": "add", "name": "More", "xml": node});
        let error = engine.run(&add.try_into().unwrap()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
        assert_mentions(&error.to_string(), &[words]);
    }
}
