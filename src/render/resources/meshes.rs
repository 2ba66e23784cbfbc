//! Vertex and index buffers on the device.

use super::{
    geometry_pool::{GeometryPool, MAX_POOLED_BYTES, PooledMesh, StreamData},
    use_counts::UseCounts,
    vertex_layout::{
        Attribute, DefaultVertex, ExtraVertex, FurtherInfluenceRange, LIGHT_MAP_ATTRIBUTES, SkinVertex, StreamLayout,
        Vertex, VertexLayout,
    },
};
use crate::{model::mesh::is_deformable, render::device::gpu::Gpu};
use bytemuck::{Pod, cast_slice};
use rustc_hash::FxHashMap;
use slab::Slab;
use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::Index,
    sync::{Arc, Mutex, PoisonError, Weak},
};
use vizir_formats::geometry::Geometry;
use wgpu::BufferUsages;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshId(pub usize);

/// The hash of the vertex layout that a pool is for, and so the same on every replica.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PoolId(u64);

/// A vertex buffer with its layout.
pub struct VertexStream {
    pub layout: StreamLayout,
    pub buffer: wgpu::Buffer,
}

impl VertexStream {
    pub fn new<T: Pod>(gpu: &Gpu, label: &str, vertices: &[T], attributes: &[Attribute]) -> Self {
        Self::upload(gpu, label, stream_data(vertices, attributes))
    }

    fn upload(gpu: &Gpu, label: &str, StreamData { layout, bytes }: StreamData) -> Self {
        Self { layout, buffer: gpu.buffer(label, bytes, BufferUsages::VERTEX) }
    }
}

fn stream_data<'a, T: Pod>(vertices: &'a [T], attributes: &[Attribute]) -> StreamData<'a> {
    let layout = StreamLayout { stride: size_of::<T>() as u64, attributes: attributes.into() };
    StreamData { layout, bytes: cast_slice(vertices) }
}

fn hash(layout: &VertexLayout) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(layout)
}

pub fn index_buffer(gpu: &Gpu, label: &str, indices: &[u32]) -> wgpu::Buffer {
    gpu.buffer(label, cast_slice(indices), BufferUsages::INDEX)
}

#[derive(Clone)]
pub struct GpuMesh {
    pub layout: Arc<VertexLayout>,
    /// Stands for `layout` in the keys of caches.
    pub layout_hash: u64,
    storage: Storage,
    /// The resource name by which models share it, if they do.
    shared_name: Option<String>,
}

/// Where a mesh's vertices and indices are.
#[derive(Clone)]
enum Storage {
    Own { vertex_buffers: Vec<wgpu::Buffer>, index_buffer: Option<wgpu::Buffer> },
    Pooled(Arc<PooledMesh>),
}

impl GpuMesh {
    pub fn is_indexed(&self) -> bool {
        !matches!(self.storage, Storage::Own { index_buffer: None, .. })
    }

    pub fn pool(&self) -> Option<PoolId> {
        matches!(self.storage, Storage::Pooled(_)).then_some(PoolId(self.layout_hash))
    }

    /// Returns where it starts in the index buffer that is bound for it.
    #[inline]
    pub fn first_index(&self) -> u32 {
        if let Storage::Pooled(own) = &self.storage { own.indices.start } else { 0 }
    }

