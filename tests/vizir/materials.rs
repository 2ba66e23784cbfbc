//! All readers of a material see the same links, overrides and files.

use crate::support::*;
use serde_json::{Value, json};
use vizir::{Engine, ErrorKind, Renderer, Replay, Reply, Scene};

const PIPELINES: [&str; 2] = ["forward", "raytrace"];
const MODEL_SHADER: &str = "builtin:shaders/model.shader";

/// A pane whose file says that it is solid red, and whose link's link makes it blue with an opacity of 0.4.
fn linked_pane(fixture: &Fixture) -> String {
    fixture.png("dirt.png", [1, 1], |_, _| [255; 4]);
    let glass = r#"<Uniform name="matDiffuseCol" c="1" d="0.4"/><Sampler name="albedoMap" map="dirt.png"/>"#;
    fixture.write("glass.material.xml", format!("<Material>{glass}</Material>"));
    fixture.write("between.material.xml", r#"<Material link="glass.material.xml"/>"#);
    let own = format!(r#"{UNLIT}<Sampler name="albedoMap" map="hidden by the link.png"/>"#);
    fixture.model_material(
        "pane",
        r#"name="Pane glass" class="Translucent" link="between.material.xml""#,
        RED,
        1.0,
        &own,
    );
    square("pane", r#"name="Pane" tz="-2""#)
}

/// Where a ray straight ahead hits.
fn hit(engine: &mut Engine) -> vizir::Hit {
    match run(engine, r#"{"cmd": "ray", "origin": [0.1, 0, 0], "direction": [0, 0, -1]}"#) {
        Reply::Ray { hit: Some(hit), .. } => hit,
        other => panic!("{other:?}"),
    }
}

fn material_hit(engine: &mut Engine) -> Value {
    json!(hit(engine))["material"].clone()
}

#[test]
fn info_and_rays_follow_links() {
    let fixture = Fixture::new();
    let scene = Scene::open(fixture.scene_file(&linked_pane(&fixture))).unwrap();
    let info = scene.info().unwrap().materials.remove(0);
    assert_eq!((info.opacity, info.textures), (0.4, vec!["dirt.png".to_owned()]));
    assert_eq!(hit(&mut Engine::new(scene, None)).color, [0.0, 0.0, 1.0, 0.4]);
}

#[test]
fn a_highlight_and_a_set_value_beat_a_link_and_keep_its_opacity() {
    for pipeline in PIPELINES {
        let fixture = Fixture::with_pipeline(pipeline);
        let mut engine = fixture.engine(&linked_pane(&fixture));
        let mut expect = |command: Value, color: Color, opacity: f64| {
            run(&mut engine, &command.to_string());
            assert_pixel(&engine.picture().unwrap(), MIDDLE, over(BACKGROUND, &[(color, opacity)]));
            assert_eq!(hit(&mut engine).color[3], opacity as f32, "after {command}");
        };
        let set_diffuse = |key: &str, target: &str, value: Value| json!({"cmd": "material", key: target, "uniform": "matDiffuseCol", "value": value});
        let highlight = |on: bool| json!({"cmd": "highlight", "node": "Pane", "color": [0, 1, 0], "on": on});
        expect(highlight(true), GREEN, 0.4);
        expect(highlight(false), BLUE, 0.4);
        expect(set_diffuse("material", "Pane glass", json!([1, 1, 1])), WHITE, 0.4);
        expect(set_diffuse("node", "Pane", json!([1, 0, 0, 0.75])), RED, 0.75);
        expect(highlight(true), GREEN, 0.75);
    }
}

#[test]
fn a_circle_of_links_is_refused_by_every_reader() {
    let mut fixture = Fixture::new();
    fixture.material("a", r#"link="b.material.xml""#, MODEL_SHADER, "");
    fixture.material("b", r#"link="a.material.xml""#, MODEL_SHADER, "");
    let nodes = r#"<Light type="Ambient"/>"#.to_owned() + &wall("a", 2.0);
    let file = fixture.scene_file(&nodes);
    let mut errors = vec![
        Scene::open(&file).unwrap().info().unwrap_err(),
        vizir::bake(&file, &[], &Default::default(), |_| true).unwrap_err(),
    ];
    for pipeline in PIPELINES {
        fixture.settings.pipeline = Some(pipeline.into());
        errors.push(fixture.open(&nodes).unwrap_err());
    }
    for error in errors {
        assert_mentions(&error.to_string(), &[".material.xml:1", "makes a circle"]);
    }
}

#[test]
fn a_material_is_read_once_while_it_is_used_and_again_after_that() {
    let fixture = Fixture::new();
    let write = |name: &str| fixture.model_material("skin", &format!(r#"name="{name}""#), RED, 1.0, "");
    fixture.write("part.scene.xml", wall("skin", 2.0));
    let mut engine = Engine::new(Scene::open(fixture.scene_file("")).unwrap(), None);
    let load = |name: &str| json!({"cmd": "load", "scene": "part.scene.xml", "name": name}).to_string();
    let tint = r#"{"cmd": "material", "material": "Old", "uniform": "matBumpScale", "value": 2}"#;
    write("Old");
    run(&mut engine, &load("First"));
    assert_eq!(material_hit(&mut engine), "Old");

    write("New");
    run(&mut engine, &load("Second"));
    run(&mut engine, r#"{"cmd": "unload", "node": "First"}"#);
    assert_eq!(material_hit(&mut engine), "Old");
    run(&mut engine, tint);

    run(&mut engine, r#"{"cmd": "unload", "node": "Second"}"#);
    assert_eq!(engine.run(&tint.parse().unwrap()).unwrap_err().kind(), ErrorKind::NotFound);
    run(&mut engine, &load("Third"));
    assert_eq!(material_hit(&mut engine), "New");
}

#[test]
fn a_load_that_failed_leaves_nothing_behind_for_the_next() {
    for pipeline in PIPELINES {
        let fixture = Fixture::with_pipeline(pipeline);
        let mut engine = fixture.engine("");
        fixture.model_material("skin", "", RED, 1.0, r#"<Sampler name="albedoMap" map="misspelt.png"/>"#);
        let add = json!({"cmd": "add", "name": "Part", "xml": wall("skin", 2.0)}).to_string();
        assert_mentions(&engine.run(&add.parse().unwrap()).unwrap_err().to_string(), &["misspelt.png"]);
        fixture.model_material("skin", "", GREEN, 1.0, UNLIT);
        run(&mut engine, &add);
        assert_pixel(&engine.picture().unwrap(), MIDDLE, GREEN);
    }
}

#[test]
fn a_new_renderer_reads_the_files_as_they_now_are_and_rays_follow() {
    for pipeline in PIPELINES {
        let fixture = Fixture::with_pipeline(pipeline);
        let mut engine = fixture.engine(&linked_pane(&fixture));
        assert_eq!(hit(&mut engine).color[3], 0.4);

        fixture.write("glass.material.xml", "<Material");
        Renderer::new(&GPU, engine.scene(), &fixture.settings).unwrap_err();
        assert_pixel(&engine.picture().unwrap(), MIDDLE, over(BACKGROUND, &[(BLUE, 0.4)]));
        assert_eq!(hit(&mut engine).color[3], 0.4);

        fixture.png("dirt.png", [1, 1], |_, _| [0, 255, 0, 255]);
        let glass =
            r#"<Uniform name="matDiffuseCol" a="1" b="1" c="1" d="0.5"/><Sampler name="albedoMap" map="dirt.png"/>"#;
        fixture.write("glass.material.xml", format!("<Material>{glass}</Material>"));
        let renderer = Renderer::new(&GPU, engine.scene(), &fixture.settings).unwrap();
        engine.set_renderer(renderer);
        assert_pixel(&engine.picture().unwrap(), MIDDLE, over(BACKGROUND, &[(GREEN, 0.5)]));
        assert_eq!(hit(&mut engine).color[3], 0.5);
    }
}

#[test]
fn a_replay_names_any_changed_file_that_a_material_is_made_from() {
    let fixture = Fixture::new();
    let effect = r#"sampler2D noiseMap = sampler_state { Texture = "default.png"; };"#;
    let code = "# include \"outer.inc\"\n/*\n#include \"unused.inc\"\n*/";
    fixture.write("own.shader", format!("[[FX]]\n{effect}\n[[CODE]]\n{code}\n"));
    fixture.write("outer.inc", r#"#include "inner.inc""#);
    fixture.write("link.material.xml", r#"<Material><Sampler name="dirtMap" map="linked.png"/></Material>"#);
    fixture.write("skin.xml", r#"<Material link="link.material.xml"><Shader source="own.shader"/></Material>"#);
    for name in ["inner.inc", "unused.inc", "default.png", "linked.png"] {
        fixture.write(name, "");
    }
    let file = fixture.scene_file(&wall("skin", 2.0).replace(".material.xml", ".xml"));
    let engine = || Engine::new(Scene::open(&file).unwrap(), None);
    engine().record(fixture.path("lesson.jsonl")).unwrap();

    fixture.write("unused.inc", "// edited");
    Replay::open(engine(), fixture.path("lesson.jsonl")).unwrap();
    for name in ["skin.xml", "link.material.xml", "linked.png", "own.shader", "default.png", "outer.inc", "inner.inc"] {
        let original = std::fs::read_to_string(fixture.path(name)).unwrap();
        fixture.write(name, original.clone() + "\n ");
        let error = Replay::open(engine(), fixture.path("lesson.jsonl")).err().unwrap();
        assert_mentions(&error.to_string(), &[&format!("\"{name}\" differs")]);
        fixture.write(name, original);
    }
}
