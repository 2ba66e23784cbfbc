//! The shadow cache's static casters: what moving casters and monitors cost, and that the picture stays as it is.

use crate::{
    shadows::{PHYSICAL, busy_scene, fixture, uncached_fixture},
    support::*,
};
use serde_json::json;
use vizir::Engine;

/// Draws a picture, and returns how many shadow maps were drawn in full and how many were restored.
fn maps_of_picture(engine: &mut Engine) -> [usize; 2] {
    engine.picture().unwrap();
    [engine.statistics().shadow_maps_drawn, engine.statistics().shadow_maps_restored]
}

fn move_cart(engine: &mut Engine, x: f64) {
    reply_to(engine, json!({"cmd": "set", "node": "Cart", "position": [x, 0, -3]}));
}

/// A wall, a cart and a hundred crates that only their shadows show.
fn yard(light: &str) -> String {
    let crate_at =
        |index| square("matt", &format!(r#"tx="{}" ty="1" tz="-3" sx="0.1" sy="0.1""#, 0.02 * f64::from(index)));
    let crates = (0..100).map(crate_at).collect::<String>().replace("<Mesh ", r#"<Mesh seenByCameras="false" "#);
    [light, &wall("matt", 4.0), &crates, &square("matt", r#"name="Cart" tz="-3" sx="0.3" sy="0.3""#)].concat()
}

#[test]
fn a_cart_under_a_lamp_draws_only_itself_until_it_has_rested() {
    let mut fixture = fixture(64, &[]);
    fixture.settings.size = [16; 2];
    let engine = &mut fixture.engine(&yard(r#"<Light type="spot" fov="100" radius="9" shadowMapCount="1"/>"#));
    engine.picture().unwrap();
    assert_eq!(maps_of_picture(engine), [0, 0]);
    let without_shadows = engine.statistics().triangles;
    for (step, maps) in [[1, 0], [1, 0], [0, 1], [0, 1]].into_iter().enumerate() {
        move_cart(engine, 0.1 * step as f64 + 0.1);
        assert_eq!(maps_of_picture(engine), maps, "step {step}");
    }
    assert_eq!(engine.statistics().triangles, without_shadows + 2);

    // It is static again, and must leave no shadow behind.
    let before = engine.picture().unwrap();
    (0..260).for_each(|_| assert_eq!(maps_of_picture(engine), [0, 0]));
    for (x, maps) in [(-1.0, [1, 0]), (-0.5, [1, 0]), (0.4, [0, 1])] {
        move_cart(engine, x);
        assert_eq!(maps_of_picture(engine), maps, "at {x}");
    }
    assert_similar(&engine.picture().unwrap(), &before, 0, 0);
}

#[test]
fn a_monitor_leaves_the_cascades_in_the_cache_and_shares_a_lamps_map() {
    let fixture = fixture(64, &[]);
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="cctv"/>"#));
    fixture.write("height.png", vizir_formats::texture::HeightMap { size: [8, 8], values: vec![0; 64] }.write());
    let monitor = square("screen", r#"tx="-0.8" ty="0.8" tz="-1" sx="0.2" sy="0.2""#)
        + &format!(r#"<Camera outputTex="cctv" outputHeight="16" tx="1" {LENS}/>"#);
    let sun = r#"<Light type="directional" ry="30" radius="12" shadowMapCount="2"/><Terrain heightmap="height.png" tz="-3"/>"#;
    let engine = &mut fixture.engine(&(yard(sun) + &monitor));
    let first = engine.picture().unwrap();
    engine.picture().unwrap();
    assert_eq!(maps_of_picture(engine), [0, 4]);
    assert_similar(&engine.picture().unwrap(), &first, 0, 0);

    let engine = &mut fixture.engine(&(yard(r#"<Light type="spot" radius="9" shadowMapCount="1"/>"#) + &monitor));
    assert_eq!(maps_of_picture(engine), [1, 0]);
}

#[test]
fn a_view_and_its_reflections_keep_no_more_than_16_pages_between_them() {
    let mirror =
        |index| format!(r#"<Mirror width="0.3" height="0.3" tx="{0}" tz="-2" ry="{0}"/>"#, 0.4 * f64::from(index));
    let mirrors: String = (-2..=2).map(mirror).collect();
    let sun = r#"<Light type="directional" ry="30" radius="12" shadowMapCount="4"/>"#;
    let fixture = fixture(64, &[]);
    let engine =
        &mut fixture.engine(&[yard(sun), mirrors, square("matt", r#"tz="9" sx="30" sy="30" ry="180""#)].concat());
    let maps = [0.1, 0.2, 0.3, 0.4].map(|x| {
        move_cart(engine, x);
        maps_of_picture(engine)
    });
    let [drawn, restored] = maps[3];
    assert!(drawn > 0 && restored == 16, "{maps:?}");
}

#[test]
fn restored_maps_change_no_picture() {
    let fixtures = [fixture(128, &PHYSICAL), uncached_fixture()];
    let mut engines = fixtures.each_ref().map(busy_scene);
    let cctv =
        format!(r#"<Group><Camera outputTex="cctv" tz="9" {LENS}/>{}</Group>"#, square("screen", r#"tx="3" tz="-4""#));
    let mut restored = 0;
    for step in 0..20 {
        let at = 0.05 * f64::from(step);
        let mut edits = vec![
            json!({"cmd": "set", "node": "Box", "position": [4.0 * at - 2.0, at, -6.5]}),
            json!({"cmd": "set", "node": "J0", "position": [at, 0, 0]}),
            json!({"cmd": "morph", "node": "Sail", "target": "wide", "weight": at}),
            json!({"cmd": "set", "node": "Pane", "position": [at, 5, -6.5]}),
        ];
        edits.extend(match step {
            0 => Some(json!({"cmd": "remove", "node": "Flag"})),
            4 => Some(json!({"cmd": "set", "node": "Guard", "visible": false})),
            7 => Some(json!({"cmd": "add", "name": "Cctv", "xml": cctv})),
            11 => Some(json!({"cmd": "terrain_set", "node": "Land", "at": [3, 3], "heights": [[0.9]]})),
            14 => Some(json!({"cmd": "add", "name": "Extra", "xml": square("matt", ""), "position": [1, 1, -7]})),
            17 => Some(json!({"cmd": "set", "node": "Guard", "visible": true})),
            _ => None,
        });
        let [cached, uncached] = engines.each_mut().map(|engine| {
            edits.iter().for_each(|edit| _ = reply_to(engine, edit.clone()));
            engine.picture().unwrap()
        });
        println!("step {step}");
        assert_similar(&cached, &uncached, 0, 0);
        restored += engines[0].statistics().shadow_maps_restored;
        assert_eq!(engines[1].statistics().shadow_maps_restored, 0);
    }
    assert!(restored > 60, "{restored}");
}
