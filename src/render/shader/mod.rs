//! Compiles the contexts of `.shader` files to programs on the device. Errors name the author's own file and line.

#[cfg(test)]
mod back_end_tests;
pub mod blend_wrapper;
#[cfg(test)]
mod builtin_tests;
pub mod code;
pub mod fade;
pub mod interface;
pub mod internal;
mod ir;
pub mod material_inputs;
pub mod oit_capture;
pub mod program;
pub mod reflect;
pub mod transmittance_capture;
mod wgsl;
