//! Exposes photometric lights for the `forward` pipeline, in which a light of 1 makes a white surface white.
//!
//! No fixed factor would do: a sun is 3 lux in a file made for the web, 683 from Blender, and 100,000 in nature. So the
//! scene is metered, as by a camera, and all its photometric lights are divided by one illuminance. Each keeps that as
//! its `photometric_scale`.

use super::ProcessedMesh;
use crate::source::{Property, SourceClips, SourceScene, TrackValues};
use glam::{DAffine3, DVec3, Vec3};
use std::f64::consts::PI;
use vizir_formats::scene::{Light, LightKind, LightValue};

/// The illuminance that makes a white surface white at an exposure of 1. A dimmer scene is not brightened.
const LEAST_WHITE_LUX: f64 = PI;
/// How many objects are metered, evenly through the scene.
const METERED_OBJECTS: usize = 256;
/// The share of the lit objects that stay at or under white. The others are mostly the lamps' own housings.
const UNCLIPPED_SHARE: f64 = 0.75;
/// Shading never brightens a light beyond its colour, so the inverse square ends at some distance. That is put where
/// the light is this many times white.
const HEADROOM: f64 = 16.0;

struct PlacedLight<'a> {
    light: &'a Light,
    brightness: f64,
    world_from_light: DAffine3,
}

/// A box in the scene's space.
struct Bounds {
    centre: DVec3,
    half_size: DVec3,
}

pub fn expose(scene: &mut SourceScene, meshes: &[ProcessedMesh]) {
    let is_photometric = |light: &Light| light.photometric_scale.is_some();
    let peaks = peak_brightnesses(scene);
    let lights = scene.lights.iter().zip(&peaks).filter(|(source, _)| is_photometric(&source.light));
    let lights = Vec::from_iter(lights.map(|(source, &brightness)| PlacedLight {
        light: &source.light,
        brightness,
        world_from_light: scene.nodes.world_from_node(source.node) * source.node_from_light,
    }));
    if lights.is_empty() {
        return;
    }
    let white = white_illuminance(scene, meshes, &lights);
    let mut color_factors = vec![1.0; scene.lights.len()];
    for (index, source) in scene.lights.iter_mut().enumerate().filter(|(_, source)| is_photometric(&source.light)) {
        let light = &mut source.light;
        let is_local = matches!(light.kind, LightKind::Point | LightKind::Spot) && peaks[index] > 0.0;
        let nearer = if is_local { (HEADROOM * white / peaks[index]).clamp(1.0, 1e6).round() } else { 1.0 };
        color_factors[index] = nearer / white;
        light.attenuation = light.attenuation.map(|term| term * nearer);
        light.color = light.color.map(|channel| channel * color_factors[index]);
        light.photometric_scale = Some(white);
    }
    for (lights, colors) in color_tracks(&mut scene.clips) {
        colors.iter_mut().for_each(|color| *color *= color_factors[lights[0]] as f32);
    }
}

/// Returns the most that each light's brightest channel ever is, since a lamp may start switched off.
fn peak_brightnesses(scene: &mut SourceScene) -> Vec<f64> {
    let mut peaks = Vec::from_iter(scene.lights.iter().map(|source| DVec3::from(source.light.color).max_element()));
    for (lights, colors) in color_tracks(&mut scene.clips) {
        let peak = colors.iter().map(|color| color.max_element()).fold(0.0, f32::max);
        lights.iter().for_each(|&light| peaks[light] = peaks[light].max(peak.into()));
    }
    peaks
}

/// Returns each track of a light's colour, after the lights that it drives.
fn color_tracks(clips: &mut SourceClips) -> impl Iterator<Item = (&[usize], &mut [Vec3])> {
    clips.tracks_mut().filter_map(|track| match &mut track.values {
        TrackValues::Property { property: Property::Light { lights, value: LightValue::Color }, values } => {
            Some((&lights[..], &mut values[..]))
        }
        _ => None,
    })
}

/// Returns the illuminance in lux that is shown as white.
fn white_illuminance(scene: &SourceScene, meshes: &[ProcessedMesh], lights: &[PlacedLight]) -> f64 {
    let step = scene.mesh_instances.len().div_ceil(METERED_OBJECTS).max(1);
    let readings = scene.mesh_instances.iter().step_by(step).map(|instance| {
        let bounds = Bounds::new(&meshes[instance.mesh], &scene.nodes.world_from_node(instance.node));
        lights.iter().map(|light| light.illuminance(&bounds)).sum::<f64>()
    });
    let mut readings: Vec<_> = readings.filter(|lux| *lux > 0.0 && lux.is_finite()).collect();
    readings.sort_by(f64::total_cmp);
    // A file of lights alone is metered a metre from the brightest.
    let brightest = || lights.iter().map(|placed| placed.brightness).fold(0.0, f64::max);
    let reading = readings.get((UNCLIPPED_SHARE * readings.len() as f64) as usize).copied();
    reading.unwrap_or_else(brightest).max(LEAST_WHITE_LUX)
}

impl PlacedLight<'_> {
    /// Returns the illuminance on the nearest part of an object, with no shadows.
    fn illuminance(&self, bounds: &Bounds) -> f64 {
        let light = self.light;
        if matches!(light.kind, LightKind::Directional | LightKind::Ambient) {
            return self.brightness;
        }
        let to_centre = bounds.centre - self.world_from_light.translation;
        let gap = (to_centre.abs() - bounds.half_size).max(DVec3::ZERO).length();
        // An object around the light is a room, or a whole site, whose nearest surface is not known.
        let distance = if gap > 0.0 { gap } else { bounds.half_size.min_element() };
        let apparent_radius = (bounds.half_size.length() / to_centre.length()).min(1.0).asin();
        let off_axis = to_centre.angle_between(-self.world_from_light.matrix3.z_axis) - apparent_radius;
        let misses =
            light.kind == LightKind::Spot && apparent_radius < PI / 2.0 && off_axis > light.fov.to_radians() / 2.0;
        if misses || distance >= light.range() {
            0.0
        } else {
            self.brightness / (light.attenuation[2] * distance.powi(2))
        }
    }
}

impl Bounds {
    fn new(mesh: &ProcessedMesh, world_from_mesh: &DAffine3) -> Self {
        let positions = mesh.geometry.positions.iter().map(|&position| Vec3::from(position));
        let low = positions.clone().fold(Vec3::MAX, Vec3::min).as_dvec3();
        let high = positions.fold(Vec3::MIN, Vec3::max).as_dvec3();
        Self {
            centre: world_from_mesh.transform_point3(mesh.origin + low.midpoint(high)),
            half_size: world_from_mesh.matrix3.abs() * (high - low) / 2.0,
        }
    }
}
