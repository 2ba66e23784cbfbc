//! Loads the ray tracer's materials with their textures, and binds them for one view.

use super::{
    monitors::Monitors,
    settings::{FLAT, TracerSettings},
};
use crate::{
    model::{
        light::Look,
        material::{
            BuiltinShader, Material, MaterialValues, ParticleMaterial, SkyMaterial, SurfaceMaterial, TextureMap,
        },
        texture::{Texture, TextureDesc},
    },
    scene::{
        graph::{Node, NodeId, Serial},
        outputs::{self, OUTPUT_IS_FLAT},
        pictures::{Pictures, output_panels},
        world::World,
    },
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{
    Arc, Weak,
    atomic::{AtomicBool, Ordering},
};
use vizir_formats::{Result, WarningKind, Warnings, scene::panel::OWN_PICTURE};

/// The least anisotropy with which panels are read, so that they stay sharp at an angle.
const PANEL_ANISOTROPY: u16 = 8;

/// A material as the parameters of one of the built-in shaders.
#[expect(clippy::large_enum_variant, reason = "nearly all are surfaces, and a box would cost each hit an indirection")]
pub enum Shading {
    Surface(SurfaceMaterial),
    Particle(ParticleMaterial),
    Sky(SkyMaterial),
}

impl Shading {
    /// The ray tracer has no mode that changes a material's class or sides, so it goes by the file's.
    fn new(shader: BuiltinShader, values: MaterialValues) -> Self {
        let state = values.material.declared_state();
        match shader {
            BuiltinShader::Model => Self::Surface(SurfaceMaterial::new(values, &state)),
            BuiltinShader::Particle => Self::Particle(ParticleMaterial::new(values, &state)),
            BuiltinShader::Sky => Self::Sky(SkyMaterial::new(values, &state)),
        }
    }

    fn maps_mut(&mut self, look: Look) -> Vec<&mut TextureMap> {
        match self {
            Self::Surface(surface) => surface.maps_mut(SurfaceMaterial::traced_slots(look)).collect(),
            Self::Particle(ParticleMaterial { map, .. }) | Self::Sky(SkyMaterial { map, .. }) => {
                map.iter_mut().collect()
            }
        }
    }
}

/// A material with the textures of its files. The nodes that use it hold it.
pub struct LoadedMaterial {
    source: Arc<Material>,
    shader: BuiltinShader,
    textures: FxHashMap<TextureDesc, Arc<Texture>>,
}

/// A material that has been read, and whose textures are still to be.
struct PendingMaterial {
    source: Arc<Material>,
    /// The maps whose images are files.
    maps: Vec<TextureMap>,
}

impl PendingMaterial {
    /// `outputs` are the names of the textures that cameras draw.
    fn read(
        world: &World,
        node: &Node,
        shader: BuiltinShader,
        outputs: &[&String],
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let source = world.material(node.kind.material().unwrap_or_default(), &node.place)?;
        warnings.append(source.warnings.clone());
        if let Some((name, place)) = source.desc.shader.as_ref().filter(|_| !shader.is_shader_of(&source)) {
            let cause = format!("the ray tracer cannot run \"{name}\"; it shades as {} does", shader.resource());
            warnings.add(WarningKind::Material, place, cause);
        }
        for flag in shader.unsupported_flags(&source) {
            let cause = format!("the ray tracer has no {flag}, and draws the material without it");
            warnings.add(WarningKind::Material, &source.desc.place, cause);
        }
        let mut maps = Vec::new();
        for map in Shading::new(shader, MaterialValues::of(&source)).maps_mut(world.look) {
            if map.desc.resource.as_ref().is_none_or(|name| !outputs.contains(&name)) {
                maps.push(map.clone());
            } else if !map.desc.is_2d() {
                return Err(map.referenced_at.error(OUTPUT_IS_FLAT));
            }
        }
        Ok(Self { source, maps })
    }
}

/// Finds a material for as long as a node holds it.
#[derive(Default)]
pub struct MaterialLoader(FxHashMap<(BuiltinShader, String), Weak<LoadedMaterial>>);

impl MaterialLoader {
    /// Returns the material of each node, as one of a built-in shader. The images of the new ones are decoded on all
    /// cores.
    pub fn load<'a>(
        &mut self,
        world: &World,
        users: impl Iterator<Item = (&'a Node, BuiltinShader)> + Clone,
        outputs: &[&String],
        warnings: &mut Warnings,
    ) -> Vec<Result<Arc<LoadedMaterial>>> {
        let key = |node: &'a Node, shader| (shader, node.kind.material().unwrap_or_default());
        let mut loaded = FxHashMap::default();
        let mut pending = FxHashMap::default();
        for (node, shader) in users.clone() {
            let key @ (_, name) = key(node, shader);
            if loaded.contains_key(&key) || pending.contains_key(&key) {
                continue;
            }
            if let Some(known) = self.0.get(&(shader, name.into())).and_then(Weak::upgrade) {
                loaded.insert(key, Ok(known));
            } else {
                pending.insert(key, PendingMaterial::read(world, node, shader, outputs, warnings));
            }
        }

        let maps = pending.values().flatten().flat_map(|material| &material.maps);
        let wanted: FxHashMap<_, _> = maps.map(|map| (map.desc.clone(), map.referenced_at.clone())).collect();
        let World { materials: cache, content, .. } = world;
        let decode = |(desc, referenced_at)| (desc, cache.texture(content, desc, referenced_at));
        let textures: FxHashMap<&TextureDesc, _> = wanted.par_iter().map(decode).collect();

        if !pending.is_empty() {
            self.0.retain(|_, material| material.strong_count() > 0);
        }
        for (key @ (shader, name), material) in pending {
            let material = material.and_then(|PendingMaterial { source, maps }| {
                let own = maps.into_iter().map(|map| textures[&map.desc].clone().map(|texture| (map.desc, texture)));
                let material = Arc::new(LoadedMaterial { source, shader, textures: own.collect::<Result<_>>()? });
                self.0.insert((shader, name.into()), Arc::downgrade(&material));
                Ok(material)
            });
            loaded.insert(key, material);
        }
        users.map(|(node, shader)| loaded[&key(node, shader)].clone()).collect()
    }

    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        let materials: Vec<_> = self.0.values().filter_map(Weak::upgrade).collect();
        let textures: FxHashSet<_> = materials.iter().flat_map(|material| material.textures.keys()).collect();
        vec![("materials", materials.len()), ("textures", textures.len())]
    }
}

