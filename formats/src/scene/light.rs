//! The `<Light>` node.

use super::COLOR;
use crate::{
    Result,
    keyword::{Keyword, keywords},
    xml::{self, Element, Writer},
};

/// The attributes of a `<Light>` node. At distance d its colour is divided by constant + linear · d + quadratic · d²,
/// where that is above 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Light {
    /// The type of light.
    pub kind: LightKind,
    /// Linear light; 1 makes a white surface that faces it white.
    pub color: [f64; 3],
    /// The illuminance in lux that a light of 1 stands for, if it was given in photometric units.
    pub photometric_scale: Option<f64>,
    /// The distance at which a point or spot light has faded to nothing, or a directional one's shadows end.
    /// Without it a point or spot light has Horde3D's [range](Light::range), and a directional light's shadows do not
    /// end.
    pub radius: Option<f64>,
    /// The distance at which a point or spot light starts to fade towards its radius.
    pub fade_start: f64,
    /// The constant, linear and quadratic terms.
    pub attenuation: [f64; 3],
    /// A spot light's full cone angle, in degrees.
    pub fov: f64,
    /// A spot light's full inner cone angle, within which the edge does not dim it.
    pub hotspot: f64,
    /// A spot light is also dimmed by this power of the cosine to its axis.
    pub exponent: f64,
    /// 0 for no shadows; else how many cascades there are, up to 4, where the pipeline uses cascades.
    pub shadow_maps: u32,
    /// Blends the cascade splits from uniform, at 0, to logarithmic, at 1.
    pub split_lambda: f64,
    /// The depth bias that is passed to Horde3D's shaders.
    pub shadow_bias: f64,
    /// The shader contexts of a light loop: the lighting context, then the shadow context.
    pub contexts: [String; 2],
    /// The material whose values a light loop applies, and with which a deferred one draws the light.
    pub material: Option<String>,
    /// Whether it is off while a sky gives daylight.
    pub dusk: bool,
    /// What a lamp's beam in fog and rain is multiplied by. By default that is 1 in a scene with a sky, and else 0.
    pub beam: Option<f64>,
}

keywords! {
    /// The type of a light.
    LightKind {
        /// From its position, in a cone.
        Spot,
        /// From its position, all round.
        Point,
        /// In parallel, everywhere.
        Directional,
        /// Evenly on every surface.
        Ambient,
    }
}

const CONTEXTS: [&str; 2] = ["lightingContext", "shadowContext"];
const SHADOW: [&str; 2] = ["shadowSplitLambda", "shadowMapBias"];
const SHADOW_DEFAULTS: [f64; 2] = [0.5, 0.005];
const ATTENUATION: [&str; 3] = ["attConstant", "attLinear", "attQuadratic"];
const NO_ATTENUATION: [f64; 3] = [1.0, 0.0, 0.0];
const DEFAULT_FOV: f64 = 90.0;
/// Horde3D has only spot lights, and takes this angle for one that shines all round.
const POINT_FOV: f64 = 360.0;

fn default_hotspot(fov: f64) -> f64 {
    fov * 81.0 / DEFAULT_FOV
}

impl Light {
    /// A white light with Horde3D's defaults.
    pub fn new(kind: LightKind) -> Self {
        Self {
            kind,
            color: [1.0; 3],
            photometric_scale: None,
            radius: None,
            fade_start: 0.0,
            attenuation: NO_ATTENUATION,
            fov: DEFAULT_FOV,
            hotspot: default_hotspot(DEFAULT_FOV),
            exponent: 0.0,
            shadow_maps: 0,
            split_lambda: SHADOW_DEFAULTS[0],
            shadow_bias: SHADOW_DEFAULTS[1],
            contexts: ["LIGHTING".into(), "SHADOWMAP".into()],
            material: None,
            dusk: false,
            beam: None,
        }
    }

    /// The radius, or else Horde3D's default.
    pub fn range(&self) -> f64 {
        self.radius.unwrap_or(100.0)
    }

