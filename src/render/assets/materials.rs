//! Materials with their shaders and links.

use crate::{
    render::shader::{Programs, ShaderId},
    scene::{self, content::Content},
};
use rustc_hash::FxHashMap;
use vizir_formats::{Place, Result, WarningKind, Warnings, listing, material::Material};

/// The longest chain of links. A longer one is a circle, in all likelihood.
const MAX_LINKS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MaterialId(pub u32);

pub struct Entry {
    pub material: Material,
    pub shader: Option<ShaderId>,
    link: Option<MaterialId>,
    /// Raised when one of its textures is replaced.
    pub revision: u32,
}

#[derive(Default)]
pub struct Materials {
    pub list: Vec<Entry>,
    by_name: FxHashMap<String, Result<MaterialId>>,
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
        if let Some(known) = self.by_name.get(name) {
            return known.clone();
        }
        if links > MAX_LINKS {
            return Err(asker.error(format!("the link to \"{name}\" makes a circle, or a chain of over {MAX_LINKS}")));
        }
        let loaded =
            scene::material::read(loaders.0, name, asker, loaders.2).and_then(|it| self.insert(it, loaders, links));
        self.by_name.insert(name.into(), loaded.clone());
        loaded
    }

    /// Adds a material that no file holds.
    pub fn add(&mut self, material: Material, loaders: Loaders) -> Result<MaterialId> {
        self.insert(material, loaders, 0)
    }

    fn insert(
        &mut self,
        material: Material,
        (content, programs, warnings): Loaders,
        links: usize,
    ) -> Result<MaterialId> {
        let shader = material.shader.as_ref().map(|(name, place)| programs.load(content, name, place)).transpose()?;
        if let Some(effect) = shader.map(|shader| &programs.shader(shader).effect) {
            let mut check = |what, (name, place): (&String, &Place), known: Vec<&String>| {
                if !known.contains(&name) {
                    let cause = format!("the shader has no {what} \"{name}\"; it has: {}", listing(known));
                    warnings.add(WarningKind::Unknown, place, cause);
                }
            };
            let (uniforms, samplers) =
                (effect.uniforms.iter().map(|it| &it.name), effect.samplers.iter().map(|it| &it.name));
            material.uniforms.iter().for_each(|it| check("uniform", (&it.name, &it.place), uniforms.clone().collect()));
            material.samplers.iter().for_each(|it| check("sampler", (&it.name, &it.place), samplers.clone().collect()));
        }
        let link = material
            .link
            .as_ref()
            .map(|name| self.load_linked(name, &material.place, (content, programs, warnings), links + 1));
        let link = link.transpose()?;
        self.list.push(Entry { material, shader, link, revision: 0 });
        Ok(MaterialId(self.list.len() as u32 - 1))
    }

    /// The materials whose values apply to one that is drawn, later ones winning: itself, then `outer` ones such as
    /// a stage's, then its own links. Each link's own link follows it.
    pub fn layers(&self, id: MaterialId, outer: &[MaterialId]) -> Vec<MaterialId> {
        let chain = |first: Option<MaterialId>| std::iter::successors(first, |&id| self[id].link);
        let outer = outer.iter().flat_map(|&outer| chain(Some(outer)));
        [id].into_iter().chain(outer).chain(chain(self[id].link)).collect()
    }
}
