use super::file::*;
use crate::{materials::encoded, support::*};
use glam::Vec2;
use image::ImageFormat;
use serde_json::{Value, json};
use vizir_formats::{
    material::{
        CUTOUT_CLASS, Filtering, Material, Sampler, TRANSLUCENT_CLASS,
        model_shader::{Channel, MapSlot, flag, uniform},
    },
    shader::Address,
};

fn png() -> Vec<u8> {
    encoded([[128, 128, 255, 255], [100, 128, 250, 100]], ImageFormat::Png)
}

/// Returns a triangle with normals and three UV sets, of which set n has a U of n, and a texture for `material`.
pub fn textured(material: Value) -> Gltf {
    let mut file = Gltf::triangle();
    file.primitive()["attributes"]["NORMAL"] = file.floats("VEC3", &[0.0, 0.0, 1.0].repeat(3)).into();
    for (set, u) in [0.0, 1.0, 2.0].into_iter().enumerate() {
        let uvs = file.floats("VEC2", &[u, 1.0, u + 0.5, 1.0, u, 0.0]);
        file.primitive()["attributes"][format!("TEXCOORD_{set}")] = uvs.into();
    }
    let view = file.view(&png());
    file.json["images"] = json!([{"name": "Rust", "bufferView": view, "mimeType": "image/png"}]);
    file.json["textures"] = json!([{"source": 0}]);
    file.primitive()["material"] = file.add("materials", material).into();
    file
}

fn read(material: Value) -> Material {
    textured(material).import().materials().remove(0)
}

pub fn value(material: &Material, name: &str) -> [f32; 4] {
    material.uniforms.iter().find(|uniform| uniform.name == name).unwrap_or_else(|| panic!("no {name}")).value
}

pub fn sampler(material: &Material, slot: MapSlot) -> &Sampler {
    material.samplers.iter().find(|sampler| sampler.name == slot.sampler()).unwrap_or_else(|| panic!("no {slot:?}"))
}

/// Returns the uniform of a factor that a channel of a map multiplies.
fn ramp(factor: f32, channel: Channel) -> [f32; 4] {
    [factor, 0.0, f32::from(channel as u8), 0.0]
}

#[test]
fn a_primitive_with_no_material_gets_gltfs_default() {
    let output = Gltf::triangle().import();
    let material = &output.materials()[0];
    assert_eq!(value(material, uniform::DIFFUSE), [1.0; 4]);
    assert_eq!([uniform::METALLIC, uniform::ROUGHNESS].map(|name| value(material, name)[0]), [1.0; 2]);
}

pub fn every_extension() -> Value {
    let map = json!({"index": 0});
    json!({
        "doubleSided": true,
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 1], "baseColorTexture": map,
            "metallicFactor": 0.4, "roughnessFactor": 0.5, "metallicRoughnessTexture": map,
        },
        "normalTexture": {"index": 0, "scale": 2},
        "occlusionTexture": {"index": 0, "strength": 0.75},
        "emissiveFactor": [1, 0.5, 0], "emissiveTexture": map,
        "extensions": {
            "KHR_materials_emissive_strength": {"emissiveStrength": 4},
            "KHR_materials_ior": {"ior": 1.33},
            "KHR_materials_specular": {
                "specularFactor": 0.6, "specularTexture": map, "specularColorFactor": [2, 1, 0], "specularColorTexture": map,
            },
            "KHR_materials_clearcoat": {
                "clearcoatFactor": 0.7, "clearcoatTexture": map, "clearcoatRoughnessFactor": 0.8,
                "clearcoatRoughnessTexture": map, "clearcoatNormalTexture": {"index": 0, "scale": 3},
            },
            "KHR_materials_sheen": {
                "sheenColorFactor": [0, 0.5, 1], "sheenColorTexture": map,
                "sheenRoughnessFactor": 0.9, "sheenRoughnessTexture": map,
            },
            "KHR_materials_transmission": {"transmissionFactor": 0.25, "transmissionTexture": map},
            "KHR_materials_volume": {
                "thicknessFactor": 5, "thicknessTexture": map, "attenuationDistance": 6, "attenuationColor": [1, 0, 0.5],
            },
        },
    })
}

#[test]
fn each_factor_multiplies_its_own_channel_of_its_map() {
    let material = read(every_extension());
    for (name, wanted) in [
        (uniform::DIFFUSE, [0.1, 0.2, 0.3, 1.0]),
        (uniform::METALLIC, ramp(0.4, Channel::Blue)),
        (uniform::ROUGHNESS, ramp(0.5, Channel::Green)),
        (uniform::BUMP_SCALE, [2.0, 0.0, 0.0, 0.0]),
        (uniform::OCCLUSION, [1.0, 0.25, 0.0, 0.0]),
        (uniform::EMISSION, [4.0, 2.0, 0.0, 0.0]),
        (uniform::IOR, [1.33, 0.0, 0.0, 0.0]),
        (uniform::SPECULAR_LEVEL, ramp(0.6, Channel::Alpha)),
        (uniform::SPECULAR_TINT, [2.0, 1.0, 0.0, 0.0]),
        (uniform::CLEARCOAT, ramp(0.7, Channel::Red)),
        (uniform::CLEARCOAT_ROUGHNESS, ramp(0.8, Channel::Green)),
        (uniform::CLEARCOAT_BUMP_SCALE, [3.0, 0.0, 0.0, 0.0]),
        (uniform::SHEEN_COLOR, [0.0, 0.5, 1.0, 0.0]),
        (uniform::SHEEN_ROUGHNESS, ramp(0.9, Channel::Alpha)),
        (uniform::TRANSMISSION, ramp(0.25, Channel::Red)),
        (uniform::THICKNESS, ramp(5.0, Channel::Green)),
        (uniform::ATTENUATION, [1.0, 0.0, 0.5, 6.0]),
    ] {
        assert_eq!(value(&material, name), wanted, "{name}");
    }
    assert_eq!((material.samplers.len(), material.double_sided), (15, true));
}

