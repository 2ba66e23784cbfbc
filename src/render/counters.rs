//! Numbers that the device counts while it draws. They are read back without waiting for it.

use super::gpu::Gpu;
use std::sync::{Arc, OnceLock};
use wgpu::BufferUsages;

const BYTES: u64 = 8;

#[derive(Clone)]
pub struct Counters {
    pub buffer: wgpu::Buffer,
    copy: wgpu::Buffer,
    /// While the copy is on its way; set once it has come or failed.
    awaited: Option<Arc<OnceLock<bool>>>,
    /// The triangles that occlusion culling left out, and the pixels that had too many layers.
    pub values: [u32; 2],
}

impl Counters {
    pub fn new(gpu: &Gpu) -> Self {
        let buffer = gpu.empty_buffer("counters", BYTES, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        Self {
            buffer,
            copy: gpu.empty_buffer("counters", BYTES, BufferUsages::MAP_READ),
            awaited: None,
            values: [0; 2],
        }
    }

    pub fn is_awaited(&self) -> bool {
        self.awaited.is_some()
    }

    /// Ends a picture in which something was counted. Its numbers are passed over if earlier ones are on their way.
    pub fn send(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if self.awaited.is_none() {
            let arrival = Arc::clone(self.awaited.insert(Arc::default()));
            encoder.copy_buffer_to_buffer(&self.buffer, 0, &self.copy, 0, BYTES);
            encoder.map_buffer_on_submit(&self.copy, wgpu::MapMode::Read, .., move |it| _ = arrival.set(it.is_ok()));
        }
        encoder.clear_buffer(&self.buffer, 0, None);
    }

    /// Takes the numbers, if they have come.
    pub fn receive(&mut self) {
        if self.awaited.take_if(|arrival| arrival.get().is_some()).is_some_and(|arrival| arrival.get() == Some(&true)) {
            self.values =
                self.copy.get_mapped_range(..).map_or(self.values, |bytes| bytemuck::pod_read_unaligned(&bytes));
            self.copy.unmap();
        }
    }
}
