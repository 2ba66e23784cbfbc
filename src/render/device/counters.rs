//! Counters that shaders add to during a picture. They are read back without waiting for the device.

use super::gpu::Gpu;
use bytemuck::{Pod, Zeroable};
use std::sync::{Arc, OnceLock};
use wgpu::BufferUsages;

/// The `Counters` of `counters.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct CounterValues {
    /// The triangles that the Hi-Z test culled.
    pub hidden_triangles: u32,
    /// The triangles that small-primitive culling left out. `triangles` does not count them.
    pub subpixel_triangles: u32,
    /// The pixels that had more fragments than the A-buffer keeps.
    pub overflowed_pixels: u32,
    /// The triangles of the resident instances in view, the hidden ones included.
    pub triangles: u32,
    /// The triangles of the resident instances that were drawn as occluders.
    pub prepass_triangles: u32,
    /// The pictures that the boxes of the resident instances cover, in [`COVERAGE_UNITS`].
    pub coverage: u32,
    pub hi_z_tests: u32,
}

/// The `coverage` of a whole picture. `counters.wgsl` has the same number.
pub const COVERAGE_UNITS: f32 = 16384.0;

const SIZE: u64 = size_of::<CounterValues>() as u64;

pub struct Counters {
    pub buffer: wgpu::Buffer,
    staging: wgpu::Buffer,
    /// Present while a readback is under way. The cell says whether it succeeded, once it has ended.
    readback: Option<Arc<OnceLock<bool>>>,
    /// The values of the last readback that has ended.
    pub values: CounterValues,
}

impl Counters {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            buffer: gpu.empty_buffer("counters", SIZE, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            staging: gpu.empty_buffer("counter readback", SIZE, BufferUsages::MAP_READ),
            readback: None,
            values: CounterValues::default(),
        }
    }

    pub fn is_reading(&self) -> bool {
        self.readback.is_some()
    }

    /// Ends a picture in which something was counted. Its values are skipped if earlier ones are still being read.
    pub fn start_readback(&mut self, commands: &mut wgpu::CommandEncoder) {
        if self.readback.is_none() {
            let outcome = Arc::clone(self.readback.insert(Arc::default()));
            commands.copy_buffer_to_buffer(&self.buffer, 0, &self.staging, 0, SIZE);
            commands.map_buffer_on_submit(&self.staging, wgpu::MapMode::Read, .., move |result| {
                outcome.get_or_init(|| result.is_ok());
            });
        }
        commands.clear_buffer(&self.buffer, 0, None);
    }

    /// Updates `values` if a readback has ended.
    pub fn poll(&mut self) {
        let ended = self.readback.take_if(|outcome| outcome.get().is_some());
        if ended.is_some_and(|outcome| outcome.get() == Some(&true)) {
            if let Ok(bytes) = self.staging.get_mapped_range(..) {
                self.values = bytemuck::pod_read_unaligned(&bytes);
            }
            self.staging.unmap();
        }
    }
}
