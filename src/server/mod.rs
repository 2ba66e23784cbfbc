//! The ways into a running engine from other processes: JSON lines, CIGI, and other displays.

mod cigi;
mod config;
mod event_loop;
mod follow;
mod frame_clock;
mod json_lines;
mod lead;
mod stage;
mod wakeup;
mod word;

pub use config::Links;
pub use event_loop::Server;
