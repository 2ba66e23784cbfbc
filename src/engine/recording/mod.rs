//! Records an exercise. Followers get the same commands and snapshots as a recording does.

pub mod command_log;
mod content;
pub mod detacher;
pub mod events;
pub mod logged_snapshot;
mod recorder;
