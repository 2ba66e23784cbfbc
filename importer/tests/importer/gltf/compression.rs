use super::file::*;
use crate::support::*;
use glam::{DQuat, DVec3, I16Vec3};
use serde_json::{Value, json};

/// Adds a compressed view of three elements, whose fallback buffer does not exist, and returns an accessor to it.
fn compressed(file: &mut Gltf, extension: &str, bytes: &[u8], mut settings: Value, mut accessor: Value) -> usize {
    let view = file.view(bytes);
    let stored = file.json["bufferViews"][view].take();
    for key in ["buffer", "byteOffset", "byteLength"] {
        settings[key] = stored[key].clone();
    }
    settings["count"] = 3.into();
    let length = 3 * settings["byteStride"].as_u64().unwrap();
    file.json["bufferViews"][view] = json!({"buffer": 1, "byteLength": length, "extensions": {extension: settings}});
    if settings["mode"] == "ATTRIBUTES" {
        file.json["bufferViews"][view]["byteStride"] = settings["byteStride"].clone();
    }
    file.json["buffers"] = json!([{"byteLength": file.buffer.len()}, {"byteLength": 1000}]);
    file.json["extensionsRequired"] = json!([extension]);
    accessor["bufferView"] = view.into();
    accessor["count"] = 3.into();
    file.add("accessors", accessor)
}

fn attribute<T>(file: &mut Gltf, extension: &str, elements: &[T], filter: &str, kind: &str, code: u32) -> usize {
    let bytes = meshopt::encode_vertex_buffer(elements).unwrap();
    let settings = json!({"mode": "ATTRIBUTES", "filter": filter, "byteStride": size_of::<T>()});
    compressed(
        file,
        extension,
        &bytes,
        settings,
        json!({"type": kind, "componentType": code, "normalized": code != 5126}),
    )
}

/// Returns three instances of a triangle, with every filter in use.
pub fn sample(extension: &str, index_mode: &str, index_size: usize) -> Gltf {
    let mut file = Gltf::new();
    // 2 to the power of the top byte, times the rest.
    let positions = [[0, 0, 0], [0xFF00_0003, 0, 0], [0, 0x0200_0001u32, 0]];
    let normals = meshopt::encode_filter_oct::<i16>(&[[0.6, 0.0, -0.8, 0.0]; 3], 16);
    let colors = meshopt::encode_filter_color::<u8>(&[[1.0, 0.0, 0.0, 1.0]; 3], 8);
    let rotations = meshopt::encode_filter_quat(&[[0.0, 0.6, 0.0, 0.8]; 3], 16);
    let attributes = json!({
        "POSITION": attribute(&mut file, extension, &positions, "EXPONENTIAL", "VEC3", 5126),
        "NORMAL": attribute(&mut file, extension, &normals, "OCTAHEDRAL", "VEC3", 5122),
        "COLOR_0": attribute(&mut file, extension, &colors, "COLOR", "VEC4", 5121),
        "TEXCOORD_0": attribute(&mut file, extension, &[[0.25f32; 64]; 3], "NONE", "VEC2", 5126),
    });
    let encode = if index_mode == "TRIANGLES" { meshopt::encode_index_buffer } else { meshopt::encode_index_sequence };
    let settings = json!({"mode": index_mode, "byteStride": index_size});
    let accessor = json!({"type": "SCALAR", "componentType": if index_size == 2 { 5123 } else { 5125 }});
    let indices = compressed(&mut file, extension, &encode(&[0, 1, 2], 3).unwrap(), settings, accessor);
    let node = file.show(json!({"attributes": attributes, "indices": indices}));
    let rotations = attribute(&mut file, extension, &rotations, "QUATERNION", "VEC4", 5122);
    file.json["nodes"][node]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"ROTATION": rotations}}});
    file
}

#[test]
fn every_mode_and_filter_of_both_extensions() {
    for (extension, mode) in [("EXT_meshopt_compression", "TRIANGLES"), ("KHR_meshopt_compression", "INDICES")] {
        for index_size in [2, 4] {
            let output = sample(extension, mode, index_size).import();
            let geometry = output.geometry("x.geo");
            assert_eq!(geometry.positions, [[0.0; 3], [1.5, 0.0, 0.0], [0.0, 4.0, 0.0]]);
            near(I16Vec3::from(geometry.normals[0]).as_dvec3() / 32767.0, [0.6, 0.0, -0.8]);
            assert!(matches!(geometry.colors[0], [254..=255, ..=13, ..=13, 255]), "{:?}", geometry.colors);
            assert_eq!((geometry.uvs[0][2], output.said()), ([0.25, 0.75], String::new()));
            near(output.triangles()[2][1], (DQuat::from_xyzw(0.0, 0.6, 0.0, 0.8) * DVec3::X * 1.5).into());
        }
    }
}

#[test]
fn settings_that_the_decoder_cannot_take_are_refused() {
    for (view, key, value, cause) in [
        (0, "byteStride", 0, "do not allow"),
        (0, "byteStride", 260, "do not allow"),
        (1, "byteStride", 12, "do not allow"),
        (4, "count", 4, "do not allow"),
        (0, "byteLength", 9, "is damaged"),
        (0, "count", 2_000_000_000, "past the limit"),
    ] {
        let mut file = sample("EXT_meshopt_compression", "TRIANGLES", 2);
        file.json["bufferViews"][view]["extensions"]["EXT_meshopt_compression"][key] = value.into();
        mentions(&file.refusal(), &[&format!("x: bufferViews[{view}]: "), cause]);
    }
}
