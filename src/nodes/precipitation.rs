//! The rain and snow of an `<Environment>` that has a sky, as sprites around each view's eye.

use super::node_type::NodeType;
use crate::{
    model::weather::precipitation::{self, MAX_SPRITES, Sprite},
    render::{
        gpu_scene::{
            instance::RenderInstance,
            provider::{DrawProvider, ProviderContext, ViewContext},
        },
        resources::submeshes::Submesh,
    },
    scene::graph::{NodeId, SparseNodeMap},
};
use vizir_formats::scene::Kind;

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(PrecipitationProvider::default()));

const MATERIAL: &str = "builtin:materials/precipitation.material.xml";

#[derive(Default)]
struct PrecipitationProvider {
    instances: SparseNodeMap<usize>,
}

impl DrawProvider for PrecipitationProvider {
    fn add(&mut self, id: NodeId, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        let node = &world.graph[id];
        if matches!(node.kind, Kind::Outdoors(_))
            && let Some(material) = resources.material(MATERIAL, &node.place)
        {
            // The shader makes a triangle of each sprite's rows, and reads no vertices.
            let submesh = Submesh::new(resources.meshes.add(Vec::new(), None), 0..3 * MAX_SPRITES as u32);
            self.instances.insert(id, instances.add(RenderInstance::new(node, resources.add_batch(material, submesh))));
        }
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        if let Some(instance) = self.instances.remove(id) {
            context.instances.remove(instance);
        }
    }

    fn prepare_view(&mut self, view: &mut ViewContext, ProviderContext { world, instances, .. }: &mut ProviderContext) {
        for (id, &index) in &self.instances {
            let mut sprites = Vec::new();
            if let Some(sky) = world.sky_of(id).filter(|_| !view.is_probe && !view.is_in_water) {
                sprites = precipitation::splashes(sky, view.camera);
                sprites.extend(precipitation::falling(sky, view.camera, view.camera_size[1]));
            }
            if view.is_warmup {
                // A driver may finish compiling only at a draw that has vertices.
                sprites.push(Sprite::default());
            }
            if sprites.is_empty() && !instances[index].is_visible() {
                continue;
            }
            let instance = instances.edit(index);
            instance.first_row = view.rows.len() as u32;
            instance.max_indices = 3 * sprites.len() as u32;
            let eye = (view.eye - view.origin).as_vec3a();
            for Sprite { kind, centre, axes: [long, short], opacity } in sprites {
                let rows = [(eye + centre).extend(opacity), long.extend(f32::from(kind as u8)), short.extend(0.0)];
                view.rows.extend(rows.map(|row| row.to_array()));
            }
        }
    }
}
