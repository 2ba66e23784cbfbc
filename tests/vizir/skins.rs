//! Imported skins: any number of joints, each listed once, in every renderer.

use crate::support::*;
use serde_json::json;
use std::path::PathBuf;
use vizir::{Engine, Renderer, Scene, View};

/// Writes a Collada file whose controller `skin` binds a red square, 2 m wide around the origin, to joints J0, J1 and so
/// on. Every vertex has `weights`, and the bind pose has every joint at the origin.
pub fn skinned_square(fixture: &Fixture, weights: &[f64], nodes: &str) -> PathBuf {
    let source = |id: &str, array: &str, stride: usize, values: String| {
        let count = values.split_whitespace().count();
        format!(
            r##"<source id="{id}"><{array} id="{id}-a" count="{count}">{values}</{array}><technique_common>
            <accessor source="#{id}-a" count="{}" stride="{stride}"/></technique_common></source>"##,
            count / stride
        )
    };
    let each = |word: &dyn Fn(usize) -> String| (0..weights.len()).map(|joint| word(joint) + " ").collect::<String>();
    let positions = source("xyz", "float_array", 3, "-1 -1 0  1 -1 0  1 1 0  -1 1 0".into());
    let sources = source("names", "Name_array", 1, each(&|joint| format!("J{joint}")))
        + &source("binds", "float_array", 16, each(&|_| "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1".into()))
        + &source("weights", "float_array", 1, each(&|joint| weights[joint].to_string()));
    let counts = format!("{} ", weights.len()).repeat(4);
    let pairs = each(&|joint| format!("{joint} {joint}")).repeat(4);
    let text = format!(
        r##"<COLLADA version="1.4.1"><library_effects><effect id="fx"><profile_COMMON><technique><constant>
        <emission><color>1 0 0 1</color></emission></constant></technique></profile_COMMON></effect></library_effects>
        <library_materials><material id="red"><instance_effect url="#fx"/></material></library_materials>
        <library_geometries><geometry id="mesh"><mesh>{positions}<vertices id="v"><input semantic="POSITION" source="#xyz"/></vertices>
        <triangles material="m"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2 2 3 0</p></triangles></mesh></geometry></library_geometries>
        <library_controllers><controller id="skin"><skin source="#mesh">{sources}
        <joints><input semantic="JOINT" source="#names"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
        <vertex_weights count="4"><input semantic="JOINT" source="#names" offset="0"/><input semantic="WEIGHT" source="#weights" offset="1"/>
        <vcount>{counts}</vcount><v>{pairs}</v></vertex_weights></skin></controller></library_controllers>
        <library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>"##
    );
    fixture.write("figure.dae", text)
}

