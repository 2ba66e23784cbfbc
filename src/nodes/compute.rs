//! `<Compute>`: a compute buffer drawn as vertices.

use super::node_type::NodeType;
use crate::{
    model::bounds::Aabb,
    render::{
        gpu_scene::{
            provider::{DrawProvider, ProviderContext},
            rigid::RigidInstances,
        },
        resources::{
            Resources,
            compute_buffers::GpuComputeBuffer,
            meshes::VertexStream,
            submeshes::Submesh,
            vertex_layout::{Attribute, StreamLayout},
        },
    },
    scene::{delta::SceneDelta, graph::NodeId},
};
use glam::DVec3;
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result, SourceLocation,
    scene::{Compute, Kind},
};
use wgpu::VertexFormat::{Float32, Float32x2, Float32x3, Float32x4};

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(ComputeProvider::default()));

#[derive(Default)]
pub struct ComputeProvider {
    rigid: RigidInstances,
    /// The resource name of the buffer that each node holds.
    buffers: FxHashMap<NodeId, String>,
}

impl DrawProvider for ComputeProvider {
    fn add(&mut self, id: NodeId, context: &mut ProviderContext) {
        let node = &context.world.graph[id];
        let Kind::Compute(compute) = &node.kind else { return };
        let resources = &mut *context.resources;
        let submesh = load_submesh(compute, &node.place, resources);
        let Some(submesh) = resources.loader.report(submesh) else { return };
        let Some(material) = resources.node_material(&compute.material, node) else { return };
        let batch = resources.add_batch(material, submesh);
        resources.compute_buffers.users().hold(compute.buffer.clone());
        self.buffers.insert(id, compute.buffer.clone());
        self.rigid.add(id, batch, context);
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        if let Some(buffer) = self.buffers.remove(&id) {
            context.resources.compute_buffers.users().release(&buffer);
            self.rigid.remove(id, context);
        }
    }

    fn sync(&mut self, delta: &SceneDelta, context: &mut ProviderContext) {
        self.rigid.sync(&delta.moved, context);
    }
}

fn load_submesh(compute: &Compute, place: &SourceLocation, resources: &mut Resources) -> Result<Submesh> {
    let GpuComputeBuffer { file, buffer } =
        resources.compute_buffers.get(&mut resources.loader, &compute.buffer, place)?;
    let ends = file.attributes.iter().map(|attribute| u64::from(attribute.offset + 4 * attribute.floats));
    let stride = ends.max().unwrap_or(0);
    if stride == 0 || stride * u64::from(compute.count) > file.size.into() {
        let cause = format!("\"{}\" has no <Bindings>, or fewer than {} elements", compute.buffer, compute.count);
        return Err(place.error(cause));
    }
    let attributes = file.attributes.into_iter().map(|attribute| Attribute {
        name: attribute.name.into(),
        location: attribute.location,
        format: [Float32, Float32x2, Float32x3, Float32x4][attribute.floats as usize - 1],
        offset: attribute.offset.into(),
    });
    let layout = StreamLayout { stride, attributes: attributes.collect() };
    let mesh = resources.meshes.add(vec![VertexStream { layout, buffer }], None);
    let bounds = Some(compute.bounds.chunks(3).map(DVec3::from_slice).collect::<Aabb>());
    Ok(Submesh { topology: compute.topology, bounds, ..Submesh::new(mesh, 0..compute.count) })
}
