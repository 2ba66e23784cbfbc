//! Bind group 2 of a pass that reads its target's depth, as `scene_depth.wgsl` and `transmittance.wgsl` declare it.

use super::encoder::PassEncoder;
use crate::render::device::{
    bindings,
    gpu::{Gpu, Variant, texture_2d},
    target::RenderTarget,
};
use wgpu::{BindingResource, TextureFormat, TextureUsages, TextureView};

/// The textures of a transmittance map.
const MAP_TEXTURES: usize = 4;

/// `samples` are those of the target.
pub fn layout(gpu: &Gpu, samples: u32) -> wgpu::BindGroupLayout {
    let own = [bindings::DYNAMIC_UNIFORM, bindings::depth_buffer(samples)];
    let types = [&own[..], &[bindings::depth_buffer(1); MAP_TEXTURES]].concat();
    bindings::layout(gpu, "scene depth", wgpu::ShaderStages::VERTEX_FRAGMENT, &types)
}

/// One texel of zeros, which a shader reads as a map with no layers.
struct EmptyMap(TextureView);

impl EmptyMap {
    fn new(gpu: &Gpu) -> Self {
        let descriptor = texture_2d("no layers", [1, 1], TextureFormat::Rgba16Float, TextureUsages::TEXTURE_BINDING);
        Self(gpu.device.create_texture(&descriptor).create_view(&Default::default()))
    }
}

/// `map` has those of a transmittance map's textures that are drawn by now. Returns `None` if the target has no depth.
pub fn group(encoder: &PassEncoder, target: &RenderTarget, map: &[TextureView]) -> Option<wgpu::BindGroup> {
    let gpu = encoder.gpu;
    let empty = gpu.cached(Variant::default(), || EmptyMap::new(gpu));
    let map = map.iter().chain(std::iter::repeat(&empty.0)).take(MAP_TEXTURES);
    let textures = [target.depth.as_ref()?].into_iter().chain(map).map(BindingResource::TextureView);
    let resources = [encoder.frame.buffers.pass_parameters()].into_iter().chain(textures);
    Some(bindings::group(gpu, "scene depth", &layout(gpu, target.format.samples), resources))
}
