//! CIGI 3.3 over UDP. A host's packets become commands, so recordings and followers get them like any others.

mod atmosphere;
mod axes;
mod clock;
mod database;
mod earth;
mod entity;
mod fleet;
mod host;
mod ledger;
mod playback;
mod port;
mod positions;
mod probe;
mod queue;
mod requests;
mod sequence;
mod views;

pub use port::Cigi;
