//! Does the commands of `<Terrain>` nodes. `docs/terrain.md` explains them.

use crate::{
    command::{Reply, TerrainCommand, TerrainDig, TerrainGet, TerrainLevel, TerrainReply},
    engine::state::State,
    nodes::terrain::Land,
};
use glam::{DAffine3, DVec3};
use std::any::Any;
use vizir_formats::{Error, ErrorKind, Result, scene::Kind};

/// The most heights in one reply.
const MAX_HEIGHTS: usize = 1 << 20;

pub fn perform(state: &mut State, command: &TerrainCommand) -> Result<Reply> {
    match command {
        TerrainCommand::TerrainGet(get) => return Terrain::find(state, &get.node)?.get(get).map(Reply::Terrain),
        TerrainCommand::TerrainSet(set) => Terrain::find(state, &set.node)?.land.set_heights(set.at, &set.heights)?,
        TerrainCommand::TerrainDig(dig) => Terrain::find(state, &dig.node)?.dig(dig)?,
        TerrainCommand::TerrainLevel(level) => Terrain::find(state, &level.node)?.level(level)?,
    }
    Ok(Reply::Done {})
}

/// The terrain that a command names.
struct Terrain<'a> {
    land: &'a mut Land,
    world_from_node: DAffine3,
}

impl<'a> Terrain<'a> {
    fn find(state: &'a mut State, node: &str) -> Result<Self> {
        let id = state.find_kind(node, "a <Terrain>", |kind| matches!(kind, Kind::Terrain(_)))?;
        state.pose();
        let world = &mut state.scene.world;
        let land = world.node_states.get_mut(id).and_then(|land| (land.as_mut() as &mut dyn Any).downcast_mut());
        let land = land.ok_or_else(|| Error::new(format!("the maps of \"{node}\" were not loaded")))?;
        Ok(Self { land, world_from_node: *world.graph[id].world() })
    }

    fn get(self, get: &TerrainGet) -> Result<TerrainReply> {
        let size = get.size.unwrap_or([1; 2]);
        if size[0].saturating_mul(size[1]) > MAX_HEIGHTS {
            let cause = format!("one reply holds at most {MAX_HEIGHTS} heights");
            return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
        }
        Ok(TerrainReply::Heights {
            map: self.land.size(),
            heights: self.land.heights(get.at.unwrap_or_default(), size)?,
        })
    }

    fn dig(self, dig: &TerrainDig) -> Result<()> {
        let depth = dig.depth / self.world_from_node.y_axis.length();
        self.sculpt(dig.position, dig.radius, 0.0, |_, distance, old| old - depth * falloff(distance / dig.radius))
    }

    fn level(self, level: &TerrainLevel) -> Result<()> {
        let radius = level.radius;
        let rim = level.rim.unwrap_or(0.0);
        let weight = |distance: f64| if distance <= radius { 1.0 } else { falloff((distance - radius) / rim) };
        self.sculpt(level.position, radius, rim, |height, distance, old| old + (height - old) * weight(distance))
    }

    /// `height` gets the position's height in the node, a texel's distance in metres, and the texel's height in the node.
    fn sculpt(
        self,
        position: [f64; 3],
        radius: f64,
        rim: f64,
        height: impl Fn(f64, f64, f64) -> f64 + Sync,
    ) -> Result<()> {
        let world = &self.world_from_node;
        let centre = world.inverse().transform_point3(DVec3::from(position));
        if radius <= 0.0 || rim < 0.0 {
            Err(Error::new("a radius must be above 0, and a rim from 0 up"))
        } else if !centre.is_finite() {
            Err(Error::new("the terrain is scaled to nothing"))
        } else if !self.land.shape((world, centre), radius + rim, |distance, old| height(centre.y, distance, old)) {
            Err(Error::new(format!("no texel of the height map lies within {} m of that position", radius + rim)))
        } else {
            Ok(())
        }
    }
}

/// One minus smoothstep: from 1 at 0 to 0 at 1, level at both ends.
fn falloff(share: f64) -> f64 {
    1.0 - share * share * (3.0 - 2.0 * share)
}
