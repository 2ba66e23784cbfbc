//! Records render passes and draw calls.

use super::{
    call::{DrawCall, DrawSource, Tile},
    frame_buffers::FrameBuffers,
    frame_data::IndirectDraw,
    targets::{TargetId, Targets},
};
use crate::render::{
    cull::compute::{ComputeCuller, CullInputs},
    device::{
        gpu::{Gpu, Variant},
        timing::TimedEncoder,
    },
    resources::meshes::Meshes,
};
use vizir_formats::pipeline::Clear;
use wgpu::{LoadOp, Operations, StoreOp, util::DeviceExt};

/// The work that a picture's passes have recorded.
#[derive(Clone, Copy, Default)]
pub struct RecordedWork {
    pub draw_calls: usize,
    /// Indices or vertices, every instance counted.
    pub indices: u64,
    /// The indices of depth prepasses, which `indices` does not count.
    pub prepass_indices: u64,
    /// The tiles of the shadow atlas that were drawn in full, and those whose static casters came from the cache.
    pub shadow_maps: usize,
    pub restored_shadow_maps: usize,
    /// The longest list of lights that a cluster has.
    pub most_cluster_lights: usize,
    /// A shader adds to the device's counters.
    pub uses_counters: bool,
}

/// Which of a target's buffers a render pass has.
#[derive(Clone, Copy)]
pub enum Attachments {
    /// `resolves` says that the samples of its colours are resolved at its end.
    All {
        clear: Clear,
        resolves: bool,
    },
    DepthOnly,
    ColorOnly,
    /// The depth to test against, which a shader can then also sample.
    ReadOnlyDepth,
    ColorAndReadOnlyDepth,
}

/// The bind groups of a run of calls, besides their materials'.
#[derive(Clone, Copy)]
pub struct PassBindings<'a> {
    pub frame: &'a wgpu::BindGroup,
    /// Bind group 2.
    pub pass: Option<&'a wgpu::BindGroup>,
}

/// Where the device finds the most draws to make. A count of 0 skips the calls without a round trip to the CPU.
#[derive(Clone, Copy)]
pub struct DrawCount<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub offset: u64,
}

/// A [`DrawCount`] that limits nothing. Lavapipe applies the count of the last indirect call that had one to all later calls that
/// have none, so those would lose their draws after a call that culling has left empty.
struct UnlimitedCount(wgpu::Buffer);

impl UnlimitedCount {
    fn new(gpu: &Gpu) -> Self {
        Self(gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some("unlimited draw count"),
            contents: &i32::MAX.to_ne_bytes(),
            usage: wgpu::BufferUsages::INDIRECT,
        }))
    }
}

/// One run of compute culling.
pub struct CullJob {
    /// Where its parameters start in the frame's `cull_data`, in bytes.
    pub parameters: u64,
    /// The Hi-Z pyramid to test against.
    pub pyramid: Option<wgpu::Buffer>,
}

pub struct PassEncoder<'a> {
    pub gpu: &'a Gpu,
    pub commands: &'a mut TimedEncoder,
    pub meshes: &'a Meshes,
    pub targets: &'a Targets,
    pub frame: &'a FrameBuffers,
    pub draws: &'a [IndirectDraw],
    /// Present if the view is GPU-driven.
    pub culler: Option<&'a ComputeCuller>,
    pub counters: &'a wgpu::Buffer,
    /// Each call draws next to nothing. Drivers compile at the first draw, and commit memory at its first use.
    pub is_warmup: bool,
    pub work: &'a mut RecordedWork,
}

