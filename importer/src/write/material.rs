//! Translates a source material into the flags, samplers and uniforms of `shaders/model.shader`.

use super::textures::TextureNames;
use crate::{
    names,
    process::{TexelStatistics, Textures},
    source::{
        BlinnPhong, BumpKind, ColorInput, ImageData, MaterialBinding, Opacity, OpacityRamp, ShadingModel,
        SourceMaterial, SourceScene, TextureMap,
    },
};
use glam::DAffine2;
use vizir_formats::{
    material::{
        AlphaSource, MODEL_SHADER, Material, Sampler, TRANSLUCENT_CLASS, Uniform,
        model_shader::{MapSlot, flag, uniform},
    },
    shader::Address,
};

/// The diffuse colour of a material that has none.
const DEFAULT_GREY: f64 = 0.6;

/// A material, with the properties of a mesh that change its shader flags.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MaterialVariant<'a> {
    pub binding: &'a MaterialBinding,
    pub double_sided: bool,
    pub vertex_colors: bool,
    pub skinned: bool,
}

pub fn build(scene: &SourceScene, variant: MaterialVariant, textures: &Textures, names: &TextureNames) -> Material {
    let source = &scene.materials[variant.binding.material];
    let material = Material {
        place: source.place.clone(),
        name: Some(names::xml_safe(&source.name)),
        shader: Some((MODEL_SHADER.into(), source.place.clone())),
        double_sided: source.double_sided || variant.double_sided,
        ..Material::default()
    };
    let mut builder =
        MaterialBuilder { material, source, variant, textures, names, uv_sets: [0.0; 4], uv_transform: None };
    builder.flag(flag::SKINNING, variant.skinned);
    builder.flag(flag::UNLIT, source.unlit);
    builder.flag(flag::VERTEX_COLORS, variant.vertex_colors);
    builder.albedo_and_opacity(ResolvedOpacity::new(source, scene, textures));
    if !source.unlit {
        builder.specular();
        builder.bump();
    }
    builder.emission();
    builder.finish()
}

/// A material's opacity, now that its images are known. With no map it is the ramp's high end.
struct ResolvedOpacity<'a> {
    ramp: OpacityRamp,
    map: Option<(&'a TextureMap, TexelStatistics)>,
}

impl<'a> ResolvedOpacity<'a> {
    fn new(material: &'a SourceMaterial, scene: &SourceScene, textures: &Textures) -> Self {
        let up_to = |high| OpacityRamp { channel: AlphaSource::Stored, low: 0.0, high, per_channel: false };
        let albedo = material.diffuse.map.as_ref();
        let (map, ramp) = match &material.opacity {
            Opacity::Constant(opacity) => (albedo, up_to(*opacity)),
            Opacity::PerChannel(opacity) => (albedo, up_to(vizir_formats::texture::luminance(*opacity))),
            Opacity::Map { map, with_alpha, without_alpha } => match textures.statistics_of(map) {
                Some(texels) => (Some(map), if texels.has_alpha() { *with_alpha } else { *without_alpha }),
                // Exporters name the colour map here whether or not it has any alpha.
                None if albedo.is_some_and(|albedo| show_same_file(albedo, map, scene)) => (None, up_to(1.0)),
                // Nothing is known of a missing map, except that the artist wanted to see through it.
                None => (None, up_to(0.5)),
            },
        };
        let map = map.and_then(|map| Some((map, textures.statistics_of(map)?)));
        Self { ramp, map: map.filter(|(_, texels)| texels.is_translucent(ramp.channel)) }
    }

    fn class(&self) -> String {
        let OpacityRamp { channel, low, high, .. } = self.ramp;
        let extremes = self.map.map_or([u8::MAX; 2], |(_, texels)| texels.range(channel));
        match extremes.map(|value| low + (high - low) * f64::from(value) / 255.0 > 0.9999) {
            [true, _] => String::new(),
            [_, true] => format!("{TRANSLUCENT_CLASS}.Cutout"),
            _ => TRANSLUCENT_CLASS.into(),
        }
    }
}

/// Autodesk's exporter lists an image again for each use of its file.
fn show_same_file(a: &TextureMap, b: &TextureMap, scene: &SourceScene) -> bool {
    let names_a_file = |data: &&ImageData| !matches!(data, ImageData::File(uri) if uri.is_empty());
    let data = |map: &TextureMap| map.image.map(|image| &scene.images[image].data).filter(names_a_file);
    a.image == b.image || data(a).is_some() && data(a) == data(b)
}

struct MaterialBuilder<'a> {
    material: Material,
    source: &'a SourceMaterial,
    variant: MaterialVariant<'a>,
    textures: &'a Textures,
    names: &'a TextureNames,
    uv_sets: [f64; 4],
    /// The first map's transform, since the shader has one for all.
    uv_transform: Option<DAffine2>,
}

