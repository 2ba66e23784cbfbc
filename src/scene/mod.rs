//! The scene graph and the files behind it. Nothing here needs a GPU.
//!
//! Space is right-handed, +Y up, in metres. World transforms are double precision.

pub mod bakes;
pub mod change_log;
pub mod cpu_skinning;
mod declaration;
pub mod delta;
pub mod emission;
pub mod environment;
mod geometries;
pub mod graph;
pub mod graph_snapshot;
mod light_points;
pub mod lights;
pub mod load;
pub mod material_overrides;
mod material_users;
mod materials;
pub mod motion;
pub mod motion_log;
mod names;
mod naming;
mod node;
pub mod node_state;
mod node_values;
pub mod open;
pub mod outputs;
mod paths;
pub mod pose;
pub mod prefetch;
pub mod procedural;
pub mod ray;
pub mod reflection_probes;
pub mod reflectors;
pub mod removal;
pub mod rigging;
pub mod rooms;
mod serial_index;
pub mod serial_set;
pub mod skeleton;
mod sky;
pub mod solid;
pub mod staging;
mod template;
pub mod view;
pub mod world;
mod world_transforms;
