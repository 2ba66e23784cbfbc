//! Clients that send one JSON command a line, over TCP or stdio, and get one reply a line.

pub mod clients;
pub mod connection;
pub mod path_sandbox;
pub mod protocol;
