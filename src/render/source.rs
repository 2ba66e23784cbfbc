//! The one interface between the renderer and the node types that draw.

use super::{assets::Assets, crowd::Crowd, item::Item};
use crate::{
    animation::clips::SceneClips,
    scene::{
        bounds::Aabb,
        fetch::{BATCH, fetch},
        graph::{Graph, NodeId},
        load::World,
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
pub trait Source: Send {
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

    /// Moves the items whose nodes have changed, and leaves them unsettled.
    pub fn follow(&mut self, graph: &Graph, assets: &Assets) {
        if self.items.all().is_empty() {
            return;
        }
        for ids in graph.changes(&mut self.seen).chunks(BATCH) {
            let own = || ids.iter().filter_map(|&id| Some((*self.by_node.get(id)? as usize, &graph[id])));
            let items = self.items.all();
            fetch(own().map(|(at, node)| (items[at].limit, items[at].stretch(), node.sample())));
            for (index, node) in own() {
                let item = self.items.edit(index);
                item.place(node.world());
                item.show(node.is_shown());
                item.bounds =
                    assets.parts.form(item.part).bounds.map_or(Aabb::EVERYWHERE, |it| it.transformed(node.world()));
            }
        }
    }
}

impl Source for Rigid {
    fn update(&mut self, update: &mut Update) {
        self.follow(&update.world.graph, update.assets);
        self.items.settle();
    }

    fn items(&self) -> &Crowd {
        &self.items
    }
}
