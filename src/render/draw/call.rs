//! One planned draw call.

use crate::render::resources::{materials::MaterialId, meshes::MeshId};
use std::ops::Range;

/// A square part of a target, in pixels.
#[derive(Clone, Copy)]
pub struct Tile {
    pub x: u32,
    pub y: u32,
    pub side: u32,
}

/// Instanced draws that share all their state, and so can be one indirect call.
#[derive(Clone)]
pub struct DrawCall {
    pub pipeline: wgpu::RenderPipeline,
    pub material: MaterialId,
    pub material_group: wgpu::BindGroup,
    pub mesh: MeshId,
    /// Its range of the frame's draws.
    pub draws: Range<u32>,
    /// The dynamic offset of its frame block.
    pub frame_block: u32,
    /// The dynamic offset for bind group 2, if its pass has one.
    pub pass_parameters: u32,
    /// `None` for the whole target.
    pub viewport: Option<Tile>,
}