    pub(super) fn read(element: &Element) -> Result<Self> {
        let [split_lambda, shadow_bias] = element.numbers(SHADOW, SHADOW_DEFAULTS)?;
        let default = Self::new(LightKind::Spot);
        let fov = element.positive("fov")?.unwrap_or(default.fov);
        let multiplier = element.number("colMult")?.unwrap_or(1.0);
        Ok(Self {
            kind: element.keyword("type")?.unwrap_or(if fov < 180.0 { LightKind::Spot } else { LightKind::Point }),
            color: element.numbers(COLOR, default.color)?.map(|channel| channel * multiplier),
            photometric_scale: element.positive("photometricScale")?,
            radius: element.positive("radius")?,
            fade_start: element.number("fadeStart")?.unwrap_or(default.fade_start),
            attenuation: element.numbers(ATTENUATION, NO_ATTENUATION)?,
            fov,
            hotspot: element.number("hotspot")?.unwrap_or(default_hotspot(fov)),
            exponent: element.number("falloffExponent")?.unwrap_or(default.exponent),
            shadow_maps: element.count("shadowMapCount")?.unwrap_or(0).min(4),
            split_lambda: split_lambda.clamp(0.0, 1.0),
            shadow_bias,
            contexts: [0, 1].map(|at| element.string(CONTEXTS[at]).unwrap_or_else(|| default.contexts[at].clone())),
            material: element.string("material"),
            beam: element.within("beam", 0.0..=100.0)?,
            dusk: element.keyword("dusk")?.unwrap_or(false),
        })
    }

    /// Rounds as a file does. A file omits what the type of light does not use, so those values become the defaults.
    pub(super) fn round_as_saved(&mut self) {
        [self.fov, self.hotspot, self.exponent] = match self.kind {
            LightKind::Spot => [self.fov, self.hotspot, self.exponent].map(xml::round),
            LightKind::Point => [POINT_FOV, default_hotspot(POINT_FOV), 0.0],
            LightKind::Directional | LightKind::Ambient => [DEFAULT_FOV, default_hotspot(DEFAULT_FOV), 0.0],
        };
        if self.kind == LightKind::Ambient {
            self.radius = None;
            self.fade_start = 0.0;
            self.attenuation = NO_ATTENUATION;
        }
        self.color = self.color.map(xml::round);
        self.fade_start = xml::round(self.fade_start);
        self.attenuation = self.attenuation.map(xml::round);
        self.split_lambda = xml::round(self.split_lambda);
        self.shadow_bias = xml::round(self.shadow_bias);
    }

    pub(super) fn write(&self, out: &mut Writer) {
        // Horde3D drops a light that names no contexts.
        out.value("type", self.kind.word()).text(CONTEXTS[0], &self.contexts[0]).text(CONTEXTS[1], &self.contexts[1]);
        out.optional("material", self.material.as_deref()).numbers(
            ["shadowMapCount"],
            [self.shadow_maps.into()],
            [0.0],
        );
        out.numbers(SHADOW, [self.split_lambda, self.shadow_bias], SHADOW_DEFAULTS);
        out.numbers(COLOR, self.color, [1.0; 3]).keyword("dusk", self.dusk, false);
        if let Some(beam) = self.beam {
            out.value("beam", beam);
        }
        if let Some(scale) = self.photometric_scale {
            out.value("photometricScale", scale);
        }
        match self.kind {
            LightKind::Spot => {
                out.value("fov", xml::round(self.fov)).value("hotspot", xml::round(self.hotspot));
                out.numbers(["falloffExponent"], [self.exponent], [0.0])
            }
            LightKind::Point => out.value("fov", POINT_FOV),
            LightKind::Directional => out,
            LightKind::Ambient => return,
        };
        if let Some(radius) = self.radius {
            out.value("radius", radius);
        }
        out.numbers(["fadeStart"], [self.fade_start], [0.0]);
        out.numbers(ATTENUATION, self.attenuation, NO_ATTENUATION);
    }
}
