//! Occlusion culling on the device: a pyramid of a target's farthest depths, and the test of instances against it.

use super::{
    assets::Assets,
    frame::{self, FrameBuffers, Matrix, Uniforms},
    kernels,
    targets::Target,
};
use bytemuck::{Pod, Zeroable};
use wgpu::{BindingResource, BufferUsages};

/// The side of a cell at each level, in pixels. `occlusion.wgsl` has the same numbers.
const CELLS: [u32; 3] = [4, 16, 64];

/// The pictures that go untested after a test that did not pay.
const REST: u32 = 30;

/// What a test costs, in triangles. On a software adapter, reading 10 depths took about as long as drawing one.
pub fn cost(target: &Target) -> u64 {
    u64::from(target.size[0]) * u64::from(target.size[1]) * u64::from(target.format.samples) / 10
}

/// Spares the test in scenes that are too open for it. That changes how long a picture takes, and not what it shows.
#[derive(Default)]
pub struct Thrift {
    /// The cost of the last test, until its result is known.
    owed: Option<u64>,
    resting: u32,
}

impl Thrift {
    /// Whether to test the next picture. `hidden` is the triangles that the last test left out, once that is known.
    pub fn allows(&mut self, hidden: Option<u32>) -> bool {
        let has_failed = hidden.is_some_and(|hidden| self.owed.take().is_some_and(|cost| u64::from(hidden) < cost));
        self.resting = if has_failed { REST } else { self.resting.saturating_sub(1) };
        self.resting == 0
    }

    pub fn owe(&mut self, cost: u64) {
        self.owed = Some(cost);
    }
}

/// The fields are explained in `occlusion.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Parameters {
    clip_from_world: Matrix,
    size: [u32; 2],
    first_draw: u32,
    draws: u32,
    depth_sign: f32,
}

impl Parameters {
    pub fn new(uniforms: &Uniforms, first_draw: u32, draws: u32) -> Self {
        let Uniforms { clip_from_world, size, depth_sign, .. } = *uniforms;
        Self { clip_from_world, size: size.map(|side| side as u32), first_draw, draws, depth_sign }
    }
}

/// For one target.
pub struct Occlusion {
    layout: wgpu::BindGroupLayout,
    /// One for each level, and then the test.
    pipelines: [wgpu::ComputePipeline; 4],
    size: [u32; 2],
    depth: wgpu::TextureView,
    /// The pyramid, each form's box, and the counters.
    buffers: [wgpu::Buffer; 3],
    /// That of the forms whose boxes it has.
    revision: u64,
    /// With the generation of the frame's buffers that it binds.
    group: Option<(u32, wgpu::BindGroup)>,
}

impl Occlusion {
    pub fn new(assets: &Assets, (target, depth): (&Target, &wgpu::TextureView)) -> Self {
        let (gpu, samples) = (&assets.gpu, target.format.samples);
        let [written, read] = [false, true].map(kernels::storage);
        let kinds = [kernels::PARAMETERS, kernels::depth(samples), written, written, written, read, written];
        let cells: u32 = CELLS.iter().map(|&cell| target.size[0].div_ceil(cell) * target.size[1].div_ceil(cell)).sum();
        let layout = kernels::layout(gpu, "occlusion", wgpu::ShaderStages::COMPUTE, &kinds);
        let (module, whole) = (
            kernels::module(gpu, "occlusion", kernels::code(&["occlusion"], samples)),
            kernels::pipeline_layout(gpu, &[&layout]),
        );
        let pipelines =
            ["fine", "middle", "coarse", "test"].map(|name| kernels::compute(gpu, &module, &whole, Some(name)));
        let buffers = [
            gpu.empty_buffer("depth pyramid", 4 * u64::from(cells), BufferUsages::STORAGE),
            boxes(assets),
            assets.counters.buffer.clone(),
        ];
        Self {
            layout,
            pipelines,
            size: target.size,
            depth: depth.clone(),
            buffers,
            revision: assets.parts.revision,
            group: None,
        }
    }

    pub fn encode(
        &mut self,
        assets: &Assets,
        encoder: &mut wgpu::CommandEncoder,
        frame: &FrameBuffers,
        (parameters, draws): (u32, u32),
    ) {
        if std::mem::replace(&mut self.revision, assets.parts.revision) != assets.parts.revision {
            (self.buffers[1], self.group) = (boxes(assets), None);
        }
        self.group.take_if(|(generation, _)| *generation != frame.generation);
        let (_, group) = self.group.get_or_insert_with(|| {
            let buffers = [frame.instances(), frame.draws()]
                .into_iter()
                .chain(&self.buffers)
                .map(wgpu::Buffer::as_entire_binding);
            let resources = [frame.parameters(), BindingResource::TextureView(&self.depth)].into_iter().chain(buffers);
            (frame.generation, kernels::group(&assets.gpu, &self.layout, resources))
        });
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &*group, &[parameters]);
        let levels = CELLS.map(|cell| self.size.map(|side| side.div_ceil(8 * cell)));
        for (pipeline, [x, y]) in self.pipelines.iter().zip(levels.into_iter().chain([[draws.div_ceil(64), 1]])) {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(x, y, 1);
        }
    }
}

/// The lowest and highest corner of each form.
fn boxes(assets: &Assets) -> wgpu::Buffer {
    let count = assets.parts.forms().next_back().map_or(1, |(last, _)| last + 1);
    // A box that is inside out is never hidden.
    let mut boxes = vec![[[1.0; 4], [0.0; 4]]; count];
    for (index, bounds) in assets.parts.forms().filter_map(|(index, form)| Some((index, form.bounds?))) {
        boxes[index] = [bounds.min, bounds.max].map(|corner| frame::vector(corner, 1.0));
    }
    assets.gpu.buffer("boxes", bytemuck::cast_slice(&boxes), BufferUsages::STORAGE)
}
