//! What the material's file makes of alpha modes and transmission, and of maps that lie differently.

use super::{
    file::*,
    materials::{every_extension, sampler, textured, value},
};
use crate::{materials::encoded, support::*};
use image::ImageFormat;
use serde_json::{Value, json};
use vizir_formats::material::{
    AlphaSource, CUTOUT_CLASS, TRANSLUCENT_CLASS,
    model_shader::{MapSlot, flag, uniform},
};

fn with_texels(material: Value, texels: [[u8; 4]; 2]) -> Gltf {
    let mut file = textured(material);
    file.json["images"][0] = json!({"uri": data_url("image/png", &encoded(texels, ImageFormat::Png))});
    file
}

#[test]
fn a_stated_mode_is_never_second_guessed_and_a_mask_that_cuts_nothing_is_opaque() {
    for (mode, cutoff, alphas, class, is_tested, alpha) in [
        ("BLEND", 0.5, [0, 2], TRANSLUCENT_CLASS, false, AlphaSource::Stored),
        ("MASK", 0.5, [0, 2], "", true, AlphaSource::Stored),
        ("MASK", 0.0, [0, 2], "", false, AlphaSource::None),
        ("MASK", 0.3, [80, 200], "", false, AlphaSource::None),
        ("OPAQUE", 0.5, [0, 2], "", false, AlphaSource::None),
    ] {
        let json = json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "alphaMode": mode, "alphaCutoff": cutoff});
        let output = with_texels(json, alphas.map(|alpha| [9, 9, 9, alpha])).import();
        let material = &output.materials()[0];
        let got = (
            &*material.class,
            material.flags.contains(&flag::ALPHA_TEST.into()),
            sampler(material, MapSlot::Albedo).alpha,
        );
        assert_eq!((got, output.warnings.contains(&"material")), ((class, is_tested, alpha), false), "{mode} {cutoff}");
    }
}

#[test]
fn the_alpha_of_vertex_colours_counts_as_the_mode_says() {
    for (mode, class, is_tested) in [("OPAQUE", "", false), ("MASK", "", true), ("BLEND", CUTOUT_CLASS, false)] {
        let mut file = textured(json!({"alphaMode": mode}));
        file.primitive()["attributes"]["COLOR_0"] = file.floats("VEC4", &[0.25; 12]).into();
        let material = file.import().materials().remove(0);
        assert_eq!((&*material.class, material.flags.contains(&flag::ALPHA_TEST.into())), (class, is_tested));
    }
}

#[test]
fn transmission_is_blended_unless_metal_stops_it_and_its_solid_texels_cast_shadows() {
    for (metallic, reds, class) in
        [(0, [255, 90], TRANSLUCENT_CLASS), (0, [255, 0], CUTOUT_CLASS), (0, [0, 0], ""), (1, [255, 90], "")]
    {
        let transmission = json!({"transmissionFactor": 1, "transmissionTexture": {"index": 0}});
        let json = json!({"pbrMetallicRoughness": {"metallicFactor": metallic}, "extensions": {"KHR_materials_transmission": transmission}});
        let material = with_texels(json, reds.map(|red| [red, 200, 200, 255])).import().materials().remove(0);
        assert_eq!((&*material.class, material.flags.contains(&flag::TINTED.into())), (class, !class.is_empty()));
    }
}

#[test]
fn only_rough_or_thick_glass_refracts() {
    for (roughness, thickness, refracts) in [(0.0, 0.0, false), (0.3, 0.0, true), (0.0, 0.1, true)] {
        let json = json!({
            "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": roughness},
            "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_volume": {"thicknessFactor": thickness}},
        });
        assert_eq!(textured(json).import().materials()[0].flags.contains(&flag::REFRACTS.into()), refracts);
    }
}

#[test]
fn maps_that_are_tiled_alike_share_the_materials_transform() {
    let map = |scale: u32| json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [scale, 1]}}});
    let pbr = json!({"baseColorTexture": map(2), "metallicRoughnessTexture": map(2)});
    let json = json!({"pbrMetallicRoughness": pbr, "normalTexture": map(2), "occlusionTexture": map(3)});
    let material = textured(json).import().materials().remove(0);
    assert_eq!(value(&material, uniform::UV_TRANSFORM), [2.0, 1.0, 0.0, 0.0]);
    let mapped = material.samplers.iter().filter(|sampler| sampler.uv_mapping.is_some());
    assert_eq!(Vec::from_iter(mapped.map(|sampler| &sampler.name)), ["occlusionMap"]);
}

#[test]
fn a_missing_emissive_map_does_not_light_up_the_whole_object() {
    let mut file = textured(json!({"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0}}));
    file.json["images"][0] = json!({"uri": "gone.png"});
    assert!(file.import().materials()[0].uniforms.iter().all(|given| given.name != uniform::EMISSION));
}

#[test]
fn compressed_maps_of_numbers_stay_linear_and_share_a_file() {
    let mut file = textured(every_extension());
    let png = vizir_formats::texture::encode_png(4, 4, &[60, 130, 200, 255].repeat(16));
    file.json["images"][0] = json!({"name": "Rust", "uri": data_url("image/png", &png)});
    let mut import = file.import().import;
    import.compress_textures().unwrap();
    let output = Output::new(import);
    let material = &output.materials()[0];
    for (slot, name) in
        [(MapSlot::Roughness, "data"), (MapSlot::Occlusion, "data"), (MapSlot::ClearcoatNormal, "normals")]
    {
        assert_eq!(sampler(material, slot).map, format!("textures/x/Rust.{name}.ktx2"));
    }
    let data = vizir_formats::texture::Texture::read("", &output.files["textures/x/Rust.data.ktx2"]).unwrap();
    assert_eq!(data.transfer, vizir_formats::texture::Transfer::Linear);
}
