//! The ways into a running engine from other processes: JSON lines, CIGI, and other displays.

mod cigi;
mod client;
mod clients;
mod event_loop;
mod fence;
mod follow;
mod lead;
mod line;
mod links;
mod pace;
mod stage;
mod word;

pub use event_loop::Server;
pub use links::Links;
