//! What an [`Engine`](crate::Engine) is told and what it answers, as plain data. JSON is one spelling of them.

mod message;
mod reply;
pub mod request;

pub use message::Command;
pub use reply::Reply;
