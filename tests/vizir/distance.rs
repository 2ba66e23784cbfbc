//! Nothing ends at a distance that the scene does not state: neither the view nor the sun's shadows.

use crate::support::*;
use vizir::{ImportOptions, View};
use vizir_formats::texture::HeightMap;

const ORTHOGRAPHIC: &str = r#"orthographic="true" leftPlane="-8" rightPlane="8" bottomPlane="-8" topPlane="8""#;

fn fixture_with_matt_material() -> Fixture {
    let fixture = Fixture::with_small_shadow_maps("forward");
    fixture.model_material("matt", "", WHITE, 1.0, "");
    fixture
}

/// Returns the picture of the nodes from a camera with these attributes.
fn seen_by(fixture: &Fixture, camera: &str, nodes: &str) -> vizir::Picture {
    let file = fixture.write("own.scene.xml", format!("<Group><Camera {camera}/>{nodes}</Group>"));
    let mut scene = vizir::Scene::open(file).unwrap();
    let view = scene.player().view();
    vizir::Renderer::new(&GPU, &scene, &fixture.settings).unwrap().picture(&mut scene, &view).unwrap()
}

/// A wall, and a square whose shadow from a sun at `ry="45"` falls on its middle.
fn shaded_wall(distance: f64, size: f64) -> String {
    let placement = format!(r#"tx="{0}" tz="{1}" ry="45" sx="{size}" sy="{size}""#, 5.0 * size, 5.0 * size - distance);
    [DARK, &wall("matt", distance), &square("matt", &placement)].concat()
}

#[test]
fn a_camera_sees_without_end_unless_it_states_a_far_plane() {
    for pipeline in ["forward", "deferred", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        for lens in [LENS, ORTHOGRAPHIC] {
            assert_pixel(&seen_by(&fixture, lens, &wall("red", 80_000.0)), MIDDLE, RED);
            assert_pixel(
                &seen_by(&fixture, &format!(r#"{lens} farPlane="1000""#), &wall("red", 1100.0)),
                MIDDLE,
                BACKGROUND,
            );
        }
    }
}

#[test]
fn a_monitor_and_pick_see_without_end_too() {
    let fixture = Fixture::new();
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="cctv"/>"#));
    let behind = format!(r#"<Group ry="180"><Camera outputTex="cctv" {LENS}/>{}</Group>"#, wall("green", 5000.0));
    assert_pixel(&fixture.picture(&(wall("screen", 2.0) + &behind)), MIDDLE, GREEN);
    let reply = run(&mut fixture.engine(&wall("red", 5000.0)), r#"{"cmd": "pick", "x": 32, "y": 32}"#);
    assert!((serde_json::json!(reply)["hit"]["position"][2].as_f64().unwrap() + 5000.0).abs() < 0.01);
}

#[test]
fn endless_land_reaches_the_horizon() {
    let fixture = Fixture::new();
    fixture.write("height.png", HeightMap { size: [2, 2], values: vec![0; 4] }.write());
    fixture.png("color.png", [1, 1], |_, _| [0, 255, 0, 255]);
    let nodes = r#"<Light type="Ambient"/><Light type="Directional" colMult="0"/>
        <Terrain heightmap="height.png" colormap="color.png" periodic="true" ty="-2000" sx="1000" sz="1000"/>"#;
    let picture = fixture.picture(nodes);
    // This row meets the land 128 km away.
    assert_pixel(&picture, [32, 32], GREEN);
    assert_pixel(&picture, [32, 31], BACKGROUND);
}

#[test]
fn a_sun_casts_shadows_at_every_distance_unless_it_states_a_radius() {
    let fixture = fixture_with_matt_material();
    let lit = [0.5f64.sqrt(); 3];
    for (count, distance) in [(4, 20.0), (4, 99.0), (1, 130.0), (4, 420.0), (2, 3000.0), (4, 7000.0), (4, 60_000.0)] {
        let sun = |radius| format!(r#"<Light type="directional" ry="45" shadowMapCount="{count}" {radius}/>"#);
        let nodes = shaded_wall(distance, distance / 10.0);
        let picture = fixture.picture(&(sun("") + &nodes));
        assert_pixel(&picture, MIDDLE, BLACK);
        [LEFT, TOP, BOTTOM].into_iter().for_each(|at| assert_pixel(&picture, at, lit));
        assert_pixel(&fixture.picture(&(sun(r#"radius="5""#) + &nodes)), MIDDLE, lit);
    }
}

#[test]
fn shadows_stay_sharp_under_a_long_or_an_orthographic_lens() {
    let fixture = fixture_with_matt_material();
    let sun = r#"<Light type="directional" ry="45" shadowMapCount="4"/>"#;
    for distance in [60.0, 500.0, 3000.0, 20_000.0] {
        // The wall runs away at a slant, far past both sides of the view, which is 16 m wide there.
        let wall = square("matt", r#"rx="30" sx="4000" sy="4000""#);
        let caster = square("matt", r#"tx="4" tz="4" ry="45" sx="0.6" sy="0.6""#);
        let nodes = format!(r#"{DARK}{sun}<Group tz="-{distance}">{wall}{caster}</Group>"#);
        let edge = 0.8 / distance;
        let long = format!(r#"leftPlane="-{edge}" rightPlane="{edge}" bottomPlane="-{edge}" topPlane="{edge}""#);
        for lens in [&long, ORTHOGRAPHIC] {
            let picture = seen_by(&fixture, lens, &nodes);
            assert_pixel(&picture, MIDDLE, BLACK);
            for at in [[32, 38], [32, 26], [2, 2], [61, 61]] {
                assert_pixel(&picture, at, [0.5f64.sqrt() * 30f64.to_radians().cos(); 3]);
            }
        }
    }
}

#[test]
fn far_cascades_are_drawn_only_if_something_in_view_lies_in_them() {
    let fixture = fixture_with_matt_material();
    let triangles = |radius: &str| {
        let sun = format!(r#"<Light type="directional" ry="45" shadowMapCount="2" {radius}/>"#);
        let (mut scene, mut renderer) = fixture.open(&(sun + &shaded_wall(60.0, 6.0))).unwrap();
        renderer.picture(&mut scene, &View::look_at([0.0; 3], [0.0, 0.0, -1.0])).unwrap();
        renderer.statistics().triangles
    };
    assert_eq!(triangles(""), triangles(r#"radius="100""#));
}

#[test]
fn an_imported_sun_casts_far_shadows() {
    let fixture = fixture_with_matt_material();
    let file = r##"<COLLADA version="1.4.1"><library_lights><light id="sun"><technique_common><directional/>
        </technique_common><extra><technique profile="FCOLLADA"><cast_shadows>1</cast_shadows></technique></extra></light>
        </library_lights><library_visual_scenes><visual_scene id="s"><node><rotate>0 1 0 45</rotate>
        <instance_light url="#sun"/></node></visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#s"/></scene></COLLADA>"##;
    vizir::import(fixture.write("sun.dae", file), fixture.path("sun"), &ImportOptions::default()).unwrap();
    let picture = fixture.picture(&(shaded_wall(700.0, 70.0) + r#"<Reference sceneGraph="sun/sun.scene.xml"/>"#));
    assert_pixel(&picture, MIDDLE, BLACK);
    assert_pixel(&picture, LEFT, [0.5f64.sqrt(); 3]);
}
