//! Translates a source material into the flags, samplers and uniforms of `shaders/model.shader`.

mod builder;
mod opacity;

use super::{animated::AnimatedOpacity, textures::TextureNames};
use crate::{
    process::Textures,
    source::{BlinnPhong, Bump, MaterialBinding, MetallicRoughness, ShadingModel, SourceMaterial, SourceScene},
};
use builder::MaterialBuilder;
use vizir_formats::material::{
    Material,
    model_shader::{MapSlot, flag, uniform},
};

/// A material, with the properties of a mesh that change its shader flags.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MaterialVariant<'a> {
    pub binding: &'a MaterialBinding,
    pub double_sided: bool,
    pub vertex_colors: bool,
    pub skinned: bool,
}

pub fn build(
    scene: &SourceScene,
    variant: MaterialVariant,
    animated: AnimatedOpacity,
    textures: &Textures,
    names: &TextureNames,
) -> Material {
    let source = &scene.materials[variant.binding.material];
    let mut builder = MaterialBuilder::new(source, variant, textures, names);
    builder.flag(flag::SKINNING, variant.skinned);
    builder.flag(flag::UNLIT, source.unlit);
    builder.flag(flag::VERTEX_COLORS, variant.vertex_colors);
    builder.flag(flag::METALLIC_ROUGHNESS, matches!(source.model, ShadingModel::MetallicRoughness(_)));
    opacity::add_with_albedo(&mut builder, scene, animated);
    if let Some(map) = source.detail.as_ref().or(source.light_map.as_ref().filter(|_| source.unlit)) {
        builder.optional_map(MapSlot::Detail, map);
    }
    if !source.unlit {
        match &source.model {
            ShadingModel::BlinnPhong(model) => add_blinn_phong(&mut builder, model),
            ShadingModel::MetallicRoughness(model) => add_metallic_roughness(&mut builder, model),
        }
        add_bump(&mut builder, source);
        add_ambient_maps(&mut builder, source);
    }
    add_emission(&mut builder, source);
    builder.finish()
}

fn add_blinn_phong(builder: &mut MaterialBuilder, model: &BlinnPhong) {
    let BlinnPhong { specular, specular_level, exponent } = model;
    let color = builder.color_input(MapSlot::Specular, specular, 0.0);
    builder.flag(flag::SPECULAR_MAP, builder.has_map(MapSlot::Specular));
    let has_level_map = builder.channel_map(uniform::SPECULAR_LEVEL, MapSlot::SpecularLevel, &specular_level.map);
    let level = if has_level_map { 1.0 } else { specular_level.value };
    builder.color(uniform::SPECULAR, color.map(|channel| channel * level), *exponent);
}

/// Of glTF's extensions, only what differs from the defaults is written.
fn add_metallic_roughness(builder: &mut MaterialBuilder, model: &MetallicRoughness) {
    let defaults = MetallicRoughness::default();
    builder.ramp(uniform::METALLIC, MapSlot::Metallic, &model.metallic);
    builder.ramp(uniform::ROUGHNESS, MapSlot::Roughness, &model.roughness);
    for (name, slot, input, default) in [
        (uniform::SPECULAR_LEVEL, MapSlot::SpecularLevel, &model.specular, &defaults.specular),
        (uniform::TRANSMISSION, MapSlot::Transmission, &model.transmission, &defaults.transmission),
        (uniform::THICKNESS, MapSlot::Thickness, &model.thickness, &defaults.thickness),
        (uniform::CLEARCOAT, MapSlot::Clearcoat, &model.clearcoat, &defaults.clearcoat),
        (
            uniform::CLEARCOAT_ROUGHNESS,
            MapSlot::ClearcoatRoughness,
            &model.clearcoat_roughness,
            &defaults.clearcoat_roughness,
        ),
        (uniform::SHEEN_ROUGHNESS, MapSlot::SheenRoughness, &model.sheen_roughness, &defaults.sheen_roughness),
    ] {
        if input.map.is_some() || input.value != default.value {
            builder.ramp(name, slot, input);
        }
    }
    for (name, slot, input, default) in [
        (uniform::SPECULAR_TINT, MapSlot::Specular, &model.specular_color, 1.0),
        (uniform::SHEEN_COLOR, MapSlot::SheenColor, &model.sheen_color, 0.0),
    ] {
        let color = builder.color_input(slot, input, default);
        if color != [default; 3] {
            builder.color(name, color, 0.0);
        }
    }
    builder.flag(flag::SPECULAR_MAP, builder.has_map(MapSlot::Specular));
    if model.ior != defaults.ior {
        builder.number(uniform::IOR, model.ior);
    }
    if model.attenuation_distance.is_finite() || model.attenuation_color != defaults.attenuation_color {
        let distance = if model.attenuation_distance.is_finite() { model.attenuation_distance.max(1e-6) } else { 0.0 };
        builder.color(uniform::ATTENUATION, model.attenuation_color, distance);
    }
    add_bump_map(builder, MapSlot::ClearcoatNormal, uniform::CLEARCOAT_BUMP_SCALE, model.clearcoat_normal.as_ref());
}

fn add_bump(builder: &mut MaterialBuilder, source: &SourceMaterial) {
    add_bump_map(builder, MapSlot::Normal, uniform::BUMP_SCALE, source.bump.as_ref());
    let is_normal_map = builder.textures.normal_map(source).is_some();
    builder.flag(flag::NORMAL_MAP, is_normal_map);
    builder.flag(flag::TANGENTS, is_normal_map);
    builder.flag(flag::BUMP_MAP, !is_normal_map && builder.has_map(MapSlot::Normal));
}

fn add_bump_map(builder: &mut MaterialBuilder, slot: MapSlot, scale_name: &str, bump: Option<&Bump>) {
    if let Some(Bump { map, scale, .. }) = bump
        && builder.optional_map(slot, map)
        && *scale != 1.0
    {
        builder.number(scale_name, *scale);
    }
}

fn add_ambient_maps(builder: &mut MaterialBuilder, source: &SourceMaterial) {
    builder.channel_map(uniform::OCCLUSION, MapSlot::Occlusion, &source.occlusion);
    if let Some(map) = &source.light_map {
        builder.optional_map(MapSlot::Light, map);
    }
}

fn add_emission(builder: &mut MaterialBuilder, source: &SourceMaterial) {
    let emission = &source.emission;
    let color = builder.color_input(MapSlot::Emissive, emission, 0.0);
    let has_map = builder.has_map(MapSlot::Emissive);
    builder.flag(flag::EMISSIVE_MAP, has_map);
    // A map that multiplies picks out the lamps of an object. Without it, the whole object would glow.
    let lacks_its_mask = emission.map_multiplies && emission.map.is_some() && !has_map;
    if color != [0.0; 3] && !lacks_its_mask {
        builder.color(uniform::EMISSION, color, 0.0);
    }
}
