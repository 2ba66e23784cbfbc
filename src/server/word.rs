//! What a leading display tells its followers, one JSON line each.

use crate::{command::Command, engine::recording::file::Entry};
use serde::{Deserialize, Serialize};
use std::time::Duration;

pub const VERSION: u32 = 2;

/// How long a display waits for another to finish a frame.
pub const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Word {
    /// Do this, for the next frame.
    Entry(Entry),
    /// This load has started, and is likely to be an entry soon.
    Coming(Command),
    /// Draw the frame of this number.
    Frame(u64),
    /// All have drawn it.
    Show(u64),
}
