//! Culls the [resident scene](crate::render::gpu_scene::resident) for one view in compute shaders, into indirect draws.
//!
//! | Kernel | A thread for each | Does |
//! |---|---|---|
//! | `cull_clusters` | Cluster | Frustum, small-primitive, portal and Hi-Z tests |
//! | `cull_instances` | Member of a visible cluster | The same tests and LOD selection; sets a visibility bit |
//! | `rank_words`, `rank_blocks` | Block of bits | A prefix sum of the bits |
//! | `write_draws` | LOD of a bucket | Compacts the draws that have instances |
//! | `write_instances` | Member of a visible cluster | Compacts the instances, relative to the eye |
//!
//! There is a bit for each LOD of each instance, and the bits are in draw order. So the output is sorted with no sort,
//! and unlike that of an atomic append it is the same in every run, which matters where surfaces tie in depth.
//!
//! All views share the output. Each is culled just before the render pass that draws it.

use super::lod::{GpuLodSelector, LodSelector, ShadowLod};
use crate::{
    model::bounds::Frustum,
    render::{
        device::{
            bindings::{self, READ_ONLY_STORAGE, READ_WRITE_STORAGE},
            gpu::{Gpu, Variant},
            target::{MAX_PATTERN_SAMPLES, sample_pattern},
        },
        gpu_scene::{instance_set::CLUSTER_SIZE, resident::ResidentScene, split_position::SplitPosition},
        shader::{
            interface::{FrameUniforms, GpuInstance, GpuMatrix, Row},
            internal,
        },
    },
};
use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use std::sync::Arc;
use wgpu::{BindingResource, BindingType, Buffer, BufferUsages, util::DrawIndexedIndirectArgs};

/// The kernels' source files.
pub const SOURCES: &[&str] = &["passes/counters", "cull/scene", "cull/hi_z_test", "cull/cull", "cull/compact"];

/// The bits that one thread of `rank_words` goes through.
const BLOCK_BITS: u32 = 32 * 32;
/// The clusters of a workgroup of `cull_instances`.
const CLUSTERS_PER_WORKGROUP: u32 = 4;

/// The flags of a multi-draw in one view.
pub mod flags {
    /// Its instances of each [mobility](crate::render::gpu_scene::mobility) are drawn.
    pub const DRAWS_STATIC: u32 = 1;
    pub const DRAWS_MOVING: u32 = 32;
    /// Its LODs go by their errors with texture coordinates counted.
    pub const IS_TEXTURED: u32 = 2;
    pub const HIDDEN_BY_WALLS: u32 = 4;
    pub const HIDDEN_BY_HI_Z: u32 = 8;
    /// It draws nothing at a sample that is outside its box.
    pub const NEEDS_A_SAMPLE: u32 = 16;
}

/// The `Parameters` of `cull/scene.wgsl`, which explains them, up to their `view_data`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CullParameters {
    pub clip_from_world: GpuMatrix,
    pub frustum: [Row; 6],
    pub receiver_frustum: [Row; 6],
    pub camera_lod: GpuLodSelector,
    pub light_lod: GpuLodSelector,
    pub sample_offsets: [[f32; 2]; MAX_PATTERN_SAMPLES],
    pub origin_metres: [i32; 3],
    pub receiver_distance: f32,
    pub origin_fraction: [f32; 3],
    pub depth_sign: f32,
    pub size: [u32; 2],
    pub common_flags: u32,
    pub window_area: f32,
    pub occluder_coverage_per_triangle: f32,
    pub occluder_coverage: f32,
    pub sample_count: u32,
    pub layout: ScratchLayout,
}

/// A view to cull.
#[derive(Clone, Copy)]
pub struct CullView<'a> {
    pub frustum: &'a Frustum,
    /// The uniforms that the view is drawn with.
    pub uniforms: &'a FrameUniforms,
    /// The target's samples a pixel.
    pub samples: u32,
    /// What shaders see as 0, 0, 0.
    pub origin: DVec3,
    pub lod: &'a LodSelector,
    /// Given for a shadow map's view.
    pub shadow_lod: Option<&'a ShadowLod>,
}

impl CullParameters {
    /// Returns the parameters for frustum culling and LOD selection. The flags are still to be set.
    pub fn new(
        CullView { frustum, uniforms, samples, origin, lod, shadow_lod }: CullView,
        layout: ScratchLayout,
    ) -> Self {
        let split_origin = SplitPosition::from(origin);
        let mut parameters = Self {
            clip_from_world: uniforms.clip_from_world,
            frustum: frustum.planes_from(origin),
            camera_lod: lod.to_gpu(origin),
            origin_metres: split_origin.metres.into(),
            origin_fraction: split_origin.fraction.into(),
            receiver_distance: -1.0,
            depth_sign: uniforms.depth_sign,
            size: uniforms.size.map(|side| side as u32),
            sample_count: sample_pattern(samples).len() as u32,
            layout,
            ..Self::zeroed()
        };
        for (slot, offset) in parameters.sample_offsets.iter_mut().zip(sample_pattern(samples)) {
            *slot = offset.into();
        }
        if let Some(ShadowLod { light, camera_frustum, max_distance }) = shadow_lod {
            parameters.light_lod = light.to_gpu(origin);
            parameters.receiver_frustum = camera_frustum.planes_from(origin);
            parameters.receiver_distance = max_distance.min(f32::MAX);
        }
        parameters
    }
}

