//! Local reflection probes, against closed forms and against a fresh renderer.

use crate::{
    physical::{metallic_roughness, write_map},
    support::*,
};

const SKY: &str = r#"<Environment map="sky.hdr" background="false"/>"#;
pub const PROBE: &str = r#"<ReflectionProbe name="Probe" width="8" height="8" depth="8"/>"#;

pub fn fixture() -> Fixture {
    let fixture = Fixture::physical_without_effects();
    write_map(&fixture, "sky.hdr", 8, |_| [0.8; 3]);
    fixture.model_material("mirror", "", WHITE, 1.0, &metallic_roughness(1.0, 0.0));
    fixture.model_material("matte", "", WHITE, 1.0, "");
    fixture.model_material("black", "", BLACK, 1.0, UNLIT);
    fixture
}

/// A cube of 8 m around the camera, with the materials of the sides at +X, -X, +Y, -Y, +Z and -Z. An empty name leaves
/// a side open.
pub fn room(materials: [&str; 6]) -> String {
    let places = [
        r#"tx="4" ry="-90""#,
        r#"tx="-4" ry="90""#,
        r#"ty="4" rx="90""#,
        r#"ty="-4" rx="-90""#,
        r#"tz="4" ry="180""#,
        r#"tz="-4""#,
    ];
    let sides = materials.into_iter().zip(places).enumerate().filter(|(_, (material, _))| !material.is_empty());
    sides
        .map(|(side, (material, place))| square(material, &format!(r#"name="Side{side}" {place} sx="4" sy="4""#)))
        .collect()
}

#[test]
fn a_mirror_in_a_room_shows_the_walls_where_they_are_and_not_the_sky() {
    let fixture = fixture();
    let stripe = square("green", r#"tx="-3.99" tz="1.5" ry="90" sx="0.5" sy="4""#);
    let nodes = room(["red", "blue", "white", "black", "green", "mirror"]) + &stripe + SKY;
    assert_pixel(&fixture.picture(&nodes), MIDDLE, [0.8; 3]);

    // Off the middle of the box, so that only a corrected ray finds the stripe.
    let picture = fixture.picture(&(nodes + &PROBE.replace("/>", r#" eyeX="2" eyeY="1" eyeZ="-2"/>"#)));
    // The ray of column 18 meets the mirror 1.69 m left of its middle, and the left wall 1.48 m behind the camera.
    for (at, color) in [(MIDDLE, GREEN), (RIGHT, RED), (LEFT, BLUE), (TOP, WHITE), (BOTTOM, BLACK), ([18, 32], GREEN)] {
        assert_pixel(&picture, at, color);
    }
    assert_pixel(&picture, [20, 32], BLUE);
}

#[test]
fn light_bounces_three_times_in_a_closed_room() {
    let fixture = fixture();
    fixture.model_material("glow", "", [0.5; 3], 1.0, &uniform("matEmissiveCol", &[0.2; 3]));
    let picture = fixture.picture(&(room(["glow"; 6]) + PROBE + SKY));
    for at in [MIDDLE, [1, 1]] {
        assert_pixel(&picture, at, [0.2 * (1.0 + 0.5 + 0.25 + 0.125); 3]);
    }
}

#[test]
fn the_sky_lights_a_room_through_its_opening_and_the_outside_of_its_wall_in_full() {
    let fixture = fixture();
    let tile = square("matte", r#"tz="-0.5" sx="0.01" sy="0.01""#);
    let open = room(["black", "black", "black", "black", "", "black"]);
    // The form factor from the middle of a cube to one side is 4 / pi * atan(1 / sqrt 2) / sqrt 2.
    let form_factor = 4.0 / std::f64::consts::PI * 0.5f64.sqrt().atan() * 0.5f64.sqrt();
    let seen = linear(pixel(&fixture.picture(&format!("{open}{tile}{PROBE}{SKY}")), MIDDLE))[1];
    assert!((seen / (0.8 * form_factor) - 1.0).abs() < 0.04, "{seen}");

    let outer_face = square("matte", r#"tz="4.1" sx="4" sy="4""#);
    let from_outside = format!(r#"<Group tz="-8">{}{outer_face}{PROBE}</Group>{SKY}"#, room(["black"; 6]));
    assert_pixel(&fixture.picture(&from_outside), MIDDLE, [0.8; 3]);
}

#[test]
fn the_smaller_of_two_probes_lights_its_box() {
    let fixture = fixture();
    let cab = room(["green", "green", "green", "green", "green", "mirror"]) + PROBE;
    let hall = room(["red"; 6]) + PROBE;
    let nodes = format!(r#"<Group sx="0.25" sy="0.25" sz="0.25">{cab}</Group>{hall}{SKY}"#);
    assert_pixel(&fixture.picture(&nodes), MIDDLE, GREEN);
}

#[test]
fn only_a_change_to_what_is_static_costs_a_capture_and_the_picture_follows_from_the_state() {
    let fixture = fixture();
    let lamp = r#"<Light name="Lamp" type="Point" radius="20" ty="2" shadowMapCount="1"/>"#;
    let cart = square("green", r#"name="Cart" tz="3" ry="180""#);
    let far = square("red", r#"name="Far" tx="500""#);
    let nodes = room(["red", "blue", "matte", "matte", "matte", "mirror"]) + lamp + &cart + &far + PROBE + SKY;
    let engine = &mut fixture.engine(&nodes);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
    let steps = [
        (r#"{"cmd": "set", "node": "Cart", "position": [0.1, 0, 3]}"#, 1),
        (r#"{"cmd": "set", "node": "Cart", "position": [0.2, 0, 2]}"#, 0),
        (r#"{"cmd": "set", "node": "Far", "visible": false}"#, 0),
        (r#"{"cmd": "light", "node": "Lamp", "color": [0.5, 0.2, 0.1]}"#, 1),
        (r#"{"cmd": "set", "node": "Side0", "visible": false}"#, 1),
        (r#"{"cmd": "set", "node": "Lamp", "visible": false}"#, 1),
        (r#"{"cmd": "set", "node": "Lamp", "visible": true}"#, 0),
        (r#"{"cmd": "set", "node": "Lamp", "visible": false}"#, 0),
        (r#"{"cmd": "set", "node": "Lamp", "visible": true}"#, 0),
        (r#"{"cmd": "set", "node": "Cart", "position": [0.3, 1, 2]}"#, 0),
    ];
    for (command, captures) in steps {
        run(engine, command);
        engine.picture().unwrap();
        assert_eq!(engine.statistics().reflection_probes_captured, captures, "{command}");
    }
    assert_pixel(&engine.picture().unwrap(), RIGHT, [0.8; 3]);

    let late = &mut fixture.engine(&nodes);
    steps.iter().for_each(|(command, _)| _ = run(late, command));
    let fresh = late.picture().unwrap();
    assert_similar(&fresh, &engine.picture().unwrap(), 0, 0);
}

#[test]
fn a_probe_shows_terrain_blocks_and_authored_lods_and_is_captured_for_edits_within_its_reach_alone() {
    let fixture = fixture();
    fixture
        .write("height.png", vizir_formats::texture::HeightMap { size: [256, 256], values: vec![0; 1 << 16] }.write());
    fixture.png("red.png", [2, 2], |_, _| [255, 0, 0, 255]);
    let land = r#"<Terrain name="Land" heightmap="height.png" colormap="red.png" tx="-20" ty="-4" tz="-20" sx="256" sy="9" sz="256"/>"#;
    let site = r#"<Blocks name="Site" store="site" viewDistance="20" tx="2" tz="3"/>"#;
    // The camera is 4 m from it, and the probe's eye 2 m.
    let levels = mesh("green", "") + &mesh("red", r#"lodLevel="1""#);
    let sign = format!(r#"<Model geometry="square.geo" tz="4" ry="180" lodDist1="3">{levels}</Model>"#);
    let probe = PROBE.replace("/>", r#" eyeZ="2"/>"#);
    let engine = &mut fixture.engine(&[&room(["", "", "", "", "", "mirror"]), land, site, &sign, &probe, SKY].concat());
    let first = engine.picture().unwrap();
    assert_pixel(&first, MIDDLE, GREEN);
    assert_pixel(&first, TOP, [0.8; 3]);
    let [red, _, blue] = linear(pixel(&first, BOTTOM));
    assert!(red > 0.5 && blue < 0.05, "{red} and {blue}");

    let mut before = first;
    for (command, captures) in [
        (r#"{"cmd": "terrain_set", "node": "Land", "at": [200, 200], "heights": [[1]]}"#, 0),
        (r#"{"cmd": "terrain_set", "node": "Land", "at": [18, 23], "heights": [[0.5]]}"#, 1),
        (r#"{"cmd": "block_set", "node": "Site", "at": [0, 0, 0, 0], "material": "stone"}"#, 1),
    ] {
        run(engine, command);
        let picture = engine.picture().unwrap();
        assert_eq!(engine.statistics().reflection_probes_captured, captures, "{command}");
        assert_eq!(count_differing(&before, &picture, 20) > 0, captures > 0, "{command}");
        before = picture;
    }
}

#[test]
fn a_sun_that_a_command_turns_still_lights_what_a_probe_shows() {
    let fixture = fixture();
    let sun = r#"<Light name="Sun" type="directional" rx="-90" colMult="0.5"/>"#;
    let engine = &mut fixture.engine(&[&room(["", "", "", "", "matte", "mirror"]), sun, DARK, PROBE].concat());
    let before = linear(pixel(&engine.picture().unwrap(), [39, 32]))[1];
    run(engine, r#"{"cmd": "set", "node": "Sun", "rotation": [0, 1, 0, 0]}"#);
    let after = linear(pixel(&engine.picture().unwrap(), [39, 32]))[1];
    assert!(before < 0.1 && after > 0.5, "{before} and {after}");
}

#[test]
fn what_is_loaded_into_a_place_is_static_until_it_leaves_that() {
    let fixture = fixture();
    fixture.write("sign.scene.xml", square("green", r#"ry="180""#));
    let engine = &mut fixture.engine(&(room(["red", "red", "red", "red", "red", "mirror"]) + PROBE + SKY));
    run(engine, r#"{"cmd": "load", "scene": "sign.scene.xml", "name": "Sign", "position": [0, 0, 3]}"#);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
    run(engine, r#"{"cmd": "set", "node": "Sign", "position": [0, 0, 2]}"#);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, RED);
}

#[test]
fn a_probe_in_the_open_keeps_the_power_of_a_maps_sun_and_loading_it_reads_no_map() {
    let fixture = fixture();
    let sun = glam::DVec3::new(0.2, 0.3, 1.0).normalize();
    write_map(&fixture, "sky.hdr", 1024, |direction| [2e5 * f64::from(direction.angle_between(sun) < 0.007); 3]);
    fixture.model_material("dark", "", [0.05; 3], 1.0, "");
    let engine = &mut fixture.engine(&(wall("dark", 2.0) + r#"<Environment map="sky.hdr"/>"#));
    let without = linear(pixel(&engine.picture().unwrap(), MIDDLE))[1];
    std::fs::remove_file(fixture.path("sky.hdr")).unwrap();
    reply_to(engine, serde_json::json!({"cmd": "add", "name": "Probe", "xml": PROBE}));
    let with = linear(pixel(&engine.picture().unwrap(), MIDDLE))[1];
    assert!((0.3..0.9).contains(&without) && (with / without - 1.0).abs() < 0.08, "{with} and {without}");
}

#[test]
fn a_probe_travels_with_its_cab() {
    let fixture = fixture();
    let cab = room(["red", "blue", "white", "black", "green", "mirror"]) + PROBE;
    let engine = &mut fixture.engine(&format!(r#"<Group name="Cab" tx="50">{cab}</Group>{SKY}"#));
    run(engine, r#"{"cmd": "set", "node": "Cab", "position": [0, 0, 0]}"#);
    assert_pixel(&engine.picture().unwrap(), RIGHT, RED);
}

#[test]
fn a_faulty_probe_is_refused_with_its_line() {
    let fixture = fixture();
    for (nodes, cause) in [
        (PROBE.replace("/>", r#" eyeY="5"/>"#), "must be in the box: -4 to 4"),
        (PROBE.replace(r#"depth="8""#, ""), "depth"),
        (PROBE.repeat(25), "limit of 24 reflection probes"),
    ] {
        assert_mentions(&fixture.open_error(&nodes), &["set.scene.xml:2", cause]);
    }
}
