//! Lamps, light points and emission that come on at dusk.

use crate::support::*;
use serde_json::json;
use vizir::{Engine, Picture};

pub const NOON: &str = "2026-12-09T12:00:00Z";
/// There is no moon.
pub const MIDNIGHT: &str = "2026-12-09T00:00:00Z";

pub fn sky(time: &str, attributes: &str) -> String {
    format!(r#"<Environment time="{time}" latitude="50" longitude="0" timeRate="0" {attributes}/>"#)
}

/// A wall with a red lamp on its left, a green light point in its middle and a blue sign on its right.
fn site(fixture: &Fixture, dusk: bool) -> String {
    fixture.model_material("wall", "", [0.04; 3], 1.0, "");
    fixture.model_material("sign", &format!(r#"dusk="{dusk}""#), BLACK, 1.0, &uniform("matEmissiveCol", &BLUE));
    let lights = format!(
        r#"<Light name="Lamp" tx="-6.25" fov="20" col_R="45" col_G="0" col_B="0" shadowMapCount="1" dusk="{dusk}"/>
        <LightPoints tz="-9" size="1" intensity="1e6" col_R="0" col_B="0" dusk="{dusk}"/>"#
    );
    wall("wall", 10.0) + &square("sign", r#"name="Sign" tx="5.6" tz="-9""#) + &lights
}

/// Whether the lamp, the light point and the sign shine.
fn shining(picture: &Picture) -> [bool; 3] {
    let is_pure = |at, channel: usize| {
        let color = linear(pixel(picture, at));
        color[channel] > 0.5 && color[channel] > 2.0 * color[(channel + 1) % 3]
    };
    [is_pure(LEFT, 0), is_pure(MIDDLE, 1), is_pure(RIGHT, 2)]
}

fn picture_at(engine: &mut Engine, time: &str) -> Picture {
    reply_to(engine, json!({"cmd": "environment", "time": time}));
    engine.picture().unwrap()
}

#[test]
fn what_waits_for_dusk_shines_only_at_night_or_with_no_sky() {
    for fixture in [Fixture::with_small_shadow_maps("forward"), Fixture::with_pipeline("raytrace")] {
        let nodes = site(&fixture, true);
        assert_eq!(shining(&fixture.picture(&nodes)), [true; 3]);
        assert_eq!(shining(&fixture.picture(&(site(&fixture, false) + &sky(NOON, "")))), [true; 3]);

        let mut engine = fixture.engine(&(site(&fixture, true) + &sky(NOON, "")));
        assert_eq!(shining(&engine.picture().unwrap()), [false; 3]);
        assert_eq!(shining(&picture_at(&mut engine, MIDNIGHT)), [true; 3]);
        assert_eq!(shining(&picture_at(&mut engine, NOON)), [false; 3]);
        let late = r#"<LightPoints tz="-8" size="1" intensity="1e6" col_R="0" col_B="0" dusk="true"/>"#;
        reply_to(&mut engine, json!({"cmd": "add", "name": "Late", "xml": late}));
        reply_to(&mut engine, json!({"cmd": "material", "node": "Sign", "uniform": "matEmissiveCol", "value": BLUE}));
        assert_eq!(shining(&engine.picture().unwrap()), [false, false, true]);
    }
}

#[test]
fn by_day_a_lamp_that_waits_for_dusk_draws_no_shadow_map() {
    let fixture = Fixture::with_small_shadow_maps("forward");
    let maps = |dusk| {
        let (mut scene, mut renderer) = fixture.open(&(site(&fixture, dusk) + &sky(NOON, ""))).unwrap();
        let view = scene.player().view();
        renderer.picture(&mut scene, &view).unwrap();
        renderer.statistics().shadow_maps_drawn
    };
    assert_eq!(maps(true) + 1, maps(false));
}

#[test]
fn a_bake_has_no_light_that_waits_for_dusk() {
    let fixture = Fixture::with_small_shadow_maps("forward");
    fixture.model_material("glow", r#"dusk="true""#, BLACK, 1.0, &uniform("matEmissiveCol", &[9.0; 3]));
    let glow = square("glow", r#"tz="1" ry="180" sx="9" sy="9""#);
    let nodes = site(&fixture, true) + &glow + r#"<Light type="ambient" colMult="0.01"/>"#;
    fixture.scene_file(&nodes);
    fixture.vizir("bake set.scene.xml --texel 2 --rays 16");
    let mut engine = fixture.engine(&nodes);
    assert_eq!(shining(&engine.picture().unwrap()), [true; 3]);
    reply_to(&mut engine, json!({"cmd": "set", "node": "Lamp", "visible": false}));
    // The light point's halo adds green there.
    let [red, _, blue] = pixel(&engine.picture().unwrap(), LEFT);
    assert!(red <= 2 && blue <= 2, "{red} and {blue}");
}
