use super::{animation, compression, deformers, file::*, materials};
use crate::support::*;
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};
use std::fs;
use vizir_formats::ErrorKind;
use vizir_importer::Import;

/// Returns files that between them use every feature.
fn samples() -> [Gltf; 5] {
    let mut moving = deformers::skinned();
    let rotations = moving.floats("VEC4", &[0.0, 0.0, 0.0, 1.0].repeat(6));
    moving.animate(0, "/nodes/1/rotation", "CUBICSPLINE", &[0.0, 1.0], rotations);
    moving.json["nodes"][1]["children"] = json!([2]);
    moving.json["scenes"] = json!([{"nodes": [0, 1, 3]}]);
    let mut morphing = deformers::morphed();
    let weights = morphing.floats("SCALAR", &[0.0, 1.0, 1.0, 0.0]);
    morphing.animate(0, "/nodes/0/weights", "STEP", &[0.0, 1.0], weights);
    let compressed = compression::sample("KHR_meshopt_compression", "TRIANGLES", 2);
    [moving, morphing, compressed, animation::with_pointers(), materials::textured(materials::every_extension())]
}

#[test]
fn every_truncation_is_refused_with_its_place() {
    let file = &samples()[0];
    for (bytes, place) in [(file.glb(), "x.glb: byte "), (Gltf::triangle().embedded().into_bytes(), "x.glb:")] {
        for length in 1..bytes.len() {
            let error = Import::from_bytes("x.glb", bytes[..length].into(), &Default::default()).unwrap_err();
            mentions(&error.to_string(), &[place, "cut off"]);
        }
    }
}

#[test]
fn a_buffer_file_that_is_cut_off_missing_or_remote() {
    let file = Gltf::triangle();
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("x.gltf");
    fs::write(folder.path().join("short.bin"), &file.buffer[..20]).unwrap();
    for (uri, cause) in [
        ("short.bin", "\"short.bin\" is cut off at byte 20 of 36"),
        ("gone.bin", "\"gone.bin\" is not beside the model"),
        ("https://assets.invalid/x.bin", "nothing is fetched from a network"),
        ("data:application/octet-stream;base64,A", "not valid base64"),
    ] {
        fs::write(&model, file.text(Some(uri))).unwrap();
        mentions(&Import::read(&model, &Default::default()).unwrap_err().to_string(), &["x.gltf: buffers[0]: ", cause]);
    }
}

#[test]
fn an_error_in_the_json_names_its_line_or_byte_and_its_path() {
    let mut file = Gltf::triangle();
    file.primitive()["mode"] = "lines".into();
    let text = file.embedded();
    let line = 1 + text.lines().position(|line| line.contains("lines")).unwrap();
    mentions(&refusal(text), &[&format!("x:{line}: meshes[0].primitives[0].mode: invalid type")]);
    let byte = file.glb().windows(6).position(|bytes| bytes == b"lines\"").unwrap() + 5;
    mentions(&file.refusal(), &[&format!("x: byte {byte}: meshes[0].primitives[0].mode")]);
    mentions(&refusal(&b"{\"asset\": {\n\"version\": \"2.0\", \"generator\": \"\xCA\xF0\"}}"[..]), &["x:2: ", "UTF-8"]);
}

