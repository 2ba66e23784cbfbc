use super::{file::*, materials, scene};
use crate::support::*;
use glam::{DQuat, DVec3};
use serde_json::json;
use std::fs;
use vizir_formats::{animation::ClipTrack, track::Frame};
use vizir_importer::Import;

fn moving(path: &str, interpolation: &str, times: &[f32], values: &[f32]) -> Gltf {
    let mut file = Gltf::triangle();
    let output = file.floats(if path == "rotation" { "VEC4" } else { "VEC3" }, values);
    file.animate(0, &format!("/nodes/0/{path}"), interpolation, times, output);
    file
}

fn along_x(values: &[f32]) -> Vec<f32> {
    values.iter().flat_map(|&x| [x, 0.0, 0.0]).collect()
}

fn xs(track: &ClipTrack) -> Vec<f32> {
    track.samples.iter().map(|sample| sample.translation[0]).collect()
}

fn track(output: &Output, name: &str) -> ClipTrack {
    output.clip().tracks.into_iter().find(|track| track.name == name).unwrap_or_else(|| panic!("no track {name}"))
}

#[test]
fn linear_keys_hold_their_first_value_from_time_0() {
    let mut file = moving("translation", "LINEAR", &[0.5, 1.0], &along_x(&[2.0, 4.0]));
    file.json["nodes"][0]["scale"] = json!([3, 3, 3]);
    let output = file.import();
    let track = &output.clip().tracks[0];
    assert_eq!((xs(track), output.scene.clip.unwrap().start), (vec![2.0, 2.0, 2.0, 3.0, 4.0], 0.0));
    near(track.at(3.0).scale, [3.0; 3]);
}

#[test]
fn a_step_to_another_value_is_a_cut() {
    let clip = moving("translation", "STEP", &[0.0, 0.5, 1.0], &along_x(&[1.0, 1.0, 5.0])).import().clip();
    assert_eq!((xs(&clip.tracks[0]), &clip.tracks[0].cuts[..]), (vec![1.0, 1.0, 1.0, 1.0, 5.0], &[4][..]));
}

#[test]
fn a_cubic_splines_tangents_are_per_second() {
    // x = t³ + t, between tangents that are not used.
    let clip =
        moving("translation", "CUBICSPLINE", &[0.0, 2.0], &along_x(&[99., 0., 1., 13., 10., 99.])).import().clip();
    assert_eq!(xs(&clip.tracks[0]), Vec::from_iter((0..=8).map(|frame| frame as f32 / 4.0).map(|t| t * t * t + t)));
}

#[test]
fn rotations_take_the_shorter_arc_at_an_even_speed() {
    let end = -DQuat::from_rotation_z(160f64.to_radians()).as_quat();
    let clip =
        moving("rotation", "LINEAR", &[0.0, 1.0], &[[0.0, 0.0, 0.0, 1.0], end.to_array()].concat()).import().clip();
    let (sine, cosine) = 40f64.to_radians().sin_cos();
    near(clip.tracks[0].at(1.0).rotation * DVec3::X, [cosine, sine, 0.0]);
}

#[test]
fn a_cubic_rotation_is_normalised() {
    let keys = [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [0.0; 4], [0.0; 4], [0.0, 0.0, 1.0, 0.0], [0.0; 4]];
    let middle = moving("rotation", "CUBICSPLINE", &[0.0, 1.0], keys.as_flattened()).import().clip().tracks[0].at(2.0);
    near(middle.to_affine().transform_point3(DVec3::X), [0.0, 1.0, 0.0]);
}

#[test]
fn clips_keep_their_names_and_play_together_unless_they_compete() {
    let mut file = moving("translation", "LINEAR", &[0.0, 0.25], &along_x(&[0.0, 1.0]));
    file.json["nodes"][0]["name"] = "Hook".into();
    file.add("nodes", json!({"name": "Door", "mesh": 0}));
    let [lower, open, later] =
        [[0.0, -1.0], [0.0, 7.0], [1.0, 3.0]].map(|values| file.floats("VEC3", &along_x(&values)));
    file.animate(1, "/nodes/0/translation", "LINEAR", &[0.0, 0.25], lower);
    file.animate(2, "/nodes/1/translation", "LINEAR", &[0.0, 0.25], open);
    file.animate(3, "/nodes/0/translation", "LINEAR", &[0.5, 0.75], later);
    for (index, name) in ["Raise", "Lower", "Open"].into_iter().enumerate() {
        file.json["animations"][index]["name"] = name.into();
    }
    let output = file.import();
    let names = Vec::from_iter(output.scene.named_clips.iter().map(|clip| &clip.name));
    assert_eq!(names, ["Raise", "Lower", "Open", "animation3"]);
    assert_eq!([xs(&track(&output, "Hook")), xs(&track(&output, "Door"))], [[0., 1., 1., 3.], [0., 7., 7., 7.]]);
    let chosen = import_with(file.glb(), |options| (options.fps, options.clip) = (Some(4.0), Some("Lower".into())));
    assert_eq!(xs(&track(&chosen, "Hook"))[..2], [0.0, -1.0]);
}

