//! FBX's own Lambert and Phong materials: 3ds Max's Standard, Maya's Lambert, Phong and Blinn, and what an exporter puts
//! in the place of a material that FBX does not know.

use super::{
    maps::{self, Maps},
    values::{Tone, Values, constant_opacity, mean},
};
use crate::{
    fbx::{context::Exporter, properties::Properties},
    source::{BlinnPhong, Bump, BumpKind, MaterialValue, ShadingModel, SourceMaterial},
};
use glam::DVec3;
use ufbx::{Material, MaterialMap, ShaderType};
use vizir_formats::material::AlphaSource;

/// The properties that each value follows.
pub const KEYED_VALUES: &[(MaterialValue, &[&str])] = &[
    (MaterialValue::Color, &["DiffuseColor", "DiffuseFactor"]),
    (MaterialValue::Emission, &["EmissiveColor", "EmissiveFactor"]),
    (MaterialValue::Specular, &["SpecularColor", "SpecularFactor"]),
    (MaterialValue::SpecularExponent, &["ShininessExponent"]),
    (MaterialValue::Opacity, &["TransparentColor", "TransparencyFactor", "Opacity"]),
];
/// FBX's defaults.
const DIFFUSE: f64 = 0.8;
const EXPONENT: f64 = 20.0;

pub fn values(material: &Material, properties: Properties, exporter: Exporter) -> Values {
    // The old names hold a colour with its factor multiplied in.
    let tone = |name: &str, default: f64| {
        let [color_name, factor_name] = ["Color", "Factor"].map(|suffix| format!("{name}{suffix}"));
        let (color, strength) = match properties.states(name) && !properties.states(&color_name) {
            true => (properties.vector(name), None),
            false => (properties.vector(&color_name), properties.number(&factor_name)),
        };
        Tone { color: exporter.linear(color.unwrap_or(DVec3::splat(default))), strength: strength.unwrap_or(1.0) }
    };
    let exponent_name = if properties.states("Shininess") && !properties.states("ShininessExponent") {
        "Shininess"
    } else {
        "ShininessExponent"
    };
    Values {
        diffuse: tone("Diffuse", DIFFUSE),
        emission: tone("Emissive", 0.0),
        specular: if material.shader_type == ShaderType::FbxLambert { Tone::default() } else { tone("Specular", 0.0) },
        exponent: properties.number(exponent_name).unwrap_or(EXPONENT),
        opacity: opacity(properties, exporter),
        ..Values::default()
    }
}

/// Transparency is a colour times a factor: 3ds Max sets the factor, and Maya the colour. The FBX SDK also writes the
/// result as `Opacity`. Where that disagrees, the exporter meant something else by the other two.
fn opacity(properties: Properties, exporter: Exporter) -> DVec3 {
    let from_transparency = |properties: Properties| {
        let is_factor_alone =
            exporter == Exporter::Blender || exporter == Exporter::Max && !properties.states("TransparentColor");
        let color = properties.vector("TransparentColor").filter(|_| !is_factor_alone);
        let factor = properties.number("TransparencyFactor").unwrap_or(if color.is_some() { 1.0 } else { 0.0 });
        1.0 - color.unwrap_or(DVec3::ONE) * factor
    };
    let still = Properties::of(properties.element);
    let has_transparency_keys = ["TransparentColor", "TransparencyFactor"].into_iter().any(|name| still.is_keyed(name));
    // `Opacity` mostly repeats the transparency as one number. It counts where it says something else.
    let stated = still.number("Opacity").filter(|_| still.states("Opacity") && !has_transparency_keys);
    let differs = |stated: f64| still.is_keyed("Opacity") || (stated - mean(from_transparency(still))).abs() > 0.01;
    let opacity = properties.number("Opacity").filter(|_| stated.is_some_and(differs));
    opacity.map_or_else(|| from_transparency(properties), DVec3::splat)
}

pub fn read(material: &Material, exporter: Exporter, maps: &mut Maps, source: &mut SourceMaterial) {
    let properties = Properties::of(&material.element);
    let Values { diffuse, mut emission, specular, exponent, opacity, .. } = values(material, properties, exporter);
    let inputs = &material.fbx;
    let [diffuse_map, detail] = maps.with_detail(&inputs.diffuse_color);
    source.diffuse = diffuse.with(diffuse_map.or_else(|| maps.of(&inputs.diffuse_factor)));
    source.detail = detail;
    let mut either = |first: &MaterialMap, second: &MaterialMap| maps.of(first).or_else(|| maps.of(second));

    let emission_map = either(&inputs.emission_color, &inputs.emission_factor);
    // In 3ds Max a self-illumination map takes the place of the amount too, which stays at 0.
    if emission_map.is_some() && emission.strength == 0.0 {
        emission.strength = 1.0;
    }
    source.emission = emission.with(emission_map);
    // Where Maya's map has no alpha, it is one of transparency.
    let brightness = if exporter == Exporter::Maya { AlphaSource::InverseLuminance } else { AlphaSource::Luminance };
    source.opacity = match either(&inputs.transparency_color, &inputs.transparency_factor) {
        Some(map) => maps::opacity(map, brightness),
        None => constant_opacity(opacity),
    };
    let scale = properties.number("BumpFactor").filter(|&scale| scale != 0.0).unwrap_or(1.0);
    // Maya links both heights and normals to either slot.
    source.bump = either(&inputs.normal_map, &inputs.bump).map(|map| Bump { map, kind: BumpKind::Unknown, scale });
    source.model = ShadingModel::BlinnPhong(BlinnPhong {
        specular: Tone { strength: 1.0, ..specular }.with(maps.of(&inputs.specular_color)),
        specular_level: maps.scalar(&inputs.specular_factor, specular.strength),
        exponent,
    });
    // 3ds Max locks the ambient map to the diffuse one.
    source.light_map =
        maps.of(&inputs.ambient_color).filter(|map| Some(map.image) != source.diffuse.map.as_ref().map(|it| it.image));
}
