//! How opaque a material is: the specification's four modes, and the exporters that mean the opposite.

use super::effect::Effect;
use crate::{collada::asset::Exporter, source::OpacityRamp};
use vizir_formats::{material::AlphaSource, texture::luminance};

fn factor(effect: &Effect) -> f64 {
    effect.transparency.unwrap_or(1.0).clamp(0.0, 1.0)
}

/// Returns what the texture of `<transparent>` means, if its image has alpha or if it has none.
pub fn ramp(effect: &Effect, exporter: Exporter, has_alpha: bool) -> OpacityRamp {
    // A map with a factor of 0 would be pointless; exporters that count transparency leave it so.
    let factor = Some(factor(effect)).filter(|&factor| factor != 0.0).unwrap_or(1.0);
    let up_to = |high, channel| OpacityRamp { channel, low: 0.0, high, per_channel: false };
    let down_by_factor = |channel| OpacityRamp { channel, low: 1.0 - factor, high: 1.0, per_channel: false };
    let artists_channel = if has_alpha { AlphaSource::Stored } else { AlphaSource::Luminance };
    match (effect.opaque_mode, exporter) {
        // These write the artist's opacity map as it is, in which white is opaque.
        (Some("RGB_ZERO"), Exporter::Max) => up_to(factor, artists_channel),
        (Some("RGB_ZERO") | None, Exporter::Autodesk) => up_to(1.0, artists_channel),
        // Maya's "transparency" of a file with alpha is that alpha's complement.
        (Some("RGB_ZERO"), Exporter::Maya) if has_alpha => up_to(1.0, AlphaSource::Stored),
        (Some("RGB_ZERO"), _) => down_by_factor(AlphaSource::InverseLuminance),
        (Some("A_ZERO"), _) => down_by_factor(AlphaSource::Inverse),
        (Some("RGB_ONE"), _) => up_to(factor, AlphaSource::Luminance),
        _ => up_to(factor, AlphaSource::Stored),
    }
}

/// Returns the opacity of a material whose `<transparent>` has no texture.
pub fn constant(effect: &Effect, exporter: Exporter) -> f64 {
    let factor = factor(effect);
    let [red, green, blue, alpha] = effect.transparent.color.unwrap_or([1.0; 4]);
    let brightness = luminance([red, green, blue]);
    let opacity = match (effect.opaque_mode, exporter) {
        // Before Collada 1.4.1 there was no mode, and `<transparency>` meant what it says. Autodesk's exporter still
        // means that, and no artist means an invisible material.
        (None, Exporter::Autodesk) if effect.transparency.is_some() => 1.0 - factor * brightness,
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
