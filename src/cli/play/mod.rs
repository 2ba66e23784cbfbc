//! `vizir play`: a window that plays a scene or a recording, with panels to look into it.

mod app;
mod events;
mod file_watcher;
pub mod free_camera;
mod node_tree;
mod panel;
pub mod panel_window;
mod picture;
mod playback_controls;
mod reloader;
mod selection;
mod transport;
mod viewer;
mod weather;

pub use app::run;