pub fn joint(number: usize, [x, y, z]: [f64; 3]) -> String {
    format!(r#"<node name="J{number}" sid="J{number}"><translate>{x} {y} {z}</translate></node>"#)
}

pub fn holder(name: &str) -> String {
    format!(
        r##"<node name="{name}"><instance_controller url="#skin"><bind_material><technique_common>
        <instance_material symbol="m" target="#red"/></technique_common></bind_material></instance_controller></node>"##
    )
}

/// Writes a Collada file of the square on a joint J0, which stands at the origin.
pub fn figure_on_one_joint(fixture: &Fixture) -> PathBuf {
    skinned_square(fixture, &[1.0], &(joint(0, [0.0; 3]) + &holder("Body")))
}

/// Opens a scene, and looks from the origin along -Z with the [`Fixture`]'s lens.
fn engine(fixture: &Fixture, path: PathBuf) -> Engine {
    let scene = Scene::open(path).unwrap();
    assert_eq!(scene.warnings(), []);
    let renderer = Renderer::new(&GPU, &scene, &fixture.settings).unwrap();
    let mut engine = Engine::new(scene, Some(renderer));
    run(&mut engine, r#"{"cmd": "camera", "position": [0, 0, 0], "yfov": 90}"#);
    engine
}

/// Returns the distance at which a ray along -Z from (x, 0, 0) meets the scene.
fn distance(engine: &mut Engine, x: f64) -> Option<f64> {
    reply_to(engine, json!({"cmd": "ray", "origin": [x, 0, 0], "direction": [0, 0, -1]}))["hit"]["distance"].as_f64()
}

/// The joints of a square that stands at (5, 0, -8) only if the lightest of `count` counts.
fn pulled_by_the_lightest(fixture: &Fixture, count: usize) -> PathBuf {
    let mut weights = vec![2.0; count];
    weights[count - 1] = 1.0;
    let lever = 5.0 * weights.iter().sum::<f64>();
    let joints = (0..count).map(|number| joint(number, [if number + 1 == count { lever } else { 0.0 }, 0.0, -8.0]));
    skinned_square(fixture, &weights, &(joints.collect::<String>() + &holder("Body")))
}

#[test]
fn every_joint_of_a_vertex_counts_in_pictures_rays_and_bounds() {
    for (count, pipeline) in [(4, "forward"), (5, "forward"), (20, "deferred"), (300, "forward"), (20, "raytrace")] {
        let fixture = Fixture::with_pipeline(pipeline);
        vizir::import(pulled_by_the_lightest(&fixture, count), fixture.path("out"), &Default::default()).unwrap();
        let engine = &mut engine(&fixture, fixture.path("out"));
        // A weight is right to 1 in 65,535.
        let tolerance = 10.0 * count as f64 / 65535.0;
        let [min, max] = engine.scene().info().unwrap().bounds.unwrap();
        assert!((min[0] - 4.0).abs() < tolerance && (max[0] - 6.0).abs() < tolerance, "{count}: {min:?} to {max:?}");
        assert!((distance(engine, 5.9).unwrap() - 8.0).abs() < 1e-6 && distance(engine, 3.9).is_none());
        let picture = engine.picture().unwrap();
        for (x, color) in [(46, BACKGROUND), (49, RED), (54, RED), (57, BACKGROUND)] {
            assert_pixel(&picture, [x, 32], color);
        }
    }
}

#[test]
fn a_shadow_follows_the_further_joints_of_two_skins() {
    let mut fixture = Fixture::with_small_shadow_maps("forward");
    fixture.settings.shadows = true;
    for (count, folder) in [(6, "a"), (7, "b")] {
        vizir::import(pulled_by_the_lightest(&fixture, count), fixture.path(folder), &Default::default()).unwrap();
    }
    fixture.model_material("wall", "", WHITE, 1.0, "");
    // The squares are behind the eye, and the sun shines along -Z.
    let figures = r#"<Reference sceneGraph="a/figure.scene.xml" tz="12"/><Reference sceneGraph="b/figure.scene.xml" tx="-10" tz="12"/>"#;
    let picture = fixture
        .picture(&format!(r#"{figures}{}{DARK}<Light type="directional" shadowMapCount="1"/>"#, wall("wall", 8.0)));
    for (at, color) in [(LEFT, BLACK), (MIDDLE, WHITE), (RIGHT, BLACK)] {
        assert_pixel(&picture, at, color);
    }
}

#[test]
fn a_joint_is_listed_once_and_moves_every_skin_that_it_serves() {
    let fixture = Fixture::new();
    let nodes =
        format!(r#"<node name="Man">{}{}{}</node>"#, holder("Body"), joint(0, [0.0, 0.0, -8.0]), holder("Coat"));
    let engine = &mut engine(&fixture, skinned_square(&fixture, &[1.0], &nodes));
    assert_pixel(&engine.picture().unwrap(), MIDDLE, RED);
    assert_eq!(distance(engine, 0.0), Some(8.0));

    run(engine, r#"{"cmd": "set", "node": "J0", "position": [5, 0, -8]}"#);
    for (hidden, color) in [("Body", RED), ("Coat", BACKGROUND)] {
        reply_to(engine, json!({"cmd": "set", "node": hidden, "visible": false}));
        let picture = engine.picture().unwrap();
        assert_pixel(&picture, MIDDLE, BACKGROUND);
        assert_pixel(&picture, RIGHT, color);
        assert_eq!(distance(engine, 5.0).is_some(), color == RED);
    }

    // A copy has joints of its own, wherever they are attached. Without them it is back in its bind pose.
    run(engine, r#"{"cmd": "load", "scene": "figure.dae", "name": "Copy"}"#);
    run(engine, r#"{"cmd": "add", "name": "Hook", "position": [-5, 0, 0]}"#);
    run(engine, r#"{"cmd": "attach", "node": "Copy/Man/J0", "parent": "Hook"}"#);
    assert_pixel(&engine.picture().unwrap(), LEFT, RED);
    assert_eq!([distance(engine, -5.0), distance(engine, 0.0)], [Some(8.0), None]);
    run(engine, r#"{"cmd": "remove", "node": "Hook"}"#);
    assert_pixel(&engine.picture().unwrap(), LEFT, BACKGROUND);
    assert_eq!(distance(engine, -5.0), None);
}

#[test]
fn a_mirrored_figure_far_from_the_origin_shows_its_front() {
    let fixture = Fixture::new();
    let far = 6e6 + 0.25;
    let nodes = format!("<node><scale>-1 1 1</scale>{}</node>{}", joint(0, [-far, 0.0, -0.0]), holder("Body"));
    let engine = &mut engine(&fixture, skinned_square(&fixture, &[1.0], &nodes));
    let picture = engine.picture_of(&View::look_at([far + 1.0, 0.0, 1.0], [far + 1.0, 0.0, 0.0]), [SIDE; 2]).unwrap();
    assert_pixel(&picture, [30, 32], RED);
    assert_pixel(&picture, [33, 32], BACKGROUND);
}

#[test]
fn a_link_to_a_joint_that_is_missing_or_ambiguous_is_refused() {
    let fixture = Fixture::new();
    let model = r#"<Model geometry="square.geo" joints="0 7"/>"#;
    assert_mentions(&fixture.open_error(model), &["set.scene.xml:2", "jointId 7"]);
    let twice = format!("{model}<Joint jointId=\"7\"/>\n<Joint jointId=\"7\"/>");
    assert_mentions(&fixture.open_error(&twice), &["set.scene.xml:3", "another <Joint>"]);
}
