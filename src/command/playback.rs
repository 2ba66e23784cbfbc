//! The commands for time and the camera.

use super::{limits::Limited, macros::command_structs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vizir_formats::Result;

/// What happens when a segment reaches its last frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Repeat {
    /// It stays there.
    #[default]
    Once,
    /// It shows that frame for one frame's time, and starts again.
    Loop,
    /// It runs back to the first frame, and so on.
    PingPong,
}

impl Limited for Repeat {
    fn check_limits(&self) -> Result<usize> {
        "ping-pong".check_limits()
    }
}

command_structs! {
    /// Advances the engine's clock.
    pub struct Step {
        /// From 0 to 1,000,000.
        #[schemars(range(min = 0, max = 1e6))]
        seconds: f64,
    }

    /// Starts a [`Segment`](crate::Segment) of a camera's track, and ends a pause.
    pub struct Play {}
    optional {
        /// The camera's name; by default the first that moves.
        camera: String,
        /// The first frame; 0 by default.
        #[schemars(extend("default" = 0))]
        from: i64,
        /// The last frame; the camera's last by default.
        to: i64,
        /// Track frames a second; the track's own by default.
        #[schemars(range(min = 1e-6, max = 1e6))]
        fps: f64,
        /// What happens at the end.
        #[schemars(extend("default" = "once"))]
        repeat: Repeat,
    }

    /// Pauses the camera, clips, particles and falling blocks.
    pub struct Pause {}
    optional {
        /// False resumes them.
        #[schemars(extend("default" = true))]
        paused: bool,
    }

    /// Goes to a frame of the segment.
    pub struct Seek {
        /// It may lie between two frames of the track.
        frame: f64,
    }

    /// Says where a tracked head is. Each screen then shows what is seen through it from there.
    pub struct SetEye {}
    optional {
        /// In the space of the screens file: metres from the camera. With none, the file's eye holds again.
        position: [f64; 3],
    }

    /// Stops the segment, and sets the view. It needs a `name`, `fit`, a `node` or a pose.
    pub struct SetCamera {}
    optional {
        /// One of the scene's cameras, to start from.
        name: String,
        /// Whether to start from a view of the whole scene, as it stands now.
        #[schemars(extend("default" = false))]
        fit: bool,
        /// The node that the camera is attached to. The pose is then relative to that.
        node: String,
        /// Where the camera is.
        position: [f64; 3],
        /// How it is turned. It looks along its -Z.
        rotation: [f64; 4],
        /// The point to look at, in place of `rotation`.
        target: [f64; 3],
        /// The full vertical angle of a perspective lens.
        #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 180))]
        yfov: f64,
        /// The full horizontal angle of a perspective lens.
        #[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 180))]
        xfov: f64,
        /// The left, right, bottom and top angle of an off-axis lens.
        frustum: [f64; 4],
        /// The height in metres that an orthographic lens shows.
        #[schemars(extend("exclusiveMinimum" = 0))]
        orthographic: f64,
        /// The distance of the near clip plane.
        near: f64,
        /// The distance of the far clip plane.
        far: f64,
        /// Whether left and right are swapped, and top and bottom.
        #[schemars(extend("default" = [false, false]))]
        mirror: [bool; 2],
        /// Whether it is the observer's camera that is set. With no other field, that goes with the trainee's again.
        #[schemars(extend("default" = false))]
        observer: bool,
    }

    /// Pans, tilts and zooms a camera that has an `outputTex`. What is left out stays as it is.
    pub struct SetCctv {
        /// The camera, or a node that holds just that one.
        node: String,
    }
    optional {
        /// Degrees to the right of where its node points, about the vertical; -360 to 360.
        #[schemars(range(min = -360, max = 360))]
        pan: f64,
        /// Degrees up from there; -360 to 360.
        #[schemars(range(min = -360, max = 360))]
        tilt: f64,
        /// The magnification over its own lens; 0.1 to 1,000.
        #[schemars(range(min = 0.1, max = 1000))]
        zoom: f64,
    }
}
