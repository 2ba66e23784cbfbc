//! Physically based materials, whose inputs ufbx gives common names: 3ds Max's Physical, PBR, glTF and OpenPBR, Maya's
//! Standard Surface and Stingray, Arnold's, and Blender's Principled BSDF.

use super::{
    maps::{self, Maps},
    values::{Tone, Values, constant_opacity},
};
use crate::{
    fbx::{
        context::Context,
        properties::{Properties, short_name, xyz},
    },
    source::{
        AlphaMode, Bump, BumpKind, ChannelMap, ColorInput, MaterialValue, MetallicRoughness, ScalarInput, ShadingModel,
        SourceMaterial, TextureMap,
    },
};
use glam::DVec3;
use std::f64::consts::PI;
use ufbx::{Material, MaterialMap, ShaderType};
use vizir_formats::material::{AlphaSource, model_shader::Channel};

const BASE_COLOR: &[&str] = &["base_color", "baseColor"];
const BASE_WEIGHT: &[&str] = &["base_weight", "base"];
const EMISSION_COLOR: &[&str] = &["emit_color", "emission_color", "emissionColor", "emissive"];
const EMISSION_WEIGHT: &[&str] = &["emission", "emission_weight", "emissive_intensity"];
const LUMINANCE: &[&str] = &["emit_luminance", "emission_luminance"];
const METALNESS: &[&str] = &["metalness", "base_metalness", "metallic"];
const ROUGHNESS: &[&str] = &["roughness", "glossiness", "specular_roughness", "specularRoughness"];
const OPACITY: &[&str] = &["opacity", "geometry_opacity"];
/// The names, without their groups, that the shaders have for the properties that each value follows.
pub const KEYED_VALUES: &[(MaterialValue, &[&str])] = &[
    (MaterialValue::Color, BASE_COLOR),
    (MaterialValue::Color, BASE_WEIGHT),
    (MaterialValue::Emission, EMISSION_COLOR),
    (MaterialValue::Emission, EMISSION_WEIGHT),
    (MaterialValue::Emission, LUMINANCE),
    (MaterialValue::Metallic, METALNESS),
    (MaterialValue::Roughness, ROUGHNESS),
    (MaterialValue::Opacity, OPACITY),
];
/// The luminance in cd/m² that 3ds Max takes for an emission of 1, in the Phong values that it writes beside a material's.
const WHITE_LUMINANCE: f64 = 1500.0 / PI;

/// A material's inputs at one moment.
#[derive(Clone, Copy)]
struct Inputs<'a>(Properties<'a>);

impl Inputs<'_> {
    /// Returns the first property that has one of these names, in any group.
    fn named(self, names: &[&str]) -> Option<DVec3> {
        self.0.vector(&self.0.element.props.props.iter().find(|it| names.contains(&short_name(&it.name)))?.name)
    }

    fn number(self, name: &str) -> Option<f64> {
        self.named(&[name]).map(|value| value.x)
    }

    /// ufbx gives an input's value only without its animation.
    fn value(self, input: &MaterialMap, names: &[&str]) -> Option<DVec3> {
        self.0.moment.and_then(|_| self.named(names)).or_else(|| stated(input))
    }
}

fn stated(input: &MaterialMap) -> Option<DVec3> {
    Some(xyz(input.value_vec4)).filter(|value| input.has_value && value.is_finite())
}

fn number(input: &MaterialMap, default: f64) -> f64 {
    stated(input).map_or(default, |value| value.x)
}

pub fn values(material: &Material, properties: Properties) -> Values {
    let (inputs, pbr) = (Inputs(properties), &material.pbr);
    let scalar = |input, names| inputs.value(input, names).map(|value| value.x);
    let emission_strength = match inputs.named(LUMINANCE) {
        Some(luminance) => inputs.named(EMISSION_WEIGHT).map_or(1.0, |weight| weight.x) * luminance.x / WHITE_LUMINANCE,
        None => scalar(&pbr.emission_factor, EMISSION_WEIGHT).unwrap_or(1.0),
    };
    let roughness = match material.features.roughness_as_glossiness.enabled {
        true => scalar(&pbr.glossiness, ROUGHNESS).map(|glossiness| 1.0 - glossiness),
        false => scalar(&pbr.roughness, ROUGHNESS),
    };
    let widened = |opacity: DVec3| if pbr.opacity.value_components < 3 { DVec3::splat(opacity.x) } else { opacity };
    let mut diffuse = Tone {
        color: inputs.value(&pbr.base_color, BASE_COLOR).unwrap_or(DVec3::splat(0.8)),
        strength: scalar(&pbr.base_factor, BASE_WEIGHT).unwrap_or(1.0),
    };
    // These materials have a colour of their own for the light that passes, which is the base colour in ours.
    let transmission = number(&pbr.transmission_factor, 0.0).clamp(0.0, 1.0);
    if let Some(tint) =
        stated(&pbr.transmission_color).filter(|_| transmission > 0.0 && pbr.base_color.texture.is_none())
    {
        diffuse = Tone { color: diffuse.factor(false).lerp(tint, transmission), strength: 1.0 };
    }
    Values {
        diffuse,
        emission: Tone {
            color: inputs.value(&pbr.emission_color, EMISSION_COLOR).unwrap_or_default(),
            strength: emission_strength,
        },
        metallic: scalar(&pbr.metalness, METALNESS).unwrap_or(0.0),
        roughness: roughness.unwrap_or(0.5),
        opacity: inputs.value(&pbr.opacity, OPACITY).map_or(DVec3::ONE, widened),
        ..Values::default()
    }
}

