//! `<light>`, with the settings that exporters keep in their extras.

use super::{
    asset::{Asset, Exporter},
    tree::Tree,
    xml::Element,
};
use crate::{
    limits::{self, NodeBudget},
    source::{SourceLight, UNLIMITED_RANGE},
};
use std::f64::consts::PI;
use vizir_formats::{
    Result, WarningKind, Warnings,
    scene::{Light, LightKind},
};

pub fn read_all(
    tree: &Tree,
    asset: Asset,
    budget: &mut NodeBudget,
    warnings: &mut Warnings,
) -> Result<Vec<SourceLight>> {
    let mut lights = Vec::new();
    for (node, instance) in tree.instances("instance_light") {
        let Some(element) = instance.link_or_warn("url", "light", warnings) else { continue };
        let Some(light) = read(element, asset, warnings)? else { continue };
        if lights.len() == limits::LIGHTS {
            return Err(instance.limit_error(format!("the scene is past the limit of {} lights", limits::LIGHTS)));
        }
        let place = instance.place();
        let name = element.label().unwrap_or_default();
        budget.charge(0, name.len(), &place)?;
        lights.push(SourceLight { place, node, name: name.into(), node_from_light: asset.axes.node_from_eye(), light });
    }
    Ok(lights)
}

fn read(element: Element, asset: Asset, warnings: &mut Warnings) -> Result<Option<Light>> {
    let common = element.child("technique_common").and_then(|technique| technique.children().next());
    let Some((common, kind)) = common.and_then(|common| Some((common, kind(common.name())?))) else {
        element.warn(warnings, WarningKind::Unsupported, "a light of an unknown kind is left out");
        return Ok(None);
    };
    let metres = asset.axes.metres_per_unit;
    let value = |name| common.child(name).map(Element::number).transpose();
    let color = common.child("color").map(Element::finite_floats).transpose()?;
    let mut color = color.as_deref().and_then(<[f64]>::first_chunk).copied().unwrap_or([1.0; 3]);
    let brightest = color.into_iter().fold(0.0, f64::max);

    let mut light = Light::new(kind);
    if kind != LightKind::Directional {
        light.radius = Some(UNLIMITED_RANGE);
    }
    // OpenCOLLADA writes a light's shadow settings only if it casts shadows.
    if element.extra("shadow_attributes").is_some() || element.extra("cast_shadows").is_some_and(Element::is_true) {
        light.shadow_maps = 4;
    }
    light.attenuation = [
        value("constant_attenuation")?.unwrap_or(1.0),
        value("linear_attenuation")?.unwrap_or(0.0) / metres,
        value("quadratic_attenuation")?.unwrap_or(0.0) / metres.powi(2),
    ];
    light.fov = value("falloff_angle")?.unwrap_or(180.0);
    light.exponent = value("falloff_exponent")?.unwrap_or(0.0).max(0.0);
    let mut intensity = element.extra_number("intensity").unwrap_or(1.0);
    let mut hotspot = None;

    if asset.exporter == Exporter::Max {
        // OpenCOLLADA 1.3 leaves the multiplier out of the colour, and later versions put it in.
        if let Some(multiplier) = element.extra_number("multiplier").filter(|multiplier| multiplier.abs() > 1e-9) {
            let is_left_out = if multiplier > 1.0 { brightest <= 1.0 } else { brightest > multiplier.max(0.0) + 1e-4 };
            intensity = multiplier;
            if !is_left_out {
                color = color.map(|channel| channel / multiplier);
            }
        }
        hotspot = read_max_falloff(element, metres, &mut light);
    }
    // Since 2.80 Blender puts a light's watts into its colour, and writes an attenuation that it does not use.
    if asset.exporter == Exporter::Blender && brightest >= 10.0 && matches!(kind, LightKind::Point | LightKind::Spot) {
        intensity = 1.0 / (4.0 * PI * PI);
        light.attenuation = [0.0, 0.0, 1.0];
    }
    light.color = asset.exporter.linear(color).map(|channel| channel * intensity);
    if kind == LightKind::Spot && !(light.fov > 1e-3 && light.fov < 180.0) {
        light.kind = LightKind::Point;
    }
    light.hotspot = hotspot.unwrap_or(0.9 * light.fov).min(light.fov);
    Ok(Some(light))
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

/// Sets a light's cone, decay and range from 3ds Max's extras, and returns its hotspot if they have one.
fn read_max_falloff(element: Element, metres_per_unit: f64, light: &mut Light) -> Option<f64> {
    let extra = |name| element.extra_number(name);
    // Versions without decay_radius write each of these extras under its neighbour's name.
    let radius = extra("decay_radius").map(|radius| radius * metres_per_unit);
    let cone = if radius.is_some() { extra("decay_falloff") } else { extra("falloff").or(extra("outer_cone")) };
    light.fov = cone.filter(|&cone| cone > 0.0).unwrap_or(light.fov);
    light.exponent = 0.0;
    if let Some(radius) = radius.filter(|&radius| radius > 1e-9 && light.kind != LightKind::Directional) {
        light.attenuation = match extra("decay_type") {
            Some(1.0) => [0.0, 1.0 / radius, 0.0],
            Some(2.0) => [0.0, 0.0, 1.0 / radius.powi(2)],
            _ => [1.0, 0.0, 0.0],
        };
        let range = extra("attenuation_far_end").filter(|&end| end > 0.0 && extra("use_far_attenuation") == Some(1.0));
        light.radius = Some(range.map_or(UNLIMITED_RANGE, |range| (range * metres_per_unit).max(1e-6)));
    }
    extra("hotspot_beam").filter(|_| radius.is_some()).or(extra("inner_cone"))
}
