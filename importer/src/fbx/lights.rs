//! Lights, and the scene's ambient colour.

use super::{
    context::{Context, Exporter},
    properties::{Moment, Properties, vector},
    transforms::Eye,
};
use crate::source::{NodeTree, SHADOW_MAPS, SourceLight, UNLIMITED_RANGE, inverse_square_light};
use glam::{DAffine3, DVec3};
use std::f64::consts::PI;
use ufbx::{LightDecay, LightType};
use vizir_formats::{
    WarningKind, Warnings,
    scene::{Light, LightKind},
};

/// The properties that [`light`] follows over time.
pub const LIGHT_PROPERTIES: &[&str] = &[
    "Color",
    "Intensity",
    "CastLight",
    "CastLightOnObject",
    "InnerAngle",
    "OuterAngle",
    "HotSpot",
    "Cone angle",
    "ConeAngle",
    "FarAttenuationStart",
    "FarAttenuationEnd",
];
/// The luminous efficacy by which Blender's own glTF exporter converts its watts.
const LUMENS_PER_WATT: f64 = 683.0;
/// The version of Blender's exporter from which lights are in watts: 4.12, of Blender 2.80.
const FIRST_BLENDER_WITH_WATTS: u32 = 4_012_000;
/// The cone, in degrees, of the spot light that stands in for an area light.
const AREA_CONE: f64 = 170.0;

/// `node` holds the light, and `index` is that node's in the source scene.
pub fn read(
    stated: &ufbx::Light,
    node: &ufbx::Node,
    index: usize,
    name: &str,
    context: &Context,
    warnings: &mut Warnings,
) -> SourceLight {
    let place = context.place("light", name);
    let has_near_attenuation = Properties::of(&stated.element).flag("EnableNearAttenuation") == Some(true);
    let has_projector = Properties::of(&stated.element).text("FileName").is_some_and(|name| !name.is_empty());
    let approximations = [
        (stated.type_ == LightType::Area, "an area light becomes a wide spot light"),
        (stated.type_ == LightType::Volume, "a volume light becomes a point light"),
        (stated.decay == LightDecay::Cubic, "cubic decay becomes inverse-square decay"),
        (has_near_attenuation, "the near attenuation is left out"),
        (has_projector, "the projector map is left out"),
    ];
    for (_, cause) in approximations.into_iter().filter(|&(applies, _)| applies) {
        warnings.add(WarningKind::Unsupported, &place, cause);
    }
    let node_from_light = Eye::LIGHT.node_from_eye(node, context);
    SourceLight { place, node: index, name: name.into(), node_from_light, light: light(stated, None, context) }
}

pub fn ambient(scene: &ufbx::Scene, context: &Context) -> Option<SourceLight> {
    let color = Some(vector(&scene.settings.ambient_color)).filter(|it| it.is_finite() && it.max_element() > 0.0)?;
    Some(SourceLight {
        place: context.file.within("GlobalSettings"),
        node: NodeTree::ROOT,
        name: "Ambient".into(),
        node_from_light: DAffine3::IDENTITY,
        light: Light { color: context.exporter.linear(color).into(), ..Light::new(LightKind::Ambient) },
    })
}

pub fn light(stated: &ufbx::Light, moment: Option<Moment>, context: &Context) -> Light {
    let properties = Properties { element: &stated.element, moment };
    let is_on = ["CastLight", "CastLightOnObject"].into_iter().all(|name| properties.flag(name) != Some(false));
    // assimp writes one fixed intensity, and has the light's own in its colour.
    let percent = properties.number("Intensity").filter(|_| context.exporter != Exporter::Assimp).unwrap_or(100.0);
    let intensity = if is_on { percent / 100.0 } else { 0.0 };
    let color = context.exporter.linear(properties.vector("Color").unwrap_or(DVec3::ONE)) * intensity;

    // Each angle has had several names.
    let angle = |names: &[&str]| names.iter().find_map(|name| properties.number(name));
    let outer = angle(&["OuterAngle", "ConeAngle", "Cone angle"]).unwrap_or(45.0);
    let inner = angle(&["InnerAngle", "HotSpot"]).unwrap_or(0.0);
    let kind = match stated.type_ {
        LightType::Directional => LightKind::Directional,
        LightType::Area => LightKind::Spot,
        LightType::Spot if stated.outer_angle.max(stated.inner_angle) < 180.0 => LightKind::Spot,
        LightType::Spot | LightType::Point | LightType::Volume => LightKind::Point,
    };

    let version = stated.element.scene.metadata.exporter_version;
    let mut light = if context.exporter == Exporter::Blender && version >= FIRST_BLENDER_WITH_WATTS {
        let steradians = match stated.type_ {
            LightType::Directional => 1.0,
            LightType::Area => PI,
            _ => 4.0 * PI,
        };
        inverse_square_light(kind, (color * LUMENS_PER_WATT / steradians).into(), None)
    } else if kind == LightKind::Directional {
        Light { color: color.into(), ..Light::new(kind) }
    } else {
        decaying(Light { color: color.into(), ..Light::new(kind) }, stated.decay, properties, context)
    };
    if stated.type_ == LightType::Area {
        [light.fov, light.hotspot, light.exponent] = [AREA_CONE, AREA_CONE, 1.0];
    } else if kind == LightKind::Spot {
        // Maya's inner angle is the larger one if its penumbra is negative.
        light.fov = outer.max(inner).clamp(0.001, 179.9);
        light.hotspot = outer.min(inner).clamp(0.0, light.fov);
    }
    light.shadow_maps = if stated.cast_shadows { SHADOW_MAPS } else { 0 };
    light
}

/// Gives a point or spot light its decay and its range.
fn decaying(light: Light, decay: LightDecay, properties: Properties, context: &Context) -> Light {
    let metres = context.axes.metres_per_unit;
    let length = |name| properties.number(name).map(|length| length * metres).filter(|&length| length > 1e-6);
    // Where no start is stated, a light has its full intensity at one unit.
    let start = length("DecayStart").unwrap_or(metres);
    let attenuation = match decay {
        LightDecay::None => [1.0, 0.0, 0.0],
        LightDecay::Linear => [0.0, 1.0 / start, 0.0],
        LightDecay::Quadratic | LightDecay::Cubic => [0.0, 0.0, 1.0 / start.powi(2)],
    };
    let range = length("FarAttenuationEnd").filter(|_| properties.flag("EnableFarAttenuation") == Some(true));
    let fade_start = range.zip(length("FarAttenuationStart")).map_or(0.0, |(end, start)| start.min(end));
    Light { attenuation, radius: Some(range.unwrap_or(UNLIMITED_RANGE)), fade_start, ..light }
}
