//! Recording an exercise and replaying it. Followers get the same commands and snapshots as a recording does.

pub mod command_log;
mod content;
mod recorder;
pub mod replay;
pub mod replica;
