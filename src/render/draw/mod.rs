//! What passes are made of.
//!
//! A pass culls instances, puts those that its [technique](technique::Technique) draws into a [queue], and has
//! [batching] join that into instanced draws. These go into the frame's [plan], which the [encoder] then records.
//! Resident instances skip the queue: the device culls them into [indirect] draws.

pub mod batching;
pub mod call;
pub mod clusters;
pub mod context;
pub mod conventions;
pub mod depth_inputs;
pub mod encoder;
pub mod frame_buffers;
pub mod frame_data;
pub mod indirect;
pub mod lighting;
pub mod material_binding;
pub mod material_table;
pub mod plan;
pub mod queue;
pub mod reflection;
pub mod targets;
pub mod technique;
