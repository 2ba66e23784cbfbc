//! FBX. Each test writes a text file, and imports it both as it is and converted to binary.

mod animation;
mod binary;
mod cameras;
pub mod damage;
mod geometry;
pub mod materials;
mod text;
