//! Picks the meshes, the lights and the environment that go into a bake.

use super::material::BakeMaterial;
use crate::{
    model::{exposure::LightUnit, light::Light, mesh::Mesh},
    scene::{
        environment::EnvironmentNode,
        graph::{Node, NodeId},
        open::only_scene,
        world::World,
    },
};
use glam::DAffine3;
use rustc_hash::FxHashMap;
use std::{
    collections::hash_map::Entry,
    path::{Path, PathBuf},
    sync::Arc,
};
use vizir_formats::{
    Result,
    bake::{BakeMode, PHOTOMETRIC_UNIT},
    scene::{Kind, Light as LightDesc, LightKind, SUFFIX},
};

/// A mesh that stands still.
pub struct StaticMesh<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub world_from_mesh: &'a DAffine3,
    pub mesh: Mesh,
    pub material: Arc<BakeMaterial>,
}

/// A light that stands still.
pub struct StaticLight<'a> {
    pub id: NodeId,
    pub light: Light<'a>,
    /// Whether it goes on shining by itself, so that only its bounces are baked.
    pub stays_live: bool,
}

impl StaticLight<'_> {
    pub fn is_photometric(&self) -> bool {
        self.light.desc.photometric_scale.is_some()
    }
}

/// The static meshes and lights, in the order of the scene.
pub struct BakeInputs<'a> {
    pub meshes: Vec<StaticMesh<'a>>,
    pub lights: Vec<StaticLight<'a>>,
    /// The one that is shown, if it stands still.
    pub environment: Option<EnvironmentNode<'a>>,
}

/// Such a light stays live in any bake.
pub fn is_sun_with_shadow_maps(light: &LightDesc) -> bool {
    light.kind == LightKind::Directional && light.shadow_maps > 0
}

impl<'a> BakeInputs<'a> {
    /// Leaves out what a clip, a skin, a morph or dusk changes, the nodes that `moving` names, and meshes that cast no shadow.
    pub fn of(world: &'a World, moving: &[String], mode: BakeMode) -> Result<Self> {
        let graph = &world.graph;
        let moving: Vec<NodeId> = moving.iter().map(|name| graph.find(name)).collect::<Result<_>>()?;
        let changes = |node: &Node| node.is_animated() || node.kind.waits_for_dusk();
        let moves = |id| changes(&graph[id]) || matches!(graph[id].kind, Kind::Joint(_)) || moving.contains(&id);
        let environment = world.environment().filter(|it| !mode.has_sky && !graph.lineage(it.id).any(moves));
        let unit = if mode.has_sky { LightUnit::with_white(PHOTOMETRIC_UNIT) } else { world.light_unit() };
        let mut inputs = Self { meshes: Vec::new(), lights: Vec::new(), environment };
        let mut materials = FxHashMap::default();
        for (id, node) in graph.iter().filter(|&(id, node)| node.is_shown() && !graph.lineage(id).any(moves)) {
            if let Kind::Light(desc) = &node.kind {
                let light = Light::new(desc, graph.world_of(node)).in_unit(unit);
                let stays_live =
                    is_sun_with_shadow_maps(desc) || mode.has_live_lamps && desc.kind != LightKind::Ambient;
                inputs.lights.extend((light.is_lamp() || !mode.has_sky).then_some(StaticLight {
                    id,
                    light,
                    stays_live,
                }));
            } else if let Kind::Mesh(desc) = &node.kind
                && desc.flags.casts_shadows
                && let Some(mesh) = world.mesh(id).filter(|mesh| !mesh.is_deformable())
            {
                let material = match materials.entry(&desc.material) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        let material = world.material(&desc.material, &node.place)?;
                        new.insert(Arc::new(BakeMaterial::new(material, mode.is_physical)))
                    }
                };
                inputs.meshes.push(StaticMesh {
                    id,
                    node,
                    world_from_mesh: graph.world(id),
                    mesh,
                    material: material.clone(),
                });
            }
        }
        Ok(inputs)
    }

    /// Returns whether any of its light has another strength at another hour.
    pub fn depends_on_hour(&self) -> bool {
        self.environment.is_some() || self.lights.iter().any(|it| !it.light.is_lamp() || it.is_photometric())
    }
}

/// Returns where the bake of a scene file, a folder or a model file is kept.
pub fn bake_path(scene: &Path) -> Result<PathBuf> {
    let file = if scene.is_dir() { scene.join(only_scene(scene)?) } else { scene.to_owned() };
    let has_two_extensions = file.to_string_lossy().to_lowercase().ends_with(SUFFIX);
    Ok(if has_two_extensions { file.with_extension("") } else { file }.with_extension("bake"))
}

/// Returns the command-line flags that say what is baked, each after a space.
pub fn selection_flags(moving: &[String], mode: BakeMode) -> String {
    let lamps = match (mode.has_live_lamps, mode.is_physical) {
        (true, false) => " --lamps live",
        (false, true) => " --lamps baked",
        _ => "",
    };
    moving.iter().map(|name| format!(" --moving {name:?}")).collect::<String>() + lamps
}
