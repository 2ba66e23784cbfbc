//! `<Blocks>`: ground that can be dug and stacked. See `docs/blocks.md`.
//!
//! A [`Site`] is a node's state. Its grid holds the regions that are in use, which come from its store and go back there
//! whenever they change. Regions are copied on writing, so the source finds what to mesh again by comparing them.

mod bounds;
mod cast;
mod drawing;
pub mod edit;
mod flow;
mod grid;
mod hexagon;
mod later;
mod materials;
mod mesher;
mod panels;
mod patches;
mod saver;
mod sight;
mod site;
mod snapshot;
mod store;
mod support;
mod walk;

pub use site::Site;

use crate::{
    model::{bounds::Aabb, content::Content},
    render::gpu_scene::provider::DrawProvider,
    scene::{
        graph::Node,
        node_state::{NodeState, NodeStateSnapshot},
        ray::{AlphaThreshold, Ray, RayHit},
    },
};
use glam::{DAffine3, DVec3};
use std::{path::Path, time::Duration};
use vizir_formats::{Error, Result, WarningKind, Warnings, scene::blocks::Blocks};

pub fn draw_provider() -> Box<dyn DrawProvider> {
    Box::new(drawing::BlocksProvider::default())
}

pub fn body(node: &Node, stated: &Blocks, content: &Content, warnings: &mut Warnings) -> Result<Box<dyn NodeState>> {
    let materials = materials::Materials::read(stated, &node.place, content, warnings)?;
    // A node that a command adds is in no file, and goes by the scene that was opened.
    let here = node.place.error("");
    let file = here.file().map(Path::new).filter(|path| path.extension().is_some() && path.is_file());
    let home = file.and_then(Path::parent).or(content.folders().last()).unwrap_or(Path::new("."));
    let folder = home.join(&stated.store);
    std::fs::create_dir_all(&folder)
        .map_err(|error| node.place.error(format!("cannot make the store {}: {error}", folder.display())))?;
    let (store, damage) = store::Store::open(&folder, materials.names.clone())?;
    damage.iter().for_each(|error| warnings.add(WarningKind::Geometry, &node.place, error));
    Ok(Box::new(Site::new(stated, materials, store)))
}

impl NodeState for Site {
    fn ray(&mut self, ray: &Ray, threshold: AlphaThreshold) -> Result<Option<RayHit>> {
        self.cast(ray, threshold)
    }

    fn trace(&self, ray: &Ray, eye: DVec3) -> Option<RayHit> {
        self.look_along(ray, self.hexagon(eye))
    }

    fn bounds(&self, world_from_node: &DAffine3) -> Aabb {
        self.bounds(world_from_node)
    }

    fn view_distance(&self) -> f64 {
        self.view_distance * self.edge
    }

    fn fork(&self) -> Box<dyn NodeState> {
        Box::new(self.fork())
    }

    fn advance(&mut self, step: Duration) {
        self.advance(step);
    }

    fn follow(&mut self, eyes: &[DVec3], is_live: bool) {
        self.follow(eyes, is_live);
    }

    fn problems(&mut self) -> Vec<Error> {
        self.grid.store.problems.take()
    }

    fn save(&mut self) -> Result<()> {
        self.grid.store.save()
    }

    fn snapshot(&mut self) -> Result<NodeStateSnapshot> {
        self.take_snapshot()
    }

    fn restore(&mut self, snapshot: &NodeStateSnapshot) -> Result<()> {
        self.restore_snapshot(snapshot)
    }

    fn is_persistent(&self) -> bool {
        true
    }

    fn lock(&mut self) {
        // A store that cannot be claimed cannot be changed either, and the edit that tries will say why.
        _ = self.grid.draft();
    }

    fn detach(&mut self, archive: Option<&Path>) -> Result<()> {
        let store = &self.grid.store;
        self.grid = grid::Grid::new(archive.map_or_else(|| Ok(store.fork()), |folder| store.fork_from(folder))?);
        Ok(())
    }
}
