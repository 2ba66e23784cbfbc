//! The beams of `<Light>` nodes: one triangle over the whole picture for all of them. It exists while a lamp could have a
//! beam, so that fog compiles nothing, and is drawn only while the air shows beams.

use super::node_type::NodeType;
use crate::{
    model::beams::stated_strength,
    render::{
        gpu_scene::{
            instance::RenderInstance,
            provider::{DrawProvider, ProviderContext, ViewContext},
        },
        resources::batches::Batch,
    },
    scene::{delta::SceneDelta, graph::NodeId},
};
use vizir_formats::scene::Kind;

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(BeamProvider::default()));

const MATERIAL: &str = "builtin:materials/beams.material.xml";

#[derive(Default)]
struct BeamProvider {
    instance: Option<usize>,
    /// Nodes have come or gone since it was settled whether there is to be one.
    is_stale: bool,
}

impl DrawProvider for BeamProvider {
    fn add(&mut self, id: NodeId, context: &mut ProviderContext) {
        self.is_stale |= matches!(context.world.graph[id].kind, Kind::Light(_) | Kind::Outdoors(_));
    }

    fn remove(&mut self, _: NodeId, _: &mut ProviderContext) {
        self.is_stale |= self.instance.is_some();
    }

    fn sync(&mut self, _: &SceneDelta, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let has_sky = world.has_sky();
        let mut lights = world.graph.of_type("Light").map(|id| &world.graph[id]);
        let lamp =
            lights.find(|node| matches!(&node.kind, Kind::Light(light) if stated_strength(light, has_sky) > 0.0));
        match (lamp, self.instance) {
            (Some(lamp), None) => {
                let Some(material) = resources.material(MATERIAL, &lamp.place) else { return };
                let batch = resources.batch(Batch { material, submesh: resources.shapes.full_screen });
                self.instance = Some(instances.add(RenderInstance::without_node(batch)));
            }
            (None, Some(instance)) => {
                instances.remove(instance);
                self.instance = None;
            }
            _ => {}
        }
    }

    fn prepare_view(&mut self, _: &mut ViewContext, ProviderContext { world, instances, .. }: &mut ProviderContext) {
        let Some(instance) = self.instance else { return };
        let is_shown = world.beam_air().shows_beams();
        if instances[instance].is_visible() != is_shown {
            instances.edit(instance).set_visible(is_shown);
        }
    }
}