/// Returns a scene in which a pointer drives a node's visibility, a material, a light and a camera.
pub fn with_pointers() -> Gltf {
    let mut file = Gltf::triangle();
    file.json["nodes"][0]["name"] = "Sign".into();
    file.primitive()["material"] =
        file.add("materials", json!({"name": "Paint", "alphaMode": "BLEND", "emissiveFactor": [0.5, 0, 0]})).into();
    scene::add_light(&mut file, json!({"type": "directional", "intensity": 0}), [0.0; 3]);
    file.json["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}]);
    file.add("nodes", json!({"camera": 0}));
    let visible = file.accessor::<u8>("SCALAR", &[7, 0]);
    file.animate(0, "/nodes/0/extensions/KHR_node_visibility/visible", "STEP", &[0.0, 0.5], visible);
    for (pointer, kind, values) in [
        ("/materials/0/pbrMetallicRoughness/baseColorFactor", "VEC4", &[1., 1., 1., 1., 0., 1., 1., 0.5][..]),
        ("/materials/0/extensions/KHR_materials_emissive_strength/emissiveStrength", "SCALAR", &[0.0, 8.0]),
        ("/materials/0/pbrMetallicRoughness/roughnessFactor", "SCALAR", &[0.0, 0.5]),
        ("/extensions/KHR_lights_punctual/lights/0/intensity", "SCALAR", &[0.0, 5000.0]),
        ("/cameras/0/perspective/yfov", "SCALAR", &[20f32.to_radians(), 40f32.to_radians()]),
        ("/cameras/0/perspective/znear", "SCALAR", &[1.0, 2.0]),
    ] {
        let output = file.floats(kind, values);
        file.animate(0, pointer, "LINEAR", &[0.0, 0.5], output);
    }
    file
}

#[test]
fn pointers_drive_visibility_materials_lights_and_lenses() {
    let output = with_pointers().import();
    assert_eq!(output.said(), "");
    for (name, wanted) in [
        ("Sign.Visibility", [1.0, 1.0, 0.0]),
        ("Paint.Color", [1.0, 0.5, 0.0]),
        ("Paint.Opacity", [1.0, 0.75, 0.5]),
        ("Paint.Emission", [0.0, 2.0, 4.0]),
        ("Paint.Roughness", [0.0, 0.25, 0.5]),
        // The light is exposed for its brightest.
        ("Lamp.Color", [0.0, 0.5, 1.0]),
    ] {
        near(glam::Vec3::from_slice(&xs(&track(&output, name))), wanted);
    }
    let Frame { lens, near, .. } = output.frames(0)[1];
    close(lens.y.unwrap(), 30.0);
    assert_eq!(near, Some(1.5));
}

#[test]
fn maps_scroll_together_or_with_a_warning() {
    let map = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [1, 0.5]}}});
    let pbr = json!({"baseColorTexture": map, "metallicRoughnessTexture": map});
    let mut file = materials::textured(json!({"name": "Belt", "pbrMetallicRoughness": pbr, "normalTexture": map}));
    let scroll = |file: &mut Gltf, map: &str, to: f32| {
        let offsets = file.floats("VEC2", &[0.0, 0.0, 1.0, to]);
        let pointer = format!("/materials/0/{map}/extensions/KHR_texture_transform/offset");
        file.animate(0, &pointer, "LINEAR", &[0.0, 0.25], offsets);
    };
    scroll(&mut file, "pbrMetallicRoughness/baseColorTexture", 2.0);
    scroll(&mut file, "pbrMetallicRoughness/metallicRoughnessTexture", 2.0);
    let output = file.import();
    assert!(!output.warnings.contains(&"channel"));
    // The bottom of the mesh's UVs is glTF's V of 1, which goes to 2.5 there, and so to -1.5 here.
    near(track(&output, "Belt.UvOffset").at(1.0).translation, [1.0, -1.5, 0.0]);
    scroll(&mut file, "normalTexture", 3.0);
    mentions(&file.import().said(), &["[channel] x: animations[0].samplers[2]: "]);
}

#[test]
fn a_channel_that_cannot_be_followed_costs_only_itself() {
    let mut good = moving("translation", "LINEAR", &[0.0, 0.25], &along_x(&[0.0, 1.0]));
    good.animate(0, "/nodes/0/scale", "LINEAR", &[0.0, 0.25], 1);
    let pointer = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/nodes/0/extras/a"}}});
    for (path, value, kind) in [
        ("/channels/1/sampler", json!(9), "broken-link"),
        ("/samplers/1/output", json!(99), "broken-link"),
        ("/channels/1/target/node", json!(9), "broken-link"),
        ("/channels/1/target/path", json!("weights"), "channel"),
        ("/channels/1/target/path", json!("translation"), "channel"),
        ("/channels/1/target", pointer, "channel"),
    ] {
        let mut file = good.clone();
        *file.json["animations"][0].pointer_mut(path).unwrap() = value;
        let output = file.import();
        assert_eq!((xs(&output.clip().tracks[0]), &output.warnings[..]), (vec![0.0, 1.0], &[kind][..]), "{path}");
        mentions(&output.said(), &["x: animations[0]."]);
    }
}

#[test]
fn a_missing_buffer_of_animation_costs_the_motion_and_not_the_model() {
    let mut file = moving("translation", "LINEAR", &[0.0, 0.25], &along_x(&[0.0, 1.0]));
    file.json["buffers"] = json!([{"byteLength": file.buffer.len()}, {"byteLength": 999, "uri": "motion.bin"}]);
    file.json["bufferViews"][1]["buffer"] = 1.into();
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("x.glb");
    fs::write(&model, file.glb()).unwrap();
    let output = Output::new(Import::read(&model, &Default::default()).unwrap());
    assert_eq!((output.triangles().len(), &output.scene.clip), (1, &None));
    mentions(&output.said(), &["[broken-link]", "channels[0]", "motion.bin"]);
}
