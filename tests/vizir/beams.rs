//! The beams of lamps, against a plain sum along each line of sight, and against the ray tracers.

use crate::{
    dusk::{MIDNIGHT, sky},
    light_points::black_smoke,
    support::*,
};
use glam::{DVec3, dvec3};
use serde_json::json;
use vizir::{Projection, View};

const DENSITY: f64 = 0.05;
const FOG: &str = r#"<Fog density="0.05" col_R="0" col_G="0" col_B="0"/>"#;
/// A lamp 10 m ahead and 8 m up, which shines down.
const LAMP: &str = r#"ty="8" tz="-10" rx="-90" fov="60" hotspot="40" radius="60" attQuadratic="1" colMult="400""#;

fn fixture(pipeline: &str) -> Fixture {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.pipeline = Some(pipeline.into());
    fixture.settings.msaa = 4;
    fixture.model_material("black", "", BLACK, 1.0, UNLIT);
    fixture
}

/// Single scattering of that lamp's light along a pixel's line of sight, to a depth. `share` is what is seen of each point's.
fn scattered<T: Into<f64>>(at: [u32; 2], depth: f64, share: impl Fn(DVec3) -> T) -> Color {
    let direction = sight(at);
    let step = depth / -direction.z / 4000.0;
    let radiance = (0..4000).map(|index| (f64::from(index) + 0.5) * step).map(|t| {
        let (from_lamp, distance) = (t * direction - dvec3(0.0, 8.0, -10.0)).normalize_and_length();
        let [outer, inner] = [30f64, 20.0].map(|angle| angle.to_radians().cos());
        let edge = ((-from_lamp.y - outer) / (inner - outer)).clamp(0.0, 1.0);
        let falloff = (1.0 - (distance / 60.0).powi(2)) / (1.0 + distance * distance);
        let irradiance = 400.0 * std::f64::consts::PI * falloff * edge * edge * (3.0 - 2.0 * edge);
        let forward = 0.51 / (1.49 + 1.4 * from_lamp.dot(direction)).powf(1.5);
        let phase = (0.4 + 0.6 * forward) / (4.0 * std::f64::consts::PI);
        share(t * direction).into() * irradiance * phase * DENSITY * (-DENSITY * t).exp() * step
    });
    [radiance.sum(); 3]
}

