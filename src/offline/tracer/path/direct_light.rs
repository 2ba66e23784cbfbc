//! Next-event estimation: each vertex of a path sends a shadow ray to one sun, one lamp, one emitter and the environment. The
//! last two can also be found by sampling the BSDF, so the two ways are weighted by multiple importance sampling (MIS).

use super::{
    emitters::{EmitterSample, Emitters},
    lamps::{Lamp, Lamps},
    light_tree::{Receiver, choose_among},
    sampling::{Choice, finite, power_heuristic},
    surface::{PathSurface, RayKind, RayMode, volume_transmittance},
};
use crate::{
    model::{bsdf::Glass, environment_map::EnvironmentSample},
    offline::tracer::{
        environment::Environment,
        geometry::{Layer, RayBuffers, SceneGeometry},
        materials::Shading,
        ray_cone::RayCone,
        settings::TracerSettings,
    },
    scene::world::World,
};
use glam::{DQuat, DVec3, Vec2, Vec3A, Vec4, Vec4Swizzles};
use std::f32::consts::PI;

/// A smoother lobe's reflection counts as a mirror image.
const MAX_MIRROR_ROUGHNESS: f32 = 0.15;
/// Under regularisation, the least roughness of the surfaces whose light falls on others.
const REGULARIZED_ROUGHNESS: f32 = 0.35;
/// Light that would add less than this share of white to its sample gets a shadow ray only by Russian roulette.
const FAINT_LIGHT: f32 = 0.03;

/// All that the paths of one view can meet.
pub struct PathScene<'a> {
    pub(super) geometry: &'a SceneGeometry<'a>,
    pub(super) environment: Environment,
    pub(super) emitters: Emitters,
    lamps: Lamps,
    /// Whether caustics are blurred and glass casts plain shadows, which trades their fireflies for a bias (Kaplanyan and
    /// Dachsbacher, "Path Space Regularization", 2013).
    regularizes: bool,
    /// What light is multiplied by before tone mapping.
    pub exposure: f32,
}

/// The light that a vertex scatters from one source, unless something is in the way.
struct Connection {
    radiance: Vec3A,
    shadow_ray: Option<Leg>,
}

/// A ray of a path, or a shadow ray.
#[derive(Clone, Copy)]
pub struct Leg {
    pub ray: RayCone,
    pub mode: RayMode,
    /// The absorption per metre of the volume in which it starts.
    pub absorption: Vec3A,
}

/// Where a path scatters.
pub struct Vertex {
    pub surface: PathSurface,
    /// The distance from the origin of the ray that has come here.
    pub t: f32,
    /// That ray's mode.
    pub mode: RayMode,
    /// The absorption per metre on that ray's side.
    pub absorption: Vec3A,
}

impl Vertex {
    /// Returns it as emitters see it.
    pub fn receiver(&self) -> Receiver {
        let PathSurface { interaction, bsdf, .. } = &self.surface;
        let normal = if bsdf.transmits() { Vec3A::ZERO } else { interaction.geometric_normal };
        Receiver { position: interaction.position, normal }
    }
}

impl<'a> PathScene<'a> {
    /// `rotation` is that of the camera at `eye`.
    pub fn new(
        geometry: &'a SceneGeometry<'a>,
        environment: Environment,
        world: &World,
        eye: DVec3,
        rotation: DQuat,
        settings: &TracerSettings,
    ) -> Self {
        Self {
            geometry,
            environment,
            emitters: Emitters::new(&geometry.instances.list),
            lamps: Lamps::new(world, eye, rotation, settings.shadows),
            regularizes: settings.denoise,
            exposure: world.light_unit().exposure(settings.exposure),
        }
    }

    /// Returns the endless thin ray that leaves a vertex in a direction, by a lobe of a roughness.
    pub(super) fn leave(&self, vertex: &Vertex, direction: Vec3A, roughness: f32) -> Leg {
        let PathSurface { interaction, occluder, .. } = &vertex.surface;
        let ray = RayCone::thin(interaction.ray_origin(direction), direction, f32::INFINITY);
        if direction.dot(interaction.geometric_normal) < 0.0 {
            return Leg { ray, mode: vertex.mode, absorption: occluder.absorption_behind.unwrap_or(vertex.absorption) };
        }
        let mode = if vertex.mode.kind != RayKind::Light && roughness <= MAX_MIRROR_ROUGHNESS {
            RayMode::exact(RayKind::Mirror)
        } else if self.regularizes {
            RayMode { kind: RayKind::Light, glass: Glass::Straight, min_roughness: REGULARIZED_ROUGHNESS }
        } else {
            RayMode::exact(RayKind::Light)
        };
        Leg { ray, mode, absorption: vertex.absorption }
    }

    /// Returns the radiance along a ray that leaves the scene. `of_map` gives that of the environment map.
    pub(super) fn distant_radiance(&self, leg: &Leg, of_map: impl FnOnce() -> Vec3A) -> Vec3A {
        match leg.mode.kind {
            RayKind::Camera => self.environment.physical_background(leg.ray.direction),
            RayKind::Mirror | RayKind::Light => of_map() + self.lamps.ambient.radiance(leg.ray.direction),
        }
    }

