//! The storage buffers of `.compute.xml` resources. All that name a resource share its buffer.

use super::{
    loader::Loader,
    use_counts::{OwnedCache, UseCounts},
};
use vizir_formats::{Result, SourceLocation, compute::ComputeBuffer};
use wgpu::BufferUsages;

#[derive(Clone)]
pub struct GpuComputeBuffer {
    pub file: ComputeBuffer,
    pub buffer: wgpu::Buffer,
}

#[derive(Clone, Default)]
pub struct ComputeBuffers(OwnedCache<String, String, GpuComputeBuffer>);

impl ComputeBuffers {
    pub fn get(&mut self, loader: &mut Loader, name: &str, referenced_at: &SourceLocation) -> Result<GpuComputeBuffer> {
        let name = name.to_owned();
        if let Some(loaded) = self.0.get(&name) {
            return Ok(loaded.clone());
        }
        let resource = loader.content.read(&name, referenced_at)?;
        let file = ComputeBuffer::read(&resource.place, &resource.bytes, &mut loader.warnings)?;
        let buffer = loader.gpu.empty_buffer(&name, file.size.into(), BufferUsages::STORAGE | BufferUsages::VERTEX);
        loader.gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&file.data));
        Ok(self.0.get_or_insert_with(name.clone(), name, || GpuComputeBuffer { file, buffer }).clone())
    }

    /// By resource name. Their users are materials and `<Compute>` nodes.
    pub fn users(&mut self) -> &mut UseCounts<String> {
        &mut self.0.owners
    }

    pub(super) fn collect(&mut self) {
        self.0.collect();
    }

    pub fn count(&self) -> usize {
        self.0.keys().len()
    }
}
