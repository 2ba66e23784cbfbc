//! Tone mapping, as in `shaders/include/tone_mapping.wgsl`.

use glam::{Mat3A, Vec3A};
use serde::Deserialize;
use vizir_formats::{Error, Result};

/// The curve that brings exposed light into a screen's range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ToneMapping {
    /// Khronos PBR Neutral, which keeps base colours true up to highlights.
    #[default]
    Neutral,
    /// Stephen Hill's fit to the ACES reference rendering and sRGB output transforms: dark, with strong contrast.
    Aces,
    /// Troy Sobotka's AgX, in Benjamin Wrensch's fit: soft, and bright colours turn white.
    Agx,
    /// Light above 1 is clipped.
    None,
}

impl ToneMapping {
    /// Maps exposed red, green and blue to the linear light of a screen, from 0 to 1. NaN and negative values count as 0.
    pub fn map(self, light: [f32; 3]) -> [f32; 3] {
        self.apply(light.into()).into()
    }

    /// See [`ToneMapping::map`].
    pub(crate) fn apply(self, light: Vec3A) -> Vec3A {
        let light = Vec3A::select(light.cmpgt(Vec3A::ZERO), light.min(Vec3A::splat(MAX_LIGHT)), Vec3A::ZERO);
        let shown = match self {
            Self::Neutral => neutral(light),
            Self::Aces => aces(light),
            Self::Agx => agx(light),
            Self::None => light,
        };
        shown.clamp(Vec3A::ZERO, Vec3A::ONE)
    }
}

impl std::str::FromStr for ToneMapping {
    type Err = Error;

    /// Takes `neutral`, `aces`, `agx` or `none`.
    fn from_str(name: &str) -> Result<Self> {
        Self::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name)).map_err(Error::new)
    }
}

/// Every curve is white long before this, and its square is still finite.
const MAX_LIGHT: f32 = 1e9;

fn neutral(light: Vec3A) -> Vec3A {
    const FRESNEL: f32 = 0.04;
    const KNEE: f32 = 0.8 - FRESNEL;
    const DESATURATION: f32 = 0.15;
    let least = light.min_element().min(2.0 * FRESNEL);
    let color = light - (least - least * least / (4.0 * FRESNEL));
    let peak = color.max_element();
    if peak <= KNEE {
        return color;
    }
    let new_peak = 1.0 - (1.0 - KNEE).powi(2) / (peak + 1.0 - 2.0 * KNEE);
    let saturation = 1.0 / (DESATURATION * (peak - new_peak) + 1.0);
    new_peak * Vec3A::ONE.lerp(color / peak, saturation)
}

fn aces(light: Vec3A) -> Vec3A {
    const FROM_SRGB: Mat3A =
        Mat3A::from_cols_array(&[0.59719, 0.076, 0.0284, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777]);
    const TO_SRGB: Mat3A = Mat3A::from_cols_array(&[
        1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602,
    ]);
    let x = FROM_SRGB * light;
    TO_SRGB * ((x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.432951) + 0.238081))
}

fn agx(light: Vec3A) -> Vec3A {
    const INSET: Mat3A = Mat3A::from_cols_array(&[
        0.842479, 0.042328, 0.042376, 0.078434, 0.878469, 0.078434, 0.079224, 0.079166, 0.879143,
    ]);
    const OUTSET: Mat3A = Mat3A::from_cols_array(&[
        1.196879, -0.052897, -0.052972, -0.098021, 1.151903, -0.098043, -0.09903, -0.098961, 1.151074,
    ]);
    // From 10 stops under middle grey to 6.5 over it.
    const LEAST_STOP: f32 = -12.47393;
    const STOPS: f32 = 16.5;
    const SIGMOID: [f32; 7] = [15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232];
    let encoded = (INSET * light).map(|channel| {
        let x = ((channel.max(1e-10).log2() - LEAST_STOP) / STOPS).clamp(0.0, 1.0);
        SIGMOID.iter().fold(0.0, |sum, term| sum * x + term)
    });
    (OUTSET * encoded).max(Vec3A::ZERO).powf(2.2)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: [ToneMapping; 4] = [ToneMapping::Neutral, ToneMapping::Aces, ToneMapping::Agx, ToneMapping::None];

    #[test]
    fn each_curve_rises_from_black_to_white() {
        for curve in ALL {
            let greys = Vec::from_iter((-80..80).map(|step| curve.apply(Vec3A::splat(1.25f32.powi(step))).y));
            assert!(greys.is_sorted_by(|a, b| *a <= b + 1e-6), "{curve:?}");
            assert!(greys[0] < 1e-6 && greys[159] > 0.99, "{curve:?}");
            assert_eq!(curve.apply(Vec3A::new(f32::NAN, -1.0, 0.0)), curve.apply(Vec3A::ZERO));
            assert!(curve.apply(Vec3A::INFINITY).min_element() > 0.99);
        }
    }

    #[test]
    fn neutral_gives_back_a_dielectrics_base_colour() {
        let base = Vec3A::new(0.7, 0.3, 0.05);
        assert!(ToneMapping::Neutral.apply(base + 0.04).abs_diff_eq(base, 1e-6));
    }
}
