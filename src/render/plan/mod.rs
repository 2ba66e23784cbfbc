//! Turns a pipeline's steps and a view into passes of draws. It records nothing on the device.

mod batches;
mod light_loops;
pub mod lighting;
pub mod pass;
mod planner;
mod shadows;
pub mod shapes;
mod stages;

pub use planner::Planner;
pub use stages::run;
