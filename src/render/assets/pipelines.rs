//! wgpu's render pipelines. Each is made once, however many materials share it.

use super::meshes::Meshes;
use crate::render::{gpu::Gpu, shader::Program, states, targets::Format};
use rustc_hash::FxHashMap;
use vizir_formats::{Result, scene::Topology, shader::States};

/// All that tells render pipelines apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub program: usize,
    /// A bit for each of the shader's samplers that reads a buffer which cannot be filtered.
    pub unfilterable: u128,
    pub states: States,
    pub format: Format,
    pub vertex_layout: usize,
    pub topology: Topology,
    pub mirrored: bool,
}

#[derive(Default)]
pub struct Pipelines(FxHashMap<Key, Result<wgpu::RenderPipeline>>);

impl Pipelines {
    pub fn get(
        &mut self,
        key: Key,
        gpu: &Gpu,
        program: &Program,
        (layout, meshes): (&wgpu::PipelineLayout, &Meshes),
    ) -> Result<wgpu::RenderPipeline> {
        self.0.entry(key).or_insert_with(|| make(key, gpu, program, layout, meshes)).clone()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

fn make(
    key: Key,
    gpu: &Gpu,
    program: &Program,
    layout: &wgpu::PipelineLayout,
    meshes: &Meshes,
) -> Result<wgpu::RenderPipeline> {
    let [vertex, fragment] = &program.modules[..] else {
        return Err(program
            .place
            .error(format!("{} is a compute context, which only DoCompute can run", program.label)));
    };
    let streams = meshes.connect(key.vertex_layout, &program.inputs);
    let buffers: Vec<_> = streams
        .iter()
        .map(|(stride, attributes)| {
            Some(wgpu::VertexBufferLayout {
                array_stride: *stride,
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes,
            })
        })
        .collect();
    let target = |location: u32| {
        let is_written = program.outputs & 1 << location != 0;
        let write_mask = if is_written { wgpu::ColorWrites::ALL } else { wgpu::ColorWrites::empty() };
        Some(wgpu::ColorTargetState {
            format: key.format.color,
            blend: states::blend(&key.states).filter(|_| is_written),
            write_mask,
        })
    };
    let targets: Vec<_> = (0..key.format.colors).map(target).collect();
    let descriptor = wgpu::RenderPipelineDescriptor {
        label: Some(&program.label),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module: vertex,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module: fragment,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &targets,
        }),
        primitive: states::primitive(&key.states, key.topology, key.mirrored),
        depth_stencil: states::depth(&key.states, &key.format),
        multisample: wgpu::MultisampleState {
            count: key.format.samples,
            alpha_to_coverage_enabled: key.states.alpha_to_coverage && key.format.samples > 1,
            ..Default::default()
        },
        multiview_mask: None,
        cache: None,
    };
    gpu.checked(|| gpu.device.create_render_pipeline(&descriptor)).map_err(|cause| program.error(cause))
}