#[test]
fn other_versions_are_refused_by_number() {
    mentions(&refusal(r#"{"nodes": {"a": {}}, "asset": {"version": "1.0"}}"#), &["glTF 1.0", "export it"]);
    mentions(&refusal(r#"{"asset": {"version": "2.1", "minVersion": "2.1"}}"#), &["glTF 2.1"]);
    assert_eq!(import(r#"{"asset": {"version": "2.1"}}"#).said(), "");
    let mut bytes = Gltf::triangle().glb();
    bytes[4] = 1;
    mentions(&refusal(bytes), &["x: byte 4: ", "version 1"]);
}

#[test]
fn damage_is_refused_with_its_path() {
    let mut good = Gltf::triangle();
    good.primitive()["indices"] = good.accessor::<u8>("SCALAR", &[0, 1, 2]).into();
    good.make_sparse(0, &[0, 2], &[0.0; 6]);
    let junk = good.floats("VEC3", &[f32::NAN; 9]);
    good.animate(0, "/nodes/0/scale", "LINEAR", &[0.0, 1.0, 2.0], 0);
    good.json["scenes"] = json!([{"nodes": [0]}]);
    let falling = good.floats("SCALAR", &[0.0, 2.0, 1.0]);
    let too_far = good.accessor::<u8>("SCALAR", &[0, 1, 3]);
    for (path, value, cause) in [
        ("/nodes/0/mesh", json!(4), "nodes[0]: it links to meshes[4], but the file has 1"),
        ("/nodes/0/mesh", json!(-1), "nodes[0].mesh: -1 is not a whole number"),
        ("/nodes/0", json!({"children": [0]}), "nodes[0]: the node is its own ancestor"),
        ("/nodes", json!([{}, {"children": [2]}, {"children": [1]}]), "nodes[1]: the node is its own ancestor"),
        ("/nodes", json!([{"children": [1, 1]}, {}]), "nodes[0]: nodes[1] is already a child"),
        ("/nodes/0", json!({"scale": [1e300, 1, 1]}), "nodes[0]: the node's transform is too large"),
        ("/scenes/0/nodes", json!([0, 0]), "nodes[0]: the scene holds this node twice"),
        ("/bufferViews/0/byteLength", json!(9999), "bufferViews[0]: it ends at byte 9999"),
        ("/accessors/0/count", json!(4), "accessors[0]: its 4 elements end at byte 48, and bufferViews[0] has 36"),
        ("/accessors/0/count", json!(2), "accessors[0].sparse: its indices must rise, and stay below"),
        ("/accessors/0/type", json!("VEC2"), "primitives[0].POSITION: it needs VEC3 elements"),
        ("/accessors/1/componentType", json!(5120), "accessors[1]: indices must be unsigned"),
        ("/meshes/0/primitives/0/indices", json!(too_far), "primitives[0]: index 3 is outside its 3 vertices"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(junk), "accessors[2]: position 0 is not a number"),
        ("/animations/0/samplers/0/output", json!(junk), "accessors[2]: element 0 is not a number"),
        ("/animations/0/samplers/0/input", json!(falling), "the times of keys must rise"),
        ("/animations/0/samplers/0/interpolation", json!("CUBICSPLINE"), "samplers[0]: its 3 outputs do not fit"),
        ("/animations/0/channels/0/target/path", json!("rotation"), "channels[0]: its target takes 4 numbers"),
    ] {
        let mut file = good.clone();
        *file.json.pointer_mut(path).unwrap() = value;
        mentions(&file.refusal(), &["x: ", cause]);
    }
}

#[track_caller]
fn is_past_limit(bytes: impl Into<Vec<u8>>, words: &[&str]) {
    let error = Import::from_bytes("x", bytes.into(), &Default::default()).unwrap_err();
    mentions(&error.to_string(), words);
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
}

#[test]
fn zeros_of_any_length_are_refused_before_they_are_made() {
    let mut good = Gltf::triangle();
    let [vectors, scalars] = ["VEC3", "SCALAR"].map(|kind| good.zeros(kind, 3_000_000_000));
    good.make_sparse(vectors, &[0], &[1.0; 3]);

    let mut file = good.clone();
    file.primitive()["attributes"]["POSITION"] = vectors.into();
    is_past_limit(file.glb(), &["meshes[0].primitives[0]: once decoded", "for a file of this size"]);
    let mut file = good.clone();
    file.json["accessors"][scalars]["componentType"] = 5125.into();
    file.primitive()["indices"] = scalars.into();
    is_past_limit(file.glb(), &["accessors[2]: once decoded"]);
    let mut file = good.clone();
    file.animate(0, "/nodes/0/scale", "LINEAR", &[0.0], vectors);
    is_past_limit(file.glb(), &["accessors[1]: once decoded"]);
    let mut file = good;
    file.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": vectors}}});
    is_past_limit(file.glb(), &["nodes[0]: ", "limit of 4000000 nodes"]);
}

#[test]
fn gpu_instances_count_together_before_any_is_made() {
    let mut file = Gltf::triangle();
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": file.zeros("VEC3", 1_500_000)}}});
    file.json["nodes"] = json!([{"mesh": 0, "extensions": instancing}, {"mesh": 0, "extensions": instancing}]);
    is_past_limit(file.glb(), &["nodes[1]: ", "limit of 4000000 nodes"]);
}

#[test]
fn a_long_curve_counts_for_each_channel_that_shares_it() {
    let mut file = Gltf::new();
    let sampler = json!({"input": file.zeros("SCALAR", 100_000), "output": file.zeros("VEC3", 100_000)});
    let channel = |_| json!({"sampler": 0, "target": {"node": file.add("nodes", json!({})), "path": "scale"}});
    let channels: Value = (0..1000).map(channel).collect();
    file.add("animations", json!({"samplers": [sampler], "channels": channels}));
    is_past_limit(file.glb(), &["animations[0]: once decoded"]);
}

#[test]
fn nesting_and_long_lists() {
    let mut file = Gltf::new();
    file.json["nodes"] = (1..=300).map(|child| json!({"children": [child]})).chain([json!({})]).collect();
    is_past_limit(file.glb(), &["nodes[256]: ", "256 deep"]);
    let with = |rest: String| format!(r#"{{"asset": {{"version": "2.0", "generator": "\"[{{"}}, {rest}}}"#);
    is_past_limit(with(format!("\"extras\": {}", "[".repeat(5000))), &["x:1: ", "1000 levels of nesting"]);
    is_past_limit(with(format!("\"nodes\": [{}0]", "0,".repeat(4_000_000))), &["4000000 items in one list"]);
    is_past_limit(with(format!(r#""materials": [{}{{}}]"#, "{},".repeat(200_000))), &["materials: ", "200000 items"]);
    is_past_limit(with(format!(r#""nodes": [{{"name": "{}"}}]"#, "a".repeat(5000))), &["nodes[0].name", "4096"]);
}

/// Returns the JSON pointer of every value within `value`.
fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => Vec::new(),
    };
    let within = |(key, child)| [vec![format!("{path}/{key}")], pointers(child, &format!("{path}/{key}"))].concat();
    children.into_iter().flat_map(within).collect()
}

#[test]
fn a_mutated_file_is_refused_by_name_or_gives_sound_output() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[16; 32]);
    let mut below = |count: usize| random.next_u32() as usize % count;
    let values =
        json!([0, 1, 2, 3, 4, 6, 12, -1, 0.5, 1e39, 1e300, 4294967295u32, 5121, 5125, "VEC4", "STEP", [], {}, null]);
    let values = values.as_array().unwrap();
    let mut imported = 0;
    for sample in samples() {
        let paths = pointers(&sample.json, "");
        for _ in 0..400 {
            let mut file = sample.clone();
            if below(4) == 0 {
                file.buffer[below(sample.buffer.len())] = below(256) as u8;
            } else {
                *file.json.pointer_mut(&paths[below(paths.len())]).unwrap() = values[below(values.len())].clone();
            }
            // At this rate a key that has moved far away asks for few frames.
            match Import::from_bytes("x", file.glb(), &options(|options| options.fps = Some(0.01))) {
                Ok(import) => imported += Output::new(import).triangles().len().min(1),
                Err(error) => assert_eq!(error.file(), Some("x"), "{error}"),
            }
        }
    }
    assert!(imported > 400, "only {imported} files got past the checks");
}
