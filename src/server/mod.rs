//! The ways into a running engine from other processes: JSON lines, CIGI, and other displays.

mod cigi;
mod cluster;
mod config;
mod event_loop;
mod frame_clock;
mod json_lines;
mod stage;
mod wakeup;

pub use config::Links;
pub use event_loop::Server;