/// A material as one view shades it: with the values that commands have set, its textures and its monitors' pictures.
pub struct BoundMaterial {
    pub shading: Shading,
    /// The cameras whose textures it shows.
    monitors: Vec<NodeId>,
    is_seen: AtomicBool,
}

impl BoundMaterial {
    /// Returns one that no file holds.
    pub fn new(shading: Shading) -> Self {
        Self { shading, monitors: Vec::new(), is_seen: AtomicBool::new(false) }
    }

    /// Notes that a ray has shaded it, so that the view depends on its monitors.
    #[inline]
    pub fn mark_seen(&self) {
        if !self.monitors.is_empty() {
            self.is_seen.store(true, Ordering::Relaxed);
        }
    }
}

/// Binds each material once for all the nodes of a scope that have no values of their own.
pub struct MaterialBinder<'a> {
    world: &'a World,
    settings: &'a TracerSettings,
    monitors: &'a Monitors<'a>,
    pictures: &'a Pictures,
    shared: FxHashMap<(*const LoadedMaterial, Option<Serial>), Arc<BoundMaterial>>,
    /// The bound materials that show a monitor.
    screens: Vec<Arc<BoundMaterial>>,
}

impl<'a> MaterialBinder<'a> {
    pub fn new(world: &'a World, settings: &'a TracerSettings, monitors: &'a Monitors, pictures: &'a Pictures) -> Self {
        Self { world, settings, monitors, pictures, shared: FxHashMap::default(), screens: Vec::new() }
    }

    pub fn bind(&mut self, material: &LoadedMaterial, node: &Node) -> Arc<BoundMaterial> {
        let is_shared = node.uniforms().is_empty() && !node.kind.has_picture();
        let key = is_shared.then(|| (std::ptr::from_ref(material), node.scope.last().copied()));
        if let Some(bound) = key.and_then(|key| self.shared.get(&key)) {
            return bound.clone();
        }
        let bound = Arc::new(self.bind_anew(material, node));
        self.shared.extend(key.map(|key| (key, bound.clone())));
        if !bound.monitors.is_empty() {
            self.screens.push(bound.clone());
        }
        bound
    }

    fn bind_anew(&self, material: &LoadedMaterial, node: &Node) -> BoundMaterial {
        let TracerSettings { filtering, max_anisotropy, shading: mode, .. } = self.settings;
        let mut shading =
            self.world.with_material_values(&material.source, node, |values| Shading::new(material.shader, values));
        if let (Shading::Surface(surface), Some(mode)) = (&mut shading, mode) {
            surface.is_flat = mode == FLAT;
        }
        let mut monitors = Vec::new();
        for map in shading.maps_mut(self.world.look) {
            map.sampler.filter = filtering.unwrap_or(map.sampler.filter);
            map.sampler.max_anisotropy = *max_anisotropy;
            let monitor = self.monitors.shown_by(&map.desc, node);
            monitors.extend(monitor);
            let panel = self.panel_shown_by(&map.desc, node);
            if panel.is_some() {
                map.sampler.max_anisotropy = PANEL_ANISOTROPY.max(*max_anisotropy);
            }
            let file = panel.or(material.textures.get(&map.desc)).filter(|_| monitor.is_none()).cloned();
            map.texture = Some(file.unwrap_or_else(|| self.monitors.texture(monitor, map.desc.preparation.is_srgb)));
        }
        BoundMaterial { shading, monitors, is_seen: AtomicBool::new(false) }
    }

    /// Returns the picture of the panel or label that a map shows on a node, if it names one.
    fn panel_shown_by(&self, map: &TextureDesc, node: &Node) -> Option<&'a Arc<Texture>> {
        let graph = &self.world.graph;
        let name = map.resource.as_ref()?;
        let named =
            output_panels(graph).filter(|panel| panel.name == name).map(|panel| (&panel.node.scope[..], panel.id));
        let id = if name == OWN_PICTURE { graph.by_serial(node.serial) } else { outputs::nearest(&node.scope, named) };
        Some(self.pictures.get(id?)?.texture())
    }

    /// Returns the cameras whose textures rays have shaded, in the order in which their screens were bound.
    pub fn monitors_seen(&self) -> Vec<NodeId> {
        let seen = self.screens.iter().filter(|screen| screen.is_seen.load(Ordering::Relaxed));
        seen.flat_map(|screen| &screen.monitors).copied().collect()
    }
}
