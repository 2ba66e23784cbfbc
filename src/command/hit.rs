//! Where a ray meets the scene, as replies and events report it.

use super::BlockHit;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a ray meets the scene.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// The name of the node or, for a mesh, of its model; if that has none, of the nearest node above that has one.
    /// Where the name repeats, it is a path that tells them apart. Commands take it as it is.
    pub node: String,
    /// The names from the scene's root down to it, with `/` between them. With `/` in front, commands take it.
    pub path: String,
    /// In metres.
    pub position: [f64; 3],
    /// The surface's unit normal, on the ray's side.
    pub normal: [f64; 3],
    /// From the ray's origin, in metres.
    pub distance: f64,
    /// The surface's colour in linear light, and its opacity. A mesh's maps do not go into the colour, and go into the
    /// opacity only for `pick` and with `see_through`. It is not in JSON.
    #[serde(skip)]
    pub color: [f32; 4],
    /// What the node's type adds.
    #[serde(flatten)]
    pub details: Option<HitDetails>,
}

/// What a node's type adds to a [`Hit`]. In JSON these fields stand beside the hit's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum HitDetails {
    /// A hit on a mesh.
    #[non_exhaustive]
    Mesh {
        /// The artist's name for its material.
        material: String,
        /// The path by which commands find that very mesh.
        mesh: String,
    },
    /// A hit on a terrain.
    #[non_exhaustive]
    Terrain {
        /// The column and row of the nearest texel of the height map.
        texel: [i32; 2],
    },
    /// A hit on a block.
    Block(Box<BlockHit>),
}
