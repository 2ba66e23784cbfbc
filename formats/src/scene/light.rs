//! The `<Light>` node.

use crate::{
    Result,
    keyword::{Keyword, keywords},
    xml::{Element, Writer},
};

/// A lamp. At distance d its colour is divided by constant + linear · d + quadratic · d², where that is above 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Light {
    /// How it shines.
    pub kind: LightKind,
    /// Linear light; 1 makes a white surface that faces it white.
    pub color: [f64; 3],
    /// The distance at which a point or spot light has faded to nothing.
    pub radius: f64,
    /// The constant, linear and quadratic terms.
    pub attenuation: [f64; 3],
    /// A spot light's full cone angle, in degrees.
    pub fov: f64,
    /// The full angle within which a spot light is undimmed by the cone's edge.
    pub hotspot: f64,
    /// A spot light is also dimmed by this power of the cosine to its axis.
    pub exponent: f64,
}

keywords! {
    /// How a light shines.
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

const COLOR: [&str; 3] = ["col_R", "col_G", "col_B"];
const ATTENUATION: [&str; 3] = ["attConstant", "attLinear", "attQuadratic"];
const UNDIMMED: [f64; 3] = [1.0, 0.0, 0.0];

impl Light {
    /// A white light with Horde3D's defaults.
    pub fn new(kind: LightKind) -> Self {
        Self { kind, color: [1.0; 3], radius: 100.0, attenuation: UNDIMMED, fov: 90.0, hotspot: 81.0, exponent: 0.0 }
    }

    pub(super) fn read(element: &Element) -> Result<Self> {
        element.allow(&["lightingContext", "shadowContext", "material"]);
        element.allow(&["shadowMapCount", "shadowSplitLambda", "shadowMapBias"]);
        let default = Self::new(LightKind::Spot);
        let fov = element.positive("fov")?.unwrap_or(default.fov);
        let multiplier = element.number("colMult")?.unwrap_or(1.0);
        Ok(Self {
            kind: element.keyword("type")?.unwrap_or(if fov < 180.0 { LightKind::Spot } else { LightKind::Point }),
            color: element.numbers(COLOR, default.color)?.map(|channel| channel * multiplier),
            radius: element.positive("radius")?.unwrap_or(default.radius),
            attenuation: element.numbers(ATTENUATION, UNDIMMED)?,
            fov,
            hotspot: element.number("hotspot")?.unwrap_or(fov * default.hotspot / default.fov),
            exponent: element.number("falloffExponent")?.unwrap_or(default.exponent),
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        // Horde3D drops a light that names no contexts.
        out.value("type", self.kind.word()).value("lightingContext", "LIGHTING").value("shadowContext", "SHADOWMAP");
        out.numbers(COLOR, self.color, [1.0; 3]);
        match self.kind {
            LightKind::Spot => out.numbers(
                ["fov", "hotspot", "falloffExponent"],
                [self.fov, self.hotspot, self.exponent],
                [-1.0, -1.0, 0.0],
            ),
            LightKind::Point => out.value("fov", 360),
            LightKind::Directional | LightKind::Ambient => return,
        };
        out.value("radius", self.radius).numbers(ATTENUATION, self.attenuation, UNDIMMED);
    }
}