impl MaterialBuilder<'_> {
    fn albedo_and_opacity(&mut self, opacity: ResolvedOpacity) {
        let albedo = self.source.diffuse.map.as_ref();
        let opacity_map = opacity.map.map(|(map, _)| map);
        let OpacityRamp { channel, low, high, .. } = opacity.ramp;
        let is_albedo_alpha = opacity_map.is_some() && opacity_map == albedo && channel == AlphaSource::Stored;
        self.flag(flag::NO_ALBEDO_MAP, albedo.is_none());
        if let Some(map) = albedo {
            self.sampler(MapSlot::Albedo, map, if is_albedo_alpha { AlphaSource::Stored } else { AlphaSource::None });
        }
        if let Some(map) = opacity_map.filter(|_| !is_albedo_alpha) {
            self.flag(flag::OPACITY_MAP, true);
            self.sampler(MapSlot::Opacity, map, channel);
        }
        let grey = if self.variant.vertex_colors { 1.0 } else { DEFAULT_GREY };
        let [red, green, blue] = tint(&self.source.diffuse, albedo.is_some(), grey);
        self.uniform(uniform::DIFFUSE, [red, green, blue, high]);
        if low > 0.0 {
            self.uniform(uniform::OPACITY_FLOOR, [low, 0.0, 0.0, 0.0]);
        }
        self.material.class = opacity.class();
    }

    fn specular(&mut self) {
        let ShadingModel::BlinnPhong(BlinnPhong { specular, specular_level, exponent }) = &self.source.model else {
            return;
        };
        let has_map = self.optional_map(flag::SPECULAR_MAP, MapSlot::Specular, specular.map.as_ref());
        let [red, green, blue] = tint(specular, has_map, 0.0).map(|channel| channel * specular_level.value);
        self.uniform(uniform::SPECULAR, [red, green, blue, *exponent]);
    }

    fn bump(&mut self) {
        let bump = self.source.bump.as_ref();
        let map = bump.map(|bump| &bump.map);
        let texels = map.and_then(|map| self.textures.statistics_of(map));
        let is_normal_map = bump.is_some_and(|bump| bump.kind == BumpKind::Normals)
            || texels.is_some_and(|texels| texels.looks_like_normal_map);
        self.optional_map(if is_normal_map { flag::NORMAL_MAP } else { flag::BUMP_MAP }, MapSlot::Normal, map);
    }

    fn emission(&mut self) {
        let emission = &self.source.emission;
        let has_map = self.optional_map(flag::EMISSIVE_MAP, MapSlot::Emissive, emission.map.as_ref());
        let color @ [red, green, blue] = tint(emission, has_map, 0.0);
        if color != [0.0; 3] {
            self.uniform(uniform::EMISSION, [red, green, blue, 0.0]);
        }
    }

    fn finish(mut self) -> Material {
        if self.uv_sets != [0.0; 4] {
            self.uniform(uniform::UV_SETS, self.uv_sets);
        }
        if let Some(transform) = self.uv_transform.filter(|&uvs| uvs != DAffine2::IDENTITY) {
            let [scale_u, _, _, scale_v, offset_u, offset_v] = transform.to_cols_array();
            self.uniform(uniform::UV_TRANSFORM, [scale_u, scale_v, offset_u, offset_v]);
        }
        self.material.flags.sort();
        self.material
    }

    fn flag(&mut self, name: &str, is_set: bool) {
        self.material.flags.extend(is_set.then(|| name.to_owned()));
    }

    fn uniform(&mut self, name: &str, value: [f64; 4]) {
        let value = value.map(|part| ((part * 1e6).round() / 1e6).clamp(-1e30, 1e30) as f32);
        self.material.uniforms.push(Uniform { place: self.source.place.clone(), name: name.into(), value });
    }

    fn sampler(&mut self, slot: MapSlot, map: &TextureMap, alpha: AlphaSource) {
        let has_alpha = self.textures.statistics_of(map).is_some_and(|texels| texels.has_alpha());
        self.material.samplers.push(Sampler {
            place: self.source.place.clone(),
            name: slot.sampler().into(),
            map: self.names.get(self.textures.file_of(map)).into(),
            mipmaps: map.mipmaps,
            filter: map.filter,
            address: map.address.map(|address| Some(address).filter(|&address| address != Address::Wrap)),
            // The default serves where there is no alpha to ignore.
            alpha: if alpha == AlphaSource::None && !has_alpha { AlphaSource::Stored } else { alpha },
            ..Sampler::default()
        });
        // The specular map has no UV set of its own.
        if slot != MapSlot::Specular {
            self.uv_sets[slot.uv_set_index()] = f64::from(self.variant.binding.second_uv_names.contains(&map.uv_name));
        }
        self.uv_transform.get_or_insert(map.transform);
    }

    /// Adds a map unless its image is missing, since a placeholder would only hide the colour. Returns whether it did.
    fn optional_map(&mut self, flag: &str, slot: MapSlot, map: Option<&TextureMap>) -> bool {
        let Some(map) = map.filter(|map| self.textures.file_of(map).is_some()) else { return false };
        self.flag(flag, true);
        self.sampler(slot, map, AlphaSource::None);
        true
    }
}

/// Returns what the shader multiplies an input by. That is white under a map that replaces the colour.
fn tint(input: &ColorInput, has_map: bool, default: f64) -> [f64; 3] {
    let color = input.color.filter(|_| !has_map || input.map_multiplies);
    color.unwrap_or([if has_map { 1.0 } else { default }; 3]).map(|channel| channel * input.strength)
}
