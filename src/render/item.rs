//! The one interface between the renderer and the node types that draw.

use super::assets::{Assets, PartId};
use crate::{
    animation::clips::SceneClips,
    scene::{bounds::Aabb, graph::NodeId, load::World},
};
use glam::{DAffine3, DVec3};
use slotmap::SecondaryMap;

/// Something to draw. Items of one part that follow each other are drawn as instances.
#[derive(Clone)]
pub struct Item {
    pub node: NodeId,
    pub part: PartId,
    /// World from mesh.
    pub world: DAffine3,
    /// In world space.
    pub bounds: Aabb,
    pub shown: bool,
    /// Where its own numbers start in this frame's rows. At 0 there is an identity skin matrix.
    pub rows: u32,
    /// How many of the part's indices are drawn, if not all.
    pub limit: Option<u32>,
    /// It is drawn only while the eye is within these distances of this point.
    pub detail: Option<(DVec3, [f32; 2])>,
    /// It is drawn by `DrawOverlays`, and by nothing else.
    pub is_overlay: bool,
}

impl Item {
    /// A visible item that is never culled.
    pub fn new(node: NodeId, part: PartId) -> Self {
        let (world, bounds) = (DAffine3::IDENTITY, Aabb::EVERYWHERE);
        Self { node, part, world, bounds, shown: true, rows: 0, limit: None, detail: None, is_overlay: false }
    }
}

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
    /// What shaders see as 0, 0, 0. It must be taken from any position that is put into `rows`.
    pub origin: DVec3,
    /// The picture's, in pixels.
    pub size: [u32; 2],
    /// False for the picture of a monitor.
    pub has_overlays: bool,
}

/// All the nodes of one type.
pub trait Source: Send {
    /// Brings the items up to date.
    fn update(&mut self, update: &mut Update);

    fn items(&self) -> &[Item];
}

/// Items that do nothing but follow their nodes. A node that does not change costs nothing.
#[derive(Default)]
pub struct Rigid {
    pub items: Vec<Item>,
    /// Each node's item, and that item's box in the node's space.
    by_node: SecondaryMap<NodeId, (usize, Aabb)>,
    seen: u64,
}

impl Rigid {
    /// Gives the item's index.
    pub fn add(&mut self, item: Item, bounds: Aabb) -> usize {
        self.by_node.insert(item.node, (self.items.len(), bounds));
        self.items.push(item);
        self.items.len() - 1
    }
}

impl Source for Rigid {
    fn update(&mut self, update: &mut Update) {
        if self.items.is_empty() {
            return;
        }
        for id in update.world.graph.changes(&mut self.seen) {
            let Some(&(index, bounds)) = self.by_node.get(id) else { continue };
            let (item, node) = (&mut self.items[index], &update.world.graph[id]);
            (item.world, item.shown) = (*node.world(), node.is_shown());
            item.bounds = if bounds == Aabb::EVERYWHERE { bounds } else { bounds.transformed(node.world()) };
        }
    }

    fn items(&self) -> &[Item] {
        &self.items
    }
}
