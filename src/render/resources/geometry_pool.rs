//! Pooled geometry: small meshes of one vertex layout share their buffers, so that one indirect call can draw them all.

use super::vertex_layout::StreamLayout;
use crate::render::device::gpu::Gpu;
use range_alloc::RangeAllocator;
use std::{
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};
use wgpu::BufferUsages;

/// The most bytes of a mesh that is pooled. A larger one is worth a call of its own, and gives its memory back.
pub const MAX_POOLED_BYTES: usize = 1 << 20;

/// The bytes of one vertex buffer, with their layout.
pub struct StreamData<'a> {
    pub layout: StreamLayout,
    pub bytes: &'a [u8],
}

/// Parallel buffers, whose elements are allocated together.
struct Arena {
    /// Each with the size of its elements.
    buffers: Vec<(wgpu::Buffer, u64)>,
    capacity: u32,
    free: RangeAllocator<u32>,
}

impl Arena {
    fn new(gpu: &Gpu, strides: impl Iterator<Item = u64>, usage: BufferUsages) -> Self {
        let capacity = 1024;
        let buffer =
            |stride| gpu.empty_buffer("geometry pool", u64::from(capacity) * stride, usage | BufferUsages::COPY_SRC);
        let buffers: Vec<_> = strides.map(|stride| (buffer(stride), stride)).collect();
        let widest = buffers.iter().map(|&(_, stride)| stride).max().unwrap_or(1);
        let limit = (gpu.device.limits().max_buffer_size / widest).min(i32::MAX as u64) as u32;
        Self { buffers, capacity, free: RangeAllocator::new(0..limit) }
    }

    /// Returns `None`, and stays as it is, if the device has no room for so many more elements.
    fn allocate(&mut self, gpu: &Gpu, count: u32) -> Option<Range<u32>> {
        let range = self.free.allocate_range(count).ok()?;
        if range.end > self.capacity {
            let capacity = range.end.max(2 * self.capacity).min(self.free.initial_range().end);
            let grow = |&(ref buffer, stride): &(_, u64)| {
                (gpu.larger_copy("geometry pool", buffer, u64::from(capacity) * stride), stride)
            };
            let Ok(buffers) = gpu.checked(|| self.buffers.iter().map(grow).collect()) else {
                self.free.free_range(range);
                return None;
            };
            self.buffers = buffers;
            self.capacity = capacity;
        }
        Some(range)
    }

    fn write(&self, gpu: &Gpu, range: &Range<u32>, contents: &[&[u8]]) {
        for ((buffer, stride), bytes) in self.buffers.iter().zip(contents) {
            gpu.queue.write_buffer(buffer, u64::from(range.start) * stride, bytes);
        }
    }
}

struct Arenas {
    vertices: Arena,
    indices: Arena,
}

/// The thread that loads a subscene adds to the pools that the running scene draws from.
pub struct GeometryPool(Mutex<Arenas>);

impl GeometryPool {
    pub fn new(gpu: &Gpu, streams: &[StreamData]) -> Self {
        Self(Mutex::new(Arenas {
            vertices: Arena::new(gpu, streams.iter().map(|stream| stream.layout.stride), BufferUsages::VERTEX),
            indices: Arena::new(gpu, [4].into_iter(), BufferUsages::INDEX),
        }))
    }

    fn lock(&self) -> MutexGuard<'_, Arenas> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns `None` if the pool is as large as the device allows. There must be vertices and indices.
    pub fn add(self: &Arc<Self>, gpu: &Gpu, streams: &[StreamData], indices: &[u32]) -> Option<PooledMesh> {
        let mut arenas = self.lock();
        let vertex_count = streams[0].bytes.len() as u64 / streams[0].layout.stride;
        let vertex_range = arenas.vertices.allocate(gpu, vertex_count as u32)?;
        let Some(index_range) = arenas.indices.allocate(gpu, indices.len() as u32) else {
            arenas.vertices.free.free_range(vertex_range);
            return None;
        };
        arenas.vertices.write(gpu, &vertex_range, &streams.iter().map(|stream| stream.bytes).collect::<Vec<_>>());
        arenas.indices.write(gpu, &index_range, &[bytemuck::cast_slice(indices)]);
        Some(PooledMesh { pool: self.clone(), vertices: vertex_range, indices: index_range })
    }
}

/// A mesh's part of a pool, which is given back when it is dropped. The pool goes with its last mesh.
pub struct PooledMesh {
    pool: Arc<GeometryPool>,
    pub vertices: Range<u32>,
    pub indices: Range<u32>,
}

impl PooledMesh {
    /// Binds the vertex buffers from slot 1 on: those of the whole pool, or from where the mesh starts. Returns the next
    /// slot. The indices are always the whole pool's, since some drivers ignore their offset in an indirect draw.
    pub fn bind(&self, pass: &mut wgpu::RenderPass, is_whole_pool: bool) -> u32 {
        let Arenas { vertices, indices } = &*self.pool.lock();
        let first_vertex = if is_whole_pool { 0 } else { u64::from(self.vertices.start) };
        for (slot, (buffer, stride)) in (1..).zip(&vertices.buffers) {
            pass.set_vertex_buffer(slot, buffer.slice(first_vertex * stride..));
        }
        pass.set_index_buffer(indices.buffers[0].0.slice(..), wgpu::IndexFormat::Uint32);
        1 + vertices.buffers.len() as u32
    }
}

impl Drop for PooledMesh {
    fn drop(&mut self) {
        let mut arenas = self.pool.lock();
        arenas.vertices.free.free_range(self.vertices.clone());
        arenas.indices.free.free_range(self.indices.clone());
    }
}
