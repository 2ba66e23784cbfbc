//! `<Sky>`: one triangle over the whole picture, which its shader puts behind everything.

use super::node_type::NodeType;
use crate::{
    render::{
        gpu_scene::{
            provider::{DrawProvider, ProviderContext},
            rigid::RigidInstances,
        },
        resources::batches::Batch,
    },
    scene::{delta::SceneDelta, graph::NodeId},
};
use vizir_formats::scene::Kind;

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(SkyProvider::default()));

#[derive(Default)]
pub struct SkyProvider {
    rigid: RigidInstances,
}

impl DrawProvider for SkyProvider {
    fn add(&mut self, id: NodeId, context: &mut ProviderContext) {
        let node = &context.world.graph[id];
        let Kind::Sky(material) = &node.kind else { return };
        let Some(material) = context.resources.node_material(material, node) else { return };
        let batch = context.resources.batch(Batch { material, submesh: context.resources.shapes.full_screen });
        self.rigid.add(id, batch, context);
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        self.rigid.remove(id, context);
    }

    fn sync(&mut self, delta: &SceneDelta, context: &mut ProviderContext) {
        self.rigid.sync(&delta.moved, context);
    }
}
