//! Reads each material, shader and CPU texture once, for all readers of a world.

use super::Material;
use crate::model::{
    content::Content,
    texture::{SharedByContent, Texture, TextureDesc, TextureLimits},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};
use vizir_formats::{
    Result, SourceLocation, WarningKind, Warnings, listing,
    material::Material as MaterialDesc,
    shader::{Effect, Shader},
};

/// The longest chain of links. A longer one is a circle, in all likelihood.
const MAX_LINKS: usize = 16;

/// A handle to the materials that have been read. Its clones share them.
///
/// Files are read on demand, and failures are not kept. What a reader holds stays valid after the cache has dropped it.
#[derive(Clone, Default)]
pub struct MaterialCache(Arc<Mutex<Cached>>);

#[derive(Clone, Default)]
struct Cached {
    materials: FxHashMap<String, Arc<Material>>,
    shaders: FxHashMap<String, Arc<Shader>>,
    textures: FxHashMap<TextureDesc, Arc<Texture>>,
    textures_by_digest: SharedByContent<u128, Texture>,
}

impl MaterialCache {
    /// The lock is never held while a file is read, so that threads can decode side by side.
    fn lock(&self) -> MutexGuard<'_, Cached> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the material of a resource name. `referenced_at` is the line that names it.
    pub fn material(&self, content: &Content, name: &str, referenced_at: &SourceLocation) -> Result<Arc<Material>> {
        self.linked_material(content, name, referenced_at, 0)
    }

    /// `depth` counts the links that have led here.
    fn linked_material(
        &self,
        content: &Content,
        name: &str,
        referenced_at: &SourceLocation,
        depth: usize,
    ) -> Result<Arc<Material>> {
        let cached = self.lock().materials.get(name).cloned();
        if depth + cached.as_ref().map_or(0, |material| material.chain().count() - 1) > MAX_LINKS {
            let cause = format!("the link to \"{name}\" makes a circle, or a chain of over {MAX_LINKS}");
            return Err(referenced_at.limit_error(cause));
        }
        if let Some(material) = cached {
            return Ok(material);
        }
        let mut warnings = Warnings::default();
        let desc = read(content, name, referenced_at, &mut warnings)?;
        let material = Material { resource: name.into(), ..self.resolve_linked(content, desc, warnings, depth)? };
        Ok(self.lock().materials.entry(name.into()).or_insert(Arc::new(material)).clone())
    }

    /// Reads the shader and links of a material that no file holds. The material itself is not kept.
    pub fn resolve(&self, content: &Content, desc: MaterialDesc) -> Result<Material> {
        self.resolve_linked(content, desc, Warnings::default(), 0)
    }

    fn resolve_linked(
        &self,
        content: &Content,
        desc: MaterialDesc,
        mut warnings: Warnings,
        depth: usize,
    ) -> Result<Material> {
        let shader = desc.shader.as_ref().map(|(name, place)| self.shader(content, name, place)).transpose()?;
        if let Some(shader) = &shader {
            check_names(&desc, &shader.effect, &mut warnings);
        }
        let link = desc.link.as_ref().map(|name| self.linked_material(content, name, &desc.place, depth + 1));
        let link = link.transpose()?;
        if let Some(link) = &link {
            warnings.append(link.warnings.clone());
        }
        Ok(Material { resource: String::new(), desc, shader, link, warnings })
    }

    pub fn shader(&self, content: &Content, name: &str, referenced_at: &SourceLocation) -> Result<Arc<Shader>> {
        if let Some(shader) = self.lock().shaders.get(name) {
            return Ok(shader.clone());
        }
        let resource = content.read(name, referenced_at)?;
        let shader = Shader::read(&resource.place, &resource.bytes)?;
        Ok(self.lock().shaders.entry(name.into()).or_insert(Arc::new(shader)).clone())
    }

    /// Returns a texture for sampling on the CPU, at its full size. The rasteriser does not ask here, as it keeps its
    /// textures on the device alone.
    pub fn texture(
        &self,
        content: &Content,
        desc: &TextureDesc,
        referenced_at: &SourceLocation,
    ) -> Result<Arc<Texture>> {
        if let Some(texture) = self.lock().textures.get(desc) {
            return Ok(texture.clone());
        }
        let texture = desc.load(content, referenced_at, TextureLimits::NONE)?;
        let digest = texture.image.digest();
        let Cached { textures, textures_by_digest, .. } = &mut *self.lock();
        Ok(textures.entry(desc.clone()).or_insert_with(|| textures_by_digest.share(digest, texture)).clone())
    }

