//! Collada's effects: absent terms, 3ds Max's levels, light maps, layers, tints and the placement of textures.

use crate::{
    materials::{TEXTURE, document, embedded, phong, uniform},
    support::*,
};
use glam::{Affine2, Vec2};
use vizir_formats::material::{Material, Sampler};

const MAX_1_3: &str = "OpenCOLLADA for 3ds Max;  Version: 1.3.0;  Revision: 788M";
const MAX_1_6: &str = "OpenCOLLADA for 3ds Max;  Version: 1.6;  Revision: 68";
const COLLADA_MAX: &str = "3dsMax 11 - Feeling ColladaMax v3.05B.";
const AUTODESK: &str = "FBX COLLADA exporter";
/// A texture of a second image, on the second UV set.
const OTHER: &str = r#"<texture texture="other" texcoord="UV2"/>"#;

fn color(slot: &str, rgb: &str) -> String {
    format!("<{slot}><color>{rgb} 1</color></{slot}>")
}

fn with_extras(texture: &str, elements: &str) -> String {
    texture.replace("/>", &format!(">{}</texture>", extra("MAYA", elements)))
}

/// A file whose triangle has two UV sets, and whose effect has these slots and extras.
fn file(exporter: &str, slots: &str, extras: &str) -> String {
    let other = format!(r#"<image id="other">{}</image>"#, embedded([[0, 0, 0, 255], [255, 90, 0, 255]]));
    let input = |set| format!(r##"<input semantic="TEXCOORD" source="#uv" offset="0" set="{set}"/>"##);
    let uvs = format!(r#"{}<triangles material="m">{}{}"#, source("uv", 2, "0 0 1 0 0 1"), input(7), input(8));
    document(exporter, &phong(slots), &embedded([[200, 200, 200, 255]; 2]))
        .replace("</library_images>", &(other + "</library_images>"))
        .replace("</effect>", &(extra("MAX3D", extras) + "</effect>"))
        .replace("</instance_material>", r#"<bind_vertex_input semantic="UV2" input_set="8"/></instance_material>"#)
        .replace(r#"<triangles material="m">"#, &uvs)
}

/// The material of a file that must import with no warning.
fn material_of(text: &str) -> Material {
    let output = import(text);
    assert_eq!(output.said(), "");
    output.materials().remove(0)
}

fn material(exporter: &str, slots: &str, extras: &str) -> Material {
    material_of(&file(exporter, slots, extras))
}

fn rgb(material: &Material, name: &str) -> [f64; 3] {
    let stated = material.uniforms.iter().find(|uniform| uniform.name == name);
    let [red, green, blue, _] = stated.map_or([0.0; 4], |uniform| uniform.value);
    [red, green, blue].map(f64::from)
}

fn sampler<'a>(material: &'a Material, name: &str) -> &'a Sampler {
    material.samplers.iter().find(|sampler| sampler.name == name).unwrap()
}

/// The UV set of a map that has none in `matUvSets`, and so lies as the albedo map would unless it says otherwise.
fn uv_set(material: &Material, name: &str) -> usize {
    sampler(material, name).uv_mapping.map_or_else(|| uniform(material, "matUvSets")[0] as usize, |mapping| mapping.set)
}

fn sampler_names(material: &Material) -> Vec<&str> {
    material.samplers.iter().map(|sampler| &*sampler.name).collect()
}

#[test]
fn an_absent_diffuse_colour_adds_nothing() {
    for (slots, wanted) in [
        (color("emission", "0 0 1"), [0.0; 3]),
        (color("specular", "1 1 1"), [0.0; 3]),
        (color("ambient", "0 0 0"), [0.0; 3]),
        (color("ambient", "1 0 0"), [1.0, 0.0, 0.0]),
        (String::new(), [0.6; 3]),
    ] {
        near(rgb(&material("", &slots, ""), "matDiffuseCol"), wanted);
    }
    let colors = r##"<input semantic="COLOR" source="#uv" offset="0"/><p>"##;
    let painted = file("", &color("emission", "0 0 0"), "").replace("<p>", colors);
    near(rgb(&material_of(&painted), "matDiffuseCol"), [1.0; 3]);
}

#[test]
fn a_specular_level_counts_once() {
    let slots =
        |grey: f64| color("specular", &format!("{grey} ").repeat(3)) + "<shininess><float>10</float></shininess>";
    // A colour of 0.9 at a level of 60% is 0.54, which is 0.252950 in linear light.
    for (exporter, stated, extras, wanted) in [
        (MAX_1_6, 0.54, "<specular_level>0.6</specular_level>", 0.25295),
        (MAX_1_6, 0.54, "", 0.25295),
        (MAX_1_6, 0.0, "<specular_level>0</specular_level>", 0.0),
        ("", 0.54, "<specular_level>0.6</specular_level>", 0.25295),
        (COLLADA_MAX, 0.9, "<spec_level><float>0.6</float></spec_level>", 0.25295),
        (COLLADA_MAX, 0.9, "<spec_level><float>0</float></spec_level>", 0.0),
        (AUTODESK, 0.54, "", 0.25295),
        // The level is unknown, and a glossiness of 10 is an exponent of 8.
        (MAX_1_3, 1.0, "", 8.0 / 64.0),
    ] {
        near(rgb(&material(exporter, &slots(stated), extras), "matSpecParams"), [wanted; 3]);
    }
    let wire_color = file(MAX_1_6, &slots(1.0), "").replace(r#"effect""#, r#"ColorEffectR9G9B9""#);
    near(rgb(&material_of(&wire_color), "matSpecParams"), [8.0 / 64.0; 3]);
    let mapped = material(MAX_1_6, &format!("<specular>{TEXTURE}</specular>"), "<specular_level>0.5</specular_level>");
    near(rgb(&mapped, "matSpecParams"), [0.214041; 3]);
}

#[test]
fn a_specular_level_map_takes_the_level_s_place() {
    for (exporter, stated, extras) in [
        (MAX_1_6, "0.9 0.9 0.9", format!("<specularLevel>{OTHER}</specularLevel>")),
        (
            MAX_1_6,
            "0.45 0.45 0.45",
            format!("<specular_level>0.5</specular_level><specularLevel>{OTHER}</specularLevel>"),
        ),
        (MAX_1_6, "0 0 0", format!("<specular_level>0</specular_level><specularLevel>{OTHER}</specularLevel>")),
        (MAX_1_3, "0.9 0.9 0.9", format!("<specularLevel>{OTHER}</specularLevel>")),
        (COLLADA_MAX, "0.9 0.9 0.9", format!("<spec_level>{OTHER}</spec_level>")),
    ] {
        let material = material(exporter, &color("specular", stated), &extras);
        near(rgb(&material, "matSpecParams"), [0.787412; 3]);
        assert_eq!(uniform(&material, "matSpecularLevel")[..2], [1.0, 0.0]);
        assert_eq!(uv_set(&material, "specularLevelMap"), 1);
    }
}

#[test]
fn self_illumination_is_a_share_of_the_diffuse_colour() {
    let percentage = |amount| {
        format!("<use_self_illum_color>0</use_self_illum_color><self_illumination>{amount}</self_illumination>")
    };
    let red = color("diffuse", "1 0 0");
    // OpenCOLLADA writes the self-illumination colour even where it is not used.
    let stale = color("emission", "0 0 1") + &red;
    for (exporter, slots, extras, glow) in [
        (MAX_1_6, &stale, percentage(1.0), 1.0),
        (MAX_1_6, &stale, percentage(0.5), 0.214041),
        (MAX_1_6, &stale, percentage(0.0), 0.0),
        (COLLADA_MAX, &red, "<emission_level><float>0.5</float></emission_level>".into(), 0.214041),
    ] {
        let material = material(exporter, slots, &extras);
        near(rgb(&material, "matEmissiveCol"), [glow, 0.0, 0.0]);
        near(rgb(&material, "matDiffuseCol"), [1.0 - glow, 0.0, 0.0]);
    }
    let by_color = material(MAX_1_6, &stale, &percentage(1.0).replace(">0<", ">1<"));
    assert_eq!((rgb(&by_color, "matEmissiveCol"), rgb(&by_color, "matDiffuseCol")), ([0.0, 0.0, 1.0], [1.0, 0.0, 0.0]));

    let screen = material(MAX_1_6, &format!("<diffuse>{TEXTURE}</diffuse>"), &percentage(1.0));
    assert_eq!(sampler(&screen, "emissiveMap").map, sampler(&screen, "albedoMap").map);
    assert_eq!((rgb(&screen, "matEmissiveCol"), rgb(&screen, "matDiffuseCol")), ([1.0; 3], [0.0; 3]));
    let masked = material(MAX_1_6, &format!("<emission>{TEXTURE}</emission>{red}"), &percentage(0.0));
    assert_eq!((sampler_names(&masked), rgb(&masked, "matEmissiveCol")), (vec!["emissiveMap"], [1.0, 0.0, 0.0]));
}

#[test]
fn an_ambient_texture_is_a_light_map_unless_it_is_the_diffuse_one() {
    let diffuse = format!("<diffuse>{TEXTURE}</diffuse>");
    for diffuse in [&diffuse, &color("diffuse", "1 1 1")] {
        let material = material("", &format!("<ambient>{OTHER}</ambient>{diffuse}"), "");
        let map = sampler(&material, "lightMap");
        assert_eq!((&*map.map, uv_set(&material, "lightMap")), ("textures/x/other.png", 1));
    }
    assert_eq!(sampler_names(&material("", &format!("<ambient>{TEXTURE}</ambient>{diffuse}"), "")), ["albedoMap"]);
    // Autodesk's exporter lists an image for each use of its file.
    let twice =
        document(AUTODESK, &phong(&format!("<ambient>{OTHER}</ambient>{diffuse}")), "<init_from>a.png</init_from>");
    let twice = twice.replace("</image>", r#"</image><image id="other"><init_from>a.png</init_from></image>"#);
    assert_eq!(import(&twice).import.warnings.as_slice()[0].count(), 1);
}

#[test]
fn a_multiplying_layer_is_kept_and_other_layers_are_reported() {
    let layer = |mode| with_extras(OTHER, &format!("<blend_mode>{mode}</blend_mode>"));
    for layers in [TEXTURE.to_owned() + &layer("MULTIPLY"), layer("MULTIPLY") + TEXTURE] {
        let material = material("", &format!("<diffuse>{layers}</diffuse>"), "");
        let maps = ["albedoMap", "detailMap"].map(|name| &*sampler(&material, name).map);
        assert_eq!(maps, ["textures/x/image.png", "textures/x/other.png"]);
    }
    let mask = with_extras(OTHER, "<amount>0</amount>");
    assert_eq!(
        material(COLLADA_MAX, &format!("<diffuse>{mask}{TEXTURE}</diffuse>"), "").samplers[0].map,
        "textures/x/image.png"
    );
    let output = import(&file("", &format!("<diffuse>{TEXTURE}{}</diffuse>", layer("OVER")), ""));
    mentions(&output.said(), &["[material]", "a further layer of the <diffuse>"]);
}

#[test]
fn the_rgb_modes_give_each_channel_its_own_opacity() {
    for (exporter, mode, stated, factor, wanted) in [
        ("", "RGB_ZERO", "1 0 0", 1.0, [0.0, 1.0, 1.0]),
        ("", "RGB_ZERO", "1 0.5 0", 0.5, [0.5, 0.75, 1.0]),
        ("", "RGB_ONE", "0 1 0.5", 0.8, [0.0, 0.8, 0.4]),
        (AUTODESK, "", "0 1 1", 0.5, [1.0, 0.5, 0.5]),
    ] {
        let slots = format!(
            r#"<transparent opaque="{mode}"><color>{stated} 1</color></transparent><transparency><float>{factor}</float></transparency>"#
        );
        let material = material(exporter, &slots, "");
        let alpha = f64::from(uniform(&material, "matDiffuseCol")[3]);
        near(rgb(&material, "matOpacityCol").map(|channel| channel * alpha), wanted);
    }
    let stained = format!(r#"<transparent opaque="RGB_ZERO">{OTHER}</transparent>"#);
    assert_eq!(sampler_names(&material("", &stained, "")), ["opacityColorMap"]);
    assert_eq!(sampler_names(&material(MAX_1_6, &stained, "")), ["opacityMap"]);
}

#[test]
fn each_map_has_its_own_placement() {
    for (pairs, uv, wanted) in [
        ("repeatU=2 repeatV=3 offsetU=0.1", [1.0, 1.0], [2.1, 3.0]),
        ("rotateUV=180", [0.25, 1.0], [0.75, 0.0]),
        // The image turns clockwise, so its top shows at the right.
        ("rotateUV=90", [1.0, 0.5], [0.5, 1.0]),
        ("rotateUV=-90", [1.0, 0.5], [0.5, 0.0]),
        ("rotateUV=90 repeatU=2 offsetV=0.25", [1.0, 0.5], [0.25, 2.0]),
        ("rotateFrame=90 repeatV=2", [1.0, 0.5], [0.5, 2.0]),
        ("translateFrameU=0.25 coverageU=0.5 coverageV=0", [0.75, 0.5], [1.0, 0.5]),
    ] {
        let pairs = pairs.split(' ').map(|pair| pair.split_once('=').unwrap());
        let elements: String = pairs.map(|(name, value)| format!("<{name}>{value}</{name}>")).collect();
        let slots = format!("<emission>{}</emission><diffuse>{TEXTURE}</diffuse>", with_extras(OTHER, &elements));
        let material = material("", &slots, "");
        let got = sampler(&material, "emissiveMap").uv_mapping.unwrap().transform.transform_point2(uv.into());
        assert!(got.distance(Vec2::from(wanted)) < 1e-5, "{elements}: {got}");
        assert!(sampler(&material, "albedoMap").uv_mapping.is_none_or(|it| it.transform == Affine2::IDENTITY));
    }
}

#[test]
fn no_extreme_number_in_an_effect_or_a_light_gives_a_file_that_cannot_be_read() {
    let numbers = |names: &str| names.split_whitespace().map(|name| format!("<{name}>2</{name}>")).collect::<String>();
    let placed = with_extras(TEXTURE, &numbers("repeatU offsetU coverageU translateFrameU rotateUV rotateFrame"));
    let slots = format!(
        r#"<diffuse>{placed}</diffuse><emission>{OTHER}</emission><specular><color>2 2 2</color></specular><shininess>{0}</shininess>
        <transparent opaque="RGB_ZERO"><color>2 0 0</color></transparent><transparency>{0}</transparency>"#,
        numbers("float")
    );
    let extras = numbers("specular_level self_illumination");
    let light_extras = numbers(
        "multiplier energy decay_type decay_radius use_far_attenuation attenuation_far_start attenuation_far_end
        hotspot_beam penumbra_angle dropoff",
    );
    let light = format!(
        r#"<library_lights><light id="lamp"><technique_common><spot><color>2 2 2</color>{}</spot></technique_common>{}</light></library_lights><library_images>"#,
        numbers("falloff_angle falloff_exponent quadratic_attenuation"),
        extra("MAX3D", &light_extras)
    );
    for exporter in [MAX_1_6, "Blender 3.6.2"] {
        let text = file(exporter, &slots, &extras).replace("<library_images>", &light);
        let text = text.replace("</node>", r##"<instance_light url="#lamp"/></node>"##);
        for extreme in [">0", ">-3e38", ">3e38", ">1e-8", ">1e-300"] {
            let each = text.match_indices(">2").map(|(at, _)| format!("{}{extreme}{}", &text[..at], &text[at + 2..]));
            for changed in each.chain([text.replace(">2", extreme)]) {
                assert_eq!(import(&changed).materials().len(), 1);
            }
        }
    }
}
