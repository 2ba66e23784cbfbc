//! 3ds Max's Specular Level and Self-Illumination, for which the common profile has no place.

use super::effect::Effect;
use crate::collada::{
    animatable::{Color, Number},
    asset::Asset,
    exporter::{Exporter, OPENCOLLADA_1_6},
};

/// The specular colour of a new Standard material.
const DEFAULT_SPECULAR: [f64; 4] = [0.9, 0.9, 0.9, 1.0];

/// What multiplies a material's specular colour.
#[derive(Clone, Copy)]
pub enum SpecularLevel<'a> {
    /// It multiplies the colour as the artist saw it, before that is made linear.
    Known(Number<'a>),
    /// The exporter may have left it out, so that a matt material comes with a bright, broad highlight.
    Unknown,
}

impl<'a> SpecularLevel<'a> {
    /// Reads an effect's level, and takes it out of the specular colour if the exporter has multiplied it in.
    pub fn take_from(effect: &mut Effect<'a>, asset: Asset) -> Self {
        let full = Self::Known(Number::fixed(1.0));
        if let Some(level) = number(effect, "spec_level") {
            return Self::Known(level);
        }
        let level = number(effect, "specular_level");
        let is_in_color = asset.version.map_or(level.is_some(), |version| version >= OPENCOLLADA_1_6);
        // An object with no material gets a white highlight, whatever the version.
        let is_wire_color =
            effect.element.and_then(|it| it.attribute("id")).is_some_and(|id| id.starts_with("ColorEffect"));
        match (level, asset.exporter) {
            (Some(level), _) => {
                match &mut effect.specular.color {
                    Some(color) if is_in_color && level.value > 1e-6 => color.divide(level.value),
                    // The colour is lost, and a map or keys may still raise the level.
                    Some(color) if is_in_color && color.brightest() == 0.0 => *color = Color::fixed(DEFAULT_SPECULAR),
                    _ => {}
                }
                Self::Known(level)
            }
            (None, Exporter::Max) if is_in_color && !is_wire_color => full,
            (None, Exporter::Autodesk | Exporter::Maya | Exporter::Blender) => full,
            (None, Exporter::Max | Exporter::SketchUp | Exporter::Other) => Self::Unknown,
        }
    }
}

/// Self-illumination with its Color box off: a part of the diffuse colour shows whatever the light.
#[derive(Clone, Copy)]
pub enum SelfIllumination<'a> {
    /// That part, from 0 to 1.
    Amount(Number<'a>),
    /// The emission's texture gives it.
    Mask,
}

impl<'a> SelfIllumination<'a> {
    /// Returns `None` where the effect's emission stands as it is.
    pub fn read(effect: &Effect<'a>) -> Option<Self> {
        let uses_color = effect.element?.find("use_self_illum_color").and_then(|it| it.switch());
        match (uses_color, &effect.emission.texture) {
            _ if effect.unlit => None,
            (Some(true), _) => None,
            (Some(false), Some(_)) => Some(Self::Mask),
            // OpenCOLLADA writes the unused colour as the emission.
            (Some(false), None) => number(effect, "self_illumination").map(Self::Amount),
            // ColladaMax writes one or the other.
            (None, _) => number(effect, "emission_level").filter(|_| effect.emission.is_black()).map(Self::Amount),
        }
    }
}

/// Reads an extra of an effect, of its profile or of its technique.
fn number<'a>(effect: &Effect<'a>, name: &str) -> Option<Number<'a>> {
    Number::read(effect.element?.find(name)?).ok()
}
