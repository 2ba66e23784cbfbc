//! Horde3D's part of the frame block: the uniforms of a light loop's current light.

use crate::render::shader::interface::{GpuMatrix, LightLoopRows};
use bytemuck::{Pod, Zeroable};

/// The start of the WGSL `Frame`, and of the GLSL `VzFrame`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LightLoopUniforms {
    /// `shadowMats`: one for each cascade.
    pub shadow_from_world: [GpuMatrix; 4],
    /// `shadowSplitDists`: the distances at which the cascades end.
    pub shadow_splits: [f32; 4],
    /// `lightPos`, with the radius in w.
    pub light_position: [f32; 4],
    /// `lightDir`, with the cosine of half the cone's angle in w.
    pub light_direction: [f32; 4],
    pub light_color: [f32; 3],
    pub shadow_map_size: f32,
    pub shadow_bias: f32,
    pub padding: [f32; 3],
}

impl From<LightLoopUniforms> for LightLoopRows {
    fn from(uniforms: LightLoopUniforms) -> Self {
        bytemuck::cast(uniforms)
    }
}
