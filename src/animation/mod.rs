//! Animation of cameras, nodes and particles. Each pose is a function of time, never of the steps that led to it.
//! Nothing here needs a GPU.

pub mod cameras;
pub mod clip_cache;
pub mod clips;
pub mod mixer;
pub mod particles;
pub mod player;
pub mod segment;
pub mod smoothing;
