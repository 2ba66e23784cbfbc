//! The views of a scene: the picture, and the textures that cameras render to. Each has a viewport of its own, and all
//! draw from one GPU scene.

mod lights;
mod passes;
pub mod pipeline_file;
mod probe_capture;
mod render_to_texture;
pub mod view_set;
pub mod viewport;
