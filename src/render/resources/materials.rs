//! The materials that are drawn with: those of files, and the copies that single nodes need of them.

use super::{loader::Loader, use_counts::UseCounts};
use crate::{
    model::material::{Material, MaterialState, MeshUniforms, MeshUniformsKey, SamplerOptions, UniformsByMaterial},
    scene::graph::Serial,
};
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    ops::Index,
    sync::Arc,
};
use vizir_formats::{
    Error, Result, SourceLocation,
    material::{CUTOUT_CLASS, MODEL_SHADER, Material as MaterialDesc, model_shader::flag},
    scene::MeshFlags,
    shader::{Context, flag_bit},
};

/// The context of an opaque material in the built-in pipelines.
const OPAQUE: &str = "OPAQUE";

/// While an opaque material fades it has [`CUTOUT_CLASS`], which the built-in pipelines blend and draw the shadow of.
/// These are the contexts that they ask of that class, each with the one that an opaque material has for the purpose.
const FADING_CONTEXTS: [(&str, &str); 2] = [("TRANSLUCENT", OPAQUE), ("SHADOWMAP_CUTOUT", "SHADOWMAP")];

/// The context that draws the shadow of glass. An opaque material that fades does not become glass.
const TINT_CONTEXT: &str = "SHADOWMAP_TINT";

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MaterialId(pub usize);

/// The hash of what decides which programs and render pipelines a material needs. Its copies and variants have the
/// same, so what is compiled for them outlasts them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature(u64);

/// Where a material comes from. Equal origins share one material.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Origin {
    /// By resource name.
    File(String),
    /// A copy with the flag by which its shader reads the light map.
    LightMapped(MaterialId),
    /// A copy for the meshes that have these flags.
    Flagged(MaterialId, MeshFlags),
    /// A copy for the meshes whose vertices have more than four joints.
    FurtherJoints(MaterialId),
    /// A copy for ropes and lines.
    Tubes(MaterialId),
    /// A copy for the nodes of a scope.
    Scoped(MaterialId, Arc<[Serial]>),
    /// A copy for what moves under a sky. Only a variant is made of it.
    Mover(MaterialId),
    /// A copy with the bits of one mesh's overrides and opacity.
    Variant { base: MaterialId, overrides: MeshUniformsKey, opacity: u32 },
}

/// What a material's file says of the tubes that it draws. They are blended either way, by their share of each pixel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TubeOpacity {
    Solid,
    Translucent,
}

#[derive(Clone)]
pub struct RenderMaterial {
    pub source: Arc<Material>,
    pub state: MaterialState,
    pub sampler_options: SamplerOptions,
    /// The [scope](crate::scene::node::NodeData::scope) of the nodes that have it, if it shows a camera's texture.
    pub scope: Arc<[Serial]>,
    /// What commands and tracks give the meshes that have it.
    pub mesh_overrides: MeshUniforms,
    pub mesh_flags: MeshFlags,
    /// Whether its meshes have vertices with more than four joints.
    pub has_further_joints: bool,
    /// Present if it widens its meshes as tubes.
    pub tubes: Option<TubeOpacity>,
    /// Whether its meshes [move](crate::model::weather::shelter) under a sky.
    pub is_mover: bool,
    /// Below 1 while it fades.
    pub opacity: f32,
    pub signature: Signature,
    /// Changes when it must be bound again.
    pub revision: u32,
    /// How many of those revisions were dusk's or dawn's.
    dusk_switches: u32,
    /// Its file names a shader of the content's, and a built-in one stands in for that.
    pub has_substitute_shader: bool,
    /// The material is opaque by its file, and has [`CUTOUT_CLASS`] while it fades.
    is_reclassed: bool,
    /// `None` if no file holds it and it is no copy.
    origin: Option<Origin>,
}

impl RenderMaterial {
    /// Returns the material that it is a copy of.
    fn parent(&self) -> Option<MaterialId> {
        match *self.origin.as_ref()? {
            Origin::File(_) => None,
            Origin::LightMapped(parent)
            | Origin::Flagged(parent, _)
            | Origin::FurtherJoints(parent)
            | Origin::Tubes(parent)
            | Origin::Scoped(parent, _)
            | Origin::Mover(parent)
            | Origin::Variant { base: parent, .. } => Some(parent),
        }
    }

    /// Returns whether it is no copy or variant.
    pub fn is_original(&self) -> bool {
        self.parent().is_none()
    }

    /// Returns whether it has a mesh's own overrides or opacity.
    pub fn is_variant(&self) -> bool {
        matches!(self.origin, Some(Origin::Variant { .. }))
    }

