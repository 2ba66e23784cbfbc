//! The ways into a running engine from other processes: JSON lines, CIGI, and other displays.

mod cigi;
mod client;
mod clients;
mod fence;
mod follow;
mod lead;
mod line;
mod links;
mod pace;
mod server;
mod stage;
mod word;

pub use links::Links;
pub use server::Server;
