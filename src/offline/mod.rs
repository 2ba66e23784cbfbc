//! The renderers that run on the CPU: the ray tracer and the light baker. Nothing here names wgpu.

pub mod bake;
pub mod tracer;
