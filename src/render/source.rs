//! The one interface between the renderer and the node types that draw.

use super::{
    assets::{Assets, parts::PartId},
    crowd::Crowd,
    item::Item,
};
use crate::{
    animation::clips::SceneClips,
    model::bounds::Aabb,
    scene::{
        graph::{Graph, Node, NodeId},
        prefetch::{BATCH, prefetch},
        world::World,
    },
};
use glam::DVec3;
use slotmap::SecondaryMap;

/// What a source is told before each picture.
pub struct Update<'a> {
    pub world: &'a World,
    pub clips: &'a SceneClips,
    pub assets: &'a mut Assets,
    /// Numbers for shaders, such as skin matrices and particles. They start anew for each picture.
    pub rows: &'a mut Vec<[f32; 4]>,
    /// The scene's clock, in seconds.
    pub time: f64,
    pub eye: DVec3,
    /// The unit vector along which the eye looks.
    pub forward: DVec3,
    /// What shaders see as 0, 0, 0. It must be taken from any position that is put into `rows`.
    pub origin: DVec3,
    /// The picture's, in pixels.
    pub size: [u32; 2],
    /// False for the picture of a monitor.
    pub has_overlays: bool,
}

/// All the nodes of one type.
///
/// A mesh, form or material stays loaded while an item uses it, shown or not. Any other may go between two pictures.
pub trait Source: Send {
    /// Takes up a new node, if it is of its type. Faults are noted in `assets`.
    fn add(&mut self, id: NodeId, world: &World, assets: &mut Assets);

    /// Drops what it has for nodes that are no longer in the graph.
    fn forget(&mut self, graph: &Graph, assets: &mut Assets);

    /// Takes up a node's changed material overrides, if it is of its type.
    fn restyle(&mut self, _id: NodeId, _graph: &Graph, _assets: &mut Assets) {}

    /// Brings the items up to date, and settles them.
    fn update(&mut self, update: &mut Update);

    fn items(&self) -> &Crowd;

    /// Whether its items are drawn by `DrawOverlays`, and by nothing else.
    fn is_overlay(&self) -> bool {
        false
    }
}

/// Items that do nothing but follow their nodes. A node that does not change costs nothing.
#[derive(Default)]
pub struct Rigid {
    pub items: Crowd,
    by_node: SecondaryMap<NodeId, u32>,
    seen: u64,
}

impl Rigid {
    /// Gives the item's index. It is never culled unless its part's form has bounds.
    pub fn add(&mut self, node: NodeId, item: Item) -> usize {
        let index = self.items.add(item);
        self.by_node.insert(node, index as u32);
        index
    }

    /// The index of a node's item.
    pub fn index(&self, node: NodeId) -> Option<usize> {
        self.by_node.get(node).map(|&index| index as usize)
    }

    /// Gives the indices of the items that it drops.
    pub fn forget(&mut self, graph: &Graph) -> Vec<usize> {
        let mut dropped = Vec::new();
        self.by_node.retain(|id, index| {
            if !graph.has(id) {
                self.items.remove(*index as usize);
                dropped.push(*index as usize);
            }
            graph.has(id)
        });
        dropped
    }

    /// Moves and fades the items whose nodes have changed, and leaves them unsettled.
    pub fn follow(&mut self, graph: &Graph, assets: &mut Assets) {
        if self.by_node.is_empty() {
            return graph.skip_changes(&mut self.seen);
        }
        for ids in graph.changes(&mut self.seen).chunks(BATCH) {
            let own = || ids.iter().filter_map(|&id| Some((*self.by_node.get(id)? as usize, &graph[id])));
            let items = &self.items;
            prefetch(own().map(|(at, node)| (items[at].limit, items[at].stretch(), node.sample())));
            for (index, node) in own() {
                let item = self.items.edit(index);
                item.place(node.world());
                item.show(node.is_shown());
                if graph.has_fades() && node.is_shown() {
                    let part = assets.parts[item.part];
                    let material = assets.materials.faded(part.material, node.opacity());
                    if material != part.material {
                        item.part = assets.parts.get(material, part.form);
                    }
                }
                item.bounds =
                    assets.parts.form(item.part).bounds.map_or(Aabb::EVERYWHERE, |it| it.transformed(node.world()));
            }
        }
    }
}

/// A node type whose nodes are one rigid item each. The function gives the part, for a node of the type.
pub struct Simple(pub fn(&Node, &mut Assets) -> Option<PartId>, pub Rigid);

impl Source for Simple {
    fn add(&mut self, id: NodeId, world: &World, assets: &mut Assets) {
        if let Some(part) = self.0(&world.graph[id], assets) {
            self.1.add(id, Item::new(id, part));
        }
    }

    fn forget(&mut self, graph: &Graph, _: &mut Assets) {
        self.1.forget(graph);
    }

    fn update(&mut self, update: &mut Update) {
        self.1.follow(&update.world.graph, update.assets);
        self.1.items.settle();
    }

    fn items(&self) -> &Crowd {
        &self.1.items
    }
}
