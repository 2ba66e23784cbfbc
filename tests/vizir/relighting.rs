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

fn green(picture: &Picture) -> f64 {
    linear(pixel(picture, MIDDLE))[1]
}

#[test]
fn a_closed_room_is_lit_by_its_lamps_as_the_hour_switches_and_pales_them_with_no_capture() {
    let fixture = fixture();
    fixture.model_material("glow", r#"dusk="true""#, [0.5; 3], 1.0, &uniform("matEmissiveCol", &[0.2, 0.0, 0.0]));
    let lamp = r#"<Light type="Point" radius="1e4" col_R="0" col_G="0.3" col_B="0" photometricScale="300"/>"#;
    let engine = &mut fixture.engine(&[&room(["glow"; 6]), lamp, PROBE, SKY].concat());
    let [red, lit, _] = linear(pixel(&picture_under(engine, json!({"time": MIDNIGHT})), MIDDLE));
    assert!((red / (0.2 * 1.875) - 1.0).abs() < 0.03, "{red}");
    // The lamp gives the middle of a wall 0.15, and the mean of a wall 0.79 of that, which bounces three times.
    assert!((lit / (0.15 * (1.0 + 0.79 * 0.875)) - 1.0).abs() < 0.08, "{lit}");
    let by_day =
        linear(pixel(&picture_under(engine, json!({"time": NOON, "clouds": 1, "visibility": 50_000})), MIDDLE));
    assert!(by_day[0] < 0.002 && by_day[1] < 0.05 * lit, "{by_day:?}");
}

#[test]
fn daylight_in_a_room_follows_the_sky_as_the_path_tracer_has_it() {
    let mut fixture = fixture();
    fixture.model_material("grey", "", [0.5; 3], 1.0, "");
    // It is open to the south, behind the camera. A tile in its middle faces the opening, in the shade of the roof.
    let nodes = room(["grey", "grey", "grey", "grey", "", "grey"]) + &square("grey", r#"tz="-1.5" sx="0.2" sy="0.2""#);
    let nodes = nodes + PROBE + SKY;
    let engine = &mut fixture.engine(&nodes);
    fixture.settings.pipeline = Some("raytrace".into());
    fixture.settings.samples = 16;
    let traced = &mut fixture.engine(&nodes);
    // The sun shines straight in at noon, and its bounces are taken as a mean over all directions.
    let (even, sunny) = (0.8..1.25, 0.5..1.0);
    for (conditions, shares) in [
        (json!({"time": NOON}), sunny),
        (json!({"clouds": 1}), even.clone()),
        (json!({"time": MIDNIGHT, "clouds": 0}), even),
    ] {
        let [got, wanted] = [&mut *engine, traced].map(|it| green(&picture_under(it, conditions.clone())));
        println!("{conditions}: {got} for {wanted}");
        assert!(shares.contains(&(got / wanted)), "{conditions}: {got} is not {wanted}");
    }
}
