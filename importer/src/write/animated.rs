//! The values of the scene file's nodes that tracks drive, and what that asks of their materials.

use super::clips::{TrackNames, TrackTarget};
use crate::source::{AlphaMode, MaterialValue, Property, SourceScene, TrackValues};
use rustc_hash::FxHashMap;
use vizir_formats::{
    material::{CUTOUT_CLASS, TRANSLUCENT_CLASS, model_shader::uniform},
    scene::{AnimatedValue, LightValue, NodeValue},
};

pub fn visibility(names: &TrackNames, node: usize) -> Option<AnimatedValue> {
    Some(AnimatedValue { value: NodeValue::Visibility, track: names.get(TrackTarget::Visibility(node))? })
}

pub fn light_values(names: &TrackNames, light: usize) -> Box<[AnimatedValue]> {
    let animated = |value| {
        Some(AnimatedValue { value: NodeValue::Light(value), track: names.get(TrackTarget::Light { light, value })? })
    };
    LightValue::ALL.into_iter().filter_map(animated).collect()
}

pub fn material_values(names: &TrackNames, material: usize) -> Box<[AnimatedValue]> {
    let animated = |value| {
        let track = names.get(TrackTarget::Material { material, value })?;
        Some(AnimatedValue { value: uniform_of(value), track })
    };
    MaterialValue::ALL.into_iter().filter_map(animated).collect()
}

fn uniform_of(value: MaterialValue) -> NodeValue {
    let (name, components): (_, &[u8]) = match value {
        MaterialValue::Opacity => (uniform::DIFFUSE, &[3]),
        MaterialValue::OpacityFloor => (uniform::OPACITY_FLOOR, &[0]),
        MaterialValue::Color => (uniform::DIFFUSE, &[0, 1, 2]),
        MaterialValue::Emission => (uniform::EMISSION, &[0, 1, 2]),
        MaterialValue::Specular => (uniform::SPECULAR, &[0, 1, 2]),
        MaterialValue::SpecularExponent => (uniform::SPECULAR, &[3]),
        MaterialValue::UvOffset => (uniform::UV_TRANSFORM, &[2, 3]),
        MaterialValue::Metallic => (uniform::METALLIC, &[0]),
        MaterialValue::Roughness => (uniform::ROUGHNESS, &[0]),
    };
    NodeValue::Uniform { name: name.into(), components: components.into() }
}

/// Whether a material is ever see-through, and whether it is ever solid, by its tracks.
#[derive(Clone, Copy, Default)]
struct OpacityRange {
    is_see_through: bool,
    is_solid: bool,
}

/// The materials whose opacity is animated. A material's class is fixed, so it must suit every frame of every clip.
pub struct AnimatedOpacities(FxHashMap<usize, OpacityRange>);

impl AnimatedOpacities {
    pub fn new(scene: &SourceScene) -> Self {
        let mut ranges = FxHashMap::<usize, OpacityRange>::default();
        for track in scene.clips.tracks() {
            if let TrackValues::Property { property: Property::Material { material, value }, values } = &track.values
                && matches!(value, MaterialValue::Opacity | MaterialValue::OpacityFloor)
                && matches!(scene.materials[*material].alpha_mode, AlphaMode::Auto | AlphaMode::Blend)
            {
                let range = ranges.entry(*material).or_default();
                range.is_see_through |= values.iter().any(|value| value.x < 1.0);
                range.is_solid |= values.iter().any(|value| value.x >= 1.0);
            }
        }
        Self(ranges)
    }

    /// Widens the class that a material has without its animation.
    pub fn widen(&self, material: usize, class: &mut String) {
        let Some(range) = self.0.get(&material) else { return };
        if class.is_empty() && range.is_see_through || class == TRANSLUCENT_CLASS && range.is_solid {
            *class = CUTOUT_CLASS.into();
        }
    }
}
