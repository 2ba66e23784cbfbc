//! Finds the ground: all that is shown and is not a host's entity.

use super::earth::Earth;
use crate::{
    engine::{Engine, handlers::rays},
    scene::{event::Hit, graph::NodeId, world::World},
};
use glam::DVec3;
use vizir_formats::Result;

/// The altitude from which the highest ground is looked for.
const SKY: f64 = 100e3;

#[derive(Clone, Copy)]
pub struct Probe {
    pub earth: Earth,
    /// The node that holds all entities.
    pub entities: Option<NodeId>,
}

impl Probe {
    /// The first ground at or under a point, with its altitude. A point inside a terrain has none.
    pub fn below(&self, engine: &mut Engine, [latitude, longitude, altitude]: [f64; 3]) -> Result<Option<(f64, Hit)>> {
        // From a hair above, so that a point on the ground finds that ground.
        let start = altitude + 1e-3;
        let (position, level) = self.earth.place([latitude, longitude, start]);
        let counts = |world: &World, id| world.graph.lineage(id).all(|it| Some(it) != self.entities);
        let ray = rays::ray(position, level * DVec3::NEG_Y, (start + SKY).max(0.0))?;
        Ok(rays::cast(&mut engine.state, ray, counts)?
            .map(|(_, hit)| (start - hit.distance, hit))
            .filter(|it| it.1.distance > 0.0))
    }

    pub fn highest(&self, engine: &mut Engine, [latitude, longitude, _]: [f64; 3]) -> Result<Option<(f64, Hit)>> {
        self.below(engine, [latitude, longitude, SKY])
    }
}