    /// Returns a hash of what sets a variant apart from its base.
    pub fn variant_hash(&self) -> Option<u64> {
        let Some(Origin::Variant { overrides, opacity, .. }) = &self.origin else { return None };
        Some(hash((overrides, opacity)))
    }

    /// Counts its revisions, but for those of dusk and dawn.
    pub fn edit_count(&self) -> u32 {
        self.revision.wrapping_sub(self.dusk_switches)
    }

    /// Returns the context that draws it for a pipeline command of a context and a class filter, if any does.
    pub fn context(&self, wanted: &str, class_filter: &str) -> Option<&Context> {
        let effect = self.source.effect().filter(|_| self.state.is_of_class(class_filter))?;
        if (self.is_reclassed || self.tubes == Some(TubeOpacity::Solid)) && wanted == TINT_CONTEXT {
            return None;
        }
        let stand_in = FADING_CONTEXTS.iter().find(|(asked, _)| self.is_reclassed && *asked == wanted);
        effect.context_for(stand_in.map_or(wanted, |(_, own)| own), self.state.flag_mask())
    }

    /// Equal for materials for which [`RenderMaterial::context`] always gives the same.
    fn selection_hash(&self) -> u64 {
        hash((self.source.shader_name(), self.state.flag_mask(), &self.state.class, self.is_reclassed, self.tubes))
    }

    fn can_fade(&self) -> bool {
        self.state.is_translucent() || self.source.effect().is_some_and(|effect| effect.context(OPAQUE).is_some())
    }
}

#[derive(Clone, Default)]
pub struct Materials {
    materials: Slab<RenderMaterial>,
    by_origin: FxHashMap<Origin, MaterialId>,
    /// The files that could not be loaded since the last collection, so that each is read and reported once.
    failures: FxHashMap<String, Error>,
    /// The materials that have been loaded since [`Materials::take_loaded`], but for copies.
    loaded: Vec<MaterialId>,
    /// Their users are batches and their own copies.
    pub(super) users: UseCounts<MaterialId>,
    /// The materials of each [selection hash](RenderMaterial::selection_hash).
    selections: UseCounts<u64>,
    selections_revision: u64,
    /// The shading mode that the settings put all materials in.
    shading_mode: Option<String>,
    /// What commands have set wherever a material is used.
    overrides: UniformsByMaterial,
    is_daylight: bool,
    /// Counts the uniforms, and the texels of panels, that are written to the device, for the statistics.
    pub uploaded_bytes: usize,
}

impl Index<MaterialId> for Materials {
    type Output = RenderMaterial;

    #[inline]
    fn index(&self, id: MaterialId) -> &RenderMaterial {
        &self.materials[id.0]
    }
}

/// Loading.
impl Materials {
    pub(super) fn new(shading_mode: Option<String>) -> Self {
        Self { shading_mode, ..Self::default() }
    }

    /// Returns the material of a resource name. `referenced_at` is the line that names it.
    pub fn load(&mut self, loader: &mut Loader, name: &str, referenced_at: &SourceLocation) -> Result<MaterialId> {
        let origin = Origin::File(name.into());
        if let Some(&id) = self.by_origin.get(&origin) {
            return Ok(id);
        } else if let Some(error) = self.failures.get(name) {
            return Err(error.clone());
        }
        match loader.material_cache.material(&loader.content, name, referenced_at) {
            Ok(source) => Ok(self.insert_original(loader, source, Some(origin))),
            Err(error) => Err(self.failures.entry(name.into()).or_insert(error).clone()),
        }
    }

    /// Adds a material that no file holds.
    pub fn add(&mut self, loader: &mut Loader, desc: MaterialDesc) -> Result<MaterialId> {
        let source = loader.material_cache.resolve(&loader.content, desc)?;
        Ok(self.insert_original(loader, source.into(), None))
    }

    fn insert_original(&mut self, loader: &mut Loader, source: Arc<Material>, origin: Option<Origin>) -> MaterialId {
        loader.warnings.append(source.warnings.clone());
        let state = source.state(self.shading_mode.as_deref());
        let sampler_options = SamplerOptions::of(&source);
        let programs = (source.shader_name(), state.flag_mask(), &sampler_options);
        let signature = Signature(hash((programs, &state.class, state.is_double_sided)));
        let id = self.insert(RenderMaterial {
            source,
            state,
            sampler_options,
            scope: Arc::default(),
            mesh_overrides: MeshUniforms::default(),
            mesh_flags: MeshFlags::default(),
            has_further_joints: false,
            tubes: None,
            is_mover: false,
            opacity: 1.0,
            signature,
            revision: 0,
            dusk_switches: 0,
            has_substitute_shader: false,
            is_reclassed: false,
            origin,
        });
        self.loaded.push(id);
        id
    }

