//! The animation clips of a source scene, sampled at its frame rate. `sampling` makes them.

use super::{ColorInput, Opacity, ScalarInput, ShadingModel, SourceMaterial};
use glam::{DAffine2, Vec3};
use vizir_formats::{SourceLocation, animation::Sample, scene::LightValue, texture::luminance};

#[derive(Default)]
pub struct SourceClips {
    /// What plays on the scene's clock, unless that animates nothing but cameras.
    pub timeline: Option<SourceClip>,
    /// In the file's order.
    pub named: Vec<NamedClip>,
}

impl SourceClips {
    /// The tracks of every clip.
    pub fn tracks(&self) -> impl Iterator<Item = &SourceTrack> {
        let clips = self.timeline.iter().chain(self.named.iter().flat_map(|named| &named.clip));
        clips.flat_map(|clip| &clip.tracks)
    }

    pub fn tracks_mut(&mut self) -> impl Iterator<Item = &mut SourceTrack> {
        let clips = self.timeline.iter_mut().chain(self.named.iter_mut().flat_map(|named| &mut named.clip));
        clips.flat_map(|clip| &mut clip.tracks)
    }
}

pub struct NamedClip {
    /// Unique among the clips.
    pub name: String,
    /// Whether it is part of the timeline. Otherwise it competes with a clip that is.
    pub plays: bool,
    /// `None` if it equals the timeline.
    pub clip: Option<SourceClip>,
}

pub struct SourceClip {
    /// The scene time of its first frame, in seconds.
    pub start: f64,
    pub frame_count: usize,
    pub tracks: Vec<SourceTrack>,
}

pub struct SourceTrack {
    pub place: SourceLocation,
    pub values: TrackValues,
    /// The frames that are jumped to, not interpolated into, in rising order.
    pub cuts: Vec<u32>,
    /// See [`ClipTrack::periods`](vizir_formats::animation::ClipTrack::periods).
    pub periods: [u32; 2],
}

/// What a track animates, with a value for each frame.
pub enum TrackValues {
    /// `nodes` are the occurrences of one of the file's nodes, at least one.
    Transform { nodes: Vec<usize>, samples: Vec<Sample> },
    /// A property of fewer than three numbers uses the first of each value.
    Property { property: Property, values: Vec<Vec3> },
}

/// An animated value of up to three numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Property {
    /// Of the mesh's instance on `node`, or of all its instances.
    MorphWeight {
        mesh: usize,
        target: usize,
        node: Option<usize>,
    },
    /// Of the occurrences of one of the file's nodes: 0 is hidden, 1 is shown, and a value between fades them.
    Visibility {
        nodes: Vec<usize>,
    },
    Material {
        material: usize,
        value: MaterialValue,
    },
    /// Of the occurrences of one of the file's lights.
    Light {
        lights: Vec<usize>,
        value: LightValue,
    },
}

/// A value of a [`SourceMaterial`] that can be animated. A colour is linear, has its strength
/// multiplied in, and multiplies its map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MaterialValue {
    /// From 0 to 1. It multiplies a map's alpha.
    Opacity,
    /// The opacity where a map's alpha is 0.
    OpacityFloor,
    /// What multiplies the opacity for each of red, green and blue.
    OpacityColor,
    /// The diffuse or base colour.
    Color,
    Emission,
    /// Blinn-Phong's specular colour.
    Specular,
    /// What multiplies Blinn-Phong's map of the specular level, or a dielectric's reflection.
    SpecularLevel,
    /// Blinn-Phong's exponent.
    SpecularExponent,
    Metallic,
    Roughness,
    /// The translation of the UV transform of the first map, and of the maps that have the same transform.
    UvOffset,
    /// Their scale.
    UvScale,
}

impl MaterialValue {
    pub const ALL: [Self; 12] = [
        Self::Opacity,
        Self::OpacityFloor,
        Self::OpacityColor,
        Self::Color,
        Self::Emission,
        Self::Specular,
        Self::SpecularLevel,
        Self::SpecularExponent,
        Self::Metallic,
        Self::Roughness,
        Self::UvOffset,
        Self::UvScale,
    ];

    /// Returns the value that a material has. One that it has no use for is always the same.
    pub fn of(self, material: &SourceMaterial) -> [f64; 3] {
        let color = |input: &ColorInput| {
            let stated = input.color.filter(|_| input.map.is_none() || input.map_multiplies);
            stated.unwrap_or([f64::from(input.map.is_some()); 3]).map(|channel| channel * input.strength)
        };
        let factor = |input: &ScalarInput| input.map.as_ref().map_or(input.value, |map| map.high);
        let uv_transform = || material.maps().next().map_or(DAffine2::IDENTITY, |map| map.transform);
        let scalar = |value: f64| [value, 0.0, 0.0];
        match (self, &material.model, &material.opacity) {
            (Self::Opacity, _, Opacity::Constant(opacity)) => scalar(*opacity),
            (Self::Opacity, _, Opacity::PerChannel(opacity)) => scalar(luminance(*opacity)),
            (Self::Opacity, _, Opacity::Map { with_alpha, .. }) => scalar(with_alpha.high),
            (Self::OpacityFloor, _, Opacity::Map { with_alpha, .. }) => scalar(with_alpha.low),
            (Self::OpacityColor, _, Opacity::PerChannel(opacity)) if luminance(*opacity) > 0.0 => {
                opacity.map(|channel| channel / luminance(*opacity))
            }
            (Self::OpacityColor, ..) => [1.0; 3],
            (Self::Color, ..) => color(&material.diffuse),
            (Self::Emission, ..) => color(&material.emission),
            (Self::Specular, ShadingModel::BlinnPhong(model), _) => {
                let level = if model.specular_level.map.is_some() { 1.0 } else { model.specular_level.value };
                color(&model.specular).map(|channel| channel * level)
            }
            (Self::SpecularLevel, ShadingModel::BlinnPhong(model), _) if model.specular_level.map.is_some() => {
                scalar(factor(&model.specular_level))
            }
            (Self::SpecularLevel, ShadingModel::MetallicRoughness(model), _) => scalar(factor(&model.specular)),
            (Self::SpecularExponent, ShadingModel::BlinnPhong(model), _) => scalar(model.exponent),
            (Self::Metallic, ShadingModel::MetallicRoughness(model), _) => scalar(factor(&model.metallic)),
            (Self::Roughness, ShadingModel::MetallicRoughness(model), _) => scalar(factor(&model.roughness)),
            (Self::UvOffset, ..) => uv_transform().translation.extend(0.0).into(),
            (Self::UvScale, ..) => [uv_transform().x_axis.x, uv_transform().y_axis.y, 0.0],
            _ => [0.0; 3],
        }
    }
}
