//! What is added to the pixels of one view beside what their rays find: light points, and the beams of lamps.

use super::{
    environment::Environment,
    film::{Film, sample_pattern},
    geometry::{Layer, LayerSurface, RayBuffers, SceneGeometry},
    integrator::{MAX_BOUNCES, MIN_THROUGHPUT, PathState},
    light_points::SpotImage,
    ray_cone::RayCone,
    reflectors::Reflection,
};
use crate::{
    model::{
        beams::BeamRay,
        light::{Incidence, PunctualLight},
    },
    scene::{lights::LightNode, world::World},
};
use glam::{DVec2, Vec3A};

/// The lines of sight through each pixel, and the samples of a beam along each.
const BEAM_RAYS: u32 = 4;
const BEAM_STEPS: u32 = 16;

struct BeamLamp {
    /// Its colour is multiplied by its beam's strength.
    light: PunctualLight,
    casts_shadows: bool,
}

/// A straight part of a line of sight.
struct Leg {
    ray: RayCone,
    /// The metres from the eye to its origin, and the share of its light that gets from there to the eye.
    length: f32,
    weight: Vec3A,
    /// Where each sample lies within its step, from 0 to 1.
    jitter: f32,
    bounces: u32,
}

pub struct Glows<'a> {
    film: &'a Film,
    geometry: &'a SceneGeometry<'a>,
    environment: Environment,
    spots: SpotImage,
    lamps: Vec<BeamLamp>,
    pattern: Vec<DVec2>,
}

impl<'a> Glows<'a> {
    /// `time` is that of the scene's clock.
    pub fn new(
        world: &World,
        time: f64,
        film: &'a Film,
        geometry: &'a SceneGeometry<'a>,
        environment: Environment,
        has_shadows: bool,
    ) -> Self {
        let air = world.beam_air();
        let unit = world.adapted(world.light_unit());
        let lamp = |LightNode { node, light, .. }: LightNode| {
            let strength = Some(air.strength_of(&light)).filter(|&strength| strength > 0.0 && node.is_shown())?;
            let own = light.in_unit(unit).punctual(film.camera.position)?;
            let casts_shadows = has_shadows && light.desc.shadow_maps > 0;
            Some(BeamLamp { light: PunctualLight { color: own.color * strength, ..own }, casts_shadows })
        };
        Self {
            spots: SpotImage::new(world, time, film, geometry, &environment),
            lamps: world.live_lights().filter_map(lamp).collect(),
            pattern: sample_pattern(BEAM_RAYS),
            film,
            geometry,
            environment,
        }
    }

    /// Returns the light of the pixel that has a [corner](Film::pixel_corner).
    pub fn at(&self, corner: DVec2, buffers: &mut RayBuffers) -> Vec3A {
        let mut light = self.spots.at(corner);
        for (index, sample) in self.pattern.iter().enumerate().filter(|_| !self.lamps.is_empty()) {
            let jitter = (index as f32 + 0.5) / BEAM_RAYS as f32;
            let PathState { ray, length, .. } = self.film.camera_ray(corner + sample);
            let weight = Vec3A::splat(self.environment.clearness(ray.origin));
            light += self.beams_along(&Leg { ray, length, weight, jitter, bounces: 0 }, buffers) / BEAM_RAYS as f32;
        }
        light
    }

    /// Returns the light that reaches the eye from the beams along a leg, and along those that it is mirrored into.
    fn beams_along(&self, leg: &Leg, buffers: &mut RayBuffers) -> Vec3A {
        let Self { geometry, environment, .. } = self;
        let &Leg { ref ray, jitter, .. } = leg;
        let sight = geometry.sight(ray, buffers);
        let weight_at = |t| leg.weight * sight.transmittance_from(t) * environment.clearness_along(ray, t, leg.length);
        let length = sight.stop.map_or(ray.t_max, |stop| stop.t).min(environment.beam_range());
        let beam_ray = BeamRay { start: ray.origin, direction: ray.direction, length, steps: BEAM_STEPS, jitter };
        let beam = |BeamLamp { light, casts_shadows }: &BeamLamp| {
            beam_ray.radiance(light, |position, &Incidence { to_light, distance, .. }| {
                let shadow_ray = RayCone::thin(position, to_light, 0.999 * distance);
                let lit = if *casts_shadows { geometry.transmittance(&shadow_ray, buffers) } else { Vec3A::ONE };
                lit * environment.extinction_at(position) * weight_at(position.distance(ray.origin))
            })
        };
        let mut light = self.lamps.iter().map(beam).sum();
        if let Some(Layer { t, surface: LayerSurface::Reflector(index), .. }) = sight.stop
            && let Some(Reflection { ray, reflectance }) = geometry.reflectors[index].reflection(ray, t, jitter)
        {
            let next = Leg {
                ray,
                length: leg.length + t,
                weight: weight_at(t) * reflectance,
                jitter,
                bounces: leg.bounces + 1,
            };
            if next.bounces <= MAX_BOUNCES && next.weight.max_element() >= MIN_THROUGHPUT {
                light += self.beams_along(&next, buffers);
            }
        }
        light
    }
}
