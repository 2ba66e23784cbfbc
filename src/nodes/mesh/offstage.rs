//! Keeps the instances of [staged](crate::scene::staging) and retired meshes, which are hidden, so that showing or hiding a
//! hundred thousand at once is quick.

use super::MeshProvider;
use crate::{render::gpu_scene::provider::ProviderContext, scene::graph::NodeId};

impl MeshProvider {
    /// Returns whether a mesh's instance needs nothing but a flag changed when its node is shown or hidden.
    fn is_plain(&self, id: NodeId, instance: usize, context: &ProviderContext) -> bool {
        context.world.graph[id].opacity() == 1.0
            && !self.authored_lods.contains_key(&instance)
            && !self.deformed_models.contains_key(&id)
    }

    /// Tells the LOD limits which of the moved meshes are about to be shown.
    pub(super) fn note_staged(&mut self, moved: &[NodeId], context: &ProviderContext) {
        let graph = &context.world.graph;
        for &id in moved.iter().filter(|_| !graph.staged_nodes().is_empty()) {
            let Some(instance) = self.rigid.index(id) else { continue };
            let is_staged = graph[id].is_shown_once_revealed() && self.is_plain(id, instance, context);
            if let Some(limits) = &mut self.lod_limits {
                limits.set_staged(instance, is_staged);
            }
        }
    }

    /// Shows or hides the meshes that have come on or gone off stage. Returns those that must be updated as if they had
    /// moved.
    pub(super) fn toggle(&mut self, toggled: &[NodeId], context: &mut ProviderContext) -> Vec<NodeId> {
        let mut moved = Vec::new();
        for &id in toggled {
            let Some(instance) = self.rigid.index(id) else { continue };
            let is_shown = context.world.graph[id].is_shown();
            let was_staged = self.lod_limits.as_mut().is_some_and(|limits| limits.set_staged(instance, false));
            if !self.is_plain(id, instance, context) {
                moved.push(id);
                continue;
            }
            context.instances.edit(instance).set_visible(is_shown);
            if !(was_staged && is_shown) {
                self.moved.push(instance);
            }
        }
        moved
    }
}
