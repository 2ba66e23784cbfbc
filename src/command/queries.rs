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
        distance: f64,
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
    }
}
