//! `vizir play`: a window with a small panel.

mod app;
mod file_watcher;
pub mod free_camera;
mod panel;
pub mod panel_window;
mod reloader;
mod transport;

pub use app::run;
