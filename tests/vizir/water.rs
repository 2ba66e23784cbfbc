//! `<Water>`: its waves, as rays find them, and its reflections.

use crate::support::*;
use glam::DVec3;
use serde_json::{Value, json};
use vizir::{Engine, Projection, Scene, View};

const SKY: &str = r#"<Environment time="2026-06-21T12:00:00Z" latitude="50" longitude="0"/>"#;

fn without_renderer(nodes: &str) -> Engine {
    Engine::new(Scene::open(Fixture::new().scene_file(nodes)).unwrap(), None)
}

fn hit(engine: &mut Engine, origin: [f64; 3], direction: [f64; 3]) -> Value {
    reply_to(engine, json!({"cmd": "ray", "origin": origin, "direction": direction}))["hit"].clone()
}

fn height(engine: &mut Engine, x: f64, z: f64) -> f64 {
    vector(&hit(engine, [x, 50.0, z], [0.0, -1.0, 0.0])["position"])[1]
}

fn step(engine: &mut Engine, seconds: f64) {
    reply_to(engine, json!({"cmd": "step", "seconds": seconds}));
}

#[test]
fn still_water_answers_rays_at_its_level_and_within_its_scaled_sides() {
    let mut engine = without_renderer(r#"<Water name="Pond" ty="-2" sx="3" width="4" depth="6" windX="0" swell="0"/>"#);
    let found = hit(&mut engine, [5.9, 1.0, 2.9], [0.0, -1.0, 0.0]);
    assert_eq!(found["node"], "Pond");
    assert_near(vector(&found["position"]), [5.9, -2.0, 2.9]);
    assert_near(vector(&found["normal"]), [0.0, 1.0, 0.0]);
    assert_near(vector(&hit(&mut engine, [0.0, -5.0, 0.0], [1.0, 1.0, 0.0])["position"]), [3.0, -2.0, 0.0]);
    assert!(hit(&mut engine, [6.1, 1.0, 0.0], [0.0, -1.0, 0.0]).is_null());
    assert!(hit(&mut engine, [0.0, 1.0, 3.1], [0.0, -1.0, 0.0]).is_null());
    run(&mut engine, r#"{"cmd":"set","node":"Pond","visible":false}"#);
    assert!(hit(&mut engine, [0.0, 1.0, 0.0], [0.0, -1.0, 0.0]).is_null());
}

#[test]
fn waves_are_as_high_as_wind_and_fetch_make_them() {
    // JONSWAP's significant height is 0.0016 U sqrt(F / g).
    let of_wind = |speed: f64, fetch: f64| 0.0016 * speed * (fetch / 9.81).sqrt();
    for (attributes, wanted) in [
        (r#"windX="10" fetch="2000" swell="0""#, of_wind(10.0, 2000.0)),
        (r#"windX="0" windZ="-15" fetch="20000" swell="0""#, of_wind(15.0, 20000.0)),
        (r#"windX="0" swell="0.5""#, 0.5),
    ] {
        let mut engine = without_renderer(&format!(r#"<Water width="9000" depth="9000" {attributes}/>"#));
        let square =
            |index: i32| height(&mut engine, f64::from(index % 20) * 37.1, f64::from(index / 20) * 41.3).powi(2);
        let significant = 4.0 * ((0..400).map(square).sum::<f64>() / 400.0).sqrt();
        assert!((0.7..1.3).contains(&(significant / wanted)), "{significant} m with {attributes}, not {wanted}");
    }
}

#[test]
fn a_slanting_ray_stops_at_the_first_wave_in_its_way() {
    let mut engine =
        without_renderer(r#"<Water sy="5" sx="2" ry="30" width="900" depth="900" windX="12" fetch="9000"/>"#);
    for index in 0..6 {
        let origin = DVec3::new(f64::from(index) * 7.0, 2.0, 0.0);
        let direction = DVec3::new(1.0, -0.02 * f64::from(1 + index * index), 0.3).normalize();
        let found = hit(&mut engine, origin.into(), direction.into());
        let [x, y, z] = vector(&found["position"]);
        assert!((height(&mut engine, x, z) - y).abs() < 1e-3);
        let slopes = [height(&mut engine, x + 1e-5, z), height(&mut engine, x, z + 1e-5)];
        let level = height(&mut engine, x, z);
        let normal = DVec3::new(level - slopes[0], 1e-5, level - slopes[1]).normalize();
        assert!(normal.dot(vector(&found["normal"]).into()).abs() > 0.9999);
        for earlier in (1..40).map(|part| origin.lerp(DVec3::new(x, y, z), 1.0 - f64::from(part) / 200.0)) {
            assert!(earlier.y > height(&mut engine, earlier.x, earlier.z) - 1e-3);
        }
    }
}

#[test]
fn waves_follow_the_skys_wind_with_no_step_however_late_it_changes() {
    let mut engine = without_renderer(&format!(r#"{SKY}<Water width="2000" depth="2000" swell="0"/>"#));
    step(&mut engine, 100_000.0);
    assert_eq!(height(&mut engine, 3.0, 4.0), 0.0);
    let mut heights = vec![0.0];
    for wind in [[10, 0, 0], [-4, 0, 9]] {
        reply_to(&mut engine, json!({"cmd": "environment", "wind": wind, "fade": 2}));
        for _ in 0..200 {
            step(&mut engine, 0.01);
            heights.push(height(&mut engine, 3.0, 4.0));
        }
    }
    assert!(heights.iter().any(|height| height.abs() > 0.03));
    assert!(heights.array_windows().all(|[before, after]| (after - before).abs() < 0.01), "{heights:?}");
}

#[test]
fn still_water_mirrors_by_fresnels_law_over_its_body_colour() {
    // The wall goes on below the water, where it is green.
    let nodes = [
        r#"<Water ty="-1" width="90" depth="90" windX="0" swell="0" col_R="0" col_G="0" col_B="0.2"/>"#,
        r#"<Light type="ambient" col_R="1" col_G="1" col_B="1"/>"#,
        BLACK_SUN,
        &square("red", r#"ty="29" tz="-20" sx="40" sy="30""#),
        &square("green", r#"ty="-31" tz="-19" sx="40" sy="30""#),
    ];
    for pipeline in SHADING_PIPELINES {
        let picture = Fixture::with_pipeline(pipeline).picture(&nodes.concat());
        for at in [[32, 37], [10, 44], [40, 60]] {
            let fresnel = 0.02 + 0.98 * (1.0 + sight(at).y).powi(5);
            assert_pixel(&picture, at, [fresnel, 0.0, 0.2 * (1.0 - fresnel)]);
        }
    }
}

#[test]
fn waves_are_drawn_where_the_ray_tracer_has_them_and_stand_still_in_the_distance() {
    let sea = r#"<Water ty="-2" width="9000" depth="9000" windX="7" windZ="5" fetch="5000"/>
        <Sky material="builtin:materials/sky.material.xml"/><Light type="ambient"/>"#;
    let nodes = format!(r#"<Group tx="6e6">{sea}{}</Group>"#, square("red", r#"tz="-7" sy="3""#));
    let view = View::look_at([6e6, 0.0, 0.0], [6e6, 0.0, -1.0]);
    let [drawn, traced] = ["forward", "raytrace"].map(|pipeline| {
        let (mut scene, mut renderer) = Fixture::with_pipeline(pipeline).open(&nodes).unwrap();
        [9000.0, 9000.5].map(|time| renderer.picture(&mut scene, &view.clone().with_time(time)).unwrap())
    });
    assert_similar(&drawn[0], &traced[0], 30, 60);
    assert!(count_differing(&drawn[0], &drawn[1], 30) > 120);
    // In these rows a pixel is longer than any wave.
    for at in (0..SIDE).flat_map(|x| [[x, 32], [x, 33]]) {
        assert_pixel_bytes(&drawn[1], at, pixel(&drawn[0], at));
    }
}

#[test]
fn two_screens_show_the_water_and_a_mirror_as_one_picture_does() {
    let fixture = Fixture::new();
    let nodes = [
        r#"<Water ty="-2" width="900" depth="900"/><Sky material="builtin:materials/sky.material.xml"/>"#,
        r#"<Mirror tx="0.3" ty="1.5" tz="-3" ry="15" width="3" height="1"/>"#,
        &square("red", r#"tx="1" tz="-12" sy="3""#),
        &square("green", r#"tx="4" ty="4" tz="3" ry="180""#),
    ];
    let (mut scene, mut renderer) = fixture.open(&nodes.concat()).unwrap();
    let mut draw = |[left, right]: [f64; 2], width: u32| {
        let lens = Projection::OffAxis { left, right, bottom: -45.0, top: 45.0 };
        let view = View::look_at([0.0; 3], [0.0, 0.0, -1.0]).with_projection(lens).unwrap();
        renderer.resize(&scene, [width, 128]).unwrap();
        renderer.picture(&mut scene, &view).unwrap()
    };
    let whole = draw([-45.0, 45.0], 128);
    let halves = [draw([-45.0, 0.0], 64), draw([0.0, 45.0], 64)];
    for [x, y] in (56..72).flat_map(|x| (0..128).map(move |y| [x, y])) {
        let [joined, wanted] = [pixel(&halves[x as usize / 64], [x % 64, y]), pixel(&whole, [x, y])];
        assert!(
            (0..3).all(|channel| joined[channel].abs_diff(wanted[channel]) <= 8),
            "{joined:?} {wanted:?} at {x}, {y}"
        );
    }
}

#[test]
fn wrong_water_is_refused_with_its_line_and_range() {
    let fixture = Fixture::new();
    for (attributes, words) in [
        (r#"width="1" height="1""#, &["depth"][..]),
        (r#"width="1" depth="1" fetch="0""#, &["fetch is 0", "1 to 100000"]),
        (r#"width="1" depth="1" swell="3""#, &["swell is 3", "0 to 1"]),
        (r#"width="1" depth="1" windZ="1e9""#, &["windZ", "-100 to 100"]),
    ] {
        let error = Scene::open(fixture.scene_file(&format!("<Water {attributes}/>"))).unwrap_err().to_string();
        assert_mentions(&error, &[words, &["set.scene.xml:2"]].concat());
    }
}