#[test]
fn specular_glossiness_wins_over_its_fallback() {
    let material = read(json!({
        "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]},
        "extensions": {"KHR_materials_pbrSpecularGlossiness": {
            "diffuseFactor": [0, 1, 0, 1], "specularFactor": [0.2, 0.3, 0.4], "glossinessFactor": 0.75,
        }},
    }));
    assert_eq!(value(&material, uniform::DIFFUSE), [0.0, 1.0, 0.0, 1.0]);
    assert_eq!(value(&material, uniform::SPECULAR_TINT), [0.2, 0.3, 0.4, 0.0]);
    assert_eq!(
        [uniform::METALLIC, uniform::ROUGHNESS, uniform::IOR].map(|it| value(&material, it)[0]),
        [0.0, 0.25, 0.0]
    );
}

#[test]
fn an_unlit_material_has_only_its_base_colour() {
    let mut json = every_extension();
    json["extensions"]["KHR_materials_unlit"] = json!({});
    let material = read(json);
    assert!(material.flags.contains(&flag::UNLIT.into()));
    assert_eq!((material.samplers.len(), material.uniforms.len()), (1, 1));
}

#[test]
fn the_alpha_mode_alone_says_what_alpha_does() {
    let with = |mode| {
        let pbr = json!({"baseColorFactor": [1, 1, 1, 0.5], "baseColorTexture": {"index": 0}});
        read(json!({"pbrMetallicRoughness": pbr, "alphaMode": mode, "alphaCutoff": 0.25}))
    };
    let [opaque, mask, blend] = ["OPAQUE", "MASK", "BLEND"].map(with);
    assert_eq!((&*opaque.class, value(&opaque, uniform::DIFFUSE)[3]), ("", 1.0));
    assert_eq!((&*blend.class, value(&blend, uniform::DIFFUSE)[3]), (TRANSLUCENT_CLASS, 0.5));
    assert!(
        mask.flags.contains(&flag::ALPHA_TEST.into()) && ![TRANSLUCENT_CLASS, CUTOUT_CLASS].contains(&&*mask.class)
    );
    assert_eq!(value(&mask, uniform::ALPHA_CUTOFF)[0], 0.25);
}

#[test]
fn an_image_in_a_view_or_a_data_url_is_copied_with_its_sampler() {
    let mut file = textured(json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    file.json["samplers"] = json!([{"magFilter": 9728, "minFilter": 9729, "wrapS": 33071, "wrapT": 33648}]);
    file.json["textures"][0]["sampler"] = 0.into();
    for image in [file.json["images"][0].clone(), json!({"name": "Rust", "uri": data_url("image/png", &png())})] {
        file.json["images"][0] = image;
        let output = file.import();
        let material = &output.materials()[0];
        let Sampler { map, address, filter, mipmaps, .. } = sampler(material, MapSlot::Albedo);
        assert_eq!((&**map, &output.files[map]), ("textures/x/Rust.png", &png()));
        assert_eq!(*address, [Some(Address::Clamp), Some(Address::Mirror)]);
        assert_eq!((*filter, *mipmaps), (Some(Filtering::Nearest), false));
    }
}

#[test]
fn a_webp_image_needs_no_fallback() {
    let mut file = textured(json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    let webp = encoded([[9; 4]; 2], ImageFormat::WebP);
    let image = file.add("images", json!({"uri": data_url("image/webp", &webp)}));
    file.json["textures"] = json!([{"extensions": {"EXT_texture_webp": {"source": image}}}]);
    file.json["extensionsRequired"] = json!(["EXT_texture_webp"]);
    assert_eq!(file.import().files["textures/x/image1.webp"], webp);
}

#[test]
fn each_map_has_its_own_uv_set_and_transform() {
    let transform =
        json!({"offset": [0.1, 0.2], "rotation": std::f64::consts::FRAC_PI_2, "scale": [2, 3], "texCoord": 2});
    let output = textured(json!({
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 1}},
        "occlusionTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}},
    }))
    .import();
    assert_eq!(output.geometry("x.geo").uvs.map(|set| set[0][0]), [1.0, 2.0]);
    mentions(&output.said(), &["TEXCOORD_0 is left out"]);
    let mapping = sampler(&output.materials()[0], MapSlot::Occlusion).uv_mapping.unwrap();
    assert_eq!(mapping.set, 1);
    // In glTF's UVs, whose V runs down, a quarter turn anticlockwise takes right to up, and down to right.
    let turned_over = |uv: Vec2| Vec2::new(uv.x, 1.0 - uv.y);
    let mapped = |uv| turned_over(mapping.transform.transform_point2(turned_over(uv))).extend(0.0);
    near(mapped(Vec2::X), [0.1, 0.2 - 2.0, 0.0]);
    near(mapped(Vec2::Y), [0.1 + 3.0, 0.2, 0.0]);
}

#[test]
fn supplied_tangents_are_kept_and_missing_ones_follow_the_uvs() {
    let mut file = textured(json!({"normalTexture": {"index": 0}}));
    let frame = |file: &Gltf| {
        let geometry = file.import().geometry("x.geo");
        [geometry.tangents[0], geometry.bitangents[0]]
    };
    assert_eq!(frame(&file), [[32767, 0, 0], [0, 32767, 0]]);
    file.primitive()["attributes"]["TANGENT"] = file.floats("VEC4", &[0.0, 1.0, 0.0, -1.0].repeat(3)).into();
    assert_eq!(frame(&file), [[0, 32767, 0], [32767, 0, 0]]);
}
