//! Blender's lights. Its exporter multiplies the colour by the light's energy, which since 2.80 is in watts.

use super::light::{CONE_RANGE, ColladaLight, ConeEdge, Decay};
use crate::collada::{animatable::Number, exporter::Version};
use std::f64::consts::PI;
use vizir_formats::scene::LightKind;

const FIRST_WITH_WATTS: Version = Version { major: 2, minor: 80 };

/// The `type` of an area light, which is exported as a point light.
const AREA_TYPE: f64 = 4.0;

/// The distance in metres within which a lamp grows no brighter. It is the default radius of a lamp's bulb.
const BULB_RADIUS: f64 = 0.1;

pub fn read_extras(light: &mut ColladaLight) {
    let has_watts = has_watts(light);
    if let Some(energy) = Number::extra(light.element, "energy").filter(|energy| energy.value.abs() > 1e-9) {
        light.color.divide(energy.value);
        light.intensity = energy;
    }
    // The common exponent holds the spot's Blend.
    light.edge = ConeEdge::Blend(std::mem::replace(&mut light.exponent, Number::fixed(0.0)));
    if has_watts {
        convert_watts(light);
    }
}

fn has_watts(light: &ColladaLight) -> bool {
    let has = |name| light.element.extra(name).is_some();
    match light.asset.version {
        Some(version) => version >= FIRST_WITH_WATTS,
        // The settings of the old renderer's ray tracer went with it. Its energies were about 1, and 10 was the most.
        None => !has("ray_samp") && (has("area_size") || light.color.brightest() >= 10.0),
    }
}

/// A white surface under an irradiance of π W/m² is white in Blender.
fn convert_watts(light: &mut ColladaLight) {
    let irradiance_per_watt = match light.kind {
        LightKind::Ambient => return,
        LightKind::Directional => {
            light.intensity_unit = 1.0 / PI;
            return;
        }
        // An area light shines to one side, by Lambert's cosine law.
        LightKind::Point if light.element.extra_number("type") == Some(AREA_TYPE) => {
            light.kind = LightKind::Spot;
            light.cone = Number::fixed(CONE_RANGE[1]);
            light.exponent = Number::fixed(1.0);
            1.0 / (PI * BULB_RADIUS.powi(2))
        }
        // A spot light is a point light with a mask.
        LightKind::Point | LightKind::Spot => 1.0 / (4.0 * PI * BULB_RADIUS.powi(2)),
    };
    light.intensity_unit = irradiance_per_watt / PI;
    // The attenuation that is written is the old renderer's, and is not used.
    let start = Number::fixed(BULB_RADIUS / light.asset.axes.metres_per_unit);
    light.decay = Decay::Inverse { start, is_squared: true };
}