/// The sizes of a resident scene, and where the parts of the scratch buffer start, in words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ScratchLayout {
    pub cluster_count: u32,
    pub draw_count: u32,
    pub multi_draw_count: u32,
    pub first_draw_bit: u32,
    pub block_count: u32,
    pub visible_cluster_count: u32,
    pub word_ranks: u32,
    pub block_ranks: u32,
    pub visible_clusters: u32,
    pub instance_bits: u32,
}

impl ScratchLayout {
    fn new(scene: &ResidentScene) -> Self {
        let size = scene.draw_table.size;
        let block_count = (size.bits + size.draws) / BLOCK_BITS + 1;
        let words = block_count * (BLOCK_BITS / 32);
        let block_ranks = 2 * words + 1;
        Self {
            cluster_count: scene.cluster_count,
            draw_count: size.draws,
            multi_draw_count: size.multi_draws,
            first_draw_bit: size.bits,
            block_count,
            visible_cluster_count: words,
            word_ranks: words + 1,
            block_ranks,
            visible_clusters: block_ranks + block_count,
            instance_bits: block_ranks + block_count + 2 * scene.cluster_count,
        }
    }

    /// Returns the offset of a multi-draw's count in the buffer of draws.
    pub fn count_offset(&self, multi_draw: u32) -> u64 {
        4 * u64::from(multi_draw)
    }

    pub fn draw_offset(&self, draw: u32) -> u64 {
        self.count_offset(self.multi_draw_count) + u64::from(draw) * size_of::<DrawIndexedIndirectArgs>() as u64
    }
}

struct Kernels {
    view_layout: wgpu::BindGroupLayout,
    /// The layouts of [`StageGroups`].
    cluster_layout: wgpu::BindGroupLayout,
    instance_layout: wgpu::BindGroupLayout,
    compact_layout: wgpu::BindGroupLayout,
    cull_clusters: wgpu::ComputePipeline,
    cull_instances: wgpu::ComputePipeline,
    rank_words: wgpu::ComputePipeline,
    rank_blocks: wgpu::ComputePipeline,
    write_draws: wgpu::ComputePipeline,
    write_instances: wgpu::ComputePipeline,
}

impl Kernels {
    fn new(gpu: &Gpu) -> Self {
        const READ: BindingType = READ_ONLY_STORAGE;
        const WRITE: BindingType = READ_WRITE_STORAGE;
        let layout = |types: &[_]| bindings::layout(gpu, "culling", wgpu::ShaderStages::COMPUTE, types);
        let view_layout = layout(&[READ, READ, WRITE, WRITE]);
        let cluster_layout = layout(&[READ, WRITE]);
        let instance_layout = layout(&[READ, READ, READ]);
        let compact_layout = layout(&[READ, READ, WRITE, WRITE]);
        let module = internal::compile(gpu, "culling", &internal::source(SOURCES, 1));
        let kernel = |name, stage_layout| {
            let layout = bindings::pipeline_layout(gpu, &[&view_layout, stage_layout]);
            bindings::compute_pipeline(gpu, name, &module, &layout, Some(name))
        };
        Self {
            cull_clusters: kernel("cull_clusters", &cluster_layout),
            cull_instances: kernel("cull_instances", &instance_layout),
            rank_words: kernel("rank_words", &compact_layout),
            rank_blocks: kernel("rank_blocks", &compact_layout),
            write_draws: kernel("write_draws", &compact_layout),
            write_instances: kernel("write_instances", &compact_layout),
            view_layout,
            cluster_layout,
            instance_layout,
            compact_layout,
        }
    }
}

/// Bind group 1 of each stage.
struct StageGroups {
    /// The buffers that they hold.
    buffers: [Buffer; 6],
    clusters: wgpu::BindGroup,
    instances: wgpu::BindGroup,
    compact: wgpu::BindGroup,
}

/// The resources of one run of the kernels.
pub struct CullInputs<'a> {
    /// The [`CullParameters`], and what follows them.
    pub parameters: wgpu::BufferBinding<'a>,
    pub pyramid: Option<&'a Buffer>,
    pub counters: &'a Buffer,
}

/// The kernels, with the buffers that they write.
pub struct ComputeCuller {
    kernels: Arc<Kernels>,
    pub layout: ScratchLayout,
    scratch: Buffer,
    member_dispatch: Buffer,
    /// What shaders get as `instances`.
    pub instances: Buffer,
    /// The count of each multi-draw, and then the draws.
    pub draws: Buffer,
    /// `None` before the first [`ComputeCuller::prepare`].
    groups: Option<StageGroups>,
}

