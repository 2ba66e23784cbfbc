//! How opaque a material is: the specification's four modes, and the exporters that mean the opposite.

use crate::{
    collada::exporter::Exporter,
    source::{Opacity, OpacityRamp},
};
use vizir_formats::material::AlphaSource;

/// An effect's `<transparent>` and `<transparency>`.
#[derive(Clone, Copy)]
pub struct Transparency<'a> {
    /// The `opaque` attribute.
    pub mode: Option<&'a str>,
    pub color: Option<[f64; 4]>,
    /// The factor without its animation. What an exporter means is told from this, so that it holds for all keys.
    pub static_factor: Option<f64>,
    /// The factor that keys give, if there are any.
    pub keyed_factor: Option<f64>,
    pub exporter: Exporter,
}

impl Transparency<'_> {
    fn factor(self) -> f64 {
        self.keyed_factor.or(self.static_factor).unwrap_or(1.0).clamp(0.0, 1.0)
    }

    fn is_always_zero(self) -> bool {
        self.keyed_factor.is_none() && self.factor() == 0.0
    }

    /// Returns what the texture of `<transparent>` means, if its image has alpha or if it has none.
    pub fn ramp(self, has_alpha: bool) -> OpacityRamp {
        // A map with a factor of 0 would be pointless; exporters that count transparency leave it so.
        let factor = if self.is_always_zero() { 1.0 } else { self.factor() };
        let up_to = |high, channel| OpacityRamp { channel, low: 0.0, high, per_channel: false };
        let down_by_factor = |channel| OpacityRamp { channel, low: 1.0 - factor, high: 1.0, per_channel: false };
        let artists_channel = if has_alpha { AlphaSource::Stored } else { AlphaSource::Luminance };
        match (self.mode, self.exporter) {
            // These write the artist's opacity map as it is, in which white is opaque.
            (Some("RGB_ZERO"), Exporter::Max) => up_to(factor, artists_channel),
            (Some("RGB_ZERO") | None, Exporter::Autodesk) => up_to(1.0, artists_channel),
            // Maya's "transparency" of a file with alpha is that alpha's complement.
            (Some("RGB_ZERO"), Exporter::Maya) if has_alpha => up_to(1.0, AlphaSource::Stored),
            (Some("RGB_ZERO"), _) => OpacityRamp { per_channel: true, ..down_by_factor(AlphaSource::InverseLuminance) },
            (Some("RGB_ONE"), _) => OpacityRamp { per_channel: true, ..up_to(factor, AlphaSource::Luminance) },
            (Some("A_ZERO"), _) => down_by_factor(AlphaSource::Inverse),
            _ => up_to(factor, AlphaSource::Stored),
        }
    }

    /// Returns the opacity of a material whose `<transparent>` has no texture.
    pub fn constant(self) -> Opacity {
        let factor = self.factor();
        let static_factor = self.static_factor.unwrap_or(1.0);
        let [red, green, blue, alpha] = self.color.unwrap_or([1.0; 4]);
        let is_white = red.min(green).min(blue) > 0.999;
        let opacity = |channel: f64| match (self.mode, self.exporter) {
            // Before Collada 1.4.1 there was no mode, and `<transparency>` meant what it says. Autodesk's exporter still
            // means that, and no artist means an invisible material.
            (None, Exporter::Autodesk) if self.static_factor.is_some() => 1.0 - factor * channel,
            // So does SketchUp before 7.1. Later versions write 1, and the opacity as the alpha.
            (None, Exporter::SketchUp) if static_factor < 1.0 => 1.0 - factor,
            (None, _) if self.is_always_zero() => 1.0,
            // What 3ds Max leaves of an opacity map that is switched off.
            (Some("RGB_ZERO"), Exporter::Max) if is_white && static_factor > 0.999 => factor,
            (Some("RGB_ZERO"), _) => 1.0 - factor * channel,
            (Some("RGB_ONE"), _) => factor * channel,
            (Some("A_ZERO"), _) => 1.0 - factor * alpha,
            _ => factor * alpha,
        };
        // Exporters write 0.999999 for 1.
        let opacities = [red, green, blue].map(opacity).map(|it| if it > 0.999 { 1.0 } else { it.max(0.0) });
        let is_grey = opacities.iter().all(|opacity| (opacity - opacities[1]).abs() < 1e-3);
        if is_grey { Opacity::Constant(opacities[1]) } else { Opacity::PerChannel(opacities) }
    }
}
