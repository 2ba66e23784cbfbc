//! The counts and times that the `stats` command reports.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The state of an engine, and the cost of its last picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EngineStats {
    /// The seconds since the start, pauses included.
    pub time: f64,
    /// The name of the camera that plays.
    pub camera: String,
    /// Its frame.
    pub frame: f64,
    /// Whether it is paused.
    pub paused: bool,
    /// The nodes in the scene.
    pub nodes: usize,
    /// The loads that have not ended.
    pub loading: usize,
    /// Whether commands are being recorded.
    pub recording: bool,
    /// The frames that a server has drawn.
    pub frames: u64,
    /// The time between the last 120 frames.
    pub frame_ms: FrameTimes,
    /// The CPU time of the last picture. For it and the next five, see [`Statistics`](crate::Statistics).
    pub cpu_ms: f64,
    /// The device's time for the last picture that it has finished, if it has timestamp queries.
    pub device_ms: Option<f64>,
    /// The last picture's draw calls.
    pub draw_calls: usize,
    /// The last picture's triangles.
    pub triangles: u64,
    /// The last picture's pixels with more translucent layers than are sorted.
    pub overflowed_pixels: u64,
    /// The render pipelines that the renderer holds.
    pub render_pipelines: usize,
    /// The parts of `device_ms`.
    #[serde(default)]
    pub passes: Vec<PassStats>,
    /// The memory that the device holds, if that is known.
    pub device_memory: Option<MemoryStats>,
    /// The graphics adapter's name, if there is one.
    pub adapter: Option<String>,
    /// How many resources of each kind are loaded.
    pub resources: BTreeMap<String, usize>,
    /// The counts that a [`Server`](crate::Server) adds in a reply to a client.
    #[serde(flatten)]
    pub server: Option<ServerStats>,
}

/// The time between recent frames, in milliseconds. Both are `None` until there are two frames.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FrameTimes {
    /// The median.
    pub median: Option<f64>,
    /// The longest.
    pub max: Option<f64>,
}

/// The device's time for the passes of one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PassStats {
    /// The name of the passes.
    pub name: String,
    /// How many there were.
    pub count: usize,
    /// The device's time for them together, in milliseconds.
    pub ms: f64,
}

/// The memory that the device holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryStats {
    /// The bytes of buffers and textures.
    pub allocated: u64,
    /// The bytes of the blocks from which those are allocated.
    pub reserved: u64,
}

/// The connections of a server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ServerStats {
    /// The clients that send JSON lines.
    pub clients: usize,
    /// Their commands that wait to be run.
    pub queued: usize,
    /// Set if it leads other displays.
    pub lead: Option<LeaderStats>,
    /// Set if it follows another display.
    pub follow: Option<FollowerStats>,
    /// Set if it takes CIGI.
    pub cigi: Option<CigiStats>,
}

/// The state of a display that leads others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LeaderStats {
    /// The number of the last frame that it sent.
    pub frame: u64,
    /// The displays that follow it.
    pub followers: usize,
    /// Those of them that are too slow to be waited for.
    pub late: usize,
}

/// The state of a display that follows another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FollowerStats {
    /// The number of the leader's frame that it drew last.
    pub frame: u64,
    /// Whether it is connected to the leader.
    pub joined: bool,
}

/// What has come from a CIGI host since the start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CigiStats {
    /// The messages that were taken.
    pub messages: u64,
    /// The datagrams that were not CIGI 3, or not from the host.
    pub refused: u64,
    /// The messages that found the queue full.
    pub dropped: u64,
    /// The messages that were overtaken or duplicated.
    pub late: u64,
    /// How often the host's frame count started again.
    pub restarts: u64,
    /// The packets of a type that is not implemented.
    pub unknown: u64,
    /// The malformed packets.
    pub damaged: u64,
    /// The packets that could not be carried out.
    pub faults: u64,
    /// The entities that exist now.
    pub entities: usize,
}
