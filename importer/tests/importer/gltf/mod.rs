//! glTF. Each test builds its file, and takes its answer from the specification's formulas.

mod animation;
mod bad_input;
mod compression;
mod deformers;
mod file;
mod geometry;
mod materials;
mod opacity;
mod scene;
mod tangents;
