//! `<Mirror>`, and cameras that are panned and zoomed.

use crate::support::*;
use glam::DVec3;
use serde_json::json;
use vizir::{Engine, Picture, Projection, Scene, View};
use vizir_formats::texture::HeightMap;

/// A mirror 4 m ahead, which fills the middle half of the picture.
const MIRROR: &str = r#"<Mirror name="Glass" tz="-4" width="4" height="4"/>"#;

/// A square behind the eye, which faces the mirror.
fn behind_the_eye(material: &str, attributes: &str) -> String {
    square(material, &format!(r#"ry="180" {attributes}"#))
}

/// A red sign whose image is 2.5 m to the right and 10 m ahead, a blue wall behind that, and a green one behind the mirror.
fn room() -> String {
    behind_the_eye("red", r#"tx="2.5" tz="2" sx="0.7" sy="0.7""#)
        + &behind_the_eye("blue", r#"tz="9" sx="60" sy="60""#)
        + &behind_the_eye("green", r#"tz="-5" sx="9" sy="9""#)
}

fn pictures(fixture: &Fixture, nodes: &str, views: &[View]) -> Vec<Picture> {
    let (mut scene, mut renderer) = fixture.open(nodes).unwrap();
    views.iter().map(|view| renderer.picture(&mut scene, view).unwrap()).collect()
}

fn looking_ahead_from(eye: DVec3) -> View {
    let view = View::look_at(eye.into(), (eye - DVec3::Z).into());
    view.with_projection(Projection::VerticalFov { degrees: 90.0 }).unwrap()
}

#[test]
fn a_flat_mirror_follows_the_eye_and_hides_what_is_behind_it_even_far_from_the_origin() {
    let far = DVec3::new(6e6, 0.0, 0.0);
    for pipeline in SHADING_PIPELINES {
        let nodes = format!(r#"<Group tx="6e6">{}{MIRROR}</Group>"#, room());
        let views = [far, far + 1.25 * DVec3::X].map(looking_ahead_from);
        let seen = pictures(&Fixture::with_pipeline(pipeline), &nodes, &views);
        for (picture, sign, wall) in [(&seen[0], [40, 32], [36, 32]), (&seen[1], [36, 32], [31, 32])] {
            assert_pixel(picture, sign, RED);
            assert_pixel(picture, wall, BLUE);
            assert_pixel(picture, [60, 32], BACKGROUND);
        }
    }
}

#[test]
fn mirrors_show_what_the_ray_tracer_does_through_any_lens() {
    let flat = r#"<Mirror tx="-1.2" tz="-4" ry="35" rx="10" width="3" height="4" col_G="0.5"/>"#;
    let convex = r#"<Mirror tx="1.8" tz="-4" ry="-10" width="2.6" height="3" radius="6" shape="ellipse"/>"#;
    // The floor and the land cross the planes of both.
    let land =
        r#"<Terrain heightmap="land.png" tx="-20" ty="-3" tz="-20" sx="40" sy="2" sz="28"/><Light type="ambient"/>"#;
    let floor = square("red", r#"ty="-1" tz="-3" rx="-90" sx="1.5" sy="4""#);
    let pane = behind_the_eye("pane", r#"tx="5" ty="1" tz="1" sx="3""#);
    let nodes = [flat, convex, land, &floor, &pane, &behind_the_eye("blue", r#"tz="9" sx="20" sy="6""#)].concat();
    let lenses = [
        Projection::VerticalFov { degrees: 70.0 },
        Projection::OffAxis { left: -30.0, right: -8.0, bottom: -25.0, top: 10.0 },
        Projection::Orthographic { height: 7.0 },
    ];
    let views = lenses.map(|lens| View::look_at([0.0, 0.5, 0.0], [0.0, 0.0, -4.0]).with_projection(lens).unwrap());
    let [drawn, traced] = ["forward", "raytrace"].map(|pipeline| {
        let mut fixture = Fixture::with_pipeline(pipeline);
        fixture.settings.msaa = 4;
        fixture.glass("pane", GREEN, 0.5);
        fixture.write("land.png", HeightMap { size: [8, 8], values: vec![30_000; 64] }.write());
        pictures(&fixture, &nodes, &views)
    });
    for (drawn, traced) in drawn.iter().zip(&traced) {
        assert_similar(drawn, traced, 90, 60);
    }
}

#[test]
fn a_flat_mirror_is_as_sharp_as_the_picture() {
    let fixture = Fixture::new();
    fixture.png("fine.png", [16, 16], |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    fixture.model_material("fine", "", WHITE, 1.0, &(nearest_sampler("albedoMap", "fine.png", "") + UNLIT));
    // Each texel is one pixel.
    let picture = fixture.picture(&(behind_the_eye("fine", r#"tz="0.001" sx="2" sy="2""#) + MIRROR));
    for x in 24..40 {
        assert_pixel(&picture, [x, 30], if x % 2 == 0 { BLACK } else { WHITE });
    }
}

#[test]
fn light_in_a_mirror_is_fogged_and_tone_mapped_once() {
    for (pipeline, environment) in
        [("physical", ""), ("hdr", ""), ("raytrace", r#"<ReflectionProbe ty="99" width="1" height="1" depth="1"/>"#)]
    {
        let mut fixture = Fixture::with_pipeline(pipeline);
        fixture.settings.bloom = false;
        fixture.model_material("lamp", "", [1.0, 0.6, 0.3], 1.0, UNLIT);
        // The image on the left and the lamp on the right are equally far away.
        let nodes = [
            r#"<Mirror tx="-2" tz="-4" width="4" height="8"/><Fog density="0.03"/>"#,
            &behind_the_eye("lamp", r#"tx="-6" tz="2" sx="6" sy="9""#),
            &square("lamp", r#"tx="6" tz="-10" sx="6" sy="9""#),
            environment,
        ];
        let picture = fixture.picture(&nodes.concat());
        assert_pixel_bytes(&picture, [15, 32], pixel(&picture, [48, 32]));
        assert!(pixel(&picture, [15, 32])[0] > 150);
    }
}

#[test]
fn a_mirror_costs_no_view_while_it_is_out_of_sight_or_faces_away() {
    let (mut scene, mut renderer) = Fixture::new().open(&(room() + MIRROR)).unwrap();
    let mut triangles = |eye, target| {
        renderer.picture(&mut scene, &View::look_at(eye, target)).unwrap();
        renderer.statistics().triangles
    };
    // The mirror and the green wall, and then the sign and the blue wall in it.
    assert_eq!(triangles([0.0; 3], [0.0, 0.0, -1.0]), 4 + 4);
    assert_eq!(triangles([0.0, 0.0, 3.0], [0.0, 0.0, 4.0]), 2);
    assert_eq!(triangles([0.0, 0.0, -4.9], [0.0, 0.0, 1.0]), 6);
}

#[test]
fn a_mirror_in_a_mirror_shows_the_ambient_light_on_the_gpu_and_the_scene_when_traced() {
    let second =
        r#"<Mirror tz="1" ry="180" width="9" height="9"/><Light type="ambient" col_R="0" col_G="0.5" col_B="0"/>"#;
    // The eye sees this only by way of both.
    let nodes = [MIRROR, second, BLACK_SUN, &square("red", r#"tx="3.5" tz="-4.1""#)].concat();
    assert_pixel(&Fixture::new().picture(&nodes), [40, 32], [0.0, 0.5, 0.0]);
    assert_pixel(&Fixture::with_pipeline("raytrace").picture(&nodes), [40, 32], RED);
}

fn screen_material(fixture: &Fixture) {
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="feed"/>"#));
}

#[test]
fn a_mirror_shows_a_monitor_whose_camera_looks_into_a_mirror() {
    let fixture = Fixture::new();
    screen_material(&fixture);
    let elsewhere =
        format!(r#"<Group ty="500"><Camera outputTex="feed" outputHeight="64" {LENS}/>{}{MIRROR}</Group>"#, room());
    let picture =
        fixture.picture(&[&elsewhere, MIRROR, &behind_the_eye("screen", r#"tz="0.001" sx="8" sy="8""#)].concat());
    assert_pixel(&picture, [23, 32], RED);
    assert_pixel(&picture, [40, 32], BLUE);
}

#[test]
fn rays_and_picks_meet_flat_and_convex_mirrors() {
    let fixture = Fixture::new();
    let dome = r#"<Mirror name="Dome" tx="10" width="6" height="6" radius="5" shape="ellipse"/>"#;
    let mut engine = fixture.engine(&[MIRROR, dome].concat());
    let picked = &reply_to(&mut engine, json!({"cmd": "pick", "x": 40, "y": 32}))["hit"];
    assert_eq!(picked["node"], "Glass");
    assert_near(vector(&picked["position"]), [1.0, 0.0, -4.0]);
    assert_near(vector(&picked["normal"]), [0.0, 0.0, 1.0]);
    let mut hit_at = |x: f64, y: f64| {
        reply_to(&mut engine, json!({"cmd": "ray", "origin": [10.0 + x, y, 9], "direction": [0, 0, -1]}))["hit"].clone()
    };
    // The rim has z = 0, and the sphere's centre is 4 m behind that.
    assert_near(vector(&hit_at(0.0, 0.0)["position"]), [10.0, 0.0, 1.0]);
    assert!(DVec3::from(vector(&hit_at(2.0, 0.1)["normal"])).distance(DVec3::new(0.4, 0.02, 0.916)) < 0.04);
    assert!(hit_at(2.5, 2.5).is_null());
}

#[test]
fn a_wrong_mirror_is_refused_with_its_line_and_range() {
    let fixture = Fixture::new();
    for (attributes, words) in [
        (r#"width="1""#, &["height"][..]),
        (r#"width="0" height="1""#, &["width is 0", "0.001 to 200000"]),
        (r#"width="3" height="4" radius="2""#, &["radius is 2", "3.75 to"]),
        (r#"width="1" height="1" col_R="2""#, &["col_R is 2", "0 to 1"]),
    ] {
        let error = Scene::open(fixture.scene_file(&format!("<Mirror {attributes}/>"))).unwrap_err().to_string();
        assert_mentions(&error, &[words, &["set.scene.xml:2"]].concat());
    }
}

#[test]
fn cctv_pans_tilts_and_zooms_a_monitor() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        screen_material(&fixture);
        // The camera looks down at 45 degrees. The sign is level with it, 10 m to its right.
        let yard = format!(
            r#"<Group ty="500"><Camera name="Dome" rx="-45" outputTex="feed" outputHeight="64" {LENS}/>{}</Group>"#,
            square("red", r#"tx="10" ry="-90" sx="2""#)
        );
        let mut engine = fixture.engine(&(yard + &square("screen", r#"tz="-1""#)));
        let after = |engine: &mut Engine, fields: &str| {
            run(engine, &format!(r#"{{"cmd":"cctv","node":"Dome",{fields}}}"#));
            engine.picture().unwrap()
        };
        assert_pixel(&after(&mut engine, r#""pan":90"#), MIDDLE, BACKGROUND);
        let wide = after(&mut engine, r#""tilt":45"#);
        assert_pixel(&wide, [36, 32], RED);
        assert_pixel(&wide, RIGHT, BACKGROUND);
        let close = after(&mut engine, r#""zoom":4"#);
        assert_pixel(&close, RIGHT, RED);
        assert_pixel(&close, TOP, BACKGROUND);

        let before = engine.snapshot().unwrap();
        for (command, words) in [
            (r#"{"cmd":"cctv","node":"Dome","pan":5,"zoom":0}"#, ["zoom is 0", "0.1 to 1000"]),
            (r#"{"cmd":"cctv","node":"Eye","pan":5}"#, ["Eye", "outputTex"]),
        ] {
            assert_mentions(&engine.run(&command.parse().unwrap()).unwrap_err().to_string(), &words);
        }
        assert!(engine.snapshot().unwrap() == before);
    }
}
