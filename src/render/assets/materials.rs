//! Materials with their shaders and links.

use crate::{
    model::content::Content,
    render::shader::{Programs, ShaderId},
    scene::{self, graph::Serial, material_overrides::Values},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::{Arc, Weak},
};
use vizir_formats::{
    Result, SourceLocation, Warnings,
    material::{Material, TRANSLUCENT_CLASS},
};

/// The longest chain of links. A longer one is a circle, in all likelihood.
const MAX_LINKS: usize = 16;

/// The class of an opaque material while it fades. The built-in pipelines blend that, and draw its shadow.
const FADED_CLASS: &str = "Translucent.Cutout";

/// The contexts that those pipelines ask of that class, each with the one that an opaque material has for the purpose.
const FADED_CONTEXTS: [(&str, &str); 2] = [("TRANSLUCENT", OPAQUE), ("SHADOWMAP_CUTOUT", "SHADOWMAP")];
const OPAQUE: &str = "OPAQUE";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MaterialId(pub u32);

#[derive(Clone, Default)]
pub struct Entry {
    pub material: Material,
    pub shader: Option<ShaderId>,
    link: Option<MaterialId>,
    /// Raised when one of its textures or values is replaced.
    pub revision: u32,
    /// The resource name of its file, if one holds it.
    name: Option<String>,
    /// If it is a variant: of which material, and its own values.
    variant: Option<(MaterialId, Values)>,
    /// If it is the copy for a light map or a scope: of which material.
    plain: Option<MaterialId>,
    /// That of the nodes that are drawn with it, if it shows a camera's texture.
    pub scope: Arc<[Serial]>,
    /// Grows with each material that is loaded, whichever id that gets. Its copies and variants have the same.
    pub sequence: u64,
    /// Below 1 for a variant that is faded.
    pub opacity: f32,
    /// It is see-through, or its shader can draw it as if it were.
    can_fade: bool,
    /// It is opaque by its file, and has [`FADED_CLASS`] for now.
    is_reclassed: bool,
    /// The hash of what decides which programs and pipelines it needs. Its copies and variants have the same, so that
    /// what was compiled for them outlasts them.
    pub signature: u64,
    /// It is empty, and its id is free for another.
    is_retired: bool,
}

impl Entry {
    /// Which of its shader's contexts draws it where a pipeline asks for `wanted`.
    pub fn context<'a>(&self, wanted: &'a str) -> &'a str {
        let stand_in = FADED_CONTEXTS.iter().find(|(asked, _)| self.is_reclassed && *asked == wanted);
        stand_in.map_or(wanted, |(_, own)| own)
    }
}

/// A material, and the bits of a variant's values and of its opacity.
type VariantKey = (MaterialId, Vec<(String, [u32; 4])>, u32);

#[derive(Clone, Default)]
pub struct Materials {
    pub list: Vec<Entry>,
    by_name: FxHashMap<String, Result<MaterialId>>,
    variants: FxHashMap<VariantKey, MaterialId>,
    /// By the material that each is a copy of.
    light_mapped: FxHashMap<MaterialId, MaterialId>,
    scoped: FxHashMap<(MaterialId, Arc<[Serial]>), MaterialId>,
    /// What the application has set, by resource name.
    set: BTreeMap<String, Values>,
    free: Vec<MaterialId>,
    /// The names of those that stay loaded without an item.
    pins: Vec<Weak<[String]>>,
    /// Raised when one is loaded.
    pub generation: u64,
    /// The variants made since the last sweep.
    pub fresh_variants: usize,
    /// The mode that the view puts all materials in.
    pub shading: Option<String>,
}

impl std::ops::Index<MaterialId> for Materials {
    type Output = Entry;

    fn index(&self, id: MaterialId) -> &Entry {
        &self.list[id.0 as usize]
    }
}

type Loaders<'a> = (&'a Content, &'a mut Programs, &'a mut Warnings);

impl Materials {
    pub fn load(&mut self, name: &str, referenced_at: &SourceLocation, loaders: Loaders) -> Result<MaterialId> {
        self.load_linked(name, referenced_at, loaders, 0)
    }

    fn load_linked(
        &mut self,
        name: &str,
        referenced_at: &SourceLocation,
        loaders: Loaders,
        links: usize,
    ) -> Result<MaterialId> {
        if let Some(known) = self.by_name.get(name) {
            return known.clone();
        }
        if links > MAX_LINKS {
            return Err(
                referenced_at.error(format!("the link to \"{name}\" makes a circle, or a chain of over {MAX_LINKS}"))
            );
        }
        let entry = scene::material::read(loaders.0, name, referenced_at, loaders.2)
            .and_then(|it| self.entry(it, loaders, links));
        let loaded = entry.map(|entry| self.put(Entry { name: Some(name.into()), ..entry }));
        self.by_name.insert(name.into(), loaded.clone());
        loaded
    }

