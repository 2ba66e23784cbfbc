//! How opaque a material is: the specification's four modes, and the exporters that mean the opposite.

use super::{effect::Effect, images::Textures, map::Map};
use crate::asset::Exporter;
use vizir_formats::{material::AlphaSource, texture::luminance};

/// The opacity runs from `range[0]` where the map's alpha is 0 to `range[1]` where it is 1, or there is no map.
pub struct Opacity<'a> {
    pub range: [f64; 2],
    pub map: Option<(Map<'a>, AlphaSource)>,
}

impl<'a> Opacity<'a> {
    /// `albedo` is the map that gives the colour. Its alpha counts if no other map is given.
    pub fn of(effect: &Effect<'a>, albedo: Option<Map<'a>>, exporter: Exporter, textures: &Textures<'a>) -> Self {
        let factor = effect.transparency.unwrap_or(1.0).clamp(0.0, 1.0);
        let Some(map) = effect.transparent.map else {
            let map = albedo.filter(|map| textures[&map.image].has_alpha()).map(|map| (map, AlphaSource::Stored));
            return Self { range: [0.0, constant(effect, factor, exporter)], map };
        };
        let texture = &textures[&map.image];
        // A map with a factor of 0 would be pointless; exporters that count transparency leave it so.
        let factor = if factor == 0.0 { 1.0 } else { factor };
        let (range, source) = match (effect.opaque, exporter) {
            // Exporters name the colour map here whether or not it has any alpha.
            _ if texture.is_placeholder && albedo.is_some_and(|albedo| albedo.shows_same_file(map)) => {
                return Self { range: [0.0, 1.0], map: None };
            }
            // Nothing is known of a missing map, except that the artist wanted to see through it.
            _ if texture.is_placeholder => return Self { range: [0.0, 0.5], map: None },
            // These write the artist's opacity map as it is, in which white is opaque.
            (Some("RGB_ZERO"), Exporter::Max | Exporter::Fbx) | (None, Exporter::Fbx) => {
                let top = if exporter == Exporter::Max { factor } else { 1.0 };
                ([0.0, top], if texture.has_alpha() { AlphaSource::Stored } else { AlphaSource::Luminance })
            }
            // Maya's "transparency" of a file with alpha is that alpha's complement.
            (Some("RGB_ZERO"), Exporter::Maya) if texture.has_alpha() => ([0.0, 1.0], AlphaSource::Stored),
            (Some("RGB_ZERO"), _) => ([1.0 - factor, 1.0], AlphaSource::InverseLuminance),
            (Some("A_ZERO"), _) => ([1.0 - factor, 1.0], AlphaSource::Inverse),
            (Some("RGB_ONE"), _) => ([0.0, factor], AlphaSource::Luminance),
            _ => ([0.0, factor], AlphaSource::Stored),
        };
        Self { range, map: Some((map, source)).filter(|_| texture.range(source)[0] < u8::MAX) }
    }

    /// The lowest and highest opacity of any texel.
    pub fn extremes(&self, textures: &Textures<'a>) -> [f64; 2] {
        let alphas = self.map.map_or([u8::MAX; 2], |(map, source)| textures[&map.image].range(source));
        alphas.map(|alpha| self.range[0] + (self.range[1] - self.range[0]) * f64::from(alpha) / 255.0)
    }
}

fn constant(effect: &Effect, factor: f64, exporter: Exporter) -> f64 {
    let [red, green, blue, alpha] = effect.transparent.color.unwrap_or([1.0; 4]);
    let brightness = luminance([red, green, blue]);
    let opacity = match (effect.opaque, exporter) {
        // Before Collada 1.4.1 there was no mode, and `<transparency>` meant what it says. Autodesk's exporter still
        // means that, and no artist means an invisible material.
        (None, Exporter::Fbx) if effect.transparency.is_some() => 1.0 - factor * brightness,
        // So does SketchUp before 7.1. Later versions write 1, and the opacity as the alpha.
        (None, Exporter::SketchUp) if factor < 1.0 => 1.0 - factor,
        (None, _) if factor == 0.0 => 1.0,
        // What 3ds Max leaves of an opacity map that is switched off.
        (Some("RGB_ZERO"), Exporter::Max) if factor * brightness > 0.999 => 1.0,
        (Some("RGB_ZERO"), _) => 1.0 - factor * brightness,
        (Some("A_ZERO"), _) => 1.0 - factor * alpha,
        (Some("RGB_ONE"), _) => factor * brightness,
        _ => factor * alpha,
    };
    // Exporters write 0.999999 for 1.
    if opacity > 0.999 { 1.0 } else { opacity.max(0.0) }
}