impl ComputeCuller {
    /// Returns `None` for a device that cannot take draws and their number from a buffer. Without the number, every
    /// LOD of every bucket would be a draw, and on Metal wgpu makes each of those on the CPU.
    pub fn new(gpu: &Gpu) -> Option<Self> {
        let buffer = |label, usage| gpu.empty_buffer(label, 1024, BufferUsages::STORAGE | usage);
        (gpu.draws_indirectly() && gpu.reads_draw_counts()).then(|| Self {
            kernels: gpu.cached(Variant::default(), || Kernels::new(gpu)),
            layout: ScratchLayout::zeroed(),
            scratch: buffer("culling scratch", BufferUsages::empty()),
            member_dispatch: buffer("culling dispatch", BufferUsages::INDIRECT),
            instances: buffer("culled instances", BufferUsages::VERTEX),
            draws: buffer("culled draws", BufferUsages::INDIRECT),
            groups: None,
        })
    }

    /// Sizes the buffers for all of a scene being in view. Returns `None` if it is too large for the device.
    pub fn prepare(&mut self, gpu: &Gpu, scene: &ResidentScene) -> Option<()> {
        self.layout = ScratchLayout::new(scene);
        let members = u64::from(scene.cluster_count) * CLUSTER_SIZE as u64;
        let workgroups = scene.cluster_count.div_ceil(CLUSTERS_PER_WORKGROUP).max(self.layout.draw_count.div_ceil(256));
        if workgroups > gpu.device.limits().max_compute_workgroups_per_dimension {
            return None;
        }
        for (buffer, label, needed) in [
            (&mut self.scratch, "culling scratch", 4 * (u64::from(self.layout.instance_bits) + members)),
            (&mut self.instances, "culled instances", members * size_of::<GpuInstance>() as u64),
            (&mut self.draws, "culled draws", self.layout.draw_offset(self.layout.draw_count)),
        ] {
            if needed > buffer.size() {
                *buffer = gpu.empty_buffer(label, gpu.grown_size(buffer.size(), needed)?, buffer.usage());
            }
        }

        let records = &scene.instance_table.buffer;
        let clusters = &scene.cluster_table.buffer;
        let lods = &scene.draw_table.lod_table.buffer;
        let buckets = &scene.draw_table.bucket_table.buffer;
        let buffers = [records, clusters, lods, buckets, &self.instances, &self.draws];
        if self.groups.as_ref().is_none_or(|groups| groups.buffers.each_ref() != buffers) {
            let group = |layout, buffers: &[&Buffer]| {
                bindings::group(gpu, "culling", layout, buffers.iter().map(|buffer| buffer.as_entire_binding()))
            };
            self.groups = Some(StageGroups {
                buffers: buffers.map(Buffer::clone),
                clusters: group(&self.kernels.cluster_layout, &[clusters, &self.member_dispatch]),
                instances: group(&self.kernels.instance_layout, &[records, lods, buckets]),
                compact: group(&self.kernels.compact_layout, &[records, lods, &self.instances, &self.draws]),
            });
        }
        Some(())
    }

    /// Clears what the kernels add to. It must come just before the compute pass of [`ComputeCuller::dispatch`].
    pub fn clear(&self, commands: &mut wgpu::CommandEncoder) {
        commands.clear_buffer(&self.scratch, 0, Some(4 * u64::from(self.layout.word_ranks)));
        commands.clear_buffer(&self.member_dispatch, 0, None);
        commands.clear_buffer(&self.draws, 0, Some(self.layout.draw_offset(0)));
    }

    pub fn dispatch(&self, gpu: &Gpu, pass: &mut wgpu::ComputePass, inputs: CullInputs) {
        let Self { kernels, layout, groups: Some(groups), .. } = self else { return };
        let resources: [BindingResource; 4] = [
            BindingResource::Buffer(inputs.parameters.clone()),
            inputs.pyramid.unwrap_or(inputs.parameters.buffer).as_entire_binding(),
            self.scratch.as_entire_binding(),
            inputs.counters.as_entire_binding(),
        ];
        let view_group = bindings::group(gpu, "culling", &kernels.view_layout, resources);
        pass.set_bind_group(0, &view_group, &[]);

        pass.set_bind_group(1, &groups.clusters, &[]);
        pass.set_pipeline(&kernels.cull_clusters);
        pass.dispatch_workgroups(layout.cluster_count.div_ceil(64), 1, 1);

        pass.set_bind_group(1, &groups.instances, &[]);
        pass.set_pipeline(&kernels.cull_instances);
        pass.dispatch_workgroups_indirect(&self.member_dispatch, 0);

        pass.set_bind_group(1, &groups.compact, &[]);
        pass.set_pipeline(&kernels.rank_words);
        pass.dispatch_workgroups(layout.block_count.div_ceil(64), 1, 1);
        pass.set_pipeline(&kernels.rank_blocks);
        pass.dispatch_workgroups(1, 1, 1);
        pass.set_pipeline(&kernels.write_draws);
        pass.dispatch_workgroups(layout.draw_count.div_ceil(256), 1, 1);
        pass.set_pipeline(&kernels.write_instances);
        pass.dispatch_workgroups_indirect(&self.member_dispatch, 0);
    }
}
