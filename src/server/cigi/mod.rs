//! CIGI 3.3 over UDP. A host's packets become commands, so recordings and followers get them like any others.

mod atmosphere;
mod axes;
mod clock;
mod collisions;
mod commands;
mod database;
mod earth;
mod entities;
mod entity;
mod environment;
mod height_query;
mod host;
mod model;
mod packet_history;
mod playback;
mod position_requests;
mod probes;
mod ray_requests;
mod request_queue;
mod sequence;
mod socket;
mod views;

pub use socket::Cigi;
