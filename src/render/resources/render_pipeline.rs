//! Creates wgpu's render pipeline for a program, a mesh and a target.

use super::vertex_layout::VertexLayout;
use crate::render::{
    device::{gpu::Gpu, states, target::AttachmentFormat},
    shader::program::{Program, ProgramKey},
};
use std::sync::Arc;
use vizir_formats::{Result, scene::Topology, shader::RenderStates};
use wgpu::{BlendOperation, TextureFormat};

/// The formats of the buffers that [`FragmentOutput::OuterLayers`] and [`FragmentOutput::InnerLayers`] go into.
pub const OUTER_LAYERS_FORMAT: TextureFormat = TextureFormat::Rg16Float;
pub const INNER_LAYERS_FORMAT: TextureFormat = TextureFormat::Rgba16Float;

/// What becomes of a draw's fragments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FragmentOutput {
    /// The fragments go into the target.
    Target,
    /// Only their depth is written, with no fragment shader.
    DepthPrepass,
    /// The fragments go into the A-buffer.
    OitCapture,
    /// At pixels that overflowed the A-buffer, the nearest go into it and the others into the target.
    OitSpill,
    /// The colours are blended into the shadow atlas's tints, where the greatest alpha is kept.
    ShadowTint,
    /// Each pixel's nearest and farthest fragment go into the transmittance map.
    OuterLayers,
    /// Those before its farthest go into that map's slabs.
    InnerLayers,
}

/// All that tells render pipelines apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    pub program: Arc<ProgramKey>,
    /// A bit for each of the shader's samplers whose texture cannot be filtered, which changes the layout.
    pub unfilterable_samplers: u128,
    pub states: RenderStates,
    pub format: AttachmentFormat,
    /// The hash of the [`VertexLayout`].
    pub vertex_layout: u64,
    pub topology: Topology,
    pub is_mirrored: bool,
    pub output: FragmentOutput,
}

/// The objects that a [`PipelineKey`] stands for.
pub struct PipelineSource<'a> {
    pub program: &'a Program,
    /// Takes the place of the program's own fragment shader.
    pub fragment_override: Option<&'a wgpu::ShaderModule>,
    pub layout: &'a wgpu::PipelineLayout,
    pub vertex_layout: &'a VertexLayout,
}

fn unweighted(operation: BlendOperation) -> wgpu::BlendComponent {
    wgpu::BlendComponent { src_factor: wgpu::BlendFactor::One, dst_factor: wgpu::BlendFactor::One, operation }
}

/// Returns a colour buffer that combines all its fragments by one operation.
fn combining(format: TextureFormat, operation: BlendOperation) -> Option<wgpu::ColorTargetState> {
    let blend = wgpu::BlendState { color: unweighted(operation), alpha: unweighted(operation) };
    Some(wgpu::ColorTargetState { blend: Some(blend), ..format.into() })
}

/// Returns the target's colour buffers, with the program's blending.
fn color_targets(key: &PipelineKey, program: &Program) -> Vec<Option<wgpu::ColorTargetState>> {
    let mut blend = states::blend(&key.states, &key.format);
    if let Some(blend) = blend.as_mut().filter(|_| key.output == FragmentOutput::ShadowTint) {
        blend.alpha = unweighted(BlendOperation::Max);
    }
    let color_target = |location: u32| {
        let is_written = program.color_outputs & 1 << location != 0;
        Some(wgpu::ColorTargetState {
            format: key.format.color,
            blend: blend.filter(|_| is_written),
            write_mask: if is_written { wgpu::ColorWrites::ALL } else { wgpu::ColorWrites::empty() },
        })
    };
    (0..key.format.color_count).map(color_target).collect()
}

pub(super) fn create(gpu: &Gpu, key: &PipelineKey, source: &PipelineSource) -> Result<wgpu::RenderPipeline> {
    let program = source.program;
    let _span =
        tracing::debug_span!("create_pipeline", shader = program.key.shader, context = program.key.context).entered();
    let [vertex, fragment] = &program.modules[..] else {
        let cause = format!("{} is a compute context, which only DoCompute can run", program.label);
        return Err(program.place.error(cause));
    };
    let streams = source.vertex_layout.bind(&program.vertex_inputs);
    let buffers: Vec<_> = streams
        .iter()
        .map(|stream| {
            Some(wgpu::VertexBufferLayout {
                array_stride: stream.stride,
                step_mode: stream.step_mode,
                attributes: &stream.attributes,
            })
        })
        .collect();
    let (targets, samples) = match key.output {
        FragmentOutput::OuterLayers => (vec![combining(OUTER_LAYERS_FORMAT, BlendOperation::Max)], 1),
        FragmentOutput::InnerLayers => {
            let operations = [BlendOperation::Max, BlendOperation::Add, BlendOperation::Add];
            (operations.map(|operation| combining(INNER_LAYERS_FORMAT, operation)).into(), 1)
        }
        _ => (color_targets(key, program), key.format.samples),
    };
    let descriptor = wgpu::RenderPipelineDescriptor {
        label: Some(&program.label),
        layout: Some(source.layout),
        vertex: wgpu::VertexState {
            module: vertex,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &buffers,
        },
        fragment: (key.output != FragmentOutput::DepthPrepass).then_some(wgpu::FragmentState {
            module: source.fragment_override.unwrap_or(fragment),
            entry_point: None,
            compilation_options: Default::default(),
            targets: &targets,
        }),
        primitive: states::primitive(&key.states, key.topology, key.is_mirrored),
        depth_stencil: states::depth(&key.states, &key.format),
        multisample: wgpu::MultisampleState {
            count: samples,
            alpha_to_coverage_enabled: key.states.alpha_to_coverage && samples > 1,
            ..Default::default()
        },
        multiview_mask: None,
        cache: None,
    };
    gpu.checked(|| gpu.device.create_render_pipeline(&descriptor)).map_err(|cause| program.error(cause))
}
