//! Materials with their shaders and links.

use crate::{
    render::shader::{Programs, ShaderId},
    scene::{self, content::Content, paint::Values},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use vizir_formats::{Place, Result, Warnings, material::Material};

/// The longest chain of links. A longer one is a circle, in all likelihood.
const MAX_LINKS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MaterialId(pub u32);

#[derive(Clone)]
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
    /// Nothing is drawn with it. It keeps its id for its name or, if it has none, for any new material.
    is_retired: bool,
}

/// A material, and the bits of a variant's values.
type VariantKey = (MaterialId, Vec<(String, [u32; 4])>);

#[derive(Clone, Default)]
pub struct Materials {
    pub list: Vec<Entry>,
    by_name: FxHashMap<String, Result<MaterialId>>,
    variants: FxHashMap<VariantKey, MaterialId>,
    /// By the material that each is a copy of.
    light_mapped: FxHashMap<MaterialId, MaterialId>,
    /// What the application has set, by resource name.
    set: BTreeMap<String, Values>,
    free: Vec<MaterialId>,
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
    pub fn load(&mut self, name: &str, asker: &Place, loaders: Loaders) -> Result<MaterialId> {
        self.load_linked(name, asker, loaders, 0)
    }

    fn load_linked(&mut self, name: &str, asker: &Place, loaders: Loaders, links: usize) -> Result<MaterialId> {
        let retired = match self.by_name.get(name) {
            Some(&Ok(id)) if self[id].is_retired => Some(id),
            Some(known) => return known.clone(),
            None => None,
        };
        if links > MAX_LINKS {
            return Err(asker.error(format!("the link to \"{name}\" makes a circle, or a chain of over {MAX_LINKS}")));
        }
        let entry =
            scene::material::read(loaders.0, name, asker, loaders.2).and_then(|it| self.entry(it, loaders, links));
        let loaded = entry.map(|entry| self.put(retired, Entry { name: Some(name.into()), ..entry }));
        if loaded.is_ok() || retired.is_none() {
            self.by_name.insert(name.into(), loaded.clone());
        }
        loaded
    }

    /// A copy of a file's material with the flag by which its shader reads the light map.
    pub fn light_mapped(&mut self, plain: MaterialId, programs: &Programs) -> MaterialId {
        let known = self.light_mapped.get(&plain).copied();
        known.filter(|&id| !self[id].is_retired).unwrap_or_else(|| {
            let mut entry = self[plain].clone();
            entry.material.flags.extend(entry.shader.and_then(|it| programs.shader(it).effect.light_map.clone()));
            let id = self.put(known, entry);
            *self.light_mapped.entry(plain).or_insert(id)
        })
    }

    /// Adds a material that no file holds.
    pub fn add(&mut self, material: Material, loaders: Loaders) -> Result<MaterialId> {
        self.entry(material, loaders, 0).map(|entry| self.put(None, entry))
    }

    fn put(&mut self, place: Option<MaterialId>, entry: Entry) -> MaterialId {
        self.generation += 1;
        let Some(id) = place.or_else(|| self.free.pop()) else {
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

    /// The material, or the one that it is a variant of, with these values in place of its own.
    pub fn variant(&mut self, id: MaterialId, values: Values) -> MaterialId {
        let base = self[id].variant.as_ref().map_or(id, |(base, _)| *base);
        if values.is_empty() {
            return base;
        }
        let key = (base, values.iter().map(|(name, value)| (name.clone(), value.map(f32::to_bits))).collect());
        self.variants.get(&key).copied().unwrap_or_else(|| {
            let id = self.put(None, Entry { variant: Some((base, values)), ..self[base].clone() });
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

    /// Retires those of the `dropped` that are not `kept`, nor needed by one that is. Gives them.
    pub fn sweep(&mut self, kept: &FxHashSet<MaterialId>, dropped: Vec<MaterialId>) -> Vec<MaterialId> {
        let with_base = |id: MaterialId| [id].into_iter().chain(self[id].variant.as_ref().map(|(base, _)| *base));
        let needed: FxHashSet<_> =
            kept.iter().copied().flat_map(with_base).flat_map(|id| self.layers(id, &[])).collect();
        let mut retired: Vec<_> = dropped.into_iter().flat_map(with_base).filter(|id| !needed.contains(id)).collect();
        retired.retain(|id| !std::mem::replace(&mut self.list[id.0 as usize].is_retired, true));
        let list = &self.list;
        let is_nameless =
            |id: &&MaterialId| list[id.0 as usize].name.is_none() || list[id.0 as usize].variant.is_some();
        self.free.extend(retired.iter().filter(is_nameless));
        self.variants.retain(|_, id| !list[id.0 as usize].is_retired);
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
        Ok(Entry { material, shader, link, revision: 0, name: None, variant: None, is_retired: false })
    }

    /// The materials whose values apply to one that is drawn, later ones winning: itself, then `outer` ones such as
    /// a stage's, then its own links. Each link's own link follows it.
    pub fn layers(&self, id: MaterialId, outer: &[MaterialId]) -> Vec<MaterialId> {
        let chain = |first: Option<MaterialId>| std::iter::successors(first, |&id| self[id].link);
        let outer = outer.iter().flat_map(|&outer| chain(Some(outer)));
        [id].into_iter().chain(outer).chain(chain(self[id].link)).collect()
    }
}
