//! The fog, the sky and the environment map of one view.

use super::{
    instances::shown_in_order,
    materials::{BoundMaterial, MaterialBinder, Shading},
    nodes::TracedNodes,
    ray_cone::RayCone,
};
use crate::{
    model::{
        beams::MAX_OPTICAL_DEPTH,
        camera::Camera,
        environment_map::{EnvironmentMap, PlacedEnvironment},
        fog::Fog,
        sky::shading::{AerialPerspective, SkyShading},
    },
    scene::world::World,
};
use glam::{Mat3A, Vec3A};
use std::sync::Arc;

/// What the built-in pipelines clear to.
const BACKGROUND: Vec3A = Vec3A::new(0.04, 0.045, 0.055);

/// What is seen behind the scene.
#[derive(Clone)]
enum Background {
    Plain,
    Sky { sky_from_world: Mat3A, material: Arc<BoundMaterial> },
    Map,
    Outdoors,
}

/// The size of the map that is made of a sky, for the light that it gives.
const SKY_MAP_SIZE: [u32; 2] = [128, 64];

/// What fog and air along a ray do to the light from its end.
pub struct Veil {
    pub transmittance: Vec3A,
    /// What they add, before something opaque.
    pub inscattered: Vec3A,
}

impl Veil {
    pub const NONE: Self = Self { transmittance: Vec3A::ONE, inscattered: Vec3A::ZERO };

    /// Returns what is seen of a layer whose radiance is premultiplied by its opacity.
    pub fn over(&self, radiance: Vec3A, opacity: Vec3A) -> Vec3A {
        radiance * self.transmittance + self.inscattered * opacity
    }
}

#[derive(Clone)]
pub struct Environment {
    pub fog: Fog,
    /// The map that lights the scene, or one that is made of its sky.
    pub map: Option<PlacedEnvironment>,
    /// For positions from the eye.
    pub sky: Option<SkyShading>,
    /// The angle that a pixel spans.
    pixel: f32,
    background: Background,
}

impl Environment {
    /// Of several skies and backgrounds, the last that is shown counts.
    pub fn new(
        world: &World,
        nodes: &TracedNodes,
        camera: &Camera,
        size: [u32; 2],
        binder: &mut MaterialBinder,
    ) -> Self {
        let graph = &world.graph;
        let environment = world.environment();
        let map = environment.and_then(|node| {
            Some(PlacedEnvironment::new(
                nodes.environments.get(node.id)?.map.clone(),
                node.rotation,
                node.desc.intensity,
            ))
        });
        let sky = world.sky().map(|sky| SkyShading::new(sky, camera.position));
        let map = map.or_else(|| {
            let sky = sky.as_ref()?;
            let map = EnvironmentMap::from_fn(SKY_MAP_SIZE, |direction| sky.light(direction));
            Some(PlacedEnvironment::new(map.into(), glam::DQuat::IDENTITY, 1.0))
        });
        let is_seen = |_: &_| environment.is_none_or(|node| node.desc.background);
        let map_serial = world.shown_environment().filter(is_seen).map(|id| graph[id].serial);
        let background = match shown_in_order(&nodes.skies, graph).pop() {
            Some((id, material)) if Some(graph[id].serial) > map_serial => Background::Sky {
                sky_from_world: Mat3A::from(graph.world(id).matrix3.as_mat3()).transpose(),
                material: binder.bind(material, &graph[id]),
            },
            _ if sky.is_some() => Background::Outdoors,
            _ if map_serial.is_some() => Background::Map,
            _ => Background::Plain,
        };
        let pixel = if camera.orthographic { 0.0 } else { 2.0 * camera.half.y as f32 / size[1] as f32 };
        Self { fog: world.fog(), map, sky, pixel, background }
    }

    /// Returns the veil over a point of a ray, of which the fog leaves `fog_transmittance`.
    pub fn veil(&self, ray: &RayCone, t: f32, fog_transmittance: f32) -> Veil {
        let air = self
            .sky
            .as_ref()
            .map_or(AerialPerspective::NONE, |sky| sky.aerial_perspective(ray.origin, ray.direction, t));
        Veil {
            transmittance: air.transmittance * fog_transmittance,
            inscattered: self.fog.color.lerp(air.veil(Vec3A::ZERO), fog_transmittance),
        }
    }

    /// Returns the transmittance for green between the eye and a point, as `clearness` of `fog.wgsl` does.
    pub fn clearness(&self, position: Vec3A) -> f32 {
        let distance = position.length();
        self.clearness_along(&RayCone::thin(Vec3A::ZERO, position.normalize_or_zero(), distance), distance, 0.0)
    }

    /// Returns the same from a ray's origin to a point of it. A line of sight has come `length` metres to that origin.
    pub fn clearness_along(&self, ray: &RayCone, t: f32, length: f32) -> f32 {
        self.veil(ray, t, self.fog.transmittance(length + t) / self.fog.transmittance(length).max(1e-9)).transmittance.y
    }

    /// Returns the extinction per metre at a point.
    pub fn extinction_at(&self, position: Vec3A) -> f32 {
        let of_fog = if position.length() < self.fog.start { 0.0 } else { self.fog.extinction() };
        of_fog + self.sky.as_ref().map_or(0.0, |sky| sky.extinction_at(position))
    }

    /// Returns the distance from which the air lets next to nothing of a beam through.
    pub fn beam_range(&self) -> f32 {
        let of_sky = self.sky.as_ref().map_or(0.0, |sky| sky.sky.conditions.extinction as f32);
        self.fog.start + MAX_OPTICAL_DEPTH / (self.fog.extinction() + of_sky)
    }

    /// Returns the share of a directional light that reaches a point. Under a sky, the only one is its own.
    pub fn cloud_shadow(&self, position: Vec3A) -> f32 {
        self.sky.as_ref().map_or(1.0, |sky| sky.cloud_shadow(position))
    }

    /// Returns the radiance along a ray that hits nothing.
    pub fn miss(&self, direction: Vec3A) -> Vec3A {
        self.background(direction, Fog::sky_transmittance)
    }

    /// As [`Environment::miss`], but linear fog hides it too.
    pub fn physical_background(&self, direction: Vec3A) -> Vec3A {
        self.background(direction, |fog, height| fog.sky_transmittance(height) * fog.linear_sky_transmittance(height))
    }

    fn background(&self, direction: Vec3A, transmittance: impl Fn(&Fog, f32) -> f32) -> Vec3A {
        let fogged = |radiance, height| self.fog.color.lerp(radiance, transmittance(&self.fog, height));
        match (&self.background, &self.map) {
            (Background::Map, Some(map)) => fogged(map.radiance(direction), direction.y),
            (Background::Sky { sky_from_world, material }, _) if let Shading::Sky(sky) = &material.shading => {
                material.mark_seen();
                let direction = (*sky_from_world * direction).normalize_or_zero();
                fogged(sky.radiance(direction), direction.y)
            }
            (Background::Outdoors, _) if let Some(sky) = &self.sky => {
                fogged(sky.dome(Vec3A::ZERO, direction, Some(self.pixel)), direction.y)
            }
            _ => BACKGROUND,
        }
    }
}