    /// A copy of a file's material with the flag by which its shader reads the light map.
    pub fn light_mapped(&mut self, plain: MaterialId, programs: &Programs) -> MaterialId {
        self.light_mapped.get(&plain).copied().unwrap_or_else(|| {
            let mut entry = Entry { plain: Some(plain), ..self[plain].clone() };
            entry.material.flags.extend(entry.shader.and_then(|it| programs.shader(it).effect.light_map.clone()));
            let id = self.put(entry);
            *self.light_mapped.entry(plain).or_insert(id)
        })
    }

    /// A copy of a material for the nodes of a scope.
    pub fn scoped(&mut self, plain: MaterialId, scope: &Arc<[Serial]>) -> MaterialId {
        let key = (plain, scope.clone());
        self.scoped.get(&key).copied().unwrap_or_else(|| {
            let id = self.put(Entry { plain: Some(plain), scope: scope.clone(), ..self[plain].clone() });
            self.scoped.insert(key, id);
            id
        })
    }

    /// The names of the maps that it, those that it links to, and its shader state.
    pub fn maps<'a>(&'a self, id: MaterialId, programs: &'a Programs) -> impl Iterator<Item = &'a String> {
        let declared = self[id].shader.iter().flat_map(|&shader| &programs.shader(shader).effect.samplers);
        let given = self.layers(id, &[]).into_iter().flat_map(|layer| &self[layer].material.samplers);
        declared.flat_map(|sampler| &sampler.texture).chain(given.map(|sampler| &sampler.map))
    }

    /// Adds a material that no file holds.
    pub fn add(&mut self, material: Material, loaders: Loaders) -> Result<MaterialId> {
        self.entry(material, loaders, 0).map(|entry| self.put(entry))
    }

    fn put(&mut self, entry: Entry) -> MaterialId {
        self.generation += 1;
        let Some(id) = self.free.pop() else {
            self.list.push(entry);
            return MaterialId(self.list.len() as u32 - 1);
        };
        self.list[id.0 as usize] = Entry { revision: self[id].revision.wrapping_add(1), ..entry };
        id
    }

    /// Those that are not retired.
    pub fn loaded(&self) -> impl Iterator<Item = (MaterialId, &Entry)> {
        (0..).map(MaterialId).zip(&self.list).filter(|(_, entry)| !entry.is_retired)
    }

    /// Has a material dressed again.
    pub fn touch(&mut self, id: MaterialId) {
        self.list[id.0 as usize].revision = self[id].revision.wrapping_add(1);
    }

    /// The material, or the one that it is a variant of, with these values in place of its own. Its opacity stays.
    pub fn variant(&mut self, id: MaterialId, values: Values) -> MaterialId {
        self.faded_variant(id, values, self[id].opacity)
    }

    /// The material with another opacity, if it can fade. Its values stay.
    pub fn faded(&mut self, id: MaterialId, opacity: f32) -> MaterialId {
        if self[id].opacity == opacity || !self[id].can_fade {
            return id;
        }
        let values = self[id].variant.as_ref().map(|(_, values)| values.clone());
        self.faded_variant(id, values.unwrap_or_default(), opacity)
    }

    fn faded_variant(&mut self, id: MaterialId, values: Values, opacity: f32) -> MaterialId {
        let base = self[id].variant.as_ref().map_or(id, |(base, _)| *base);
        if values.is_empty() && opacity == 1.0 {
            return base;
        }
        let bits = values.iter().map(|(name, value)| (name.clone(), value.map(f32::to_bits))).collect();
        let key = (base, bits, opacity.to_bits());
        self.variants.get(&key).copied().unwrap_or_else(|| {
            let mut entry = Entry { variant: Some((base, values)), opacity, ..self[base].clone() };
            if opacity < 1.0 && !entry.material.is_of_class(TRANSLUCENT_CLASS) {
                entry.material.class = FADED_CLASS.into();
                entry.is_reclassed = true;
            }
            let id = self.put(entry);
            self.fresh_variants += 1;
            *self.variants.entry(key).or_insert(id)
        })
    }

