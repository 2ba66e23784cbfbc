//! The meshes that have a light map. One shows it only where that was baked; anywhere else the probes light it.

use super::submesh;
use crate::{
    render::{
        gpu_scene::{baked_light::BakeAtlases, provider::ProviderContext},
        resources::{light_map_geometry::LightMapGeometry, submeshes::SubmeshId},
    },
    scene::{
        bakes::{BakedScene, LightMap},
        graph::NodeId,
        world::World,
    },
};
use rustc_hash::FxHashSet;
use std::sync::Arc;
use vizir_formats::{bake::Bake, scene};

#[derive(Default)]
pub struct LightMappedMeshes {
    /// For each bake, made for its first mesh.
    geometries: Vec<(Arc<Bake>, LightMapGeometry)>,
    /// The atlases in which the instances have their places.
    atlases: Option<BakeAtlases>,
    /// The baked scenes as of the last sync.
    scenes: Arc<[Arc<BakedScene>]>,
    /// The meshes that have left the places where they were baked.
    displaced: FxHashSet<NodeId>,
}

impl LightMappedMeshes {
    /// A mesh's triangles with their light map coordinates. The error is the device's message.
    pub fn submesh(
        &mut self,
        mesh: &scene::Mesh,
        LightMap { scene, placement }: &LightMap,
        ProviderContext { world, resources, .. }: &mut ProviderContext,
    ) -> Result<SubmeshId, String> {
        let layout = placement.layout as usize;
        // A replay can bring back a node that was gone when the geometry was made.
        self.geometries.retain(|(bake, merged)| !Arc::ptr_eq(bake, &scene.bake) || !merged.ranges[layout].is_empty());
        let known = self.geometries.iter().position(|(bake, _)| Arc::ptr_eq(bake, &scene.bake));
        let index = known.unwrap_or_else(|| {
            self.geometries.push((scene.bake.clone(), LightMapGeometry::new(world, &scene.bake)));
            self.geometries.len() - 1
        });
        let (_, LightMapGeometry { geometry, texels, ranges }) = &self.geometries[index];
        let uploaded = resources.meshes.shared_geometry(&resources.loader.gpu, &scene.file, geometry, texels)?;
        Ok(submesh::shared(uploaded, ranges[layout].clone(), mesh.topology, geometry, resources))
    }

    /// Returns the column and row in the atlas at which a mesh's light map starts, if it shows one.
    pub fn first_texel(&self, id: NodeId, context: &ProviderContext) -> Option<[u16; 2]> {
        let light_map = context.world.bakes.light_map(id).filter(|_| !self.displaced.contains(&id))?;
        context.baked_light.light_map_texel(&light_map.scene.bake, light_map.placement.at)
    }

    pub fn remove(&mut self, id: NodeId) {
        self.displaced.remove(&id);
    }

    /// Returns the meshes whose [first texel](LightMappedMeshes::first_texel) may have changed.
    pub fn sync(&mut self, moved: &[NodeId], context: &ProviderContext) -> Vec<NodeId> {
        let world = context.world;
        let scenes = world.bakes.scenes();
        let mut has_lost_scene = false;
        if !Arc::ptr_eq(&self.scenes, scenes) {
            let present: FxHashSet<_> = scenes.iter().map(Arc::as_ptr).collect();
            has_lost_scene = self.scenes.iter().any(|scene| !present.contains(&Arc::as_ptr(scene)));
            self.scenes = scenes.clone();
            self.geometries.retain(|(bake, _)| scenes.iter().any(|scene| Arc::ptr_eq(&scene.bake, bake)));
        }
        let atlases = &context.baked_light.atlases;
        let is_repacked = self.atlases.as_ref() != Some(atlases);
        if is_repacked {
            self.atlases = Some(atlases.clone());
        }
        // A mesh that was attached elsewhere outlives its scene, and loses its light map without moving.
        if is_repacked || has_lost_scene {
            let all = world.bakes.light_maps().map(|(id, _)| id);
            return all.filter(|&id| self.check_place(id, world) || is_repacked).collect();
        }
        if scenes.is_empty() {
            return Vec::new();
        }
        moved.iter().copied().filter(|&id| self.check_place(id, world)).collect()
    }

    /// Returns whether a mesh has left its baked place, or come back to it.
    fn check_place(&mut self, id: NodeId, world: &World) -> bool {
        let Some(light_map) = world.bakes.light_map(id) else { return false };
        if light_map.is_valid(&world.graph, id) { self.displaced.remove(&id) } else { self.displaced.insert(id) }
    }
}
