//! Draws items by a pipeline file. It knows no node type that draws, and no context by name.
//!
//! A frame has three steps. Each [`source::Source`] brings its items up to date. The planner turns the pipeline's
//! commands into passes of culled, sorted and instanced draws. Those are then encoded. Loading runs them with nothing
//! culled and no pixel drawn, so every shader is compiled, and every fault is found, before the first picture.
//!
//! All targets keep OpenGL's row order, bottom row first, so that Horde3D's shaders run unchanged. The picture is
//! turned over once, on its way out.

pub mod assets;
mod counters;
pub mod crowd;
mod encode;
pub mod frame;
pub mod gpu;
pub mod item;
mod kernels;
mod layers;
mod occlusion;
pub mod output;
pub mod plan;
pub mod shader;
pub mod source;
mod states;
mod steps;
mod targets;
mod technique;
pub mod viewport;
mod wear;
