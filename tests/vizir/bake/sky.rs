//! Bakes under a sky that follows the hour, and ambient light that a bake leaves out.

use super::*;
use crate::relighting::{EVENING, MIDNIGHT, NOON, SKY, picture_under};
use serde_json::json;

fn fixture() -> Fixture {
    let mut fixture = Fixture::physical_without_effects();
    let pipeline = vizir::builtin("pipelines/physical.pipeline.xml").unwrap();
    fixture.write("small.pipeline.xml", pipeline.replace(r#"size="2048""#, r#"size="256""#));
    fixture.settings.pipeline = Some("small.pipeline.xml".into());
    fixture.model_material("matt", "", [0.5; 3], 1.0, "");
    fixture
}

/// A baked tile on the left, and one that the probes light on the right.
fn tiles() -> String {
    square("matt", r#"tx="-5" tz="-8""#) + &square("matt", r#"name="Cart" tx="5" tz="-8""#)
}

fn leaving_out(names: &[&str]) -> BakeOptions {
    let mut options = options(0.5, 128);
    options.moving = names.iter().map(|&name| name.into()).collect();
    options
}

#[test]
fn in_the_open_a_bake_has_the_light_of_every_hour() {
    let fixture = fixture();
    let nodes = tiles() + SKY + r#"<Light type="Ambient"/><Light type="Directional"/>"#;
    let live = &mut fixture.engine(&nodes);
    bake(&fixture, &nodes, &leaving_out(&["Cart"]));
    assert_eq!(Scene::open(fixture.scene_file(&nodes)).unwrap().warnings(), []);
    let baked = &mut fixture.engine(&nodes);
    for conditions in [json!({"time": NOON}), json!({"time": EVENING}), json!({"clouds": 1}), json!({"time": MIDNIGHT})]
    {
        let [got, wanted] = [&mut *baked, live].map(|engine| picture_under(engine, conditions.clone()));
        [LEFT, RIGHT].into_iter().for_each(|at| assert_pixel_bytes(&got, at, pixel(&wanted, at)));
    }
}

#[test]
fn a_baked_room_has_its_share_of_daylight_and_its_lamps_at_night_as_the_path_tracer_has_them() {
    let mut fixture = fixture();
    fixture.settings.size = [16; 2];
    let lamp = r#"<Light type="Point" radius="1e4" col_R="0.4" col_G="0" col_B="0" photometricScale="300" shadowMapCount="1"/>"#;
    fixture.model_material("panel", "", BLACK, 1.0, &uniform("matEmissiveCol", &[0.0, 0.0, 0.3]));
    // It is open to the north, and the camera looks at its southern wall.
    let nodes = format!(r#"<Group>{}{}{lamp}</Group>"#, sides("matt", [0, 2, 3, 4]), sides("panel", [5]));
    let nodes = nodes + &SKY.replace("time=", r#"ry="180" time="#);
    bake(&fixture, &nodes, &options(0.25, 64));
    let baked = &mut fixture.engine(&nodes);
    fixture.settings.pipeline = Some("raytrace".into());
    let traced = &mut fixture.engine(&nodes);
    for conditions in [json!({"time": NOON, "clouds": 1}), json!({"time": MIDNIGHT})] {
        let [got, wanted] =
            [&mut *baked, traced].map(|it| linear(pixel(&picture_under(it, conditions.clone()), [8, 8])));
        println!("{conditions}: {got:?} for {wanted:?}");
        assert!((0..3).all(|at| (got[at] - wanted[at]).abs() < 0.15 * wanted[at] + 0.002), "{got:?} is not {wanted:?}");
    }
}

#[test]
fn a_bake_of_one_hour_is_not_used_under_a_sky() {
    let fixture = fixture();
    let nodes = tiles() + r#"<Light type="Ambient"/>"#;
    bake(&fixture, &nodes, &options(0.5, 16));
    let scene = Scene::open(fixture.scene_file(&(nodes + SKY))).unwrap();
    assert_mentions(&scene.warnings()[0].to_string(), &["must be baked under one", "--environment sky"]);
}

#[test]
fn an_ambient_light_that_is_left_out_stays_live() {
    let mut fixture = bake_fixture();
    let nodes = tiles() + r#"<Light type="Ambient" colMult="0.2"/><Light name="Fill" type="Ambient" colMult="0.3"/>"#;
    bake(&fixture, &nodes, &leaving_out(&["Cart", "Fill"]));
    for pipeline in ["forward", "raytrace"] {
        fixture.settings.pipeline = Some(pipeline.into());
        let engine = &mut fixture.engine(&nodes);
        for (is_visible, light) in [(true, 0.5), (false, 0.2)] {
            reply_to(engine, json!({"cmd": "set", "node": "Fill", "visible": is_visible}));
            let picture = engine.picture().unwrap();
            [LEFT, RIGHT].into_iter().for_each(|at| assert_pixel(&picture, at, [light; 3]));
        }
    }
}
