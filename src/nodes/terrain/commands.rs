//! The commands of `<Terrain>` nodes. `docs/terrain.md` explains them.

use super::heightfield::{Brush, Heightfield};
use crate::{
    command::{Reply, TerrainCommand, TerrainDig, TerrainGet, TerrainLevel, TerrainReply, TerrainSet},
    nodes::node_type::NodeCommand,
};
use glam::{DAffine3, DVec2, DVec3};
use vizir_formats::{Error, ErrorKind, Result};

/// The most heights in one reply.
const MAX_HEIGHTS: usize = 1 << 20;

impl NodeCommand for TerrainCommand {
    const TAG: &str = "Terrain";
    type State = Heightfield;

    fn node(&self) -> &str {
        match self {
            Self::TerrainGet(TerrainGet { node, .. })
            | Self::TerrainSet(TerrainSet { node, .. })
            | Self::TerrainDig(TerrainDig { node, .. })
            | Self::TerrainLevel(TerrainLevel { node, .. }) => node,
        }
    }

    fn perform(&self, heightfield: &mut Heightfield, world_from_node: &DAffine3) -> Result<Reply> {
        match self {
            Self::TerrainGet(command) => return get(heightfield, command).map(Reply::Terrain),
            Self::TerrainSet(command) => heightfield.set_heights(command.at, &command.heights)?,
            Self::TerrainDig(command) => dig(heightfield, world_from_node, command)?,
            Self::TerrainLevel(command) => level(heightfield, world_from_node, command)?,
        }
        Ok(Reply::Done {})
    }
}

fn get(heightfield: &Heightfield, command: &TerrainGet) -> Result<TerrainReply> {
    let size = command.size.unwrap_or([1; 2]);
    if size[0].saturating_mul(size[1]) > MAX_HEIGHTS {
        let cause = format!("one reply holds at most {MAX_HEIGHTS} heights");
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    }
    let heights = heightfield.heights(command.at.unwrap_or_default(), size)?;
    Ok(TerrainReply::Heights { map: heightfield.size(), heights })
}

fn dig(heightfield: &mut Heightfield, world_from_node: &DAffine3, command: &TerrainDig) -> Result<()> {
    let brush = brush(world_from_node, command.position, command.radius, 0.0)?;
    let depth = command.depth / world_from_node.y_axis.length();
    heightfield.sculpt(&brush, |distance, old| old - depth * falloff(distance / command.radius))
}

fn level(heightfield: &mut Heightfield, world_from_node: &DAffine3, command: &TerrainLevel) -> Result<()> {
    let radius = command.radius;
    let rim = command.rim.unwrap_or(0.0);
    let brush = brush(world_from_node, command.position, radius, rim)?;
    let weight = |distance: f64| if distance <= radius { 1.0 } else { falloff((distance - radius) / rim) };
    heightfield.sculpt(&brush, |distance, old| old + (brush.centre.y - old) * weight(distance))
}

/// `position` is in the world, and the lengths are in metres.
fn brush(world_from_node: &DAffine3, position: [f64; 3], radius: f64, rim: f64) -> Result<Brush> {
    let centre = world_from_node.inverse().transform_point3(DVec3::from(position));
    if radius <= 0.0 || rim < 0.0 {
        return Err(Error::new("a radius must be above 0, and a rim from 0 up"));
    } else if !centre.is_finite() {
        return Err(Error::new("the terrain is scaled to nothing"));
    }
    let node_size = DVec2::new(world_from_node.x_axis.length(), world_from_node.z_axis.length());
    Ok(Brush { centre, radius: radius + rim, node_size })
}

/// One minus smoothstep: from 1 at 0 to 0 at 1, level at both ends.
fn falloff(share: f64) -> f64 {
    1.0 - share * share * (3.0 - 2.0 * share)
}
