use super::file::*;
use crate::support::*;
use serde_json::{Value, json};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI};
use vizir_formats::scene::{Kind, Light, LightKind};

pub fn add_light(file: &mut Gltf, light: Value, position: [f64; 3]) {
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [light]}});
    let extensions = json!({"KHR_lights_punctual": {"light": 0}});
    file.add("nodes", json!({"name": "Lamp", "translation": position, "extensions": extensions}));
}

pub fn light(output: &Output) -> &Light {
    kinds(output, |kind| if let Kind::Light(light) = kind { Some(&**light) } else { None })[0]
}

#[test]
fn transforms_compose_from_matrices_and_parts() {
    let mut file = Gltf::triangle();
    // The rotation is a quarter turn about Z, and is not of unit length.
    file.json["nodes"][0] = json!({"mesh": 0, "translation": [1, 0, 0], "rotation": [0, 0, 2, 2], "scale": [-2, 3, 1]});
    file.add("nodes", json!({"children": [0], "matrix": [1, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 10, 0, 1]}));
    let [origin, x, y] = file.import().triangles()[0];
    near(origin, [1.0, 10.0, 0.0]);
    near(x, [1.0, 10.0, -2.0]);
    near(y, [-2.0, 10.0, 0.0]);
}

#[test]
fn the_default_scene_is_imported_and_the_others_are_named() {
    let mut file = Gltf::triangle();
    file.add("nodes", json!({"mesh": 0, "translation": [5, 0, 0]}));
    file.json["scenes"] = json!([{"name": "Day", "nodes": [0]}, {"name": "Night", "nodes": [1]}]);
    for (scene, x, left_out) in [(Value::Null, 0.0, "scenes[1]: the scene \"Night\""), (1.into(), 5.0, "\"Day\"")] {
        file.json["scene"] = scene;
        let output = file.import();
        assert_eq!(Vec::from_iter(output.triangles().iter().map(|triangle| triangle[0].x)), [x]);
        mentions(&output.said(), &["[unsupported]", left_out]);
    }
}

#[test]
fn gpu_instances_lie_within_their_node_and_replace_its_mesh() {
    let mut file = Gltf::triangle();
    let attributes = json!({
        "TRANSLATION": file.floats("VEC3", &[0.0, 0.0, 1.0, 0.0, 0.0, 2.0]),
        "ROTATION": file.normalized::<i8>("VEC4", &[0, 0, 0, 127, 0, 0, 90, 90]),
        "SCALE": file.floats("VEC3", &[1.0, 1.0, 1.0, 3.0, 1.0, 1.0]),
    });
    let extensions = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    file.json["nodes"][0] = json!({"mesh": 0, "scale": [2, 2, 2], "children": [1], "extensions": extensions});
    file.add("nodes", json!({"mesh": 0}));
    let triangles = file.import().triangles();
    assert_eq!(triangles.len(), 3);
    for (triangle, wanted) in triangles.iter().zip([[2.0, 0.0, 2.0], [0.0, 6.0, 4.0], [2.0, 0.0, 0.0]]) {
        near(triangle[1], wanted);
    }
}

