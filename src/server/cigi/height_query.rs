//! Finds the ground under a point. The ground is all that is shown and is neither a host's entity nor a shape.

use super::earth::Earth;
use crate::{
    engine::{Engine, handlers::rays},
    raycast::RayQuery,
    scene::graph::NodeId,
};
use glam::DVec3;
use vizir_formats::Result;

/// The altitude from which the highest ground is looked for, and the depth to which.
const MAX_ALTITUDE: f64 = 100e3;

/// Where a vertical line meets the ground.
pub struct GroundPoint {
    pub altitude: f64,
    /// In the scene's axes.
    pub normal: DVec3,
}

#[derive(Clone, Copy)]
pub struct HeightQuery {
    pub earth: Earth,
    /// The node that holds all entities.
    pub entities: Option<NodeId>,
}

impl HeightQuery {
    /// The first ground at or under a point. A point inside a terrain has none.
    pub fn below(&self, engine: &mut Engine, [latitude, longitude, altitude]: [f64; 3]) -> Result<Option<GroundPoint>> {
        // From a millimetre above, so that a point on the ground finds that ground.
        let start = altitude + 1e-3;
        let frame = self.earth.local_frame([latitude, longitude, start]);
        let ray = rays::ray(frame.position, frame.rotation * DVec3::NEG_Y, (start + MAX_ALTITUDE).max(0.0))?;
        let query = RayQuery { ignored: self.entities.as_slice(), passes_shapes: true, ..RayQuery::new(ray) };
        let hit = rays::cast(&mut engine.state, &query)?.map(|(_, hit)| hit).filter(|hit| hit.distance > 0.0);
        Ok(hit.map(|hit| GroundPoint { altitude: start - hit.distance, normal: hit.normal.into() }))
    }

    pub fn highest(&self, engine: &mut Engine, [latitude, longitude, _]: [f64; 3]) -> Result<Option<GroundPoint>> {
        self.below(engine, [latitude, longitude, MAX_ALTITUDE])
    }
}
