//! The scene graph and the files behind it. Nothing here needs a GPU.
//!
//! Space is right-handed, +Y up, in metres. World transforms are double precision.

pub mod bounds;
pub mod content;
pub mod fetch;
pub mod graph;
pub mod load;
pub mod material;
pub mod open;
pub mod view;