#[test]
fn a_beam_has_the_light_of_single_scattering_up_to_the_first_surface() {
    // The board cuts the beam in half on the right.
    let set = wall("black", 40.0) + &square("black", r#"tx="5" tz="-10" sx="5" sy="10""#) + FOG;
    for pipeline in ["deferred", "physical", "raytrace"] {
        let picture = fixture(pipeline).picture(&format!(r#"{set}<Light {LAMP} beam="1"/>"#));
        for (at, depth) in [([29, 20], 40.0), ([24, 45], 40.0), ([35, 20], 10.0), ([40, 45], 10.0), ([5, 20], 40.0)] {
            assert_pixel(&picture, at, scattered(at, depth, |_| true));
        }
        assert!(pixel(&picture, [29, 20])[0] > 100);
    }
    let plain = fixture("forward").picture(&format!("{set}<Light {LAMP}/>"));
    assert_eq!(mean_green(&plain), 0.0, "with no sky, a lamp has a beam only if it asks for one");
}

#[test]
fn a_slab_casts_its_shadow_through_the_beam() {
    let slab = square("black", r#"tx="-5" ty="4" tz="-10" rx="-90" sx="5" sy="3""#);
    let nodes = format!(r#"{}{slab}{FOG}<Light {LAMP} beam="1" shadowMapCount="1"/>"#, wall("black", 40.0));
    for pipeline in ["forward", "raytrace"] {
        let picture = fixture(pipeline).picture(&nodes);
        for at in [[28, 35], [36, 35]] {
            assert_pixel(&picture, at, scattered(at, 40.0, |point| point.x > 0.0));
        }
    }
}

#[test]
fn under_a_sky_beams_come_with_the_fog_and_cost_nothing_on_a_clear_night() {
    let night = |attributes| format!("{}<Light {LAMP} {attributes}/>", sky(MIDNIGHT, ""));
    let physical = fixture("physical");
    let calls = |attributes| {
        let (mut scene, mut renderer) = physical.open(&night(attributes)).unwrap();
        let view = scene.player().view();
        renderer.picture(&mut scene, &view).unwrap();
        renderer.statistics().draw_calls
    };
    assert_eq!(calls(""), calls(r#"beam="0""#));

    let mut paths = fixture("raytrace");
    paths.settings.samples = 2;
    let at = [29, 20];
    for fixture in [physical, paths] {
        let mut engine = fixture.engine(&night(""));
        reply_to(&mut engine, json!({"cmd": "environment", "fog_top": 30, "fog_visibility": 3.912 / DENSITY}));
        let picture = engine.picture().unwrap();
        let added = linear(pixel(&picture, at))[1] - linear(pixel(&picture, [5, 20]))[1];
        let wanted = scattered(at, 40.0, |_| true)[1];
        assert!((added / wanted - 1.0).abs() < 0.05, "{added} for {wanted}");
    }
}

#[test]
fn beams_and_light_points_join_across_two_screens() {
    let slab = square("black", r#"tx="-0.3" ty="4" tz="-10" rx="-90" sx="0.6" sy="0.6""#);
    let point = r#"<LightPoints tx="0.2" ty="-5" tz="-10" intensity="3000" col_G="0"/>"#;
    let nodes = format!(r#"{slab}{point}{FOG}<Light {LAMP} beam="1" shadowMapCount="1"/>"#);
    let [wide, left, right] = [[-45.0, 45.0], [-45.0, 0.0], [0.0, 45.0]].map(|[left, right]| {
        let mut fixture = fixture("forward");
        fixture.settings.size = [if right - left > 45.0 { SIDE } else { SIDE / 2 }, SIDE];
        let frustum = Projection::OffAxis { left, right, bottom: -45.0, top: 45.0 };
        fixture.picture_from(&View::look_at([0.0; 3], [0.0, 0.0, -1.0]).with_projection(frustum).unwrap(), &nodes)
    });
    assert_eq!(pixel(&left, [31, 48])[0], 255, "the point's glare reaches over the edge");
    for at @ [x, y] in (0..SIDE).flat_map(|x| (0..SIDE).map(move |y| [x, y])) {
        assert_pixel_bytes(&wide, at, pixel(if x < SIDE / 2 { &left } else { &right }, [x % (SIDE / 2), y]));
    }
}

#[test]
fn a_mirror_shows_a_beam_behind_the_camera() {
    // The lamp is behind the camera, and its image is where the others have theirs.
    let lamp = LAMP.replace(r#"tz="-10""#, r#"tz="8""#);
    let nodes =
        format!(r#"<Mirror tz="-1" width="4" height="4" col_R="1" col_G="1" col_B="1"/>{FOG}<Light {lamp} beam="1"/>"#);
    let nodes = nodes + &square("black", r#"tz="38" ry="180" sx="60" sy="60""#);
    for pipeline in ["forward", "raytrace"] {
        assert_pixel(&fixture(pipeline).picture(&nodes), [29, 20], scattered([29, 20], 40.0, |_| true));
    }
}

#[test]
fn glass_and_smoke_dim_only_the_part_of_a_beam_that_is_behind_them() {
    for pipeline in ["forward", "physical", "raytrace"] {
        let fixture = fixture(pipeline);
        fixture.glass("windscreen", BLACK, 0.2);
        fixture.glass("pane", BLACK, 0.5);
        // The beam is between depths of about 6 and 14. Smoke cuts through it at the top, and a pane on the right.
        let nodes = [
            format!(r#"{}{FOG}<Light {LAMP} beam="1"/>"#, wall("black", 40.0)),
            wall("windscreen", 0.5),
            square("pane", r#"tx="15" tz="-9" sx="15" sy="15""#),
            black_smoke(&fixture, [0.0, 10.0, -10.5], 20.0, 0.6),
            square("pane", r#"ty="30" tz="-30" sx="30" sy="30""#),
        ];
        let picture = fixture.picture(&nodes.concat());
        let share = |point: DVec3| {
            let past = |depth: f64, is_there: bool, clear: f64| if is_there && -point.z > depth { clear } else { 1.0 };
            0.8 * past(9.0, point.x > 0.0, 0.5) * past(10.5, point.y > 0.0, 0.4)
        };
        for at in [[29, 20], [35, 20], [26, 40], [38, 40]] {
            assert_pixel(&picture, at, scattered(at, 40.0, share));
        }
    }
}

#[test]
fn a_point_lamps_shadows_reach_through_all_faces_of_its_cube() {
    let lamp =
        r#"<Light type="point" tz="-10" radius="30" attQuadratic="1" colMult="60" beam="1" shadowMapCount="1"/>"#;
    let shade = square("black", r#"tx="-1" tz="-10" ry="90" sx="2" sy="2""#);
    let nodes = format!("{}{shade}{FOG}{lamp}", wall("black", 40.0));
    let [drawn, traced] = ["forward", "raytrace"].map(|pipeline| fixture(pipeline).picture(&nodes));
    assert!(green_around(&traced, LEFT) < 0.6 * green_around(&traced, RIGHT));
    for at in [LEFT, RIGHT, TOP, [22, 32], [20, 50]] {
        let [got, wanted] = [&drawn, &traced].map(|picture| green_around(picture, at));
        assert!((got / wanted - 1.0).abs() < 0.06, "{got} for {wanted} at {at:?}");
    }
}

/// The mean of 4 by 4 pixels, which evens out the grain of shadows.
fn green_around(picture: &vizir::Picture, [x, y]: [u32; 2]) -> f64 {
    (0..16).map(|index| linear(pixel(picture, [x - 2 + index % 4, y - 2 + index / 4]))[1]).sum::<f64>() / 16.0
}
