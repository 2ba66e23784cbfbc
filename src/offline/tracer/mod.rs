//! The ray tracer: pictures of a world without a graphics device. It does the work of the built-in shaders itself.

mod air;
mod baked;
mod film;
mod image;
mod layers;
mod library;
mod light;
mod look;
mod stage;
mod surface;
mod views;
pub mod workload;

pub use library::Finish;
pub use stage::Moment;
pub use views::Tracer;
