//! The fog, the sky and the environment map of one view.

use super::{
    instances::shown_in_order,
    materials::{BoundMaterial, MaterialBinder, Shading},
    nodes::TracedNodes,
};
use crate::{
    model::{environment_map::PlacedEnvironment, fog::Fog},
    scene::world::World,
};
use glam::{Mat3A, Vec3A};
use std::sync::Arc;

/// What the built-in pipelines clear to.
const BACKGROUND: Vec3A = Vec3A::new(0.04, 0.045, 0.055);

/// What is seen behind the scene.
enum Background {
    Plain,
    Sky { sky_from_world: Mat3A, material: Arc<BoundMaterial> },
    Map,
}

pub struct Environment {
    pub fog: Fog,
    /// The map that lights the scene.
    pub map: Option<PlacedEnvironment>,
    background: Background,
}

impl Environment {
    /// Of several skies and backgrounds, the last that is shown counts.
    pub fn new(world: &World, nodes: &TracedNodes, binder: &mut MaterialBinder) -> Self {
        let graph = &world.graph;
        let environment = world.environment();
        let map = environment.and_then(|node| {
            Some(PlacedEnvironment::new(
                nodes.environments.get(node.id)?.map.clone(),
                node.rotation,
                node.desc.intensity,
            ))
        });
        let map_serial = environment.filter(|node| node.desc.background).map(|node| graph[node.id].serial);
        let background = match shown_in_order(&nodes.skies, graph).pop() {
            Some((id, material)) if Some(graph[id].serial) > map_serial => Background::Sky {
                sky_from_world: Mat3A::from(graph.world(id).matrix3.as_mat3()).transpose(),
                material: binder.bind(material, &graph[id]),
            },
            _ if map_serial.is_some() => Background::Map,
            _ => Background::Plain,
        };
        Self { fog: world.fog(), map, background }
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
            _ => BACKGROUND,
        }
    }
}