    /// Runs `load` on an emptied cache, so that it reads the files as they now are. If it fails, the cache gets its old
    /// contents back, and a broken edit does no harm to a running scene.
    pub fn reload<T>(&self, load: impl FnOnce() -> Result<T>) -> Result<T> {
        let old = std::mem::take(&mut *self.lock());
        load().inspect_err(|_| *self.lock() = old)
    }

    /// Keeps the materials that are used, with their links, shaders and textures.
    pub fn retain(&self, is_used: impl Fn(&str) -> bool) {
        let Cached { materials, shaders, textures, .. } = &mut *self.lock();
        let used: Vec<_> = materials.values().filter(|material| is_used(&material.resource)).cloned().collect();
        let kept = || used.iter().flat_map(|material| material.chain());
        let material_names: FxHashSet<_> = kept().map(|material| &material.resource).collect();
        let shader_names: FxHashSet<_> = kept().filter_map(Material::shader_name).collect();
        let image_names: FxHashSet<_> = used.iter().flat_map(|material| material.images()).collect();
        materials.retain(|name, _| material_names.contains(name));
        shaders.retain(|name, _| shader_names.contains(name.as_str()));
        textures.retain(|desc, _| desc.resource.as_ref().is_some_and(|name| image_names.contains(name)));
    }

    /// Returns a cache of its own that starts with the same contents, for a load that may fail and must then leave
    /// nothing here.
    pub fn fork(&self) -> Self {
        Self(Arc::new(Mutex::new(self.lock().clone())))
    }

    /// Takes over the used materials that a fork has and this one lacks, with what they need.
    pub fn merge(&self, fork: &Self, is_used: impl Fn(&str) -> bool) {
        let new = fork.fork();
        new.retain(is_used);
        let Cached { materials, shaders, textures, .. } = std::mem::take(&mut *new.lock());
        let own = &mut *self.lock();
        insert_missing(&mut own.materials, materials);
        insert_missing(&mut own.shaders, shaders);
        insert_missing(&mut own.textures, textures);
    }
}

fn insert_missing<K: Eq + Hash, V>(map: &mut FxHashMap<K, V>, others: FxHashMap<K, V>) {
    for (key, value) in others {
        map.entry(key).or_insert(value);
    }
}

/// Reads a material's file, and counts the resource names in it from the content root.
fn read(
    content: &Content,
    name: &str,
    referenced_at: &SourceLocation,
    warnings: &mut Warnings,
) -> Result<MaterialDesc> {
    let mut desc = Arc::unwrap_or_clone(content.material(name, referenced_at, warnings)?);
    let maps = desc.samplers.iter_mut().map(|sampler| &mut sampler.map);
    let buffers = desc.buffers.iter_mut().map(|(_, resource)| resource);
    let shader = desc.shader.as_mut().map(|(resource, _)| resource);
    for mentioned in maps.chain(buffers).chain(&mut desc.link).chain(shader) {
        *mentioned = content.locate(mentioned, name);
    }
    Ok(desc)
}

/// Warns of the uniforms and samplers that a material gives and its shader lacks.
fn check_names(desc: &MaterialDesc, effect: &Effect, warnings: &mut Warnings) {
    let mut check = |what: &str, name: &String, place: &SourceLocation, declared: &[&String]| {
        if !declared.contains(&name) {
            let cause = format!("the shader has no {what} \"{name}\"; it has: {}", listing(declared));
            warnings.add(WarningKind::Unknown, place, cause);
        }
    };
    let uniforms: Vec<_> = effect.uniforms.iter().map(|uniform| &uniform.name).collect();
    for uniform in &desc.uniforms {
        check("uniform", &uniform.name, &uniform.place, &uniforms);
    }
    let samplers: Vec<_> = effect.samplers.iter().map(|sampler| &sampler.name).collect();
    for sampler in &desc.samplers {
        check("sampler", &sampler.name, &sampler.place, &samplers);
    }
}
