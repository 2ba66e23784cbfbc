//! Connects an engine to other processes: by JSON lines, by CIGI, and as a cluster of displays.

mod cigi;
mod cluster;
mod config;
mod event_loop;
mod frame_clock;
mod json_lines;
mod screens;
#[cfg(windows)]
mod timer_resolution;
mod wakeup;

pub use config::Links;
pub use event_loop::Server;
