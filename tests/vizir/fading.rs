//! A node's `opacity`, in every pipeline.

use crate::support::*;
use serde_json::json;
use std::time::Duration;
use vizir::{Engine, Picture, Replay};

const PIPELINES: [&str; 4] = ["forward", "deferred", "hdr", "raytrace"];

fn faded(engine: &mut Engine, node: &str, opacity: f64) -> Picture {
    run(engine, &json!({"cmd": "set", "node": node, "opacity": opacity}).to_string());
    engine.picture().unwrap()
}

#[test]
fn a_faded_node_looks_as_glass_of_that_opacity_does() {
    for pipeline in PIPELINES {
        let fixture = Fixture::with_pipeline(pipeline);
        // An opaque material's own alpha means nothing, and one that is tested keeps its holes.
        fixture.model_material("solid", "", RED, 0.1, "");
        fixture.png("half.png", [2, 1], |x, _| [255, 255, 255, 200 * x as u8]);
        let holes = r#"<Sampler name="albedoMap" map="half.png" filter="Nearest"/><ShaderFlag name="_F05_AlphaTest"/>"#;
        fixture.model_material("mesh", "", GREEN, 1.0, holes);
        fixture.model_material("pane", r#"class="Translucent""#, BLUE, 0.5, "");
        for (name, color, opacity) in [("a", RED, 0.3), ("b", GREEN, 0.3), ("c", BLUE, 0.15)] {
            fixture.model_material(name, r#"class="Translucent""#, color, opacity, "");
        }
        let nodes = |[left, middle, right]: [&str; 3], half: &str| {
            let squares = [
                square(left, r#"tx="-2.5" tz="-4""#),
                square(middle, &format!(r#"tz="-4" {half}"#)),
                square(right, r#"tx="2.5" tz="-4""#),
            ];
            format!(
                r#"{}<Group name="Outer"><Group name="Inner">{}</Group></Group>"#,
                wall("white", 9.0),
                squares.concat()
            )
        };
        let mut engine = fixture.engine(&nodes(["solid", "mesh", "pane"], ""));
        let whole = engine.picture().unwrap();
        faded(&mut engine, "Outer", 0.5);
        let glass = fixture.picture(&nodes(["a", "b", "c"], r#"tx="0.5" sx="0.5""#));
        assert_similar(&faded(&mut engine, "Inner", 0.6), &glass, 1, 0);
        assert_similar(&faded(&mut engine, "Inner", 0.0), &fixture.picture(&wall("white", 9.0)), 0, 0);
        faded(&mut engine, "Outer", 1.0);
        assert_similar(&faded(&mut engine, "Inner", 1.0), &whole, 0, 0);
    }
}

#[test]
fn an_authors_opaque_shader_fades_in_either_language() {
    let glsl = "[[VS]]\nuniform mat4 viewProjMat; uniform mat4 worldMat; attribute vec3 vertPos;
        void main() { gl_Position = viewProjMat * worldMat * vec4(vertPos, 1.0); }
        \n[[FS]]\nvoid main() { gl_FragColor = vec4(1.0, 0.0, 0.0, 0.0); }";
    let wgsl = "[[VS]]\n@vertex fn main(@location(0) at: vec3f, @location(8) x: vec4f, @location(9) y: vec4f,
        @location(10) z: vec4f) -> @builtin(position) vec4f {
        return frame.clip_from_world * vec4f(vec4f(at, 1.0) * mat3x4f(x, y, z), 1.0); }
        \n[[FS]]\n@fragment fn main() -> @location(0) vec4f { return vec4f(1.0, 0.0, 0.0, 0.0); }";
    for (language, code) in [("GLSL", glsl), ("WGSL", wgsl)] {
        let fixture = Fixture::new();
        let context = format!("VertexShader = compile {language} VS; PixelShader = compile {language} FS;");
        fixture.write("own.shader", format!("[[FX]]\ncontext OPAQUE {{ {context} }}\n{code}"));
        fixture.material("own", "", "own.shader", "");
        fixture.glass("glass", BLUE, 0.5);
        // The glass intersects the faded node, so only per-pixel sorting gives the right picture.
        let nodes = square("own", r#"name="A" tz="-2" sx="2""#) + &square("glass", r#"tz="-2" ry="30" sx="2""#);
        let picture = faded(&mut fixture.engine(&nodes), "A", 0.25);
        assert_pixel(&picture, [24, 32], over(BACKGROUND, &[(RED, 0.25), (BLUE, 0.5)]));
        assert_pixel(&picture, [40, 32], over(BACKGROUND, &[(BLUE, 0.5), (RED, 0.25)]));
    }
}

#[test]
fn a_shadow_fades_with_its_caster() {
    for pipeline in ["forward", "deferred", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("matte", "", [0.5; 3], 1.0, "");
        // The caster and the lamp are behind the eye.
        let lamp = r#"<Light tz="4" radius="100" fov="120" shadowMapCount="1"/>"#;
        let mut engine = fixture.engine(&(wall("matte", 4.0) + &square("matte", r#"name="A" tz="1""#) + lamp));
        let [dark, part, lit] = [1.0, 0.7, 0.0].map(|opacity| {
            let picture = faded(&mut engine, "A", opacity);
            (0..256).map(|at| linear(pixel(&picture, [24 + at % 16, 24 + at / 16]))[0]).sum::<f64>() / 256.0
        });
        assert!(
            lit > dark + 0.1 && ((lit - part) / (lit - dark) - 0.7).abs() < 0.05,
            "{pipeline}: {dark} {part} {lit}"
        );
    }
}

#[test]
fn fading_in_every_frame_compiles_and_keeps_no_more_and_is_replayed() {
    let fixture = Fixture::new();
    fixture.write("other.scene.xml", square("green", ""));
    let nodes = square("red", r#"name="A" tz="-2""#);
    let mut engine = fixture.engine(&nodes);
    engine.record(fixture.path("run.jsonl")).unwrap();
    let held = |engine: &mut Engine| json!(run(engine, r#"{"cmd": "stats"}"#))["resources"].clone();
    faded(&mut engine, "A", 0.5);
    let first = held(&mut engine);
    for step in 0..100 {
        // Neither the end of a fade nor an unload may drop what the next one needs.
        faded(&mut engine, "A", 1.0 - f64::from(step) / 200.0);
        let now = held(&mut engine);
        assert_eq!([&now["programs"], &now["pipelines"]], [&first["programs"], &first["pipelines"]]);
        assert!(now["materials"].as_u64().unwrap() < 40, "{now}");
        if step == 0 {
            run(&mut engine, r#"{"cmd": "load", "scene": "other.scene.xml"}"#);
            run(&mut engine, r#"{"cmd": "unload", "node": "other"}"#);
            engine.picture().unwrap();
            assert_eq!(held(&mut engine)["pipelines"], first["pipelines"]);
        }
    }
    engine.advance(Duration::from_secs(1));
    let live = faded(&mut engine, "A", 0.25);
    assert_pixel(&live, MIDDLE, over(BACKGROUND, &[(RED, 0.25)]));
    engine.close().unwrap();
    let mut replay = Replay::open(fixture.engine(&nodes), fixture.path("run.jsonl")).unwrap();
    replay.seek(Duration::from_secs(1)).unwrap();
    assert_similar(&replay.engine().picture().unwrap(), &live, 0, 0);

    let error = engine.run(&json!({"cmd": "set", "node": "A", "opacity": 2}).try_into().unwrap()).unwrap_err();
    assert_mentions(&error.to_string(), &["opacity", "0 to 1"]);
}
