//! `<light>`: its common technique, and the extras that several exporters share.

use super::{blender, max};
use crate::collada::{
    animatable::{Animatable, Animate, Color, Number, elements_read_by},
    asset::Asset,
    exporter::Exporter,
    xml::Element,
};
use crate::source::{SHADOW_MAPS, UNLIMITED_RANGE};
use vizir_formats::{
    Result, WarningKind, Warnings,
    scene::{Light, LightKind},
};

/// The narrowest and the widest cone of a spot light, in degrees.
pub const CONE_RANGE: [f64; 2] = [1e-3, 179.9];

/// A light's settings, in the file's units.
pub struct ColladaLight<'a> {
    pub element: Element<'a>,
    pub(super) asset: Asset,
    pub(super) kind: LightKind,
    pub(super) color: Color<'a>,
    /// Multiplies the colour once that is linear.
    pub(super) intensity: Number<'a>,
    /// The brightness that an intensity of 1 stands for.
    pub(super) intensity_unit: f64,
    pub(super) decay: Decay<'a>,
    /// The distances at which it starts to fade, and at which it has faded out.
    pub(super) far_fade: Option<[Number<'a>; 2]>,
    /// A spot light's full angle, in degrees.
    pub(super) cone: Number<'a>,
    pub(super) edge: ConeEdge<'a>,
    pub(super) exponent: Number<'a>,
    pub(super) casts_shadows: bool,
}

