//! Light in true cd/m², far from the range of half floats, looks as it does near 1.

use crate::{
    physical::{metallic_roughness, write_map},
    support::*,
};
use vizir::Picture;

/// Draws a scene in which all light is `scale` times as strong, at an exposure that undoes that.
fn picture(scale: f64, extra: &str) -> Picture {
    let mut fixture = Fixture::with_pipeline("physical");
    fixture.settings.exposure = Some(1.0 / scale);
    write_map(&fixture, "day.hdr", 32, |direction| {
        [0.3, 0.4, 0.5].map(|light| scale.max(1.0) * light * (1.2 + direction.y))
    });
    fixture.model_material("grey", "", [0.6; 3], 1.0, "");
    fixture.model_material("steel", "", [0.9; 3], 1.0, &metallic_roughness(1.0, 0.2));
    fixture.model_material("lamp", "", BLACK, 1.0, &uniform("matEmissiveCol", &[20.0 * scale, 10.0 * scale, 0.0]));
    fixture.model_material("pane", r#"class="Translucent""#, [0.2, 0.9, 0.2], 0.5, "");
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="feed"/>"#));
    let [intensity, sun, fog] = [scale.min(1.0), 0.5 * scale, 0.2 * scale];
    let nodes = [
        &format!(
            r#"<Environment map="day.hdr" intensity="{intensity}"/><Light type="directional" rx="-50" colMult="{sun}"/>"#
        ),
        &format!(r#"<Fog density="0.01" col_R="{fog}" col_G="{fog}" col_B="{fog}"/>"#),
        &square("grey", r#"ty="-1.5" tz="-4" rx="-90" sx="4" sy="3""#),
        &square("steel", r#"tx="-2.5" ty="-0.5" tz="-4" ry="30""#),
        &square("pane", r#"ty="-0.5" tz="-3.5" sx="0.7""#),
        &square("lamp", r#"ty="2.5" tz="-4" sx="0.2" sy="0.2""#),
        extra,
    ];
    fixture.picture(&nodes.concat())
}

#[test]
fn a_map_of_daylight_or_starlight_in_true_units_looks_as_one_near_1() {
    let reflectors = r#"<Mirror tx="2.5" tz="-4" ry="-40" width="2" height="2"/>
        <ReflectionProbe tx="-2.5" tz="-4" width="3" height="4" depth="3" eyeZ="1"/>"#;
    let wanted = picture(1.0, reflectors);
    for scale in [1e5, 1e-6] {
        assert_similar(&picture(scale, reflectors), &wanted, 2, 0);
    }
}

#[test]
fn a_monitor_is_pre_exposed_once() {
    let camera = format!(r#"<Camera ry="180" outputTex="feed" outputHeight="16" {LENS}/>"#);
    let monitor = square("screen", r#"tx="2.5" tz="-4""#) + &camera;
    assert_similar(&picture(3e4, &monitor), &picture(1.0, &monitor), 2, 0);
}
