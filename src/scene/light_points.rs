//! The light points of a world, as the rasteriser and the ray tracer take them.

use super::{graph::NodeId, world::World};
use crate::model::light_points::PlacedLightPoints;
use vizir_formats::scene::Kind;

impl World {
    /// Returns an intensity of one candela in the unit of light of this hour. It is the same in every pipeline.
    pub fn candela(&self) -> f64 {
        self.adapted(self.physical_light_unit()).candela()
    }

    /// Returns a node's light points at a time of the scene's clock, or `None` if it has none or is hidden. `candela` is
    /// [`World::candela`].
    pub fn light_points(&self, id: NodeId, time: f64, candela: f64) -> Option<PlacedLightPoints<'_>> {
        let node = self.graph.get(id).filter(|node| node.is_shown())?;
        let Kind::LightPoints(desc) = &node.kind else { return None };
        let candela = candela * f64::from(node.opacity());
        Some(PlacedLightPoints::new(desc, self.graph.world_of(node), candela, time + self.overtime))
    }
}
