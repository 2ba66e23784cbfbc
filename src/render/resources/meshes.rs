//! Vertex and index buffers on the device.

use super::{
    use_counts::UseCounts,
    vertex_layout::{Attribute, ExtraVertex, LIGHT_MAP_ATTRIBUTES, StreamLayout, Vertex, VertexLayout},
};
use crate::render::device::gpu::Gpu;
use bytemuck::{Pod, cast_slice};
use rustc_hash::FxHashMap;
use slab::Slab;
use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::Index,
    sync::{Arc, Weak},
};
use vizir_formats::geometry::Geometry;
use wgpu::BufferUsages;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshId(pub usize);

/// A vertex buffer with its layout.
pub struct VertexStream {
    pub layout: StreamLayout,
    pub buffer: wgpu::Buffer,
}

impl VertexStream {
    pub fn new<T: Pod>(gpu: &Gpu, label: &str, vertices: &[T], attributes: &[Attribute]) -> Self {
        Self {
            layout: StreamLayout { stride: size_of::<T>() as u64, attributes: attributes.into() },
            buffer: gpu.buffer(label, cast_slice(vertices), BufferUsages::VERTEX),
        }
    }
}

pub fn index_buffer(gpu: &Gpu, label: &str, indices: &[u32]) -> wgpu::Buffer {
    gpu.buffer(label, cast_slice(indices), BufferUsages::INDEX)
}

#[derive(Clone)]
pub struct GpuMesh {
    pub layout: Arc<VertexLayout>,
    /// Stands for `layout` in the keys of caches.
    pub layout_hash: u64,
    /// A buffer for each stream of `layout` but the first, which holds the frame's instances.
    pub vertex_buffers: Vec<wgpu::Buffer>,
    pub index_buffer: Option<wgpu::Buffer>,
    /// The resource name by which models share it, if they do.
    shared_name: Option<String>,
}

#[derive(Clone)]
struct SharedMesh {
    geometry: Weak<Geometry>,
    id: MeshId,
}

#[derive(Clone)]
pub struct Meshes {
    meshes: Slab<GpuMesh>,
    /// The meshes of geometries that never change, by resource name.
    shared: FxHashMap<String, SharedMesh>,
    default_attributes: wgpu::Buffer,
    /// Their users are submeshes.
    pub(super) users: UseCounts<MeshId>,
}

impl Index<MeshId> for Meshes {
    type Output = GpuMesh;

    fn index(&self, id: MeshId) -> &GpuMesh {
        &self.meshes[id.0]
    }
}

impl Meshes {
    pub fn new(gpu: &Gpu) -> Self {
        let defaults = bytemuck::bytes_of(&ExtraVertex::DEFAULT);
        Self {
            meshes: Slab::new(),
            shared: FxHashMap::default(),
            default_attributes: gpu.buffer("default attributes", defaults, BufferUsages::VERTEX),
            users: UseCounts::default(),
        }
    }

    pub fn add(&mut self, streams: Vec<VertexStream>, index_buffer: Option<wgpu::Buffer>) -> MeshId {
        let (layouts, mut vertex_buffers): (_, Vec<_>) =
            streams.into_iter().map(|stream| (stream.layout, stream.buffer)).unzip();
        vertex_buffers.push(self.default_attributes.clone());
        let layout = Arc::new(VertexLayout::new(layouts));
        let layout_hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&layout);
        self.insert(GpuMesh { layout, layout_hash, vertex_buffers, index_buffer, shared_name: None })
    }

    fn insert(&mut self, mesh: GpuMesh) -> MeshId {
        let id = MeshId(self.meshes.insert(mesh));
        self.users.track(id);
        id
    }

    pub fn add_vertices(&mut self, gpu: &Gpu, label: &str, vertices: &[Vertex], indices: &[u32]) -> MeshId {
        let stream = VertexStream::new(gpu, label, vertices, &Vertex::ATTRIBUTES);
        self.add(vec![stream], Some(index_buffer(gpu, label, indices)))
    }

    /// Replaces the [`Vertex`] stream of a mesh that is not shared.
    pub fn write_vertices(&self, gpu: &Gpu, id: MeshId, vertices: &[Vertex]) {
        gpu.queue.write_buffer(&self[id].vertex_buffers[0], 0, cast_slice(vertices));
    }

    /// Uploads a geometry. Its LODs' indices follow its own. `light_map_texels` is empty unless it has a light map. The
    /// error is the device's message.
    pub fn add_geometry(
        &mut self,
        gpu: &Gpu,
        label: &str,
        geometry: &Geometry,
        light_map_texels: &[[f32; 3]],
    ) -> Result<MeshId, String> {
        let (streams, indices) = gpu.checked(|| {
            let mut streams = vec![VertexStream::new(gpu, label, &Vertex::all_of(geometry), &Vertex::ATTRIBUTES)];
            if let Some(extras) = ExtraVertex::all_of(geometry) {
                streams.push(VertexStream::new(gpu, label, &extras, &ExtraVertex::ATTRIBUTES));
            }
            if !light_map_texels.is_empty() {
                streams.push(VertexStream::new(gpu, label, light_map_texels, &LIGHT_MAP_ATTRIBUTES));
            }
            (streams, index_buffer(gpu, label, &[&geometry.indices[..], &geometry.lod_indices].concat()))
        })?;
        Ok(self.add(streams, Some(indices)))
    }

    /// Like [`Meshes::add_geometry`] for a geometry that never changes, which all its models share.
    pub fn shared_geometry(
        &mut self,
        gpu: &Gpu,
        name: &str,
        geometry: &Arc<Geometry>,
        light_map_texels: &[[f32; 3]],
    ) -> Result<MeshId, String> {
        if let Some(shared) = self.shared.get(name).filter(|shared| shared.geometry.as_ptr() == Arc::as_ptr(geometry)) {
            return Ok(shared.id);
        }
        let id = self.add_geometry(gpu, name, geometry, light_map_texels)?;
        self.meshes[id.0].shared_name = Some(name.into());
        self.shared.insert(name.into(), SharedMesh { geometry: Arc::downgrade(geometry), id });
        Ok(id)
    }

    /// Takes over the shared meshes that it lacks. Returns their new ids by their old ones.
    pub(super) fn merge(&mut self, other: Self) -> FxHashMap<MeshId, MeshId> {
        let mut new_ids = FxHashMap::default();
        for (name, shared) in other.shared {
            if !self.shared.contains_key(&name) {
                let id = self.insert(other.meshes[shared.id.0].clone());
                new_ids.insert(shared.id, id);
                self.shared.insert(name, SharedMesh { id, ..shared });
            }
        }
        new_ids
    }

    /// Frees the meshes that no submesh uses.
    pub(super) fn collect(&mut self) {
        for id in self.users.take_unused() {
            let name = self.meshes.remove(id.0).shared_name;
            // A newer geometry may have taken the name.
            if let Some(name) = name.filter(|name| self.shared.get(name).is_some_and(|shared| shared.id == id)) {
                self.shared.remove(&name);
            }
        }
    }

    pub fn count(&self) -> usize {
        self.meshes.len()
    }
}
