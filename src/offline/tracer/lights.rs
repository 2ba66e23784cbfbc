//! Direct and ambient lighting of a surface, as `lighting.wgsl` has it, with shadow rays in place of shadow maps.

use super::{
    baked_light::{LightMapSample, Probes},
    environment::Environment,
    interaction::SurfaceInteraction,
    ray_cone::RayCone,
};
use crate::{
    model::{
        environment_map::PlacedEnvironment,
        light::{AmbientLight, Incidence, Light, PunctualLight},
        sky::shading::SkyShading,
        weather::phase::Phase,
    },
    scene::{bakes::EVERY_BAKE, graph::NodeId, lights::LightNode, world::World},
};
use glam::{DQuat, DVec3, Vec3A};

struct SceneLight {
    light: PunctualLight,
    casts_shadows: bool,
    /// The number of the inner baked scene that already has its light, 0 for none, or [`EVERY_BAKE`].
    baked_in: i32,
}

/// The lights of one view. Positions are taken from the eye.
pub struct SceneLights {
    /// The punctual lights, by their nodes' serial numbers.
    punctual: Vec<SceneLight>,
    ambient: AmbientLight,
    /// That of an environment which was loaded after the scene had got its look.
    map: Option<PlacedEnvironment>,
    sky: Option<SkyShading>,
    probes: Probes,
}

impl SceneLights {
    /// The headlight of a scene that has no light follows `camera_rotation`.
    pub fn new(world: &World, eye: DVec3, camera_rotation: DQuat, shadows: bool, environment: &Environment) -> Self {
        let bakes = &world.bakes;
        let live: Vec<NodeId> = world.live_lights().map(|light| light.id).collect();
        let probes = Probes::new(world, &live, eye);
        let has_headlight = world.lighting_features().needs_headlight && !bakes.has_opened();

        let unit = world.adapted(world.light_unit());
        let mut lights = Vec::new();
        for LightNode { id, light, .. } in world.live_lights().filter(|light| light.node.is_shown()) {
            let baked_in = bakes.scene_of_light(id).map_or(0, |scene| probes.inner_scenes.number(scene));
            lights.push((light.in_unit(unit), baked_in as i32));
        }
        lights.extend(has_headlight.then(|| (Light::headlight(camera_rotation), EVERY_BAKE)));
        let punctual = lights.iter().filter_map(|&(light, baked_in)| {
            let casts_shadows = shadows && light.desc.shadow_maps > 0;
            Some(SceneLight { light: light.punctual(eye)?, casts_shadows, baked_in })
        });
        Self {
            punctual: punctual.collect(),
            ambient: AmbientLight::new(
                lights.iter().map(|(light, _)| *light),
                has_headlight,
                world.lighting_features().has_environment,
            ),
            map: environment.map.clone(),
            sky: environment.sky.clone(),
            probes,
        }
    }

    /// Returns what a white speck in the air scatters towards the eye, as `airborne.wgsl` does. Unless `ambient` is given, it
    /// has that of a surface that faces up and leans towards the eye, with `sky_share` of the sky's.
    pub fn airborne_light(
        &self,
        position: Vec3A,
        phase: Phase,
        ambient: Option<Vec3A>,
        sky_share: f32,
        mut transmittance: impl FnMut(&RayCone) -> Vec3A,
    ) -> Vec3A {
        let sight = position.normalize_or_zero();
        let normal = (2.0 * Vec3A::Y - sight).normalize();
        let indirect = self.probes.indirect(position, normal, None, sky_share * self.distant_irradiance(normal));
        let mut radiance = ambient.unwrap_or(indirect.irradiance);
        for SceneLight { light, casts_shadows, baked_in } in &self.punctual {
            let Some(incidence) = light.incidence(position).filter(|incidence| incidence.falloff > 0.0) else {
                continue;
            };
            let mut color = light.color * self.cloud_shadow(position, &incidence);
            if *casts_shadows {
                color *= transmittance(&RayCone::thin(position, incidence.to_light, 0.999 * incidence.distance));
            }
            let unbaked = if ambient.is_some() { 1.0 } else { indirect.unbaked_share(*baked_in) };
            radiance += color * (unbaked * incidence.falloff * phase.evaluate(incidence.to_light.dot(sight)));
        }
        radiance
    }

    fn distant_irradiance(&self, normal: Vec3A) -> Vec3A {
        self.ambient.irradiance(normal) + self.map.as_ref().map_or(Vec3A::ZERO, |map| map.irradiance(normal))
    }

    /// Returns the share of a light that the clouds let through to a point.
    fn cloud_shadow(&self, position: Vec3A, incidence: &Incidence) -> f32 {
        self.sky.as_ref().filter(|_| incidence.distance.is_infinite()).map_or(1.0, |sky| sky.cloud_shadow(position))
    }

    /// Returns the radiance that a surface sends towards the eye, apart from what it mirrors and refracts.
    pub fn shade(
        &self,
        surface: &SurfaceInteraction,
        light_map: Option<LightMapSample>,
        to_eye: Vec3A,
        mut transmittance: impl FnMut(&RayCone) -> Vec3A,
    ) -> Vec3A {
        let &SurfaceInteraction { position, normal, brdf, .. } = surface;
        if normal == Vec3A::ZERO {
            return brdf.albedo + surface.emitted_radiance;
        }
        let indirect = self.probes.indirect(position, normal, light_map, self.distant_irradiance(normal));
        let mut radiance = brdf.albedo * indirect.irradiance * surface.ambient_share + surface.emitted_radiance;
        for SceneLight { light, casts_shadows, baked_in } in &self.punctual {
            let Some(incidence) = light.incidence(position) else { continue };
            let to_light = incidence.to_light;
            let mut color = light.color * self.cloud_shadow(position, &incidence);
            let share = incidence.falloff * (normal.dot(to_light).max(0.0) * indirect.unbaked_share(*baked_in));
            if share > 0.0 && *casts_shadows && surface.receives_shadows {
                color *= transmittance(&surface.shadow_ray(&incidence));
            }
            if share > 0.0 {
                radiance += color * share * brdf.evaluate(normal, to_light, to_eye);
            }
        }
        radiance
    }
}
