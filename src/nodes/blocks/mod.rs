//! `<Blocks>`: voxel ground that can be dug and stacked. `docs/blocks.md` explains its lattice and its words: knot, tooth,
//! chisel, fragment, piece, region, cut and slab.
//!
//! A [`BlockWorld`] is a node's state. Its cache holds the regions that are in use, which come from its store and go back
//! there whenever they change. Regions are copied on write, so the renderer finds what to mesh again by comparing pointers.

mod background_task;
mod block_world;
mod bounds;
mod chunks;
mod commands;
mod dda;
mod drawing;
mod edit;
mod face_templates;
mod hexagon;
mod materials;
mod max_flow;
mod mesher;
mod raycast;
mod region_cache;
mod region_index;
mod saver;
mod snapshot;
mod solid;
mod store;
mod support;
mod transaction;
mod visible_cuts;

use super::node_type::NodeType;
use crate::{
    model::bounds::Aabb,
    scene::{
        node_state::{NodeState, NodeStateSnapshot},
        ray::{AlphaThreshold, Ray, RayHit},
        solid::Solid,
    },
};
use block_world::BlockWorld;
use glam::{DAffine3, DVec3};
use region_cache::RegionCache;
use std::{path::Path, time::Duration};
use vizir_formats::{Error, Result, scene::Kind};

pub const NODE_TYPE: NodeType = NodeType {
    draw_provider: |_| Box::new(drawing::BlocksProvider::default()),
    load_state: |node, content, warnings| match &node.kind {
        Kind::Blocks(blocks) => Ok(Some(Box::new(BlockWorld::open(blocks, &node.place, content, warnings)?))),
        _ => Ok(None),
    },
    has_store: |kind| matches!(kind, Kind::Blocks(_)),
};

impl NodeState for BlockWorld {
    fn ray(&mut self, ray: &Ray, threshold: AlphaThreshold) -> Result<Option<RayHit>> {
        raycast::intersect(self, ray, threshold)
    }

    fn solid(&mut self) -> Option<&mut dyn Solid> {
        Some(self)
    }

    fn trace(&self, ray: &Ray, eye: DVec3) -> Option<RayHit> {
        raycast::intersect_visible(self, ray, self.hexagon(eye))
    }

    fn bounds(&self, world_from_node: &DAffine3) -> Aabb {
        let world_from_lattice = *world_from_node * DAffine3::from_mat3(self.lattice_from_node.inverse());
        bounds::of_store(&self.cache.store, &world_from_lattice)
    }

    fn view_distance(&self) -> Option<f64> {
        Some(self.view_distance * self.edge)
    }

    fn fork(&self) -> Box<dyn NodeState> {
        Box::new(self.fork())
    }

    fn advance(&mut self, step: Duration) {
        self.advance(step);
    }

    fn stream_around(&mut self, eyes: &[DVec3], is_live: bool) {
        self.stream_around(eyes, is_live);
    }

    fn problems(&mut self) -> Vec<Error> {
        self.cache.store.problems.take()
    }

    fn save(&mut self) -> Result<()> {
        self.cache.store.save()
    }

    fn snapshot(&mut self) -> Result<NodeStateSnapshot> {
        snapshot::take(self)
    }

    fn restore(&mut self, snapshot: &NodeStateSnapshot) -> Result<()> {
        snapshot::apply(self, snapshot, |cache, records, blobs| {
            cache.restore(records, blobs);
            Ok(())
        })
    }

    fn rewind(&mut self, snapshot: &NodeStateSnapshot) -> Result<()> {
        snapshot::apply(self, snapshot, RegionCache::rewind)
    }

    fn is_persistent(&self) -> bool {
        true
    }

    fn lock(&mut self) {
        // Another writer's changes would reach no replica, so this node keeps the blocks that it has now.
        if let Err(refusal) = self.cache.lock_store() {
            self.cache.store.freeze(refusal);
        }
    }

    fn detach(&mut self, archive: Option<&Path>) -> Result<()> {
        let store = &self.cache.store;
        self.cache = RegionCache::new(archive.map_or_else(|| Ok(store.fork()), |folder| store.fork_from(folder))?);
        Ok(())
    }
}
