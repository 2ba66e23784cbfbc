//! The baked light of a world. Each scene file in it can have a bake, which goes where that file's root goes.
//!
//! The opened scene's bake lights the whole world, in place of those of its lights that it holds in full. The bake of an inner scene, one that is
//! referred to or loaded, lights only its own light-mapped meshes and what is in its rooms. Its lights stay live for
//! all else.

use super::graph::{Graph, NodeId};
use glam::{DAffine3, DVec3};
use slotmap::SecondaryMap;
use std::sync::Arc;
use vizir_formats::{
    bake::{AtlasPlacement, Bake},
    scene::{Kind, LightKind},
};

/// In place of an inner scene's number: a light that no baked surface needs, as the headlight is. `probes.wgsl` has the
/// same number.
pub const EVERY_BAKE: i32 = -1;

/// One use of a scene file that has a bake.
#[derive(Clone)]
pub struct BakedScene {
    /// The bake's file, for messages.
    pub file: String,
    pub bake: Arc<Bake>,
    /// For an inner scene, how far its probes are open to the outside: see `offline/bake/sky_visibility.rs`.
    pub sky_visibility: Option<Arc<[u32]>>,
    /// The node that the file's root became.
    pub root: NodeId,
    /// The root's transform in its own file, with which it was baked.
    pub bake_from_root: DAffine3,
}

impl BakedScene {
    pub fn is_inner(&self) -> bool {
        self.sky_visibility.is_some()
    }

    /// Returns the transform into the bake's space, or `None` if the root is gone or has been scaled to nothing.
    fn bake_from_world(&self, graph: &Graph) -> Option<DAffine3> {
        let world_from_root = graph.world_of(graph.get(self.root)?);
        // A root that is flat in its own file has no inverse, and needs none while it stays there.
        if *world_from_root == self.bake_from_root {
            return Some(DAffine3::IDENTITY);
        }
        Some(self.bake_from_root * world_from_root.inverse()).filter(DAffine3::is_finite)
    }

    /// Takes positions that are counted from `origin` to its grid, where probes stand at whole numbers. `None` while
    /// it is hidden.
    pub fn grid_from_world(&self, graph: &Graph, origin: DVec3) -> Option<DAffine3> {
        let bake_from_world = self.bake_from_world(graph).filter(|_| graph[self.root].is_shown())?;
        let grid = &self.bake.grid;
        let grid_from_bake = DAffine3::from_scale(DVec3::from(grid.step).recip())
            * DAffine3::from_translation(-DVec3::from(grid.origin));
        Some(grid_from_bake * bake_from_world * DAffine3::from_translation(origin))
    }
}

/// The inner scenes that light one picture. Shading knows them by numbers, which count from 1.
#[derive(Default)]
pub struct InnerScenes(pub Vec<Arc<BakedScene>>);

impl InnerScenes {
    /// 0 if it is not among them.
    pub fn number(&self, scene: &Arc<BakedScene>) -> u32 {
        self.0.iter().position(|it| Arc::ptr_eq(it, scene)).map_or(0, |index| index as u32 + 1)
    }
}

/// A mesh's part of a bake.
#[derive(Clone)]
pub struct LightMap {
    pub scene: Arc<BakedScene>,
    pub placement: AtlasPlacement,
}

impl LightMap {
    /// Returns whether the mesh `id` stands where it was baked, relative to its scene. Anywhere else the probes light
    /// it.
    pub fn is_valid(&self, graph: &Graph, id: NodeId) -> bool {
        let input = &self.scene.bake.inputs[self.placement.input as usize];
        self.scene.bake_from_world(graph).is_some_and(|it| input.is_at(&(it * *graph.world(id)).to_cols_array()))
    }
}

/// How much of a light or an environment is in a bake.
#[derive(Clone, Copy, PartialEq)]
pub enum BakedShare {
    All,
    /// Its direct light stays live.
    Bounces,
    /// An environment's reflections and background stay live.
    Diffuse,
}

#[derive(Clone)]
struct BakedSource {
    scene: Arc<BakedScene>,
    share: BakedShare,
}

#[derive(Clone, Default)]
pub struct Bakes {
    /// A scene comes after the one that holds it. A change makes a new list, which is how a renderer notices it.
    scenes: Arc<[Arc<BakedScene>]>,
    light_maps: SecondaryMap<NodeId, LightMap>,
    /// The baked lights and environments.
    lights: SecondaryMap<NodeId, BakedSource>,
}

impl Bakes {
    pub fn scenes(&self) -> &Arc<[Arc<BakedScene>]> {
        &self.scenes
    }

    pub fn is_empty(&self) -> bool {
        self.scenes.is_empty()
    }

    pub fn light_map(&self, mesh: NodeId) -> Option<&LightMap> {
        self.light_maps.get(mesh)
    }

    pub fn light_maps(&self) -> impl Iterator<Item = (NodeId, &LightMap)> {
        self.light_maps.iter()
    }

