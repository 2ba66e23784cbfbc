//! Collects a material file's flags, uniforms and samplers, and gives each map its UVs.

use super::MaterialVariant;
use crate::{
    names,
    process::Textures,
    source::{ChannelMap, ColorInput, ScalarInput, SourceMaterial, TextureMap},
    write::textures::TextureNames,
};
use glam::{Affine2, DAffine2};
use vizir_formats::{
    material::{
        AlphaSource, MODEL_SHADER, Material, Sampler, Uniform, UvMapping,
        model_shader::{Channel, MapSlot, uniform},
    },
    shader::Address,
};

pub struct MaterialBuilder<'a> {
    pub material: Material,
    pub source: &'a SourceMaterial,
    pub variant: MaterialVariant<'a>,
    pub textures: &'a Textures,
    names: &'a TextureNames,
    /// One for each of the material's samplers.
    maps: Vec<PlacedMap>,
}

#[derive(Clone, Copy)]
struct PlacedMap {
    slot: MapSlot,
    mapping: UvMapping,
}

impl<'a> MaterialBuilder<'a> {
    pub fn new(
        source: &'a SourceMaterial,
        variant: MaterialVariant<'a>,
        textures: &'a Textures,
        names: &'a TextureNames,
    ) -> Self {
        let material = Material {
            place: source.place.clone(),
            name: Some(names::xml_safe(&source.name)),
            shader: Some((MODEL_SHADER.into(), source.place.clone())),
            double_sided: source.double_sided || variant.double_sided,
            dusk: source.name.starts_with(names::DUSK),
            ..Material::default()
        };
        Self { material, source, variant, textures, names, maps: Vec::new() }
    }

    pub fn flag(&mut self, name: &str, is_set: bool) {
        self.material.flags.extend(is_set.then(|| name.to_owned()));
    }

    fn uniform(&mut self, name: &str, value: [f32; 4]) {
        self.material.uniforms.push(Uniform { place: self.source.place.clone(), name: name.into(), value });
    }

    pub fn color(&mut self, name: &str, [red, green, blue]: [f64; 3], fourth: f64) {
        self.uniform(name, [red, green, blue, fourth].map(|value| rounded(value, 1e6)));
    }

    pub fn number(&mut self, name: &str, value: f64) {
        self.color(name, [value, 0.0, 0.0], 0.0);
    }

    /// Adds the input's map, and returns what the shader multiplies that by.
    pub fn color_input(&mut self, slot: MapSlot, input: &ColorInput, default: f64) -> [f64; 3] {
        let has_map = input.map.as_ref().is_some_and(|map| self.optional_map(slot, map));
        factor(input, has_map, default)
    }

    pub fn ramp(&mut self, name: &str, slot: MapSlot, input: &ScalarInput) {
        if !self.channel_map(name, slot, &input.map) {
            self.number(name, input.value);
        }
    }

    /// Adds a map with its ramp, unless its image is missing. Returns whether it did.
    pub fn channel_map(&mut self, name: &str, slot: MapSlot, map: &Option<ChannelMap>) -> bool {
        let Some(ChannelMap { map, channel, low, high }) = map else { return false };
        let is_found = self.textures.file_of(map).is_some();
        if is_found {
            self.sampler(slot, map, if *channel == Channel::Alpha { AlphaSource::Stored } else { AlphaSource::None });
            self.color(name, [*high, *low, f64::from(*channel as u8)], 0.0);
        }
        is_found
    }

    /// Adds a map unless its image is missing, since a placeholder would only hide the colour. Returns whether it did.
    pub fn optional_map(&mut self, slot: MapSlot, map: &TextureMap) -> bool {
        let is_found = self.textures.file_of(map).is_some();
        if is_found {
            self.sampler(slot, map, AlphaSource::None);
        }
        is_found
    }

    pub fn has_map(&self, slot: MapSlot) -> bool {
        self.maps.iter().any(|map| map.slot == slot)
    }

    pub fn sampler(&mut self, slot: MapSlot, map: &TextureMap, alpha: AlphaSource) {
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
        let mapping = UvMapping { set: self.variant.binding.uv_set_of(map), transform: single(map.transform) };
        self.maps.push(PlacedMap { slot, mapping });
    }

    pub fn finish(mut self) -> Material {
        if let Some(&first) = self.maps.first() {
            self.place_maps(first.mapping);
        }
        self.material.flags.sort();
        self.material
    }

    /// Puts what it can into the two UV uniforms, which commands and clips can change and which cost nothing at a
    /// pixel. Only the maps that those do not fit get a mapping of their own. `first` is the albedo map's, if any.
    fn place_maps(&mut self, first: UvMapping) {
        let [scale_u, shear_v, shear_u, scale_v, offset_u, offset_v] = first.transform.to_cols_array();
        let shared = if shear_u == 0.0 && shear_v == 0.0 { first.transform } else { Affine2::IDENTITY };
        let albedo = if self.has_map(MapSlot::Albedo) { first } else { UvMapping { transform: shared, ..first } };
        let mut uv_sets = [first.set as f32, 0.0, 0.0, 0.0];
        for (sampler, &PlacedMap { slot, mapping }) in self.material.samplers.iter_mut().zip(&self.maps) {
            let fits = match slot.uv_set_index() {
                Some(index) => {
                    uv_sets[index] = mapping.set as f32;
                    mapping.transform == shared
                }
                None => mapping == albedo,
            };
            sampler.uv_mapping = (!fits).then_some(mapping);
        }
        if uv_sets != [0.0; 4] {
            self.uniform(uniform::UV_SETS, uv_sets);
        }
        if shared != Affine2::IDENTITY {
            self.uniform(uniform::UV_TRANSFORM, [scale_u, scale_v, offset_u, offset_v]);
        }
    }
}

/// Returns what the shader multiplies an input's map by. That is white under a map that replaces the colour.
pub fn factor(input: &ColorInput, has_map: bool, default: f64) -> [f64; 3] {
    let color = input.color.filter(|_| !has_map || input.map_multiplies);
    color.unwrap_or([if has_map { 1.0 } else { default }; 3]).map(|channel| channel * input.strength)
}

/// Rounding takes the sine out of half a turn, and leaves the digits of a scale for quantised UVs.
fn single(transform: DAffine2) -> Affine2 {
    Affine2::from_cols_array(&transform.to_cols_array().map(|value| rounded(value, 1e12)))
}

/// Rounds to so many steps a unit. What is no number becomes 0, and what is too large for a file is clamped.
fn rounded(value: f64, steps: f64) -> f32 {
    if value.is_nan() { 0.0 } else { ((value * steps).round() / steps).clamp(-1e30, 1e30) as f32 + 0.0 }
}
