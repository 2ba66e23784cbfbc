//! The contents of one view's buffers, as planning collects them on the CPU.

use crate::render::{
    device::bindings::OFFSET_ALIGNMENT,
    shader::interface::{self, FrameBlock, GpuInstance, GpuLight, GpuShadowLayer, Row},
};
use bytemuck::{Pod, Zeroable};
use glam::DAffine3;

/// The size of an element of [`FrameData::pass_parameters`].
pub const PASS_PARAMETERS_SIZE: usize = OFFSET_ALIGNMENT;

/// The arguments of an indexed indirect draw. For a mesh without indices, the indices are vertices.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct IndirectDraw {
    pub index_count: u32,
    pub instance_count: u32,
    pub first_index: u32,
    pub base_vertex: i32,
    pub first_instance: u32,
}

#[derive(Default)]
pub struct FrameData {
    pub blocks: Vec<FrameBlock>,
    pub instances: Vec<GpuInstance>,
    pub rows: Vec<Row>,
    pub lights: Vec<GpuLight>,
    /// The lists of lights of each tile of the picture, and of its [clusters](super::clusters).
    pub light_tiles: Vec<u32>,
    /// The length of the longest list of a cluster.
    pub most_cluster_lights: usize,
    pub shadow_layers: Vec<GpuShadowLayer>,
    pub draws: Vec<IndirectDraw>,
    /// The parameters of each run of compute culling.
    pub cull_data: Vec<u8>,
    /// The uniforms of the engine's own shaders.
    pub pass_parameters: Vec<u8>,
}

impl FrameData {
    /// Starts a view, and keeps the memory.
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.instances.clear();
        self.lights.clear();
        self.light_tiles.clear();
        self.shadow_layers.clear();
        self.draws.clear();
        self.cull_data.clear();
        self.pass_parameters.clear();
        self.rows.clear();
        self.rows.extend(interface::affine_rows(&DAffine3::IDENTITY));
    }

    /// Adds the uniforms of a run of draws, and returns their dynamic offset.
    pub fn add_block(&mut self, block: FrameBlock) -> u32 {
        self.blocks.push(block);
        ((self.blocks.len() - 1) * size_of::<FrameBlock>()) as u32
    }

    /// Adds the parameters of a run of compute culling, and returns their offset in bytes.
    pub fn add_cull_data(&mut self, parameters: impl Pod, view_data: &[u32]) -> u64 {
        let offset = self.cull_data.len();
        self.cull_data.extend(bytemuck::bytes_of(&parameters));
        self.cull_data.extend(bytemuck::cast_slice::<_, u8>(view_data));
        self.cull_data.resize(self.cull_data.len().next_multiple_of(OFFSET_ALIGNMENT), 0);
        offset as u64
    }

    /// Adds the uniforms of one of the engine's own shaders, and returns their dynamic offset.
    pub fn add_pass_parameters(&mut self, parameters: impl Pod) -> u32 {
        let offset = self.pass_parameters.len();
        self.pass_parameters.extend(bytemuck::bytes_of(&parameters));
        self.pass_parameters.resize(offset + PASS_PARAMETERS_SIZE, 0);
        offset as u32
    }
}