    /// Returns the share of the light that comes straight along a shadow ray.
    fn transmittance(&self, leg: &Leg, buffers: &mut RayBuffers) -> Vec3A {
        let Leg { ray, mode, mut absorption } = *leg;
        let occluders = self
            .geometry
            .occluders(&ray, buffers, |instance, material, hit| mode.occluder(instance, material, hit, &ray));
        let Some(occluders) = occluders else { return Vec3A::ZERO };
        let mut transmittance = Vec3A::ONE;
        let mut reached = 0.0;
        for &Layer { t, surface: occluder, .. } in occluders {
            transmittance *= volume_transmittance(absorption, t - reached) * occluder.transmittance;
            absorption = occluder.absorption_behind.unwrap_or(absorption);
            reached = t;
        }
        // Only a mesh that is not closed lets a ray leave the scene within its volume.
        transmittance * volume_transmittance(absorption, if ray.t_max.is_finite() { ray.t_max - reached } else { 0.0 })
    }

    /// Estimates the radiance that reaches the eye through a vertex, straight from the sources. `throughput` is the share
    /// of the vertex's radiance that does.
    pub(super) fn direct_light(
        &self,
        vertex: &Vertex,
        throughput: Vec3A,
        random: [Vec4; 3],
        buffers: &mut RayBuffers,
    ) -> Vec3A {
        let PathSurface { interaction, bsdf, occluder, is_front, .. } = &vertex.surface;
        // No path can hit a point, so the shadow rays of lamps go straight through glass. Only where none has done so does the
        // glass itself gather their light from behind, at the last face on the way to them.
        let enters_volume = *is_front && occluder.absorption_behind.is_some();
        let is_lit_from_behind = bsdf.transmits() && vertex.mode.kind != RayKind::Light && !enters_volume;
        let normal = if is_lit_from_behind { Vec3A::ZERO } else { interaction.normal };
        let receiver = Receiver { position: interaction.position, normal };
        let sun = choose_among(&self.lamps.suns, &receiver, random[0].z);
        let lamp = self.lamps.local.choose(&receiver, random[0].w);
        let connections = [
            sun.and_then(|sun| self.connect_lamp(vertex, sun)),
            lamp.and_then(|lamp| self.connect_lamp(vertex, lamp)),
            self.connect_environment(vertex, random[0].xy()),
            self.connect_emitter(vertex, random[1]),
        ];
        let mut sum = Vec3A::ZERO;
        for (connection, roulette) in connections.iter().zip(random[2].to_array()) {
            let Some(Connection { radiance, shadow_ray }) = connection else { continue };
            let radiance = finite(throughput * radiance);
            let survival = (radiance.abs().max_element() * self.exposure / FAINT_LIGHT).min(1.0);
            match shadow_ray {
                None => sum += radiance,
                Some(leg) if roulette < survival => {
                    sum += finite(radiance * self.transmittance(leg, buffers) / survival)
                }
                Some(_) => {}
            }
        }
        sum
    }

    fn connect_lamp(&self, vertex: &Vertex, choice: Choice<&Lamp>) -> Option<Connection> {
        let PathSurface { interaction, bsdf, .. } = &vertex.surface;
        let Lamp { light, casts_shadows, .. } = choice.item;
        let incidence = light.incidence(interaction.position)?;
        let to_light = incidence.to_light;
        let (scattered, leg) = if interaction.normal.dot(to_light) > 0.0 {
            let mode = RayMode { glass: Glass::Straight, ..RayMode::exact(RayKind::Light) };
            let ray = interaction.shadow_ray(&incidence);
            (bsdf.reflected_from_point(to_light), Leg { ray, mode, absorption: vertex.absorption })
        } else {
            let mut leg = self.leave(vertex, to_light, 1.0);
            leg.ray.t_max = interaction.shadow_ray(&incidence).t_max;
            (PI * bsdf.evaluate(to_light).value, leg)
        };
        let clouds =
            if incidence.distance.is_finite() { 1.0 } else { self.environment.cloud_shadow(interaction.position) };
        Some(Connection {
            radiance: light.color * scattered * (clouds * incidence.falloff / choice.probability),
            shadow_ray: (*casts_shadows && interaction.receives_shadows).then_some(leg),
        })
    }

    fn connect_environment(&self, vertex: &Vertex, random: Vec2) -> Option<Connection> {
        let EnvironmentSample { direction, radiance, pdf } = self.environment.map.as_ref()?.sample(random)?;
        let scattering = Some(vertex.surface.bsdf.evaluate(direction)).filter(|it| it.value != Vec3A::ZERO)?;
        let leg = self.leave(vertex, direction, 1.0);
        let weight = scattering.value * (power_heuristic(pdf, scattering.pdf) / pdf);
        Some(Connection { radiance: weight * self.distant_radiance(&leg, || radiance), shadow_ray: Some(leg) })
    }

    fn connect_emitter(&self, vertex: &Vertex, random: Vec4) -> Option<Connection> {
        let EmitterSample { instance, hit, direction, pdf } =
            self.emitters.sample(&vertex.receiver(), random.z, random.xy())?;
        let scattering = Some(vertex.surface.bsdf.evaluate(direction)).filter(|it| it.value != Vec3A::ZERO)?;
        let instance = &self.geometry.instances.list[instance];
        let Shading::Surface(material) = &instance.material.shading else { return None };
        let mut leg = self.leave(vertex, direction, 1.0);
        let emitter = PathSurface::on_triangle(leg.mode, instance, material, hit, &leg.ray);
        // Both ends are off their surfaces, so that neither shadows the ray.
        let end = emitter.interaction.ray_origin(-direction);
        (leg.ray.direction, leg.ray.t_max) = (end - leg.ray.origin).normalize_and_length();
        leg.ray.t_max *= 1.0 - 1e-5;
        let weight = scattering.value * (power_heuristic(pdf, scattering.pdf) / pdf);
        Some(Connection { radiance: weight * emitter.emitted, shadow_ray: Some(leg) })
    }
}
