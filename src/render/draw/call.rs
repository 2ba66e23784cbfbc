//! One planned draw call.

use super::material_table::MaterialGroup;
use crate::render::resources::{materials::MaterialId, meshes::MeshId};
use std::ops::Range;

/// A square part of a target, in pixels.
#[derive(Clone, Copy)]
pub struct Tile {
    pub x: u32,
    pub y: u32,
    pub side: u32,
}

/// Where a call finds its draws and their instances.
#[derive(Clone, Copy, PartialEq)]
pub enum DrawSource {
    /// In the frame's data, from a queue.
    Queued,
    /// In the output of compute culling. With `is_whole_pool`, the draws are of any mesh that is pooled with the call's.
    Culled { multi_draw: u32, is_whole_pool: bool },
}

impl DrawSource {
    pub fn is_whole_pool(self) -> bool {
        matches!(self, Self::Culled { is_whole_pool: true, .. })
    }
}

/// Instanced draws that share all their state, and so can be one indirect call.
#[derive(Clone)]
pub struct DrawCall {
    pub pipeline: wgpu::RenderPipeline,
    pub material: MaterialId,
    pub material_group: MaterialGroup,
    pub mesh: MeshId,
    pub is_mirrored: bool,
    pub source: DrawSource,
    /// Its range of the source's draws.
    pub draws: Range<u32>,
    /// The dynamic offset of its frame block.
    pub frame_block: u32,
    /// The dynamic offset for bind group 2, if its pass has one.
    pub pass_parameters: u32,
    /// `None` for the whole target.
    pub viewport: Option<Tile>,
}
