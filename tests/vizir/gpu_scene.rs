//! The renderer's copy of the scene: its work follows what changes, and its pictures follow the state alone.

use crate::support::*;
use serde_json::{Value, json};
use vizir::Engine;
use vizir_formats::geometry::Geometry;

/// Returns how many instances and boxes the renderer updates for each of a fixed run of commands, in a scene of `count`
/// rigid squares and a tenth as many skinned ones.
fn updates_per_command(count: usize) -> Vec<usize> {
    let fixture = Fixture::new();
    let identity = glam::Mat4::IDENTITY.to_cols_array();
    let skinned = Geometry {
        joints: vec![identity; 2],
        joint_indices: vec![[1, 0, 0, 0]; 4],
        weights: vec![[u16::MAX, 0, 0, 0]; 4],
        ..square_geometry()
    };
    fixture.write("skinned.geo", skinned.write());
    let rigid = |index| square("red", &format!(r#"name="Part{index}" tx="{}" tz="-5""#, 3 * index));
    let person = |index| {
        let joint = format!(r#"<Joint name="Arm{index}" jointIndex="1"/>"#);
        format!(r#"<Model geometry="skinned.geo" tx="{}" tz="-9">{}{joint}</Model>"#, 3 * index, mesh("blue", ""))
    };
    let mut engine = fixture.engine(&(0..count).map(rigid).chain((0..count / 10).map(person)).collect::<String>());
    engine.picture().unwrap();
    let commands = [
        json!({"cmd": "stats"}),
        json!({"cmd": "set", "node": "Part1", "position": [1, 0, -4]}),
        json!({"cmd": "set", "node": "Arm1", "position": [0, 1, 0]}),
        json!({"cmd": "highlight", "node": "Part2"}),
        json!({"cmd": "add", "name": "New", "xml": square("green", r#"tz="-3""#)}),
        json!({"cmd": "remove", "node": "Part3"}),
    ];
    let updates = |command: &Value| {
        run(&mut engine, &command.to_string());
        engine.picture().unwrap();
        engine.statistics().scene_updates
    };
    commands.iter().map(updates).collect()
}

#[test]
fn a_change_costs_the_same_in_a_scene_of_any_size() {
    for count in [100, 4000] {
        let updates = updates_per_command(count);
        assert_eq!(updates[0], 0, "a scene of {count} at rest");
        // The few that it takes are the instance itself, and a box on each level above it.
        assert!(updates[1..].iter().all(|updates| (1..=12).contains(updates)), "{count}: {updates:?}");
    }
}

/// Asserts that a renderer which has never seen the engine's history draws the same picture.
#[track_caller]
fn assert_history_does_not_show(engine: &mut Engine) {
    let with_history = engine.picture().unwrap();
    engine.set_gpu(&GPU).unwrap();
    assert_similar(&with_history, &engine.picture().unwrap(), 0, 0);
}

#[test]
fn a_material_that_is_loaded_again_is_drawn_in_the_order_of_its_new_node() {
    let fixture = Fixture::new();
    let mut engine = fixture.engine(&(square("red", r#"name="Old" tz="-3""#) + &square("green", r#"tz="-3""#)));
    assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
    // Red stays loaded throughout, and so keeps its place in every table.
    run(&mut engine, &json!({"cmd": "add", "name": "New", "xml": square("red", r#"tz="-3""#)}).to_string());
    assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
    run(&mut engine, r#"{"cmd": "remove", "node": "Old"}"#);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, RED);
    assert_history_does_not_show(&mut engine);
}

#[test]
fn ties_in_depth_do_not_depend_on_the_order_of_loading() {
    let fixture = Fixture::new();
    fixture.glass("amber", [1.0, 0.5, 0.0], 0.6);
    fixture.glass("cyan", [0.0, 1.0, 1.0], 0.6);
    let materials = ["red", "green", "blue", "white", "amber", "cyan"];
    let mut engine = fixture.engine("");
    let mut random = fastrand::Rng::with_seed(7);
    let mut names: Vec<String> = Vec::new();
    for step in 1..=60 {
        let index = random.usize(..names.len().max(1));
        let command = match random.u8(..5) {
            0 if !names.is_empty() => json!({"cmd": "remove", "node": names.swap_remove(index)}),
            1 if !names.is_empty() => json!({"cmd": "highlight", "node": names[index]}),
            _ => {
                // All lie in one plane, and overlap.
                let place = format!(r#"tx="{}" ty="{}" tz="-4""#, random.i8(-2..=2), random.i8(-2..=2));
                names.push(format!("Square{step}"));
                json!({"cmd": "add", "name": names.last(), "xml": square(random.choice(materials).unwrap(), &place)})
            }
        };
        run(&mut engine, &command.to_string());
        engine.picture().unwrap();
        if step % 20 == 0 {
            assert_history_does_not_show(&mut engine);
        }
    }
}

#[test]
fn a_change_of_device_that_fails_leaves_the_scene_its_materials() {
    let fixture = Fixture::new();
    let mut engine = fixture.engine(&square("red", r#"name="Part" tz="-3""#));
    fixture.write("red.material.xml", "<Material");
    assert!(engine.set_gpu(&GPU).is_err());
    run(&mut engine, r#"{"cmd": "material", "node": "Part", "uniform": "matDiffuseCol", "value": [0, 1, 0]}"#);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
}
