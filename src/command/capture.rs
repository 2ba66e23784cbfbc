//! The commands that give a picture's pixels to the caller: their colours, depths and node ids.

use super::{PackedArray, macros::command_structs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

command_structs! {
    /// Asks for the pixels of a picture, all of one state of the scene. The reply is a
    /// [`Reply::Capture`](super::Reply::Capture).
    pub struct Capture {}
    optional {
        /// Whether the colours are wanted; true by default.
        #[schemars(extend("default" = true))]
        rgb: bool,
        /// Whether the depths are; false by default.
        #[schemars(extend("default" = false))]
        depth: bool,
        /// Whether the node ids are; false by default.
        #[schemars(extend("default" = false))]
        node_ids: bool,
        /// The width and height; by default those of the screen.
        #[schemars(inner(range(min = 1)))]
        size: [u32; 2],
        /// A camera of the scene to look through, in place of the present view.
        camera: String,
        /// The screen's name; the first by default.
        screen: String,
        /// Whether the observer's picture is meant, in place of a screen's.
        #[schemars(extend("default" = false))]
        observer: bool,
    }

    /// Asks for the id of a node, or for the node of an id. The reply is a [`Reply::Identity`](super::Reply::Identity).
    pub struct Identify {}
    optional {
        /// The node.
        node: String,
        /// An id, as a [`Capture`] gives them.
        node_id: u32,
    }
}

/// The pixels that a [`Capture`] asked for, row by row from the top.
///
/// A pixel's depth and node are those of the surface that [`Pick`](super::Pick) finds at its centre.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Captured {
    /// The width and height.
    pub size: [u32; 2],
    /// Red, green and blue for each pixel, in 8-bit sRGB.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rgb: Option<PackedArray<u8>>,
    /// Metres along the view's axis. It is infinite where there is no surface.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub depth: Option<PackedArray<f32>>,
    /// It is 0 where there is no surface. A node keeps its id while it is in the scene, and has the same in a replay and
    /// on a follower.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_ids: Option<PackedArray<u32>>,
}
