//! Bakes of scenes that are shaded physically.

use super::*;
use crate::physical::{metallic_roughness, write_map};
use glam::{DQuat, DVec3};
use serde_json::json;

const SKY: &str = r#"<Environment name="Sky" map="sky.hdr" background="false"/>"#;

/// Returns a fixture whose pixels show their light, with a Lambertian white named "matt", and an even sky of 0.5.
fn fixture() -> Fixture {
    let mut fixture = Fixture::physical_without_effects();
    let pipeline = vizir::builtin("pipelines/physical.pipeline.xml").unwrap();
    fixture.write("small.pipeline.xml", pipeline.replace(r#"size="2048""#, r#"size="512""#));
    fixture.settings.pipeline = Some("small.pipeline.xml".into());
    fixture.model_material("matt", "", WHITE, 1.0, "");
    write_map(&fixture, "sky.hdr", 8, |_| [0.5; 3]);
    fixture
}

fn moving(name: &str) -> BakeOptions {
    let mut options = options(0.5, 64);
    options.moving.push(name.into());
    options
}

#[track_caller]
fn assert_green(picture: &Picture, at: [u32; 2], wanted: f64, tolerance: f64) {
    let got = linear(pixel(picture, at))[1];
    assert!((got / wanted - 1.0).abs() < tolerance, "{got} is not {wanted}");
}

#[test]
fn light_maps_and_probes_have_the_environment_once_as_its_node_turns_and_dims_it() {
    let fixture = fixture();
    // A radiance that is linear in the direction has an irradiance with two thirds of its slope.
    let light = |direction: DVec3| (0.4 + 0.3 * direction).to_array();
    write_map(&fixture, "sky.hdr", 128, light);
    let tiles = square("matt", r#"tx="-5" tz="-8""#) + &square("matt", r#"name="Cart" tx="5" tz="-8""#);
    let nodes = tiles + &SKY.replace("map=", r#"intensity="0.8" ry="70" rx="20" map="#);
    let turn = DQuat::from_rotation_y(70f64.to_radians()) * DQuat::from_rotation_x(20f64.to_radians());
    let wanted = light(turn.inverse() * DVec3::Z * 2.0 / 3.0).map(|channel| 0.8 * channel);
    // An environment that is left out stays live.
    for left_out in [&["Cart"][..], &["Cart", "Sky"]] {
        let mut options = options(0.5, 256);
        options.moving = left_out.iter().map(|&name| name.into()).collect();
        let nodes = nodes.clone() + r#"<Light type="directional" ry="180"/>"#;
        bake(&fixture, &nodes, &options);
        let picture = fixture.picture(&nodes);
        [LEFT, RIGHT].into_iter().for_each(|at| assert_pixel(&picture, at, wanted));
    }
}

#[test]
fn the_sun_of_a_map_casts_a_baked_shadow_and_keeps_its_power() {
    let fixture = fixture();
    let texel_angle = 2.0 * PI / 256.0;
    let sun = DVec3::Z.rotate_y(texel_angle / 2.0).rotate_x(texel_angle / 2.0);
    let radiance = 0.6 * PI / (texel_angle * texel_angle);
    write_map(&fixture, "sky.hdr", 256, |direction| {
        [radiance * f64::from(direction.angle_between(sun) < texel_angle / 4.0); 3]
    });
    fixture.model_material("black", "", BLACK, 1.0, "");
    let nodes = [SKY, &sides("matt", [0]), &square("black", r#"tx="1" tz="1" sy="2""#)].concat();
    let picture = baked(&fixture, &nodes, 0.125, 16);
    assert_green(&picture, LEFT, 0.6, 0.02);
    assert_pixel(&picture, RIGHT, BLACK);
}

#[test]
fn a_white_room_that_is_open_to_an_even_sky_all_but_vanishes_whatever_its_metal_and_roughness() {
    let fixture = fixture();
    for (metallic, roughness) in [(0.0, 0.3), (1.0, 0.3), (1.0, 1.0)] {
        fixture.model_material("white", "", WHITE, 1.0, &metallic_roughness(metallic, roughness));
        // The back wall sees the floor with a form factor of 0.2, and that reflects 95%.
        assert_mean(&baked(&fixture, &(sides("white", [0, 4]) + SKY), 0.5, 64), [0.5 * (1.0 - 0.2 * 0.05); 3]);
    }
}

#[test]
fn a_closed_room_of_metal_keeps_the_sky_out_and_settles_at_its_glow_over_what_it_absorbs() {
    let fixture = fixture();
    // A smooth metal reflects f0 + (1 - f0) / 21 of even light, by Schlick's formula.
    fixture.model_material("steel", "", [0.6; 3], 1.0, &(metallic_roughness(1.0, 0.0) + &glow(0.1)));
    let nodes = [SKY, &sides("steel", 0..6), &square("matt", r#"name="Cart" tz="-0.5" sx="0.6" sy="0.6""#)].concat();
    bake(&fixture, &nodes, &moving("Cart"));
    assert_mean(&fixture.picture(&nodes), [0.1 / (1.0 - (0.6 + 0.4 / 21.0)); 3]);
}

#[test]
fn a_baked_room_agrees_with_the_path_tracer() {
    let mut fixture = fixture();
    write_map(&fixture, "sky.hdr", 32, |direction| [0.3, 0.4, 0.6].map(|light| light * (1.0 + direction.y)));
    fixture.model_material("paint", "", [0.7, 0.6, 0.4], 1.0, &metallic_roughness(0.0, 0.8));
    let lamp = r#"<Light type="point" ty="0.5" radius="20" attQuadratic="2" colMult="0.5" shadowMapCount="1"/>"#;
    let nodes = [SKY, lamp, &sides("paint", [0, 2, 3, 4, 5])].concat();
    let view = View::look_at([0.0, 0.0, 0.9], [0.0; 3]);
    bake(&fixture, &nodes, &options(0.125, 64));
    let drawn = fixture.picture_from(&view, &nodes);
    fixture.settings.pipeline = Some("raytrace".into());
    let traced = fixture.picture_from(&view, &nodes);
    let [drawn, traced] = [drawn, traced].map(|picture| mean_green(&picture));
    println!("{drawn:.4} for the path tracer's {traced:.4}");
    assert!((drawn / traced - 1.0).abs() < 0.03, "{drawn} is not {traced}");
}

#[test]
fn a_lamp_keeps_its_highlight_unless_it_is_baked_in_full() {
    let fixture = fixture();
    fixture.model_material("gloss", "", [0.2; 3], 1.0, &metallic_roughness(0.0, 0.3));
    let nodes = [LAMP, DARK, &sides("gloss", [0])].concat();
    let live = fixture.picture(&nodes);
    // A flat wall bounces nothing to itself.
    assert_similar(&baked(&fixture, &nodes, 0.25, 16), &live, 1, 0);
    assert!(pixel(&live, MIDDLE)[1] > 200);
    let reply = run(&mut fixture.engine(&nodes), r#"{"cmd": "set", "node": "Lamp", "visible": false}"#);
    assert_mentions(&json!(reply)["warnings"].to_string(), &["Lamp", "bounced light", "--moving"]);

    fixture.scene_file(&nodes);
    fixture.vizir("bake set.scene.xml --texel 0.25 --rays 16 --lamps baked");
    assert_green(&fixture.picture(&nodes), MIDDLE, 0.5 * (0.04 + 0.96 * 0.2), 0.05);
}

#[test]
fn a_lamp_with_no_shadow_map_of_its_own_casts_shadows_that_go_with_a_moved_mesh() {
    let fixture = fixture();
    fixture.model_material(
        "black",
        "",
        BLACK,
        1.0,
        &(metallic_roughness(0.0, 1.0) + &uniform("matSpecularLevel", &[0.0])),
    );
    for light in [r#"type="point" tz="9" radius="1e3""#, r#"type="directional""#] {
        let light = format!(r#"<Light {light} colMult="0.5"/>"#);
        let nodes =
            [&light, &sides("matt", [0])[..], &square("black", r#"name="Door" tx="-1" tz="1" sy="2""#)].concat();
        bake(&fixture, &nodes, &options(0.5, 16));
        let mut engine = fixture.engine(&nodes);
        for (x, [shaded, lit]) in [(-1, [LEFT, RIGHT]), (1, [RIGHT, LEFT])] {
            run(&mut engine, &json!({"cmd": "set", "node": "Door", "position": [x, 0, 1]}).to_string());
            let picture = engine.picture().unwrap();
            assert_pixel(&picture, shaded, BLACK);
            assert_pixel(&picture, lit, [0.5; 3]);
        }
    }
}

#[test]
fn a_normal_map_turns_to_baked_light_as_it_does_to_live_light() {
    let fixture = fixture();
    write_map(&fixture, "sky.hdr", 64, |direction| [0.4 + 0.35 * direction.x; 3]);
    fixture.png("slopes.png", [2, 1], |x, _| [if x == 0 { 90 } else { 165 }, 128, 249, 255]);
    let body = flag("_F02_NormalMapping") + &nearest_sampler("normalMap", "slopes.png", "");
    fixture.model_material("ridged", "", WHITE, 1.0, &body);
    let nodes = square("ridged", r#"tz="-1" sx="12" sy="12""#) + SKY;
    let live = fixture.picture(&nodes);
    let picture = baked(&fixture, &nodes, 0.25, 64);
    let [left, right] = [LEFT, RIGHT].map(|at| linear(pixel(&live, at))[1]);
    assert!(right > 1.3 * left, "{left} and {right}");
    assert_green(&picture, LEFT, left, 0.06);
    assert_green(&picture, RIGHT, right, 0.06);
}

#[test]
fn a_bake_goes_stale_with_its_map_and_with_the_unit_of_light() {
    let fixture = fixture();
    let wall = sides("matt", [0]);
    let warnings = |nodes: &str| Scene::open(fixture.scene_file(nodes)).unwrap().warnings().to_vec();
    let reports = |nodes: &str, words: &str| assert_mentions(&warnings(nodes)[0].to_string(), &["set.bake", words]);
    let nodes = wall.clone() + SKY;
    bake(&fixture, &nodes, &options(1.0, 16));
    assert_eq!(warnings(&nodes.replace(r#"background="false""#, r#"tx="5""#)), []);
    reports(&nodes.replace("background", r#"ry="1" background"#), "the environment has moved");
    reports(&nodes.replace("background", r#"intensity="2" background"#), "the environment gives other light");
    reports(&wall, "the environment is gone");
    let reply = run(&mut fixture.engine(&nodes), r#"{"cmd": "set", "node": "Sky", "visible": false}"#);
    assert_mentions(&json!(reply)["warnings"].to_string(), &["Sky", "diffuse light", "--moving"]);
    write_map(&fixture, "sky.hdr", 8, |_| [0.25; 3]);
    reports(&nodes, "the environment gives other light");

    // A brighter photometric sun makes white brighter, though it is no part of the bake.
    fixture.model_material("matt", "", WHITE, 1.0, &metallic_roughness(0.0, 1.0));
    let sun = r#"<Light name="Sun" type="directional" photometricScale="1000"/>"#;
    let nodes = wall + &LAMP.replace("type", r#"photometricScale="100" type"#) + sun;
    bake(&fixture, &nodes, &moving("Sun"));
    assert_eq!(warnings(&nodes), []);
    reports(&nodes.replace("1000", "2000"), r#""Lamp" gives other light"#);
    reports(&(nodes + SKY), "the environment is new");
}

#[test]
fn the_command_line_gives_a_bake_its_environment() {
    let fixture = fixture();
    fixture.model_material("black", "", BLACK, 1.0, "");
    fixture.scene_file(&(sides("matt", [0]) + &sides("black", [1])));
    fixture.vizir("bake set.scene.xml --environment sky.hdr --texel 0.25");
    let mut source = vizir::SceneSource::new(fixture.path("set.scene.xml"));
    source.environment = Some(fixture.path("sky.hdr"));
    let mut scene = source.open().unwrap();
    assert_eq!(scene.warnings(), []);
    let view = scene.player().view();
    let picture = Renderer::new(&GPU, &scene, &fixture.settings).unwrap().picture(&mut scene, &view).unwrap();
    // The black plate hides the sky by the form factor of parallel plates.
    assert_mean(&picture, [0.5 * (1.0 - 0.1998); 3]);
}

#[test]
fn an_inner_bake_gets_the_outer_environment_unless_it_has_one() {
    let fixture = fixture();
    for (inner, outer) in [(r#"<Light type="directional" ry="180"/>"#, SKY), (SKY, "")] {
        let file = fixture.write("shed.scene.xml", format!("<Group>{}{inner}</Group>", sides("matt", [0])));
        vizir::bake(file, &[], &options(0.25, 64), |_| true).unwrap().unwrap();
        let nodes = r#"<Reference sceneGraph="shed.scene.xml"/>"#.to_owned() + outer;
        assert_eq!(Scene::open(fixture.scene_file(&nodes)).unwrap().warnings(), []);
        assert_mean(&fixture.picture(&nodes), [0.5; 3]);
    }
}
