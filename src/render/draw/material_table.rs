//! The material table: the uniforms of one technique's materials, as rows of shared buffers.
//!
//! Materials that have the same program and textures share a bind group, and a draw selects its row by a dynamic
//! offset. So a new value for a uniform, or a colour for one node, writes one row and makes nothing on the device.

use crate::render::{
    device::{bindings::OFFSET_ALIGNMENT, gpu::Gpu},
    resources::materials::Signature,
    shader::{blend_wrapper::CaptureShaders, program::ProgramKey},
};
use rustc_hash::FxHashMap;
use slab::Slab;
use std::{ops::Range, sync::Arc};
use wgpu::BindingResource;

/// What a binding holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Bound {
    /// These bytes of a material's row.
    Row(Range<usize>),
    Buffer(wgpu::Buffer),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

/// What the materials of one bind group have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct GroupKey {
    pub signature: Signature,
    pub program: Arc<ProgramKey>,
    /// By binding number.
    pub contents: Vec<(u32, Bound)>,
}

#[derive(Clone)]
pub struct GroupLayouts {
    pub group: wgpu::BindGroupLayout,
    pub pipeline: wgpu::PipelineLayout,
    /// Present if the pass captures the fragments.
    pub capture: Option<CaptureBinding>,
}

#[derive(Clone)]
pub struct CaptureBinding {
    pub shaders: CaptureShaders,
    pub layout: wgpu::PipelineLayout,
}

/// Bind group 1 of one material.
#[derive(Clone, PartialEq)]
pub struct MaterialGroup {
    pub group: wgpu::BindGroup,
    /// The offset of its row, once for each binding that lies there.
    pub offsets: arrayvec::ArrayVec<u32, 2>,
}

/// A material's place in the table.
#[derive(Clone, Copy)]
pub struct RowId {
    group: usize,
    row: usize,
}

struct SharedGroup {
    key: GroupKey,
    layouts: GroupLayouts,
    /// The contents of the rows, from which a larger buffer is filled.
    rows: Slab<Box<[u8]>>,
    stride: usize,
    buffer: wgpu::Buffer,
    group: wgpu::BindGroup,
}

impl SharedGroup {
    /// The error is the device's message.
    fn new(gpu: &Gpu, key: GroupKey, layouts: GroupLayouts, stride: usize, rows: usize) -> Result<Self, String> {
        gpu.checked(|| {
            let buffer = gpu.empty_buffer("material table", (rows * stride) as u64, wgpu::BufferUsages::UNIFORM);
            let entries = key.contents.iter().map(|(binding, bound)| {
                let resource = match bound {
                    Bound::Row(bytes) => BindingResource::Buffer(wgpu::BufferBinding {
                        buffer: &buffer,
                        offset: bytes.start as u64,
                        size: wgpu::BufferSize::new(bytes.len() as u64),
                    }),
                    Bound::Buffer(buffer) => buffer.as_entire_binding(),
                    Bound::Texture(view) => BindingResource::TextureView(view),
                    Bound::Sampler(sampler) => BindingResource::Sampler(sampler),
                };
                wgpu::BindGroupEntry { binding: *binding, resource }
            });
            let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(&key.program.context),
                layout: &layouts.group,
                entries: &entries.collect::<Vec<_>>(),
            });
            Self { key, layouts, rows: Slab::new(), stride, buffer, group }
        })
    }

    /// Doubles the buffer. Calls that are planned already keep the old one, which still holds their rows.
    fn grow(&mut self, gpu: &Gpu) -> Result<(), String> {
        let capacity = 2 * self.rows.len();
        let mut larger = Self::new(gpu, self.key.clone(), self.layouts.clone(), self.stride, capacity)?;
        larger.rows = std::mem::take(&mut self.rows);
        let mut contents = vec![0; larger.rows.len() * larger.stride];
        for (row, bytes) in &larger.rows {
            contents[row * larger.stride..][..bytes.len()].copy_from_slice(bytes);
        }
        gpu.queue.write_buffer(&larger.buffer, 0, &contents);
        *self = larger;
        Ok(())
    }
}

#[derive(Default)]
pub struct MaterialTable {
    groups: Slab<SharedGroup>,
    ids: FxHashMap<GroupKey, usize>,
}

impl MaterialTable {
    /// Adds a material whose uniforms are `bytes`. `layouts` is called if it is the first of its key. The error is the
    /// device's message.
    pub fn add(
        &mut self,
        gpu: &Gpu,
        key: GroupKey,
        bytes: Vec<u8>,
        layouts: impl FnOnce() -> Result<GroupLayouts, String>,
    ) -> Result<RowId, String> {
        let id = match self.ids.get(&key) {
            Some(&id) => id,
            None => {
                let stride = bytes.len().max(1).next_multiple_of(OFFSET_ALIGNMENT);
                // A row is added before the one that it replaces is removed.
                let id = self.groups.insert(SharedGroup::new(gpu, key.clone(), layouts()?, stride, 2)?);
                *self.ids.entry(key).or_insert(id)
            }
        };
        let shared = &mut self.groups[id];
        let offset = (shared.rows.vacant_key() * shared.stride) as u64;
        if offset == shared.buffer.size() {
            shared.grow(gpu)?;
        }
        gpu.queue.write_buffer(&shared.buffer, offset, &bytes);
        Ok(RowId { group: id, row: shared.rows.insert(bytes.into()) })
    }

    /// A bind group goes with its last row, and lets go of its textures.
    pub fn remove(&mut self, RowId { group, row }: RowId) {
        self.groups[group].rows.remove(row);
        if self.groups[group].rows.is_empty() {
            self.ids.remove(&self.groups.remove(group).key);
        }
    }

    pub fn layouts(&self, id: RowId) -> &GroupLayouts {
        &self.groups[id.group].layouts
    }

    pub fn group(&self, RowId { group, row }: RowId) -> MaterialGroup {
        let SharedGroup { key, stride, group, .. } = &self.groups[group];
        let in_row = key.contents.iter().filter(|(_, bound)| matches!(bound, Bound::Row(_)));
        MaterialGroup { group: group.clone(), offsets: in_row.map(|_| (row * stride) as u32).collect() }
    }
}
