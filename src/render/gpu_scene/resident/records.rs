//! The elements of the resident scene's tables. `shaders/cull/scene.wgsl` declares the same types, and explains them.

use crate::render::shader::interface::Row;
use bytemuck::{Pod, Zeroable};

/// A bit of [`InstanceRecord::scale_and_max_lod`].
pub const IS_MOVING: u32 = 1 << 15;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceRecord {
    pub world: [Row; 3],
    pub metres: [i32; 3],
    pub node: u32,
    pub first_row: u32,
    pub bucket: u32,
    pub slot: u32,
    pub scale_and_max_lod: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ClusterRecord {
    pub metres: [i32; 3],
    pub members: u32,
    pub fraction: [f32; 3],
    pub triangles: u32,
    pub half: [f32; 3],
    pub least_triangles: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BucketRecord {
    pub centre: [f32; 3],
    pub first_lod: u32,
    pub half: [f32; 3],
    pub multi_draw: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LodRecord {
    pub base_vertex: u32,
    pub first_index: u32,
    pub index_count: u32,
    pub error: f32,
    pub textured_error: f32,
    pub first_bit: u32,
    pub bit_count: u32,
    pub multi_draw: u32,
    pub first_draw: u32,
}
