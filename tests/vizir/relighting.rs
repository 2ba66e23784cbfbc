//! Reflection probes under a sky that follows the hour. `bake/sky.rs` has bakes.

use crate::{
    reflection_probes::{PROBE, fixture, room},
    support::*,
};
use serde_json::{Value, json};
use vizir::{Engine, Picture};

pub const SKY: &str = r#"<Environment time="2026-03-18T12:00:00Z" latitude="50" longitude="0" clouds="0"/>"#;
pub const NOON: &str = "2026-03-18T12:00:00Z";
pub const EVENING: &str = "2026-03-18T17:30:00Z";
/// The moon is new.
pub const MIDNIGHT: &str = "2026-03-19T00:00:00Z";

/// Changes the sky, and returns a picture that must have cost no capture.
#[track_caller]
pub fn picture_under(engine: &mut Engine, mut conditions: Value) -> Picture {
    conditions["cmd"] = "environment".into();
    reply_to(engine, conditions.clone());
    let picture = engine.picture().unwrap();
    assert_eq!(engine.statistics().reflection_probes_captured, 0, "{conditions}");
    picture
}

/// The probe, with the exposure of the open.
fn unadapted() -> String {
    PROBE.replace("/>", r#" daylightFactor="1"/>"#)
}

fn green(picture: &Picture) -> f64 {
    linear(pixel(picture, MIDDLE))[1]
}

#[test]
fn a_closed_room_is_lit_by_its_lamps_as_the_hour_switches_and_pales_them_with_no_capture() {
    let fixture = fixture();
    fixture.model_material("glow", r#"dusk="true""#, [0.5; 3], 1.0, &uniform("matEmissiveCol", &[0.2, 0.0, 0.0]));
    let lamp = r#"<Light type="Point" radius="1e4" col_R="0" col_G="0.3" col_B="0" photometricScale="300"/>"#;
    let engine = &mut fixture.engine(&[&room(["glow"; 6]), lamp, &unadapted(), SKY].concat());
    let [red, lit, _] = linear(pixel(&picture_under(engine, json!({"time": MIDNIGHT})), MIDDLE));
    assert!((red / (0.2 * 1.875) - 1.0).abs() < 0.03, "{red}");
    // The lamp gives the middle of a wall 0.15, and the mean of a wall 0.79 of that, which bounces three times.
    assert!((lit / (0.15 * (1.0 + 0.79 * 0.875)) - 1.0).abs() < 0.08, "{lit}");
    let by_day =
        linear(pixel(&picture_under(engine, json!({"time": NOON, "clouds": 1, "visibility": 50_000})), MIDDLE));
    assert!(by_day[0] < 0.002 && by_day[1] < 0.05 * lit, "{by_day:?}");
}

#[test]
fn an_eye_in_a_hall_adapts_to_its_daylight_and_plain_lights_keep_their_strength() {
    for (pipeline, adapts) in [("physical", true), ("raytrace", true), ("forward", false)] {
        let mut fixture = fixture();
        fixture.settings.pipeline = Some(pipeline.into());
        fixture.settings.size = [16; 2];
        fixture.settings.samples = 4;
        fixture.model_material("dark", "", [0.05; 3], 1.0, "");
        fixture.model_material("glow", "", BLACK, 1.0, &uniform("matEmissiveCol", &[0.3; 3]));
        fixture.model_material("pane", r#"class="Translucent""#, BLACK, 0.01, "");
        // Both squares lie outside, beyond the glazed side. That is a sixth of the hall, whose daylight factor is then a third.
        // The narrow box is a cab's.
        let nodes = [
            SKY,
            &square("dark", r#"tx="-100" tz="-100" sx="100" sy="100""#),
            &square("glow", r#"tx="100" tz="-100" sx="100" sy="100""#),
            &room(["black", "black", "black", "black", "black", "pane"]),
            &square("black", r#"name="Load" tz="1.5""#),
            r#"<ReflectionProbe name="Hall" width="8" height="8" depth="8"/>"#,
            r#"<ReflectionProbe name="Cab" width="4" height="8" depth="8"/>"#,
            r#"<ReflectionProbe name="Stated" tx="-3.25" width="8" height="8" depth="8" daylightFactor="0.11"/>"#,
        ];
        let engine = &mut fixture.engine(&nodes.concat());
        // The load now covers the glazed side, nearer than the camera sees.
        reply_to(engine, json!({"cmd": "set", "node": "Load", "position": [0, 0, -0.001]}));
        let [outside, in_cab, in_hall, at_door] = ["", "Cab", "Hall", "Stated"].map(|shown| {
            for node in ["Cab", "Hall", "Stated"] {
                reply_to(engine, json!({"cmd": "set", "node": node, "visible": node == shown}));
            }
            let picture = engine.picture().unwrap();
            [5, 10].map(|x| linear(pixel(&picture, [x, 8]))[1])
        });
        let seen = format!("{pipeline}: {outside:?}, {in_cab:?}, {in_hall:?} and {at_door:?}");
        // An eye adapts only in part. Half way in, a factor of a ninth acts as a third.
        let gain = if adapts { 2.3 } else { 1.0 };
        for (seen_from, gain) in [(in_cab, 1.0), (in_hall, gain), (at_door, gain)] {
            assert!((seen_from[0] / outside[0] / gain - 1.0).abs() < 0.1, "{seen}");
            assert!((seen_from[1] / outside[1] - 1.0).abs() < 0.1, "{seen}");
        }
    }
    let error = Fixture::new().open_error(r#"<ReflectionProbe width="1" height="1" depth="1" daylightFactor="5"/>"#);
    assert_mentions(&error, &["xml:", "daylightFactor", "0.001 to 1"]);
}

#[test]
fn daylight_in_a_room_follows_the_sky_as_the_path_tracer_has_it() {
    let mut fixture = fixture();
    fixture.model_material("grey", "", [0.5; 3], 1.0, "");
    // It is open to the south, behind the camera. A tile in its middle faces the opening, in the shade of the roof.
    let nodes = room(["grey", "grey", "grey", "grey", "", "grey"]) + &square("grey", r#"tz="-1.5" sx="0.2" sy="0.2""#);
    let nodes = nodes + &unadapted() + SKY;
    let engine = &mut fixture.engine(&nodes);
    fixture.settings.pipeline = Some("raytrace".into());
    fixture.settings.samples = 16;
    let traced = &mut fixture.engine(&nodes);
    // The sun shines straight in at noon. At 50 degrees south it stands behind the room.
    for conditions in [
        json!({"time": NOON}),
        json!({"time": NOON, "latitude": -50}),
        json!({"clouds": 1}),
        json!({"time": MIDNIGHT, "latitude": 50, "clouds": 0}),
    ] {
        let pictures = [&mut *engine, traced].map(|it| picture_under(it, conditions.clone()));
        let [got, wanted] = pictures.each_ref().map(green);
        let [mean, wanted_mean] = pictures.each_ref().map(mean_green);
        println!("{conditions}: the tile has {:.2} of its light, and the room {:.2}", got / wanted, mean / wanted_mean);
        assert!((0.75..1.25).contains(&(got / wanted)), "{conditions}: {got} is not {wanted}");
    }
}