#[test]
fn a_node_can_start_hidden() {
    let mut file = Gltf::triangle();
    file.json["nodes"][0]["name"] = "Guard".into();
    assert!(!named(&file.import(), "Guard").hidden);
    file.json["nodes"][0]["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
    assert!(named(&file.import(), "Guard").hidden);
}

#[test]
fn cameras_have_their_lenses_and_their_objects_names() {
    let mut file = Gltf::new();
    file.json["cameras"] = json!([
        {"type": "perspective", "perspective": {"yfov": FRAC_PI_2, "aspectRatio": 3f64.sqrt(), "znear": 0.5}},
        {"name": "Plan", "type": "orthographic", "orthographic": {"xmag": 4, "ymag": 3, "znear": 0, "zfar": 9}},
    ]);
    file.json["nodes"] = json!([
        {"name": "Cab", "children": [1], "translation": [1, 2, 3], "scale": [5, 5, 5]},
        {"name": "Cab_Orientation", "camera": 0, "rotation": [0, FRAC_1_SQRT_2, 0, FRAC_1_SQRT_2]},
        {"camera": 1},
    ]);
    let output = file.import();
    let [cab, plan] = &output.tracks.cameras[..] else { panic!("there are not two cameras") };
    assert_eq!((&*cab.name, cab.near, cab.far), ("Cab", Some(0.5), None));
    assert_eq!((&*plan.name, plan.near, plan.far), ("Plan", Some(1e-4), Some(9.0)));
    let [cab, plan] = [0, 1].map(|camera| output.frames(camera)[0]);
    near(cab.position, [1.0, 2.0, 3.0]);
    near(cab.rotation * glam::DVec3::NEG_Z, [-1.0, 0.0, 0.0]);
    near([cab.lens.x.unwrap(), cab.lens.y.unwrap(), 0.0], [120.0, 90.0, 0.0]);
    assert_eq!((plan.lens.orthographic, plan.lens.x, plan.lens.y), (true, Some(4.0), Some(3.0)));
    assert_eq!(import_with(file.glb(), |options| options.no_cameras = true).tracks.cameras, []);
}

#[test]
fn a_spot_light_has_its_cone_and_range() {
    let mut file = Gltf::triangle();
    let spot = json!({"innerConeAngle": PI / 18.0, "outerConeAngle": PI / 6.0});
    add_light(&mut file, json!({"type": "spot", "range": 12, "spot": spot}), [0.0, 0.0, 2.0]);
    let output = file.import();
    let light = light(&output);
    assert_eq!((light.kind, light.radius, light.fov, light.hotspot), (LightKind::Spot, Some(12.0), 60.0, 20.0));
    assert_eq!(import_with(file.glb(), |options| options.no_lights = true).import.summary.lights, 0);
}

#[test]
fn a_sun_is_white_in_any_unit_unless_it_is_dim_and_keeps_its_lux() {
    for (lux, shown) in [(100_000.0, 1.0), (683.0, 1.0), (PI, 1.0), (0.5, 0.5 / PI)] {
        let mut file = Gltf::triangle();
        add_light(&mut file, json!({"type": "directional", "color": [1, 0.5, 0], "intensity": lux}), [0.0; 3]);
        let output = file.import();
        near(light(&output).color, [shown, shown / 2.0, 0.0]);
        close(light(&output).color[0] * light(&output).photometric_scale.unwrap(), lux);
        assert!(light(&output).shadow_maps > 0);
    }
}

#[test]
fn a_lamp_lights_its_scene_white_by_the_inverse_square_and_keeps_its_candela() {
    for (candela, distance) in [(54_351.0, 6.0), (10.0, 0.1)] {
        let mut file = Gltf::triangle();
        add_light(&mut file, json!({"type": "point", "intensity": candela}), [0.0, 0.0, distance]);
        let output = file.import();
        let Light { color, attenuation: [constant, linear, quadratic], photometric_scale, .. } = *light(&output);
        let shown = |at: f64| color[0] / (constant + linear * at + quadratic * at * at).max(1.0);
        near([shown(distance), shown(distance / 2.0), shown(2.0 * distance)], [1.0, 4.0, 0.25]);
        close(color[0] * photometric_scale.unwrap() / quadratic, candela);
    }
}

#[test]
fn an_extension_that_we_lack_is_refused_by_name_if_required_and_else_a_warning() {
    let mut file = Gltf::triangle();
    file.json["extensionsUsed"] = json!(["KHR_materials_sheen", "KHR_xmp_json_ld", "KHR_materials_iridescence"]);
    let said = "[unsupported] x: extensionsUsed[2]: the extension KHR_materials_iridescence is left out\n";
    assert_eq!(file.import().said(), said);
    for (name, advice) in
        [("KHR_draco_mesh_compression", "no Draco"), ("KHR_texture_basisu", "PNG"), ("A_b", "without")]
    {
        file.json["extensionsRequired"] = json!(["KHR_materials_sheen", name]);
        mentions(&file.refusal(), &["x: extensionsRequired[1]: ", name, advice]);
    }
    file.json["extensionsRequired"] = json!([]);
    file.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": {"bufferView": 0}});
    assert_eq!(file.import().triangles().len(), 1);
    file.primitive()["attributes"]["POSITION"] = file.zeros("VEC3", 3).into();
    mentions(&file.refusal(), &["meshes[0].primitives[0]", "KHR_draco_mesh_compression"]);
}
