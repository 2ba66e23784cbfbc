//! Links between Collada files.

use crate::{
    lights::lights_of,
    materials::{TEXTURE, document, encoded, phong},
    support::*,
};
use image::ImageFormat;
use std::{fs, io::Write};
use vizir_formats::Result;
use vizir_importer::Import;

const MAX: &str = "OpenCOLLADA for 3ds Max;  Version: 1.6";

/// Imports the first of some files, which must be called `x`.
fn import_files(files: &[(&str, &[u8])]) -> Result<Output> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    Import::read(&folder.path().join(files[0].0), &Default::default()).map(Output::new)
}

fn import_texts(files: &[(&str, &str)]) -> Result<Output> {
    import_files(&Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_bytes()))))
}

fn import_archive(files: &[(&str, &[u8])]) -> Output {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    import_with(archive.finish().unwrap().into_inner(), |_| {})
}

fn mesh() -> String {
    triangle("mesh").replace(r#" material="m""#, "")
}

/// A file in centimetres with Z up, whose library node `pump` holds a triangle a metre above the ground.
fn pump() -> String {
    let node = format!(r#"<library_nodes><node id="pump"><translate>0 0 100</translate>{MESH}</node></library_nodes>"#);
    dae(&format!(r#"<unit meter="0.01"/>{Z_UP}"#), &(mesh() + &node), r##"<node><instance_node url="#pump"/></node>"##)
}

fn holding(instances: &str) -> String {
    dae("", "", &format!(r#"<node id="bay"><translate>10 0 0</translate>{instances}</node>"#))
}

fn instance(url: &str) -> String {
    format!(r#"<instance_node url="{url}"/>"#)
}

#[test]
fn a_node_or_a_scene_of_another_file_keeps_its_unit_and_axes() {
    for (url, file) in [
        ("parts/pump.dae#pump", "parts/pump.dae"),
        ("parts/pump.dae#scene", "parts/pump.dae"),
        ("parts/pump.dae", "parts/pump.dae"),
        ("pump.dae#node-Scene_Root", "pump.dae"),
        (r"file:///C:\job\Parts\Big%20Pump.DAE#pump", "parts/big pump.dae"),
        ("no #1/pump.dae#pump", "no #1/pump.dae"),
        ("parts/x.dae#pump", "parts/x.dae"),
    ] {
        let output = import_texts(&[("x.dae", &holding(&instance(url))), (file, &pump())]).unwrap();
        assert_eq!(output.said(), "", "{url}");
        near(output.triangles()[0][2], [10.0, 1.0, -0.01]);
        assert!(output.import.sources.iter().any(|source| source.ends_with(file)), "{url}");
    }
}

#[test]
fn links_count_from_the_file_that_holds_them_and_a_file_is_read_once() {
    let both = instance("a/b/skid.dae#bay") + &instance("a/pump.dae#pump");
    let files =
        [("x.dae", holding(&both)), ("a/b/skid.dae", holding(&instance("../pump.dae#pump"))), ("a/pump.dae", pump())];
    let files = Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_bytes())));
    for output in [import_files(&files).unwrap(), import_archive(&files)] {
        assert_eq!(Vec::from_iter(output.triangles().iter().map(|corners| corners[0].x)), [20.0, 10.0]);
        assert_eq!((output.geometry("x.geo").positions.len(), output.warnings), (3, vec![]));
    }
}

#[test]
fn meshes_cameras_lights_and_the_scene_itself_may_lie_in_another_file() {
    let lamp =
        r#"<library_lights><light id="lamp"><technique_common><point/></technique_common></light></library_lights>"#;
    let library = dae(r#"<unit meter="2"/>"#, &(mesh() + LENS + lamp), &format!("<node>{MESH}</node>"));
    let instances = r#"<instance_geometry url="lib.dae#mesh"/><instance_camera url="lib.dae#lens"/><instance_light url="lib.dae#lamp"/>"#;
    // The model's own mesh of that id must not be taken, and nor must its node's unit.
    let model = dae("", &mesh(), &format!(r#"<node><asset><unit meter="7"/></asset>{instances}</node>"#));
    let output = import_texts(&[("x.dae", &model), ("lib.dae", &library)]).unwrap();
    near(output.triangles()[0][2], [0.0, 2.0, 0.0]);
    assert_eq!((output.frames(0)[0].lens.x, lights_of(&output).len(), output.said()), (Some(60.0), 1, "".into()));

    let only_a_link = r#"<COLLADA><scene><instance_visual_scene url="lib.dae#scene"/></scene></COLLADA>"#;
    near(import_texts(&[("x.dae", only_a_link), ("lib.dae", &library)]).unwrap().triangles()[0][2], [0.0, 2.0, 0.0]);
    mentions(&import_texts(&[("x.dae", only_a_link)]).err().unwrap().to_string(), &["\"lib.dae\" is not beside"]);
}

#[test]
fn each_file_s_images_are_found_in_its_own_folder() {
    let part = document("", &phong(&format!("<diffuse>{TEXTURE}</diffuse>")), "<init_from>maps/paint.png</init_from>");
    let [red, blue] = [[255, 0, 0, 255], [0, 0, 255, 255]].map(|texel| encoded([texel; 2], ImageFormat::Png));
    let by_material = part.replace(r##"target="#paint""##, r#"target="b/part.dae#paint""#);
    let by_effect = part.replace(r##"url="#effect""##, r#"url="b/part.dae#effect""#);
    let by_scenes = holding(&(instance("a/part.dae") + &instance("b/part.dae")));
    for (model, wanted) in [(by_material, vec![&blue]), (by_effect, vec![&blue]), (by_scenes, vec![&red, &blue])] {
        let files: [(_, &[u8]); _] = [
            ("x.dae", model.as_bytes()),
            ("maps/paint.png", b"the wrong one"),
            ("a/part.dae", part.as_bytes()),
            ("a/maps/paint.png", &red),
            ("b/part.dae", part.as_bytes()),
            ("b/maps/paint.png", &blue),
        ];
        for output in [import_files(&files).unwrap(), import_archive(&files)] {
            let shown = Vec::from_iter(output.materials().iter().map(|it| &output.files[&it.samplers[0].map]));
            assert_eq!((shown, output.said()), (wanted.clone(), "".into()));
        }
    }
}

#[test]
fn the_animation_of_another_file_plays_in_that_file_s_unit() {
    let part = pump().replace("<translate>", r#"<translate sid="t">"#);
    let part = part.replace("<library_nodes>", &(channel("pump/t.Z", "0 1", 1, "100 300", &[]) + "<library_nodes>"));
    let output = import_texts(&[("x.dae", &holding(&instance("pump.dae#pump"))), ("pump.dae", &part)]).unwrap();
    near(output.clip().tracks[0].samples.last().unwrap().translation.map(f64::from), [0.0, 3.0, 0.0]);
}

#[test]
fn an_xref_scene_of_opencollada_comes_in_without_its_copy_of_the_ambient_light() {
    let file = |libraries: &str, nodes: &str| {
        let ambient = r#"<library_lights><light id="EnvironmentAmbientLight"><technique_common><ambient/></technique_common></light></library_lights>"#;
        let nodes = format!(r##"<node><instance_light url="#EnvironmentAmbientLight"/></node><node>{nodes}</node>"##);
        dae(&tool(MAX), &(ambient.to_owned() + libraries), &nodes).replace(r#"scene""#, r#"MaxScene""#)
    };
    let model = file("", &instance("part.dae#node-Szenenstamm"));
    let output = import_texts(&[("x.dae", &model), ("part.dae", &file(&mesh(), MESH))]).unwrap();
    assert_eq!((output.triangles().len(), lights_of(&output).len(), output.said()), (1, 1, "".into()));
}

#[test]
fn a_link_that_leads_nowhere_is_a_warning_that_says_why() {
    for (url, cause) in [
        ("gone.dae#pump", "\"gone.dae\" is not beside the model"),
        ("pump.dae#gone", "no node in that file"),
        ("pump.max#pump", "\"pump.max\" is no .dae file"),
        ("https://parts.invalid/valve.dae#pump", "nothing is fetched from a network"),
    ] {
        let model = holding(&(instance(url) + &instance("pump.dae#pump")));
        let output = import_texts(&[("x.dae", &model), ("pump.dae", &pump())]).unwrap();
        mentions(&output.said(), &["[broken-link]", "x.dae:4:", cause, "it is left out"]);
        assert_eq!(output.triangles().len(), 1);
    }
}

#[test]
fn a_proxy_stands_in_only_for_a_missing_node() {
    let model = pump().replace(r##"url="#pump""##, r##"url="big.dae#bay" proxy="#pump""##);
    let output = import_texts(&[("x.dae", &model)]).unwrap();
    mentions(&output.said(), &["[broken-link]", "its proxy stands in"]);
    assert_eq!(output.triangles().len(), 1);
    let output = import_texts(&[("x.dae", &model), ("big.dae", &holding(""))]).unwrap();
    assert_eq!((output.triangles().len(), output.warnings), (0, vec![]));
}

#[test]
fn a_link_may_name_its_own_file() {
    for file in ["my hall.dae", "./my%20hall.dae", r"file:///C:\work\MY HALL.DAE"] {
        let text = dae("", &mesh(), &format!(r#"<node><instance_geometry url="{file}#mesh"/></node>"#));
        let in_memory =
            Output::new(Import::from_bytes("my hall.dae", text.clone().into(), &Default::default()).unwrap());
        for output in [in_memory, import_texts(&[("my hall.dae", &text)]).unwrap()] {
            assert_eq!((output.triangles().len(), output.warnings), (1, vec![]), "{file}");
        }
    }
}

#[test]
fn files_may_name_each_other_but_no_node_may_hold_itself() {
    let model = dae("", &mesh(), &format!(r#"<node id="bay">{}</node>"#, instance("a/b.dae#bay")));
    let back = |link: &str| import_texts(&[("x.dae", &model), ("a/b.dae", &holding(link))]);
    assert_eq!(back(r#"<instance_geometry url="../x.dae#mesh"/>"#).unwrap().triangles().len(), 1);
    for url in ["../x.dae#bay", "../x.dae", "../a/../a/b.dae#bay"] {
        mentions(&back(&instance(url)).err().unwrap().to_string(), &[".dae:", "hold itself"]);
    }
}

#[test]
fn a_damaged_file_is_refused_by_its_own_name() {
    let (model, part) = (holding(&instance("pump.dae#pump")), pump());
    for (text, cause) in [(&part[..300], "cut off"), ("<html/>", "not a Collada file"), ("", "holds no XML")] {
        let error = import_texts(&[("x.dae", &model), ("pump.dae", text)]).err().unwrap();
        mentions(&error.to_string(), &["pump.dae:", cause]);
    }
}

#[test]
fn links_and_their_instances_have_limits() {
    let many: String = (0..10_001).map(|number| instance(&format!("{number}.dae#n"))).collect();
    mentions(&refusal(holding(&many)), &["limit of 10000"]);
    // Each file doubles the one after it.
    let names = Vec::from_iter((0..30).map(|number| format!("{number}.dae")));
    let texts = Vec::from_iter((1..=30).map(|next| holding(&instance(&format!("{next}.dae#bay")).repeat(2))));
    let files = Vec::from_iter(names.iter().zip(&texts).map(|(name, text)| (&**name, &**text)));
    mentions(&import_texts(&files).err().unwrap().to_string(), &["with its instances", "limit"]);
}