pub fn read(material: &Material, context: &Context, maps: &mut Maps, source: &mut SourceMaterial) {
    let properties = Properties::of(&material.element);
    let (inputs, pbr, features) = (Inputs(properties), &material.pbr, &material.features);
    let values = values(material, properties);
    source.unlit = features.unlit.enabled;
    source.double_sided = features.double_sided.enabled;
    let [base_map, detail] = maps.with_detail(&pbr.base_color);
    let emission_map = maps.of(&pbr.emission_color);
    // A map of a colour's weight multiplies that colour.
    let mut input = |tone: Tone, map: Option<TextureMap>, weight| match map {
        Some(map) => tone.with(Some(map)),
        None => ColorInput { map_multiplies: true, ..tone.with(maps.of(weight)) },
    };
    source.diffuse = input(values.diffuse, base_map, &pbr.base_factor);
    source.detail = detail;
    source.emission = input(values.emission, emission_map, &pbr.emission_factor);
    source.opacity = match maps.of(&pbr.opacity) {
        Some(map) => maps::opacity(map, AlphaSource::Luminance),
        None => constant_opacity(values.opacity),
    };
    if material.shader_type == ShaderType::GltfMaterial {
        source.alpha_mode = match inputs.number("alphaMode") {
            Some(2.0) => AlphaMode::Mask { cutoff: inputs.number("alphaCutoff").unwrap_or(0.5) },
            Some(3.0) => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
    }
    source.bump = bump(material, inputs, maps);
    let strength =
        if material.shader_type == ShaderType::GltfMaterial { number(&pbr.ambient_occlusion, 1.0) } else { 1.0 };
    source.occlusion = maps.of(&pbr.ambient_occlusion).map(|map| ChannelMap {
        map,
        channel: Channel::Red,
        low: 1.0 - strength,
        high: 1.0,
    });

    let mut model = MetallicRoughness {
        metallic: maps.scalar(&pbr.metalness, values.metallic),
        roughness: match features.roughness_as_glossiness.enabled {
            true => maps.scalar(&pbr.glossiness, 1.0 - values.roughness).inverted(),
            false => maps.scalar(&pbr.roughness, values.roughness),
        },
        ..MetallicRoughness::default()
    };
    add_reflection(material, maps, &mut model);
    add_layers(material, inputs, context, maps, &mut model);
    source.model = ShadingModel::MetallicRoughness(Box::new(model));
    report_omissions(material, inputs, maps);
}

fn bump(material: &Material, inputs: Inputs, maps: &mut Maps) -> Option<Bump> {
    let slot = format!("{}geometry_normal_map", material.shader_prop_prefix);
    let normals =
        ufbx::find_prop_texture(material, &slot).filter(|_| inputs.0.flag(&format!("{slot}_on")) != Some(false));
    if let Some(map) = normals.and_then(|texture| maps.texture(texture)) {
        return Some(Bump { map, kind: BumpKind::Normals, scale: 1.0 });
    }
    let (kind, scale) = match material.shader_type {
        ShaderType::GltfMaterial => (BumpKind::Normals, inputs.number("normal")),
        ShaderType::BlenderPhong => (BumpKind::Normals, inputs.number("BumpFactor")),
        _ => (BumpKind::Unknown, inputs.number("bump_map_amt")),
    };
    Some(Bump { map: maps.of(&material.pbr.normal_map)?, kind, scale: scale.unwrap_or(1.0) })
}

/// Sets how a dielectric reflects.
fn add_reflection(material: &Material, maps: &mut Maps, model: &mut MetallicRoughness) {
    let (pbr, features) = (&material.pbr, &material.features);
    if features.ior.enabled {
        model.ior = number(&pbr.specular_ior, model.ior).max(1.0);
    }
    if features.specular.enabled {
        model.specular = maps.scalar(&pbr.specular_factor, number(&pbr.specular_factor, 1.0));
        let color = Tone { color: stated(&pbr.specular_color).unwrap_or(DVec3::ONE), strength: 1.0 };
        model.specular_color = color.with(maps.of(&pbr.specular_color));
    }
    // With an index of 0, KHR_materials_ior takes the specular colour for the reflectance itself.
    if material.shader_type == ShaderType::E3DsMaxPbrSpecGloss {
        model.ior = 0.0;
    }
}

/// Sets the clear coat, the sheen and what lies under the surface.
fn add_layers(material: &Material, inputs: Inputs, context: &Context, maps: &mut Maps, model: &mut MetallicRoughness) {
    let (pbr, features) = (&material.pbr, &material.features);
    let is_gltf = material.shader_type == ShaderType::GltfMaterial;
    if features.coat.enabled {
        model.clearcoat = maps.scalar(&pbr.coat_factor, number(&pbr.coat_factor, 0.0));
        model.clearcoat_roughness = match features.coat_roughness_as_glossiness.enabled {
            true => maps.scalar(&pbr.coat_glossiness, number(&pbr.coat_glossiness, 1.0)).inverted(),
            false => maps.scalar(&pbr.coat_roughness, number(&pbr.coat_roughness, 0.0)),
        };
        let scale = if pbr.coat_normal.value_components == 1 { number(&pbr.coat_normal, 1.0) } else { 1.0 };
        model.clearcoat_normal = maps.of(&pbr.coat_normal).map(|map| Bump { map, kind: BumpKind::Normals, scale });
    }
    // ufbx does not know the Physical Material's sheen, which is newer than the rest of it.
    let sheen = if is_gltf { 1.0 } else { number(&pbr.sheen_factor, inputs.number("sheen").unwrap_or(0.0)) };
    if features.sheen.enabled && sheen > 0.0 {
        let color = stated(&pbr.sheen_color).or_else(|| inputs.named(&["sheen_color"])).unwrap_or(DVec3::ONE);
        model.sheen_color = Tone { color, strength: sheen }.with(maps.of(&pbr.sheen_color));
        let roughness = number(&pbr.sheen_roughness, inputs.number("sheen_roughness").unwrap_or(0.0));
        model.sheen_roughness = maps.scalar(&pbr.sheen_roughness, roughness);
    }
    if features.transmission.enabled {
        model.transmission = maps.scalar(&pbr.transmission_factor, number(&pbr.transmission_factor, 0.0));
    }
    if is_gltf && inputs.number("enableVolume").is_some_and(|flag| flag != 0.0) {
        let metres = context.axes.metres_per_unit;
        let slot = format!("{}extension|volumeThicknessMap", material.shader_prop_prefix);
        let map = ufbx::find_prop_texture(material, &slot).and_then(|texture| maps.texture(texture));
        let thickness = inputs.number("volumeThickness").unwrap_or(0.0) * metres;
        model.thickness = ScalarInput::multiplied(thickness, map, Channel::Luminance);
        model.attenuation_color = inputs.named(&["volumeColor"]).unwrap_or(DVec3::ONE).into();
        let distance = inputs.number("volumeDistance").filter(|&distance| distance > 0.0);
        model.attenuation_distance = distance.map_or(f64::INFINITY, |distance| distance * metres);
    }
}

fn report_omissions(material: &Material, inputs: Inputs, maps: &mut Maps) {
    let pbr = &material.pbr;
    // The Physical Material's neutral anisotropy was once 1, and is now 0.
    let anisotropy = number(&pbr.specular_anisotropy, 0.0);
    let is_anisotropic =
        anisotropy != 0.0 && !(anisotropy == 1.0 && material.shader_type == ShaderType::E3DsMaxPhysicalMaterial);
    let has_thin_film = inputs.number("thin_film").unwrap_or(pbr.thin_film_factor.value_vec4.x) > 0.0;
    let is_coat_tinted =
        number(&pbr.coat_factor, 0.0) > 0.0 && stated(&pbr.coat_color).is_some_and(|color| color != DVec3::ONE);
    let emits = inputs.named(EMISSION_WEIGHT).is_some_and(|weight| weight.x > 0.0);
    let omissions = [
        (number(&pbr.subsurface_factor, 0.0) > 0.0, "subsurface scattering"),
        (is_anisotropic, "anisotropy"),
        (has_thin_film, "the thin film"),
        (is_coat_tinted, "the coat's colour"),
        (
            emits && inputs.number("emit_kelvin").is_some_and(|kelvin| kelvin != 6500.0),
            "the emission's colour temperature",
        ),
        (inputs.named(&["normal_flip_green"]).is_some_and(|flag| flag.x != 0.0), "flipping the normal map's green"),
    ];
    for (_, feature) in omissions.into_iter().filter(|&(applies, _)| applies) {
        maps.warn(format!("{feature} is left out"));
    }
}
