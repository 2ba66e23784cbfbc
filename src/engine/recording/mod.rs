//! Recording an exercise, and replaying it.

pub mod command_log;
pub mod file;
pub mod history;
pub mod replay;
