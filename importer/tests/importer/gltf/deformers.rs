use super::file::*;
use crate::support::*;
use glam::{Mat4, Vec3};
use serde_json::json;
use vizir_formats::{geometry::Geometry, scene::Kind};

pub fn geometry(output: &Output) -> Geometry {
    output.geometry(kinds(output, |kind| if let Kind::Model(model) = kind { Some(&model.geometry) } else { None })[0])
}

/// Returns a triangle on three joints, of which joint n is bound n metres up.
pub fn skinned() -> Gltf {
    let mut file = Gltf::triangle();
    let joints = [0, 1, 2].map(|n| file.add("nodes", json!({"name": format!("Bone{n}"), "translation": [0, n, 0]})));
    let matrices = [0.0, -1.0, -2.0].map(|y| Mat4::from_translation(Vec3::Y * y).to_cols_array());
    let matrices = file.floats("MAT4", matrices.as_flattened());
    file.json["nodes"][0]["skin"] =
        file.add("skins", json!({"joints": joints, "inverseBindMatrices": matrices})).into();
    // A joint with no weight may be any number.
    file.primitive()["attributes"] = json!({
        "POSITION": 0,
        "JOINTS_0": file.accessor::<u8>("VEC4", &[0, 99, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]),
        "WEIGHTS_0": file.floats("VEC4", &[1.0, 0.0, 0.0, 0.0, 0.2, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
        "JOINTS_1": file.accessor::<u16>("VEC4", &[0, 0, 0, 0, 0, 0, 0, 2, 2, 0, 0, 0]),
        "WEIGHTS_1": file.normalized::<u8>("VEC4", &[0, 0, 0, 0, 0, 0, 0, 204, 255, 0, 0, 0]),
    });
    file
}

#[test]
fn a_skin_joins_the_influences_of_all_its_sets() {
    let output = skinned().import();
    let geometry = geometry(&output);
    let height = |vertex: usize| -> f32 {
        let influences = geometry.joint_indices[vertex].into_iter().zip(geometry.weights[vertex]);
        influences.map(|(joint, weight)| -geometry.joints[usize::from(joint)][13] * f32::from(weight) / 65535.0).sum()
    };
    near(Vec3::from([0, 1, 2].map(height)), [0.0, 1.8, 2.0]);
    assert_eq!(output.said(), "");
}

#[test]
fn characters_with_equal_skins_share_a_mesh() {
    let mut file = skinned();
    let mut skin = file.json["skins"][0].clone();
    skin["joints"] = json!([0, 1, 2].map(|_| file.add("nodes", json!({}))));
    let skin = file.add("skins", skin);
    file.add("nodes", json!({"mesh": 0, "skin": skin}));
    let summary = file.import().import.summary;
    assert_eq!((summary.meshes, summary.triangles), (1, 2));
}

#[test]
fn a_joint_outside_the_skin_is_refused() {
    let mut file = skinned();
    file.json["skins"][0]["joints"] = json!([1, 2]);
    mentions(&file.refusal(), &["x: accessors[4]: element 1 names joint 2, and the skin has 2"]);
}

/// Returns a triangle with two targets: one dense with normals, and one sparse.
pub fn morphed() -> Gltf {
    let mut file = Gltf::triangle();
    file.primitive()["attributes"]["NORMAL"] = file.floats("VEC3", &[0.0, 0.0, 1.0].repeat(3)).into();
    let sparse = file.zeros("VEC3", 3);
    file.make_sparse(sparse, &[2], &[0.0, 0.0, 5.0]);
    let positions = file.floats("VEC3", &[0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let normals = file.floats("VEC3", &[1.0, 0.0, -1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    file.primitive()["targets"] = json!([{"POSITION": positions, "NORMAL": normals}, {"POSITION": sparse}]);
    file.json["meshes"][0]["extras"] = json!({"targetNames": ["Wide", "Bent"]});
    file
}

#[test]
fn morph_targets_move_positions_and_normals() {
    let morphs = geometry(&morphed().import()).morphs;
    assert_eq!((&*morphs[0].name, &morphs[0].vertices[..]), ("Wide", &[0, 1][..]));
    assert_eq!(morphs[0].differences[..2], [[[0.0; 3], [2.0, 0.0, 0.0]], [[1.0, 0.0, -1.0], [0.0; 3]]]);
    assert_eq!((&*morphs[1].name, &morphs[1].vertices[..]), ("Bent", &[2][..]));
    assert_eq!(morphs[1].differences[0], [[0.0, 0.0, 5.0]]);
}

#[test]
fn flat_normals_turn_with_their_faces() {
    let mut file = Gltf::triangle();
    let offsets = file.floats("VEC3", &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0, -1.0]);
    file.primitive()["targets"] = json!([{"POSITION": offsets}]);
    file.json["meshes"][0]["extras"] = json!("of any shape");
    assert_eq!(geometry(&file.import()).morphs[0].differences[1], [[0.0, 1.0, -1.0]; 3]);
}

#[test]
fn each_node_has_its_own_weights_and_tracks_on_one_mesh() {
    let mut file = morphed();
    file.json["meshes"][0]["weights"] = json!([0.5, 0.25]);
    file.add("nodes", json!({"mesh": 0, "weights": [1, 0]}));
    let weights = file.floats("SCALAR", &[0.0, 1.0, 1.0, 3.0]);
    file.animate(0, "/nodes/1/weights", "LINEAR", &[0.0, 1.0], weights);
    let output = file.import();
    let clip = output.clip();
    let at_frame_1 = |name: &String| clip.tracks.iter().find(|it| it.name == *name).unwrap().at(1.0).translation.x;
    let models = kinds(&output, |kind| if let Kind::Model(model) = kind { Some(&model.morphs) } else { None });
    let got = Vec::from_iter(models.into_iter().flatten().map(|it| (it.weight, it.track.as_ref().map(at_frame_1))));
    assert_eq!(got, [(0.5, None), (0.25, None), (1.0, Some(0.25)), (0.0, Some(1.5))]);
    assert_eq!(output.import.summary.meshes, 1);
}
