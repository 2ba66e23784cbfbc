//! An array in a storage buffer that is changed element by element. An upload is as large as the changes.

use super::{
    bindings::{self, READ_ONLY_STORAGE, READ_WRITE_STORAGE},
    gpu::Gpu,
};
use bytemuck::{Pod, cast_slice};
use wgpu::BufferUsages;

/// The most elements that wait for an upload, which bounds the memory that a large change takes.
const MAX_PENDING: usize = 1 << 14;
/// Up to so many runs of consecutive elements are copied one by one. More are scattered by a shader, since each copy
/// costs a staging buffer and a barrier.
const MAX_COPIES: usize = 8;
const WORKGROUP_SIZE: usize = 64;

pub struct DeviceTable<T> {
    pub buffer: wgpu::Buffer,
    label: &'static str,
    /// The changes that have not been uploaded.
    indices: Vec<u32>,
    values: Vec<T>,
    scatter: Scatter,
    uploaded_bytes: usize,
}

impl<T: Pod> DeviceTable<T> {
    pub fn new(gpu: &Gpu, label: &'static str, scatter: &Scatter) -> Self {
        Self {
            buffer: gpu.empty_buffer(label, 64 * size_of::<T>() as u64, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            label,
            indices: Vec::new(),
            values: Vec::new(),
            scatter: scatter.clone(),
            uploaded_bytes: 0,
        }
    }

    /// Makes room for `length` elements, and keeps the contents. Returns false if the device cannot bind so many.
    #[must_use]
    pub fn reserve(&mut self, gpu: &Gpu, length: usize) -> bool {
        let needed = (length * size_of::<T>()) as u64;
        if needed <= self.buffer.size() {
            return true;
        }
        let Some(size) = gpu.grown_size(self.buffer.size(), needed) else { return false };
        self.buffer = gpu.larger_copy(self.label, &self.buffer, size);
        true
    }

    /// An element may be set only once between two calls of [`DeviceTable::upload`].
    #[inline]
    pub fn set(&mut self, gpu: &Gpu, index: u32, value: T) {
        self.indices.push(index);
        self.values.push(value);
        if self.indices.len() == MAX_PENDING {
            self.upload(gpu);
        }
    }

    /// What is submitted after this sees the changes.
    pub fn upload(&mut self, gpu: &Gpu) {
        let runs = self.indices.chunk_by(|index, next| index + 1 == *next);
        if runs.clone().nth(MAX_COPIES).is_some() {
            self.scatter.run(gpu, &self.buffer, &self.indices, cast_slice(&self.values));
        } else {
            let mut rest = &self.values[..];
            for run in runs {
                let values = rest.split_off(..run.len()).unwrap_or_default();
                gpu.queue.write_buffer(&self.buffer, u64::from(run[0]) * size_of::<T>() as u64, cast_slice(values));
            }
        }
        self.uploaded_bytes += size_of_val(&self.values[..]);
        self.indices.clear();
        self.values.clear();
    }

    /// Returns the size of the elements that have been uploaded since the last call.
    pub fn take_uploaded_bytes(&mut self) -> usize {
        std::mem::take(&mut self.uploaded_bytes)
    }
}

/// The compute pipeline of `scatter.wgsl`.
#[derive(Clone)]
pub struct Scatter {
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
}

impl Scatter {
    pub fn new(gpu: &Gpu, module: &wgpu::ShaderModule) -> Self {
        let layout =
            bindings::layout(gpu, "scatter", wgpu::ShaderStages::COMPUTE, &[READ_ONLY_STORAGE, READ_WRITE_STORAGE]);
        let pipeline =
            bindings::compute_pipeline(gpu, "scatter", module, &bindings::pipeline_layout(gpu, &[&layout]), None);
        let scatter = Self { layout, pipeline };
        // Drivers compile at the first dispatch, which must not be that of the first frame with movers.
        scatter.run(gpu, &gpu.empty_buffer("scatter warm-up", 4, BufferUsages::STORAGE), &[0], &[0]);
        scatter
    }

    fn run(&self, gpu: &Gpu, table: &wgpu::Buffer, indices: &[u32], words: &[u32]) {
        let header = [indices.len() as u32, (words.len() / indices.len()) as u32];
        let parts = [&header[..], indices, words];
        let changes = gpu.buffer("scattered changes", cast_slice(&parts.concat()), BufferUsages::STORAGE);
        let group =
            bindings::group(gpu, "scatter", &self.layout, [changes.as_entire_binding(), table.as_entire_binding()]);
        let mut commands = gpu.command_encoder("scatter");
        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(words.len().div_ceil(WORKGROUP_SIZE) as u32, 1, 1);
        drop(pass);
        gpu.queue.submit([commands.finish()]);
    }
}
