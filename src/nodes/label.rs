//! `<Label>`: a picture of a text, on a square that each view turns to its eye.

use super::node_type::NodeType;
use crate::{
    model::{bounds::Aabb, panel::world_from_label, procedural::rectangle_geometry},
    render::{
        gpu_scene::{
            instance::RenderInstance,
            pictures,
            provider::{DrawProvider, ProviderContext, ViewContext},
            rigid::drawn_opacity,
        },
        resources::{
            batches::Batch,
            submeshes::{SelfOverlap, Submesh},
            vertex_layout::Vertex,
        },
    },
    scene::{delta::SceneDelta, graph::NodeId},
};
use glam::DVec3;
use rustc_hash::FxHashMap;
use vizir_formats::scene::Kind;

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(LabelProvider::default()));

const SQUARE: Aabb = Aabb { min: DVec3::new(-0.5, -0.5, 0.0), max: DVec3::new(0.5, 0.5, 0.0) };

#[derive(Default)]
pub struct LabelProvider {
    /// The index of each label's instance.
    labels: FxHashMap<NodeId, usize>,
}

impl DrawProvider for LabelProvider {
    fn add(&mut self, id: NodeId, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        let node = &world.graph[id];
        if matches!(node.kind, Kind::Label(_))
            && let Some(material) = pictures::own_material(id, node, resources)
        {
            let material = resources.materials.flagged(material, node.kind.mesh_flags());
            let square = rectangle_geometry([1.0; 2]);
            let mesh = resources.meshes.add_vertices(
                &resources.loader.gpu,
                "label",
                &Vertex::all_of(&square),
                &square.indices,
            );
            let submesh =
                Submesh { bounds: Some(SQUARE), self_overlap: SelfOverlap::Ordered, ..Submesh::new(mesh, 0..6) };
            self.labels.insert(id, instances.add(RenderInstance::new(node, resources.add_batch(material, submesh))));
        }
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        if let Some(instance) = self.labels.remove(&id) {
            context.instances.remove(instance);
        }
    }

    fn sync(&mut self, delta: &SceneDelta, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        if self.labels.is_empty() {
            return;
        }
        for (id, &index) in delta.moved.iter().filter_map(|id| self.labels.get_key_value(id)) {
            let batch = resources.batches[instances[index].batch()];
            let material = resources.materials.faded(batch.material, drawn_opacity(&world.graph[*id]));
            instances.set_batch(index, resources.batch(Batch { material, ..batch }));
        }
    }

    fn prepare_view(
        &mut self,
        view: &mut ViewContext,
        ProviderContext { world, resources, instances, .. }: &mut ProviderContext,
    ) {
        for (&id, &index) in &self.labels {
            let node = &world.graph[id];
            let Kind::Label(label) = &node.kind else { continue };
            let position = world.graph.world_of(node).translation;
            let texels = node.is_shown().then(|| pictures::picture_size(id, resources)).flatten();
            let placed = texels.and_then(|texels| world_from_label(label, position, texels, view.camera));
            let instance = instances.edit(index);
            instance.set_visible(placed.is_some());
            instance.bounds = placed.map_or(Aabb::EMPTY, |placed| SQUARE.transformed(&placed));
            placed.iter().for_each(|placed| instance.set_transform(placed));
        }
    }
}
