//! The main job is the same for a model file of any format, by every way in.

mod exports;

use crate::{serving::*, support::*};
use exports::{QUARTERS, WITH_CAMERA, exports};
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::Path};
use vizir::{Engine, ErrorKind, ImportOptions, Renderer, Replay, Scene, SceneSource, UpAxis, command::Add};

const OBJ_OPTIONS: &str = "--up Z --scale 0.01";

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn obj_options() -> ImportOptions {
    let mut options = ImportOptions::default();
    options.up = Some(UpAxis::Z);
    options.scale = Some(0.01);
    options
}

/// Returns every file below a folder, with its bytes.
fn files_in(folder: &Path) -> BTreeMap<std::path::PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = |path: std::path::PathBuf| match path.is_dir() {
        true => files_in(&path),
        false => [(path.clone(), std::fs::read(path).unwrap())].into(),
    };
    paths.flat_map(files).collect()
}

#[test]
fn one_scene_in_each_format_gives_the_same_track_and_picture() {
    let fixture = exports();
    let mut pictures = Vec::new();
    for (number, file) in WITH_CAMERA.into_iter().enumerate() {
        let [summary, warnings] = fixture.vizir(&format!("import {file} -o out{number} --strict"));
        assert_mentions(&summary, &["2 triangles", "1 texture", "1 camera", "31 camera frames at 30 fps"]);
        assert_eq!(warnings, "");
        for scene in [file.to_owned(), format!("out{number}")] {
            let poses = lines(&fixture.vizir(&format!("poses {scene} --camera Eye --json"))[0]);
            assert_eq!(poses.len(), 31);
            for (frame, pose) in poses.iter().enumerate() {
                assert_near(vector(&pose["position"]), [frame as f64 / 15.0, 0.0, 0.0]);
                assert_near(vector(&pose["forward"]), [0.0, 0.0, -1.0]);
                assert_near(vector(&pose["up"]), [0.0, 1.0, 0.0]);
                assert!((pose["yfov_deg"].as_f64().unwrap() - 90.0).abs() < 1e-4, "{scene}: {pose}");
            }
            let mut scene = Scene::open(fixture.path(&scene)).unwrap();
            let mut renderer = Renderer::new(&GPU, &scene, &fixture.settings).unwrap();
            let mut player = scene.player();
            player.seek(15.0).unwrap();
            pictures.push(renderer.picture(&mut scene, &player.view()).unwrap());
        }
    }
    for (at, color) in [[20, 28], [28, 28], [20, 36], [28, 36]].into_iter().zip(QUARTERS) {
        assert_pixel(&pictures[0], at, color);
    }
    pictures.iter().for_each(|picture| assert_similar(picture, &pictures[0], 1, 0));
}

