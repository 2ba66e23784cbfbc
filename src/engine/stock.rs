//! What a renderer holds for a scene's nodes. It follows them as they come and go.

use crate::{
    nodes,
    render::{
        assets::{Assets, materials::MaterialId},
        source::Source,
    },
    scene::{
        delta::DeltaReader,
        graph::{Node, NodeId},
        world::World,
    },
};
use vizir_formats::{Error, scene::Kind};

/// A value that changes in every frame leaves a variant of its material behind each time. So many may gather.
const MAX_FRESH_VARIANTS: usize = 32;

pub struct Stock {
    pub assets: Assets,
    pub sources: Vec<Box<dyn Source>>,
    /// The lights and fog, in the order of their handles.
    pub atmosphere: Vec<NodeId>,
    /// The cameras that draw textures.
    pub outputs: Vec<NodeId>,
    deltas: DeltaReader,
    /// Nodes have been removed since the last sweep.
    has_lost: bool,
}

impl Stock {
    pub fn new(assets: Assets) -> Self {
        let (atmosphere, outputs, deltas) = Default::default();
        Self { assets, sources: nodes::sources(), atmosphere, outputs, deltas, has_lost: false }
    }

    /// Loads what new nodes need, and drops the items of removed ones.
    pub fn follow(&mut self, world: &World) {
        let (graph, assets) = (&world.graph, &mut self.assets);
        let baked = assets.baked.follow(&assets.gpu, world, &mut assets.warnings);
        assets.note(baked.map_err(|cause| Error::new(format!("cannot load the baked light: {cause}"))));
        let delta = self.deltas.read(graph);
        if !delta.added.is_empty() || !delta.removed.is_empty() {
            if !delta.removed.is_empty() {
                self.sources.iter_mut().for_each(|source| source.forget(graph, assets));
                [&mut self.atmosphere, &mut self.outputs].into_iter().for_each(|ids| ids.retain(|&id| graph.has(id)));
                assets.outputs.names.clear();
                self.has_lost = true;
            }
            // A material needs to know that its map is a camera's texture before it is loaded.
            let output = |&id: &NodeId| graph[id].output();
            self.outputs.extend(delta.added.iter().filter(|id| output(id).is_some()));
            assets.outputs.names.extend(self.outputs.iter().filter_map(output).map(|output| output.name.clone()));
            for id in delta.added {
                self.sources.iter_mut().for_each(|source| source.add(id, world, assets));
                match &graph[id].kind {
                    Kind::Light(_) if world.bakes.replaces(id) => {}
                    Kind::Light(_) | Kind::Fog(_) => self.atmosphere.push(id),
                    _ => {}
                }
            }
            self.atmosphere.sort_unstable();
            self.outputs.sort_unstable();
        }
        for id in delta.restyled {
            self.sources.iter_mut().for_each(|source| source.restyle(id, graph, assets));
        }
        assets.materials.set(&world.overrides.materials);
    }

    /// Frees what nothing uses any more, if that is due. The viewports must be up to date. Gives the materials that
    /// were retired.
    pub fn sweep(&mut self, world: &World) -> Vec<MaterialId> {
        let assets = &mut self.assets;
        let has_lost = std::mem::take(&mut self.has_lost);
        let has_surplus = std::mem::take(&mut assets.has_surplus);
        if !has_lost && !has_surplus && assets.materials.fresh_variants <= MAX_FRESH_VARIANTS {
            return Vec::new();
        }
        let parts = self.sources.iter().flat_map(|source| source.items().all()).map(|item| item.part);
        let lights = self.atmosphere.iter().filter_map(|&id| match &world.graph[id].kind {
            Kind::Light(light) => light.material.as_ref(),
            _ => None,
        });
        let retired = assets.sweep(parts, lights);
        if has_lost {
            assets.sweep_programs();
        }
        retired
    }

    pub fn lamps<'a>(&self, world: &'a World) -> Vec<&'a Node> {
        self.atmosphere.iter().map(|&id| &world.graph[id]).collect()
    }
}