    pub fn share_of(&self, light: NodeId) -> Option<BakedShare> {
        self.lights.get(light).map(|source| source.share)
    }

    /// The lights and environments that have a [share](Self::share_of) in a bake.
    pub fn sources(&self) -> impl Iterator<Item = NodeId> {
        self.lights.keys()
    }

    /// Returns whether any keeps the light of photometric lamps apart.
    pub fn has_photometric_layer(&self) -> bool {
        self.scenes.iter().any(|scene| scene.bake.sky_layers.as_ref().is_some_and(|it| it.photometric.is_some()))
    }

    /// Returns whether the opened scene has a bake.
    pub fn has_opened(&self) -> bool {
        self.scenes.iter().any(|scene| !scene.is_inner())
    }

    /// Returns the scene whose bake has all of a light.
    pub fn scene_of_light(&self, light: NodeId) -> Option<&Arc<BakedScene>> {
        self.lights.get(light).filter(|source| source.share == BakedShare::All).map(|source| &source.scene)
    }

    /// Returns whether a light shines only through a bake.
    pub fn replaces(&self, light: NodeId) -> bool {
        self.scene_of_light(light).is_some_and(|scene| !scene.is_inner())
    }

    /// Returns the sum of the shown ambient lights among `nodes` that a scene's bake does not have. The opened scene's bake
    /// stands for all but those of its own files that were left out of it.
    pub fn outer_ambient(&self, scene: &Arc<BakedScene>, graph: &Graph, nodes: &[NodeId]) -> DVec3 {
        let is_own = |id| self.scene_of_light(id).is_some_and(|it| Arc::ptr_eq(it, scene));
        let is_of_opened =
            |id| self.share_of(id).is_none() && graph.lineage(id).all(|id| graph[id].loaded_at().is_none());
        let counts = |id| graph[id].is_shown() && if scene.is_inner() { !is_own(id) } else { is_of_opened(id) };
        let color = |&id: &NodeId| match &graph[id].kind {
            Kind::Light(light) if light.kind == LightKind::Ambient && counts(id) => DVec3::from(light.color),
            _ => DVec3::ZERO,
        };
        nodes.iter().map(color).sum()
    }

    /// Adds a scene, with its light-mapped meshes and its baked lights.
    pub fn add(
        &mut self,
        mut scene: BakedScene,
        meshes: impl Iterator<Item = (NodeId, AtlasPlacement)>,
        lights: impl Iterator<Item = (NodeId, BakedShare)>,
    ) {
        // Each load reads the file anew, and its copies should still share one light map on the device.
        let mut alike = self.scenes.iter().filter(|it| it.is_inner() == scene.is_inner());
        if let Some(twin) = alike.find(|it| Arc::ptr_eq(&it.bake, &scene.bake) || it.bake == scene.bake) {
            scene.bake = twin.bake.clone();
            scene.sky_visibility = twin.sky_visibility.clone();
        }
        let scene = Arc::new(scene);
        self.light_maps.extend(meshes.map(|(id, placement)| (id, LightMap { scene: scene.clone(), placement })));
        self.lights.extend(lights.map(|(id, share)| (id, BakedSource { scene: scene.clone(), share })));
        self.scenes = self.scenes.iter().cloned().chain([scene]).collect();
    }

    /// Adds those of another world, whose nodes have become those that `copy_of` gives. Some may have been here before.
    pub fn graft(&mut self, other: &Self, copy_of: impl Fn(NodeId) -> Option<NodeId>) {
        for scene in other.scenes.iter() {
            let Some(root) = copy_of(scene.root) else { continue };
            if self.scenes.iter().any(|known| known.root == root) {
                self.scenes = self.scenes.iter().filter(|known| known.root != root).cloned().collect();
            }
            let meshes = other.light_maps().filter(|(_, light_map)| Arc::ptr_eq(&light_map.scene, scene));
            let lights = other.lights.iter().filter(|(_, own)| Arc::ptr_eq(&own.scene, scene));
            self.add(
                BakedScene { root, ..BakedScene::clone(scene) },
                meshes.filter_map(|(id, light_map)| Some((copy_of(id)?, light_map.placement))),
                lights.filter_map(|(id, source)| Some((copy_of(id)?, source.share))),
            );
        }
    }

    /// Puts the scenes in the order of their roots, which does not depend on the order of loading.
    pub fn sort(&mut self, graph: &Graph) {
        let serial = |scene: &Arc<BakedScene>| graph[scene.root].serial;
        if !self.scenes.is_sorted_by_key(serial) {
            Arc::make_mut(&mut self.scenes).sort_by_key(serial);
        }
    }

    pub fn remove_node(&mut self, id: NodeId) {
        self.light_maps.remove(id);
        self.lights.remove(id);
    }

    pub fn drop_removed_scenes(&mut self, graph: &Graph) {
        if self.scenes.iter().any(|scene| !graph.has(scene.root)) {
            self.scenes = self.scenes.iter().filter(|scene| graph.has(scene.root)).cloned().collect();
        }
    }
}
