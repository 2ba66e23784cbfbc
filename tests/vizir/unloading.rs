//! `unload` frees all that only the unloaded nodes used, and nothing else.

use crate::support::*;
use serde_json::{Value, json};
use vizir::Engine;
use vizir_formats::animation::{Clip, ClipTrack, Sample};

/// Draws a picture, and returns the counts of loaded resources.
fn resource_counts(engine: &mut Engine) -> Value {
    engine.picture().unwrap();
    json!(run(engine, r#"{"cmd": "stats"}"#))["resources"].clone()
}

fn write_clip(fixture: &Fixture, frames: u32) {
    let sample = Sample { rotation: [0.0, 0.0, 0.0, 1.0], translation: [0.0, 0.0, -2.0], scale: [1.0; 3] };
    let tracks = vec![ClipTrack { name: "Arm".into(), samples: vec![sample; frames as usize], ..ClipTrack::default() }];
    fixture.write("swing.anim", Clip { frames, tracks }.write());
}

/// Writes a scene with one of each kind of resource: shader, link, images, geometry, buffer, sky, particles and light.
fn write_subscene(fixture: &Fixture) {
    fixture.write("own.shader", vizir::builtin("shaders/model.shader").unwrap());
    fixture.write("own.geo", square_geometry().write());
    fixture.png("linked.png", [1, 1], |_, _| [0, 255, 0, 255]);
    fixture.png("sky.png", [2, 1], |_, _| [0, 0, 255, 255]);
    fixture.write("link.material.xml", r#"<Material><Sampler name="albedoMap" map="linked.png"/></Material>"#);
    fixture.material("own", r#"link="link.material.xml""#, "own.shader", UNLIT);
    fixture.model_material("sheet", r#"doubleSided="true""#, RED, 1.0, UNLIT);
    fixture.glass("glass", BLUE, 0.5);
    let panorama = r#"<ShaderFlag name="_F02_Panorama"/><Sampler name="panoramaMap" map="sky.png"/>"#;
    fixture.material("sky", "", "builtin:shaders/sky.shader", panorama);
    fixture.write("steam.particle.xml", include_str!("../../formats/tests/samples/v1/steam.particle.xml"));
    fixture.write("dust.compute.xml", include_str!("../../formats/tests/samples/v1/dust.compute.xml"));
    let nodes = [
        square("own", r#"name="Arm" tz="-2""#).replace("square.geo", "own.geo"),
        square("sheet", r#"tx="9" tz="-5""#),
        square("glass", r#"tx="3" tz="-5""#),
        r#"<Mirror tx="-2" tz="-5" width="1" height="1"/><Water ty="-3" width="9" depth="19"/>
        <Sky material="sky.material.xml"/><Light radius="9" fov="90" shadowMapCount="1"/>
        <Emitter material="builtin:materials/smoke.material.xml" particleEffect="steam.particle.xml" maxCount="9"
            respawnCount="1" tz="9"/>
        <Compute computeBuffer="dust.compute.xml" material="red.material.xml" drawType="points" elementsCount="2"
            aabbMinX="-9" aabbMinY="-9" aabbMinZ="-9" aabbMaxX="9" aabbMaxY="9" aabbMaxZ="9"/>"#
            .into(),
    ];
    fixture.write("subscene.scene.xml", format!("<Group>{}</Group>", nodes.concat()));
    write_clip(fixture, 2);
}

fn load(engine: &mut Engine, name: &str) -> Value {
    run(engine, &json!({"cmd": "load", "scene": "subscene.scene.xml", "name": name}).to_string());
    json!(run(engine, &json!({"cmd": "animate", "node": name, "clip": "swing"}).to_string()))["frames"].clone()
}

#[test]
fn all_counts_go_back_and_what_another_copy_uses_stays() {
    for pipeline in ["forward", "deferred", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        write_subscene(&fixture);
        let mut engine = fixture.engine(&wall("red", 9.0));
        let before = resource_counts(&mut engine);
        let picture = engine.picture().unwrap();
        load(&mut engine, "a");
        let with_one = resource_counts(&mut engine);
        // No file can define a resource from memory; `from_memory` tests that count.
        for (name, count) in before.as_object().unwrap().iter().filter(|(name, _)| *name != "defined") {
            assert!(with_one[name].as_u64() > count.as_u64(), "{pipeline}: the subscene brings no {name}");
        }
        load(&mut engine, "b");
        run(&mut engine, r#"{"cmd": "unload", "node": "a"}"#);
        assert_eq!(resource_counts(&mut engine), with_one, "{pipeline}");
        run(&mut engine, r#"{"cmd": "unload", "node": "b"}"#);
        assert_eq!(resource_counts(&mut engine), before, "{pipeline}");
        assert_similar(&engine.picture().unwrap(), &picture, 0, 0);
    }
}

#[test]
fn files_that_changed_meanwhile_are_read_anew() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        write_subscene(&fixture);
        let mut engine = fixture.engine("");
        let material =
            |engine: &mut Engine| json!(run(engine, r#"{"cmd": "pick", "x": 32, "y": 32}"#))["hit"]["material"].clone();
        assert_eq!((load(&mut engine, "a"), material(&mut engine)), (json!(2), json!("own")));
        assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
        run(&mut engine, r#"{"cmd": "unload", "node": "a"}"#);

        fixture.png("linked.png", [1, 1], |_, _| [255; 4]);
        let builtin_shader = vizir::builtin("shaders/model.shader").unwrap();
        fixture.write(
            "own.shader",
            builtin_shader.replace("matDiffuseCol = {1, 1, 1, 1}", "matDiffuseCol = {1, 0, 1, 1}"),
        );
        fixture.material("own", r#"name="New" link="link.material.xml""#, "own.shader", UNLIT);
        write_clip(&fixture, 5);
        assert_eq!((load(&mut engine, "a"), material(&mut engine)), (json!(5), json!("New")));
        assert_pixel(&engine.picture().unwrap(), MIDDLE, [1.0, 0.0, 1.0]);
    }
}
