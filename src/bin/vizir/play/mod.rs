//! `vizir play`: a window with a small panel.

mod app;
mod deck;
mod flight;
mod panel;
mod screen;
mod watch;

pub use app::{has_display, run};
