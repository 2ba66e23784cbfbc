//! 3ds Max's lights, from the extras of OpenCOLLADA and of ColladaMax.

use super::light::{ColladaLight, ConeEdge, Decay};
use crate::{
    collada::{
        animatable::Number,
        asset::Asset,
        exporter::{Exporter, OPENCOLLADA_1_6},
        xml::Element,
    },
    names,
};
use vizir_formats::{WarningKind, Warnings, scene::LightKind};

/// The names that 3ds Max gives to its standard lights, before their numbers.
const STANDARD_NAMES: [&str; 5] = ["omni", "spot", "fspot", "direct", "fdirect"];

/// The names of the extras that hold a light's distances.
struct DistanceNames {
    decay_start: &'static str,
    far_fade: [&'static str; 2],
}

/// Whether an instance names a light that OpenCOLLADA did not write: one that is off, or one that is photometric. It
/// warns of the light unless its name shows it to be a standard one, and so off.
pub fn was_not_exported(instance: Element, asset: Asset, warnings: &mut Warnings) -> bool {
    let name = instance.attribute("url").and_then(|url| url.strip_prefix('#')?.strip_suffix("-light"));
    let Some(name) = name.filter(|_| asset.exporter == Exporter::Max && instance.link("url", "light").is_none()) else {
        return false;
    };
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_');
    if !STANDARD_NAMES.iter().any(|standard| stem.eq_ignore_ascii_case(standard)) {
        let cause = "is not in the file: OpenCOLLADA writes no light that is photometric or switched off";
        instance.warn(warnings, WarningKind::Unsupported, format!("the light \"{}\" {cause}", names::abridged(name)));
    }
    true
}

/// Whether a `<light>` lights the scene.
pub fn is_on(element: Element, warnings: &mut Warnings) -> bool {
    let is_off = |name| element.extra_switch(name) == Some(false);
    if is_off("affect_diffuse") && !is_off("affect_specular") {
        element.warn(warnings, WarningKind::Unsupported, "a light that makes only highlights is left out");
    }
    // OpenCOLLADA copies the master scene's ambient light into the file of each XRef scene.
    let is_copy = element.is_external() && element.attribute("id") == Some("EnvironmentAmbientLight");
    !(is_off("intensity_on") || is_off("affect_diffuse") || is_copy)
}

pub fn read_extras(light: &mut ColladaLight, warnings: &mut Warnings) {
    let element = light.element;
    // A Skylight is written as a point light at its icon.
    if element.extra("skylight").is_some() {
        light.kind = LightKind::Ambient;
    }
    if light.asset.exporter == Exporter::Max {
        light.exponent = Number::fixed(0.0);
    }
    read_multiplier(light);
    read_cone(light);
    read_distances(light);
    // With Overshoot a spot light shines all round.
    if light.kind == LightKind::Spot && element.extra_switch("overshoot") == Some(true) {
        light.kind = LightKind::Point;
    }
    report_losses(light, warnings);
}

fn read_multiplier(light: &mut ColladaLight) {
    let Some(multiplier) = Number::extra(light.element, "multiplier") else { return };
    let brightest = light.color.brightest();
    let is_in_color = match light.asset.version {
        _ if light.kind == LightKind::Ambient => false,
        Some(version) if version >= OPENCOLLADA_1_6 => true,
        // A colour by itself lies between 0 and 1.
        _ if brightest > 1.0 || light.color.value.iter().any(|&channel| channel < 0.0) => true,
        Some(_) => false,
        None => multiplier.value < 1.0 && brightest <= multiplier.value + 1e-4,
    };
    if is_in_color && multiplier.value.abs() > 1e-9 {
        light.color.divide(multiplier.value);
    }
    light.intensity = multiplier;
}

/// Whether the extras are those of an OpenCOLLADA before 2013, which copies a light's parameters by their positions.
fn is_positional(element: Element) -> bool {
    element.extra("falloff").is_some() && element.extra("decay_radius").is_none()
}

fn read_cone(light: &mut ColladaLight) {
    let element = light.element;
    let cone = Number::extra(element, if is_positional(element) { "falloff" } else { "decay_falloff" });
    light.cone = cone.filter(|cone| cone.value > 0.0).unwrap_or(light.cone);
    if let Some(hotspot) = Number::extra(element, "hotspot_beam") {
        light.edge = ConeEdge::Hotspot(hotspot);
    }
}

fn read_distances(light: &mut ColladaLight) {
    let element = light.element;
    let far_fade = ["attenuation_far_start", "attenuation_far_end"];
    let names = match (is_positional(element), light.kind) {
        // The positions are those of a spot light. An omni has no cone, so its values come three names early.
        (true, LightKind::Point) => {
            DistanceNames { decay_start: "attenuation_near_end", far_fade: ["aspect_ratio", "attenuation_near_start"] }
        }
        (true, _) => DistanceNames { decay_start: "decay_falloff", far_fade },
        _ if element.extra("far_attenuation_end").is_some() || element.extra("decay_start").is_some() => {
            DistanceNames { decay_start: "decay_start", far_fade: ["far_attenuation_start", "far_attenuation_end"] }
        }
        _ => DistanceNames { decay_start: "decay_radius", far_fade },
    };
    if let Some(start) = Number::extra(element, names.decay_start).filter(|start| start.value > 0.0) {
        light.decay = match element.extra_number("decay_type") {
            Some(power @ (1.0 | 2.0)) => Decay::Inverse { start, is_squared: power == 2.0 },
            _ => Decay::Terms([1.0, 0.0, 0.0].map(Number::fixed)),
        };
    }
    if element.extra_switch("use_far_attenuation") == Some(true) {
        let [start, end] = names.far_fade.map(|name| Number::extra(element, name));
        light.far_fade = end.filter(|end| end.value > 0.0).map(|end| [start.unwrap_or(Number::fixed(0.0)), end]);
    }
}

fn report_losses(light: &ColladaLight, warnings: &mut Warnings) {
    let element = light.element;
    let has = |name| element.extra(name).is_some_and(|extra| !extra.text().is_empty());
    let is_directional = light.kind == LightKind::Directional;
    let losses = [
        (element.extra_switch("use_near_attenuation") == Some(true), "a light's near attenuation"),
        (is_directional && light.far_fade.is_some(), "a direct light's far attenuation"),
        (element.extra_switch("affect_specular") == Some(false), "a light's switch for highlights"),
        (has("light_map"), "a light's projector map"),
        (has("color_map") && element.extra_switch("color_map_on") != Some(false), "a skylight's map"),
        (has("affect_list_nodes") || has("list_nodes"), "a light's list of objects to include or exclude"),
    ];
    for (_, what) in losses.into_iter().filter(|&(is_lost, _)| is_lost) {
        element.warn(warnings, WarningKind::Unsupported, format!("{what} is left out"));
    }
}
