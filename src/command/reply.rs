//! The answers to commands.

use super::{BlockReply, Captured, Clearance, EngineStats, EnvironmentReply, Hit, TerrainReply};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The answer to a [`Command`](super::Command). Its JSON has the fields that `docs/commands.md` lists.
// JSON has no tag, so it is read as the first variant whose fields it has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Reply {
    /// The answer to [`GetStats`](super::GetStats).
    Stats(Box<EngineStats>),
    /// The answer to [`GetPose`](super::GetPose): where a node is in the world.
    #[non_exhaustive]
    Pose {
        /// In metres.
        position: [f64; 3],
        /// The unit vector along its -Z.
        forward: [f64; 3],
        /// The unit vector nearest its +Y that is perpendicular to `forward`.
        up: [f64; 3],
    },
    /// The answer to [`ListNode`](super::ListNode).
    #[non_exhaustive]
    Node {
        /// The node itself.
        #[serde(flatten)]
        node: Box<NodeInfo>,
        /// Its children.
        children: Vec<NodeInfo>,
    },
    /// The answer to [`CastRay`](super::CastRay) or [`Pick`](super::Pick).
    #[non_exhaustive]
    Ray {
        /// The nearest surface along the ray.
        #[serde(deserialize_with = "Option::deserialize")]
        hit: Option<Hit>,
    },
    /// The answer to [`CastRays`](super::CastRays).
    #[non_exhaustive]
    Rays {
        /// The nearest surface along each ray, in their order.
        hits: Vec<Option<Hit>>,
    },
    /// The answer to [`Capture`](super::Capture).
    Capture(Box<Captured>),
    /// The answer to [`Identify`](super::Identify).
    #[non_exhaustive]
    Identity {
        /// The path by which commands find the node.
        node: String,
        /// Its id.
        node_id: u32,
    },
    /// The answer to [`GetClearance`](super::GetClearance).
    Clearance(Box<Clearance>),
    /// The answer to [`Watch`](super::Watch).
    #[non_exhaustive]
    Watch {
        /// The watch's name.
        watch: String,
    },
    /// The answer to an [`Animate`](super::Animate) that starts a clip.
    #[non_exhaustive]
    Clip {
        /// How many frames the clip has.
        frames: u32,
    },
    /// The answer to a [`Record`](super::Record) that names a folder.
    #[non_exhaustive]
    Recording {
        /// The file that was made there.
        path: String,
    },
    /// The answer to [`SetEnvironment`](super::SetEnvironment).
    Environment(Box<EnvironmentReply>),
    /// The answer to a [`TerrainCommand`](super::TerrainCommand) that has one.
    Terrain(TerrainReply),
    /// The answer to a [`BlockCommand`](super::BlockCommand).
    Blocks(BlockReply),
    /// The command was done, but something was left out or had no effect.
    #[non_exhaustive]
    Warnings {
        /// A message for each.
        warnings: Vec<String>,
    },
    /// The command was done, and there is nothing to report.
    Done {},
}

impl Reply {
    /// The reply of a command that was done with these warnings, if any.
    pub(crate) fn done_with(warnings: impl IntoIterator<Item: ToString>) -> Self {
        let warnings: Vec<String> = warnings.into_iter().map(|warning| warning.to_string()).collect();
        if warnings.is_empty() { Self::Done {} } else { Self::Warnings { warnings } }
    }
}

/// A node as [`ListNode`](super::ListNode) describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NodeInfo {
    /// Its name, which may be empty.
    pub name: String,
    /// The path by which commands find it.
    pub node: String,
    /// Its element in a scene file, such as `Model`.
    #[serde(rename = "type")]
    pub node_type: String,
    /// Relative to its parent.
    pub position: [f64; 3],
    /// Relative to its parent.
    pub rotation: [f64; 4],
    /// Along its own axes.
    pub scale: [f64; 3],
    /// Its own visibility, whatever that of the nodes above.
    pub visible: bool,
    /// Its own opacity, whatever that of the nodes above.
    pub opacity: f64,
}
