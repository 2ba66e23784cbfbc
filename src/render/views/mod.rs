//! The views of a scene: the picture, the textures that cameras render to, and the reflections in either. Each has a
//! viewport of its own, and all draw from one GPU scene.

mod atmosphere;
mod lights;
mod passes;
pub mod pipeline_file;
mod probe_capture;
mod reflection_camera;
pub mod reflections;
mod render_to_texture;
pub mod view_set;
pub mod viewport;