/// How a light weakens with distance.
pub enum Decay<'a> {
    /// By the specification's constant, linear and quadratic terms.
    Terms([Number<'a>; 3]),
    /// Not at all up to `start`, and then by the inverse of the distance, or of its square.
    Inverse { start: Number<'a>, is_squared: bool },
}

/// How soft the edge of a spot light's cone is.
pub enum ConeEdge<'a> {
    /// The file does not say.
    Default,
    /// The full angle within which the light is not dimmed.
    Hotspot(Number<'a>),
    /// Maya's penumbra angle on each side: outside the cone if it is positive, and inside if it is negative.
    Penumbra(Number<'a>),
    /// Blender's share of the cone, measured in cosines, over which the light fades.
    Blend(Number<'a>),
}

impl<'a> ColladaLight<'a> {
    /// Returns `None` for a light that is off, or that Vizir has nothing like.
    pub fn read(element: Element<'a>, asset: Asset, warnings: &mut Warnings) -> Result<Option<Self>> {
        let techniques = element.all("technique_common").flat_map(Element::children);
        let Some((common, kind)) = techniques.filter_map(|common| Some((common, kind(common.name())?))).next() else {
            element.warn(warnings, WarningKind::Unsupported, "a light of an unknown kind is left out");
            return Ok(None);
        };
        let number = |name, default| common.child(name).map_or(Ok(Number::fixed(default)), Number::read);
        let color = common.child("color").map(Color::read).transpose()?.flatten();
        let mut light = Self {
            element,
            asset,
            kind,
            color: color.unwrap_or(Animatable::fixed([1.0; 4])),
            intensity: Number::extra(element, "intensity").unwrap_or(Number::fixed(1.0)),
            intensity_unit: 1.0,
            decay: Decay::Terms([
                number("constant_attenuation", 1.0)?,
                number("linear_attenuation", 0.0)?,
                number("quadratic_attenuation", 0.0)?,
            ]),
            far_fade: None,
            cone: number("falloff_angle", 180.0)?,
            edge: ConeEdge::Default,
            exponent: number("falloff_exponent", 0.0)?,
            // 3ds Max's exporters write a light's shadow settings only if it casts shadows.
            casts_shadows: element.extra("shadow_attributes").is_some()
                || element.extra_switch("cast_shadows") == Some(true),
        };
        light.read_cone_extras();
        if asset.exporter == Exporter::Blender {
            blender::read_extras(&mut light);
        }
        if !max::is_on(element, warnings) {
            return Ok(None);
        }
        max::read_extras(&mut light, warnings);
        if light.kind == LightKind::Spot && !(light.cone.value > CONE_RANGE[0] && light.cone.value < 180.0) {
            light.kind = LightKind::Point;
        }
        Ok(Some(light))
    }

    /// Reads FCollada's and Maya's extras. With FCollada's outer cone, the common angle is the inner one.
    fn read_cone_extras(&mut self) {
        let extra = |name| Number::extra(self.element, name);
        if let Some(outer) =
            extra("outer_cone").filter(|outer| outer.value >= self.cone.value || self.cone.value >= 180.0)
        {
            self.edge = ConeEdge::Hotspot(extra("inner_cone").unwrap_or(self.cone));
            self.cone = outer;
        } else if let Some(penumbra) = extra("penumbra_angle") {
            self.edge = ConeEdge::Penumbra(penumbra);
        }
        // Maya's exporters write a common exponent of 1 whatever the drop-off is.
        self.exponent = extra("dropoff").unwrap_or(self.exponent);
    }

    /// Returns the elements that channels may animate.
    pub fn elements(&self) -> Vec<Element<'a>> {
        elements_read_by(|animate| drop(self.at(animate)))
    }

    /// Returns the light, in metres and linear light, with the values that `animate` gives.
    pub fn at(&self, animate: Animate<'_, 'a>) -> Light {
        let metres = self.asset.axes.metres_per_unit;
        let intensity = self.intensity.at(animate) * self.intensity_unit;
        let mut light = Light::new(self.kind);
        light.color = self.asset.exporter.linear(self.color.rgb_at(animate)).map(|channel| channel * intensity);
        light.shadow_maps = if self.casts_shadows && self.kind != LightKind::Ambient { SHADOW_MAPS } else { 0 };
        if matches!(self.kind, LightKind::Point | LightKind::Spot) {
            light.attenuation = self.decay.terms(metres, animate);
            let fade = self.far_fade.map(|distances| distances.map(|distance| distance.at(animate) * metres));
            let [start, end] = fade.unwrap_or([0.0, UNLIMITED_RANGE]);
            let end = end.max(1e-6);
            light.radius = Some(end);
            light.fade_start = start.clamp(0.0, end);
        }
        if self.kind == LightKind::Spot {
            [light.hotspot, light.fov] = self.edge.angles(self.cone.at(animate), animate);
            light.exponent = self.exponent.at(animate).max(0.0);
        }
        light
    }
}

impl<'a> Decay<'a> {
    /// Returns the constant, linear and quadratic terms, for distances in metres.
    fn terms(&self, metres_per_unit: f64, animate: Animate<'_, 'a>) -> [f64; 3] {
        match self {
            Self::Terms(terms) => {
                let [constant, linear, quadratic] = terms.map(|term| term.at(animate));
                [constant, linear / metres_per_unit, quadratic / metres_per_unit.powi(2)]
            }
            Self::Inverse { start, is_squared } => {
                let start = (start.at(animate) * metres_per_unit).max(1e-9);
                if *is_squared { [0.0, 0.0, 1.0 / start.powi(2)] } else { [0.0, 1.0 / start, 0.0] }
            }
        }
    }
}

impl<'a> ConeEdge<'a> {
    /// Returns the inner and the outer full angle, in degrees.
    fn angles(&self, cone: f64, animate: Animate<'_, 'a>) -> [f64; 2] {
        let [inner, outer] = match self {
            Self::Default => [0.9 * cone, cone],
            Self::Hotspot(hotspot) => [hotspot.at(animate), cone],
            Self::Penumbra(penumbra) => {
                let other = cone + 2.0 * penumbra.at(animate);
                [cone.min(other), cone.max(other)]
            }
            Self::Blend(blend) => {
                let cos_outer = (cone.to_radians() / 2.0).cos();
                let cos_inner = cos_outer + (1.0 - cos_outer) * blend.at(animate).clamp(0.0, 1.0);
                [2.0 * cos_inner.min(1.0).acos().to_degrees(), cone]
            }
        };
        let outer = outer.clamp(CONE_RANGE[0], CONE_RANGE[1]);
        [inner.clamp(0.0, outer), outer]
    }
}

fn kind(name: &str) -> Option<LightKind> {
    match name {
        "ambient" => Some(LightKind::Ambient),
        "directional" => Some(LightKind::Directional),
        "point" => Some(LightKind::Point),
        "spot" => Some(LightKind::Spot),
        _ => None,
    }
}
