//! A planned frame.

use crate::render::assets::meshes::MeshId;
use std::ops::Range;
use vizir_formats::pipeline::Clear;

pub enum Pass {
    Render(RenderPass),
    Compute { pipeline: wgpu::ComputePipeline, group: wgpu::BindGroup, uniforms: u32, groups: [u32; 3] },
}

pub struct RenderPass {
    /// An index into the targets.
    pub target: usize,
    pub clear: Clear,
    pub draws: Vec<DrawCall>,
}

pub struct DrawCall {
    pub pipeline: wgpu::RenderPipeline,
    /// The material's.
    pub group: wgpu::BindGroup,
    /// The offset of the engine's uniforms.
    pub uniforms: u32,
    pub mesh: MeshId,
    pub range: Range<u32>,
    pub instances: Range<u32>,
    /// The x, y and side of the square drawn into, if that is not the whole target.
    pub square: Option<[u32; 3]>,
}
