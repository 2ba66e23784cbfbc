//! CIGI 3.3 over UDP. A host's packets become commands, so recordings and followers get them like any others.

mod axes;
mod earth;
mod entity;
mod fleet;
mod host;
mod playback;
mod port;
mod probe;
mod requests;
mod views;

pub use port::Cigi;
