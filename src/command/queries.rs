//! The commands that ask about the scene and change nothing.

use super::macros::command_structs;
use std::path::PathBuf;

command_structs! {
    /// Asks where a node is in the world. The reply is a [`Reply::Pose`](super::Reply::Pose).
    pub struct GetPose {
        /// The node.
        node: String,
    }

    /// Asks for a node and its children. The reply is a [`Reply::Node`](super::Reply::Node).
    pub struct ListNode {}
    optional {
        /// The node; the root by default.
        node: String,
    }

    /// Asks for the nearest surface along a ray. The reply is a [`Reply::Ray`](super::Reply::Ray).
    pub struct CastRay {
        /// Where it starts.
        origin: [f64; 3],
        /// A vector of any length.
        direction: [f64; 3],
    }
    optional {
        /// How far it goes; without end by default.
        #[schemars(range(min = 0))]
        distance: f64,
        /// The nodes that it passes through, with all below them.
        #[serde(default, deserialize_with = "super::json::one_or_many")]
        #[schemars(schema_with = "super::json::one_or_many_schema")]
        ignore: Vec<String>,
        /// Whether it passes through what cannot be seen, such as the holes of a wire mesh; false by default.
        see_through: bool,
    }

    /// Casts several rays into the same state of the scene. The reply is a [`Reply::Rays`](super::Reply::Rays).
    pub struct CastRays {
        /// Up to 10,000.
        #[schemars(length(max = 10_000))]
        rays: Vec<CastRay>,
    }
    optional {
        /// The `distance` of those that do not state it.
        distance: f64,
        /// The nodes that all of them pass through, beside their own.
        #[serde(default, deserialize_with = "super::json::one_or_many")]
        #[schemars(schema_with = "super::json::one_or_many_schema")]
        ignore: Vec<String>,
        /// The `see_through` of those that do not state it.
        #[schemars(extend("default" = false))]
        see_through: bool,
    }

    /// Asks what the picture shows at a point. The reply is a [`Reply::Ray`](super::Reply::Ray).
    pub struct Pick {
        /// In pixels from the left.
        x: f64,
        /// In pixels from the top.
        y: f64,
    }
    optional {
        /// The screen's name; the first by default.
        screen: String,
        /// Whether the observer's picture is meant, in place of a screen's.
        #[schemars(extend("default" = false))]
        observer: bool,
    }

    /// Asks for counts and times. The reply is a [`Reply::Stats`](super::Reply::Stats).
    pub struct GetStats {}

    /// Draws what the camera sees, and writes it as a PNG file.
    pub struct SavePicture {
        /// The file.
        path: PathBuf,
    }
    optional {
        /// The screen's name; the first by default.
        screen: String,
        /// Whether the observer's picture is meant, in place of a screen's.
        #[schemars(extend("default" = false))]
        observer: bool,
    }
}
