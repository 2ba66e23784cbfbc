use super::file::*;
use crate::support::*;
use glam::DVec3;
use serde_json::json;
use std::fs;
use vizir_formats::scene::{Kind, Topology};
use vizir_importer::Import;

fn corners(output: &Output) -> Vec<[f64; 3]> {
    output.triangles().concat().iter().map(DVec3::to_array).collect()
}

const CORNERS: [[f64; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

#[test]
fn a_glb_a_data_url_and_a_file_beside_it_give_the_same_output() {
    let file = Gltf::triangle();
    let wanted = file.import();
    assert_eq!((corners(&wanted), wanted.said()), (CORNERS.into(), String::new()));
    let at_4_fps = options(|options| options.fps = Some(4.0));
    let utf16 = [0xFEFF].into_iter().chain(file.embedded().encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let marked = format!("\u{FEFF}{}", file.embedded().replace('\n', "\r\n").replace(": 36", ": 3.6e1"));
    for bytes in [file.embedded().into_bytes(), marked.into_bytes(), utf16] {
        assert_eq!(written(&Import::from_bytes("x", bytes, &at_4_fps).unwrap()), wanted.files);
    }

    let folder = tempfile::tempdir().unwrap();
    let [model, buffer] = ["x.gltf", "кран 1.bin"].map(|name| folder.path().join(name));
    fs::write(&model, file.text(Some("кран%201.bin"))).unwrap();
    fs::write(&buffer, &file.buffer).unwrap();
    let import = Import::read(&model, &at_4_fps).unwrap();
    assert_eq!((written(&import), import.sources.len()), (wanted.files, 2));
}

#[test]
fn interleaved_attributes() {
    let mut file = Gltf::new();
    let rows: [[f32; 6]; 3] = [[9., 0., 0., 0., 0., 1.], [9., 1., 0., 0., 0.5, 1.], [9., 0., 1., 0., 0., 0.25]];
    let view = file.view(bytemuck::cast_slice(&rows));
    file.json["bufferViews"][view]["byteStride"] = 24.into();
    let [positions, uvs] = [("VEC3", 4), ("VEC2", 16)].map(|(kind, offset)| {
        let accessor =
            json!({"bufferView": view, "byteOffset": offset, "componentType": 5126, "type": kind, "count": 3});
        file.add("accessors", accessor)
    });
    file.show(json!({"attributes": {"POSITION": positions, "TEXCOORD_0": uvs}}));
    let output = file.import();
    assert_eq!(corners(&output), CORNERS);
    assert_eq!(output.geometry("x.geo").uvs[0], [[0.0, 0.0], [0.5, 0.0], [0.0, 0.75]]);
}

#[test]
fn sparse_accessors_over_a_view_and_over_zeros() {
    let mut file = Gltf::triangle();
    file.make_sparse(0, &[1], &[7.0, 0.0, 0.0]);
    assert_eq!(corners(&file.import()), [[0.0; 3], [7.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let zeros = file.zeros("VEC3", 3);
    file.make_sparse(zeros, &[1, 2], &TRIANGLE[3..]);
    file.primitive()["attributes"]["POSITION"] = zeros.into();
    assert_eq!(corners(&file.import()), CORNERS);
}

#[test]
fn quantised_attributes() {
    let mut file = Gltf::new();
    let attributes = json!({
        "POSITION": file.accessor::<i16>("VEC3", &[0, 0, 0, -300, 0, 0, 0, 300, 0]),
        "NORMAL": file.normalized::<i8>("VEC3", &[0, 0, -128, 0, 0, -127, 0, 127, 0]),
        "TEXCOORD_0": file.normalized::<u16>("VEC2", &[0, 65535, 65535, 65535, 0, 0]),
        "TEXCOORD_1": file.accessor::<u8>("VEC2", &[0, 0, 200, 0, 0, 3]),
    });
    file.show(json!({"attributes": attributes}));
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    let geometry = file.import().geometry("x.geo");
    assert_eq!(geometry.positions, [[0.0; 3], [-300.0, 0.0, 0.0], [0.0, 300.0, 0.0]]);
    assert_eq!(geometry.normals, [[0, 0, -32767], [0, 0, -32767], [0, 32767, 0]]);
    assert_eq!(geometry.uvs, [[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]], [[0.0, 1.0], [200.0, 1.0], [0.0, -2.0]]]);
}

#[test]
fn vertex_colours_are_linear_and_opaque_unless_they_have_alpha() {
    let mut file = Gltf::triangle();
    file.primitive()["attributes"]["COLOR_0"] = file.floats("VEC3", &[0.5, 0.0, 1.0].repeat(3)).into();
    assert_eq!(file.import().geometry("x.geo").colors, [[188, 0, 255, 255]; 3]);
    file.primitive()["attributes"]["COLOR_0"] = file.normalized::<u8>("VEC4", &[128, 0, 255, 128].repeat(3)).into();
    assert_eq!(file.import().geometry("x.geo").colors, [[188, 0, 255, 128]; 3]);
}

#[test]
fn every_mode_with_and_without_indices() {
    let modes: [(_, &[usize]); 7] = [
        (Topology::PointList, &[0, 1, 2, 3, 4, 5]),
        (Topology::LineList, &[0, 1, 2, 3, 4, 5]),
        (Topology::LineList, &[0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 0]),
        (Topology::LineList, &[0, 1, 1, 2, 2, 3, 3, 4, 4, 5]),
        (Topology::TriangleList, &[0, 1, 2, 3, 4, 5]),
        (Topology::TriangleList, &[0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4]),
        (Topology::TriangleList, &[1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5, 0]),
    ];
    for (mode, (topology, wanted)) in modes.into_iter().enumerate() {
        for indices in [None, Some([5u8, 3, 1, 0, 2, 4])] {
            let mut file = Gltf::new();
            let points = Vec::from_iter((0..6).flat_map(|x| [x as f32, (x * x) as f32, 0.0]));
            let positions = file.floats("VEC3", &points);
            let accessor = indices.map(|indices| file.accessor("SCALAR", &indices));
            file.show(json!({"attributes": {"POSITION": positions}, "mode": mode, "indices": accessor}));
            let output = file.import();
            let geometry = output.geometry("x.geo");
            let got =
                Vec::from_iter(geometry.indices.iter().map(|&index| geometry.positions[index as usize][0] as usize));
            let wanted = Vec::from_iter(wanted.iter().map(|&at| indices.map_or(at, |indices| indices[at].into())));
            assert_eq!(got, wanted, "mode {mode}");
            assert_eq!(
                kinds(&output, |kind| if let Kind::Mesh(it) = kind { Some(it.topology) } else { None }),
                [topology]
            );
        }
    }
}

#[test]
fn missing_normals_are_flat_however_slight_the_crease() {
    let mut file = Gltf::new();
    let positions = file.floats("VEC3", &[&TRIANGLE[..], &[-1.0, 0.0, 0.1]].concat());
    let indices = file.accessor::<u32>("SCALAR", &[0, 1, 2, 0, 2, 3]);
    file.show(json!({"attributes": {"POSITION": positions}, "indices": indices}));
    assert_eq!(file.import().geometry("x.geo").normals, [[[0, 0, 32767]; 3], [[3260, 0, 32604]; 3]].concat());
}

#[test]
fn a_mesh_without_indices_is_welded() {
    let mut file = Gltf::new();
    let positions = file.floats("VEC3", &[&TRIANGLE[..], &[0., 1., 0., 1., 0., 0., 1., 1., 0.]].concat());
    let normals = file.floats("VEC3", &[0.0, 0.0, 1.0].repeat(6));
    file.show(json!({"attributes": {"POSITION": positions, "NORMAL": normals}}));
    assert_eq!(file.import().geometry("x.geo").indices, [0, 1, 2, 2, 1, 3]);
}

#[test]
fn primitives_that_share_a_huge_accessor_cost_only_what_they_draw() {
    let mut file = Gltf::new();
    let positions = file.zeros("VEC3", 4_000_000_000);
    file.make_sparse(positions, &[10, 20], &TRIANGLE[3..]);
    let primitives = [[3_999_999_999u32, 10, 20], [5, 20, 10]]
        .map(|indices| json!({"attributes": {"POSITION": positions}, "indices": file.accessor("SCALAR", &indices)}));
    let mesh = file.add("meshes", json!({"primitives": primitives}));
    file.add("nodes", json!({"mesh": mesh}));
    assert_eq!(corners(&file.import()), [0, 1, 2, 0, 2, 1].map(|corner| CORNERS[corner]));
}

#[test]
fn a_mesh_that_is_repeated_for_each_material_is_stored_once() {
    let mut file = Gltf::new();
    for (name, size) in [("Red", 1.0), ("Blue", 1.0), ("Large", 2.0)] {
        let material = file.add("materials", json!({"name": name}));
        let positions = file.floats("VEC3", &TRIANGLE.map(|value| size * value));
        file.show(json!({"attributes": {"POSITION": positions}, "material": material}));
    }
    let output = file.import();
    assert_eq!((output.import.summary.meshes, output.import.summary.triangles), (2, 3));
    assert_eq!(Vec::from_iter(output.materials().into_iter().filter_map(|it| it.name)), ["Red", "Blue", "Large"]);
}

#[test]
fn what_is_left_out_of_a_primitive_is_a_warning() {
    let mut file = Gltf::triangle();
    file.primitive()["attributes"]["_HEAT"] = file.floats("SCALAR", &[1.0; 3]).into();
    file.primitive()["attributes"]["TEXCOORD_0"] = file.floats("VEC2", &[f32::NAN; 6]).into();
    file.primitive()["indices"] = file.accessor::<u8>("SCALAR", &[0, 1, 2, 0]).into();
    file.show(json!({"attributes": {}}));
    let output = file.import();
    assert_eq!((corners(&output), &output.warnings[..]), (CORNERS.into(), &["geometry"][..]));
    let details = format!("{:?}", output.import.warnings.as_slice()[0].details());
    mentions(
        &details,
        &["x: meshes[0].primitives[0]: 4 vertices", "_HEAT", "no positions", "TEXCOORD_0 is not a number"],
    );
}
