//! The commands of `<Terrain>` nodes, and their replies. `docs/terrain.md` explains them.

use super::macros::{command_enum, command_structs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

command_enum! {
    /// A command of `<Terrain>` nodes.
    pub enum TerrainCommand {
        "terrain_set" => TerrainSet,
        "terrain_dig" => TerrainDig,
        "terrain_level" => TerrainLevel,
    }
    queries {
        "terrain_get" => TerrainGet,
    }
}

command_structs! {
    /// Asks for a rectangle of the height map. The reply is a [`TerrainReply::Heights`].
    pub struct TerrainGet {
        /// The terrain.
        node: String,
    }
    optional {
        /// The column and row of its first texel; 0, 0 by default.
        #[schemars(extend("default" = [0, 0]))]
        at: [i64; 2],
        /// Its columns and rows; 1 by 1 by default.
        #[schemars(extend("default" = [1, 1]))]
        size: [usize; 2],
    }

    /// Replaces a rectangle of the height map.
    pub struct TerrainSet {
        /// The terrain.
        node: String,
        /// The column and row of its first texel.
        at: [i64; 2],
        /// Rows of one length. A height is from 0 to 1, as a share of the node's height.
        #[schemars(length(min = 1), inner(length(min = 1), inner(range(min = 0, max = 1))))]
        heights: Vec<Vec<f64>>,
    }

    /// Digs a round pit, or heaps up a mound.
    pub struct TerrainDig {
        /// The terrain.
        node: String,
        /// The middle, in the world.
        position: [f64; 3],
        /// In metres.
        #[schemars(extend("exclusiveMinimum" = 0))]
        radius: f64,
        /// In metres at the middle. Below 0 it is a mound.
        depth: f64,
    }

    /// Levels a disc of ground.
    pub struct TerrainLevel {
        /// The terrain.
        node: String,
        /// The middle, in the world, whose height the disc gets.
        position: [f64; 3],
        /// In metres.
        #[schemars(extend("exclusiveMinimum" = 0))]
        radius: f64,
    }
    optional {
        /// The width in metres over which it blends into the ground around; 0 by default.
        #[schemars(range(min = 0), extend("default" = 0))]
        rim: f64,
    }
}

/// The answer to a [`TerrainCommand`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum TerrainReply {
    /// The answer to [`TerrainGet`].
    #[non_exhaustive]
    Heights {
        /// The whole height map's columns and rows.
        map: [u32; 2],
        /// The rectangle's rows.
        heights: Vec<Vec<f64>>,
    },
}