    fn insert(&mut self, material: RenderMaterial) -> MaterialId {
        let id = MaterialId(self.materials.vacant_key());
        if let Some(parent) = material.parent() {
            self.users.hold(parent);
        }
        if let Some(origin) = &material.origin {
            self.by_origin.insert(origin.clone(), id);
        }
        self.selections_revision += u64::from(self.selections.hold(material.selection_hash()));
        self.users.track(id);
        self.materials.insert(material);
        id
    }

    pub(super) fn take_loaded(&mut self) -> Vec<MaterialId> {
        std::mem::take(&mut self.loaded)
    }

    /// Frees the materials that have no users, and returns them.
    pub(super) fn collect(&mut self) -> Vec<(MaterialId, RenderMaterial)> {
        self.failures.clear();
        let mut freed = Vec::new();
        // Freeing a copy may leave its parent unused.
        let mut unused = self.users.take_unused();
        while !unused.is_empty() {
            for id in unused {
                let material = self.materials.remove(id.0);
                if let Some(parent) = material.parent() {
                    self.users.release(&parent);
                }
                if let Some(origin) = &material.origin {
                    self.by_origin.remove(origin);
                }
                self.selections_revision += u64::from(self.selections.release(&material.selection_hash()));
                freed.push((id, material));
            }
            unused = self.users.take_unused();
        }
        self.selections.take_unused();
        freed
    }
}

/// Copies and variants.
impl Materials {
    fn copy(&mut self, parent: MaterialId, origin: Origin, change: impl FnOnce(&mut RenderMaterial)) -> MaterialId {
        if let Some(&id) = self.by_origin.get(&origin) {
            return id;
        }
        let mut copy = RenderMaterial { origin: Some(origin), ..self[parent].clone() };
        change(&mut copy);
        self.insert(copy)
    }

    /// Returns the material as it draws a mesh that has a light map.
    pub fn light_mapped(&mut self, id: MaterialId) -> MaterialId {
        self.copy(id, Origin::LightMapped(id), |copy| {
            copy.state.flags.extend(copy.source.effect().and_then(|effect| effect.light_map.clone()));
        })
    }

    /// Returns the material as it draws a mesh that has `flags`.
    pub fn flagged(&mut self, id: MaterialId, flags: MeshFlags) -> MaterialId {
        if flags == MeshFlags::default() {
            return id;
        }
        self.copy(id, Origin::Flagged(id, flags), |copy| copy.mesh_flags = flags)
    }

    /// Returns the material as it draws a mesh whose vertices have more than four joints.
    pub fn with_further_joints(&mut self, id: MaterialId) -> MaterialId {
        self.copy(id, Origin::FurtherJoints(id), |copy| copy.has_further_joints = true)
    }

    /// Returns the material as it draws ropes and lines, unbroken however thin (`shaders/include/tube.wgsl`). Tinted glass and
    /// an author's shader draw them as any mesh.
    pub fn for_tubes(&mut self, id: MaterialId) -> MaterialId {
        let is_tinted = self[id].state.flag_mask() & flag_bit(flag::TINTED).unwrap_or(0) != 0;
        if self[id].source.shader_name() != Some(MODEL_SHADER) || is_tinted {
            return id;
        }
        self.copy(id, Origin::Tubes(id), |copy| {
            copy.state.is_double_sided = false;
            copy.tubes = Some(if copy.state.is_translucent() { TubeOpacity::Translucent } else { TubeOpacity::Solid });
            if !copy.state.is_translucent() {
                copy.state.class = CUTOUT_CLASS.into();
            }
        })
    }

    pub(super) fn scoped(&mut self, id: MaterialId, scope: &Arc<[Serial]>) -> MaterialId {
        self.copy(id, Origin::Scoped(id, scope.clone()), |copy| copy.scope = scope.clone())
    }

    /// Returns the material, or the one that it is a variant of, with a mesh's overrides and opacity. One that cannot
    /// fade stays opaque.
    pub fn variant(&mut self, id: MaterialId, overrides: MeshUniforms, opacity: f32) -> MaterialId {
        let base = self.base_of_variant(id);
        let opacity = if opacity < 1.0 && self[base].can_fade() { opacity } else { 1.0 };
        if overrides.is_empty() && opacity == 1.0 {
            return base;
        }
        self.copy(base, Origin::Variant { base, overrides: overrides.key(), opacity: opacity.to_bits() }, |variant| {
            variant.mesh_overrides = overrides;
            variant.opacity = opacity;
            if opacity < 1.0 && !variant.state.is_translucent() {
                variant.state.class = CUTOUT_CLASS.into();
                variant.is_reclassed = true;
            }
        })
    }

