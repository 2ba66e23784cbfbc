//! The one way in for everything outside: a [`Command`], run by an [`Engine`].

mod clips;
mod engine;
mod message;

pub use engine::Engine;
pub use message::{Command, Reply};
