//! What a leader sends its followers, one JSON line each.

use crate::command::{Add, Command};
use serde::{Deserialize, Serialize};
use std::time::Duration;
use vizir_formats::{blob::Base64, recording::Entry};

pub const VERSION: u32 = 3;

/// How long a display waits at the swap barrier for another to finish a frame.
pub const BARRIER_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SyncMessage {
    /// A command, a snapshot or a time, for the next frame.
    Entry(Entry<Command>),
    /// A blob of the next snapshot that the last one did not have.
    Blob(Base64),
    /// This load has started, and is likely to be an entry soon.
    Prefetch(Add),
    /// Draw the frame of this number.
    Draw(u64),
    /// All have drawn it.
    Present(u64),
}