    fn base_of_variant(&self, id: MaterialId) -> MaterialId {
        self[id].parent().filter(|_| self[id].is_variant()).unwrap_or(id)
    }

    /// Returns the material as it draws a mesh that moves under a sky, or one that does not. Its overrides and opacity stay.
    pub fn with_motion(&mut self, id: MaterialId, is_mover: bool) -> MaterialId {
        if self[id].is_mover == is_mover {
            return id;
        }
        let base = self.base_of_variant(id);
        let other = match self[base].origin {
            Some(Origin::Mover(at_rest)) => at_rest,
            _ => self.copy(base, Origin::Mover(base), |copy| copy.is_mover = true),
        };
        self.variant(other, self[id].mesh_overrides.clone(), self[id].opacity)
    }

    /// Returns the material with another opacity. Its overrides stay.
    #[inline]
    pub fn faded(&mut self, id: MaterialId, opacity: f32) -> MaterialId {
        if self[id].opacity == opacity { id } else { self.variant(id, self[id].mesh_overrides.clone(), opacity) }
    }

    /// Returns the material that a copy or a variant was made from, or else the material itself.
    pub fn original(&self, id: MaterialId) -> MaterialId {
        self[id].parent().map_or(id, |parent| self.original(parent))
    }
}

/// Values and queries.
impl Materials {
    /// Returns `None` if it has been freed, unless another has its id by now.
    pub fn get(&self, id: MaterialId) -> Option<&RenderMaterial> {
        self.materials.get(id.0)
    }

    /// Returns whether a pipeline command of a context and a class filter draws any material.
    pub fn any_has_context(&self, context: &str, class_filter: &str) -> bool {
        self.iter().any(|(_, material)| material.context(context, class_filter).is_some())
    }

    pub fn edit(&mut self, id: MaterialId) -> &mut RenderMaterial {
        &mut self.materials[id.0]
    }

    /// Marks a material's bindings as stale, as when one of its textures has been replaced.
    pub fn invalidate(&mut self, id: MaterialId) {
        self.edit(id).revision = self[id].revision.wrapping_add(1);
    }

    /// Invalidates the materials that name one of some maps.
    pub fn invalidate_users_of(&mut self, is_among: impl Fn(&String) -> bool) {
        for (_, material) in self.materials.iter_mut().filter(|(_, material)| material.source.images().any(&is_among)) {
            material.revision = material.revision.wrapping_add(1);
        }
    }

    pub fn overrides(&self) -> &UniformsByMaterial {
        &self.overrides
    }

    /// Takes over the values that commands have set for whole materials. `outer` are the materials that stages and
    /// lights put over all others.
    pub(super) fn set_overrides(&mut self, overrides: &UniformsByMaterial, outer: impl Iterator<Item = MaterialId>) {
        if self.overrides == *overrides {
            return;
        }
        let old = std::mem::replace(&mut self.overrides, overrides.clone());
        let changed: FxHashSet<_> =
            old.keys().chain(overrides.keys()).filter(|name| old.get(*name) != overrides.get(*name)).collect();
        let is_affected = |id: &MaterialId| self[*id].source.chain().any(|link| changed.contains(&link.resource));
        let affects_all = outer.into_iter().any(|id| is_affected(&id));
        let affected: Vec<_> = self.iter().map(|(id, _)| id).filter(|id| affects_all || is_affected(id)).collect();
        for id in affected {
            self.invalidate(id);
        }
    }

    pub fn is_daylight(&self) -> bool {
        self.is_daylight
    }

    /// Switches the emission of the materials that wait for dusk.
    pub fn set_daylight(&mut self, is_daylight: bool) {
        if std::mem::replace(&mut self.is_daylight, is_daylight) != is_daylight {
            let waiting = self.iter().filter(|(_, material)| material.source.desc.dusk);
            for id in Vec::from_iter(waiting.map(|(id, _)| id)) {
                self.invalidate(id);
                self.edit(id).dusk_switches = self[id].dusk_switches.wrapping_add(1);
            }
        }
    }

    /// Returns whether a file's material is still loaded, and has not been read anew.
    pub fn is_loaded(&self, source: &Arc<Material>) -> bool {
        let id = self.by_origin.get(&Origin::File(source.resource.clone()));
        id.is_some_and(|&id| Arc::ptr_eq(&self[id].source, source))
    }

    pub fn shading_mode(&self) -> Option<&str> {
        self.shading_mode.as_deref()
    }

    /// Changes whenever a pipeline command may have gained its first material, or lost its last.
    pub fn selections_revision(&self) -> u64 {
        self.selections_revision
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (MaterialId, &RenderMaterial)> {
        self.materials.iter().map(|(index, material)| (MaterialId(index), material))
    }
}
