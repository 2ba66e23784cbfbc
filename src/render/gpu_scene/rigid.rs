//! Instances that take their transform, visibility and opacity from their nodes. A node at rest costs nothing.

use super::{instance::RenderInstance, provider::ProviderContext};
use crate::{
    model::bounds::Aabb,
    render::resources::batches::{Batch, BatchId},
    scene::{
        graph::{Node, NodeId},
        prefetch::{BATCH, prefetch},
    },
};
use slotmap::SecondaryMap;

/// Returns the opacity to draw a node with. A hidden one needs no faded material, and so has no shader compiled for
/// that.
pub fn drawn_opacity(node: &Node) -> f32 {
    if node.is_shown() { node.opacity() } else { 1.0 }
}

/// A provider's nodes that have one instance each.
#[derive(Default)]
pub struct RigidInstances {
    indices: SecondaryMap<NodeId, u32>,
}

impl RigidInstances {
    /// Returns the instance's index. It is never culled unless the batch's submesh has bounds.
    pub fn add(&mut self, id: NodeId, batch: BatchId, context: &mut ProviderContext) -> usize {
        let index = context.instances.add(RenderInstance::new(&context.world.graph[id], batch));
        self.indices.insert(id, index as u32);
        index
    }

    /// Returns the index that the node's instance had.
    pub fn remove(&mut self, id: NodeId, context: &mut ProviderContext) -> Option<usize> {
        let index = self.indices.remove(id)? as usize;
        context.instances.remove(index);
        Some(index)
    }

    /// Returns the index of a node's instance.
    #[inline]
    pub fn index(&self, id: NodeId) -> Option<usize> {
        self.indices.get(id).map(|&index| index as usize)
    }

    /// Updates the instances of the nodes that have moved.
    pub fn sync(&self, moved: &[NodeId], context: &mut ProviderContext) {
        if self.indices.is_empty() {
            return;
        }
        let ProviderContext { world, resources, instances, .. } = context;
        let graph = &world.graph;
        let has_sky = world.has_sky();
        for ids in moved.chunks(BATCH) {
            let own = || ids.iter().filter_map(|&id| Some((id, self.index(id)?, &graph[id])));
            prefetch(own().map(|(_, index, node)| (instances[index].sample(), node.is_shown())));
            prefetch(own().map(|(_, _, node)| graph.sample_world(node)));
            for (id, index, node) in own() {
                let batch = resources.batches[instances[index].batch()];
                let mut material = batch.material;
                if graph.has_fades() {
                    material = resources.materials.faded(material, drawn_opacity(node));
                }
                if has_sky {
                    material = resources.materials.with_motion(material, world.is_mover(id));
                }
                if material != batch.material {
                    instances.set_batch(index, resources.batch(Batch { material, ..batch }));
                }
                let instance = instances.edit(index);
                let world_from_mesh = graph.world_of(node);
                instance.set_transform(world_from_mesh);
                instance.set_visible(node.is_shown());
                let local_bounds = resources.submeshes[batch.submesh].bounds;
                instance.bounds = local_bounds.map_or(Aabb::EVERYWHERE, |bounds| bounds.transformed(world_from_mesh));
            }
        }
    }
}
