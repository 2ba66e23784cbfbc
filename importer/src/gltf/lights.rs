//! `KHR_lights_punctual`.

use super::{
    json::{self, Root, Spot},
    tree::{Attachments, Tree},
};
use crate::{
    limits,
    source::{SHADOW_MAPS, SourceLight, fits_f32, inverse_square_light},
};
use glam::DAffine3;
use vizir_formats::{
    Result, WarningKind, Warnings,
    scene::{Light, LightKind},
};

/// The full angles, in degrees, that a spot light's cone can have. glTF allows a half space, which a shadow map does not.
const CONES: [f64; 2] = [0.01, 179.0];

pub fn read_all(root: &Root, tree: &Tree, warnings: &mut Warnings) -> Result<Attachments<SourceLight>> {
    let mut lights = Attachments::default();
    for (node, placed) in tree.iter(root) {
        let Some(index) = node.light() else { continue };
        let from = &tree.nodes[placed.node].place;
        let json = root.lights().get(index, from)?;
        let place = root.lights().place(index);
        let Some(light) = LightValues::new(json).map(|values| values.light()) else {
            warnings.add(WarningKind::Unsupported, &place, "a light of an unknown type is left out");
            continue;
        };
        if !light.color.into_iter().all(fits_f32) {
            return Err(place.error("the light's intensity is too large for a number to hold"));
        }
        if lights.items.len() == limits::LIGHTS {
            return Err(from.limit_error(format!("the scene is past the limit of {} lights", limits::LIGHTS)));
        }
        let name = json.name.get().unwrap_or("light").into();
        lights.push(index, SourceLight { place, node: placed.node, name, node_from_light: DAffine3::IDENTITY, light });
    }
    Ok(lights)
}

/// What the file says of a light, which a channel may change.
#[derive(Clone, Copy)]
pub struct LightValues {
    kind: LightKind,
    pub color: [f64; 3],
    pub intensity: f64,
    pub range: Option<f64>,
    pub spot: Spot,
}

impl LightValues {
    /// Returns `None` for a light of an unknown type.
    pub fn new(light: &json::Light) -> Option<Self> {
        let kind = match &*light.kind {
            "directional" => LightKind::Directional,
            "point" => LightKind::Point,
            "spot" => LightKind::Spot,
            _ => return None,
        };
        let (color, intensity) = (light.color.unwrap_or([1.0; 3]), light.intensity.unwrap_or(1.0));
        Some(Self { kind, color, intensity, range: light.range, spot: light.spot })
    }

    pub fn light(&self) -> Light {
        let color = self.color.map(|channel| (channel * self.intensity).max(0.0));
        let mut light = inverse_square_light(self.kind, color, self.range.filter(|&range| range > 0.0));
        if self.kind == LightKind::Directional {
            // glTF has no flag for shadows. A lamp is often inside its own bulb, but a sun would shine through every roof.
            light.shadow_maps = SHADOW_MAPS;
        } else if self.kind == LightKind::Spot {
            light.fov = (2.0 * self.spot.outer_cone_angle).to_degrees().clamp(CONES[0], CONES[1]);
            light.hotspot = (2.0 * self.spot.inner_cone_angle).to_degrees().max(0.0).min(light.fov);
        }
        light
    }
}
