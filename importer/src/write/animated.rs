//! The values of the scene file's nodes that tracks drive, and what that asks of their materials.

use super::clips::{TrackNames, TrackTarget};
use crate::source::{MaterialValue, Property, SourceScene, TrackValues};
use rustc_hash::FxHashMap;
use vizir_formats::{
    material::model_shader::uniform,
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
        MaterialValue::OpacityColor => (uniform::OPACITY_COLOR, &[0, 1, 2]),
        MaterialValue::Color => (uniform::DIFFUSE, &[0, 1, 2]),
        MaterialValue::Emission => (uniform::EMISSION, &[0, 1, 2]),
        MaterialValue::Specular => (uniform::SPECULAR, &[0, 1, 2]),
        MaterialValue::SpecularLevel => (uniform::SPECULAR_LEVEL, &[0]),
        MaterialValue::SpecularExponent => (uniform::SPECULAR, &[3]),
        MaterialValue::UvScale => (uniform::UV_TRANSFORM, &[0, 1]),
        MaterialValue::UvOffset => (uniform::UV_TRANSFORM, &[2, 3]),
        MaterialValue::Metallic => (uniform::METALLIC, &[0]),
        MaterialValue::Roughness => (uniform::ROUGHNESS, &[0]),
    };
    NodeValue::Uniform { name: name.into(), components: components.into() }
}

/// What a material's tracks make of its opacity, over all clips. Its class and flags are fixed, so they must suit all that.
#[derive(Clone, Copy, Default)]
pub struct AnimatedOpacity {
    /// The least and the greatest [`MaterialValue::Opacity`].
    pub high: Option<[f64; 2]>,
    /// The least and the greatest [`MaterialValue::OpacityFloor`].
    pub low: Option<[f64; 2]>,
    /// Whether red, green and blue ever differ.
    pub is_tinted: bool,
}

/// Returns those of the materials whose opacity is animated.
pub fn opacities(scene: &SourceScene) -> FxHashMap<usize, AnimatedOpacity> {
    let mut opacities = FxHashMap::<usize, AnimatedOpacity>::default();
    for track in scene.clips.tracks() {
        let TrackValues::Property { property: Property::Material { material, value }, values } = &track.values else {
            continue;
        };
        let widen = |range: &mut Option<[f64; 2]>| {
            for value in values.iter().map(|value| f64::from(value.x)) {
                *range = Some(range.map_or([value; 2], |[least, most]| [least.min(value), most.max(value)]));
            }
        };
        match value {
            MaterialValue::Opacity => widen(&mut opacities.entry(*material).or_default().high),
            MaterialValue::OpacityFloor => widen(&mut opacities.entry(*material).or_default().low),
            MaterialValue::OpacityColor => opacities.entry(*material).or_default().is_tinted = true,
            _ => {}
        }
    }
    opacities
}
