//! Draws items by a pipeline file. It knows no node type that draws, and no context by name.
//!
//! A frame has three steps. Each [`item::Source`] brings its items up to date. The planner turns the pipeline's
//! commands into passes of culled, sorted and instanced draws. Those are then encoded. Loading runs the first two steps
//! with nothing culled, so every shader is compiled, and every fault is found, before the first picture.
//!
//! All targets keep OpenGL's row order, bottom row first, so that Horde3D's shaders run unchanged. The picture is
//! turned over once, on its way out.

pub mod assets;
mod encode;
mod eye;
pub mod frame;
pub mod gpu;
pub mod item;
pub mod output;
mod plan;
pub mod shader;
mod states;
mod steps;
mod targets;
mod technique;
pub mod viewport;
