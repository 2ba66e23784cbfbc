//! The importer's tests. Each writes a small model file and compares with an answer worked out apart from the code.

mod animation;
mod assets;
mod cameras;
mod clips;
mod coverage;
mod deformers;
mod effects;
mod fbx;
mod files;
mod finding;
mod geometry;
mod gltf;
mod levels;
mod lights;
mod limits;
mod materials;
mod obj;
mod options;
mod properties;
mod rooms;
mod saving;
mod support;
mod xrefs;
