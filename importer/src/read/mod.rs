//! From a file on disk to elements and numbers. Nothing here knows what a mesh or a camera is.

pub mod document;
pub mod input;
pub mod numbers;
mod parse;
pub mod source;
