//! The commands of `<Terrain>` nodes. `docs/terrain.md` explains them.

use crate::{command::Reply, engine::state::State, nodes::terrain::Land};
use glam::{DAffine3, DVec3};
use serde::Deserialize;
use serde_json::json;
use std::any::Any;
use vizir_formats::{Error, Result, scene::Kind};

/// The most heights in one reply.
const MAX_HEIGHTS: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "cmd", deny_unknown_fields)]
pub enum Request {
    #[serde(rename = "terrain_get")]
    Get { node: String, at: Option<[i64; 2]>, size: Option<[usize; 2]> },
    #[serde(rename = "terrain_set")]
    Set { node: String, at: [i64; 2], heights: Vec<Vec<f64>> },
    #[serde(rename = "terrain_dig")]
    Dig { node: String, position: [f64; 3], radius: f64, depth: f64 },
    #[serde(rename = "terrain_level")]
    Level { node: String, position: [f64; 3], radius: f64, rim: Option<f64> },
}

impl Request {
    /// Whether it leaves the scene as it is.
    pub fn is_query(&self) -> bool {
        matches!(self, Self::Get { .. })
    }
}

pub fn perform(state: &mut State, request: &Request) -> Result<Reply> {
    let (Request::Get { node, .. }
    | Request::Set { node, .. }
    | Request::Dig { node, .. }
    | Request::Level { node, .. }) = request;
    let id = state.find_kind(node, "a <Terrain>", |kind| matches!(kind, Kind::Terrain(_)))?;
    state.pose();
    let world = *state.scene.world.graph[id].world();
    let land =
        state.scene.world.node_states.get_mut(id).and_then(|body| (body.as_mut() as &mut dyn Any).downcast_mut());
    let land: &mut Land = land.ok_or_else(|| Error::new(format!("the maps of \"{node}\" were not loaded")))?;
    let done = match *request {
        Request::Get { at, size, .. } => {
            let size = size.unwrap_or([1; 2]);
            if size[0].saturating_mul(size[1]) > MAX_HEIGHTS {
                return Err(Error::new(format!("one reply holds at most {MAX_HEIGHTS} heights")));
            }
            return Ok(Reply::of(json!({"map": land.size(), "heights": land.heights(at.unwrap_or_default(), size)?})));
        }
        Request::Set { at, ref heights, .. } => land.set_heights(at, heights),
        Request::Dig { position, radius, depth, .. } => {
            let depth = depth / world.y_axis.length();
            shape(land, (&world, position), [radius, 0.0], |_, distance, old| old - depth * fade(distance / radius))
        }
        Request::Level { position, radius, rim, .. } => {
            let rim = rim.unwrap_or(0.0);
            let share = |distance: f64| if distance <= radius { 1.0 } else { fade((distance - radius) / rim) };
            shape(land, (&world, position), [radius, rim], |level, distance, old| old + (level - old) * share(distance))
        }
    };
    done.map(|()| Reply::Done {})
}

/// From 1 at 0 to 0 at 1, level at both ends.
fn fade(share: f64) -> f64 {
    1.0 - share * share * (3.0 - 2.0 * share)
}

/// `height` gets the position's height in the node, a texel's distance in metres, and the texel's height in the node.
fn shape(
    land: &mut Land,
    (world, position): (&DAffine3, [f64; 3]),
    [radius, rim]: [f64; 2],
    height: impl Fn(f64, f64, f64) -> f64 + Sync,
) -> Result<()> {
    let centre = world.inverse().transform_point3(DVec3::from(position));
    if radius <= 0.0 || rim < 0.0 {
        Err(Error::new("a radius must be above 0, and a rim from 0 up"))
    } else if !centre.is_finite() {
        Err(Error::new("the terrain is scaled to nothing"))
    } else if !land.shape((world, centre), radius + rim, |distance, old| height(centre.y, distance, old)) {
        Err(Error::new(format!("no texel of the height map lies within {} m of that position", radius + rim)))
    } else {
        Ok(())
    }
}
