//! The commands that measure the gap between two nodes and watch it, with their replies and events.
//!
//! A node stands for the shown meshes, terrain and blocks at and below it. If one of the two nodes is below the other,
//! it is left out of that one.

use super::macros::command_structs;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

command_structs! {
    /// Asks for the distance between the surfaces of two nodes. The reply is a
    /// [`Reply::Clearance`](super::Reply::Clearance).
    pub struct GetClearance {
        /// The one node.
        node: String,
    }
    optional {
        /// The other; the rest of the scene by default.
        against: String,
        /// The nodes that are left out of both, with all below them.
        #[serde(default, deserialize_with = "super::json::one_or_many")]
        #[schemars(schema_with = "super::json::one_or_many_schema")]
        ignore: Vec<String>,
    }

    /// Has an [`Event`](super::Event) sent when two nodes come near, touch or part. The reply is a
    /// [`Reply::Watch`](super::Reply::Watch).
    pub struct Watch {
        /// The one node.
        node: String,
    }
    optional {
        /// The other; the rest of the scene by default.
        against: String,
        /// The distance within which they are near. With the default of 0, only contact is reported.
        #[schemars(range(min = 0, max = 1e6), extend("default" = 0))]
        margin: f64,
        /// The nodes that are left out of both, with all below them.
        #[serde(default, deserialize_with = "super::json::one_or_many")]
        #[schemars(schema_with = "super::json::one_or_many_schema")]
        ignore: Vec<String>,
        /// What events call it; by default one that is made of the nodes' names. It replaces any watch of that name.
        #[schemars(length(min = 1, max = 255))]
        name: String,
    }

    /// Ends a [`Watch`].
    pub struct Unwatch {}
    optional {
        /// The watch's name. With none, all watches end.
        name: String,
    }
}

/// The gap between two nodes. Each pair has that of `node` first, and that of `against` second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Clearance {
    /// In metres. It is 0 if the surfaces cross, and `None` if one of the nodes shows no surface.
    #[serde(deserialize_with = "Option::deserialize")]
    pub distance: Option<f64>,
    /// The nearest point of each, in the world.
    #[serde(deserialize_with = "Option::deserialize")]
    pub points: Option<[[f64; 3]; 2]>,
    /// The nodes that those points are on, as [`Hit::node`](super::Hit::node) names them.
    #[serde(deserialize_with = "Option::deserialize")]
    pub parts: Option<[String; 2]>,
}

/// How close the two nodes of a [`Watch`] are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Proximity {
    /// Farther apart than the margin. A watch starts so.
    #[default]
    Clear,
    /// Within the margin.
    Near,
    /// Touching or crossing.
    Contact,
}

/// What an event of a [`Watch`] tells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Encounter {
    /// The watch's name.
    pub watch: String,
    /// Its `node`.
    pub node: String,
    /// Its `against`, which is `/` for the rest of the scene.
    pub against: String,
    /// The nodes within those two that meet, as [`Hit::node`](super::Hit::node) names them.
    pub parts: [String; 2],
    /// The point of `against` at which they meet, in the world.
    pub position: [f64; 3],
    /// The gap there, in metres.
    pub distance: f64,
    /// The engine's clock at the end of the frame in which it happened, in seconds.
    pub time: f64,
    /// The watch's state before the event.
    pub was: Proximity,
}
