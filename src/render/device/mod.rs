//! The graphics device, and helpers over wgpu that know nothing of scenes.

pub mod bindings;
pub mod canvas;
pub mod counters;
pub mod gpu;
pub mod instance;
mod log;
mod loss;
pub mod prefilter;
pub mod readback;
pub mod software;
pub mod states;
pub mod table;
pub mod target;
pub mod timing;