#[test]
fn fit_frames_the_scene_whatever_its_camera_sees() {
    let fixture = exports();
    // This camera looks away, and sees 1 cm deep.
    let leftover = std::fs::read_to_string(fixture.path("sign.dae")).unwrap().replace("1 0 0 90", "1 0 0 -90");
    fixture.write("leftover.dae", leftover.replace("</yfov>", "</yfov><znear>1</znear><zfar>2</zfar>"));
    let render = |scene: &str, size: &str| {
        fixture.vizir(&format!("render {scene} --frame 0 --size {size} --msaa 1 -o a.png"));
        image::open(fixture.path("a.png")).unwrap().to_rgb8()
    };
    let has_red = |picture: &image::RgbImage| picture.pixels().any(|pixel| pixel.0 == [255, 0, 0]);
    assert!(!has_red(&render("leftover.dae", "64x64")));
    let framed = render("leftover.dae --fit", "64x64");
    assert!(has_red(&framed));
    assert!(render("leftover.dae --no-cameras", "64x64") == framed);
    // OBJ has the sign's place in its vertices, which round otherwise.
    let of_obj = render(&format!("sign.obj {OBJ_OPTIONS}"), "64x64");
    assert!(of_obj.iter().zip(framed.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
    let tall = render("leftover.dae --fit", "32x96");
    assert!(has_red(&tall) && (0..96).all(|y| [tall[(0, y)], tall[(31, y)]] == [tall[(0, 0)]; 2]));

    // The camera still gives the frames.
    let poses = lines(&fixture.vizir("poses leftover.dae --fit --json")[0]);
    assert_eq!((poses.len(), &poses[30]["position"]), (31, &poses[0]["position"]));

    let engine = &mut fixture.engine(&square("green", r#"name="Far" tx="500" sx="9" sy="9" visible="false""#));
    run(engine, r#"{"cmd": "load", "scene": "leftover.dae"}"#);
    run(engine, r#"{"cmd": "camera", "fit": true}"#);
    assert!(engine.picture().unwrap().rgb() == framed.as_raw());
}

#[test]
fn a_failed_import_of_any_format_leaves_the_earlier_output_whole() {
    let fixture = exports();
    for file in WITH_CAMERA.into_iter().chain(["sign.obj"]) {
        fixture.vizir(&format!("import {file} -o out"));
        let earlier = files_in(&fixture.path("out"));
        let fails = |options: &str, words: &[&str]| {
            let [_, error] = expect_exit(&mut fixture.command(&format!("import {file} -o out {options}")), 1);
            assert_mentions(&error, words);
            assert!(files_in(&fixture.path("out")) == earlier, "{file}: {error}");
        };
        std::fs::rename(fixture.path("maps/sign.png"), fixture.path("maps/moved")).unwrap();
        fails("--strict", &[file, "[missing-texture]", "sign.png"]);
        std::fs::rename(fixture.path("maps/moved"), fixture.path("maps/sign.png")).unwrap();
        fails("--clip Nope", &["Nope"]);
        // Any number of whole lines is an OBJ file, so that one gets a vertex that is not there.
        let whole = std::fs::read(fixture.path(file)).unwrap();
        fixture.write(
            file,
            if file == "sign.obj" { [&whole, &b"f 1 2 9\n"[..]].concat() } else { whole[..whole.len() / 2].into() },
        );
        fails("", &[file]);
    }
}

#[test]
fn options_are_checked_and_are_refused_where_they_would_do_nothing() {
    let fixture = exports();
    for (options, words) in [("--up W", "X, Y or Z"), ("--scale -1", "above 0"), ("--scale big", "above 0")] {
        assert_mentions(&expect_exit(&mut fixture.command(&format!("info sign.dae {options}")), 2)[1], &[words]);
    }
    fixture.vizir("import sign.dae -o out");
    fixture.write("outer.scene.xml", r#"<Reference sceneGraph="SIGN.FBX"/>"#);
    for (line, words) in [
        ("info sign.dae --textures nowhere", ["nowhere", "folder"]),
        ("info out --up Z", ["out", "not a model file"]),
        ("info outer.scene.xml", ["outer.scene.xml:1", "import it"]),
    ] {
        assert_mentions(&expect_exit(&mut fixture.command(line), 1)[1], &words);
    }
}

#[test]
fn a_model_is_loaded_with_its_own_options_and_the_scene_s_texture_folders() {
    let (fixture, library) = (exports(), Fixture::new());
    std::fs::rename(fixture.path("maps"), library.path("signs")).unwrap();
    let mut source = SceneSource::new(fixture.scene_file(""));
    source.import.textures.push(library.path(""));
    let engine = &mut Engine::new(source.open().unwrap(), None);
    let distance = |engine: &mut Engine| {
        reply_to(engine, json!({"cmd": "ray", "origin": [0.5, 0.1, 0], "direction": [0, 0, -1]}))["hit"]["distance"]
            .as_f64()
    };
    let reply = reply_to(engine, json!({"cmd": "load", "scene": "sign.obj", "name": "Raw"}));
    assert_eq!((reply["warnings"].as_array().map_or(0, Vec::len), distance(engine)), (0, None));
    engine.run(&Add::new().scene("sign.obj").import(obj_options()).into()).unwrap();
    assert_eq!(distance(engine), Some(4.0));
    reply_to(
        engine,
        json!({"cmd": "load", "scene": "sign.Glb", "name": "Half", "import": {"scale": 0.5, "no_cameras": true}}),
    );
    assert_eq!((distance(engine), engine.scene().cameras().len()), (Some(2.0), 1));
}

#[test]
fn a_recording_and_a_reload_know_all_that_a_model_was_made_from() {
    let fixture = exports();
    let open = |scale| {
        let mut source = SceneSource::new(fixture.path("sign.gltf"));
        source.import.scale = scale;
        Engine::new(source.open().unwrap(), None)
    };
    let mut engine = open(Some(2.0));
    engine.record(fixture.path("run.jsonl")).unwrap();
    engine.run(&Add::new().scene("sign.obj").name("Other").import(obj_options()).into()).unwrap();
    let watched = engine.scene().files();
    assert!(
        ["sign.gltf", "sign.bin", "sign.mtl", "maps/sign.png"].iter().all(|it| watched.contains(&fixture.path(it)))
    );
    engine.close().unwrap();

    let replay = |scale| Replay::open(open(scale), fixture.path("run.jsonl")).map(drop);
    replay(Some(2.0)).unwrap();
    assert_mentions(&replay(Some(3.0)).unwrap_err().to_string(), &["import options\" differs"]);
    for name in ["sign.mtl", "sign.bin"] {
        let original = std::fs::read(fixture.path(name)).unwrap();
        fixture.write(name, [&original, &b"\n#  "[..]].concat());
        let error = replay(Some(2.0)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ContentMismatch);
        assert_mentions(&error.to_string(), &[&format!("{name}\" differs")]);
        fixture.write(name, original);
    }
}

#[test]
fn a_network_client_s_model_does_not_lead_out_of_the_content_folders() {
    let (fixture, outside) = (Fixture::new(), exports());
    let way_out = |name: &str| outside.path(name).to_string_lossy().replace('\\', "/");
    let with =
        |file: &str, name: &str| std::fs::read_to_string(outside.path(file)).unwrap().replace(name, &way_out(name));
    fixture.write("buffer.gltf", with("sign.gltf", "sign.bin"));
    fixture.write("library.obj", with("sign.obj", "sign.mtl"));
    fixture.write("image.dae", with("sign.dae", "maps/sign.png"));
    let xref = format!(r#"<node><instance_node url="{}#eye"/></node></visual_scene>"#, way_out("sign.dae"));
    fixture.write("xref.dae", with("sign.dae", "maps/sign.png").replace("</visual_scene>", &xref));

    let served = TestServer::new(engine_without_gpu(&fixture, ""), &server_config(&fixture));
    let mut client = served.client();
    client.refused(json!({"cmd": "load", "scene": "buffer.gltf", "confined": false}), &["within the content folders"]);
    client
        .refused(json!({"cmd": "load", "scene": "image.dae", "import": {"textures": [way_out("")]}}), &["--textures"]);
    for (file, lost) in [("library.obj", "sign.mtl"), ("image.dae", "sign.png"), ("xref.dae", "sign.dae")] {
        let warnings = client.ok(json!({"cmd": "load", "scene": file}))["warnings"].to_string();
        assert_mentions(&warnings, &[&format!("{lost}\\\" is not beside the model within the content folders")]);
    }

    // The application itself is trusted.
    let reply = reply_to(&mut engine_without_gpu(&fixture, ""), json!({"cmd": "load", "scene": "xref.dae"}));
    assert_eq!(reply["warnings"].as_array().map_or(0, Vec::len), 0, "{reply}");
}

#[test]
fn a_still_camera_and_the_framing_view_film_the_scenes_animation() {
    let fixture = exports();
    // The sign moves, in place of the camera.
    let text = std::fs::read_to_string(fixture.path("sign.dae")).unwrap().replace("eye/at.X", "sign/at.X");
    fixture.write("moving.dae", text.replace(r#"name="Sign"><translate>"#, r#"id="sign"><translate sid="at">"#));
    for options in ["", "--no-cameras"] {
        assert_eq!(lines(&fixture.vizir(&format!("poses moving.dae {options} --json"))[0]).len(), 1);
        assert_eq!(lines(&fixture.vizir(&format!("poses moving.dae {options} --from 10 --json"))[0]).len(), 21);
        let [_, error] = expect_exit(&mut fixture.command(&format!("poses moving.dae {options} --frame 32")), 1);
        assert_mentions(&error, &["use 0 to 31"]);
    }
    fixture.vizir("render moving.dae --frame 30 --size 64x64 -o last.png");
    assert_eq!(saved_pixel(&fixture.path("last.png"), [44, 28]), [255, 0, 0]);

    let engine = &mut Engine::new(Scene::open(fixture.path("moving.dae")).unwrap(), None);
    engine.record(fixture.path("run.jsonl")).unwrap();
    run(engine, r#"{"cmd": "play", "from": 15, "to": 30}"#);
    engine.close().unwrap();
    let late = Engine::new(Scene::open(fixture.path("moving.dae")).unwrap(), None);
    let mut replay = Replay::open(late, fixture.path("run.jsonl")).unwrap();
    replay.seek(std::time::Duration::ZERO).unwrap();
    assert_eq!((replay.engine().view().time(), replay.engine().view()), (0.5, engine.view()));
}