    /// Returns where it starts in the vertex buffers of its whole pool.
    pub fn base_vertex(&self) -> u32 {
        if let Storage::Pooled(own) = &self.storage { own.vertices.start } else { 0 }
    }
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
    /// A fork shares these.
    pools: Arc<Mutex<FxHashMap<PoolId, Weak<GeometryPool>>>>,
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
        let defaults = bytemuck::bytes_of(&DefaultVertex::VALUES);
        Self {
            meshes: Slab::new(),
            shared: FxHashMap::default(),
            pools: Arc::default(),
            default_attributes: gpu.buffer("default attributes", defaults, BufferUsages::VERTEX),
            users: UseCounts::default(),
        }
    }

    pub fn add(&mut self, streams: Vec<VertexStream>, index_buffer: Option<wgpu::Buffer>) -> MeshId {
        let (layouts, vertex_buffers) = streams.into_iter().map(|stream| (stream.layout, stream.buffer)).unzip();
        self.add_stored(VertexLayout::new(layouts), Storage::Own { vertex_buffers, index_buffer })
    }

    fn add_stored(&mut self, layout: VertexLayout, storage: Storage) -> MeshId {
        self.insert(GpuMesh { layout_hash: hash(&layout), layout: layout.into(), storage, shared_name: None })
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
        if let Storage::Own { vertex_buffers, .. } = &self[id].storage {
            gpu.queue.write_buffer(&vertex_buffers[0], 0, cast_slice(vertices));
        }
    }

    /// Likewise for the [`ExtraVertex`] stream of a geometry that has one.
    pub fn write_extra_vertices(&self, gpu: &Gpu, id: MeshId, vertices: &[ExtraVertex]) {
        if let Storage::Own { vertex_buffers, .. } = &self[id].storage {
            gpu.queue.write_buffer(&vertex_buffers[1], 0, cast_slice(vertices));
        }
    }

    /// Binds a mesh's indices, and its vertex buffers from slot 1 on. With `is_whole_pool`, draws must add its
    /// [base vertex](GpuMesh::base_vertex), and can be of any mesh of its pool.
    pub fn bind(&self, pass: &mut wgpu::RenderPass, id: MeshId, is_whole_pool: bool) {
        let next_slot = match &self[id].storage {
            Storage::Pooled(pooled) => pooled.bind(pass, is_whole_pool),
            Storage::Own { vertex_buffers, index_buffer } => {
                for (slot, buffer) in (1..).zip(vertex_buffers) {
                    pass.set_vertex_buffer(slot, buffer.slice(..));
                }
                if let Some(indices) = index_buffer {
                    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                }
                1 + vertex_buffers.len() as u32
            }
        };
        pass.set_vertex_buffer(next_slot, self.default_attributes.slice(..));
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
        let vertices = Vertex::all_of(geometry);
        let extras = ExtraVertex::all_of(geometry);
        let skin = SkinVertex::all_of(geometry);
        let further = FurtherInfluenceRange::all_of(geometry);
        let mut streams = vec![stream_data(&vertices, &Vertex::ATTRIBUTES)];
        streams.extend(extras.as_ref().map(|extras| stream_data(extras, &ExtraVertex::ATTRIBUTES)));
        streams.extend(skin.as_ref().map(|skin| stream_data(skin, &SkinVertex::ATTRIBUTES)));
        streams.extend(further.as_ref().map(|further| stream_data(further, &FurtherInfluenceRange::ATTRIBUTES)));
        if !light_map_texels.is_empty() {
            streams.push(stream_data(light_map_texels, &LIGHT_MAP_ATTRIBUTES));
        }
        let indices = [&geometry.indices[..], &geometry.lod_indices].concat();
        let layout = VertexLayout::new(streams.iter().map(|stream| stream.layout.clone()).collect());

        let bytes = size_of_val(&indices[..]) + streams.iter().map(|stream| stream.bytes.len()).sum::<usize>();
        let is_pooled =
            !is_deformable(geometry) && bytes <= MAX_POOLED_BYTES && !indices.is_empty() && !vertices.is_empty();
        let storage = gpu.checked(|| {
            let pool = is_pooled.then(|| self.pool(gpu, PoolId(hash(&layout)), &streams));
            if let Some(pooled) = pool.and_then(|pool| pool.add(gpu, &streams, &indices)) {
                return Storage::Pooled(pooled.into());
            }
            let vertex_buffers =
                streams.into_iter().map(|data| VertexStream::upload(gpu, label, data).buffer).collect();
            Storage::Own { vertex_buffers, index_buffer: Some(index_buffer(gpu, label, &indices)) }
        })?;
        Ok(self.add_stored(layout, storage))
    }

    fn pool(&self, gpu: &Gpu, id: PoolId, streams: &[StreamData]) -> Arc<GeometryPool> {
        let mut pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        pools.get(&id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let pool = Arc::new(GeometryPool::new(gpu, streams));
            pools.insert(id, Arc::downgrade(&pool));
            pool
        })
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
        // The fork of a renderer that has since been replaced has its meshes in that one's pools.
        if !Arc::ptr_eq(&self.pools, &other.pools) {
            return new_ids;
        }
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
