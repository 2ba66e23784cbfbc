//! The fog and the sky of one view.

use super::{
    instances::shown_in_order,
    materials::{BoundMaterial, MaterialBinder, Shading},
    nodes::TracedNodes,
};
use crate::{model::fog::Fog, scene::world::World};
use glam::{Mat3A, Vec3A};
use std::sync::Arc;

/// What the forward pipeline clears to.
const BACKGROUND: Vec3A = Vec3A::new(0.04, 0.045, 0.055);

struct Sky {
    sky_from_world: Mat3A,
    material: Arc<BoundMaterial>,
}

pub struct Environment {
    pub fog: Fog,
    sky: Option<Sky>,
}

impl Environment {
    /// Of several skies, the last that is shown counts.
    pub fn new(world: &World, nodes: &TracedNodes, binder: &mut MaterialBinder) -> Self {
        let graph = &world.graph;
        let sky = shown_in_order(&nodes.skies, graph).pop().map(|(id, material)| Sky {
            sky_from_world: Mat3A::from(graph.world(id).matrix3.as_mat3()).transpose(),
            material: binder.bind(material, &graph[id]),
        });
        Self { fog: world.fog(), sky }
    }

    /// Returns the radiance along a ray that hits nothing.
    pub fn miss(&self, direction: Vec3A) -> Vec3A {
        let Some(Sky { sky_from_world, material }) = &self.sky else { return BACKGROUND };
        let Shading::Sky(sky) = &material.shading else { return BACKGROUND };
        material.mark_seen();
        let direction = (*sky_from_world * direction).normalize_or_zero();
        self.fog.color.lerp(sky.radiance(direction), self.fog.sky_transmittance(direction.y))
    }
}