    /// Takes over the values that the application has set for whole materials.
    pub fn set(&mut self, set: &BTreeMap<String, Values>) {
        if self.set == *set {
            return;
        }
        let old = std::mem::replace(&mut self.set, set.clone());
        let has_changed = |id: MaterialId| self[id].name.as_ref().is_some_and(|name| old.get(name) != set.get(name));
        // One without a shader is there to be linked to, by a stage or a light too.
        let is_shared = self.loaded().any(|(id, entry)| entry.shader.is_none() && has_changed(id));
        let ids = self
            .loaded()
            .map(|(id, _)| id)
            .filter(|&id| is_shared || self.layers(id, &[]).into_iter().any(has_changed));
        ids.collect::<Vec<_>>().into_iter().for_each(|id| self.touch(id));
    }

    /// What the application has set one of a material's uniforms to.
    pub fn set_value(&self, id: MaterialId, uniform: &str) -> Option<[f32; 4]> {
        let own = self[id].variant.as_ref().and_then(|(_, values)| values.get(uniform));
        own.or_else(|| self.set.get(self[id].name.as_ref()?)?.get(uniform)).copied()
    }

    /// The material of a resource name, if it is loaded.
    pub fn named(&self, name: &str) -> Option<MaterialId> {
        self.by_name.get(name)?.as_ref().ok().copied()
    }

    /// Keeps the materials of these names, once they are loaded, for as long as the caller keeps the list.
    pub fn pin(&mut self, names: &Arc<[String]>) {
        self.pins.retain(|pin| pin.strong_count() > 0);
        self.pins.push(Arc::downgrade(names));
    }

    pub fn pinned(&self) -> FxHashSet<MaterialId> {
        let lists: Vec<_> = self.pins.iter().filter_map(Weak::upgrade).collect();
        lists.iter().flat_map(|names| names.iter()).filter_map(|name| self.named(name)).collect()
    }

    /// Retires those that are not `kept`, nor needed by one that is, and gives them. Failures are forgotten too.
    pub fn sweep(&mut self, mut kept: FxHashSet<MaterialId>) -> Vec<MaterialId> {
        let mut pending = Vec::from_iter(kept.iter().copied());
        while let Some(id) = pending.pop() {
            let Entry { link, plain, variant, .. } = &self[id];
            let needed = [*link, *plain, variant.as_ref().map(|(base, _)| *base)];
            pending.extend(needed.into_iter().flatten().filter(|&id| kept.insert(id)));
        }
        let retired: Vec<_> = self.loaded().map(|(id, _)| id).filter(|id| !kept.contains(id)).collect();
        for &id in &retired {
            self.list[id.0 as usize] = Entry { revision: self[id].revision, is_retired: true, ..Entry::default() };
        }
        self.free.extend(&retired);
        self.by_name.retain(|_, loaded| loaded.as_ref().is_ok_and(|id| kept.contains(id)));
        self.variants.retain(|_, id| kept.contains(id));
        self.light_mapped.retain(|_, id| kept.contains(id));
        self.scoped.retain(|_, id| kept.contains(id));
        self.fresh_variants = 0;
        retired
    }

    fn entry(&mut self, mut material: Material, (content, programs, warnings): Loaders, links: usize) -> Result<Entry> {
        let shader = material.shader.as_ref().map(|(name, place)| programs.load(content, name, place)).transpose()?;
        if let Some(effect) = shader.map(|shader| &programs.shader(shader).effect) {
            material.shade(&effect.shadings, self.shading.as_deref());
            crate::scene::material::check_names(&material, effect, warnings);
        }
        let link = material
            .link
            .as_ref()
            .map(|name| self.load_linked(name, &material.place, (content, programs, warnings), links + 1));
        let link = link.transpose()?;
        let has_opaque = shader.is_some_and(|shader| programs.shader(shader).effect.context(OPAQUE).is_some());
        let can_fade = has_opaque || material.is_of_class(TRANSLUCENT_CLASS);
        let shader_name = material.shader.as_ref().map(|(name, _)| name);
        let traits = (shader_name, material.flag_mask(), &material.class, material.double_sided);
        let signature = BuildHasherDefault::<DefaultHasher>::new().hash_one(traits);
        Ok(Entry {
            material,
            shader,
            link,
            opacity: 1.0,
            can_fade,
            signature,
            sequence: self.generation,
            ..Entry::default()
        })
    }

    /// The materials whose values apply to one that is drawn, later ones winning: itself, then `outer` ones such as
    /// a stage's, then its own links. Each link's own link follows it.
    pub fn layers(&self, id: MaterialId, outer: &[MaterialId]) -> Vec<MaterialId> {
        let chain = |first: Option<MaterialId>| std::iter::successors(first, |&id| self[id].link);
        let outer = outer.iter().flat_map(|&outer| chain(Some(outer)));
        [id].into_iter().chain(outer).chain(chain(self[id].link)).collect()
    }
}
