//! Boxes, cylinders, spheres, lines and arrows, as zones and guides.

use crate::support::*;
use serde_json::{Value, json};
use vizir::{Engine, Scene};

fn distance_along(engine: &mut Engine, origin: [f64; 3], direction: [f64; 3]) -> Option<f64> {
    reply_to(engine, json!({"cmd": "ray", "origin": origin, "direction": direction}))["hit"]["distance"].as_f64()
}

fn shape(mut fields: Value) -> Value {
    fields["cmd"] = "shape".into();
    fields["name"] = "Zone".into();
    fields
}

#[test]
fn a_shape_has_its_stated_measures_and_replaces_the_one_of_its_name() {
    let mut engine = Engine::new(Scene::empty(), None);
    let points = [[0, -2, 0], [0, 2, 0]];
    // How far it reaches along x at y = 0.01 and at y = 1.5, and along y.
    for (fields, reaches) in [
        (json!({"size": [2, 4, 6]}), [1.0, 1.0, 2.0]),
        (json!({"type": "cylinder", "radius": 3, "height": 5}), [3.0, 3.0, 2.5]),
        (json!({"type": "sphere", "radius": 2.5}), [2.5, 2.0, 2.5]),
        (json!({"type": "line", "points": points, "thickness": 0.2}), [0.1, 0.1, 2.0]),
        (json!({"type": "arrow", "points": points, "thickness": 0.2}), [0.1, 0.175, 2.0]),
    ] {
        reply_to(&mut engine, shape(fields.clone()));
        let rays = [
            ([10.0, 0.01, 0.0], [-1.0, 0.0, 0.0]),
            ([10.0, 1.5, 0.0], [-1.0, 0.0, 0.0]),
            ([1e-4, 10.0, 0.0], [0.0, -1.0, 0.0]),
        ];
        for ((origin, direction), wanted) in rays.into_iter().zip(reaches) {
            let got = 10.0 - distance_along(&mut engine, origin, direction).unwrap();
            assert!((got - wanted).abs() < 0.01, "{fields} reaches {got}, not {wanted}");
        }
        assert_eq!(reply_to(&mut engine, json!({"cmd": "stats"}))["nodes"], 2);
    }
    run(&mut engine, r#"{"cmd": "remove", "node": "Zone"}"#);
    assert_eq!(distance_along(&mut engine, [10.0, 0.0, 0.0], [-1.0, 0.0, 0.0]), None);
}

#[test]
fn a_wrong_shape_is_refused_and_changes_nothing() {
    let mut engine = Engine::new(Scene::empty(), None);
    run(&mut engine, r#"{"cmd": "add", "name": "Crane"}"#);
    let before = engine.snapshot().unwrap();
    for (command, words) in [
        (shape(json!({"size": [1, 0, 1]})), "height is 0, and must be 0.0001 to"),
        (shape(json!({"radius": 1})), "type box has no radius"),
        (shape(json!({"type": "arrow"})), "2 to 4096"),
        (shape(json!({"opacity": 2})), "must be 0 to 1"),
        (shape(json!({"parent": "Hook"})), "no node is named"),
        (shape(json!({"rotation": [0, 0, 0, 0]})), "no length"),
        (json!({"cmd": "shape", "name": "Crane"}), "is a <Group>"),
    ] {
        assert_mentions(&engine.run(&command.to_string().parse().unwrap()).unwrap_err().to_string(), &[words]);
    }
    assert_eq!(engine.snapshot().unwrap(), before);
}

#[test]
fn a_translucent_zone_is_blended_from_outside_and_from_inside_and_shows_in_the_dark() {
    for pipeline in ["forward", "raytrace"] {
        let mut engine = Fixture::with_pipeline(pipeline)
            .engine(&format!(r#"{DARK}<Light type="Directional" colMult="0"/>{}"#, wall("blue", 20.0)));
        let glow = ([0.5, 0.0, 0.0], 0.25);
        for (z, layers) in [(-5, &[glow, glow][..]), (0, &[glow])] {
            reply_to(
                &mut engine,
                shape(json!({"size": [2, 2, 2], "position": [0, 0, z], "color": RED, "opacity": 0.25})),
            );
            assert_pixel(&engine.picture().unwrap(), MIDDLE, over(BLUE, layers));
        }
        let points = [[-1, 0, -2], [1, 0, -2]];
        reply_to(&mut engine, shape(json!({"type": "line", "points": points, "thickness": 0.5, "color": GREEN})));
        assert_pixel(&engine.picture().unwrap(), MIDDLE, [0.0, 0.5, 0.0]);
    }
}
