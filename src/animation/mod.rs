//! Animation of cameras, nodes and particles. Each pose is a function of time, never of the steps that led to it.
//! Nothing here needs a GPU.

pub mod cameras;
mod channel;
pub mod clip_cache;
pub mod clips;
pub mod mixer;
pub mod named_clips;
pub mod particles;
pub mod player;
pub mod segment;
pub mod smoothing;
pub mod tracked;
pub mod values;