impl PassEncoder<'_> {
    pub fn begin_render_pass(
        &mut self,
        label: &str,
        target: TargetId,
        attachments: Attachments,
    ) -> wgpu::RenderPass<'static> {
        use Attachments::{All, ColorOnly, DepthOnly, ReadOnlyDepth};
        let target = &self.targets[target];
        let (clear, resolves) = match attachments {
            All { clear, resolves } => (clear, resolves),
            _ => (Clear::default(), false),
        };
        let color_attachment = |(index, color)| {
            let [r, g, b, a] = clear.color;
            let multisampled: Option<&wgpu::TextureView> = target.multisampled_colors.get(index);
            let load = if clear.colors[index] { LoadOp::Clear(wgpu::Color { r, g, b, a }) } else { LoadOp::Load };
            Some(wgpu::RenderPassColorAttachment {
                view: multisampled.unwrap_or(color),
                depth_slice: None,
                resolve_target: multisampled.and(Some(color)).filter(|_| resolves),
                ops: Operations { load, store: StoreOp::Store },
            })
        };
        let colors = if matches!(attachments, DepthOnly | ReadOnlyDepth) { &[][..] } else { &target.colors };
        let color_attachments: Vec<_> = colors.iter().enumerate().map(color_attachment).collect();

        let far = f32::from(!target.format.reversed_depth);
        let load = if clear.depth { LoadOp::Clear(far) } else { LoadOp::Load };
        let depth_ops =
            matches!(attachments, All { .. } | DepthOnly).then_some(Operations { load, store: StoreOp::Store });
        let depth = target.depth.as_ref().filter(|_| !matches!(attachments, ColorOnly));
        let descriptor = wgpu::RenderPassDescriptor {
            label: Some(label),
            color_attachments: &color_attachments,
            depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        };
        self.commands.begin_render_pass(&descriptor)
    }

    /// Records queued calls, and sets only the state that differs from that of the call before. A device that cannot read
    /// `count` makes all the draws.
    pub fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass,
        calls: &[DrawCall],
        bindings: PassBindings,
        count: Option<DrawCount>,
    ) {
        let unlimited =
            self.gpu.is_software().then(|| self.gpu.cached(Variant::default(), || UnlimitedCount::new(self.gpu)));
        let count = count.or(unlimited.as_ref().map(|it| DrawCount { buffer: &it.0, offset: 0 }));
        let count = count.filter(|_| self.gpu.reads_draw_counts());
        let can_draw_indirectly = self.gpu.draws_indirectly() && !self.is_warmup;
        if self.is_warmup {
            pass.set_scissor_rect(0, 0, 0, 0);
        }
        pass.set_vertex_buffer(0, self.frame.buffers.instances.buffer.slice(..));
        let mut previous = None;
        for call in calls {
            self.set_state(pass, call, previous.replace(call), bindings);
            let is_indexed = self.meshes[call.mesh].is_indexed();
            if !can_draw_indirectly || !is_indexed {
                self.draw_directly(pass, call, is_indexed);
                continue;
            }
            let draws = &self.frame.buffers.draws.buffer;
            let start = u64::from(call.draws.start) * size_of::<IndirectDraw>() as u64;
            let length = call.draws.len() as u32;
            match count {
                Some(count) => pass.multi_draw_indexed_indirect_count(draws, start, count.buffer, count.offset, length),
                None => pass.multi_draw_indexed_indirect(draws, start, length),
            }
            self.work.draw_calls += 1;
        }
    }

    /// Records compute culling, whose output lasts until the next.
    pub fn cull(&mut self, CullJob { parameters, pyramid }: &CullJob) {
        let Some(culler) = self.culler else { return };
        let inputs = CullInputs {
            parameters: wgpu::BufferBinding {
                buffer: &self.frame.buffers.cull_data.buffer,
                offset: *parameters,
                size: None,
            },
            pyramid: pyramid.as_ref(),
            counters: self.counters,
        };
        culler.clear(self.commands);
        culler.dispatch(self.gpu, &mut self.commands.begin_compute_pass("culling"), inputs);
        self.work.uses_counters = true;
    }

    /// Records calls that draw the output of the last [`PassEncoder::cull`].
    pub fn draw_culled(&mut self, pass: &mut wgpu::RenderPass, calls: &[DrawCall], target: TargetId) {
        let (Some(culler), Some((groups, _))) = (self.culler, &self.frame.culled_groups) else { return };
        let bindings = PassBindings { frame: groups.for_target(&self.targets[target]), pass: None };
        let ComputeCuller { draws, layout, .. } = culler;
        pass.set_vertex_buffer(0, culler.instances.slice(..));
        let mut previous = None;
        for call in calls {
            let DrawSource::Culled { multi_draw, .. } = call.source else { continue };
            self.set_state(pass, call, previous.replace(call), bindings);
            let start = layout.draw_offset(call.draws.start);
            let length = call.draws.len() as u32;
            if self.is_warmup {
                pass.set_scissor_rect(0, 0, 0, 0);
                pass.draw_indexed(0..3, 0, 0..1);
            } else {
                pass.multi_draw_indexed_indirect_count(draws, start, draws, layout.count_offset(multi_draw), length);
            }
            self.work.draw_calls += 1;
        }
    }

    fn set_state(
        &self,
        pass: &mut wgpu::RenderPass,
        call: &DrawCall,
        previous: Option<&DrawCall>,
        bindings: PassBindings,
    ) {
        if previous.is_none_or(|previous| previous.pipeline != call.pipeline) {
            pass.set_pipeline(&call.pipeline);
        }
        if previous.is_none_or(|previous| previous.frame_block != call.frame_block) {
            pass.set_bind_group(0, bindings.frame, &[call.frame_block]);
            if let Some(Tile { x, y, side }) = call.viewport {
                pass.set_viewport(x as f32, y as f32, side as f32, side as f32, 0.0, 1.0);
            }
        }
        if previous.is_none_or(|previous| previous.material_group != call.material_group) {
            pass.set_bind_group(1, &call.material_group.group, &call.material_group.offsets);
        }
        if let Some(group) = bindings.pass {
            pass.set_bind_group(2, group, &[call.pass_parameters]);
        }
        let geometry = |call: &DrawCall| (call.mesh, call.source.is_whole_pool());
        if previous.map(geometry) != Some(geometry(call)) {
            self.meshes.bind(pass, call.mesh, call.source.is_whole_pool());
        }
    }

    fn draw_directly(&mut self, pass: &mut wgpu::RenderPass, call: &DrawCall, is_indexed: bool) {
        // A warm-up draws one triangle.
        let [max_draws, max_instances, max_indices] = if self.is_warmup { [1, 1, 3] } else { [u32::MAX; 3] };
        for draw in self.draws[call.draws.start as usize..call.draws.end as usize].iter().take(max_draws as usize) {
            let indices = draw.first_index..draw.first_index + draw.index_count.min(max_indices);
            let instances = draw.first_instance..draw.first_instance + draw.instance_count.min(max_instances);
            if is_indexed {
                pass.draw_indexed(indices, 0, instances);
            } else {
                pass.draw(indices, instances);
            }
            self.work.draw_calls += 1;
        }
    }

    /// Returns the indices of the queued ones among some calls, every instance counted. The device counts the others'.
    pub fn index_count(&self, calls: &[DrawCall]) -> u64 {
        let queued = calls.iter().filter(|call| call.source == DrawSource::Queued);
        let draws = queued.flat_map(|call| &self.draws[call.draws.start as usize..call.draws.end as usize]);
        draws.map(|draw| u64::from(draw.index_count) * u64::from(draw.instance_count)).sum()
    }
}
