//! What a renderer holds for a scene's nodes. It follows them as they come and go.

use crate::{
    nodes,
    render::{
        assets::{Assets, materials::MaterialId},
        source::Source,
    },
    scene::{
        graph::{Node, NodeId},
        roll::Roll,
        world::World,
    },
};
use vizir_formats::scene::Kind;

/// A value that changes in every frame leaves a variant of its material behind each time. So many may gather.
const MAX_FRESH_VARIANTS: usize = 32;

pub struct Stock {
    pub assets: Assets,
    pub sources: Vec<Box<dyn Source>>,
    /// The lights and fog, in the order of their handles.
    pub atmosphere: Vec<NodeId>,
    /// The cameras that draw textures.
    pub outputs: Vec<NodeId>,
    roll: Roll,
}

impl Stock {
    pub fn new(assets: Assets) -> Self {
        let (atmosphere, outputs, roll) = Default::default();
        Self { assets, sources: nodes::sources(), atmosphere, outputs, roll }
    }

    /// Loads what new nodes need, and frees what only removed ones did. Gives the materials that were retired.
    pub fn follow(&mut self, world: &World) -> Vec<MaterialId> {
        let (graph, assets) = (&world.graph, &mut self.assets);
        if let Some(turnover) = self.roll.call(graph) {
            if turnover.has_lost {
                self.sources.iter_mut().for_each(|source| source.forget(graph, assets));
                [&mut self.atmosphere, &mut self.outputs].into_iter().for_each(|ids| ids.retain(|&id| graph.has(id)));
                assets.has_surplus = true;
            }
            for id in turnover.came {
                self.sources.iter_mut().for_each(|source| source.add(id, world, assets));
                match &graph[id].kind {
                    Kind::Light(_) if world.baked.contains_key(id) => {}
                    Kind::Light(_) | Kind::Fog(_) => self.atmosphere.push(id),
                    Kind::Camera(camera) if camera.output.is_some() => self.outputs.push(id),
                    _ => {}
                }
            }
            self.atmosphere.sort_unstable();
            self.outputs.sort_unstable();
        }
        assets.materials.set(&world.paints.materials);
        if !std::mem::take(&mut assets.has_surplus) && assets.materials.fresh_variants <= MAX_FRESH_VARIANTS {
            return Vec::new();
        }
        assets.sweep(self.sources.iter().flat_map(|source| source.items().all()).map(|item| item.part))
    }

    pub fn lamps<'a>(&self, world: &'a World) -> Vec<&'a Node> {
        self.atmosphere.iter().map(|&id| &world.graph[id]).collect()
    }
}
